// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the record of each card: takes in its incidents and soaks, and sees where it sits. */
#include "accelwardd/state/card_record.h"

#include "accelwardd/state/state.h"
#include "output/text/field.h"
#include "store/store.h"

/* A card has not left its slot until what is there now has had this long to say which it is. */
#define SERIAL_WAIT_MS (30 * SECOND_MS)

static struct card_records records;
static uint64_t recalled_up_to;
static bool is_new, unsaved;

/* What has been at an address since a card last came onto the bus there. */
static struct card_arrival {
	bool present;
	int64_t time_ms, wall_ms;
	uint64_t next_incident;
	unsigned int serial_reads; /* before it came */
	char serial[SERIAL_SIZE];  /* once that is in the record */
	char before[SERIAL_SIZE];  /* of the card that this daemon saw there before; or empty */
} arrivals[CARDS_MAX];

/* A message ends after the entries that are in use. */
static int deliver(const void *message, UNUSED size_t size)
{
	return card_records_save(message);
}

static struct write_queue queue = { deliver };

static void save(void)
{
	if (!unsaved || !queue.writer)
		return;
	records.last_incident = service_core()->next_id - 1;
	service_status_changed();
	unsaved = write_queue_post(
		&queue, &records,
		(size_t)((char *)&records.entries[records.count] - (char *)&records));
}

static void add(const struct card_entry *entry)
{
	unsaved = card_records_add(&records, entry) || unsaved;
}

static struct card_arrival *arrival_of(const struct card *card)
{
	return &arrivals[core_card_index(service_core(), card)];
}

static struct card_entry placing_of(const struct card *card, int64_t wall_ms)
{
	struct card_entry placing = { ENTRY_PLACED, 1, wall_ms, .place = card->place };

	STR_SET(placing.serial, card_records_serial(&records, card->versions.serial, 0));
	return placing;
}

/* What befell the card before it gave its serial number is its own too. */
static void claim_entries(const struct card *card)
{
	const struct card_arrival *arrival = arrival_of(card);
	struct card_entry placing = placing_of(card, 0);

	if (serial_is_same(placing.serial, arrival->serial) &&
	    card_records_name(&records, &placing, arrival->wall_ms, arrival->next_incident))
		unsaved = true;
}

/* NULL if the incident tells of no reset that was made. */
static const char *result_of_reset(const struct incident *incident)
{
	const struct event *event = incident_find(incident, EVENT_REPAIR);

	if (!event || incident->kind != EVENT_REPAIR)
		return NULL;
	return str_equal(event->signature, "reset_done")     ? action_result_name(RESULT_DONE)
	       : str_equal(event->signature, "reset_failed") ? action_result_name(RESULT_FAILED)
							     : NULL;
}

static void add_failure(const struct incident *incident, const struct card *card)
{
	struct card_entry entry =
		card_entry_of_failure(&records, incident, &card->place, card->versions.serial);

	add(&entry);
}

/* A reset can take a card off the bus, but what comes back is the same card. */
static void add_incident(const struct incident *incident)
{
	const char *result = result_of_reset(incident);
	struct card_entry reset = placing_of(incident->card, incident->wall_ms);

	if (incident_is_failure_on_record(incident))
		add_failure(incident, incident->card);
	if (!result)
		return;
	reset.kind = ENTRY_RESET;
	reset.incident = incident->id;
	STR_SET(reset.what, result);
	add(&reset);
}

void card_record_take(const struct incident *incident)
{
	if (!incident->card)
		return;
	add_incident(incident);
	for (int i = 0; i < incident->card_count; i++) {
		const struct card *card = core_card(service_core(), incident->cards[i]);

		if (card && card->place.device != incident->device &&
		    card->state >= AW_STATE_FAILED && card->incident == incident->id &&
		    incident_is_failure_on_record(incident))
			add_failure(incident, card);
		if (card)
			claim_entries(card);
	}
	save();
}

/* An incident can be revised, or a post-mortem filed, after its card has left. */
static void recall_placing(const struct incident *incident)
{
	struct card_entry placing = placing_of(incident->card, incident->wall_ms);
	const struct card_entry *of_card = card_records_place_of(&records, placing.serial);
	const struct card_entry *of_slot = card_records_card_in(&records, &placing.place);

	if (incident->kind == EVENT_CARD_SWAPPED)
		placing.incident = incident->id;
	if ((!of_card || of_card->wall_ms < placing.wall_ms) &&
	    (!of_slot || of_slot->wall_ms < placing.wall_ms))
		add(&placing);
}

/* All of the history after an upgrade, and otherwise what a crash kept from the file. */
void card_record_recall(const json_t *incident)
{
	struct incident *outline = (uint64_t)field_integer(incident, "id") > recalled_up_to
					   ? incident_outline_of_json(incident)
					   : NULL;

	if (!outline)
		return;
	if (is_new || outline->kind == EVENT_CARD_SWAPPED)
		recall_placing(outline);
	add_incident(outline);
	incident_free(outline);
}

/* Where that card sat, else where the address is now. */
static struct card_place place_of_soak(const struct card_soak *soak)
{
	const struct card *card = core_card(service_core(), soak->device);

