// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeps failed cards, dead chips and fences for the rest of the boot, so that neither a restart of
 * the daemon nor a reload of the module puts a bad card back in service, or
 * resets it twice.
 */
#include "accelwardd/state/state.h"
#include "base/file.h"
#include "store/store.h"

static json_t *repair_json(const struct saved_card *saved)
{
	json_t *late_jobs = json_array();

	for (int i = 0; i < LATE_JOBS_MAX; i++)
		json_array_append_new(late_jobs, json_integer(saved->late_jobs[i]));
	return json_pack("{sisIsIsbsbsbsisssisosbsb}", "step", saved->step, "due_ms",
			 (json_int_t)saved->due_ms, "attempt", (json_int_t)saved->attempt, "tried",
			 saved->tried, "retired", saved->beyond_repair, "spared", saved->spared,
			 "finding", saved->finding, "why", saved->finding_why, "told", saved->told,
			 "newcomers", late_jobs, "pardoned", saved->budget_cleared,
			 "ended_late_jobs", saved->ended_late_jobs);
}

static json_t *containment_json(const struct saved_card *saved)
{
	const struct operator_fence *own = &saved->operator_fence;

	return json_pack("{sisbsbsbsbsbsis{sbsssIsb}}", "chips", saved->contained, "alerted",
			 saved->alerted, "dropout_only", saved->dropout_only, "acted", saved->acted,
			 "withheld", saved->withheld, "fence_wanted", saved->fence_wanted, "fence",
			 saved->fence, "operator", "on", own->on, "reason", own->reason, "incident",
			 (json_int_t)own->incident, "alerted", saved->operator_alerted);
}

static bool read_containment(json_t *object, struct saved_card *saved)
{
	int alerted, dropout_only, acted, withheld, wanted, fence, on, operator_alerted;
	json_int_t incident;
	const char *reason;

	if (json_unpack(object, "{sisbsbsbsbsbsis{sbsssIsb}}", "chips", &saved->contained,
			"alerted", &alerted, "dropout_only", &dropout_only, "acted", &acted,
			"withheld", &withheld, "fence_wanted", &wanted, "fence", &fence, "operator",
			"on", &on, "reason", &reason, "incident", &incident, "alerted",
			&operator_alerted) < 0 ||
	    fence < FENCE_NONE || fence > FENCE_LINK_HELD)
		return false;
	saved->alerted = alerted;
	saved->dropout_only = dropout_only;
	saved->acted = acted;
	saved->withheld = withheld;
	saved->fence_wanted = wanted;
	saved->fence = (enum fence)fence;
	saved->operator_fence = (struct operator_fence){ on, .incident = (uint64_t)incident };
	STR_SET(saved->operator_fence.reason, reason);
	saved->operator_alerted = operator_alerted;
	return true;
}

/* Release 0.1.0 stored no containment, and the rest tells most of it. */
static void infer_containment(bool fenced, struct saved_card *saved)
{
	bool latched = saved->latch != AW_STATE_OK;
	bool resetting = saved->step >= STEP_RESET && saved->step <= STEP_CLEAR;

	saved->fence = fenced ? FENCE_MADE : FENCE_NONE;
	saved->fence_wanted = fenced || (latched && resetting);
	saved->operator_fence.on = fenced && !latched;
	saved->alerted = true;
	saved->acted = latched ? saved->fence_wanted : saved->lost_chips && !saved->spared;
	saved->withheld = !saved->acted && (latched || saved->lost_chips);
	saved->dropout_only = saved->latch == AW_STATE_LOST && !saved->lost_chips;
	saved->contained = !saved->acted || saved->step == STEP_DRAIN ? 0
			   : latched				      ? ~0U
								      : saved->lost_chips;
}

