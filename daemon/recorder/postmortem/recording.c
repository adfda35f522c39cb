// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/postmortem/recording.h"

/* A repeat after a longer pause is listed again. */
#define REPEAT_GAP_MS (30 * SECOND_MS)
/* A witness's copy of an event is this close to the recorder's. */
#define SAME_EVENT_MS (2 * SECOND_MS)

struct flight *flight_new(void)
{
	return calloc(1, sizeof(struct flight));
}

void flight_free(struct flight *flight)
{
	for (int i = 0; flight && i < flight->card_count; i++)
		free(flight->cards[i]);
	free(flight);
}

static struct flight_card *card_at(struct flight *flight, bdf_t device)
{
	struct flight_card *card;

	for (int i = 0; i < flight->card_count; i++)
		if (flight->cards[i]->card.place.device == device)
			return flight->cards[i];
	card = flight->card_count < CARDS_MAX ? calloc(1, sizeof(*card)) : NULL;
	if (!card)
		return NULL;
	card->card.place.device = device;
	STR_SET(card->card.place.model, "Card");
	card->card.link.port = BDF_NONE;
	for (int i = 0; i < CHIPS_MAX; i++)
		card->card.chips[i].ids = (struct chip_ids){ -1, -1 };
	flight->cards[flight->card_count++] = card;
	return card;
}

/* An idle host is not sampled because nothing changes, so the last value stands for the gap. */
static void add_point(const struct flight *flight, struct series *series, int64_t value)
{
	int64_t step = flight->last_ms / SERIES_STEP_MS;
	bool was_idle = flight->host.idle && series->count > 0 &&
			(step - series->last_step) * SERIES_STEP_MS <= 2 * RECORD_REFRESH_MS;

	while (was_idle && series->last_step + 1 < step)
		series_add(series, (series->last_step + 1) * SERIES_STEP_MS,
			   series_at(series, series->count - 1));
	if (value != RECORD_UNKNOWN)
		series_add(series, flight->last_ms, (int32_t)MIN(value, INT32_MAX));
}

static void add_host(struct flight *flight, const struct host_record *host)
{
	bool known = host->memory_total > 0 && host->memory_available >= 0;

	add_point(flight, &flight->memory_used,
		  known ? MAX(host->memory_total - host->memory_available, 0) : RECORD_UNKNOWN);
	add_point(flight, &flight->load, host->load);
	if (host->lag_ms >= flight->worst_lag_ms ||
	    flight->last_ms - flight->worst_lag_at_ms > MINUTE_MS) {
		flight->worst_lag_ms = host->lag_ms;
		flight->worst_lag_at_ms = flight->last_ms;
	}
	flight->host = *host;
	flight->host_sampled = true;
}

/* With no room, the one that left first makes way. */
static struct flight_holder *holder_at(struct flight_card *card, const struct holder_record *from)
{
	struct flight_holder *holder = &card->holders[0];

	for (int i = 0; i < card->holder_count; i++) {
		if (card->holders[i].pid == from->pid &&
		    card->holders[i].holding.chip == from->chip)
			return &card->holders[i];
		if (card->holders[i].holding.time_ms < holder->holding.time_ms)
			holder = &card->holders[i];
	}
	if (card->holder_count < FLIGHT_HOLDERS_MAX)
		holder = &card->holders[card->holder_count++];
	*holder = (struct flight_holder){ .pid = from->pid, .first_ms = card->time_ms };
	holder->holding.device = card->card.place.device;
	holder->holding.chip = from->chip;
	return holder;
}

static void add_holder(const struct flight *flight, struct flight_card *card,
		       const struct holder_record *from)
{
	struct flight_holder *holder = holder_at(card, from);
	struct holding *holding = &holder->holding;

	if (!holder->identity.known)
		STR_SET(holder->identity.comm, from->comm);
	holding->bytes = holding->held_bytes = (uint64_t)(from->memory * MIB);
	holding->peak = MAX(holding->peak, holding->bytes);
	holding->time_ms = holding->held_ms = card->time_ms;
	add_point(flight, &holding->past, from->memory);
}

