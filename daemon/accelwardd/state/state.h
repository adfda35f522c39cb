/* SPDX-License-Identifier: GPL-2.0-only */
/* What the daemon stores and alerts, and what it takes over from the last one. */
#pragma once

#include "accelwardd/input/input.h"
#include "model/expected.h"

extern const struct part alerts_part, alert_counts_part, history_part, budgets_part, expected_part,
	metrics_part, saved_cards_part, resolutions_part, card_record_part, soaks_part, usable_part;
extern const struct cleanup_step metrics_cleanup;

/* alerts.c */
void alerts_raise(const struct incident *incident);
void alerts_store(const struct incident *incident);
/* Sees each revision in the history at the start, oldest first. */
void alerts_recall(json_t *record);
/* Whether every line in the history's spool is on its way to the disk. */
bool alerts_are_committed(void);
void alert_counts_add(const json_t *record);

/* card_record.c: takes each revision of each incident: now, or from the history at the start. */
void card_record_take(const struct incident *incident);
void card_record_recall(const json_t *incident);

/* The serial number that the card has given since it came, if that tells it from others; or "". */
const char *card_record_serial(const struct card *card);
/* Whether it came less than so long ago, and has given none yet. */
bool card_record_awaits_serial(const struct card *card, int64_t patience_ms);

/* resolutions.c: which incidents are open, in the operator's sense. */
struct resolutions *resolutions_now(void);
/* Takes each revision. Returns a shallow copy of it, marked for the hooks. */
json_t *resolutions_take_record(json_t *record, bool hooked);
/* Keeps its summary, in case the history loses the incident. */
void resolutions_describe(const json_t *public_record);
/* Takes each revision in the history at the start. It takes the quoted lines out of the record. */
void resolutions_recall(json_t *record);
void resolutions_end_recall(void);
/* Once the cards are known. stands() picks those of an earlier release's incidents that are open.
 */
void resolutions_begin(bool (*stands)(const struct resolution *resolution));
/* If the list has changed. It does not wait for the disk. */
void resolutions_save(void);
/* 1 if the disk has the list, 0 if it is on its way, or why it is not. */
int resolutions_stored(void);

/* swap_notice.c: tells that the card is in a slot that another had, or has come from another slot.
 * Either placing may be NULL. */
void swap_notice_file(const struct card_records *records, const struct card *card,
		      const struct card_entry *of_slot, const struct card_entry *of_card);

/* expected.c: one of the cards that are missing, or NULL past the last. */
const struct card_key *expected_missing_card(int index);

/* history.c */
/* The first puts a line where readers and the next daemon see it, and the second on the disk. */
void history_store_line(const char *line);
void history_commit_line(const char *line);
/* It takes the quoted lines out of the record. */
void history_store_public(json_t *record);
void history_store_commands(const struct incident *incident);
/* Lines that are damaged or from a later release. More than an operator knows of is a gap. */
unsigned int history_unread_lines(void);
void history_report_gap(unsigned int known_lines);

/* open_incidents.c: the incidents that still take events. */
bool open_incidents_has(uint64_t id);
void open_incidents_keep(const struct incident *incident, const struct progress *progress);
void open_incidents_close(const struct incident *incident);
/* Once the cards are known, and before their latches are. */
void open_incidents_restore(void);

void budgets_store(void);
/* Whether their file was read, and its last write worked. */
bool budgets_are_kept(void);
void metrics_note_change(void);
