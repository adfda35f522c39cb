// SPDX-License-Identifier: GPL-2.0-only
/* The recorder's file: its format, its ring, and what is left of it after damage. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "../vendor/vendor_tree.h"
#include "recorder/ring.h"
#include "recorder/sample.h"

#define RING (64 * KIB)
#define SAMPLES 24

static struct record sample(int index)
{
	struct record record = { .type = RECORD_RUN + index % (RECORD_TYPE_END - 1),
				 .sequence = (uint64_t)index + 1,
				 .boot = 7,
				 .time_ms = index * SECOND_MS };

	if (record.type == RECORD_CARD)
		record.card = (struct card_record){ .chip_count = 2,
						    .holder_count = 1,
						    .holders = { { 4121, 1, index, "mindie" } } };
	if (record.type == RECORD_EVENT || record.type == RECORD_WITNESS_EVENT) {
		record.event = event_new(EVENT_AER);
		STR_ADD(record.event.text, "line %d \372AWR", index);
	}
	return record;
}

static struct ring_copy read_bytes(const uint8_t *bytes, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("recorder", 0);
	struct ring_copy ring;

	assert_int_equal(pwrite(fd, bytes, size, 0), size);
	assert_int_equal(ring_read(fd, &ring), 0);
	return ring;
}

static struct ring_copy read_ring(void)
{
	AUTO_CLOSE int fd = open(PATH("/ring"), O_RDONLY);
	struct ring_copy ring;

	assert_int_equal(ring_read(fd, &ring), 0);
	return ring;
}

/* The bytes must give exactly the records that lie clear of the harm, each unchanged. */
static void assert_survivors(const uint8_t *bytes, size_t size, const struct record_batch *whole,
			     const size_t *ends, size_t harm_from, size_t harm_to)
{
	struct ring_copy found = read_bytes(bytes, size);
	size_t next = 0;

	for (size_t i = 0, start = 0; i < SAMPLES; start = ends[i++]) {
		if (start < harm_to && ends[i] > harm_from)
			continue;
		assert_true(next < found.count);
		assert_int_equal(found.entries[next].size, ends[i] - start);
		assert_memory_equal(found.batch.bytes + found.entries[next++].offset,
				    whole->bytes + start, ends[i] - start);
	}
	assert_int_equal(found.count, next);
	ring_free(&found);
}

static void cut_or_damaged_at_any_byte_it_gives_every_whole_record(UNUSED void **state)
{
	struct record_batch whole = { 0 };
	size_t ends[SAMPLES];
	uint8_t copy[8 * KIB];

	for (int i = 0; i < SAMPLES; i++) {
		struct record record = sample(i);

		assert_true(record_batch_add(&whole, &record));
		ends[i] = whole.size;
	}
	for (size_t at = 0; at < whole.size; at++) {
		assert_survivors(whole.bytes, at, &whole, ends, at, whole.size);
		assert_survivors(whole.bytes + at, whole.size - at, &whole, ends, 0, at);
		for (int bits = 1; bits < 256; bits += 127) {
			memcpy(copy, whole.bytes, whole.size);
			copy[at] ^= (uint8_t)bits;
			assert_survivors(copy, whole.size, &whole, ends, at, at + 1);
		}
	}
	record_batch_clear(&whole);
}

static void append(struct recorder *recorder, int from, int to)
{
	struct record_batch batch = { 0 };

	for (int i = from; i < to; i++) {
		struct record record = sample(i);

		assert_true(record_batch_add(&batch, &record));
	}
	assert_int_equal(recorder_append(recorder, batch.bytes, batch.size), 0);
	record_batch_clear(&batch);
}

static void assert_newest_in_order(uint64_t last, int64_t size, int64_t least_bytes)
{
	struct ring_copy ring = read_ring();
	struct stat file;

	assert_int_equal(stat(PATH("/ring"), &file), 0);
	assert_int_equal(file.st_size, size);
	assert_in_range(ring.batch.size, least_bytes, size);
	for (size_t i = 0; i < ring.count; i++)
		assert_int_equal(ring.entries[i].sequence, last - (ring.count - 1 - i));
	ring_free(&ring);
}

/* Larger than the reader's window, so that records lie across its edges. */
static void the_ring_keeps_its_size_and_goes_on_where_it_left_off(UNUSED void **state)
{
	struct recorder recorder;

	for (int run = 0; run < 6; run++) {
		assert_int_equal(recorder_open(&recorder, PATH("/ring"), 5 * RING), 0);
		append(&recorder, run * 3000, (run + 1) * 3000);
		recorder_close(&recorder);
	}
	assert_newest_in_order(18000, 5 * RING, 5 * RING - KIB);
}

static void a_ring_that_shrinks_keeps_the_newest(UNUSED void **state)
{
	struct recorder recorder;

	assert_int_equal(recorder_open(&recorder, PATH("/ring"), 5 * RING), 0);
	append(&recorder, 0, 3000);
	recorder_close(&recorder);
	assert_int_equal(recorder_open(&recorder, PATH("/ring"), RING), 0);
	append(&recorder, 3000, 3010);
	recorder_close(&recorder);
	assert_newest_in_order(3010, RING, RING - KIB);
}

