// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl reset */

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/control_socket.h"

/* Each step has a deadline of its own in the daemon. */
#define PATIENCE_S (4 * 3600)

static int fail(const char *device, int error)
{
	if (error == -EACCES || error == -EPERM)
		return command_fail(_("only root may reset a card: sudo accelwardctl reset %s"),
				    device);
	if (error == -ENOENT || error == -ECONNREFUSED)
		return command_fail(
			_("cannot reset %s: the daemon is not running, and only it knows "
			  "who uses the card; start it with: %s"),
			device, START_DAEMON);
	if (error == -ETIMEDOUT || error == -ECONNRESET)
		return command_fail(_("the daemon did not answer, and a reset of %s may be under "
				      "way; see accelwardctl status"),
				    device);
	return command_fail(_("cannot reset %s: %s"), device, strerror(-error));
}

static bool force;

static int run(char **operands, bool json)
{
	AUTO_STATUS struct host_status status = view_status();
	const struct card_status *card = card_pick_to_act(&status.cards, "reset", operands[0]);
	struct strbuf device = format_bdf(card ? card->device : BDF_NONE);
	AUTO_JSON json_t *request =
		json_pack("{sssssb}", "command", "reset", "device", device.text, "force", force);
	AUTO_JSON json_t *answer = NULL;
	int error;

	if (!card)
		return EXIT_ERROR;
	if (isatty(STDERR_FILENO) && geteuid() == 0 && status.running)
		lines_print(stderr, "%s\n",
			    _("Waiting for the daemon; a reset can take minutes, and goes "
			      "on if you leave."));
	error = control_call_within(request, PATIENCE_S, &answer);
	return error < 0 ? fail(device.text, error) : command_print_answer(answer, json);
}

const struct command reset_command = {
	.name = "reset",
	.arguments = "[--force] [--json] CARD",
	.summary = _("Reset a card, check its health, and put it back in service"),
	.help = _(
		"Waits until the card is in service, on probation. It ends no job, and exits 2 "
		"with\n"
		"the reason while a process has memory on either chip, if the reset would hit "
		"another\n"
		"device, if the vendor's agent manages resets, or if only a power cycle can help.\n"
		"Needs root and the daemon. It acts in observe mode too.\n"
		"Among several DCUs, a name is taken only if hy-smi --showbus confirms it.\n\n"
		"Options:\n"
		"  --force  also past the card's budget, or when its holders cannot be listed\n"
		"  --json   print JSON\n\n"
		"Examples:\n") "  sudo accelwardctl reset 01:00.0\n"
			       "  sudo accelwardctl reset --force npu6\n",
	.flags = { { "force", .set = &force } },
	.most_operands = 1,
	.run = run,
};
