/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon's state and judgement. Pure: facts and the time go in, and decisions come out.
 */
#pragma once

#include "core/fold.h"
#include "model/config.h"

enum decision_kind {
	DECISION_CARD,	 /* card changed: publish it */
	DECISION_SAMPLE, /* list the holders of card's vendor now */
	DECISION_FENCE,	 /* answer with core_fence_result() */
	DECISION_SIGNAL, /* answer with core_signal_result() */
	DECISION_STORE,	 /* incident is new or has changed */
	DECISION_ALERT,	 /* incident is news to the operator */
};

struct decision {
	enum decision_kind kind;
	const struct card *card;
	const struct process *process;
	enum action_kind action;
	const struct incident *incident;
};

struct core {
	struct config config;
	int64_t now_ms, wall_ms;
	int card_count;
	struct card *cards[CARDS_MAX]; /* in order of arrival; a card that goes stays listed */
	struct process *processes;
};

struct card *core_card(const struct core *core, bdf_t device);
/* The newest process with this pid, even if it has exited; or NULL. */
struct process *core_process(const struct core *core, pid_t pid);

/* Takes over an incident that is complete, verdict included: numbers, stores and alerts it. */
void core_file(struct core *core, struct incident *incident);
