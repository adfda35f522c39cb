// SPDX-License-Identifier: GPL-2.0-only
/* The copy that an incident keeps of its card and holders. */
#include "core/incident/incident.h"

/* A process that let go of its memory this shortly before the fault may have died with it. */
#define LATELY_MS (5 * SECOND_MS)

bool context_add_holder(struct incident *incident, const struct process *process,
			const struct holding *holding)
{
	struct holder holder = { process->serial, process->pid, process->identity, *holding,
				 process->exited };

	for (int i = 0; i < incident->holder_count; i++) {
		struct holder *known = &incident->holders[i];

		if (!known->serial && !known->exited && known->pid == process->pid)
			known->serial = process->serial;
		if (known->serial == process->serial &&
		    (holding->device == BDF_NONE || (known->holding.device == holding->device &&
						     known->holding.chip == holding->chip)))
			return false;
	}
	holder.holding.bytes = holding->held_bytes;
	return incident_add_holder(incident, &holder);
}

static bool is_named(const struct incident *incident, const struct process *process)
{
	for (int i = 0; i < incident->event_count; i++)
		if (incident->events[i].pid == process->pid)
			return true;
	return false;
}

/* Of a Duo, only the chip that the first cause names, while the other is well. */
static bool is_on_site(const struct core *core, const struct incident *incident,
		       const struct holding *holding)
{
	const struct card *card = core_card(core, holding->device);
	int chip = card && incident->events[0].origin != ORIGIN_JOB
			   ? card_chip_of(card, &incident->events[0])
			   : -1;

	return incident_has_card(incident, holding->device) && (chip < 0 || chip == holding->chip);
}

static bool gather_process(const struct core *core, struct incident *incident,
			   const struct process *process, bool named)
{
	bool added = false;

	for (int i = 0; i < process->holding_count; i++) {
		const struct holding *holding = &process->holdings[i];
		bool lately =
			holding->bytes > 0 ||
			holding->held_ms >= incident->first_ms - LATELY_MS - core->config.sample_ms;

		if (holding->held_bytes > 0 && (named || lately) &&
		    (incident->card_count == 0 ? named : is_on_site(core, incident, holding)))
			added = context_add_holder(incident, process, holding) || added;
	}
	if (named)
		added = context_add_holder(incident, process,
					   &(struct holding){ .device = BDF_NONE }) ||
			added;
	return added;
}

static void copy_card(const struct core *core, struct incident *incident)
{
	const struct card *card = core_card(core, incident->device);

	if (!card || incident->card)
		return;
	incident->card = malloc(sizeof(*card));
	if (!incident->card)
		return;
	memcpy(incident->card, card, sizeof(*card));
	incident->state = card->state;
	incident->hot_from = card_hot_from(core, card);
	if (bmc_is_fresh(&core->bmc, core->now_ms))
		incident->bmc = core->bmc;
	incident->bmc_evidence =
		bmc_evidence_of(&core->bmc, &card_priv(card)->cooling, core->now_ms);
}

/* A job that died with the fault has freed its memory by now. What counts is the moment before. */
static void rewind_memory(struct incident *incident)
{
	const struct holder *holder = incident_culprit(incident) ?: incident->holders;
	const struct holding *holding = holder ? &holder->holding : NULL;
	struct reading *used;
	struct series *past;

	if (!holding || holding->device != incident->device ||
	    (!holder->exited && holding->held_ms == holding->time_ms))
		return;
	used = &incident->card->chips[holding->chip].readings[METRIC_MEMORY_USED];
	past = &incident->card->chips[holding->chip].past[METRIC_MEMORY_USED];
	if (!used->known)
		return;
	series_cut(past, holding->held_ms);
	used->value = MAX(MAX(used->value, series_at(past, past->count - 1) * MIB),
			  (int64_t)holding->bytes);
	series_add(past, holding->held_ms, (int32_t)(used->value / MIB));
}

bool context_gather(const struct core *core, struct incident *incident)
{
	const struct event *first = &incident->events[0];
	/* A job's own fault is no business of the card's other holders. */
	bool job_only = first->kind == EVENT_FENCED_CARD_USED ||
			(first->kind != EVENT_DEVICE_OOM && event_family(first) == FAMILY_JOB &&
			 first->pid > 0);
	bool added = false, had_card = incident->card;

	copy_card(core, incident);
	for (const struct process *process = core->processes; process; process = process->next) {
		bool named =
			is_named(incident, process) && core_process(core, process->pid) == process;

		if (named || !job_only)
			added = gather_process(core, incident, process, named) || added;
	}
	if (incident->card && !had_card && event_family(first) != FAMILY_NOTICE)
		rewind_memory(incident);
	return added;
}

void context_update_holder(const struct core *core, const struct process *process)
{
	FOR_EACH_OPEN(open, core, NULL) {
		for (int i = 0; i < open->incident->holder_count; i++) {
			struct holder *holder = &open->incident->holders[i];

			if (holder->serial != process->serial)
				continue;
			holder->identity = process->identity;
			holder->exited = process->exited;
			open->repeated = true;
		}
	}
}

static bool find_again(const struct core *core, struct incident *incident, struct holder *holder)
{
	const struct process *process = core_process(core, holder->pid);
	struct action *action = incident_action(incident, ACTION_SIGTERM, BDF_NONE, holder->pid);

	if (holder->serial || (holder->exited && (!action || action->ended)))
		return false;
	if (process && !process->exited && !holder->exited) {
		holder->serial = process->serial;
		return false;
	}
	holder->exited = true;
	if (action)
		action->ended = true;
	return true;
}

bool context_find_holders(const struct core *core, struct incident *incident)
{
	bool ended = false;

	for (int i = 0; i < incident->holder_count; i++)
		ended = find_again(core, incident, &incident->holders[i]) || ended;
	return ended;
}
