// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl enable and disable: the table of targets, and their options. */
#include "accelwardctl/enable/enable.h"

#include <sys/stat.h>

#include "base/json.h"
#include "base/str.h"
#include "output/text/table.h"

/* In the order of the list. */
static const struct enable_target *const targets[] = {
	&docker_target,	    &containerd_target, &podman_target, &cdi_target,
	&kubernetes_target, &gpustack_target,	NULL,
};

static struct target_options options;

static const struct enable_target *find_target(const char *name)
{
	char names[128] = "";

	for (const struct enable_target *const *at = targets; *at; at++) {
		if (str_equal((*at)->name, name))
			return *at;
		STR_ADD(names, "%s%s", names[0] ? ", " : "", (*at)->name);
	}
	command_fail(_("unknown target \"%s\"; the targets are: %s"), name, names);
	return NULL;
}

static json_t *targets_json(void)
{
	json_t *list = json_array();

	for (const struct enable_target *const *at = targets; *at; at++)
		json_array_append_new(
			list, json_pack("{sssb}", "name", (*at)->name, "on", (*at)->is_on()));
	return list;
}

static int print_targets(void)
{
	static const struct column columns[] = {
		{ _("TARGET") },
		{ _("ENABLED") },
		{ _("WHAT IT DOES"), COLUMN_WRAP },
	};
	struct table table = TABLE(columns);

	for (const struct enable_target *const *at = targets; *at; at++) {
		bool on = (*at)->is_on();

		table_add_text(&table, (*at)->name);
		table_add(&table, on ? STYLE_GOOD : STYLE_DIM, "%s", on ? _("yes") : _("no"));
		table_add(&table, STYLE_PLAIN, "%s", (*at)->summary);
	}
	table_flush(&table, stdout, 0);
	return EXIT_SUCCESS;
}

/* With --json, each form of the two commands answers with the targets as they are afterwards. */
static int answer(int (*act)(const char *name), const char *name, bool json)
{
	AUTO_JSON json_t *notes = json_array();
	AUTO_JSON json_t *result = NULL;
	int status = EXIT_SUCCESS;

	if (name && geteuid() != 0 && !path_has_root())
		return command_fail(_("only root may enable or disable a target: use sudo"));
	if (json)
		setup_keep_notes(notes);
	umask(022);
	if (name)
		status = act(name);
	if (!json)
		return name ? status : print_targets();
	result = json_pack("{sbsosO}", "ok", status == EXIT_SUCCESS, "targets", targets_json(),
			   "notes", notes);
	return command_print_json(result) ?: status;
}

static int enable_target(const char *name)
{
	const struct enable_target *target = find_target(name);

	return target ? target->enable(&options) : EXIT_ERROR;
}

static int disable_all(void)
{
	int status = EXIT_SUCCESS;

	for (const struct enable_target *const *at = targets; *at; at++)
		status = (*at)->disable() ?: status;
	return status;
}

static int disable_target(const char *name)
{
	const struct enable_target *target;

	if (str_equal(name, "all"))
		return disable_all();
	target = find_target(name);
	if (!target)
		return EXIT_ERROR;
	if (target->disable() != EXIT_SUCCESS)
		return EXIT_ERROR;
	setup_say(_("The target %s is off."), name);
	return EXIT_SUCCESS;
}

extern const struct command enable_command;

static int run_enable(char **operands, bool json)
{
	const struct enable_target *target = operands[0] ? find_target(operands[0]) : NULL;
	const struct flag *flags = enable_command.flags;

	if (operands[0] && !target)
		return EXIT_ERROR;
	options.argument = target ? operands[1] : NULL;
	if (options.argument && !target->takes_argument)
		return command_fail(_("unexpected argument \"%s\""), options.argument);
	for (const struct flag *flag = flags; flag < flags + FLAGS_MAX && flag->name; flag++) {
		if (flag->set ? !*flag->set : !flag->value || !*flag->value)
			continue;
		if (!target)
			return command_fail(_("name the target that --%s is for"), flag->name);
		if (!str_list_has(target->options ?: "", flag->name))
			return command_fail(_("enable %s takes no --%s"), target->name, flag->name);
	}
	return answer(enable_target, operands[0], json);
}

static int run_disable(char **operands, bool json)
{
	if (!operands[0])
		return command_fail(_("name a target, or all; accelwardctl enable lists them"));
	return answer(disable_target, operands[0], json);
}

#define TARGET_NAMES "docker|containerd|podman|cdi|kubernetes|gpustack"

/* A target's option has a message of its own in the help. */
const struct command enable_command = {
	.name = "enable",
	.arguments = "[--json] [" TARGET_NAMES "] [URL] [--node NAME] [--key-file FILE] [--worker NAME]",
	.summary =
		_("Keep an engine's or a scheduler's work off the cards that are out of service"),
	.help = _(
		"Sets up one target, and stops no container to do so. In observe mode, and while\n"
		"the daemon is stopped, nothing is refused or moved. With no argument, lists the\n"
		"targets and shows which are on.\n\n"
		"Options:\n"
		"  --json  print JSON\n")
 _("  --node NAME      kubernetes: this host's node, if it has another name\n")
 _("  --key-file FILE  gpustack: the API key, instead of on standard input\n")
 _("  --worker NAME    gpustack: this host's worker, if it is not recognised\n")
 _("\nExamples:\n") "  accelwardctl enable\n"
							     "  sudo accelwardctl enable docker\n",
	.flags = {
{ "node", .value = &options.node },
{ "key-file", .value = &options.key_file },
{ "worker", .value = &options.worker },
},
	.most_operands = 2,
	.run = run_enable,
};

const struct command disable_command = {
	.name = "disable",
	.arguments = "[--json] " TARGET_NAMES "|all",
	.summary = _("Take away what enable has set up"),
	.help = _("Stops no container. An uninstall does this for all targets.\n\n"
		  "Options:\n"
		  "  --json  print JSON\n\n"
		  "Examples:\n") "  sudo accelwardctl disable docker\n",
	.most_operands = 1,
	.run = run_disable,
};
