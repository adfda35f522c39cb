// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl drill: has the daemon rehearse an alert, and shows what each hook made of it. */

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/control_socket.h"

static int add_severity(json_t *request, const char *name)
{
	enum priority priority = priority_of_name(name);

	json_put_number(request, "severity", priority - PRIORITY_CRITICAL);
	return str_equal(name, priority_name(priority))
		       ? 0
		       : command_fail(
				 _("\"%s\" is not one of critical, error, warning, notice, info"),
				 name);
}

static int fail(int error)
{
	if (error == -EACCES)
		return command_fail(_("only root may run a drill: sudo accelwardctl drill"));
	if (error == -ENOENT || error == -ECONNREFUSED)
		return command_fail(_("a drill needs the daemon; start it with: %s"), START_DAEMON);
	return command_fail(_("the daemon did not answer: %s"), strerror(-error));
}

static struct phrase result_of(const json_t *hook)
{
	/* Not the state of that name. */
	if (field_is(hook, "result", "failed"))
		return phrase_of(_("Hook %s: failed"), json_text(hook, "name"));
	return phrase_of(_("Hook %s: %s"), json_text(hook, "name"),
			 field_keyword(hook, "result").text);
}

static void print_hooks(const json_t *answer)
{
	const json_t *hook;
	size_t i;

	json_array_foreach(json_object_get(answer, "hooks"), i, hook)
		lines_print(stdout, "%s%s%s\n", result_of(hook).text,
			    json_text(hook, "detail")[0] ? _(", ") : "", json_text(hook, "detail"));
	(void)fflush(stdout);
}

static const char *severity;

static int run(char **operands, bool json)
{
	AUTO_JSON json_t *request = json_pack("{ss}", "command", "drill");
	AUTO_STATUS struct host_status status = view_status();
	AUTO_JSON json_t *answer = NULL;
	const struct card_status *card = status.cards.count ? status.cards.at : NULL;
	int error;

	if (severity && add_severity(request, severity) != 0)
		return EXIT_ERROR;
	if (operands[0] && !(card = card_pick(&status.cards, operands[0])))
		return EXIT_ERROR;
	json_put_text(request, "device", format_bdf(card ? card->device : BDF_NONE).text);
	/* A daemon that is frozen gets the usual patience. */
	error = status.running ? control_call_within(request, DRILL_SECONDS_MAX, &answer)
			       : control_call(request, &answer);
	if (error < 0)
		return fail(error);
	if (!json)
		print_hooks(answer);
	return command_print_answer(answer, json);
}

const struct command drill_command = {
	.name = "drill",
	.arguments = "[--json] [--severity LEVEL] [CARD]",
	.summary = _("Send a rehearsal through the journal and the hooks"),
	.help = _(
		"Raises an alert that is marked as a drill, waits for each hook's first run, and\n"
		"exits 2 if one fails. It touches no card or process. The alert names CARD, or\n"
		"the first card. Needs root.\n\n"
		"Options:\n"
		"  --severity LEVEL  critical, error, warning, notice or info. The default is\n"
		"                    severity under [hooks]. The hooks run at every level.\n"
		"  --json            print JSON\n\n"
		"Examples:\n") "  sudo accelwardctl drill\n"
			       "  sudo accelwardctl drill --severity critical npu6\n",
	.flags = { { "severity", .value = &severity } },
	.most_operands = 1,
	.run = run,
};
