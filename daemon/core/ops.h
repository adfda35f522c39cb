/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that the core does to the world. None may block, or call into the core: what takes time
 * answers later, through the function of core.h that is named.
 */
#pragma once

#include "model/incident.h"

struct fence_order {
	enum aw_state latch; /* what the card is fenced for; ok if only an operator wants it */
	bool any_mode; /* an operator asked for it, or it was made before action was suspended */
	bool answered; /* someone has just reached the card, so we are not the first */
	bool stands;   /* an earlier fence is in the hardware, as far as is known */
};

struct fence_result {
	enum fence fence;  /* FENCE_NONE: core_fence_result() follows */
	const char *error; /* of FENCE_FAILED */
};

struct signal_result {
	enum action_result result; /* RESULT_PENDING: not now; ask again later */
	const char *detail;	   /* or NULL */
};

enum request_kind {
	REQUEST_FENCE,
	REQUEST_CLEAR,
	REQUEST_RESET,
	REQUEST_FAIL,
};

struct core_ops {
	/* Asking. core_scan() and core_event() bring what is found. */
	void (*list_holders)(struct card *card);
	void (*ask_card)(struct card *card);
	void (*check_health)(struct card *card, uint64_t check); /* core_health_result() */
	void (*find_agent)(struct card *card); /* core_agent_found(), if there is one */

	/* Acting. */
	struct fence_result (*fence)(struct card *card, const struct fence_order *order);
	/* Keeps the latch. Without restore_dma, Bus Master is left for the driver's probe to set.
	 */
	void (*unfence)(struct card *card, bool restore_dma);
	/* Lifts the fence and lowers the module's latch. An error, or NULL and core_clear_result().
	 */
	const char *(*clear)(struct card *card, bool force);
	struct signal_result (*signal)(const struct process *process, enum action_kind action,
				       bool spare_core_dump);
	/* attempt tells one reset from the next, and is 0 for the vendor's agent's.
	 * core_step_result(). */
	void (*reset_step)(struct card *card, enum step step, int64_t attempt);
	void (*reboot)(struct card *card); /* core_reboot_result() */

	/* Keeping and telling. */
	void (*publish)(
		const struct card *card); /* once, at the end of the input that changed it */
	void (*cleared)(const struct card *card, bool by_operator);
	void (*forget)(const struct process *process); /* it is about to be freed */
	void (*store)(const struct incident *incident);
	void (*alert)(const struct incident *incident); /* stores it too, in the same step */
	/* Saves an open incident for the next daemon's core_reopen(), until it is closed. */
	void (*keep_open)(const struct incident *incident, const struct progress *progress);
	void (*close)(const struct incident *incident);
	void (*store_budgets)(void); /* core_budgets_stored() */
	void (*log_action)(const struct action *action);
	void (*record)(
		const struct event *event); /* an operator's doing, for the flight recorder */
	/* For the operator who waits. The text follows the card's title. */
	void (*answer)(const struct card *card, enum request_kind request, bool ok,
		       const char *text);
};
