// SPDX-License-Identifier: GPL-2.0-only
/* The status, also when the daemon is not there to give it. */
#include <dirent.h>
#include <errno.h>

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/file.h"
#include "config/config.h"
#include "host/pci/pci.h"
#include "output/text/field.h"
#include "store/expected.h"
#include "store/snapshot.h"
#include "vendor/traits.h"

struct config view_config(void)
{
	struct config config;

	(void)config_file_in_force(NULL, &config);
	return config;
}

int view_places(struct card_place ret[CARDS_MAX])
{
	int count = pci_cards(view_config().ids, ret);

	return MIN(count, CARDS_MAX);
}

bool module_is_loaded(void)
{
	return file_exists(PATH(MODULE_FOLDER "/cards"));
}

bool module_read_card(json_t *card)
{
	static const char *const texts[] = { "state", "vendor", "model" };
	static const char *const counts[] = { "aer_correctable", "aer_nonfatal", "aer_fatal",
					      "iommu_faults" };
	struct strbuf device = format_bdf(bdf_parse(json_text(card, "device")));
	json_t *counters;
	uint64_t number;
	char text[64];

	if (file_read_u64(PATH(MODULE_FOLDER "/cards/%s/fenced", device.text), 10, &number) < 0)
		return false;
	if (field_is_true(card, "fenced") != (bool)number)
		json_object_del(card, "fence_remark");
	json_object_set_new(card, "fenced", json_boolean(number));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (!file_read_line(PATH(MODULE_FOLDER "/cards/%s/%s", device.text, texts[i]), text,
				    sizeof(text)))
			json_put_text(card, texts[i], text);
	counters = json_object();
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (!file_read_u64(PATH(MODULE_FOLDER "/cards/%s/%s", device.text, counts[i]), 10,
				   &number))
			json_put_number(counters, counts[i], (int64_t)number);
	json_object_set_new(card, "counters", counters);
	return true;
}

/* The card at an address, added in order if it is new. */
static json_t *card_ensure(json_t *cards, bdf_t device)
{
	size_t at = 0;

	while (at < json_array_size(cards) &&
	       bdf_parse(json_text(json_array_get(cards, at), "device")) < device)
		at++;
	if (!card_at(cards, format_bdf(device).text))
		json_array_insert_new(cards, at,
				      json_pack("{ss}", "device", format_bdf(device).text));
	return card_at(cards, format_bdf(device).text);
}

static void add_unlisted_cards(json_t *cards, const struct card_place *places, int count)
{
	DIR *folder = opendir(PATH(MODULE_FOLDER "/cards"));
	const struct dirent *entry;

	for (int i = 0; i < count; i++) {
		json_t *card = card_ensure(cards, places[i].device);

		json_put_text(card, "vendor", vendor_traits(places[i].vendor)->name);
		json_put_text(card, "model", places[i].model);
		json_put_text(card, "slot", places[i].slot);
		json_put_text(card, "driver", places[i].driver);
	}
	while (folder && (entry = readdir(folder)))
		if (bdf_parse(entry->d_name) != BDF_NONE)
			card_ensure(cards, bdf_parse(entry->d_name));
	if (folder)
		closedir(folder);
}

static void age_readings(const json_t *readings, int64_t age_ms)
{
	const char *key;
	json_t *age;

	json_object_foreach(json_object_get(readings, "ages"), key, age)
		json_integer_set(age, MIN(json_integer_value(age), INT32_MAX) + age_ms / SECOND_MS);
}

/* Bad news stands until the module says otherwise. Good news does not outlast its witness. */
static void update_card(json_t *card, int64_t age_ms)
{
	const json_t *chips = json_object_get(card, "chips");
	struct strbuf last;

	STR_SET(last.text, json_text(card, "state"));
	if (!module_read_card(card) && str_equal(last.text, "ok"))
		json_object_del(card, "state");
	if (!field_is(card, "state", last.text)) {
		json_object_del(card, "reason");
		json_object_del(card, "incident");
	}
	json_object_set_new(card, "present",
			    json_boolean(pci_is_present(bdf_parse(json_text(card, "device")))));
	age_readings(card, age_ms);
	for (size_t i = 0; i < json_array_size(chips); i++)
		age_readings(json_array_get(chips, i), age_ms);
}

