/* SPDX-License-Identifier: GPL-2.0-only */
/* Commands on the control socket, which only root reaches. control.c lists them. */
#pragma once

#include "service/part.h"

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

extern const struct request fence_request, clear_request, reset_request, maintenance_request,
	drill_request, forget_request;

/* fields is NULL, or an object with more for the answer; it stays the caller's. */
void control_answer(client_id_t client_id, bool ok, const char *message, json_t *fields);
/* Answers all who wait on a card (NULL: on none) with this command. */
void control_answer_all(const char *command, const struct card *card, bool ok, const char *message);
