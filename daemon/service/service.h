/* SPDX-License-Identifier: GPL-2.0-only */
/* What the daemon's own files ask of each other. A part that only listens needs just part.h. */
#pragma once

#include "model/coverage.h"
#include "output/journal.h"
#include "service/part.h"

/* service.c */
int service_run(const struct config *config);
/* Whether the cards have been enumerated and the latches adopted. */
bool service_is_ready(void);
int64_t service_started_ms(void);
void service_card_changed(const struct card *card);
void service_card_cleared(const struct card *card, bool by_operator);
void service_collect_status(json_t *status);
void service_collect_gaps(void);
/* While it is on, the config that the parts see has the mode observe. */
void service_set_maintenance(bool on);

/* config_file.c */
/* The settings to start on, whatever is wrong with the file. A NULL path means the default. */
void config_first(const char *path, struct config *ret);
/* Reads the file again, over the settings in force. False if it has an error. */
bool config_again(struct config *config);

/* check_file.c */
void check_file_write(const json_t *status);

/* coverage.c */
struct coverage module_coverage(void);

/* gaps.c */
void gaps_review(void);

/* postmortem.c: whether it has said what it has to say. */
bool postmortem_is_over(void);

/* start_deadline.c: the units that start after this one wait only so long, whatever holds us up. */
void start_deadline_begin(void);
void start_deadline_end(void);

/* status.c */
void status_write(bool running);

/* inventory.c */
/* Looks at one function again. known is its identity where the module has one, or NULL. */
struct card *inventory_refresh(bdf_t device, const struct card_place *known);

/* module_link.c */
/* 0 while the module serves us, else why not, as module_open() gives it. */
int module_link_error(void);
bool module_link_has(unsigned int hook);
bool module_link_watches(const struct card *card);

/* kernel_log.c */
/* Takes in all that the kernel has logged so far. */
void kernel_log_drain(void);
int kernel_log_error(void);

/* maintenance.c */
bool maintenance_is_stored(void);
void maintenance_amend_status(json_t *status);

/* open_incidents.c: once the cards are known, and before their latches are. */
void open_incidents_restore(void);

/* holders.c */
void holders_scanned(const struct scan *scan);

/* probes.c */
void probes_hurry(enum aw_vendor vendor);
/* Whether each has had its first run, so that the chips' numbers and the holders are known. */
bool probes_have_run(void);
/* Whether the probes that were stopped for this card, or with NULL for maintenance, have ended. */
bool probes_are_closed(const struct card *card);
bool probes_are_stuck(const struct card *card);
