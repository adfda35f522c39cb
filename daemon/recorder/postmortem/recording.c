// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/postmortem/recording.h"

/* A repeat after a longer pause is listed again. */
#define REPEAT_GAP_MS (30 * SECOND_MS)
/* A witness's copy of an event is this close to the recorder's. */
#define SAME_EVENT_MS (2 * SECOND_MS)
/* The default of [warnings] temperature_limit, for a card that gives none. */
#define USUAL_LIMIT 95000

struct recording *recording_new(void)
{
	return calloc(1, sizeof(struct recording));
}

void recording_free(struct recording *recording)
{
	for (int i = 0; recording && i < recording->card_count; i++)
		free(recording->cards[i]);
	free(recording);
}

static struct recording_card *card_at(struct recording *recording, bdf_t device)
{
	struct recording_card *card;

	for (int i = 0; i < recording->card_count; i++)
		if (recording->cards[i]->card.place.device == device)
			return recording->cards[i];
	card = recording->card_count < CARDS_MAX ? calloc(1, sizeof(*card)) : NULL;
	if (!card)
		return NULL;
	card->card.place.device = device;
	STR_SET(card->card.place.model, "Card");
	card->card.link.port = BDF_NONE;
	for (int i = 0; i < CHIPS_MAX; i++)
		card->card.chips[i].ids = (struct chip_ids){ -1, -1 };
	recording->cards[recording->card_count++] = card;
	return card;
}

/* An idle host is not sampled because nothing changes, so the last value stands for the gap. */
static void add_point(const struct recording *recording, struct series *series, int64_t value)
{
	int64_t step = recording->last_ms / SERIES_STEP_MS;
	bool was_idle = recording->host.idle && series->count > 0 &&
			(step - series->last_step) * SERIES_STEP_MS <= 2 * RECORD_REFRESH_MS;

	while (was_idle && series->last_step + 1 < step)
		series_add(series, (series->last_step + 1) * SERIES_STEP_MS,
			   series_at(series, series->count - 1));
	if (value != RECORD_UNKNOWN)
		series_add(series, recording->last_ms, (int32_t)MIN(value, INT32_MAX));
}

static void add_host(struct recording *recording, const struct host_record *host)
{
	bool known = host->memory_total > 0 && host->memory_available >= 0;

	add_point(recording, &recording->memory_used,
		  known ? MAX(host->memory_total - host->memory_available, 0) : RECORD_UNKNOWN);
	add_point(recording, &recording->load, host->load);
	if (host->lag_ms >= recording->worst_lag_ms ||
	    recording->last_ms - recording->worst_lag_at_ms > MINUTE_MS) {
		recording->worst_lag_ms = host->lag_ms;
		recording->worst_lag_at_ms = recording->last_ms;
	}
	recording->host = *host;
	recording->host_sampled = true;
}

/* With no room, the one that left first makes way. */
static struct recording_holder *holder_at(struct recording_card *card,
					  const struct holder_record *from)
{
	struct recording_holder *holder = &card->holders[0];

	for (int i = 0; i < card->holder_count; i++) {
		if (card->holders[i].pid == from->pid &&
		    card->holders[i].holding.chip == from->chip)
			return &card->holders[i];
		if (card->holders[i].holding.time_ms < holder->holding.time_ms)
			holder = &card->holders[i];
	}
	if (card->holder_count < RECORDING_HOLDERS_MAX)
		holder = &card->holders[card->holder_count++];
	*holder = (struct recording_holder){ .pid = from->pid, .first_ms = card->time_ms };
	holder->holding.device = card->card.place.device;
	holder->holding.chip = from->chip;
	return holder;
}

static void add_holder(const struct recording *recording, struct recording_card *card,
		       const struct holder_record *from)
{
	struct recording_holder *holder = holder_at(card, from);
	struct holding *holding = &holder->holding;

	if (!holder->identity.known)
		STR_SET(holder->identity.comm, from->comm);
	holding->bytes = holding->held_bytes = (uint64_t)(from->memory * MIB);
	holding->peak = MAX(holding->peak, holding->bytes);
	holding->time_ms = holding->held_ms = card->time_ms;
	add_point(recording, &holding->past, from->memory);
}

