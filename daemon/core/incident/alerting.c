// SPDX-License-Identifier: GPL-2.0-only
/* Open incidents: when each is stored, alerted and closed. */
#include "core/incident/incident.h"
#include "core/verdict/verdict.h"
#include "model/fault_codes/mcu.h"

/* An alert waits this long to say how it ended, or to take in the job's own account. */
#define ALERT_HOLD_MS (2 * SECOND_MS)
/* The least time between two writes of an incident that has only counted repeats. */
#define REPEATS_MS (2 * SECOND_MS)

/* With NULL, a free one. There is one for each place in the correlator. */
static struct open_incident *open_incident_of(struct core *core, const struct incident *incident)
{
	struct open_incident *open = core_priv(core)->open_incidents;

	while (open->incident != incident)
		open++;
	core_priv(core)->open_end =
		MAX(core_priv(core)->open_end, (int)(open - core_priv(core)->open_incidents) + 1);
	return open;
}

static void judge(struct core *core, struct incident *incident)
{
	struct recent_fault recent_fault = recent_fault_of(incident);

	core->recent_faults.window_ms = core->config.history_window_ms;
	core->recent_faults.unrelated_limit = core->config.unrelated_jobs;
	recent_faults_add(&core->recent_faults, &recent_fault);
	verdict_make(incident, &core->recent_faults);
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
static void degrade_suspect(struct core *core, struct open_incident *open)
{
	struct incident *incident = open->incident;
	struct card *card = core_card(core, incident->device);

	if (!card || incident->kind != EVENT_VM_FAULT || incident->blame != BLAME_CARD ||
	    open->progress.degrades_until_ms || incident->sealed || !is_credible(incident))
		return;
	incident->held = true;
	card_degrade(core, card, open, core->now_ms + core->config.quiet_ms,
		     _("unrelated jobs have faulted on it"));
	judge(core, incident);
}

static bool is_news(const struct open_incident *open)
{
	const struct incident *incident = open->incident;

	return !open->progress.alerted || open->progress.news ||
	       incident->priority < open->progress.alerted_priority ||
	       (incident->state >= AW_STATE_FAILED &&
		incident->state > open->progress.alerted_state &&
		incident_first(incident, event_is_card_failure));
}

static void alert(struct core *core, struct open_incident *open)
{
	struct incident *incident = open->incident;

	open->progress.alerted = true;
	open->progress.alerted_ms = core->now_ms;
	open->progress.alerted_total = incident_event_total(incident);
	open->progress.alerted_priority = incident->priority;
	open->progress.alerted_state = incident->state;
	incident->worst_alert = MIN(incident->worst_alert, incident->priority);
	ops_of(core)->alert(incident);
	for (int i = 0; i < incident->card_count; i++)
		card_incident_alerted(core_card(core, incident->cards[i]), incident->id);
}

static void report(struct core *core, struct open_incident *open)
{
	if (!open->suppressed) {
		judge(core, open->incident);
		degrade_suspect(core, open);
		if (is_news(open))
			alert(core, open);
		else
			ops_of(core)->store(open->incident);
	}
	open->progress.changed = open->repeated = open->progress.news = false;
	open->unsaved = true;
	open->stored_ms = core->now_ms;
}

static void close_quiet(struct core *core)
{
	struct incident *incident;

	while ((incident = correlator_close(&core_priv(core)->correlator, core->now_ms))) {
		struct open_incident *open = open_incident_of(core, incident);

		if (open->progress.changed || open->repeated)
			report(core, open);
		if (open->saved)
			ops_of(core)->close(incident);
		open->incident = NULL;
		incident_free(incident);
	}
}

void incidents_save(struct core *core)
{
	FOR_EACH_OPEN(open, core, NULL) {
		if (!open->unsaved || open->suppressed)
			continue;
		ops_of(core)->keep_open(open->incident, &open->progress);
		open->unsaved = false;
		open->saved = true;
	}
}

struct open_incident *incident_reopen(struct core *core, struct incident *incident,
				      const struct progress *progress)
{
	struct open_incident *open;

	if (!correlator_reopen(&core_priv(core)->correlator, incident))
		return NULL;
	open = open_incident_of(core, NULL);
	*open = (struct open_incident){ .incident = incident,
					.progress = *progress,
					.changed_ms = core->now_ms,
					.stored_ms = core->now_ms,
					.listed = incident->event_count + incident->card_count,
					.wants_scan =
						!progress->alerted && !incident->events[0].past,
					.saved = true,
					.reopened = incident->holder_count > 0 };
	incident->held = true;
	return open;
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
	FOR_EACH_OPEN(open, core, NULL)
		if (event_family(event) == FAMILY_JOB && !open->suppressed &&
		    has_survivor(open->incident, event->pid))
			return open->incident->id;
	return 0;
}

static struct open_incident *begin_incident(struct core *core, struct incident *incident)
{
	struct open_incident *open = open_incident_of(core, NULL);
	const struct event *first = &incident->events[0];

	*open = (struct open_incident){ .incident = incident,
					.progress.opened_ms = core->now_ms,
					.wants_scan = !first->past };
	open->progress.awaits_all_clear = event_is_about_the_watch(first) ||
					  (event_family(first) == FAMILY_NOTICE &&
					   first->kind != EVENT_ECC && incident->card_count > 0);
	incident->cause = cause_of(core, first);
	incident->id = core->next_id++;
	incident->held = true;
	incident->in_maintenance = all_in_maintenance(core, incident);
	flood_note_opening(core, incident);
	for (int i = 0; i < incident->card_count; i++)
		ops_of(core)->list_holders(core_card(core, incident->cards[i]));
	return open;
}

static bool is_first_of_the_host(const struct incident *incident, const struct event *event)
{
	const struct event *first = incident_first(incident, event_is_of_the_host);

	return first && event_repeats(first, event);
}

struct open_incident *incident_take(struct core *core, const struct event *event,
				    const bdf_t *cards, int card_count)
{
	struct correlator *correlator = &core_priv(core)->correlator;
	struct incident *incident;
	struct open_incident *open;

	correlator->gap_ms = core->config.incident_gap_ms;
	if (correlator->count == OPEN_INCIDENTS_MAX)
		close_quiet(core);
	incident = correlate_event(correlator, event, cards, card_count);
	if (!incident)
		return NULL;
	open = incident->id ? open_incident_of(core, incident) : begin_incident(core, incident);
	if (open->listed == incident->event_count + incident->card_count) {
		open->repeated = true;
		return open;
	}
	open->listed = incident->event_count + incident->card_count;
	/* A fault of a shared port may have reached a card that is in service. */
	if (incident->card_count > 1 && !all_in_maintenance(core, incident))
		incident->in_maintenance = false;
	context_gather(core, incident);
	incident_touch(core, open);
	/* A dead card's incident can get no more severe, yet its cause, or a stall after it, is
	 * news. */
	if (!event->past &&
	    (is_first_of_the_host(incident, event) || event_is_black_box_reason(event)))
		incident_unsuppress(core, open);
	return open;
}

void incident_fail_card(struct core *core, struct card *card, const struct event *verdict)
{
	if (!card_is_assigned(card))
		card_fail(core, card, incident_take(core, verdict, &card->place.device, 1), verdict,
			  AW_STATE_FAILED);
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

void incident_all_clear(const struct core *core, struct open_incident *open)
{
	struct incident *incident = open->incident;
	bool warning = !incident_first(incident, event_is_card_failure) &&
		       incident->kind != EVENT_VM_FAULT;

	open->progress.degrades_until_ms = 0;
	open->progress.awaits_all_clear = open->progress.clearing = false;
	if (!warning || incident->over || is_latched(core, incident))
		return;
	incident->over = true;
	open->progress.news = true;
	incident_touch(core, open);
}

/* A fence that waits for the kernel's recovery to reach the card. */
static bool awaits_fence(const struct core *core, const struct incident *incident)
{
	const struct card *card = core_card(core, incident->device);

	return card && card->fence == FENCE_UNTOUCHED && card->state == AW_STATE_FAILED;
}

enum signal_stage incident_signal_stage(const struct core *core, const struct incident *incident)
{
	enum signal_stage stage = STAGE_NONE;

	for (int i = 0; i < incident->action_count; i++)
		if (incident->actions[i].result == RESULT_PENDING)
			return STAGE_CHOSEN;
	for (int i = 0; i < core->card_count; i++)
		if (card_priv(core->cards[i])->ending &&
		    card_state(core->cards[i])->failure == incident->id)
			return STAGE_CHOSEN;
	for (const struct process *process = core->processes; process; process = process->next)
		if (process_priv(process)->incident == incident->id &&
		    process_priv(process)->stage != STAGE_DONE)
			stage = MAX(stage, process_priv(process)->stage);
	return stage;
}

static bool awaits_more(const struct core *core, const struct open_incident *open)
{
	const struct incident *incident = open->incident;

	if (incident_signal_stage(core, incident) > STAGE_FAULTED)
		return true;
	if (open->progress.alerted || incident->kind == EVENT_REPAIR)
		return false;
	if (open->reopened)
		return true;
	if (awaits_fence(core, incident))
		return true;
	for (int i = 0; i < incident->holder_count; i++)
		if (!incident->holders[i].identity.known && !incident->holders[i].exited)
			return true;
	return event_family(&incident->events[0]) == FAMILY_JOB ||
	       (open->wants_scan && incident->holder_count == 0 && incident->card &&
		core->now_ms - open->progress.opened_ms < ALERT_HOLD_MS / 4);
}

static void take_scan(const struct core *core, struct open_incident *open)
{
	struct incident *incident = open->incident;

	if (core_priv(core)->scanned_ms[incident_vendor(incident)] < open->progress.opened_ms)
		return;
	if (open->reopened && context_find_holders(core, incident))
		incident_touch(core, open);
	if (open->wants_scan && context_gather(core, incident))
		incident_touch(core, open);
	open->wants_scan = open->reopened = false;
}

/* The vendor's own word that the card is unwell keeps it degraded past the quiet period. */
static bool vendor_still_warns(const struct core *core, const struct incident *incident)
{
	const struct card *card = core_card(core, incident->device);
	struct reading health = card ? card_reading(card, METRIC_HEALTH) : (struct reading){ 0 };

	if (card && incident_first(incident, event_is_mcu_code) &&
	    mcu_code_event((uint32_t)card_reading(card, METRIC_MCU_CODE).value).effect ==
		    EFFECT_DEGRADED)
		return true;
	return incident->events[0].origin == ORIGIN_VENDOR && health.known && health.value > 0;
}

void incident_end_warning(const struct core *core, struct open_incident *open)
{
	if (vendor_still_warns(core, open->incident))
		open->progress.clearing = true;
	else
		incident_all_clear(core, open);
}

static void incident_tick(struct core *core, struct open_incident *open)
{
	struct incident *incident = open->incident;
	/* A fault that goes on for hours is written ever more rarely. */
	int64_t repeats_ms = MAX(REPEATS_MS, (open->stored_ms - open->progress.opened_ms) / 2);
	bool flooded = flood_goes_on(core, open), job_is_stuck = stuck_job_goes_on(core, open);

	take_scan(core, open);
	stalls_tick(core, open);
	if (open->progress.clearing)
		incident_end_warning(core, open);
	if (open->progress.degrades_until_ms && open->progress.degrades_until_ms <= core->now_ms) {
		if (vendor_still_warns(core, incident))
			open->progress.degrades_until_ms = core->now_ms + core->config.quiet_ms;
		else
			incident_all_clear(core, open);
	}
	if (open->progress.changed
		    ? core->now_ms - open->changed_ms >= ALERT_HOLD_MS || !awaits_more(core, open)
		    : open->repeated && core->now_ms - open->stored_ms >= repeats_ms)
		report(core, open);
	incident->sealed = incident->sealed || (incident->over && !open->progress.changed);
	incident->held = flooded || job_is_stuck || incident_is_stalled(incident) ||
			 open->progress.changed || open->progress.awaits_all_clear ||
			 open->progress.degrades_until_ms ||
			 incident_signal_stage(core, incident) != STAGE_NONE ||
			 (!incident->sealed && incident_first(incident, event_is_card_failure) &&
			  is_latched(core, incident));
}

void incidents_tick(struct core *core)
{
	FOR_EACH_OPEN(open, core, NULL)
		incident_tick(core, open);
	close_quiet(core);
}

void incidents_flush(struct core *core)
{
	FOR_EACH_OPEN(open, core, NULL)
		if (open->progress.changed || open->repeated)
			report(core, open);
}

void core_each_gap(const struct core *core, event_sink *each, void *data)
{
	FOR_EACH_OPEN(open, core, NULL)
		if (open->progress.awaits_all_clear &&
		    event_is_about_the_watch(&open->incident->events[0]))
			each(data, &open->incident->events[0]);
}

void core_file(struct core *core, struct incident *incident)
{
	incident->id = core->next_id++;
	if (incident->wall_ms == TIME_UNKNOWN)
		incident->wall_ms = core->wall_ms;
	if (!incident->names_next_step)
		summary_add_next(incident);
	incident->worst_alert = incident->priority;
	ops_of(core)->alert(incident);
	incident_free(incident);
}
