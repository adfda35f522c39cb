// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/ring.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"

#define WINDOW_SIZE (128 * KIB)
#define SECTOR_SIZE 512
#define FILE_SIZE_MAX (2 * GIB)

/* The match's offset is the record's in the file. */
typedef int match_sink(void *data, const uint8_t *bytes, const struct record_match *match);

/* A sector that cannot be read counts as zeros. */
static ssize_t read_past_damage(int fd, uint8_t *to, size_t size)
{
	ssize_t got = read(fd, to, size);
	struct stat file;
	off_t at;

	if (got >= 0 || errno != EIO)
		return got < 0 ? -errno : got;
	at = lseek(fd, SECTOR_SIZE, SEEK_CUR);
	if (at < 0 || fstat(fd, &file) < 0 || at >= file.st_size + SECTOR_SIZE)
		return -EIO;
	memset(to, 0, SECTOR_SIZE);
	return SECTOR_SIZE;
}

static int scan(int fd, match_sink *sink, void *data)
{
	AUTO_FREE uint8_t *window = malloc(WINDOW_SIZE);
	size_t start = 0;
	size_t filled = 0;
	ssize_t got = 1;

	if (!window)
		return -ENOMEM;
	while (got > 0) {
		struct record_match match;
		size_t at = 0;

		got = read_past_damage(fd, window + filled, WINDOW_SIZE - filled);
		if (got < 0 || start > FILE_SIZE_MAX)
			return got < 0 ? (int)got : -EFBIG;
		filled += (size_t)got;
		do {
			int error;

			match = record_find(window + at, filled - at, got > 0);
			at += match.offset;
			match.offset = start + at;
			error = match.size ? sink(data, window + at, &match) : 0;
			if (error)
				return error;
			at += match.size;
		} while (match.size);
		memmove(window, window + at, filled - at);
		filled -= at;
		start += at;
	}
	return 0;
}

static int note_newest(void *data, UNUSED const uint8_t *bytes, const struct record_match *match)
{
	struct recorder *recorder = data;

	if (match->sequence > recorder->sequence && match->sequence < INT64_MAX) {
		recorder->sequence = match->sequence;
		recorder->head = (int64_t)(match->offset + match->size);
	}
	return 0;
}

/* A smaller ring keeps the newest records, which may be the only account of a crash. */
static int shrink(struct recorder *recorder)
{
	int64_t from = MAX(recorder->head - recorder->size, 0);
	uint8_t block[16 * KIB];

	for (int64_t to = 0; from > 0 && to < recorder->size; to += (int64_t)sizeof(block)) {
		ssize_t got = pread(recorder->fd, block, sizeof(block), from + to);

		if (got < 0 || pwrite(recorder->fd, block, (size_t)got, to) != got)
			return -EIO;
	}
	recorder->head -= from;
	return ftruncate(recorder->fd, recorder->size) < 0 ? -errno : 0;
}

/* The space is taken now, so that a disk that fills up later does not stop the record. */
static int prepare(struct recorder *recorder)
{
	int error = scan(recorder->fd, note_newest, recorder);

	if (!error && lseek(recorder->fd, 0, SEEK_END) > recorder->size)
		error = shrink(recorder);
	if (!error)
		error = -posix_fallocate(recorder->fd, 0, recorder->size);
	return error;
}

int recorder_open(struct recorder *recorder, const char *path, int64_t size)
{
	int error = file_exists(path) ? 0 : file_replace(path, "", 0, 0600, true);

	*recorder = (struct recorder){ .fd = -1, .size = size };
	if (error)
		return error;
	/* Release 0.1.0 let everybody read it. On a full disk, it only gets the new mode. */
	(void)file_make_private(path);
	recorder->fd = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY);
	if (recorder->fd < 0)
		return -errno;
	error = prepare(recorder);
	if (error)
		recorder_close(recorder);
	return error;
}

void recorder_close(struct recorder *recorder)
{
	close(recorder->fd);
	recorder->fd = -1;
}

static int write_at_head(struct recorder *recorder, const uint8_t *bytes, size_t size)
{
	int error = lseek(recorder->fd, recorder->head, SEEK_SET) < 0
			    ? -errno
			    : fd_write_all(recorder->fd, bytes, size);

	if (!error)
		recorder->head += (int64_t)size;
	return error;
}

/* What an earlier lap left at the end would otherwise outlive newer records. */
static int wrap(struct recorder *recorder)
{
	static const uint8_t zeros[RECORD_SIZE_MAX];
	int error = write_at_head(recorder, zeros, (size_t)(recorder->size - recorder->head));

	if (!error)
		recorder->head = 0;
	return error;
}

