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

/* The daemon's word, or while it is down the file's. NULL when maintenance is off. */
static json_t *current_window(void)
{
	AUTO_STATUS struct host_status status = view_status();
	struct maintenance stored;

	if (status.running)
		return json_incref(json_object_get(status.json, "maintenance"));
	return maintenance_load(&stored) == 0 && maintenance_left_ms(&stored, clock_wall_ms()) > 0
		       ? maintenance_json(&stored)
		       : NULL;
}

static void add_window(json_t *answer, json_t *window)
{
	json_object_set_new(answer, "on", json_boolean(window));
	if (window)
		json_object_update(answer, window);
}

static int show(bool json)
{
	AUTO_JSON json_t *window = current_window();
	AUTO_JSON json_t *answer = json_object();

	add_window(answer, window);
	if (json)
		return command_print_json(answer);
	if (window)
		maintenance_print(stdout, window);
	else
		paragraph_print(stdout, "", STYLE_PLAIN, _("Maintenance is off."));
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
static int change(const struct maintenance *window, bool json)
{
	AUTO_JSON json_t *object = window ? maintenance_json(window) : NULL;
	AUTO_JSON json_t *request = json_pack("{ss}", "command", "maintenance");
	AUTO_JSON json_t *answer = NULL;
	int error, stored = window ? maintenance_save(window) : maintenance_remove();

	if (object)
		json_object_set(request, "window", object);
	error = stored == -EACCES ? stored : control_call(request, &answer);
	if (error == -EACCES)
		return command_fail(_("only root may turn maintenance %s: use sudo"),
				    window ? "on" : "off");
	if (error == -ENOENT || error == -ECONNREFUSED) {
		if (stored < 0)
			return command_fail(_("nothing has changed: %s: %s"), MAINTENANCE_PATH,
					    strerror(-stored));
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
				    MAINTENANCE_PATH, strerror(-stored));
	return error;
}

static const char *length, *reason;

static int run(char **operands, bool json)
{
	const char *verb = operands[0] ?: "";
	struct maintenance window = { clock_wall_ms() };
	char why[200];
	int64_t length_ms;

	if (!str_equal(verb, "on")) {
		if (operands[0] && !str_equal(verb, "off"))
			return command_fail(_("maintenance takes on or off, not \"%s\""), verb);
		if (length || reason)
			return command_fail(_("--for and --reason go with maintenance on"));
		return operands[0] ? change(NULL, json) : show(json);
	}
	if (duration_read(length ?: DEFAULT_LENGTH, SHORTEST, LONGEST, &length_ms, why,
			  sizeof(why)) < 0)
		return command_fail("--for: %s", why);
	if (reason && strlen(reason) >= sizeof(window.reason))
		return command_fail(_("--reason: longer than %zu bytes"),
				    sizeof(window.reason) - 1);
	window.until_ms = window.since_ms + length_ms;
	STR_SET(window.reason, reason ?: "");
	str_clean(window.reason);
	return change(&window, json);
}

const struct command maintenance_command = {
	.name = "maintenance",
	.arguments = "[--for TIME] [--reason TEXT] [--json] [on|off]",
	.summary = _("Suspend all action for a while, as for a driver or firmware update"),
	.help = _(
		"While it is on, the daemon holds no vendor's library or device open, and fences,\n"
		"signals, resets and reboots nothing. Faults are recorded at a low priority. It\n"
		"outlasts a reboot, and ends by itself. With no argument, shows whether it is "
		"on.\n\n"
		"Options:\n"
		"  --for TIME     how long, from 1s to 7d; the default is 1h\n"
		"  --reason TEXT  shown in the status\n"
		"  --json         print JSON\n\n"
		"Examples:\n") "  sudo accelwardctl maintenance on --for 2h --reason 'firmware "
			       "update'\n"
			       "  sudo accelwardctl maintenance off\n",
	.flags = { { "for", .value = &length }, { "reason", .value = &reason } },
	.most_operands = 1,
	.run = run,
};
