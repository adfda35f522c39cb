// SPDX-License-Identifier: GPL-2.0-only
/* Waits for the memory of a failed card's holders, and ends those that came later for its reset. */
#include "core/repair/repair.h"

#define LIST_AGAIN_MS 100

int64_t drain_limit_ms(const struct core *core)
{
	return 2 * core->config.kill_grace_ms + core->config.drain_ms;
}

static void drain_failed(struct core *core, struct open_incident *open,
			 const struct process *process)
{
	const char *why = !process->exited ? _("it has not ended")
			  : scan_is_fresh(core, process->vendor)
				  ? _("it has ended, and the driver has not freed its memory")
				  : _("the driver's list of holders cannot be read");

	incident_record(core, open,
			(struct action){ ACTION_DRAIN, RESULT_FAILED, BDF_NONE, process->pid },
			why);
	if (!open || !process->exited)
		return;
	notes_add(&open->incident->notes, NOTE_EVIDENCE,
		  _("The memory of pid %d is not known to be back: %s."), process->pid, why);
	open->progress.news = true;
}

bool drain_is_over(struct core *core, const struct card *card)
{
	bool late = core->now_ms >= repair_priv(card)->due_ms, done = !card_priv(card)->ending;

	for (struct process *process = core->processes; process; process = process->next) {
		struct process_private *priv = process_priv(process);
		struct open_incident *open;

		if (priv->drains != card)
			continue;
		open = incident_by_id(core, priv->incident);
		if (priv->signalled && !holds_card(process, card)) {
			incident_record(core, open,
					(struct action){ ACTION_DRAIN, RESULT_DONE, BDF_NONE,
							 process->pid },
					_("its memory came back"));
		} else if (priv->signalled && (late || priv->stuck)) {
			priv->stuck = !process->exited || scan_is_fresh(core, process->vendor);
			drain_failed(core, open, process);
		} else if (priv->signalled || priv->stage == STAGE_CHOSEN) {
			done = false;
			continue;
		}
		priv->drains = NULL;
	}
	return done || late;
}

bool drain_will_end(const struct core *core, const struct card *card, const struct process *process)
{
	return repair_is_left_to_policy(core, card) && !why_no_action(core, card) &&
	       !repair_priv(card)->ended_late_jobs && late_job_can_be_ended(core, card, process);
}

bool drain_late_jobs(struct core *core, struct card *card)
{
	struct repair_private *repair = repair_priv(card);
	struct open_incident *open = incident_by_id(core, card_state(card)->failure);

	for (struct process *process = core->processes; process; process = process->next) {
		char title[192];

		if (!holds_card(process, card) || !drain_will_end(core, card, process))
			continue;
		contain_holder(core, process, card);
		repair->draining = true;
		identity_title(process->pid, &process->identity, title, sizeof(title));
		if (open)
			notes_add(&open->incident->notes, NOTE_EVIDENCE,
				  _("%s came to the card after it had failed, and stood in the way "
				    "of its reset."),
				  title);
	}
	if (!repair->draining)
		return false;
	repair->ended_late_jobs = true;
	repair->due_ms = core->now_ms + drain_limit_ms(core);
	card_touch(card);
	return true;
}

/* The first to end may be restarted at once, so the reset must not wait for the slowest. */
bool drain_of_late_jobs_is_over(struct core *core, struct card *card)
{
	for (const struct process *each = core->processes; each; each = each->next)
		if (process_priv(each)->drains == card && each->exited)
			contain_hurry(core, card);
	if (core->now_ms - core_priv(core)->scanned_ms[card->place.vendor] >= LIST_AGAIN_MS)
		ops_of(core)->list_holders(card);
	repair_priv(card)->draining = !drain_is_over(core, card);
	return !repair_priv(card)->draining;
}
