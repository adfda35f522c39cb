// SPDX-License-Identifier: GPL-2.0-only
#include "store/snapshot.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "store/commands.h"
#include "store/json_file.h"

#define SNAPSHOT_FORMAT 1
#define STALE_MS (10 * SECOND_MS)

static json_int_t pid_namespace(void)
{
	struct stat info;

	return stat("/proc/self/ns/pid", &info) == 0 ? (json_int_t)info.st_ino : 0;
}

int snapshot_save(json_t *status, const json_t *commands, bool running)
{
	int result = json_file_save(PATH(RUN_FOLDER "/commands.json"), commands, 0600);

	json_object_set_new(status, "format", json_integer(SNAPSHOT_FORMAT));
	json_object_set_new(status, "version", json_string(ACCELWARD_VERSION));
	json_object_set_new(status, "time", json_string(rfc3339_word(clock_wall_ms()).text));
	json_object_set_new(status, "running", json_boolean(running));
	json_object_set_new(status, "writer",
			    json_pack("{sisIsI}", "pid", (int)getpid(), "pid_namespace",
				      pid_namespace(), "monotonic_ms",
				      (json_int_t)clock_monotonic_ms()));
	return json_file_save(PATH(RUN_FOLDER "/status.json"), status, 0644) ?: result;
}

/* A reader in another pid namespace has only the age to go by. */
static bool is_at_work(json_t *writer)
{
	json_int_t space, written_ms;
	int pid;

	if (json_unpack(writer, "{sisIsI}", "pid", &pid, "pid_namespace", &space, "monotonic_ms",
			&written_ms) < 0)
		return false;
	if (pid > 0 && space == pid_namespace() && kill(pid, 0) < 0 && errno == ESRCH)
		return false;
	return written_ms <= clock_monotonic_ms() && written_ms >= clock_monotonic_ms() - STALE_MS;
}

static void add_commands(json_t *status)
{
	json_t *commands, *card;
	size_t i;

	if (geteuid() != 0 || json_file_load(PATH(RUN_FOLDER "/commands.json"), &commands) < 0)
		return;
	json_array_foreach(json_object_get(status, "cards"), i, card)
		commands_merge(json_object_get(card, "holders"), commands);
	commands_merge(json_object_get(status, "processes"), commands);
	json_decref(commands);
}

int snapshot_load(json_t **ret)
{
	json_t *status;
	int result = json_file_load(PATH(RUN_FOLDER "/status.json"), &status);
	json_int_t format;

	if (result < 0)
		return result;
	format = json_integer_value(json_object_get(status, "format"));
	if (format != SNAPSHOT_FORMAT) {
		json_decref(status);
		return format > SNAPSHOT_FORMAT ? -EPROTO : -EBADMSG;
	}
	if (!is_at_work(json_object_get(status, "writer")))
		json_object_set_new(status, "running", json_false());
	json_object_del(status, "writer");
	add_commands(status);
	*ret = status;
	return 0;
}
