/* SPDX-License-Identifier: GPL-2.0-only */
/* What the commands know of the host: the daemon's snapshot and history, and the settings. */
#pragma once

#include <jansson.h>

#include "base/macro.h"
#include "config/config.h"
#include "output/decode.h"
#include "store/history_index.h"

#define MODULE_FOLDER "/sys/kernel/accelward"
#define START_DAEMON "sudo systemctl start accelward"

/*
 * The status, as docs/reference/json.md has it. With the daemon down, it is the last snapshot
 * brought up to date from the module and sysfs, and "problem" says what is wrong.
 */
struct host_status view_status(void);
/* The result, or an error when the daemon is down: a script must not take that for health. */
int view_exit_status(const struct host_status *status, int result);

/* Prints an error and returns false, or a warning if some lines were unreadable. */
bool view_history(struct history_index *ret);
/* These print an error and return NULL if there is none such. No id means the newest failure. */
json_t *incident_read(const struct history_index *history, const struct history_entry *entry);
json_t *incident_pick(const struct history_index *history, const char *id);
/* The newest few of the last day. Silent, and empty when the history cannot be read. */
json_t *view_recent_incidents(size_t most);

/* card_records.c */
/* What accelwardctl cards prints. Fails as card_records_load() does. */
int view_card_records(const struct host_status *status, json_t **ret);
/* Whether the record has the card with this serial number in an incident of that device and time.
 */
bool view_card_was_at(const char *serial, bdf_t device, const struct history_entry *incident);
/* Gives the object "replaced", if another card has had this card's address since then. */
void view_mark_replaced(json_t *object, const json_t *card, int64_t wall_ms);
/* Gives this host's post-mortem "card_records": which cards have failed before, or been replaced.
 */
void view_add_card_past(json_t *postmortem);

/* The settings that a daemon would start on. */
struct config view_config(void);
/* The cards that sysfs lists now. */
int view_places(struct card_place ret[CARDS_MAX]);

bool module_is_loaded(void);
/* Brings a card and its JSON up to date with the module, if that knows it. */
bool module_read_card(struct card_status *card);

/* By address, short or long, or vendor's name. Prints an error and returns NULL if not just one. */
struct card_status *card_pick(const struct card_list *cards, const char *name);
struct card_status *card_pick_missing(const struct host_status *status, const char *name);
/* The same, but among several DCUs it takes a number only if hy-smi gives it to the same card. */
struct card_status *card_pick_to_act(const struct card_list *cards, const char *verb,
				     const char *name);

/* overview.c: the parts of the screen that status and top share. */
void maintenance_print(FILE *out, const json_t *window);
void card_maintenance_print(FILE *out, const json_t *windows);
/* A headline, the table of cards, and why any of them, or the host, needs a look. */
void overview_print(FILE *out, const json_t *status, bool trends);
/* With trends, the table has the last minutes of memory and temperature. */
void cards_print(FILE *out, const json_t *status, bool trends);
/* view is a set of enum holders_view. */
void users_print(FILE *out, const json_t *status, unsigned int view);
void recent_print(FILE *out, const json_t *incidents);

/* screen.c: a full-screen view that gives the terminal back as it was, however it ends. */
enum key {
	KEY_NONE, /* time is up, or the screen must be drawn again */
	KEY_QUIT,
	KEY_UP,
	KEY_DOWN,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
};

void screen_open(void);
/* If a signal ended the view, the process dies of it here. */
void screen_close(void);

/* Shows the lines from *top on, which it keeps within the text, above a last line of help. */
void screen_draw(const char *text, int *top);
enum key screen_wait(int64_t ms);
