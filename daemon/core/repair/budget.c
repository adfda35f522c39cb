// SPDX-License-Identifier: GPL-2.0-only
/* Budgets for resets and reboots, and the cards that have used theirs up. */
#include "core/card/recognise.h"
#include "core/repair/repair.h"

/* A serial number comes only once the vendor's driver is up. */
#define SERIAL_WAIT_MS (30 * SECOND_MS)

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

void ledger_changed(struct core *core)
{
	core->ledger.revision++;
	ops_of(core)->store_ledger();
}

void attempts_add(struct core *core, struct attempts *attempts)
{
	memmove(attempts->at + 1, attempts->at, (BUDGET_MAX - 1) * sizeof(attempts->at[0]));
	attempts->at[0] = (struct attempt){ core->wall_ms, core->now_ms };
	attempts->count = MIN(attempts->count + 1, BUDGET_MAX);
	ledger_changed(core);
}

void attempts_take_back(struct core *core, struct attempts *attempts)
{
	if (attempts->count == 0)
		return;
	memmove(attempts->at, attempts->at + 1,
		(size_t)--attempts->count * sizeof(attempts->at[0]));
	ledger_changed(core);
}

void core_ledger_loaded(struct core *core, const struct ledger *ledger)
{
	core->ledger = *ledger;
	core->ledger.revision = 0;
}

void core_ledger_stored(struct core *core, uint64_t revision, const char *error)
{
	struct engine *engine = engine_of(core);

	engine->stored_revision = revision;
	STR_SET(engine->store_error, error ?: "");
}

enum action_result ledger_result(const struct core *core, uint64_t revision)
{
	if (engine_of(core)->stored_revision < revision)
		return RESULT_PENDING;
	return engine_of(core)->store_error[0] ? RESULT_FAILED : RESULT_DONE;
}

/* A dead card gives no serial number, and must not get a new budget for that. */
static bool may_be(const struct suspect_card *known, const struct card *card)
{
	if (known->serial[0] && card->versions.serial[0])
		return str_equal(known->serial, card->versions.serial);
	return str_equal(known->model, card->place.model) &&
	       (known->device == card->place.device ||
		(known->slot[0] && str_equal(known->slot, card->place.slot)));
}

/* Of those that may be the card's, the one that has used most; or -1. */
static int account_of(const struct core *core, const struct card *card)
{
	const struct account *accounts = core->ledger.accounts;
	int found = -1;

	for (int i = 0; i < core->ledger.count; i++)
		if (may_be(&accounts[i].card, card) &&
		    (found < 0 || attempts_counted(core, &accounts[i].resets) >
					  attempts_counted(core, &accounts[found].resets)))
			found = i;
	return found;
}

static bool keeps_out(const struct account *account)
{
	return account->spent || account->fenced;
}

static bool is_staler(const struct account *a, const struct account *b)
{
	return keeps_out(a) != keeps_out(b) ? keeps_out(b)
					    : a->resets.at[0].wall_ms < b->resets.at[0].wall_ms;
}

static struct account *new_account(struct ledger *ledger)
{
	struct account *account = ledger->accounts;

	if (ledger->count < CARDS_MAX)
		account += ledger->count++;
	else
		for (int i = 1; i < CARDS_MAX; i++)
			if (is_staler(&ledger->accounts[i], account))
				account = &ledger->accounts[i];
	memset(account, 0, sizeof(*account));
	return account;
}

static struct account *open_account(struct core *core, const struct card *card)
{
	int at = account_of(core, card);
	struct account *account = at < 0 ? new_account(&core->ledger) : &core->ledger.accounts[at];
	struct suspect_card now = quarantine_describe(card, (const struct card *const *)core->cards,
						      core->card_count);

	if (!now.serial[0])
		STR_SET(now.serial, account->card.serial);
	account->card = now;
	return account;
}

int budget_used(const struct core *core, const struct card *card)
{
	int at = account_of(core, card);

	return at < 0 ? 0 : attempts_counted(core, &core->ledger.accounts[at].resets);
}

void budget_spend(struct core *core, struct card *card)
{
	attempts_add(core, &open_account(core, card)->resets);
	card->recovery.resets = budget_used(core, card);
}

void budget_refund(struct core *core, struct card *card)
{
	attempts_take_back(core, &open_account(core, card)->resets);
	card->recovery.resets = budget_used(core, card);
}

void budget_mark_spent(struct core *core, struct card *card)
{
	struct account *account = open_account(core, card);

	if (account->spent)
		return;
	account->spent = true;
	ladder_of(card)->pardoned = false;
	ledger_changed(core);
}

void budget_keep_fence(struct core *core, const struct card *card)
{
	struct account *account = open_account(core, card);

	if (account->fenced && str_equal(account->fence_reason, card->operator_fence.reason))
		return;
	account->fenced = true;
	STR_SET(account->fence_reason, card->operator_fence.reason);
	ledger_changed(core);
}

void budget_pardon(struct core *core, struct card *card)
{
	for (int i = 0; i < core->ledger.count; i++) {
		struct account *account = &core->ledger.accounts[i];

		if (keeps_out(account) && may_be(&account->card, card)) {
			account->spent = account->fenced = false;
			ladder_of(card)->pardoned = true;
			ledger_changed(core);
		}
	}
}

static void fence_again(struct core *core, struct card *card)
{
	struct event event = own_event(core, card, EVENT_CARD_FAILED, "budget_spent");

	event.effect = EFFECT_FAILED;
	event.points_at = BLAME_CARD;
	STR_SET(event.meaning, "kept out of service, because it failed again after every reset");
	if (!card_is_latched(card)) {
		card_reached(card);
		policy_convict(core, card, &event);
	}
	ladder_retire(card, "it failed again after every reset");
}

static void enforce_spent(struct core *core, struct card *card, bool recognised, bool waited)
{
	struct ladder *ladder = ladder_of(card);

	if (recognised) {
		if (!ladder->retired)
			fence_again(core, card);
	} else if (!ladder->doubted && !card_is_latched(card) && waited) {
		ladder->doubted = true;
		recovery_tell(core, card, TIDING_IN_DOUBT,
			      "its identity is in doubt, so it is not fenced");
	}
}

/* An operator's fence is on the card, and failing a serial number on whatever is in its place. */
static void enforce(struct core *core, const struct account *account)
{
	const struct card *found = NULL;
	enum recognition recognition =
		quarantine_recognise(&account->card, core->cards, core->card_count, &found);
	struct card *card = recognition ? core_card(core, found->place.device) : NULL;
	bool waited;

	if (!card || !card->present || card_is_assigned(card) || ladder_is_at_work(card))
		return;
	waited = core->now_ms - watched_of(card)->found_ms >= SERIAL_WAIT_MS;
	if (account->spent)
		enforce_spent(core, card, recognition == RECOGNISED, waited);
	if (account->fenced && !card->operator_fence.on &&
	    (recognition == RECOGNISED || waited || !account->card.serial[0]))
		operator_take_fence(core, card, account->fence_reason);
}

void budget_tick(struct core *core)
{
	for (int i = 0; i < core->ledger.count; i++)
		if (keeps_out(&core->ledger.accounts[i]))
			enforce(core, &core->ledger.accounts[i]);
	for (int i = 0; i < core->card_count; i++)
		core->cards[i]->recovery.resets = budget_used(core, core->cards[i]);
}
