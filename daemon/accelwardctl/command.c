// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/command.h"

#include <getopt.h>

#include "base/str.h"
#include "output/text/field.h"

#define FIRST_FLAG 256 /* above every letter */
#define JSON_FLAG (FIRST_FLAG + FLAGS_MAX)

int command_fail(const char *format, ...)
{
	char message[1024];

	FORMAT_ARGUMENTS(message, format);
	(void)fflush(stdout);
	paint(stderr, STYLE_PLAIN, "accelwardctl: %s", message);
	(void)fputc('\n', stderr);
	return EXIT_ERROR;
}

int command_print_json(const json_t *answer)
{
	AUTO_FREE char *text = json_dump_worded(answer, JSON_FOR_PEOPLE, LANGUAGE_EN);

	if (!text)
		return command_fail(_("out of memory"));
	puts(text);
	return EXIT_SUCCESS;
}

int command_error_status(const struct command *command)
{
	return command->fails_open ? EXIT_SUCCESS : command->error_status ?: EXIT_ERROR;
}

static int misuse(const struct command *command, const char *problem)
{
	command_fail(_("%s; see accelwardctl %s --help"), problem, command->name);
	if (command->misuse)
		lines_print(stdout, "%s\n", command->misuse);
	return command_error_status(command);
}

static const struct flag *flag_of(const struct flag *flags, int code)
{
	for (int i = 0; i < FLAGS_MAX && flags[i].name; i++)
		if (code == FIRST_FLAG + i || code == flags[i].letter)
			return &flags[i];
	return NULL;
}

int command_run(const struct command *command, int argc, char **argv)
{
	struct option options[FLAGS_MAX + 2] = { { "json", no_argument, NULL, JSON_FLAG } };
	const struct flag *flags = command->flags;
	char letters[2 * FLAGS_MAX + 2] = ":";
	bool json = false;
	int code;

	for (int i = 0; i < FLAGS_MAX && flags[i].name; i++) {
		options[i + 1] = (struct option){ flags[i].name,
						  flags[i].set ? no_argument : required_argument,
						  NULL, FIRST_FLAG + i };
		if (flags[i].letter)
			STR_ADD(letters, "%c%s", flags[i].letter, flags[i].set ? "" : ":");
	}
	while ((code = getopt_long(argc, argv, letters, options, NULL)) != -1) {
		const struct flag *flag = flag_of(flags, code);
		const char letter[] = { '-', (char)optopt, '\0' };

		if (code == JSON_FLAG)
			json = true;
		else if (code == ':')
			return misuse(
				command,
				phrase_of(_("a value must follow \"%s\""), argv[optind - 1]).text);
		else if (!flag)
			return misuse(
				command,
				phrase_of(_("unknown option \"%s\""),
					  optopt && optopt < FIRST_FLAG ? letter : argv[optind - 1])
					.text);
		else if (flag->set)
			*flag->set = true;
		else if (flag->take)
			flag->take(optarg);
		else if (flag->value)
			*flag->value = optarg;
	}
	if (argc - optind > command->most_operands)
		return misuse(command, phrase_of(_("unexpected argument \"%s\""),
						 argv[optind + command->most_operands])
					       .text);
	return command->run(argv + optind, json);
}

int command_print_answer(const json_t *answer, bool json)
{
	if (json && command_print_json(answer) != EXIT_SUCCESS)
		return EXIT_ERROR;
	if (!field_is_true(answer, "ok"))
		return command_fail("%s", json_text(answer, "message"));
	if (!json)
		paragraph_print(stdout, "", STYLE_PLAIN, "%s", json_text(answer, "message"));
	return EXIT_SUCCESS;
}
