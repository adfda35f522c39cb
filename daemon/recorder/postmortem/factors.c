// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/postmortem/postmortem.h"

#include <stdarg.h>

#include "model/classify.h"
#include "model/fault_codes/mcu.h"
#include "model/series.h"

/* docs/reference/postmortem-rules.md gives the reason for each. */
#define RECENT_MS (2 * MINUTE_MS)
#define STALE_MS (2 * RECORD_REFRESH_MS)
#define FULL_PERCENT 95
#define FULL_SETTLED_MS (30 * SECOND_MS)
#define FLAT_LEAST_MS (6 * SECOND_MS)
#define HOST_FREE_PERCENT 3
#define HOST_PRESSURE_PERCENT 20
#define HEAT_NOISE 2000
#define HEAT_CLIMB 8000
#define HEAT_MARGIN 5000
#define POWER_NOISE 5000
#define POWER_CLIMB 15000
#define POWER_CLIMB_PERCENT 25
#define POWER_LIMIT_PERCENT 98
#define CORRECTABLE_PER_MINUTE 5

/* The weightiest answer stands, and of equals the first. */
static PRINTF(4, 5) void offer(struct involvement *factor, enum factor_answer answer,
			       const struct recording_card *card, const char *format, ...)
{
	va_list args;

	if (answer <= factor->answer && factor->reason[0])
		return;
	factor->answer = answer;
	factor->card = card;
	va_start(args, format);
	(void)message_vformat(factor->reason, sizeof(factor->reason), format, args);
	va_end(args);
}

bool fault_is_within(const struct recording *recording, const struct recording_event *listed,
		     int64_t span_ms)
{
	return listed->event.effect != EFFECT_ALL_CLEAR && listed->event.kind != EVENT_NOTE &&
	       listed->last_ms >= recording->last_ms - span_ms;
}

bool fault_is_severe(const struct event *event)
{
	if (event->kind == EVENT_AER)
		return event->severity == SEVERITY_FATAL ||
		       (event->severity == SEVERITY_NONFATAL &&
			event->aer_status != AER_UNSUPPORTED_REQUEST);
	return event->kind == EVENT_LINK_DOWN || event->kind == EVENT_CARD_LOST;
}

static struct strbuf name_of(const struct recording_card *card, int chip)
{
	struct strbuf word = format_bdf(card->card.place.device);

	if (card->card.place.chip_count > 1 && chip >= 0)
		STR_ADD(word.text, _(" chip %d"), chip);
	return word;
}

static const char *event_phrase(const struct event *event)
{
	return event->meaning[0] ? event->meaning : event_kind_name(event->kind);
}

static void offer_event(struct involvement *factor, enum factor_answer answer,
			const struct recording *recording, const struct recording_event *listed)
{
	const struct event *event = &listed->event;
	bool placed = event->device != BDF_NONE;
	char when[64] = _("at the end");

	if (listed->last_ms < recording->last_ms - SECOND_MS)
		(void)message_format(when, sizeof(when), _("%s before the end"),
				     format_duration(recording->last_ms - listed->last_ms).text);
	offer(factor, answer, recording_card_of(recording, event), "%s%s%s" _(", ") "%s",
	      placed ? format_bdf(event->device).text : "", placed ? _(": ") : "",
	      event_phrase(event), when);
}

static void offer_finding(struct involvement *factor, enum factor_answer answer,
			  const struct recording *recording, enum witness_finding finding)
{
	const struct witness_record *witness = recording_finding(recording, finding);

	if (witness)
		offer(factor, answer, NULL, "%s", witness->text);
}

/* A reading that stopped long before the end says nothing of the end. */
static bool is_fresh(const struct recording *recording, const struct chip *chip, enum metric metric)
{
	return chip->readings[metric].known &&
	       chip->readings[metric].time_ms >= recording->last_ms - STALE_MS;
}

/* The chip of all cards for which score() is highest. A score below zero rules it out. */
struct pick {
	const struct recording_card *card;
	const struct chip *chip;
	int index;
	int64_t score;
};

static struct pick pick_chip(const struct recording *recording, enum metric metric,
			     int64_t (*score)(const struct chip *chip))
{
	struct pick best = { .score = -1 };

	for (int i = 0; i < recording->card_count; i++)
		for (int j = 0; j < recording->cards[i]->card.place.chip_count; j++) {
			const struct chip *chip = &recording->cards[i]->card.chips[j];

			if (is_fresh(recording, chip, metric) && score(chip) > best.score)
				best = (struct pick){ recording->cards[i], chip, j, score(chip) };
		}
	return best;
}

