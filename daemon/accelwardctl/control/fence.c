// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl fence and clear: through the daemon, or through the module when it is alone. */
#include <fcntl.h>

#include "accelwardctl/capture.h"
#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/control_socket.h"
#include "base/file.h"
#include "base/loop.h"
#include "host/pci/pci.h"
#include "vendor/inspect/inspect.h"
#include "vendor/vendor.h"

#define MODULE_WAIT_MS 3000
#define MODULE_POLL_MS 50

static const char *reason;
static bool force;

static int write_fenced(const char *device, bool fence)
{
	AUTO_CLOSE int fd = open(PATH(MODULE_FOLDER "/cards/%s/fenced", device),
				 O_WRONLY | O_CLOEXEC | O_NOFOLLOW);

	return fd < 0 ? -errno : fd_write_all(fd, fence ? "1\n" : "0\n", 2);
}

static bool has_settled(struct card_status *card, bool fence)
{
	return module_read_card(card) && card->fenced == fence && (fence || !card->latched);
}

static int print_health(FILE *out, const void *request)
{
	struct health_report report = health_check(request);

	return fwrite(&report, sizeof(report), 1, out) == 1 ? 0 : -EIO;
}

/* A card that is not on the bus is left for the module to refuse. */
static struct health_report check_health(bdf_t device)
{
	static struct probe_card cards[CARDS_MAX];
	static struct probe_request request;
	struct card_place places[CARDS_MAX];
	struct health_report report = { HEALTH_NOT_ASKED, .why = _("it is not on the bus") };
	enum aw_vendor vendor = AW_VENDOR_UNKNOWN;
	int count = view_places(places), error;
	struct bytes answer = { 0 };
	struct config config = view_config();

	for (int i = 0; i < count; i++) {
		cards[i] = (struct probe_card){ places[i], true };
		vendor = places[i].device == device ? places[i].vendor : vendor;
	}
	if (!survey_request(&(struct inspection){ &config, cards, count }, vendor, &request))
		return report;
	while (request.cards[request.card].place.device != device)
		request.card++;
	error = loop_init()
			?: capture(print_health, &request,
				   HEALTH_CHECK_DEADLINES * config.helper_deadline_ms, &answer);
	if (error || !health_report_read(answer.data, answer.size, &report))
		report = health_report_of_error(error);
	free(answer.data);
	return report;
}

/* The module shows a failed card as not fenced while it may not touch it. */
static bool is_untouchable(struct card_status *card)
{
	struct config config = view_config();

	return module_read_card(card) && card->state == AW_STATE_FAILED && !card->fenced &&
	       config.mode == AW_MODE_CONTAIN && !pci_may_ask_card(config.poll_card);
}

static bool passes_check(struct card_status *card, struct phrase *message)
{
	struct health_report report = { HEALTH_BAD, .why = NOT_REACHED };

	if (!is_untouchable(card))
		report = check_health(card->device);
	if (report.health == HEALTH_NOT_ASKED && card->has_lost_chip)
		report = (struct health_report){ HEALTH_BAD, .why = DEAD_CHIP_NOT_ASKED };
	if (!health_passes(&report))
		STR_ADD(message->text,
			_(" It is unchanged: %s.%s To clear it all the same, add --force."),
			report.why,
			report.need == NEED_POWER_CYCLE ? _(" Only a power cycle can help.") : "");
	else
		STR_ADD(message->text, _(" Its health check found this: %s."), report.why);
	return health_passes(&report);
}

static int ask_module(struct card_status *card, const char *device, bool fence, json_t **ret)
{
	struct phrase message = { "" }, remark = { "" };
	int error = access(PATH(MODULE_FOLDER "/cards/%s/fenced", device), W_OK) < 0 ? -errno : 0;
	bool ok = !error && (fence || force || passes_check(card, &remark));

	error = ok ? write_fenced(device, fence) : error;
	if (error < 0)
		return error;
	for (int waited = 0; !has_settled(card, fence) && ok && waited < MODULE_WAIT_MS;
	     waited += MODULE_POLL_MS)
		usleep(MODULE_POLL_MS * 1000);
	if (ok && !fence && card->latched)
		STR_ADD(remark.text,
			_(" It does not check out: reset it with the vendor's tool, or "
			  "power cycle the host."));
	ok = ok && has_settled(card, fence);
	if (ok && force)
		STR_ADD(remark.text, _(" Its health was not checked: try a job on it."));
	STR_ADD(message.text,
		card->fenced ? _("%s is fenced, and its state is %s.")
			     : _("%s is not fenced, and its state is %s."),
		device, field_keyword(card->json, "state").text);
	STR_ADD(message.text, "%s%s", remark.text,
		!ok	 ? _(" The daemon is not running.")
		: reason ? _(" The daemon is not running: this outlives a reboot only once it has "
			     "started, and the reason is not kept.")
			 : _(" The daemon is not running: this outlives a reboot only once it has "
			     "started."));
	*ret = json_pack("{sbsssssssb}", "ok", ok, "message", message.text, "device", device,
			 "state", json_text(card->json, "state"), "fenced", card->fenced);
	return *ret ? 0 : -ENOMEM;
}

