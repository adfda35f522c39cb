// SPDX-License-Identifier: GPL-2.0-only
/* Ends the processes that hold the memory of a failed card, or that the kernel names for a fault.
 */
#include "core/private.h"

/* Holders are chosen from a scan made after the failure. If none comes, the last one serves. */
#define SCAN_WAIT_MS SECOND_MS
#define SCAN_GIVE_UP_MS (30 * SECOND_MS)
/* A process that is ended cannot be asked who it is. */
#define IDENTITY_WAIT_MS SECOND_MS

void contain_holders(struct core *core, struct card *card, unsigned int chips)
{
	struct watched *watched = watched_of(card);

	/* What was only observed of them is now to be done. */
	for (struct process *process = core->processes; process; process = process->next)
		if (tracked_of(process)->stage == STAGE_DONE &&
		    tracked_of(process)->ended_for == card && !tracked_of(process)->stuck)
			tracked_of(process)->stage = STAGE_NONE;
	watched->ending |= chips;
	watched->ending_since_ms = watched->ladder.failed_ms = core->now_ms;
	ladder_begin(core, card);
	ops_of(core)->list_holders(card);
}

static void enter(const struct core *core, struct tracked *tracked, enum stage stage,
		  int64_t wait_ms)
{
	tracked->stage = stage;
	tracked->stage_ms = core->now_ms;
	tracked->due_ms = core->now_ms + wait_ms;
}

void contain_faulted(struct core *core, struct docket *docket, pid_t pid, const struct card *card)
{
	struct tracked *tracked = tracked_of(core_process(core, pid));

	if (!tracked || tracked->process.exited || tracked->stage != STAGE_NONE)
		return;
	relief_resume(core, &tracked->process);
	enter(core, tracked, STAGE_FAULTED, core->config.fault_grace_ms);
	tracked->own_fault = true;
	tracked->faulted_on = card;
	tracked->incident = docket->incident->id;
}

void contain_process(struct core *core, struct process *process, const struct card *card)
{
	struct tracked *tracked = tracked_of(process);
	uint64_t incident = card_state(card)->failure;

	if (tracked->stage > STAGE_FAULTED &&
	    (tracked->stage != STAGE_DONE || tracked->incident == incident))
		return;
	relief_resume(core, process);
	enter(core, tracked, STAGE_CHOSEN, 0);
	tracked->own_fault = false;
	tracked->ended_for = card;
	tracked->incident = incident;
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
		struct tracked *tracked = tracked_of(process);
		const struct card *other;

		if (tracked->ended_for != card && tracked->drains != card)
			continue;
		other = other_failed_card(core, process, card);
		tracked->ended_for = tracked->drains = other;
		if (!other && !tracked->own_fault &&
		    (tracked->stage == STAGE_CHOSEN || tracked->stage == STAGE_TERMINATED))
			tracked->stage = STAGE_NONE;
	}
	watched_of(card)->ending = 0;
}

static void choose_holders(struct core *core, struct watched *watched)
{
	struct docket *docket = docket_by_id(core, watched->state.failure);

	for (struct process *process = core->processes; process; process = process->next) {
		for (int i = 0; i < process->holding_count && !process->exited; i++) {
			const struct holding *holding = &process->holdings[i];
			bool fresh = holding->time_ms >=
				     watched->ending_since_ms - core->config.holder_age_ms;

			if (holding->device != watched->card.place.device ||
			    !(watched->ending >> holding->chip & 1) || holding->bytes == 0)
				continue;
			if (docket && witnesses_add(docket->incident, process, holding))
				docket_touch(core, docket);
			if (!fresh)
				continue;
			contain_process(core, process, &watched->card);
			tracked_of(process)->drains = &watched->card;
			newcomers_note_ended(&watched->card, process);
		}
	}
	if (docket)
		survivors_find(core, docket, &watched->card);
}

static bool has_daemons_name(const struct process *process)
{
	return identity_is_named(&process->identity, vendor_traits(process->vendor)->daemons);
}

/* Its name is read at once, but its unit and its owner by a helper, which can be late. */
static bool may_be_protected(const struct core *core, const struct process *process)
{
	return !process->identity.known &&
	       (names_include_a_unit(core->config.protect) || has_daemons_name(process));
}

const char *protection(const struct core *core, const struct process *process)
{
	const struct identity *identity = &process->identity;

	if (process->pid == 1 || identity->kernel_thread)
		return "it is part of the system";
	if (identity_is_named(identity, core->config.protect))
		return "protected by the config";
	if (has_daemons_name(process) && identity_is_the_hosts(identity))
		return "it is the vendor's daemon";
	return may_be_protected(core, process) ? "its unit cannot be read, and may be protected"
					       : NULL;
}

static void take_result(struct core *core, struct tracked *tracked, enum action_kind action,
			enum action_result result, const char *detail)
{
	const struct process *process = &tracked->process;
	struct docket *docket = docket_by_id(core, tracked->incident);

