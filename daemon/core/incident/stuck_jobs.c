// SPDX-License-Identifier: GPL-2.0-only
/*
 * A job that has printed a timeout and lives on, or a server that gives the probe no token, and
 * what the host sees of its cards meanwhile.
 */
#include "core/incident/incident.h"

static bool is_printed_timeout(const struct event *event)
{
	return event_is_stuck_job(event) && !event_is_stuck_server(event);
}

static const struct process *stuck_process(const struct core *core, const struct incident *incident)
{
	const struct event *event = incident_first(incident, is_printed_timeout);
	const struct process *process = event ? core_process(core, event->pid) : NULL;

	if (!process || process->exited || incident->sealed ||
	    core->now_ms - incident->last_ms > core->config.quiet_ms)
		return NULL;
	return process;
}

static bool card_answers_well(const struct card *card, int64_t since_ms)
{
	struct reading heat = card_reading(card, METRIC_TEMPERATURE);
	struct reading health = card_reading(card, METRIC_HEALTH);

	return card->state == AW_STATE_OK && heat.known && heat.time_ms >= since_ms &&
	       !(health.known && health.value > 0);
}

static unsigned int signs_of_card(const struct core *core, const struct card *card)
{
	unsigned int signs = 0;

	FOR_EACH_OPEN(open, core, card) {
		const struct event *first = &open->incident->events[0];

		if (incident_first(open->incident, event_is_asleep_in_driver))
			signs |= HANG_HOLDER_BLOCKED;
		if (first->signature_id == SIGNATURE_SUSPENDABLE_GAP &&
		    open->progress.awaits_all_clear)
			signs |= HANG_VENDOR_SILENT;
	}
	return signs;
}

/* A sign against the card stands, and is news. */
static void weigh(const struct core *core, struct open_incident *open)
{
	struct incident *incident = open->incident;
	unsigned int signs = incident->hang_signs | (incident->cause ? HANG_RANK_FAILED : 0);
	int answering = 0;

	for (int i = 0; i < incident->card_count; i++) {
		const struct card *card = core_card(core, incident->cards[i]);

		signs |= signs_of_card(core, card);
		answering += card_answers_well(card, incident->first_ms);
	}
	if (answering > 0 && answering == incident->card_count)
		signs |= HANG_CARD_ANSWERS;
	if (signs == incident->hang_signs)
		return;
	if (signs & ~HANG_CARD_ANSWERS && !(incident->hang_signs & ~HANG_CARD_ANSWERS))
		open->progress.news = true;
	incident->hang_signs = signs;
	incident_touch(core, open);
}

static bool awaits_server(const struct open_incident *open)
{
	return open->progress.awaits_all_clear &&
	       incident_first(open->incident, event_is_stuck_server);
}

bool stuck_job_goes_on(const struct core *core, struct open_incident *open)
{
	if (open->incident->over || (!stuck_process(core, open->incident) && !awaits_server(open)))
		return false;
	weigh(core, open);
	return true;
}

/* In the incident of a card's own fault, the finding is only more evidence. */
void stuck_server_begin(struct core *core, struct open_incident *open, const struct event *event)
{
	if (open && event_is_stuck_job(&open->incident->events[0]))
		open->progress.awaits_all_clear = true;
	/* Any card may be its card. */
	for (int i = 0; i < core->card_count && event->pid == 0; i++)
		card_priv(core->cards[i])->suspected = true;
}

static bool tells_of_server(const struct incident *incident, const char *signature)
{
	for (int i = 0; i < incident->event_count; i++)
		if (event_is_stuck_server(&incident->events[i]) &&
		    str_equal(incident->events[i].signature, signature))
			return !incident->over && !incident->sealed;
	return false;
}

/* That the server works again says nothing for a card that has since been degraded, or worse. */
void stuck_server_end(const struct core *core, const struct event *event)
{
	FOR_EACH_OPEN(open, core, NULL) {
		if (!awaits_server(open) || !tells_of_server(open->incident, event->signature))
			continue;
		open->progress.awaits_all_clear = false;
		open->unsaved = true;
		if (!open->progress.degrades_until_ms)
			incident_all_clear(core, open);
	}
}

uint64_t core_server_incident(const struct core *core, const char *signature)
{
	FOR_EACH_OPEN(open, core, NULL)
		if (!open->suppressed && tells_of_server(open->incident, signature))
			return open->incident->id;
	return 0;
}

void core_each_stuck_job(const struct core *core,
			 void (*each)(void *data, pid_t pid, const struct incident *incident),
			 void *data)
{
	FOR_EACH_OPEN(open, core, NULL) {
		const struct process *process = stuck_process(core, open->incident);

		if (process)
			each(data, process->pid, open->incident);
	}
}
