// SPDX-License-Identifier: GPL-2.0-only
#include "cdi/cdi.h"

#include "base/str.h"
#include "vendor/traits.h"

#define SETUP_FORMAT 1

json_t *cdi_setup_json(const struct cdi_setup *setup)
{
	json_t *object = json_pack("{sisb}", "format", SETUP_FORMAT, "cdi", setup->for_any_engine);

	json_object_set_new(object, "program", json_string(setup->program.text));
	json_put_text(object, "vendor", vendor_traits(setup->vendor)->name);
	json_put_text(object, "podman_hooks", setup->podman_hooks.text);
	return object;
}

int cdi_setup_of_json(const json_t *object, struct cdi_setup *ret)
{
	json_int_t format = json_integer_value(json_object_get(object, "format"));

	*ret = (struct cdi_setup){ .vendor = AW_VENDOR_UNKNOWN };
	if (!json_is_object(object))
		return -ENOENT;
	if (format != SETUP_FORMAT || json_text(object, "program")[0] != '/')
		return format > SETUP_FORMAT ? -EPROTO : -EBADMSG;
	STR_SET(ret->program.text, json_text(object, "program"));
	STR_SET(ret->podman_hooks.text, json_text(object, "podman_hooks"));
	ret->vendor = vendor_of_name(json_text(object, "vendor"));
	ret->for_any_engine = json_is_true(json_object_get(object, "cdi"));
	return 0;
}

int cdi_setup_load(struct cdi_setup *ret)
{
	AUTO_JSON json_t *object = NULL;
	int error = json_file_load(PATH(CDI_SETUP_PATH), &object);
	int decoded = cdi_setup_of_json(object, ret);

	return error ?: decoded;
}
