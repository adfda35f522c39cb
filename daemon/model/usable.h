/* SPDX-License-Identifier: GPL-2.0-only */
/* Which chips a job may be given, under the ids that the vendors' runtimes know them by. */
#pragma once

#include "model/card.h"
#include "model/holder.h"

#define USABLE_CHIPS_MAX (CARDS_MAX * CHIPS_MAX)
#define CHIP_NODES_MAX 2
#define CHIP_JOBS_MAX 8

/* Whatever cannot be read stays unknown. */
enum usable {
	USABLE_UNKNOWN,
	USABLE_YES,
	USABLE_NO,
};

/* Why a chip is out of service. */
enum outage {
	OUTAGE_NONE,
	OUTAGE_FAILED,
	OUTAGE_LOST,
	OUTAGE_MISSING,
	OUTAGE_GONE,
	/* From here on, a job that is on the chip may be alive. */
	OUTAGE_FENCED, /* by an operator */
	OUTAGE_RESET,  /* of a card that had not failed */
	OUTAGE_MAINTENANCE,
	OUTAGE_TEST,
};

struct chip_job {
	pid_t pid;
	char container[65]; /* the whole id, or empty */
};

/* A number that is not known is -1, and a text that is not known is empty. */
struct usable_chip {
	bdf_t device;
	int chip; /* within the card */
	enum aw_vendor vendor;
	char model[36], serial[48], name[32];

	enum usable usable;
	enum outage outage;
	char reason[192];
	uint64_t incident; /* or 0 */
	bool returning;	   /* it is being reset, or will be with no operator */
	bool degraded;	   /* usable, but under suspicion */

	int physical_id; /* Ascend's */
	int index;	 /* among its vendor's chips, to a runtime that sees all of them */
	char nodes[CHIP_NODES_MAX][32];	    /* "/dev/davinci0"; "/dev/dri/renderD128" */
	dev_t node_numbers[CHIP_NODES_MAX]; /* as usable_load() finds them in /dev; or 0 */
	char uuid[24]; /* a DCU's, as ROCm writes it: "GPU-" and 16 hex digits */

	int job_count; /* that have memory on it */
	struct chip_job jobs[CHIP_JOBS_MAX];
};

/* In order of address, with the missing cards last. It is large, so keep it off the stack. */
struct usable_list {
	bool current; /* if not, every chip is unknown */
	enum aw_mode mode;
	int count;
	struct usable_chip chips[USABLE_CHIPS_MAX];
};

const char *usable_name(enum usable usable);
enum usable usable_of_name(const char *name);
/* Empty for OUTAGE_NONE. */
const char *outage_name(enum outage outage);
enum outage outage_of_name(const char *name);

/* Nobody keeps it any longer: only the ids stay. */
void usable_list_expire(struct usable_list *list);

/* The one test for refusing work. */
static inline bool usable_keeps_off(const struct usable_list *list, const struct usable_chip *chip)
{
	return list->mode == AW_MODE_CONTAIN && chip->usable == USABLE_NO;
}
