// SPDX-License-Identifier: GPL-2.0-only
/* Remembers the cards, the module and the watchdog that the host has had, and tells when one is
 * gone. */

#include "accelwardd/state/state.h"
#include "base/clock.h"
#include "base/file.h"
#include "host/pci/pci.h"
#include "recorder/postmortem/postmortem.h"
#include "recorder/recorder.h"
#include "store/store.h"
#include "watchdog/watchdog.h"

/* A card, the module or a watchdog's driver that is only late gets this long before an alert. */
#define LATE_MS (10 * SECOND_MS)
#define LATE_WATCHDOG_MS (20 * SECOND_MS)

/* The cards that are missing come first. */
static struct expected expected;
static int missing_count;
static bool unsaved, was_stored;

static int deliver(const void *message, UNUSED size_t size)
{
	return expected_save(message);
}

static struct write_queue queue = { deliver };

static void save(void)
{
	if (unsaved && write_queue_post(&queue, &expected, sizeof(expected)) == 0)
		unsaved = false;
}

/* One that was removed in good order is not expected back. */
static bool is_expected_back(const struct card *card)
{
	return card->present || card->state != AW_STATE_GONE;
}

static bool is_same(const struct card_key *a, const struct card_key *b)
{
	return a->device == b->device && a->vendor == b->vendor && a->added == b->added &&
	       str_equal(a->model, b->model) && str_equal(a->slot, b->slot) &&
	       str_equal(a->serial, b->serial) && str_equal(a->name, b->name);
}

static void append(struct expected *next, const struct expected_card *card)
{
	if (next->card_count < (int)ARRAY_SIZE(next->cards))
		next->cards[next->card_count++] = *card;
}

/* A serial number and a name are known only once the vendor's driver is up. */
static void keep_names(struct card_key *now, const struct card_key *then)
{
	if (now->device == then->device && !now->serial[0])
		STR_SET(now->serial, then->serial);
	if (now->device == then->device && !now->name[0])
		STR_SET(now->name, then->name);
}

static void follow_cards(void)
{
	const struct core *core = service_core();
	struct expected next = expected;
	struct card_key now[CARDS_MAX];
	int found[ARRAY_SIZE(expected.cards)], missing;

	for (int i = 0; i < core->card_count; i++)
		now[i] = card_key_of(core->cards[i]);
	expected_match(&expected, now, core->card_count, found);
	next.card_count = 0;
	for (int i = 0; i < expected.card_count; i++) {
		const struct card_key *key = &expected.cards[i].key;

		if (found[i] >= 0)
			keep_names(&now[found[i]], key);
		else if (!(key->added || core->card_count == CARDS_MAX) ||
			 !pci_is_present(key->device))
			append(&next, &expected.cards[i]);
	}
	missing = next.card_count;
	for (int i = 0; i < core->card_count; i++)
		if (is_expected_back(core->cards[i]))
			append(&next, &(struct expected_card){ now[i] });
	unsaved = unsaved || next.card_count != expected.card_count;
	for (int i = 0; i < next.card_count && !unsaved; i++)
		unsaved = !is_same(&next.cards[i].key, &expected.cards[i].key);
	if (missing != missing_count)
		service_status_changed();
	expected = next;
	missing_count = missing;
}

const struct card_key *expected_missing_card(int index)
{
	return index < missing_count ? &expected.cards[index].key : NULL;
}

static void alert_missing(const struct card_key *key)
{
	struct event event = daemon_event(EVENT_CARD_MISSING, key->device, key->vendor, "");
	struct incident *incident = incident_new();
	char title[256] = "";

	if (!incident)
		return;
	event.time_ms = service_core()->now_ms;
	event.wall_ms = service_core()->wall_ms;
	STR_SET(event.meaning, _("is missing"));
	incident_add_event(incident, &event);
	incident_add_card(incident, key->device);
	incident->kind = event.kind;
	incident->device = key->device;
	incident->priority = PRIORITY_CRITICAL;
	incident->blame = BLAME_CARD;
	incident->suspected = true;
	card_key_title(key, title, sizeof(title));
	STR_ADD(incident->summary, _("%s is missing."), title);
	notes_add(&incident->verdict, NOTE_EVIDENCE,
		  _("The host had this card before, and it is not on the bus now."));
	advise_on_missing_card(&incident->verdict, key->device);
	core_file(service_core(), incident);
}

/* Once in each boot. In the first, the post-mortem has more to say. */
static void tell_missing(void)
{
	struct strbuf boot;

	if (missing_count == 0 || !postmortem_is_over() ||
	    clock_monotonic_ms() - service_started_ms() < LATE_MS)
		return;
	boot = boot_id();
	STR_ADD(boot.text, "%s", boot.text[0] ? "" : "unknown");
	for (int i = 0; i < missing_count; i++) {
		if (str_equal(expected.cards[i].told_in.text, boot.text))
			continue;
		alert_missing(&expected.cards[i].key);
		expected.cards[i].told_in = boot;
		unsaved = true;
	}
}

