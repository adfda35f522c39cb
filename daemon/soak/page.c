// SPDX-License-Identifier: GPL-2.0-only
/* A soak as one HTML page. */
#include "soak/soak.h"

#include <math.h>

#include "base/json.h"
#include "output/html/html.h"

#define GAP_MS (5 * SECOND_MS)

static const struct {
	const char *title, *unit;
	enum soak_quantity quantity;
	enum soak_quantity limit; /* or the quantity itself */
	const char *of_host;	  /* the name of the host's line; NULL: one for each card */
	double scale;
	bool is_count;
} charts[] = {
	{ _("Temperature"), "°C", QUANTITY_TEMPERATURE, QUANTITY_TEMPERATURE_LIMIT, NULL, 1 },
	{ _("Fans"), "rpm", QUANTITY_FAN_RPM, QUANTITY_FAN_RPM, _("mean"), 1 },
	{ _("Fans"), "%", QUANTITY_FAN_PERCENT, QUANTITY_FAN_PERCENT, _("mean"), 1 },
	{ _("Power"), "W", QUANTITY_POWER, QUANTITY_POWER, NULL, 1 },
	{ _("Power of the host"), "W", QUANTITY_POWER, QUANTITY_POWER, "BMC", 1 },
	{ _("Device memory"), "GiB", QUANTITY_MEMORY_USED, QUANTITY_MEMORY_TOTAL, NULL, GIB },
	{ _("Utilisation"), "%", QUANTITY_UTILISATION, QUANTITY_UTILISATION, NULL, 1 },
	{ _("Clock"), "MHz", QUANTITY_FREQUENCY, QUANTITY_FREQUENCY_MAX, NULL, 1 },
	{ _("Correctable PCIe errors"), "", QUANTITY_AER_CORRECTABLE, QUANTITY_AER_CORRECTABLE,
	  NULL, 1, true },
	{ _("Link errors, by the card's count"), "", QUANTITY_LINK_ERRORS, QUANTITY_LINK_ERRORS,
	  NULL, 1, true },
	{ _("Load"), "", QUANTITY_LOAD, QUANTITY_LOAD, _("running at once"), 1 },
	{ _("Length of the answer"), "", QUANTITY_TOKENS, QUANTITY_TOKENS, _("tokens"), 1 },
};

static void add_series(struct html_charts *page, const struct soak *soak, size_t chart, int card)
{
	struct value_range extent =
		soak_extent(soak, card, charts[chart].quantity, 0, soak->last_ms);
	double from = charts[chart].is_count ? extent.lowest : 0;

	if (charts[chart].is_count && !(extent.rises > 0))
		return;
	html_series(page, charts[chart].of_host ?: format_bdf(soak->cards[card].device).text,
		    GAP_MS);
	for (size_t i = 0; i < soak->sample_count; i++)
		html_point(page, soak->wall_ms + soak->samples[i].at_ms,
			   (soak_value(soak, i, card, charts[chart].quantity) - from) /
				   charts[chart].scale);
	if (charts[chart].limit != charts[chart].quantity)
		html_limit(page, _("limit"),
			   soak_extent(soak, card, charts[chart].limit, 0, soak->last_ms).last /
				   charts[chart].scale);
	if (charts[chart].quantity == QUANTITY_TEMPERATURE)
		html_limit(page, _("the soak stops"),
			   soak_extent(soak, card, QUANTITY_HOT_FROM, 0, soak->last_ms).last);
}

static void print_charts(FILE *out, const struct soak *soak, const struct soak_verdict *verdict)
{
	struct html_charts *page =
		html_charts_new(soak->wall_ms, soak->wall_ms + soak->last_ms, false);

	for (size_t chart = 0; chart < ARRAY_SIZE(charts); chart++) {
		html_chart(page, charts[chart].title, charts[chart].unit);
		for (int card = SOAK_HOST; card < soak->card_count; card++)
			if ((card == SOAK_HOST) == (charts[chart].of_host != NULL))
				add_series(page, soak, chart, card);
	}
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		const struct soak_phase *run = &soak->phases[phase];

		if (run->end != END_NOT_BEGUN && run->end != END_SKIPPED)
			html_span(page, soak->wall_ms + run->from_ms, soak->wall_ms + run->to_ms,
				  phase_style(verdict->phases[phase].result), phase_title(phase));
		if (run->end > END_OPEN && run->end != END_LOAD_FAILED)
			html_mark(page, soak->wall_ms + run->to_ms,
				  phase_style(verdict->phases[phase].result), run->why);
	}
	for (int i = 0; i < soak->failure_count; i++)
		html_mark(page, soak->wall_ms + soak->failures[i].at_ms, STYLE_BAD,
			  soak->failures[i].what);
	heading_print(out, _("Readings"));
	html_charts_flush(page, out);
}

FILE *soak_page(const struct soak *soak, const struct soak_verdict *verdict)
{
	static const enum style tones[] = { STYLE_GOOD, STYLE_BAD, STYLE_PLAIN };
	AUTO_JSON json_t *report = soak_json(soak, verdict);
	FILE *out = html_begin(_("Soak test"));

	if (!out)
		return NULL;
	html_verdict(out, tones[verdict->result], soak_headline(verdict));
	soak_print_verdict(out, report);
	print_charts(out, soak, verdict);
	soak_print_details(out, report);
	return out;
}
