// SPDX-License-Identifier: GPL-2.0-only
/* What is read from a made-up host: its watchdogs, a stuck holder's stack, the BMC's entries. */
#include <errno.h>
#include <sys/utsname.h>

#include "../vendor/vendor_tree.h"
#include "host/proc/proc.h"
#include "recorder/witnesses/witness.h"
#include "watchdog/watchdog.h"

#define DOG0 "/sys/class/watchdog/watchdog0"
#define DOG1 "/sys/class/watchdog/watchdog1"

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

static void add_hardware(void)
{
	host_put(DOG1 "/identity", "SBSA Generic Watchdog\n");
	host_put(DOG1 "/nowayout", "0\n");
	host_put(DOG1 "/state", "inactive\n");
}

static void hardware_is_armed_and_softdog_only_offered(UNUSED void **state)
{
	assert_has(planned(), "softdog = on");
	host_put(DOG0 "/identity", "Software Watchdog\n");
	host_put(DOG0 "/nowayout", "0\n");
	assert_has(planned(), "not one whose CPUs have all stopped");
	config.watchdog_softdog = true;
	assert_string_equal(planned(), "/dev/watchdog0");
	add_hardware();
	assert_string_equal(planned(), "/dev/watchdog1");
	assert_int_equal(plan.order.timeout_s, 120);
	assert_int_equal(plan.order.pretimeout_s, 30);
}

static void nowayout_is_left_alone_even_when_only_possible(UNUSED void **state)
{
	struct utsname host;
	char path[128] = "";

	add_hardware();
	host_put(DOG1 "/nowayout", "1\n");
	assert_has(planned(), "is nowayout");
	host_remove(DOG1 "/nowayout");
	assert_has(planned(), "may be nowayout");
	assert_int_equal(uname(&host), 0);
	STR_ADD(path, "/boot/config-%s", host.release);
	host_put(path, "CONFIG_WATCHDOG=y\n# CONFIG_WATCHDOG_NOWAYOUT is not set\n");
	assert_string_equal(planned(), "/dev/watchdog1");
	host_link(DOG1 "/device/driver/module", "/sys/module/sbsa_gwdt");
	host_put("/sys/module/sbsa_gwdt/parameters/nowayout", "Y\n");
	assert_has(planned(), "is nowayout");
	config.watchdog_nowayout = true;
	assert_string_equal(planned(), "/dev/watchdog1");
}

static void another_programs_watchdog_is_named_and_left(UNUSED void **state)
{
	add_hardware();
	host_put("/etc/systemd/system/default.target.wants/watchdog.service", "[Unit]\n");
	assert_has(planned(), "left to watchdog.service");
	host_put(DOG1 "/state", "active\n");
	host_put("/proc/1/comm", "systemd\n");
	assert_int_equal(file_make_folders(PATH("/proc/1/fd")), 0);
	assert_int_equal(symlink("/dev/watchdog1", PATH("/proc/1/fd/9")), 0);
	assert_has(planned(), "systemd (pid 1) keeps /dev/watchdog1");
	assert_true(plan.foreign);
}

static void a_named_device_must_be_a_watchdog(UNUSED void **state)
{
	add_hardware();
	STR_SET(config.watchdog_device, "/dev/sda");
	assert_has(planned(), "/dev/sda does not exist");
	host_put("/dev/sda", "data");
	assert_has(planned(), "/dev/sda is not a watchdog");
}

static void the_bmc_is_used_through_the_old_node(UNUSED void **state)
{
	host_put("/dev/ipmi0", "node");
	assert_has(planned(), "modprobe ipmi_watchdog");
	host_put("/sys/class/misc/watchdog/dev", "10:130\n");
	host_put("/sys/module/ipmi_watchdog/parameters/nowayout", "N\n");
	assert_string_equal(planned(), "/dev/watchdog");
}

