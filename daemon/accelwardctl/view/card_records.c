// SPDX-License-Identifier: GPL-2.0-only
/* The record of each card, beside what is in the host now. */
#include "accelwardctl/view/view.h"
#include "base/clock.h"
#include "core/core.h"
#include "store/store.h"

static struct card_records records;

/* A card whose serial number is not known stands for all such cards in its slot. */
static bool is_of(const struct card_entry *entry, const struct card_entry *card)
{
	return str_equal(entry->serial, card->serial) &&
	       (card->serial[0] || slot_is_same(&entry->place, &card->place));
}

/* What the daemon has read at the card's address since it came onto the bus; or "". */
static const char *serial_now(const struct card_status *card)
{
	return json_text(json_object_get(card->json, "record"), "serial");
}

/* Left out where its slot has a card that does not say which it is. */
static void put_presence(json_t *object, const struct card_entry *card,
			 const struct card_list *cards)
{
	const struct card_entry *last = card_records_card_in(&records, &card->place);
	bool present = false, perhaps = false;

	for (const struct card_status *now = cards->at; now < cards->at + cards->count; now++) {
		struct card_place place = card_place_of_json(now->json);

		if (!field_is_true(now->json, "present") || !slot_is_same(&place, &card->place))
			continue;
		present = str_equal(serial_now(now), card->serial);
		perhaps = !serial_now(now)[0] && last && serial_is_same(last->serial, card->serial);
	}
	if (!perhaps)
		json_object_set_new(object, "present", json_boolean(present));
}

static json_t *put_list(json_t *object, const char *key)
{
	json_object_set_new(object, key, json_array());
	return json_object_get(object, key);
}

static void put_judgement(json_t *object, const struct card_entry *failure)
{
	static const char *const patterns[] = { N_("card"), N_("slot"), N_("job") };
	static const char *const keys[] = { [NOTE_EVIDENCE] = "evidence",
					    [NOTE_SUSPECTED] = "suspected",
					    [NOTE_ADVICE] = "advice" };
	struct notes notes = { 0 };
	unsigned int found = failure ? card_past_judge(&records, failure, &notes) : 0;
	json_t *list = put_list(object, "suspects");

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (found >> i & 1)
			json_array_append_new(list, json_string(patterns[i]));
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i])
			put_list(object, keys[i]);
	for (size_t i = 0; i < notes.count; i++)
		json_array_append_new(json_object_get(object, keys[notes.items[i].kind]),
				      json_string(notes.items[i].text));
	notes_clear(&notes);
}

/* A post-mortem, or the end of a soak, can be recorded after what followed it. */
static void insert_by_time(json_t *list, const struct card_entry *entry)
{
	size_t at = json_array_size(list);

	while (at > 0 && field_wall_ms(json_array_get(list, at - 1)) > entry->wall_ms)
		at--;
	json_array_insert_new(list, at, card_entry_json(entry));
}

static json_t *record_json(const struct card_entry *card, const struct card_list *cards)
{
	json_t *object = json_object(), *own = json_array(), *others = json_array();
	const struct card_entry *failure = NULL;
	int totals[ENTRY_KIND_COUNT] = { 0 };

	for (const struct card_entry *entry = records.entries;
	     entry < records.entries + records.count; entry++) {
		if (is_of(entry, card)) {
			insert_by_time(own, entry);
			totals[entry->kind] += entry->count;
			if (entry->kind == ENTRY_FAILURE && !entry->together)
				failure = entry;
		} else if (entry->kind <= ENTRY_FAILURE &&
			   slot_is_same(&entry->place, &card->place)) {
			insert_by_time(others, entry);
		}
	}
	json_put_text(object, "serial", card->serial);
	json_put_text(object, "model", card->place.model);
	json_put_text(object, "device", format_bdf(card->place.device).text);
	json_put_text(object, "slot", card->place.slot);
	put_presence(object, card, cards);
	json_put_number(object, "failures", totals[ENTRY_FAILURE]);
	json_put_number(object, "resets", totals[ENTRY_RESET]);
	json_put_number(object, "soaks", totals[ENTRY_SOAK]);
	put_judgement(object, failure);
	json_object_set_new(object, "entries", own);
	json_object_set_new(object, "others_in_slot", others);
	return object;
}

