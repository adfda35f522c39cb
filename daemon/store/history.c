// SPDX-License-Identifier: GPL-2.0-only
#include "store/history.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "store/commands.h"
#include "store/json_file.h"
#include "store/snapshot.h"

#define HISTORY_FORMAT 1
#define SPOOL RUN_FOLDER "/spool.jsonl"
#define SPOOL_LIMIT (8 * MIB)

typedef void record_sink(void *data, json_t *record);

static const struct {
	const char *path;
	mode_t mode;
} files[] = {
	[HISTORY_INCIDENTS] = { STATE_FOLDER "/incidents.jsonl", 0644 },
	[HISTORY_COMMANDS] = { STATE_FOLDER "/commands.jsonl", 0600 },
};

char *history_line(json_t *object)
{
	AUTO_FREE char *text = NULL;
	char *line;

	json_object_set_new(object, "format", json_integer(HISTORY_FORMAT));
	text = json_dumps(object, JSON_STORED);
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
	int result = file_make_folders(PATH(STATE_FOLDER));

	if (result < 0)
		return result;
	if (used > 0 && used + (int64_t)size > limit_bytes / 2 &&
	    rename(path.text, PATH("%s.1", files[which].path)) < 0)
		return -errno;
	return append(path.text, files[which].mode, line, size, true);
}

int history_spool(const char *line)
{
	if (size_of(PATH(SPOOL)) > SPOOL_LIMIT)
		return -ENOSPC;
	return append(PATH(SPOOL), 0644, line, strlen(line), false);
}

void history_spool_replay(void (*each)(const char *line))
{
	AUTO_FCLOSE FILE *file = fopen(PATH(SPOOL), "re");
	AUTO_FREE char *line = NULL;
	size_t room = 0;
	ssize_t size;

	while (file && (size = getline(&line, &room, file)) > 0)
		if (line[size - 1] == '\n')
			each(line);
}

void history_spool_clear(void)
{
	unlink(PATH(SPOOL));
}

static uint64_t stamp_of(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 ? ((uint64_t)info.st_ino << 32) + (uint64_t)info.st_size : 0;
}

uint64_t history_stamp(void)
{
	return 3 * stamp_of(PATH(SPOOL)) + stamp_of(PATH("%s", files[HISTORY_INCIDENTS].path));
}

static json_int_t id_of(const json_t *record)
{
	return json_integer_value(json_object_get(record, "id"));
}

static void read_records(FILE *file, record_sink *each, void *data, struct history_losses *losses)
{
	AUTO_FREE char *line = NULL;
	size_t room = 0;
	ssize_t size;

	while (file && (size = getline(&line, &room, file)) > 0) {
		json_t *record = json_loadb(line, (size_t)size, 0, NULL);
		json_int_t format = json_integer_value(json_object_get(record, "format"));

		if (format == HISTORY_FORMAT && id_of(record) > 0)
			each(data, record);
		else if (format > HISTORY_FORMAT)
			losses->newer++;
		else if (line[size - 1] == '\n') /* else it is being written */
			losses->damaged++;
		json_decref(record);
	}
}

static int read_generations(enum history_file which, record_sink *each, void *data,
			    struct history_losses *losses)
{
	/* Opened newest first, so that a rotation in between hides nothing. */
	AUTO_FCLOSE FILE *current = fopen(PATH("%s", files[which].path), "re");
	int result = current || errno == ENOENT ? 0 : -errno;
	AUTO_FCLOSE FILE *older = fopen(PATH("%s.1", files[which].path), "re");

	read_records(older, each, data, losses);
	read_records(current, each, data, losses);
	return result;
}

int history_each(record_sink *each, void *data, struct history_losses *losses)
{
	AUTO_FCLOSE FILE *spool = fopen(PATH(SPOOL), "re");
	int result;

	*losses = (struct history_losses){ 0 };
	result = read_generations(HISTORY_INCIDENTS, each, data, losses);
	read_records(spool, each, data, losses);
	return result;
}

/* The place of the first incident whose id is not lower. Most revisions are of the newest. */
static size_t place_of(const json_t *incidents, json_int_t id)
{
	size_t at = json_array_size(incidents);

	while (at > 0 && id_of(json_array_get(incidents, at - 1)) >= id)
		at--;
	return at;
}

static void keep_last_revision(void *incidents, json_t *incident)
{
	size_t at = place_of(incidents, id_of(incident));

	json_object_del(incident, "format");
	if (id_of(json_array_get(incidents, at)) == id_of(incident))
		json_array_set(incidents, at, incident);
	else
		json_array_insert(incidents, at, incident);
}

static void add_commands(void *incidents, json_t *record)
{
	json_t *incident = json_array_get(incidents, place_of(incidents, id_of(record)));

	if (id_of(incident) == id_of(record))
		commands_merge(json_object_get(incident, "holders"),
			       json_object_get(record, "commands"));
}

int history_load(json_t **ret, struct history_losses *losses)
{
	json_t *incidents = json_array();
	int result = incidents ? history_each(keep_last_revision, incidents, losses) : -ENOMEM;

	if (result < 0) {
		json_decref(incidents);
		return result;
	}
	if (geteuid() == 0)
		read_generations(HISTORY_COMMANDS, add_commands, incidents,
				 &(struct history_losses){ 0 });
	*ret = incidents;
	return 0;
}
