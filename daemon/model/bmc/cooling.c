// SPDX-License-Identifier: GPL-2.0-only
#include "model/bmc.h"

#define RISE 30000
#define RISE_WORTH_TELLING 10000
#define NOISE 3000
/* A BMC may rightly leave the fans alone while a card is further below its limit than this. */
#define NEAR 15000
/* A BMC needs a few seconds to read the card, and a fan to gather speed. */
#define RESPONSE_MS (10 * SECOND_MS)
/* After this long at a harmless temperature, a rise is counted from there. */
#define SETTLED_MS (10 * MINUTE_MS)
/* A few readings of a busy host. */
#define CURRENT_MS (30 * SECOND_MS)

bool temperature_is_near(int64_t temperature, int64_t limit)
{
	return temperature >= limit - NEAR;
}

/* Fans often run fast just after a boot, and slow down while the card is still warming. */
static void keep_slowest(struct fans *slowest, const struct fans *fans)
{
	for (int i = 0; i < fans->count; i++) {
		const struct fan *now = &fans->at[i], *kept = &slowest->at[i];

		if (i >= slowest->count || !str_equal(kept->name, now->name) ||
		    kept->speed == BMC_UNKNOWN ||
		    (now->speed != BMC_UNKNOWN && now->speed < kept->speed))
			slowest->at[i] = *now;
	}
	slowest->count = fans->count;
}

void cooling_follow(struct cooling *cooling, const struct bmc *bmc, int64_t temperature,
		    int64_t limit)
{
	const struct fans *fans = &bmc->readings.fans;
	bool near = temperature_is_near(temperature, limit);

	if (!cooling->known || llabs(temperature - cooling->level) > NOISE) {
		cooling->level = temperature;
		cooling->level_ms = bmc->time_ms;
	}
	if (!cooling->known || temperature <= cooling->from ||
	    (!near && bmc->time_ms - cooling->level_ms >= SETTLED_MS)) {
		cooling->from = temperature;
		cooling->slowest = *fans;
	}
	keep_slowest(&cooling->slowest, fans);
	if (!cooling->risen)
		cooling->risen_ms = bmc->time_ms;
	cooling->risen = near && temperature - cooling->from >= RISE;
	cooling->known = true;
	cooling->time_ms = bmc->time_ms;
	cooling->temperature = temperature;
	cooling->response = fans_compare(&cooling->slowest, fans);
	cooling->fans_fast = fans_are_fast(fans);
}

bool cooling_is_lacking(const struct cooling *cooling, int64_t now_ms)
{
	return cooling->risen && cooling->response == FANS_UNCHANGED &&
	       cooling->time_ms - cooling->risen_ms >= RESPONSE_MS &&
	       now_ms - cooling->time_ms <= CURRENT_MS;
}

struct bmc_phrase cooling_phrase(const struct cooling *cooling, const struct bmc *bmc)
{
	struct strbuf now = format_fan_speed(fans_mean(&bmc->readings.fans));
	int from = (int)(cooling->from / 1000), to = (int)(cooling->temperature / 1000);
	struct bmc_phrase phrase = { "" };

	if (!cooling->known || cooling->time_ms != bmc->time_ms ||
	    cooling->temperature - cooling->from < RISE_WORTH_TELLING)
		return phrase;
	if (cooling->response == FANS_SPED_UP)
		STR_ADD(phrase.text,
			_("the card rose from %d to %d °C, and the fans sped up from %s to %s"),
			from, to, format_fan_speed(fans_mean(&cooling->slowest)).text, now.text);
	else if (cooling->response == FANS_UNCHANGED)
		STR_ADD(phrase.text, _("the card rose from %d to %d °C and no fan sped up (%s)"),
			from, to, now.text);
	else if (cooling->fans_fast)
		STR_ADD(phrase.text,
			_("the card rose from %d to %d °C, with the fans already fast (%s)"), from,
			to, now.text);
	return phrase;
}

void cooling_advise(struct notes *notes)
{
	notes_add(
		notes, NOTE_ADVICE,
		_("The BMC does not seem to be cooling for this card. Set its fan mode to high "
		  "performance, or fix the fans at a high speed, and lower the load until then."));
	notes_add(notes, NOTE_ADVICE,
		  _("See whether the BMC's own page shows this card's temperature. If it does not, "
		    "ask the server's maker for BMC firmware that supports the card."));
}

struct bmc_evidence bmc_evidence_of(const struct bmc *bmc, const struct cooling *cooling,
				    int64_t now_ms)
{
	struct bmc_evidence evidence = { .cooling_lacks = false };

	if (!bmc_is_fresh(bmc, now_ms))
		return evidence;
	evidence.readings = bmc_readings_phrase(&bmc->readings);
	if (evidence.readings.text[0] && now_ms - bmc->time_ms > CURRENT_MS)
		STR_ADD(evidence.readings.text, _(" (%s earlier)"),
			format_duration(now_ms - bmc->time_ms).text);
	evidence.fans = failed_fans_phrase(&bmc->readings.fans);
	evidence.supplies = failed_supplies_phrase(&bmc->readings);
	evidence.new_failure = bmc_has_new_failure(bmc, now_ms);
	if (cooling && now_ms - bmc->time_ms <= CURRENT_MS) {
		evidence.cooling = cooling_phrase(cooling, bmc);
		evidence.cooling_lacks =
			evidence.cooling.text[0] && cooling_is_lacking(cooling, now_ms);
	}
	return evidence;
}
