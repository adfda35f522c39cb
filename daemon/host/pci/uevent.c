// SPDX-License-Identifier: GPL-2.0-only
#include "host/pci/pci.h"

#include <libudev.h>

static struct udev_monitor *monitor;

int uevent_open(void)
{
	struct udev *udev = udev_new();
	int result;

	monitor = udev ? udev_monitor_new_from_netlink(udev, "kernel") : NULL;
	if (!monitor)
		return errno > 0 ? -errno : -ENOMEM;
	(void)udev_monitor_set_receive_buffer_size(monitor, (int)MIB);
	result = udev_monitor_filter_add_match_subsystem_devtype(monitor, "pci", NULL);
	if (result >= 0)
		result = udev_monitor_enable_receiving(monitor);
	return result < 0 ? result : udev_monitor_get_fd(monitor);
}

int uevent_read(bdf_t *ret_device, bool *ret_bound)
{
	struct udev_device *device;

	errno = 0;
	device = udev_monitor_receive_device(monitor);
	if (!device)
		return errno == ENOBUFS ? -ENOBUFS : 0;
	/* The steps of an error's recovery are announced too, and change nothing that we read. */
	*ret_device = udev_device_get_property_value(device, "ERROR_EVENT")
			      ? BDF_NONE
			      : bdf_parse(udev_device_get_sysname(device) ?: "");
	*ret_bound = str_equal(udev_device_get_action(device) ?: "", "bind");
	udev_device_unref(device);
	return 1;
}
