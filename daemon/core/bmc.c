// SPDX-License-Identifier: GPL-2.0-only
/* Takes in the BMC's readings. */
#include "core/incident/incident.h"

/* The BMC is asked after a failure, and a supply that it then calls failed belongs to that. */
#define AFTERWARDS_MS (30 * SECOND_MS)

static void complete_evidence(struct core *core, struct open_incident *open)
{
	struct incident *incident = open->incident;
	struct bmc_evidence now;

	if (!incident->card || incident->over || core->now_ms - incident->first_ms > AFTERWARDS_MS)
		return;
	now = bmc_evidence_of(&core->bmc, NULL, core->now_ms);
	if (!now.supplies.text[0] ||
	    str_equal(now.supplies.text, incident->bmc_evidence.supplies.text))
		return;
	incident->bmc_evidence.readings = now.readings;
	incident->bmc_evidence.supplies = now.supplies;
	incident->bmc_evidence.new_failure = now.new_failure;
	incident_touch(core, open);
}

void core_bmc(struct core *core, const struct bmc_readings *readings)
{
	bmc_take(&core->bmc, readings, core->now_ms);
	for (int i = 0; i < core->card_count; i++)
		card_follow_fans(core, core->cards[i]);
	FOR_EACH_OPEN(open, core, NULL)
		complete_evidence(core, open);
}
