// SPDX-License-Identifier: GPL-2.0-only
#include "watchdog/driver.h"

#include <fnmatch.h>
#include <glob.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/str.h"

#define TRIES_PATH RUN_FOLDER "/watchdog-modprobes"
#define TRIES_MOST 3

/*
 * Only drivers that do not start their timer as they load. So not all that modules.alias knows:
 * hpwdt, for one, also turns an NMI into a panic.
 */
static const struct {
	const char *driver, *modalias;
} known[] = {
	{ "wdat_wdt", "platform:wdat_wdt" },	     { "sbsa_gwdt", "platform:sbsa-gwdt" },
	{ "sbsa_gwdt", "of:*Carm,sbsa-gwdt*" },	     { "iTCO_wdt", "platform:iTCO_wdt" },
	{ "sp5100_tco", "pci:v00001002d00004385*" }, { "sp5100_tco", "pci:v00001022d00007[89]0B*" },
	{ "sp5100_tco", "pci:v00001D94d0000790B*" }, { "i6300esb", "pci:v00008086d000025AB*" },
};

static const char *const bmc_modaliases[] = { "platform:dmi-ipmi-*", "acpi*:IPI0001:*",
					      "of:*Cipmi-*", "pci:*bc0Csc07*" };
/* Firmware's tables name a BMC before any driver is there for it. */
static const char *const bmc_files[] = { "/sys/class/ipmi/ipmi0", "/dev/ipmi0",
					 "/sys/firmware/dmi/entries/38-0",
					 "/sys/firmware/acpi/tables/SPMI" };

static bool has_match(const char *pattern)
{
	glob_t found;

	if (glob(pattern, GLOB_NOSORT | GLOB_BRACE, NULL, &found))
		return false;
	globfree(&found);
	return true;
}

bool unit_is_enabled(const char *unit)
{
	return has_match(PATH("/{etc,run}/systemd/system/*.{wants,requires}/%s", unit));
}

void drivers_add(struct drivers *drivers, const char *name)
{
	for (int i = 0; i < drivers->count; i++)
		if (str_equal(drivers->names[i], name))
			return;
	if (drivers->count < (int)ARRAY_SIZE(drivers->names))
		str_copy(drivers->names[drivers->count++], sizeof(drivers->names[0]), name);
}

bool driver_is_loaded(const char *name)
{
	return file_exists(PATH("/sys/module/%s", name));
}

struct drivers drivers_for_host(void)
{
	bool present[ARRAY_SIZE(known)] = { false };
	struct drivers drivers = { .count = 0 };
	glob_t files = { 0 };
	bool bmc = false;

	(void)glob(PATH("/sys/bus/{platform,pci,acpi}/devices/*/modalias"),
		   GLOB_NOSORT | GLOB_BRACE, NULL, &files);
	for (size_t file = 0; file < files.gl_pathc; file++) {
		char modalias[256];

		if (file_read_line(files.gl_pathv[file], modalias, sizeof(modalias)))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(known); i++)
			present[i] |= fnmatch(known[i].modalias, modalias, 0) == 0;
		for (size_t i = 0; i < ARRAY_SIZE(bmc_modaliases); i++)
			bmc |= fnmatch(bmc_modaliases[i], modalias, 0) == 0;
	}
	globfree(&files);
	for (size_t i = 0; i < ARRAY_SIZE(bmc_files); i++)
		bmc |= file_exists(PATH("%s", bmc_files[i]));

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (present[i])
			drivers_add(&drivers, known[i].driver);
	/* FreeIPMI's daemon runs the BMC's timer with no driver, and a load would stop it. */
	if (bmc && !unit_is_enabled("bmc-watchdog.service"))
		drivers_add(&drivers, IPMI_DRIVER);
	return drivers;
}

const char *driver_outside_class(void)
{
	/* That may be i6300esb's, whose entry is not under its device. */
	if (has_match(PATH("/sys/devices/virtual/watchdog/watchdog*")) &&
	    driver_is_loaded(IPMI_DRIVER))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (has_match(PATH("/sys/module/%s/drivers/*/*/driver", known[i].driver)) &&
		    !has_match(PATH("/sys/module/%s/drivers/*/*/watchdog", known[i].driver)))
			return known[i].driver;
	return NULL;
}

/* The helper that tries does not last as long as the daemon, so the count is in a file. */
static bool take_a_try(const char *name)
{
	struct {
		pid_t daemon;
		char names[1024];
	} tries = { 0 };
	AUTO_FCLOSE FILE *file = fopen(TRIES_PATH, "re");
	int count = 0;

	if (!file || fread(&tries, sizeof(tries), 1, file) != 1 || tries.daemon != getppid())
		memset(&tries, 0, sizeof(tries));
	tries.daemon = getppid();
	tries.names[sizeof(tries.names) - 1] = '\0';
	for (const char *at = tries.names; (at = strstr(at, name)); at++)
		count++;
	if (count >= TRIES_MOST)
		return false;
	STR_ADD(tries.names, "%s ", name);
	(void)file_replace(TRIES_PATH, &tries, sizeof(tries), 0600, false);
	return true;
}

/* By name, which a blacklist does not stop, and an operator's "install" line does. */
static void modprobe(const char *name, const char *option)
{
	char *const words[] = { "modprobe", "-q", (char *)name, (char *)option, NULL };
	pid_t child;

	if (!driver_is_loaded(name) && take_a_try(name) &&
	    posix_spawn(&child, "/sbin/modprobe", NULL, NULL, words, environ) == 0)
		(void)waitpid(child, NULL, 0);
}

void driver_load(const char *name)
{
	bool ipmi = str_equal(name, IPMI_DRIVER);

	if (ipmi && !file_exists(PATH("/sys/class/ipmi/ipmi0")))
		modprobe("ipmi_si", NULL);
	/* Whatever modprobe.d says: we may yet decline this timer, and then nobody pings it. */
	modprobe(name, ipmi ? "start_now=0" : NULL);
}
