// SPDX-License-Identifier: GPL-2.0-only
/* The record of each card: what it keeps, and what it makes of a failure. */
#include "pair.h"

#define DAY_MS (24 * HOUR_MS)

static struct card_records records;
static char told[4096];
static uint64_t last_id;

static int begin(UNUSED void **state)
{
	memset(&records, 0, sizeof(records));
	return 0;
}

static struct card_entry entry_of(enum entry_kind kind, const char *serial, int slot, int day)
{
	struct card_entry entry = {
		kind, 1, day * DAY_MS, ++last_id, { BDF(0, slot, 0, 0), { BDF(0, 0, slot, 0) }, 1 }
	};

	STR_ADD(entry.place.slot, "%d", slot);
	STR_SET(entry.serial, serial);
	STR_SET(entry.what, "aer");
	return entry;
}

static void place(const char *serial, int slot, int day)
{
	struct card_entry entry = entry_of(ENTRY_PLACED, serial, slot, day);

	card_records_add(&records, &entry);
}

static unsigned int judge(const struct card_entry *entry)
{
	struct notes notes = { 0 };
	unsigned int found;

	assert_true(card_records_add(&records, entry));
	found = card_past_judge(&records, card_records_find(&records, entry), &notes);
	told[0] = '\0';
	for (size_t i = 0; i < notes.count; i++)
		STR_ADD(told, "%s ", message_english(notes.items[i].text));
	notes_clear(&notes);
	return found;
}

static unsigned int fail_under(const char *serial, int slot, int day, uint64_t model)
{
	struct card_entry entry = entry_of(ENTRY_FAILURE, serial, slot, day);

	entry.workload[WORKLOAD_MODEL] = model;
	return judge(&entry);
}

static void one_card_in_one_slot_calls_for_the_experiment(UNUSED void **state)
{
	assert_int_equal(fail_under("A", 1, 1, 7), 0);
	assert_non_null(strstr(told, "If it fails again, exchange it"));
	assert_int_equal(fail_under("A", 1, 2, 7), 0);
	assert_non_null(strstr(told, "failed 2 times, and only in slot 1"));
	assert_non_null(strstr(told, "exchange it with a card in another slot"));
}

static void card_slot_and_job_are_told_apart(UNUSED void **state)
{
	fail_under("A", 1, 1, 7);
	assert_int_equal(fail_under("A", 2, 2, 8), FOLLOWS_CARD);
	assert_null(strstr(told, "software"));
	fail_under("B", 3, 3, 9);
	assert_int_equal(fail_under("C", 3, 4, 9), FOLLOWS_SLOT);
	assert_non_null(strstr(told, "the software is not ruled out"));
	fail_under("D", 4, 5, 10);
	fail_under("D", 4, 6, 10);
	assert_int_equal(fail_under("E", 5, 7, 10), FOLLOWS_JOB);
	assert_non_null(strstr(told, "The same model was on 2 cards"));
	assert_int_equal(fail_under("F", 6, 40, 10), 0);
	assert_int_equal(fail_under("A", 3, 41, 0), FOLLOWS_CARD | FOLLOWS_SLOT);
	assert_non_null(strstr(told, "against both"));
}

static void unknown_cards_are_neither_one_card_nor_two(UNUSED void **state)
{
	fail_under("", 1, 1, 7);
	assert_int_equal(fail_under("", 2, 2, 7), 0);
	assert_int_equal(fail_under("A", 1, 3, 7), 0);
	assert_int_equal(fail_under("", 1, 4, 7), 0);
	assert_int_equal(card_records_total(&records, "", ENTRY_FAILURE), 0);
	/* But one card is not in two slots at once. */
	assert_int_equal(fail_under("", 2, 4, 7), FOLLOWS_JOB);
}

static void a_shared_ports_failure_counts_against_no_card(UNUSED void **state)
{
	struct card_entry shared = entry_of(ENTRY_FAILURE, "A", 1, 1);

	shared.together = true;
	assert_int_equal(judge(&shared), 0);
	assert_int_equal(fail_under("A", 2, 2, 0), 0);
	assert_int_equal(fail_under("B", 1, 3, 0), 0);
}

static void a_crash_just_after_a_failure_is_that_failure(UNUSED void **state)
{
	struct card_entry crash = entry_of(ENTRY_FAILURE, "A", 1, 1);

	fail_under("A", 1, 1, 0);
	STR_SET(crash.what, "unclean_boot");
	crash.wall_ms += MINUTE_MS;
	assert_false(card_records_add(&records, &crash));
	crash.wall_ms += HOUR_MS;
	assert_true(card_records_add(&records, &crash));
	assert_int_equal(card_records_total(&records, "A", ENTRY_FAILURE), 2);
}

