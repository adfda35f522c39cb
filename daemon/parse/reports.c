// SPDX-License-Identifier: GPL-2.0-only
#include "parse/reports.h"

static void send_finding(struct reports *reports, struct finding *finding)
{
	struct event *event = &finding->event;

	if (event->signature[0]) {
		if (finding->row && finding->row->advice)
			notes_add(&finding->notes, NOTE_ADVICE, "%s", finding->row->advice);
		if (event->origin == ORIGIN_JOB)
			event->effect = EFFECT_NONE;
		event_sanitise(event);
		event->notes = finding->notes.count ? &finding->notes : NULL;
		reports->sink(reports->data, event);
	}
	notes_clear(&finding->notes);
}

static struct finding *take_out(struct reports *reports, int index)
{
	struct finding *report = reports->open[index];

	for (int i = index + 1; i < reports->count; i++)
		reports->open[i - 1] = reports->open[i];
	reports->count--;
	return report;
}

static void close_report(struct reports *reports, int index)
{
	struct finding *report = take_out(reports, index);

	send_finding(reports, report);
	free(report);
}

static bool is_stale(const struct finding *report, const struct line *line)
{
	int64_t began_ms = report->event.time_ms, now_ms = line->time_ms, apart;

	if (report->idle_lines > report->follower->lines)
		return true;
	/* In syslog, only the kernel's lines have an uptime beside their date. */
	if ((now_ms == line->wall_ms) != (began_ms == report->event.wall_ms)) {
		began_ms = report->event.wall_ms;
		now_ms = line->wall_ms;
	}
	if (now_ms == TIME_UNKNOWN || began_ms == TIME_UNKNOWN)
		return false;
	/* Whole days are left out, since one line of a report may give the year and the next not.
	 */
	apart = llabs(now_ms - began_ms) % (24 * HOUR_MS);
	return MIN(apart, 24 * HOUR_MS - apart) > report->follower->ms;
}

void reports_expire(struct reports *reports, const struct line *line)
{
	for (int i = 0; i < reports->count;) {
		reports->open[i]->idle_lines++;
		if (is_stale(reports->open[i], line))
			close_report(reports, i);
		else
			i++;
	}
}

static bool offer(struct reports *reports, const struct line *line, const struct finding *found)
{
	for (int i = reports->count - 1; i >= 0; i--) {
		struct finding *report = reports->open[i];

		switch (report->follower->read(report, line, found)) {
		case SEQUEL_MORE:
			report->idle_lines = 0;
			take_out(reports, i);
			reports->open[reports->count++] = report;
			return true;
		case SEQUEL_LAST:
			close_report(reports, i);
			return true;
		case SEQUEL_NEXT:
			close_report(reports, i);
			break;
		case SEQUEL_UNRELATED:
			break;
		}
	}
	return false;
}

void reports_read(struct reports *reports, const struct line *line, struct finding *found)
{
	bool taken = offer(reports, line, found);
	struct finding *report;

	if (!found)
		return;
	if (taken) {
		notes_clear(&found->notes);
		return;
	}
	report = found->follower ? malloc(sizeof(*report)) : NULL;
	if (!report) {
		send_finding(reports, found);
		return;
	}
	if (reports->count == REPORTS_MAX)
		close_report(reports, 0);
	*report = *found;

	reports->open[reports->count++] = report;
}

void reports_flush(struct reports *reports)
{
	for (int i = 0; i < reports->count; i++) {
		send_finding(reports, reports->open[i]);
		free(reports->open[i]);
	}
	reports->count = 0;
}

void reports_clear(struct reports *reports)
{
	for (int i = 0; i < reports->count; i++)
		reports->open[i]->event.signature[0] = '\0';
	reports_flush(reports);
}
