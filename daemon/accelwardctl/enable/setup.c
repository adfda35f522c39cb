// SPDX-License-Identifier: GPL-2.0-only
/* The steps that the targets of accelwardctl enable share. */
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <sys/wait.h>

#include "accelwardctl/enable/enable.h"
#include "base/json.h"
#include "base/str.h"
#include "base/trust.h"
#include "output/text/terminal.h"

static json_t *kept_notes;

void setup_keep_notes(json_t *array)
{
	kept_notes = array;
}

enum language setup_language(void)
{
	return kept_notes ? LANGUAGE_EN : terminal()->language;
}

void setup_say(const char *format, ...)
{
	char text[2048];

	FORMAT_ARGUMENTS(text, format);
	if (kept_notes)
		json_array_append_new(kept_notes, json_string(message_clean(text)));
	else
		paragraph_print(stdout, "", STYLE_PLAIN, "%s", text);
}

int setup_own_path(struct path *ret)
{
	ssize_t length = readlink("/proc/self/exe", ret->text, sizeof(ret->text) - 1);
	char reason[512];

	if (length < 0)
		return command_fail("/proc/self/exe: %s", strerror(errno));
	ret->text[length] = '\0';
	if (!path_has_root() && !file_is_roots(ret->text, reason, sizeof(reason)))
		return command_fail(_("root would run this program, so install it first: %s"),
				    reason);
	return EXIT_SUCCESS;
}

int setup_write(const char *path, const char *text, mode_t mode)
{
	struct path folder = path_of("%s", path);
	int error = file_make_folders(dirname(folder.text));

	if (!error)
		error = file_replace(PATH("%s", path), text, strlen(text), mode, true);
	return error ? command_fail(_("cannot write %s: %s"), path, strerror(-error))
		     : EXIT_SUCCESS;
}

int setup_remove(const char *path)
{
	if (unlink(PATH("%s", path)) < 0 && errno != ENOENT)
		return command_fail(_("cannot remove %s: %s"), path, strerror(errno));
	return EXIT_SUCCESS;
}

bool setup_run(const char *const *arguments)
{
	posix_spawn_file_actions_t actions;
	int error, status;
	pid_t pid;

	if (path_has_root())
		return true;
	(void)fflush(stdout);
	if (posix_spawn_file_actions_init(&actions))
		return false;
	error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0)
			?: posix_spawnp(&pid, arguments[0], &actions, NULL,
					(char *const *)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	return !error && waitpid(pid, &status, 0) == pid && status == 0;
}