/* Where no expected cards were stored, as by release 0.1.0, the flight recorder stands in. */
static void note_missing(const struct card *card)
{
	int i = 0;

	while (i < missing_count && expected.cards[i].key.device != card->place.device)
		i++;
	if (i == missing_count && was_stored)
		return;
	if (i == missing_count) {
		i = expected.card_count;
		append(&expected, &(struct expected_card){ card_key_of(card) });
	}
	if (i < expected.card_count)
		expected.cards[i].told_in = boot_id();
	unsaved = true;
	follow_cards();
}

static void tick(void)
{
	bool module = module_link.error == 0, watchdog = watchdog_armed_s() != 0;

	unsaved = unsaved || module > expected.module || watchdog > expected.watchdog ||
		  history_unread_lines() < expected.unread_lines;
	expected.module = expected.module || module;
	expected.watchdog = expected.watchdog || watchdog;
	expected.unread_lines = MIN(expected.unread_lines, history_unread_lines());
	follow_cards();
	tell_missing();
	save();
}

static void report_module(void)
{
	struct gap gap = { GAP_MODULE,
			   "",
			   BDF_NONE,
			   .alert_after_ms = LATE_MS,
			   .what = _("the kernel module was in use before, and is not now"),
			   .advice = _("Run sudo accelwardctl doctor. After a kernel update, the "
				       "module must be built for the new kernel. If it was taken "
				       "away on purpose, run accelwardctl forget module.") };

	STR_ADD(gap.detail, _("Now %s."), module_coverage().reason);
	gap_report(&gap);
}

static void report_watchdog(void)
{
	struct gap gap = {
		GAP_WATCHDOG,
		"",
		BDF_NONE,
		.alert_after_ms = LATE_WATCHDOG_MS,
		.what = _("a hardware watchdog was armed before, and none is now"),
		.advice = _("Run sudo accelwardctl doctor, which says what stands in the way. If "
			    "it was taken away on purpose, run accelwardctl forget watchdog.")
	};
	const char *why = watchdog_why_not();

	gap.pending = !why;
	STR_ADD(gap.detail, _("A hung host may stay hung: %s."), why ?: "");
	gap_report(&gap);
}

static void report_gaps(void)
{
	if (expected.module && module_link.error)
		report_module();
	if (expected.watchdog && watchdog_is_wanted() && watchdog_armed_s() == 0)
		report_watchdog();
	history_report_gap(expected.unread_lines);
}

static const char *forget(const char *name)
{
	bool missing = false;

	if (str_equal(name, "history")) {
		if (history_unread_lines() == expected.unread_lines)
			return _("The history has no unread lines to forget.");
		expected.unread_lines = history_unread_lines();
		return NULL;
	}
	for (int i = 0; i < missing_count; i++)
		missing = missing || expected.cards[i].key.device == bdf_parse(name);
	missing = missing || (str_equal(name, "module") && module_link.error) ||
		  (str_equal(name, "watchdog") && watchdog_armed_s() == 0);
	return missing && expected_forget(&expected, name)
		       ? NULL
		       : _("That is not missing, so there is nothing to forget.");
}

static void serve_forget(client_id_t client_id, const json_t *message, UNUSED struct card *none)
{
	const char *name = json_text(message, "name"), *refusal = forget(name);
	char text[128] = "";

	if (refusal) {
		control_answer(client_id, false, refusal, NULL);
		return;
	}
	if (str_equal(name, "history"))
		STR_SET(text, _("The unread lines of the history are no longer warned of."));
	else
		STR_ADD(text, _("The host is no longer expected to have: %s."), name);
	service_log(PRIORITY_NOTICE, "On an operator's request: %s", text);
	unsaved = true;
	follow_cards();
	save();
	gaps_review();
	metrics_note_change();
	status_write(true);
	control_answer(client_id, true, text, NULL);
}

static const struct request requests[] = { { "forget", .serve = serve_forget }, { 0 } };

static void add_status(json_t *status)
{
	json_t *missing = json_array();

	for (int i = 0; i < missing_count; i++)
		json_array_append_new(missing, card_key_json(&expected.cards[i].key));
	json_object_set_new(status, "missing_cards", missing);
	if (missing_count > 0)
		json_put_number(status, "cards_expected",
				service_core()->card_count + missing_count);
}

static int start(void)
{
	int error = expected_load(&expected);

	was_stored = !error && file_exists(PATH(EXPECTED_PATH));
	if (error)
		unread_set_aside(PATH(EXPECTED_PATH), error,
				 _("A missing card would not be noticed"));
	disk_add(&queue);
	return 0;
}

static void stop(void)
{
	follow_cards();
	save();
}

const struct part expected_part = { .start = start,
				    .ready = tick,
				    .tick = tick,
				    .gaps = report_gaps,
				    .status = add_status,
				    .missing = note_missing,
				    .stop = stop,
				    .requests = requests };
