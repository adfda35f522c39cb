// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl guard */
#include "accelwardctl/guard/guard.h"

#include <signal.h>

#include "accelwardctl/command.h"

/* For what the child's deadline does not cover, such as a fork that hangs. */
#define LAST_RESORT_SECONDS 3

static void let_it_start(UNUSED int number)
{
	_exit(EXIT_SUCCESS);
}

static int run(UNUSED char **operands, bool json)
{
	static const int fatal[] = { SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGPIPE };
	static struct guard_verdict verdict;
	AUTO_JSON json_t *answer = NULL;
	int error;

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		(void)signal(fatal[i], let_it_start);
	alarm(LAST_RESORT_SECONDS);
	error = guard_check(NULL, &verdict);
	if (json) {
		answer = json_pack("{sbsb}", "refused", verdict.refused, "returning",
				   verdict.returning);
		json_put_text(answer, "error", error ? strerror(-error) : NULL);
		(void)command_print_json(answer);
	}
	return verdict.refused ? guard_refuse(&verdict) : EXIT_SUCCESS;
}

const struct command guard_command = {
	.name = "guard",
	.arguments = "[--json] <STATE",
	.summary = _("Refuse a container that is given a card that is out of service"),
	.help = _("An OCI hook, which accelwardctl enable sets up. It reads the container's state\n"
		  "on standard input, and config.json in its bundle. To refuse the container, it\n"
		  "says which card to use instead and exits with 1. In every other case it exits\n"
		  "with 0, also after an error or after 2 s.\n\n"
		  "Options:\n"
		  "  --json  print JSON, with the error if there was one\n\n"
		  "Examples:\n") "  echo '{\"bundle\": \"/srv/bundle\"}' | accelwardctl guard\n",
	.run = run,
	.fails_open = true,
};
