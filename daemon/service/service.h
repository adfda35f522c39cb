/* SPDX-License-Identifier: GPL-2.0-only */
/* What the daemon's own files ask of each other. A part that only listens needs just part.h. */
#pragma once

#include "report/journal.h"
#include "service/part.h"

/* service.c */
int service_run(const char *config_path, const struct config *config);
/* Whether the cards have been enumerated and the latches adopted. */
bool service_is_ready(void);
int64_t service_started_ms(void);
void service_card_changed(const struct card *card);
void service_card_cleared(const struct card *card, bool by_operator);
void service_collect_status(json_t *status);
/* While it is on, the config that the parts see has the mode observe. */
void service_set_maintenance(bool on);

/* config_file.c: a NULL path means the default, which need not exist. */
int config_load(const char *path, struct config *ret, char *reason, size_t size);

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

/* holders.c */
void holders_scanned(const struct scan *scan);

/* probes.c */
void probes_hurry(enum aw_vendor vendor);
/* Whether the probes that were stopped for this card, or with NULL for maintenance, have ended. */
bool probes_are_closed(const struct card *card);
bool probes_are_stuck(const struct card *card);
