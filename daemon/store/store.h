/* SPDX-License-Identifier: GPL-2.0-only */
/* The files under /run and /var/lib, each with its format. */
#pragma once

#include <jansson.h>

#include "base/file.h"
#include "base/str.h"
#include "model/budgets.h"
#include "model/card_records.h"
#include "model/expected.h"
#include "model/holder.h"
#include "model/incident.h"
#include "model/resolutions.h"
#include "model/usable.h"
#include "store/codec.h"	 /* values as bytes */
#include "store/history.h"	 /* incidents.jsonl */
#include "store/history_index.h" /* incidents, one at a time */

/* boot_state.c: small files under /run that let a restarted daemon carry on. They hold for one
 * boot. */
struct strbuf boot_id(void);

int boot_state_save(const char *name, json_t *object);
/* NULL if there is none from this boot. ret_error is then 0, or why the file cannot be used. */
json_t *boot_state_load(const char *name, int *ret_error);

/* snapshot.c: the status that the daemon publishes under /run, and the CLI reads. */
#define SNAPSHOT_PATH RUN_FOLDER "/status.json"
/* While nothing changes and nobody opens it, it is written this rarely. */
#define SNAPSHOT_UNREAD_MS MINUTE_MS

/* Stamps and writes it. commands maps pids to command lines, and goes where only root can read. */
int snapshot_save(json_t *status, const json_t *commands, bool running);
/*
 * Shows readers that the daemon is at work, at far less cost than a snapshot. With behind, they
 * wait for the snapshot that it is about to write.
 */
int snapshot_pulse(bool behind);

/*
 * The last snapshot, with "running" set to whether its daemon is still at work, and with command
 * lines for root. -ENOENT: no daemon has run since boot. -EBADMSG: damaged. -EPROTO: a newer
 * format.
 */
int snapshot_load(json_t **ret);

/* Who writes a file, and when. It must write it again within SNAPSHOT_UNREAD_MS. */
json_t *writer_json(void);
bool writer_is_at_work(json_t *writer);

/* usable.c: the list of usable cards that the daemon keeps under /run. */
#define USABLE_PATH RUN_FOLDER "/usable.json"

int usable_save(const struct usable_list *list);
/*
 * With the daemon stopped, every chip is unknown. After an error the list is empty. -ENOENT: there
 * is none. -EBADMSG: damaged. -EPROTO: a newer format.
 */
int usable_load(struct usable_list *ret);

/* cmdlines.c: command lines can hold secrets, so they are stored apart: an object that maps pids to
 * them. */
void cmdlines_add(json_t *commands, pid_t pid, const struct identity *identity);
/* Gives each object of the array that has a "pid" its "command". */
void cmdlines_merge(json_t *holders, const json_t *commands);

/* budgets.c: the budgets of resets and reboots, on disk. */
#define BUDGETS_PATH STATE_FOLDER "/budgets.json"

/* With no file it is empty. -EBADMSG: damaged. -EPROTO: a newer format. */
int budgets_load(struct budgets *ret);
/* It is on the disk on return. A file that budgets_load() refuses is left as it is. */
int budgets_save(const struct budgets *budgets);

/* expected.c: what the host is expected to have, on disk. */
#define EXPECTED_PATH STATE_FOLDER "/expected.json"

/* With no file, nothing is expected. -EBADMSG: damaged. -EPROTO: a later release's. */
int expected_load(struct expected *ret);
/* Waits for the disk. */
int expected_save(const struct expected *expected);
/* As the status lists a missing card. */
json_t *card_key_json(const struct card_key *key);

/* card_records.c: the record of each card, on disk. Everybody may read it. */
#define CARD_RECORDS_PATH STATE_FOLDER "/cards.json"

/* With no file, or after an error, it is empty. -EBADMSG: damaged. -EPROTO: a later release's. */
int card_records_load(struct card_records *ret);
/* Waits for the disk. */
int card_records_save(const struct card_records *records);
/* As accelwardctl cards prints it. */
json_t *card_entry_json(const struct card_entry *entry);
/* {"serial", "failures", "resets", "soaks"}, or for a card that is unknown an empty object. */
json_t *card_totals_json(const struct card_records *records, const char *serial);
/* Of a card in the status or in an incident: its address, ports, slot and model; its serial. */
struct card_place card_place_of_json(const json_t *card);
const char *card_serial_of_json(const json_t *card);
/* As much of a stored incident as the record of its card needs. NULL if it has no card. */
struct incident *incident_outline_of_json(const json_t *object);

/* maintenance.c: the maintenance windows, a file each, so that they outlast a reboot. */
struct maintenance {
	bdf_t device;		    /* BDF_NONE for the whole host */
	int64_t since_ms, until_ms; /* by the wall clock */
	char reason[128];
};

/* Never more than its whole length, whatever the clock has done. 0 when it is over. */
int64_t maintenance_left_ms(const struct maintenance *maintenance, int64_t wall_ms);

/* {"device", "since", "until", "reason"}, as in the file, the request and the status. */
json_t *maintenance_json(const struct maintenance *maintenance);
int maintenance_of_json(const json_t *object, struct maintenance *ret);

struct path maintenance_path(bdf_t device);
/* The cards that have such a file, in order of address. Returns how many. */
int maintenance_cards(bdf_t ret[CARDS_MAX]);

/* -ENOENT: there is none. -EBADMSG: damaged. -EPROTO: a newer format. */
int maintenance_load(bdf_t device, struct maintenance *ret);
int maintenance_save(const struct maintenance *maintenance);
int maintenance_remove(bdf_t device);

/* metrics_file.c: the file that node_exporter's textfile collector reads. */
#define METRICS_NAME "accelward.prom"
/* Points at the file, so that it is found after the setting has changed, and by an uninstall. */
#define METRICS_LINK STATE_FOLDER "/metrics"

/* Whether a file has been written, and not removed since. */
bool metrics_file_is_known(void);

/* Replaces the file, and removes one in an earlier folder. */
int metrics_file_save(const char *folder, const char *text, size_t size);
/* Removes the one last written, and one in this folder, which may be empty. None is no error. */
int metrics_file_remove(const char *folder);

/* resolutions.c: which incidents are open, and how the others were closed. Everybody may read it.
 * The copy under /run is for readers, and for the next daemon while the disk is slow or full. */
#define RESOLUTIONS_RUN RUN_FOLDER "/resolutions.json"
#define RESOLUTIONS_DISK STATE_FOLDER "/resolutions.json"

/* After an error it is empty. -ENOENT: none. -EBADMSG: damaged. -EPROTO: a later release's. */
int resolutions_load_from(const char *path, struct resolutions *ret);
/* The newer copy, or failing that the other. */
int resolutions_load(struct resolutions *ret);
/* The file's text, for the caller to free. The first writer does not wait for the disk. */
char *resolutions_text(struct resolutions *all);
int resolutions_publish(const char *text);
int resolutions_commit(const void *text, size_t size);

/* open_incidents.c: the incidents that take events, one file each under /run, for root alone. A
 * restarted daemon goes on with them under the same ids. Their JSON would not do: it lacks what a
 * verdict is made from. */
#define OPEN_FOLDER RUN_FOLDER "/open"

int open_incident_save(const struct incident *incident, const struct progress *progress);
void open_incident_remove(uint64_t id);
/* -EBADMSG: damaged. -EPROTO: a later release wrote it. -ESTALE: it is of another boot. */
int open_incident_load(const char *path, struct incident **ret, struct progress *ret_progress);
