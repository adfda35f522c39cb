// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a saved log, all the way to the diagnosis; and as a job's own output. */
#include "accelwardctl/diagnose/diagnose.h"
#include "fuzz.h"
#include "output/json.h"

#define SOME_DAY_MS 1760000000000LL

static void check_job_event(UNUSED void *data, const struct event *event)
{
	MUST(event->origin == ORIGIN_JOB && event->effect == EFFECT_NONE && event->pid == 0);
}

static void read_as_job(const uint8_t *data, size_t size)
{
	struct parser *parser = parser_new(ORIGIN_JOB, check_job_event, NULL);

	parser_feed(parser, data, size / 2);
	parser_feed(parser, data + size / 2, size - size / 2);
	parser_flush(parser);
	MUST(!parser_is_waiting(parser));
	parser_free(parser);
}

static void read_as_file(const uint8_t *data, size_t size, struct repeats *repeats,
			 struct log_file *file)
{
	const struct parser_locale locale = { SOME_DAY_MS, NULL, recode_gbk };
	struct parser *parser = parser_new(ORIGIN_SAVED_LOG, repeats_add, repeats);
	char *bytes = malloc(size + 1);
	struct decoder decoder;

	MUST(parser && bytes);
	memcpy(bytes, data, size);
	parser_set_locale(parser, &locale);
	/* What is refused as binary can still follow a file's head. */
	if (decoder_open(&decoder, bytes, size)) {
		parser_feed(parser, bytes, size);
	} else {
		decoder_feed(&decoder, bytes, size, parser);
		decoder_close(&decoder);
	}
	parser_flush(parser);
	file->year_guessed = parser_totals(parser).year_guessed;
	file->dated_ms = parser_totals(parser).dated_ms;
	parser_free(parser);
	free(bytes);
}

/* A form feed divides the input into two files. */
static void diagnose(const uint8_t *data, size_t size)
{
	AUTO_FREE struct repeats *repeats = calloc(1, sizeof(*repeats));
	AUTO_JSON json_t *answer = json_object();
	const uint8_t *second = memchr(data, '\f', size);
	size_t first_size = second ? (size_t)(second - data) : size;
	struct log_file files[2] = { { "a" }, { "b" } };

	MUST(repeats);
	repeats->gap_ms = 30 * SECOND_MS;
	read_as_file(data, first_size, repeats, &files[0]);
	if (second) {
		repeats->file = 1;
		repeats->file_name = files[1].path;
		read_as_file(second, size - first_size, repeats, &files[1]);
	}
	timeline_make(repeats, files, 2);
	answer_fill(answer, repeats);
	MUST(!json_array_size(json_object_get(answer, "events")) ==
	     !json_array_size(json_object_get(answer, "incidents")));
	repeats_clear(repeats);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size % 4 == 0)
		read_as_job(data, size);
	else
		diagnose(data, size);
	return 0;
}