static void add_readings(const struct flight *flight, struct chip *chip, const int64_t *values)
{
	for (enum metric metric = 0; metric <= METRIC_HEALTH; metric++) {
		if (values[metric] != RECORD_UNKNOWN)
			chip->readings[metric] =
				(struct reading){ true, values[metric] * record_unit(metric),
						  flight->last_ms };
		if (metric < METRIC_TRENDS)
			add_point(flight, &chip->past[metric], values[metric]);
	}
}

static void add_card(struct flight *flight, const struct card_record *from)
{
	struct flight_card *card = card_at(flight, from->device);

	if (!card)
		return;
	if (card->sampled && from->counters.aer_correctable > card->card.counters.aer_correctable)
		card->correctable += (int64_t)MIN(from->counters.aer_correctable -
							  card->card.counters.aer_correctable,
						  INT32_MAX);
	add_point(flight, &card->errors, card->correctable);
	if (card->width_first <= 0)
		card->width_first = from->link.width;
	card->sampled = true;
	card->time_ms = flight->last_ms;
	card->card.present = from->state != AW_STATE_GONE;
	card->card.state = from->state;
	card->card.fenced = from->fenced;
	card->card.counters = from->counters;
	card->card.link = from->link;
	card->card.link.port = BDF_NONE;
	card->card.place.chip_count = MAX(card->card.place.chip_count, from->chip_count);
	for (int i = 0; i < from->chip_count; i++)
		add_readings(flight, &card->card.chips[i], from->readings[i]);
	for (int i = 0; i < from->holder_count; i++)
		add_holder(flight, card, &from->holders[i]);
}

static void add_place(struct flight *flight, const struct place_record *from)
{
	struct flight_card *card = card_at(flight, from->place.device);

	if (!card)
		return;
	card->card.place = from->place;
	/* A run that began with the card dead could not read them. */
	if (from->versions.serial[0] || !card->card.versions.serial[0])
		card->card.versions = from->versions;
}

static void add_process(struct flight *flight, const struct process_record *from)
{
	for (int i = 0; i < flight->card_count; i++)
		for (int j = 0; j < flight->cards[i]->holder_count; j++)
			if (flight->cards[i]->holders[j].pid == from->pid)
				flight->cards[i]->holders[j].identity = from->identity;
}

static bool is_recorded(const struct flight_event *listed, const struct event *event)
{
	return !listed->witnessed && listed->event.kind == event->kind &&
	       listed->event.device == event->device && listed->event.severity == event->severity &&
	       event->time_ms >= listed->event.time_ms - SAME_EVENT_MS &&
	       event->time_ms <= listed->last_ms + SAME_EVENT_MS;
}

/* The oldest of the most numerous kind goes, so that noise never pushes out a lone fault. */
static void drop_event(struct flight *flight)
{
	int counts[EVENT_KIND_COUNT][SEVERITY_FATAL + 1] = { { 0 } };
	int most = 0;
	int at = 0;

	for (int i = flight->event_count - 1; i >= 0; i--) {
		const struct event *event = &flight->events[i].event;

		if (++counts[event->kind][event->severity] >= most) {
			most = counts[event->kind][event->severity];
			at = i;
		}
	}
	memmove(&flight->events[at], &flight->events[at + 1],
		(size_t)(--flight->event_count - at) * sizeof(flight->events[0]));
}

static void add_event(struct flight *flight, const struct event *event, bool witnessed)
{
	int at;

	for (int i = flight->event_count - 1; i >= 0; i--) {
		struct flight_event *listed = &flight->events[i];

		if (witnessed && is_recorded(listed, event))
			return;
		if (event_repeats(&listed->event, event) &&
		    event->time_ms - listed->last_ms <= REPEAT_GAP_MS) {
			if (listed->witnessed == witnessed &&
			    str_equal(listed->event.file, event->file))
				listed->event.count += event->count;
			listed->last_ms = MAX(listed->last_ms, event->time_ms);
			return;
		}
	}
	if (flight->event_count == FLIGHT_EVENTS_MAX)
		drop_event(flight);
	for (at = flight->event_count++;
	     at > 0 && flight->events[at - 1].event.time_ms > event->time_ms; at--)
		flight->events[at] = flight->events[at - 1];
	flight->events[at] = (struct flight_event){ *event, event->time_ms, witnessed };
}

