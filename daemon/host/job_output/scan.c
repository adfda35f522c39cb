// SPDX-License-Identifier: GPL-2.0-only
#include "host/job_output/scan.h"

#include <stdlib.h>

#include "logs/logs.h"

/* To build a parser's tables costs more than to read what a server prints in a minute. */
static struct parser *new_parser(event_sink *sink, void *data)
{
	static struct parser *model;

	if (!model)
		model = parser_new(ORIGIN_JOB, NULL, NULL);
	return model ? parser_new_like(model, sink, data) : NULL;
}

void log_text_parse(struct log_text text, event_sink *sink, void *data)
{
	struct parser *parser = text.size ? new_parser(sink, data) : NULL;

	if (!parser)
		return;
	parser_feed(parser, text.bytes, text.size);
	parser_flush(parser);
	parser_free(parser);
}

void log_scan_keep(struct log_scan *scan, const struct event *event)
{
	struct job_events *findings = scan->findings ?: calloc(1, sizeof(*findings));

	scan->findings = findings;
	for (size_t i = 0; findings && i < findings->count; i++) {
		if (event_repeats(&findings->events[i], event)) {
			findings->events[i].count += event->count;
			return;
		}
	}
	if (!findings || findings->count == FINDINGS_MAX)
		return;
	findings->events[findings->count] = *event;
	notes_add_all(&findings->notes[findings->count++], event->notes);
}

static void keep(void *data, const struct event *event)
{
	log_scan_keep(data, event);
}

static void drop_parser(struct log_scan *scan)
{
	parser_free(scan->parser);
	scan->parser = NULL;
	scan->lines_aged = 0;
}

void log_scan_feed(struct log_scan *scan, struct log_text text)
{
	if (text.after_gap)
		log_scan_flush(scan);
	if (!scan->parser && text.size)
		scan->parser = new_parser(keep, scan);
	if (!scan->parser || !text.size)
		return;
	parser_feed(scan->parser, text.bytes, text.size);
	if (parser_is_idle(scan->parser))
		drop_parser(scan);
}

bool log_scan_is_waiting(const struct log_scan *scan)
{
	return scan->parser && parser_is_waiting(scan->parser);
}

void log_scan_age(struct log_scan *scan, bool is_silent)
{
	if (!scan->parser)
		return;
	parser_flush_to(scan->parser, is_silent ? UINT64_MAX : scan->lines_aged);
	scan->lines_aged = parser_totals(scan->parser).lines;
	if (parser_is_idle(scan->parser))
		drop_parser(scan);
}

void log_scan_flush(struct log_scan *scan)
{
	if (scan->parser)
		parser_flush(scan->parser);
	drop_parser(scan);
}

void log_scan_drop_findings(struct log_scan *scan)
{
	for (size_t i = 0; scan->findings && i < scan->findings->count; i++)
		notes_clear(&scan->findings->notes[i]);
	free(scan->findings);
	scan->findings = NULL;
}

void log_scan_clear(struct log_scan *scan)
{
	drop_parser(scan);
	log_scan_drop_findings(scan);
}
