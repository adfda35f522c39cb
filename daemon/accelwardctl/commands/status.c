// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl status */
#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "output/text/text.h"

#define RECENT_SHOWN 3
#define OPEN_NAMED 10

static void print_coverage(json_t *coverage)
{
	static const struct column columns[] = { { NULL }, { NULL }, { NULL, COLUMN_WRAP } };
	struct table table = TABLE(columns);
	struct phrase full = { "" };
	const json_t *item;
	const char *name;
	bool gaps;

	json_object_foreach(coverage, name, item) {
		if (field_is(item, "state", "full")) {
			phrase_add(&full, "%s", format_keyword(name).text);
			continue;
		}
		table_add_text(&table, format_keyword(name).text);
		table_add(&table, STYLE_WARNING, "%s",
			  field_is(item, "state", "none") ? _("not covered") : _("partial"));
		table_add_text(&table, json_text(item, "reason"));
	}
	gaps = table.cell_count > 0;
	heading_print(stdout, _("Coverage"));
	table_flush(&table, stdout, 2);
	if (full.text[0])
		paragraph_print(stdout, "  ", STYLE_PLAIN, _("Full: %s.%s"), full.text,
				gaps ? _(" For fixes: accelwardctl doctor") : "");
}

static void print_open_incidents(const json_t *open)
{
	const json_t *listed = json_object_get(open, "incidents");
	struct phrase ids = { "" };

	for (size_t i = 0; i < MIN(json_array_size(listed), OPEN_NAMED); i++)
		phrase_add(&ids, "%lld", field_integer(json_array_get(listed, i), "id"));
	if (field_integer(open, "count") > OPEN_NAMED)
		STR_ADD(ids.text, _(" and %lld more"), field_integer(open, "count") - OPEN_NAMED);
	if (!ids.text[0])
		return;
	putchar('\n');
	paragraph_print(stdout, "", STYLE_WARNING,
			_("Open incidents: %s. To list them: accelwardctl incidents --open"),
			ids.text);
}

static void print_host(const json_t *status)
{
	AUTO_JSON json_t *recent = NULL;

	overview_print(stdout, status, false);
	users_print(stdout, status, HOLDERS_COMMAND);
	if (field_is_true(status, "running"))
		print_coverage(json_object_get(status, "coverage"));
	print_open_incidents(json_object_get(status, "open_incidents"));
	/* The history is on a disk, which may be the thing that hangs. */
	(void)fflush(stdout);
	recent = view_recent_incidents(RECENT_SHOWN);
	recent_print(stdout, recent);
}

static void print_card(const json_t *status, const json_t *card)
{
	overview_print(stdout, status, false);
	users_print(stdout, status, HOLDERS_SPARK);
	jobs_print(stdout, json_object_get(card, "holders"));
	card_charts_print(stdout, card, _("The last minutes"),
			  field_is_true(status, "running") ? _("now") : _("last reading"));
	heading_print(stdout, _("Details"));
	card_facts_print(stdout, card, NULL);
}

static int run(char **operands, bool json)
{
	AUTO_STATUS struct host_status status = view_status();
	const struct card_status *card = operands[0] ? card_pick(&status.cards, operands[0]) : NULL;
	int result = EXIT_SUCCESS;

	if (!status.json || (operands[0] && !card))
		return EXIT_ERROR;
	if (card)
		json_object_set_new(status.json, "cards", json_pack("[O]", card->json));
	if (json)
		result = command_print_json(status.json);
	else if (card)
		print_card(status.json, card->json);
	else
		print_host(status.json);
	return view_exit_status(&status, result);
}

const struct command status_command = {
	.name = "status",
	.arguments = "[--json] [CARD]",
	.summary = _("Show each card's state and readings, and who holds its memory"),
	.help = _("With a CARD, also shows its versions, link and last minutes. Only root sees\n"
		  "command lines. Exits 2 when the daemon is not running.\n\n"
		  "Options:\n"
		  "  --json  print JSON\n\n"
		  "Examples:\n") "  accelwardctl status\n"
				 "  accelwardctl status npu6\n"
				 "  accelwardctl status --json | jq '.cards[] | select(.state != "
				 "\"ok\")'\n",
	.most_operands = 1,
	.run = run,
};