	for (int i = records.count; i-- > 0;)
		if (records.entries[i].place.device == soak->device &&
		    serial_is_same(records.entries[i].serial, soak->serial))
			return records.entries[i].place;
	return card ? card->place : (struct card_place){ soak->device };
}

void card_record_soak(const struct card_soak *soak)
{
	struct card_entry entry = { ENTRY_SOAK,		 1,
				    soak->wall_ms,	 soak->incident,
				    place_of_soak(soak), .quick = soak->quick };

	STR_SET(entry.serial, card_records_serial(&records, soak->serial, soak->wall_ms));
	STR_SET(entry.what, soak->result);
	STR_SET(entry.cause, soak->cause ?: "");
	if (soak->device != BDF_NONE)
		add(&entry);
	save();
}

static bool has_given_serial(const struct card *card)
{
	return card->present && samples_serial_reads(card) != arrival_of(card)->serial_reads;
}

static bool has_twin(const struct card *card)
{
	const struct core *core = service_core();

	for (int i = 0; i < core->card_count; i++)
		if (core->cards[i] != card && has_given_serial(core->cards[i]) &&
		    str_equal(core->cards[i]->versions.serial, card->versions.serial))
			return true;
	return false;
}

/* The card in that slot may yet give the same serial number. */
static bool awaits_serial(const struct card_place *place)
{
	const struct core *core = service_core();

	for (int i = 0; i < core->card_count; i++)
		if (core->cards[i]->present && slot_is_same(&core->cards[i]->place, place) &&
		    !has_given_serial(core->cards[i]) &&
		    core->now_ms - arrivals[i].time_ms < SERIAL_WAIT_MS)
			return true;
	return false;
}

/* False if it is too early to say. */
static bool place(const struct card *card)
{
	const struct core *core = service_core();
	struct card_entry placing = placing_of(card, core->wall_ms);
	const struct card_entry *of_card = card_records_place_of(&records, placing.serial);
	const struct card_entry *of_slot = card_records_card_in(&records, &card->place);

	if (!placing.serial[0])
		return true;
	if (of_card && slot_is_same(&of_card->place, &card->place))
		of_card = NULL;
	if (of_slot && !serial_is_other(of_slot->serial, placing.serial))
		of_slot = NULL;
	if (of_card && awaits_serial(&of_card->place))
		return false;
	if (of_card || of_slot) {
		placing.incident = core->next_id;
		swap_notice_file(&records, card, of_slot, of_card);
		if (serial_is_other(arrival_of(card)->before, placing.serial))
			core_card_replaced(service_core(), core_card(core, card->place.device),
					   arrival_of(card)->time_ms, placing.incident);
	}
	add(&placing);
	card_records_doubt(&records, placing.serial, 0);
	return true;
}

static void look_at(const struct card *card)
{
	struct card_arrival *arrival = arrival_of(card);

	if (!has_given_serial(card) || str_equal(arrival->serial, card->versions.serial))
		return;
	if (has_twin(card) && card_records_share(&records, card->versions.serial))
		unsaved = true;
	if (!place(card))
		return;
	STR_SET(arrival->serial, card->versions.serial);
	claim_entries(card);
	service_status_changed();
}

static void look(void)
{
	const struct core *core = service_core();

	for (int i = 0; i < core->card_count; i++)
		look_at(core->cards[i]);
	save();
}

static void look_soon(UNUSED void *data)
{
	look();
}

/* Not at once: the core is in the middle of telling us. */
static void card_changed(const struct card *card)
{
	static struct timer soon;
	const struct core *core = service_core();
	struct card_arrival *arrival = arrival_of(card);

	if (card->present && !arrival->present) {
		*arrival = (struct card_arrival){ true, core->now_ms, core->wall_ms, core->next_id,
						  samples_serial_reads(card) };
		STR_SET(arrival->before, card->versions.serial);
		card_records_doubt(&records, card->versions.serial, core->wall_ms);
	}
	arrival->present = card->present;
	timer_start(&soon, 0, look_soon, NULL);
}

const char *card_record_serial(const struct card *card)
{
	return card_records_serial(&records, arrival_of(card)->serial, 0);
}

bool card_record_awaits_serial(const struct card *card, int64_t patience_ms)
{
	return !arrival_of(card)->serial[0] &&
	       service_core()->now_ms - arrival_of(card)->time_ms < patience_ms;
}

static json_t *totals_json(const struct card *card)
{
	return card_totals_json(&records, card ? card_record_serial(card) : "");
}

static void add_status(json_t *status)
{
	json_t *card;
	size_t i;

	json_array_foreach(json_object_get(status, "cards"), i, card)
		json_object_set_new(card, "record",
				    totals_json(core_card(service_core(), field_device(card))));
}

/* It starts before the history, which it is then shown. */
static int start(void)
{
	int error = card_records_load(&records);

	if (error)
		unread_set_aside(PATH(CARD_RECORDS_PATH), error,
				 _("The record of each card starts again from the history"));
	recalled_up_to = records.last_incident;
	is_new = records.count == 0;
	core_recall_cards(service_core(), &records);
	return 0;
}

/* Only now, so that the history and the budgets get to the disk first. */
static void ready(void)
{
	disk_add(&queue);
	save();
}

const struct part card_record_part = {
	.start = start, .ready = ready, .tick = look, .card = card_changed, .status = add_status
};
