// SPDX-License-Identifier: GPL-2.0-only
/* An incident as a page. */
#include "output/decode.h"
#include "output/html/stored.h"

/* An event that is later than this is only listed, so that it does not squeeze the readings. */
#define FOLLOWED_MS (2 * MINUTE_MS)

void html_summary(FILE *out, enum style tone, const json_t *incident)
{
	struct summary_parts summary = summary_decode(incident), first = summary;
	const char *rest = str_trim(summary.text + summary.first_sentence);

	first.text[first.first_sentence] = '\0';
	html_verdict(out, tone, first.text);
	if (*rest && !incident_card_has_left(incident))
		paragraph_print(out, "", STYLE_PLAIN, "%s", rest);
}

static void print_charts(FILE *out, const json_t *incident)
{
	const json_t *events = json_object_get(incident, "events"), *event;
	AUTO_JSON json_t *cards = json_pack("[O]", json_object_get(incident, "card"));
	struct stored_readings readings = { .cards = cards,
					    .holders = json_object_get(incident, "holders"),
					    .bmc = json_object_get(incident, "bmc"),
					    .time_ms = field_wall_ms(incident) };
	int64_t until_ms = readings.time_ms;
	struct html_charts *charts;
	size_t i;

	if (readings_start_ms(&readings) == TIME_UNKNOWN)
		return;
	json_array_foreach(events, i, event)
		if (field_wall_ms(event) <= readings.time_ms + FOLLOWED_MS)
			until_ms = MAX(until_ms, field_wall_ms(event));
	charts = readings_charts(&readings, until_ms);
	json_array_foreach(events, i, event)
		html_mark(charts, field_wall_ms(event), i == 0 ? STYLE_BAD : STYLE_PLAIN,
			  *json_text(event, "meaning") ? json_text(event, "meaning")
						       : json_text(event, "kind"));
	heading_print(out, _("Before the incident"));
	html_charts_flush(charts, out);
}

FILE *incident_page(const json_t *incident)
{
	FILE *out = html_begin(incident_title(incident).text);

	if (!out)
		return NULL;
	html_summary(out, priority_style(incident), incident);
	incident_blame_print(out, incident);
	incident_reasons_print(out, incident);
	advice_print(out, incident);
	print_charts(out, incident);
	events_print(out, incident);
	incident_details_print(out, incident);
	return out;
}
