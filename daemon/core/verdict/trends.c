// SPDX-License-Identifier: GPL-2.0-only
#include "core/verdict/verdict.h"

#include "model/series.h"

/* vLLM and MindIE take about 90% of a card and keep it. */
#define FULL_PERCENT 97
#define NEAR_POWER_PERCENT 97

static struct reading fresh(const struct incident *incident, enum metric metric)
{
	struct reading reading = card_reading(incident->card, metric);

	reading.known = reading.known && reading.time_ms >= incident->first_ms - READING_FRESH_MS;
	return reading;
}

struct course {
	char text[64];
};

static struct course course_of(const struct trend *trend)
{
	static const char *const courses[] = { [TREND_STEADY] = _(" and steady"),
					       [TREND_RISING] = _(" and rising"),
					       [TREND_FALLING] = _(" and falling") };
	struct course phrase = { "" };

	if (trend->direction == TREND_STEADY && trend->flat_ms > 0)
		STR_ADD(phrase.text, _(" and flat for %s"), format_duration(trend->flat_ms).text);
	else if (trend->direction != TREND_UNKNOWN)
		STR_SET(phrase.text, courses[trend->direction]);
	return phrase;
}

/* The chip that is fullest: a Duo's idle chip must not hide the other. */
static const struct chip *fullest_chip(const struct card *card, int64_t *ret_percent)
{
	const struct chip *fullest = NULL;

	for (int i = 0; i < card->place.chip_count; i++) {
		const struct reading *used = &card->chips[i].readings[METRIC_MEMORY_USED];
		const struct reading *total = &card->chips[i].readings[METRIC_MEMORY_TOTAL];
		int64_t percent;

		if (!used->known || !total->known || total->value <= 0)
			continue;
		percent = (int64_t)(100.0 * (double)used->value / (double)total->value + 0.5);
		if (!fullest || percent > *ret_percent) {
			fullest = &card->chips[i];
			*ret_percent = percent;
		}
	}
	return fullest;
}

static bool memory_note(struct incident *incident)
{
	int64_t percent = 0, total_mib;
	const struct chip *chip = fullest_chip(incident->card, &percent);
	struct trend trend;

	if (!chip || !fresh(incident, METRIC_MEMORY_USED).known)
		return false;
	total_mib = MAX(chip->readings[METRIC_MEMORY_TOTAL].value / MIB, 1);
	trend = trend_of(&chip->past[METRIC_MEMORY_USED], SERIES_SPAN_MS,
			 (int32_t)(total_mib / 100));
	if (percent >= FULL_PERCENT && trend.last - trend.lowest > total_mib / 100 &&
	    trend.flat_ms < MINUTE_MS) {
		notes_add(&incident->verdict, NOTE_SUSPECTED,
			  _("Device memory: it grew from %lld%% to %lld%% within %s."),
			  (long long)(100LL * trend.lowest / total_mib), (long long)percent,
			  format_duration(trend.span_ms).text);
		return true;
	}
	notes_add(&incident->verdict, NOTE_RULED_OUT, _("Device memory: no sign, %lld%%%s."),
		  (long long)percent, course_of(&trend).text);
	return false;
}

static struct trend card_trend(const struct card *card, enum metric metric, int32_t noise)
{
	struct series series;

	card_series(card, metric, &series);
	return trend_of(&series, MINUTE_MS, noise);
}

static bool heat_note(struct incident *incident)
{
	struct reading now = fresh(incident, METRIC_TEMPERATURE);
	struct trend trend = card_trend(incident->card, METRIC_TEMPERATURE, 3000);
	int64_t highest = MAX(now.value, trend.highest);
	bool slowed = slowing_note(incident);

	if (!now.known || (slowed && highest < incident->hot_from))
		return slowed;
	if (highest >= incident->hot_from) {
		notes_add(&incident->verdict, NOTE_SUSPECTED,
			  _("Heat: it reached %lld °C, and the warning level is %lld °C."),
			  (long long)highest / 1000, (long long)incident->hot_from / 1000);
		return true;
	}
	notes_add(&incident->verdict, NOTE_RULED_OUT, _("Heat: no sign, %lld °C%s."),
		  (long long)now.value / 1000, course_of(&trend).text);
	return false;
}

/* Cards run at their cap for hours, so only a climb to it counts. */
static bool power_note(struct incident *incident)
{
	struct reading now = fresh(incident, METRIC_POWER);
	struct reading limit = card_reading(incident->card, METRIC_POWER_LIMIT);
	struct trend trend =
		card_trend(incident->card, METRIC_POWER, (int32_t)MIN(now.value / 10, INT32_MAX));
	bool at_limit = limit.known && limit.value > 0 &&
			now.value >= limit.value / 100 * NEAR_POWER_PERCENT;

	if (!now.known)
		return false;
	if (at_limit && (now.value > limit.value || trend.lowest < now.value / 10 * 8)) {
		notes_add(&incident->verdict, NOTE_SUSPECTED,
			  _("Power: the draw rose to %lld W, against a limit of %lld W."),
			  (long long)now.value / 1000, (long long)limit.value / 1000);
		return true;
	}
	notes_add(&incident->verdict, NOTE_RULED_OUT,
		  _("Power draw: no sign, %lld W%s. Only the BMC can see the supply itself."),
		  (long long)now.value / 1000, course_of(&trend).text);
	return false;
}

static bool link_note(struct incident *incident)
{
	const struct link *link = &incident->card->link;

	if (link->width > 0 && link->width < link->width_max) {
		notes_add(&incident->verdict, NOTE_SUSPECTED,
			  _("The link: below %s it was running on %d of %d lanes."),
			  format_bdf(link->port).text, link->width, link->width_max);
		return true;
	}
	if (incident->card->counters.aer_correctable > 0)
		notes_add(&incident->verdict, NOTE_EVIDENCE,
			  _("Correctable errors on its link until then: %llu."),
			  (unsigned long long)incident->card->counters.aer_correctable);
	return false;
}

static void unknown_note(struct incident *incident, bool memory_only)
{
	static const char *const names[] = { _("device memory"), _("heat"), _("power") };
	const bool known[] = { fresh(incident, METRIC_MEMORY_USED).known &&
				       card_reading(incident->card, METRIC_MEMORY_TOTAL).known,
			       fresh(incident, METRIC_TEMPERATURE).known,
			       fresh(incident, METRIC_POWER).known };
	char list[64] = "";

	for (size_t i = 0; i < (memory_only ? 1 : ARRAY_SIZE(names)); i++)
		if (!known[i])
			STR_ADD(list, "%s%s", list[0] ? _(", ") : "", names[i]);
	if (list[0])
		notes_add(&incident->verdict, NOTE_EVIDENCE,
			  _("Unknown, for want of a recent reading: %s."), list);
}

enum blame trend_notes(struct incident *incident)
{
	bool memory = incident->blame != BLAME_MEMORY && memory_note(incident);
	bool memory_only = incident->blame == BLAME_JOB || incident->blame == BLAME_MEMORY;
	bool heat, supply, power, link;

	unknown_note(incident, memory_only);
	if (memory_only)
		return memory ? BLAME_MEMORY : BLAME_UNKNOWN;
	heat = heat_note(incident);
	supply = mcu_note(incident);
	power = !supply && power_note(incident);
	link = link_errors_note(incident);
	link = link_note(incident) || link;
	if (supply)
		return BLAME_POWER;
	if (heat || power)
		return heat ? BLAME_THERMAL : BLAME_POWER;
	if (link)
		return BLAME_LINK;
	return memory ? BLAME_MEMORY : BLAME_UNKNOWN;
}
