// SPDX-License-Identifier: GPL-2.0-only
/*
 * Public faults for Huawei's ClusterD, in one ConfigMap for each node. ClusterD shapes this:
 *
 * - It keeps a fault until it reads "recover", and may miss a version of the ConfigMap. So each
 *   message has every fault that stands, and as many of those that are over as fit.
 * - It ignores "occur" for an id that it has, and acts on "recover" up to 5 s late. So no id is
 *   used twice, and a change of level is a new fault.
 * - It drops a message without a word, as when a sender exceeds one a second. So we repeat ours.
 * - It ignores the deletion of the ConfigMap. So that has no owner, and outlives the Node.
 */
#include "accelwardctl/kubernetes/kubernetes.h"

#include "base/clock.h"
#include "output/text/field.h"

#define MAPS_PATH "/api/v1/namespaces/" KUBERNETES_NAMESPACE "/configmaps"
#define DATA_KEY "PublicFault"
/* By Huawei's scheme: a chip's fault, its level, 00, defined by a user, and a number. */
#define SEPARATE_CODE "020019001"
#define PRE_SEPARATE_CODE "010019002"
#define FAULTS_MAX 100
#define PHYSICAL_IDS 32
#define EARLIEST_MS 1735689600000LL /* 2025 */
#define REPEAT_MS (5 * MINUTE_MS)
#define REPEAT_FOR_MS HOUR_MS

static int64_t message_time_ms(void)
{
	int64_t now_ms = clock_wall_ms();

	return MAX(now_ms, EARLIEST_MS);
}

static bool stands(const json_t *fault)
{
	return str_equal(json_text(fault, "assertion"), "occur");
}

static bdf_t card_of(const json_t *fault)
{
	return bdf_parse(json_text(json_object_get(fault, "faultLocation"), "device"));
}

static int physical_id_of(const json_t *fault)
{
	const json_t *influence = json_array_get(json_object_get(fault, "influence"), 0);

	return (int)json_integer_value(json_array_get(json_object_get(influence, "deviceIds"), 0));
}

static const char *code_of(const struct order *chip)
{
	return chip->kind == ORDER_EVICT ? SEPARATE_CODE : PRE_SEPARATE_CODE;
}

/* Chips are numbered anew at a boot, so a missing card's number may have gone to a good one. */
static const struct order *chip_numbered(const struct orders *orders, int physical_id)
{
	const struct order *found = NULL;

	for (const struct order *chip = orders->chips; chip < orders->chips + orders->count; chip++)
		if (chip->vendor == AW_VENDOR_ASCEND && chip->physical_id == physical_id &&
		    (!found || chip->kind < found->kind))
			found = chip;
	return found;
}

static json_t *standing_fault(const json_t *faults, int physical_id)
{
	json_t *fault;
	size_t i;

	json_array_foreach(faults, i, fault)
		if (stands(fault) && physical_id_of(fault) == physical_id)
			return fault;
	return NULL;
}

/* Where the list has lost a card's numbers, the fault that stands still has them. */
static struct order order_for(const struct orders *orders, int physical_id, const json_t *fault)
{
	const struct order *chip = chip_numbered(orders, physical_id);
	struct order card = orders_for_card(orders, card_of(fault));
	bool renumbered = card.kind >= ORDER_KEEP_OFF && card.physical_id >= 0;

	if (chip && (chip->kind != ORDER_HOLD || chip->device == card.device))
		return *chip;
	return fault && !chip && !renumbered ? card : (struct order){ .kind = ORDER_RELEASE };
}

static json_t *new_fault(const struct cluster *cluster, const struct order *chip, int physical_id)
{
	struct strbuf card = format_bdf(chip->device);
	char id[129] = "", description[96] = "";

	STR_ADD(id, "%s-npu%d-%lld", cluster->node, physical_id, (long long)clock_wall_ms());
	STR_ADD(description, "%s %s", card.text, outage_name(chip->outage));
	return json_pack("{sssssssIsss{ss}s[{sss[i]}]ss}", "faultId", id, "faultType", "NPU",
			 "faultCode", code_of(chip), "faultTime", (json_int_t)message_time_ms(),
			 "assertion", "occur", "faultLocation", "device", card.text, "influence",
			 "nodeName", cluster->node, "deviceIds", physical_id, "description",
			 description);
}

static void note_unnumbered(struct cluster *cluster, const struct orders *orders,
			    const json_t *faults)
{
	for (const struct order *chip = orders->chips; chip < orders->chips + orders->count;
	     chip++) {
		bool told = chip->vendor != AW_VENDOR_ASCEND || chip->kind < ORDER_KEEP_OFF;

		for (size_t i = 0; i < json_array_size(faults); i++)
			told |= card_of(json_array_get(faults, i)) == chip->device;
		if (!told)
			cluster_note(cluster->problems,
				     _("Card %s is out of service and ClusterD is not told, since "
				       "it has no known physical id of its own below 32."),
				     format_bdf(chip->device).text);
	}
}