static void a_crash_kernel_gets_time_for_its_dump(UNUSED void **state)
{
	struct pingers pingers = { .armed = true, .alive = 2, .timeout_s = 600, .reach_s = 84 };

	add_hardware();
	host_put("/sys/kernel/kexec_crash_loaded", "1\n");
	planned();
	assert_int_equal(plan.order.timeout_s, 600);
	pingers.order = plan.order;
	assert_has(pingers_coverage(&pingers, 0).reason, "may cut a kdump short");
	pingers.reach_s = 600;
	assert_int_equal(pingers_coverage(&pingers, 0).state, COVERAGE_FULL);
}

/* Its pingers may be there until the next boot. These are the offsets that it wrote to. */
static void the_page_of_release_0_1_0_is_read(UNUSED void **state)
{
	const int32_t page[60] = {
		[0] = 1, [47] = 600, [50] = 0x0101, [51] = 85, [53] = 42, [54] = 32,
	};
	struct pingers pingers;

	host_put(PINGER_PAGE_PATH, "\n");
	assert_int_equal(file_replace(PATH(PINGER_PAGE_PATH), page, sizeof(page), 0600, false), 0);
	pingers = pingers_find();
	assert_true(pingers.armed && pingers.unstoppable && !pingers.alarm_only);
	assert_int_equal(pingers.order.timeout_s, 600);
	assert_int_equal(pingers.timeout_s, 85);
	assert_int_equal(pingers.reach_s, 42);
	assert_int_equal(pingers.boot_status, 32);
}

static void a_device_that_was_busy_is_left_until_its_holder_goes(UNUSED void **state)
{
	const struct pingers refused = { .error = -EBUSY };

	add_hardware();
	host_put("/proc/7/comm", "sbd\n");
	host_put("/proc/7/fd/0", "\n");
	assert_int_equal(symlink("/dev/watchdog1", PATH("/proc/7/fd/3")), 0);
	plan = watchdog_plan(&config, &refused);
	assert_has(plan.coverage.reason, "sbd (pid 7) keeps /dev/watchdog1");
	assert_int_equal(unlink(PATH("/proc/7/fd/3")), 0);
	assert_true(watchdog_plan(&config, &refused).arm);
}

static void the_sbsa_register_is_never_left_to_wrap_to_a_short_time(UNUSED void **state)
{
	const uint64_t kunpeng_hz = 100000000;

	assert_int_equal(sbsa_safe_timeout_s(120, kunpeng_hz), 85);
	assert_int_equal(sbsa_safe_timeout_s(30, kunpeng_hz), 30);
	assert_int_equal(sbsa_safe_timeout_s(120, kunpeng_hz / 4), 120);
	for (int wanted = 43; wanted <= 3600; wanted++) {
		uint64_t ticks = (uint64_t)sbsa_safe_timeout_s(wanted, kunpeng_hz) * kunpeng_hz;

		assert_true((uint32_t)ticks / kunpeng_hz >= 38);
		assert_true((uint32_t)(ticks / 2) / kunpeng_hz >= 21);
	}
}

static void nothing_is_armed_over_a_copied_tree(UNUSED void **state)
{
	add_hardware();
	assert_int_equal(config.mode, AW_MODE_CONTAIN);
	assert_non_null(watchdog_ruled_out(&config));
}

