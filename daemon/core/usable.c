// SPDX-License-Identifier: GPL-2.0-only
/* Whether a job may be given a chip. */
#include "core/repair/repair.h"

static enum outage outage_of(const struct core *core, const struct card *card, int chip)
{
	/* A driver upgrade makes cards come and go, and nothing is decided until it is over. */
	bool undecided = card_state(card)->spared && !card->fenced;

	if (card_is_latched(card) && !undecided)
		return card->state == AW_STATE_LOST ? OUTAGE_LOST : OUTAGE_FAILED;
	if (card->chips[chip].lost && !undecided)
		return OUTAGE_LOST;
	if (core_has_window(core, card->place.device))
		return OUTAGE_MAINTENANCE;
	if (card->operator_fence.on)
		return OUTAGE_FENCED;
	if (repair_is_resetting(card))
		return OUTAGE_RESET;
	if (card->repair.step == STEP_TEST)
		return OUTAGE_TEST;
	return card->state == AW_STATE_GONE && !core->maintenance ? OUTAGE_GONE : OUTAGE_NONE;
}

static bool is_seen_to_work(const struct core *core, const struct card *card)
{
	return !core->maintenance && card->state <= AW_STATE_DEGRADED && card->place.driver[0] &&
	       !card->fenced && !card_is_assigned(card) && !card_state(card)->spared;
}

static void add_jobs(const struct core *core, struct usable_chip *chip)
{
	for (const struct process *each = core->processes; each && chip->job_count < CHIP_JOBS_MAX;
	     each = each->next) {
		const struct holding *holding = process_holding(each, chip->device, chip->chip);

		if (!holding || holding->bytes == 0 || each->exited)
			continue;
		chip->jobs[chip->job_count].pid = each->pid;
		STR_SET(chip->jobs[chip->job_count].container, each->identity.container);
		chip->job_count++;
	}
}

enum usable core_chip_usable(const struct core *core, const struct card *card, int chip)
{
	if (!card_is_assigned(card) && outage_of(core, card, chip) != OUTAGE_NONE)
		return USABLE_NO;
	return is_seen_to_work(core, card) ? USABLE_YES : USABLE_UNKNOWN;
}

void core_chip_service(const struct core *core, const struct card *card, struct usable_chip *chip)
{
	chip->usable = core_chip_usable(core, card, chip->chip);
	chip->degraded = chip->usable == USABLE_YES && card->state == AW_STATE_DEGRADED;
	if (chip->usable == USABLE_NO) {
		chip->outage = outage_of(core, card, chip->chip);
		chip->returning =
			repair_is_coming(core, card) && !core_has_window(core, card->place.device);
	}
	if (chip->outage == OUTAGE_MAINTENANCE) {
		STR_SET(chip->reason, _("it is in maintenance"));
	} else if (chip->outage == OUTAGE_FENCED) {
		operator_fence_phrase(card, chip->reason, sizeof(chip->reason));
		chip->incident = card->operator_fence.incident;
	} else if (card->state != AW_STATE_OK) {
		STR_SET(chip->reason, card->reason);
		chip->incident = card->incident;
	}
	add_jobs(core, chip);
}
