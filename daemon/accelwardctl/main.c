// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl: finds the command, and deals with the options that all commands share. */
#include <errno.h>
#include <sys/stat.h>

#include "accelwardctl/commands/commands.h"
#include "base/file.h"
#include "base/str.h"
#include "output/text/terminal.h"

static int error_status = EXIT_ERROR;

struct shared_options {
	bool help, version, root_missing;
	const char *root;
};

static int print_overview(void)
{
	lines_print(stdout,
		    _("Usage: accelwardctl [--root DIR] COMMAND [ARGUMENT...]\n\n"
		      "Shows the health of Ascend and Hygon DCU cards, who uses them, and what "
		      "failed.\n\n"
		      "Commands:\n"));
	for (size_t i = 0; i < command_count; i++)
		lines_print(stdout, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
	lines_print(stdout,
		    _("\nOptions:\n"
		      "  --root DIR  read a copy of a host's /run, /var, /sys and /proc under DIR\n"
		      "  -h, --help  show this text, or a command's options and examples\n"
		      "  --version   show the version\n\n"
		      "Examples:\n"
		      "  accelwardctl status     are the cards well, and who holds their memory?\n"
		      "  accelwardctl explain    what was the last failure, and what do I do?\n"
		      "  accelwardctl doctor     is this host set up to catch the next one?\n"));
	return EXIT_SUCCESS;
}

static int print_help(const struct command *command)
{
	lines_print(stdout, _("Usage: accelwardctl %s %s"), command->name, command->arguments);
	lines_print(stdout, "\n\n%s\n\n%s", command->summary, command->help);
	return EXIT_SUCCESS;
}

/* Takes the shared options out of argv, wherever they stand. Returns what is left. */
static int take_shared_options(int argc, char **argv, struct shared_options *ret)
{
	bool options = true;
	int kept = 0;

	for (int i = 0; i < argc; i++) {
		const char *word = options ? argv[i] : "";

		if (str_equal(word, "--help") || str_equal(word, "-h"))
			ret->help = true;
		else if (str_equal(word, "--version"))
			ret->version = true;
		else if (str_after(word, "--root="))
			ret->root = str_after(word, "--root=");
		else if (!str_equal(word, "--root"))
			argv[kept++] = argv[i];
		else if (++i < argc)
			ret->root = argv[i];
		else
			ret->root_missing = true;
		options = options && !str_equal(word, "--");
	}
	argv[kept] = NULL;
	return kept;
}

static int use_root(const char *root)
{
	struct stat info;

	if (stat(root, &info) < 0)
		return command_fail("--root %s: %s", root, strerror(errno));
	if (!S_ISDIR(info.st_mode))
		return command_fail("--root %s: %s", root, strerror(ENOTDIR));
	path_set_root(root);
	return EXIT_SUCCESS;
}

static const struct command *find_command(const char *name)
{
	const struct command *near = NULL;

	for (const struct command *const *at = commands; at < commands + command_count; at++) {
		if (str_equal((*at)->name, name))
			return *at;
		if (strncasecmp((*at)->name, name, 3) == 0)
			near = *at;
	}
	if (near)
		command_fail(_("unknown command \"%s\"; did you mean %s?"), name, near->name);
	else if (*name == '-')
		command_fail(_("the command must come before \"%s\"; see accelwardctl --help"),
			     name);
	else
		command_fail(_("unknown command \"%s\"; see accelwardctl --help"), name);
	return NULL;
}

static int dispatch(int argc, char **argv)
{
	struct shared_options options = { 0 };
	const struct command *command;

	argc = take_shared_options(argc, argv, &options);
	if (options.root_missing) {
		command_fail(_("a folder must follow --root"));
		command = argc > 0 ? find_command(argv[0]) : NULL;
		return command && command->fails_open ? EXIT_SUCCESS : EXIT_ERROR;
	}
	if (options.version) {
		printf("accelwardctl %s\n", ACCELWARD_VERSION);
		return EXIT_SUCCESS;
	}
	if (argc > 0 && str_equal(argv[0], "help")) {
		options.help = true;
		argc--;
		argv++;
	}
	if (argc == 0)
		return print_overview();
	command = find_command(argv[0]);
	if (!command)
		return EXIT_ERROR;
	error_status = command_error_status(command);
	if (options.help)
		return print_help(command);
	if (options.root && use_root(options.root) != EXIT_SUCCESS)
		return error_status;
	return command_run(command, argc, argv);
}

int main(int argc, char **argv)
{
	int status;

	terminal_detect();
	status = argc > 0 ? dispatch(argc - 1, argv + 1) : EXIT_ERROR;
	if (fflush(stdout) != 0)
		command_fail(_("cannot write the output: %s"), strerror(errno));
	else if (ferror(stdout))
		command_fail(_("cannot write the output"));
	else
		return status;
	return error_status;
}