/* By address, and at one address the card that came last is first. */
static void insert_card(json_t *list, json_t *card)
{
	size_t at = 0;

	while (at < json_array_size(list) &&
	       field_device(json_array_get(list, at)) < field_device(card))
		at++;
	if (!field_is_true(card, "present") && at < json_array_size(list) &&
	    field_device(json_array_get(list, at)) == field_device(card) &&
	    field_is_true(json_array_get(list, at), "present"))
		at++;
	json_array_insert_new(list, at, card);
}

/* The last placing of a card, or failing that its last entry; or NULL. */
static const struct card_entry *standing_for(const struct card_entry *card)
{
	const struct card_entry *found = card_records_place_of(&records, card->serial);

	for (int i = records.count; !found && i-- > 0;)
		if (is_of(&records.entries[i], card))
			found = &records.entries[i];
	return found;
}

int view_card_records(const struct host_status *status, json_t **ret)
{
	const struct card_list *cards = &status->cards;
	int error = card_records_load(&records);
	json_t *list;

	if (error)
		return error;
	*ret = json_object();
	list = put_list(*ret, "cards");
	for (int i = 0; i < records.count; i++)
		if (standing_for(&records.entries[i]) == &records.entries[i])
			insert_card(list, record_json(&records.entries[i], cards));
	for (size_t i = 0; i < cards->count; i++) {
		struct card_entry card = { .place = card_place_of_json(cards->at[i].json) };

		STR_SET(card.serial, serial_now(&cards->at[i]));
		if (field_is_true(cards->at[i].json, "present") && !standing_for(&card))
			insert_card(list, record_json(&card, cards));
	}
	return *ret ? 0 : -ENOMEM;
}

/* What is told of the past stands without a record that cannot be read. */
static void load_once(void)
{
	static bool loaded;

	if (!loaded)
		(void)card_records_load(&records);
	loaded = true;
}

bool view_card_was_at(const char *serial, bdf_t device, const struct history_entry *incident)
{
	const char *last = "";

	load_once();
	for (const struct card_entry *each = records.entries;
	     each < records.entries + records.count; each++) {
		if (each->place.device != device)
			continue;
		if (each->incident == (uint64_t)incident->id && each->serial[0])
			return strcasecmp(each->serial, serial) == 0;
		if (each->kind == ENTRY_PLACED && each->wall_ms <= incident->wall_ms)
			last = each->serial;
	}
	return strcasecmp(last, serial) == 0;
}

void view_mark_replaced(json_t *object, const json_t *card, int64_t wall_ms)
{
	const struct card_entry *successor;

	if (!card_serial_of_json(card)[0])
		return;
	load_once();
	successor = card_records_successor(&records, card_serial_of_json(card), field_device(card),
					   wall_ms);
	if (successor)
		json_object_set_new(object, "replaced",
				    json_pack("{ssssss}", "serial", card_serial_of_json(card),
					      "time", format_rfc3339(successor->wall_ms).text, "by",
					      successor->serial));
}

void view_add_card_past(json_t *postmortem)
{
	struct card_entry end = { ENTRY_FAILURE, .wall_ms = field_wall_ms(postmortem) };
	json_t *list = put_list(postmortem, "card_records"), *card;
	size_t i;

	load_once();
	STR_SET(end.what, event_kind_name(EVENT_UNCLEAN_BOOT));
	json_array_foreach(json_object_get(postmortem, "cards"), i, card) {
		AUTO_JSON json_t *past = json_pack("{ss}", "device", json_text(card, "device"));
		const struct card_entry *failure;

		end.place = card_place_of_json(card);
		failure = card_records_find(&records, &end);
		view_mark_replaced(past, card, end.wall_ms);
		if (failure)
			put_judgement(past, failure);
		if (json_object_size(past) > 1)
			json_array_append(list, past);
	}
}
