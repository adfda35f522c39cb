// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl explain */
#include "accelwardctl/bundle/bundle.h"
#include "accelwardctl/command.h"
#include "accelwardctl/page_file.h"
#include "accelwardctl/view/view.h"
#include "base/file.h"
#include "output/html/stored.h"

static const char *html;

static int show(const json_t *incident, bool json)
{
	if (!incident)
		return EXIT_ERROR;
	if (!json)
		incident_print(stdout, incident);
	else if (command_print_json(incident) != EXIT_SUCCESS)
		return EXIT_ERROR;
	return html ? page_file_save(incident_page(incident), html, json) : EXIT_SUCCESS;
}

static int explain_bundle(const char *path, const char *id, bool json)
{
	AUTO_BUNDLE struct opened_bundle bundle;
	enum bundle_state state = bundle_open(path, &bundle);
	int status;

	if (state == BUNDLE_NONE)
		return command_fail(_("%s is no bundle; for logs, use accelwardctl diagnose"),
				    bundle.title);
	status = state == BUNDLE_OPEN ? show(bundle_incident(&bundle, id), json) : EXIT_ERROR;
	return bundle.is_damaged ? EXIT_ERROR : status;
}

static int explain_history(const char *id, bool json)
{
	AUTO_INDEX struct history_index history;
	AUTO_JSON json_t *incident = NULL;

	if (!view_history(&history))
		return EXIT_ERROR;
	if (!id && !json && !html && history.count == 0) {
		lines_print(stdout, "%s\n",
			    _("No incidents are on record. To read a saved log: accelwardctl "
			      "diagnose FILE"));
		return EXIT_SUCCESS;
	}
	incident = incident_pick(&history, id);
	return show(incident, json);
}

/* A number is an incident's, even if a file has that name. */
static bool names_a_bundle(const char *word)
{
	uint64_t id;

	return str_to_u64(word, 10, &id) < 0 &&
	       (str_equal(word, "-") || strpbrk(word, "./") || file_exists(word));
}

static int run(char **operands, bool json)
{
	if (html && page_file_check(html) != EXIT_SUCCESS)
		return EXIT_ERROR;
	if (operands[0] && names_a_bundle(operands[0]))
		return explain_bundle(operands[0], operands[1], json);
	if (operands[0] && operands[1])
		return command_fail(
			_("unexpected argument \"%s\": only a bundle may come before an "
			  "incident's number"),
			operands[1]);
	return explain_history(operands[0], json);
}

const struct command explain_command = {
	.name = "explain",
	.arguments = "[--json] [--html FILE] [BUNDLE] [ID]",
	.summary = _("Tell what failed, whose job it was, and what to do next"),
	.help = _("Shows one incident: its blame and evidence, who held the card, what was done, "
		  "and\n"
		  "the minutes before it. By default that is the newest failure, and not what\n"
		  "followed from it. Only root sees command lines and the lines of logs.\n"
		  "With a BUNDLE, packed or unpacked, it shows the incident that the bundle was\n"
		  "made for, or another that it holds.\n\n"
		  "Options:\n"
		  "  --json       print JSON\n"
		  "  --html FILE  also write it as one page, with charts\n\n"
		  "Examples:\n") "  accelwardctl explain\n"
				 "  accelwardctl explain 7 --html incident.html\n"
				 "  accelwardctl explain ticket.tar.gz\n",
	.flags = { { "html", .value = &html } },
	.most_operands = 2,
	.run = run,
};
