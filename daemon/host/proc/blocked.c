// SPDX-License-Identifier: GPL-2.0-only
#include "host/proc/proc.h"

#include <dirent.h>

#include "base/fields.h"

static uint64_t field(const char *status, const char *key)
{
	const char *at = strstr(status, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

/*
 * "32 22 0:27 / /sys/fs/cgroup/freezer rw shared:10 - cgroup cgroup rw,freezer". Returns the
 * length of the mount point, with which the folder starts, or 0.
 */
static size_t folder_in_mount(const char *line, bool v2, const char *cgroup, struct path *ret)
{
	struct fields row;
	const char *rest;
	int dash = fields_next(&line, "", &row) ? fields_find(&row, "-") : -1;

	if (dash < 6 || dash + 3 >= row.count ||
	    !str_equal(row.at[dash + 1], v2 ? "cgroup2" : "cgroup") ||
	    (!v2 && !str_list_has(row.at[dash + 3], "freezer")))
		return 0;
	rest = str_equal(row.at[3], "/") ? cgroup : str_after(cgroup, row.at[3]);
	if (!rest || (*rest && *rest != '/'))
		return 0;
	*ret = path_of("%s%s", row.at[4], rest);
	return ret->text[0] ? strlen(PATH("%s", row.at[4])) : 0;
}

static size_t find_folder(bool v2, const char *cgroup, struct path *ret)
{
	FILE *mounts = fopen(PATH("/proc/self/mountinfo"), "re");
	AUTO_FREE char *line = NULL;
	size_t room = 0, top = 0;

	while (mounts && !top && getline(&line, &room, mounts) > 0)
		top = folder_in_mount(line, v2, cgroup, ret);
	if (mounts)
		(void)fclose(mounts);
	return top;
}

/* What was asked for, not what has been reached: a pause that is under way counts. */
static bool folder_is_frozen(const char *folder, bool v2)
{
	struct path file = { "" };
	char state[16];

	STR_ADD(file.text, "%s/%s", folder, v2 ? "cgroup.freeze" : "freezer.state");
	return file_read_line(file.text, state, sizeof(state)) == 0 &&
	       (v2 ? str_equal(state, "1")
		   : str_equal(state, "FROZEN") || str_equal(state, "FREEZING"));
}

static bool cgroup_is_frozen(bool v2, const char *cgroup)
{
	struct path folder = { "" };
	size_t top = find_folder(v2, cgroup, &folder);

	while (top && strlen(folder.text) >= top) {
		char *last = strrchr(folder.text, '/');

		if (folder_is_frozen(folder.text, v2))
			return true;
		if (!last)
			break;
		*last = '\0';
	}
	return false;
}

/* Cuts up lines such as "6:freezer:/docker/ID" and "0::/system.slice/docker-ID.scope". */
static bool cgroups_are_frozen(char *text)
{
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *controllers;

		(void)strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (line && (!*controllers || str_list_has(controllers, "freezer")) &&
		    cgroup_is_frozen(!*controllers, line))
			return true;
	}
	return false;
}

/* From Linux 6.1 a frozen thread keeps its own stack, so only its cgroup tells. */
bool sleeper_is_frozen(const struct sleeper *sleeper)
{
	char text[8 * KIB];

	return file_read(PATH("/proc/%d/task/%d/cgroup", sleeper->pid, sleeper->tid), text,
			 sizeof(text)) > 0 &&
	       cgroups_are_frozen(text);
}

int blocked_threads(pid_t pid, struct sleeper *ret, int most)
{
	DIR *folder = opendir(PATH("/proc/%d/task", pid));
	const struct dirent *entry;
	int count = 0;

	while (folder && count < most && (entry = readdir(folder))) {
		pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
		char status[8 * KIB];

		if (tid > 0 &&
		    file_read(PATH("/proc/%d/task/%d/status", pid, tid), status, sizeof(status)) >
			    0 &&
		    strstr(status, "\nState:\tD"))
			ret[count++] =
				(struct sleeper){ pid, tid,
						  field(status, "\nvoluntary_ctxt_switches:") +
							  field(status,
								"\nnonvoluntary_ctxt_switches:") };
	}
	if (folder)
		closedir(folder);
	return count;
}

static bool has_any(const char *text, const char *const *words)
{
	while (*words && !strstr(text, *words))
		words++;
	return *words;
}

static bool is_vendor_module(const char *name, enum aw_vendor vendor, const char *module)
{
	if (module[0] && str_equal(name, module))
		return true;
	if (vendor == AW_VENDOR_ASCEND)
		return str_after(name, "drv_") || str_after(name, "ascend_");
	return str_after(name, "hycu") || str_after(name, "hydcu");
}

/* Cuts "[<0>] name+0x1c/0x40 [module]" into its name and its module. */
static char *split_frame(char *line, const char **ret_module)
{
	char *name = strchr(line, ' ');
	char *module = name ? strchr(name, '[') : NULL;

	*ret_module = module ? module + 1 : "";
	if (module)
		module[strcspn(module, " ]")] = '\0';
	if (!name)
		return line;
	name[strcspn(name, "+")] = '\0';
	return name + 1;
}

/*
 * A driver that waits for a disk, for memory or for a job's address space is not at fault. So every
 * frame inside the driver's must be a plain wait.
 */
enum wait_place stack_wait_place(char *stack, enum aw_vendor vendor, const char *module,
				 char *frame, size_t size)
{
	static const char *const frozen[] = { "refrigerator", NULL };
	static const char *const foreign[] = { "io_schedule", "page",	    "folio", "rwsem",
					       "down_read",   "down_write", NULL };
	static const char *const locks[] = { "mutex", "down", NULL };
	static const char *const waits[] = { "switch_to", "schedule",	"wait_for_co", "sleep",
					     "fence",	  "flush_work", NULL };
	bool plain = true;
	bool locked = false;
	char *line;

	frame[0] = '\0';
	if (has_any(stack, frozen))
		return WAIT_FROZEN;
	while ((line = strsep(&stack, "\n")) && *line) {
		const char *owner;
		const char *name = split_frame(line, &owner);

		if (plain && is_vendor_module(owner, vendor, module)) {
			(void)snprintf(frame, size, "%s [%s]", name, owner);
			return locked ? WAIT_DRIVER_LOCK : WAIT_DRIVER;
		}
		if (!frame[0] && !strstr(name, "switch_to"))
			str_copy(frame, size, name);
		locked |= has_any(name, locks);
		plain &= !has_any(name, foreign) && (has_any(name, locks) || has_any(name, waits));
	}
	return WAIT_ELSEWHERE;
}

enum wait_place blocked_place(const struct sleeper *sleeper, enum aw_vendor vendor, bdf_t device,
			      char *frame, size_t size)
{
	char stack[8 * KIB];
	char module[64];

	(void)file_link_name(PATH("/sys/bus/pci/devices/%s/driver/module", format_bdf(device).text),
			     module, sizeof(module));
	if (file_read(PATH("/proc/%d/task/%d/stack", sleeper->pid, sleeper->tid), stack,
		      sizeof(stack)) <= 0)
		(void)file_read(PATH("/proc/%d/task/%d/wchan", sleeper->pid, sleeper->tid), stack,
				sizeof(stack));
	return stack_wait_place(stack, vendor, module, frame, size);
}
