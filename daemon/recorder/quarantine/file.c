// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/quarantine/quarantine.h"

#include "base/file.h"
#include "base/json.h"

#define QUARANTINE_FORMAT 1

static bool read_card(json_t *object, struct known_card *ret)
{
	const char *serial, *device, *model, *slot, *layout, *boot_id;

	if (json_unpack(object, "{sssssssssssssi}", "serial", &serial, "device", &device, "model",
			&model, "slot", &slot, "layout", &layout, "boot_id", &boot_id, "strikes",
			&ret->strikes) < 0)
		return false;
	STR_SET(ret->serial, serial);
	STR_SET(ret->model, model);
	STR_SET(ret->slot, slot);
	STR_SET(ret->layout, layout);
	STR_SET(ret->boot_id, boot_id);
	ret->device = bdf_parse(device);
	return ret->device != BDF_NONE && ret->strikes > 0 && ret->strikes < INT16_MAX;
}

static int read_cards(const json_t *file, struct quarantine *ret)
{
	json_int_t format = json_integer_value(json_object_get(file, "format"));
	json_t *cards = json_object_get(file, "cards");
	size_t count = MIN(json_array_size(cards), QUARANTINE_MAX);

	if (format != QUARANTINE_FORMAT || !json_is_array(cards))
		return format > QUARANTINE_FORMAT ? -EPROTO : -EBADMSG;
	for (size_t i = 0; i < count; i++)
		if (!read_card(json_array_get(cards, i), &ret->cards[i]))
			return -EBADMSG;
	ret->count = (int)count;
	return 0;
}

int quarantine_load(struct quarantine *ret)
{
	json_t *file;
	int error = json_file_load(PATH(QUARANTINE_PATH), &file);

	ret->count = 0;
	if (error)
		return error == -ENOENT ? 0 : error;
	error = read_cards(file, ret);
	json_decref(file);
	return error;
}

int quarantine_save(const struct quarantine *quarantine)
{
	json_t *cards = json_array();
	json_t *file = json_pack("{siso}", "format", QUARANTINE_FORMAT, "cards", cards);
	int error;

	for (int i = 0; file && i < quarantine->count; i++) {
		const struct known_card *card = &quarantine->cards[i];

		json_array_append_new(cards, json_pack("{sssssssssssssi}", "serial", card->serial,
						       "device", format_bdf(card->device).text,
						       "model", card->model, "slot", card->slot,
						       "layout", card->layout, "boot_id",
						       card->boot_id, "strikes", card->strikes));
	}
	error = json_file_commit(PATH(QUARANTINE_PATH), file);
	json_decref(file);
	return error;
}