static int64_t percent_of(const struct chip *chip, enum metric part, enum metric whole)
{
	int64_t all = chip->readings[whole].value;

	return all > 0 ? (chip->readings[part].value * 100 + all / 2) / all : -1;
}

static int64_t percent_full(const struct chip *chip)
{
	return percent_of(chip, METRIC_MEMORY_USED, METRIC_MEMORY_TOTAL);
}

static struct trend memory_course(const struct chip *chip)
{
	int64_t noise = MAX(chip->readings[METRIC_MEMORY_TOTAL].value / MIB / 100, 1);

	return trend_of(&chip->past[METRIC_MEMORY_USED], SERIES_SPAN_MS, (int32_t)noise);
}

static bool has_grown(const struct trend *trend, int64_t within_ms)
{
	return trend->flat_ms < MIN(trend->span_ms, within_ms) && trend->last > trend->first;
}

static int64_t percent_if_filling(const struct chip *chip)
{
	struct trend trend = memory_course(chip);

	return percent_full(chip) >= FULL_PERCENT && has_grown(&trend, FULL_SETTLED_MS)
		       ? percent_full(chip)
		       : -1;
}

static void memory_phrase(const struct pick *pick, char *to, size_t size)
{
	const struct reading *readings = pick->chip->readings;
	struct trend trend = memory_course(pick->chip);
	struct strbuf name = name_of(pick->card, pick->index);
	struct strbuf used = format_bytes_of((uint64_t)readings[METRIC_MEMORY_USED].value,
					     (uint64_t)readings[METRIC_MEMORY_TOTAL].value);
	int percent = (int)MIN(pick->score, 100);

	if (trend.flat_ms >= FLAT_LEAST_MS)
		(void)message_format(to, size, _("%s was flat for the last %s at %d%% (%s)"),
				     name.text, format_duration(trend.flat_ms).text, percent,
				     used.text);
	else if (has_grown(&trend, FLAT_LEAST_MS))
		(void)message_format(to, size, _("%s rose from %s to %d%% (%s)"), name.text,
				     format_bytes((uint64_t)(trend.lowest * MIB)).text, percent,
				     used.text);
	else
		(void)message_format(to, size, _("%s stood at %d%% (%s)"), name.text, percent,
				     used.text);
}

static void judge_device_memory(const struct recording *recording, struct involvement *factor)
{
	struct pick filling = pick_chip(recording, METRIC_MEMORY_USED, percent_if_filling);
	struct pick pick =
		filling.chip ? filling : pick_chip(recording, METRIC_MEMORY_USED, percent_full);
	const struct recording_card *refused = NULL;
	unsigned long long failures = 0;
	char course[192] = _("no card's memory was recorded");

	for (int i = 0; i < recording->event_count; i++)
		if (recording->events[i].event.kind == EVENT_DEVICE_OOM &&
		    fault_is_within(recording, &recording->events[i], RECENT_MS)) {
			failures += recording->events[i].event.count;
			refused = recording_card_of(recording, &recording->events[i].event)
					  ?: refused;
		}
	if (pick.chip)
		memory_phrase(&pick, course, sizeof(course));
	if (failures && refused)
		offer(factor, ANSWER_SUSPECTED, refused,
		      failures > 1 ? _("%llu failed allocations on %s; %s")
				   : _("%llu failed allocation on %s; %s"),
		      failures, name_of(refused, -1).text, course);
	else if (failures)
		offer(factor, ANSWER_SUSPECTED, pick.card,
		      failures > 1 ? _("%llu failed allocations; %s")
				   : _("%llu failed allocation; %s"),
		      failures, course);
	else if (filling.chip)
		offer(factor, ANSWER_SUSPECTED, pick.card, _("%s, and had only just got there"),
		      course);
	else if (pick.chip)
		offer(factor, ANSWER_NO_SIGN, pick.card, _("%s, with no failed allocation seen"),
		      course);
	else
		offer(factor, ANSWER_UNKNOWN, NULL, "%s", course);
}

