// SPDX-License-Identifier: GPL-2.0-only
/* resolutions.json: each entry is the brief of an incident, marked as --json marks it. */
#include "store/store.h"

#include "output/text/field.h"

#define RESOLUTIONS_FORMAT 1

static json_t *entry_json(const struct resolution *resolution)
{
	json_t *entry = brief_json(&resolution->incident), *out = json_array();

	resolution_mark(entry, resolution);
	json_object_del(entry, "cards_out");
	json_put_text(entry, "awaits", awaits_name(resolution->awaits));
	json_put_number(entry, "card_count", resolution->incident.card_count);
	json_object_set_new(entry, "hooked", json_boolean(resolution->hooked));
	for (int i = 0; i < resolution->out_count; i++) {
		json_t *card = json_object();

		json_put_text(card, "device", format_bdf(resolution->out[i].device).text);
		json_put_text(card, "serial", resolution->out[i].serial);
		json_array_append_new(out, card);
	}
	if (resolution_is_followed(resolution)) {
		json_object_set(entry, "out", out);
		json_put_text(entry, "of_cards", closing_name(resolution->of_cards));
		json_put_text(entry, "summary", resolution->summary);
	}
	json_decref(out);
	return entry;
}

static uint64_t add_to_digest(uint64_t digest, const void *data, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(digest)) {
		uint64_t word = 0;

		if (size - at >= sizeof(word))
			memcpy(&word, (const char *)data + at, sizeof(word));
		else
			memcpy(&word, (const char *)data + at, size - at);
		digest = (digest ^ digest >> 29 ^ word) * 0x9e3779b97f4a7c15ULL;
	}
	return digest;
}

/* The file is written at each alert, which must not wait for a thousand entries to be encoded. */
static const char *entry_text(struct resolution *resolution)
{
	const char *summary = resolution->summary ?: "";
	uint64_t digest = add_to_digest(1, resolution, offsetof(struct resolution, stored));
	AUTO_JSON json_t *entry = NULL;

	digest = add_to_digest(digest, resolution->out,
			       (size_t)resolution->out_count * sizeof(*resolution->out));
	if (resolution_is_followed(resolution))
		digest = add_to_digest(digest, summary, strlen(summary));
	if (resolution->stored && digest == resolution->stored_digest)
		return resolution->stored;
	entry = entry_json(resolution);
	free(resolution->stored);
	resolution->stored = json_dump_stored(entry, JSON_STORED);
	resolution->stored_digest = digest;
	return resolution->stored;
}

char *resolutions_text(struct resolutions *all)
{
	char start[96] = "", *text, *end;
	size_t size = sizeof(start) + sizeof("]}");

	for (int i = 0; i < all->count; i++) {
		const char *entry = entry_text(&all->items[i]);

		if (!entry)
			return NULL;
		size += strlen(",") + strlen(entry);
	}
	if (!(text = malloc(size)))
		return NULL;
	STR_ADD(start, "{\"format\":%d,\"closed_up_to\":%llu,\"incidents\":[", RESOLUTIONS_FORMAT,
		(unsigned long long)all->closed_up_to);
	end = stpcpy(text, start);
	for (int i = 0; i < all->count; i++)
		end = stpcpy(stpcpy(end, i ? "," : ""), all->items[i].stored);
	(void)stpcpy(end, "]}");
	return text;
}

int resolutions_publish(const char *text)
{
	int error = file_replace(PATH(RESOLUTIONS_RUN), text, strlen(text), 0644, false);

	if (error)
		(void)unlink(PATH(RESOLUTIONS_RUN));
	return error;
}

int resolutions_commit(const void *text, size_t size)
{
	return file_make_folders(PATH(STATE_FOLDER))
		       ?: file_replace(PATH(RESOLUTIONS_DISK), text, size, 0644, true);
}

static enum closing closing_of_name(const char *name)
{
	enum closing closing = 0;

	while (closing < CLOSING_COUNT && !str_equal(name, closing_name(closing)))
		closing++;
	return closing;
}

static void read_ack(const json_t *object, struct ack *ret)
{
	ret->wall_ms = MAX(field_wall_ms(object), 0);
	ret->uid = (uid_t)field_integer(object, "uid");
	STR_SET(ret->user, json_text(object, "user"));
	STR_SET(ret->sudo_user, json_text(object, "sudo_user"));
	STR_SET(ret->reason, json_text(object, "reason"));
}

static bool is_id(long long number)
{
	return number >= 0 && number < INT32_MAX;
}

static int read_entry(struct resolutions *all, const json_t *entry)
{
	const json_t *closed = json_object_get(entry, "closed"), *card;
	struct awaited_card cards[CARDS_MAX];
	struct incident_brief brief = brief_of_json(entry, cards);
	struct resolution *ret;
	size_t i;

	if (!brief.id || !is_id(field_integer(entry, "id")) || resolutions_find(all, brief.id) ||
	    all->count > 2 * (UNRESOLVED_MAX + RESOLVED_MAX))
		return -EBADMSG;
	if (!(ret = resolutions_add(all, brief.id)))
		return -ENOMEM;
	ret->incident = brief;
	ret->incident.card_count = (int)MIN(field_integer(entry, "card_count"), CARDS_MAX);
	while (ret->awaits < AWAITS_COUNT && !field_is(entry, "awaits", awaits_name(ret->awaits)))
		ret->awaits++;
	ret->hooked = field_is_true(entry, "hooked");
	ret->summary = *json_text(entry, "summary") ? strdup(json_text(entry, "summary")) : NULL;
	ret->of_cards = closing_of_name(json_text(entry, "of_cards"));
	ret->closing = closing_of_name(json_text(closed, "how"));
	ret->closed_ms = MAX(field_wall_ms(closed), 0);
	read_ack(json_object_get(entry, "ack"), &ret->ack);
	json_array_foreach(json_object_get(entry, "out"), i, card) {
		cards[0].device = field_device(card);
		STR_SET(cards[0].serial, json_text(card, "serial"));
		if (cards[0].device == BDF_NONE)
			return -EBADMSG;
		resolution_await(ret, cards);
	}
	return ret->awaits == AWAITS_COUNT || ret->of_cards > CLOSING_REPLACED ||
			       ret->closing == CLOSING_COUNT
		       ? -EBADMSG
		       : 0;
}

int resolutions_load_from(const char *path, struct resolutions *ret)
{
	AUTO_JSON json_t *file = NULL;
	int error = json_file_load(PATH("%s", path), &file);
	const json_t *entries = json_object_get(file, "incidents");

	*ret = (struct resolutions){ 0 };
	if (error)
		return error;
	if (field_integer(file, "format") > RESOLUTIONS_FORMAT)
		return -EPROTO;
	if (field_integer(file, "format") != RESOLUTIONS_FORMAT || !json_is_array(entries) ||
	    !is_id(field_integer(file, "closed_up_to")))
		return -EBADMSG;
	ret->closed_up_to = (uint64_t)field_integer(file, "closed_up_to");
	for (size_t i = 0; i < json_array_size(entries) && !error; i++)
		error = read_entry(ret, json_array_get(entries, i));
	if (error)
		resolutions_free(ret);
	return error;
}

int resolutions_load(struct resolutions *ret)
{
	return resolutions_load_from(RESOLUTIONS_RUN, ret)
		       ? resolutions_load_from(RESOLUTIONS_DISK, ret)
		       : 0;
}
