// SPDX-License-Identifier: GPL-2.0-only
/* The ranks that a failed card's jobs have on other cards. */
#include "core/contain/contain.h"

bool chip_is_down(const struct card *card, int chip)
{
	return card_is_latched(card) || card->chips[chip].lost;
}

const struct holding *holding_where(const struct core *core, const struct process *process,
				    bool (*test)(const struct card *card, int chip), bool answer)
{
	for (int i = 0; i < process->holding_count && !process->exited; i++) {
		const struct holding *holding = &process->holdings[i];

		if (holding->bytes > 0 &&
		    test(core_card(core, holding->device), holding->chip) == answer)
			return holding;
	}
	return NULL;
}

/* One container can serve several models, as a GPUStack worker does. */
static bool are_ranks(const struct holder *holder, const struct process *process)
{
	const struct identity *a = &holder->identity, *b = &process->identity;

	return a->known && b->known && identity_same_job(holder->pid, a, process->pid, b) &&
	       (!a->model[0] || !b->model[0] || str_equal(a->model, b->model));
}

static bool lost_a_rank(const struct incident *incident, const struct card *card,
			const struct process *process)
{
	for (int i = 0; i < incident->holder_count; i++) {
		const struct holder *holder = &incident->holders[i];

		if (holder->serial != process->serial &&
		    holder->holding.device == card->place.device &&
		    chip_is_down(card, holder->holding.chip) && are_ranks(holder, process))
			return true;
	}
	return false;
}

const struct holding *surviving_rank(const struct core *core, const struct incident *incident,
				     const struct card *card, const struct process *process)
{
	if (holding_where(core, process, chip_is_down, true) ||
	    !lost_a_rank(incident, card, process))
		return NULL;
	return holding_where(core, process, chip_is_down, false);
}
