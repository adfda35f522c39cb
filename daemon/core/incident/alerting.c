// SPDX-License-Identifier: GPL-2.0-only
/* Open incidents: when each is stored, alerted and closed. */
#include "core/private.h"
#include "core/verdict/summary.h"
#include "core/verdict/verdict.h"

/* An alert waits this long to say how it ended, or to take in the job's own account. */
#define ALERT_HOLD_MS (2 * SECOND_MS)
/* The least time between two writes of an incident that has only counted repeats. */
#define REPEATS_MS (2 * SECOND_MS)
/* Ids of incidents that may never be told. They are numbered only if they are. */
#define HUSHED (1ULL << 62)

struct docket *docket_next(const struct core *core, const struct card *card,
			   const struct docket *after)
{
	struct docket *dockets = engine_of(core)->dockets;

	for (ptrdiff_t i = after ? after - dockets + 1 : 0; i < FOLD_OPEN_MAX; i++)
		if (dockets[i].incident &&
		    (!card || incident_has_card(dockets[i].incident, card->place.device)))
			return &dockets[i];
	return NULL;
}

struct docket *docket_by_id(const struct core *core, uint64_t id)
{
	FOR_DOCKETS(docket, core, NULL)
		if (docket->incident->id == id)
			return docket;
	return NULL;
}

/* With NULL, a free one. There is one for each place in the fold. */
static struct docket *docket_of(const struct core *core, const struct incident *incident)
{
	struct docket *docket = engine_of(core)->dockets;

	while (docket->incident != incident)
		docket++;
	return docket;
}

void docket_touch(const struct core *core, struct docket *docket)
{
	if (!docket->changed)
		docket->changed_ms = core->now_ms;
	docket->changed = docket->unsaved = true;
}

void docket_record(const struct core *core, struct docket *docket, struct action action,
		   const char *detail)
{
	struct action *known;

	STR_SET(action.detail, detail);
	if (action.result != RESULT_PENDING)
		ops_of(core)->log_action(&action);
	if (!docket)
		return;
	known = incident_action(docket->incident, action.kind, action.device, action.pid);
	if (known)
		*known = action;
	else
		incident_add_action(docket->incident, &action);
	docket_touch(core, docket);
}

void docket_seal(struct docket *docket)
{
	docket->incident->sealed = true;
	docket->degrades_until_ms = 0;
	docket->standing = false;
	docket->unsaved = true;
}

bool docket_has_another_down(const struct core *core, const struct docket *docket,
			     const struct card *card)
{
	for (int i = 0; i < docket->incident->card_count; i++) {
		const struct card *other = core_card(core, docket->incident->cards[i]);

		if (other != card && card_is_down(other))
			return true;
	}
	return false;
}

/* An old warning keeps its own state when the card fails for another reason. */
static bool follows(const struct docket *docket, enum aw_state state)
{
	const struct incident *incident = docket->incident;

	if (incident->sealed || !docket->alerted)
		return !incident->sealed;
	return (incident->held || docket->changed) &&
	       (state <= AW_STATE_DEGRADED || incident->action_count > 0 ||
		incident_first(incident, event_is_grave));
}

void dockets_follow(struct core *core, const struct card *card)
{
	FOR_DOCKETS(docket, core, card) {
		struct incident *incident = docket->incident;

		if (incident->device == card->place.device && incident->state != card->state &&
		    follows(docket, card->state)) {
			incident->state = card->state;
			docket_touch(core, docket);
		}
	}
}

static void renumber(struct core *core, struct incident *incident, uint64_t id)
{
	for (int i = 0; i < core->card_count; i++)
		card_incident_renumbered(core->cards[i], incident->id, id, id < HUSHED);
	for (struct process *process = core->processes; process; process = process->next)
		if (tracked_of(process)->incident == incident->id)
			tracked_of(process)->incident = id;
	incident->id = id;
}

void docket_hush(struct core *core, struct docket *docket)
{
	if (docket->incident->id + 1 != core->next_id || docket->alerted || docket->saved)
		return;
	docket->quiet = true;
	core->next_id--;
	renumber(core, docket->incident, HUSHED + ++engine_of(core)->serials);
}

