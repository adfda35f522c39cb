// SPDX-License-Identifier: GPL-2.0-only
/* The last step, and opt-in: a reboot of the host, for a card that nothing less can help. */
#include "core/repair/repair.h"

#define STORE_MS (30 * SECOND_MS)

static bool needs_reboot(const struct card *card)
{
	return card_is_latched(card) && card->repair.step == STEP_WAIT &&
	       card->repair.need == NEED_REBOOT;
}

static bool is_in_use(const struct core *core, const struct process *process)
{
	if (process->exited || process_priv(process)->stuck)
		return false;
	for (int i = 0; i < process->holding_count; i++)
		if (process->holdings[i].bytes > 0 &&
		    core_card(core, process->holdings[i].device)->state < AW_STATE_FAILED)
			return true;
	return process->listed && process->unattributed;
}

static bool host_is_idle(const struct core *core)
{
	for (int i = 0; i < core->card_count; i++) {
		const struct card *card = core->cards[i];

		if (card->state < AW_STATE_FAILED && card->place.driver[0] &&
		    !scan_is_fresh(core, card->place.vendor))
			return false;
	}
	for (const struct process *each = core->processes; each; each = each->next)
		if (is_in_use(core, each))
			return false;
	return true;
}

static bool may_reboot(const struct core *core)
{
	if (core->config.reboot == REBOOT_OFF || !core_acts(core) || core->window_count > 0)
		return false;
	for (int i = 0; i < core->card_count; i++)
		if (repair_is_at_work(core->cards[i]))
			return false;
	return core->config.reboot != REBOOT_IDLE || host_is_idle(core);
}

static void give_up(struct core *core, const char *why)
{
	struct reboot *reboot = &core_priv(core)->reboot;

	reboot->stage = REBOOT_OVER;
	repair_note(core, reboot->card, ACTION_REBOOT, RESULT_FAILED, why);
	repair_report(core, reboot->card, REPAIR_NO_REBOOT, why);
}

int core_reboots_left(const struct core *core)
{
	return (int)MAX(core->config.reboot_budget - attempts_counted(core, &core->budgets.reboots),
			0);
}

void core_host_was_reset(struct core *core, int64_t wall_ms)
{
	struct attempts *reboots = &core->budgets.reboots;

	if (reboots->count > 0 && reboots->at[0].wall_ms == wall_ms)
		return;
	attempts_add(core, reboots);
	reboots->at[0].wall_ms = wall_ms;
}

static void announce(struct core *core, struct card *card)
{
	struct reboot *reboot = &core_priv(core)->reboot;
	char why[WHY_SIZE] = "";

	*reboot = (struct reboot){ REBOOT_ANNOUNCED, card,
				   core->now_ms + core->config.reboot_delay_ms };
	if (core_reboots_left(core) == 0) {
		STR_ADD(why, _("the host has used its budget of %lld within %s"),
			(long long)core->config.reboot_budget,
			format_duration(core->config.budget_window_ms).text);
		give_up(core, why);
		return;
	}
	STR_ADD(why, _("the reboot comes in %s, since ") "%s",
		format_duration(core->config.reboot_delay_ms).text, card->repair.why);
	repair_report(core, card, REPAIR_REBOOT, why);
}

static void await_budget(struct core *core)
{
	struct reboot *reboot = &core_priv(core)->reboot;
	enum action_result result = budgets_result(core, reboot->revision);

	if (result == RESULT_DONE) {
		reboot->stage = REBOOT_OVER;
		ops_of(core)->reboot(reboot->card);
	} else if (result == RESULT_FAILED || core->now_ms >= reboot->due_ms) {
		attempts_take_back(core, &core->budgets.reboots);
		give_up(core, _("the attempt cannot be stored first"));
	}
}

bool core_reboot_is_wanted(const struct core *core)
{
	return needs_reboot(core_priv(core)->reboot.card) && may_reboot(core);
}

void reboot_take_result(struct core *core, const char *error)
{
	if (error)
		give_up(core, error);
	else
		repair_note(core, core_priv(core)->reboot.card, ACTION_REBOOT, RESULT_DONE, "");
}

void reboot_tick(struct core *core)
{
	struct reboot *reboot = &core_priv(core)->reboot;

	if (reboot->stage == REBOOT_NONE) {
		for (int i = 0; i < core->card_count && reboot->stage == REBOOT_NONE; i++)
			if (needs_reboot(core->cards[i]) && may_reboot(core))
				announce(core, core->cards[i]);
	} else if (reboot->stage == REBOOT_OVER) {
		if (!needs_reboot(reboot->card))
			reboot->stage = REBOOT_NONE;
	} else if (!needs_reboot(reboot->card) || !may_reboot(core)) {
		if (reboot->stage == REBOOT_STORING)
			attempts_take_back(core, &core->budgets.reboots);
		give_up(core, _("the reboot was called off"));
	} else if (reboot->stage == REBOOT_STORING) {
		await_budget(core);
	} else if (core->now_ms >= reboot->due_ms) {
		attempts_add(core, &core->budgets.reboots);
		*reboot = (struct reboot){ REBOOT_STORING, reboot->card, core->now_ms + STORE_MS,
					   core->budgets.revision };
	}
}
