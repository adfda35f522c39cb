// SPDX-License-Identifier: GPL-2.0-only

#include <sys/stat.h>

#include "store/store.h"

/* A file is the CRC-32 of the rest, the format, the boot id, and what pass_incident() lists. */
#define OPEN_FORMAT 1
#define CRC_SIZE 4
#define SIZE_FIRST (64 * KIB)
#define SIZE_MAX_BYTES (4 * MIB)
#define FLAG(field) UP_TO(field, 1)

/* When reading, makes room for the items. */
static void *pass_count(struct cursor *cursor, int *count, int most, void *items, size_t item_size)
{
	UP_TO(*count, most);
	if (cursor->to || *count == 0)
		return items;
	items = calloc((size_t)*count, item_size);
	if (!items) {
		cursor->bad = true;
		*count = 0;
	}
	return items;
}

#define LIST(items, count, most) \
	((items) = pass_count(cursor, &(count), most, items, sizeof(*(items))))

static void pass_series(struct cursor *cursor, struct series *series)
{
	UP_TO(series->last_step, TIME_LIMIT);
	UP_TO(series->count, SERIES_POINTS);
	for (int i = 0; i < SERIES_POINTS && series->count > 0; i++)
		NUMBER(series->points[i]);
}

static void pass_reading(struct cursor *cursor, struct reading *reading)
{
	FLAG(reading->known);
	NUMBER(reading->value);
	NUMBER(reading->time_ms);
}

static void pass_chip(struct cursor *cursor, struct chip *chip)
{
	NUMBER(chip->ids.logged);
	NUMBER(chip->ids.handle);
	TEXT(chip->ids.name);
	FLAG(chip->lost);
	for (int metric = 0; metric <= METRIC_HEALTH; metric++)
		pass_reading(cursor, &chip->readings[metric]);
	for (int metric = 0; metric < METRIC_TRENDS; metric++)
		pass_series(cursor, &chip->past[metric]);
}

static void pass_card(struct cursor *cursor, struct card *card)
{
	pass_place(cursor, &card->place, &card->versions);
	FLAG(card->place.assigned);
	FLAG(card->present);
	UP_TO(card->state, AW_STATE_LOST);
	TEXT(card->reason);
	NUMBER(card->incident);
	FLAG(card->fenced);
	UP_TO(card->fence, FENCE_LINK_HELD);
	FLAG(card->operator_fence.on);
	TEXT(card->operator_fence.reason);
	NUMBER(card->operator_fence.incident);
	UP_TO(card->repair.step, STEP_TEST);
	UP_TO(card->repair.need, NEED_REPLACEMENT);
	TEXT(card->repair.why);
	NUMBER(card->repair.resets);
	NUMBER(card->counters.aer_correctable);
	NUMBER(card->counters.aer_nonfatal);
	NUMBER(card->counters.aer_fatal);
	NUMBER(card->counters.iommu_faults);
	NUMBER(card->link.port);
	NUMBER(card->link.width);
	NUMBER(card->link.width_max);
	NUMBER(card->link.speed);
	NUMBER(card->link.speed_max);
	for (int i = 0; i < card->place.chip_count; i++)
		pass_chip(cursor, &card->chips[i]);
}

static void pass_whole_event(struct cursor *cursor, struct event *event)
{
	pass_event(cursor, event);
	NUMBER(event->count);
	NUMBER(event->time_ms);
	NUMBER(event->wall_ms);
	FLAG(event->past);
	NUMBER(event->aer_fatal_bits);
	NUMBER(event->logged_pid);
	NUMBER(event->stuck_ms);
	FLAG(event->beyond_reset);
}

static void pass_holder(struct cursor *cursor, struct holder *holder)
{
	struct holding *holding = &holder->holding;

	NUMBER(holder->pid);
	FLAG(holder->exited);
	pass_identity(cursor, &holder->identity);
	FLAG(holder->identity.known);
	NUMBER(holder->identity.group);
	NUMBER(holder->identity.container_pid);
	TEXT(holder->identity.command);
	NUMBER(holding->device);
	UP_TO(holding->chip, CHIPS_MAX - 1);
	NUMBER(holding->bytes);
	NUMBER(holding->peak);
	NUMBER(holding->time_ms);
	NUMBER(holding->held_ms);
	NUMBER(holding->held_bytes);
	pass_series(cursor, &holding->past);
}

