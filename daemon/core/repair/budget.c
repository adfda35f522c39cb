// SPDX-License-Identifier: GPL-2.0-only
/* Budgets for resets and reboots. */
#include "core/card/recognise.h"
#include "core/repair/repair.h"

/* Both clocks must agree that an attempt is old, so a step of the wall clock forgives none. */
int attempts_counted(const struct core *core, const struct attempts *attempts)
{
	int64_t window_ms = core->config.budget_window_ms;
	int count = 0;

	for (const struct attempt *at = attempts->at; at < attempts->at + attempts->count; at++)
		count += core->wall_ms - at->wall_ms < window_ms ||
			 (at->uptime_ms >= 0 && core->now_ms - at->uptime_ms < window_ms);
	return count;
}

void attempts_add(struct core *core, struct attempts *attempts)
{
	memmove(attempts->at + 1, attempts->at, (BUDGET_MAX - 1) * sizeof(attempts->at[0]));
	attempts->at[0] = (struct attempt){ core->wall_ms, core->now_ms };
	attempts->count = MIN(attempts->count + 1, BUDGET_MAX);
	budgets_changed(core);
}

void attempts_take_back(struct core *core, struct attempts *attempts)
{
	if (attempts->count == 0)
		return;
	memmove(attempts->at, attempts->at + 1,
		(size_t)--attempts->count * sizeof(attempts->at[0]));
	budgets_changed(core);
}

void core_budgets_loaded(struct core *core, const struct budgets *budgets)
{
	core->budgets = *budgets;
	core->budgets.revision = 0;
}

void core_budgets_stored(struct core *core, uint64_t revision, const char *error)
{
	struct core_private *priv = core_priv(core);

	priv->stored_revision = revision;
	STR_SET(priv->store_error, error ?: "");
}

enum action_result budgets_result(const struct core *core, uint64_t revision)
{
	if (core_priv(core)->stored_revision < revision)
		return RESULT_PENDING;
	return core_priv(core)->store_error[0] ? RESULT_FAILED : RESULT_DONE;
}

/* A dead card gives no serial number, and must not get a new budget for that. */
static bool may_be(const struct known_card *known, const struct card *card)
{
	if (known->serial[0] && card->versions.serial[0])
		return str_equal(known->serial, card->versions.serial);
	return str_equal(known->model, card->place.model) &&
	       (known->device == card->place.device ||
		(known->slot[0] && str_equal(known->slot, card->place.slot)));
}

/* Of those that may be the card's, the one that has used most; or -1. */
static int budget_of(const struct core *core, const struct card *card)
{
	const struct card_budget *cards = core->budgets.cards;
	int found = -1;

	for (int i = 0; i < core->budgets.count; i++)
		if (may_be(&cards[i].card, card) &&
		    (found < 0 || attempts_counted(core, &cards[i].resets) >
					  attempts_counted(core, &cards[found].resets)))
			found = i;
	return found;
}

static bool is_staler(const struct card_budget *a, const struct card_budget *b)
{
	return keeps_out(a) != keeps_out(b) ? keeps_out(b)
					    : a->resets.at[0].wall_ms < b->resets.at[0].wall_ms;
}

static struct card_budget *new_budget(struct budgets *budgets)
{
	struct card_budget *budget = budgets->cards;

	if (budgets->count < CARDS_MAX)
		budget += budgets->count++;
	else
		for (int i = 1; i < CARDS_MAX; i++)
			if (is_staler(&budgets->cards[i], budget))
				budget = &budgets->cards[i];
	memset(budget, 0, sizeof(*budget));
	return budget;
}

static struct card_budget *open_budget(struct core *core, const struct card *card)
{
	int at = budget_of(core, card);
	struct card_budget *budget = at < 0 ? new_budget(&core->budgets) : &core->budgets.cards[at];
	struct known_card now =
		card_describe(card, (const struct card *const *)core->cards, core->card_count);

	if (!now.serial[0])
		STR_SET(now.serial, budget->card.serial);
	budget->card = now;
	return budget;
}

int budget_used(const struct core *core, const struct card *card)
{
	int at = budget_of(core, card);

	return at < 0 ? 0 : attempts_counted(core, &core->budgets.cards[at].resets);
}

void budget_spend(struct core *core, struct card *card)
{
	attempts_add(core, &open_budget(core, card)->resets);
	card->repair.resets = budget_used(core, card);
}

void budget_refund(struct core *core, struct card *card)
{
	attempts_take_back(core, &open_budget(core, card)->resets);
	card->repair.resets = budget_used(core, card);
}

void budget_mark_spent(struct core *core, struct card *card)
{
	struct card_budget *budget = open_budget(core, card);

	if (budget->spent)
		return;
	budget->spent = true;
	repair_priv(card)->budget_cleared = false;
	budgets_changed(core);
}

void budget_keep_fence(struct core *core, const struct card *card)
{
	struct card_budget *budget = open_budget(core, card);

	if (budget->fenced && str_equal(budget->fence_reason, card->operator_fence.reason))
		return;
	budget->fenced = true;
	STR_SET(budget->fence_reason, card->operator_fence.reason);
	budgets_changed(core);
}

void budget_clear(struct core *core, struct card *card)
{
	for (int i = 0; i < core->budgets.count; i++) {
		struct card_budget *budget = &core->budgets.cards[i];

		if (keeps_out(budget) && may_be(&budget->card, card)) {
			budget->spent = budget->fenced = false;
			repair_priv(card)->budget_cleared = true;
			budgets_changed(core);
		}
	}
}
