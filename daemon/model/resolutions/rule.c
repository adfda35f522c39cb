// SPDX-License-Identifier: GPL-2.0-only
/* When an incident opens, and what closes it. */
#include "model/resolutions.h"

#include "model/classify.h"

const char *awaits_name(enum awaits awaits)
{
	static const char *const names[] = { "nothing", "time", "all_clear", "ack", "cards" };

	return names[awaits];
}

const char *closing_name(enum closing closing)
{
	static const char *const names[] = {
		[CLOSING_NONE] = "",
		[CLOSING_BACK] = "back_in_service",
		[CLOSING_FORGOTTEN] = "forgotten",
		[CLOSING_REPLACED] = "replaced",
		[CLOSING_ACK] = "acknowledged",
		[CLOSING_ALL_CLEAR] = "all_clear",
		[CLOSING_WITH_CAUSE] = "cause_closed",
		[CLOSING_EXPIRED] = "expired",
	};

	return names[closing];
}

const char *update_name(enum update update)
{
	static const char *const names[] = { "closed", "card_back", "card_forgotten" };

	return names[update];
}

static bool is_down(enum aw_state state)
{
	return state == AW_STATE_FAILED || state == AW_STATE_LOST;
}

static bool has_card_out(const struct incident_brief *incident)
{
	return incident->card_count > 0 &&
	       (incident->priority == PRIORITY_CRITICAL || incident->kind == EVENT_OPERATOR ||
		incident->kind == EVENT_FENCED_CARD_USED ||
		(incident->state >= AW_STATE_RECOVERING && incident->state <= AW_STATE_LOST));
}

static bool is_a_standing_warning(enum event_kind kind)
{
	return kind == EVENT_OVERHEAT || kind == EVENT_LINK_DEGRADED ||
	       kind == EVENT_MEMORY_GROWTH || kind == EVENT_MEMORY_LEAK ||
	       kind == EVENT_FANS_UNCHANGED;
}

enum awaits incident_awaits(const struct incident_brief *incident)
{
	struct event first = { .kind = incident->kind, .origin = ORIGIN_DAEMON };
	enum family family = event_family(&first);
	enum event_kind kind = incident->kind;

	if (incident->over || kind == EVENT_DRILL || kind == EVENT_CARD_SWAPPED ||
	    kind == EVENT_NO_FREE_CARD)
		return AWAITS_NOTHING;
	if (kind == EVENT_SOAK)
		return incident->priority <= PRIORITY_ERROR ? AWAITS_ACK : AWAITS_NOTHING;
	/* Maintenance lowers the priority of a failure, and the card is out all the same. */
	if (incident->priority > PRIORITY_WARNING &&
	    (family == FAMILY_HOST || !is_down(incident->state)) && kind != EVENT_OPERATOR)
		return AWAITS_NOTHING;
	if (event_is_about_the_watch(&first))
		return AWAITS_ALL_CLEAR;
	if (family != FAMILY_HOST && kind != EVENT_DAEMON_CRASH && has_card_out(incident))
		return AWAITS_CARDS;
	if (incident->priority == PRIORITY_CRITICAL)
		return AWAITS_ACK;
	return is_a_standing_warning(kind) || ((family == FAMILY_HARDWARE || kind == EVENT_ECC) &&
					       incident->state == AW_STATE_DEGRADED)
		       ? AWAITS_ALL_CLEAR
		       : AWAITS_TIME;
}

static void tell(const struct resolutions *all, const struct resolution *resolution,
		 enum update update, const struct awaited_card *card)
{
	if (all->tell)
		all->tell(resolution, update, card);
}

static void set_closed(struct resolutions *all, struct resolution *resolution, enum closing closing,
		       int64_t wall_ms)
{
	resolution->closing = closing;
	resolution->closed_ms = wall_ms;
	all->changed = true;
}

/* A cause has a lower id than its side effects, so one pass reaches theirs too. */
static void close_side_effects(struct resolutions *all, const struct resolution *root)
{
	for (struct resolution *each = all->items; each < all->items + all->count; each++) {
		const struct resolution *cause =
			each > root ? resolutions_find(all, each->incident.cause) : NULL;

		if (!cause || cause < root || resolution_is_open(cause) ||
		    cause->closed_ms != root->closed_ms || !resolution_is_open(each))
			continue;
		if (root->closing == CLOSING_ACK)
			each->ack = root->ack;
		else if (each->awaits != AWAITS_TIME)
			continue;
		set_closed(all, each,
			   root->closing == CLOSING_ACK ? CLOSING_ACK : CLOSING_WITH_CAUSE,
			   root->closed_ms);
		tell(all, each, UPDATE_CLOSED, NULL);
	}
}

static void close_and_tell(struct resolutions *all, struct resolution *resolution,
			   enum closing closing, int64_t wall_ms, const struct awaited_card *card)
{
	set_closed(all, resolution, closing, wall_ms);
	tell(all, resolution, UPDATE_CLOSED, card);
	close_side_effects(all, resolution);
}

void resolutions_ack(struct resolutions *all, struct resolution *resolution, const struct ack *ack)
{
	if (!resolution_is_open(resolution))
		return;
	resolution->ack = *ack;
	close_and_tell(all, resolution, CLOSING_ACK, ack->wall_ms, NULL);
}

/* One that is closed still owes the hooks its card's return. */
static enum awaits weight_of(const struct resolution *resolution)
{
	return resolution_is_open(resolution) ? resolution->awaits : AWAITS_ACK;
}

