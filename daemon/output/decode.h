/* SPDX-License-Identifier: GPL-2.0-only */
/* What decisions need of the JSON, as structures. Printers still read the JSON itself. */
#pragma once

#include "output/text/field.h"

struct card_status {
	json_t *json;
	bdf_t device;
	enum aw_state state;
	bool latched; /* failed or lost */
	bool fenced, operator_fence;
	bool is_dcu, has_driver;
	bool in_maintenance; /* by itself; only in a host_status */
	bool chip_lost[CHIPS_MAX], has_lost_chip;
};

struct card_list {
	struct card_status *at;
	size_t count;
};

struct host_status {
	json_t *json;
	bool running, observes, in_maintenance;
	struct phrase problem; /* why it is not running, with no age that would make each differ */
	struct card_list cards, missing;
	size_t absent; /* how many more cards are expected; missing may not name them all */
};

/* It holds a reference to the JSON until it is freed. */
struct host_status status_decode(json_t *json);
void status_free(struct host_status *status);
#define AUTO_STATUS __attribute__((cleanup(status_free)))

struct card_status card_decode(json_t *json);
struct card_status *card_find(const struct card_list *cards, bdf_t device);
/* Of a status's "bmc". With NULL, all is unknown. */
struct bmc_readings bmc_decode(const json_t *json);
struct coverage coverage_decode(const json_t *json);
/* GAP_AREA_COUNT for one of a later release. */
enum gap_area gap_area_of(const json_t *gap);
bool probe_is_stuck(const json_t *probe);

/*
 * An incident has its summary only as prose, also as release 0.1.0 stored it. This is the one place
 * that takes it apart, and only for showing. The length is in bytes.
 */
struct summary_parts {
	/* In the terminal's language, and without the " Next: accelwardctl explain 7" of an alert.
	 */
	char text[4096];
	int first_sentence;
};

struct summary_parts summary_decode(const json_t *incident);