static void a_soak_that_comes_twice_is_one_and_is_no_failure(UNUSED void **state)
{
	struct card_entry soak = entry_of(ENTRY_SOAK, "A", 1, 1);

	STR_SET(soak.what, "incomplete");
	assert_true(card_records_add(&records, &soak));
	assert_false(card_records_add(&records, &soak));
	soak.incident++;
	STR_SET(soak.what, "fail");
	assert_true(card_records_add(&records, &soak));
	assert_int_equal(records.count, 1);
	assert_string_equal(records.entries[0].what, "fail");
	assert_int_equal(fail_under("A", 2, 2, 0), 0);
}

static void a_card_that_fails_for_ever_pushes_out_no_other(UNUSED void **state)
{
	place("A", 1, 0);
	fail_under("A", 1, 1, 0);
	for (int i = 0; i < 2 * CARD_ENTRIES_MAX; i++)
		fail_under("B", 2, 2, 0);
	assert_int_equal(records.count, 2 + CARD_ENTRIES_ALIKE_MAX);
	assert_int_equal(card_records_total(&records, "B", ENTRY_FAILURE), 2 * CARD_ENTRIES_MAX);
	assert_int_equal(fail_under("A", 3, 3, 0), FOLLOWS_CARD);
}

static void a_full_record_still_knows_who_is_in_each_slot(UNUSED void **state)
{
	place("A", 1, 0);
	for (int i = 0; i < CARD_ENTRIES_MAX + 9; i++)
		place(format_bdf((bdf_t)i).text, 2, 1 + i);
	assert_int_equal(records.count, CARD_ENTRIES_MAX);
	assert_non_null(card_records_place_of(&records, "A"));
	assert_null(card_records_place_of(&records, format_bdf(0).text));
}

static void new_bus_numbers_move_no_card(UNUSED void **state)
{
	struct card_place then = { BDF(0, 5, 0, 0),
				   { BDF(0, 4, 1, 0), BDF(0, 3, 0, 0), BDF(0, 0, 2, 0) },
				   3,
				   .slot = "4" };
	struct card_place now = then, beside = then, elsewhere = then;

	now.device += BDF(0, 2, 0, 0);
	now.path[0] += BDF(0, 2, 0, 0);
	now.path[1] += BDF(0, 2, 0, 0);
	beside.path[0] = BDF(0, 4, 2, 0);
	elsewhere.path[2] = BDF(0, 0x80, 2, 0);
	STR_SET(elsewhere.slot, "5");
	assert_true(slot_is_same(&then, &now));
	assert_false(slot_is_same(&then, &beside));
	assert_false(slot_is_same(&then, &elsewhere));
}

static void a_late_serial_number_claims_only_what_came_since_its_card(UNUSED void **state)
{
	struct card_entry placing = entry_of(ENTRY_PLACED, "A", 1, 3);

	fail_under("", 1, 1, 0);
	fail_under("", 1, 3, 0);
	fail_under("", 2, 3, 0);
	assert_true(card_records_name(&records, &placing, 2 * DAY_MS, 0));
	assert_int_equal(card_records_total(&records, "A", ENTRY_FAILURE), 1);
}

static void placeholders_are_no_serial_numbers(UNUSED void **state)
{
	static const char *const none[] = { "",	     "na",  "0000",	    "0x0000",
					    "FF-FF", "A?1", "Not Specified" };

	for (size_t i = 0; i < ARRAY_SIZE(none); i++)
		assert_string_equal(card_records_serial(&records, none[i], 0), "");
	assert_string_equal(card_records_serial(&records, "0001", 0), "0001");
}

static void add_job_fault(struct recent_faults *faults, struct recent_fault *fault, const char *job,
			  const char *serial, int slot, int day)
{
	*fault = (struct recent_fault){ ++last_id, day * DAY_MS, EVENT_VM_FAULT,
					.device = BDF(0, slot, 0, 0) };
	STR_SET(fault->job.text, job);
	STR_SET(fault->serial, serial);
	recent_faults_add(faults, fault);
}

