// SPDX-License-Identifier: GPL-2.0-only
/* CANN's own log of a process, whose folder the job's environment names. */
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/str.h"
#include "host/job_output/find.h"

static const char *variable(const char *environment, ssize_t size, const char *name)
{
	for (ssize_t at = 0; at < size; at += (ssize_t)strlen(environment + at) + 1) {
		const char *value = str_after(environment + at, name);

		if (value && *value)
			return value;
	}
	return NULL;
}

static struct path read_plog_path(pid_t pid)
{
	static const struct {
		const char *variable, *below;
	} choices[] = {
		{ "ASCEND_PROCESS_LOG_PATH=", "" },
		{ "ASCEND_WORK_PATH=", "/log" },
		{ "HOME=", "/ascend/log" },
	};
	static char environment[256 * KIB];
	ssize_t size = file_read(PATH("/proc/%d/environ", pid), environment, sizeof(environment));
	struct path path = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(choices) && !path.text[0]; i++) {
		const char *value = variable(environment, size, choices[i].variable);

		if (value)
			STR_ADD(path.text, "%s%s", value, choices[i].below);
	}
	return path;
}

/* The folder is held, because a container's mounts go when it ends. */
static void open_folder(struct job_places *places)
{
	const char *path = places->plog_path.text;
	AUTO_CLOSE int top =
		open(PATH("/proc/%d/%s", places->holder.pid, *path == '/' ? "root" : "cwd"),
		     O_PATH | O_DIRECTORY | O_CLOEXEC);

	places->plog_folder =
		top < 0 ? -1 : job_user_open_below(&places->user, top, path, O_PATH | O_DIRECTORY);
	places->has_plog_folder = places->plog_folder >= 0;
}

/* The names end in the time, so the greatest is the file in use. */
static void add_newest(struct job_places *places, const char *below, int64_t now_ms)
{
	const struct output_holder *holder = &places->holder;
	int fd = job_user_open_below(&places->user, places->plog_folder, below,
				     O_RDONLY | O_DIRECTORY);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	char start[32] = "", newest[NAME_MAX + 1] = "";
	const struct dirent *entry;
	AUTO_CLOSE int handle = -1;

	if (!folder) {
		close_pointer(&fd);
		return;
	}
	STR_ADD(start, "plog-%d_", output_holder_own_pid(holder));
	while ((entry = readdir(folder)))
		if (str_after(entry->d_name, start) && strcmp(entry->d_name, newest) > 0)
			STR_SET(newest, entry->d_name);
	handle = job_user_open_below(&places->user, fd, newest, O_PATH);
	closedir(folder);
	fd = handle < 0 ? -1 : job_user_reopen(&places->user, handle);
	if (fd >= 0)
		(void)job_places_add(places, job_log_of_file(fd, places->looked), now_ms);
}

void job_places_find_plog(struct job_places *places, bool alive, int64_t now_ms)
{
	if (alive && !places->looked)
		places->plog_path = read_plog_path(places->holder.pid);
	if (alive && !places->has_plog_folder && places->plog_path.text[0])
		open_folder(places);
	if (!places->has_plog_folder)
		return;
	add_newest(places, "debug/plog", now_ms);
	add_newest(places, "run/plog", now_ms);
}

/* The file of a process's errors is made only with the first one. */
bool job_places_plog_changed(struct job_places *places)
{
	struct timespec before = places->plog_changed;
	struct stat status;

	if (!places->has_plog_folder ||
	    fstatat(places->plog_folder, "debug", &status, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISDIR(status.st_mode) ||
	    fstatat(places->plog_folder, "debug/plog", &status, AT_SYMLINK_NOFOLLOW) < 0)
		return false;
	places->plog_changed = status.st_mtim;
	return before.tv_sec != status.st_mtim.tv_sec || before.tv_nsec != status.st_mtim.tv_nsec;
}
