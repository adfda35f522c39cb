/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the server probe share. */
#pragma once

#include "model/server_state.h"
#include "server/server.h"
#include "server_probe/server_probe.h"

/* targets.c: one server, as the settings give it. */
struct server_target {
	char url[256], metrics[256], model[256], key_file[256];
};

/* False if there is none at that place in the list. */
bool server_target_of(const struct config *config, int index, struct server_target *ret);
/* NULL, or a message. The host is then a number, so that no name is looked up. */
const char *server_target_address(const char *url, struct server_address *ret);
/* These two are for a helper. */
bool address_is_this_hosts(const char *address);
/* NULL, or a message, which holds neither the key nor the path. */
const char *key_file_refusal(const char *path);

/* counters.c: the sum of those counters of a metrics page that only the engine's work raises. */
#define COUNT_UNKNOWN (-1.0)
double server_count_work(const char *page);

/* visit.c: one look at a server, in a helper. */
#define VISIT_HOLDERS_MAX 256

struct visit {
	struct server_target target;
	int64_t patience_ms;
	double count; /* at the last visit */
	pid_t pid;    /* the same */
	int holder_count;
	pid_t holders[VISIT_HOLDERS_MAX];
};

enum visit_outcome {
	VISIT_WORKS,	/* its counters rose, or it gave a token */
	VISIT_NO_TOKEN, /* as a full queue would explain */
	VISIT_ERROR,
	VISIT_NOT_READY,
	VISIT_CLOSED,
	VISIT_PAUSED,
	VISIT_IMPOSSIBLE,
};

struct visit_report {
	enum visit_outcome outcome;
	double count;
	pid_t pid; /* that listens, or 0 */
	struct identity identity;
	int64_t age_ms; /* of that process */
	char why[768];	/* a message; after a request for a token, perhaps the server's words */
};

void server_visit(const struct visit *visit, struct visit_report *ret);

/* rule.c: a server's state, from the visits and from what its cards do. Pure. */
/* Times are monotonic. It starts as all zeros. */
struct server_history {
	enum server_state state;
	pid_t pid;
	uint64_t start_ticks;
	bool has_worked, has_counters; /* this process */
	bool failing, not_ready;       /* since since_ms */
	int64_t since_ms;
	int64_t started_ms;
	bool seen_starting;
	/* The caller keeps these two. */
	int64_t excused_ms; /* when we last held it up, or maintenance was on */
	int64_t loaded_ms;  /* when its cards last worked, or may have */
};

void server_judge(struct server_history *history, const struct visit_report *report,
		  const struct config *config, int64_t asked_ms, int64_t now_ms);
