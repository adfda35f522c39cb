// SPDX-License-Identifier: GPL-2.0-only
/* The target docker. Its settings are only read, to name the runtimes that miss the wrapper. */
#include "accelwardctl/enable/enable.h"
#include "base/json.h"
#include "base/str.h"

#define SETTINGS "/etc/docker/daemon.json"

/* The vendors' runtimes end by looking for runc in PATH. */
static void check_runtime(const char *name, const char *path)
{
	const char *slash = strrchr(path, '/');

	if (str_list_has("runc,docker-runc," WRAPPER_FOLDER "/runc", path) ||
	    str_list_has("ascend-docker-runtime,hcu-container-runtime", slash ? slash + 1 : path))
		return;
	setup_say(_("The runtime \"%s\" is not covered, unless it looks for runc in PATH."), name);
}

static void check_settings(const char *path)
{
	AUTO_JSON json_t *settings = NULL;
	AUTO_FCLOSE FILE *file = fopen(PATH("%s", path), "re");
	const json_t *runtime;
	json_error_t error;
	const char *name;

	if (!file)
		return;
	settings = json_loadf(file, JSON_DECODE_INT_AS_REAL, &error);
	if (!settings)
		setup_say(
			_("Docker's other runtimes are unknown, since %s is not JSON at line %d."),
			path, error.line);
	json_object_foreach(json_object_get(settings, "runtimes"), name, runtime)
		check_runtime(name, json_text(runtime, "path"));
}

/* The value of "--option VALUE" or "--option=VALUE" at that word of a command line, or NULL. */
static const char *value_of(const char *option, const char *word)
{
	size_t length = strlen(option);

	return str_after(word, option) && (!word[length] || word[length] == '=') ? word + length + 1
										 : NULL;
}

static void check_runtimes(void)
{
	const char *settings = SETTINGS;
	char text[8 * KIB] = "";
	ssize_t length = 0;
	uint64_t pid;

	if (file_read_u64(PATH("/run/docker.pid"), 10, &pid) == 0)
		length = file_read(PATH("/proc/%d/cmdline", (int)pid), text, sizeof(text) - 1);
	for (ssize_t at = 0; at < length; at += (ssize_t)strlen(text + at) + 1) {
		const char *runtime = value_of("--add-runtime", text + at);
		const char *path = runtime ? strchr(runtime, '=') : NULL;
		char name[64] = "";

		settings = value_of("--config-file", text + at) ?: settings;
		if (!path)
			continue;
		STR_ADD(name, "%.*s", (int)(path - runtime), runtime);
		check_runtime(name, path + 1);
	}
	check_settings(settings);
}

static int enable(UNUSED const struct target_options *options)
{
	if (runc_wrap(ENGINE_DOCKER) != EXIT_SUCCESS)
		return EXIT_ERROR;
	setup_say(_("From their next start, Docker's containers are guarded by %s/runc, those that "
		    "exist too. Docker needs no restart."),
		  WRAPPER_FOLDER);
	check_runtimes();
	return EXIT_SUCCESS;
}

static int disable(void)
{
	return runc_unwrap(ENGINE_DOCKER);
}

static bool is_on(void)
{
	return wrapper_engines("runc") & ENGINE_DOCKER;
}

const struct enable_target docker_target = {
	.name = "docker",
	.summary = _(
		"Refuses a container on a card that is out of service, or holds its restart back"),
	.enable = enable,
	.disable = disable,
	.is_on = is_on,
};
