// SPDX-License-Identifier: GPL-2.0-only
/* Jobs that come to a card while it is out of service. */
#include "core/contain/contain.h"

static bool chip_is_out(const struct card *card, int chip)
{
	return card->fenced || chip_is_down(card, chip);
}

/* FNV-1a, and never 0. */
static uint32_t digest(const char *text)
{
	uint32_t hash = 2166136261U;

	for (; *text; text++)
		hash = (hash ^ (unsigned char)*text) * 16777619U;
	return hash ?: 1;
}

/* What stays the same when a container restarts in place; 0 outside containers. */
static uint32_t container_key(const struct identity *identity)
{
	if (identity->pod[0])
		return digest(identity->pod) ^ digest(identity->pod_namespace) << 1;
	if (identity->container_name[0])
		return digest(identity->container_name);
	return identity->container[0] ? digest(identity->container) : 0;
}

/* What stays the same when it is made anew, too. */
static uint32_t workload_key(const struct identity *identity)
{
	return digest(identity->image[0] ? identity->image : identity->comm);
}

static bool has_key(const uint32_t *keys, uint32_t key)
{
	for (int i = 0; i < LATE_JOBS_MAX && key; i++)
		if (keys[i] == key)
			return true;
	return false;
}

/* False if it is there already, or there is no room. */
static bool add_key(uint32_t *keys, uint32_t key)
{
	for (int i = 0; i < LATE_JOBS_MAX && !has_key(keys, key); i++)
		if (!keys[i]) {
			keys[i] = key;
			return true;
		}
	return false;
}

static bool runs_elsewhere(const struct core *core, uint32_t key)
{
	for (const struct process *each = core->processes; each; each = each->next)
		if (container_key(&each->identity) == key &&
		    holding_where(core, each, chip_is_out, false))
			return true;
	return false;
}

static bool has_memory_where_out(const struct process *process, const struct card *card)
{
	for (int i = 0; i < process->holding_count; i++)
		if (process->holdings[i].device == card->place.device &&
		    process->holdings[i].peak > 0 && chip_is_out(card, process->holdings[i].chip))
			return true;
	return false;
}

/* A runtime usually gives up on a fenced card before it gets any memory. */
static bool gave_up_on(const struct core *core, const struct process *process,
		       const struct card *card)
{
	uint32_t key = container_key(&process->identity);

	for (int i = 0; i < process->holding_count; i++)
		if (process->holdings[i].peak > 0)
			return false;
	return process->exited && process->vendor == card->place.vendor &&
	       has_key(card_priv(card)->late_jobs.ended, key) && !runs_elsewhere(core, key);
}

static void advise(struct notes *notes, const struct card *card, const struct identity *identity)
{
	if (identity->pod[0])
		notes_add(notes, NOTE_ADVICE,
			  _("Kubernetes restarts a container on the cards that its pod was given. "
			    "Run "
			    "kubectl cordon for this node, then kubectl delete pod -n %s %s"),
			  identity->pod_namespace[0] ? identity->pod_namespace : "default",
			  identity->pod);
	else if (identity->container[0])
		notes_add(notes, NOTE_ADVICE,
			  _("Docker restarts a container with the same devices. Run docker stop "
			    "%.12s, "
			    "and create it again with %s"),
			  identity->container, vendor_traits(card->place.vendor)->advice_steer);
	else
		notes_add(notes, NOTE_ADVICE, _("Stop the job, and start it again with %s"),
			  vendor_traits(card->place.vendor)->advice_steer);
	notes_add(notes, NOTE_ADVICE,
		  _("If GPUStack started it: edit the deployment, schedule it by hand onto other "
		    "cards, and delete the instance so that it is placed again."));
	notes_add(notes, NOTE_ADVICE,
		  _("To keep jobs off such a card in future, with no person: accelwardctl enable"));
}

static void report(struct core *core, struct card *card, const struct process *process, bool seen)
{
	struct event event =
		own_event(core, card, EVENT_FENCED_CARD_USED, seen ? "has_memory" : "gave_up");
	struct notes notes = { 0 };
	struct open_incident *open;
	char title[192];

	identity_title(process->pid, &process->identity, title, sizeof(title));
	if (seen)
		STR_SET(event.meaning,
			card->fenced ? _("a job started on it while it is fenced")
				     : _("a job started on it while it is out of service"));
	else
		STR_SET(event.meaning,
			card->fenced
				? _("a job seems to restart on it while it is fenced")
				: _("a job seems to restart on it while it is out of service"));
	STR_ADD(event.text,
		seen ? _("That is %s.") : _("That is %s, which ended before it got any memory."),
		title);
	STR_ADD(event.text,
		seen && core->config.reset && card_is_down(card) && !card->operator_fence.on
			? _(" It is not reported again. Only an automatic reset of the card ends "
			    "it, once, just before that.")
			: _(" It is not signalled, and not reported again."));
	event.pid = process->pid;
	STR_SET(event.comm, process->identity.comm);
	event.notes = &notes;
	advise(&notes, card, &process->identity);
	open = incident_take(core, &event, &card->place.device, 1);
	notes_clear(&notes);
	if (open) {
		open->progress.awaits_all_clear = false;
		open->incident->cause =
			card_is_down(card) ? card->incident : card->operator_fence.incident;
	}
	card_touch(card);
}

void late_jobs_note_ended(struct card *card, const struct process *process)
{
	add_key(card_priv(card)->late_jobs.ended, container_key(&process->identity));
}

bool late_job_can_be_ended(const struct core *core, const struct card *card,
			   const struct process *process)
{
	if (process->exited || process_priv(process)->stage > STAGE_FAULTED ||
	    (protection(core, process) && !may_be_protected(core, process)))
		return false;
	for (int i = 0; i < process->holding_count; i++) {
		const struct holding *holding = &process->holdings[i];

		if (holding->device == card->place.device && holding->bytes > 0 &&
		    (!chip_is_down(card, holding->chip) ||
		     core->now_ms - holding->time_ms > core->config.holder_age_ms))
			return false;
	}
	return true;
}

void late_jobs_tick(struct core *core, struct card *card)
{
	struct card_private *priv = card_priv(card);
	struct late_jobs *late_jobs = &priv->late_jobs;

	if (!card->fenced && !card_is_down(card)) {
		memset(late_jobs, 0, sizeof(*late_jobs));
		return;
	}
	/* Whoever the first listing shows was there before. */
	late_jobs->out_ms = late_jobs->out_ms ?: core->now_ms;
	if (!late_jobs->from_ms && !priv->ending &&
	    core_priv(core)->scanned_ms[card->place.vendor] >= late_jobs->out_ms)
		late_jobs->from_ms = core->now_ms;
	for (const struct process *each = core->processes; each && late_jobs->from_ms;
	     each = each->next) {
		bool seen = has_memory_where_out(each, card);

		if (process_priv(each)->first_ms > late_jobs->from_ms &&
		    (each->identity.known || each->exited) &&
		    (seen || gave_up_on(core, each, card)) && !protection(core, each) &&
		    add_key(late_jobs->told, workload_key(&each->identity)))
			report(core, card, each, seen);
	}
}