static void add_readings(const struct recording *recording, struct chip *chip,
			 const int64_t *values)
{
	for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
		if (values[metric] != RECORD_UNKNOWN)
			chip->readings[metric] =
				(struct reading){ true, values[metric] * record_unit(metric),
						  recording->last_ms };
		if (metric < METRIC_TRENDS)
			add_point(recording, &chip->past[metric], values[metric]);
	}
	add_point(recording, &chip->link_errors, values[METRIC_LINK_ERRORS]);
}

static void add_card(struct recording *recording, const struct card_record *from)
{
	struct recording_card *card = card_at(recording, from->device);

	if (!card)
		return;
	if (card->sampled && from->counters.aer_correctable > card->card.counters.aer_correctable)
		card->correctable += (int64_t)MIN(from->counters.aer_correctable -
							  card->card.counters.aer_correctable,
						  INT32_MAX);
	add_point(recording, &card->errors, card->correctable);
	if (card->width_first <= 0)
		card->width_first = from->link.width;
	card->sampled = true;
	card->time_ms = recording->last_ms;
	card->card.present = from->state != AW_STATE_GONE;
	card->card.state = from->state;
	card->card.fenced = from->fenced;
	card->card.counters = from->counters;
	card->card.link = from->link;
	card->card.link.port = BDF_NONE;
	card->card.place.chip_count = MAX(card->card.place.chip_count, from->chip_count);
	for (int i = 0; i < from->chip_count; i++)
		add_readings(recording, &card->card.chips[i], from->readings[i]);
	for (int i = 0; i < from->holder_count; i++)
		add_holder(recording, card, &from->holders[i]);
}

static void add_bmc(struct recording *recording, const struct bmc_record *from)
{
	bmc_take(&recording->bmc, &from->readings, recording->last_ms - from->age_ms);
	for (int i = 0; i < recording->card_count; i++) {
		struct recording_card *card = recording->cards[i];
		struct reading now = card_reading(&card->card, METRIC_TEMPERATURE);
		struct reading limit = card_reading(&card->card, METRIC_TEMPERATURE_LIMIT);

		if (now.known && now.time_ms >= card->time_ms)
			cooling_follow(&card->cooling, &recording->bmc, now.value,
				       limit.known ? limit.value : USUAL_LIMIT);
	}
}

static void add_place(struct recording *recording, const struct place_record *from)
{
	struct recording_card *card = card_at(recording, from->place.device);

	if (!card)
		return;
	card->card.place = from->place;
	/* A run that began with the card dead could not read them. */
	if (from->versions.serial[0] || !card->card.versions.serial[0])
		card->card.versions = from->versions;
}

static void add_process(struct recording *recording, const struct process_record *from)
{
	for (int i = 0; i < recording->card_count; i++)
		for (int j = 0; j < recording->cards[i]->holder_count; j++)
			if (recording->cards[i]->holders[j].pid == from->pid)
				recording->cards[i]->holders[j].identity = from->identity;
}

static bool is_recorded(const struct recording_event *listed, const struct event *event)
{
	return !listed->witnessed && listed->event.kind == event->kind &&
	       listed->event.device == event->device && listed->event.severity == event->severity &&
	       event->time_ms >= listed->event.time_ms - SAME_EVENT_MS &&
	       event->time_ms <= listed->last_ms + SAME_EVENT_MS;
}

/* The oldest of the most numerous kind goes, so that noise never pushes out a lone fault. */
static void drop_event(struct recording *recording)
{
	int counts[EVENT_KIND_COUNT][SEVERITY_FATAL + 1] = { { 0 } };
	int most = 0;
	int at = 0;

	for (int i = recording->event_count - 1; i >= 0; i--) {
		const struct event *event = &recording->events[i].event;

		if (++counts[event->kind][event->severity] >= most) {
			most = counts[event->kind][event->severity];
			at = i;
		}
	}
	memmove(&recording->events[at], &recording->events[at + 1],
		(size_t)(--recording->event_count - at) * sizeof(recording->events[0]));
}

