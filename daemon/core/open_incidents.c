// SPDX-License-Identifier: GPL-2.0-only
/* The table of open incidents: finding one, and noting that it has changed. */
#include "core/private.h"

/* Ids of incidents that may never be told. They are numbered only if they are. */
#define SUPPRESSED (1ULL << 62)

struct open_incident *next_open_incident(const struct core *core, const struct card *card,
					 const struct open_incident *after)
{
	struct open_incident *open_incidents = core_priv(core)->open_incidents;

	for (ptrdiff_t i = after ? after - open_incidents + 1 : 0; i < core_priv(core)->open_end;
	     i++)
		if (open_incidents[i].incident &&
		    (!card || incident_has_card(open_incidents[i].incident, card->place.device)))
			return &open_incidents[i];
	return NULL;
}

struct open_incident *incident_by_id(const struct core *core, uint64_t id)
{
	FOR_EACH_OPEN(open, core, NULL)
		if (open->incident->id == id)
			return open;
	return NULL;
}

void incident_touch(const struct core *core, struct open_incident *open)
{
	if (!open->progress.changed)
		open->changed_ms = core->now_ms;
	open->progress.changed = open->unsaved = true;
}

void incident_record(const struct core *core, struct open_incident *open, struct action action,
		     const char *detail)
{
	struct action *known;

	STR_SET(action.detail, detail);
	if (action.result != RESULT_PENDING)
		ops_of(core)->log_action(&action);
	if (!open)
		return;
	known = incident_action(open->incident, action.kind, action.device, action.pid);
	if (known)
		*known = action;
	else
		incident_add_action(open->incident, &action);
	incident_touch(core, open);
}

void incident_seal(struct open_incident *open)
{
	open->incident->sealed = true;
	open->progress.degrades_until_ms = 0;
	open->progress.awaits_all_clear = false;
	open->unsaved = true;
}

bool incident_has_another_down(const struct core *core, const struct open_incident *open,
			       const struct card *card)
{
	for (int i = 0; i < open->incident->card_count; i++) {
		const struct card *other = core_card(core, open->incident->cards[i]);

		if (other != card && card_is_down(other))
			return true;
	}
	return false;
}

/* An old warning keeps its own state when the card fails for another reason. */
static bool follows(const struct open_incident *open, enum aw_state state)
{
	const struct incident *incident = open->incident;

	if (incident->sealed || !open->progress.alerted)
		return !incident->sealed;
	return (incident->held || open->progress.changed) &&
	       (state <= AW_STATE_DEGRADED || incident->action_count > 0 ||
		incident_first(incident, event_is_card_failure));
}

void incidents_follow_card(struct core *core, const struct card *card)
{
	FOR_EACH_OPEN(open, core, card) {
		struct incident *incident = open->incident;

		if (incident->device == card->place.device && incident->state != card->state &&
		    follows(open, card->state)) {
			incident->state = card->state;
			incident_touch(core, open);
		}
	}
}

static void renumber(struct core *core, struct incident *incident, uint64_t id)
{
	for (int i = 0; i < core->card_count; i++)
		card_incident_renumbered(core->cards[i], incident->id, id, id < SUPPRESSED);
	for (struct process *process = core->processes; process; process = process->next)
		if (process_priv(process)->incident == incident->id)
			process_priv(process)->incident = id;
	incident->id = id;
}

void incident_suppress(struct core *core, struct open_incident *open)
{
	if (open->incident->id + 1 != core->next_id || open->progress.alerted || open->saved)
		return;
	open->suppressed = true;
	core->next_id--;
	renumber(core, open->incident, SUPPRESSED + ++core_priv(core)->serials);
}

void incident_unsuppress(struct core *core, struct open_incident *open)
{
	if (open->suppressed)
		renumber(core, open->incident, core->next_id++);
	open->suppressed = false;
	open->progress.news = true;
	incident_touch(core, open);
}
