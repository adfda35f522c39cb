// SPDX-License-Identifier: GPL-2.0-only
/* What to do after a soak. Where the cause is only likely, that is the experiment that settles it.
 */
#include "soak/soak.h"

#define ADVISE(...) notes_add(&verdict->notes, NOTE_ADVICE, __VA_ARGS__)

static void advise_on_heat(struct soak_verdict *verdict)
{
	if (verdict->no_fan_sped_up)
		cooling_advise(&verdict->notes);
	ADVISE(_("With the fans at full speed, soak again. If that passes, the card needs more "
		 "airflow than the BMC gives it."));
	ADVISE(_("Such cards have no fan of their own. Check that the air duct and the lid are on, "
		 "and "
		 "that no cable or empty slot lets the air pass it by."));
	ADVISE(_("Until that is mended, pause = on under [relief] pauses a job before its card "
		 "reaches the limit."));
}

static void advise_on_power(const struct soak *soak, struct soak_verdict *verdict)
{
	ADVISE(_("Check that every power supply is fitted, plugged in and large enough, and that "
		 "each card's power cable and riser are seated. Look in the BMC's event log: "
		 "ipmitool sel elist"));
	if (soak->card_count > 1)
		ADVISE(_(
			"Soak with the load on one card alone. If each passes alone, the supply is "
			"too weak for them together."));
	ADVISE(_("Soak again with a larger or a second supply. A pass then proves that it was "
		 "power."));
}

static void advise_on_software(const struct soak *soak, struct soak_verdict *verdict)
{
	if (soak_last_phase(soak) == PHASE_LENGTH && soak->failure_count > 0 &&
	    soak->failures[0].tokens > 0)
		ADVISE(_("For now, keep answers well under %d tokens, with max_tokens or the "
			 "server's own limit."),
		       soak->failures[0].tokens);
	ADVISE(_("Try another version of the server, and check that it, the toolkit, the driver "
		 "and the firmware are versions that go together. Then soak again."));
	ADVISE(_("Give the server's log to accelwardctl diagnose."));
}

static void advise_on_failure(const struct soak *soak, struct soak_verdict *verdict)
{
	switch (verdict->cause) {
	case SUSPECT_HEAT:
		advise_on_heat(verdict);
		break;
	case SUSPECT_POWER:
		advise_on_power(soak, verdict);
		break;
	case SUSPECT_MEMORY:
		ADVISE(_("Leave the server more room, or ask less of it: lower the longest context "
			 "(vLLM's --max-model-len, MindIE's maxSeqLen) and the share that it takes "
			 "at its start (--gpu-memory-utilization, npuMemSize). Or use a smaller "
			 "model, or more cards. Then soak again."));
		break;
	case SUSPECT_LINK:
		ADVISE(_(
			"Power the host off, and reseat the card and its riser. Then soak again."));
		ADVISE(_("If the errors stay, move the card to another slot, and soak again. "
			 "accelwardctl cards then tells the card from the slot."));
		break;
	case SUSPECT_SOFTWARE:
		advise_on_software(soak, verdict);
		break;
	case SUSPECT_CARD:
		ADVISE(_(
			"See what the card needs with accelwardctl status. Then move it to another "
			"slot, and soak again. accelwardctl cards tells the card from the slot."));
		break;
	default:
		ADVISE(_("Soak again. A failure at the same time into the same phase, and sooner "
			 "from a warm start, points at heat in a part that has no sensor."));
	}
	if (soak_last_phase(soak) < PHASE_COUNT &&
	    soak->phases[soak_last_phase(soak)].end == END_HOST_DOWN)
		ADVISE(_("See the host's last minutes: accelwardctl postmortem"));
	ADVISE(_(
		"For the vendor, save the charts: sudo accelwardctl soak --last --html soak.html"));
}

static void advise_on_missed_cards(const struct soak *soak, struct soak_verdict *verdict)
{
	bool missed = false;

	for (int card = 0; card < soak->card_count; card++)
		missed = missed || verdict->missed[card];
	if (length_falls_short(soak))
		ADVISE(_("Raise the server's limit on the length of an answer, or soak with "
			 "--tokens %d."),
		       soak->phases[PHASE_LENGTH].longest);
	else if (missed)
		ADVISE(_("Stop other work on the cards, and check that the load runs on them. Name "
			 "only the cards that it uses, or give each card's server its own "
			 "--server."));
	else if (soak->over)
		ADVISE(_("Remove what stopped the soak, and run it again."));
}

void soak_advise(const struct soak *soak, struct soak_verdict *verdict)
{
	if (verdict->result == SOAK_FAIL)
		advise_on_failure(soak, verdict);
	else if (verdict->result == SOAK_INCOMPLETE)
		advise_on_missed_cards(soak, verdict);
	else if (soak->quick)
		ADVISE(_("A minute does not heat a card through. If it failed after long work, run "
			 "a whole soak too."));
	else
		ADVISE(_(
			"If the host still fails in service, soak for longer with --time, and with "
			"the server and the --tokens of the request that fails."));
}
