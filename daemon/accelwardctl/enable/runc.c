// SPDX-License-Identifier: GPL-2.0-only
/* Puts the wrapper in front of runc, and takes it away. Docker and containerd share it. */
#include <sys/stat.h>

#include "accelwardctl/enable/enable.h"
#include "base/str.h"
#include "base/trust.h"

#define DRAFT WRAPPER_FOLDER "/.accelward-runc"

/* Docker before 18.09 uses the second, and the vendors' runtimes prefer it where it exists. */
static const char *const names[] = { "runc", "docker-runc" };

enum runc_place {
	RUNC_NOWHERE,
	RUNC_BEFORE_WRAPPER,
	RUNC_BEHIND_WRAPPER,
};

static enum runc_place find_in(const char *search_path, const char *name)
{
	char folders[PATH_MAX];
	enum runc_place place = RUNC_BEFORE_WRAPPER;
	char *rest = folders;

	STR_SET(folders, search_path);
	for (const char *folder; (folder = strsep(&rest, ":"));) {
		if (str_list_has(WRAPPER_FOLDER "," WRAPPER_FOLDER "/", folder))
			place = RUNC_BEHIND_WRAPPER;
		else if (access(PATH("%s/%s", folder, name), X_OK) == 0)
			return place;
	}
	return RUNC_NOWHERE;
}

/* The PATH of a process, if it is a containerd: its shims inherit that. */
static bool read_containerd_path(int pid, char *to, size_t room)
{
	AUTO_FCLOSE FILE *file = NULL;
	AUTO_FREE char *entry = NULL;
	char name[32];
	size_t size = 0;

	if (file_read_line(PATH("/proc/%d/comm", pid), name, sizeof(name)) < 0 ||
	    !str_equal(name, "containerd"))
		return false;
	file = fopen(PATH("/proc/%d/environ", pid), "re");
	while (file && getdelim(&entry, &size, '\0', file) > 0)
		if (str_after(entry, "PATH=")) {
			str_copy(to, room, entry + strlen("PATH="));
			return true;
		}
	return false;
}

/* Says which of those that run would miss the wrapper. False if all would. */
static bool is_in_the_way(void)
{
	AUTO_FREE int *pids = NULL;
	int count = list_numbers(PATH("/proc"), &pids), reached = 0, missed = 0;

	for (int i = 0; i < count; i++) {
		char search_path[PATH_MAX];

		if (!read_containerd_path(pids[i], search_path, sizeof(search_path)))
			continue;
		if (find_in(search_path, "runc") == RUNC_BEHIND_WRAPPER) {
			reached++;
			continue;
		}
		missed++;
		setup_say(
			_("The containerd with pid %d is not covered. Its PATH must have %s before "
			  "the folder of runc, and is %s."),
			pids[i], WRAPPER_FOLDER, str_clean(search_path));
	}
	return reached > 0 || (missed == 0 && (find_in(STANDARD_PATH, "runc") ||
					       find_in(STANDARD_PATH, "docker-runc")));
}

/* ascend-docker-runtime starts no container with a runc below a folder that fails this. */
static int check_folders(void)
{
	static const char *const folders[] = { "/usr", "/usr/local", WRAPPER_FOLDER };
	char reason[512];
	struct stat info;
	bool sound = folder_is_roots(PATH(WRAPPER_FOLDER), reason, sizeof(reason));

	for (size_t i = 0; sound && i < ARRAY_SIZE(folders); i++)
		if (stat(PATH("%s", folders[i]), &info) == 0 && info.st_mode & (S_ISUID | S_ISGID))
			sound = trust_refuse(reason, sizeof(reason), folders[i],
					     _("it has the setuid or setgid bit"));
	return sound ? EXIT_SUCCESS
		     : command_fail(
			       _("the wrapper of runc needs folders that are root's alone: %s"),
			       reason);
}

static bool is_anothers(const char *name)
{
	struct stat info;

	return lstat(PATH(WRAPPER_FOLDER "/%s", name), &info) == 0 && !wrapper_engines(name);
}

/*
 * A new one is tried before an engine can find it, since a security module may not let it run.
 * One that is there is not: runc may be gone by now, and that must not stop an uninstall.
 */
static int put_wrapper(const char *name, const char *program, unsigned int engines)
{
	AUTO_FREE char *text = wrapper_text(name, program, engines);
	int status = text ? setup_write(DRAFT, text, 0755) : command_fail(_("out of memory"));

	if (status != EXIT_SUCCESS)
		return status;
	if (!wrapper_engines(name) && !setup_run((const char *const[]){ DRAFT, "--version", NULL }))
		status = command_fail(_("a script in %s cannot run %s, so none was put there"),
				      WRAPPER_FOLDER, name);
	else if (rename(PATH(DRAFT), PATH(WRAPPER_FOLDER "/%s", name)) < 0)
		status = command_fail(_("cannot write %s: %s"), PATH(WRAPPER_FOLDER "/%s", name),
				      strerror(errno));
	return setup_remove(DRAFT) ?: status;
}

static int put_wrappers(unsigned int engines)
{
	struct path program;
	int status = setup_own_path(&program);

	if (status == EXIT_SUCCESS && strchr(program.text, '\''))
		return command_fail(_("a script cannot name %s, so install it first"),
				    program.text);
	/* The one named runc says what is guarded, so it is there even if only docker-runc is used.
	 */
	for (size_t i = 0; status == EXIT_SUCCESS && i < ARRAY_SIZE(names); i++)
		if (i == 0 || wrapper_engines(names[i]) || find_in(STANDARD_PATH, names[i]))
			status = put_wrapper(names[i], program.text, engines);
	return status;
}

int runc_wrap(enum engine engine)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (is_anothers(names[i]))
			return command_fail(_("%s/%s is where the wrapper must go. If it is the "
					      "real one and no "
					      "setting names that path, move it to /usr/local/bin, "
					      "and try again"),
					    WRAPPER_FOLDER, names[i]);
	if (!is_in_the_way())
		return command_fail(_("found no runc that a wrapper in %s would be in front of"),
				    WRAPPER_FOLDER);
	return check_folders() ?: put_wrappers(wrapper_engines("runc") | engine);
}

int runc_unwrap(enum engine engine)
{
	unsigned int engines = wrapper_engines("runc"), left = engines & ~(unsigned int)engine;
	int status = EXIT_SUCCESS;

	if (left)
		return left == engines ? EXIT_SUCCESS : put_wrappers(left);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char path[64] = "";

		STR_ADD(path, WRAPPER_FOLDER "/%s", names[i]);
		if (wrapper_engines(names[i]))
			status = setup_remove(path) ?: status;
	}
	return status;
}
