/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files that store and tell incidents ask of each other. */
#pragma once
#include <jansson.h>

#include "model/incident.h"

/* alerts.c */
/* Sees each revision in the history at the start, oldest first. */
void alerts_recall(json_t *record);
/* Whether every line in the history's spool is on its way to the disk. */
bool alerts_are_committed(void);

/* history.c */
/* The first puts a line where readers and the next daemon see it, and the second on the disk. */
void history_store_line(const char *line);
void history_commit_line(const char *line);
/* It takes the quoted lines out of the record. */
void history_store_public(json_t *record);
void history_store_commands(const struct incident *incident);

/* log.c. An alert is never dropped. It gets a number, by which to ask after it. */
uint64_t log_alert(const json_t *record);
bool log_has_delivered(uint64_t number);

/* hook_queue.c */
bool hook_queue_wants(const struct incident *incident);
void hook_queue_alert(const json_t *record);
/* Whether every hook has taken the incident's alert, or their spool has it on the disk. */
bool hook_queue_has_secured(uint64_t incident);

/* alert_tally.c */
void alert_counts_add(const json_t *record);
