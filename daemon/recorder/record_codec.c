// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/record_codec.h"

#include "store/codec.h"

/* No text that we store has the first byte, so a job's name cannot pose as a record. */
static const uint8_t magic[4] = { 0xfa, 'A', 'W', 'R' };

enum header_offset {
	AT_CRC = 4,
	AT_VERSION = 8,
	AT_TYPE = 9,
	AT_SIZE = 10,
	AT_RUN = 12,
	AT_SEQUENCE = 16,
	AT_BOOT = 24,
	AT_TIME = 32,
	AT_WALL = 40,
};

static void pass_run(struct cursor *cursor, struct run_record *run)
{
	TEXT(run->boot_id);
	TEXT(run->host);
	TEXT(run->kernel);
	VALUE(run->watchdog_s);
	UP_TO(run->aer_blind, 1);
}

static void pass_host(struct cursor *cursor, struct host_record *host)
{
	UP_TO(host->idle, 1);
	VALUE(host->memory_total);
	VALUE(host->memory_available);
	VALUE(host->load);
	VALUE(host->cpu_pressure);
	VALUE(host->memory_pressure);
	VALUE(host->io_pressure);
	VALUE(host->lag_ms);
}

/* A record of an earlier release ends before these. */
static void pass_later_readings(struct cursor *cursor, struct card_record *card)
{
	bool absent = cursor->from && cursor->at == cursor->size;

	for (int chip = 0; chip < card->chip_count; chip++)
		for (int metric = METRIC_FREQUENCY; metric <= METRIC_MCU_CODE; metric++)
			if (absent)
				card->readings[chip][metric] = RECORD_UNKNOWN;
			else
				VALUE(card->readings[chip][metric]);
}

static void pass_card(struct cursor *cursor, struct card_record *card)
{
	NUMBER(card->device);
	UP_TO(card->state, AW_STATE_LOST);
	UP_TO(card->fenced, 1);
	UP_TO(card->counters.aer_correctable, TIME_LIMIT);
	UP_TO(card->counters.aer_nonfatal, TIME_LIMIT);
	UP_TO(card->counters.aer_fatal, TIME_LIMIT);
	UP_TO(card->counters.iommu_faults, TIME_LIMIT);
	VALUE(card->link.width);
	VALUE(card->link.width_max);
	VALUE(card->link.speed);
	VALUE(card->link.speed_max);
	UP_TO(card->chip_count, CHIPS_MAX);
	for (int chip = 0; chip < card->chip_count; chip++)
		for (int metric = 0; metric <= METRIC_HEALTH; metric++)
			VALUE(card->readings[chip][metric]);
	UP_TO(card->holder_count, RECORD_HOLDERS);
	for (int i = 0; i < card->holder_count; i++) {
		UP_TO(card->holders[i].pid, INT32_MAX);
		UP_TO(card->holders[i].chip, CHIPS_MAX - 1);
		UP_TO(card->holders[i].memory, VALUE_LIMIT);
		TEXT(card->holders[i].comm);
	}
	pass_later_readings(cursor, card);
}

static void pass_process(struct cursor *cursor, struct process_record *process)
{
	struct identity *identity = &process->identity;

	UP_TO(process->pid, INT32_MAX);
	pass_identity(cursor, identity);
	identity->known = true;
}

static void pass_witness(struct cursor *cursor, struct witness_record *witness)
{
	UP_TO(witness->witness, WITNESS_COUNT - 1);
	UP_TO(witness->finding, FINDING_COUNT - 1);
	NUMBER(witness->device);
	TEXT(witness->text);
}

static void pass_payload(struct cursor *cursor, struct record *record)
{
	switch (record->type) {
	case RECORD_RUN:
		pass_run(cursor, &record->about);
		break;
	case RECORD_STOP:
		break;
	case RECORD_HOST:
		pass_host(cursor, &record->host);
		break;
	case RECORD_CARD:
		pass_card(cursor, &record->card);
		break;
	case RECORD_BMC:
		UP_TO(record->bmc.age_ms, VALUE_LIMIT);
		pass_bmc_readings(cursor, &record->bmc.readings);
		break;
	case RECORD_PLACE:
		pass_place(cursor, &record->place.place, &record->place.versions);
		break;
	case RECORD_PROCESS:
		pass_process(cursor, &record->process);
		break;
	case RECORD_EVENT:
	case RECORD_WITNESS_EVENT:
		pass_event(cursor, &record->event);
		record->event.time_ms = record->time_ms;
		record->event.wall_ms = record->wall_ms;
		record->event.past = true;
		break;
	case RECORD_WITNESS:
		pass_witness(cursor, &record->witness);
		break;
	case RECORD_REVIEW:
		UP_TO(record->review.same_boot, 1);
		UP_TO(record->review.back_wall_ms, TIME_LIMIT);
		break;
	default:
		cursor->bad = true;
	}
}

