/* SPDX-License-Identifier: GPL-2.0-only */
/* The history as this user may see it: enough to choose incidents, and then each on demand. */
#pragma once

#include "model/resolutions.h"
#include "store/history.h"

/* Of an incident's last revision. */
struct history_entry {
	long long id, cause;
	int64_t wall_ms;	/* or TIME_UNKNOWN */
	enum event_kind kind;	/* EVENT_KIND_COUNT for one of a later release */
	enum priority priority; /* an error, if it has none that we know */
	bdf_t device;
	bool has_devices; /* a list of cards, which only the incident itself has */
	enum awaits awaits;
	char serial[SERIAL_SIZE]; /* of its card then; or empty */
	bool rotated_out;	  /* the history has lost it, and it is still open */
	int command_count;
	struct history_place place, *commands;
};

struct history_index {
	struct history_entry *entries; /* by id */
	size_t count;
	struct history_reader incidents, commands;
	struct resolutions resolutions;
	int resolutions_error; /* with one, it is not known which incidents are open */
};

/* Free it after an error too. */
int history_index_load(struct history_index *ret);
void history_index_free(struct history_index *index);
#define AUTO_INDEX __attribute__((cleanup(history_index_free)))

struct history_entry *history_index_find(const struct history_index *index, long long id);
bool history_index_is_open(const struct history_index *index, const struct history_entry *entry);
/* Root gets the command lines too, and other users no quoted lines. NULL if it cannot be read. */
json_t *history_index_read(const struct history_index *index, const struct history_entry *entry);
