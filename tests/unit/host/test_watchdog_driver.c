// SPDX-License-Identifier: GPL-2.0-only
/* Which driver a made-up host calls for, who has the first claim, and what the status may say. */
#include <sys/utsname.h>

#include "../vendor/vendor_tree.h"
#include "watchdog/watchdog.h"

#define DOG "/sys/class/watchdog/watchdog0"
#define IPMI "/sys/module/ipmi_watchdog/parameters/"
#define SBD_ENABLED "/etc/systemd/system/corosync.service.requires/sbd.service"

static struct config config;
static struct watchdog_plan plan;

static int begin(void **state)
{
	config_defaults(&config);
	return host_tree_begin(state);
}

/* The node that would be armed, or why none is. */
static const char *planned(void)
{
	const struct pingers none = { .boot_status = -1 };

	plan = watchdog_plan(&config, &none);
	return plan.arm ? plan.order.device.node : plan.coverage.reason;
}

static struct coverage when_armed(int reach_s)
{
	struct pingers pingers = { .armed = true, .alive = 2, .pretimeout_s = 30 };

	planned();
	assert_true(plan.arm);
	pingers.order = plan.order;
	pingers.timeout_s = pingers.reach_s = reach_s;
	return pingers_coverage(&pingers, 0);
}

static void assert_drivers(struct drivers drivers, const char *expected)
{
	char names[256] = "";

	for (int i = 0; i < drivers.count; i++)
		STR_ADD(names, "%s%s", i ? " " : "", drivers.names[i]);
	assert_string_equal(names, expected);
}

static void add_sbsa(void)
{
	host_put(DOG "/identity", "SBSA Generic Watchdog\n");
	host_put(DOG "/nowayout", "0\n");
	host_put("/sys/module/sbsa_gwdt/initstate", "live\n");
	host_link(DOG "/device/driver/module", "/sys/module/sbsa_gwdt");
}

static void add_ipmi(void)
{
	host_put("/sys/class/misc/watchdog/dev", "10:130\n");
	host_put(IPMI "nowayout", "N\n");
	host_put(IPMI "action", "reset\n");
	host_put(IPMI "preaction", "pre_none\n");
	host_put(IPMI "preop", "preop_none\n");
}

static void set_kernel_default(const char *line)
{
	struct utsname host;
	char path[128] = "";

	assert_int_equal(uname(&host), 0);
	STR_ADD(path, "/boot/config-%s", host.release);
	host_put(path, "%s\n", line);
}

static void the_platforms_driver_comes_before_the_bmcs(UNUSED void **state)
{
	host_put(PCI_A "/modalias", "pci:v000019E5d0000D802sv00000000sd00000000bc12sc00i00\n");
	assert_drivers(drivers_for_host(), "");
	host_put("/sys/bus/acpi/devices/IPI0001:00/modalias", "acpi:IPI0001:\n");
	assert_drivers(drivers_for_host(), "ipmi_watchdog");
	host_put("/sys/bus/platform/devices/sbsa-gwdt.0/modalias", "platform:sbsa-gwdt\n");
	assert_drivers(drivers_for_host(), "sbsa_gwdt ipmi_watchdog");
	host_put("/etc/systemd/system/multi-user.target.wants/bmc-watchdog.service", "\n");
	assert_drivers(drivers_for_host(), "sbsa_gwdt");
}

static void the_status_says_what_became_of_each_driver(UNUSED void **state)
{
	host_put(PCI_A "/modalias", "pci:v00001D94d0000790Bsv00001D94sd0000790Bbc0Csc05i00\n");
	host_put("/sys/firmware/dmi/entries/38-0/type", "38\n");
	host_put("/sys/module/sp5100_tco/initstate", "live\n");
	assert_has(planned(), "sp5100_tco found no device; modprobe ipmi_watchdog did not load it");
}

