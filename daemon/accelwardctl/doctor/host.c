// SPDX-License-Identifier: GPL-2.0-only
/* Checks of the kernel and the platform. */
#include "accelwardctl/doctor/doctor.h"
#include "accelwardctl/view/view.h"
#include "base/clock.h"
#include "base/file.h"
#include "host/bmc/bmc.h"
#include "host/pci/pci.h"
#include "vendor/tool.h"
#include "watchdog/watchdog.h"

#define LOAD_MODULE _("load the module")
#define LOAD_WATCHDOG                                                                              \
	_("in contain mode the daemon loads the driver: see that this kernel has it, that no "     \
	  "install line in /etc/modprobe.d forbids it, and that the BIOS enables the watchdog or " \
	  "the BMC; then restart the service")

static void add_coverage(struct doctor *doctor, const char *check, struct coverage coverage,
			 const char *fix)
{
	finding_add(doctor, check, coverage.state == COVERAGE_FULL ? VENDOR_OK : VENDOR_GAP, fix,
		    "%s", coverage.reason);
}

/* False with the daemon down. */
static bool add_daemon_coverage(struct doctor *doctor, const char *check, const char *fix)
{
	const json_t *coverage =
		json_object_get(json_object_get(doctor->status.json, "coverage"), check);

	if (doctor->status.running && coverage)
		add_coverage(doctor, check, coverage_decode(coverage), fix);
	return doctor->status.running;
}

static void check_module(struct doctor *doctor)
{
	char lockdown[128];

	(void)file_read_line(PATH("/sys/kernel/security/lockdown"), lockdown, sizeof(lockdown));
	if (!module_is_loaded() && lockdown[0] && !strstr(lockdown, "[none]"))
		finding_add(
			doctor, "module", VENDOR_GAP,
			_("sign accelward.ko, enrol the key with mokutil --import, and reboot"),
			_("not loaded, and the kernel is locked down, so no card can be fenced"));
	else if (!module_is_loaded())
		finding_add(
			doctor, "module", VENDOR_GAP,
			_("sudo systemctl restart accelward; if it is still not loaded, install "
			  "this "
			  "kernel's headers, run sudo /usr/lib/accelward/setup add-module, and "
			  "restart again"),
			_("not loaded, so faults are found later, and only while the daemon runs"));
	else if (!add_daemon_coverage(doctor, "module", "sudo systemctl restart accelward"))
		finding_add(doctor, "module", VENDOR_OK, NULL, _("loaded"));
}

/* What the host lacks, as "what is so; what to do", comes before what the daemon lacks. */
static void check_source(struct doctor *doctor, const char *check, struct coverage of_host)
{
	const char *reason = of_host.reason, *fix = of_host.fix;

	if (doctor->inspection.card_count == 0)
		finding_add(doctor, check, VENDOR_UNKNOWN, NULL,
			    _("there is no card to check it for"));
	else if (of_host.state != COVERAGE_FULL && fix)
		finding_add(doctor, check, VENDOR_GAP, fix, "%s",
			    message_remove(of_host.reason, phrase_of("; %s", fix).text));
	else if (of_host.state != COVERAGE_FULL)
		finding_add(doctor, check, VENDOR_UNKNOWN, NULL, "%s", reason);
	else if (!add_daemon_coverage(doctor, check,
				      module_is_loaded()
					      ? _("report this kernel's release to accelward")
					      : LOAD_MODULE))
		finding_add(doctor, check, VENDOR_OK, NULL, "%s", reason);
}

static void check_watchdog(struct doctor *doctor)
{
	struct phrase usual = phrase_of(
		_("run the daemon in contain mode, and see [watchdog] in %s"), CONFIG_PATH);
	const char *fix = usual.text;
	struct coverage coverage = {
		COVERAGE_NONE, _("none is armed by accelward, so a hung host may stay hung")
	};
	struct pingers pingers = pingers_find();
	struct watchdog_device device;

	if (watchdog_choose("", &device) < 0 || device.software)
		fix = LOAD_WATCHDOG;
	/* The pingers outlive the daemon. */
	if (pingers.armed && pingers.alive > 0) {
		coverage = pingers_coverage(&pingers, clock_monotonic_ms());
		if (dump_may_be_cut_short(&pingers))
			fix = "sudo /usr/lib/accelward/crash-image add";
		else if (str_equal(pingers.order.device.identity, "IPMI"))
			fix = _("see that the BMC answers, and that ipmi_watchdog has "
				"action=reset");
	}
	if (!add_daemon_coverage(doctor, "watchdog", fix))
		add_coverage(doctor, "watchdog", coverage, fix);
}

