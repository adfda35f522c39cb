/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files share that bring a card back. docs/recovery.md describes the steps. */
#pragma once

#include "core/private.h"

#define repair_priv(card) (&card_priv(card)->repair)

/* From the survey to the clear. */
static inline bool repair_is_at_work(const struct card *card)
{
	return card->repair.step >= STEP_SURVEY && card->repair.step <= STEP_CLEAR;
}

/* repair.c */
/* Whether its last turn for the worse is long enough ago for a reset. */
bool repair_has_settled(const struct core *core, const struct card *card);
void repair_forget_failure(struct repair_private *repair);
/* A step with no deadline has limit_ms 0. */
void repair_enter(struct core *core, struct card *card, enum step step, int64_t limit_ms);
/* Why the card cannot be reset now, or NEED_RESET. */
enum need repair_obstacle(const struct core *core, const struct card *card, char why[WHY_SIZE]);
/* A reset is given up. The need stands until something changes. */
void repair_abort_reset(struct core *core, struct card *card, enum need need, const char *why);
/* Answers the operator who asked for a reset, if one did. */
void repair_answer(struct core *core, struct card *card, bool ok, const char *text);

/* reset.c */
void reset_begin(struct core *core, struct card *card);
void reset_tick(struct core *core, struct card *card);
/* The card was cleared, as the last step of its reset. */
void reset_cleared(struct core *core, struct card *card);
void reset_not_cleared(struct core *core, struct card *card, enum need need, const char *why);
void probation_fail(struct core *core, struct card *card);
void probation_tick(struct core *core, struct card *card);

/* budget.c */
void budgets_changed(struct core *core);
int attempts_counted(const struct core *core, const struct attempts *attempts);
void attempts_add(struct core *core, struct attempts *attempts);
void attempts_take_back(struct core *core, struct attempts *attempts);
/* Whether the budgets have reached the disk, up to this revision. */
enum action_result budgets_result(const struct core *core, uint64_t revision);
int budget_used(const struct core *core, const struct card *card);
void budget_spend(struct core *core, struct card *card);
void budget_refund(struct core *core, struct card *card);
void budget_mark_spent(struct core *core, struct card *card);
void budget_keep_fence(struct core *core, const struct card *card);
/* Forgets that it has used up its resets, and an operator's fence. */
void budget_clear(struct core *core, struct card *card);

/* messages.c */
enum repair_outcome {
	REPAIR_NOT_RESET,
	REPAIR_RESET_DONE,
	REPAIR_RESET_FAILED,
	REPAIR_BUDGET_SPENT,
	REPAIR_IN_DOUBT,
	REPAIR_REBOOT,
	REPAIR_NO_REBOOT,
	REPAIR_CAME_BACK,
};

/* Journals a step, and adds it to the card's failure and to the next recovery incident. */
void repair_note(struct core *core, struct card *card, enum action_kind kind,
		 enum action_result result, const char *detail);
/* Opens a recovery incident. Only that of REPAIR_RESET_DONE stays open, for the probation. */
struct open_incident *repair_report(struct core *core, struct card *card,
				    enum repair_outcome outcome, const char *why);
/* "Only a power cycle can help.", or NULL. */
const char *need_sentence(enum need need);
