/* SPDX-License-Identifier: GPL-2.0-only */
/* The way of a failed card back into service. */
#pragma once

#include "base/message.h"

/* In their order. latches.json stores these numbers. */
enum step {
	STEP_NONE,
	STEP_DRAIN,  /* its holders are being ended */
	STEP_WAIT,   /* for whatever it needs */
	STEP_SURVEY, /* can it be reset, and harm nothing else? */
	STEP_BUDGET, /* the attempt is being stored */
	STEP_RESET,
	STEP_CHECK,
	STEP_CLEAR, /* the module is lowering its latch */
	STEP_PROBATION,
	STEP_TEST, /* by test_command; it comes before the probation */
};

/* What stands between a card and its service. */
enum need {
	NEED_NOTHING,
	NEED_RESET,
	NEED_IDLE,   /* a reset, once no process has memory on it */
	NEED_VENDOR, /* the vendor's agent resets cards on this host */
	NEED_OPERATOR,
	NEED_REBOOT,
	NEED_POWER_CYCLE,
	NEED_REPLACEMENT,
};

/* What a card's driver and its vendor's library say of it. */
enum card_health {
	HEALTH_GOOD,
	HEALTH_NOT_ASKED, /* nothing is wrong, but its chips could not be asked */
	HEALTH_BAD,
	/* The call failed. It needs DMA, so on a fenced card the fence alone can cause that. */
	HEALTH_NO_ANSWER,
};

#define WHY_SIZE 256

/* How many times helper_deadline one health check may take. */
#define HEALTH_CHECK_DEADLINES 6

struct health_report {
	enum card_health health;
	enum need need; /* of a card that is not well, if that is known */
	char why[WHY_SIZE];
};

/* Why a card is not cleared, though its check has found nothing. */
#define DEAD_CHIP_NOT_ASKED _("its driver has called a chip dead, and its chips cannot be asked")
#define NOT_REACHED                                                                            \
	_("nothing has reached it since it failed, and asking a dead card can take this host " \
	  "down")

static inline bool health_passes(const struct health_report *report)
{
	return report->health <= HEALTH_NOT_ASKED;
}

struct repair {
	enum step step;
	enum need need;
	char why[WHY_SIZE]; /* a phrase in lower case, with no full stop */
	int resets;	    /* within the budget's window */
};

/* From the lifting of the fence to the end of the reset. */
static inline bool step_is_resetting(const struct repair *recovery)
{
	return recovery->step >= STEP_RESET && recovery->step <= STEP_CLEAR;
}

/* Back from a reset, and failed by a single error. */
static inline bool step_is_on_trial(const struct repair *repair)
{
	return repair->step == STEP_TEST || repair->step == STEP_PROBATION;
}

/* Names as JSON has them; NULL for STEP_NONE and NEED_NOTHING. */
const char *step_name(enum step step);
const char *need_name(enum need need);