static void a_later_version_is_counted_and_passed_over(UNUSED void **state)
{
	struct record record = sample(0);
	uint8_t bytes[2 * RECORD_SIZE_MAX];
	size_t size = record_encode(&record, bytes);
	struct ring_copy ring;

	bytes[8] = RECORD_VERSION + 1;
	record_renumber(bytes, 9);
	ring = read_bytes(bytes, size + record_encode(&record, bytes + size));
	assert_int_equal(ring.count, 1);
	assert_int_equal(ring.unreadable, 1);
	ring_free(&ring);
}

/* Files outlive versions, and hold these as numbers. */
static void stored_numbers_keep_their_meaning(UNUSED void **state)
{
	assert_int_equal(EVENT_DEVICE_OOM, 5);
	assert_int_equal(EVENT_HOST_OOM, 10);
	assert_int_equal(EVENT_NOTE, 23);
	assert_int_equal(ORIGIN_DAEMON, 5);
	assert_int_equal(EFFECT_ALL_CLEAR, 10);
	assert_int_equal(BLAME_HOST, 7);
	assert_int_equal(METRIC_MEMORY_TOTAL, 4);
	assert_int_equal(METRIC_HEALTH, 9);
	assert_int_equal(RECORD_REVIEW, 10);
	assert_int_equal(RECORD_BMC, 11);
	assert_int_equal(SUPPLY_FAILED, 5);
	assert_false(record_is_addendum(&(struct record){ RECORD_BMC }));
	assert_int_equal(FINDING_CARD_MISSING, 11);
}

/* Steps are "BOOT RUN WHAT": '.' a sample, 's' a stop, 'r' a review. Gives BOOT and RUN, or 0. */
static unsigned int unreviewed(const char *steps)
{
	struct record_batch batch = { 0 };
	const struct recorded_run *run;
	struct ring_copy ring;
	unsigned int answer;

	for (const char *at = steps; *at; at += at[3] ? 4 : 3) {
		struct record record = { at[2] == 's'	? RECORD_STOP
					 : at[2] == 'r' ? RECORD_REVIEW
							: RECORD_HOST,
					 (uint64_t)(at - steps), (uint64_t)(at[0] - '0'),
					 (uint32_t)(at[1] - '0') };

		assert_true(record_batch_add(&batch, &record));
	}
	ring = read_bytes(batch.bytes, batch.size);
	run = ring_unreviewed(&ring, 9, 9);
	answer = run ? (unsigned int)run->boot * 10 + run->run : 0;
	ring_free(&ring);
	record_batch_clear(&batch);
	return answer;
}

static void each_end_is_reviewed_once(UNUSED void **state)
{
	assert_int_equal(unreviewed("99."), 0);
	assert_int_equal(unreviewed("11. 12. 99."), 12);
	assert_int_equal(unreviewed("11. 11s"), 11);
	assert_int_equal(unreviewed("11. 91. 11r 91s 99."), 0);
	assert_int_equal(unreviewed("11. 91. 11r 99."), 91);
	assert_int_equal(unreviewed("11. 91. 11r 92. 91r 92s"), 0);
	/* The daemon died before it had reported the boot. */
	assert_int_equal(unreviewed("11. 91. 99."), 11);
}

static void a_sample_has_the_top_holders_and_no_stale_reading(UNUSED void **state)
{
	static struct card card = { .place = { .device = 0x100, .chip_count = 1 } };
	static struct holding holdings[6];
	static struct process processes[6];
	struct core core = { .now_ms = HOUR_MS, .config.sample_ms = SECOND_MS };
	struct card_record record, later;

	for (int i = 0; i < 6; i++) {
		holdings[i] = (struct holding){ 0x100, 0, (uint64_t)((i * 5 % 6 + 1) * GIB) };
		processes[i] = (struct process){ .pid = 100 + i,
						 .exited = i == 1,
						 .holding_count = 1,
						 .holdings = &holdings[i],
						 .next = core.processes };
		core.processes = &processes[i];
	}
	card.chips[0].readings[METRIC_TEMPERATURE] = (struct reading){ true, 61000, HOUR_MS };
	card.chips[0].readings[METRIC_POWER] = (struct reading){ true, 40000, HOUR_MS - MINUTE_MS };
	record = later = card_record_of(&core, &card);
	assert_int_equal(record.holder_count, 4);
	for (int i = 0; i < 4; i++)
		assert_int_equal(record.holders[i].memory, (5 - i) * KIB);
	assert_int_equal(record.readings[0][METRIC_POWER], RECORD_UNKNOWN);
	assert_true(card_record_is_busy(&record));
	later.readings[0][METRIC_TEMPERATURE] = 62000;
	assert_false(card_records_differ(&record, &later));
	later.counters.aer_correctable++;
	assert_true(card_records_differ(&record, &later));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(cut_or_damaged_at_any_byte_it_gives_every_whole_record),
		TREE_TEST(the_ring_keeps_its_size_and_goes_on_where_it_left_off),
		TREE_TEST(a_ring_that_shrinks_keeps_the_newest),
		cmocka_unit_test(a_later_version_is_counted_and_passed_over),
		cmocka_unit_test(stored_numbers_keep_their_meaning),
		cmocka_unit_test(each_end_is_reviewed_once),
		cmocka_unit_test(a_sample_has_the_top_holders_and_no_stale_reading),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