static void an_enabled_sbd_has_the_first_claim_even_on_a_named_device(UNUSED void **state)
{
	host_put(SBD_ENABLED, "\n");
	host_put("/dev/ipmi0", "\n");
	assert_has(planned(), "left to sbd, which is enabled");
	assert_drivers(crash_image_drivers(&config), "");
	add_sbsa();
	STR_SET(config.watchdog_device, "/dev/watchdog0");
	assert_has(planned(), "left to sbd");
	host_put("/sys/class/watchdog/watchdog1/nowayout", "0\n");
	STR_SET(config.watchdog_device, "/dev/watchdog1");
	assert_string_equal(planned(), "/dev/watchdog1");
}

static void a_configured_sbd_has_it_unless_it_uses_no_watchdog(UNUSED void **state)
{
	add_sbsa();
	host_put("/etc/default/sbd", "#SBD_DEVICE=/dev/sdb\nSBD_DEVICE=\"\"\n\nSBD_OPTS=-v\n");
	assert_string_equal(planned(), "/dev/watchdog0");
	host_put("/etc/sysconfig/sbd", "SBD_DEVICE=\"/dev/sdb;/dev/sdc\"\n");
	assert_has(planned(), "configured in /etc/sysconfig/sbd");
	host_put("/etc/sysconfig/sbd", "SBD_DEVICE=/dev/sdb\nSBD_WATCHDOG_DEV='/dev/null'\n");
	assert_string_equal(planned(), "/dev/watchdog0");
	host_put("/etc/sysconfig/sbd", "SBD_WATCHDOG_DEV=/dev/watchdog\n");
	assert_has(planned(), "left to sbd");
	STR_SET(config.watchdog_device, "/dev/watchdog0");
	assert_string_equal(planned(), "/dev/watchdog0");
}

static void a_running_sbd_is_named_on_the_bmcs_node_too(UNUSED void **state)
{
	add_ipmi();
	host_put(SBD_ENABLED, "\n");
	host_put("/proc/7/comm", "sbd\n");
	host_put("/proc/7/fd/0", "\n");
	assert_int_equal(symlink("/dev/watchdog", PATH("/proc/7/fd/3")), 0);
	assert_has(planned(), "sbd (pid 7) keeps /dev/watchdog");
	assert_true(plan.foreign);
}

static void only_what_the_bmc_will_do_is_claimed(UNUSED void **state)
{
	add_ipmi();
	assert_int_equal(when_armed(120).state, COVERAGE_FULL);
	assert_has(when_armed(120).reason, "action=reset, preaction=pre_none");
	assert_lacks(when_armed(120).reason, "pretimeout");
	host_put(IPMI "preaction", "pre_nmi\n");
	assert_lacks(when_armed(120).reason, "pretimeout");
	host_put(IPMI "preop", "preop_panic\n");
	assert_has(when_armed(120).reason, "pretimeout of 30 s");
	host_put(IPMI "action", "power_cycle\n");
	assert_int_equal(when_armed(120).state, COVERAGE_FULL);
	host_put(IPMI "action", "power_off\n");
	assert_has(when_armed(120).reason, "stays off");
	host_put(IPMI "action", "none\n");
	assert_int_equal(when_armed(120).state, COVERAGE_PARTIAL);
	assert_has(when_armed(120).reason, "does not reset");
}

static void a_pretimeout_with_the_noop_governor_is_not_claimed(UNUSED void **state)
{
	add_sbsa();
	host_put(DOG "/pretimeout_governor", "panic\n");
	assert_has(when_armed(120).reason, "pretimeout of 30 s");
	host_put(DOG "/pretimeout_governor", "noop\n");
	assert_lacks(when_armed(120).reason, "pretimeout");
}

