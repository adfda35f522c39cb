/* SPDX-License-Identifier: GPL-2.0-only */
/* A card: one PCI function, with one or two chips. */
#pragma once

#include "model/bdf.h"
#include "model/recovery.h"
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
	METRIC_HEALTH, /* 0 ok, 1 minor, 2 major, 3 critical */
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
	int logged;    /* in the kernel log: Ascend's physical id */
	int handle;    /* in the driver's per-process files: KFD's gpu_id */
	char name[32]; /* as the vendor's tool names it: "npu6", "npu6.1", "dcu0" */
};

struct chip {
	struct chip_ids ids;
	bool lost;
	struct reading readings[METRIC_COUNT];
	struct series past[METRIC_TRENDS]; /* in units of metric_series_unit() */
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
};

struct card_counters {
	uint64_t aer_correctable, aer_nonfatal, aer_fatal, iommu_faults;
};

struct card {
	struct card_place place;
	struct card_versions versions;
	bool present;
	enum aw_state state;
	char reason[160];  /* for a state other than ok ... */
	uint64_t incident; /* ... and the incident that tells more, or 0 */
	bool fenced;
	struct recovery recovery;
	struct card_counters counters;
	struct link link;
	struct chip chips[CHIPS_MAX];
};

const char *state_name(enum aw_state state);

/* How much of a reading one unit of its series is. Memory is kept in MiB, so that it fits. */
int64_t metric_series_unit(enum metric metric);

bool card_is_below(const struct card_place *place, bdf_t port);
/* Bound to vfio-pci: it belongs to a VM, and is only observed. */
bool card_is_assigned(const struct card *card);
/* "Ascend 310P 0000:01:00.0 (slot 4)" */
void card_title(const struct card *card, char *to, size_t size);

/* A metric over all chips: memory, power and counts add up, and of the rest the highest stands. */
struct reading card_reading(const struct card *card, enum metric metric);
void card_series(const struct card *card, enum metric metric, struct series *ret);
