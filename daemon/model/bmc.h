/* SPDX-License-Identifier: GPL-2.0-only */
/* What the BMC reads of fans, air and supplies. docs/bmc.md gives the rules and their reasons. */
#pragma once

#include "base/str.h"
#include "model/notes.h"
#include "model/series.h"

#define BMC_FANS_MAX 32
#define BMC_SUPPLIES_MAX 8
#define BMC_NAME_SIZE 17
#define BMC_UNKNOWN (-1000)
/* Beyond two readings at rest. An older one says nothing of the moment. */
#define BMC_LIFETIME_MS (5 * MINUTE_MS)

struct fan {
	char name[BMC_NAME_SIZE];
	bool percent; /* else in rpm */
	bool failed;
	int speed;     /* or BMC_UNKNOWN */
	int speed_max; /* or 0 */
};

struct fans {
	int count;
	struct fan at[BMC_FANS_MAX];
};

/* The flight recorder stores these numbers. */
enum supply_state {
	SUPPLY_UNKNOWN,
	SUPPLY_ABSENT,
	SUPPLY_OK,
	SUPPLY_WARNING, /* it works, but the BMC predicts a failure or doubts its input */
	SUPPLY_INPUT_LOST,
	SUPPLY_FAILED,
};

struct supply {
	char name[BMC_NAME_SIZE];
	enum supply_state state;
};

struct bmc_readings {
	int inlet; /* degrees Celsius, or BMC_UNKNOWN */
	int power; /* watts, of the whole host, or BMC_UNKNOWN */
	struct fans fans;
	int supply_count;
	struct supply supplies[BMC_SUPPLIES_MAX];
};

/* The latest readings, and the last minutes. Starts zeroed. */
struct bmc {
	bool known;
	int64_t time_ms;
	struct bmc_readings readings;
	struct series inlet, power, fan_speed;
	bool saw_failure;   /* a supply went from working to failed ... */
	int64_t failure_ms; /* ... by this time */
};

/* bmc/readings.c */
void bmc_take(struct bmc *bmc, const struct bmc_readings *readings, int64_t time_ms);
bool bmc_is_fresh(const struct bmc *bmc, int64_t now_ms);
/* Whether a supply that is failed now was still seen to work this shortly before. */
bool bmc_has_new_failure(const struct bmc *bmc, int64_t now_ms);

static inline bool supply_has_failed(enum supply_state state)
{
	return state >= SUPPLY_INPUT_LOST;
}

/* As JSON has it: "input_lost". SUPPLY_UNKNOWN has NULL. */
const char *supply_state_name(enum supply_state state);
enum supply_state supply_state_of_name(const char *name);

/* Phrases in lower case, with no full stop. Each is empty if there is nothing to say. */
struct bmc_phrase {
	char text[320];
};

/* "inlet 24 °C, fans at 4000 rpm, host power 240 W" */
struct bmc_phrase bmc_readings_phrase(const struct bmc_readings *readings);
/* "supply PS2 has lost its input; supply PS3 has failed" */
struct bmc_phrase failed_supplies_phrase(const struct bmc_readings *readings);
struct bmc_phrase failed_fans_phrase(const struct fans *fans);

/* bmc/fans.c */
enum fan_response {
	FANS_UNKNOWN, /* also where they were too fast already to be blamed */
	FANS_SPED_UP,
	FANS_UNCHANGED, /* none sped up, though they had room to */
};

/* Fans are matched by name. The caller sees to it that both readings were fresh when taken. */
enum fan_response fans_compare(const struct fans *before, const struct fans *after);
/* Whether half of them, or more, run near their full speed. */
bool fans_are_fast(const struct fans *fans);
/* Of those in rpm, or with none of those in percent, as one fan. Its speed may be BMC_UNKNOWN. */
struct fan fans_mean(const struct fans *fans);
struct strbuf format_fan_speed(struct fan fan); /* "4000 rpm", "35%" */
/*
 * An empty bay may read as a fan that has stopped, so one that has never turned becomes unknown.
 * turned has a bit for each that has, and starts as 0.
 */
void fans_drop_absent(struct fans *fans, uint32_t *turned);

/* bmc/cooling.c: whether the fans follow a card's temperature, which is in millidegrees. */
/* Starts zeroed. */
struct cooling {
	bool known;
	int64_t time_ms, temperature; /* at the BMC's last reading */
	int64_t from;		      /* where the rise began */
	struct fans slowest;	      /* each fan, since then */
	int64_t level, level_ms;      /* where the temperature rests, and since when */
	bool risen;		      /* far, and to near the limit ... */
	int64_t risen_ms;	      /* ... since this time */
	enum fan_response response;
	bool fans_fast;
};

/* At each reading of the BMC, with the card's temperature then. */
void cooling_follow(struct cooling *cooling, const struct bmc *bmc, int64_t temperature,
		    int64_t limit);
bool temperature_is_near(int64_t temperature, int64_t limit);
/* The card has risen far, the fans have had their time, and none has sped up. */
bool cooling_is_lacking(const struct cooling *cooling, int64_t now_ms);
/* "the card rose from 45 to 82 °C and no fan sped up (4000 rpm)". Empty for a small rise. */
struct bmc_phrase cooling_phrase(const struct cooling *cooling, const struct bmc *bmc);
/* What to do when it is lacking. */
void cooling_advise(struct notes *notes);

/* What the BMC said when an incident began. */
struct bmc_evidence {
	struct bmc_phrase readings, cooling, fans, supplies;
	bool cooling_lacks;
	bool new_failure; /* of a supply */
};

/* Empty if the readings are stale. cooling is the card's, or NULL. */
struct bmc_evidence bmc_evidence_of(const struct bmc *bmc, const struct cooling *cooling,
				    int64_t now_ms);