/* Only the daemon asks the BMC, since it knows when the watchdog needs the interface. */
static void check_bmc(struct doctor *doctor)
{
	struct path tool;
	int error = tool_search(BMC_TOOL, (const char *const[]){ NULL }, &tool);

	if (!doctor->config.read_bmc)
		finding_add(doctor, "bmc", VENDOR_UNKNOWN, NULL, "%s", bmc_obstacle(-ECANCELED));
	else if (!file_exists(PATH(BMC_NODE)))
		finding_add(doctor, "bmc", VENDOR_GAP,
			    _("if this host has a BMC: sudo modprobe -a ipmi_si ipmi_devintf"),
			    "%s", bmc_obstacle(-ENODEV));
	else if (error)
		finding_add(doctor, "bmc", VENDOR_GAP,
			    _("install the distribution's ipmitool, then sudo systemctl reload "
			      "accelward"),
			    "%s", bmc_obstacle(error));
	else if (!add_daemon_coverage(doctor, "bmc",
				      _("see what the BMC answers to sudo ipmitool sdr elist")))
		finding_add(doctor, "bmc", VENDOR_UNKNOWN, NULL,
			    _("it is read only while the daemon runs"));
}

/* Kylin's execution control refuses a program that was copied in or edited. */
static void check_kysec(struct doctor *doctor)
{
	if (file_exists(PATH("/usr/sbin/kysec_set")))
		finding_add(doctor, "kysec", VENDOR_UNKNOWN,
			    _("run sudo accelwardctl drill; label a hook that is refused with sudo "
			      "kysec_set -n exectl -v verified FILE"),
			    _("if kysec's execution control is on, it refuses a hook that has no "
			      "label"));
}

void doctor_detection(struct doctor *doctor)
{
	int count = doctor->inspection.card_count;

	check_module(doctor);
	check_source(doctor, "aer", aer_coverage(doctor->places, count));
	check_source(doctor, "iommu", iommu_coverage(doctor->places, count));
	add_daemon_coverage(doctor, "dropout",
			    module_is_loaded() ? _("set poll_card = on only if this board is known "
						   "to survive a read of a dead card")
					       : LOAD_MODULE);
	add_daemon_coverage(doctor, "fence",
			    doctor->status.observes ? _("run the daemon in contain mode")
						    : LOAD_MODULE);
	add_daemon_coverage(doctor, "memory", _("see the vendor checks below"));
	add_daemon_coverage(doctor, "stalls",
			    _("boot without nohz_full, or accept that those CPUs are not watched"));
	check_watchdog(doctor);
	check_bmc(doctor);
	check_kysec(doctor);
}

static void check_pstore(struct doctor *doctor)
{
	char backend[64];

	(void)file_read_line(PATH("/sys/module/pstore/parameters/backend"), backend,
			     sizeof(backend));
	if (backend[0] && !str_equal(backend, "(null)"))
		finding_add(doctor, "pstore", VENDOR_OK, NULL, _("a panic's last lines go to %s"),
			    backend);
	else
		finding_add(
			doctor, "pstore", VENDOR_GAP,
			file_exists(PATH("/sys/firmware/efi"))
				? _("boot with efi_pstore.pstore_disable=0, or enable ERST in the "
				    "BIOS")
				: _("enable ERST in the BIOS, or set up ramoops"),
			_("there is no backend, so a panic's last lines do not outlive the "
			  "reboot"));
}

static void check_kdump(struct doctor *doctor)
{
	uint64_t loaded;

	if (file_read_u64(PATH("/sys/kernel/kexec_crash_loaded"), 10, &loaded) < 0)
		finding_add(doctor, "kdump", VENDOR_GAP,
			    _("use a kernel that is built with CONFIG_CRASH_DUMP"),
			    _("this kernel cannot take a crash dump"));
	else if (loaded)
		finding_add(doctor, "kdump", VENDOR_OK, NULL, _("a crash kernel is loaded"));
	else
		finding_add(
			doctor, "kdump", VENDOR_GAP,
			kernel_option_has("crashkernel", NULL)
				? _("sudo systemctl enable --now kdump (on Debian, kdump-tools)")
				: _("install kexec-tools, boot with crashkernel=512M, and enable "
				    "the kdump service"),
			_("no crash kernel is loaded, so a panic leaves no dump"));
}

static void check_journal(struct doctor *doctor)
{
	if (file_exists(PATH("/var/log/journal")))
		finding_add(doctor, "journal", VENDOR_OK, NULL, _("kept on disk"));
	else if (file_exists(PATH("/run/systemd/journal")))
		finding_add(
			doctor, "journal", VENDOR_GAP,
			"sudo mkdir /var/log/journal && sudo systemctl restart systemd-journald",
			_("kept only in memory, so a reboot erases the kernel's last lines"));
}

void doctor_crash_records(struct doctor *doctor)
{
	add_daemon_coverage(doctor, "history",
			    _("make room on the disk that holds /var/lib/accelward"));
	add_daemon_coverage(
		doctor, "recorder",
		phrase_of(_("make room on the disk, and see [storage] in %s"), CONFIG_PATH).text);
	check_journal(doctor);
	check_pstore(doctor);
	check_kdump(doctor);
}
