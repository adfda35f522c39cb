// SPDX-License-Identifier: GPL-2.0-only
#include "logs/multiline.h"

/* What was sent is sent again only if its later lines made it graver, or placed it. */
static bool is_news(const struct finding *finding)
{
	const struct event *event = &finding->event;

	return !finding->sent.once || event->severity > finding->sent.severity ||
	       event->device != finding->sent.device;
}

static void send_event(struct reports *reports, struct finding *finding)
{
	struct event *event = &finding->event;

	if (event->signature[0] && is_news(finding)) {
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

static void send_finding(struct reports *reports, struct finding *finding)
{
	do
		send_event(reports, finding);
	while (finding->row && finding->row->advance && finding->row->advance(finding));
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

static enum sequel offer_to(struct reports *reports, int index, const struct line *line,
			    const struct finding *found)
{
	struct finding *report = reports->open[index];
	enum sequel sequel = report->follower->read(report, line, found);

	if (sequel == SEQUEL_MORE) {
		report->idle_lines = 0;
		take_out(reports, index);
		reports->open[reports->count++] = report;
	} else if (sequel != SEQUEL_UNRELATED) {
		close_report(reports, index);
	}
	return sequel;
}

static bool takes_line(enum sequel sequel)
{
	return sequel == SEQUEL_MORE || sequel == SEQUEL_LAST;
}

static bool offer(struct reports *reports, const struct line *line, const struct finding *found)
{
	for (int i = reports->count - 1; i >= 0; i--)
		if (!reports->open[i]->follower->in_order &&
		    takes_line(offer_to(reports, i, line, found)))
			return true;
	for (int i = 0; i < reports->count;) {
		enum sequel sequel = reports->open[i]->follower->in_order
					     ? offer_to(reports, i, line, found)
					     : SEQUEL_UNRELATED;

		if (takes_line(sequel))
			return true;
		i += sequel == SEQUEL_UNRELATED;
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

bool reports_are_waiting(const struct reports *reports)
{
	for (int i = 0; i < reports->count; i++)
		if (is_news(reports->open[i]))
			return true;
	return false;
}

void reports_flush(struct reports *reports)
{
	for (int i = 0; i < reports->count;) {
		struct finding *report = reports->open[i];

		if (!report->outlasts_flush || report->event.origin != ORIGIN_KERNEL_LOG) {
			close_report(reports, i);
			continue;
		}
		send_finding(reports, report);
		report->sent.once = true;
		report->sent.severity = MAX(report->sent.severity, report->event.severity);
		report->sent.device = report->event.device;
		i++;
	}
}

void reports_clear(struct reports *reports)
{
	for (int i = 0; i < reports->count; i++) {
		notes_clear(&reports->open[i]->notes);
		free(reports->open[i]);
	}
	reports->count = 0;
}
