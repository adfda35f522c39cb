// SPDX-License-Identifier: GPL-2.0-only
/* Serves accelwardctl ack. It says "done" only when the disk has it. */
#include "accelwardd/closing/closing.h"
#include "base/control_socket.h"
#include "base/loop.h"
#include "output/text/text.h"

#define LOOK_MS 20
#define WAITING_MAX 16

static struct waiting_ack {
	client_id_t client_id;
	json_t *answer;
} waiting[WAITING_MAX];

static int waiting_count;
static struct timer looker;

/* A name is only the caller's word, so it counts only for the uid that the kernel gives. */
static struct ack ack_of(client_id_t client_id, const json_t *message)
{
	struct caller caller = control_caller(client_id);
	struct ack ack = { MAX(service_core()->wall_ms, 1), caller.uid };

	if (field_integer(message, "uid") == caller.uid)
		STR_SET(ack.user, json_text(message, "user"));
	if (!caller.logged_in)
		STR_SET(ack.sudo_user, json_text(message, "sudo_user"));
	STR_SET(ack.reason, json_text(message, "reason"));
	str_clean(ack.user);
	str_clean(ack.sudo_user);
	str_clean(ack.reason);
	return ack;
}

static void add_once(json_t *answer, const char *key, json_t *value)
{
	json_t *list = json_object_get(answer, key), *each;
	size_t i;

	json_array_foreach(list, i, each) {
		if (json_equal(each, value)) {
			json_decref(value);
			return;
		}
	}
	json_array_append_new(list, value);
}

static void add_numbers(char *to, size_t size, const char *lead, const json_t *ids)
{
	char list[UNRESOLVED_MAX * 16] = "";

	for (size_t i = 0; i < json_array_size(ids); i++)
		STR_ADD(list, "%s%lld", i ? ", " : "", json_integer_value(json_array_get(ids, i)));
	if (list[0])
		str_append(to, size, to[0] ? _(" %s: %s.") : _("%s: %s."), lead, list);
}

static void answer(const struct waiting_ack *each, int stored)
{
	const json_t *out = json_object_get(each->answer, "cards_out");
	char text[CONTROL_MESSAGE_MAX / 3] = "";

	add_numbers(text, sizeof(text), _("Acknowledged and closed"),
		    json_object_get(each->answer, "acknowledged"));
	add_numbers(text, sizeof(text), _("Not open, so left unchanged"),
		    json_object_get(each->answer, "not_open"));
	if (json_array_size(out) > 0)
		STR_ADD(text,
			_(" Still out of service: %s. An ack puts no card back; accelwardctl reset "
			  "or clear does."),
			list_phrase(out).text);
	if (stored < 0)
		STR_ADD(text, _(" This is not on disk, so a reboot would end it: %s."),
			stored == -ETIMEDOUT ? _("the disk does not answer") : strerror(-stored));
	control_answer(each->client_id, stored > 0, text, each->answer);
	json_decref(each->answer);
}

/* Whoever reads the status after the answer must find the change there. */
static void look(UNUSED void *data)
{
	int stored = resolutions_stored();

	if (stored == 0) {
		timer_start(&looker, LOOK_MS, look, NULL);
		return;
	}
	status_write(true);
	for (int i = 0; i < waiting_count; i++)
		answer(&waiting[i], stored);
	waiting_count = 0;
}

static json_t *acknowledge(const json_t *ids, const struct ack *ack)
{
	json_t *result = json_pack("{s[]s[]s[]so}", "acknowledged", "not_open", "cards_out", "ack",
				   ack_json(ack));
	struct resolutions *all = resolutions_now();
	json_t *id;
	size_t i;

	json_array_foreach(ids, i, id) {
		struct resolution *resolution =
			resolutions_find(all, (uint64_t)json_integer_value(id));

		if (resolution)
			resolutions_ack(all, resolution, ack);
		if (!resolution || resolution->ack.wall_ms != ack->wall_ms)
			add_once(result, "not_open", json_incref(id));
		for (int j = 0; resolution && j < resolution->out_count; j++)
			add_once(result, "cards_out",
				 json_string(format_bdf(resolution->out[j].device).text));
	}
	for (struct resolution *each = all->items; each < all->items + all->count; each++)
		if (each->ack.wall_ms == ack->wall_ms)
			add_once(result, "acknowledged",
				 json_integer((json_int_t)each->incident.id));
	return result;
}

/* With a number that is wrong the others may be wrong too, so nothing is done. */
static struct phrase refusal_of(const json_t *ids)
{
	const json_t *id;
	size_t i;

	if (json_array_size(ids) == 0 || json_array_size(ids) > UNRESOLVED_MAX)
		return phrase_of(_("Name from 1 to %d incidents."), UNRESOLVED_MAX);
	if (waiting_count == WAITING_MAX)
		return phrase_of(
			_("Nothing was acknowledged: earlier acks still wait for the disk."));
	json_array_foreach(ids, i, id)
		if (json_integer_value(id) < 1 ||
		    (uint64_t)json_integer_value(id) >= service_core()->next_id)
			return phrase_of(_("Nothing was acknowledged: there is no incident %lld."),
					 json_integer_value(id));
	return (struct phrase){ "" };
}

static void serve(client_id_t client_id, const json_t *message, UNUSED struct card *none)
{
	const json_t *ids = json_object_get(message, "ids");
	struct phrase refusal = refusal_of(ids);
	struct ack ack = ack_of(client_id, message);

	if (refusal.text[0]) {
		control_answer(client_id, false, refusal.text, NULL);
		return;
	}
	waiting[waiting_count++] = (struct waiting_ack){ client_id, acknowledge(ids, &ack) };
	resolutions_save();
	timer_start(&looker, 0, look, NULL);
}

static const struct request requests[] = { { "ack", .serve = serve }, { 0 } };

const struct part ack_part = { .requests = requests };
