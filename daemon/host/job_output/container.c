// SPDX-License-Identifier: GPL-2.0-only
/*
 * A container's log. The job cannot read it, but it holds only what the job wrote, and nothing that
 * the job controls has a say in its path.
 */
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>

#include "base/macro.h"
#include "base/str.h"
#include "host/job_output/find.h"
#include "host/proc/proc.h"

#define GENERATIONS_MAX 32

static struct path find_log(const char *id)
{
	const struct path patterns[] = {
		path_of("%s/containers/%s/%s-json.log", identity_docker_root().text, id, id),
		path_of("%s/engines/*/%s/console.log", identity_isulad_root().text, id),
		path_of("/var/lib/containers/storage/*-containers/%s/userdata/ctr.log", id),
		path_of("/var/lib/nerdctl/*/containers/*/%s/%s-json.log", id, id),
		path_of("/var/log/containers/*-%s.log", id),
	};
	struct path path = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns) && !path.text[0]; i++) {
		glob_t found;

		if (glob(patterns[i].text, GLOB_NOSORT, NULL, &found) == 0)
			STR_SET(path.text, found.gl_pathv[0]);
		globfree(&found);
	}
	return path;
}

/* Anyone may write that field, so the entry must come from the runtime's user too. */
static void add_journal(struct job_places *places, int64_t now_ms)
{
	char container[96] = "", writer[32] = "";

	STR_ADD(container, "CONTAINER_ID_FULL=%s", places->holder.identity.container);
	STR_ADD(writer, "_UID=%ld", MAX(places->session_uid, 0));
	(void)job_places_add(places, job_log_of_journal(container, writer), now_ms);
}

/* Podman's default. Its monitor is the parent of the container's first process. */
static bool conmon_writes_journal(pid_t first_process)
{
	static const char option[] = "\0-l\0journald";
	struct identity first, parent;
	char words[8 * KIB];
	ssize_t length;

	if (identity_read_stat(first_process, &first) < 0 ||
	    identity_read_stat(first.parent, &parent) < 0 || !str_equal(parent.comm, "conmon"))
		return false;
	length = file_read(PATH("/proc/%d/cmdline", first.parent), words, sizeof(words));
	return length > 0 && memmem(words, (size_t)length, option, sizeof(option));
}

/* The oldest, since the container may share its pid namespace. */
static pid_t find_first_process(const char *id)
{
	DIR *folder = opendir(PATH("/proc"));
	uint64_t pid, oldest = UINT64_MAX;
	const struct dirent *entry;
	pid_t first = 0;

	while (folder && (entry = readdir(folder))) {
		char cgroups[8 * KIB];
		struct identity each;

		if (str_to_u64(entry->d_name, 10, &pid) < 0 ||
		    file_read(PATH("/proc/%s/cgroup", entry->d_name), cgroups, sizeof(cgroups)) <
			    0 ||
		    !strstr(cgroups, id) || strstr(cgroups, "conmon-") ||
		    identity_read_stat((pid_t)pid, &each) < 0 || each.start_ticks >= oldest)
			continue;
		oldest = each.start_ticks;
		first = (pid_t)pid;
	}
	if (folder)
		closedir(folder);
	return first;
}

static bool descends_from(pid_t pid, pid_t ancestor)
{
	struct identity each;

	for (int i = 0;
	     i < GENERATIONS_MAX && pid != ancestor && identity_read_stat(pid, &each) == 0; i++)
		pid = each.parent;
	return pid == ancestor;
}

/* By the links' text, since stat() would wait for a file system. */
static bool is_same_stream(pid_t pid, int fd, pid_t other, int other_fd)
{
	char ours[64], theirs[64];

	return file_link_name(PATH("/proc/%d/fd/%d", pid, fd), ours, sizeof(ours)) == 0 &&
	       file_link_name(PATH("/proc/%d/fd/%d", other, other_fd), theirs, sizeof(theirs)) ==
		       0 &&
	       str_equal(ours, theirs);
}

/* A runtime logs only the streams that it has given to the container's first process. */
enum relay job_places_relay(struct job_places *places, int fd)
{
	pid_t pid = places->holder.pid, first;

	if (!places->looked && !places->first_process)
		places->first_process =
			places->holder.identity.container_pid == 1
				? pid
				: find_first_process(places->holder.identity.container);
	first = places->first_process;
	if (!first || is_same_stream(pid, fd, first, STDOUT_FILENO) ||
	    is_same_stream(pid, fd, first, STDERR_FILENO))
		return RELAY_LOGGED;
	return descends_from(pid, first) ? RELAY_UNSURE : RELAY_EXEC;
}

bool job_places_find_container_log(struct job_places *places, int64_t now_ms)
{
	const struct job_user daemon = { true, geteuid(), getegid(), .capabilities = UINT32_MAX };
	const char *id = places->holder.identity.container;
	bool was_known = places->container_log.text[0];
	AUTO_CLOSE int handle = -1;
	int fd;

	/* In a user's session the id is the user's word, and could be another's container. */
	if (!was_known && places->looks_left > 0 && places->session_uid < 0 &&
	    strspn(id, "0123456789abcdef") == sizeof(places->holder.identity.container) - 1)
		places->container_log = find_log(id);
	if (!places->container_log.text[0]) {
		add_journal(places, now_ms);
		if (places->looks_left > 0 && places->session_uid < 0)
			places->in_journal = conmon_writes_journal(places->first_process);
		return places->in_journal;
	}
	handle = open(places->container_log.text, O_PATH | O_CLOEXEC);
	fd = handle < 0 ? -1 : job_user_reopen(&daemon, handle);
	if (fd < 0)
		return was_known;
	return job_places_add(places, job_log_of_file(fd, places->looked), now_ms);
}
