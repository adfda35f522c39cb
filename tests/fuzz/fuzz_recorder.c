// SPDX-License-Identifier: GPL-2.0-only
/* A recorder file, from its bytes to the printed post-mortem. */
#include <sys/mman.h>

#include "base/file.h"
#include "fuzz.h"
#include "output/json.h"
#include "recorder/postmortem/postmortem.h"
#include "recorder/ring.h"

#define PIECES_MAX 200

/* What was read must come back the same from another writing. */
static void check_record(UNUSED void *data, const struct record *record)
{
	uint8_t first[RECORD_SIZE_MAX];
	uint8_t second[RECORD_SIZE_MAX];
	size_t size = record_encode(record, first);
	AUTO_JSON json_t *object = record_json(record);
	struct record again;
	bool decoded = record_decode(first, size, &again);

	MUST(decoded && record_encode(&again, second) == size);
	MUST(memcmp(first, second, size) == 0);
}

static void add_missing(void *recording, const struct card *card)
{
	struct record record = postmortem_missing_record(recording, card);

	recording_add(recording, &record);
}

static void tell(const struct ring_copy *ring, const struct recorded_run *run)
{
	AUTO_FCLOSE FILE *out = fopen("/dev/null", "we");
	struct recording *recording = recording_new();
	AUTO_JSON json_t *answer = NULL;
	struct postmortem postmortem;
	struct incident *incident;

	ring_replay(ring, run, SERIES_SPAN_MS, recording_add, recording);
	postmortem_find_missing(recording, NULL, 0, add_missing, recording);
	postmortem_judge(recording, &postmortem);
	incident = postmortem_incident(recording, &postmortem);
	answer = postmortem_json(recording, &postmortem, incident);
	MUST(json_text(answer, "summary")[0]);
	postmortem_print(out, answer);
	incident_free(incident);
	recording_free(recording);
}

/* No fuzzer guesses a checksum, so pieces of "type, seconds, length, payload" are given one. */
static void write_as_records(int fd, const uint8_t *data, size_t size)
{
	struct record blank = { .type = RECORD_STOP };

	for (uint64_t count = 1; size >= 3 && count < PIECES_MAX; count++) {
		size_t length = MIN(data[2], size - 3);
		uint8_t bytes[RECORD_SIZE_MAX];

		blank.time_ms = blank.wall_ms = blank.time_ms + (int8_t)data[1] * SECOND_MS;
		blank.run = data[0] >> 7;
		(void)record_encode(&blank, bytes);
		bytes[9] = data[0] % 16;
		bytes[10] = (uint8_t)(RECORD_HEADER_SIZE + length);
		bytes[11] = (uint8_t)((RECORD_HEADER_SIZE + length) >> 8);
		memcpy(bytes + RECORD_HEADER_SIZE, data + 3, length);
		(void)fd_write_all(fd, bytes, record_renumber(bytes, count));
		data += 3 + length;
		size -= 3 + length;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("recorder", 0);
	struct ring_copy ring;

	write_as_records(fd, data, size);
	(void)fd_write_all(fd, data, size);
	(void)lseek(fd, 0, SEEK_SET);
	if (ring_read(fd, &ring) == 0 && ring.run_count > 0) {
		ring_each(&ring, check_record, NULL);
		tell(&ring, ring_unreviewed(&ring, 1, 0) ?: &ring.runs[ring.run_count - 1]);
	}
	ring_free(&ring);
	return 0;
}
