// SPDX-License-Identifier: GPL-2.0-only
/* What a soak shows for and against each suspect. docs/reference/soak.md gives the reasons. */
#include "soak/soak.h"

#include <math.h>

#define NEARLY_HOT 5 /* degrees */
#define EDGE_MS (5 * SECOND_MS)
#define FULL_SHARE 0.97
#define GROWTH_SHARE 0.01
#define SAME_LENGTH_PERCENT 2

/* The soak, and the failure that ended it if one did. */
struct trial {
	const struct soak *soak;
	const struct soak_verdict *verdict;
	enum phase phase;
	enum phase_end end; /* END_DONE with no failure */
	int64_t at_ms;
	bool loaded; /* some card was seen to work */
};

void sign_offer(struct sign *sign, enum factor_answer answer, int card, const char *format, ...)
{
	if (answer <= sign->answer && sign->reason[0])
		return;
	sign->answer = answer;
	sign->card = card;
	FORMAT_ARGUMENTS(sign->reason, format);
}

static struct strbuf name_of(const struct trial *trial, int card)
{
	return format_bdf(trial->soak->cards[card].device);
}

static struct value_range whole(const struct trial *trial, int card, enum soak_quantity quantity)
{
	return soak_extent(trial->soak, card, quantity, 0, trial->soak->last_ms);
}

static struct value_range until_failure(const struct trial *trial, int card,
					enum soak_quantity quantity)
{
	return soak_extent(trial->soak, card, quantity, 0, trial->at_ms);
}

static bool passed(const struct trial *trial, enum phase phase)
{
	return trial->verdict->phases[phase].result == PHASE_PASSED;
}

/* The card for which score() is highest, or SOAK_HOST if it is known for none. */
static int pick(const struct trial *trial, double (*score)(const struct trial *trial, int card))
{
	int best = SOAK_HOST;

	for (int card = 0; card < trial->soak->card_count; card++)
		if (best == SOAK_HOST ? !isnan(score(trial, card))
				      : score(trial, card) > score(trial, best))
			best = card;
	return best;
}

static double peak_over_hot(const struct trial *trial, int card)
{
	return until_failure(trial, card, QUANTITY_TEMPERATURE).highest -
	       whole(trial, card, QUANTITY_HOT_FROM).last;
}

static void weigh_heat(const struct trial *trial, struct sign *sign)
{
	int card = pick(trial, peak_over_hot);
	struct value_range heat;
	double limit;

	if (card == SOAK_HOST) {
		sign_offer(sign, ANSWER_UNKNOWN, card, _("no card's temperature is known"));
		return;
	}
	heat = until_failure(trial, card, QUANTITY_TEMPERATURE);
	limit = whole(trial, card, QUANTITY_TEMPERATURE_LIMIT).last;
	if (trial->end == END_HOT && trial->phase == PHASE_IDLE)
		sign_offer(
			sign, ANSWER_YES, card,
			_("%s is at %.0f °C with no load from the soak, and its limit is %.0f °C"),
			name_of(trial, card).text, heat.highest, limit);
	else if (trial->end == END_HOT ||
		 (trial->end != END_DONE &&
		  heat.last >= whole(trial, card, QUANTITY_HOT_FROM).last - NEARLY_HOT))
		sign_offer(sign, trial->end == END_HOT ? ANSWER_YES : ANSWER_SUSPECTED, card,
			   _("%s climbed from %.0f to %.0f °C, and its limit is %.0f °C"),
			   name_of(trial, card).text, heat.first, heat.highest, limit);
	else if (trial->loaded)
		sign_offer(sign, ANSWER_NO_SIGN, card,
			   _("%s came nearest to its limit, at %.0f of %.0f °C"),
			   name_of(trial, card).text, heat.highest, limit);
}

/*
 * A supply that trips leaves the kernel no time to panic, and a watchdog nothing to reset. One that
 * took the power phase's steps is not tripped by a single request.
 */
static void weigh_power(const struct trial *trial, struct sign *sign)
{
	const struct soak *soak = trial->soak;
	bool cut = (trial->end == END_HOST_DOWN && !soak->hung) || trial->end == END_CARD_FAILED;

	if (passed(trial, PHASE_POWER))
		sign_offer(sign, ANSWER_NO_SIGN, SOAK_HOST,
			   _("the host stayed up while the whole load was switched on and off"));
	else if (cut && soak->edge_ms >= 0 && trial->at_ms - soak->edge_ms <= EDGE_MS)
		sign_offer(sign, ANSWER_SUSPECTED, SOAK_HOST,
			   passed(trial, PHASE_HEAT)
				   ? _("the failure came within %s of the load being switched on "
				       "at once, and the same load had passed when it was steady")
				   : _("the failure came within %s of the load being switched on "
				       "at once"),
			   format_duration(EDGE_MS).text);
}

