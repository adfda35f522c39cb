// SPDX-License-Identifier: GPL-2.0-only
/* Ends the processes that hold the memory of a failed card, or that the kernel names for a fault.
 */
#include "core/contain/contain.h"

/* Holders are chosen from a scan made after the failure. If none comes, the last one serves. */
#define SCAN_WAIT_MS SECOND_MS
#define SCAN_GIVE_UP_MS (30 * SECOND_MS)
/* A process that is ended cannot be asked who it is. */
#define IDENTITY_WAIT_MS SECOND_MS

void contain_holders(struct core *core, struct card *card, unsigned int chips)
{
	struct card_private *priv = card_priv(card);

	/* What was only observed of them is now to be done. */
	for (struct process *process = core->processes; process; process = process->next)
		if (process_priv(process)->stage == STAGE_DONE &&
		    process_priv(process)->ended_for == card && !process_priv(process)->stuck)
			process_priv(process)->stage = STAGE_NONE;
	priv->ending |= chips;
	priv->chosen_in = 0;
	priv->ending_since_ms = priv->repair.failed_ms = core->now_ms;

	ops_of(core)->list_holders(card);
}

static void enter(const struct core *core, struct process_private *priv, enum signal_stage stage,
		  int64_t wait_ms)
{
	priv->stage = stage;
	priv->stage_ms = core->now_ms;
	priv->due_ms = core->now_ms + wait_ms;
}

void contain_faulted(struct core *core, struct open_incident *open, pid_t pid,
		     const struct card *card)
{
	struct process_private *priv = process_priv(core_process(core, pid));

	if (!priv || priv->process.exited || priv->stage != STAGE_NONE)
		return;
	heat_pause_resume(core, &priv->process);
	enter(core, priv, STAGE_FAULTED, core->config.fault_grace_ms);
	priv->own_fault = true;
	priv->faulted_on = card;
	priv->incident = open->incident->id;
}

/* card is the one that has failed. */
static void contain_process(struct core *core, struct process *process, const struct card *card)
{
	struct process_private *priv = process_priv(process);
	uint64_t incident = card_state(card)->failure;

	if (priv->stage > STAGE_FAULTED &&
	    (priv->stage != STAGE_DONE || priv->incident == incident))
		return;
	heat_pause_resume(core, process);
	enter(core, priv, STAGE_CHOSEN, 0);
	priv->own_fault = false;
	priv->ended_for = card;
	priv->incident = incident;
}

void contain_holder(struct core *core, struct process *process, const struct card *card)
{
	contain_process(core, process, card);
	process_priv(process)->drains = card;
}

void contain_hurry(struct core *core, const struct card *card)
{
	for (struct process *process = core->processes; process; process = process->next) {
		struct process_private *priv = process_priv(process);

		if (priv->drains == card && priv->stage == STAGE_TERMINATED)
			priv->due_ms = MIN(priv->due_ms, core->now_ms);
	}
}

/* A card that is being contained, other than this one, on which the process has memory. */
static const struct card *other_failed_card(const struct core *core, const struct process *process,
					    const struct card *card)
{
	for (int i = 0; i < process->holding_count; i++) {
		const struct holding *holding = &process->holdings[i];
		const struct card *other = core_card(core, holding->device);

		if (other != card && holding->bytes > 0 &&
		    card_state(other)->contained >> holding->chip & 1)
			return other;
	}
	return NULL;
}

void contain_cancel(struct core *core, struct card *card)
{
	for (struct process *process = core->processes; process; process = process->next) {
		struct process_private *priv = process_priv(process);
		const struct card *other;

		if (priv->ended_for != card && priv->drains != card)
			continue;
		other = other_failed_card(core, process, card);
		priv->ended_for = priv->drains = other;
		if (!other && !priv->own_fault &&
		    (priv->stage == STAGE_CHOSEN || priv->stage == STAGE_TERMINATED))
			priv->stage = STAGE_NONE;
	}
	card_priv(card)->ending = 0;
}

static void survivors_find(struct core *core, struct open_incident *open, const struct card *card)
{
	for (struct process *process = core->processes; process; process = process->next) {
		const struct holding *holding = surviving_rank(core, open->incident, card, process);

		if (!holding ||
		    !incident_add_survivor(open->incident,
					   &(struct holder){ process->serial, process->pid,
							     process->identity, *holding }))
			continue;
		incident_touch(core, open);
		if (core->config.end_job && !card_is_assigned(card) &&
		    core->now_ms - holding->time_ms <= core->config.holder_age_ms)
			contain_process(core, process, card);
	}
}

static void choose_holders(struct core *core, struct card_private *priv)
{
	struct open_incident *open = incident_by_id(core, priv->state.failure);

	for (struct process *process = core->processes; process; process = process->next) {
		for (int i = 0; i < process->holding_count && !process->exited; i++) {
			const struct holding *holding = &process->holdings[i];
			bool fresh = holding->time_ms >=
				     priv->ending_since_ms - core->config.holder_age_ms;

			if (holding->device != priv->card.place.device ||
			    !(priv->ending >> holding->chip & 1) || holding->bytes == 0)
				continue;
			if (open && context_add_holder(open->incident, process, holding))
				incident_touch(core, open);
			if (!fresh)
				continue;
			contain_holder(core, process, &priv->card);
			late_jobs_note_ended(&priv->card, process);
		}
	}
	if (open)
		survivors_find(core, open, &priv->card);
}

