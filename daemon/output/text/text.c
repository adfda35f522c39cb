// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/text.h"

#include "output/decode.h"

static const char *blame_meaning(const char *blame)
{
	static const char *const meanings[][2] = {
		{ "card", _("the card itself") },
		{ "link", _("the PCIe path to the card: slot, riser or switch") },
		{ "thermal", _("heat") },
		{ "power", _("the card's power supply") },
		{ "memory", _("too little device memory") },
		{ "job", _("the software that ran on the card") },
		{ "host", _("the server, its firmware or its kernel") },
	};

	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (str_equal(blame, meanings[i][0]))
			return meanings[i][1];
	return _("the evidence does not settle it");
}

struct phrase incident_title(const json_t *incident)
{
	struct phrase title = { "" };

	phrase_add(&title, _("Incident %lld: %s"), field_integer(incident, "id"),
		   json_text(incident, "kind"));
	phrase_add(&title, "%s", format_time(incident, "%F %T %Z").text);
	if (field_is_true(incident, "over"))
		phrase_add(&title, _("now over"));
	return title;
}

void incident_blame_print(FILE *out, const json_t *incident)
{
	const char *blame = json_text(incident, "blame"), *state = json_text(incident, "state");
	const char *host = json_text(json_object_get(incident, "host"), "name");
	const json_t *devices = json_object_get(incident, "devices");

	resolution_print(out, incident);
	if (*host)
		paragraph_print(out, _("Host: "), STYLE_PLAIN, "%s", host);
	paragraph_print(out, _("Blame: "), STYLE_BOLD,
			is_only_suspected(incident) ? _("%s (%s), suspected and not proven")
						    : _("%s (%s)"),
			*blame ? format_keyword(blame).text : _("unknown"), blame_meaning(blame));
	if (field_integer(incident, "cause") > 0)
		paragraph_print(out, _("Cause: "), STYLE_BOLD,
				_("this followed from another incident. Read that first: "
				  "accelwardctl explain %lld"),
				field_integer(incident, "cause"));
	if (devices)
		paragraph_print(out, _("Cards: "), STYLE_PLAIN, "%s", list_phrase(devices).text);
	if (*state)
		paragraph_print(out, _("State: "), state_style(state_of_name(state)), "%s",
				format_keyword(state).text);
	card_replaced_print(out, incident);
}

static void print_holders(FILE *out, const json_t *incident)
{
	const json_t *holders = json_object_get(incident, "holders");
	bool several = false;

	if (json_array_size(holders) == 0)
		return;
	for (size_t i = 0; i < json_array_size(holders); i++)
		several |= !field_is(json_array_get(holders, i), "device",
				     json_text(incident, "device"));
	heading_print(out, _("Holders at the time"));
	holders_print(out, holders,
		      (markup_of(out) ? 0 : HOLDERS_SPARK) | (several ? HOLDERS_CARD : 0), 2);
	jobs_print(out, holders);
}

static void print_actions(FILE *out, const json_t *actions)
{
	static const struct column columns[] = {
		{ NULL }, { NULL }, { NULL }, { NULL, COLUMN_WRAP }
	};
	struct table table = TABLE(columns);
	const json_t *action;
	size_t i;

	if (json_array_size(actions) > 0)
		heading_print(out, _("Actions"));
	json_array_foreach(actions, i, action) {
		struct phrase target = { "" };

		phrase_add_field(&target, "pid %s", action, "pid");
		phrase_add_field(&target, "%s", action, "device");
		table_add_text(&table, field_keyword(action, "action").text);
		table_add_text(&table, target.text);
		if (field_is(action, "result", "observed"))
			table_add(&table, STYLE_WARNING, _("not done (observed only)"));
		else if (field_is(action, "result", "failed")) /* not the state of that name */
			table_add(&table, STYLE_BAD, _("tried and failed"));
		else
			table_add_text(&table, field_keyword(action, "result").text);
		table_add_text(&table, json_text(action, "detail"));
	}
	table_flush(&table, out, 2);
}

