// SPDX-License-Identifier: GPL-2.0-only
/* The result of each phase of a soak. */
#include "soak/soak.h"

#include <math.h>

#define LINK_ERRORS_LEAST 5 /* in all, and in a minute */
#define MEMORY_TAKEN (32 * MIB)
#define LENGTH_PERCENT 90

static int rises(const struct soak *soak, int card, enum soak_quantity quantity, int64_t from_ms,
		 int64_t to_ms)
{
	double count = soak_extent(soak, card, quantity, from_ms, to_ms).rises;

	return count > 0 ? (int)MIN(count, INT32_MAX / 2) : 0;
}

int link_errors(const struct soak *soak, int card, int64_t from_ms, int64_t to_ms)
{
	int by_host = rises(soak, card, QUANTITY_AER_CORRECTABLE, from_ms, to_ms);
	int by_card = rises(soak, card, QUANTITY_LINK_ERRORS, from_ms, to_ms);

	return MAX(by_host, by_card) +
	       rises(soak, card, QUANTITY_AER_UNCORRECTABLE, from_ms, to_ms);
}

bool link_errs(const struct soak *soak, int card, int64_t from_ms, int64_t to_ms)
{
	return link_errors(soak, card, from_ms, to_ms) * MINUTE_MS >=
		       LINK_ERRORS_LEAST * MAX(to_ms - from_ms, MINUTE_MS) ||
	       rises(soak, card, QUANTITY_AER_UNCORRECTABLE, from_ms, to_ms) > 0;
}

static PRINTF(3, 4) void add_reason(struct phase_verdict *judged, enum phase_result result,
				    const char *format, ...)
{
	char reason[256];

	FORMAT_ARGUMENTS(reason, format);
	STR_ADD(judged->why, "%s%s", judged->why[0] ? _("; ") : "", reason);
	judged->result = result;
}

static bool misses(const struct soak *soak, enum phase phase, int card,
		   struct phase_verdict *judged)
{
	const struct soak_phase *run = &soak->phases[phase];
	struct response response = soak_response(soak, card, run->from_ms, run->to_ms);
	struct strbuf name = format_bdf(soak->cards[card].device);
	double taken =
		soak_extent(soak, card, QUANTITY_MEMORY_USED, run->from_ms, run->to_ms).highest -
		soak_at_rest(soak, card, QUANTITY_MEMORY_USED);

	if (phase < PHASE_HEAT && (response.worked > 0 || taken >= MEMORY_TAKEN))
		return false;
	if (response.known == 0)
		add_reason(judged, PHASE_UNREACHED,
			   _("nothing shows whether the load reached %s, whose use and power are "
			     "not known"),
			   name.text);
	else if (response.worked == 0)
		add_reason(judged, PHASE_UNREACHED, _("the load did not reach %s"), name.text);
	else if (response.worked * 3 < response.loaded)
		add_reason(judged, PHASE_UNREACHED,
			   _("the load reached %s for too little of the time"), name.text);
	else if (phase == PHASE_POWER && response.starts == 0)
		add_reason(judged, PHASE_UNREACHED, _("%s did not rest when the load was off"),
			   name.text);
	else
		return false;
	return true;
}

bool length_falls_short(const struct soak *soak)
{
	const struct soak_phase *run = &soak->phases[PHASE_LENGTH];

	return run->end == END_DONE && run->longest * 100 < soak->tokens * LENGTH_PERCENT;
}

static void check_reach(const struct soak *soak, enum phase phase, struct soak_verdict *verdict)
{
	const struct soak_phase *run = &soak->phases[phase];
	struct phase_verdict *judged = &verdict->phases[phase];

	/* Copies may show in no reading, so a card can pass without the link phase. */
	for (int card = 0; card < soak->card_count; card++)
		if (soak->cards[card].tested && misses(soak, phase, card, judged))
			verdict->missed[card] |= phase != PHASE_LINK;
	if (phase == PHASE_LENGTH && length_falls_short(soak)) {
		add_reason(judged, PHASE_UNREACHED,
			   _("the server gave at most %d tokens, of the %d asked for"),
			   run->longest, soak->tokens);
		memset(verdict->missed, true, sizeof(verdict->missed));
	}
}

