// SPDX-License-Identifier: GPL-2.0-only
#include "store/codec.h"

uint32_t crc32_of(const uint8_t *bytes, size_t size)
{
	static uint32_t table[256];
	uint32_t crc = ~0U;

	for (uint32_t i = table[255] ? 256 : 0; i < 256; i++) {
		table[i] = i;
		for (int bit = 0; bit < 8; bit++)
			table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
	}
	while (size--)
		crc = crc >> 8 ^ table[(crc ^ *bytes++) & 0xff];
	return ~crc;
}

void put_le(uint8_t *to, uint64_t value, int size)
{
	for (int i = 0; i < size; i++)
		to[i] = (uint8_t)(value >> 8 * i);
}

uint64_t get_le(const uint8_t *from, int size)
{
	uint64_t value = 0;

	while (size--)
		value = value << 8 | from[size];
	return value;
}

static uint8_t pass_byte(struct cursor *cursor, uint8_t byte)
{
	if (cursor->at == cursor->size) {
		cursor->bad = true;
		return 0;
	}
	if (cursor->to)
		cursor->to[cursor->at] = byte;
	else
		byte = cursor->from[cursor->at];
	cursor->at++;
	return byte;
}

/* Zigzag, then seven bits a byte. */
int64_t pass_number(struct cursor *cursor, int64_t number)
{
	uint64_t rest = (uint64_t)number << 1 ^ (number < 0 ? ~0ULL : 0);
	uint64_t value = 0;

	for (int shift = 0; shift < 64; shift += 7, rest >>= 7) {
		uint8_t byte = pass_byte(cursor, (rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return cursor->to ? number : (int64_t)(value >> 1 ^ (value & 1 ? ~0ULL : 0));
}

/* The writer stores the nearest value that fits, and the reader refuses any other. */
int64_t pass_within(struct cursor *cursor, int64_t number, int64_t least, int64_t most)
{
	int64_t passed = pass_number(cursor, MIN(MAX(number, least), most));

	if (cursor->to)
		return number;
	if (passed >= least && passed <= most)
		return passed;
	cursor->bad = true;
	return least;
}

void pass_text(struct cursor *cursor, char *text, size_t size)
{
	size_t length;

	text[size - 1] = '\0';
	length =
		(size_t)pass_within(cursor, (int64_t)strlen(message_clean(text)), 0, TEXT_SIZE_MAX);
	for (size_t i = 0; i < length; i++) {
		char byte = (char)pass_byte(cursor, i < size ? (uint8_t)text[i] : 0);

		if (!cursor->to && i + 1 < size)
			text[i] = byte;
	}
	message_clean(text);
}

void pass_place(struct cursor *cursor, struct card_place *place, struct card_versions *versions)
{
	NUMBER(place->device);
	UP_TO(place->path_length, AW_PATH_MAX);
	for (int i = 0; i < place->path_length; i++)
		NUMBER(place->path[i]);
	UP_TO(place->vendor, AW_VENDOR_COUNT - 1);
	UP_TO(place->chip_count, CHIPS_MAX);
	TEXT(place->model);
	TEXT(place->slot);
	TEXT(place->driver);
	TEXT(versions->serial);
	TEXT(versions->driver);
	TEXT(versions->firmware);
	TEXT(versions->toolkit);
}

void pass_identity(struct cursor *cursor, struct identity *identity)
{
	NUMBER(identity->uid);
	TEXT(identity->comm);
	TEXT(identity->user);
	TEXT(identity->unit);
	TEXT(identity->container);
	TEXT(identity->container_name);
	TEXT(identity->image);
	TEXT(identity->pod);
	TEXT(identity->pod_namespace);
	TEXT(identity->job);
	TEXT(identity->model);
}

#define BMC_VALUE(field) WITHIN(field, BMC_UNKNOWN, VALUE_LIMIT)

void pass_bmc_readings(struct cursor *cursor, struct bmc_readings *readings)
{
	BMC_VALUE(readings->inlet);
	BMC_VALUE(readings->power);
	UP_TO(readings->fans.count, BMC_FANS_MAX);
	for (int i = 0; i < readings->fans.count; i++) {
		struct fan *fan = &readings->fans.at[i];

		TEXT(fan->name);
		UP_TO(fan->percent, 1);
		UP_TO(fan->failed, 1);
		BMC_VALUE(fan->speed);
		UP_TO(fan->speed_max, VALUE_LIMIT);
	}
	UP_TO(readings->supply_count, BMC_SUPPLIES_MAX);
	for (int i = 0; i < readings->supply_count; i++) {
		TEXT(readings->supplies[i].name);
		UP_TO(readings->supplies[i].state, SUPPLY_FAILED);
	}
}

void pass_event(struct cursor *cursor, struct event *event)
{
	UP_TO(event->kind, EVENT_KIND_COUNT - 1);
	UP_TO(event->origin, ORIGIN_DAEMON);
	UP_TO(event->effect, EFFECT_ALL_CLEAR);
	UP_TO(event->points_at, BLAME_HOST);
	WITHIN(event->count, 1, VALUE_LIMIT);
	UP_TO(event->guess, 1);
	NUMBER(event->device);
	NUMBER(event->port);
	VALUE(event->chip);
	UP_TO(event->vendor, AW_VENDOR_COUNT - 1);
	UP_TO(event->severity, SEVERITY_FATAL);
	NUMBER(event->aer_status);
	UP_TO(event->has_address, 1);
	NUMBER(event->address);
	UP_TO(event->access, ACCESS_WRITE);
	UP_TO(event->pid, INT32_MAX);
	VALUE(event->cpu);
	UP_TO(event->lockup, LOCKUP_HUNG_TASK);
	UP_TO(event->in_driver, 1);
	TEXT(event->comm);
	TEXT(event->kernel);
	TEXT(event->signature);
	if (cursor->from)
		event_sign(event, event->signature);
	TEXT(event->meaning);
	TEXT(event->text);
	TEXT(event->file);
}
