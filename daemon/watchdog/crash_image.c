// SPDX-License-Identifier: GPL-2.0-only
#include "watchdog/crash_image.h"

bool has_crash_kernel(void)
{
	uint64_t loaded;

	return file_read_u64(PATH("/sys/kernel/kexec_crash_loaded"), 10, &loaded) == 0 && loaded;
}

/* softdog ends with the kernel that runs it. */
bool cannot_wait_for_dump(const struct pingers *pingers)
{
	return !pingers->order.device.software && !pingers->alarm_only &&
	       pingers->reach_s < pingers->order.timeout_s * 9 / 10 && has_crash_kernel();
}

/* The crash kernel has a built-in driver too, and feeds a timer that it finds running. */
static bool is_built_in_and_fed(const struct watchdog_device *device)
{
	char feeds[4];

	return str_after(device->identity, "SBSA") && driver_is_loaded("sbsa_gwdt") &&
	       !file_exists(PATH("/sys/module/sbsa_gwdt/initstate")) &&
	       file_read_line(PATH("/sys/module/watchdog/parameters/handle_boot_enabled"), feeds,
			      sizeof(feeds)) == 0 &&
	       str_equal(feeds, "Y");
}

static bool image_has_driver(const struct watchdog_device *device)
{
	struct strbuf driver = watchdog_driver(device);
	char drivers[256];

	return driver.text[0] &&
	       file_read_line(PATH(CRASH_IMAGE_RECORD), drivers, sizeof(drivers)) == 0 &&
	       str_list_has(drivers, driver.text);
}

bool dump_may_be_cut_short(const struct pingers *pingers)
{
	return cannot_wait_for_dump(pingers) && !image_has_driver(&pingers->order.device) &&
	       !is_built_in_and_fed(&pingers->order.device);
}
