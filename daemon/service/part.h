/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The daemon is a loop, the core, and parts. A part is one file that feeds the core or serves its
 * operations (ops.h); accelwardd/parts.c lists them. Every hook is optional, and none may block.
 */
#pragma once

#include <jansson.h>

#include "core/core.h"

/* Stands for one waiting client, and is never 0. Answering one who has left does nothing. */
typedef uint64_t client_id_t;

struct request {
	const char *command;
	/* The message's "device" must be a watched card, which serve() then gets. */
	bool names_card;
	/* How long a client may wait for an answer; 0 means 15 s. */
	int64_t patience_ms;
	/* What the client is told after that. */
	const char *too_late;
	/* Answers, now or later, and does not block. The message is gone when it returns. */
	void (*serve)(client_id_t client_id, const json_t *message, struct card *card);
};

struct part {
	/* An error stops the daemon. */
	int (*start)(void);
	/* The cards have been enumerated, and the module's latches adopted. */
	void (*ready)(void);
	/* service_core()->config has changed. */
	void (*reload)(void);
	/* Once a second. */
	void (*tick)(void);
	/* Each event that concerns a card or the host, before the core sees it. */
	void (*event)(const struct event *event);
	/* A card came, went, or changed its driver, versions, state or fence. */
	void (*card)(const struct card *card);
	/*
	 * The list of usable cards has changed, or at a stop has ceased to be current. For a card
	 * that has failed, this comes before its holders are signalled. The list stays where it is.
	 */
	void (*usable)(const struct usable_list *list);
	/* A process's identity has been read, or it has exited. */
	void (*process)(const struct process *process);
	/* A card has been put back in service, and what was known against it is forgotten. */
	void (*cleared)(const struct card *card, bool by_operator);
	/* The post-mortem has found a card of the last boot missing, and will alert that. */
	void (*missing)(const struct card *card);
	/* Adds to the status snapshot, whose "coverage" object is there already. */
	void (*status)(json_t *status);
	/* Reports each gap that it has now, with gap_report(). */
	void (*gaps)(void);
	/* An orderly stop. May run the loop for a moment, to flush. */
	void (*stop)(void);
	/* The commands that it serves on the control socket, up to one with no name. */
	const struct request *requests;
};

/* Undoes what a part leaves behind, for --clean-up. No loop or core runs, and it may block. */
struct cleanup_step {
	const char *what;			    /* to follow "cannot " */
	int (*remove)(const struct config *config); /* 0, also if there is none, or -errno */
};
