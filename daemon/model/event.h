/* SPDX-License-Identifier: GPL-2.0-only */
/* One observed fact. A plain value, apart from the notes that it borrows. */
#pragma once

#include <sys/types.h>

#include "model/bdf.h"
#include "model/notes.h"

#define TIME_UNKNOWN INT64_MIN
#define HOST_SIZE 72
#define AER_SURPRISE_DOWN (1U << 5)
#define AER_UNSUPPORTED_REQUEST (1U << 20)

/* The flight recorder stores these numbers: add a kind at the end. */
enum event_kind {
	EVENT_AER,
	EVENT_IOMMU_FAULT,
	EVENT_LINK_DOWN,
	EVENT_CARD_LOST,
	EVENT_VM_FAULT,
	EVENT_DEVICE_OOM,
	EVENT_DEVICE_HANG,
	EVENT_DEVICE_ERROR,
	EVENT_HOST_LOCKUP,
	EVENT_HOST_PANIC,
	EVENT_HOST_OOM,
	EVENT_DEVICE_RESET, /* a reset or a recovery began or ended */
	EVENT_CARD_FAILED,  /* the module's verdict, or a stored quarantine */
	EVENT_CARD_REMOVED, /* in good order */
	EVENT_OPERATOR,	    /* a fence; with EFFECT_ALL_CLEAR, a clear */
	EVENT_OVERHEAT,
	EVENT_LINK_DEGRADED,
	EVENT_ECC,
	EVENT_MEMORY_GROWTH,
	EVENT_MEMORY_LEAK,  /* memory that no live process owns */
	EVENT_UNCLEAN_BOOT, /* the last boot did not end in a shutdown */
	EVENT_DAEMON_CRASH,
	EVENT_CARD_MISSING,	/* there in the last boot, and not in this one */
	EVENT_NOTE,		/* no fault: it adds to an open incident, and never starts one */
	EVENT_DRILL,		/* a rehearsal: nothing is wrong */
	EVENT_EVIDENCE_LOST,	/* events were dropped before we saw them */
	EVENT_REPAIR,		/* a reset or a reboot was made, failed, or was held back */
	EVENT_FENCED_CARD_USED, /* a job came to a card that is out of service */
	EVENT_COVERAGE_LOST,	/* something is no longer watched, or its state is not known */
	EVENT_BAD_CONFIG,
	EVENT_FANS_UNCHANGED, /* a card has heated, and no fan has sped up */
	EVENT_CARD_SWAPPED,   /* another card is in a slot, or a known card in another slot */
	EVENT_SOAK,	      /* a load test has ended */
	EVENT_NO_FREE_CARD, /* a container that asked for a healthy card shares one, or has none */
	EVENT_KIND_COUNT,
};

enum origin {
	ORIGIN_SAVED_LOG,
	ORIGIN_JOB, /* a job's own output: it may explain, and never causes an action */
	ORIGIN_KERNEL_LOG,
	ORIGIN_MODULE,
	ORIGIN_VENDOR,
	ORIGIN_DAEMON,
};

/* What the event means for its card. AER and IOMMU events need none: the core knows them. */
enum effect {
	EFFECT_NONE,
	EFFECT_DEGRADED,
	EFFECT_CONTAINED, /* DPC took the link down, as after a fatal error */
	EFFECT_RESET_BEGAN,
	EFFECT_RESET_DONE,
	EFFECT_RESET_FAILED,
	EFFECT_FAILED,
	EFFECT_SILENT,	  /* link down or no answer: lost, unless a recovery is under way */
	EFFECT_CHIP_LOST, /* one chip is dead behind a live link */
	EFFECT_LOST,
	EFFECT_ALL_CLEAR, /* an earlier event of this kind, card and signature is over */
};

enum blame {
	BLAME_UNKNOWN,
	BLAME_CARD,
	BLAME_LINK,
	BLAME_THERMAL,
	BLAME_POWER,
	BLAME_MEMORY,
	BLAME_JOB,
	BLAME_HOST,
};

/* Of AER and RAS errors. A fatal vm_fault is one after which the job cannot go on. */
enum severity {
	SEVERITY_UNKNOWN,
	SEVERITY_CORRECTABLE,
	SEVERITY_NONFATAL,
	SEVERITY_FATAL,
};

enum access {
	ACCESS_UNKNOWN,
	ACCESS_READ,
	ACCESS_WRITE,
};

enum lockup {
	LOCKUP_NONE,
	LOCKUP_SOFT,
	LOCKUP_HARD,
	LOCKUP_RCU,
	LOCKUP_HUNG_TASK,
};

