// SPDX-License-Identifier: GPL-2.0-only
/* Which ends count against a card, and when a card of a later boot is taken to be that one. */
#include <errno.h>

#include "../vendor/vendor_tree.h"
#include "core/card/recognise.h"
#include "recorder/postmortem/postmortem.h"
#include "recorder/quarantine/quarantine.h"

#define A 0x100
#define B 0x200
#define SWITCH 0x80
#define LIMIT 2

static struct quarantine quarantine;
static struct card now[2];
static struct card *const cards[] = { &now[0], &now[1] };

static void set_cards(bdf_t first, const char *serial, bdf_t second, const char *other)
{
	for (int i = 0; i < 2; i++) {
		now[i] = (struct card){ .place = { .device = i ? second : first,
						   .path = { SWITCH },
						   .path_length = 1,
						   .vendor = AW_VENDOR_ASCEND,
						   .model = "Ascend 310P" },
					.present = true };
		STR_SET(now[i].versions.serial, i ? other : serial);
	}
}

static int begin(void **state)
{
	quarantine.count = 0;
	set_cards(A, "SA", B, "SB");
	return host_tree_begin(state);
}

static struct recording *boot_with_cards(void)
{
	static int boots;
	struct recording *recording = recording_new();
	struct record record = { RECORD_RUN };

	STR_ADD(record.about.boot_id, "%d", ++boots);
	recording_add(recording, &record);
	for (int i = 0; i < 2; i++)
		recording_add(recording,
			      &(struct record){ RECORD_PLACE,
						.place = { now[i].place, now[i].versions } });
	return recording;
}

/* A boot with one AER error so long before its end. Returns the strikes that it brings a card to.
 */
static int boot(bdf_t device, enum severity severity, int64_t before_ms, enum record_type last)
{
	struct recording *recording = boot_with_cards();
	struct record record = { RECORD_EVENT, .event = event_new(EVENT_AER) };
	const struct known_card *suspect;
	struct postmortem postmortem;

	record.event.device = device;
	record.event.severity = severity;
	record.event.time_ms = 0;
	recording_add(recording, &record);
	recording_add(recording, &(struct record){ last, .time_ms = before_ms });
	recording_add(recording, &(struct record){ RECORD_REVIEW });
	postmortem_judge(recording, &postmortem);
	(void)quarantine_note(&quarantine, recording, &postmortem, LIMIT);
	/* A review that is repeated must not count twice. */
	suspect = quarantine_note(&quarantine, recording, &postmortem, LIMIT);
	recording_free(recording);
	return suspect ? suspect->strikes : 0;
}

static int crash(bdf_t device)
{
	return boot(device, SEVERITY_FATAL, SECOND_MS, RECORD_HOST);
}

static void assert_recognised(enum recognition wanted, bdf_t device)
{
	const struct card *card = NULL;

	assert_int_equal(card_recognise(&quarantine.cards[0], cards, 2, &card), wanted);
	assert_int_equal(card ? card->place.device : BDF_NONE, device);
}

static void only_one_cards_uncorrectable_errors_in_the_last_minute_count(UNUSED void **state)
{
	assert_int_equal(boot(A, SEVERITY_CORRECTABLE, SECOND_MS, RECORD_HOST), 0);
	assert_int_equal(boot(A, SEVERITY_FATAL, 61 * SECOND_MS, RECORD_HOST), 0);
	assert_int_equal(boot(A, SEVERITY_FATAL, SECOND_MS, RECORD_STOP), 0);
	assert_int_equal(crash(SWITCH), 0);
	assert_int_equal(crash(0x900), 0);
	assert_int_equal(boot(A, SEVERITY_NONFATAL, 59 * SECOND_MS, RECORD_HOST), 1);
	assert_int_equal(crash(B), 1);
	assert_int_equal(crash(A), 2);
}

static void a_clean_end_forgets_a_strike_but_not_a_quarantine(UNUSED void **state)
{
	crash(A);
	crash(A);
	crash(B);
	boot(A, SEVERITY_CORRECTABLE, 0, RECORD_STOP);
	assert_int_equal(quarantine.count, 1);
	assert_false(quarantine_lift(&quarantine, cards, 2, B));
	assert_true(quarantine_lift(&quarantine, cards, 2, A));
	assert_int_equal(crash(A), 1);
}

static void a_card_is_known_by_its_serial_wherever_it_is(UNUSED void **state)
{
	crash(A);
	set_cards(A, "SB", B, "SA");
	assert_recognised(RECOGNISED, B);
	assert_int_equal(crash(B), 2);
	set_cards(A, "SB", B, "NEW");
	assert_recognised(RECOGNISED_NOT, BDF_NONE);
	set_cards(A, "SB", B, "");
	assert_recognised(RECOGNISED_PERHAPS, B);
	set_cards(A, "SA", B, "SA");
	assert_recognised(RECOGNISED_PERHAPS, B);
}

static void with_no_serial_it_is_known_only_while_nothing_has_moved(UNUSED void **state)
{
	set_cards(A, "", B, "");
	crash(A);
	assert_recognised(RECOGNISED, A);
	set_cards(A, "", 0x300, "");
	assert_recognised(RECOGNISED_PERHAPS, A);
}

static void note_missing(void *data, const struct card *card)
{
	*(bdf_t *)data = card->place.device;
}

static void a_card_that_moved_is_not_missing(UNUSED void **state)
{
	struct recording *recording = boot_with_cards();
	bdf_t missing = BDF_NONE;

	set_cards(0x300, "", 0x400, "");
	postmortem_find_missing(recording, cards, 2, note_missing, &missing);
	assert_int_equal(missing, BDF_NONE);
	set_cards(A, "SB", B, "");
	postmortem_find_missing(recording, cards, 1, note_missing, &missing);
	assert_int_equal(missing, A);
	recording_free(recording);
}

static void it_is_stored_and_a_bad_file_quarantines_nobody(UNUSED void **state)
{
	crash(A);
	crash(A);
	host_put(QUARANTINE_PATH, "{\"format\": 1, \"cards\": [{\"serial\": 5}]}");
	assert_int_equal(quarantine_load(&(struct quarantine){ 0 }), -EBADMSG);
	assert_int_equal(quarantine_save(&quarantine), 0);
	memset(&quarantine, 0, sizeof(quarantine));
	assert_int_equal(quarantine_load(&quarantine), 0);
	assert_recognised(RECOGNISED, A);
	assert_int_equal(crash(A), 3);
	host_put(QUARANTINE_PATH, "{\"format\": 2}");
	assert_int_equal(quarantine_load(&quarantine), -EPROTO);
	assert_int_equal(quarantine.count, 0);
}

#define CARD_TEST(function) cmocka_unit_test_setup_teardown(function, begin, host_tree_end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CARD_TEST(only_one_cards_uncorrectable_errors_in_the_last_minute_count),
		CARD_TEST(a_clean_end_forgets_a_strike_but_not_a_quarantine),
		CARD_TEST(a_card_is_known_by_its_serial_wherever_it_is),
		CARD_TEST(with_no_serial_it_is_known_only_while_nothing_has_moved),
		CARD_TEST(a_card_that_moved_is_not_missing),
		CARD_TEST(it_is_stored_and_a_bad_file_quarantines_nobody),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