static void pass_action(struct cursor *cursor, struct action *action)
{
	UP_TO(action->kind, ACTION_TEST);
	UP_TO(action->result, RESULT_OBSERVED);
	NUMBER(action->device);
	NUMBER(action->pid);
	FLAG(action->ended);
	TEXT(action->detail);
}

static void pass_notes(struct cursor *cursor, struct notes *notes)
{
	size_t count = notes->count;

	UP_TO(count, NOTES_MAX);
	for (size_t i = 0; i < count; i++) {
		enum note_kind kind = cursor->to ? notes->items[i].kind : NOTE_EVIDENCE;
		char text[TEXT_SIZE_MAX];

		STR_SET(text, cursor->to ? notes->items[i].text : "");
		UP_TO(kind, NOTE_ADVICE);
		TEXT(text);
		if (!cursor->to)
			notes_add(notes, kind, "%s", text);
	}
}

static void pass_stall(struct cursor *cursor, struct stall *stall)
{
	NUMBER(stall->cpu);
	NUMBER(stall->since_ms);
	NUMBER(stall->seen_ms);
	UP_TO(stall->state, STALL_UNREPORTED);
}

static void pass_lists(struct cursor *cursor, struct incident *incident)
{
	int has_card = incident->card != NULL;

	UP_TO(incident->card_count, CARDS_MAX);
	for (int i = 0; i < incident->card_count; i++)
		NUMBER(incident->cards[i]);
	if (LIST(incident->card, has_card, 1))
		pass_card(cursor, incident->card);
	LIST(incident->events, incident->event_count, INT8_MAX);
	for (int i = 0; i < incident->event_count; i++)
		pass_whole_event(cursor, &incident->events[i]);
	LIST(incident->holders, incident->holder_count, INCIDENT_HOLDERS_MAX);
	for (int i = 0; i < incident->holder_count; i++)
		pass_holder(cursor, &incident->holders[i]);
	LIST(incident->survivors, incident->survivor_count, INCIDENT_HOLDERS_MAX);
	for (int i = 0; i < incident->survivor_count; i++)
		pass_holder(cursor, &incident->survivors[i]);
	LIST(incident->actions, incident->action_count, INT16_MAX);
	for (int i = 0; i < incident->action_count; i++)
		pass_action(cursor, &incident->actions[i]);
	UP_TO(incident->stall_count, INCIDENT_STALLS_MAX);
	for (int i = 0; i < incident->stall_count; i++)
		pass_stall(cursor, &incident->stalls[i]);
	pass_notes(cursor, &incident->notes);
}

static void pass_bmc(struct cursor *cursor, struct bmc *bmc)
{
	FLAG(bmc->known);
	UP_TO(bmc->time_ms, TIME_LIMIT);
	pass_bmc_readings(cursor, &bmc->readings);
	pass_series(cursor, &bmc->inlet);
	pass_series(cursor, &bmc->power);
	pass_series(cursor, &bmc->fan_speed);
}

static void pass_bmc_evidence(struct cursor *cursor, struct bmc_evidence *bmc)
{
	TEXT(bmc->readings.text);
	TEXT(bmc->cooling.text);
	TEXT(bmc->fans.text);
	TEXT(bmc->supplies.text);
	FLAG(bmc->cooling_lacks);
	FLAG(bmc->new_failure);
}

/* A file of an earlier release ends before these. */
static void pass_later_readings(struct cursor *cursor, struct card *card)
{
	if (!card || (cursor->from && cursor->at == cursor->size))
		return;
	for (int i = 0; i < card->place.chip_count; i++) {
		for (int metric = METRIC_FREQUENCY; metric <= METRIC_MCU_CODE; metric++)
			pass_reading(cursor, &card->chips[i].readings[metric]);
		pass_series(cursor, &card->chips[i].link_errors);
	}
}