int recorder_append(struct recorder *recorder, uint8_t *bytes, size_t size)
{
	int error = 0;

	for (size_t at = 0, length; at < size && !error; at += length) {
		length = record_renumber(bytes + at, ++recorder->sequence);
		if (recorder->head + (int64_t)length > recorder->size)
			error = wrap(recorder);
		if (!error)
			error = write_at_head(recorder, bytes + at, length);
	}
	return !error && fdatasync(recorder->fd) < 0 ? -errno : error;
}

/* Makes room for one more item in an array whose capacity is the next power of two. */
static void *grown(void *items, size_t count, size_t item_size)
{
	return count & (count - 1) ? items : realloc(items, MAX(2 * count, 1) * item_size);
}

static int keep(void *data, const uint8_t *bytes, const struct record_match *match)
{
	struct ring_copy *ring = data;
	size_t offset = ring->batch.size;
	struct ring_entry *entries;
	struct record record;

	if (!record_decode(bytes, match->size, &record)) {
		ring->unreadable++;
		return 0;
	}
	entries = grown(ring->entries, ring->count, sizeof(*entries));
	if (entries)
		ring->entries = entries;
	if (!entries || !record_batch_add(&ring->batch, &record))
		return -ENOMEM;
	entries[ring->count++] =
		(struct ring_entry){ match->sequence, offset, ring->batch.size - offset };
	return 0;
}

static int by_sequence(const void *a, const void *b)
{
	uint64_t first = ((const struct ring_entry *)a)->sequence;
	uint64_t second = ((const struct ring_entry *)b)->sequence;

	return (first > second) - (first < second);
}

static bool record_at(const struct ring_copy *ring, size_t index, struct record *ret)
{
	const struct ring_entry *entry = &ring->entries[index];

	return record_decode(ring->batch.bytes + entry->offset, entry->size, ret);
}

static bool is_of_run(const struct record *record, const struct recorded_run *run)
{
	return record->boot == run->boot && record->run == run->run;
}

static void note_review(struct ring_copy *ring, const struct record *record)
{
	for (size_t i = ring->run_count; i-- > 0;)
		if (is_of_run(record, &ring->runs[i])) {
			ring->runs[i].reviewed = true;

			return;
		}
}

static int note_run(struct ring_copy *ring, const struct record *record)
{
	size_t count = ring->run_count;
	struct recorded_run *run = count ? &ring->runs[count - 1] : NULL;

	if (!run || !is_of_run(record, run)) {
		run = grown(ring->runs, count, sizeof(*run));
		if (!run)
			return -ENOMEM;
		ring->runs = run;
		run += ring->run_count++;
		*run = (struct recorded_run){ .boot = record->boot, .run = record->run };
	}
	run->sequence = record->sequence;
	run->stopped |= record->type == RECORD_STOP;
	if (record->time_ms >= run->time_ms) {
		run->time_ms = record->time_ms;
		run->wall_ms = record->wall_ms;
	}
	return 0;
}

int ring_read(int fd, struct ring_copy *ret)
{
	struct record record;
	int error;

	*ret = (struct ring_copy){ .count = 0 };
	error = scan(fd, keep, ret);
	if (ret->count > 0)
		qsort(ret->entries, ret->count, sizeof(*ret->entries), by_sequence);
	for (size_t i = 0; !error && i < ret->count; i++) {
		if (!record_at(ret, i, &record))
			continue;
		if (record.type == RECORD_REVIEW)
			note_review(ret, &record);
		else if (!record_is_addendum(&record))
			error = note_run(ret, &record);
	}
	return error;
}

void ring_free(struct ring_copy *ring)
{
	record_batch_clear(&ring->batch);
	free(ring->entries);
	free(ring->runs);
}

void ring_replay(const struct ring_copy *ring, const struct recorded_run *run, int64_t span_ms,
		 record_sink *sink, void *data)
{
	struct record record;

	for (size_t i = 0; i < ring->count; i++) {
		if (!record_at(ring, i, &record) || record.boot != run->boot)
			continue;
		if (record_is_addendum(&record) ? record.run == run->run
						: record.sequence <= run->sequence &&
							  record.time_ms >= run->time_ms - span_ms)
			sink(data, &record);
	}
}

void ring_each(const struct ring_copy *ring, record_sink *sink, void *data)
{
	struct record record;

	for (size_t i = 0; i < ring->count; i++)
		if (record_at(ring, i, &record))
			sink(data, &record);
}

const struct recorded_run *ring_unreviewed(const struct ring_copy *ring, uint64_t boot,
					   uint32_t run)
{
	const struct recorded_run *previous = NULL;

	for (size_t i = ring->run_count; i-- > 0;) {
		const struct recorded_run *other = &ring->runs[i];

		if (other->boot != boot) {
			if (!other->reviewed)
				return other;
			break;
		}
		if (!previous && other->run != run)
			previous = other;
	}
	return previous && !previous->stopped && !previous->reviewed ? previous : NULL;
}
