// SPDX-License-Identifier: GPL-2.0-only

#include "base/clock.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/loop.h"
#include "recorder/recorder.h"
#include "service/service.h"

#define WAITING_MAX (256 * KIB)
#define OVERDUE_MS (10 * SECOND_MS)
#define FLUSH_MS (10 * SECOND_MS)

static struct helper helper;
static struct run_record about;
static uint64_t boot;
static uint32_t run;
static int64_t ring_bytes, sent_ms;
static struct record_batch waiting;
static size_t sent; /* the start of waiting that is with the helper */
static struct recorder_totals totals;

/* In the helper. The file is opened afresh after an error, and if somebody has deleted it. */
static int write_batch(const void *request, size_t size)
{
	static struct recorder recorder = { .fd = -1 };
	uint8_t *bytes;
	int error = 0;

	if (recorder.fd >= 0 && !file_exists(PATH(RECORDER_PATH)))
		recorder_close(&recorder);
	if (recorder.fd < 0)
		error = file_make_folders(PATH(STATE_FOLDER))
				?: recorder_open(&recorder, PATH(RECORDER_PATH), ring_bytes);
	if (error)
		return error;
	bytes = malloc(size);
	if (!bytes)
		return -ENOMEM;
	error = recorder_append(&recorder, memcpy(bytes, request, size), size);
	free(bytes);
	if (error)
		recorder_close(&recorder);
	return error;
}

static void drop_front(size_t from, size_t size)
{
	memmove(waiting.bytes + from, waiting.bytes + from + size, waiting.size - from - size);
	waiting.size -= size;
}

static void written(UNUSED void *data, int result)
{
	if (result < 0 && result != totals.error)
		service_log(PRIORITY_WARNING, "the flight recorder cannot write %s: %s",
			    PATH(RECORDER_PATH), strerror(-result));
	totals.error = result;
	if (result == 0) {
		totals.bytes += sent;
		totals.writes++;
		drop_front(0, sent);
	}
	sent = 0;
	if (result == 0)
		recorder_write();
}

void recorder_write(void)
{
	int64_t wanted = service_core()->config.recorder_bytes;

	if (waiting.size == 0 || !helper_is_idle(&helper))
		return;
	if (ring_bytes != wanted)
		helper_renew(&helper);
	ring_bytes = wanted;
	if (helper_call(&helper, waiting.bytes, waiting.size, 0) == 0) {
		sent = waiting.size;
		sent_ms = clock_monotonic_ms();
	}
}

/* While the disk takes nothing, the newest records are the ones worth keeping. */
void recorder_add(const struct record *record)
{
	size_t excess = 0;

	while (waiting.size - sent > WAITING_MAX && excess < WAITING_MAX / 4) {
		excess += record_find(waiting.bytes + sent + excess, waiting.size - sent - excess,
				      false)
				  .size;
		totals.dropped++;
	}
	if (excess)
		drop_front(sent, excess);
	if (!record_batch_add(&waiting, record))
		totals.dropped++;
}

void recorder_flush(void)
{
	int64_t end_ms = clock_monotonic_ms() + FLUSH_MS;

	do {
		recorder_write();
		loop_step(50);
	} while (waiting.size > 0 && (sent > 0 || !totals.error) && clock_monotonic_ms() < end_ms);
}

struct record recorder_record(enum record_type type)
{
	return (struct record){ .type = type,
				.boot = boot,
				.run = run,
				.time_ms = clock_monotonic_ms(),
				.wall_ms = clock_wall_ms() };
}

const struct run_record *recorder_run(void)
{
	return &about;
}

struct recorder_totals recorder_totals(void)
{
	struct recorder_totals now = totals;

	if (sent > 0 && clock_monotonic_ms() - sent_ms > OVERDUE_MS)
		now.error = -ETIMEDOUT;
	return now;
}

int recorder_writer_start(void)
{
	boot = host_identify(&about);
	run = (uint32_t)clock_monotonic_ms();
	helper = (struct helper){ "recorder", write_batch, NULL, written };
	ring_bytes = service_core()->config.recorder_bytes;
	helper_keep_ready(&helper);
	return 0;
}
