// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl ack */
#include <pwd.h>

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/control_socket.h"

static const char *reason;

/* The daemon finds the uid itself. It cannot look up the name, since that may need the network. */
static void add_name(json_t *request)
{
	struct caller caller = caller_of(getpid(), geteuid());
	const struct passwd *user = getpwuid(caller.uid);
	char name[sizeof(((struct ack *)NULL)->user)];

	json_put_number(request, "uid", caller.uid);
	STR_SET(name, user ? user->pw_name : "");
	json_put_text(request, "user", str_clean(name));
	STR_SET(name, getenv("SUDO_USER") ?: "");
	json_put_text(request, "sudo_user", str_clean(name));
}

static int fail(int error)
{
	if (error == -EACCES)
		return command_fail(_("only root may acknowledge an incident: use sudo"));
	if (error == -ENOENT || error == -ECONNREFUSED)
		return command_fail(_("an ack needs the daemon; start it with: %s"), START_DAEMON);
	return command_fail(_("the daemon did not answer: %s"), strerror(-error));
}

static int run(char **operands, bool json)
{
	AUTO_JSON json_t *request = json_pack("{sss[]}", "command", "ack", "ids");
	AUTO_JSON json_t *answer = NULL;
	char text[ACK_REASON_MAX + 1];
	uint64_t id;
	int error;

	if (!operands[0])
		return command_fail(
			_("name an incident; accelwardctl incidents --open lists them"));
	if (reason && strlen(reason) > ACK_REASON_MAX)
		return command_fail(_("the reason is too long: it may have %d bytes"),
				    ACK_REASON_MAX);
	for (; *operands; operands++) {
		if (str_to_u64(*operands, 10, &id) < 0 || id > INT64_MAX)
			return command_fail(_("\"%s\" is not an incident's number; accelwardctl "
					      "incidents lists them"),
					    *operands);
		json_array_append_new(json_object_get(request, "ids"),
				      json_integer((json_int_t)id));
	}
	STR_SET(text, reason ?: "");
	json_put_text(request, "reason", str_clean(text));
	add_name(request);
	error = control_call(request, &answer);
	return error < 0 ? fail(error) : command_print_answer(answer, json);
}

const struct command ack_command = {
	.name = "ack",
	.arguments = "[--reason TEXT] [--json] ID...",
	.summary = _("Close open incidents, and record who did and why"),
	.help = _("Closes each incident and its side effects. It puts no card back in service. An\n"
		  "incident that gets worse opens again. The user on record is the one who logged\n"
		  "in, also behind sudo. Needs root, and the daemon.\n\n"
		  "Options:\n"
		  "  --reason TEXT  why, in up to 200 bytes; every user of the host can read it\n"
		  "  --json         print JSON\n\n"
		  "Examples:\n") "  sudo accelwardctl ack 7 --reason 'ticket 4711, card on order'\n"
				 "  sudo accelwardctl ack 8 9\n",
	.flags = { { "reason", .value = &reason } },
	.most_operands = UNRESOLVED_MAX,
	.run = run,
};
