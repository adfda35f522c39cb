// SPDX-License-Identifier: GPL-2.0-only
#include "watchdog/device.h"

#include <glob.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "watchdog/driver.h"

#define CLASS "/sys/class/watchdog/watchdog%d/"
#define LEGACY_NODE "/dev/watchdog"
#define UNNAMED "legacy driver"

static enum nowayout read_nowayout(const char *path)
{
	char value[8];

	if (file_read_line(path, value, sizeof(value)) || !value[0])
		return NOWAYOUT_UNKNOWN;
	return strchr("0N", value[0]) ? NOWAYOUT_NO : NOWAYOUT_YES;
}

static enum nowayout module_nowayout(const char *module)
{
	return read_nowayout(PATH("/sys/module/%s/parameters/nowayout", module));
}

/* The default of every driver, from the configuration that the distribution ships. */
static enum nowayout kernel_nowayout(void)
{
	AUTO_FCLOSE FILE *file = NULL;
	struct utsname host;
	char line[256];

	if (uname(&host) == 0)
		file = fopen(PATH("/boot/config-%s", host.release), "re");
	while (file && fgets(line, sizeof(line), file))
		if (strstr(line, "CONFIG_WATCHDOG_NOWAYOUT"))
			return line[0] == '#' ? NOWAYOUT_NO : NOWAYOUT_YES;
	return NOWAYOUT_UNKNOWN;
}

/* Without CONFIG_WATCHDOG_SYSFS the folder is there, and none of these files. */
static struct watchdog_device describe(int index)
{
	struct watchdog_device device = { .boot_status = -1 };
	char module[40];
	char state[16];
	uint64_t status;

	STR_ADD(device.node, "/dev/watchdog%d", index);
	if (file_link_name(PATH(CLASS "device/driver/module", index), module, sizeof(module)) &&
	    !file_exists(PATH(CLASS "device", index)) && file_exists(PATH("/sys/module/softdog")))
		STR_SET(module, "softdog");
	if (file_read_line(PATH(CLASS "identity", index), device.identity, sizeof(device.identity)))
		STR_SET(device.identity, module[0] ? module : "watchdog");
	str_clean(device.identity);
	device.software = str_equal(device.identity, "Software Watchdog") ||
			  str_equal(device.identity, "softdog");
	device.active = file_read_line(PATH(CLASS "state", index), state, sizeof(state)) == 0 &&
			str_equal(state, "active");
	if (file_read_u64(PATH(CLASS "bootstatus", index), 10, &status) == 0)
		device.boot_status = (int)(status & 0xffff);
	device.nowayout = read_nowayout(PATH(CLASS "nowayout", index));
	if (device.nowayout == NOWAYOUT_UNKNOWN && module[0])
		device.nowayout = module_nowayout(module);
	if (device.nowayout == NOWAYOUT_UNKNOWN)
		device.nowayout = kernel_nowayout();
	return device;
}

/* Of a driver that we do not know. With several modules to ask, any that says so may be it. */
static enum nowayout unnamed_nowayout(void)
{
	enum nowayout nowayout = NOWAYOUT_UNKNOWN;
	glob_t files = { 0 };

	(void)glob(PATH("/sys/module/*/parameters/nowayout"), GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc && nowayout != NOWAYOUT_YES; i++)
		if (files.gl_pathc == 1 || read_nowayout(files.gl_pathv[i]) == NOWAYOUT_YES)
			nowayout = read_nowayout(files.gl_pathv[i]);
	globfree(&files);
	return nowayout;
}

/* A driver from before the watchdog class has only /dev/watchdog, which does not name it. */
static struct watchdog_device describe_legacy(void)
{
	struct watchdog_device device = { .node = LEGACY_NODE, .boot_status = -1 };
	const char *driver = driver_outside_class();

	STR_SET(device.identity, driver ?: driver_is_loaded(IPMI_DRIVER) ? "IPMI" : UNNAMED);
	device.nowayout = str_equal(device.identity, UNNAMED)
				  ? unnamed_nowayout()
				  : module_nowayout(driver ?: IPMI_DRIVER);
	if (device.nowayout == NOWAYOUT_UNKNOWN)
		device.nowayout = kernel_nowayout();
	return device;
}

struct strbuf watchdog_driver(const struct watchdog_device *device)
{
	const char *index = str_after(device->node, LEGACY_NODE);
	struct strbuf name = { "" };

	if (str_equal(device->identity, "IPMI"))
		STR_SET(name.text, IPMI_DRIVER);
	/* It does not name its PCI device to the class. */
	else if (str_equal(device->identity, "i6300ESB timer"))
		STR_SET(name.text, "i6300esb");
	else if (index && !index[0] && !str_equal(device->identity, UNNAMED))
		STR_SET(name.text, device->identity);
	else if (!index ||
		 file_link_name(PATH("/sys/class/watchdog/watchdog%s/device/driver/module", index),
				name.text, sizeof(name.text)))
		name.text[0] = '\0';
	return name;
}

int watchdog_list(struct watchdog_device ret[WATCHDOG_DEVICES_MAX])
{
	int count = 0;

	if (file_exists(PATH("/sys/class/misc/watchdog")) && !file_exists(PATH(CLASS, 0)))
		ret[count++] = describe_legacy();
	for (int i = 0; i < 32 && count < WATCHDOG_DEVICES_MAX; i++)
		if (file_exists(PATH(CLASS, i)))
			ret[count++] = describe(i);
	return count;
}

static int rank(const struct watchdog_device *device)
{
	return (device->software ? 0 : 4) + (device->active ? 2 : 0) +
	       (device->nowayout == NOWAYOUT_NO ? 1 : 0);
}

static bool is_node_of(const struct watchdog_device *device, const char *node)
{
	return str_equal(device->node, node) ||
	       (str_equal(device->node, LEGACY_NODE "0") && str_equal(node, LEGACY_NODE));
}

int watchdog_choose(const char *name, struct watchdog_device *ret)
{
	struct watchdog_device devices[WATCHDOG_DEVICES_MAX];
	AUTO_FREE char *target = name[0] ? realpath(PATH("%s", name), NULL) : NULL;
	const char *node = target && !path_has_root() ? target : name;
	const struct watchdog_device *best = NULL;
	int count = watchdog_list(devices);

	for (int i = 0; i < count; i++)
		if (name[0] ? is_node_of(&devices[i], node)
			    : !best || rank(&devices[i]) > rank(best))
			best = &devices[i];
	if (!best)
		return target ? -ENOTTY : -ENODEV;
	*ret = *best;
	return 0;
}

int watchdog_holder(const struct watchdog_device *device)
{
	size_t pid_at = strlen(PATH("/proc/"));
	glob_t links;
	int pid = 0;

	if (glob(PATH("/proc/[0-9]*/fd/*"), GLOB_NOSORT, NULL, &links))
		return 0;
	for (size_t i = 0; i < links.gl_pathc && !pid; i++) {
		char target[64] = "";

		if (readlink(links.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
		    is_node_of(device, target))
			pid = (int)strtol(links.gl_pathv[i] + pid_at, NULL, 10);
	}
	globfree(&links);
	return pid;
}
