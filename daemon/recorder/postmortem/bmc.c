// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/postmortem/postmortem.h"

static struct bmc_evidence evidence_of(const struct recording *recording,
				       const struct recording_card *card)
{
	return bmc_evidence_of(&recording->bmc, card ? &card->cooling : NULL, recording->last_ms);
}

/* What a card's own readings showed stays, unless it was that there is nothing to see. */
static void add_reason(struct involvement *factor, enum factor_answer answer,
		       const struct recording_card *card, const char *reason)
{
	if (factor->answer < ANSWER_SUSPECTED) {
		factor->reason[0] = '\0';
		factor->card = card;
	}
	factor->answer = MAX(factor->answer, answer);
	STR_ADD(factor->reason, "%s%s", factor->reason[0] ? _("; ") : "", reason);
}

static const struct recording_card *uncooled_card(const struct recording *recording,
						  const struct involvement *heat)
{
	if (heat->answer >= ANSWER_SUSPECTED && heat->card)
		return evidence_of(recording, heat->card).cooling_lacks ? heat->card : NULL;
	for (int i = 0; i < recording->card_count; i++)
		if (evidence_of(recording, recording->cards[i]).cooling_lacks)
			return recording->cards[i];
	return NULL;
}

void factors_hear_bmc(const struct recording *recording, struct involvement ret[FACTOR_COUNT])
{
	const struct recording_card *card = uncooled_card(recording, &ret[FACTOR_HEAT]);
	struct bmc_evidence bmc = evidence_of(recording, card);
	struct bmc_phrase said = { "" };

	if (card)
		add_reason(&ret[FACTOR_HEAT], ANSWER_SUSPECTED, card, bmc.cooling.text);
	if (!bmc.supplies.text[0])
		return;
	STR_ADD(said.text,
		bmc.new_failure ? _("in the last minute the BMC began to say that %s")
				: _("the BMC says that %s"),
		bmc.supplies.text);
	add_reason(&ret[FACTOR_POWER], bmc.new_failure ? ANSWER_YES : ANSWER_SUSPECTED, NULL,
		   said.text);
}

void postmortem_bmc_notes(const struct recording *recording, const struct postmortem *postmortem,
			  struct notes *notes)
{
	const struct involvement *heat = &postmortem->factors[FACTOR_HEAT];
	struct bmc_evidence bmc =
		evidence_of(recording, heat->answer >= ANSWER_SUSPECTED ? heat->card : NULL);

	if (bmc.readings.text[0])
		notes_add(notes, NOTE_EVIDENCE, _("The BMC read: %s."), bmc.readings.text);
	if (bmc.fans.text[0])
		notes_add(notes, NOTE_EVIDENCE, _("Cooling: the BMC says that %s."), bmc.fans.text);
	if (bmc.cooling_lacks)
		cooling_advise(notes);
	else if (bmc.cooling.text[0])
		notes_add(notes, NOTE_EVIDENCE, _("Cooling: %s."), bmc.cooling.text);
}
