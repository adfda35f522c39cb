// SPDX-License-Identifier: GPL-2.0-only
/* What the operator is told of a card's recovery. */
#include "core/repair/repair.h"

static const struct {
	const char *signature, *meaning;
	enum effect effect;
	bool with_need;
	const char *advice;
} messages[] = {
	[REPAIR_NOT_RESET] = { "not_reset", _("not reset"), EFFECT_NONE, true },
	[REPAIR_RESET_DONE] = { "reset_done", _("reset, and back in service on probation"),
				EFFECT_RESET_DONE, false,
				_("Start its jobs again. An all-clear follows if it gets through "
				  "its "
				  "probation.") },
	[REPAIR_RESET_FAILED] = { "reset_failed", _("its reset failed"), EFFECT_RESET_FAILED,
				  true },
	[REPAIR_BUDGET_SPENT] = { "budget_spent", _("it stays out of service, after a reboot too"),
				  EFFECT_RESET_FAILED, true },
	[REPAIR_IN_DOUBT] = { "in_doubt", _("it may be the card that used up its resets"),
			      EFFECT_NONE, false,
			      _("Run accelwardctl fence for it if it is that card, or accelwardctl "
				"clear if not.") },
	[REPAIR_REBOOT] = { "reboot", _("the host is about to reboot for it"), EFFECT_RESET_FAILED,
			    false, _("To call the reboot off: accelwardctl maintenance on") },
	[REPAIR_NO_REBOOT] = { "no_reboot", _("the host is not rebooted for it"), EFFECT_NONE,
			       true },
	[REPAIR_CAME_BACK] = { "came_back",
			       _("back in service, since its dropout was never acted on and it "
				 "passes its health check"),
			       EFFECT_RESET_DONE, false,
			       _("Nothing, if the dropout was expected. If not, check the card's "
				 "seating, power and airflow.") },
	[REPAIR_NOT_TESTED] = { "not_tested", _("reset, but not shown to work"), EFFECT_NONE, false,
				_("Mend test_command, or stop the job. accelwardctl reset then "
				  "runs the test again, and accelwardctl clear --force goes "
				  "without it.") },
};

const char *need_sentence(enum need need)
{
	static const char *const sentences[NEED_REPLACEMENT + 1] = {
		[NEED_REBOOT] = _("It needs a reboot of the host."),
		[NEED_POWER_CYCLE] = _("Only a power cycle can help."),
		[NEED_REPLACEMENT] = _("It needs repair or replacing."),
	};

	return sentences[need];
}

static void advise(struct notes *notes, const struct card *card)
{
	static const char *const advice[NEED_REPLACEMENT + 1] = {
		[NEED_IDLE] = _("Stop the jobs that are still on the card, or move them."),
		[NEED_VENDOR] = _("Leave the reset to the vendor's agent, and read its log if none "
				  "comes. To have accelward reset cards instead, stop that agent."),
		[NEED_OPERATOR] = _("Remove what is in the way, or reboot the host."),
		[NEED_REBOOT] = _("Move the host's other jobs away, and reboot it."),
		[NEED_POWER_CYCLE] =
			_("Move the host's other jobs away, and power cycle it. A warm "
			  "reboot is unlikely to bring the card back."),
		[NEED_REPLACEMENT] = _("Send the vendor the archive from accelwardctl bundle."),
	};
	enum need need = card->repair.need;

	if (advice[need])
		notes_add(notes, NOTE_ADVICE, "%s", advice[need]);
	if (need != NEED_POWER_CYCLE && need != NEED_REBOOT && need != NEED_VENDOR)
		notes_add(notes, NOTE_ADVICE, _("To try a reset: accelwardctl reset %s%s"),
			  need == NEED_REPLACEMENT ? "--force " : "",
			  format_bdf(card->place.device).text);
}

void repair_note(struct core *core, struct card *card, enum action_kind kind,
		 enum action_result result, const char *detail)
{
	struct action action = { kind, result, card->place.device };
	struct repair_private *repair = repair_priv(card);

	STR_SET(action.detail, detail);
	if (repair->note_count < (int)ARRAY_SIZE(repair->notes))
		repair->notes[repair->note_count++] = action;
	incident_record(core, incident_by_id(core, card_state(card)->failure), action, detail);
}

struct open_incident *repair_report(struct core *core, struct card *card,
				    enum repair_outcome outcome, const char *why)
{
	struct event event = own_event(core, card, EVENT_REPAIR, messages[outcome].signature);
	struct repair_private *repair = repair_priv(card);
	struct notes notes = { 0 };
	struct open_incident *open;

	event.effect = messages[outcome].effect;
	event.notes = &notes;
	STR_SET(event.meaning, messages[outcome].meaning);
	STR_ADD(event.text, "%s" _("."), why);
	message_capitalise(event.text);
	if (messages[outcome].with_need && need_sentence(card->repair.need))
		STR_ADD(event.text, _(" %s"), need_sentence(card->repair.need));
	if (messages[outcome].with_need)
		advise(&notes, card);
	else
		notes_add(&notes, NOTE_ADVICE, "%s", messages[outcome].advice);
	if (repair->failure)
		notes_add(&notes, NOTE_EVIDENCE, _("The card's failure is incident %llu."),
			  (unsigned long long)repair->failure);
	open = incident_take(core, &event, &card->place.device, 1);
	notes_clear(&notes);
	for (int i = 0; open && i < repair->note_count; i++)
		incident_add_action(open->incident, &repair->notes[i]);
	repair->note_count = 0;
	if (open)
		open->incident->cause = repair->failure;
	if (open && outcome != REPAIR_RESET_DONE) {
		open->progress.awaits_all_clear = false;
		open->incident->sealed = true;
	}
	return open;
}
