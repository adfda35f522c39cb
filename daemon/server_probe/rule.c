// SPDX-License-Identifier: GPL-2.0-only
#include "server_probe/private.h"

static bool is_another_process(const struct server_history *history,
			       const struct visit_report *report)
{
	return history->pid && report->pid &&
	       (history->pid != report->pid ||
		history->start_ticks != report->identity.start_ticks);
}

static void note_process(struct server_history *history, const struct visit_report *report,
			 int64_t now_ms)
{
	if (report->outcome == VISIT_CLOSED || is_another_process(history, report))
		*history = (struct server_history){ .excused_ms = history->excused_ms,
						    .loaded_ms = history->loaded_ms };
	if (report->outcome == VISIT_CLOSED)
		return;
	if (!history->seen_starting)
		history->started_ms = now_ms - report->age_ms;
	history->seen_starting = true;
	history->has_counters = history->has_counters || report->count >= 0;
	if (report->pid) {
		history->pid = report->pid;
		history->start_ticks = report->identity.start_ticks;
	}
}

/*
 * A long prefill gives no token and raises no counter, but it does load the cards. A full queue
 * loads them too, for any length of time, so only the counters can tell that from a hang.
 */
static enum server_state judge_failure(const struct server_history *history, bool is_error,
				       const struct config *config, int64_t now_ms)
{
	int64_t failed_ms = now_ms - MAX(history->since_ms, history->excused_ms);

	if (!history->has_worked && now_ms - history->started_ms < config->server_start_ms)
		return SERVER_STATE_STARTING;
	if (failed_ms < config->server_timeout_ms)
		return SERVER_STATE_WAITING;
	if (is_error || now_ms - history->loaded_ms >= config->server_timeout_ms)
		return SERVER_STATE_STUCK;
	if (failed_ms < config->server_busy_ms)
		return SERVER_STATE_WAITING;
	return history->has_counters ? SERVER_STATE_STUCK : SERVER_STATE_UNKNOWN;
}

static enum server_state state_after(const struct server_history *history,
				     enum visit_outcome outcome, const struct config *config,
				     int64_t now_ms)
{
	switch (outcome) {
	case VISIT_WORKS:
		return SERVER_STATE_WORKING;
	case VISIT_NO_TOKEN:
	case VISIT_ERROR:
		return judge_failure(history, outcome == VISIT_ERROR, config, now_ms);
	case VISIT_NOT_READY:
		return now_ms - history->since_ms < config->server_start_ms ? SERVER_STATE_STARTING
									    : SERVER_STATE_UNKNOWN;
	case VISIT_CLOSED:
		return SERVER_STATE_STOPPED;
	case VISIT_PAUSED:
		return SERVER_STATE_PAUSED;
	default:
		return SERVER_STATE_UNKNOWN;
	}
}

void server_judge(struct server_history *history, const struct visit_report *report,
		  const struct config *config, int64_t asked_ms, int64_t now_ms)
{
	bool failing = report->outcome == VISIT_NO_TOKEN || report->outcome == VISIT_ERROR;
	bool not_ready = report->outcome == VISIT_NOT_READY;

	note_process(history, report, now_ms);
	if (failing != history->failing || not_ready != history->not_ready)
		history->since_ms = asked_ms;
	history->failing = failing;
	history->not_ready = not_ready;
	history->has_worked = history->has_worked || report->outcome == VISIT_WORKS;
	/* Only work, or the end of the process, ends a hang. */
	if (history->state != SERVER_STATE_STUCK || report->outcome == VISIT_WORKS)
		history->state = state_after(history, report->outcome, config, now_ms);
}