static void judge_host_memory(const struct recording *recording, struct involvement *factor)
{
	const struct host_record *host = &recording->host;
	bool scarce = host->memory_available * 100 < host->memory_total * HOST_FREE_PERCENT;

	for (int i = 0; i < recording->event_count; i++)
		if (recording->events[i].event.kind == EVENT_HOST_OOM &&
		    fault_is_within(recording, &recording->events[i], RECENT_MS))
			offer_event(factor, ANSWER_SUSPECTED, recording, &recording->events[i]);
	if (recording->host_sampled && host->memory_pressure >= HOST_PRESSURE_PERCENT)
		offer(factor, ANSWER_SUSPECTED, NULL,
		      _("all tasks waited for memory %d%% of the time"),
		      (int)host->memory_pressure);
	if (host->memory_total > 0 && host->memory_available >= 0)
		offer(factor, scarce ? ANSWER_SUSPECTED : ANSWER_NO_SIGN, NULL,
		      scarce ? _("only %s was available") : _("%s was available"),
		      format_bytes_of((uint64_t)(host->memory_available * MIB),
				      (uint64_t)(host->memory_total * MIB))
			      .text);
	offer(factor, ANSWER_UNKNOWN, NULL, _("the host's memory was not recorded"));
}

/* How far a metric has climbed, unless it settled long before the end. */
static int64_t climb_of(const struct chip *chip, enum metric metric, int32_t noise)
{
	struct trend trend = trend_of(&chip->past[metric], SERIES_SPAN_MS, noise);

	return has_grown(&trend, RECENT_MS) ? (int64_t)trend.last - trend.first : 0;
}

static int64_t temperature(const struct chip *chip)
{
	return chip->readings[METRIC_TEMPERATURE].value;
}

static int64_t temperature_if_near_limit(const struct chip *chip)
{
	int64_t limit = chip->readings[METRIC_TEMPERATURE_LIMIT].value;

	return limit > 0 && temperature(chip) >= limit - HEAT_MARGIN ? temperature(chip) : -1;
}

static int64_t heat_climb(const struct chip *chip)
{
	int64_t climb = climb_of(chip, METRIC_TEMPERATURE, HEAT_NOISE);

	return climb >= HEAT_CLIMB ? climb : -1;
}

static int64_t power(const struct chip *chip)
{
	return chip->readings[METRIC_POWER].value;
}

static int64_t power_if_near_limit(const struct chip *chip)
{
	return percent_of(chip, METRIC_POWER, METRIC_POWER_LIMIT) >= POWER_LIMIT_PERCENT
		       ? power(chip)
		       : -1;
}

static int64_t power_climb(const struct chip *chip)
{
	int64_t climb = climb_of(chip, METRIC_POWER, POWER_NOISE);

	return climb >= MAX(POWER_CLIMB, power(chip) * POWER_CLIMB_PERCENT / 100) ? climb : -1;
}

/* Heat and power are judged alike. Both are kept in thousandths of their unit. */
struct gauge {
	const char *noun, *unit;
	enum metric metric, limit;
	enum blame blame;
	int64_t (*value)(const struct chip *chip);
	int64_t (*near_limit)(const struct chip *chip);
	int64_t (*climb)(const struct chip *chip);
};

static void judge_gauge(const struct recording *recording, const struct gauge *gauge,
			struct involvement *factor)
{
	struct pick pick = pick_chip(recording, gauge->metric, gauge->near_limit);

	if (pick.chip)
		offer(factor, ANSWER_SUSPECTED, pick.card,
		      _("%s was at %.0f %s, of a limit of %.0f"),
		      name_of(pick.card, pick.index).text, (double)pick.score / 1000, gauge->unit,
		      (double)pick.chip->readings[gauge->limit].value / 1000);
	pick = pick_chip(recording, gauge->metric, gauge->climb);
	if (pick.chip)
		offer(factor, ANSWER_SUSPECTED, pick.card, _("%s climbed from %.0f to %.0f %s"),
		      name_of(pick.card, pick.index).text,
		      (double)(gauge->value(pick.chip) - pick.score) / 1000,
		      (double)gauge->value(pick.chip) / 1000, gauge->unit);
	for (int i = 0; i < recording->event_count; i++)
		if (recording->events[i].event.points_at == gauge->blame &&
		    fault_is_within(recording, &recording->events[i], RECENT_MS))
			offer_event(factor, ANSWER_SUSPECTED, recording, &recording->events[i]);
	pick = pick_chip(recording, gauge->metric, gauge->value);
	if (pick.chip)
		offer(factor, ANSWER_NO_SIGN, pick.card,
		      _("the highest %s was %.0f %s, on %s, and no card's was climbing"),
		      gauge->noun, (double)pick.score / 1000, gauge->unit,
		      name_of(pick.card, pick.index).text);
	offer(factor, ANSWER_UNKNOWN, NULL, _("no card's %s was recorded"), gauge->noun);
}