static void add_event(struct recording *recording, const struct event *event, bool witnessed)
{
	int at;

	for (int i = recording->event_count - 1; i >= 0; i--) {
		struct recording_event *listed = &recording->events[i];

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
	if (recording->event_count == RECORDING_EVENTS_MAX)
		drop_event(recording);
	for (at = recording->event_count++;
	     at > 0 && recording->events[at - 1].event.time_ms > event->time_ms; at--)
		recording->events[at] = recording->events[at - 1];
	recording->events[at] = (struct recording_event){ *event, event->time_ms, witnessed };
}

static void add_witness(struct recording *recording, const struct witness_record *witness)
{
	for (int i = 0; i < recording->witness_count; i++)
		if (recording->witnesses[i].witness == witness->witness &&
		    recording->witnesses[i].finding == witness->finding &&
		    recording->witnesses[i].device == witness->device)
			return;
	if (recording->witness_count < RECORDING_WITNESSES_MAX)
		recording->witnesses[recording->witness_count++] = *witness;
}

static void advance(struct recording *recording, const struct record *record)
{
	if (!recording->begun)
		recording->first_ms = recording->last_ms = record->time_ms;
	if (record->run != recording->run)
		recording->stopped = recording->host.idle = false;
	recording->begun = true;
	recording->boot = record->boot;
	recording->run = record->run;
	if (record->time_ms >= recording->last_ms) {
		recording->last_ms = record->time_ms;
		recording->last_wall_ms = record->wall_ms;
	}
}

void recording_add(void *data, const struct record *record)
{
	struct recording *recording = data;

	if (!record_is_addendum(record))
		advance(recording, record);
	switch (record->type) {
	case RECORD_RUN:
		recording->about = record->about;
		break;
	case RECORD_STOP:
		recording->stopped = true;
		break;
	case RECORD_HOST:
		add_host(recording, &record->host);
		break;
	case RECORD_CARD:
		add_card(recording, &record->card);
		break;
	case RECORD_BMC:
		add_bmc(recording, &record->bmc);
		break;
	case RECORD_PLACE:
		add_place(recording, &record->place);
		break;
	case RECORD_PROCESS:
		add_process(recording, &record->process);
		break;
	case RECORD_EVENT:
	case RECORD_WITNESS_EVENT:
		add_event(recording, &record->event, record->type == RECORD_WITNESS_EVENT);
		break;
	case RECORD_WITNESS:
		add_witness(recording, &record->witness);
		break;
	default:
		recording->reviewed = true;
		recording->review = record->review;
	}
}

struct record recording_addendum(const struct recording *recording, enum record_type type)
{
	return (struct record){ .type = type,
				.boot = recording->boot,
				.run = recording->run,
				.time_ms = recording->last_ms,
				.wall_ms = recording->last_wall_ms };
}

static int cards_of(const struct recording *recording, const struct event *event,
		    const struct recording_card **ret)
{
	int count = 0;

	for (int i = 0; i < recording->card_count && event->device != BDF_NONE; i++) {
		const struct card_place *place = &recording->cards[i]->card.place;

		if (place->device == event->device || card_is_below(place, event->device)) {
			*ret = recording->cards[i];
			count++;
		}
	}
	return count;
}

const struct recording_card *recording_card_of(const struct recording *recording,
					       const struct event *event)
{
	const struct recording_card *card = NULL;

	return cards_of(recording, event, &card) == 1 ? card : NULL;
}

bool recording_touches_card(const struct recording *recording, const struct event *event)
{
	const struct recording_card *card;

	return cards_of(recording, event, &card) > 0;
}

bool recording_still_holds(const struct recording_card *card, const struct recording_holder *holder)
{
	return holder->holding.time_ms == card->time_ms;
}

struct holder recording_holder_of(const struct recording_card *card,
				  const struct recording_holder *holder)
{
	return (struct holder){ .pid = holder->pid,
				.identity = holder->identity,
				.holding = holder->holding,
				.exited = !recording_still_holds(card, holder) };
}

const struct witness_record *recording_finding(const struct recording *recording,
					       enum witness_finding finding)
{
	for (int i = 0; i < recording->witness_count; i++)
		if (recording->witnesses[i].finding == finding)
			return &recording->witnesses[i];
	return NULL;
}

const char *witness_name(enum witness witness)
{
	static const char *const names[WITNESS_COUNT] = { N_("watchdog"),  "pstore",	  "kdump",
							  "bert",	   N_("journal"), "bmc",
							  N_("inventory"), "accelward" };

	return names[witness];
}

const char *finding_name(enum witness_finding finding)
{
	static const char *const names[FINDING_COUNT] = {
		"absent",   "nothing",	    "shutdown",	 "ran_on",	  "panic",
		"watchdog", "power_loss",   "power",	 "heat",	  "bus_error",
		"hardware", "card_missing", "dead_host", "forced_reboot", "slow_reboot"
	};

	return names[finding];
}
