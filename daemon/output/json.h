/* SPDX-License-Identifier: GPL-2.0-only */
/* Cards, holders, events and incidents as JSON. docs/reference/json.md lists the fields. */
#pragma once

#include <jansson.h>

#include "base/json.h"
#include "base/macro.h"
#include "model/coverage.h"
#include "model/incident.h"
#include "model/resolutions.h"
#include "model/usable.h"

/* card_json.c: cards and holders as JSON. docs/reference/json.md lists the fields. */
/* Without holders. Ages count up to now_ms. */
json_t *card_json(const struct card *card, int64_t now_ms);

/* Who it is, with no command line. */
json_t *process_json(pid_t pid, const struct identity *identity);
json_t *holder_json(const struct holder *holder);

/* bmc_json.c: the BMC's readings as JSON. Their age counts up to now_ms. */
json_t *bmc_json(const struct bmc *bmc, int64_t now_ms);
/* Each series ends at now_ms too. */
json_t *bmc_json_with_past(const struct bmc *bmc, int64_t now_ms);

/* host_json.c: the host that an incident happened on, as JSON. */
/* With its name as it is now: the network may set that long after the daemon's start. */
json_t *host_json(void);

/* incident_json.c: events and incidents as JSON. docs/reference/json.md lists the fields. */
json_t *event_json(const struct event *event);
/* With no command lines. */
json_t *incident_json(const struct incident *incident);
json_t *coverage_json(const struct coverage *coverage);

/* usable_json.c: the list of usable cards as JSON. docs/reference/json.md lists the fields. */
#define USABLE_FORMAT 1

json_t *usable_json(const struct usable_list *list);
/* It is not current, and after an error it is empty. -EBADMSG: damaged. -EPROTO: a newer format. */
int usable_of_json(const json_t *object, struct usable_list *ret);

/* resolution_json.c: whether an incident is open. docs/reference/json.md lists the fields. */
struct incident_brief brief_of_json(const json_t *record, struct awaited_card ret_cards[CARDS_MAX]);
/* With the members that the incident itself has for them. */
json_t *brief_json(const struct incident_brief *brief);
json_t *ack_json(const struct ack *ack);
/* Adds "open", and what goes with it. With no resolution, the incident is closed. */
void resolution_mark(json_t *incident, const struct resolution *resolution);
/* The status's "open_incidents". */
json_t *unresolved_json(const struct resolutions *all);

/* quotes.c: takes what model/quotes.h lists out of an incident's JSON, of this release or an
 * earlier one. */
/* With either, what was decoded from the lines stays. */
void incident_drop_quotes(json_t *incident);
void incident_drop_job_quotes(json_t *incident);
