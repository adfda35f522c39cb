// SPDX-License-Identifier: GPL-2.0-only
/* The status, also when the daemon is not there to give it. */
#include <dirent.h>

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/file.h"
#include "host/pci/pci.h"
#include "store/store.h"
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

bool module_read_card(struct card_status *card)
{
	static const char *const texts[] = { "state", "vendor", "model" };
	static const char *const counts[] = { "aer_correctable", "aer_nonfatal", "aer_fatal",
					      "iommu_faults" };
	struct strbuf device = format_bdf(card->device);
	json_t *counters;
	uint64_t number;
	char text[64];

	if (file_read_u64(PATH(MODULE_FOLDER "/cards/%s/fenced", device.text), 10, &number) < 0)
		return false;
	if (card->fenced != (bool)number)
		json_object_del(card->json, "fence_remark");
	json_object_set_new(card->json, "fenced", json_boolean(number));
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (!file_read_line(PATH(MODULE_FOLDER "/cards/%s/%s", device.text, texts[i]), text,
				    sizeof(text)))
			json_put_text(card->json, texts[i], text);
	counters = json_object();
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
		if (!file_read_u64(PATH(MODULE_FOLDER "/cards/%s/%s", device.text, counts[i]), 10,
				   &number))
			json_put_number(counters, counts[i], (int64_t)number);
	json_object_set_new(card->json, "counters", counters);
	*card = card_decode(card->json);
	return true;
}

/* The card at an address, added in order if it is new. */
static json_t *card_ensure(json_t *cards, bdf_t device)
{
	size_t at = 0;

	while (at < json_array_size(cards) && field_device(json_array_get(cards, at)) < device)
		at++;
	for (size_t i = at; i < json_array_size(cards); i++)
		if (field_device(json_array_get(cards, i)) == device)
			return json_array_get(cards, i);
	json_array_insert_new(cards, at, json_pack("{ss}", "device", format_bdf(device).text));
	return json_array_get(cards, at);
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
static void update_card(struct card_status *card, int64_t age_ms)
{
	const json_t *chips = json_object_get(card->json, "chips");
	enum aw_state last = card->state;

	if (!module_read_card(card) && last == AW_STATE_OK) {
		json_object_del(card->json, "state");
		card->state = STATE_UNKNOWN;
	}
	if (card->state != last) {
		json_object_del(card->json, "reason");
		json_object_del(card->json, "incident");
	}
	json_object_set_new(card->json, "present", json_boolean(pci_is_present(card->device)));
	age_readings(card->json, age_ms);
	for (size_t i = 0; i < json_array_size(chips); i++)
		age_readings(json_array_get(chips, i), age_ms);
}

static void find_missing_cards(const struct host_status *status, const struct card_place *places,
			       int count)
{
	json_t *missing = json_array();
	struct card_key now[CARDS_MAX];
	struct expected expected;
	int found[ARRAY_SIZE(expected.cards)];

	(void)expected_load(&expected);
	for (int i = 0; i < count; i++)
		now[i] = card_key_of_place(&places[i]);
	expected_match(&expected, now, count, found);
	for (int i = 0; i < expected.card_count; i++) {
		const struct card_key *key = &expected.cards[i].key;
		const struct card_status *listed = card_find(&status->cards, key->device);

		/* One that has left in this boot has a state that says so. */
		if (found[i] < 0 && !(key->added && pci_is_present(key->device)) &&
		    !(listed && (listed->state == AW_STATE_LOST || listed->state == AW_STATE_GONE)))
			json_array_append_new(missing, card_key_json(key));
	}
	json_object_del(status->json, "cards_expected");
	if (json_array_size(missing) > 0)
		json_put_number(status->json, "cards_expected",
				(int64_t)(status->cards.count + json_array_size(missing)));
	json_object_set_new(status->json, "missing_cards", missing);
}

static json_t *coverage_without_daemon(void)
{
	static const struct coverage none = { COVERAGE_NONE, _("the daemon is not running") };
	static const struct coverage module = {
		COVERAGE_PARTIAL, _("the daemon is not running, so the module works alone")
	};
	static const char *const of_module[] = { N_("module"), N_("aer"), N_("iommu"),
						 N_("dropout"), N_("fence") };
	static const char *const of_daemon[] = { N_("memory"), N_("watchdog"), N_("history"),
						 N_("recorder") };
	json_t *coverage = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(of_module); i++)
		json_object_set_new(coverage, of_module[i],
				    coverage_json(module_is_loaded() ? &module : &none));
	for (size_t i = 0; i < ARRAY_SIZE(of_daemon); i++)
		json_object_set_new(coverage, of_daemon[i], coverage_json(&none));
	return coverage;
}

static struct phrase problem_of(int error)
{
	if (error == 0 || error == -ENOENT)
		return phrase_of(_("the daemon is not running"));
	if (error == -EPROTO)
		return phrase_of(_("the daemon is of a newer release than this accelwardctl"));
	return phrase_of(_("cannot read the daemon's status in %s: %s"), PATH(RUN_FOLDER),
			 error == -EBADMSG ? _("it is damaged") : strerror(-error));
}

/* The snapshot is gone after a reboot, and the incidents are open all the same. */
static void add_open_incidents(json_t *json)
{
	struct resolutions all;

	if (resolutions_load(&all) == 0)
		json_object_set_new(json, "open_incidents", unresolved_json(&all));
	resolutions_free(&all);
}

static void update_without_daemon(json_t *json)
{
	struct card_place places[CARDS_MAX];
	int count = view_places(places);
	struct host_status last;

	add_unlisted_cards(json_object_get(json, "cards"), places, count);
	last = status_decode(json);
	for (size_t i = 0; i < last.cards.count; i++)
		update_card(&last.cards.at[i], field_age_ms(json));
	json_object_set_new(json, "coverage", coverage_without_daemon());
	find_missing_cards(&last, places, count);
	add_open_incidents(json);
	json_object_del(json, "probes");
	json_object_del(json, "bmc");
	json_object_del(json, "gaps");
	json_object_del(json, "stuck_cpus");
	json_object_del(json, "stuck_jobs");
	json_object_del(json, "servers");
	json_object_del(json, "life_failing_seconds");
	status_free(&last);
}

struct host_status view_status(void)
{
	AUTO_JSON json_t *json = NULL;
	int error = snapshot_load(&json);
	struct phrase problem = problem_of(error);
	struct host_status status;

	if (error == 0 && field_is_true(json, "running"))
		return status_decode(json);
	if (error < 0)
		json = json_pack("{sisb}", "format", 1, "running", false);
	else
		STR_ADD(problem.text, _("; it last wrote %s ago"),
			format_duration(field_age_ms(json)).text);
	if (!json_is_array(json_object_get(json, "cards")))
		json_object_set_new(json, "cards", json_array());
	json_put_text(json, "problem", problem.text);
	update_without_daemon(json);
	status = status_decode(json);
	status.problem = problem_of(error);
	return status;
}

int view_exit_status(const struct host_status *status, int result)
{
	return status->running ? result : command_fail("%s", json_text(status->json, "problem"));
}
