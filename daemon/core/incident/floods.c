// SPDX-License-Identifier: GPL-2.0-only
/* When incidents of one kind keep coming, one of them gathers the rest, and alerts now and then. */
#include "core/incident/incident.h"

static bool may_gather(const struct event *event)
{
	enum family family = event_family(event);

	return !event_is_card_failure(event) &&
	       (family == FAMILY_HARDWARE || family == FAMILY_JOB || family == FAMILY_HOST);
}

void flood_note_opening(struct core *core, struct incident *incident)
{
	const struct event *first = &incident->events[0];
	struct card *card = core_card(core, incident->device);
	struct burst_count *bursts =
		&(card ? card_priv(card)->opened : core_priv(core)->opened)[first->kind];

	incident->gathers =
		first->kind == EVENT_EVIDENCE_LOST ||
		(may_gather(first) && burst_count_add(core, bursts) >= core->config.alert_limit);
}

bool flood_goes_on(const struct core *core, struct open_incident *open)
{
	struct incident *incident = open->incident;

	if (!incident->gathers || incident->sealed || incident->over)
		return false;
	if (open->progress.alerted &&
	    core->now_ms - open->progress.alerted_ms >= core->config.quiet_ms &&
	    incident_event_total(incident) > open->progress.alerted_total) {
		open->progress.news = true;
		incident_touch(core, open);
	}
	return core->now_ms - incident->last_ms <= core->config.quiet_ms;
}
