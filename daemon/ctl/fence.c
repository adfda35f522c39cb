// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl fence and clear: through the daemon, or through the module when it is alone. */
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "ctl/command.h"
#include "ctl/view.h"
#include "report/text_field.h"
#include "store/control.h"

#define MODULE_WAIT_MS 3000
#define MODULE_POLL_MS 50

static int write_fenced(const char *device, bool fence)
{
	AUTO_CLOSE int fd = open(PATH(MODULE_FOLDER "/cards/%s/fenced", device),
				 O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

	return fd < 0 ? -errno : fd_write_all(fd, fence ? "1\n" : "0\n", 2);
}

static bool is_latched(const json_t *card)
{
	return field_is(card, "state", "failed") || field_is(card, "state", "lost");
}

static bool has_settled(json_t *answer, bool fence)
{
	return module_read_card(answer) && field_is_true(answer, "fenced") == fence &&
	       (fence || !is_latched(answer));
}

static int ask_module(const char *device, bool fence, json_t **ret)
{
	struct phrase message = { "" };
	int error = write_fenced(device, fence);
	json_t *answer;
	bool ok;

	if (error < 0)
		return error;
	answer = json_pack("{ss}", "device", device);
	for (int waited = 0; !(ok = has_settled(answer, fence)) && waited < MODULE_WAIT_MS;
	     waited += MODULE_POLL_MS)
		usleep(MODULE_POLL_MS * 1000);
	phrase_add(&message, "%s is %s, and its state is %s.", device,
		   field_is_true(answer, "fenced") ? "fenced" : "not fenced",
		   json_text(answer, "state"));
	if (!fence && is_latched(answer))
		STR_ADD(message.text, " It does not check out: reset it with the vendor's tool, or "
				      "power cycle the host.");
	STR_ADD(message.text, " The daemon is not running, so the request went to the module.");
	*ret = json_pack("{sbsssssssb}", "ok", ok, "message", message.text, "device", device,
			 "state", json_text(answer, "state"), "fenced",
			 field_is_true(answer, "fenced"));
	json_decref(answer);
	return *ret ? 0 : -ENOMEM;
}

static int fail(const char *verb, const char *device, int error)
{
	if (error == -EACCES || (error == -EPERM && geteuid() != 0))
		return command_fail("only root may %s a card: sudo accelwardctl %s %s", verb, verb,
				    device);
	if (error == -ENOENT)
		return command_fail("cannot %s %s: the daemon is not running, and the module %s; "
				    "start them with: " START_DAEMON,
				    verb, device,
				    module_is_loaded() ? "does not know this card"
						       : "is not loaded");
	if (error == -ETIMEDOUT || error == -ECONNRESET)
		return command_fail(
			"the daemon did not answer, and may yet %s %s; see accelwardctl status",
			verb, device);
	return command_fail("cannot %s %s: %s", verb, device, strerror(-error));
}

static int change(const char *verb, const char *device, bool json)
{
	AUTO_JSON json_t *request = json_pack("{ssss}", "command", verb, "device", device);
	AUTO_JSON json_t *answer = NULL;
	int error = control_call(request, &answer);

	if (error == -ENOENT || error == -ECONNREFUSED)
		error = ask_module(device, str_equal(verb, "fence"), &answer);
	if (error < 0)
		return fail(verb, device, error);
	return command_print_answer(answer, json);
}

static int run(int argc, char **argv)
{
	bool json = false;
	const struct flag flags[] = { { "json", .set = &json }, { NULL } };
	int first = command_parse(argc, argv, flags, 1);
	AUTO_JSON json_t *status = NULL;
	const json_t *card;

	if (first < 0)
		return EXIT_ERROR;
	if (!argv[first])
		return command_fail("name the card to %s; accelwardctl status lists them", argv[0]);
	status = view_status();
	card = card_pick(json_object_get(status, "cards"), argv[first]);
	if (!card)
		return EXIT_ERROR;
	return change(argv[0], bdf_word(bdf_parse(json_text(card, "device"))).text, json);
}

#define CARD_HELP                                                                         \
	"CARD is an address (0000:01:00.0 or 01:00.0) or a vendor's name (npu6, dcu0).\n" \
	"Needs root. With the daemon stopped, the request goes to the module.\n\n"        \
	"Options:\n"                                                                      \
	"  --json  print JSON\n\n"

const struct command fence_command = {
	.name = "fence",
	.arguments = "[--json] CARD",
	.summary = "Cut a card off from the host's memory and interrupts",
	.help = "Turns off the card's DMA and interrupts, and keeps them off until clear. Jobs on\n"
		"the card, on both chips of a Duo, stop making progress. It acts in observe mode "
		"too.\n\n" CARD_HELP "Examples:\n"
		"  sudo accelwardctl fence 01:00.0\n"
		"  sudo accelwardctl fence dcu0\n",
	.run = run,
};

const struct command clear_command = {
	.name = "clear",
	.arguments = "[--json] CARD",
	.summary = "Lift a card's fence, and return it to ok if it checks out",
	.help = "Exits 2, and says what is still needed, when the card does not check "
		"out.\n\n" CARD_HELP "Examples:\n"
		"  sudo accelwardctl clear 01:00.0\n"
		"  sudo accelwardctl clear npu6\n",
	.run = run,
};
