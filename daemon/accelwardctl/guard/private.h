/* SPDX-License-Identifier: GPL-2.0-only */
/* The steps of the judgement, which takes one vendor at a time. A chip is its place in the list. */
#pragma once

#include "accelwardctl/guard/guard.h"

#define NO_CHIP (-1)

/* Chips in the order that a runtime numbers them. NO_CHIP holds the place of one we do not know. */
struct chips {
	int count;
	int at[USABLE_CHIPS_MAX];
};

static inline bool chips_have(const struct chips *chips, int chip)
{
	for (int i = 0; i < chips->count; i++)
		if (chips->at[i] == chip)
			return true;
	return false;
}

static inline void chips_add(struct chips *chips, int chip)
{
	if (chips->count < USABLE_CHIPS_MAX && (chip == NO_CHIP || !chips_have(chips, chip)))
		chips->at[chips->count++] = chip;
}

struct container {
	const json_t *config;
	const struct usable_list *list;
	enum aw_vendor vendor;
};

/* config.c: what config.json says, cards aside. */
const char *container_variable(const json_t *config, const char *name); /* or NULL */
bool container_is_privileged(const json_t *config);
bool container_has_all_capabilities(const json_t *config);
/* It has the socket of a container engine. */
bool container_runs_containers(const json_t *config);
/* A mount's source or destination, with no spare slash or dot; or empty if it is long. */
struct strbuf mount_path(const json_t *mount, const char *key);
/* A device's or a rule's major or minor number, or -1. */
int64_t device_number(const json_t *device, const char *key);

enum permit {
	PERMIT_NONE,
	PERMIT_THIS, /* by a rule for this device alone */
	PERMIT_MANY,
	PERMIT_UNRULED, /* there are no rules, as in a rootless container */
};

/* Of the device cgroup, for a character device. 0 stands for one whose number is not known. */
enum permit container_permit(const json_t *config, dev_t number);

/* nodes.c: the chips whose device nodes a container has. */
struct reach {
	struct chips chips;
	bool sees_all;	/* and was not given them one by one */
	bool unordered; /* the numbers that the chips have in it cannot be told */
};

void reach_find(const struct container *container, struct reach *ret);
/* All chips that a runtime on the host finds, in its order. */
void chips_of_host(const struct container *container, struct chips *ret);
bool chips_are_all(const struct container *container, const struct chips *chips);
/* Puts them in the vendor's order. False if that is not known. */
bool chips_sort(const struct container *container, struct chips *chips);

/* variables.c: the vendors' variables. */
struct choice {
	const char *variable; /* NULL for device nodes */
	struct chips from;    /* what its numbers count; empty where they are physical ids */
	struct chips chosen;
	bool all;
	bool none; /* on purpose, as with -1 */
};

/* What asks the vendor's container runtime for chips. False if it is not set. */
bool request_read(const struct container *container, struct choice *ret);

#define SELECTIONS_MAX 2

/* What picks among the chips that a container has, outermost first. Returns how many are set. */
int selections_read(const struct container *container, const struct chips *from,
		    struct choice ret[SELECTIONS_MAX]);

/* advice.c: adds the refusal to the verdict. The choices are outermost first. */
void refusal_add(const struct container *container, const struct choice *choices, int count,
		 struct guard_verdict *verdict);
