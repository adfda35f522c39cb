// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/soak/soak.h"

#include <math.h>

#include "core/core.h"

#define FRESH_MS (15 * SECOND_MS)
#define BMC_FRESH_S 120
#define MARGIN_LEAST 5 /* degrees */

static void put(json_t *object, enum soak_quantity quantity, double value)
{
	if (!isnan(value))
		json_object_set_new(object, quantity_name(quantity), json_real(value));
}

static double fresh(const json_t *readings, enum soak_quantity quantity,
		    const struct config *config)
{
	const char *name = quantity_name(quantity);
	double age_ms = field_amount(json_object_get(readings, "ages"), name) * SECOND_MS;

	return age_ms > (double)MAX(FRESH_MS, 2 * QUIET_SAMPLES * config->sample_ms)
		       ? NAN
		       : field_amount(readings, name);
}

bool temperature_is_known(const struct card_status *card)
{
	struct config config = view_config();

	return !isnan(fresh(card->json, QUANTITY_TEMPERATURE, &config));
}

static double fullness(const json_t *readings)
{
	return field_amount(readings, "memory_used") / field_amount(readings, "memory_total");
}

static const json_t *fullest_chip(const json_t *card)
{
	const json_t *fullest = card, *chip;
	size_t i;

	json_array_foreach(json_object_get(card, "chips"), i, chip)
		if (fullness(chip) > fullness(fullest))
			fullest = chip;
	return fullest;
}

static json_t *card_readings(const json_t *card, bool counts_aer, const struct config *config)
{
	const json_t *counters = json_object_get(card, "counters"), *chip = fullest_chip(card);
	double limit = field_amount(card, "temperature_limit");
	json_t *object = json_object();

	limit = isnan(limit) ? (double)config->temperature_limit : limit;
	put(object, QUANTITY_TEMPERATURE, fresh(card, QUANTITY_TEMPERATURE, config));
	put(object, QUANTITY_TEMPERATURE_LIMIT, limit);
	put(object, QUANTITY_HOT_FROM,
	    limit - (double)MAX(config->temperature_margin, MARGIN_LEAST));
	put(object, QUANTITY_POWER, fresh(card, QUANTITY_POWER, config));
	put(object, QUANTITY_UTILISATION, fresh(card, QUANTITY_UTILISATION, config));
	put(object, QUANTITY_MEMORY_USED, fresh(chip, QUANTITY_MEMORY_USED, config));
	put(object, QUANTITY_MEMORY_TOTAL, field_amount(chip, "memory_total"));
	put(object, QUANTITY_FREQUENCY, fresh(card, QUANTITY_FREQUENCY, config));
	put(object, QUANTITY_FREQUENCY_MAX, field_amount(card, "frequency_max"));
	put(object, QUANTITY_LINK_ERRORS, field_amount(card, "link_errors"));
	put(object, QUANTITY_LINK_WIDTH, field_amount(json_object_get(card, "link"), "width"));
	if (counts_aer) {
		put(object, QUANTITY_AER_CORRECTABLE, field_amount(counters, "aer_correctable"));
		put(object, QUANTITY_AER_UNCORRECTABLE,
		    field_amount(counters, "aer_nonfatal") + field_amount(counters, "aer_fatal"));
	}
	return object;
}

static json_t *host_readings(const json_t *bmc)
{
	json_t *object = json_object();
	const struct load_state *load = load_state();

	put(object, QUANTITY_LOAD, load->paused ? 0 : load_count());
	if (load->tokens > 1)
		put(object, QUANTITY_TOKENS, load->tokens);
	if (!(field_amount(bmc, "age") <= BMC_FRESH_S))
		return object;
	put(object, field_is(bmc, "fan_unit", "rpm") ? QUANTITY_FAN_RPM : QUANTITY_FAN_PERCENT,
	    field_amount(bmc, "fan_speed"));
	put(object, QUANTITY_INLET_TEMPERATURE, field_amount(bmc, "inlet_temperature"));
	put(object, QUANTITY_POWER, field_amount(bmc, "power"));
	return object;
}

json_t *readings_line(const struct soak *soak, const struct host_status *status,
		      const struct config *config)
{
	struct coverage aer =
		coverage_decode(json_object_get(json_object_get(status->json, "coverage"), "aer"));
	json_t *cards = json_array();

	for (int i = 0; i < soak->card_count; i++) {
		const struct card_status *card = card_find(&status->cards, soak->cards[i].device);

		json_array_append_new(cards, card_readings(card ? card->json : NULL,
							   aer.state != COVERAGE_NONE, config));
	}
	return json_pack("{soso}", "host", host_readings(json_object_get(status->json, "bmc")),
			 "cards", cards);
}

static bool blames(const json_t *incident, enum blame blame)
{
	return field_is(incident, "blame", blame_name(blame));
}

/* Heat and link errors are the soak's own to measure. An incident's words may quote a job. */
static void hear(const struct history_entry *entry, const json_t *incident, int card,
		 struct sign *signs)
{
	enum factor_answer weight =
		field_is_true(incident, "proven") ? ANSWER_YES : ANSWER_SUSPECTED;
	bool failure = entry->priority < PRIORITY_WARNING && entry->kind != EVENT_OVERHEAT;

	if (entry->kind == EVENT_DEVICE_OOM)
		sign_offer(&signs[SUSPECT_MEMORY], ANSWER_YES, card,
			   _("an allocation of device memory failed (incident %lld)"), entry->id);
	else if (entry->kind == EVENT_ECC)
		sign_offer(&signs[SUSPECT_CARD], ANSWER_YES, card,
			   _("its memory had ECC errors (incident %lld)"), entry->id);
	else if (entry->kind == EVENT_LINK_DEGRADED)
		sign_offer(&signs[SUSPECT_LINK], ANSWER_SUSPECTED, card,
			   _("the link ran below its best (incident %lld)"), entry->id);
	else if (blames(incident, BLAME_POWER))
		sign_offer(&signs[SUSPECT_POWER], weight, card, _("incident %lld points at power"),
			   entry->id);
	else if (blames(incident, BLAME_THERMAL) && failure)
		sign_offer(&signs[SUSPECT_HEAT], weight, card, _("incident %lld points at heat"),
			   entry->id);
	else if (blames(incident, BLAME_JOB) && failure)
		sign_offer(&signs[SUSPECT_SOFTWARE], ANSWER_SUSPECTED, card,
			   _("incident %lld points at the job"), entry->id);
}

static bool stands(const struct host_status *status, const struct history_entry *entry)
{
	const struct card_status *card = card_find(&status->cards, entry->device);

	return card && entry->kind == EVENT_DEVICE_ERROR &&
	       field_integer(card->json, "incident") == entry->id;
}

void readings_of_incidents(const struct soak *soak, struct sign ret[SUSPECT_COUNT])
{
	AUTO_STATUS struct host_status status = view_status();
	AUTO_INDEX struct history_index history;
	size_t count = history_index_load(&history) < 0 ? 0 : history.count;

	memset(ret, 0, SUSPECT_COUNT * sizeof(*ret));
	for (const struct history_entry *entry = history.entries; count-- > 0; entry++) {
		int card = soak_card_index(soak, entry->device);
		AUTO_JSON json_t *incident = NULL;

		if ((entry->wall_ms < soak->wall_ms && !stands(&status, entry)) ||
		    entry->kind == EVENT_SOAK || (card == SOAK_HOST && entry->device != BDF_NONE))
			continue;
		incident = history_index_read(&history, entry);
		hear(entry, incident, card, ret);
	}
}
