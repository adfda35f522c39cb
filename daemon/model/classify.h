/* SPDX-License-Identifier: GPL-2.0-only */
/* What sort of thing an event or an incident is, and how severe. */
#pragma once

#include "model/incident.h"

enum family {
	FAMILY_HARDWARE, /* of a card or its link */
	FAMILY_JOB,
	FAMILY_HOST,
	FAMILY_NOTICE, /* a warning, or an operator's doing: it stands alone */
	FAMILY_NOTE,
};

enum family event_family(const struct event *event);

/* A hot-plug or DPC line names only the port. So does AER from a root port, as far as a log shows.
 */
bool event_names_a_port(const struct event *event);

bool event_is_of_the_host(const struct event *event);
/* The card is gone, or the link to it. */
bool event_is_dropout(const struct event *event);
/* The card stopped working, at least for a while. */
bool event_is_card_failure(const struct event *event);
/* A card failure, from before the daemon started. */
bool event_was_missed(const struct event *event);
bool event_is_uncorrectable(const struct event *event);
/* It says that accelward itself sees less than it should. */
bool event_is_about_the_watch(const struct event *event);
bool event_is_at_heat_limit(const struct event *event);
/* The host fails its test of life. */
bool event_is_failed_life(const struct event *event);
/* A watched job has printed a timeout. */
bool event_is_stuck_job(const struct event *event);
/* One of those: the probe has found that a server gives no token. */
bool event_is_stuck_server(const struct event *event);
bool event_is_asleep_in_driver(const struct event *event);
bool event_is_mcu_code(const struct event *event);
bool event_is_black_box_reason(const struct event *event);
/* Of several reasons in a black box, the weightiest is the cause. 0 for any other event. */
int black_box_weight(const struct event *event);
/* Whether it belongs to the warning that began with first. */
bool event_is_of_warning(const struct event *first, const struct event *event);

/* The first event that passes the test, or NULL. */
const struct event *incident_first(const struct incident *incident,
				   bool (*test)(const struct event *event));

enum priority incident_priority(const struct incident *incident);
