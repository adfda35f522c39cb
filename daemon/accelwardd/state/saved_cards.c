// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps failed cards, dead chips and fences for the rest of the boot, so that neither a restart of
 * the daemon nor a reload of the module puts a bad card back in service, or
 * resets it twice.
 */
#include "base/file.h"
#include "output/incident_json.h"
#include "service/gaps.h"
#include "service/service.h"
#include "store/boot_state.h"
#include "store/snapshot.h"
#include "vendor/traits.h"
#include <errno.h>

static json_t *ladder_json(const struct carried *carried)
{
	json_t *newcomers = json_array();

	for (int i = 0; i < WORKLOADS_MAX; i++)
		json_array_append_new(newcomers, json_integer(carried->newcomers[i]));
	return json_pack("{sisIsIsbsbsbsisssisosb}", "step", carried->step, "due_ms",
			 (json_int_t)carried->due_ms, "attempt", (json_int_t)carried->attempt,
			 "tried", carried->tried, "retired", carried->retired, "spared",
			 carried->spared, "finding", carried->finding, "why", carried->finding_why,
			 "told", carried->told, "newcomers", newcomers, "pardoned",
			 carried->pardoned);
}

static json_t *containment_json(const struct carried *carried)
{
	const struct operator_fence *own = &carried->operator_fence;

	return json_pack("{sisbsbsbsbsbsis{sbsssIsb}}", "chips", carried->contained, "alerted",
			 carried->alerted, "dropout_only", carried->dropout_only, "acted",
			 carried->acted, "withheld", carried->withheld, "fence_wanted",
			 carried->fence_wanted, "fence", carried->fence, "operator", "on", own->on,
			 "reason", own->reason, "incident", (json_int_t)own->incident, "alerted",
			 carried->operator_alerted);
}

static bool read_containment(json_t *object, struct carried *carried)
{
	int alerted, dropout_only, acted, withheld, wanted, fence, on, operator_alerted;
	json_int_t incident;
	const char *reason;

	if (json_unpack(object, "{sisbsbsbsbsbsis{sbsssIsb}}", "chips", &carried->contained,
			"alerted", &alerted, "dropout_only", &dropout_only, "acted", &acted,
			"withheld", &withheld, "fence_wanted", &wanted, "fence", &fence, "operator",
			"on", &on, "reason", &reason, "incident", &incident, "alerted",
			&operator_alerted) < 0 ||
	    fence < FENCE_NONE || fence > FENCE_LINK_HELD)
		return false;
	carried->alerted = alerted;
	carried->dropout_only = dropout_only;
	carried->acted = acted;
	carried->withheld = withheld;
	carried->fence_wanted = wanted;
	carried->fence = (enum fence)fence;
	carried->operator_fence = (struct operator_fence){ on, .incident = (uint64_t)incident };
	STR_SET(carried->operator_fence.reason, reason);
	carried->operator_alerted = operator_alerted;
	return true;
}

/* Release 0.1.0 stored no containment, and the rest tells most of it. */
static void infer_containment(bool fenced, struct carried *carried)
{
	bool latched = carried->latch != AW_STATE_OK;
	bool resetting = carried->step >= STEP_RESET && carried->step <= STEP_CLEAR;

	carried->fence = fenced ? FENCE_MADE : FENCE_NONE;
	carried->fence_wanted = fenced || (latched && resetting);
	carried->operator_fence.on = fenced && !latched;
	carried->alerted = true;
	carried->acted = latched ? carried->fence_wanted : carried->lost_chips && !carried->spared;
	carried->withheld = !carried->acted && (latched || carried->lost_chips);
	carried->dropout_only = carried->latch == AW_STATE_LOST && !carried->lost_chips;
	carried->contained = !carried->acted || carried->step == STEP_DRAIN ? 0
			     : latched					    ? ~0U
									    : carried->lost_chips;
}

