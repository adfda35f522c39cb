// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/text.h"

#include "output/decode.h"

static const char *blame_meaning(const char *blame)
{
	static const char *const meanings[][2] = {
		{ "card", "the card itself" },
		{ "link", "the PCIe path to the card: slot, riser or switch" },
		{ "thermal", "heat" },
		{ "power", "the card's power supply" },
		{ "memory", "too little device memory" },
		{ "job", "the software that ran on the card" },
		{ "host", "the server, its firmware or its kernel" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(meanings); i++)
		if (str_equal(blame, meanings[i][0]))
			return meanings[i][1];
	return "the evidence does not settle it";
}

static void print_head(FILE *out, const json_t *incident)
{
	const char *blame = json_text(incident, "blame"), *state = json_text(incident, "state");
	const json_t *devices = json_object_get(incident, "devices");
	struct summary_parts summary = summary_decode(incident);
	struct phrase title = { "" };

	phrase_add(&title, "Incident %lld: %s", field_integer(incident, "id"),
		   json_text(incident, "kind"));
	phrase_add(&title, "%s", format_time(incident, "%F %T %Z").text);
	if (field_is_true(incident, "over"))
		phrase_add(&title, "now over");
	paragraph_continue(out, 0, priority_style(incident) ?: STYLE_BOLD, title.text);
	/* The alert ends by sending its reader here. */
	paragraph_print(out, "  ", STYLE_PLAIN, "%.*s", summary.before_next, summary.text);
	(void)fputc('\n', out);
	paragraph_print(out, "Blame: ", STYLE_BOLD, "%s (%s)%s", *blame ? blame : "unknown",
			blame_meaning(blame),
			is_only_suspected(incident) ? ", suspected and not proven" : "");
	if (field_integer(incident, "cause") > 0)
		paragraph_print(out, "Cause: ", STYLE_BOLD,
				"this followed from another incident. Read that first: "
				"accelwardctl explain %lld",
				field_integer(incident, "cause"));
	if (devices)
		paragraph_print(out, "Cards: ", STYLE_PLAIN, "%s", list_phrase(devices).text);
	if (*state)
		paragraph_print(out, "State: ", state_style(state_of_name(state)), "%s", state);
}

void sentences_print(FILE *out, const json_t *list, const char *title, bool numbered)
{
	if (json_array_size(list) > 0)
		heading_print(out, title);
	for (size_t i = 0; i < json_array_size(list); i++)
		paragraph_print(
			out, (numbered ? phrase_of("  %zu. ", i + 1) : phrase_of("  - ")).text,
			STYLE_PLAIN, "%s", json_string_value(json_array_get(list, i)) ?: "");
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
	heading_print(out, "Holders at the time");
	holders_print(out, holders, HOLDERS_SPARK | (several ? HOLDERS_CARD : 0), 2);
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
		heading_print(out, "Actions");
	json_array_foreach(actions, i, action) {
		struct phrase target = { "" };

		phrase_add_field(&target, "pid ", action, "pid");
		phrase_add_field(&target, "", action, "device");
		table_add_text(&table, json_text(action, "action"));
		table_add_text(&table, target.text);
		if (field_is(action, "result", "observed"))
			table_add(&table, STYLE_WARNING, "not done (observed only)");
		else
			table_add(&table,
				  field_is(action, "result", "failed") ? STYLE_BAD : STYLE_PLAIN,
				  "%s", json_text(action, "result"));
		table_add_text(&table, json_text(action, "detail"));
	}
	table_flush(&table, out, 2);
}

void incident_print(FILE *out, const json_t *incident)
{
	const json_t *card = json_object_get(incident, "card");

	print_head(out, incident);
	events_print(out, incident);
	sentences_print(out, json_object_get(incident, "evidence"), "Evidence", false);
	sentences_print(out, json_object_get(incident, "ruled_out"), "Ruled out", false);
	sentences_print(out, json_object_get(incident, "suspected"), "Suspected, not proven",
			false);
	print_holders(out, incident);
	if (json_array_size(json_object_get(incident, "survivors")) > 0) {
		heading_print(out, "Ranks of the same job on other chips");
		holders_print(out, json_object_get(incident, "survivors"), HOLDERS_CARD, 2);
	}
	print_actions(out, json_object_get(incident, "actions"));
	card_charts_print(out, card, "Before the incident", "incident");
	if (card || json_object_get(incident, "host")) {
		heading_print(out, "At the time");
		card_facts_print(out, card, json_object_get(incident, "host"));
	}
	sentences_print(out, json_object_get(incident, "advice"), "What to do", true);
}

struct table incident_table(void)
{
	static const struct column columns[] = {
		{ "ID", COLUMN_RIGHT },
		{ "TIME", COLUMN_OPTIONAL },
		{ "KIND", COLUMN_EXTRA },
		{ "CARD", COLUMN_OPTIONAL | COLUMN_EXTRA },
		{ "BLAME" },
		{ "WHAT HAPPENED", COLUMN_WRAP },
	};

	return (struct table)TABLE(columns);
}

void incident_row_add(struct table *table, const json_t *incident)
{
	size_t cards = json_array_size(json_object_get(incident, "devices"));
	struct summary_parts summary = summary_decode(incident);

	table_add(table, priority_style(incident), "%lld", field_integer(incident, "id"));
	table_add_text(table, format_time(incident, "%F %T").text);
	table_add(table, priority_style(incident), "%s", json_text(incident, "kind"));
	table_add_text(table, cards > 1 ? format_plural(cards, "card").text
					: json_text(incident, "device"));
	table_add(table, STYLE_PLAIN, "%s%s", json_text(incident, "blame"),
		  is_only_suspected(incident) ? "?" : "");
	/* The first sentence says what happened; explain has the rest. */
	table_add(table, STYLE_PLAIN, "%s%.*s", field_is_true(incident, "over") ? "(over) " : "",
		  summary.first_sentence, summary.text);
}

void incident_list_print(FILE *out, const json_t *incidents, int indent)
{
	struct table table = incident_table();

	for (size_t i = 0; i < json_array_size(incidents); i++)
		incident_row_add(&table, json_array_get(incidents, i));
	table_flush(&table, out, indent);
}
