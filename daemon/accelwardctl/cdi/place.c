// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/cdi/engine_hooks.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "host/proc/proc.h"
#include "store/store.h"

/* The parts of a config that give a container its devices. */
struct devices {
	json_t *nodes, *rules, *variables;
};

static json_t *member(json_t *object, const char *key, json_t *(*make)(void))
{
	if (!json_object_get(object, key) || json_is_null(json_object_get(object, key)))
		json_object_set_new(object, key, make());
	return json_object_get(object, key);
}

static bool devices_of(json_t *config, struct devices *ret)
{
	json_t *linux_part = member(config, "linux", json_object);

	ret->nodes = member(linux_part, "devices", json_array);
	ret->rules = member(member(linux_part, "resources", json_object), "devices", json_array);
	ret->variables = member(member(config, "process", json_object), "env", json_array);
	return json_is_array(ret->nodes) && json_is_array(ret->rules) &&
	       json_is_array(ret->variables);
}

static int find_node(const struct devices *devices, const char *path)
{
	for (size_t i = 0; path[0] && i < json_array_size(devices->nodes); i++)
		if (str_equal(json_text(json_array_get(devices->nodes, i), "path"), path))
			return (int)i;
	return -1;
}

static bool has_same(const json_t *rule, const json_t *node, const char *key)
{
	return json_equal(json_object_get(rule, key), json_object_get(node, key));
}

static bool is_for(const json_t *rule, const json_t *node)
{
	return json_is_true(json_object_get(rule, "allow")) && has_same(rule, node, "type") &&
	       has_same(rule, node, "major") && has_same(rule, node, "minor");
}

/* As a privileged container's is. */
static bool is_for_all(const json_t *rule)
{
	return json_is_true(json_object_get(rule, "allow")) && !json_object_get(rule, "major") &&
	       strchr(json_text(rule, "access"), 'w');
}

/* Takes back the spec's rule. The node stays if the container was given it in another way too. */
static void take_node(const struct devices *devices, const char *path)
{
	int at = find_node(devices, path);
	const json_t *node = json_array_get(devices->nodes, (size_t)at);
	bool taken = false, stays = false;

	if (at < 0)
		return;
	for (size_t i = json_array_size(devices->rules); i-- > 0;) {
		const json_t *rule = json_array_get(devices->rules, i);

		if (!taken && is_for(rule, node))
			taken = json_array_remove(devices->rules, i) == 0;
		else
			stays |= is_for(rule, node) || is_for_all(rule);
	}
	if (!stays)
		json_array_remove(devices->nodes, (size_t)at);
}

static int give_node(const struct devices *devices, const char *path)
{
	struct stat node;
	json_t *numbers;

	if (find_node(devices, path) >= 0)
		return 0;
	if (stat(PATH("%s", path), &node) < 0)
		return -errno;
	if (!S_ISCHR(node.st_mode))
		return -ENODEV;
	numbers = json_pack("{sssIsI}", "type", "c", "major", (json_int_t)major(node.st_rdev),
			    "minor", (json_int_t)minor(node.st_rdev));
	json_array_append_new(devices->nodes, json_deep_copy(numbers));
	json_object_set_new(json_array_get(devices->nodes, json_array_size(devices->nodes) - 1),
			    "path", json_string(path));
	json_object_set_new(numbers, "allow", json_true());
	json_object_set_new(numbers, "access", json_string("rwm"));
	return json_array_append_new(devices->rules, numbers) == 0 ? 0 : -ENOMEM;
}

static void set_variable(const struct devices *devices, json_t *assignment)
{
	const char *text = json_string_value(assignment);

	for (size_t i = json_array_size(devices->variables); i-- > 0;)
		if (strncmp(json_string_value(json_array_get(devices->variables, i)) ?: "", text,
			    strcspn(text, "=") + 1) == 0)
			json_array_remove(devices->variables, i);
	json_array_append(devices->variables, assignment);
}