static void add_witness(struct flight *flight, const struct witness_record *witness)
{
	for (int i = 0; i < flight->witness_count; i++)
		if (flight->witnesses[i].witness == witness->witness &&
		    flight->witnesses[i].finding == witness->finding &&
		    flight->witnesses[i].device == witness->device)
			return;
	if (flight->witness_count < FLIGHT_WITNESSES_MAX)
		flight->witnesses[flight->witness_count++] = *witness;
}

static void advance(struct flight *flight, const struct record *record)
{
	if (!flight->begun)
		flight->first_ms = flight->last_ms = record->time_ms;
	if (record->run != flight->run)
		flight->stopped = flight->host.idle = false;
	flight->begun = true;
	flight->boot = record->boot;
	flight->run = record->run;
	if (record->time_ms >= flight->last_ms) {
		flight->last_ms = record->time_ms;
		flight->last_wall_ms = record->wall_ms;
	}
}

void flight_add(void *data, const struct record *record)
{
	struct flight *flight = data;

	if (!record_is_hindsight(record))
		advance(flight, record);
	switch (record->type) {
	case RECORD_RUN:
		flight->about = record->about;
		break;
	case RECORD_STOP:
		flight->stopped = true;
		break;
	case RECORD_HOST:
		add_host(flight, &record->host);
		break;
	case RECORD_CARD:
		add_card(flight, &record->card);
		break;
	case RECORD_PLACE:
		add_place(flight, &record->place);
		break;
	case RECORD_PROCESS:
		add_process(flight, &record->process);
		break;
	case RECORD_EVENT:
	case RECORD_WITNESS_EVENT:
		add_event(flight, &record->event, record->type == RECORD_WITNESS_EVENT);
		break;
	case RECORD_WITNESS:
		add_witness(flight, &record->witness);
		break;
	default:
		flight->reviewed = true;
		flight->review = record->review;
	}
}

struct record flight_hindsight(const struct flight *flight, enum record_type type)
{
	return (struct record){ .type = type,
				.boot = flight->boot,
				.run = flight->run,
				.time_ms = flight->last_ms,
				.wall_ms = flight->last_wall_ms };
}

static int cards_of(const struct flight *flight, const struct event *event,
		    const struct flight_card **ret)
{
	int count = 0;

	for (int i = 0; i < flight->card_count && event->device != BDF_NONE; i++) {
		const struct card_place *place = &flight->cards[i]->card.place;

		if (place->device == event->device || card_is_below(place, event->device)) {
			*ret = flight->cards[i];
			count++;
		}
	}
	return count;
}

const struct flight_card *flight_card_of(const struct flight *flight, const struct event *event)
{
	const struct flight_card *card = NULL;

	return cards_of(flight, event, &card) == 1 ? card : NULL;
}

bool flight_touches_card(const struct flight *flight, const struct event *event)
{
	const struct flight_card *card;

	return cards_of(flight, event, &card) > 0;
}

bool flight_still_holds(const struct flight_card *card, const struct flight_holder *holder)
{
	return holder->holding.time_ms == card->time_ms;
}

struct holder flight_holder_of(const struct flight_card *card, const struct flight_holder *holder)
{
	return (struct holder){ .pid = holder->pid,
				.identity = holder->identity,
				.holding = holder->holding,
				.exited = !flight_still_holds(card, holder) };
}

const struct witness_record *flight_finding(const struct flight *flight, enum finding finding)
{
	for (int i = 0; i < flight->witness_count; i++)
		if (flight->witnesses[i].finding == finding)
			return &flight->witnesses[i];
	return NULL;
}

const char *witness_name(enum witness witness)
{
	static const char *const names[WITNESS_COUNT] = { "watchdog", "pstore", "kdump",    "bert",
							  "journal",  "bmc",	"inventory" };

	return names[witness];
}

const char *finding_name(enum finding finding)
{
	static const char *const names[FINDING_COUNT] = {
		"absent",     "nothing", "shutdown", "ran_on",	  "panic",    "watchdog",
		"power_loss", "power",	 "heat",     "bus_error", "hardware", "card_missing"
	};

	return names[finding];
}
