/* SPDX-License-Identifier: GPL-2.0-only */
/* The config file's keys, and how the value of each is read. */
#pragma once

#include "config/config.h"

enum setting_type {
	SETTING_CHOICE, /* int: the index of a word */
	SETTING_SWITCH, /* int */
	SETTING_NUMBER, /* these three are int64_t */
	SETTING_DURATION,
	SETTING_SIZE,
	SETTING_TEXT,
};

/* Which of two values makes the daemon act less. */
enum restraint {
	RESTRAINT_NONE,
	LESS_IF_LOWER,
	LESS_IF_HIGHER,
	LESS_IF_HIGHER_OR_0, /* 0 turns it off */
	LESS_IF_OFF,	     /* enum aw_switch */
	LESS_WITH_NAMES,     /* a list of what is left alone */
	LESS_WITH_LEVELS,    /* fault_levels */
};

struct setting {
	const char *section, *key;
	const char *fallback; /* as it would be typed */
	enum setting_type type;
	size_t offset, size;
	const char *least, *most; /* of a quantity, as they would be typed */
	const char *choices;	  /* "contain, observe" */
	int (*check)(char *text, char *reason, size_t size);
	enum restraint restraint;
	bool may_be_off; /* a quantity, which is then 0 */
};

/* By section, up to one with no key. */
extern const struct setting settings[];

int setting_set(const struct setting *setting, const char *value, struct config *config,
		char *reason, size_t size);

/* Takes the setting over from another config, as far as that makes the daemon act less. */
void setting_restrain(const struct setting *setting, const struct config *from,
		      struct config *config);
