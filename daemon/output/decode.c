// SPDX-License-Identifier: GPL-2.0-only
#include "output/decode.h"

#include "vendor/traits.h"

struct card_status card_decode(json_t *json)
{
	enum aw_state state = state_of_name(json_text(json, "state"));
	struct card_status card = {
		.json = json,
		.device = field_device(json),
		.state = state,
		.latched = state == AW_STATE_FAILED || state == AW_STATE_LOST,
		.fenced = field_is_true(json, "fenced"),
		.operator_fence = json_object_get(json, "operator_fence"),
		.is_dcu = field_is(json, "vendor", vendor_traits(AW_VENDOR_HYGON)->name),
		.has_driver = *json_text(json, "driver"),
	};

	for (size_t i = 0; i < CHIPS_MAX; i++) {
		card.chip_lost[i] =
			field_is_true(json_array_get(json_object_get(json, "chips"), i), "lost");
		card.has_lost_chip |= card.chip_lost[i];
	}
	return card;
}

static struct card_list cards_decode(const json_t *array)
{
	struct card_list cards = { calloc(json_array_size(array), sizeof(*cards.at)) };

	for (; cards.at && cards.count < json_array_size(array); cards.count++)
		cards.at[cards.count] = card_decode(json_array_get(array, cards.count));
	return cards;
}

struct card_status *card_find(const struct card_list *cards, bdf_t device)
{
	for (size_t i = 0; i < cards->count; i++)
		if (cards->at[i].device == device)
			return &cards->at[i];
	return NULL;
}

struct host_status status_decode(json_t *json)
{
	struct card_list cards = cards_decode(json_object_get(json, "cards"));
	const json_t *windows = json_object_get(json, "card_maintenance");

	for (size_t i = 0; i < json_array_size(windows); i++) {
		struct card_status *card =
			card_find(&cards, field_device(json_array_get(windows, i)));

		if (card)
			card->in_maintenance = true;
	}
	return (struct host_status){
		.json = json_incref(json),
		.running = field_is_true(json, "running"),
		.observes = field_is(json, "mode", "observe"),
		.in_maintenance = json_object_get(json, "maintenance"),
		.problem = phrase_of("%s", json_text(json, "problem")),
		.cards = cards,
		.missing = cards_decode(json_object_get(json, "missing_cards")),
		.absent = (size_t)MAX(
			field_integer(json, "cards_expected") - (long long)cards.count, 0),
	};
}

void status_free(struct host_status *status)
{
	json_decref(status->json);
	free(status->cards.at);
	free(status->missing.at);
}

struct coverage coverage_decode(const json_t *json)
{
	struct coverage coverage = { field_is(json, "state", "full")	  ? COVERAGE_FULL
				     : field_is(json, "state", "partial") ? COVERAGE_PARTIAL
									  : COVERAGE_NONE };

	STR_SET(coverage.reason, json_text(json, "reason"));
	return coverage;
}

enum gap_area gap_area_of(const json_t *gap)
{
	enum gap_area area = 0;

	while (area < GAP_AREA_COUNT && !field_is(gap, "area", gap_area_name(area)))
		area++;
	return area;
}

bool probe_is_stuck(const json_t *probe)
{
	return field_is(probe, "state", "stuck");
}

/* A full stop can stand inside a message, so the text is worded before it is cut there. */
struct summary_parts summary_decode(const json_t *incident)
{
	const char *whole = json_text(incident, "summary"), *stop;
	const char *next = message_find(whole, " Next: accelwardctl explain ");
	struct summary_parts parts;
	char before[sizeof(parts.text)] = "";

	STR_ADD(before, "%.*s", (int)(next ? (size_t)(next - whole) : strlen(whole)), whole);
	message_word(parts.text, sizeof(parts.text), before, terminal()->language);
	parts.first_sentence = (int)strlen(parts.text);
	if ((stop = strstr(parts.text, ". ")))
		parts.first_sentence = (int)(stop + 1 - parts.text);
	if (terminal()->language == LANGUAGE_ZH_CN && (stop = strstr(parts.text, "。")))
		parts.first_sentence =
			MIN(parts.first_sentence, (int)(stop + strlen("。") - parts.text));
	return parts;
}