static void take_result(struct core *core, struct process_private *priv, enum action_kind action,
			enum action_result result, const char *detail)
{
	const struct process *process = &priv->process;
	struct open_incident *open = incident_by_id(core, priv->incident);

	priv->signalled = priv->signalled || result == RESULT_DONE;
	if (result == RESULT_PENDING) {
		priv->due_ms = core->now_ms + core->config.kill_grace_ms;
		return;
	}
	incident_record(core, open, (struct action){ action, result, BDF_NONE, process->pid },
			detail);
	if (open && priv->own_fault && action == ACTION_SIGTERM && result == RESULT_DONE)
		incident_unsuppress(core, open);
	if (result != RESULT_DONE)
		enter(core, priv, STAGE_DONE, 0);
	else
		enter(core, priv, action == ACTION_SIGTERM ? STAGE_TERMINATED : STAGE_KILLED,
		      core->config.kill_grace_ms);
}

static void send(struct core *core, struct process_private *priv, enum action_kind action)
{
	const char *protected = protection(core, &priv->process);
	const char *why_not =
		why_no_action(core, !priv->own_fault				  ? priv->ended_for
				    : core_in_maintenance(core, priv->faulted_on) ? priv->faulted_on
										  : NULL);
	struct signal_result sent = { protected ? RESULT_FAILED : RESULT_OBSERVED,
				      protected ?: why_not };

	if (!sent.detail)
		sent = ops_of(core)->signal(&priv->process, action, priv->own_fault);
	take_result(core, priv, action, sent.result, sent.detail ?: "");
}

/* It may have let go since it was chosen, and the kernel can name a process that never had any. */
static bool has_memory_at_stake(const struct process_private *priv)
{
	const struct card *card = priv->own_fault ? priv->faulted_on : priv->drains;

	for (int i = 0; i < priv->process.holding_count; i++) {
		const struct holding *holding = &priv->process.holdings[i];

		if (holding->bytes > 0 && (!card || card->place.device == holding->device))
			return true;
	}
	return false;
}

static void terminate(struct core *core, struct process_private *priv)
{
	const struct process *process = &priv->process;
	int64_t waited_ms = core->now_ms - priv->stage_ms;
	int64_t patience_ms = may_be_protected(core, process) ? SCAN_GIVE_UP_MS : IDENTITY_WAIT_MS;

	if (!has_memory_at_stake(priv))
		priv->stage = STAGE_NONE;
	else if (process->confirmed && (process->identity.known || waited_ms >= patience_ms))
		send(core, priv, ACTION_SIGTERM);
	else if (waited_ms >= SCAN_GIVE_UP_MS)
		take_result(core, priv, ACTION_SIGTERM, RESULT_FAILED,
			    _("cannot be sure that this pid is still the holder"));
}

static void give_up(struct core *core, struct process_private *priv)
{
	struct open_incident *open = incident_by_id(core, priv->incident);

	priv->stuck = true;
	take_result(core, priv, ACTION_SIGKILL, RESULT_FAILED, _("it is stuck in the kernel"));
	if (!open)
		return;
	open->incident->unkillable = priv->process.pid;
	incident_unsuppress(core, open);
}

static void note_ended(const struct core *core, struct process_private *priv)
{
	struct open_incident *open = incident_by_id(core, priv->incident);
	struct action *action =
		open ? incident_action(open->incident, ACTION_SIGTERM, BDF_NONE, priv->process.pid)
		     : NULL;

	priv->stage = STAGE_NONE;
	if (!action)
		return;
	action->ended = true;
	incident_touch(core, open);
}

static void advance(struct core *core, struct process_private *priv)
{
	if (priv->process.exited)
		note_ended(core, priv);
	else if (priv->stage == STAGE_DONE || core->now_ms < priv->due_ms)
		return;
	else if (priv->stage == STAGE_KILLED)
		give_up(core, priv);
	else if (priv->stage == STAGE_TERMINATED && has_memory_at_stake(priv))
		send(core, priv, ACTION_SIGKILL);
	else if (priv->stage == STAGE_TERMINATED)
		enter(core, priv, STAGE_DONE, 0);
	else
		terminate(core, priv);
}

void contain_tick(struct core *core)
{
	for (int i = 0; i < core->card_count; i++) {
		struct card_private *priv = card_priv(core->cards[i]);
		int64_t waited_ms = core->now_ms - priv->ending_since_ms;
		bool scanned = core_priv(core)->scanned_ms[priv->card.place.vendor] >=
			       priv->ending_since_ms;

		if (priv->ending && (scanned || waited_ms >= SCAN_WAIT_MS) &&
		    priv->chosen_in != core_priv(core)->scans + 1) {
			priv->chosen_in = core_priv(core)->scans + 1;
			choose_holders(core, priv);
		}
		if (scanned || waited_ms >= SCAN_GIVE_UP_MS)
			priv->ending = 0;
	}
	for (struct process *process = core->processes; process; process = process->next)
		if (process_priv(process)->stage != STAGE_NONE)
			advance(core, process_priv(process));
}
