// SPDX-License-Identifier: GPL-2.0-only
#include "store/history.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/json.h"
#include "store/cmdlines.h"

#define HISTORY_FORMAT 1

#define SPOOL_LIMIT (8 * MIB)

typedef void record_sink(void *data, json_t *record);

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
	       5 * stamp_of(PATH("%s", files[HISTORY_PUBLIC].spool));
}

static json_int_t id_of(const json_t *record)
{
	return json_integer_value(json_object_get(record, "id"));
}

/* Of a line that is not an incident of ours. Each of ours starts with its id. */
static uint64_t id_in(const char *line, const json_t *record)
{
	const char *digits = str_after(line, "{\"id\":");
	json_int_t id = record || !digits ? id_of(record) : strtoll(digits, NULL, 10);

	return id > 0 && id < INT32_MAX ? (uint64_t)id : 0;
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
		if (format != HISTORY_FORMAT)
			losses->last_id = MAX(losses->last_id, id_in(line, record));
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

static int read_history(enum history_file which, record_sink *each, void *data,
			struct history_losses *losses)
{
	AUTO_FCLOSE FILE *spool = fopen(PATH("%s", files[which].spool), "re");
	int result;

	*losses = (struct history_losses){ 0 };
	result = read_generations(which, each, data, losses);
	read_records(spool, each, data, &(struct history_losses){ 0 });
	return result;
}

int history_each(record_sink *each, void *data, struct history_losses *losses)
{
	return read_history(HISTORY_INCIDENTS, each, data, losses);
}

struct public_copy {
	history_filter *filter;
	FILE *out;
};

static void copy_record(void *data, json_t *incident)
{
	const struct public_copy *copy = data;
	AUTO_FREE char *line = NULL;

	json_object_del(incident, "untold");
	copy->filter(incident);
	line = history_line(incident);
	(void)fputs(line ?: "", copy->out);
}

static int copy_generation(const char *from, const char *to, history_filter *filter)
{
	AUTO_FCLOSE FILE *file = fopen(from, "re");
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct public_copy copy = { filter, file ? open_memstream(&text, &size) : NULL };

	if (!copy.out)
		return errno == ENOENT ? 0 : -errno;
	read_records(file, copy_record, &copy, &(struct history_losses){ 0 });
	if (fclose(copy.out))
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
	json_object_del(incident, "untold");
	if (id_of(json_array_get(incidents, at)) == id_of(incident))
		json_array_set(incidents, at, incident);
	else
		json_array_insert(incidents, at, incident);
}

static void add_commands(void *incidents, json_t *record)
{
	json_t *incident = json_array_get(incidents, place_of(incidents, id_of(record)));

	if (id_of(incident) == id_of(record))
		cmdlines_merge(json_object_get(incident, "holders"),
			       json_object_get(record, "commands"));
}

/* Until a daemon of this release has started, there is no public copy of an earlier one's files. */
static enum history_file file_to_read(bool ours)
{
	return ours || (!file_exists(PATH("%s", files[HISTORY_PUBLIC].path)) &&
			file_exists(PATH("%s", files[HISTORY_INCIDENTS].path)))
		       ? HISTORY_INCIDENTS
		       : HISTORY_PUBLIC;
}

int history_load(json_t **ret, history_filter *filter, struct history_losses *losses)
{
	bool ours = file_is_ours(PATH(STATE_FOLDER));
	enum history_file which = file_to_read(ours);
	json_t *incidents = json_array();
	int result =
		incidents ? read_history(which, keep_last_revision, incidents, losses) : -ENOMEM;

	if (result < 0) {
		json_decref(incidents);
		return result;
	}
	for (size_t i = 0; !ours && i < json_array_size(incidents); i++)
		filter(json_array_get(incidents, i));
	if (geteuid() == 0)
		read_generations(HISTORY_COMMANDS, add_commands, incidents,
				 &(struct history_losses){ 0 });
	*ret = incidents;
	return 0;
}
