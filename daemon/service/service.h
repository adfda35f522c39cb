/* SPDX-License-Identifier: GPL-2.0-only */
/* What the daemon gives its parts: the core, the log, the status, gaps and the control socket. */
#pragma once

#include "base/control_socket.h"
#include "base/json.h"
#include "base/write_queue.h"
#include "model/card.h"
#include "model/coverage.h"
#include "output/json.h"
#include "service/part.h"

/* gaps.c: what the daemon should see or know, and does not. Each gap is in the status, and is
 * alerted. */
struct gap {
	enum gap_area area;
	char name[32]; /* tells it from the others of its area; or empty */
	bdf_t device;  /* the card that it degrades, or BDF_NONE */
	bool pending;  /* too early to say: it is not shown, and gets no all-clear either */
	int64_t alert_after_ms;
	char what[160];	  /* a phrase in lower case, with no full stop */
	char detail[320]; /* sentences; or empty */
	char advice[400];
};

/* From a part's gaps(), for each that stands now. One that is no longer reported is over. */
void gap_report(const struct gap *gap);

/* Asks the parts for their gaps now, rather than at the next second. */
void gaps_review(void);

/* unread_files.c */
/* Renames a state file that cannot be used. That is a gap until an operator removes it. loss says
 * what that costs: "Maintenance is off". */
void unread_set_aside(const char *path, int error, const char *loss);
/* Why a file cannot be used, for a negative errno value. */
const char *unread_reason(int error);

extern const struct part log_part, disk_part, status_part, check_file_part, unread_files_part,
	control_part, gaps_part;

/* service.c, for the parts. */
struct core *service_core(void);

/* Hands an event to the parts and the core. A time that is unknown becomes now. */
void service_event(const struct event *event);
void service_process_changed(const struct process *process);
void service_card_changed(const struct card *card);
void service_card_cleared(const struct card *card, bool by_operator);
void service_card_missing(const struct card *card);
void service_usable_changed(const struct usable_list *list);
/* The core's cards, in order of address. */
void service_cards_by_address(const struct card *ret[CARDS_MAX]);
void service_collect_status(json_t *status);
void service_collect_gaps(void);
/* Whether the cards have been enumerated and the latches adopted. */
bool service_is_ready(void);
int64_t service_started_ms(void);
/* How late the loop was in the last second. */
int64_t service_lag_ms(void);
void service_configure(const struct config *config);
/* While it is on, the config that the parts see has the mode observe. */
void service_set_maintenance(bool on);
/* False if there is no room. */
bool service_set_card_maintenance(bdf_t device, bool on);
const struct request *service_request(const char *command);

/* service.c, for the loop. Parts start and are called in this order, and stop in reverse. */
int service_start(struct core *new_core, const struct part *const *list, size_t count);
void service_tick(void);
void service_stop(void);

/* log.c */
/* One queued line for the journal, or for standard error. Not for use in a helper. */
void service_log(enum priority priority, const char *format, ...) PRINTF(2, 3);
void log_action(const struct action *action);
/* An alert is never dropped. It gets a number, by which to ask after it. */
uint64_t log_alert(const json_t *record);
bool log_has_delivered(uint64_t number);

/* disk.c. A queue that is added earlier is served first. At a stop, all are flushed. */
void disk_add(struct write_queue *queue);

/* status.c, check_file.c */
/* Has the status snapshot written soon, rather than at its next turn. */
void service_status_changed(void);
/* From now on, whoever reads the status gets a new snapshot. Writing one would hold up an alert. */
void status_falls_behind(void);
void status_put_coverage(json_t *status, const char *name, struct coverage coverage);
void status_write(bool running);
void check_file_write(json_t *status);

/* control.c */
/* fields is NULL, or an object with more for the answer; it stays the caller's. */
void control_answer(client_id_t client_id, bool ok, const char *message, json_t *fields);
/* Only while its request is being served. */
struct caller control_caller(client_id_t client_id);
/* Answers all who wait on a card (NULL: on none) with this command. */
void control_answer_all(const char *command, const struct card *card, bool ok, const char *message);
