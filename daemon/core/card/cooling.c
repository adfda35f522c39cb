// SPDX-License-Identifier: GPL-2.0-only
/* The warning that the fans do not follow a card. */
#include "core/private.h"

static int64_t limit_of(const struct core *core, const struct card *card)
{
	return card_hot_from(core, card) + core->config.temperature_margin * 1000;
}

static struct reading temperature_of(const struct core *core, const struct card *card)
{
	struct reading now = card_reading(card, METRIC_TEMPERATURE);

	now.known =
		now.known && core->now_ms - now.time_ms <= QUIET_SAMPLES * core->config.sample_ms;
	return now;
}

bool core_card_is_warm(const struct core *core, const struct card *card)
{
	struct reading now = temperature_of(core, card);

	return now.known && temperature_is_near(now.value, limit_of(core, card));
}

void card_follow_fans(const struct core *core, struct card *card)
{
	struct reading now = temperature_of(core, card);

	if (now.known)
		cooling_follow(&card_priv(card)->cooling, &core->bmc, now.value,
			       limit_of(core, card));
}

bool fans_stay_slow(const struct core *core, const struct card *card, bool raised,
		    struct event *event, UNUSED struct notes *notes)
{
	const struct cooling *cooling = &card_priv(card)->cooling;
	struct reading now = card_reading(card, METRIC_TEMPERATURE);

	/* A BMC that falls silent is no all-clear. */
	if (raised)
		return cooling->response != FANS_SPED_UP && !cooling->fans_fast &&
		       (!now.known ||
			temperature_is_near(now.value + COOL_BY, limit_of(core, card)));
	if (!cooling_is_lacking(cooling, core->now_ms))
		return false;
	STR_SET(event->meaning, cooling_phrase(cooling, &core->bmc).text);
	return event->meaning[0] != '\0';
}
