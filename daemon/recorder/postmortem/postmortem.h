/* SPDX-License-Identifier: GPL-2.0-only */
/* How a boot, or a run of the daemon, ended, and what was involved. */
#pragma once
#include "recorder/postmortem/recording.h"

enum ending {
	ENDING_CLEAN,
	ENDING_DAEMON_CRASH,
	ENDING_WATCHDOG,
	ENDING_PANIC,
	ENDING_POWER_LOSS,
	ENDING_UNEXPLAINED, /* a reset or a power loss that no witness saw */
	ENDING_OPEN,	    /* the record just stops, and no later run has looked into it */
	ENDING_COUNT,
};

/* In the order in which equal answers take the blame. */
enum factor {
	FACTOR_DEVICE_MEMORY,
	FACTOR_HOST_MEMORY,
	FACTOR_HEAT,
	FACTOR_POWER,
	FACTOR_LINK,
	FACTOR_COUNT,
};

/* In rising order of weight. */
enum factor_answer {
	ANSWER_UNKNOWN,
	ANSWER_NO_SIGN,
	ANSWER_SUSPECTED,
	ANSWER_YES,
};

struct involvement {
	enum factor_answer answer;
	const struct recording_card *card; /* or NULL */
	char reason[320];
};

/* Points into its recording. */
struct postmortem {
	enum ending ending;
	bool covers_end; /* the record runs up to the end */
	struct involvement factors[FACTOR_COUNT];
	/* The one card with uncorrectable errors or a dropout just before an unclean end. */
	const struct recording_card *suspect;
};

const char *ending_name(enum ending ending);
/* Whether the host went down without a shutdown. */
bool ending_is_unclean(enum ending ending);
/* Whether there is a failure of the host, or a record of unknown end, to find causes for. */
bool ending_has_factors(enum ending ending);
const char *factor_name(enum factor factor);	     /* "device_memory" */
const char *factor_title(enum factor factor);	     /* "Device memory" */
const char *answer_name(enum factor_answer answer);  /* "no_sign" */
const char *answer_title(enum factor_answer answer); /* "no sign" */
