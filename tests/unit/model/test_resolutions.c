// SPDX-License-Identifier: GPL-2.0-only
/* When an incident opens, what closes it, and who is told. */
#include "model/resolutions.h"

#include "../asserts.h"

#define START_MS (1000 * HOUR_MS)

static struct resolutions all;
static struct card_outcome outcomes[3]; /* by device */
static uint64_t taking_events;
static int64_t now_ms;
static char told[8192];

static void tell(const struct resolution *resolution, enum update update,
		 const struct awaited_card *card)
{
	STR_ADD(told, "%s%llu %s", told[0] ? ", " : "", (unsigned long long)resolution->incident.id,
		update == UPDATE_CLOSED ? closing_name(resolution->closing) : update_name(update));
	if (update != UPDATE_CLOSED)
		STR_ADD(told, " %d", (int)card->device);
}

static struct card_outcome outcome_of(const struct awaited_card *card)
{
	return outcomes[card->device];
}

static bool takes_events(uint64_t id)
{
	return id == taking_events;
}

static int set_up(UNUSED void **state)
{
	all.tell = tell;
	memset(outcomes, 0, sizeof(outcomes));
	taking_events = 0;
	now_ms = START_MS;
	told[0] = '\0';
	return 0;
}

static int tear_down(UNUSED void **state)
{
	resolutions_free(&all);
	return 0;
}

static struct incident_brief brief(uint64_t id, enum event_kind kind, enum priority priority,
				   enum aw_state state)
{
	return (struct incident_brief){ id,	  0,	 START_MS, kind,
					priority, state, false,	   state != STATE_UNKNOWN };
}

static struct incident_brief failure(uint64_t id)
{
	return brief(id, EVENT_AER, PRIORITY_CRITICAL, AW_STATE_FAILED);
}

static struct incident_brief job_fault(uint64_t id)
{
	return brief(id, EVENT_VM_FAULT, PRIORITY_ERROR, AW_STATE_OK);
}

static struct incident_brief warning(uint64_t id)
{
	return brief(id, EVENT_AER, PRIORITY_WARNING, AW_STATE_DEGRADED);
}

static void take(struct incident_brief incident)
{
	static const struct awaited_card cards[] = { { 0 }, { 1 }, { 2 } };

	resolutions_take(&all, &incident, cards, now_ms);
}

static void ack(uint64_t id)
{
	resolutions_ack(&all, resolutions_find(&all, id), &(struct ack){ ++now_ms, 1000, "li" });
}

static bool is_open(uint64_t id)
{
	return resolutions_find(&all, id) && resolution_is_open(resolutions_find(&all, id));
}

/* All that has been told since the last call. */
static const char *review(void)
{
	static char since[sizeof(told)];

	resolutions_review(&all, &(struct resolution_facts){ ++now_ms, outcome_of, takes_events });
	STR_SET(since, told);
	told[0] = '\0';
	return since;
}

static void each_sort_of_incident_waits_for_its_own_end(UNUSED void **state)
{
	static const struct {
		enum event_kind kind;
		enum priority priority;
		enum aw_state state;
		enum awaits awaits;
	} cases[] = {
		{ EVENT_CARD_LOST, PRIORITY_CRITICAL, AW_STATE_LOST, AWAITS_CARDS },
		{ EVENT_CARD_LOST, PRIORITY_CRITICAL, AW_STATE_DEGRADED,
		  AWAITS_CARDS },						   /* a chip */
		{ EVENT_CARD_LOST, PRIORITY_NOTICE, AW_STATE_LOST, AWAITS_CARDS }, /* maintenance */
		{ EVENT_AER, PRIORITY_ERROR, AW_STATE_RECOVERING, AWAITS_CARDS },
		{ EVENT_OPERATOR, PRIORITY_ERROR, AW_STATE_OK, AWAITS_CARDS },
		{ EVENT_REPAIR, PRIORITY_WARNING, AW_STATE_FAILED, AWAITS_CARDS },
		{ EVENT_REPAIR, PRIORITY_NOTICE, AW_STATE_DEGRADED, AWAITS_NOTHING },
		{ EVENT_AER, PRIORITY_WARNING, AW_STATE_DEGRADED, AWAITS_ALL_CLEAR },
		{ EVENT_OVERHEAT, PRIORITY_WARNING, AW_STATE_OK, AWAITS_ALL_CLEAR },
		{ EVENT_COVERAGE_LOST, PRIORITY_ERROR, AW_STATE_RECOVERING, AWAITS_ALL_CLEAR },
		{ EVENT_VM_FAULT, PRIORITY_ERROR, AW_STATE_DEGRADED, AWAITS_TIME },
		{ EVENT_HOST_OOM, PRIORITY_ERROR, STATE_UNKNOWN, AWAITS_TIME },
		{ EVENT_DAEMON_CRASH, PRIORITY_ERROR, AW_STATE_FAILED, AWAITS_TIME },
		{ EVENT_UNCLEAN_BOOT, PRIORITY_CRITICAL, AW_STATE_FAILED, AWAITS_ACK },
		{ EVENT_SOAK, PRIORITY_ERROR, AW_STATE_OK, AWAITS_ACK },
		{ EVENT_SOAK, PRIORITY_NOTICE, AW_STATE_OK, AWAITS_NOTHING },
		{ EVENT_DRILL, PRIORITY_CRITICAL, AW_STATE_FAILED, AWAITS_NOTHING },
		{ EVENT_CARD_SWAPPED, PRIORITY_NOTICE, AW_STATE_LOST, AWAITS_NOTHING },
		{ EVENT_NO_FREE_CARD, PRIORITY_WARNING, STATE_UNKNOWN, AWAITS_NOTHING },
		{ EVENT_CARD_REMOVED, PRIORITY_INFO, AW_STATE_GONE, AWAITS_NOTHING },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct incident_brief each =
			brief(1, cases[i].kind, cases[i].priority, cases[i].state);

		if (incident_awaits(&each) != cases[i].awaits)
			fail_msg("case %zu awaits %s", i, awaits_name(incident_awaits(&each)));
	}
}

