// SPDX-License-Identifier: GPL-2.0-only
/* The events of an incident, each with the line that shows it. */
#include "output/text/field.h"
#include "output/text/text.h"

#define DETAIL "      "

static struct phrase details_of(const json_t *event)
{
	static const struct {
		const char *key, *format; /* a keyword has no format */
	} fields[] = {
		{ "device", "%s" },
		{ "port", _("through port %s") },
		{ "chip", _("chip %s") },
		{ "severity" },
		{ "access" },
		{ "address", _("address %s") },
		{ "comm", _("process %s") },
		{ "pid", "pid %s" },
		{ "logged_pid", _("its own pid %s") },
		{ "kernel", _("in kernel %s") },
		{ "lockup" },
		{ "cpu", "CPU %s" },
	};
	struct phrase details = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i].format)
			phrase_add_field(&details, fields[i].format, event, fields[i].key);
		else
			phrase_add(&details, "%s", field_keyword(event, fields[i].key).text);
	phrase_add(&details, "%s", list_phrase(json_object_get(event, "errors")).text);
	if (field_is_true(event, "past"))
		phrase_add(&details, _("from before the daemon started"));
	if (field_is(event, "origin", "job_output"))
		phrase_add(&details, _("from the job's own output"));
	return details;
}

/* Never wrapped, so that it can be searched for. */
static void print_quote(FILE *out, const json_t *event)
{
	const char *file = json_text(event, "file");
	long long line = field_integer(event, "line");
	struct phrase source = { "" };

	if (!*json_text(event, "text"))
		return;
	if (*file && line > 0)
		STR_ADD(source.text, "%s:%lld: ", file, line);
	else if (line > 0)
		STR_ADD(source.text, _("line %lld: "), line);
	else if (*file)
		STR_ADD(source.text, "%s: ", file);
	paint(out, STYLE_DIM, DETAIL "> %s%s", source.text, json_text(event, "text"));
	(void)fputc('\n', out);
}

static void print_event(FILE *out, const json_t *event, bool card_has_left)
{
	struct strbuf time = format_time(event, "%T"), lead = { "" }, repeats = { "" };
	struct phrase details = details_of(event);
	const char *meaning = json_text(event, "meaning");

	STR_ADD(lead.text, "  %s%s", time.text, time.text[0] ? "  " : "");
	if (field_integer(event, "count") > 1)
		STR_ADD(repeats.text, _(" (%lld times)"), field_integer(event, "count"));
	paragraph_print(out, lead.text, STYLE_PLAIN, "%s%s%s%s", json_text(event, "kind"),
			*meaning ? _(": ") : "", meaning, repeats.text);
	if (details.text[0])
		paragraph_print(out, DETAIL, STYLE_PLAIN, "%s", details.text);
	/* The text of a recovery says what the card needs. */
	if (!card_has_left || !field_is(event, "kind", event_kind_name(EVENT_REPAIR)))
		print_quote(out, event);
}

void events_print(FILE *out, const json_t *incident)
{
	const json_t *events = json_object_get(incident, "events");
	long long left_out = field_integer(incident, "events_left_out");

	for (size_t i = 0; i < json_array_size(events); i++) {
		if (i < 2)
			heading_print(out, i == 0 ? _("First cause") : _("What followed"));
		print_event(out, json_array_get(events, i), incident_card_has_left(incident));
	}
	if (left_out > 0)
		paragraph_print(out, "  ", STYLE_DIM,
				left_out == 1 ? _("and %lld more event, not kept")
					      : _("and %lld more events, not kept"),
				left_out);
}
