// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/diagnose/answer.h"

#include "core/incident/correlate.h"
#include "core/verdict/verdict.h"
#include "output/incident_json.h"

struct folding {
	struct fold fold;
	size_t count;
	struct incident *closed[TALLY_MAX];
	bool taken[TALLY_MAX]; /* by an incident, for each episode */
};

/* Keeps them oldest first. */
static void close_incidents(struct folding *folding, int64_t now_ms)
{
	struct incident *incident;

	while ((incident = fold_close(&folding->fold, now_ms))) {
		size_t at = folding->count++;

		for (; at > 0 && folding->closed[at - 1]->first_ms > incident->first_ms; at--)
			folding->closed[at] = folding->closed[at - 1];
		folding->closed[at] = incident;
	}
}

static void fold_all(struct folding *folding, const struct tally *tally)
{
	folding->fold.gap_ms = tally->gap_ms;
	for (size_t i = 0; i < tally->count; i++) {
		const struct episode *episode = tally->episodes[i];
		struct event event = episode->event;
		struct incident *incident;

		event.time_ms = episode->at_ms;
		close_incidents(folding, event.time_ms);
		incident = fold_event(&folding->fold, &event, NULL, 0);
		if (incident)
			incident->last_ms =
				MAX(incident->last_ms, event.time_ms + episode->span_ms);
		folding->taken[i] = incident;
	}
	close_incidents(folding, INT64_MAX);
}

static json_t *advice_of(const struct episode *episode)
{
	json_t *advice = json_array();

	for (size_t i = 0; i < episode->notes.count; i++)
		if (episode->notes.items[i].kind == NOTE_ADVICE)
			json_array_append_new(advice, json_string(episode->notes.items[i].text));
	return advice;
}

/* Moves the counts of later episodes of the same event into this one. */
static void gather_repeats(struct tally *tally, size_t index)
{
	struct event *event = &tally->episodes[index]->event;

	for (size_t i = index + 1; i < tally->count; i++) {
		struct event *other = &tally->episodes[i]->event;

		if (other->past == event->past && event_repeats(event, other)) {
			event->count += other->count;
			other->count = 0;
		}
	}
}

static void list_events(json_t *answer, struct tally *tally, const bool *taken)
{
	for (size_t i = 0; i < tally->count; i++) {
		const struct episode *episode = tally->episodes[i];
		bool is_note = episode->event.kind == EVENT_NOTE;

		if (!episode->event.count || (is_note && taken[i]))
			continue;
		gather_repeats(tally, i);

		AUTO_JSON json_t *event = event_json(&episode->event);
		AUTO_JSON json_t *advice = advice_of(episode);

		if (!is_note) {
			json_array_append(json_object_get(answer, "events"), event);
		} else if (json_array_size(advice)) {
			json_object_set(event, "advice", advice);
			json_array_append(json_object_get(answer, "notes"), event);
		}
	}
}

void answer_fill(json_t *answer, struct tally *tally)
{
	struct folding folding = { .count = 0 };
	json_t *incidents = json_array();

	json_object_set_new(answer, "events", json_array());
	json_object_set_new(answer, "incidents", incidents);
	json_object_set_new(answer, "notes", json_array());
	fold_all(&folding, tally);
	for (size_t i = 0; i < folding.count; i++) {
		folding.closed[i]->id = i + 1;
		verdict_make(folding.closed[i], NULL);
		json_array_append_new(incidents, incident_json(folding.closed[i]));
		incident_free(folding.closed[i]);
	}
	list_events(answer, tally, folding.taken);
	if (tally->left_out)
		json_put_number(answer, "events_left_out", (int64_t)tally->left_out);
}
