// SPDX-License-Identifier: GPL-2.0-only
/* A soak's result and its cause, in words. */
#include "soak/soak.h"

#include <math.h>

#define BUSY_PERCENT 50
#define FANS_RISE 20 /* degrees */
#define FANS_FRESH_MS (10 * SECOND_MS)
#define SLOWED_SHARE 0.9

static void find_cause(struct soak_verdict *verdict)
{
	enum factor_answer weightiest = ANSWER_NO_SIGN;

	for (enum soak_suspect suspect = 0; suspect < SUSPECT_COUNT; suspect++)
		if (verdict->signs[suspect].answer > weightiest) {
			weightiest = verdict->signs[suspect].answer;
			verdict->cause = suspect;
			verdict->card = verdict->signs[suspect].card;
		}
	verdict->proven = weightiest == ANSWER_YES;
}

static bool ran_through(const struct soak *soak)
{
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		if (soak->phases[phase].end != END_DONE && soak->phases[phase].end != END_SKIPPED)
			return false;
	return soak->over && soak->phases[PHASE_HEAT].end == END_DONE;
}

static enum soak_result result_of(const struct soak *soak, const struct soak_verdict *verdict)
{
	bool complete = ran_through(soak);

	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		if (verdict->phases[phase].result == PHASE_FAILED)
			return SOAK_FAIL;
	if (verdict->cause != SUSPECT_COUNT)
		return SOAK_FAIL;
	for (int card = 0; card < soak->card_count; card++)
		complete = complete && !verdict->missed[card];
	return complete ? SOAK_PASS : SOAK_INCOMPLETE;
}

enum soak_result soak_result_of_card(const struct soak *soak, const struct soak_verdict *verdict,
				     int card)
{
	if (verdict->result == SOAK_FAIL)
		return verdict->card == card ||
				       (verdict->card == SOAK_HOST && !verdict->missed[card])
			       ? SOAK_FAIL
			       : SOAK_INCOMPLETE;
	return ran_through(soak) && !verdict->missed[card] ? SOAK_PASS : SOAK_INCOMPLETE;
}

static void sum_up_failure(const struct soak *soak, struct soak_verdict *verdict)
{
	static const char *const causes[SUSPECT_COUNT] = {
		_("heat"),	    _("power"),	   _("device memory"),
		_("the PCIe link"), _("software"), _("the card itself")
	};
	enum phase phase = soak_last_phase(soak);
	const struct soak_phase *run = &soak->phases[phase];

	if (phase < PHASE_COUNT && verdict->phases[phase].result == PHASE_FAILED)
		STR_ADD(verdict->summary, _("The soak failed %s into its %s: %s."),
			format_duration(MAX(soak_ended_ms(soak) - run->from_ms, SECOND_MS)).text,
			phase_title(phase), run->why);
	else
		STR_ADD(verdict->summary, _("The soak found a fault."));
	if (verdict->cause == SUSPECT_COUNT)
		STR_ADD(verdict->summary, _(" The cause is not known."));
	else
		STR_ADD(verdict->summary,
			verdict->proven ? _(" The cause is %s: %s.")
					: _(" The likely cause is %s: %s."),
			causes[verdict->cause], verdict->signs[verdict->cause].reason);
	if (verdict->no_fan_sped_up)
		STR_ADD(verdict->summary, _(" No fan sped up."));
	if (verdict->signs[SUSPECT_MEMORY].answer == ANSWER_NO_SIGN)
		STR_ADD(verdict->summary, _(" Device memory did not run out."));
}

static void sum_up_incomplete(const struct soak *soak, struct soak_verdict *verdict)
{
	enum phase phase = soak_last_phase(soak);

	if (!soak->over) {
		STR_ADD(verdict->summary, _("The soak has not ended yet."));
		return;
	}
	if (phase < PHASE_COUNT) {
		STR_ADD(verdict->summary,
			_("The soak is incomplete, since it ended in its %s: %s."),
			phase_title(phase), verdict->phases[phase].why);
		return;
	}
	for (phase = PHASE_COUNT - 1; phase > PHASE_IDLE; phase--)
		if (verdict->phases[phase].result == PHASE_UNREACHED && phase != PHASE_LINK)
			break;
	if (phase == PHASE_IDLE)
		STR_ADD(verdict->summary,
			_("The soak is incomplete, since its log lacks a phase."));
	else
		STR_ADD(verdict->summary,
			_("The soak is incomplete. Nothing failed, but in its %s %s."),
			phase_title(phase), verdict->phases[phase].why);
}

