/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The transitions of a card. card.c alone writes a card's state, reason, incident and fence, and it
 * does nothing to the world: reconcile() then brings that in line. docs/containment.md has the
 * diagram.
 */
#pragma once

#include "core/core.h"

#define ALL_CHIPS (~0U)

struct open_incident;

/* What a card's state and fence follow from. */
struct card_state {
	enum aw_state latch; /* ok, failed or lost */
	bool dropout_only;   /* nothing but a dropout speaks against it */
	bool failed_again;   /* proof has come since its reset or its health check began */
	bool probed;	     /* since a chip was last lost */
	uint64_t failure;    /* the open incident that its containment is told in */
	bool alerted;	     /* that incident has been, as it stands */

	/* Containment. The masks have a bit for each chip whose holders were, or would be, ended.
	 */
	unsigned int contained, observed;
	bool acted;    /* on this failure: by us, by an earlier daemon or by the module */
	bool withheld; /* by the mode, maintenance or a VM, and not yet reconsidered */
	bool spared;   /* it failed during maintenance, and has not been reconsidered */
	bool unwell;   /* the health check for that reconsideration has failed */

	bool fence_wanted, fence_ordered;
	bool fence_stands;	    /* in the hardware, though nobody holds it */
	bool answered;		    /* someone has reached the card during this input */
	uint64_t operator_incident; /* open; card->operator_fence has the one that was told */
	bool operator_alerted;

	bool driver_recovering, fatal; /* by its driver; from a fatal error */
	int64_t away_until_ms;	       /* an orderly removal or a driver reload */
	bool back_from_vm;	       /* and not yet checked */
	bool past_fault;	       /* while nothing watched; likewise */
	bool changed;		       /* since it was last published */
};

const struct card_state *card_state(const struct card *card);
/* A bit for each dead chip, or ALL_CHIPS for a latched card. */
unsigned int card_down_chips(const struct card *card);
bool card_is_down(const struct card *card);
bool card_is_latched(const struct card *card);
/* By its driver's word, and no probe has started it since. */
bool card_has_dead_chip(const struct card *card);
/* It has only dropped out, and nothing was done about that. */
bool card_may_clear_itself(const struct card *card);

/* Works out the state afresh, after a change to an incident or to its reset, or as time passes. */
void card_refresh(struct core *core, struct card *card);
/* Has it published at the end of this input. */
void card_touch(struct card *card);
/* Whether that is due. It then no longer is. */
bool card_take_change(struct card *card);

/* Evidence. open has the event, and is NULL if there was no memory for it. */
void card_degrade(struct core *core, struct card *card, struct open_incident *open,
		  int64_t until_ms, const char *reason);
/* Brings the reason of a card that this incident degrades up to date. */
void card_restate(struct card *card, const struct open_incident *open, const char *reason);
void card_begin_driver_recovery(struct core *core, struct card *card, struct open_incident *open,
				const struct event *event, bool fatal);
void card_end_driver_recovery(struct core *core, struct card *card);
/* These two are for proof alone, and do nothing to a card that belongs to a VM. */
void card_fail(struct core *core, struct card *card, struct open_incident *open,
	       const struct event *event, enum aw_state latch);
void card_lose_chip(struct core *core, struct card *card, struct open_incident *open,
		    const struct event *event, int chip);
/* Takes over a latch that the module made while the card was the host's. */
void card_adopt(struct core *core, struct card *card, struct open_incident *open,
		const struct event *event);

/* Its place. */
void card_go_away(struct core *core, struct card *card, const char *reason, int64_t patience_ms);
void card_come_back(struct core *core, struct card *card);
/* What spoke against the card was said of the one before it. */
void card_replaced(struct card *card, uint64_t notice);
void card_go_to_vm(struct card *card);
void card_return_from_vm(struct card *card);
void card_doubt_past(struct card *card);
/* The check that either of those calls for has begun. */
void card_checked(struct card *card);

/* Containment. */
void card_withhold(struct core *core, struct card *card);
void card_contain(struct card *card);
/* Its containment is to be made again, once that is allowed. */
void card_interrupt(struct card *card);
void card_found_unwell(struct card *card);
void card_reconsider(struct core *core, struct card *card);

/* The fence. */
void card_operator_fence(struct card *card, const char *reason);
struct fence_order card_order_fence(const struct core *core, struct card *card);
/* Whoever holds the fence is new, or may have let go of it. */
void card_doubt_fence(struct card *card);
void card_reached(struct card *card);
/* The kernel has just enumerated it, or a driver has probed it. */
void card_probed(struct card *card);
void card_forget_reach(struct card *card);
void card_fence_changed(struct card *card, enum fence fence);
void card_lift_fence(struct card *card, bool restore_dma);

/* Its way back. */
void card_begin_check(struct card *card);
void card_begin_reset(struct card *card);
void card_clear(struct core *core, struct card *card);
void card_enter_test(struct card *card);
void card_enter_probation(struct card *card, const struct open_incident *open);

/* Its incidents. */
void card_set_failure(struct card *card, const struct open_incident *open);
void card_set_operator_incident(struct card *card, const struct open_incident *open);
void card_incident_renumbered(struct card *card, uint64_t old_id, uint64_t new_id, bool told);
void card_incident_alerted(struct card *card, uint64_t id);

void card_save(const struct card *card, struct saved_card *ret);
void card_restore(struct core *core, struct card *card, const struct saved_card *saved);

/* admit.c */
/* False if the event is only counted. It may be rewritten. */
bool admit(struct core *core, struct event *event, const bdf_t *cards, int card_count);
bool event_is_news_of(const struct core *core, const struct card *card, const struct event *event);
/* A driver is probing it, or has lately let go of it. */
bool card_is_changing_driver(const struct core *core, const struct card *card);

/* fence.c */
void fence_order(struct core *core, struct card *card);
void fence_lift(struct core *core, struct card *card, bool restore_dma);
void fence_take_result(struct core *core, struct card *card, struct fence_result result);
/* Puts how the fence stands into the card's incidents. error may be empty. */
void fence_record(struct core *core, const struct card *card, const char *error);
/* An error, or NULL. */
const char *clear_order(struct core *core, struct card *card, bool force);

/* link.c */
/* Takes a link that is warned of for good, if it has never been better, or with force. */
bool link_accept(struct core *core, struct card *card, bool force);
bool link_is_below_its_best(const struct core *core, const struct card *card);

/* warnings.c, memory_warnings.c, cooling.c */
void warnings_tick(struct core *core, struct card *card);
/* An earlier daemon has raised this incident, which may be a warning that stands. */
void warning_stands(struct card *card, const struct incident *incident);
bool memory_grows(const struct core *core, const struct card *card, bool raised,
		  struct event *event, struct notes *notes);
/* At each reading of the BMC. */
void card_follow_fans(const struct core *core, struct card *card);
bool fans_stay_slow(const struct core *core, const struct card *card, bool raised,
		    struct event *event, struct notes *notes);
bool memory_leaks(const struct core *core, const struct card *card, bool raised,
		  struct event *event, struct notes *notes);
