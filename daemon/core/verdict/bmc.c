// SPDX-License-Identifier: GPL-2.0-only
#include "core/verdict/verdict.h"

#include "model/classify.h"

enum blame bmc_suspect(const struct incident *incident, enum blame of_trends)
{
	const struct bmc_evidence *bmc = &incident->bmc_evidence;

	if (bmc->new_failure)
		return BLAME_POWER;
	if (of_trends != BLAME_UNKNOWN || incident->blame != BLAME_UNKNOWN)
		return of_trends;
	if (bmc->cooling_lacks)
		return BLAME_THERMAL;
	/* Many a host runs for years with its spare supply unplugged, so that comes last. */
	return bmc->supplies.text[0] ? BLAME_POWER : BLAME_UNKNOWN;
}

void bmc_notes(struct incident *incident)
{
	const struct bmc_evidence *bmc = &incident->bmc_evidence;
	bool failure = incident_first(incident, event_is_card_failure);
	bool heat = incident->blame == BLAME_THERMAL, power = incident->blame == BLAME_POWER;
	bool is_warning = incident->kind == EVENT_FANS_UNCHANGED;
	struct notes *notes = &incident->verdict;

	if (bmc->readings.text[0] && (failure || heat || power))
		notes_add(notes, NOTE_EVIDENCE, _("The BMC read: %s."), bmc->readings.text);
	if (bmc->cooling.text[0] && !is_warning && (heat || (failure && bmc->cooling_lacks)))
		notes_add(notes, bmc->cooling_lacks ? NOTE_SUSPECTED : NOTE_EVIDENCE,
			  _("Cooling: %s."), bmc->cooling.text);
	if (bmc->fans.text[0] && (failure || heat))
		notes_add(notes, heat ? NOTE_SUSPECTED : NOTE_EVIDENCE,
			  _("Cooling: the BMC says that %s."), bmc->fans.text);
	if (bmc->supplies.text[0] && (failure || power))
		notes_add(notes, NOTE_SUSPECTED, _("Power: the BMC says that %s."),
			  bmc->supplies.text);
	if (is_warning || (heat && bmc->cooling_lacks))
		cooling_advise(notes);
}