static void only_a_plain_wait_in_the_driver_counts_against_a_card(UNUSED void **state)
{
	static const struct {
		enum wait_place place;
		const char *frame, *stack;
	} cases[] = {
		{ WAIT_DRIVER, "devdrv_sync_msg [drv_pcie_host]",
		  "[<0>] __switch_to+0x94/0xe8\n[<0>] msleep+0x30/0x48\n"
		  "[<0>] devdrv_sync_msg+0x1c/0x40 [drv_pcie_host]\n[<0>] ksys_ioctl+0x84/0xb8\n" },
		{ WAIT_DRIVER, "sleeps [oem]", "[<ffffffffc0a1b2c3>] sleeps+0x1c/0x40 [oem]\n" },
		{ WAIT_DRIVER_LOCK, "devmm_ioctl [drv_devmm_host]",
		  "[<0>] __mutex_lock_slowpath+0x24/0x30\n[<0>] devmm_ioctl+0x1/0x4 "
		  "[drv_devmm_host]\n" },
		{ WAIT_ELSEWHERE, "io_schedule",
		  "[<0>] io_schedule+0x1/0x4\n[<0>] get_user_pages+0x1/0x4\n"
		  "[<0>] devmm_pin+0x1/0x4 [drv_devmm_host]\n" },
		{ WAIT_ELSEWHERE, "rwsem_down_read_failed",
		  "[<0>] rwsem_down_read_failed+0x1/0x4\n[<0>] devmm_pin+0x1/0x4 "
		  "[drv_devmm_host]\n" },
		{ WAIT_ELSEWHERE, "rpc_wait_bit_killable",
		  "[<0>] rpc_wait_bit_killable+0x1/0x4 [sunrpc]\n" },
		{ WAIT_ELSEWHERE, "kfd_wait", "[<0>] kfd_wait+0x1/0x4 [hycu]\n" },
		{ WAIT_FROZEN, "", "[<0>] __refrigerator+0x4c/0x1a0\n" },
		{ WAIT_ELSEWHERE, "", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *stack = strdup(cases[i].stack);
		char frame[64];

		assert_int_equal(
			stack_wait_place(stack, AW_VENDOR_ASCEND, "oem", frame, sizeof(frame)),
			cases[i].place);
		assert_string_equal(frame, cases[i].frame);
	}
}

#define THREAD "/proc/50/task/51"

static int threads_blocked(void)
{
	struct sleeper found[4];
	int count = blocked_threads(50, found, ARRAY_SIZE(found)), blocked = 0;

	for (int i = 0; i < count; i++)
		blocked += !sleeper_is_frozen(&found[i]);
	return blocked;
}

/* From Linux 6.1, a frozen sleeper keeps its own stack. */
static void add_sleeper(const char *cgroups, const char *mounts)
{
	host_put(THREAD "/status", "Name:\tvllm\nState:\tD (disk sleep)\n");
	host_put(THREAD "/stack", "[<0>] hrtimer_nanosleep+0x1/0x4\n");
	host_put(THREAD "/cgroup", "%s", cgroups);
	host_put("/proc/self/mountinfo", "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n%s",
		 mounts);
	assert_int_equal(threads_blocked(), 1);
}

static void a_thread_under_the_v1_freezer_is_not_blocked(UNUSED void **state)
{
	add_sleeper("7:memory:/other\n6:cpu,freezer:/pod/a:b\n0::/\n",
		    "30 22 0:26 / /run/memory rw shared:9 - cgroup cgroup rw,memory\n"
		    "31 22 0:27 /elsewhere /run/part rw - cgroup none rw,cpu,freezer\n"
		    "32 22 0:27 / /run/fz rw shared:10 - cgroup none rw,cpu,freezer\n");
	host_put("/run/fz/other/freezer.state", "FROZEN\n");
	host_put("/run/fz/pod/a:b/freezer.state", "THAWED\n");
	assert_int_equal(threads_blocked(), 1);
	host_put("/run/fz/pod/a:b/freezer.state", "FROZEN\n");
	assert_int_equal(threads_blocked(), 0);
	host_put("/run/fz/pod/a:b/freezer.state", "FREEZING\n");
	assert_int_equal(threads_blocked(), 0);
	host_put("/run/fz/pod/a:b/freezer.state", "THAWED\n");
	assert_int_equal(threads_blocked(), 1);
	host_put("/run/fz/pod/freezer.state", "FROZEN\n");
	assert_int_equal(threads_blocked(), 0);

	/* Under v1 each thread has a cgroup of its own. */
	host_put("/proc/50/task/52/status", "Name:\tvllm\nState:\tD (disk sleep)\n");
	host_put("/proc/50/task/52/cgroup", "6:cpu,freezer:/\n");
	assert_int_equal(threads_blocked(), 1);
}

static void a_thread_under_the_v2_freezer_is_not_blocked(UNUSED void **state)
{
	add_sleeper("0::/pod/a\n", "30 22 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n");
	host_put("/sys/fs/cgroup/unified/pod/a/cgroup.freeze", "1\n");
	assert_int_equal(threads_blocked(), 0);
	host_put("/sys/fs/cgroup/unified/pod/a/cgroup.freeze", "0\n");
	assert_int_equal(threads_blocked(), 1);
	host_put("/sys/fs/cgroup/unified/pod/cgroup.freeze", "1\n");
	assert_int_equal(threads_blocked(), 0);
}

static enum witness_finding finding_of(uint8_t sensor, uint8_t type, uint8_t offset)
{
	const uint8_t entry[SEL_ENTRY_SIZE] = {
		[2] = 2, [10] = sensor, [12] = type, [13] = offset
	};
	const char *meaning;

	return sel_entry_finding(entry, &meaning);
}

static void the_bmcs_entries_are_read_by_sensor_and_offset(UNUSED void **state)
{
	assert_int_equal(finding_of(0x23, 0x6f, 0xc1), FINDING_WATCHDOG);
	assert_int_equal(finding_of(0x23, 0x6f, 0xc8), FINDING_NOTHING);
	assert_int_equal(finding_of(0x09, 0x6f, 0x04), FINDING_POWER_LOSS);
	assert_int_equal(finding_of(0x09, 0xef, 0x04), FINDING_NOTHING);
	assert_int_equal(finding_of(0x01, 0x01, 0x59), FINDING_HEAT);
	assert_int_equal(finding_of(0x01, 0x01, 0x57), FINDING_NOTHING);
	assert_int_equal(finding_of(0x13, 0x6f, 0xaa), FINDING_BUS_ERROR);
}

static void a_plug_pulled_hours_after_a_hang_is_not_its_cause(UNUSED void **state)
{
	assert_true(sel_finding_is_in_time(FINDING_POWER_LOSS, 50 * SECOND_MS));
	assert_false(sel_finding_is_in_time(FINDING_POWER_LOSS, 7 * HOUR_MS));
	assert_false(sel_finding_is_in_time(FINDING_POWER, 7 * HOUR_MS));
	assert_true(sel_finding_is_in_time(FINDING_WATCHDOG, 10 * MINUTE_MS));
}

#define HOST_TEST(function) cmocka_unit_test_setup_teardown(function, begin, host_tree_end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		HOST_TEST(hardware_is_armed_and_softdog_only_offered),
		HOST_TEST(nowayout_is_left_alone_even_when_only_possible),
		HOST_TEST(another_programs_watchdog_is_named_and_left),
		HOST_TEST(a_named_device_must_be_a_watchdog),
		HOST_TEST(the_bmc_is_used_through_the_old_node),
		HOST_TEST(a_crash_kernel_gets_time_for_its_dump),
		HOST_TEST(the_page_of_release_0_1_0_is_read),
		HOST_TEST(a_device_that_was_busy_is_left_until_its_holder_goes),
		cmocka_unit_test(the_sbsa_register_is_never_left_to_wrap_to_a_short_time),
		HOST_TEST(nothing_is_armed_over_a_copied_tree),
		cmocka_unit_test(only_a_plain_wait_in_the_driver_counts_against_a_card),
		HOST_TEST(a_thread_under_the_v1_freezer_is_not_blocked),
		HOST_TEST(a_thread_under_the_v2_freezer_is_not_blocked),
		cmocka_unit_test(the_bmcs_entries_are_read_by_sensor_and_offset),
		cmocka_unit_test(a_plug_pulled_hours_after_a_hang_is_not_its_cause),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