/* Those that stand, and then those that are over, the latest first. */
static json_t *next_faults(struct cluster *cluster, const struct orders *orders, const json_t *old,
			   json_t *changes)
{
	json_t *faults = json_array(), *fault;
	size_t i, standing;

	for (int id = 0; id < PHYSICAL_IDS; id++) {
		json_t *has = standing_fault(old, id);
		struct order chip = order_for(orders, id, has);
		bool out = chip.kind >= ORDER_KEEP_OFF;

		if (chip.kind == ORDER_HOLD ||
		    (out && card_of(has) == chip.device &&
		     str_equal(json_text(has, "faultCode"), code_of(&chip)))) {
			json_array_append(faults, has);
		} else if (out) {
			json_array_append_new(faults, new_fault(cluster, &chip, id));
			cluster_note(changes, _("Published the fault %s of NPU %d for ClusterD."),
				     code_of(&chip), id);
		}
	}
	note_unnumbered(cluster, orders, faults);
	standing = json_array_size(faults);
	json_array_foreach(old, i, fault) {
		json_t *over;

		if (standing_fault(faults, physical_id_of(fault)) == fault)
			continue;
		over = json_copy(fault);
		json_object_set_new(over, "assertion", json_string("recover"));
		json_array_insert_new(faults, stands(fault) ? standing++ : json_array_size(faults),
				      over);
		if (stands(fault))
			cluster_note(changes, _("Took the fault %s of NPU %d back from ClusterD."),
				     json_text(fault, "faultCode"), physical_id_of(fault));
	}
	while (json_array_size(faults) > FAULTS_MAX)
		json_array_remove(faults, FAULTS_MAX);
	return faults;
}

/* With the old map's version, so that a change by someone else is read first. */
static int publish(struct cluster *cluster, const json_t *old_map, json_t *faults)
{
	int64_t now_ms = message_time_ms();
	AUTO_JSON json_t *message = json_pack(
		"{sssIsssssO}", "id", phrase_of("%s-%lld", cluster->node, (long long)now_ms).text,
		"timestamp", (json_int_t)now_ms, "version", "1.0", "resource", "accelward",
		"faults", faults);
	AUTO_FREE char *text = json_dumps(message, JSON_STORED);
	AUTO_JSON json_t *metadata = api_metadata(cluster);
	AUTO_JSON json_t *map = json_pack("{sssssOs{ss}}", "apiVersion", "v1", "kind", "ConfigMap",
					  "metadata", metadata, "data", DATA_KEY, text);

	json_put_text(metadata, "name", cluster->node);
	json_put_text(metadata, "resourceVersion",
		      json_text(json_object_get(old_map, "metadata"), "resourceVersion"));
	json_put_text(json_object_get(metadata, "labels"), "mc-consumer-publicfault", "true");
	return old_map ? api_call(cluster, "PUT", map, NULL, MAPS_PATH "/%s", cluster->node)
		       : api_call(cluster, "POST", map, NULL, MAPS_PATH);
}

void clusterd_reconcile(struct cluster *cluster, const struct orders *orders)
{
	AUTO_JSON json_t *changes = json_array();
	AUTO_JSON json_t *map = NULL;
	AUTO_JSON json_t *message = NULL;
	AUTO_JSON json_t *faults = NULL;
	int64_t now_ms = clock_monotonic_ms(), age_ms;
	json_t *old;
	bool repeat;

	if (api_call(cluster, "GET", NULL, &map, MAPS_PATH "/%s", cluster->node) == -EIO)
		return;
	message = json_loads(json_text(json_object_get(map, "data"), DATA_KEY), 0, NULL);
	old = json_object_get(message, "faults");
	faults = next_faults(cluster, orders, json_is_array(old) ? old : cluster->faults, changes);
	if (json_array_size(faults) == 0)
		return;
	if (!cluster->faults || json_array_size(changes) > 0 || stands(json_array_get(faults, 0)))
		cluster->repeat_until_ms = now_ms + REPEAT_FOR_MS;
	age_ms = llabs(message_time_ms() -
		       json_integer_value(json_object_get(message, "timestamp")));
	repeat = age_ms >= REPEAT_MS && now_ms < cluster->repeat_until_ms;
	if ((repeat || !json_equal(faults, old)) && publish(cluster, map, faults) < 0)
		return;
	json_array_extend(cluster->changes, changes);
	json_decref(cluster->faults);
	cluster->faults = json_incref(faults);
}
