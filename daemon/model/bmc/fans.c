// SPDX-License-Identifier: GPL-2.0-only
#include "model/bmc.h"

/* A tachometer wanders by a few of its steps, which are about 100 rpm. */
#define FASTER_PERCENT 15
#define FASTER_RPM 400
#define FASTER_POINTS 5
#define FAST_PERCENT 60
/* Where the BMC gives no full speed. Few fans of a 2U server idle above this, or end below it. */
#define FAST_RPM 7000

static bool is_known(const struct fan *fan)
{
	return fan->speed != BMC_UNKNOWN;
}

static bool is_fast(const struct fan *fan)
{
	int full = fan->percent ? 100 : fan->speed_max;

	return fan->speed >= (full > 0 ? (int64_t)full * FAST_PERCENT / 100 : FAST_RPM);
}

static int count_working(const struct fans *fans, bool percent, bool (*test)(const struct fan *fan))
{
	int count = 0;

	for (int i = 0; i < fans->count; i++)
		count +=
			fans->at[i].percent == percent && !fans->at[i].failed && test(&fans->at[i]);
	return count;
}

/* A percentage says more of that than a speed does. */
bool fans_are_fast(const struct fans *fans)
{
	bool percent = count_working(fans, true, is_known) > 0;
	int fast = count_working(fans, percent, is_fast);

	return fast > 0 && 2 * fast >= count_working(fans, percent, is_known);
}

static bool is_faster(const struct fan *before, const struct fan *after)
{
	int64_t gain = (int64_t)after->speed - before->speed;

	return after->percent ? gain >= FASTER_POINTS
			      : gain >= FASTER_RPM &&
					gain * 100 >= (int64_t)before->speed * FASTER_PERCENT;
}

static bool is_same_fan(const struct fan *a, const struct fan *b)
{
	return a->percent == b->percent && str_equal(a->name, b->name);
}

/* Several may have one name, so the one in the same place comes first. */
static const struct fan *counterpart(const struct fans *fans, const struct fan *fan, int index)
{
	if (index < fans->count && is_same_fan(&fans->at[index], fan))
		return &fans->at[index];
	for (int i = 0; i < fans->count; i++)
		if (is_same_fan(&fans->at[i], fan))
			return &fans->at[i];
	return NULL;
}

enum fan_response fans_compare(const struct fans *before, const struct fans *after)
{
	int compared = 0, unmatched = 0;

	for (int i = 0; i < after->count; i++) {
		const struct fan *now = &after->at[i], *then = counterpart(before, now, i);

		if (!is_known(now))
			continue;
		if (!then || !is_known(then))
			unmatched++;
		else if (is_faster(then, now))
			return FANS_SPED_UP;
		else
			compared++;
	}
	return compared == 0 || unmatched > 0 || fans_are_fast(after) ? FANS_UNKNOWN
								      : FANS_UNCHANGED;
}

static struct fan mean_of(const struct fans *fans, bool percent)
{
	int64_t sum = 0;
	int count = 0;

	for (int i = 0; i < fans->count; i++)
		if (is_known(&fans->at[i]) && fans->at[i].percent == percent) {
			sum += fans->at[i].speed;
			count++;
		}
	return (struct fan){ .percent = percent,
			     .speed = count ? (int)((sum + count / 2) / count) : BMC_UNKNOWN };
}

struct fan fans_mean(const struct fans *fans)
{
	struct fan mean = mean_of(fans, false);

	return is_known(&mean) ? mean : mean_of(fans, true);
}

struct strbuf format_fan_speed(struct fan fan)
{
	struct strbuf word = { "" };

	STR_ADD(word.text, fan.percent ? "%d%%" : "%d rpm", fan.speed);
	return word;
}

void fans_drop_absent(struct fans *fans, uint32_t *turned)
{
	for (int i = 0; i < fans->count; i++) {
		if (fans->at[i].speed > 0)
			*turned |= 1U << i;
		if (*turned & 1U << i)
			continue;
		fans->at[i].speed = BMC_UNKNOWN;
		fans->at[i].failed = false;
	}
}
