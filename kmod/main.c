// SPDX-License-Identifier: GPL-2.0-only
/* Reads the parameters, and starts and stops the parts. */
#include <linux/module.h>

#include "accelward.h"

DEFINE_MUTEX(aw_hardware);
DEFINE_RAW_SPINLOCK(aw_lock);
struct aw_ids aw_ids;
bool aw_check_slot = true;

struct aw_settings aw_settings = {
	.poll_ms = AW_DEFAULT_POLL_MS,
	.dropout_polls = AW_DEFAULT_DROPOUT_POLLS,
	.burst_gap_ms = AW_DEFAULT_BURST_GAP_MS,
	.burst_limit = AW_DEFAULT_BURST_LIMIT,
	.burst_window_ms = AW_DEFAULT_BURST_WINDOW_MS,
	.recovery_ms = AW_DEFAULT_RECOVERY_MS,
	.restrike_ms = AW_DEFAULT_RESTRIKE_MS,
	.removal_ms = AW_DEFAULT_REMOVAL_MS,
	.stall_ms = AW_DEFAULT_STALL_MS,
	.storm_rate = AW_DEFAULT_STORM_RATE,
	.storm_hold_ms = AW_DEFAULT_STORM_HOLD_MS,
	.reboot_ms = AW_DEFAULT_REBOOT_MS,
};

static char *mode = "contain";
static char *ids = "";
static char *poll_card = "auto";
static bool loaded_to_poll_cards;

module_param(mode, charp, 0444);
MODULE_PARM_DESC(mode, "contain (default) fences failed cards; observe only reports");
module_param(ids, charp, 0444);
MODULE_PARM_DESC(ids, "more boards, as vvvv:dddd=ascend|hygon[,...]");
module_param(poll_card, charp, 0444);
MODULE_PARM_DESC(poll_card, "poll the cards, not only their ports: auto (not on arm64), on, off");
module_param_named(check_slot, aw_check_slot, bool, 0444);
MODULE_PARM_DESC(check_slot, "take a slot without power for a dropout (default 1)");

bool aw_polls_cards(void)
{
	u32 setting = READ_ONCE(aw_settings.poll_card);

	return setting == AW_SWITCH_AUTO ? loaded_to_poll_cards : setting == AW_SWITCH_ON;
}

static int __init read_parameters(void)
{
	int err = aw_ids_parse(ids, &aw_ids);

	if (err == -E2BIG) {
		pr_err("ids: more than %d boards\n", AW_IDS_MAX);
		return -EINVAL;
	}
	if (err) {
		pr_err("ids: entry %u is not vvvv:dddd=ascend or vvvv:dddd=hygon\n",
		       aw_ids.count + 1);
		return err;
	}

	if (!strcmp(mode, "observe")) {
		aw_settings.mode = AW_MODE_OBSERVE;
	} else if (strcmp(mode, "contain")) {
		pr_err("mode: \"%s\" is not one of contain, observe\n", mode);
		return -EINVAL;
	}

	/* On arm64, a read that a dead card does not answer can abort the CPU. */
	if (!strcmp(poll_card, "auto")) {
		loaded_to_poll_cards = !IS_ENABLED(CONFIG_ARM64);
	} else if (!strcmp(poll_card, "on")) {
		loaded_to_poll_cards = true;
	} else if (strcmp(poll_card, "off")) {
		pr_err("poll_card: \"%s\" is not one of auto, on, off\n", poll_card);
		return -EINVAL;
	}
	return 0;
}

/* Each may use those before it. */
static const struct part {
	const char *name;
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ "sysfs", aw_sysfs_init, aw_sysfs_exit },
	{ "thread", aw_watch_init, aw_watch_exit },
	{ "PCI bus hook", aw_bus_init, aw_bus_exit },
	{ "AER hook", aw_aer_init, aw_aer_exit },
	{ "rescue", aw_rescue_init, aw_rescue_exit },
	{ "reboot hook", aw_reboot_init, aw_reboot_exit },
	{ "heartbeat", aw_heartbeat_init, aw_heartbeat_exit },
	{ "suspend hook", aw_suspend_init, aw_suspend_exit },
	{ "/dev/accelward", aw_chardev_init, aw_chardev_exit },
};

static void stop_parts(unsigned int count)
{
	while (count--)
		parts[count].exit();
	mutex_lock(&aw_hardware);
	aw_storms_exit();
	mutex_unlock(&aw_hardware);
	aw_cards_free();
	aw_ring_exit();
}

static int __init aw_init(void)
{
	unsigned int i;
	int err = read_parameters();

	if (err)
		return err;
	aw_ring_init();
	aw_log_init();
	for (i = 0; i < ARRAY_SIZE(parts); i++) {
		err = parts[i].init();
		if (err) {
			pr_err("cannot set up %s: error %d\n", parts[i].name, err);
			stop_parts(i);
			return err;
		}
	}
	pr_info("watching %u cards in %s mode\n", aw_card_count, mode);
	return 0;
}

static void __exit aw_exit(void)
{
	stop_parts(ARRAY_SIZE(parts));
}

module_init(aw_init);
module_exit(aw_exit);

MODULE_DESCRIPTION("Watches and fences Ascend 310P and Hygon DCU accelerator cards");
MODULE_LICENSE("GPL");
