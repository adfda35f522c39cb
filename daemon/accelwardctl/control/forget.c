// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl forget */

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/control_socket.h"
#include "store/store.h"
#include "watchdog/watchdog.h"

/* One that is kept now, or that the daemon's next start would arm. */
static bool has_watchdog(void)
{
	struct config config = view_config();
	struct pingers pingers = pingers_find();
	struct watchdog_plan plan = watchdog_plan(&config, &pingers);

	return (pingers.armed && pingers.alive > 0) || plan.foreign || plan.arm;
}

static int forget_without_daemon(const char *name, json_t **ret)
{
	struct phrase message = { "" };
	struct expected expected;
	int error = expected_load(&expected);
	bool present = (str_equal(name, "module") && module_is_loaded()) ||
		       (str_equal(name, "watchdog") && has_watchdog());
	bool found = !error && !present && expected_forget(&expected, name);

	if (found) {
		error = expected_save(&expected);
		STR_ADD(message.text, _("The host is no longer expected to have: %s."), name);
	} else if (str_equal(name, "history")) {
		STR_ADD(message.text, _("That needs the daemon; start it with: %s"), START_DAEMON);
	} else {
		STR_SET(message.text, _("That is not missing, so there is nothing to forget."));
	}
	*ret = json_pack("{sbss}", "ok", found, "message", message.text);
	return error;
}

static int forget(const char *name, bool json)
{
	AUTO_JSON json_t *request = json_pack("{ssss}", "command", "forget", "name", name);
	AUTO_JSON json_t *answer = NULL;
	int error = control_call(request, &answer);

	if (error == -ENOENT || error == -ECONNREFUSED)
		error = forget_without_daemon(name, &answer);
	if (error == -EACCES)
		return command_fail(_("only root may do that: sudo accelwardctl forget %s"), name);
	if (error < 0)
		return command_fail(_("cannot forget %s: %s"), name, strerror(-error));
	return command_print_answer(answer, json);
}

static int forget_card(const char *name, bool json)
{
	AUTO_STATUS struct host_status status = view_status();
	const struct card_status *card;

	if (status.missing.count == 0)
		return command_fail(_("no card is missing, so there is none to forget"));
	card = card_pick_missing(&status, name);
	return card ? forget(format_bdf(card->device).text, json) : EXIT_ERROR;
}

static int run(char **operands, bool json)
{
	if (!operands[0])
		return command_fail(
			_("name what to forget; accelwardctl status lists what is missing"));
	return str_list_has("module, watchdog, history", operands[0])
		       ? forget(operands[0], json)
		       : forget_card(operands[0], json);
}

const struct command forget_command = {
	.name = "forget",
	.arguments = "[--json] CARD|module|watchdog|history",
	.summary = _("Stop expecting a card, the module or a watchdog that is gone"),
	.help = _(
		"A card that the host had is critical while it is missing, and so long as the\n"
		"module or a watchdog is gone there is a warning. This ends that, until the thing\n"
		"has been there again. With history, it ends the warning of lines in the history\n"
		"that cannot be read. It deletes no incident. Needs root.\n\n"
		"Options:\n"
		"  --json  print JSON\n\n"
		"Examples:\n") "  sudo accelwardctl forget 01:00.0\n"
			       "  sudo accelwardctl forget module\n",
	.most_operands = 1,
	.run = run,
};
