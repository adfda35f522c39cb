// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/kubernetes/kubernetes.h"

#define HYGON_DRIVER "dra.hygon.com"
#define ADDRESS_ATTRIBUTE "resource.kubernetes.io/pciBusID"

json_t *dra_list(struct cluster *cluster, const char *resource, const char *query,
		 char ret_version[static 32])
{
	AUTO_JSON json_t *group = NULL;
	AUTO_JSON json_t *list = NULL;
	const json_t *version;
	size_t i;

	/* The server names its versions from the newest on, and each has only some resources. */
	(void)api_call(cluster, "GET", NULL, &group, "/apis/resource.k8s.io");
	json_array_foreach(json_object_get(group, "versions"), i, version) {
		str_copy(ret_version, 32, json_text(version, "version"));
		if (api_call(cluster, "GET", NULL, &list, "/apis/resource.k8s.io/%s/%s?%s%%3D%s",
			     ret_version, resource, query, cluster->node) != -ENOENT)
			break;
	}
	if (!list)
		return NULL;
	return json_is_array(json_object_get(list, "items"))
		       ? json_incref(json_object_get(list, "items"))
		       : json_array();
}

static const json_t *pool_of(const json_t *spec)
{
	return json_object_get(spec, "pool");
}

/* A driver replaces its slices one by one, and only a pool's highest generation counts. */
static bool is_outdated(const json_t *items, const json_t *spec)
{
	const json_t *item;
	size_t i;

	json_array_foreach(items, i, item) {
		const json_t *other = json_object_get(item, "spec");

		if (str_equal(json_text(other, "driver"), json_text(spec, "driver")) &&
		    str_equal(json_text(pool_of(other), "name"),
			      json_text(pool_of(spec), "name")) &&
		    json_integer_value(json_object_get(pool_of(other), "generation")) >
			    json_integer_value(json_object_get(pool_of(spec), "generation")))
			return true;
	}
	return false;
}

json_t *slices_fetch(struct cluster *cluster)
{
	char version[32];
	AUTO_JSON json_t *items =
		dra_list(cluster, "resourceslices", "fieldSelector=spec.nodeName", version);
	json_t *specs = json_array(), *item;
	size_t i;

	json_array_foreach(items, i, item)
		if (!is_outdated(items, json_object_get(item, "spec")))
			json_array_append(specs, json_object_get(item, "spec"));
	return specs;
}

/* NULL unless it is whole, since a part that is left out matches every device. */
static json_t *selector_of(const json_t *spec, const char *device)
{
	const char *driver = json_text(spec, "driver"), *pool = json_text(pool_of(spec), "name");

	return *driver && *pool && *device
		       ? json_pack("{ssssss}", "driver", driver, "pool", pool, "device", device)
		       : NULL;
}

/* v1beta1 has the attributes one level down. */
static bdf_t address_of(const json_t *device)
{
	const json_t *attributes =
		json_object_get(json_object_get(device, "basic") ?: device, "attributes");

	return bdf_parse(json_text(json_object_get(attributes, ADDRESS_ATTRIBUTE), "string"));
}

static struct strbuf hygon_name(bdf_t card)
{
	struct strbuf name = { "" };

	STR_ADD(name.text, "hcu-%s", format_bdf(card).text);
	for (char *at = name.text; (at = strpbrk(at, ":."));)
		*at = '-';
	return name;
}

json_t *slices_selectors(const json_t *slices, bdf_t card, enum aw_vendor vendor)
{
	json_t *selectors = json_array();
	const json_t *spec, *device, *hygon = NULL;
	size_t i, j;

	json_array_foreach(slices, i, spec) {
		if (str_equal(json_text(spec, "driver"), HYGON_DRIVER))
			hygon = spec;
		json_array_foreach(json_object_get(spec, "devices"), j, device)
			if (address_of(device) == card)
				json_array_append_new(selectors,
						      selector_of(spec, json_text(device, "name")));
	}
	/* This name holds while the driver leaves a dead card out, and when it lists it again. */
	if (json_array_size(selectors) == 0 && hygon && vendor == AW_VENDOR_HYGON)
		json_array_append_new(selectors, selector_of(hygon, hygon_name(card).text));
	return selectors;
}

bool slices_name_another(const json_t *slices, json_t *selector, bdf_t card)
{
	const json_t *spec, *device;
	size_t i, j;

	json_array_foreach(slices, i, spec) {
		json_array_foreach(json_object_get(spec, "devices"), j, device) {
			AUTO_JSON json_t *each = selector_of(spec, json_text(device, "name"));

			if (json_equal(each, selector))
				return address_of(device) != BDF_NONE && address_of(device) != card;
		}
	}
	return false;
}
