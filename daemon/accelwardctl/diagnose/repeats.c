// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/diagnose/repeats.h"

/* Of one repeated event. The last place always goes to its newest episode. */
#define EPISODES_MAX 4
/* Of one signature and gravity, so that a flood of one fault leaves room for others. */
#define VARIETY_MAX 128
/* Past this many, only a signature that is new to the file gets a place. */
#define COMMON_PLACES 1024
#define NOTE_BYTES_MAX (2 * MIB)

/* What the tally holds already of an event's kind. */
struct kin {
	struct episode *newest, *second; /* that say the same */
	int episodes, of_signature;
};

static struct episode **chain_of(struct tally *tally, const struct event *event)
{
	uint32_t hash = (uint32_t)tally->file;

	for (const char *at = event->signature; *at; at++)
		hash = hash * 31 + (unsigned char)*at;
	return &tally->by_signature[hash % ARRAY_SIZE(tally->by_signature)];
}

static struct kin find_kin(struct tally *tally, const struct event *event)
{
	struct kin kin = { 0 };

	for (struct episode *other = *chain_of(tally, event); other; other = other->next) {
		if (other->file != tally->file || other->event.severity != event->severity ||
		    other->event.effect != event->effect ||
		    !str_equal(other->event.signature, event->signature))
			continue;
		kin.of_signature++;
		if (other->event.past != event->past || !event_repeats(&other->event, event))
			continue;
		if (kin.episodes == 0)
			kin.newest = other;
		if (kin.episodes++ == 1)
			kin.second = other;
	}
	return kin;
}

static bool extend(const struct tally *tally, struct episode *episode, const struct event *event)
{
	bool timed = event->time_ms != TIME_UNKNOWN && episode->event.time_ms != TIME_UNKNOWN;
	int64_t since = timed ? event->time_ms - episode->event.time_ms : 0;

	/* Uptimes begin again with each boot. */
	if (event->wall_ms != TIME_UNKNOWN && episode->event.wall_ms != TIME_UNKNOWN)
		since = event->wall_ms - episode->event.wall_ms;
	if (since < -tally->gap_ms || since > episode->span_ms + tally->gap_ms)
		return false;
	episode->span_ms = MAX(episode->span_ms, since);
	episode->event.count += event->count;
	return true;
}

static void keep_notes(struct tally *tally, struct episode *episode, const struct notes *notes)
{
	for (size_t i = 0; notes && i < notes->count && tally->note_bytes < NOTE_BYTES_MAX; i++) {
		const struct note *note = &notes->items[i];
		const char *quote = tally->file_name ? str_after(note->text, "line ") : NULL;

		if (quote)
			notes_add(&episode->notes, note->kind, "%s:%s", episode->event.file, quote);
		else
			notes_add(&episode->notes, note->kind, "%s", note->text);
	}
	for (size_t i = 0; i < episode->notes.count; i++)
		tally->note_bytes += strlen(episode->notes.items[i].text);
}

static void drop_notes(struct tally *tally, struct episode *episode)
{
	for (size_t i = 0; i < episode->notes.count; i++)
		tally->note_bytes -= strlen(episode->notes.items[i].text);
	notes_clear(&episode->notes);
}

static void begin(struct tally *tally, struct episode *episode, const struct event *event)
{
	const char *name = tally->file_name ? tally->file_name : "";
	size_t room = sizeof(event->file) - 1;

	episode->event = *event;
	episode->event.notes = &episode->notes;
	episode->file = tally->file;
	episode->span_ms = 0;
	/* The end of a path is what tells files apart. */
	STR_SET(episode->event.file, name + (strlen(name) > room ? strlen(name) - room : 0));
	str_clean(episode->event.file);
	keep_notes(tally, episode, event->notes);
}

static bool has_room(const struct tally *tally, const struct kin *kin)
{
	if (!kin->of_signature)
		return tally->count < TALLY_MAX;
	return tally->count < COMMON_PLACES && kin->of_signature < VARIETY_MAX &&
	       kin->episodes < EPISODES_MAX;
}

void tally_add(void *data, const struct event *event)
{
	struct tally *tally = data;
	struct kin kin = find_kin(tally, event);
	struct episode *episode;

	if (kin.newest && extend(tally, kin.newest, event))
		return;
	episode = has_room(tally, &kin) ? calloc(1, sizeof(*episode)) : NULL;
	if (episode) {
		begin(tally, episode, event);
		episode->next = *chain_of(tally, event);
		*chain_of(tally, event) = episode;
		tally->episodes[tally->count++] = episode;
	} else if (kin.newest && kin.second) {
		kin.second->event.count += kin.newest->event.count;
		drop_notes(tally, kin.newest);
		begin(tally, kin.newest, event);
	} else if (kin.newest) {
		kin.newest->event.count += event->count;
	} else {
		tally->left_out += event->count;
	}
}

void tally_clear(struct tally *tally)
{
	for (size_t i = 0; i < tally->count; i++) {
		notes_clear(&tally->episodes[i]->notes);
		free(tally->episodes[i]);
	}
	tally->count = 0;
}