static void a_failure_closes_once_when_its_card_is_back(UNUSED void **state)
{
	take(failure(1));
	now_ms += 100 * UNRESOLVED_FOR_MS;
	assert_string_equal(review(), "");
	outcomes[0].back = true;
	assert_string_equal(review(), "1 back_in_service");
	take(failure(1));
	assert_string_equal(review(), "");
	assert_false(is_open(1));
}

static void after_an_ack_the_cards_return_is_still_told(UNUSED void **state)
{
	take(failure(1));
	ack(1);
	ack(1);
	take(failure(1));
	assert_string_equal(review(), "1 acknowledged");
	outcomes[0].back = true;
	assert_string_equal(review(), "1 card_back 0");
	assert_int_equal(all.items[0].closing, CLOSING_ACK);
	assert_string_equal(review(), "");
}

static void what_gets_worse_after_an_ack_opens_again(UNUSED void **state)
{
	struct incident_brief incident = failure(1);

	take(warning(1));
	ack(1);
	take(incident);
	assert_true(is_open(1));
	ack(1);
	incident.state = AW_STATE_LOST;
	take(incident);
	assert_true(is_open(1));
	ack(1);
	incident.card_count = 2;
	take(incident);
	assert_true(is_open(1));
	assert_int_equal(all.items[0].out_count, 2);
	assert_string_equal(all.items[0].ack.user, "li");
}

static void a_new_card_that_awaits_its_clear_is_told_of_later(UNUSED void **state)
{
	take(failure(1));
	outcomes[0].replaced = true;
	assert_string_equal(review(), "1 replaced");
	assert_string_equal(review(), "");
	outcomes[0].back = true;
	assert_string_equal(review(), "1 card_back 0");
}

static void a_ports_fault_waits_for_all_its_cards(UNUSED void **state)
{
	struct incident_brief incident = failure(1);

	incident.card_count = 3;
	take(incident);
	outcomes[1] = (struct card_outcome){ .replaced = true, .back = true };
	assert_string_equal(review(), "1 card_back 1");
	take(incident);
	outcomes[2].forgotten = true;
	assert_string_equal(review(), "1 card_forgotten 2");
	outcomes[0].back = true;
	assert_string_equal(review(), "1 replaced");
}

static void side_effects_close_with_their_cause(UNUSED void **state)
{
	struct incident_brief rank = job_fault(2), failed_reset = failure(4);

	rank.cause = failed_reset.cause = 1;
	take(failure(1));
	take(rank);
	take(job_fault(3));
	take(failed_reset);
	outcomes[0].back = true;
	assert_string_equal(review(), "1 back_in_service, 2 cause_closed, 4 back_in_service");
}

static void an_ack_covers_side_effects_but_not_later_ones(UNUSED void **state)
{
	struct incident_brief effect = failure(2);

	effect.cause = 1;
	take(failure(1));
	take(effect);
	ack(1);
	effect.id = 3;
	take(effect);
	assert_string_equal(review(), "1 acknowledged, 2 acknowledged");
	assert_string_equal(all.items[1].ack.user, "li");
	assert_true(is_open(3));
}

static void a_warning_ends_with_its_all_clear_or_when_none_can_come(UNUSED void **state)
{
	struct incident_brief over = warning(1);

	over.over = true;
	take(warning(1));
	take(over);
	take(warning(2));
	taking_events = 2;
	assert_string_equal(review(), "");
	assert_int_equal(all.items[0].closing, CLOSING_ALL_CLEAR);
	taking_events = 0;
	assert_string_equal(review(), "2 expired");
}

static void a_jobs_fault_expires_and_a_crash_does_not(UNUSED void **state)
{
	take(job_fault(1));
	take(brief(2, EVENT_HOST_PANIC, PRIORITY_CRITICAL, AW_STATE_OK));
	outcomes[0].back = true;
	now_ms += UNRESOLVED_FOR_MS - MINUTE_MS;
	assert_string_equal(review(), "");
	now_ms += MINUTE_MS;
	assert_string_equal(review(), "1 expired");
}

static void no_flood_pushes_a_failure_out(UNUSED void **state)
{
	uint64_t last = 3 * RESOLVED_MAX;

	take(failure(1));
	take(failure(2));
	ack(2);
	for (uint64_t id = 3; id <= last; id++)
		take(job_fault(id));
	assert_true(is_open(1) && is_open(last));
	assert_in_range(all.count, RESOLVED_MAX, RESOLVED_MAX + UNRESOLVED_MAX + 1);
	assert_true(all.closed_up_to > RESOLVED_MAX);
	review();
	outcomes[0].back = true;
	assert_string_equal(review(), "1 back_in_service, 2 card_back 0");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(each_sort_of_incident_waits_for_its_own_end),
		TEST(a_failure_closes_once_when_its_card_is_back),
		TEST(after_an_ack_the_cards_return_is_still_told),
		TEST(what_gets_worse_after_an_ack_opens_again),
		TEST(a_new_card_that_awaits_its_clear_is_told_of_later),
		TEST(a_ports_fault_waits_for_all_its_cards),
		TEST(side_effects_close_with_their_cause),
		TEST(an_ack_covers_side_effects_but_not_later_ones),
		TEST(a_warning_ends_with_its_all_clear_or_when_none_can_come),
		TEST(a_jobs_fault_expires_and_a_crash_does_not),
		TEST(no_flood_pushes_a_failure_out),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
