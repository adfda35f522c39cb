// SPDX-License-Identifier: GPL-2.0-only
#include "hooks/private.h"

#include "base/trust.h"
#include "output/text/field.h"

/* So that one incident cannot fill the spool. They are in order of size. */
#define HOLDERS_GIVEN 32

static void limit_holders(json_t *alert)
{
	json_t *holders = json_object_get(alert, "holders");

	if (json_array_size(holders) > HOLDERS_GIVEN)
		json_put_number(alert, "holders_left_out",
				(int64_t)json_array_size(holders) - HOLDERS_GIVEN);
	for (size_t count = json_array_size(holders); count > HOLDERS_GIVEN; count--)
		json_array_remove(holders, count - 1);
}

json_t *hook_alert_json(const json_t *incident, const struct card *card, const char *mode)
{
	const json_t *then = json_object_get(incident, "card");
	json_t *alert = json_deep_copy(incident);

	limit_holders(alert);
	json_put_text(alert, "mode", mode);
	json_object_set_new(alert, "drill",
			    json_boolean(field_is(incident, "kind", event_kind_name(EVENT_DRILL))));
	if (then) {
		json_put_text(alert, "slot", json_text(then, "slot"));
		json_put_text(alert, "serial",
			      json_text(json_object_get(then, "versions"), "serial"));
	} else if (card) {
		json_put_text(alert, "slot", card->place.slot);
		json_put_text(alert, "serial", card->versions.serial);
	}
	return alert;
}

void hook_add_delivery(json_t *alert, const struct delivery *delivery)
{
	json_t *object = json_object();

	json_put_number(object, "attempt", delivery->attempt);
	json_put_number(object, "waited", delivery->waited_ms / SECOND_MS);
	json_object_set_new(object, "since_last_run",
			    json_real((double)delivery->since_last_run_ms / SECOND_MS));
	if (delivery->left_out > 0)
		json_put_number(object, "left_out", delivery->left_out);
	json_put_text(object, "state_now", delivery->state_now);
	json_object_set_new(alert, "delivery", object);
}

void hook_environment_fill(struct hook_environment *ret, const json_t *alert)
{
	char id[24] = "";
	const char *const variables[][2] = {
		{ "PATH", STANDARD_PATH },
		{ "HOME", "/root" },
		{ "ACCELWARD_INCIDENT", id },
		{ "ACCELWARD_KIND", json_text(alert, "kind") },
		{ "ACCELWARD_PRIORITY", json_text(alert, "priority") },
		{ "ACCELWARD_BLAME", json_text(alert, "blame") },
		{ "ACCELWARD_CARD", json_text(alert, "device") },
		{ "ACCELWARD_STATE", json_text(alert, "state") },
		{ "ACCELWARD_STATE_NOW",
		  json_text(json_object_get(alert, "delivery"), "state_now") },
		{ "ACCELWARD_MODE", json_text(alert, "mode") },
		{ "ACCELWARD_UPDATE", json_text(alert, "update") },
		{ "ACCELWARD_CLOSED", json_text(json_object_get(alert, "closed"), "how") },
		{ "ACCELWARD_DRILL", json_is_true(json_object_get(alert, "drill")) ? "1" : "0" },
	};

	memset(ret, 0, sizeof(*ret));
	STR_ADD(id, "%lld", (long long)json_integer_value(json_object_get(alert, "id")));
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		STR_ADD(ret->texts[i], "%s=%s", variables[i][0], variables[i][1]);
		ret->list[i] = ret->texts[i];
	}
}