static bool is_correctable_of(const struct recording *recording, const struct event *event,
			      const struct recording_card *card)
{
	return event->kind == EVENT_AER && event->severity == SEVERITY_CORRECTABLE &&
	       event->effect != EFFECT_ALL_CLEAR && recording_card_of(recording, event) == card;
}

/* The counters miss what came after the last sample, and the events what was masked. */
static int64_t correctable_within(const struct recording *recording,
				  const struct recording_card *card, int64_t span_ms)
{
	struct trend trend = trend_of(&card->errors, span_ms, 0);
	int64_t listed = 0;

	for (int i = 0; i < recording->event_count; i++)
		if (is_correctable_of(recording, &recording->events[i].event, card) &&
		    recording->events[i].event.time_ms >= recording->last_ms - span_ms)
			listed += (int64_t)recording->events[i].event.count;
	return MAX((int64_t)trend.last - trend.first, listed);
}

void correctable_phrase(const struct recording *recording, const struct recording_card *card,
			char *to, size_t size)
{
	long long all = MAX(correctable_within(recording, card, SERIES_SPAN_MS), card->correctable);
	long long recent = correctable_within(recording, card, MINUTE_MS);
	char named[136] = "";
	uint32_t status = 0;

	to[0] = '\0';
	if (all == 0)
		return;
	for (int i = 0; i < recording->event_count; i++)
		if (is_correctable_of(recording, &recording->events[i].event, card))
			status |= recording->events[i].event.aer_status;
	aer_append_bits(named, sizeof(named), SEVERITY_CORRECTABLE, status);
	if (recent < all)
		str_append(to, size,
			   all > 1 ? _("%lld correctable PCIe errors%s on %s, %lld of them in the "
				       "last minute")
				   : _("%lld correctable PCIe error%s on %s, %lld of them in the "
				       "last minute"),
			   all, named, name_of(card, -1).text, recent);
	else
		str_append(to, size,
			   all > 1 ? _("%lld correctable PCIe errors%s on %s in the last minute")
				   : _("%lld correctable PCIe error%s on %s in the last minute"),
			   all, named, name_of(card, -1).text);
}

static void judge_card_link(const struct recording *recording, const struct recording_card *card,
			    struct involvement *factor)
{
	bool many = correctable_within(recording, card, MINUTE_MS) >= CORRECTABLE_PER_MINUTE;
	int width = card->card.link.width;
	char errors[224];

	correctable_phrase(recording, card, errors, sizeof(errors));
	if (errors[0])
		offer(factor, many ? ANSWER_SUSPECTED : ANSWER_NO_SIGN, card,
		      many ? "%s" : _("only %s"), errors);
	if (width > 0 && width < card->width_first)
		offer(factor, ANSWER_SUSPECTED, card, _("the link of %s narrowed from x%d to x%d"),
		      name_of(card, -1).text, card->width_first, width);
}

static void judge_link(const struct recording *recording, struct involvement *factor)
{
	for (int i = 0; i < recording->event_count; i++) {
		const struct recording_event *listed = &recording->events[i];
		const struct event *event = &listed->event;
		/* A chip can die behind a sound link. */
		bool proven = event->kind == EVENT_LINK_DOWN ||
			      (event->kind == EVENT_AER && event->severity == SEVERITY_FATAL);

		if (fault_is_severe(event) && recording_touches_card(recording, event) &&
		    fault_is_within(recording, listed, RECENT_MS))
			offer_event(factor, proven ? ANSWER_YES : ANSWER_SUSPECTED, recording,
				    listed);
	}
	for (int i = 0; i < recording->card_count; i++)
		judge_card_link(recording, recording->cards[i], factor);
	if (recording->card_count == 0)
		offer(factor, ANSWER_UNKNOWN, NULL, _("no card was recorded"));
	else if (recording->about.aer_blind)
		offer(factor, ANSWER_UNKNOWN, NULL, _("the host was not reporting PCIe errors"));
	else
		offer(factor, ANSWER_NO_SIGN, NULL, _("no PCIe error or dropout was recorded"));
}

