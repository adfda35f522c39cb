// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include "model/event.h"

struct event event_new(enum event_kind kind)
{
	return (struct event){ .kind = kind,
			       .time_ms = TIME_UNKNOWN,
			       .wall_ms = TIME_UNKNOWN,
			       .count = 1,
			       .device = BDF_NONE,
			       .port = BDF_NONE,
			       .chip = -1,
			       .cpu = -1 };
}

#define TIDY(array) ((array)[sizeof(array) - 1] = '\0', str_clean(array))
#define TIDY_MESSAGE(array) ((array)[sizeof(array) - 1] = '\0', message_clean(array))

void event_sign(struct event *event, const char *signature)
{
	static const struct {
		const char *pattern;
		enum signature_id id;
	} known[] = {
		{ "link_inactive", SIGNATURE_DROPOUT },
		{ "slot_off", SIGNATURE_DROPOUT },
		{ "all_ones", SIGNATURE_DROPOUT },
		{ "surprise_removal", SIGNATURE_DROPOUT },
		{ "correctable_storm", SIGNATURE_STORM },
		{ "overheat_limit", SIGNATURE_HEAT_LIMIT },
		{ "quarantine", SIGNATURE_QUARANTINE },
		{ "output-out-of-reach", SIGNATURE_OUTPUT_GAP },
		{ "heartbeat", SIGNATURE_HEARTBEAT },
		{ "heartbeat-*", SIGNATURE_HEARTBEAT_LINE },
		{ "dcu-*", SIGNATURE_DCU_LINE },
		{ "module-card-*", SIGNATURE_MODULE_LINE },
		{ "module-*fence*", SIGNATURE_MODULE_LINE },
		{ "module-link-held", SIGNATURE_MODULE_LINE },
		{ "vendor*", SIGNATURE_SUSPENDABLE_GAP },
		{ "watchdog*", SIGNATURE_SUSPENDABLE_GAP },
		{ "failed_by_operator", SIGNATURE_FAILED_BY_OPERATOR },
		{ "forced-reboot*", SIGNATURE_FORCED_REBOOT },
		{ "dead-host", SIGNATURE_DEAD_HOST },
		{ "host-alive", SIGNATURE_HOST_ALIVE },
		{ "test_of_life", SIGNATURE_LIFE_FAILING },
		{ "dead_host", SIGNATURE_DEAD_HOST },
		{ "host_alive", SIGNATURE_HOST_ALIVE },
		{ "black-box-heat", SIGNATURE_BLACK_BOX },
		{ "black-box-power", SIGNATURE_BLACK_BOX },
		{ "black-box-panic", SIGNATURE_BLACK_BOX },
		{ "black-box-cpu", SIGNATURE_BLACK_BOX },
		{ "black-box-memory", SIGNATURE_BLACK_BOX },
		{ "black-box-oom", SIGNATURE_BLACK_BOX },
		{ "server-probe-*", SIGNATURE_SERVER_PROBE },
	};

	if (signature != event->signature)
		STR_SET(event->signature, signature);
	event->signature_id = SIGNATURE_OTHER;
	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (known[i].pattern[0] == signature[0] && known[i].pattern[1] == signature[1] &&
		    strncmp(known[i].pattern, signature, strcspn(known[i].pattern, "*")) == 0 &&
		    fnmatch(known[i].pattern, signature, 0) == 0)
			event->signature_id = known[i].id;
}

struct event daemon_event(enum event_kind kind, bdf_t device, enum aw_vendor vendor,
			  const char *signature)
{
	struct event event = event_new(kind);

	event.origin = ORIGIN_DAEMON;
	event.device = device;
	event.vendor = vendor;
	event_sign(&event, signature);
	return event;
}

bool event_sanitise(struct event *event)
{
	TIDY(event->smmu);
	TIDY(event->comm);
	TIDY(event->kernel);
	TIDY(event->signature);
	event_sign(event, event->signature);
	TIDY_MESSAGE(event->meaning);
	TIDY_MESSAGE(event->text);
	if (origin_quotes(event->origin))
		str_clean(event->text);
	TIDY(event->host);
	TIDY(event->file);
	event->notes = NULL;
	return event->kind < EVENT_KIND_COUNT && event->origin <= ORIGIN_DAEMON &&
	       event->effect <= EFFECT_ALL_CLEAR && event->points_at <= BLAME_HOST &&
	       event->vendor < AW_VENDOR_COUNT && event->severity <= SEVERITY_FATAL &&
	       event->access <= ACCESS_WRITE && event->lockup <= LOCKUP_HUNG_TASK;
}

bool event_repeats(const struct event *a, const struct event *b)
{
	return a->kind == b->kind && a->effect == b->effect && a->device == b->device &&
	       a->chip == b->chip && a->severity == b->severity && a->aer_status == b->aer_status &&
	       a->access == b->access && a->pid == b->pid && a->logged_pid == b->logged_pid &&
	       a->cpu == b->cpu && a->lockup == b->lockup && str_equal(a->kernel, b->kernel) &&
	       str_equal(a->signature, b->signature);
}