	tracked->signalled = tracked->signalled || result == RESULT_DONE;
	if (result == RESULT_PENDING) {
		tracked->due_ms = core->now_ms + core->config.kill_grace_ms;
		return;
	}
	docket_record(core, docket, (struct action){ action, result, BDF_NONE, process->pid },
		      detail);
	if (docket && tracked->own_fault && action == ACTION_SIGTERM && result == RESULT_DONE)
		docket_unhush(core, docket);
	if (result != RESULT_DONE)
		enter(core, tracked, STAGE_DONE, 0);
	else
		enter(core, tracked, action == ACTION_SIGTERM ? STAGE_TERMINATED : STAGE_KILLED,
		      core->config.kill_grace_ms);
}

static void send(struct core *core, struct tracked *tracked, enum action_kind action)
{
	const char *protected = protection(core, &tracked->process);
	const char *why_not = hands_off(core, tracked->own_fault ? NULL : tracked->ended_for);
	struct signal_result sent = { protected ? RESULT_FAILED : RESULT_OBSERVED,
				      protected ?: why_not };

	if (!sent.detail)
		sent = ops_of(core)->signal(&tracked->process, action, tracked->own_fault);
	take_result(core, tracked, action, sent.result, sent.detail ?: "");
}

/* It may have let go since it was chosen, and the kernel can name a process that never had any. */
static bool has_memory_at_stake(const struct tracked *tracked)
{
	const struct card *card = tracked->own_fault ? tracked->faulted_on : tracked->drains;

	for (int i = 0; i < tracked->process.holding_count; i++) {
		const struct holding *holding = &tracked->process.holdings[i];

		if (holding->bytes > 0 && (!card || card->place.device == holding->device))
			return true;
	}
	return false;
}

static void terminate(struct core *core, struct tracked *tracked)
{
	const struct process *process = &tracked->process;
	int64_t waited_ms = core->now_ms - tracked->stage_ms;
	int64_t patience_ms = may_be_protected(core, process) ? SCAN_GIVE_UP_MS : IDENTITY_WAIT_MS;

	if (!has_memory_at_stake(tracked))
		tracked->stage = STAGE_NONE;
	else if (process->confirmed && (process->identity.known || waited_ms >= patience_ms))
		send(core, tracked, ACTION_SIGTERM);
	else if (waited_ms >= SCAN_GIVE_UP_MS)
		take_result(core, tracked, ACTION_SIGTERM, RESULT_FAILED,
			    "cannot be sure that this pid is still the holder");
}

static void give_up(struct core *core, struct tracked *tracked)
{
	struct docket *docket = docket_by_id(core, tracked->incident);

	tracked->stuck = true;
	take_result(core, tracked, ACTION_SIGKILL, RESULT_FAILED, "it is stuck in the kernel");
	if (!docket)
		return;
	docket->incident->unkillable = tracked->process.pid;
	docket_unhush(core, docket);
}

static void note_ended(const struct core *core, struct tracked *tracked)
{
	struct docket *docket = docket_by_id(core, tracked->incident);
	struct action *action = docket ? incident_action(docket->incident, ACTION_SIGTERM, BDF_NONE,
							 tracked->process.pid)
				       : NULL;

	tracked->stage = STAGE_NONE;
	if (!action)
		return;
	action->ended = true;
	docket_touch(core, docket);
}

static void advance(struct core *core, struct tracked *tracked)
{
	if (tracked->process.exited)
		note_ended(core, tracked);
	else if (tracked->stage == STAGE_DONE || core->now_ms < tracked->due_ms)
		return;
	else if (tracked->stage == STAGE_KILLED)
		give_up(core, tracked);
	else if (tracked->stage == STAGE_TERMINATED && has_memory_at_stake(tracked))
		send(core, tracked, ACTION_SIGKILL);
	else if (tracked->stage == STAGE_TERMINATED)
		enter(core, tracked, STAGE_DONE, 0);
	else
		terminate(core, tracked);
}

void contain_tick(struct core *core)
{
	for (int i = 0; i < core->card_count; i++) {
		struct watched *watched = watched_of(core->cards[i]);
		int64_t waited_ms = core->now_ms - watched->ending_since_ms;
		bool scanned = engine_of(core)->scanned_ms[watched->card.place.vendor] >=
			       watched->ending_since_ms;

		if (watched->ending && (scanned || waited_ms >= SCAN_WAIT_MS))
			choose_holders(core, watched);
		if (scanned || waited_ms >= SCAN_GIVE_UP_MS)
			watched->ending = 0;
	}
	for (struct process *process = core->processes; process; process = process->next)
		if (tracked_of(process)->stage != STAGE_NONE)
			advance(core, tracked_of(process));
}

enum stage contain_stage(const struct core *core, const struct incident *incident)
{
	enum stage stage = STAGE_NONE;

	for (int i = 0; i < incident->action_count; i++)
		if (incident->actions[i].result == RESULT_PENDING)
			return STAGE_CHOSEN;
	for (int i = 0; i < core->card_count; i++)
		if (watched_of(core->cards[i])->ending &&
		    card_state(core->cards[i])->failure == incident->id)
			return STAGE_CHOSEN;
	for (const struct process *process = core->processes; process; process = process->next)
		if (tracked_of(process)->incident == incident->id &&
		    tracked_of(process)->stage != STAGE_DONE)
			stage = MAX(stage, tracked_of(process)->stage);
	return stage;
}
