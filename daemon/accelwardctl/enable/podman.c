// SPDX-License-Identifier: GPL-2.0-only
/* The target podman: the CDI specs, and two OCI hooks in a folder that Podman reads by itself. */
#include "accelwardctl/enable/enable.h"

#include <glob.h>

#include "accelwardctl/cdi/engine_hooks.h"

#define DEFAULT_FOLDER "/usr/share/containers/oci/hooks.d"
#define CONF_MAX (256 * KIB)

/* The second takes the first out of a start that must not be refused, so it is never missing. */
static const struct podman_hook {
	const char *file, *stage, *script;
} hooks[] = {
	{ "accelward-guard.json", "createRuntime", PODMAN_GUARD_SCRIPT },
	{ "accelward-place.json", "precreate", PODMAN_PLACE_SCRIPT },
};

/* The first folder of a TOML array, which may span lines and hold comments. */
static void take_first_folder(const char *array, struct path *ret)
{
	STR_SET(ret->text, DEFAULT_FOLDER);
	for (const char *at = array; *at && *at != ']'; at++) {
		size_t length = strcspn(at + 1, *at == '"' ? "\"\n" : "'\n");

		if (*at == '#')
			at += strcspn(at, "\n") - 1;
		if (*at != '"' && *at != '\'')
			continue;
		if (at[1] == '/' && length < sizeof(ret->text))
			str_copy(ret->text, length + 1, at + 1);
		return;
	}
}

static void read_hooks_dir(const char *path, struct path *ret)
{
	AUTO_FREE char *text = malloc(CONF_MAX);

	if (!text || file_read(path, text, CONF_MAX) < 0)
		return;
	for (const char *line = text; *line; line += strcspn(line, "\n")) {
		const char *rest;

		line += strspn(line, " \t\r\n");
		rest = str_after(line, "hooks_dir") ?: str_after(line, "engine.hooks_dir");
		if (rest && rest[strspn(rest, " \t")] == '=')
			take_first_folder(rest, ret);
	}
}

/* A hooks_dir of our own would replace the operator's, and turn other hooks off. */
static struct path hooks_folder(void)
{
	struct path folder = { DEFAULT_FOLDER };
	glob_t found = { 0 };

	read_hooks_dir(PATH("/usr/share/containers/containers.conf"), &folder);
	read_hooks_dir(PATH("/etc/containers/containers.conf"), &folder);
	if (glob(PATH("/etc/containers/containers.conf.d/*.conf"), 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			read_hooks_dir(found.gl_pathv[i], &folder);
	globfree(&found);
	return folder;
}

static struct path file_of(const char *folder, const struct podman_hook *hook)
{
	struct path path = { "" };

	STR_ADD(path.text, "%s/%s", folder, hook->file);
	return path;
}

/* Podman starts no container while a hook's program is missing, so that is the shell. */
static int write_hook(const struct cdi_setup *setup, const struct podman_hook *hook)
{
	AUTO_JSON json_t *object =
		json_pack("{sss{sss[ssss]}s{sb}s[s]}", "version", "1.0.0", "hook", "path",
			  "/bin/sh", "args", "sh", "-c", hook->script, setup->program.text, "when",
			  "always", true, "stages", hook->stage);
	struct path path = file_of(setup->podman_hooks.text, hook);
	int error = cdi_file_write(path.text, object, true);

	return error ? command_fail(_("cannot write %s: %s"), path.text, strerror(-error))
		     : EXIT_SUCCESS;
}

static int remove_hooks(const char *folder)
{
	int status = EXIT_SUCCESS;

	for (size_t i = 0; folder[0] && i < ARRAY_SIZE(hooks); i++)
		status = status ?: setup_remove(file_of(folder, &hooks[i]).text);
	return status;
}

static int enable(UNUSED const struct target_options *options)
{
	struct path folder = hooks_folder();
	struct cdi_setup setup;
	int status = EXIT_SUCCESS;

	(void)cdi_setup_load(&setup);
	if (!str_equal(setup.podman_hooks.text, folder.text))
		status = remove_hooks(setup.podman_hooks.text);
	setup.podman_hooks = folder;
	status = status ?: cdi_offer(&setup);
	for (size_t i = ARRAY_SIZE(hooks); i-- > 0;)
		status = status ?: write_hook(&setup, &hooks[i]);
	if (status == EXIT_SUCCESS)
		setup_say(
			_("Podman now refuses to start a container on a card that is out of "
			  "service. A container that is run with --restart always --device %s gets "
			  "a usable card at each start."),
			CDI_KIND "=" CDI_NAME);
	return status;
}

/* The setup may be damaged, and then cannot say where the hooks are. */
static int disable(void)
{
	struct cdi_setup setup;
	int status;

	(void)cdi_setup_load(&setup);
	status = remove_hooks(setup.podman_hooks.text) ?: remove_hooks(hooks_folder().text);
	setup.podman_hooks.text[0] = '\0';
	return status ?: cdi_withdraw(&setup);
}

static bool is_on(void)
{
	struct path folder = hooks_folder();

	return file_exists(PATH("%s", file_of(folder.text, &hooks[0]).text));
}

const struct enable_target podman_target = {
	.name = "podman",
	.summary = _("Refuses a card that is out of service, and offers a healthy one by name"),
	.enable = enable,
	.disable = disable,
	.is_on = is_on,
};
