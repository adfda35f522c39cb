/* SPDX-License-Identifier: GPL-2.0-only */
/* A card: one PCI function, with one or two chips. */
#pragma once

#include "model/bdf.h"
#include "model/owned.h"
#include "model/repair.h"
#include "model/series.h"

#define CARDS_MAX 64
#define CHIPS_MAX 2

enum metric {
	METRIC_MEMORY_USED, /* bytes */
	METRIC_TEMPERATURE, /* millidegrees Celsius, of the hottest sensor */
	METRIC_POWER,	    /* milliwatts; a figure for the whole card is chip 0's */
	METRIC_UTILISATION, /* percent */
	METRIC_TRENDS,	    /* the metrics above have a series */
	METRIC_MEMORY_TOTAL = METRIC_TRENDS,
	METRIC_TEMPERATURE_LIMIT, /* of the same sensor, where the vendor gives one */
	METRIC_POWER_LIMIT,
	METRIC_ECC_CORRECTED, /* counts */
	METRIC_ECC_UNCORRECTED,
	METRIC_HEALTH,	  /* 0 ok, 1 minor, 2 major, 3 critical */
	METRIC_FREQUENCY, /* MHz, of the compute cores */
	METRIC_FREQUENCY_MAX,
	METRIC_THROTTLED,   /* 0 or 1, only where the vendor says so itself: for heat */
	METRIC_LINK_ERRORS, /* a count, by the card itself */
	METRIC_MCU_CODE, /* chip 0: the weightiest fault code that stands on the card's MCU, or 0 */
	METRIC_COUNT,
};

struct reading {
	bool known;
	int64_t value;
	int64_t time_ms;
};

/* Without the vendor's library, an Ascend chip is named after its device node. */
#define NODE_NAME "davinci"

/* What the vendor's driver calls a chip. A number that is not known is -1. */
struct chip_ids {
	int logged;	    /* in the kernel log: Ascend's physical id */
	int handle;	    /* in the driver's per-process files: KFD's gpu_id */
	char name[32];	    /* as the vendor's tool names it: "npu6", "npu6.1", "dcu0" */
	int kfd_rank;	    /* among KFD's devices, from 1; 0 if that is not known */
	uint64_t unique_id; /* KFD's, or 0 */
};

struct chip {
	struct chip_ids ids;
	CARD_OWNED bool lost;
	struct reading readings[METRIC_COUNT];
	struct series past[METRIC_TRENDS]; /* in units of metric_series_unit() */
	struct series link_errors;
};

/* What vendors ask first. A text that is not known is empty. */
struct card_versions {
	char serial[48];
	char driver[48];
	char firmware[48];
	char toolkit[48]; /* the host's CANN or DTK */
};

/* The hop of the path that is furthest below what both its ends can do, else the card's own. */
struct link {
	bdf_t port;
	int width, width_max; /* lanes; 0 when not known */
	int speed, speed_max; /* in 0.1 GT/s */
};

/* What PCI enumeration says of a card. */
struct card_place {
	bdf_t device;
	bdf_t path[AW_PATH_MAX]; /* ports above it, nearest first */
	int path_length;
	enum aw_vendor vendor;
	int chip_count;
	char model[36];
	char slot[16];	 /* or empty */
	char driver[32]; /* empty when unbound */
	bool assigned;	 /* it, or a function of it, belongs to a VM */
	bool added;	 /* known only through the ids setting */
};

struct card_counters {
	uint64_t aer_correctable, aer_nonfatal, aer_fatal, iommu_faults;
};

/* latches.json stores these numbers. */
enum fence {
	FENCE_NONE,
	FENCE_UNTOUCHED, /* wanted, but we would be the first to touch a card that may be dead */
	FENCE_FAILED,
	/* From here on, the card counts as fenced. */
	FENCE_AWAITS_CARD, /* it does not answer, and is polled until it does */
	FENCE_MADE,
	FENCE_MADE_ONCE, /* and looked at again only after someone else has reached the card */
	FENCE_LINK_HELD,
};

#define FENCE_REASON_MAX 120

struct operator_fence {
	bool on;
	char reason[FENCE_REASON_MAX + 1]; /* or empty */
	uint64_t incident;
};

struct card {
	CORE_OWNED struct card_place place;
	CORE_OWNED struct card_versions versions;
	CORE_OWNED bool present;
	CARD_OWNED enum aw_state state;
	CARD_OWNED char reason[192];  /* for a state other than ok ... */
	CARD_OWNED uint64_t incident; /* ... and the incident that tells more, or 0 */
	CARD_OWNED bool fenced;
	CARD_OWNED enum fence fence;
	CARD_OWNED struct operator_fence operator_fence;
	CORE_OWNED struct repair repair;
	CORE_OWNED struct card_counters counters;
	CORE_OWNED struct link link;
	CORE_OWNED struct chip chips[CHIPS_MAX];
};

/* Only in what is read from JSON: no state, and one of a later release. */
#define STATE_UNKNOWN ((enum aw_state)(AW_STATE_LOST + 1))
#define STATE_OTHER ((enum aw_state)(AW_STATE_LOST + 2))

static inline struct link link_from_abi(const struct aw_link *link)
{
	return (struct link){ link->port, link->width, link->width_max, link->speed,
			      link->speed_max };
}

const char *state_name(enum aw_state state);
enum aw_state state_of_name(const char *name);
/* What an operator must know of such a fence, in lower case; or empty. */
const char *fence_remark(enum fence fence);
/* "fenced by an operator: fan swap" */
void operator_fence_phrase(const struct card *card, char *to, size_t size);

/* How much of a reading one unit of its series is. Memory is kept in MiB, so that it fits. */
int64_t metric_series_unit(enum metric metric);

bool card_is_below(const struct card_place *place, bdf_t port);
/* It belongs to a VM, and is only observed. */
bool card_is_assigned(const struct card *card);
/* "Ascend 310P 0000:01:00.0 (slot 4)" */
void card_title(const struct card *card, char *to, size_t size);

/* A metric over all chips: memory, power and counts add up, and of the rest the highest stands. */
struct reading card_reading(const struct card *card, enum metric metric);
void card_series(const struct card *card, enum metric metric, struct series *ret);

/* Whether its last readings show it busy and hot, with its clock held below the maximum. */
bool chip_is_slowed_by_heat(const struct chip *chip);
/* Of such a chip: "busy at 96 °C, and slowed to 600 of 1080 MHz". */
void chip_slowing_phrase(const struct chip *chip, char *to, size_t size);
/* The link errors that it has counted since that time, as far as five minutes back. */
int64_t card_link_errors_since(const struct card *card, int64_t since_ms);
/* So many within a minute make the link a suspect. */
#define LINK_ERRORS_SUSPECT 5
