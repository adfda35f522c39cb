// SPDX-License-Identifier: GPL-2.0-only
/* The target gpustack: links the hook of that name, which keeps its own settings and does the rest.
 */
#include <libgen.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "accelwardctl/enable/enable.h"
#include "base/str.h"
#include "base/trust.h"
#include "config/config.h"

#define SETTINGS_PATH "/etc/accelward.gpustack.json"
#define SHIPPED_HOOK "/share/accelward/hooks/gpustack"

static struct path hooks_folder(void)
{
	struct config config;

	(void)config_file_in_force(NULL, &config);
	return path_of("%s", config.hooks_folder);
}

static struct path link_path(void)
{
	struct path link = hooks_folder();

	STR_ADD(link.text, "/gpustack");
	return link;
}

/* An operator may have written a hook of the same name. */
static bool is_operators(const char *path)
{
	struct stat info;

	return lstat(path, &info) == 0 && !S_ISLNK(info.st_mode);
}

/* Under the prefix that we were installed with. */
static struct path shipped_hook(struct path own)
{
	return path_of("%s" SHIPPED_HOOK, path_has_root() ? "/usr" : dirname(dirname(own.text)));
}

static struct path option(const char *name, const char *value)
{
	struct path word = { "" };

	STR_ADD(word.text, "--%s=%s", name, value ?: "");
	return word;
}

/* Passes on what it prints; if it fails and must not, as errors. It has our standard input. */
static bool run_hook(const char *const *arguments, bool must_succeed)
{
	posix_spawn_file_actions_t actions;
	AUTO_FCLOSE FILE *output = tmpfile();
	char line[1024];
	int status = -1, error;
	pid_t pid;

	if (!output) {
		command_fail("%s: %s", P_tmpdir, strerror(errno));
		return false;
	}
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
	error = posix_spawn(&pid, arguments[0], &actions, NULL, (char *const *)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (!error)
		(void)waitpid(pid, &status, 0);
	(void)fseek(output, 0, SEEK_SET);
	while (fgets(line, sizeof(line), output)) {
		if (status && must_succeed)
			command_fail("%s", str_clean(str_trim(line)));
		else
			setup_say("%s", str_clean(str_trim(line)));
	}
	if (status && ftell(output) == 0)
		command_fail(_("cannot run %s, which needs Python 3.6 or later"), arguments[0]);
	return status == 0;
}

#define RUN_HOOK(hook, must_succeed, ...)                                                         \
	run_hook((const char *const[]){ hook, option("root", PATH("/")).text,                     \
					option("language", language_name(setup_language())).text, \
					__VA_ARGS__, NULL },                                      \
		 must_succeed)

static bool is_on(void)
{
	return file_exists(PATH(SETTINGS_PATH));
}

static int enable(const struct target_options *options)
{
	struct path own, hook, link = link_path();
	char reason[512];
	int error;

	if (!options->argument)
		return command_fail(_("give GPUStack's URL: accelwardctl enable gpustack URL"));
	if (is_operators(link.text))
		return command_fail(_("%s is a hook of your own; rename or remove it first"),
				    link.text);
	if (setup_own_path(&own) != EXIT_SUCCESS)
		return EXIT_ERROR;
	hook = shipped_hook(own);
	if (!path_has_root() && !program_is_trusted(hook.text, reason, sizeof(reason)))
		return command_fail(_("the daemon would not run the hook: %s"), reason);
	if (!RUN_HOOK(hook.text, true, "enable", option("url", options->argument).text,
		      option("key-file", options->key_file).text,
		      option("worker", options->worker).text,
		      option("accelwardctl", own.text).text))
		return EXIT_ERROR;

	/* A link, so that an upgrade reaches the hook. */
	error = file_make_folders(hooks_folder().text);
	if (!error && ((unlink(link.text) < 0 && errno != ENOENT) || symlink(hook.text, link.text)))
		error = -errno;
	if (error) {
		(void)setup_remove(SETTINGS_PATH);
		return command_fail(_("cannot write %s: %s"), link.text, strerror(-error));
	}
	setup_say(_("From now on, deployments are moved off a card that fails. To see what would "
		    "be moved, run: sudo accelwardctl drill CARD"));
	return EXIT_SUCCESS;
}

/* What cannot be given back is named and remembered, and does not hold up an uninstall. */
static int disable(void)
{
	struct path own, link = link_path();

	if (!is_on())
		return EXIT_SUCCESS;
	if (!is_operators(link.text) && unlink(link.text) < 0 && errno != ENOENT)
		return command_fail(_("cannot remove %s: %s"), link.text, strerror(errno));
	if (setup_own_path(&own) == EXIT_SUCCESS)
		(void)RUN_HOOK(shipped_hook(own).text, false, "disable");
	return setup_remove(SETTINGS_PATH);
}

const struct enable_target gpustack_target = {
	.name = "gpustack",
	.summary = _("Moves GPUStack's deployments off a card that has failed"),
	.options = "key-file,worker",
	.takes_argument = true,
	.enable = enable,
	.disable = disable,
	.is_on = is_on,
};