void docket_unhush(struct core *core, struct docket *docket)
{
	if (docket->quiet)
		renumber(core, docket->incident, core->next_id++);
	docket->quiet = false;
	docket->news = true;
	docket_touch(core, docket);
}

static void judge(struct core *core, struct incident *incident)
{
	struct precedent precedent = precedent_of(incident);

	core->precedents.window_ms = core->config.history_window_ms;
	core->precedents.unrelated_limit = core->config.unrelated_jobs;
	precedents_add(&core->precedents, &precedent);
	verdict_make(incident, &core->precedents);
	summary_add_next(incident);
}

static bool is_seen_by_the_host(const struct event *event)
{
	return event->origin != ORIGIN_JOB;
}

/* Any user can print a dump. */
static bool is_credible(const struct incident *incident)
{
	const struct holder *culprit = incident_culprit(incident);

	return incident_first(incident, is_seen_by_the_host) ||
	       (culprit && culprit->identity.known &&
		(culprit->identity.uid == 0 || culprit->identity.container[0]));
}

/* Faults of unrelated jobs make the card suspect, and only the verdict knows that. */
static void degrade_suspect(struct core *core, struct docket *docket)
{
	struct incident *incident = docket->incident;
	struct card *card = core_card(core, incident->device);

	if (!card || incident->kind != EVENT_VM_FAULT || incident->blame != BLAME_CARD ||
	    docket->degrades_until_ms || incident->sealed || !is_credible(incident))
		return;
	incident->held = true;
	card_degrade(core, card, docket, core->now_ms + core->config.quiet_ms,
		     "unrelated jobs have faulted on it");
	judge(core, incident);
}

static bool is_news(const struct docket *docket)
{
	const struct incident *incident = docket->incident;

	return !docket->alerted || docket->news || incident->priority < docket->alerted_priority ||
	       (incident->state >= AW_STATE_FAILED && incident->state > docket->alerted_state &&
		incident_first(incident, event_is_grave));
}

static void alert(struct core *core, struct docket *docket)
{
	struct incident *incident = docket->incident;

	docket->alerted = true;
	docket->alerted_ms = core->now_ms;
	docket->alerted_total = incident_event_total(incident);
	docket->alerted_priority = incident->priority;
	docket->alerted_state = incident->state;
	incident->gravest_alert = MIN(incident->gravest_alert, incident->priority);
	ops_of(core)->alert(incident);
	for (int i = 0; i < incident->card_count; i++)
		card_incident_alerted(core_card(core, incident->cards[i]), incident->id);
}

static void tell(struct core *core, struct docket *docket)
{
	if (!docket->quiet) {
		judge(core, docket->incident);
		degrade_suspect(core, docket);
		if (is_news(docket))
			alert(core, docket);
		else
			ops_of(core)->store(docket->incident);
	}
	docket->changed = docket->repeated = docket->news = false;
	docket->unsaved = true;
	docket->stored_ms = core->now_ms;
}

static void close_quiet(struct core *core)
{
	struct incident *incident;

	while ((incident = fold_close(&engine_of(core)->fold, core->now_ms))) {
		struct docket *docket = docket_of(core, incident);

		if (docket->changed || docket->repeated)
			tell(core, docket);
		if (docket->saved)
			ops_of(core)->close(incident);
		docket->incident = NULL;
		incident_free(incident);
	}
}

void dockets_keep(struct core *core)
{
	FOR_DOCKETS(docket, core, NULL) {
		if (!docket->unsaved || docket->quiet)
			continue;
		ops_of(core)->keep_open(
			docket->incident,
			&(struct progress){ docket->degrades_until_ms, docket->standing,
					    docket->clearing, docket->changed, docket->news,
					    docket->alerted, docket->alerted_priority,
					    docket->alerted_state, docket->alerted_total,
					    docket->opened_ms, docket->alerted_ms });
		docket->unsaved = false;
		docket->saved = true;
	}
}

