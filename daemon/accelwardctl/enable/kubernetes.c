// SPDX-License-Identifier: GPL-2.0-only
/* The target kubernetes, and the command that its service runs. */
#include <ctype.h>
#include <sys/utsname.h>

#include "accelwardctl/enable/enable.h"
#include "accelwardctl/kubernetes/kubernetes.h"
#include "config/config.h"
#include "store/store.h"

#define UNIT "accelward-kubernetes.service"
#define TRIAL_AUTHORITY KUBERNETES_FOLDER "/trial.crt"

static bool is_on(void)
{
	return file_exists(PATH(KUBERNETES_ACCOUNT)) && !file_exists(PATH(KUBERNETES_LEAVING));
}

static void say_all(const json_t *messages)
{
	for (size_t i = 0; i < json_array_size(messages); i++)
		setup_say("%s", json_string_value(json_array_get(messages, i)));
}

/* As the kubelet names it by default. */
static const char *default_node(void)
{
	static struct utsname host;

	(void)uname(&host);
	for (char *at = host.nodename; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return host.nodename;
}

/* Says what would become of each card if it failed. */
static void describe(const struct cluster *cluster, bool taints, const json_t *slices)
{
	static struct usable_list list;
	bool ascend = false;

	(void)usable_load(&list);
	for (const struct usable_chip *chip = list.chips; chip < list.chips + list.count; chip++) {
		AUTO_JSON json_t *found = slices_selectors(slices, chip->device, chip->vendor);
		struct strbuf card = format_bdf(chip->device);

		if (chip->chip > 0)
			continue;
		ascend |= chip->vendor == AW_VENDOR_ASCEND;
		if (taints && json_array_size(found) > 0)
			setup_say(_("Card %s is the DRA device %s."), card.text,
				  json_text(json_array_get(found, 0), "device"));
		else if (taints && chip->vendor != AW_VENDOR_ASCEND)
			setup_say(_("Card %s is not covered: no ResourceSlice of node %s has it."),
				  card.text, cluster->node);
	}
	if (!taints)
		setup_say(_("The cluster serves no DeviceTaintRule, so no DRA device is covered."));
	if (ascend)
		setup_say(_("ClusterD heeds the faults of Ascend cards only once its "
			    "publicCustomization.json lists our sender and codes; see "
			    "docs/kubernetes.md."));
	if (!list.current)
		setup_say(_("The daemon is not running, so no job is kept off any card."));
	else if (list.mode == AW_MODE_OBSERVE)
		setup_say(_("The mode is observe, so no job is kept off any card."));
}

/* Reads what the service will read, and changes nothing in the cluster. */
static int try_account(struct cluster *cluster, const char *certificate, bool *ret_taints,
		       json_t **ret_slices)
{
	AUTO_JSON json_t *rules = NULL;
	char version[32];

	if (setup_write(TRIAL_AUTHORITY, certificate, 0644))
		return EXIT_ERROR;
	cluster->authority = TRIAL_AUTHORITY;
	cluster_begin(cluster);
	json_decref(api_node(cluster));
	rules = dra_list(cluster, "devicetaintrules", "labelSelector=" NODE_LABEL, version);
	*ret_taints = rules != NULL;
	*ret_slices = slices_fetch(cluster);
	(void)setup_remove(TRIAL_AUTHORITY);
	(void)rmdir(PATH(KUBERNETES_FOLDER));
	return cluster->failed
		       ? command_fail("%s", json_string_value(json_array_get(cluster->problems, 0)))
		       : EXIT_SUCCESS;
}

static int enable(const struct target_options *options)
{
	AUTO_CLUSTER struct cluster cluster = { "" };
	struct cluster before = { "" };
	AUTO_JSON json_t *slices = NULL;
	AUTO_FREE char *certificate = NULL;
	AUTO_FREE char *account = NULL;
	bool again = !account_load(&before), taints;
	const char *node = options->node ?: again ? before.node : default_node(), *problem;

	if (!options->argument || isatty(STDIN_FILENO))
		return command_fail(
			_("give it the API server's address and the account's Secret: %s"),
			"kubectl -n accelward get secret accelward -o json | "
			"sudo accelwardctl enable kubernetes https://10.0.0.1:6443");
	problem = account_set_place(&cluster, options->argument, node)
			  ?: account_read_secret(&cluster, stdin, &certificate);
	if (problem)
		return command_fail("%s", problem);
	if (again && !str_equal(before.node, node))
		return command_fail(_("this host is set up as the node %s, so first run: %s"),
				    before.node, "sudo accelwardctl disable kubernetes");
	if (try_account(&cluster, certificate, &taints, &slices))
		return EXIT_ERROR;
	account = account_dump(&cluster);
	if (!account)
		return command_fail(_("out of memory"));
	/* A service that is leaving would remove the new files. */
	if (again)
		(void)SYSTEMCTL("stop", UNIT);
	if (setup_write(KUBERNETES_AUTHORITY, certificate, 0644) ||
	    setup_write(KUBERNETES_ACCOUNT, account, 0600) || setup_remove(KUBERNETES_LEAVING))
		return EXIT_ERROR;
	if (!SYSTEMCTL("-q", "enable", UNIT) || !SYSTEMCTL("restart", UNIT))
		return command_fail(_("%s did not start. Without systemd, keep this running: %s"),
				    UNIT, "accelwardctl kubernetes");
	setup_say(_("Kubernetes is now told of each card of node %s that is out of service."),
		  cluster.node);
	describe(&cluster, taints, slices);
	return EXIT_SUCCESS;
}

static int remove_setup(void)
{
	(void)SYSTEMCTL("-q", "disable", UNIT);
	if (setup_remove(KUBERNETES_ACCOUNT) || setup_remove(KUBERNETES_AUTHORITY) ||
	    setup_remove(TRIAL_AUTHORITY) || setup_remove(KUBERNETES_LEAVING))
		return EXIT_ERROR;
	(void)rmdir(PATH(KUBERNETES_FOLDER));
	return EXIT_SUCCESS;
}

static int disable(void)
{
	static const struct orders take_back;
	AUTO_CLUSTER struct cluster cluster = { "" };
	bool second_try = !is_on(), done = false;
	const char *problem;

	if (!file_exists(PATH(KUBERNETES_FOLDER)))
		return EXIT_SUCCESS;
	(void)SYSTEMCTL("stop", UNIT);
	problem = account_load(&cluster);
	if (problem) {
		setup_say(_("cannot read %s: %s"), KUBERNETES_ACCOUNT, problem);
	} else {
		done = kubernetes_pass(&cluster, &take_back);
		say_all(cluster.changes);
		say_all(cluster.problems);
	}
	if (!done && !problem && !second_try && !setup_write(KUBERNETES_LEAVING, "", 0644) &&
	    SYSTEMCTL("start", UNIT)) {
		setup_say(_("%s keeps trying to take this node's taints and faults back, and then "
			    "removes the token. To give up, disable kubernetes once more."),
			  UNIT);
		return EXIT_SUCCESS;
	}
	if (!done)
		setup_say(_("Taints and faults of this node may be left in the cluster. Take them "
			    "back by hand, as docs/kubernetes.md shows."));
	return remove_setup();
}

const struct enable_target kubernetes_target = {
	.name = "kubernetes",
	.summary = _("Taints a card's DRA device, and tells Huawei's ClusterD"),
	.options = "node",
	.takes_argument = true,
	.enable = enable,
	.disable = disable,
	.is_on = is_on,
};

static const char *hold;

static int run_service(UNUSED char **operands, bool json)
{
	AUTO_CLUSTER struct cluster cluster = { "" };
	const char *problem;
	int64_t hold_ms;
	char why[256];

	if (duration_read(hold ?: "10min", "1s", "24h", &hold_ms, why, sizeof(why)) < 0)
		return command_fail("--hold: %s", why);
	problem = account_load(&cluster);
	if (problem)
		return command_fail(_("cannot read %s: %s. Set it up with: %s"), KUBERNETES_ACCOUNT,
				    problem, "sudo accelwardctl enable kubernetes");
	kubernetes_watch(&cluster, hold_ms, json);
	return remove_setup();
}

const struct command kubernetes_command = {
	.name = "kubernetes",
	.arguments = "[--json] [--hold TIME]",
	.summary = _("Keep Kubernetes told of the cards that are out of service"),
	.help = _("accelward-kubernetes.service runs this, once accelwardctl enable kubernetes\n"
		  "has set it up. It prints what it does, and does not end. Needs root.\n\n"
		  "Options:\n"
		  "  --hold TIME  how long a taint stays while its card's state is unknown "
		  "(10min)\n"
		  "  --json       print each line as JSON\n\n"
		  "Examples:\n") "  sudo accelwardctl kubernetes --hold 30min\n",
	.flags = { { "hold", .value = &hold } },
	.run = run_service,
};
