/* SPDX-License-Identifier: GPL-2.0-only */
/* One record of the flight recorder. docs/reference/flight-recorder.md gives the format on disk. */
#pragma once
#include "model/bmc.h"
#include "model/card.h"
#include "model/event.h"
#include "model/holder.h"

#define RECORD_UNKNOWN (-1)
#define RECORD_HOLDERS 4
/* Names are written again this often, and an idle host is sampled no more often. */
#define RECORD_REFRESH_MS MINUTE_MS

/* The values of these enums are stored: add only at the end. */
enum record_type {
	RECORD_RUN = 1, /* a run of the daemon */
	RECORD_STOP,	/* it stopped in good order */
	RECORD_HOST,
	RECORD_CARD,
	RECORD_PLACE,	/* which card an address is */
	RECORD_PROCESS, /* who a pid is */
	RECORD_EVENT,
	/* A later run writes these three, under the boot, run and time of the one they concern. */
	RECORD_WITNESS,
	RECORD_WITNESS_EVENT,
	RECORD_REVIEW, /* its end has been reported */
	RECORD_BMC,
	RECORD_TYPE_END,
};

enum witness {
	WITNESS_WATCHDOG,
	WITNESS_PSTORE,
	WITNESS_KDUMP,
	WITNESS_BERT,
	WITNESS_JOURNAL,
	WITNESS_BMC,
	WITNESS_INVENTORY,
	WITNESS_OWN, /* forced-reset.json */
	WITNESS_COUNT,
};

enum witness_finding {
	FINDING_ABSENT, /* the host has no such witness */
	FINDING_NOTHING,
	FINDING_SHUTDOWN,
	FINDING_RAN_ON, /* the host outlived the record */
	FINDING_PANIC,
	FINDING_WATCHDOG,
	FINDING_POWER_LOSS,
	FINDING_POWER, /* a supply or a voltage at fault */
	FINDING_HEAT,
	FINDING_BUS_ERROR,
	FINDING_HARDWARE,
	FINDING_CARD_MISSING,
	FINDING_DEAD_HOST,
	FINDING_FORCED_REBOOT,
	FINDING_SLOW_REBOOT, /* slow enough to have been forced */
	FINDING_COUNT,
};

struct run_record {
	char boot_id[40];
	char host[65];
	char kernel[65];
	int watchdog_s; /* the timeout that we armed; 0: none; RECORD_UNKNOWN: another's */
	bool aer_blind; /* the host would not have told us of PCIe errors */
};

/* A number that is not known is RECORD_UNKNOWN. */
struct host_record {
	bool idle; /* nothing is changing: the next sample may be a minute away */
	int64_t memory_total, memory_available;		    /* MiB */
	int64_t load;					    /* hundredths, over one minute */
	int64_t cpu_pressure, memory_pressure, io_pressure; /* percent of the last ten seconds */
	int64_t lag_ms;					    /* of the daemon's loop */
};

struct card_record {
	bdf_t device;
	enum aw_state state;
	bool fenced;
	struct card_counters counters;
	struct link link;
	int chip_count;
	int64_t readings[CHIPS_MAX][METRIC_COUNT]; /* memory in MiB */
	int holder_count;
	struct holder_record {
		pid_t pid;
		int chip;
		int64_t memory; /* MiB */
		char comm[16];
	} holders[RECORD_HOLDERS]; /* largest first */
};

struct bmc_record {
	int64_t age_ms; /* when it was written */
	struct bmc_readings readings;
};

struct place_record {
	struct card_place place;
	struct card_versions versions;
};

struct process_record {
	pid_t pid;
	struct identity identity; /* never its command line */
};

struct witness_record {
	enum witness witness;
	enum witness_finding finding;
	bdf_t device;
	char text[256];
};

struct review_record {
	bool same_boot;	      /* only the daemon ended */
	int64_t back_wall_ms; /* when the host, or the daemon, started again */
};

struct record {
	enum record_type type;
	uint64_t sequence;
	uint64_t boot; /* the first half of the boot id */
	uint32_t run;
	int64_t time_ms, wall_ms;
	union {
		struct run_record about;
		struct host_record host;
		struct card_record card;
		struct bmc_record bmc;
		struct place_record place;
		struct process_record process;
		struct event event;
		struct witness_record witness;
		struct review_record review;
	};
};

typedef void record_sink(void *data, const struct record *record);

static inline bool record_is_addendum(const struct record *record)
{
	return record->type >= RECORD_WITNESS && record->type <= RECORD_REVIEW;
}

/* How much of a reading one stored unit is. */
static inline int64_t record_unit(enum metric metric)
{
	return metric == METRIC_MEMORY_USED || metric == METRIC_MEMORY_TOTAL ? MIB : 1;
}