const char *event_kind_name(enum event_kind kind)
{
	static const char *const names[EVENT_KIND_COUNT] = {
		[EVENT_AER] = "aer",
		[EVENT_IOMMU_FAULT] = "iommu_fault",
		[EVENT_LINK_DOWN] = "link_down",
		[EVENT_CARD_LOST] = "card_lost",
		[EVENT_VM_FAULT] = "vm_fault",
		[EVENT_DEVICE_OOM] = "device_oom",
		[EVENT_DEVICE_HANG] = "device_hang",
		[EVENT_DEVICE_ERROR] = "device_error",
		[EVENT_HOST_LOCKUP] = "host_lockup",
		[EVENT_HOST_PANIC] = "host_panic",
		[EVENT_HOST_OOM] = "host_oom",
		[EVENT_DEVICE_RESET] = "device_reset",
		[EVENT_CARD_FAILED] = "card_failed",
		[EVENT_CARD_REMOVED] = "card_removed",
		[EVENT_OPERATOR] = "operator",
		[EVENT_OVERHEAT] = "overheat",
		[EVENT_LINK_DEGRADED] = "link_degraded",
		[EVENT_ECC] = "ecc",
		[EVENT_MEMORY_GROWTH] = "memory_growth",
		[EVENT_MEMORY_LEAK] = "memory_leak",
		[EVENT_FANS_UNCHANGED] = "fans_unchanged",
		[EVENT_UNCLEAN_BOOT] = "unclean_boot",
		[EVENT_DAEMON_CRASH] = "daemon_crash",
		[EVENT_CARD_MISSING] = "card_missing",
		[EVENT_NOTE] = "note",
		[EVENT_DRILL] = "drill",
		[EVENT_EVIDENCE_LOST] = "evidence_lost",
		[EVENT_REPAIR] = "recovery",
		[EVENT_FENCED_CARD_USED] = "fenced_card_used",
		[EVENT_COVERAGE_LOST] = "coverage_lost",
		[EVENT_BAD_CONFIG] = "bad_config",
		[EVENT_NO_FREE_CARD] = "no_free_card",
		[EVENT_CARD_SWAPPED] = "card_swapped",
		[EVENT_SOAK] = "soak",
	};

	return names[kind];
}

enum event_kind event_kind_of_name(const char *name)
{
	enum event_kind kind = 0;

	while (kind < EVENT_KIND_COUNT && !str_equal(event_kind_name(kind), name))
		kind++;
	return kind;
}

const char *origin_name(enum origin origin)
{
	static const char *const names[] = { "saved_log", "job_output", "kernel_log",
					     "module",	  "vendor",	"daemon" };

	return names[origin];
}

const char *blame_name(enum blame blame)
{
	static const char *const names[] = { N_("unknown"), N_("card"),	  N_("link"), N_("thermal"),
					     N_("power"),   N_("memory"), N_("job"),  N_("host") };

	return names[blame];
}

const char *severity_name(enum severity severity)
{
	static const char *const names[] = { NULL, N_("correctable"), N_("nonfatal"), N_("fatal") };

	return names[severity];
}

const char *access_name(enum access access)
{
	static const char *const names[] = { NULL, N_("read"), N_("write") };

	return names[access];
}

const char *lockup_name(enum lockup lockup)
{
	static const char *const names[] = { NULL, N_("soft"), N_("hard"), N_("rcu"),
					     N_("hung_task") };

	return names[lockup];
}

const char *aer_bit_name(enum severity severity, unsigned int bit)
{
	static const char *const correctable[32] = {
		[0] = "RxErr",	  [6] = "BadTLP",	   [7] = "BadDLLP",	[8] = "Rollover",
		[12] = "Timeout", [13] = "AdvNonFatalErr", [14] = "CorrIntErr", [15] = "HeaderOF"
	};
	static const char *const uncorrectable[32] = { [4] = "DLP",
						       [5] = "SDES",
						       [12] = "TLP",
						       [13] = "FCP",
						       [14] = "CmpltTO",
						       [15] = "CmpltAbrt",
						       [16] = "UnxCmplt",
						       [17] = "RxOF",
						       [18] = "MalfTLP",
						       [19] = "ECRC",
						       [20] = "UnsupReq",
						       [21] = "ACSViol",
						       [22] = "UncorrIntErr",
						       [23] = "BlockedTLP",
						       [24] = "AtomicOpBlocked",
						       [25] = "TLPBlockedErr",
						       [26] = "PoisonTLPBlocked",
						       [27] = "DMWrReqBlocked",
						       [28] = "IDECheck",
						       [29] = "MisIDETLP",
						       [30] = "PCRC_CHECK",
						       [31] = "TLPXlatBlocked" };

	if (bit >= 32)
		return NULL;
	return severity == SEVERITY_CORRECTABLE ? correctable[bit] : uncorrectable[bit];
}

void aer_append_bits(char *to, size_t size, enum severity severity, uint32_t status)
{
	char bits[320] = "";

	for (unsigned int bit = 0; bit < 32; bit++)
		if (status >> bit & 1 && aer_bit_name(severity, bit))
			STR_ADD(bits, "%s%s", bits[0] ? ", " : "", aer_bit_name(severity, bit));
	if (bits[0])
		str_append(to, size, _(" (%s)"), bits);
}
