// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl maintenance: stores the window, so that it outlasts a reboot, and tells the daemon.
 */
#include "store/store.h"

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/clock.h"
#include "base/control_socket.h"

/* The help names these three too. */
#define DEFAULT_LENGTH "1h"
#define SHORTEST "1s"
#define LONGEST "7d"

static json_t *stored_window(bdf_t device)
{
	struct maintenance stored;

	return maintenance_load(device, &stored) == 0 &&
			       maintenance_left_ms(&stored, clock_wall_ms()) > 0
		       ? maintenance_json(&stored)
		       : NULL;
}

/* These give the daemon's word, or while it is down that of the files. NULL means off. */
static json_t *host_window(const struct host_status *status)
{
	return status->running ? json_incref(json_object_get(status->json, "maintenance"))
			       : stored_window(BDF_NONE);
}

static json_t *card_windows(const struct host_status *status)
{
	bdf_t devices[CARDS_MAX];
	json_t *windows = NULL;

	if (status->running)
		return json_incref(json_object_get(status->json, "card_maintenance"));
	for (int i = 0, count = maintenance_cards(devices); i < count; i++) {
		json_t *window = stored_window(devices[i]);

		if (window && !windows)
			windows = json_array();
		json_array_append_new(windows, window);
	}
	return windows;
}

static void add_window(json_t *answer, json_t *window)
{
	json_object_set_new(answer, "on", json_boolean(window));
	if (window)
		json_object_update(answer, window);
}

static int show(bool json)
{
	AUTO_STATUS struct host_status status = view_status();
	AUTO_JSON json_t *window = host_window(&status);
	AUTO_JSON json_t *cards = card_windows(&status);
	AUTO_JSON json_t *answer = json_object();

	add_window(answer, window);
	if (cards)
		json_object_set(answer, "cards", cards);
	if (json)
		return command_print_json(answer);
	if (window)
		maintenance_print(stdout, window);
	else if (!cards)
		paragraph_print(stdout, "", STYLE_PLAIN, _("Maintenance is off."));
	card_maintenance_print(stdout, cards);
	return EXIT_SUCCESS;
}

static json_t *answer_without_daemon(bool on)
{
	struct phrase message = phrase_of(
		on ? _("Maintenance is on from the daemon's next start; it is not running.")
		   : _("Maintenance is off from the daemon's next start; it is not running."));

	if (module_is_loaded())
		STR_ADD(message.text, _(" Until then the module keeps the mode that it has."));
	return json_pack("{sbss}", "ok", true, "message", message.text);
}

/* A NULL window ends it. A disk that fails must not keep the daemon from hearing of it. */
static int change(bdf_t device, const struct maintenance *window, bool json)
{
	AUTO_JSON json_t *object = window ? maintenance_json(window) : NULL;
	AUTO_JSON json_t *request = json_pack(
		"{ss}", "command", device == BDF_NONE ? "maintenance" : "card-maintenance");
	AUTO_JSON json_t *answer = NULL;
	int error, stored = window ? maintenance_save(window) : maintenance_remove(device);

	if (object)
		json_object_set(request, "window", object);
	if (device != BDF_NONE)
		json_put_text(request, "device", format_bdf(device).text);
	error = stored == -EACCES ? stored : control_call(request, &answer);
	if (error == -EACCES)
		return command_fail(_("only root may turn maintenance %s: use sudo"),
				    window ? "on" : "off");
	if (error == -ENOENT || error == -ECONNREFUSED) {
		if (stored < 0)
			return command_fail(_("nothing has changed: %s: %s"),
					    maintenance_path(device).text, strerror(-stored));
		answer = answer_without_daemon(window);
	} else if (error < 0) {
		return command_fail(
			_("the daemon did not answer (%s); see accelwardctl maintenance"),
			strerror(-error));
	}
	add_window(answer, object);
	error = command_print_answer(answer, json);
	if (stored < 0)
		return command_fail(_("that holds only until the daemon restarts: %s: %s"),
				    maintenance_path(device).text, strerror(-stored));
	return error;
}

/* A card in maintenance may have been taken out. Prints an error and returns BDF_NONE. */
static bdf_t pick(const char *name)
{
	AUTO_STATUS struct host_status status = view_status();
	bdf_t device = bdf_parse(name);
	const struct card_status *card;

	if (device != BDF_NONE &&
	    (card_find(&status.missing, device) || file_exists(maintenance_path(device).text)))
		return device;
	card = card_pick_to_act(&status.cards, "maintenance", name);
	return card ? card->device : BDF_NONE;
}

/* Whoever ends the host's maintenance may think that every card is back. */
static int end(bdf_t device, bool json)
{
	int result = change(device, NULL, json);
	AUTO_STATUS struct host_status status = view_status();
	AUTO_JSON json_t *cards = card_windows(&status);

	if (!json)
		card_maintenance_print(stdout, cards);
	return result;
}

static const char *length, *reason;

static int run(char **operands, bool json)
{
	const char *verb = operands[0] ?: "";
	struct maintenance window = { BDF_NONE, clock_wall_ms() };
	bool on = str_equal(verb, "on");
	char why[200];
	int64_t length_ms;

	if (operands[0] && !on && !str_equal(verb, "off"))
		return command_fail(_("maintenance takes on or off, not \"%s\""), verb);
	if (!on && (length || reason))
		return command_fail(_("--for and --reason go with maintenance on"));
	if (!operands[0])
		return show(json);
	if (operands[1] && (window.device = pick(operands[1])) == BDF_NONE)
		return EXIT_ERROR;
	if (!on)
		return end(window.device, json);
	if (duration_read(length ?: DEFAULT_LENGTH, SHORTEST, LONGEST, &length_ms, why,
			  sizeof(why)) < 0)
		return command_fail("--for: %s", why);
	if (reason && strlen(reason) >= sizeof(window.reason))
		return command_fail(_("--reason: longer than %zu bytes"),
				    sizeof(window.reason) - 1);
	window.until_ms = window.since_ms + length_ms;
	STR_SET(window.reason, reason ?: "");
	str_clean(window.reason);
	return change(window.device, &window, json);
}

const struct command maintenance_command = {
	.name = "maintenance",
	.arguments = "[--for TIME] [--reason TEXT] [--json] [on|off [CARD]]",
	.summary = _("Suspend all action for a while, as for a driver or firmware update"),
	.help = _(
		"While it is on, the daemon holds no vendor's library or device open, and fences,\n"
		"signals, resets and reboots nothing. Faults are recorded at a low priority. It\n"
		"outlasts a reboot, and ends by itself. With no argument, shows whether it is "
		"on.\n\n"
		"With a CARD, only that card is left alone, and it is not offered to jobs. The\n"
		"others are still watched.\n\n"
		"Options:\n"
		"  --for TIME     how long, from 1s to 7d; the default is 1h\n"
		"  --reason TEXT  shown in the status\n"
		"  --json         print JSON\n\n"
		"Examples:\n") "  sudo accelwardctl maintenance on --for 2h --reason 'firmware "
			       "update'\n"
			       "  sudo accelwardctl maintenance off\n"
			       "  sudo accelwardctl maintenance on npu6 --reason 'fan swap'\n",
	.flags = { { "for", .value = &length }, { "reason", .value = &reason } },
	.most_operands = 2,
	.run = run,
};
