// SPDX-License-Identifier: GPL-2.0-only
/* The events of an incident, each with the line that shows it. */
#include "output/text/field.h"
#include "output/text/text.h"

#define DETAIL "      "

static struct phrase details_of(const json_t *event)
{
	static const char *const fields[][2] = {
		{ "device", "" },
		{ "port", "through port " },
		{ "chip", "chip " },
		{ "severity", "" },
		{ "access", "" },
		{ "address", "address " },
		{ "comm", "process " },
		{ "pid", "pid " },
		{ "logged_pid", "its own pid " },
		{ "kernel", "kernel " },
		{ "lockup", "" },
		{ "cpu", "CPU " },
	};
	struct phrase details = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		phrase_add_field(&details, fields[i][1], event, fields[i][0]);
	phrase_add(&details, "%s", list_phrase(json_object_get(event, "errors")).text);
	if (field_is_true(event, "past"))
		phrase_add(&details, "from before the daemon started");
	if (field_is(event, "origin", "job_output"))
		phrase_add(&details, "from the job's own output");
	return details;
}

/* Never wrapped, so that it can be searched for. */
static void print_quote(FILE *out, const json_t *event)
{
	struct phrase source = { "" };

	if (!*json_text(event, "text"))
		return;
	if (field_integer(event, "line") > 0)
		STR_ADD(source.text, "%s%s%lld: ", json_text(event, "file"),
			*json_text(event, "file") ? ":" : "line ", field_integer(event, "line"));
	else if (*json_text(event, "file"))
		STR_ADD(source.text, "%s: ", json_text(event, "file"));
	paint(out, STYLE_DIM, DETAIL "> %s%s", source.text, json_text(event, "text"));
	(void)fputc('\n', out);
}

static void print_event(FILE *out, const json_t *event)
{
	struct strbuf time = format_time(event, "%T"), lead = { "" }, repeats = { "" };
	struct phrase details = details_of(event);
	const char *meaning = json_text(event, "meaning");

	STR_ADD(lead.text, "  %s%s", time.text, time.text[0] ? "  " : "");
	if (field_integer(event, "count") > 1)
		STR_ADD(repeats.text, " (%lld times)", field_integer(event, "count"));
	paragraph_print(out, lead.text, STYLE_PLAIN, "%s%s%s%s", json_text(event, "kind"),
			*meaning ? ": " : "", meaning, repeats.text);
	if (details.text[0])
		paragraph_print(out, DETAIL, STYLE_PLAIN, "%s", details.text);
	print_quote(out, event);
}

void events_print(FILE *out, const json_t *incident)
{
	const json_t *events = json_object_get(incident, "events");
	long long left_out = field_integer(incident, "events_left_out");

	for (size_t i = 0; i < json_array_size(events); i++) {
		if (i < 2)
			heading_print(out, i == 0 ? "First cause" : "What followed");
		print_event(out, json_array_get(events, i));
	}
	if (left_out > 0)
		paragraph_print(out, "  ", STYLE_DIM, "and %s, not kept",
				format_plural((size_t)left_out, "more event").text);
}