static bool comes_before(const struct usable_chip *a, const struct usable_chip *b)
{
	if (a->index >= 0 && b->index >= 0)
		return a->index < b->index;
	return a->physical_id != b->physical_id ? a->physical_id < b->physical_id : a < b;
}

/* A runtime numbers the chips that it can open from 0, and a privileged container has them all. */
static int place_of(const struct devices *devices, const struct cdi_host *host,
		    const struct usable_chip *chip)
{
	const struct usable_list *list = &host->known;
	int place = 0;

	for (int i = 0; i < host->now.count; i++)
		if (chip == &host->now.chips[i])
			list = &host->now;
	for (const struct usable_chip *other = list->chips; other < list->chips + list->count;
	     other++)
		place += other->vendor == chip->vendor && comes_before(other, chip) &&
			 find_node(devices, other->nodes[0]) >= 0;
	return place;
}

static int give_chip(const struct devices *devices, const struct cdi_host *host,
		     enum aw_vendor vendor, const struct usable_chip *chip)
{
	AUTO_JSON json_t *nodes = cdi_nodes(vendor, chip);
	AUTO_JSON json_t *variables = NULL;
	int error = 0;

	for (size_t i = 0; !error && i < json_array_size(nodes); i++)
		error = give_node(devices, json_string_value(json_array_get(nodes, i)));
	variables = cdi_variables(vendor, chip, chip ? place_of(devices, host, chip) : 0);
	for (size_t i = 0; i < json_array_size(variables); i++)
		set_variable(devices, json_array_get(variables, i));
	return error;
}

/* The spec's hook says which vendor was asked for, and which chip the spec gave. */
static int place(const struct devices *devices, struct cdi_host *host, json_t *hook,
		 const char *container)
{
	struct cdi_claim claim = { .pid = 0 };
	const struct usable_chip *chip;
	struct usable_chip offered;
	const char *program;
	int error;

	if (!cdi_claim_arguments_parse(json_object_get(hook, "args"), &program, &offered))
		return 0;
	chip = cdi_choose(host, offered.vendor, container);
	if (!chip && !host->now.current)
		return 0;
	for (int i = 0; i < CHIP_NODES_MAX; i++)
		take_node(devices, offered.nodes[i]);
	error = give_chip(devices, host, offered.vendor, chip);
	json_object_set_new(hook, "args", cdi_claim_arguments(program, offered.vendor, chip));

	claim.vendor = offered.vendor;
	STR_SET(claim.container, container);
	STR_SET(claim.node, chip ? chip->nodes[0] : "");
	cdi_claims_put(&host->claims, &claim);
	return error;
}

static bool asks_for_a_card(const json_t *hooks)
{
	struct usable_chip offered;
	const char *program;

	for (size_t i = 0; i < json_array_size(hooks); i++)
		if (cdi_claim_arguments_parse(json_object_get(json_array_get(hooks, i), "args"),
					      &program, &offered))
			return true;
	return false;
}

static int place_under_lock(const struct devices *devices, json_t *hooks, const char *container)
{
	static struct cdi_host host;
	AUTO_CLOSE int lock = cdi_claims_lock();
	int error = 0;

	/* A Podman without root can claim nothing, and keeps what the spec gave. */
	if (lock < 0)
		return 0;
	(void)usable_load(&host.now);
	cdi_known_load(&host.known);
	cdi_claims_load(&host.claims);
	for (size_t i = 0; !error && i < json_array_size(hooks); i++)
		error = place(devices, &host, json_array_get(hooks, i), container);
	if (!error)
		(void)cdi_claims_save(&host.claims);
	return error;
}

int place_container(json_t *config)
{
	json_t *hooks = json_object_get(json_object_get(config, "hooks"), "createRuntime");
	struct path container = podman_container_id(config);
	struct devices devices;

	if (!asks_for_a_card(hooks) || !container.text[0])
		return 0;
	return devices_of(config, &devices) ? place_under_lock(&devices, hooks, container.text)
					    : -EBADMSG;
}