static double highest(const struct soak *soak, const struct soak_phase *run,
		      enum soak_quantity quantity)
{
	double value = NAN;

	for (int card = 0; card < soak->card_count; card++)
		if (soak->cards[card].tested)
			value = fmax(value,
				     soak_extent(soak, card, quantity, run->from_ms, run->to_ms)
					     .highest);
	return value;
}

static void describe_pass(const struct soak *soak, enum phase phase, struct phase_verdict *judged)
{
	const struct soak_phase *run = &soak->phases[phase];
	double celsius = highest(soak, run, QUANTITY_TEMPERATURE);
	double watts = highest(soak, run, QUANTITY_POWER);

	if (phase == PHASE_IDLE)
		STR_ADD(judged->why, _("no load"));
	else if (phase == PHASE_MEMORY)
		STR_ADD(judged->why, _("prompts of up to about %d tokens"), run->longest);
	else if (phase == PHASE_LINK)
		STR_ADD(judged->why, _("copies to and from the host"));
	else if (phase == PHASE_POWER)
		STR_ADD(judged->why, _("the whole load, switched on and off"));
	else if (phase == PHASE_LENGTH)
		STR_ADD(judged->why, _("answers of %d tokens"), run->longest);
	else if (soak->load == LOAD_SERVER)
		STR_ADD(judged->why, _("%d short answers"), run->answers);
	else
		STR_ADD(judged->why, _("steady load"));
	if (!isnan(celsius))
		STR_ADD(judged->why, _(", at most %.0f °C"), celsius);
	if (!isnan(watts))
		STR_ADD(judged->why, _(", at most %.0f W"), watts);
}

static void check_links(const struct soak *soak, enum phase phase, struct phase_verdict *judged)
{
	const struct soak_phase *run = &soak->phases[phase];

	for (int card = 0; card < soak->card_count; card++)
		if (link_errs(soak, card, run->from_ms, run->to_ms))
			add_reason(judged, PHASE_FAILED, _("errors on the link of %s: %d"),
				   format_bdf(soak->cards[card].device).text,
				   link_errors(soak, card, run->from_ms, run->to_ms));
}

/* A load that fails before any card is seen to work has tested nothing. */
static bool never_reached(const struct soak *soak)
{
	bool known = false;
	int answers = 0;

	for (int card = 0; card < soak->card_count; card++) {
		struct response response = soak_response(soak, card, 0, soak->last_ms);

		if (response.worked > 0)
			return false;
		known = known || !isnan(soak_at_rest(soak, card, QUANTITY_UTILISATION));
	}
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		answers += soak->phases[phase].answers;
	return (known || answers == 0) && soak->signs[SUSPECT_MEMORY].answer < ANSWER_SUSPECTED;
}

void phase_judge(const struct soak *soak, enum phase phase, struct soak_verdict *verdict)
{
	const struct soak_phase *run = &soak->phases[phase];
	struct phase_verdict *judged = &verdict->phases[phase];

	STR_SET(judged->why, run->why);
	if (run->end == END_NOT_BEGUN) {
		judged->result = PHASE_SKIPPED;
		STR_SET(judged->why, _("the soak had ended"));
	} else if (run->end == END_SKIPPED) {
		judged->result = PHASE_SKIPPED;
	} else if (run->end == END_OPEN || run->end == END_STOPPED) {
		judged->result = PHASE_STOPPED;
	} else if (run->end == END_LOAD_FAILED && never_reached(soak)) {
		add_reason(judged, PHASE_UNREACHED, _("no card had been seen to work for it"));
	} else if (run->end != END_DONE) {
		judged->result = PHASE_FAILED;
	} else {
		check_links(soak, phase, judged);
		if (judged->result == PHASE_PASSED && phase != PHASE_IDLE)
			check_reach(soak, phase, verdict);
		if (judged->result == PHASE_PASSED)
			describe_pass(soak, phase, judged);
	}
}
