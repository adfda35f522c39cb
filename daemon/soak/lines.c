// SPDX-License-Identifier: GPL-2.0-only
/* What each line of a soak's log says. One of a type that is not known says nothing. */
#include "soak/soak.h"

#include "output/decode.h"

/* The value below count whose name the member has, or count. */
#define NAMED(line, key, name_of, count)                                        \
	({                                                                      \
		unsigned int value = 0;                                         \
		while (value < (count) && !field_is(line, key, name_of(value))) \
			value++;                                                \
		value;                                                          \
	})
#define SAMPLES_AT_ONCE 256
#define LONGEST_MS (30 * 24 * HOUR_MS)

static int64_t within(const json_t *line, const char *key, int64_t most)
{
	return MAX(MIN(field_integer(line, key), most), 0);
}

static int count_of(const json_t *line, const char *key)
{
	return (int)within(line, key, INT32_MAX / 100);
}

static bool take_start(struct soak *soak, const json_t *line)
{
	const json_t *cards = json_object_get(line, "cards");

	soak->wall_ms = field_wall_ms(line);
	soak->load = NAMED(line, "load", load_kind_name, LOAD_KIND_COUNT);
	if (soak->wall_ms == TIME_UNKNOWN || soak->load == LOAD_KIND_COUNT ||
	    json_array_size(cards) > CARDS_MAX ||
	    str_to_u64(json_text(line, "boot"), 16, &soak->boot) < 0)
		return false;
	soak->uptime_ms = within(line, "uptime_ms", INT64_MAX / 2);
	soak->quick = field_is_true(line, "quick");
	soak->tokens = count_of(line, "tokens");
	soak->edge_ms = soak->bmc_ms = -1;
	STR_SET(soak->host, json_text(line, "host"));
	for (size_t i = 0; i < json_array_size(cards); i++) {
		const json_t *card = json_array_get(cards, i);

		soak->cards[i] =
			(struct soak_card){ field_device(card), field_is_true(card, "tested") };
		STR_SET(soak->cards[i].serial, json_text(card, "serial"));
	}
	soak->card_count = (int)json_array_size(cards);
	return soak->card_count > 0;
}

static bool take_sample(struct soak *soak, const json_t *line)
{
	const json_t *cards = json_object_get(line, "cards");
	struct soak_sample sample = { soak->last_ms };

	if (soak->sample_count % SAMPLES_AT_ONCE == 0) {
		struct soak_sample *more = realloc(
			soak->samples, (soak->sample_count + SAMPLES_AT_ONCE) * sizeof(*more));

		if (!more)
			return false;
		soak->samples = more;
	}
	sample.values = calloc((size_t)soak->card_count + 1, sizeof(*sample.values));
	if (!sample.values)
		return false;
	for (int card = SOAK_HOST; card < soak->card_count; card++)
		for (enum soak_quantity quantity = 0; quantity < QUANTITY_COUNT; quantity++)
			sample.values[card + 1][quantity] = (float)field_amount(
				card == SOAK_HOST ? json_object_get(line, "host")
						  : json_array_get(cards, (size_t)card),
				quantity_name(quantity));
	soak->samples[soak->sample_count++] = sample;
	return true;
}

static bool take_phase(struct soak *soak, const json_t *line)
{
	enum phase phase = NAMED(line, "phase", phase_name, PHASE_COUNT);
	enum phase_end end = NAMED(line, "end", phase_end_name, END_COUNT);
	struct soak_phase *run = &soak->phases[phase];

	if (phase == PHASE_COUNT || end == END_COUNT)
		return false;
	if (run->end == END_NOT_BEGUN)
		run->from_ms = soak->last_ms;
	run->end = end;
	run->to_ms = soak->last_ms;
	run->card = soak_card_index(soak, field_device(line));
	run->answers = count_of(line, "answers");
	run->longest = count_of(line, "longest");
	STR_SET(run->why, json_text(line, "why"));
	soak->hung = field_is_true(line, "hung");
	return true;
}

static bool take_failure(struct soak *soak, const json_t *line)
{
	struct load_failure *failure = &soak->failures[soak->failure_count];

	if (soak->failure_count == ARRAY_SIZE(soak->failures))
		return false;
	*failure = (struct load_failure){ soak->last_ms, count_of(line, "prompt_tokens"),
					  count_of(line, "tokens") };
	STR_SET(failure->what, json_text(line, "what"));
	STR_SET(failure->quote, json_text(line, "quote"));
	soak->failure_count++;
	return true;
}

static bool take_sign(struct soak *soak, const json_t *line)
{
	enum soak_suspect suspect = NAMED(line, "suspect", suspect_name, SUSPECT_COUNT);

	if (suspect == SUSPECT_COUNT)
		return false;
	sign_offer(&soak->signs[suspect], answer_of_name(json_text(line, "answer")),
		   soak_card_index(soak, field_device(line)), "%s", json_text(line, "reason"));
	return true;
}

static void take_bmc(struct soak *soak, const json_t *line)
{
	soak->bmc = bmc_decode(line);
	soak->bmc_ms = MAX(soak->last_ms - within(line, "age", INT32_MAX) * SECOND_MS, 0);
	if (soak->phases[PHASE_IDLE].end == END_OPEN)
		soak->fans_at_rest = soak->bmc.fans;
	else if (soak->fans != FANS_SPED_UP)
		soak->fans = fans_compare(&soak->fans_at_rest, &soak->bmc.fans);
}

bool soak_take_line(struct soak *soak, const json_t *line)
{
	const char *type = json_text(line, "type");

	if (soak->card_count == 0)
		return str_equal(type, "soak") && take_start(soak, line);
	soak->last_ms = MAX(soak->last_ms, within(line, "at_ms", LONGEST_MS));
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		if (soak->phases[phase].end == END_OPEN)
			soak->phases[phase].to_ms = soak->last_ms;
	if (str_equal(type, "sample"))
		return take_sample(soak, line);
	if (str_equal(type, "phase"))
		return take_phase(soak, line);
	if (str_equal(type, "failure"))
		return take_failure(soak, line);
	if (str_equal(type, "sign"))
		return take_sign(soak, line);
	if (str_equal(type, "bmc"))
		take_bmc(soak, line);
	else if (str_equal(type, "edge"))
		soak->edge_ms = soak->last_ms;
	else if (str_equal(type, "over"))
		soak->over = true;
	else if (str_equal(type, "reported"))
		soak->incident = (uint64_t)within(line, "incident", INT64_MAX);
	return true;
}
