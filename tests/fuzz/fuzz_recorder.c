// SPDX-License-Identifier: GPL-2.0-only
/* A recorder file, from its bytes to the printed post-mortem. */
#include <sys/mman.h>

#include "base/file.h"
#include "fuzz.h"
#include "output/incident_json.h"
#include "recorder/postmortem/judge.h"
#include "recorder/postmortem/report.h"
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

static void tell(const struct recording *recording, const struct recorded_run *run)
{
	AUTO_FCLOSE FILE *out = fopen("/dev/null", "we");
	struct flight *flight = flight_new();
	AUTO_JSON json_t *answer = NULL;
	struct postmortem postmortem;
	struct incident *incident;

	recording_replay(recording, run, SERIES_SPAN_MS, flight_add, flight);
	postmortem_find_missing(flight, NULL, 0, flight_add, flight);
	postmortem_judge(flight, &postmortem);
	incident = postmortem_incident(flight, &postmortem);
	answer = postmortem_json(flight, &postmortem, incident);
	MUST(json_text(answer, "summary")[0]);
	postmortem_print(out, answer);
	incident_free(incident);
	flight_free(flight);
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
	struct recording recording;

	write_as_records(fd, data, size);
	(void)fd_write_all(fd, data, size);
	(void)lseek(fd, 0, SEEK_SET);
	if (recording_read(fd, &recording) == 0 && recording.run_count > 0) {
		recording_each(&recording, check_record, NULL);
		tell(&recording, recording_unreviewed(&recording, 1, 0)
					 ?: &recording.runs[recording.run_count - 1]);
	}
	recording_free(&recording);
	return 0;
}
