// SPDX-License-Identifier: GPL-2.0-only
#include "output/check.h"

#include "model/server_state.h"

PRINTF(4, 5)
static void note(struct host_check *check, enum check_level level, bdf_t device, const char *format,
		 ...)
{
	struct problem *at = realloc(check->problems, (check->count + 1) * sizeof(*at));

	check->level = MAX(check->level, level);
	if (!at)
		return;
	check->problems = at;
	for (at += check->count++; at > check->problems && at[-1].level < level; at--)
		*at = at[-1];
	*at = (struct problem){ level, device };
	FORMAT_ARGUMENTS(at->text.text, format);
	message_clean(at->text.text);
}

static void judge_card(struct host_check *check, const struct card_status *card)
{
	const char *name = json_text(card->json, "device");
	struct strbuf state = field_keyword(card->json, "state");
	struct phrase why = { "" };

	if (*json_text(card->json, "reason"))
		STR_ADD(why.text, _(": %s"), json_text(card->json, "reason"));
	if (field_integer(card->json, "incident") > 0)
		STR_ADD(why.text, _(" (incident %lld)"), field_integer(card->json, "incident"));
	if (*json_text(card->json, "fence_remark") && !card->fenced)
		STR_ADD(why.text, _(", not fenced"));
	if (card->latched)
		note(check, CHECK_CRITICAL, card->device, "%s %s%s", name, state.text, why.text);
	else if (card->fenced || card->operator_fence)
		note(check, CHECK_CRITICAL, card->device, _("%s fenced%s"), name, why.text);
	else if (card->has_lost_chip)
		note(check, CHECK_CRITICAL, card->device, _("%s lost a chip%s"), name, why.text);
	else if (card->state != AW_STATE_OK && card->state != STATE_UNKNOWN)
		note(check, CHECK_WARNING, card->device, "%s %s%s", name, state.text, why.text);
	else if (card->state == AW_STATE_OK && !card->has_driver)
		note(check, CHECK_WARNING, card->device, _("%s has no driver"), name);
}

static void judge_count(struct host_check *check, const struct host_status *status, size_t wanted)
{
	size_t there = 0;

	for (size_t i = 0; i < status->cards.count; i++)
		there += status->cards.at[i].state != AW_STATE_GONE;
	if (there < wanted)
		note(check, CHECK_CRITICAL, BDF_NONE,
		     wanted == 1 ? _("found %zu of %zu card") : _("found %zu of %zu cards"), there,
		     wanted);
	else if (status->cards.count == 0 && status->absent == 0)
		note(check, CHECK_WARNING, BDF_NONE, _("no card was found"));
	/* An operator who says how many there are has the last word. */
	for (size_t i = 0; !wanted && i < status->absent; i++) {
		bdf_t device = i < status->missing.count ? status->missing.at[i].device : BDF_NONE;

		if (device == BDF_NONE)
			note(check, CHECK_CRITICAL, device, _("a card is missing"));
		else
			note(check, CHECK_CRITICAL, device, _("%s is missing"),
			     format_bdf(device).text);
	}
}

static void judge_sight(struct host_check *check, const json_t *status)
{
	const json_t *item;
	size_t i;

	if (field_integer(status, "life_failing_seconds") > 0)
		note(check, CHECK_CRITICAL, BDF_NONE, _("the host fails its test of life"));
	json_array_foreach(json_object_get(status, "stuck_jobs"), i, item)
		note(check, CHECK_WARNING, field_device(item),
		     _("pid %lld says that it is stuck (incident %lld)"),
		     field_integer(item, "pid"), field_integer(item, "incident"));
	json_array_foreach(json_object_get(status, "servers"), i, item)
		if (field_is(item, "state", server_state_name(SERVER_STATE_STUCK)))
			note(check, CHECK_WARNING, BDF_NONE, _("the server at %s is stuck"),
			     json_text(item, "url"));
	json_array_foreach(json_object_get(status, "stuck_cpus"), i, item)
		note(check, CHECK_WARNING, BDF_NONE, _("%s is stuck (incident %lld)"),
		     format_cpu(item).text, field_integer(item, "incident"));
	/* The gap of a card has degraded it. */
	json_array_foreach(json_object_get(status, "gaps"), i, item)
		if (field_device(item) == BDF_NONE)
			note(check, CHECK_WARNING, BDF_NONE, "%s", json_text(item, "text"));
	json_array_foreach(json_object_get(status, "probes"), i, item)
		if (probe_is_stuck(item))
			note(check, CHECK_WARNING, field_device(item), _("the %s reader is stuck"),
			     json_text(item, "name"));
}

struct host_check check_judge(const struct host_status *status, size_t cards_wanted)
{
	struct host_check check = { CHECK_OK };
	const json_t *window;
	size_t index;

	if (!status->running)
		note(&check, CHECK_WARNING, BDF_NONE, "%s", status->problem.text);
	if (status->in_maintenance)
		note(&check, CHECK_WARNING, BDF_NONE, _("in maintenance until %s"),
		     json_text(json_object_get(status->json, "maintenance"), "until"));
	json_array_foreach(json_object_get(status->json, "card_maintenance"), index, window)
		note(&check, CHECK_WARNING, field_device(window), _("%s in maintenance until %s"),
		     json_text(window, "device"), json_text(window, "until"));
	for (size_t i = 0; i < status->cards.count; i++)
		judge_card(&check, &status->cards.at[i]);
	judge_count(&check, status, cards_wanted);
	judge_sight(&check, status->json);
	return check;
}

struct phrase check_line(const struct host_status *status, const struct host_check *check,
			 size_t most_bytes, enum language language)
{
	struct phrase worst =
		phrase_of(status->cards.count == 1 ? _("%zu card ok") : _("%zu cards ok"),
			  status->cards.count);
	struct phrase line;
	struct strbuf more = { "" };

	phrase_add_field(&worst, _("mode %s"), status->json, "mode");
	if (check->count > 0)
		worst = check->problems[0].text;
	message_word(line.text, sizeof(line.text), worst.text, language);
	if (check->count > 1)
		message_word(more.text, sizeof(more.text),
			     phrase_of(_("; %zu more"), check->count - 1).text, language);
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
