// SPDX-License-Identifier: GPL-2.0-only
/* A DeviceTaintRule for each DRA device of a card that is out of service. */
#include "accelwardctl/kubernetes/kubernetes.h"

#include "output/text/field.h"

#define RULES_PATH "/apis/resource.k8s.io/%s/devicetaintrules"
#define CARD_ANNOTATION "accelward.io/card"
#define TAINT_KEY "accelward.io/out-of-service"

struct tainting {
	struct cluster *cluster;
	char version[32];
	const json_t *rules, *slices;
	json_t *kept; /* the names of the rules that stay, as keys */
};

static const char *name_of(const json_t *rule)
{
	return json_text(json_object_get(rule, "metadata"), "name");
}

static bdf_t card_of(const json_t *rule)
{
	return bdf_parse(
		json_text(json_object_get(json_object_get(rule, "metadata"), "annotations"),
			  CARD_ANNOTATION));
}

static json_t *spec_of(const json_t *rule, const char *member)
{
	return json_object_get(json_object_get(rule, "spec"), member);
}

static const char *effect_of(const struct order *card)
{
	return card->kind == ORDER_EVICT ? "NoExecute" : "NoSchedule";
}

/* Whether it is this card's, and still names one device, which is not another card by now. */
static bool fits(const struct tainting *work, const json_t *rule, bdf_t card)
{
	json_t *selector = spec_of(rule, "deviceSelector");

	return card_of(rule) == card && *json_text(selector, "driver") &&
	       *json_text(selector, "pool") && *json_text(selector, "device") &&
	       !slices_name_another(work->slices, selector, card);
}

/* The Node owns it, so it goes with a node that is deleted. */
static bool create(struct tainting *work, const struct order *card, json_t *selector)
{
	struct cluster *cluster = work->cluster;
	AUTO_JSON json_t *node = api_node(cluster);
	AUTO_JSON json_t *metadata = api_metadata(cluster);
	AUTO_JSON json_t *rule = NULL;

	if (!node)
		return false;
	json_object_set_new(metadata, "generateName",
			    json_string(phrase_of("accelward-%s-", cluster->node).text));
	json_object_set_new(metadata, "annotations",
			    json_pack("{ss}", CARD_ANNOTATION, format_bdf(card->device).text));
	json_object_set_new(metadata, "ownerReferences",
			    json_pack("[{ssssssss}]", "apiVersion", "v1", "kind", "Node", "name",
				      cluster->node, "uid",
				      json_text(json_object_get(node, "metadata"), "uid")));
	rule = json_pack("{sssssOs{sOs{ssssss}}}", "apiVersion",
			 phrase_of("resource.k8s.io/%s", work->version).text, "kind",
			 "DeviceTaintRule", "metadata", metadata, "spec", "deviceSelector",
			 selector, "taint", "key", TAINT_KEY, "value", outage_name(card->outage),
			 "effect", effect_of(card));
	if (!rule || api_call(cluster, "POST", rule, NULL, RULES_PATH, work->version) < 0)
		return false;
	cluster_note(cluster->changes, _("Tainted the device %s of card %s with %s."),
		     json_text(selector, "device"), format_bdf(card->device).text, effect_of(card));
	return true;
}

static bool ensure(struct tainting *work, const struct order *card, json_t *selector)
{
	const json_t *rule;
	size_t i;

	json_array_foreach(work->rules, i, rule) {
		const json_t *taint = spec_of(rule, "taint");

		if (card_of(rule) == card->device &&
		    json_equal(spec_of(rule, "deviceSelector"), selector) &&
		    str_equal(json_text(taint, "effect"), effect_of(card)) &&
		    str_equal(json_text(taint, "value"), outage_name(card->outage)))
			return json_object_set_new(work->kept, name_of(rule), json_true()) == 0;
	}
	return create(work, card, selector);
}

static void keep_rules_of(struct tainting *work, bdf_t card)
{
	const json_t *rule;
	size_t i;

	json_array_foreach(work->rules, i, rule)
		if (fits(work, rule, card))
			json_object_set_new(work->kept, name_of(rule), json_true());
}

static void taint_card(struct tainting *work, const struct order *card)
{
	AUTO_JSON json_t *selectors = slices_selectors(work->slices, card->device, card->vendor);
	bool listed = json_array_size(selectors) > 0;
	json_t *each;
	size_t i;

	/* A driver may drop a dead card from its slice, and then the rules know its devices. */
	json_array_foreach(work->rules, i, each)
		if (!listed && fits(work, each, card->device))
			json_array_append(selectors, spec_of(each, "deviceSelector"));
	if (json_array_size(selectors) == 0 && !work->cluster->failed)
		cluster_note(work->cluster->problems,
			     _("Card %s is out of service and is not tainted, since no "
			       "ResourceSlice of node %s has a device with its PCI address."),
			     format_bdf(card->device).text, work->cluster->node);
	/* The old rule goes only once the new one stands. */
	json_array_foreach(selectors, i, each)
		if (!ensure(work, card, each))
			keep_rules_of(work, card->device);
}

static void delete_others(const struct tainting *work)
{
	const json_t *rule;
	size_t i;

	json_array_foreach(work->rules, i, rule)
		if (*name_of(rule) && !json_object_get(work->kept, name_of(rule)) &&
		    api_call(work->cluster, "DELETE", NULL, NULL, RULES_PATH "/%s", work->version,
			     name_of(rule)) == 0)
			cluster_note(work->cluster->changes,
				     _("Took a %s taint back from the device %s."),
				     json_text(spec_of(rule, "taint"), "effect"),
				     json_text(spec_of(rule, "deviceSelector"), "device"));
}

bool taints_reconcile(struct cluster *cluster, const struct orders *orders)
{
	AUTO_JSON json_t *kept = json_object();
	struct tainting work = { cluster, .kept = kept };
	AUTO_JSON json_t *rules =
		dra_list(cluster, "devicetaintrules", "labelSelector=" NODE_LABEL, work.version);
	AUTO_JSON json_t *slices = NULL;
	const json_t *rule;
	size_t i;

	work.rules = rules;
	if (json_array_size(rules) > 0)
		work.slices = slices = slices_fetch(cluster);
	for (int at = 0; at < orders->count; at++) {
		struct order card = orders_for_card(orders, orders->chips[at].device);

		if (card.kind < ORDER_KEEP_OFF || card.chip != orders->chips[at].chip)
			continue;
		if (rules) {
			work.slices = slices = slices ?: slices_fetch(cluster);
			taint_card(&work, &card);
		} else if (!cluster->failed && card.vendor != AW_VENDOR_ASCEND) {
			cluster_note(cluster->problems,
				     _("Card %s is out of service and is not tainted, since the "
				       "cluster serves no DeviceTaintRule."),
				     format_bdf(card.device).text);
		}
	}
	json_array_foreach(rules, i, rule)
		if (orders_for_card(orders, card_of(rule)).kind == ORDER_HOLD)
			keep_rules_of(&work, card_of(rule));
	delete_others(&work);
	return rules != NULL;
}
