/* SPDX-License-Identifier: GPL-2.0-only */
/* Records as bytes. Each stands alone, so that damage costs only the records that it touches. */
#pragma once
#include "recorder/record.h"

#define RECORD_HEADER_SIZE 48
#define RECORD_SIZE_MAX 2048
#define RECORD_VERSION 1

/* Returns the size. */
size_t record_encode(const struct record *record, uint8_t to[RECORD_SIZE_MAX]);

/* Gives an encoded record another sequence number. Returns its size. */
size_t record_renumber(uint8_t *bytes, uint64_t sequence);

/* What a search of some bytes found. */
struct record_match {
	size_t offset, size; /* size 0: no whole record, and none can start before offset */
	uint64_t sequence;
};

/* Finds the first record whose checksum holds. With more, the bytes are not the last. */
struct record_match record_find(const uint8_t *bytes, size_t size, bool more);

/* Takes what record_find() found. False for a later version or type, and for nonsense. */
bool record_decode(const uint8_t *bytes, size_t size, struct record *ret);

/* Passes on each record of a message. */
void record_decode_all(const void *bytes, size_t size, record_sink *sink, void *data);

/* Encoded records, end to end. Starts zeroed. */
struct record_batch {
	uint8_t *bytes;
	size_t size, capacity;
};

bool record_batch_add(struct record_batch *batch, const struct record *record);
void record_batch_clear(struct record_batch *batch);
