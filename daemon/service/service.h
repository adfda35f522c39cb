/* SPDX-License-Identifier: GPL-2.0-only */
/* What the daemon's own files ask of each other. A part that only listens needs just part.h. */
#pragma once

#include "report/journal.h"
#include "service/part.h"

#define FENCE_AWAITS_CARD "held: it applies as soon as the card answers"

/* service.c */
int service_run(const char *config_path, const struct config *config);
/* Whether the cards have been enumerated and the latches adopted. */
bool service_is_ready(void);
int64_t service_started_ms(void);
void service_card_changed(const struct card *card);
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
int module_link_request(const struct card *card, enum aw_operation operation);

/* kernel_log.c */
/* Takes in all that the kernel has logged so far. */
void kernel_log_drain(void);
int kernel_log_error(void);

/* poller.c: what an operator asks for, where the module does not watch the card. */
int poller_request(const struct card *card, enum aw_operation operation);

/* operator.c: these tell the core, the journal, and any operator who waits. */
void operator_fenced(const struct card *card, bool reachable, bool past);
void operator_cleared(const struct card *card, enum aw_cause still_wrong, bool past);
void operator_refused(const struct card *card, const char *reason);
/* A clear that no operator asked for. */
void operator_own_clear(const struct card *card);
bool operator_is_clearing(void);

/* maintenance.c */
bool maintenance_is_stored(void);
void maintenance_amend_status(json_t *status);

/* relief.c: a DECISION_SIGNAL that pauses or resumes. */
void relief_signal(const struct decision *decision, int pin);

/* holders.c */
void holders_scanned(const struct scan *scan);

/* probes.c */
void probes_hurry(enum aw_vendor vendor);
/* Whether the probes that were stopped for this card, or with NULL for maintenance, have ended. */
bool probes_are_closed(const struct card *card);
bool probes_are_stuck(const struct card *card);
