/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files share that bring a card back. docs/recovery.md describes the ladder. */
#pragma once

#include "core/private.h"

#define ladder_of(card) (&watched_of(card)->ladder)

/* From the survey to the clear. */
static inline bool ladder_is_at_work(const struct card *card)
{
	return card->recovery.step >= STEP_SURVEY && card->recovery.step <= STEP_CLEAR;
}

/* ladder.c */
/* Whether its last turn for the worse is long enough ago for a reset. */
bool ladder_has_settled(const struct core *core, const struct card *card);
void ladder_forget_failure(struct ladder *ladder);
/* A step with no deadline has limit_ms 0. */
void ladder_enter(struct core *core, struct card *card, enum step step, int64_t limit_ms);
/* Why the card cannot be reset now, or NEED_RESET. */
enum need ladder_obstacle(const struct core *core, const struct card *card, char why[WHY_SIZE]);
/* A reset is given up. The need stands until something changes. */
void ladder_stand_back(struct core *core, struct card *card, enum need need, const char *why);
/* Answers the operator who asked for a reset, if one did. */
void ladder_answer(struct core *core, struct card *card, bool ok, const char *text);

/* reset.c */
void reset_begin(struct core *core, struct card *card);
void reset_tick(struct core *core, struct card *card);
/* The card was cleared, as the last step of its reset. */
void reset_cleared(struct core *core, struct card *card);
void reset_not_cleared(struct core *core, struct card *card, enum need need, const char *why);
void probation_fail(struct core *core, struct card *card);
void probation_tick(struct core *core, struct card *card);

/* budget.c */
void ledger_changed(struct core *core);
int attempts_counted(const struct core *core, const struct attempts *attempts);
void attempts_add(struct core *core, struct attempts *attempts);
void attempts_take_back(struct core *core, struct attempts *attempts);
/* Whether the ledger has reached the disk, up to this revision. */
enum action_result ledger_result(const struct core *core, uint64_t revision);
int budget_used(const struct core *core, const struct card *card);
void budget_spend(struct core *core, struct card *card);
void budget_refund(struct core *core, struct card *card);
void budget_mark_spent(struct core *core, struct card *card);
void budget_keep_fence(struct core *core, const struct card *card);
/* Forgets that it has used up its resets, and an operator's fence. */
void budget_pardon(struct core *core, struct card *card);

/* tidings.c */
enum tiding {
	TIDING_NOT_RESET,
	TIDING_RESET_DONE,
	TIDING_RESET_FAILED,
	TIDING_BUDGET_SPENT,
	TIDING_IN_DOUBT,
	TIDING_REBOOT,
	TIDING_NO_REBOOT,
	TIDING_CAME_BACK,
};

/* Journals a step, and adds it to the card's failure and to the next recovery incident. */
void recovery_note(struct core *core, struct card *card, enum action_kind kind,
		   enum action_result result, const char *detail);
/* Opens a recovery incident. Only that of TIDING_RESET_DONE stays open, for the probation. */
struct docket *recovery_tell(struct core *core, struct card *card, enum tiding tiding,
			     const char *why);
/* "Only a power cycle can help.", or NULL. */
const char *need_sentence(enum need need);
