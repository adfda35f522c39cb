// SPDX-License-Identifier: GPL-2.0-only
/* A post-mortem as a page. */
#include "output/html/stored.h"
#include "recorder/postmortem/postmortem.h"

static enum style tone_of(const json_t *postmortem)
{
	enum ending ending = 0;

	while (ending < ENDING_COUNT && !field_is(postmortem, "ending", ending_name(ending)))
		ending++;
	if (ending == ENDING_OPEN || ending == ENDING_COUNT)
		return STYLE_PLAIN;
	/* After a shutdown, a card is blamed only if it did not come back. */
	if (ending_is_unclean(ending) || field_is(postmortem, "blame", "card"))
		return STYLE_BAD;
	return ending == ENDING_CLEAN ? STYLE_GOOD : STYLE_WARNING;
}

static void print_charts(FILE *out, const json_t *postmortem)
{
	const json_t *timeline = json_object_get(postmortem, "timeline"), *each;
	AUTO_JSON json_t *holders = json_array();
	struct stored_readings readings = { .cards = json_object_get(postmortem, "cards"),
					    .holders = holders,
					    .host = json_object_get(postmortem, "host"),
					    .bmc = json_object_get(postmortem, "bmc"),
					    .time_ms = field_wall_ms(postmortem),
					    .of_postmortem = true };
	struct html_charts *charts;
	size_t i;

	if (readings.time_ms == TIME_UNKNOWN)
		return;
	json_array_foreach(readings.cards, i, each)
		json_array_extend(holders, json_object_get(each, "holders"));
	charts = readings_charts(&readings, readings.time_ms);
	json_array_foreach(timeline, i, each) {
		const char *device = json_text(each, "device");

		html_mark(
			charts, field_wall_ms(each),
			i + 1 == json_array_size(timeline) ? tone_of(postmortem) : STYLE_PLAIN,
			phrase_of("%s%s%s", device, *device ? _(": ") : "", json_text(each, "text"))
				.text);
	}
	heading_print(out, _("Timeline (UTC)"));
	html_charts_flush(charts, out);
}

static void print_cards(FILE *out, const json_t *cards)
{
	const json_t *card;
	size_t i;

	json_array_foreach(cards, i, card) {
		const json_t *holders = json_object_get(card, "holders");

		heading_print(out, phrase_of(_("%s %s (%s)"), json_text(card, "model"),
					     json_text(card, "device"),
					     field_keyword(card, "state").text)
					   .text);
		holders_print(out, holders, 0, 2);
		if (json_array_size(holders) == 0)
			paragraph_print(out, "", STYLE_DIM, _("No holder was recorded."));
	}
}

FILE *postmortem_page(const json_t *postmortem)
{
	struct phrase title = { _("Post-mortem") };
	FILE *out;

	phrase_add_field(&title, "%s", json_object_get(postmortem, "host"), "name");
	out = html_begin(title.text);
	if (!out)
		return NULL;
	html_summary(out, tone_of(postmortem), postmortem);
	if (json_object_get(postmortem, "factors")) {
		incident_blame_print(out, postmortem);
		postmortem_factors_print(out, json_object_get(postmortem, "factors"));
	}
	sentences_print(out, json_object_get(postmortem, "advice"), _("What to do"), false);
	card_pasts_print(out, json_object_get(postmortem, "card_records"));
	print_charts(out, postmortem);
	postmortem_witnesses_print(out, json_object_get(postmortem, "witnesses"));
	print_cards(out, json_object_get(postmortem, "cards"));
	return out;
}
