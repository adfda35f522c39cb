/* SPDX-License-Identifier: GPL-2.0-only */
/* A failed card's way back into service: the drain, a reset, the health check and probation. */
#pragma once

#include "core/contain/contain.h"

/*
 * The kernel's own recovery resets the link, or removes and rescans, just after a fatal error. And
 * a fence whose answer came during a reset would pass for a new one.
 */
#define SETTLE_MS (3 * SECOND_MS)

#define repair_priv(card) (&card_priv(card)->repair)

/* From the survey to the clear. */
static inline bool repair_is_at_work(const struct card *card)
{
	return card->repair.step >= STEP_SURVEY && card->repair.step <= STEP_CLEAR;
}

static inline bool health_is_at_work(const struct card *card)
{
	return card_priv(card)->check.purpose != PURPOSE_NONE;
}

static inline bool keeps_out(const struct card_budget *budget)
{
	return budget->spent || budget->fenced;
}

/* repair.c */
/* The card's holders are about to be ended. */
void repair_begin(struct core *core, struct card *card);
void repair_cleared(struct core *core, struct card *card);
/* Whether the card is on its way back into service, and needs no operator for that. */
bool repair_is_coming(const struct core *core, const struct card *card);
/* thorough comes twice a second. */
void repair_tick(struct core *core, struct card *card, bool thorough);

/* drain.c */
int64_t drain_limit_ms(const struct core *core);
/* True when each process that was signalled has given its memory back, or never will. */
bool drain_is_over(struct core *core, const struct card *card);
/* A holder that came after the failure, and that the automatic reset would end. */
bool drain_will_end(const struct core *core, const struct card *card,
		    const struct process *process);
/* Ends all such, which happens once for each failure. False if there is none. */
bool drain_late_jobs(struct core *core, struct card *card);
bool drain_of_late_jobs_is_over(struct core *core, struct card *card);

/* steps.c */
/* With reset = on, and no reason for the policy to leave this card alone. */
bool repair_is_left_to_policy(const struct core *core, const struct card *card);
void repair_give_up(struct card *card, const char *why);
bool holds_card(const struct process *process, const struct card *card);
bool card_is_beyond_reach(const struct core *core, const struct card *card);
/* Copies the text to why, and returns the need. */
enum need need_because(char *why, enum need need, const char *text);
void repair_refuse(struct core *core, struct card *card, enum need need, const char *why);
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
/* Someone else may be resetting the card. */
void repair_notice_reset(struct core *core, struct card *card);
void reset_take_result(struct core *core, struct card *card, const struct step_result *result);
void reset_follow_agent(struct core *core, struct card *card, const char *name);
void reset_begin(struct core *core, struct card *card);
void reset_tick(struct core *core, struct card *card);
/* The card was cleared, as the last step of its reset. */
void reset_cleared(struct core *core, struct card *card);
void reset_not_cleared(struct core *core, struct card *card, enum need need, const char *why);
void reset_fail_test(struct core *core, struct card *card, const char *why);
void probation_begin(struct core *core, struct card *card, bool tested);
void probation_fail(struct core *core, struct card *card);
void probation_tick(struct core *core, struct card *card);

/* test.c */
void test_begin(struct core *core, struct card *card);
void test_tick(struct core *core, struct card *card);
void test_take_result(struct core *core, struct card *card, const struct step_result *result);
/* Something else has happened to the card. */
void test_call_off(struct core *core, struct card *card);

/* budget.c */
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

/* keep_out.c, reboot.c */
void budget_tick(struct core *core);
void reboot_tick(struct core *core);
void reboot_take_result(struct core *core, const char *error);

/* health_check.c */
void health_begin(struct core *core, struct card *card, enum health_purpose purpose);
/* Of a card that is back from a VM, or had a fault while nothing watched. */
void health_check_if_due(struct core *core, struct card *card);
/* The fence is off, or is being taken off, for the check. */
bool health_needs_dma(const struct card *card);
/* Ends a check during which the card has failed again. */
void health_interrupt(struct core *core, struct card *card);
void health_tick(struct core *core, struct card *card);
void health_ask_clear(struct core *core, struct card *card, bool force);
void health_take_result(struct core *core, struct card *card, uint64_t serial,
			const struct health_report *report);
void health_take_clear(struct core *core, struct card *card, enum need need, const char *error);

/* operator_fence.c */
void operator_open_incident(struct core *core, struct card *card);
void operator_take_fence(struct core *core, struct card *card, const char *reason);
void operator_tick(struct core *core, struct card *card);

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
	REPAIR_NOT_TESTED,
};

/* Journals a step, and adds it to the card's failure and to the next recovery incident. */
void repair_note(struct core *core, struct card *card, enum action_kind kind,
		 enum action_result result, const char *detail);
/* Opens a recovery incident. Only that of REPAIR_RESET_DONE stays open, for the probation. */
struct open_incident *repair_report(struct core *core, struct card *card,
				    enum repair_outcome outcome, const char *why);
/* "Only a power cycle can help.", or NULL. */
const char *need_sentence(enum need need);
