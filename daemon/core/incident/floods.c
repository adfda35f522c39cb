// SPDX-License-Identifier: GPL-2.0-only
/* When incidents of one kind keep coming, one of them gathers the rest, and alerts now and then. */
#include "core/private.h"

int tally_note(const struct core *core, struct tally *tally)
{
	if (tally->count == 0 || core->now_ms - tally->since_ms >= core->config.quiet_ms)
		*tally = (struct tally){ core->now_ms };
	return ++tally->count;
}

static bool may_gather(const struct event *event)
{
	enum family family = event_family(event);

	return !event_is_grave(event) &&
	       (family == FAMILY_HARDWARE || family == FAMILY_JOB || family == FAMILY_HOST);
}

void flood_note_opening(struct core *core, struct incident *incident)
{
	const struct event *first = &incident->events[0];
	struct card *card = core_card(core, incident->device);
	struct tally *tally =
		&(card ? watched_of(card)->opened : engine_of(core)->opened)[first->kind];

	incident->gathers =
		first->kind == EVENT_EVIDENCE_LOST ||
		(may_gather(first) && tally_note(core, tally) >= core->config.alert_limit);
}

bool flood_goes_on(const struct core *core, struct docket *docket)
{
	struct incident *incident = docket->incident;

	if (!incident->gathers || incident->sealed || incident->over)
		return false;
	if (docket->alerted && core->now_ms - docket->alerted_ms >= core->config.quiet_ms &&
	    incident_event_total(incident) > docket->alerted_total) {
		docket->news = true;
		docket_touch(core, docket);
	}
	return core->now_ms - incident->last_ms <= core->config.quiet_ms;
}
