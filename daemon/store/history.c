// SPDX-License-Identifier: GPL-2.0-only
#include "store/history.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "output/text/field.h"
#include "store/store.h"

#define HISTORY_FORMAT 1

#define SPOOL_LIMIT (8 * MIB)

static const struct {
	const char *path;
	mode_t mode;
	const char *spool;
} files[] = {
	[HISTORY_INCIDENTS] = { STATE_FOLDER "/incidents.jsonl", 0600, RUN_FOLDER "/spool.jsonl" },
	[HISTORY_PUBLIC] = { PUBLIC_FOLDER "/incidents.jsonl", 0644,
			     RUN_FOLDER "/public-spool.jsonl" },
	[HISTORY_COMMANDS] = { STATE_FOLDER "/commands.jsonl", 0600 },
};

char *history_line(json_t *object)
{
	AUTO_FREE char *text = NULL;
	char *line;

	json_object_set_new(object, "format", json_integer(HISTORY_FORMAT));
	text = json_dump_stored(object, JSON_STORED);
	return text && asprintf(&line, "%s\n", text) >= 0 ? line : NULL;
}

/* A line that a crash or a full disk cut short must not swallow the next. */
static int append(const char *path, mode_t mode, const char *line, size_t size, bool durable)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, mode);
	char last = '\n';
	off_t end;
	int result;

	if (fd < 0)
		return -errno;
	end = lseek(fd, 0, SEEK_END);
	if (end < 0 || (end > 0 && pread(fd, &last, 1, end - 1) < 0))
		return -errno;
	result = last == '\n' ? 0 : fd_write_all(fd, "\n", 1);
	if (result == 0)
		result = fd_write_all(fd, line, size);
	if (result < 0)
		return ftruncate(fd, end) < 0 ? -errno : result;
	return durable && fsync(fd) < 0 ? -errno : 0;
}

static int64_t size_of(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 ? info.st_size : 0;
}

int history_append(enum history_file which, const char *line, size_t size, int64_t limit_bytes)
{
	struct path path = path_of("%s", files[which].path);
	int64_t used = size_of(path.text);
	int result = file_make_folders(which == HISTORY_PUBLIC ? PATH(PUBLIC_FOLDER)
							       : PATH(STATE_FOLDER));

	if (result < 0)
		return result;
	if (used > 0 && used + (int64_t)size > limit_bytes / 2 &&
	    rename(path.text, PATH("%s.1", files[which].path)) < 0)
		return -errno;
	return append(path.text, files[which].mode, line, size, true);
}

int history_spool(enum history_file which, const char *line)
{
	struct path path = path_of("%s", files[which].spool);

	if (size_of(path.text) > SPOOL_LIMIT)
		return -ENOSPC;
	return append(path.text, files[which].mode, line, strlen(line), false);
}

void history_spool_replay(void (*each)(const char *line))
{
	AUTO_FCLOSE FILE *file = fopen(PATH("%s", files[HISTORY_INCIDENTS].spool), "re");
	AUTO_FREE char *line = NULL;
	size_t room = 0;
	ssize_t size;

	(void)file_make_private(PATH("%s", files[HISTORY_INCIDENTS].spool));
	(void)unlink(PATH("%s", files[HISTORY_PUBLIC].spool));

	while (file && (size = getline(&line, &room, file)) > 0) {
		json_t *record = json_loadb(line, (size_t)size, 0, NULL);

		/* A kill can cut a line short. Its incident is still open, and is stored again. */
		if (record && line[size - 1] == '\n')
			each(line);
		json_decref(record);
	}
}

void history_spool_clear(void)
{
	unlink(PATH("%s", files[HISTORY_INCIDENTS].spool));
	unlink(PATH("%s", files[HISTORY_PUBLIC].spool));
}

static uint64_t stamp_of(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 ? ((uint64_t)info.st_ino << 32) + (uint64_t)info.st_size : 0;
}

uint64_t history_stamp(void)
{
	return 3 * stamp_of(PATH("%s", files[HISTORY_INCIDENTS].spool)) +
	       stamp_of(PATH("%s", files[HISTORY_INCIDENTS].path)) +
	       5 * stamp_of(PATH("%s", files[HISTORY_PUBLIC].spool)) +
	       7 * stamp_of(PATH(RESOLUTIONS_RUN));
}

/* Of a line that is not an incident of ours. Each of ours starts with its id. */
static uint64_t id_in(const char *line, const json_t *record)
{
	const char *digits = str_after(line, "{\"id\":");
	json_int_t id = record || !digits ? field_integer(record, "id") : strtoll(digits, NULL, 10);

	return id > 0 && id < INT32_MAX ? (uint64_t)id : 0;
}