static void sum_up_pass(const struct soak *soak, struct soak_verdict *verdict)
{
	char cards[512] = "";

	for (int card = 0; card < soak->card_count; card++)
		if (soak->cards[card].tested && strlen(cards) + 64 < sizeof(cards))
			STR_ADD(cards, "%s%s", cards[0] ? _(", ") : "",
				format_bdf(soak->cards[card].device).text);
		else if (soak->cards[card].tested && !strchr(cards, '\xe2'))
			STR_ADD(cards, "…");
	STR_ADD(verdict->summary,
		soak->quick ? _("The quick soak passed: %s took %s of testing with no fault.")
			    : _("The soak passed: %s took %s of testing with no fault."),
		cards, format_duration(soak->last_ms).text);
}

static void note_fans(const struct soak *soak, struct soak_verdict *verdict)
{
	struct value_range heat =
		soak_extent(soak, verdict->card, QUANTITY_TEMPERATURE, 0, soak->last_ms);
	struct strbuf at_rest = format_fan_speed(fans_mean(&soak->fans_at_rest));
	struct strbuf now = format_fan_speed(fans_mean(&soak->bmc.fans));

	if (soak->fans == FANS_SPED_UP)
		notes_add(&verdict->notes, NOTE_EVIDENCE,
			  _("The fans sped up from %s to %s, and that was not enough."),
			  at_rest.text, now.text);
	else if (fans_are_fast(&soak->bmc.fans))
		notes_add(&verdict->notes, NOTE_EVIDENCE, _("The fans were already fast, at %s."),
			  now.text);
	else if (soak->fans == FANS_UNKNOWN || soak->bmc_ms < soak_ended_ms(soak) - FANS_FRESH_MS)
		notes_add(&verdict->notes, NOTE_EVIDENCE,
			  _("Whether the fans sped up is not known, for want of readings from the "
			    "BMC."));
	else
		verdict->no_fan_sped_up = heat.highest - heat.first >= FANS_RISE;
	if (verdict->no_fan_sped_up)
		notes_add(&verdict->notes, NOTE_EVIDENCE,
			  _("The card rose %.0f °C and no fan sped up: they stayed at %s."),
			  heat.highest - heat.first, now.text);
}

static void note_bmc(const struct soak *soak, struct soak_verdict *verdict)
{
	const struct bmc_phrase phrases[] = { failed_supplies_phrase(&soak->bmc),
					      failed_fans_phrase(&soak->bmc.fans),
					      bmc_readings_phrase(&soak->bmc) };

	if (verdict->cause == SUSPECT_HEAT)
		note_fans(soak, verdict);
	for (size_t i = 0; i < ARRAY_SIZE(phrases) && soak->bmc_ms >= 0; i++)
		if (phrases[i].text[0] &&
		    (verdict->result == SOAK_FAIL || i + 1 < ARRAY_SIZE(phrases)))
			notes_add(&verdict->notes, NOTE_EVIDENCE, _("The BMC's last reading: %s."),
				  phrases[i].text);
}

static void note_cards(const struct soak *soak, struct soak_verdict *verdict)
{
	for (int card = 0; card < soak->card_count; card++) {
		struct strbuf name = format_bdf(soak->cards[card].device);
		double busy = soak_at_rest(soak, card, QUANTITY_UTILISATION);
		int64_t end_ms = soak_ended_ms(soak);
		struct value_range clock = soak_extent(soak, card, QUANTITY_FREQUENCY, 0, end_ms);
		double fastest = soak_extent(soak, card, QUANTITY_FREQUENCY_MAX, 0, end_ms).last;

		if (verdict->missed[card] && busy >= BUSY_PERCENT)
			notes_add(&verdict->notes, NOTE_EVIDENCE,
				  _("%s was %.0f%% busy before the soak gave it any load."),
				  name.text, busy);
		if (verdict->cause == SUSPECT_HEAT && verdict->card == card &&
		    clock.last < fastest * SLOWED_SHARE)
			notes_add(&verdict->notes, NOTE_EVIDENCE,
				  _("The clock of %s was at %.0f of %.0f MHz."), name.text,
				  clock.last, fastest);
		if (isnan(soak_extent(soak, card, QUANTITY_TEMPERATURE, 0, end_ms).last))
			notes_add(&verdict->notes, NOTE_EVIDENCE,
				  _("The temperature of %s is not known, so the soak could not "
				    "have stopped short of its limit."),
				  name.text);
	}
}

void soak_judge(const struct soak *soak, struct soak_verdict *ret)
{
	memset(ret, 0, sizeof(*ret));
	ret->cause = SUSPECT_COUNT;
	ret->card = SOAK_HOST;
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		phase_judge(soak, phase, ret);
	signs_weigh(soak, ret);
	find_cause(ret);
	ret->result = result_of(soak, ret);
	note_bmc(soak, ret);
	note_cards(soak, ret);
	if (ret->result == SOAK_FAIL)
		sum_up_failure(soak, ret);
	else if (ret->result == SOAK_INCOMPLETE)
		sum_up_incomplete(soak, ret);
	else
		sum_up_pass(soak, ret);
	soak_advise(soak, ret);
}
