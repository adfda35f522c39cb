// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl usable */
#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "output/text/text.h"
#include "store/store.h"

static void add_id(struct table *table, int id)
{
	if (id >= 0)
		table_add(table, STYLE_PLAIN, "%d", id);
	else
		table_add_text(table, "");
}

static void add_row(struct table *table, const struct usable_chip *chip)
{
	table_add_text(table, format_bdf(chip->device).text);
	table_add_text(table, chip->name);
	if (chip->usable == USABLE_YES)
		table_add(table, chip->degraded ? STYLE_WARNING : STYLE_GOOD, _("yes"));
	else if (chip->usable == USABLE_NO)
		table_add(table, STYLE_BAD, chip->returning ? _("not yet") : _("no"));
	else
		table_add(table, STYLE_WARNING, _("unknown"));
	add_id(table, chip->physical_id);
	add_id(table, chip->index);
	table_add_text(table, chip->nodes[0]);
	add_id(table, chip->job_count ?: -1);
	table_add_text(table, chip->reason);
}

static void print(const struct usable_list *list)
{
	static const struct column columns[] = {
		{ _("CARD") },
		{ _("NAME") },
		{ _("USABLE") },
		{ _("PHYSICAL ID"), COLUMN_RIGHT | COLUMN_OPTIONAL },
		{ _("INDEX"), COLUMN_RIGHT },
		{ _("NODE"), COLUMN_OPTIONAL | COLUMN_EXTRA },
		{ _("HOLDERS"), COLUMN_RIGHT | COLUMN_OPTIONAL | COLUMN_EXTRA },
		{ _("REASON"), COLUMN_OPTIONAL | COLUMN_WRAP },
	};
	struct table table = TABLE(columns);

	for (int i = 0; i < list->count; i++)
		add_row(&table, &list->chips[i]);
	table_flush(&table, stdout, 0);
	if (list->count == 0)
		paragraph_print(stdout, "", STYLE_PLAIN, _("The host has no card."));
	if (!list->current)
		paragraph_print(stdout, "", STYLE_WARNING,
				_("The daemon is not running, so no job is kept off any card."));
	else if (list->mode == AW_MODE_OBSERVE)
		paragraph_print(stdout, "", STYLE_PLAIN,
				_("The mode is observe, so no job is kept off any card."));
}

static int run(UNUSED char **operands, bool json)
{
	static struct usable_list list;
	AUTO_JSON json_t *answer = NULL;
	int error = usable_load(&list);

	if (error == -ENOENT)
		return command_fail(_("there is no list, since the daemon is not running: %s"),
				    START_DAEMON);
	if (error)
		return command_fail(_("cannot read %s: %s"), PATH(USABLE_PATH),
				    error == -EBADMSG  ? _("it is damaged")
				    : error == -EPROTO ? _("a later release wrote it")
						       : strerror(-error));
	if (json) {
		answer = usable_json(&list);
		return command_print_json(answer);
	}
	print(&list);
	return EXIT_SUCCESS;
}

const struct command usable_command = {
	.name = "usable",
	.arguments = "[--json]",
	.summary = _("List the cards that a job may be given, with their numbers"),
	.help = _("Shows each chip with the numbers that the vendors' runtimes know it by, and\n"
		  "whether it is usable: yes, no or unknown. Unknown does not mean failed.\n\n"
		  "Options:\n"
		  "  --json  print JSON\n\n"
		  "Examples:\n") "  accelwardctl usable\n"
				 "  accelwardctl usable --json\n",
	.run = run,
};
