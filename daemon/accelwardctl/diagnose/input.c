// SPDX-License-Identifier: GPL-2.0-only
/* Brings a saved log to a parser, whatever it is compressed with or encoded in. */
#include "accelwardctl/diagnose/diagnose.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>

#include "accelwardctl/command.h"
#include "base/clock.h"

#define BLOCK_SIZE (128 * KIB)
/* Enough to tell text from other data. */
#define HEAD_SIZE (4 * KIB)
#define PROGRESS_MS 250

struct input {
	const char *name;
	int file; /* as it was opened */
	int fd;	  /* what the text comes from */
	uint64_t size, done;
	int64_t progress_due_ms; /* INT64_MAX when no terminal would show it */
	bool shows_progress;
	size_t length;
	char block[BLOCK_SIZE];
};

const char *input_name(const char *path)
{
	return str_equal(path, "-") ? "standard input" : path;
}

/* Adds to the block until it has so many bytes, or the input ends. */
static int fill(struct input *input, size_t least)
{
	while (input->length < least) {
		ssize_t got =
			read(input->fd, input->block + input->length, BLOCK_SIZE - input->length);

		/* /dev/kmsg ends with EAGAIN, and tells of lost records with EPIPE. */
		if (got == 0 || (got < 0 && errno == EAGAIN))
			break;
		if (got < 0 && errno != EINTR && errno != EPIPE)
			return command_fail("cannot read %s: %m", input->name);
		input->length += (size_t)MAX(got, 0);
		input->done += (uint64_t)MAX(got, 0);
	}
	return 0;
}

static void show_progress(struct input *input)
{
	int64_t now_ms = clock_monotonic_ms();
	off_t position;

	if (now_ms < input->progress_due_ms)
		return;
	input->progress_due_ms = now_ms + PROGRESS_MS;
	input->shows_progress = true;
	/* A decompressor shares the file's position with this process. */
	position = input->size ? lseek(input->file, 0, SEEK_CUR) : -1;
	if (position < 0)
		(void)fprintf(stderr, "\rReading: %s\033[K", format_bytes(input->done).text);
	else
		(void)fprintf(stderr, "\rReading: %s (%d%%)\033[K",
			      format_bytes_of((uint64_t)position, input->size).text,
			      (int)MIN(100 * (uint64_t)position / input->size, 100U));
}

/* logrotate's copytruncate leaves a hole before the text. Fewer zeros may begin a wide character.
 */
static int skip_hole(struct input *input)
{
	static const char hole[8];
	int status = 0;

	while (!status && input->length > sizeof(hole) &&
	       memcmp(input->block, hole, sizeof(hole)) == 0) {
		size_t zeros = sizeof(hole);

		while (zeros < input->length - 1 && !input->block[zeros])
			zeros++;
		input->length -= zeros;
		memmove(input->block, input->block + zeros, input->length);
		status = fill(input, HEAD_SIZE);
	}
	return status;
}

static int pump(struct input *input, struct parser *parser)
{
	struct decoder decoder;
	const char *refusal;
	int status = skip_hole(input);

	if (status || !input->length)
		return status;
	refusal = decoder_open(&decoder, input->block, MIN(input->length, (size_t)HEAD_SIZE));
	if (refusal)
		return command_fail("%s %s", input->name, refusal);
	for (size_t left = 0; !status && input->length > left;) {
		left = decoder_feed(&decoder, input->block, input->length, parser);
		memmove(input->block, input->block + input->length - left, left);
		input->length = left;
		show_progress(input);
		status = fill(input, left + 1);
	}
	decoder_close(&decoder);
	if (input->shows_progress)
		(void)fputs("\r\033[K", stderr);
	return status;
}

static int unpack_and_pump(struct input *input, struct parser *parser)
{
	const char *tool = unpack_tool(input->block, input->length);
	struct unpacker unpacker;
	int status;

	if (!tool)
		return pump(input, parser);
	input->fd = unpack_start(&unpacker, tool, input->file, input->block, input->length);
	if (input->fd < 0)
		return command_fail("cannot start %s for %s: %s", tool, input->name,
				    strerror(-input->fd));
	input->length = 0;
	status = fill(input, HEAD_SIZE) ?: pump(input, parser);
	close(input->fd);
	switch (unpack_end(&unpacker)) {
	case UNPACK_NO_TOOL:
		return command_fail("%s needs %s, which is not installed", input->name, tool);
	case UNPACK_FAILED:
		return status ? status
			      : command_fail("%s is damaged or cut short, says %s", input->name,
					     tool);
	default:
		return status;
	}
}

static int64_t local_to_utc(int64_t local_ms)
{
	static int64_t known_hour = INT64_MIN, offset_ms;

	if (local_ms / HOUR_MS != known_hour) {
		time_t seconds = (time_t)(local_ms / SECOND_MS);
		struct tm parts;

		gmtime_r(&seconds, &parts);
		parts.tm_isdst = -1;
		offset_ms = (int64_t)(seconds - mktime(&parts)) * SECOND_MS;
		known_hour = local_ms / HOUR_MS;
	}
	return local_ms - offset_ms;
}

static int read_file(int file, const char *name, struct parser *parser)
{
	struct parser_locale locale = { clock_wall_ms(), local_to_utc, recode_gbk };
	static struct input storage;
	struct input *input = memset(&storage, 0, sizeof(storage));
	struct stat facts;

	if (fstat(file, &facts) < 0)
		return command_fail("cannot read %s: %m", name);
	if (S_ISDIR(facts.st_mode))
		return command_fail("%s is a folder: name the logs in it", name);
	if (S_ISREG(facts.st_mode)) {
		input->size = (uint64_t)facts.st_size;
		if (facts.st_mtime > 365 * 24 * HOUR_MS / SECOND_MS)
			locale.latest_ms =
				MIN(facts.st_mtime, locale.latest_ms / SECOND_MS) * SECOND_MS;
	}
	input->name = name;
	input->file = input->fd = file;
	input->progress_due_ms = !isatty(STDERR_FILENO) || isatty(file) ? INT64_MAX
				 : input->size > 16 * MIB		? 0
							  : clock_monotonic_ms() + PROGRESS_MS;
	parser_set_locale(parser, &locale);
	return fill(input, HEAD_SIZE) ?: unpack_and_pump(input, parser);
}

int input_read(const char *path, struct parser *parser)
{
	/* The kernel's log never ends, so it is read only as far as it goes now. */
	int flags =
		O_RDONLY | O_CLOEXEC | O_NOCTTY | (str_equal(path, "/dev/kmsg") ? O_NONBLOCK : 0);
	AUTO_CLOSE int file =
		str_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3) : open(path, flags);

	if (file < 0)
		return command_fail("cannot read %s: %m", input_name(path));
	return read_file(file, input_name(path), parser);
}
