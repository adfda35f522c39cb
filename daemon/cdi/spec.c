// SPDX-License-Identifier: GPL-2.0-only
#include "cdi/cdi.h"

#include <libgen.h>

#include "base/str.h"
#include "vendor/traits.h"

/* An engine reads no version newer than its own, and we need nothing of the later ones. */
#define CDI_VERSION "0.3.0"
#define SHELL "/bin/sh"
/* An engine fails a start whose hook fails, even for want of the program. */
#define CLAIM_SCRIPT "\"$0\" cdi claim \"$@\" || :"
#define RELEASE_SCRIPT "\"$0\" cdi release \"$@\" || :"

enum {
	ARGUMENT_SCRIPT = 2,
	ARGUMENT_PROGRAM,
	ARGUMENT_VENDOR,
	ARGUMENT_NODES
};

static void add_node(json_t *nodes, const char *path)
{
	if (path[0] && file_exists(PATH("%s", path)))
		json_array_append_new(nodes, json_string(path));
}

json_t *cdi_nodes(enum aw_vendor vendor, const struct usable_chip *chip)
{
	const struct vendor_traits *traits = vendor_traits(vendor);
	json_t *nodes = json_array();

	for (int i = 0; chip && i < CHIP_NODES_MAX; i++)
		add_node(nodes, chip->nodes[i]);
	for (size_t i = 0; i < ARRAY_SIZE(traits->shared_nodes) && traits->shared_nodes[i]; i++)
		add_node(nodes, traits->shared_nodes[i]);
	return nodes;
}

json_t *cdi_variables(enum aw_vendor vendor, const struct usable_chip *chip, int place)
{
	const struct vendor_traits *traits = vendor_traits(vendor);
	struct strbuf relative = { "" }, physical = { "" };
	json_t *variables = json_array();

	if (traits->place_variable) {
		STR_ADD(relative.text, "%s=%d", traits->place_variable, chip ? place : -1);
		json_array_append_new(variables, json_string(relative.text));
	}
	if (traits->physical_id_variable) {
		STR_ADD(physical.text, "%s=", traits->physical_id_variable);
		if (chip && chip->physical_id >= 0)
			STR_ADD(physical.text, "%d", chip->physical_id);
		json_array_append_new(variables, json_string(physical.text));
	}
	return variables;
}

static json_t *hook_arguments(const char *script, const char *program, enum aw_vendor vendor)
{
	return json_pack("[sssss]", "sh", "-c", script, program, vendor_traits(vendor)->name);
}

json_t *cdi_claim_arguments(const char *program, enum aw_vendor vendor,
			    const struct usable_chip *chip)
{
	json_t *arguments = hook_arguments(CLAIM_SCRIPT, program, vendor);

	for (int i = 0; chip && i < CHIP_NODES_MAX && chip->nodes[i][0]; i++)
		json_array_append_new(arguments, json_string(chip->nodes[i]));
	return arguments;
}

static const char *argument(const json_t *arguments, size_t number)
{
	return json_string_value(json_array_get(arguments, number)) ?: "";
}

bool cdi_claim_arguments_parse(const json_t *arguments, const char **ret_program,
			       struct usable_chip *ret_chip)
{
	*ret_program = argument(arguments, ARGUMENT_PROGRAM);
	ret_chip->vendor = vendor_of_name(argument(arguments, ARGUMENT_VENDOR));
	for (size_t i = 0; i < CHIP_NODES_MAX; i++)
		STR_SET(ret_chip->nodes[i], argument(arguments, ARGUMENT_NODES + i));
	return str_equal(argument(arguments, ARGUMENT_SCRIPT), CLAIM_SCRIPT) &&
	       ret_chip->vendor != AW_VENDOR_UNKNOWN;
}

static json_t *hook(const char *stage, json_t *arguments)
{
	return json_pack("{ssssso}", "hookName", stage, "path", SHELL, "args", arguments);
}

/* The engine reads each node's numbers at the start, since a driver's change with each load. */
static json_t *device(const char *name, const char *program, enum aw_vendor vendor,
		      const struct usable_chip *chip)
{
	AUTO_JSON json_t *paths = cdi_nodes(vendor, chip);
	json_t *nodes = json_array();

	for (size_t i = 0; i < json_array_size(paths); i++)
		json_array_append_new(nodes, json_pack("{sO}", "path", json_array_get(paths, i)));
	return json_pack("{sss{sosos[oo]}}", "name", name, "containerEdits", "env",
			 cdi_variables(vendor, chip, 0), "deviceNodes", nodes, "hooks",
			 hook("createRuntime", cdi_claim_arguments(program, vendor, chip)),
			 hook("poststop", hook_arguments(RELEASE_SCRIPT, program, vendor)));
}

/* An image is made for one vendor, so the plain name never goes over to another. */
static enum aw_vendor plain_vendor(const struct cdi_setup *setup, const struct usable_list *known)
{
	enum aw_vendor first = known->count > 0 ? known->chips[0].vendor : AW_VENDOR_ASCEND;

	return setup->vendor != AW_VENDOR_UNKNOWN ? setup->vendor : first;
}

/* Every name is there, chip or no chip: a restart that fails ends a restart policy for good. */
json_t *cdi_spec(const struct cdi_setup *setup, const struct usable_list *known,
		 const struct usable_chip *const offers[AW_VENDOR_COUNT])
{
	enum aw_vendor plain = plain_vendor(setup, known);
	const char *program = setup->program.text;
	json_t *devices = json_pack("[o]", device(CDI_NAME, program, plain, offers[plain]));

	for (enum aw_vendor vendor = AW_VENDOR_UNKNOWN + 1; vendor < AW_VENDOR_COUNT; vendor++) {
		struct strbuf name = { "" };

		STR_ADD(name.text, CDI_NAME "-%s", vendor_traits(vendor)->name);
		json_array_append_new(devices, device(name.text, program, vendor, offers[vendor]));
	}
	return json_pack("{ssssso}", "cdiVersion", CDI_VERSION, "kind", CDI_KIND, "devices",
			 devices);
}

static bool file_says(const char *path, const char *text)
{
	size_t size = strlen(text);
	AUTO_FREE char *old = malloc(size + 2);

	return old && file_read(path, old, size + 2) == (ssize_t)size && str_equal(old, text);
}

int cdi_file_write(const char *path, const json_t *object, bool durable)
{
	struct path file = path_of("%s", path), folder = file;
	AUTO_FREE char *text = json_dumps(object, JSON_INDENT(2) | JSON_PRESERVE_ORDER);

	if (!text)
		return -ENOMEM;
	if (file_says(file.text, text))
		return 0;
	return file_make_folders(dirname(folder.text))
		       ?: file_replace(file.text, text, strlen(text), 0644, durable);
}
