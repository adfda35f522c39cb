// SPDX-License-Identifier: GPL-2.0-only
/* What a config.json says of a container's variables, privileges and mounts. */
#include <sys/sysmacros.h>

#include "accelwardctl/guard/private.h"

/* Those up to CAP_AUDIT_READ, which the Ascend driver asks of an administrator. */
#define ALL_CAPABILITIES 38

static const json_t *member(const json_t *config, const char *section, const char *key)
{
	return json_object_get(json_object_get(config, section), key);
}

const char *container_variable(const json_t *config, const char *name)
{
	const json_t *variables = member(config, "process", "env");

	for (size_t i = json_array_size(variables); i-- > 0;) {
		const char *rest =
			str_after(json_string_value(json_array_get(variables, i)) ?: "", name);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

/* Before version 1.0 of the specification, there was one list. */
static const json_t *capabilities_of(const json_t *config)
{
	const json_t *sets = member(config, "process", "capabilities");

	return json_object_get(sets, "bounding") ?: json_object_get(sets, "effective") ?: sets;
}

bool container_has_all_capabilities(const json_t *config)
{
	return json_array_size(capabilities_of(config)) >= ALL_CAPABILITIES;
}

static bool has_capability(const json_t *config, const char *name)
{
	const json_t *names = capabilities_of(config);

	for (size_t i = 0; i < json_array_size(names); i++)
		if (str_equal(json_string_value(json_array_get(names, i)) ?: "", name))
			return true;
	return false;
}

int64_t device_number(const json_t *device, const char *key)
{
	const json_t *value = json_object_get(device, key);
	double number = json_is_number(value) ? json_number_value(value) : -1;

	return number >= 0 && number <= INT32_MAX ? (int64_t)number : -1;
}

/* The last rule that fits counts. Every engine allows mknod of all devices, which opens none. */
enum permit container_permit(const json_t *config, dev_t number)
{
	const json_t *rules = json_object_get(member(config, "linux", "resources"), "devices");

	for (size_t i = json_array_size(rules); i-- > 0;) {
		const json_t *rule = json_array_get(rules, i);
		int64_t high = device_number(rule, "major"), low = device_number(rule, "minor");

		if (str_equal(json_text(rule, "type"), "b") ||
		    str_equal(json_text(rule, "access"), "m") ||
		    (high >= 0 && (!number || high != major(number))) ||
		    (low >= 0 && (!number || low != minor(number))))
			continue;
		if (!json_is_true(json_object_get(rule, "allow")))
			return PERMIT_NONE;
		return low >= 0 ? PERMIT_THIS : PERMIT_MANY;
	}
	return json_array_size(rules) > 0 ? PERMIT_NONE : PERMIT_UNRULED;
}

/* The specification has no such flag, so it is told by what the engines make of it. */
bool container_is_privileged(const json_t *config)
{
	const json_t *notes = json_object_get(config, "annotations");
	enum permit permit = container_permit(config, 0);

	if (strcasecmp(json_text(notes, "io.podman.annotations.privileged"), "true") == 0)
		return true;
	if (!has_capability(config, "CAP_SYS_ADMIN"))
		return false;
	return permit == PERMIT_MANY ||
	       (json_array_size(member(config, "linux", "maskedPaths")) == 0 &&
		(permit == PERMIT_UNRULED || container_has_all_capabilities(config)));
}

struct strbuf mount_path(const json_t *mount, const char *key)
{
	const char *path = json_text(mount, key);
	struct strbuf clean = { "" };

	if (*path != '/')
		return clean;
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (strlen(clean.text) + 1 + length >= sizeof(clean.text))
			return (struct strbuf){ "" };
		if (length > 1 || *path != '.')
			STR_ADD(clean.text, "/%.*s", (int)length, path);
	}
	return clean;
}

bool container_runs_containers(const json_t *config)
{
	const json_t *mounts = json_object_get(config, "mounts");

	for (size_t i = 0; i < json_array_size(mounts); i++) {
		const char *name = strrchr(json_text(json_array_get(mounts, i), "source"), '/');

		if (name && str_list_has("docker.sock, podman.sock, containerd.sock", name + 1))
			return true;
	}
	return false;
}