void incident_reasons_print(FILE *out, const json_t *incident)
{
	sentences_print(out, json_object_get(incident, "evidence"), _("Evidence"), false);
	sentences_print(out, json_object_get(incident, "ruled_out"), _("Ruled out"), false);
	sentences_print(out, json_object_get(incident, "suspected"), _("Suspected, not proven"),
			false);
}

void incident_details_print(FILE *out, const json_t *incident)
{
	const json_t *card = json_object_get(incident, "card");
	const json_t *host = json_object_get(incident, "host");

	print_holders(out, incident);
	if (json_array_size(json_object_get(incident, "survivors")) > 0) {
		heading_print(out, _("Ranks of the same job on other chips"));
		holders_print(out, json_object_get(incident, "survivors"), HOLDERS_CARD, 2);
	}
	print_actions(out, json_object_get(incident, "actions"));
	/* A page has charts of its own. */
	if (!markup_of(out))
		card_charts_print(out, card, _("Before the incident"), _("incident"));
	/* A log gives no more of its host than the name, which the head has. */
	if (card || json_object_size(host) > (*json_text(host, "name") ? 1 : 0)) {
		heading_print(out, _("At the time"));
		card_facts_print(out, card, host);
	}
}

void incident_print(FILE *out, const json_t *incident)
{
	struct summary_parts summary = summary_decode(incident);

	if (incident_card_has_left(incident))
		summary.text[summary.first_sentence] = '\0';
	paragraph_continue(out, 0, priority_style(incident) ?: STYLE_BOLD,
			   incident_title(incident).text);
	/* The alert ends by sending its reader here. */
	paragraph_print(out, "  ", STYLE_PLAIN, "%s", summary.text);
	(void)fputc('\n', out);
	incident_blame_print(out, incident);
	advice_print(out, incident);
	events_print(out, incident);
	incident_reasons_print(out, incident);
	incident_details_print(out, incident);
}

struct table incident_table(void)
{
	static const struct column columns[] = {
		{ _("ID"), COLUMN_RIGHT },
		{ _("STATUS"), COLUMN_OPTIONAL },
		{ _("TIME"), COLUMN_OPTIONAL },
		{ _("KIND"), COLUMN_EXTRA },
		{ _("CARD"), COLUMN_OPTIONAL | COLUMN_EXTRA },
		{ _("BLAME") },
		{ _("WHAT HAPPENED"), COLUMN_WRAP },
	};

	return (struct table)TABLE(columns);
}

void incident_row_add(struct table *table, const json_t *incident)
{
	size_t cards = json_array_size(json_object_get(incident, "devices"));
	struct summary_parts summary = summary_decode(incident);

	table_add(table, priority_style(incident), "%lld", field_integer(incident, "id"));
	table_add(table, field_is_true(incident, "open") ? STYLE_BOLD : STYLE_PLAIN, "%s",
		  resolution_word(incident));
	table_add_text(table, format_time(incident, "%F %T").text);
	table_add(table, priority_style(incident), "%s", json_text(incident, "kind"));
	table_add_text(table, cards > 1
				      ? format_number_of(cards, _("%zu card"), _("%zu cards")).text
				      : json_text(incident, "device"));
	table_add(table, STYLE_PLAIN, "%s%s", field_keyword(incident, "blame").text,
		  is_only_suspected(incident) ? "?" : "");
	/* The first sentence says what happened; explain has the rest. */
	table_add(table, STYLE_PLAIN, "%s%s%.*s",
		  json_object_get(incident, "replaced") ? _("(card since replaced) ") : "",
		  field_is_true(incident, "over") ? _("(over) ") : "", summary.first_sentence,
		  summary.text);
}

void incident_list_print(FILE *out, const json_t *incidents, int indent)
{
	struct table table = incident_table();

	for (size_t i = 0; i < json_array_size(incidents); i++)
		incident_row_add(&table, json_array_get(incidents, i));
	table_flush(&table, out, indent);
}