/* The few signatures that code acts on. The text is for people and files. */
enum signature_id {
	SIGNATURE_OTHER,
	SIGNATURE_DROPOUT, /* found by a poll, or a surprise removal */
	SIGNATURE_STORM,   /* correctable errors are masked for a while */
	SIGNATURE_HEAT_LIMIT,
	SIGNATURE_QUARANTINE,
	SIGNATURE_OUTPUT_GAP,
	SIGNATURE_HEARTBEAT,	   /* the module's record of a stall ... */
	SIGNATURE_HEARTBEAT_LINE,  /* ... and its line in the log */
	SIGNATURE_DCU_LINE,	   /* from amdgpu or a DCU's driver */
	SIGNATURE_MODULE_LINE,	   /* the module's word on a card, in a saved log */
	SIGNATURE_SUSPENDABLE_GAP, /* maintenance stops what would close it */
	SIGNATURE_FAILED_BY_OPERATOR,
	SIGNATURE_FORCED_REBOOT,
	SIGNATURE_LIFE_FAILING, /* the host fails its test of life ... */
	SIGNATURE_DEAD_HOST,	/* ... and is being reset for that ... */
	SIGNATURE_HOST_ALIVE,	/* ... or passes it again */
	SIGNATURE_BLACK_BOX,	/* a chip's black box says why it failed */
	SIGNATURE_SERVER_PROBE, /* its text tells one server from another */
};

struct event {
	enum event_kind kind;
	enum origin origin;
	enum effect effect;
	enum blame points_at;
	int64_t time_ms; /* on the timeline that orders events: monotonic in the daemon */
	int64_t wall_ms;
	uint64_t count; /* repeats that this one stands for */
	bool past;	/* from before the daemon started, or from an earlier boot */
	bool guess;	/* the device is a guess: never a reason to act */

	bdf_t device;
	bdf_t port; /* the port that relayed it, if another than the device */
	int chip;   /* the vendor's index as logged, or -1 */
	enum aw_vendor vendor;
	bool no_segment; /* the line gave no PCI domain, so device has domain 0 */
	char smmu[48];	 /* SMMUv3: its name and the stream id, from which device is guessed */
	uint32_t stream_id;

	enum severity severity;
	uint32_t aer_status; /* unmasked bits, of the register that the severity implies */
	/* Not 0 where only the reporter's Severity register makes it fatal: for these bits. */
	uint32_t aer_fatal_bits;
	bool untraced; /* a firmware record that the kernel only printed, so the module missed it */
	bool has_address;
	uint64_t address;
	enum access access;

	pid_t pid;	  /* of the host, from the kernel; or 0 */
	pid_t logged_pid; /* as a process printed it, perhaps a container's; or 0 */
	char comm[32];
	char kernel[128];
	int cpu; /* or -1 */
	enum lockup lockup;
	int64_t stuck_ms;  /* host_lockup: for how long the CPU has been stuck; or 0 */
	bool stall_ended;  /* a note: that CPU runs again, after stuck_ms */
	bool answered;	   /* whoever reports it has just reached the card */
	bool resets_port;  /* the platform now removes and resets a root port, for an error */
	bool beyond_reset; /* the vendor says that a reset will not help */
	bool in_driver;	   /* host_lockup: the stuck task is inside the driver of vendor */

	char signature[40]; /* the table row, or the rule, that made it */
	enum signature_id signature_id;
	char meaning[256]; /* a phrase that can follow "CARD: ", in lower case, with no full stop */
	char text[256];	   /* the line that shows it */
	char host[HOST_SIZE];	   /* that a saved log names for the line; or empty */
	char file[64];		   /* of a saved log */
	uint64_t line;		   /* from 1, or 0 */
	const struct notes *notes; /* more evidence and advice; valid only during the call */
};

typedef void event_sink(void *data, const struct event *event);

/* An event of one occurrence, with all else unknown. */
struct event event_new(enum event_kind kind);

/* One that the daemon has found itself. */
struct event daemon_event(enum event_kind kind, bdf_t device, enum aw_vendor vendor,
			  const char *signature);
/* Sets the signature and its id. It may be the event's own, once that has been read from a file. */
void event_sign(struct event *event, const char *signature);
/* Makes the strings of an event that came from another process safe to use. False: it is garbage.
 */
bool event_sanitise(struct event *event);

/* Whether two events say the same, so that one can be counted rather than listed. */
bool event_repeats(const struct event *a, const struct event *b);

/* Names as JSON has them. NULL for an unknown severity, access or lockup. */
const char *event_kind_name(enum event_kind kind);
/* EVENT_KIND_COUNT for a word that is none. */
enum event_kind event_kind_of_name(const char *name);
const char *origin_name(enum origin origin);
const char *blame_name(enum blame blame);
const char *severity_name(enum severity severity);
const char *access_name(enum access access);
const char *lockup_name(enum lockup lockup);

/* A status bit as lspci spells it, or NULL for a reserved one. */
const char *aer_bit_name(enum severity severity, unsigned int bit);
/* Appends " (RxErr, BadTLP)", or nothing if no bit has a name. */
void aer_append_bits(char *to, size_t size, enum severity severity, uint32_t status);

/* cause.c: why a card was latched, in words. */
/* Sets the kind, effect, signature and meaning of the event that tells it. */
void event_set_cause(struct event *event, enum aw_cause cause);

/* quotes.c: text that is quoted from a job's output or from the kernel's log. It can hold a prompt,
 * a token or what dmesg_restrict hides, so only root may see it. This is the one list of where it
 * can be. */
/* Whether the text of an event from there is a quoted line. */
bool origin_quotes(enum origin origin);
/* Where the quoted end of an event's meaning starts, or NULL. */
const char *quote_in_meaning(const char *signature, const char *meaning);
/* The same for a sentence of a verdict, or a witness's text. */
const char *quote_in_sentence(const char *sentence, bool of_jobs_only);