static void read_ladder(json_t *ladder, struct carried *carried)
{
	int step, tried, retired, spared, finding;
	json_int_t due_ms, attempt;

	if (json_unpack(ladder, "{sisIsIsbsbsbsisi}", "step", &step, "due_ms", &due_ms, "attempt",
			&attempt, "tried", &tried, "retired", &retired, "spared", &spared,
			"finding", &finding, "told", &carried->told) < 0 ||
	    step < STEP_NONE || step > STEP_PROBATION || finding < NEED_NOTHING ||
	    finding > NEED_REPAIR)
		return;
	carried->step = (enum step)step;
	carried->due_ms = due_ms;
	carried->attempt = attempt;
	carried->tried = tried;
	carried->retired = retired;
	carried->spared = spared;
	carried->pardoned = json_is_true(json_object_get(ladder, "pardoned"));
	carried->finding = (enum need)finding;
	STR_SET(carried->finding_why, json_text(ladder, "why"));
	for (size_t i = 0; i < WORKLOADS_MAX; i++)
		carried->newcomers[i] = (uint32_t)json_integer_value(
			json_array_get(json_object_get(ladder, "newcomers"), i));
}

static void save(void)
{
	static json_t *saved;
	const struct core *core = service_core();
	AUTO_JSON json_t *cards = json_array();
	AUTO_JSON json_t *object = json_pack("{sO}", "cards", cards);

	for (int i = 0; i < core->card_count; i++) {
		const struct card *card = core->cards[i];
		struct carried carried;

		if (!core_card_to_carry(card, &carried))
			continue;
		json_array_append_new(
			cards,
			json_pack("{sssisssisisbsisssIsoso}", "device",
				  bdf_word(card->place.device).text, "vendor", card->place.vendor,
				  "model", card->place.model, "chips", card->place.chip_count,
				  "state", card->state, "fenced", card->fenced, "lost_chips",
				  carried.lost_chips, "reason", card->reason, "incident",
				  (json_int_t)card->incident, "ladder", ladder_json(&carried),
				  "containment", containment_json(&carried)));
	}
	if (object && !json_equal(cards, saved) && carry_save("latches", object) == 0) {
		json_decref(saved);
		saved = json_incref(cards);
	}
}

/* A card that has left the bus is known only from here. NULL if the entry is damaged. */
static struct card *card_of(json_t *latch)
{
	struct card_place place = { .device = bdf_parse(json_text(latch, "device")) };
	int vendor;

	if (json_unpack(latch, "{sisi}", "vendor", &vendor, "chips", &place.chip_count) < 0 ||
	    place.device == BDF_NONE || vendor <= AW_VENDOR_UNKNOWN || vendor >= VENDOR_COUNT ||
	    place.chip_count < 1 || place.chip_count > CHIPS_MAX)
		return NULL;
	place.vendor = (enum aw_vendor)vendor;
	STR_SET(place.model, json_text(latch, "model"));
	return core_card(service_core(), place.device) ?: inventory_refresh(place.device, &place);
}

static bool restore(json_t *latch)
{
	struct card *card = card_of(latch);
	struct carried carried = { 0 };
	json_int_t incident;
	int state, fenced;

	if (!card || json_unpack(latch, "{sisbsisI}", "state", &state, "fenced", &fenced,
				 "lost_chips", &carried.lost_chips, "incident", &incident) < 0)
		return false;
	carried.latch = state == AW_STATE_FAILED || state == AW_STATE_LOST ? (enum aw_state)state
									   : AW_STATE_OK;
	read_ladder(json_object_get(latch, "ladder"), &carried);
	STR_SET(carried.reason, json_text(latch, "reason"));
	carried.incident = (uint64_t)incident;
	if (!read_containment(json_object_get(latch, "containment"), &carried))
		infer_containment(fenced, &carried);
	core_card_carry(service_core(), card, &carried);
	return true;
}

static int start(void)
{
	int error;
	AUTO_JSON json_t *object = carry_load("latches", &error);
	json_t *latches = json_object_get(object, "cards"), *latch;
	size_t i;

	json_array_foreach(latches, i, latch)
		card_of(latch);
	open_incidents_restore();
	json_array_foreach(latches, i, latch)
		if (!restore(latch))
			error = -EBADMSG;
	if (error || (object && !json_is_array(latches)))
		unread_set_aside(PATH(RUN_FOLDER "/latches.json"), error ?: -EBADMSG,
				 "A card that had failed may be in service again");
	return 0;
}

static void card_changed(UNUSED const struct card *card)
{
	if (service_is_ready())
		save();
}

const struct part latches_part = { .start = start, .ready = save, .card = card_changed };