static void jobs_faults_go_with_the_card_and_not_its_address(UNUSED void **state)
{
	static struct recent_faults faults = { 9 * DAY_MS, 3, &records };
	struct recent_fault fault;

	place("A", 1, 0);
	add_job_fault(&faults, &fault, "one", "A", 1, 1);
	add_job_fault(&faults, &fault, "two", "", 1, 1);
	assert_int_equal(recent_faults_unrelated_jobs(&faults, &fault), 2);
	place("B", 1, 2);
	place("A", 2, 2);
	add_job_fault(&faults, &fault, "three", "B", 1, 3);
	assert_int_equal(recent_faults_unrelated_jobs(&faults, &fault), 1);
	add_job_fault(&faults, &fault, "one", "A", 2, 3);
	assert_int_equal(recent_faults_cards_of_job(&faults, &fault), 1);
}

/* Through the core: the verdict gets the notes, and keeps its blame. */
static void a_verdict_names_the_job_that_took_down_another_card(UNUSED void **state)
{
	struct card_entry other = entry_of(ENTRY_FAILURE, "Z9", 9, 0);
	struct incident earlier = { .holder_count = 1 };
	struct holder holder;

	begin_pair(AW_VENDOR_ASCEND, "");
	holder = (struct holder){ .pid = JOB->pid,
				  .identity = JOB->identity,
				  .holding.device = other.place.device };
	holder.identity.known = true;
	earlier.holders = &holder;
	earlier.wall_ms = world.core->wall_ms - DAY_MS;
	earlier.id = 99;
	other = card_entry_of_failure(&records, &earlier, &other.place, "Z9");
	card_records_add(&records, &other);
	core_recall_cards(world.core, &records);
	world_aer(CARD->place.device, SEVERITY_FATAL, 14);
	assert_contained();
	assert_non_null(
		message_find(world.told[0].notes, "The same job was on 2 cards when they failed"));
	assert_int_equal(world.told[0].blame, BLAME_CARD);
}

static void plug_in_another(void)
{
	struct card_place place = CARD->place;
	int64_t since_ms;

	core_card_absent(world.core, CARD);
	world_run(1);
	since_ms = world.core->now_ms;
	core_card_present(world.core, &place);
	core_card_versions(world.core, CARD, &(struct card_versions){ "NEW1" });
	core_card_replaced(world.core, CARD, since_ms, 99);
	world_run(2);
}

static void a_new_card_is_not_degraded_for_the_old_one(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	world_raise(EVENT_DEVICE_ERROR, EFFECT_DEGRADED, CARD);
	world_run(3);
	assert_state(CARD, "degraded");
	plug_in_another();
	assert_state(CARD, "ok");
}

static void a_new_card_keeps_the_fence_but_not_the_old_ones_advice(UNUSED void **state)
{
	begin_pair(AW_VENDOR_ASCEND, "");
	world_aer(CARD->place.device, SEVERITY_FATAL, 14);
	assert_contained();
	core_card_give_up(world.core, CARD, "it has taken the host down");
	world_run(2);
	assert_int_equal(CARD->repair.need, NEED_REPLACEMENT);
	plug_in_another();
	assert_int_not_equal(CARD->repair.need, NEED_REPLACEMENT);
	assert_int_equal(CARD->incident, 99);
	assert_true(CARD->fenced && message_find(CARD->reason, "has been replaced"));
}

#define PAST(name) cmocka_unit_test_setup(name, begin)

int main(void)
{
	const struct CMUnitTest tests[] = {
		PAST(one_card_in_one_slot_calls_for_the_experiment),
		PAST(card_slot_and_job_are_told_apart),
		PAST(unknown_cards_are_neither_one_card_nor_two),
		PAST(a_shared_ports_failure_counts_against_no_card),
		PAST(a_crash_just_after_a_failure_is_that_failure),
		PAST(a_soak_that_comes_twice_is_one_and_is_no_failure),
		PAST(a_card_that_fails_for_ever_pushes_out_no_other),
		PAST(a_full_record_still_knows_who_is_in_each_slot),
		PAST(new_bus_numbers_move_no_card),
		PAST(a_late_serial_number_claims_only_what_came_since_its_card),
		PAST(placeholders_are_no_serial_numbers),
		TEST(a_new_card_is_not_degraded_for_the_old_one),
		TEST(a_new_card_keeps_the_fence_but_not_the_old_ones_advice),
		PAST(jobs_faults_go_with_the_card_and_not_its_address),
		cmocka_unit_test_setup_teardown(a_verdict_names_the_job_that_took_down_another_card,
						begin, end_pair),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
