// SPDX-License-Identifier: GPL-2.0-only
#include "host/job_output/find.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/str.h"

#define FILE_CAPABILITIES (1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH)

/* By number, since old headers lack some. */
static const uint32_t kernel_file_systems[] = {
	0x9fa0,	    /* proc */
	0x62656572, /* sysfs */
	0x64626720, /* debugfs */
	0x74726163, /* tracefs */
	0x73636673, /* securityfs */
	0x62656570, /* configfs */
	0x27e0eb,   /* cgroup */
	0x63677270, /* cgroup2 */
	0xde5e81e4, /* efivarfs */
	0x6165676c, /* pstore */
	0xf97cff8c, /* selinuxfs */
	0x09041934, /* anonymous inodes */
};

/* The numbers on a line of /proc/PID/status. Returns how many it has, or -1 with no such line. */
static int read_numbers(const char *status, const char *key, int base, uint64_t *ret, int most)
{
	const char *at = strstr(status, key);
	int count = 0;

	if (!at)
		return -1;
	for (at += strlen(key); count < most; count++) {
		char *end;

		at += strspn(at, " \t");
		if (*at == '\n' || *at == '\0')
			break;
		ret[count] = strtoull(at, &end, base);
		at = end;
	}
	return count;
}

/* A kernel without user namespaces has no such link. */
static bool shares_user_namespace(pid_t pid)
{
	char theirs[64] = "", ours[64] = "";

	(void)file_link_name(PATH("/proc/%d/ns/user", pid), theirs, sizeof(theirs));
	(void)file_link_name("/proc/self/ns/user", ours, sizeof(ours));
	return str_equal(theirs, ours);
}

int job_user_read(pid_t pid, struct job_user *ret)
{
	uint64_t uids[4], gids[4], groups[JOB_GROUPS_MAX], capabilities = 0;
	static char status[64 * KIB];
	int count;

	if (file_read(PATH("/proc/%d/status", pid), status, sizeof(status)) <= 0 ||
	    read_numbers(status, "\nUid:", 10, uids, 4) != 4 ||
	    read_numbers(status, "\nGid:", 10, gids, 4) != 4)
		return -ESRCH;
	/* The real ids: running a set-id program must gain the job nothing. */
	*ret = (struct job_user){ true, (uid_t)uids[0], (gid_t)gids[0] };
	count = read_numbers(status, "\nGroups:", 10, groups, JOB_GROUPS_MAX);
	for (int i = 0; i < count; i++)
		ret->groups[ret->group_count++] = (gid_t)groups[i];
	if (uids[0] == uids[1] && read_numbers(status, "\nCapEff:", 16, &capabilities, 1) == 1 &&
	    shares_user_namespace(pid))
		ret->capabilities = (uint32_t)capabilities & FILE_CAPABILITIES;
	return 0;
}

static bool limit_capabilities(uint64_t mask)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[2] = { { 0 } };

	if (syscall(SYS_capget, &header, sets) < 0)
		return false;
	sets[0].effective = sets[0].permitted & (uint32_t)mask;
	sets[1].effective = sets[1].permitted & (uint32_t)(mask >> 32);
	return syscall(SYS_capset, &header, sets) == 0;
}

/* These calls report no error: the second of a pair returns what the first achieved. */
static bool set_file_ids(uid_t uid, gid_t gid)
{
	(void)setfsgid(gid);
	(void)setfsuid(uid);
	return (gid_t)setfsgid(gid) == gid && (uid_t)setfsuid(uid) == uid;
}

/* Only the ids for files change, so the job's user cannot signal or trace this process meanwhile.
 */
static int open_as(const struct job_user *user, int folder, const char *path, int flags)
{
	gid_t own[JOB_GROUPS_MAX];
	int own_count = getgroups(JOB_GROUPS_MAX, own);
	bool regrouped = own_count >= 0 && setgroups(user->group_count, user->groups) == 0;
	int fd = -EACCES, death_signal = 0;

	/* A change of ids clears it. */
	(void)prctl(PR_GET_PDEATHSIG, &death_signal);

	/* A daemon that is not root may still read the files of its own user's jobs. */
	if (user->known && (regrouped || geteuid() != 0) && set_file_ids(user->uid, user->gid) &&
	    limit_capabilities(user->capabilities)) {
		fd = openat(folder, path, flags | O_CLOEXEC);
		fd = fd < 0 ? -errno : fd;
	}
	(void)limit_capabilities(UINT64_MAX);
	(void)set_file_ids(geteuid(), getegid());
	if (regrouped)
		(void)setgroups((size_t)own_count, own);
	(void)prctl(PR_SET_PDEATHSIG, death_signal);
	return fd;
}

int job_user_reopen(const struct job_user *user, int handle)
{
	struct statfs file_system;
	struct stat status;
	char path[48] = "";

	STR_ADD(path, "/proc/self/fd/%d", handle);
	/* By name: Linux 3.10 refuses fstatfs() on an O_PATH descriptor. */
	if (fstat(handle, &status) < 0 || statfs(path, &file_system) < 0)
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EINVAL;
	for (size_t i = 0; i < ARRAY_SIZE(kernel_file_systems); i++)
		if ((uint32_t)file_system.f_type == kernel_file_systems[i])
			return -EINVAL;
	return open_as(user, AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
}

int job_user_open_below(const struct job_user *user, int folder, const char *path, int flags)
{
	char parts[PATH_MAX];
	char *rest = NULL;
	const char *part;
	int at = -ENOENT;

	STR_SET(parts, path);
	for (part = strtok_r(parts, "/", &rest); part;) {
		const char *next = strtok_r(NULL, "/", &rest);
		AUTO_CLOSE int above = at;

		if (str_equal(part, ".."))
			return -EACCES;
		at = open_as(user, above >= 0 ? above : folder, part,
			     O_NOFOLLOW | (next ? O_PATH | O_DIRECTORY : flags));
		part = at < 0 ? NULL : next;
	}
	return at;
}
