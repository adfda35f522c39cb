// SPDX-License-Identifier: GPL-2.0-only
#include "store/budgets.h"

#include <errno.h>

#include "base/file.h"
#include "base/json.h"
#include "store/boot_state.h"

#define LEDGER_FORMAT 1

static bool read_attempts(json_t *list, bool this_boot, struct attempts *ret)
{
	ret->count = (int)MIN(json_array_size(list), BUDGET_MAX);
	for (int i = 0; i < ret->count; i++) {
		json_int_t wall_ms, uptime_ms = -1;

		if (json_unpack(json_array_get(list, (size_t)i), "{sIs?I}", "time_ms", &wall_ms,
				"uptime_ms", &uptime_ms) < 0 ||
		    wall_ms < 0)
			return false;
		ret->at[i] = (struct attempt){ wall_ms, this_boot ? uptime_ms : -1 };
	}
	return json_is_array(list);
}

static bool read_account(json_t *object, bool this_boot, struct account *ret)
{
	const char *serial, *device, *model, *slot, *layout;
	json_t *resets;
	int spent;

	if (json_unpack(object, "{sssssssssssbso}", "serial", &serial, "device", &device, "model",
			&model, "slot", &slot, "layout", &layout, "spent", &spent, "resets",
			&resets) < 0)
		return false;
	*ret = (struct account){ { .device = bdf_parse(device) }, .spent = spent };
	STR_SET(ret->card.serial, serial);
	STR_SET(ret->card.model, model);
	STR_SET(ret->card.slot, slot);
	STR_SET(ret->card.layout, layout);
	ret->fenced = json_is_string(json_object_get(object, "fence"));
	STR_SET(ret->fence_reason, json_string_value(json_object_get(object, "fence")) ?: "");
	str_clean(ret->fence_reason);
	return ret->card.device != BDF_NONE && read_attempts(resets, this_boot, &ret->resets);
}

static bool read_links(json_t *list, struct ledger *ret)
{
	for (; ret->link_count < (int)MIN(json_array_size(list), LINKS_MAX); ret->link_count++) {
		struct link_record *link = &ret->links[ret->link_count];
		const char *port, *model;
		int accepted;

		if (json_unpack(json_array_get(list, (size_t)ret->link_count), "{sssssisisb}",
				"port", &port, "model", &model, "width", &link->width, "speed",
				&link->speed, "accepted", &accepted) < 0)
			return false;
		link->port = bdf_parse(port);
		link->accepted = accepted;
		STR_SET(link->model, model);
	}
	return true;
}

static int read_ledger(json_t *file, struct ledger *ret)
{
	json_int_t format = json_integer_value(json_object_get(file, "format"));
	json_t *cards, *reboots;
	const char *boot;
	bool this_boot;

	if (format != LEDGER_FORMAT || json_unpack(file, "{sssoso}", "boot_id", &boot, "reboots",
						   &reboots, "cards", &cards) < 0)
		return format > LEDGER_FORMAT ? -EPROTO : -EBADMSG;
	this_boot = str_equal(boot, carry_boot_id().text);
	if (!json_is_array(cards) || !read_attempts(reboots, this_boot, &ret->reboots))
		return -EBADMSG;
	for (; ret->count < (int)MIN(json_array_size(cards), CARDS_MAX); ret->count++)
		if (!read_account(json_array_get(cards, (size_t)ret->count), this_boot,
				  &ret->accounts[ret->count]))
			return -EBADMSG;
	return read_links(json_object_get(file, "links"), ret) ? 0 : -EBADMSG;
}

int ledger_load(struct ledger *ret)
{
	json_t *file;
	int error = json_file_load(PATH(LEDGER_PATH), &file);

	ret->count = ret->link_count = ret->reboots.count = 0;
	if (error)
		return error == -ENOENT ? 0 : error;
	error = read_ledger(file, ret);
	json_decref(file);
	return error;
}

static json_t *attempts_json(const struct attempts *attempts)
{
	json_t *list = json_array();

	for (const struct attempt *at = attempts->at; at < attempts->at + attempts->count; at++) {
		json_t *object = json_pack("{sI}", "time_ms", (json_int_t)MAX(at->wall_ms, 0));

		if (at->uptime_ms >= 0)
			json_object_set_new(object, "uptime_ms", json_integer(at->uptime_ms));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *account_json(const struct account *account)
{
	const struct suspect_card *card = &account->card;
	json_t *object = json_pack("{sssssssssssbso}", "serial", card->serial, "device",
				   bdf_word(card->device).text, "model", card->model, "slot",
				   card->slot, "layout", card->layout, "spent", account->spent,
				   "resets", attempts_json(&account->resets));

	if (account->fenced &&
	    json_object_set_new(object, "fence", json_string(account->fence_reason)) < 0) {
		json_decref(object);
		return NULL;
	}
	return object;
}

static json_t *link_json(const struct link_record *link)
{
	return json_pack("{sssssisisb}", "port", bdf_word(link->port).text, "model", link->model,
			 "width", link->width, "speed", link->speed, "accepted", link->accepted);
}

int ledger_save(const struct ledger *ledger)
{
	static struct ledger old;
	int error = file_make_folders(PATH(STATE_FOLDER)) ?: ledger_load(&old);
	json_t *cards, *links, *file;

	if (error)
		return error;
	cards = json_array();
	links = json_array();
	for (int i = 0; i < ledger->count; i++)
		if (json_array_append_new(cards, account_json(&ledger->accounts[i])) < 0)
			error = -ENOMEM;
	for (int i = 0; i < ledger->link_count; i++)
		if (json_array_append_new(links, link_json(&ledger->links[i])) < 0)
			error = -ENOMEM;
	file = json_pack("{sisssososo}", "format", LEDGER_FORMAT, "boot_id", carry_boot_id().text,
			 "reboots", attempts_json(&ledger->reboots), "cards", cards, "links",
			 links);
	error = error ?: json_file_commit(PATH(LEDGER_PATH), file);
	json_decref(file);
	return error;
}
