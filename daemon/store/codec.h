/* SPDX-License-Identifier: GPL-2.0-only */
/* Values as bytes, for the binary files. One description of each value serves both directions. */
#pragma once
#include "model/bmc.h"
#include "model/card.h"
#include "model/event.h"
#include "model/holder.h"

/* Bounds that keep a forged record from overflowing the sums that are made of it. */
#define TEXT_SIZE_MAX 2048
#define TIME_LIMIT (1LL << 47)
#define VALUE_LIMIT (1LL << 30)

struct cursor {
	const uint8_t *from; /* when reading */
	uint8_t *to;	     /* when writing */
	size_t at, size;
	bool bad;
};

uint32_t crc32_of(const uint8_t *bytes, size_t size);
void put_le(uint8_t *to, uint64_t value, int size);
uint64_t get_le(const uint8_t *from, int size);

int64_t pass_number(struct cursor *cursor, int64_t number);
int64_t pass_within(struct cursor *cursor, int64_t number, int64_t least, int64_t most);
void pass_text(struct cursor *cursor, char *text, size_t size);

#define NUMBER(field) ((field) = (__typeof__(field))pass_number(cursor, (int64_t)(field)))
#define WITHIN(field, least, most) \
	((field) = (__typeof__(field))pass_within(cursor, (int64_t)(field), least, most))
#define UP_TO(field, most) WITHIN(field, 0, most)
#define VALUE(field) WITHIN(field, -1, VALUE_LIMIT) /* -1: not known */
#define TEXT(array) pass_text(cursor, array, sizeof(array))

/* These have the fields that the flight recorder stores. */
void pass_place(struct cursor *cursor, struct card_place *place, struct card_versions *versions);
void pass_identity(struct cursor *cursor, struct identity *identity);
void pass_bmc_readings(struct cursor *cursor, struct bmc_readings *readings);
void pass_event(struct cursor *cursor, struct event *event);
