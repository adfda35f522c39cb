// SPDX-License-Identifier: GPL-2.0-only
/* What the samples of a soak show. */
#include "soak/soak.h"

#include <math.h>

/* How far above its rest a card must be to count as working. */
#define WORK_PERCENT 10
#define WORK_WATTS 5
#define WORK_POWER_SHARE 0.1
/* A reading can be this old, and so show the load of the phase before. */
#define LAG_MS (3 * SECOND_MS)

struct value_range soak_extent(const struct soak *soak, int card, enum soak_quantity quantity,
			       int64_t from_ms, int64_t to_ms)
{
	struct value_range extent = { NAN, NAN, NAN, NAN, NAN, NAN };
	int count = 0;

	for (size_t i = 0; i < soak->sample_count; i++) {
		double value = soak_value(soak, i, card, quantity);

		if (soak->samples[i].at_ms < from_ms || soak->samples[i].at_ms > to_ms ||
		    isnan(value))
			continue;
		if (count++ == 0)
			extent = (struct value_range){ value, value, value, value, value, 0 };
		extent.rises += MAX(value - extent.last, 0);
		extent.last = value;
		extent.lowest = MIN(extent.lowest, value);
		extent.highest = MAX(extent.highest, value);
		extent.mean += (value - extent.mean) / count;
	}
	return extent;
}

double soak_at_rest(const struct soak *soak, int card, enum soak_quantity quantity)
{
	const struct soak_phase *idle = &soak->phases[PHASE_IDLE];

	return soak_extent(soak, card, quantity, (idle->from_ms + idle->to_ms) / 2, idle->to_ms)
		.mean;
}

struct response soak_response(const struct soak *soak, int card, int64_t from_ms, int64_t to_ms)
{
	double busy_from = soak_at_rest(soak, card, QUANTITY_UTILISATION) + WORK_PERCENT;
	double watts_from = soak_at_rest(soak, card, QUANTITY_POWER);
	struct response response = { 0 };
	bool worked = true, inherits = false;

	watts_from += MAX(WORK_WATTS, watts_from * WORK_POWER_SHARE);
	for (size_t i = 0; i < soak->sample_count; i++) {
		double busier = soak_value(soak, i, card, QUANTITY_UTILISATION) - busy_from;
		double watts = soak_value(soak, i, card, QUANTITY_POWER) - watts_from;
		bool works = busier >= 0 || watts >= 0, known = !isnan(busier) || !isnan(watts);
		bool loaded = soak_value(soak, i, SOAK_HOST, QUANTITY_LOAD) > 0;
		int64_t at_ms = soak->samples[i].at_ms;

		if (at_ms < from_ms)
			inherits = works;
		if (at_ms < from_ms + inherits * LAG_MS || at_ms > to_ms)
			continue;
		response.loaded += loaded;
		response.known += response.loaded > 0 && known;
		response.worked += response.loaded > 0 && works;
		response.starts += works && !worked;
		worked = known ? works : worked;
	}
	return response;
}

int soak_card_index(const struct soak *soak, bdf_t device)
{
	for (int card = 0; card < soak->card_count; card++)
		if (soak->cards[card].device == device)
			return card;
	return SOAK_HOST;
}

enum phase soak_last_phase(const struct soak *soak)
{
	enum phase phase = 0;

	while (phase < PHASE_COUNT && soak->phases[phase].end < END_OPEN)
		phase++;
	return phase;
}

int64_t soak_ended_ms(const struct soak *soak)
{
	enum phase phase = soak_last_phase(soak);

	if (phase == PHASE_COUNT)
		return soak->last_ms;
	return soak->phases[phase].end == END_LOAD_FAILED && soak->failure_count > 0
		       ? soak->failures[0].at_ms
		       : soak->phases[phase].to_ms;
}