struct docket *docket_reopen(struct core *core, struct incident *incident,
			     const struct progress *progress)
{
	struct docket *docket;

	if (!fold_reopen(&engine_of(core)->fold, incident))
		return NULL;
	docket = docket_of(core, NULL);
	*docket = (struct docket){ .incident = incident,
				   .degrades_until_ms = progress->degrades_until_ms,
				   .standing = progress->standing,
				   .clearing = progress->clearing,
				   .changed = progress->changed,
				   .news = progress->news,
				   .alerted = progress->alerted,
				   .alerted_priority = progress->alerted_priority,
				   .alerted_state = progress->alerted_state,
				   .alerted_total = progress->alerted_total,
				   .opened_ms = progress->opened_ms,
				   .alerted_ms = progress->alerted_ms,
				   .changed_ms = core->now_ms,
				   .stored_ms = core->now_ms,
				   .listed = incident->event_count + incident->card_count,
				   .wants_scan = !progress->alerted && !incident->events[0].past,
				   .saved = true,
				   .reopened = incident->holder_count > 0 };
	incident->held = true;
	return docket;
}

static bool has_survivor(const struct incident *incident, pid_t pid)
{
	for (int i = 0; i < incident->survivor_count; i++)
		if (incident->survivors[i].pid == pid)
			return true;
	return false;
}

/* A rank that has lost its peer fails too, on a card that is well. */
static uint64_t cause_of(const struct core *core, const struct event *event)
{
	FOR_DOCKETS(docket, core, NULL)
		if (event_family(event) == FAMILY_JOB && !docket->quiet &&
		    has_survivor(docket->incident, event->pid))
			return docket->incident->id;
	return 0;
}

static struct docket *open_docket(struct core *core, struct incident *incident)
{
	struct docket *docket = docket_of(core, NULL);
	const struct event *first = &incident->events[0];

	*docket = (struct docket){ .incident = incident,
				   .opened_ms = core->now_ms,
				   .wants_scan = !first->past };
	docket->standing = event_is_about_the_watch(first) ||
			   (event_family(first) == FAMILY_NOTICE && first->kind != EVENT_ECC &&
			    incident->card_count > 0);
	incident->cause = cause_of(core, first);
	incident->id = core->next_id++;
	incident->held = true;
	incident->in_maintenance = core->maintenance && incident->card_count > 0;
	flood_note_opening(core, incident);
	for (int i = 0; i < incident->card_count; i++)
		ops_of(core)->list_holders(core_card(core, incident->cards[i]));
	return docket;
}

static bool is_first_of_the_host(const struct incident *incident, const struct event *event)
{
	const struct event *first = incident_first(incident, event_is_of_the_host);

	return first && event_repeats(first, event);
}

struct docket *docket_take(struct core *core, const struct event *event, const bdf_t *cards,
			   int card_count)
{
	struct fold *fold = &engine_of(core)->fold;
	struct incident *incident;
	struct docket *docket;

	fold->gap_ms = core->config.incident_gap_ms;
	if (fold->count == FOLD_OPEN_MAX)
		close_quiet(core);
	incident = fold_event(fold, event, cards, card_count);
	if (!incident)
		return NULL;
	docket = incident->id ? docket_of(core, incident) : open_docket(core, incident);
	if (docket->listed == incident->event_count + incident->card_count) {
		docket->repeated = true;
		return docket;
	}
	docket->listed = incident->event_count + incident->card_count;
	witnesses_gather(core, incident);
	docket_touch(core, docket);
	/* A dead card's incident can get no graver, yet a host that stalls after it is news. */
	if (!event->past && is_first_of_the_host(incident, event))
		docket_unhush(core, docket);
	return docket;
}

static bool is_latched(const struct core *core, const struct incident *incident)
{
	for (int i = 0; i < incident->card_count; i++) {
		enum aw_state state = core_card(core, incident->cards[i])->state;

		if (state == AW_STATE_RECOVERING || state >= AW_STATE_FAILED)
			return true;
	}
	return false;
}

void docket_all_clear(const struct core *core, struct docket *docket)
{
	struct incident *incident = docket->incident;
	bool warning =
		!incident_first(incident, event_is_grave) && incident->kind != EVENT_VM_FAULT;

	docket->degrades_until_ms = 0;
	docket->standing = docket->clearing = false;
	if (!warning || incident->over || is_latched(core, incident))
		return;
	incident->over = true;
	docket->news = true;
	docket_touch(core, docket);
}

/* A fence that waits for the kernel's recovery to reach the card. */
static bool awaits_fence(const struct core *core, const struct incident *incident)
{
	const struct card *card = core_card(core, incident->device);

	return card && card->fence == FENCE_UNTOUCHED && card->state == AW_STATE_FAILED;
}

