// SPDX-License-Identifier: GPL-2.0-only
#include "output/check.h"

#include <stdarg.h>

#include "output/text/field.h"

struct judgement {
	json_t *problems;
	size_t critical; /* how many of them */
};

const char *check_level_name(enum check_level health)
{
	static const char *const names[] = { "ok", "warning", "critical" };

	return names[health];
}

PRINTF(4, 5)
static void note(struct judgement *judgement, enum check_level level, const json_t *card,
		 const char *format, ...)
{
	json_t *problem = json_pack("{ss}", "level", check_level_name(level));
	struct phrase text;
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text.text, sizeof(text.text), format, arguments);
	va_end(arguments);
	json_put_text(problem, "device", json_text(card, "device"));
	json_put_text(problem, "text", text.text);
	if (level == CHECK_CRITICAL)
		json_array_insert_new(judgement->problems, judgement->critical++, problem);
	else
		json_array_append_new(judgement->problems, problem);
}

static bool has_lost_chip(const json_t *card)
{
	const json_t *chip;
	size_t i;

	json_array_foreach(json_object_get(card, "chips"), i, chip)
		if (field_is_true(chip, "lost"))
			return true;
	return false;
}

static void judge_card(struct judgement *judgement, const json_t *card)
{
	const char *device = json_text(card, "device"), *state = json_text(card, "state");
	bool dead = str_equal(state, "failed") || str_equal(state, "lost");
	struct phrase why = { "" };

	if (*json_text(card, "reason"))
		STR_ADD(why.text, ": %s", json_text(card, "reason"));
	if (field_integer(card, "incident") > 0)
		STR_ADD(why.text, " (incident %lld)", field_integer(card, "incident"));
	if (*json_text(card, "fence_remark") && !field_is_true(card, "fenced"))
		STR_ADD(why.text, ", not fenced");
	if (dead)
		note(judgement, CHECK_CRITICAL, card, "%s %s%s", device, state, why.text);
	else if (field_is_true(card, "fenced") || json_object_get(card, "operator_fence"))
		note(judgement, CHECK_CRITICAL, card, "%s fenced%s", device, why.text);
	else if (has_lost_chip(card))
		note(judgement, CHECK_CRITICAL, card, "%s lost a chip%s", device, why.text);
	else if (*state && !str_equal(state, "ok"))
		note(judgement, CHECK_WARNING, card, "%s %s%s", device, state, why.text);
	else if (*state && !*json_text(card, "driver"))
		note(judgement, CHECK_WARNING, card, "%s has no driver", device);
}

static void judge_count(struct judgement *judgement, const json_t *status, size_t wanted)
{
	const json_t *cards = json_object_get(status, "cards"), *card;
	const json_t *missing = json_object_get(status, "missing_cards");
	long long absent =
		field_integer(status, "cards_expected") - (long long)json_array_size(cards);
	size_t there = 0, i;

	json_array_foreach(cards, i, card)
		there += !field_is(card, "state", "gone");
	if (there < wanted)
		note(judgement, CHECK_CRITICAL, NULL, "found %zu of %s", there,
		     format_plural(wanted, "card").text);
	else if (json_array_size(cards) == 0 && absent <= 0)
		note(judgement, CHECK_WARNING, NULL, "no card was found");
	/* An operator who says how many there are has the last word. */
	for (i = 0; !wanted && (long long)i < absent; i++) {
		card = json_array_get(missing, i);
		note(judgement, CHECK_CRITICAL, card, "%s is missing",
		     card ? json_text(card, "device") : "a card");
	}
}

static void judge_sight(struct judgement *judgement, const json_t *status)
{
	const json_t *item;
	size_t i;

	json_array_foreach(json_object_get(status, "stuck_cpus"), i, item)
		note(judgement, CHECK_WARNING, NULL, "%s is stuck (incident %lld)",
		     format_cpu(item).text, field_integer(item, "incident"));
	/* The gap of a card has degraded it. */
	json_array_foreach(json_object_get(status, "gaps"), i, item)
		if (!*json_text(item, "device"))
			note(judgement, CHECK_WARNING, NULL, "%s", json_text(item, "text"));
	json_array_foreach(json_object_get(status, "probes"), i, item)
		if (field_is(item, "state", "stuck"))
			note(judgement, CHECK_WARNING, item, "the %s reader is stuck",
			     json_text(item, "name"));
}

enum check_level check_judge(const json_t *status, size_t cards_wanted, json_t *problems)
{
	struct judgement judgement = { problems };
	const json_t *item;
	size_t i;

	/* Not its "problem", whose age would make each answer differ from the last. */
	if (!field_is_true(status, "running"))
		note(&judgement, CHECK_WARNING, NULL, "%.*s",
		     (int)strcspn(json_text(status, "problem"), ";"), json_text(status, "problem"));
	if (json_object_get(status, "maintenance"))
		note(&judgement, CHECK_WARNING, NULL, "in maintenance until %s",
		     json_text(json_object_get(status, "maintenance"), "until"));
	json_array_foreach(json_object_get(status, "cards"), i, item)
		judge_card(&judgement, item);
	judge_count(&judgement, status, cards_wanted);
	judge_sight(&judgement, status);
	if (judgement.critical)
		return CHECK_CRITICAL;
	return json_array_size(problems) ? CHECK_WARNING : CHECK_OK;
}

struct phrase check_line(const json_t *status, const json_t *problems, size_t most_bytes)
{
	size_t count = json_array_size(problems);
	struct phrase line = { "" };
	struct strbuf more = { "" };

	if (count == 0) {
		phrase_add(&line, "%s ok",
			   format_plural(json_array_size(json_object_get(status, "cards")), "card")
				   .text);
		phrase_add_field(&line, "mode ", status, "mode");
	} else {
		STR_SET(line.text, json_text(json_array_get(problems, 0), "text"));
	}
	if (count > 1)
		STR_ADD(more.text, "; %zu more", count - 1);
	most_bytes -= strlen(more.text);
	if (strlen(line.text) > most_bytes) {
		most_bytes -= strlen("...");
		while (most_bytes > 0 && (line.text[most_bytes] & 0xc0) == 0x80)
			most_bytes--;
		str_copy(line.text + most_bytes, sizeof(line.text) - most_bytes, "...");
	}
	STR_ADD(line.text, "%s", more.text);
	return line;
}
