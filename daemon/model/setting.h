/* SPDX-License-Identifier: GPL-2.0-only */
/* The config file's keys, and how the value of each is read. */
#pragma once

#include "model/config.h"

enum setting_type {
	SETTING_CHOICE, /* int: the index of a word */
	SETTING_SWITCH, /* int */
	SETTING_NUMBER, /* these three are int64_t */
	SETTING_DURATION,
	SETTING_SIZE,
	SETTING_TEXT,
};

struct setting {
	const char *section, *key;
	const char *fallback; /* as it would be typed */
	enum setting_type type;
	size_t offset, size;
	const char *least, *most; /* of a quantity, as they would be typed */
	const char *choices;	  /* "contain, observe" */
	int (*check)(char *text, char *reason, size_t size);
};

/* By section, up to one with no key. */
extern const struct setting settings[];

int setting_set(const struct setting *setting, const char *value, struct config *config,
		char *reason, size_t size);

/* A time as the config file takes it, for a command line. */
int duration_read(const char *text, const char *least, const char *most, int64_t *ret_ms,
		  char *reason, size_t size);
