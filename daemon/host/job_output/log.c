// SPDX-License-Identifier: GPL-2.0-only
#include "host/job_output/find.h"

#include <sys/stat.h>
#include <systemd/sd-journal.h>

#include "base/clock.h"
#include "base/file.h"

#define AGE_STEP_MS (5 * MINUTE_MS)
#define BEFORE_BYTES MIB
#define BEFORE_US (10 * SECOND_MS * 1000)

/* A position is an offset in a file, and in the journal a monotonic time in microseconds. */
struct job_log {
	int users;
	int fd; /* or -1, for the journal */
	dev_t device;
	ino_t inode;
	char fields[2][128];
	uint64_t unread;
	uint64_t ends[2];  /* two steps ago, and one */
	uint64_t found_at; /* its end when it was found; or 0 */
	int64_t found_ms, aged_ms;
	struct job_log *next;
};

static struct job_log *logs;

static struct job_log *share(const struct job_log *wanted)
{
	struct job_log *log;

	for (log = logs; log; log = log->next)
		if (log->device == wanted->device && log->inode == wanted->inode &&
		    memcmp(log->fields, wanted->fields, sizeof(log->fields)) == 0)
			break;
	if (!log) {
		log = malloc(sizeof(*log));
		if (!log)
			return NULL;
		*log = *wanted;
		log->found_at = log->unread;
		log->found_ms = log->aged_ms = clock_monotonic_ms();
		log->next = logs;
		logs = log;
	}
	log->users++;
	return log;
}

struct job_log *job_log_of_file(int fd, bool is_new)
{
	struct job_log *log = NULL;
	struct stat status;

	if (fstat(fd, &status) == 0)
		log = share(&(struct job_log){ .fd = fd,
					       .device = status.st_dev,
					       .inode = status.st_ino,
					       .unread = is_new ? 0 : (uint64_t)status.st_size });
	if (!log || log->fd != fd)
		close(fd);
	return log;
}

struct job_log *job_log_of_journal(const char *field, const char *other_field)
{
	struct job_log wanted = { .fd = -1, .unread = (uint64_t)clock_monotonic_ms() * 1000 };

	if (!file_exists(PATH("/run/systemd/journal/stdout")))
		return NULL;
	STR_SET(wanted.fields[0], field);
	STR_SET(wanted.fields[1], other_field);
	return share(&wanted);
}

void job_log_release(struct job_log *log)
{
	struct job_log **link = &logs;

	if (--log->users > 0)
		return;
	while (*link != log)
		link = &(*link)->next;
	*link = log->next;
	close_pointer(&log->fd);
	free(log);
}

/* Also notices that a file was truncated, as logrotate's copytruncate does. */
static uint64_t find_end(struct job_log *log)
{
	struct stat status;

	if (log->fd < 0)
		return (uint64_t)clock_monotonic_ms() * 1000;
	if (fstat(log->fd, &status) < 0)
		return log->unread;
	if ((uint64_t)status.st_size < MAX(log->unread, log->ends[1]))
		log->unread = log->found_at = log->ends[0] = log->ends[1] = 0;
	return (uint64_t)status.st_size;
}

/* A log that has fallen silent keeps its last words: the job may be writing a long core dump. */
void job_log_age(struct job_log *log, int64_t now_ms)
{
	uint64_t end = find_end(log);

	if (now_ms - log->aged_ms < AGE_STEP_MS)
		return;
	if (end > log->ends[1])
		log->unread = MAX(log->unread, log->ends[0]);
	log->ends[0] = log->ends[1];
	log->ends[1] = end;
	log->aged_ms = now_ms;
}

static size_t read_file(struct job_log *log, uint64_t end, char *buffer)
{
	size_t size = MIN(end - log->unread, (uint64_t)LOG_TAIL_MAX);
	ssize_t got =
		size ? pread(log->fd, buffer + LOG_TAIL_MAX - size, size, (off_t)(end - size)) : 0;

	if (got != (ssize_t)size)
		return 0;
	log->unread = end;
	return size;
}

static sd_journal *open_journal(const struct job_log *log)
{
	char boot[48] = "_BOOT_ID=";
	sd_journal *journal;
	sd_id128_t id;

	if (sd_id128_get_boot(&id) < 0 || sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY) < 0)
		return NULL;
	sd_id128_to_string(id, boot + strlen(boot));
	if (sd_journal_add_match(journal, boot, 0) >= 0 &&
	    sd_journal_add_match(journal, log->fields[0], 0) >= 0 &&
	    sd_journal_add_match(journal, log->fields[1], 0) >= 0 &&
	    sd_journal_seek_tail(journal) >= 0)
		return journal;
	sd_journal_close(journal);
	return NULL;
}

/* Backwards, so that it is the oldest entries that do not fit. */
static size_t read_journal(struct job_log *log, uint64_t end, char *buffer)
{
	const size_t name_length = strlen("MESSAGE=");
	uint64_t since = log->unread, time_us;
	sd_journal *journal = open_journal(log);
	size_t room = LOG_TAIL_MAX, length;
	const void *field;
	sd_id128_t boot;

	if (!journal)
		return 0;
	while (sd_journal_previous(journal) > 0 &&
	       sd_journal_get_monotonic_usec(journal, &time_us, &boot) >= 0 && time_us > since) {
		log->unread = MAX(log->unread, time_us);
		if (time_us > end || sd_journal_get_data(journal, "MESSAGE", &field, &length) < 0)
			continue;
		length -= name_length;
		if (length >= room)
			break;
		buffer[--room] = '\n';
		room -= length;
		memcpy(buffer + room, (const char *)field + name_length, length);
	}
	sd_journal_close(journal);
	return LOG_TAIL_MAX - room;
}

size_t job_log_read(struct job_log *log, char *buffer)
{
	return log->fd < 0 ? read_journal(log, UINT64_MAX, buffer)
			   : read_file(log, find_end(log), buffer);
}

size_t job_log_read_before(struct job_log *log, char *buffer)
{
	struct job_log before = *log;

	log->found_at = 0;
	if (!before.found_at || clock_monotonic_ms() - before.found_ms > MINUTE_MS)
		return 0;
	before.unread = before.found_at -
			MIN(before.found_at, (uint64_t)(log->fd < 0 ? BEFORE_US : BEFORE_BYTES));
	return (log->fd < 0 ? read_journal : read_file)(&before, before.found_at, buffer);
}
