// SPDX-License-Identifier: GPL-2.0-only
#include "model/card.h"

#include "model/expected.h"

/* A chip that is this far behind the other has stopped reporting, and no longer speaks for both. */
#define CHIP_SILENT_MS MINUTE_MS

/* docs/vendors.md says where these come from. */
#define BUSY_PERCENT 50
#define SLOW_PERCENT 95
#define HOT_BELOW_LIMIT 10000
#define HOT_WITH_NO_LIMIT 85000
#define SAME_MOMENT_MS (5 * SECOND_MS)

const char *state_name(enum aw_state state)
{
	static const char *const names[] = { N_("ok"),	 N_("degraded"), N_("recovering"),
					     N_("gone"), N_("failed"),	 N_("lost") };

	return state < ARRAY_SIZE(names) ? names[state] : N_("unknown");
}

enum aw_state state_of_name(const char *name)
{
	for (enum aw_state state = AW_STATE_OK; state <= AW_STATE_LOST; state++)
		if (str_equal(state_name(state), name))
			return state;
	return *name ? STATE_OTHER : STATE_UNKNOWN;
}

const char *fence_remark(enum fence fence)
{
	static const char *const remarks[FENCE_LINK_HELD + 1] = {
		[FENCE_UNTOUCHED] =
			_("it may be dead, and a read of a dead card can take this host down"),
		[FENCE_FAILED] = _("its config space cannot be written"),
		[FENCE_AWAITS_CARD] = _("held: it applies as soon as the card answers"),
		[FENCE_MADE_ONCE] =
			_("not rechecked until its driver or the kernel next reaches the card"),
		[FENCE_LINK_HELD] = _("its dead link is held down at its port"),
	};

	return remarks[fence] ?: "";
}

void operator_fence_phrase(const struct card *card, char *to, size_t size)
{
	const char *reason = card->operator_fence.reason;

	(void)message_format(to, size, _("fenced by an operator") "%s%s", reason[0] ? _(": ") : "",
			     reason);
}

int64_t metric_series_unit(enum metric metric)
{
	return metric == METRIC_MEMORY_USED ? MIB : 1;
}

bool card_is_below(const struct card_place *place, bdf_t port)
{
	for (int i = 0; i < place->path_length; i++)
		if (place->path[i] == port)
			return true;
	return false;
}

bool card_is_assigned(const struct card *card)
{
	return card->place.assigned;
}

void card_title(const struct card *card, char *to, size_t size)
{
	struct card_key key = card_key_of_place(&card->place);

	card_key_title(&key, to, size);
}

static bool takes_highest(enum metric metric)
{
	return metric == METRIC_TEMPERATURE || metric == METRIC_TEMPERATURE_LIMIT ||
	       metric == METRIC_UTILISATION || metric == METRIC_HEALTH ||
	       metric == METRIC_FREQUENCY || metric == METRIC_FREQUENCY_MAX ||
	       metric == METRIC_THROTTLED;
}

static int64_t combine(enum metric metric, int64_t a, int64_t b)
{
	return takes_highest(metric) ? MAX(a, b) : a + b;
}

struct reading card_reading(const struct card *card, enum metric metric)
{
	struct reading all = { 0 };

	for (int i = 0; i < card->place.chip_count; i++) {
		const struct reading *one = &card->chips[i].readings[metric];

		if (one->known && all.known && takes_highest(metric) &&
		    llabs(one->time_ms - all.time_ms) > CHIP_SILENT_MS)
			all = one->time_ms > all.time_ms ? *one : all;
		else if (one->known && all.known)
			all = (struct reading){ true, combine(metric, all.value, one->value),
						MIN(all.time_ms, one->time_ms) };
		else if (one->known)
			all = *one;
	}
	return all;
}

/* A chip's latest value up to a step: chips are not read at the same instant. */
static int32_t value_by(const struct series *series, int64_t step)
{
	int64_t index = series->count - 1 - MAX(series->last_step - step, 0);

	for (; index >= 0; index--)
		if (series_at(series, (int)index) != SERIES_GAP)
			return series_at(series, (int)index);
	return SERIES_GAP;
}

void card_series(const struct card *card, enum metric metric, struct series *ret)
{
	const struct series *lead = &card->chips[0].past[metric];
	const struct series *other = &card->chips[1].past[metric];

	if (other->count > 0 && other->last_step > lead->last_step) {
		other = lead;
		lead = &card->chips[1].past[metric];
	}
	*ret = *lead;
	for (int i = 0; other->count > 0 && i < lead->count; i++) {
		int64_t step = lead->last_step - i;
		int32_t *point = &ret->points[step % SERIES_POINTS];
		int32_t more = value_by(other, step);

		if (*point != SERIES_GAP)
			*point = more == SERIES_GAP
					 ? SERIES_GAP
					 : (int32_t)MIN(combine(metric, *point, more), INT32_MAX);
	}
}

/* The clock of an idle moment says nothing of a busy one. */
static bool is_of_the_moment(const struct reading *reading, const struct reading *load)
{
	return reading->known && llabs(reading->time_ms - load->time_ms) <= SAME_MOMENT_MS;
}

bool chip_is_slowed_by_heat(const struct chip *chip)
{
	const struct reading *load = &chip->readings[METRIC_UTILISATION];
	const struct reading *heat = &chip->readings[METRIC_TEMPERATURE];
	const struct reading *limit = &chip->readings[METRIC_TEMPERATURE_LIMIT];
	const struct reading *clock = &chip->readings[METRIC_FREQUENCY];
	const struct reading *most = &chip->readings[METRIC_FREQUENCY_MAX];
	const struct reading *throttled = &chip->readings[METRIC_THROTTLED];

	if (!load->known || load->value < BUSY_PERCENT || !is_of_the_moment(heat, load) ||
	    heat->value < (limit->known ? limit->value - HOT_BELOW_LIMIT : HOT_WITH_NO_LIMIT))
		return false;
	/* A card at its power cap is slow too, so the vendor's own word comes first. */
	if (is_of_the_moment(throttled, load))
		return throttled->value;
	return is_of_the_moment(clock, load) && most->known && clock->value > 0 &&
	       clock->value * 100 < most->value * SLOW_PERCENT;
}

void chip_slowing_phrase(const struct chip *chip, char *to, size_t size)
{
	const struct reading *clock = &chip->readings[METRIC_FREQUENCY];
	const struct reading *most = &chip->readings[METRIC_FREQUENCY_MAX];
	long long celsius = chip->readings[METRIC_TEMPERATURE].value / 1000;

	if (clock->known && most->known)
		(void)message_format(to, size, _("busy at %lld °C, and slowed to %lld of %lld MHz"),
				     celsius, (long long)clock->value, (long long)most->value);
	else
		(void)message_format(to, size, _("busy at %lld °C, and throttled"), celsius);
}

/* The first count is history, and a reset sets the count back. */
static int64_t rise_since(const struct series *counts, int64_t since_ms)
{
	int64_t errors = 0, before = SERIES_GAP;

	for (int i = 0; i < counts->count; i++) {
		int64_t step = counts->last_step - (counts->count - 1 - i);
		int32_t count = series_at(counts, i);

		if (count == SERIES_GAP)
			continue;
		if (before != SERIES_GAP && count > before && step >= since_ms / SERIES_STEP_MS)
			errors += count - before;
		before = count;
	}
	return errors;
}

int64_t card_link_errors_since(const struct card *card, int64_t since_ms)
{
	int64_t errors = 0;

	for (int i = 0; i < card->place.chip_count; i++)
		errors += rise_since(&card->chips[i].link_errors, since_ms);
	return errors;
}