int history_open(struct history_reader *ret, enum history_file which)
{
	int error;

	/* Newest first, so that a commit or a rotation in between hides nothing. */
	*ret = (struct history_reader){ 0 };
	if (files[which].spool)
		ret->parts[HISTORY_SPOOL] = fopen(PATH("%s", files[which].spool), "re");
	ret->parts[HISTORY_CURRENT] = fopen(PATH("%s", files[which].path), "re");
	error = ret->parts[HISTORY_CURRENT] || errno == ENOENT ? 0 : -errno;
	ret->parts[HISTORY_OLDER] = fopen(PATH("%s.1", files[which].path), "re");
	return error;
}

void history_close(struct history_reader *reader)
{
	for (int part = 0; part < HISTORY_PARTS; part++)
		fclose_pointer(&reader->parts[part]);
}

static json_t *record_of(const char *line, size_t size, struct history_losses *losses)
{
	AUTO_JSON json_t *record = json_loadb(line, size, 0, NULL);
	json_int_t format = field_integer(record, "format");

	if (format == HISTORY_FORMAT && field_integer(record, "id") > 0)
		return json_restore_messages(json_incref(record));
	if (format > HISTORY_FORMAT)
		losses->newer++;
	else if (line[size - 1] == '\n') /* else it is being written */
		losses->damaged++;
	losses->last_id = MAX(losses->last_id, id_in(line, record));
	return NULL;
}

json_t *history_next(struct history_reader *reader)
{
	struct history_place *next = &reader->next;
	struct history_losses of_spool = { 0 };
	AUTO_FREE char *line = NULL;
	json_t *record = NULL;
	size_t room = 0;

	while (!record && next->part < HISTORY_PARTS) {
		FILE *file = reader->parts[next->part];
		ssize_t size = file ? getline(&line, &room, file) : 0;

		if (size <= 0) {
			*next = (struct history_place){ next->part + 1 };
			continue;
		}
		reader->last = *next;
		next->offset += size;
		record = record_of(line, (size_t)size,
				   next->part == HISTORY_SPOOL ? &of_spool : &reader->losses);
	}
	return record;
}

json_t *history_at(const struct history_reader *reader, struct history_place place)
{
	FILE *file = reader->parts[place.part];

	return fseeko(file, place.offset, SEEK_SET) == 0
		       ? json_restore_messages(json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL))
		       : NULL;
}

int history_each(void (*each)(void *data, json_t *incident), void *data,
		 struct history_losses *losses)
{
	struct history_reader reader;
	int error = history_open(&reader, HISTORY_INCIDENTS);

	for (json_t *record; (record = history_next(&reader)); json_decref(record))
		each(data, record);
	*losses = reader.losses;
	history_close(&reader);
	return error;
}

static int copy_generation(const char *from, const char *to, history_filter *filter)
{
	AUTO_FCLOSE FILE *file = fopen(from, "re");
	struct history_reader reader = { { file } };
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	FILE *out = file ? open_memstream(&text, &size) : NULL;

	if (!out)
		return errno == ENOENT ? 0 : -errno;
	for (json_t *incident; (incident = history_next(&reader)); json_decref(incident)) {
		AUTO_FREE char *line = NULL;

		json_object_del(incident, "untold");
		filter(incident);
		line = history_line(incident);
		(void)fputs(line ?: "", out);
	}
	if (fclose(out))
		return -ENOMEM;
	return file_make_folders(PATH(PUBLIC_FOLDER)) ?: file_replace(to, text, size, 0644, true);
}

int history_publish(history_filter *filter)
{
	static const char *const generations[] = { ".1", "" };
	const char *own = files[HISTORY_INCIDENTS].path, *public = files[HISTORY_PUBLIC].path;
	bool copied = file_exists(PATH("%s", public));
	int error = 0;

	/* On a full disk they only get the new mode. */
	for (size_t i = 0; i < ARRAY_SIZE(generations); i++)
		(void)file_make_private(PATH("%s%s", own, generations[i]));
	for (size_t i = 0; i < ARRAY_SIZE(generations) && !copied && !error; i++)
		error = copy_generation(PATH("%s%s", own, generations[i]),
					PATH("%s%s", public, generations[i]), filter);
	return error;
}

enum history_file history_file_to_read(void)
{
	return file_is_ours(PATH(STATE_FOLDER)) ||
			       (!file_exists(PATH("%s", files[HISTORY_PUBLIC].path)) &&
				file_exists(PATH("%s", files[HISTORY_INCIDENTS].path)))
		       ? HISTORY_INCIDENTS
		       : HISTORY_PUBLIC;
}