static double peak_fullness(const struct trial *trial, int card)
{
	return whole(trial, card, QUANTITY_MEMORY_USED).highest /
	       whole(trial, card, QUANTITY_MEMORY_TOTAL).last;
}

/* A server takes most of a card at its start, so a full card counts only if it has just filled. */
static void weigh_memory(const struct trial *trial, struct sign *sign)
{
	int card = pick(trial, peak_fullness);
	double peak, total, at_rest;

	if (card == SOAK_HOST) {
		sign_offer(sign, ANSWER_UNKNOWN, card, _("no card's memory is known"));
		return;
	}
	peak = whole(trial, card, QUANTITY_MEMORY_USED).highest;
	total = whole(trial, card, QUANTITY_MEMORY_TOTAL).last;
	at_rest = soak_at_rest(trial->soak, card, QUANTITY_MEMORY_USED);
	if (!(total > 0 && peak >= 0 && at_rest >= 0))
		return;
	if (sign->answer >= ANSWER_SUSPECTED) {
		card = sign->card == SOAK_HOST ? card : sign->card;
		sign->card = card;
		if (peak - at_rest >= total * GROWTH_SHARE)
			STR_ADD(sign->reason, _("; its use rose from %s to %s"),
				format_bytes((uint64_t)at_rest).text,
				format_bytes_of((uint64_t)peak, (uint64_t)total).text);
	} else if (trial->end > END_HOT && peak >= total * FULL_SHARE &&
		   soak_extent(trial->soak, card, QUANTITY_MEMORY_USED,
			       trial->soak->phases[trial->phase].from_ms, trial->at_ms)
					   .highest -
				   at_rest >=
			   total * GROWTH_SHARE) {
		sign_offer(sign, ANSWER_SUSPECTED, card, _("%s filled from %s to %s"),
			   name_of(trial, card).text, format_bytes((uint64_t)at_rest).text,
			   format_bytes_of((uint64_t)peak, (uint64_t)total).text);
	} else if (trial->loaded) {
		sign_offer(sign, ANSWER_NO_SIGN, card,
			   _("%s was the fullest, at %s, and no failed allocation was seen"),
			   name_of(trial, card).text,
			   format_bytes_of((uint64_t)peak, (uint64_t)total).text);
	}
}

static double all_link_errors(const struct trial *trial, int card)
{
	return link_errors(trial->soak, card, 0, trial->soak->last_ms);
}

static bool errs_in_a_phase(const struct soak *soak, int card)
{
	for (const struct soak_phase *run = soak->phases; run < soak->phases + PHASE_COUNT; run++)
		if (link_errs(soak, card, run->from_ms, run->to_ms))
			return true;
	return false;
}

/* Errors prove a bad link. They do not prove that it is what made something else fail. */
static void weigh_link(const struct trial *trial, struct sign *sign)
{
	enum factor_answer weight = trial->end == END_DONE ? ANSWER_YES : ANSWER_SUSPECTED;
	const struct soak *soak = trial->soak;
	int worst = pick(trial, all_link_errors);
	bool counted = false;

	for (int card = 0; card < soak->card_count; card++) {
		int at_rest = link_errors(soak, card, 0, soak->phases[PHASE_IDLE].to_ms);
		struct value_range width = whole(trial, card, QUANTITY_LINK_WIDTH);

		if (errs_in_a_phase(soak, card))
			sign_offer(sign, weight, card,
				   _("the link of %s had %d errors under load, and %d at rest"),
				   name_of(trial, card).text,
				   (int)all_link_errors(trial, card) - at_rest, at_rest);
		if (width.lowest < width.first)
			sign_offer(sign, weight, card, _("the link of %s narrowed from x%d to x%d"),
				   name_of(trial, card).text, (int)width.first, (int)width.lowest);
		counted = counted || !isnan(whole(trial, card, QUANTITY_AER_CORRECTABLE).last) ||
			  !isnan(whole(trial, card, QUANTITY_LINK_ERRORS).last);
	}
	if (!counted)
		sign_offer(sign, ANSWER_UNKNOWN, SOAK_HOST,
			   _("neither the host nor a card counts PCIe errors"));
	else if (trial->loaded && all_link_errors(trial, worst) == 0)
		sign_offer(sign, ANSWER_NO_SIGN, SOAK_HOST, _("no link had an error under load"));
	else if (trial->loaded)
		sign_offer(sign, ANSWER_NO_SIGN, worst,
			   _("errors on the link of %s were rare: %d in all"),
			   name_of(trial, worst).text, (int)all_link_errors(trial, worst));
}

static bool failed_at_one_length(const struct soak *soak)
{
	const struct load_failure *failures = soak->failures;

	return soak->failure_count == 2 && failures[0].tokens > 0 &&
	       abs(failures[0].tokens - failures[1].tokens) * 100 <=
		       failures[0].tokens * SAME_LENGTH_PERCENT;
}