static void any_legacy_driver_is_asked_about_nowayout(UNUSED void **state)
{
	host_put("/sys/class/misc/watchdog/dev", "10:130\n");
	assert_has(planned(), "may be nowayout");
	set_kernel_default("# CONFIG_WATCHDOG_NOWAYOUT is not set");
	assert_string_equal(planned(), "/dev/watchdog");
	host_put("/sys/module/w83627hf_wdt/parameters/nowayout", "Y\n");
	assert_has(planned(), "is nowayout");

	/* ipmi_watchdog stays loaded when another driver has the node. */
	add_ipmi();
	host_put("/sys/module/sp5100_tco/drivers/platform:sp5100_tco/sp5100_tco/driver", "\n");
	assert_string_equal(planned(), "/dev/watchdog");
	assert_string_equal(plan.order.device.identity, "sp5100_tco");
	assert_drivers(crash_image_drivers(&config), "sp5100_tco");
	set_kernel_default("CONFIG_WATCHDOG_NOWAYOUT=y");
	assert_has(planned(), "is nowayout");
}

static void a_short_reach_is_enough_once_the_crash_kernel_has_the_driver(UNUSED void **state)
{
	add_sbsa();
	host_put("/sys/kernel/kexec_crash_loaded", "1\n");
	host_put("/sys/module/watchdog/parameters/handle_boot_enabled", "Y\n");
	assert_has(when_armed(85).reason, "may cut a kdump short");
	host_put(CRASH_IMAGE_RECORD, "ipmi_watchdog\nsbsa_gwdt\n");
	assert_int_equal(when_armed(85).state, COVERAGE_PARTIAL);
	host_put(CRASH_IMAGE_RECORD, "sbsa_gwdt,ipmi_watchdog\nstamp\n");
	assert_int_equal(when_armed(85).state, COVERAGE_FULL);
}

static void a_built_in_driver_is_enough_if_the_kernel_feeds_it(UNUSED void **state)
{
	host_put(DOG "/identity", "SBSA Generic Watchdog\n");
	host_put(DOG "/nowayout", "0\n");
	host_put("/sys/module/sbsa_gwdt/parameters/nowayout", "N\n");
	host_put("/sys/kernel/kexec_crash_loaded", "1\n");
	host_put("/sys/module/watchdog/parameters/handle_boot_enabled", "N\n");
	assert_int_equal(when_armed(85).state, COVERAGE_PARTIAL);
	host_put("/sys/module/watchdog/parameters/handle_boot_enabled", "Y\n");
	assert_int_equal(when_armed(85).state, COVERAGE_FULL);
}

static void the_crash_kernel_gets_only_a_watchdog_that_is_ours_to_arm(UNUSED void **state)
{
	config.mode = AW_MODE_OBSERVE;
	host_put("/dev/ipmi0", "\n");
	assert_drivers(crash_image_drivers(&config), "ipmi_watchdog");
	add_sbsa();
	assert_drivers(crash_image_drivers(&config), "sbsa_gwdt");
	config.watchdog = false;
	assert_drivers(crash_image_drivers(&config), "");
	config.watchdog = true;
	host_put(DOG "/state", "active\n");
	assert_drivers(crash_image_drivers(&config), "");
}

#define HOST_TEST(function) cmocka_unit_test_setup_teardown(function, begin, host_tree_end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(the_platforms_driver_comes_before_the_bmcs),
		HOST_TEST(the_status_says_what_became_of_each_driver),
		HOST_TEST(an_enabled_sbd_has_the_first_claim_even_on_a_named_device),
		HOST_TEST(a_configured_sbd_has_it_unless_it_uses_no_watchdog),
		HOST_TEST(a_running_sbd_is_named_on_the_bmcs_node_too),
		HOST_TEST(only_what_the_bmc_will_do_is_claimed),
		HOST_TEST(a_pretimeout_with_the_noop_governor_is_not_claimed),
		HOST_TEST(any_legacy_driver_is_asked_about_nowayout),
		HOST_TEST(a_short_reach_is_enough_once_the_crash_kernel_has_the_driver),
		HOST_TEST(a_built_in_driver_is_enough_if_the_kernel_feeds_it),
		HOST_TEST(the_crash_kernel_gets_only_a_watchdog_that_is_ours_to_arm),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