static void find_missing_cards(json_t *status, const struct card_place *places, int count)
{
	json_t *cards = json_object_get(status, "cards"), *missing = json_array();
	struct card_key now[CARDS_MAX];
	struct expected expected;
	int found[ARRAY_SIZE(expected.cards)];

	(void)expected_load(&expected);
	for (int i = 0; i < count; i++)
		now[i] = card_key_of_place(&places[i]);
	expected_match(&expected, now, count, found);
	for (int i = 0; i < expected.card_count; i++) {
		const struct card_key *key = &expected.cards[i].key;
		const json_t *listed = card_at(cards, format_bdf(key->device).text);

		/* One that has left in this boot has a state that says so. */
		if (found[i] < 0 && !(key->added && pci_is_present(key->device)) &&
		    !field_is(listed, "state", "lost") && !field_is(listed, "state", "gone"))
			json_array_append_new(missing, card_key_json(key));
	}
	json_object_del(status, "cards_expected");
	if (json_array_size(missing) > 0)
		json_put_number(status, "cards_expected",
				(int64_t)(json_array_size(cards) + json_array_size(missing)));
	json_object_set_new(status, "missing_cards", missing);
}

static json_t *coverage_without_daemon(void)
{
	static const struct coverage none = { COVERAGE_NONE, "the daemon is not running" };
	static const struct coverage module = {
		COVERAGE_PARTIAL, "the daemon is not running, so the module works alone"
	};
	static const char *const of_module[] = { "module", "aer", "iommu", "dropout", "fence" };
	static const char *const of_daemon[] = { "memory", "watchdog", "history", "recorder" };
	json_t *coverage = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(of_module); i++)
		json_object_set_new(coverage, of_module[i],
				    coverage_json(module_is_loaded() ? &module : &none));
	for (size_t i = 0; i < ARRAY_SIZE(of_daemon); i++)
		json_object_set_new(coverage, of_daemon[i], coverage_json(&none));
	return coverage;
}

static struct phrase problem_of(int error, const json_t *status)
{
	struct phrase problem = { "" };

	if (error == 0)
		phrase_add(&problem, "the daemon is not running; it last wrote %s ago",
			   format_duration(MAX(field_age_ms(status), 0)).text);
	else if (error == -ENOENT)
		phrase_add(&problem, "the daemon is not running");
	else if (error == -EPROTO)
		phrase_add(&problem, "the daemon is of a newer release than this accelwardctl");
	else
		phrase_add(&problem, "cannot read the daemon's status in %s: %s", PATH(RUN_FOLDER),
			   error == -EBADMSG ? "it is damaged" : strerror(-error));
	return problem;
}

json_t *view_status(void)
{
	json_t *status = NULL, *card;
	int error = snapshot_load(&status), count;
	struct card_place places[CARDS_MAX];
	size_t i;

	if (error == 0 && field_is_true(status, "running"))
		return status;
	if (error < 0)
		status = json_pack("{sisb}", "format", 1, "running", false);
	if (!json_is_array(json_object_get(status, "cards")))
		json_object_set_new(status, "cards", json_array());
	json_put_text(status, "problem", problem_of(error, status).text);
	count = view_places(places);
	add_unlisted_cards(json_object_get(status, "cards"), places, count);
	json_array_foreach(json_object_get(status, "cards"), i, card)
		update_card(card, MAX(field_age_ms(status), 0));
	json_object_set_new(status, "coverage", coverage_without_daemon());
	find_missing_cards(status, places, count);
	json_object_del(status, "probes");
	json_object_del(status, "gaps");
	json_object_del(status, "stuck_cpus");
	return status;
}

int view_exit_status(const json_t *status, int result)
{
	return field_is_true(status, "running") ? result
						: command_fail("%s", json_text(status, "problem"));
}

json_t *card_at(const json_t *cards, const char *device)
{
	json_t *card;
	size_t i;

	json_array_foreach(cards, i, card)
		if (field_is(card, "device", device))
			return card;
	return NULL;
}
