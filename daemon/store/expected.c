// SPDX-License-Identifier: GPL-2.0-only
#include "store/store.h"

#include "base/json.h"
#include "base/macro.h"
#include "vendor/traits.h"

#define EXPECTED_FORMAT 1

static void put_text(json_t *object, const char *key, const char *text)
{
	if (text[0])
		json_object_set_new(object, key, json_string(text));
}

json_t *card_key_json(const struct card_key *key)
{
	json_t *object = json_pack("{ssss}", "device", format_bdf(key->device).text, "vendor",
				   vendor_traits(key->vendor)->name);

	put_text(object, "model", key->model);
	put_text(object, "slot", key->slot);
	put_text(object, "serial", key->serial);
	if (key->name[0])
		json_object_set_new(object, "names", json_pack("[s]", key->name));
	return object;
}

int expected_save(const struct expected *expected)
{
	json_t *cards = json_array();
	json_t *object = json_pack("{sisbsbsiso}", "format", EXPECTED_FORMAT, "module",
				   expected->module, "watchdog", expected->watchdog, "unread_lines",
				   expected->unread_lines, "cards", cards);
	int error;

	if (!object)
		return -ENOMEM;
	for (int i = 0; i < expected->card_count; i++) {
		json_t *card = card_key_json(&expected->cards[i].key);

		json_object_set_new(card, "added", json_boolean(expected->cards[i].key.added));
		put_text(card, "told_in", expected->cards[i].told_in.text);
		json_array_append_new(cards, card);
	}
	error = file_make_folders(PATH(STATE_FOLDER))
			?: json_file_commit(PATH(EXPECTED_PATH), object);
	json_decref(object);
	return error;
}

static bool read_card(json_t *object, struct expected_card *ret)
{
	const char *device, *vendor, *model = "", *slot = "", *serial = "", *name = "", *told = "";
	struct card_key *key = &ret->key;
	int added = false;

	if (json_unpack(object, "{sssss?ss?ss?ss?[s]s?ss?b}", "device", &device, "vendor", &vendor,
			"model", &model, "slot", &slot, "serial", &serial, "names", &name,
			"told_in", &told, "added", &added) < 0)
		return false;
	*key = (struct card_key){ bdf_parse(device), .added = added };
	key->vendor = vendor_of_name(vendor);
	STR_SET(key->model, model);
	STR_SET(key->slot, slot);
	STR_SET(key->serial, serial);
	STR_SET(key->name, name);
	STR_SET(ret->told_in.text, told);
	return key->device != BDF_NONE && key->vendor;
}

static int read_expected(json_t *object, struct expected *ret)
{
	int format = 0, module, watchdog, unread_lines = 0;
	json_t *cards;

	if (json_unpack(object, "{sisbsbs?iso}", "format", &format, "module", &module, "watchdog",
			&watchdog, "unread_lines", &unread_lines, "cards", &cards) < 0 ||
	    format != EXPECTED_FORMAT || !json_is_array(cards) ||
	    json_array_size(cards) > ARRAY_SIZE(ret->cards))
		return format > EXPECTED_FORMAT ? -EPROTO : -EBADMSG;
	*ret = (struct expected){ module, watchdog, (unsigned int)MAX(unread_lines, 0),
				  (int)json_array_size(cards) };
	for (int i = 0; i < ret->card_count; i++)
		if (!read_card(json_array_get(cards, (size_t)i), &ret->cards[i]))
			return -EBADMSG;
	return 0;
}

int expected_load(struct expected *ret)
{
	json_t *object = NULL;
	int error = json_file_load(PATH(EXPECTED_PATH), &object) ?: read_expected(object, ret);

	json_decref(object);
	if (error)
		memset(ret, 0, sizeof(*ret));
	return error == -ENOENT ? 0 : error;
}
