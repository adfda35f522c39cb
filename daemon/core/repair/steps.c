// SPDX-License-Identifier: GPL-2.0-only
/* Moves a card from one step of its repair to another, and says what stands in a reset's way. */
#include "core/repair/repair.h"

/* What a survey found in the way, such as the vendor's tool at work, may pass. */
#define SURVEY_AGAIN_MS MINUTE_MS

void repair_enter(struct core *core, struct card *card, enum step step, int64_t limit_ms)
{
	struct repair_private *repair = repair_priv(card);

	card->repair.step = step;
	if (step != STEP_WAIT) {
		card->repair.need = NEED_NOTHING;
		card->repair.why[0] = '\0';
	}
	repair->draining = false;
	repair->since_ms = core->now_ms;
	repair->due_ms = limit_ms ? core->now_ms + limit_ms : NEVER_MS;
	repair->ask_ms =
		step == STEP_SURVEY || step == STEP_CHECK || step == STEP_CLEAR || step == STEP_TEST
			? 0
			: NEVER_MS;
	card_touch(card);
	card_refresh(core, card);
}

bool repair_has_settled(const struct core *core, const struct card *card)
{
	return core->now_ms - repair_priv(card)->failed_ms >= SETTLE_MS;
}

bool repair_is_left_to_policy(const struct core *core, const struct card *card)
{
	return core->config.reset && !repair_priv(card)->tried &&
	       !repair_priv(card)->beyond_repair && !card_is_assigned(card) &&
	       !card->operator_fence.on;
}

void repair_forget_failure(struct repair_private *repair)
{
	repair->tried = repair->beyond_repair = repair->doubted = false;
	repair->ended_late_jobs = false;
	repair->finding = NEED_NOTHING;
	repair->told = 0;
	repair->note_count = 0;
}

void repair_give_up(struct card *card, const char *why)
{
	struct repair_private *repair = repair_priv(card);

	repair->beyond_repair = true;
	repair->finding = NEED_REPLACEMENT;
	repair->told |= 1U << NEED_REPLACEMENT;
	STR_SET(repair->finding_why, why);
	card_touch(card);
}

bool holds_card(const struct process *process, const struct card *card)
{
	for (int i = 0; i < process->holding_count; i++)
		if (process->holdings[i].device == card->place.device &&
		    process->holdings[i].bytes > 0)
			return process->listed || !process->exited;
	return false;
}

/* A lost card's silence is its verdict. A failed one may be in the kernel's own link reset. */
bool card_is_beyond_reach(const struct core *core, const struct card *card)
{
	const struct card_private *priv = card_priv(card);

	return priv->repair.silent_since_ms != NEVER_MS &&
	       (card->state == AW_STATE_LOST ||
		core->now_ms - priv->repair.silent_since_ms >= core->config.removal_ms);
}

enum need need_because(char *why, enum need need, const char *text)
{
	str_copy(why, WHY_SIZE, text);
	return need;
}

static enum need holder_in_the_way(const struct core *core, const struct card *card, char *why)
{
	const struct process *found = NULL;
	char title[160];
	bool stuck;

	for (const struct process *each = core->processes; each; each = each->next)
		if (holds_card(each, card) && !drain_will_end(core, card, each) &&
		    (!found || process_priv(each)->stuck))
			found = each;
	if (!found)
		return NEED_RESET;
	stuck = process_priv(found)->stuck;
	identity_title(found->pid, &found->identity, title, sizeof(title));
	(void)message_format(why, WHY_SIZE,
			     stuck ? _("%s is stuck in the kernel, and a reset would hang on it")
			     : card->place.chip_count > 1
				     ? _("%s has memory on it, and a reset takes both chips down")
				     : _("%s has memory on it"),
			     title);
	return stuck ? NEED_REBOOT : NEED_IDLE;
}

static enum need holders_in_doubt(const struct core *core, const struct card *card, char *why)
{
	if (repair_priv(card)->force)
		return NEED_RESET;
	if (card->place.driver[0] && !scan_is_fresh(core, card->place.vendor))
		return need_because(why, NEED_IDLE, _("its holders cannot be listed"));
	for (const struct process *each = core->processes; each; each = each->next) {
		if (each->vendor != card->place.vendor || !each->listed || !each->unattributed)
			continue;
		str_append(why, WHY_SIZE,
			   _("the memory of pid %d cannot be read, and may be on it"), each->pid);
		return NEED_IDLE;
	}
	return NEED_RESET;
}

static bool is_over_budget(const struct core *core, const struct card *card)
{
	/* From STEP_BUDGET on, the attempt in hand is among those counted. */
	return budget_used(core, card) - (card->repair.step == STEP_BUDGET) >=
	       core->config.reset_budget;
}

enum need repair_obstacle(const struct core *core, const struct card *card, char why[WHY_SIZE])
{
	enum need need;

	why[0] = '\0';
	if (card_is_assigned(card))
		return need_because(why, NEED_OPERATOR,
				    _("it belongs to a VM, and is only observed"));
	/* Whether a link that we hold down would come back, only letting go of it can show. */
	if (!card->present || (card_is_beyond_reach(core, card) &&
			       !(card->fence == FENCE_LINK_HELD && repair_priv(card)->asked)))
		return need_because(why, NEED_POWER_CYCLE,
				    card->present ? _("it does not answer on the bus")
						  : _("it is not on the bus"));
	if (is_over_budget(core, card) && !repair_priv(card)->force) {
		str_append(why, WHY_SIZE,
			   budget_used(core, card) > 1
				   ? _("it has had %d resets within %s, which is its budget")
				   : _("it has had %d reset within %s, which is its budget"),
			   budget_used(core, card),
			   format_duration(core->config.budget_window_ms).text);
		return NEED_REPLACEMENT;
	}
	need = holder_in_the_way(core, card, why);
	return need == NEED_RESET ? holders_in_doubt(core, card, why) : need;
}

void repair_answer(struct core *core, struct card *card, bool ok, const char *text)
{
	struct repair_private *repair = repair_priv(card);
	bool asked = repair->asked;

	repair->asked = repair->force = false;
	if (asked)
		ops_of(core)->answer(card, REQUEST_RESET, ok, text);
}

void repair_refuse(struct core *core, struct card *card, enum need need, const char *why)
{
	char text[2 * WHY_SIZE] = "";

	STR_ADD(text, _("was not reset: %s."), why);
	if (need == NEED_REPLACEMENT)
		STR_ADD(text, _(" To reset it all the same, add --force."));
	else if (need_sentence(need))
		STR_ADD(text, _(" %s"), need_sentence(need));
	repair_answer(core, card, false, text);
}

void repair_abort_reset(struct core *core, struct card *card, enum need need, const char *why)
{
	struct repair_private *repair = repair_priv(card);

	repair_enter(core, card, card_is_down(card) ? STEP_WAIT : STEP_NONE, 0);
	if (card_is_down(card) && !repair->beyond_repair && !repair->tried && need != NEED_IDLE) {
		repair->finding = need;
		STR_SET(repair->finding_why, why);
	}
	repair->survey_ms = core->now_ms + SURVEY_AGAIN_MS;
	repair_refuse(core, card, need, why);
}