size_t record_renumber(uint8_t *bytes, uint64_t sequence)
{
	size_t size = get_le(bytes + AT_SIZE, 2);

	put_le(bytes + AT_SEQUENCE, sequence, 8);
	put_le(bytes + AT_CRC, crc32_of(bytes + AT_VERSION, size - AT_VERSION), 4);
	return size;
}

size_t record_encode(const struct record *record, uint8_t to[RECORD_SIZE_MAX])
{
	struct cursor cursor = { .to = to, .at = RECORD_HEADER_SIZE, .size = RECORD_SIZE_MAX };
	struct record copy = *record;

	pass_payload(&cursor, &copy);
	memcpy(to, magic, sizeof(magic));
	to[AT_VERSION] = RECORD_VERSION;
	to[AT_TYPE] = (uint8_t)record->type;
	put_le(to + AT_SIZE, cursor.at, 2);
	put_le(to + AT_RUN, record->run, 4);
	put_le(to + AT_BOOT, record->boot, 8);
	put_le(to + AT_TIME, (uint64_t)MAX(record->time_ms, 0), 8);
	put_le(to + AT_WALL, (uint64_t)MAX(record->wall_ms, 0), 8);
	return record_renumber(to, record->sequence);
}

struct record_match record_find(const uint8_t *bytes, size_t size, bool more)
{
	const uint8_t *end = bytes + size;

	for (const uint8_t *at = bytes; (at = memchr(at, magic[0], (size_t)(end - at))); at++) {
		size_t left = (size_t)(end - at);
		size_t length;

		if (more && left < RECORD_SIZE_MAX)
			return (struct record_match){ .offset = (size_t)(at - bytes) };
		if (left < RECORD_HEADER_SIZE || memcmp(at, magic, sizeof(magic)) != 0)
			continue;
		length = get_le(at + AT_SIZE, 2);
		if (length >= RECORD_HEADER_SIZE && length <= MIN(left, RECORD_SIZE_MAX) &&
		    get_le(at + AT_CRC, 4) == crc32_of(at + AT_VERSION, length - AT_VERSION))
			return (struct record_match){ (size_t)(at - bytes), length,
						      get_le(at + AT_SEQUENCE, 8) };
	}
	return (struct record_match){ .offset = size };
}

bool record_decode(const uint8_t *bytes, size_t size, struct record *ret)
{
	struct cursor cursor = { .from = bytes, .at = RECORD_HEADER_SIZE, .size = size };

	if (bytes[AT_VERSION] != RECORD_VERSION || get_le(bytes + AT_TIME, 8) > TIME_LIMIT ||
	    get_le(bytes + AT_WALL, 8) > TIME_LIMIT)
		return false;
	memset(ret, 0, sizeof(*ret));
	ret->type = bytes[AT_TYPE];
	ret->run = (uint32_t)get_le(bytes + AT_RUN, 4);
	ret->sequence = get_le(bytes + AT_SEQUENCE, 8);
	ret->boot = get_le(bytes + AT_BOOT, 8);
	ret->time_ms = (int64_t)get_le(bytes + AT_TIME, 8);
	ret->wall_ms = (int64_t)get_le(bytes + AT_WALL, 8);
	pass_payload(&cursor, ret);
	return !cursor.bad;
}

void record_decode_all(const void *bytes, size_t size, record_sink *sink, void *data)
{
	for (size_t at = 0; at < size;) {
		const uint8_t *rest = (const uint8_t *)bytes + at;
		struct record_match match = record_find(rest, size - at, false);
		struct record record;

		if (match.size && record_decode(rest + match.offset, match.size, &record))
			sink(data, &record);
		at += match.offset + match.size;
	}
}

bool record_batch_add(struct record_batch *batch, const struct record *record)
{
	if (batch->size + RECORD_SIZE_MAX > batch->capacity) {
		size_t capacity = 2 * (batch->capacity + RECORD_SIZE_MAX);
		uint8_t *bytes = realloc(batch->bytes, capacity);

		if (!bytes)
			return false;
		batch->bytes = bytes;
		batch->capacity = capacity;
	}
	batch->size += record_encode(record, batch->bytes + batch->size);
	return true;
}

void record_batch_clear(struct record_batch *batch)
{
	free(batch->bytes);
	*batch = (struct record_batch){ 0 };
}
