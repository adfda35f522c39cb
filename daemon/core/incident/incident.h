/* SPDX-License-Identifier: GPL-2.0-only */
/* Opens incidents for events, and decides when each is stored, alerted and closed. */
#pragma once

#include "core/private.h"

/* alerting.c */
struct open_incident *incident_take(struct core *core, const struct event *event,
				    const bdf_t *cards, int card_count);
void incident_all_clear(const struct core *core, struct open_incident *open);
/* The all-clear, as soon as the vendor no longer calls the card unwell. */
void incident_end_warning(const struct core *core, struct open_incident *open);
/* Gives an earlier daemon's incident a place among the open ones. NULL if there is no room. */
struct open_incident *incident_reopen(struct core *core, struct incident *incident,
				      const struct progress *progress);
/* Saves those that have changed, for the next daemon. */
void incidents_save(struct core *core);
void incidents_tick(struct core *core);
void incidents_flush(struct core *core);
/* Fails the card for a verdict of the core's own. */
void incident_fail_card(struct core *core, struct card *card, const struct event *verdict);
/* STAGE_NONE when no action of the incident is under way or to come. */
enum signal_stage incident_signal_stage(const struct core *core, const struct incident *incident);

/* context.c */
/* Copies the card and its holders into the incident, as far as it lacks them. True if any. */
bool context_gather(const struct core *core, struct incident *incident);
bool context_add_holder(struct incident *incident, const struct process *process,
			const struct holding *holding);
void context_update_holder(const struct core *core, const struct process *process);
/* Finds an earlier daemon's holders among the processes. True if any has ended meanwhile. */
bool context_find_holders(const struct core *core, struct incident *incident);

/* floods.c */
void flood_note_opening(struct core *core, struct incident *incident);
/* Whether the incident is to stay open for more. Makes it news when a summary is due. */
bool flood_goes_on(const struct core *core, struct open_incident *open);

/* stalls.c */
void stall_recall_driver(struct core *core, struct event *event);
/* Replaces the cards with those that erred before the stall, and returns the new count. */
int stall_cards(const struct core *core, const struct event *event, bdf_t cards[CARDS_MAX],
		int count);
bool stall_is_proof(const struct card *card, const struct event *event);
/* Notes that a CPU is still stuck, or runs again. open has the event, or is NULL. */
void stall_follow(struct core *core, struct open_incident *open, const struct event *event);
void stalls_tick(const struct core *core, struct open_incident *open);
void stalls_end_life_failure(const struct core *core, const struct event *event);

/* stuck_jobs.c */
/* Weighs what the host sees of a job that says it is stuck. Returns whether to stay open for it. */
bool stuck_job_goes_on(const struct core *core, struct open_incident *open);
/* The probe's finding, which open has taken unless it is NULL; and its all-clear. */
void stuck_server_begin(struct core *core, struct open_incident *open, const struct event *event);
void stuck_server_end(const struct core *core, const struct event *event);