static void read_repair(json_t *repair, struct saved_card *saved)
{
	int step, tried, beyond_repair, spared, finding;
	json_int_t due_ms, attempt;

	if (json_unpack(repair, "{sisIsIsbsbsbsisi}", "step", &step, "due_ms", &due_ms, "attempt",
			&attempt, "tried", &tried, "retired", &beyond_repair, "spared", &spared,
			"finding", &finding, "told", &saved->told) < 0 ||
	    step < STEP_NONE || step > STEP_TEST || finding < NEED_NOTHING ||
	    finding > NEED_REPLACEMENT)
		return;
	saved->step = (enum step)step;
	saved->due_ms = due_ms;
	saved->attempt = attempt;
	saved->tried = tried;
	saved->beyond_repair = beyond_repair;
	saved->spared = spared;
	saved->budget_cleared = json_is_true(json_object_get(repair, "pardoned"));
	saved->ended_late_jobs = json_is_true(json_object_get(repair, "ended_late_jobs"));
	saved->finding = (enum need)finding;
	STR_SET(saved->finding_why, json_text(repair, "why"));
	for (size_t i = 0; i < LATE_JOBS_MAX; i++)
		saved->late_jobs[i] = (uint32_t)json_integer_value(
			json_array_get(json_object_get(repair, "newcomers"), i));
}

static void save(void)
{
	static json_t *written;
	const struct core *core = service_core();
	AUTO_JSON json_t *cards = json_array();
	AUTO_JSON json_t *object = json_pack("{sO}", "cards", cards);

	for (int i = 0; i < core->card_count; i++) {
		const struct card *card = core->cards[i];
		struct saved_card saved;

		if (!core_card_save(card, &saved))
			continue;
		json_array_append_new(
			cards,
			json_pack("{sssisssisisbsisssIsoso}", "device",
				  format_bdf(card->place.device).text, "vendor", card->place.vendor,
				  "model", card->place.model, "chips", card->place.chip_count,
				  "state", card->state, "fenced", card->fenced, "lost_chips",
				  saved.lost_chips, "reason", card->reason, "incident",
				  (json_int_t)card->incident, "ladder", repair_json(&saved),
				  "containment", containment_json(&saved)));
	}
	if (object && !json_equal(cards, written) && boot_state_save("latches", object) == 0) {
		json_decref(written);
		written = json_incref(cards);
	}
}

/* A card that has left the bus is known only from here. NULL if the entry is damaged. */
static struct card *card_of(json_t *latch)
{
	struct card_place place = { .device = bdf_parse(json_text(latch, "device")) };
	int vendor;

	if (json_unpack(latch, "{sisi}", "vendor", &vendor, "chips", &place.chip_count) < 0 ||
	    place.device == BDF_NONE || vendor <= AW_VENDOR_UNKNOWN || vendor >= AW_VENDOR_COUNT ||
	    place.chip_count < 1 || place.chip_count > CHIPS_MAX)
		return NULL;
	place.vendor = (enum aw_vendor)vendor;
	STR_SET(place.model, json_text(latch, "model"));
	return core_card(service_core(), place.device) ?: inventory_refresh(place.device, &place);
}

static bool restore(json_t *latch)
{
	struct card *card = card_of(latch);
	struct saved_card saved = { 0 };
	json_int_t incident;
	int state, fenced;

	if (!card || json_unpack(latch, "{sisbsisI}", "state", &state, "fenced", &fenced,
				 "lost_chips", &saved.lost_chips, "incident", &incident) < 0)
		return false;
	saved.latch = state == AW_STATE_FAILED || state == AW_STATE_LOST ? (enum aw_state)state
									 : AW_STATE_OK;
	read_repair(json_object_get(latch, "ladder"), &saved);
	STR_SET(saved.reason, json_text(latch, "reason"));
	saved.incident = (uint64_t)incident;
	if (!read_containment(json_object_get(latch, "containment"), &saved))
		infer_containment(fenced, &saved);
	core_card_restore(service_core(), card, &saved);
	return true;
}

static int start(void)
{
	int error;
	AUTO_JSON json_t *object = boot_state_load("latches", &error);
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
				 _("A card that had failed may be in service again"));
	return 0;
}

static void card_changed(UNUSED const struct card *card)
{
	if (service_is_ready())
		save();
}

const struct part saved_cards_part = { .start = start, .ready = save, .card = card_changed };
