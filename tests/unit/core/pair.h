/* SPDX-License-Identifier: GPL-2.0-only */
/* A world with two cards below one switch and a job on each, for cmocka tests. */
#pragma once

#include "../asserts.h"
#include "world.h"

#define CARD (world.core->cards[0])
#define OTHER (world.core->cards[1])
#define JOB (&world.jobs[0])
#define OTHER_JOB (&world.jobs[1])
#define PATIENT (&world.patients[0])

#define assert_state(card, name) assert_string_equal(state_name((card)->state), name)

#define TEST(name) cmocka_unit_test_teardown(name, end_pair)

static inline void begin_pair(enum aw_vendor vendor, const char *config)
{
	world_start(config);
	for (int i = 0; i < 2; i++) {
		struct card *card = world_card(vendor, 1, true);

		STR_ADD(card->versions.serial, "S%d", i);
		world_job(card, 40, "vllm");
	}
	world_run(10);
}

static inline int end_pair(UNUSED void **state)
{
	world_end();
	return 0;
}

static inline void assert_untouched(void)
{
	world_run(10);
	assert_int_equal(world.fences + world.signals, 0);
	assert_true(CARD->state < AW_STATE_FAILED && OTHER->state < AW_STATE_FAILED);
}

/* The first card alone. */
static inline void assert_contained(void)
{
	world_run(10);
	assert_true(CARD->state >= AW_STATE_FAILED && CARD->fenced && PATIENT->fenced);
	assert_true(JOB->gone && !OTHER_JOB->gone && !OTHER->fenced);
	assert_in_range(CARD->incident, 1, world.incident_count);
	assert_true(world.told[CARD->incident - 1].alerts > 0);
}
