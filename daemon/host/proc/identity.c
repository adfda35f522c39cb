// SPDX-License-Identifier: GPL-2.0-only

#include <dirent.h>
#include <pwd.h>

#include "base/fields.h"
#include "host/proc/proc.h"

#define PF_KTHREAD 0x00200000

int identity_read_stat(pid_t pid, struct identity *ret)
{
	struct proc_stat stat;
	char text[1024];
	ssize_t length = file_read(PATH("/proc/%d/stat", pid), text, sizeof(text));

	memset(ret, 0, sizeof(*ret));
	if (length <= 0)
		return length == 0 || length == -ENOENT ? -ESRCH : (int)length;
	if (!proc_stat_parse(text, &stat))
		return -EBADMSG;
	STR_SET(ret->comm, stat.name);
	str_clean(ret->comm); /* the copy may have cut a character */
	ret->start_ticks = stat.start_ticks;
	ret->parent = stat.parent;
	ret->group = stat.group;
	ret->kernel_thread = stat.flags & PF_KTHREAD;
	return 0;
}

/* The first line is "NAME (PID, #threads: N)". */
static bool sched_names(const char *root, const char *inner, pid_t pid)
{
	char path[300] = "", text[128] = "", wanted[32] = "";
	AUTO_CLOSE int fd = -1;
	const char *bracket;

	STR_ADD(path, "proc/%s/sched", inner);
	fd = identity_open_below(root, path);
	if (fd < 0 || read(fd, text, sizeof(text) - 1) <= 0)
		return false;
	text[strcspn(text, "\n")] = '\0';
	bracket = strrchr(text, '(');
	STR_ADD(wanted, "(%d, #threads:", pid);
	return bracket && str_after(bracket, wanted);
}

/* Linux 3.10 has no NSpid, but its sched files show the host's pid even in a container's /proc. */
static pid_t find_container_pid(pid_t pid)
{
	struct path root = path_of("/proc/%d/root", pid);
	const struct dirent *entry;
	char own[64], host[64];
	pid_t found = 0;
	DIR *folder;

	if (file_link_name(PATH("/proc/%d/ns/pid", pid), own, sizeof(own)) ||
	    file_link_name(PATH("/proc/1/ns/pid"), host, sizeof(host)) || str_equal(own, host))
		return 0;
	folder = opendir(PATH("/proc/%d/root/proc", pid));
	if (!folder)
		return 0;
	while (!found && (entry = readdir(folder))) {
		uint64_t inner;

		if (str_to_u64(entry->d_name, 10, &inner) == 0 && inner <= INT32_MAX &&
		    sched_names(root.text, entry->d_name, pid))
			found = (pid_t)inner;
	}
	closedir(folder);
	return found;
}

static int read_status(pid_t pid, struct identity *identity)
{
	static char text[64 * KIB];
	bool has_uid = false, has_nspid = false;
	const char *rest = text;
	struct fields row;
	uint64_t value;

	if (file_read(PATH("/proc/%d/status", pid), text, sizeof(text)) <= 0)
		return -ESRCH;
	while (fields_next(&rest, "", &row)) {
		if (str_equal(row.at[0], "Uid:") && fields_number(&row, 1, UINT32_MAX, &value)) {
			identity->uid = (uid_t)value;
			has_uid = true;
		} else if (str_equal(row.at[0], "NSpid:")) {
			has_nspid = true;
			if (row.count > 2 && fields_number(&row, row.count - 1, INT32_MAX, &value))
				identity->container_pid = (pid_t)value;
		}
	}
	if (!has_nspid)
		identity->container_pid = find_container_pid(pid);
	return has_uid ? 0 : -EBADMSG;
}

/* From the file alone: a directory service may hang. */
static void read_user(struct identity *identity, char *home, size_t size)
{
	AUTO_FCLOSE FILE *file = fopen(PATH("/etc/passwd"), "re");
	const struct passwd *user;

	while (file && (user = fgetpwent(file))) {
		if (user->pw_uid == identity->uid) {
			STR_SET(identity->user, user->pw_name);
			str_copy(home, size, user->pw_dir ? user->pw_dir : "");
			return;
		}
	}
}

static void clean_texts(struct identity *identity)
{
	char *const texts[] = { identity->user,		  identity->unit,  identity->container,
				identity->container_name, identity->image, identity->pod,
				identity->pod_namespace };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		str_clean(texts[i]);
}

int identity_read(pid_t pid, struct identity *ret)
{
	char cgroups[8 * KIB], home[256] = "";
	struct cgroup_names names;
	struct identity again;
	int error = identity_read_stat(pid, ret);

	if (!error)
		error = read_status(pid, ret);
	if (error)
		return error;
	(void)file_read(PATH("/proc/%d/cgroup", pid), cgroups, sizeof(cgroups));
	/* Had the pid been reused meanwhile, this would be a blend of two processes. */
	if (identity_read_stat(pid, &again) || again.start_ticks != ret->start_ticks)
		return -ESRCH;
	cgroup_parse(cgroups, &names);
	STR_SET(ret->unit, names.unit);
	STR_SET(ret->container, names.container);
	STR_SET(ret->job, names.job);
	read_user(ret, home, sizeof(home));
	identity_read_runtime(ret, names.leaf, home);
	clean_texts(ret);
	ret->known = true;
	return 0;
}