static int fail(bool fence, const char *device, int error)
{
	struct phrase cannot =
		phrase_of(fence ? _("cannot fence %s") : _("cannot clear %s"), device);

	if (error == -EACCES || (error == -EPERM && geteuid() != 0))
		return command_fail(
			fence ? _("only root may fence a card: sudo accelwardctl fence %s")
			      : _("only root may clear a card: sudo accelwardctl clear %s"),
			device);
	if (error == -ENOENT)
		return command_fail(module_is_loaded()
					    ? _("%s: the daemon is not running, and the module "
						"does not know this card; start them with: %s")
					    : _("%s: the daemon is not running, and the module is "
						"not loaded; start them with: %s"),
				    cannot.text, START_DAEMON);
	if (error == -ETIMEDOUT || error == -ECONNRESET)
		return command_fail(fence ? _("the daemon did not answer, and may yet fence %s; "
					      "see accelwardctl status")
					  : _("the daemon did not answer, and may yet clear %s; "
					      "see accelwardctl status"),
				    device);
	return command_fail(_("%s: %s"), cannot.text, strerror(-error));
}

static int change(const char *name, bool fence, bool json)
{
	const char *verb = fence ? "fence" : "clear";
	AUTO_STATUS struct host_status status = view_status();
	struct card_status *card = card_pick_to_act(&status.cards, verb, name);
	AUTO_JSON json_t *request = json_pack("{ss}", "command", verb);
	AUTO_JSON json_t *answer = NULL;
	struct strbuf device;
	int error;

	if (!card)
		return EXIT_ERROR;
	device = format_bdf(card->device);
	json_put_text(request, "device", device.text);
	json_put_text(request, "reason", reason);
	if (force)
		json_object_set_new(request, "force", json_true());
	error = fence ? control_call(request, &answer)
		      : control_call_within(request, CLEAR_SECONDS_MAX + 5, &answer);
	if (error == -ENOENT || error == -ECONNREFUSED)
		error = ask_module(card, device.text, fence, &answer);
	return error < 0 ? fail(fence, device.text, error) : command_print_answer(answer, json);
}

static int run_fence(char **operands, bool json)
{
	if (reason && strlen(reason) > FENCE_REASON_MAX)
		return command_fail(_("the reason is too long: it may have %d bytes"),
				    FENCE_REASON_MAX);
	return change(operands[0], true, json);
}

static int run_clear(char **operands, bool json)
{
	return change(operands[0], false, json);
}

#define CARD_HELP                                                                           \
	_("CARD is an address (0000:01:00.0 or 01:00.0) or a vendor's name (npu6, dcu0).\n" \
	  "Among several DCUs, a name is taken only if hy-smi --showbus confirms it.\n"     \
	  "Needs root. With the daemon stopped, the request goes to the module.\n\n"        \
	  "Options:\n"                                                                      \
	  "  --json         print JSON\n")

const struct command fence_command = {
	.name = "fence",
	.arguments = "[--reason TEXT] [--json] CARD",
	.summary = _("Cut a card off from the host's memory and interrupts"),
	.help = _(
		"Turns off the card's DMA and interrupts, and keeps them off until clear, after a\n"
		"reboot too. It is an incident, and is alerted. Jobs on the card, on both chips of "
		"a\n"
		"Duo, stop making progress. It acts in observe mode too.\n\n") CARD_HELP
		_("  --reason TEXT  why, for the incident and the status\n\n"
		  "Examples:\n") "  sudo accelwardctl fence 01:00.0\n"
				 "  sudo accelwardctl fence --reason \"wrong results\" npu6\n",
	.flags = { { "reason", .value = &reason } },
	.most_operands = 1,
	.run = run_fence,
};

const struct command clear_command = {
	.name = "clear",
	.arguments = "[--force] [--json] CARD",
	.summary = _("Lift a card's fence, and return it to ok if it checks out"),
	.help = _("Runs the health check. If the card fails that, it stays as it was, and the "
		  "command\n"
		  "exits 2 and says why. On a card in service, it accepts a link that has always "
		  "been\n"
		  "narrow or slow.\n\n")
		CARD_HELP _("  --force        leave out the health check, and accept any link\n\n"
			    "Examples:\n") "  sudo accelwardctl clear 01:00.0\n"
					   "  sudo accelwardctl clear --force npu6\n",
	.flags = { { "force", .set = &force } },
	.most_operands = 1,
	.run = run_clear,
};
