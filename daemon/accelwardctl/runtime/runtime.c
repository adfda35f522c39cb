// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl runtime: decides about one call of runc, for the wrapper. */
#include "accelwardctl/runtime/runtime.h"

#include <fcntl.h>
#include <libgen.h>

#include "accelwardctl/command.h"
#include "accelwardctl/guard/guard.h"
#include "base/clock.h"

#define DEADLINE_S 5

/* As containerd's shim makes it: runc --log BUNDLE/log.json ... VERB ... ID. */
struct runc_call {
	const char *verb, *id, *log;
	char bundle[PATH_MAX];
	enum engine engine;
};

static bool read_call(char **words, struct runc_call *ret)
{
	char log[PATH_MAX];
	const char *engine_part;

	for (; *words && **words == '-'; words++) {
		if (!words[1] || !str_list_has("--root,--log,--log-format,--criu", *words))
			continue;
		if (str_equal(*words++, "--log"))
			ret->log = *words;
	}
	if (!*words || !ret->log)
		return false;
	ret->verb = *words;
	while (words[1])
		words++;
	ret->id = *words;
	STR_SET(log, ret->log);
	STR_SET(ret->bundle, dirname(log));
	/* The bundle is .../io.containerd.runtime.VERSION/NAMESPACE/ID. Podman's is elsewhere. */
	engine_part = strstr(ret->bundle, "/io.containerd.runtime.");
	ret->engine =
		engine_part && strstr(engine_part, "/moby") ? ENGINE_DOCKER : ENGINE_CONTAINERD;
	return engine_part;
}

/* Docker appends ": unknown" to an error, which must not spoil the option that we suggest. */
static json_t *error_text(const struct guard_verdict *verdict)
{
	char last[128];

	message_word(last, sizeof(last), _("The start is refused"), verdict->language);
	return json_pack("s+++", "accelward: ", verdict->message, "\n", last);
}

/* The shim gives the user the last error in runc's log. */
static int refuse(const struct runc_call *call, const struct guard_verdict *verdict)
{
	AUTO_JSON json_t *entry =
		json_pack("{sssoss}", "level", "error", "msg", error_text(verdict), "time",
			  format_rfc3339(clock_wall_ms()).text);
	AUTO_FREE char *line = json_dumps(entry, JSON_COMPACT);
	AUTO_CLOSE int fd = open(call->log, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);

	return line && fd >= 0 && dprintf(fd, "%s\n", line) > 0 ? EXIT_CREATE_REFUSED : EXIT_ERROR;
}

static int hold(const struct runc_call *call, const struct guard_verdict *verdict)
{
	char notice[sizeof(verdict->message) + 512] = "", held[500];

	message_word(held, sizeof(held),
		     _("accelward holds this container back, and Docker will restart it when the "
		       "card is in service again."),
		     verdict->language);
	(void)snprintf(notice, sizeof(notice), "%s\n%s", held, verdict->message);
	return hold_start(call->bundle, notice) < 0 ? EXIT_ERROR : EXIT_START_HELD;
}

static int run(char **operands, UNUSED bool json)
{
	static struct guard_verdict verdict;
	struct runc_call call = { 0 };
	struct restart_policy policy;
	bool creates;

	(void)alarm(DEADLINE_S);
	if (!read_call(operands, &call) || !(wrapper_engines("runc") & call.engine))
		return EXIT_SUCCESS;
	creates = str_equal(call.verb, "create");
	if (!creates && !(str_list_has("start,delete", call.verb) && call.engine == ENGINE_DOCKER))
		return EXIT_SUCCESS;
	if (guard_check(call.bundle, &verdict) < 0 || !verdict.refused)
		return EXIT_SUCCESS;
	/* Whoever restarts containerd's containers tries again after a start that failed. */
	if (call.engine == ENGINE_CONTAINERD)
		return refuse(&call, &verdict);
	policy = docker_restart_policy(call.id);
	if (!policy.known)
		return EXIT_SUCCESS;
	if (str_equal(call.verb, "delete"))
		return policy.set && verdict.returning &&
				       hold_through_reset(call.bundle, call.id) < 0
			       ? EXIT_ERROR
			       : EXIT_SUCCESS;
	if (!creates)
		return policy.restarts ? hold(&call, &verdict) : EXIT_SUCCESS;
	if (policy.in_force || (policy.set && verdict.returning))
		return EXIT_SUCCESS;
	return refuse(&call, &verdict);
}

const struct command runtime_command = {
	.name = "runtime",
	.arguments = "-- ARGUMENT...",
	.summary = _("Guard one call of runc, for the wrapper that enable docker installs"),
	.help = _(
		"Takes runc's arguments. Exits with 10 if it has refused the container, and with\n"
		"11 if it holds the start back. After any other status, the wrapper runs runc.\n"
		"It prints nothing, with or without --json.\n\n"
		"Examples:\n") "  accelwardctl runtime -- \"$@\"\n",
	.most_operands = INT_MAX,
	.run = run,
};
