// SPDX-License-Identifier: GPL-2.0-only
/* The BMC's readings, and the warning that the fans do not follow a card. */
#include "core/incident/incident.h"

/* The BMC is asked after a failure, and a supply that it then calls failed belongs to that. */
#define AFTERWARDS_MS (30 * SECOND_MS)

static int64_t limit_of(const struct core *core, const struct card *card)
{
	return card_hot_from(core, card) + core->config.temperature_margin * 1000;
}

static struct reading temperature_of(const struct core *core, const struct card *card)
{
	struct reading now = card_reading(card, METRIC_TEMPERATURE);

	now.known =
		now.known && core->now_ms - now.time_ms <= QUIET_SAMPLES * core->config.sample_ms;
	return now;
}

bool core_card_is_warm(const struct core *core, const struct card *card)
{
	struct reading now = temperature_of(core, card);

	return now.known && temperature_is_near(now.value, limit_of(core, card));
}

static void complete_evidence(struct core *core, struct open_incident *open)
{
	struct incident *incident = open->incident;
	struct bmc_evidence now;

	if (!incident->card || incident->over || core->now_ms - incident->first_ms > AFTERWARDS_MS)
		return;
	now = bmc_evidence_of(&core->bmc, NULL, core->now_ms);
	if (!now.supplies.text[0] ||
	    str_equal(now.supplies.text, incident->bmc_evidence.supplies.text))
		return;
	incident->bmc_evidence.readings = now.readings;
	incident->bmc_evidence.supplies = now.supplies;
	incident->bmc_evidence.new_failure = now.new_failure;
	incident_touch(core, open);
}

void core_bmc(struct core *core, const struct bmc_readings *readings)
{
	bmc_take(&core->bmc, readings, core->now_ms);
	for (int i = 0; i < core->card_count; i++) {
		struct card *card = core->cards[i];
		struct reading now = temperature_of(core, card);

		if (now.known)
			cooling_follow(&card_priv(card)->cooling, &core->bmc, now.value,
				       limit_of(core, card));
	}
	FOR_EACH_OPEN(open, core, NULL)
		complete_evidence(core, open);
}

bool fans_stay_slow(const struct core *core, const struct card *card, bool raised,
		    struct event *event, UNUSED struct notes *notes)
{
	const struct cooling *cooling = &card_priv(card)->cooling;
	struct reading now = card_reading(card, METRIC_TEMPERATURE);

	/* A BMC that falls silent is no all-clear. */
	if (raised)
		return cooling->response != FANS_SPED_UP && !cooling->fans_fast &&
		       (!now.known ||
			temperature_is_near(now.value + COOL_BY, limit_of(core, card)));
	if (!cooling_is_lacking(cooling, core->now_ms))
		return false;
	STR_SET(event->meaning, cooling_phrase(cooling, &core->bmc).text);
	return event->meaning[0] != '\0';
}
