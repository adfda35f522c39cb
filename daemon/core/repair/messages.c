// SPDX-License-Identifier: GPL-2.0-only
/* What the operator is told of a card's recovery. */
#include <ctype.h>

#include "core/repair/repair.h"

static const struct {
	const char *signature, *meaning;
	enum effect effect;
	bool with_need;
	const char *advice;
} tidings[] = {
	[TIDING_NOT_RESET] = { "not_reset", "not reset", EFFECT_NONE, true },
	[TIDING_RESET_DONE] = { "reset_done", "reset, and back in service on probation",
				EFFECT_RESET_DONE, false,
				"Start its jobs again. An all-clear follows if it gets through its "
				"probation." },
	[TIDING_RESET_FAILED] = { "reset_failed", "its reset failed", EFFECT_RESET_FAILED, true },
	[TIDING_BUDGET_SPENT] = { "budget_spent", "it stays out of service, after a reboot too",
				  EFFECT_RESET_FAILED, true },
	[TIDING_IN_DOUBT] = { "in_doubt", "it may be the card that used up its resets", EFFECT_NONE,
			      false,
			      "Run accelwardctl fence for it if it is that card, or accelwardctl "
			      "clear if not." },
	[TIDING_REBOOT] = { "reboot", "the host is about to reboot for it", EFFECT_RESET_FAILED,
			    false, "To call the reboot off: accelwardctl maintenance on" },
	[TIDING_NO_REBOOT] = { "no_reboot", "the host is not rebooted for it", EFFECT_NONE, true },
	[TIDING_CAME_BACK] = { "came_back",
			       "back in service, since its dropout was never acted on and it "
			       "passes its health check",
			       EFFECT_RESET_DONE, false,
			       "Nothing, if the dropout was expected. If not, check the card's "
			       "seating, power and airflow." },
};

const char *need_sentence(enum need need)
{
	static const char *const sentences[NEED_REPAIR + 1] = {
		[NEED_REBOOT] = "It needs a reboot of the host.",
		[NEED_POWER_CYCLE] = "Only a power cycle can help.",
		[NEED_REPAIR] = "It needs repair or replacing.",
	};

	return sentences[need];
}

static void advise(struct notes *notes, const struct card *card)
{
	static const char *const advice[NEED_REPAIR + 1] = {
		[NEED_IDLE] = "Stop the jobs that are still on the card, or move them.",
		[NEED_VENDOR] = "Leave the reset to the vendor's agent, and read its log if none "
				"comes. To have accelward reset cards instead, stop that agent.",
		[NEED_OPERATOR] = "Remove what is in the way, or reboot the host.",
		[NEED_REBOOT] = "Move the host's other jobs away, and reboot it.",
		[NEED_POWER_CYCLE] = "Move the host's other jobs away, and power cycle it. A warm "
				     "reboot is unlikely to bring the card back.",
		[NEED_REPAIR] = "Send the vendor the archive from accelwardctl bundle.",
	};
	enum need need = card->recovery.need;

	if (advice[need])
		notes_add(notes, NOTE_ADVICE, "%s", advice[need]);
	if (need != NEED_POWER_CYCLE && need != NEED_REBOOT && need != NEED_VENDOR)
		notes_add(notes, NOTE_ADVICE, "To try a reset: accelwardctl reset %s%s",
			  need == NEED_REPAIR ? "--force " : "", bdf_word(card->place.device).text);
}

void recovery_note(struct core *core, struct card *card, enum action_kind kind,
		   enum action_result result, const char *detail)
{
	struct action action = { kind, result, card->place.device };
	struct ladder *ladder = ladder_of(card);

	STR_SET(action.detail, detail);
	if (ladder->note_count < (int)ARRAY_SIZE(ladder->notes))
		ladder->notes[ladder->note_count++] = action;
	docket_record(core, docket_by_id(core, card_state(card)->failure), action, detail);
}

struct docket *recovery_tell(struct core *core, struct card *card, enum tiding tiding,
			     const char *why)
{
	struct event event = own_event(core, card, EVENT_RECOVERY, tidings[tiding].signature);
	struct ladder *ladder = ladder_of(card);
	struct notes notes = { 0 };
	struct docket *docket;

	event.effect = tidings[tiding].effect;
	event.notes = &notes;
	STR_SET(event.meaning, tidings[tiding].meaning);
	STR_ADD(event.text, "%c%s.", toupper((unsigned char)why[0]), why + (why[0] != '\0'));
	if (tidings[tiding].with_need && need_sentence(card->recovery.need))
		STR_ADD(event.text, " %s", need_sentence(card->recovery.need));
	if (tidings[tiding].with_need)
		advise(&notes, card);
	else
		notes_add(&notes, NOTE_ADVICE, "%s", tidings[tiding].advice);
	if (ladder->failure)
		notes_add(&notes, NOTE_EVIDENCE, "The card's failure is incident %llu.",
			  (unsigned long long)ladder->failure);
	docket = docket_take(core, &event, &card->place.device, 1);
	notes_clear(&notes);
	for (int i = 0; docket && i < ladder->note_count; i++)
		incident_add_action(docket->incident, &ladder->notes[i]);
	ladder->note_count = 0;
	if (docket)
		docket->incident->cause = ladder->failure;
	if (docket && tiding != TIDING_RESET_DONE) {
		docket->standing = false;
		docket->incident->sealed = true;
	}
	return docket;
}