static bool awaits_more(const struct core *core, const struct docket *docket)
{
	const struct incident *incident = docket->incident;

	if (contain_stage(core, incident) > STAGE_FAULTED)
		return true;
	if (docket->alerted || incident->kind == EVENT_RECOVERY)
		return false;
	if (docket->reopened)
		return true;
	if (awaits_fence(core, incident))
		return true;
	for (int i = 0; i < incident->holder_count; i++)
		if (!incident->holders[i].identity.known && !incident->holders[i].exited)
			return true;
	return event_family(&incident->events[0]) == FAMILY_JOB ||
	       (docket->wants_scan && incident->holder_count == 0 && incident->card &&
		core->now_ms - docket->opened_ms < ALERT_HOLD_MS / 4);
}

static void take_scan(const struct core *core, struct docket *docket)
{
	struct incident *incident = docket->incident;

	if (engine_of(core)->scanned_ms[incident_vendor(incident)] < docket->opened_ms)
		return;
	if (docket->reopened && witnesses_find_again(core, incident))
		docket_touch(core, docket);
	if (docket->wants_scan && witnesses_gather(core, incident))
		docket_touch(core, docket);
	docket->wants_scan = docket->reopened = false;
}

/* The vendor's own word that the card is unwell keeps it degraded past the quiet period. */
static bool vendor_still_warns(const struct core *core, const struct incident *incident)
{
	const struct card *card = core_card(core, incident->device);
	struct reading health = card ? card_reading(card, METRIC_HEALTH) : (struct reading){ 0 };

	return incident->events[0].origin == ORIGIN_VENDOR && health.known && health.value > 0;
}

void docket_end_warning(const struct core *core, struct docket *docket)
{
	if (vendor_still_warns(core, docket->incident))
		docket->clearing = true;
	else
		docket_all_clear(core, docket);
}

static void docket_tick(struct core *core, struct docket *docket)
{
	struct incident *incident = docket->incident;
	/* A fault that goes on for hours is written ever more rarely. */
	int64_t repeats_ms = MAX(REPEATS_MS, (docket->stored_ms - docket->opened_ms) / 2);
	bool flooded = flood_goes_on(core, docket);

	take_scan(core, docket);
	stalls_tick(core, docket);
	if (docket->clearing)
		docket_end_warning(core, docket);
	if (docket->degrades_until_ms && docket->degrades_until_ms <= core->now_ms) {
		if (vendor_still_warns(core, incident))
			docket->degrades_until_ms = core->now_ms + core->config.quiet_ms;
		else
			docket_all_clear(core, docket);
	}
	if (docket->changed ? core->now_ms - docket->changed_ms >= ALERT_HOLD_MS ||
				      !awaits_more(core, docket)
			    : docket->repeated && core->now_ms - docket->stored_ms >= repeats_ms)
		tell(core, docket);
	incident->sealed = incident->sealed || (incident->over && !docket->changed);
	incident->held = flooded || incident_is_stalled(incident) || docket->changed ||
			 docket->standing || docket->degrades_until_ms ||
			 contain_stage(core, incident) != STAGE_NONE ||
			 (!incident->sealed && incident_first(incident, event_is_grave) &&
			  is_latched(core, incident));
}

void dockets_tick(struct core *core)
{
	FOR_DOCKETS(docket, core, NULL)
		docket_tick(core, docket);
	close_quiet(core);
}

void dockets_flush(struct core *core)
{
	FOR_DOCKETS(docket, core, NULL)
		if (docket->changed || docket->repeated)
			tell(core, docket);
}

void core_each_gap(const struct core *core, event_sink *each, void *data)
{
	FOR_DOCKETS(docket, core, NULL)
		if (docket->standing && event_is_about_the_watch(&docket->incident->events[0]))
			each(data, &docket->incident->events[0]);
}

void core_file(struct core *core, struct incident *incident)
{
	incident->id = core->next_id++;
	if (incident->wall_ms == TIME_UNKNOWN)
		incident->wall_ms = core->wall_ms;
	if (!strstr(incident->summary, " Next: "))
		summary_add_next(incident);
	incident->gravest_alert = incident->priority;
	ops_of(core)->alert(incident);
	incident_free(incident);
}
