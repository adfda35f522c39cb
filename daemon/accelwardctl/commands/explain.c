// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl explain */
#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "output/text/text.h"

static int run(char **operands, bool json)
{
	AUTO_INDEX struct history_index history;
	AUTO_JSON json_t *incident = NULL;

	if (!view_history(&history))
		return EXIT_ERROR;
	if (!operands[0] && !json && history.count == 0) {
		puts("No incidents are on record. To read a saved log: accelwardctl diagnose FILE");
		return EXIT_SUCCESS;
	}
	incident = incident_pick(&history, operands[0]);
	if (!incident)
		return EXIT_ERROR;
	if (json)
		return command_print_json(incident);
	incident_print(stdout, incident);
	return EXIT_SUCCESS;
}

const struct command explain_command = {
	.name = "explain",
	.arguments = "[--json] [ID]",
	.summary = "Tell what failed, whose job it was, and what to do next",
	.help = "Shows one incident: its blame and evidence, who held the card, what was done, "
		"and\n"
		"the minutes before it. By default that is the newest failure, and not what\n"
		"followed from it. Only root sees command lines and the lines of logs.\n\n"
		"Options:\n"
		"  --json  print JSON\n\n"
		"Examples:\n"
		"  accelwardctl explain\n"
		"  accelwardctl explain 7\n",
	.most_operands = 1,
	.run = run,
};
