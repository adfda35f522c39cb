// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl cdi: the hooks' one command. Their scripts see to it that no failure stops a start.
 */
#include "accelwardctl/cdi/engine_hooks.h"

#include <sys/stat.h>

#include "base/control_socket.h"
#include "host/proc/proc.h"
#include "vendor/traits.h"

/* After this, SIGALRM ends us, and the start goes on. */
#define LIMIT_S 5
#define DAEMON_LIMIT_S 2

static int run_place(const char *podman)
{
	AUTO_JSON json_t *config = NULL;
	uint64_t pid;
	int error;

	if (str_to_u64(podman, 10, &pid) < 0 || pid > INT32_MAX)
		return command_fail(_("unexpected argument \"%s\""), podman);
	config = oci_config_read(stdin);
	if (!config)
		return command_fail(_("standard input holds no container's config"));
	if (podman_starts_by_itself((pid_t)pid))
		podman_drop_guard(config);
	error = place_container(config) ?: oci_config_print(config, stdout);
	return error ? command_fail(_("cannot choose the container's card: %s"), strerror(-error))
		     : EXIT_SUCCESS;
}

static int store_claim(struct cdi_claim *claim)
{
	static struct cdi_claims claims;
	AUTO_CLOSE int lock = cdi_claims_lock();
	const struct cdi_claim *last;

	if (lock < 0)
		return lock;
	cdi_claims_load(&claims);
	last = cdi_claim_of(&claims, claim->container, claim->vendor);
	if (claim->ended && !last)
		return 0;
	if (claim->ended) {
		*claim = *last;
		claim->ended = true;
	}
	cdi_claims_put(&claims, claim);
	return cdi_claims_save(&claims);
}

static void read_name(struct cdi_claim *claim)
{
	struct identity identity = { .known = true };

	if (strspn(claim->container, "0123456789abcdef") != CONTAINER_ID_LENGTH)
		return;
	STR_SET(identity.container, claim->container);
	identity_read_runtime(&identity, "", "");
	STR_SET(claim->name, identity.container_name);
}

/* The daemon's answer comes when the spec is right for the next container. */
static int run_claim(bool ended, const char *vendor, const char *node)
{
	struct cdi_claim claim = { .vendor = vendor_of_name(vendor), .ended = ended };
	AUTO_JSON json_t *request = json_pack("{ss}", "command", "cdi");
	AUTO_JSON json_t *state = NULL;
	AUTO_JSON json_t *answer = NULL;
	json_int_t pid;
	int error;

	if (claim.vendor == AW_VENDOR_UNKNOWN)
		return command_fail(_("unexpected argument \"%s\""), vendor);
	state = oci_config_read(stdin);
	pid = json_integer_value(json_object_get(state, "pid"));
	if (!json_text(state, "id")[0] || (!ended && (pid <= 0 || pid > INT32_MAX)))
		return command_fail(_("standard input holds no container's state"));
	claim.pid = (pid_t)pid;
	STR_SET(claim.container, json_text(state, "id"));
	str_clean(claim.container);
	STR_SET(claim.node, node ?: "");
	if (!ended)
		read_name(&claim);
	error = store_claim(&claim);
	if (error)
		return command_fail(_("cannot write %s: %s"), CDI_CLAIMS_PATH, strerror(-error));
	(void)control_call_within(request, DAEMON_LIMIT_S, &answer);
	return EXIT_SUCCESS;
}

static int run(char **operands, UNUSED bool json)
{
	const char *step = operands[0] && operands[1] ? operands[0] : "";

	alarm(LIMIT_S);
	umask(022);
	if (str_equal(step, "place"))
		return run_place(operands[1]);
	if (str_equal(step, "claim") || str_equal(step, "release"))
		return run_claim(str_equal(step, "release"), operands[1], operands[2]);
	return command_fail(_("a container engine runs this command; see accelwardctl cdi --help"));
}

const struct command cdi_command = {
	.name = "cdi",
	.arguments = "place PID | claim VENDOR [NODE...] | release VENDOR",
	.summary = _("For a container engine: the hooks of accelward.io/card=healthy"),
	.help = _(
		"accelwardctl enable podman and accelwardctl enable cdi set these up.\n\n"
		"  place    reads a container's config from the Podman with this pid, and prints\n"
		"           it with the chip that is best for that container\n"
		"  claim    reads a container's state, and notes that it has this chip\n"
		"  release  reads a container's state, and notes that it has ended\n\n"
		"What they read and print is JSON, with or without --json.\n")
		_("\nExamples:\n") "  accelwardctl cdi claim ascend /dev/davinci0 <state.json\n",
	.most_operands = 2 + CHIP_NODES_MAX,
	.run = run,
};