/* The oldest of those that matter least gives way, so no flood of jobs' faults hides a failure. */
static void make_room(struct resolutions *all, int64_t wall_ms)
{
	struct resolution *least = NULL, *oldest = NULL;
	int followed = 0;

	for (struct resolution *each = all->items; each < all->items + all->count; each++) {
		if (!resolution_is_followed(each)) {
			oldest = oldest ?: each;
			continue;
		}
		followed++;
		if (!least || weight_of(each) < weight_of(least))
			least = each;
	}
	if (least && followed >= UNRESOLVED_MAX) {
		least->out_count = 0;
		if (resolution_is_open(least))
			close_and_tell(all, least, CLOSING_EXPIRED, wall_ms, NULL);
	}
	if (oldest && all->count - followed >= RESOLVED_MAX)
		resolutions_drop(all, oldest);
}

static bool is_worse(const struct incident_brief *now, const struct incident_brief *before)
{
	return now->priority < before->priority || now->card_count > before->card_count ||
	       (is_down(now->state) && (!is_down(before->state) || now->state > before->state));
}

static void take_all_clear(struct resolutions *all, struct resolution *resolution, int64_t wall_ms)
{
	if (!resolution_is_open(resolution))
		return;
	resolution->out_count = 0;
	set_closed(all, resolution, CLOSING_ALL_CLEAR, wall_ms);
	close_side_effects(all, resolution);
}

static void revise(struct resolutions *all, struct incident_brief *known,
		   const struct incident_brief *now)
{
	struct incident_brief before = *known;

	*known = *now;
	known->priority = MIN(before.priority, now->priority);
	known->card_count = MAX(before.card_count, now->card_count);
	if (is_down(before.state) && !(is_down(now->state) && now->state > before.state))
		known->state = before.state;
	if (before.kind != known->kind || before.proven != known->proven ||
	    before.device != known->device || !str_equal(before.blame, known->blame))
		all->changed = true;
}

struct resolution *resolutions_take(struct resolutions *all, const struct incident_brief *incident,
				    const struct awaited_card *cards, int64_t wall_ms)
{
	struct resolution *resolution = resolutions_find(all, incident->id);
	enum awaits awaits = incident_awaits(incident);
	bool worse = !resolution || is_worse(incident, &resolution->incident) ||
		     (resolution_is_open(resolution) && awaits > resolution->awaits);

	if (resolution && incident->over)
		take_all_clear(all, resolution, wall_ms);
	if (awaits == AWAITS_NOTHING)
		return resolution;
	if (!resolution) {
		make_room(all, wall_ms);
		if (!(resolution = resolutions_add(all, incident->id)))
			return NULL;
		resolution->incident = *incident;
	}
	revise(all, &resolution->incident, incident);
	if (!worse)
		return resolution;
	resolution->awaits = MAX(resolution->awaits, awaits);
	resolution->closing = CLOSING_NONE;
	for (int i = 0; resolution->awaits == AWAITS_CARDS && i < incident->card_count; i++)
		resolution_await(resolution, &cards[i]);
	all->changed = true;
	return resolution;
}

/* A card that has been replaced is still followed, until the new one is in service. */
static void review_cards(struct resolutions *all, struct resolution *resolution,
			 const struct resolution_facts *facts)
{
	struct awaited_card done[CARDS_MAX];
	enum update updates[CARDS_MAX];
	int done_count = 0, kept = 0, replaced = 0;

	for (int i = 0; i < resolution->out_count; i++) {
		struct card_outcome outcome = facts->card(&resolution->out[i]);
		enum closing closing = outcome.replaced	   ? CLOSING_REPLACED
				       : outcome.forgotten ? CLOSING_FORGOTTEN
				       : outcome.back	   ? CLOSING_BACK
							   : CLOSING_NONE;

		if (outcome.back || outcome.forgotten) {
			resolution->of_cards = MAX(resolution->of_cards, closing);
			updates[done_count] =
				outcome.back ? UPDATE_CARD_BACK : UPDATE_CARD_FORGOTTEN;
			done[done_count++] = resolution->out[i];
			all->changed = true;
		} else {
			replaced += outcome.replaced;
			resolution->out[kept++] = resolution->out[i];
		}
	}
	resolution->out_count = kept;
	if (resolution_is_open(resolution) && resolution->awaits == AWAITS_CARDS &&
	    kept == replaced) {
		close_and_tell(all, resolution,
			       replaced ? CLOSING_REPLACED
					: MAX(resolution->of_cards, CLOSING_BACK),
			       facts->wall_ms,
			       done_count ? done
			       : kept	  ? resolution->out
					  : NULL);
		return;
	}
	for (int i = 0; i < done_count; i++)
		tell(all, resolution, updates[i], &done[i]);
}

/* A warning's all-clear is lost with a reboot or a clear. What still stands is then raised anew. */
static bool has_expired(const struct resolution *resolution, const struct resolution_facts *facts)
{
	return (resolution->awaits == AWAITS_ALL_CLEAR ||
		(resolution->awaits == AWAITS_TIME &&
		 llabs(facts->wall_ms - resolution->incident.wall_ms) >= UNRESOLVED_FOR_MS)) &&
	       !facts->takes_events(resolution->incident.id);
}

void resolutions_review(struct resolutions *all, const struct resolution_facts *facts)
{
	for (struct resolution *each = all->items; each < all->items + all->count; each++) {
		if (resolution_is_followed(each))
			review_cards(all, each, facts);
		if (resolution_is_open(each) && has_expired(each, facts))
			close_and_tell(all, each, CLOSING_EXPIRED, facts->wall_ms, NULL);
	}
}
