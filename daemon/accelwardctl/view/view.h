/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands know of the host: the daemon's snapshot and history, and the settings. */
#pragma once
#include <jansson.h>

#include "config/config.h"
#include "model/card.h"
#include "store/history_index.h"

#define MODULE_FOLDER "/sys/kernel/accelward"
#define START_DAEMON "sudo systemctl start accelward"

/*
 * The status, as docs/reference.md has it. With the daemon down, it is the last snapshot brought up
 * to date from the module and sysfs, and "problem" says what is wrong. NULL: out of memory.
 */
json_t *view_status(void);
/* The result, or an error when the daemon is down: a script must not take that for health. */
int view_exit_status(const json_t *status, int result);

/* Prints an error and returns false, or a warning if some lines were unreadable. */
bool view_history(struct history_index *ret);
/* These print an error and return NULL if there is none such. No id means the newest failure. */
json_t *incident_read(const struct history_index *history, const struct history_entry *entry);
json_t *incident_pick(const struct history_index *history, const char *id);
/* The newest few of the last day. Silent, and empty when the history cannot be read. */
json_t *view_recent_incidents(size_t most);

/* The settings that a daemon would start on. */
struct config view_config(void);
/* The cards that sysfs lists now. */
int view_places(struct card_place ret[CARDS_MAX]);

bool module_is_loaded(void);
/* Copies the module's state, fence and counters of a card into its JSON, if it has them. */
bool module_read_card(json_t *card);

/* By address, short or long, or vendor's name. Prints an error and returns NULL if not just one. */
json_t *card_pick(const json_t *cards, const char *name);
/* The same, but among several DCUs it takes a number only if hy-smi gives it to the same card. */
json_t *card_pick_to_act(const json_t *cards, const char *verb, const char *name);
/* The same as card_pick(), among the cards that are missing. */
json_t *card_pick_missing(const json_t *missing, const char *name);
json_t *card_at(const json_t *cards, const char *device);