static void hear_card(const struct recording *recording, const struct recording_card *card,
		      struct involvement ret[FACTOR_COUNT])
{
	const struct chip *chips = card->card.chips;
	struct event mcu = mcu_code_event((uint32_t)chips[0].readings[METRIC_MCU_CODE].value);
	long long errors = card_link_errors_since(&card->card, recording->last_ms - MINUTE_MS);
	char phrase[128];

	if (is_fresh(recording, chips, METRIC_MCU_CODE) && mcu.points_at == BLAME_POWER)
		offer(&ret[FACTOR_POWER], ANSWER_SUSPECTED, card, _("%s said that %s"),
		      name_of(card, -1).text, mcu.meaning);
	for (int i = 0; i < card->card.place.chip_count; i++) {
		if (!is_fresh(recording, &chips[i], METRIC_UTILISATION) ||
		    !chip_is_slowed_by_heat(&chips[i]))
			continue;
		chip_slowing_phrase(&chips[i], phrase, sizeof(phrase));
		offer(&ret[FACTOR_HEAT], ANSWER_SUSPECTED, card, _("%s was %s"),
		      name_of(card, i).text, phrase);
	}
	if (errors >= LINK_ERRORS_SUSPECT)
		offer(&ret[FACTOR_LINK], ANSWER_SUSPECTED, card,
		      _("%s counted %lld new link errors in the last minute"),
		      name_of(card, -1).text, errors);
}

/* It comes first, so that what a card says of itself is the reason that stands. */
static void hear_cards(const struct recording *recording, struct involvement ret[FACTOR_COUNT])
{
	for (int i = 0; i < recording->event_count; i++) {
		const struct recording_event *listed = &recording->events[i];
		enum blame blame = listed->event.points_at;

		if ((event_is_black_box_reason(&listed->event) ||
		     event_is_mcu_code(&listed->event)) &&
		    (blame == BLAME_THERMAL || blame == BLAME_POWER) &&
		    fault_is_within(recording, listed, RECENT_MS))
			offer_event(&ret[blame == BLAME_POWER ? FACTOR_POWER : FACTOR_HEAT],
				    ANSWER_SUSPECTED, recording, listed);
	}
	for (int i = 0; i < recording->card_count; i++)
		hear_card(recording, recording->cards[i], ret);
	for (int i = 0; i < FACTOR_COUNT; i++)
		ret[i].reported = ret[i].answer == ANSWER_SUSPECTED;
}

void factors_judge(const struct recording *recording, struct involvement ret[FACTOR_COUNT])
{
	static const struct gauge heat = {
		_("temperature"), _("C"),      METRIC_TEMPERATURE,	  METRIC_TEMPERATURE_LIMIT,
		BLAME_THERMAL,	  temperature, temperature_if_near_limit, heat_climb
	};
	static const struct gauge draw = { _("power draw"),	"W",	     METRIC_POWER,
					   METRIC_POWER_LIMIT,	BLAME_POWER, power,
					   power_if_near_limit, power_climb };

	hear_cards(recording, ret);
	judge_device_memory(recording, &ret[FACTOR_DEVICE_MEMORY]);
	judge_host_memory(recording, &ret[FACTOR_HOST_MEMORY]);
	judge_gauge(recording, &heat, &ret[FACTOR_HEAT]);
	judge_gauge(recording, &draw, &ret[FACTOR_POWER]);
	judge_link(recording, &ret[FACTOR_LINK]);
}

void factors_hear_witnesses(const struct recording *recording, struct involvement ret[FACTOR_COUNT])
{
	offer_finding(&ret[FACTOR_HEAT], ANSWER_YES, recording, FINDING_HEAT);
	offer_finding(&ret[FACTOR_POWER], ANSWER_YES, recording, FINDING_POWER_LOSS);
	offer_finding(&ret[FACTOR_POWER], ANSWER_YES, recording, FINDING_POWER);
	offer_finding(&ret[FACTOR_LINK], ANSWER_SUSPECTED, recording, FINDING_BUS_ERROR);
}