/* The verdict is left out, since it is made afresh. A later release adds fields only at the end. */
static void pass_incident(struct cursor *cursor, struct incident *incident,
			  struct progress *progress)
{
	WITHIN(incident->id, 1, TIME_LIMIT);
	NUMBER(incident->cause);
	NUMBER(incident->first_ms);
	NUMBER(incident->last_ms);
	NUMBER(incident->wall_ms);
	UP_TO(incident->kind, EVENT_KIND_COUNT - 1);
	NUMBER(incident->device);
	FLAG(incident->sealed);
	FLAG(incident->gathers);
	FLAG(incident->in_maintenance);
	NUMBER(incident->events_left_out);
	NUMBER(incident->hot_from);
	UP_TO(incident->state, AW_STATE_LOST);
	NUMBER(incident->lost_chips);
	FLAG(incident->shared_port);
	NUMBER(incident->shared_port_device);
	NUMBER(incident->unkillable);
	FLAG(incident->needs_power_cycle);
	FLAG(incident->answers_again);
	WITHIN(incident->priority, PRIORITY_CRITICAL, PRIORITY_INFO);
	WITHIN(incident->worst_alert, PRIORITY_CRITICAL, PRIORITY_INFO);
	FLAG(incident->over);
	pass_lists(cursor, incident);
	NUMBER(progress->degrades_until_ms);
	FLAG(progress->awaits_all_clear);
	FLAG(progress->clearing);
	FLAG(progress->changed);
	FLAG(progress->news);
	FLAG(progress->alerted);
	UP_TO(progress->alerted_priority, PRIORITY_INFO);
	UP_TO(progress->alerted_state, AW_STATE_LOST);
	NUMBER(progress->alerted_total);
	NUMBER(progress->opened_ms);
	NUMBER(progress->alerted_ms);
	if (cursor->to || cursor->at < cursor->size) {
		pass_bmc(cursor, &incident->bmc);
		pass_bmc_evidence(cursor, &incident->bmc_evidence);
	}
	pass_later_readings(cursor, incident->card);
}

int open_incident_save(const struct incident *incident, const struct progress *progress)
{
	struct path path = path_of(OPEN_FOLDER "/%llu", (unsigned long long)incident->id);
	struct progress progress_copy = *progress;
	struct incident copy = *incident;
	struct strbuf boot = boot_id();

	for (size_t size = SIZE_FIRST; size <= SIZE_MAX_BYTES; size *= 4) {
		AUTO_FREE uint8_t *bytes = malloc(size);
		struct cursor cursor = { .to = bytes, .at = CRC_SIZE, .size = size };

		if (!bytes)
			return -ENOMEM;
		pass_number(&cursor, OPEN_FORMAT);
		pass_text(&cursor, boot.text, sizeof(boot.text));
		pass_incident(&cursor, &copy, &progress_copy);
		if (cursor.bad)
			continue;
		put_le(bytes, crc32_of(bytes + CRC_SIZE, cursor.at - CRC_SIZE), CRC_SIZE);
		(void)mkdir(PATH(OPEN_FOLDER), 0700);
		return file_replace(path.text, bytes, cursor.at, 0600, false);
	}
	return -EFBIG;
}

void open_incident_remove(uint64_t id)
{
	(void)unlink(PATH(OPEN_FOLDER "/%llu", (unsigned long long)id));
}

static int read_head(struct cursor *cursor)
{
	struct strbuf boot = { "" };

	if (cursor->size <= CRC_SIZE ||
	    get_le(cursor->from, CRC_SIZE) !=
		    crc32_of(cursor->from + CRC_SIZE, cursor->size - CRC_SIZE))
		return -EBADMSG;
	if (pass_number(cursor, 0) != OPEN_FORMAT)
		return -EPROTO;
	TEXT(boot.text);
	return str_equal(boot.text, boot_id().text) ? 0 : -ESTALE;
}

int open_incident_load(const char *path, struct incident **ret, struct progress *ret_progress)
{
	AUTO_FREE char *bytes = malloc(SIZE_MAX_BYTES + 1);
	ssize_t size = bytes ? file_read(path, bytes, SIZE_MAX_BYTES + 1) : -ENOMEM;
	struct cursor cursor = { .from = (uint8_t *)bytes, .at = CRC_SIZE, .size = (size_t)size };
	int error = size < 0 ? (int)size : read_head(&cursor);
	struct incident *incident = error ? NULL : incident_new();

	if (!incident)
		return error ?: -ENOMEM;
	*ret_progress = (struct progress){ 0 };
	pass_incident(&cursor, incident, ret_progress);
	if (cursor.bad || incident->event_count == 0) {
		incident_free(incident);
		return -EBADMSG;
	}
	*ret = incident;
	return 0;
}