static void weigh_software(const struct trial *trial, struct sign *sign, bool others_suspected)
{
	const struct soak *soak = trial->soak;
	double tokens = soak->failure_count ? soak->failures[0].tokens
					    : whole(trial, SOAK_HOST, QUANTITY_TOKENS).last;

	if (others_suspected || trial->end == END_DONE || trial->end == END_HOT) {
		if (passed(trial, PHASE_LENGTH))
			sign_offer(sign, ANSWER_NO_SIGN, SOAK_HOST,
				   _("every answer of %d tokens was whole"),
				   soak->phases[PHASE_LENGTH].longest);
		else if (others_suspected && trial->end != END_DONE)
			sign_offer(sign, ANSWER_UNKNOWN, SOAK_HOST,
				   _("another cause may explain the failure"));
	} else if (failed_at_one_length(soak)) {
		sign_offer(sign, ANSWER_YES, SOAK_HOST,
			   _("two long answers failed at the same length, after %d and %d tokens, "
			     "where %d short answers had passed"),
			   soak->failures[0].tokens, soak->failures[1].tokens,
			   soak->phases[PHASE_HEAT].answers);
	} else if (trial->phase == PHASE_LENGTH && tokens > 0) {
		sign_offer(
			sign, ANSWER_SUSPECTED, SOAK_HOST,
			_("the failure came about %.0f tokens into a long answer, where %d short "
			  "answers had passed"),
			tokens, soak->phases[PHASE_HEAT].answers);
	} else if (trial->phase == PHASE_MEMORY && soak->failure_count > 0 &&
		   soak->phases[PHASE_MEMORY].answers > 0) {
		sign_offer(sign, ANSWER_SUSPECTED, SOAK_HOST,
			   _("a prompt of about %d tokens failed, and one of about %d had passed"),
			   soak->failures[0].prompt_tokens, soak->phases[PHASE_MEMORY].longest);
	} else if (trial->end == END_LOAD_FAILED) {
		sign_offer(sign, ANSWER_SUSPECTED, SOAK_HOST,
			   _("the load failed, and every card stayed in service"));
	}
}

static void weigh_card(const struct trial *trial, struct sign *sign)
{
	if (trial->end == END_CARD_FAILED)
		sign_offer(sign, ANSWER_SUSPECTED, trial->soak->phases[trial->phase].card, "%s",
			   trial->soak->phases[trial->phase].why);
	else if (trial->end != END_HOST_DOWN && trial->loaded)
		sign_offer(sign, ANSWER_NO_SIGN, SOAK_HOST, _("every card stayed in service"));
}

void signs_weigh(const struct soak *soak, struct soak_verdict *verdict)
{
	struct trial trial = { soak, verdict, soak_last_phase(soak), END_DONE, soak->last_ms };
	struct sign *signs = verdict->signs;
	bool suspected = false;

	if (trial.phase < PHASE_COUNT && soak->phases[trial.phase].end > END_STOPPED &&
	    verdict->phases[trial.phase].result == PHASE_FAILED) {
		trial.end = soak->phases[trial.phase].end;
		trial.at_ms = soak_ended_ms(soak);
	}
	for (int card = 0; card < soak->card_count; card++)
		trial.loaded |= soak_response(soak, card, 0, soak->last_ms).worked > 0;
	memcpy(signs, soak->signs, sizeof(soak->signs));
	/* With no failure, these two are the word of some other job. */
	if (trial.end == END_DONE || trial.end == END_HOT)
		signs[SUSPECT_MEMORY] = signs[SUSPECT_SOFTWARE] = (struct sign){ ANSWER_UNKNOWN };
	weigh_heat(&trial, &signs[SUSPECT_HEAT]);
	weigh_power(&trial, &signs[SUSPECT_POWER]);
	weigh_memory(&trial, &signs[SUSPECT_MEMORY]);
	weigh_link(&trial, &signs[SUSPECT_LINK]);
	for (enum soak_suspect suspect = 0; suspect < SUSPECT_SOFTWARE; suspect++)
		suspected = suspected || signs[suspect].answer >= ANSWER_SUSPECTED;
	weigh_software(&trial, &signs[SUSPECT_SOFTWARE],
		       signs[SUSPECT_CARD].answer == ANSWER_YES ||
			       (suspected && !(failed_at_one_length(soak) &&
					       signs[SUSPECT_MEMORY].answer < ANSWER_SUSPECTED)));
	weigh_card(&trial, &signs[SUSPECT_CARD]);
	for (enum soak_suspect suspect = 0; suspect < SUSPECT_COUNT; suspect++)
		sign_offer(&signs[suspect], ANSWER_UNKNOWN, SOAK_HOST, _("it was not tested"));
}
