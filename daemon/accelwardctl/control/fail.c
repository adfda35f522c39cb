// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl fail */

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/control_socket.h"

static const char *reason;

static int refuse(const char *device, int error)
{
	if (error == -EACCES || error == -EPERM)
		return command_fail(_("only root may fail a card: sudo accelwardctl fail %s"),
				    device);
	if (error == -ENOENT || error == -ECONNREFUSED)
		return command_fail(
			_("cannot fail %s: the daemon is not running, and only it knows "
			  "who uses the card; start it with: %s"),
			device, START_DAEMON);
	if (error == -ETIMEDOUT || error == -ECONNRESET)
		return command_fail(_("the daemon did not answer, and may yet fail %s; see "
				      "accelwardctl status"),
				    device);
	return command_fail(_("cannot fail %s: %s"), device, strerror(-error));
}

static int run(char **operands, bool json)
{
	AUTO_STATUS struct host_status status = view_status();
	const struct card_status *card = card_pick_to_act(&status.cards, "fail", operands[0]);
	struct strbuf device = format_bdf(card ? card->device : BDF_NONE);
	AUTO_JSON json_t *request = json_pack("{ssss}", "command", "fail", "device", device.text);
	AUTO_JSON json_t *answer = NULL;
	int error;

	if (!card)
		return EXIT_ERROR;
	if (reason && strlen(reason) > FENCE_REASON_MAX)
		return command_fail(_("the reason is too long: it may have %d bytes"),
				    FENCE_REASON_MAX);
	json_put_text(request, "reason", reason);
	error = control_call(request, &answer);
	return error < 0 ? refuse(device.text, error) : command_print_answer(answer, json);
}

const struct command fail_command = {
	.name = "fail",
	.arguments = "[--reason TEXT] [--json] CARD",
	.summary = _("Treat a card as failed: fence it, and end its holders"),
	.help = _(
		"For a card that hangs and reports nothing. It is contained as after a fatal "
		"error: the\n"
		"jobs on both chips of a Duo get SIGTERM, and then SIGKILL. It stays failed until "
		"reset\n"
		"or clear. Needs root and the daemon, in contain mode and outside maintenance.\n"
		"Among several DCUs, a name is taken only if hy-smi --showbus confirms it.\n\n"
		"Options:\n"
		"  --reason TEXT  why, for the incident and the status\n"
		"  --json         print JSON\n\n"
		"Examples:\n") "  sudo accelwardctl fail 01:00.0\n"
			       "  sudo accelwardctl fail --reason \"every request times out\" "
			       "npu6\n",
	.flags = { { "reason", .value = &reason } },
	.most_operands = 1,
	.run = run,
};
