// SPDX-License-Identifier: GPL-2.0-only
#include "ctl/health.h"

#include <stdarg.h>

#include "report/text_field.h"

struct judgement {
	json_t *problems;
	size_t critical; /* how many of them */
};

const char *health_name(enum health health)
{
	static const char *const names[] = { "ok", "warning", "critical" };

	return names[health];
}

PRINTF(4, 5)
static void note(struct judgement *judgement, enum health level, const json_t *card,
		 const char *format, ...)
{
	json_t *problem = json_pack("{ss}", "level", health_name(level));
	struct phrase text;
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text.text, sizeof(text.text), format, arguments);
	va_end(arguments);
	json_put_text(problem, "device", json_text(card, "device"));
	json_put_text(problem, "text", text.text);
	if (level == HEALTH_CRITICAL)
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
		note(judgement, HEALTH_CRITICAL, card, "%s %s%s", device, state, why.text);
	else if (field_is_true(card, "fenced") || json_object_get(card, "operator_fence"))
		note(judgement, HEALTH_CRITICAL, card, "%s fenced%s", device, why.text);
	else if (has_lost_chip(card))
		note(judgement, HEALTH_CRITICAL, card, "%s lost a chip%s", device, why.text);
	else if (*state && !str_equal(state, "ok"))
		note(judgement, HEALTH_WARNING, card, "%s %s%s", device, state, why.text);
	else if (*state && !*json_text(card, "driver"))
		note(judgement, HEALTH_WARNING, card, "%s has no driver", device);
}

static void judge_count(struct judgement *judgement, const json_t *status, size_t wanted)
{
	const json_t *cards = json_object_get(status, "cards"), *card;
	size_t listed = json_array_size(cards), there = 0, i;
	long long before = field_integer(status, "cards_expected");

	json_array_foreach(cards, i, card)
		there += !field_is(card, "state", "gone");
	if (there < wanted)
		note(judgement, HEALTH_CRITICAL, NULL, "found %zu of %s", there,
		     plural_word(wanted, "card").text);
	else if (!wanted && before > (long long)listed)
		note(judgement, HEALTH_WARNING, NULL, "%s did not come back after the reboot",
		     plural_word((size_t)before - listed, "card").text);
	else if (listed == 0)
		note(judgement, HEALTH_WARNING, NULL, "no card was found");
}

enum health health_judge(const json_t *status, size_t cards_wanted, json_t *problems)
{
	struct judgement judgement = { problems };
	const json_t *item;
	size_t i;

	/* Not its "problem", whose age would make each answer differ from the last. */
	if (!field_is_true(status, "running"))
		note(&judgement, HEALTH_WARNING, NULL, "%.*s",
		     (int)strcspn(json_text(status, "problem"), ";"), json_text(status, "problem"));
	if (json_object_get(status, "maintenance"))
		note(&judgement, HEALTH_WARNING, NULL, "in maintenance until %s",
		     json_text(json_object_get(status, "maintenance"), "until"));
	json_array_foreach(json_object_get(status, "cards"), i, item)
		judge_card(&judgement, item);
	judge_count(&judgement, status, cards_wanted);
	json_array_foreach(json_object_get(status, "probes"), i, item)
		if (field_is(item, "state", "stuck"))
			note(&judgement, HEALTH_WARNING, item, "the %s reader is stuck",
			     json_text(item, "name"));
	if (judgement.critical)
		return HEALTH_CRITICAL;
	return json_array_size(problems) ? HEALTH_WARNING : HEALTH_OK;
}
