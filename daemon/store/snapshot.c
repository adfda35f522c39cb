// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/json.h"

#define SNAPSHOT_FORMAT 1
#define STALE_MS (10 * SECOND_MS)
#define PULSE RUN_FOLDER "/pulse"
/* A reader that finds an older snapshot waits a little for the one that its reading brings on. */
#define FRESH_MS 1500
#define REFRESH_WAIT_MS SECOND_MS
#define REFRESH_LOOK_US 5000

struct pulse {
	int64_t time_ms; /* monotonic */
	int64_t behind;
};

static json_int_t pid_namespace(void)
{
	struct stat info;

	return stat("/proc/self/ns/pid", &info) == 0 ? (json_int_t)info.st_ino : 0;
}

json_t *writer_json(void)
{
	return json_pack("{sisIsI}", "pid", (int)getpid(), "pid_namespace", pid_namespace(),
			 "monotonic_ms", (json_int_t)clock_monotonic_ms());
}

int snapshot_save(json_t *status, const json_t *commands, bool running)
{
	int result = json_file_save(PATH(RUN_FOLDER "/commands.json"), commands, 0600);

	json_object_set_new(status, "format", json_integer(SNAPSHOT_FORMAT));
	json_object_set_new(status, "version", json_string(ACCELWARD_VERSION));
	json_object_set_new(status, "time", json_string(format_rfc3339(clock_wall_ms()).text));
	json_object_set_new(status, "running", json_boolean(running));
	json_object_set_new(status, "writer", writer_json());
	return json_file_save(PATH(SNAPSHOT_PATH), status, 0644) ?: result;
}

int snapshot_pulse(bool behind)
{
	AUTO_CLOSE int fd = open(PATH(PULSE), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);
	struct pulse pulse = { clock_monotonic_ms(), behind };

	return fd < 0 ? -errno : fd_write_all(fd, &pulse, sizeof(pulse));
}

static struct pulse last_pulse(void)
{
	AUTO_CLOSE int fd = open(PATH(PULSE), O_RDONLY | O_CLOEXEC);
	struct pulse pulse;

	if (fd < 0 || read(fd, &pulse, sizeof(pulse)) != sizeof(pulse))
		return (struct pulse){ INT64_MIN };
	return pulse;
}

static bool is_within(int64_t time_ms, int64_t age_ms)
{
	int64_t now_ms = clock_monotonic_ms();

	return time_ms <= now_ms && time_ms >= now_ms - age_ms;
}

/* A reader in another pid namespace has only the age to go by. */
bool writer_is_at_work(json_t *writer)
{
	json_int_t space, written_ms;
	int pid;

	if (json_unpack(writer, "{sisIsI}", "pid", &pid, "pid_namespace", &space, "monotonic_ms",
			&written_ms) < 0)
		return false;
	if (pid > 0 && space == pid_namespace() && kill(pid, 0) < 0 && errno == ESRCH)
		return false;
	return is_within(written_ms, STALE_MS) ||
	       (is_within(written_ms, SNAPSHOT_UNREAD_MS + STALE_MS) &&
		is_within(last_pulse().time_ms, STALE_MS));
}

static bool is_being_refreshed(json_t *status)
{
	json_t *writer = json_object_get(status, "writer");

	return json_is_true(json_object_get(status, "running")) && writer_is_at_work(writer) &&
	       !is_within(json_integer_value(json_object_get(writer, "monotonic_ms")), FRESH_MS) &&
	       is_within(last_pulse().time_ms, STALE_MS);
}

static bool was_replaced(const struct stat *old)
{
	struct stat now;

	return stat(PATH(SNAPSHOT_PATH), &now) < 0 || now.st_ino != old->st_ino;
}

static void let_it_catch_up(void)
{
	for (struct pulse pulse = last_pulse();
	     pulse.behind && is_within(pulse.time_ms, 2 * REFRESH_WAIT_MS); pulse = last_pulse())
		(void)usleep(REFRESH_LOOK_US);
}

static int load_fresh(json_t **ret)
{
	/* Held, so that no newer file gets its inode. */
	AUTO_CLOSE int fd = open(PATH(SNAPSHOT_PATH), O_RDONLY | O_CLOEXEC);
	int result = json_file_load(PATH(SNAPSHOT_PATH), ret);
	int64_t end_ms = clock_monotonic_ms() + REFRESH_WAIT_MS;
	struct stat old;

	if (result < 0 || fd < 0 || !is_being_refreshed(*ret) || fstat(fd, &old) < 0)
		return result;
	while (!was_replaced(&old) && clock_monotonic_ms() < end_ms)
		(void)usleep(REFRESH_LOOK_US);
	json_decref(*ret);
	return json_file_load(PATH(SNAPSHOT_PATH), ret);
}

static void add_commands(json_t *status)
{
	json_t *commands, *card;
	size_t i;

	if (geteuid() != 0 || json_file_load(PATH(RUN_FOLDER "/commands.json"), &commands) < 0)
		return;
	json_array_foreach(json_object_get(status, "cards"), i, card)
		cmdlines_merge(json_object_get(card, "holders"), commands);
	cmdlines_merge(json_object_get(status, "processes"), commands);
	json_decref(commands);
}

int snapshot_load(json_t **ret)
{
	json_t *status;
	json_int_t format;
	int result;

	let_it_catch_up();
	result = load_fresh(&status);
	if (result < 0)
		return result;
	format = json_integer_value(json_object_get(status, "format"));
	if (format != SNAPSHOT_FORMAT) {
		json_decref(status);
		return format > SNAPSHOT_FORMAT ? -EPROTO : -EBADMSG;
	}
	if (!writer_is_at_work(json_object_get(status, "writer")))
		json_object_set_new(status, "running", json_false());
	json_object_del(status, "writer");
	add_commands(status);
	*ret = status;
	return 0;
}
