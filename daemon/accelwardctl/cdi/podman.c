// SPDX-License-Identifier: GPL-2.0-only
/* What can be told of a start from Podman's process, and from the config that it has made. */
#include "accelwardctl/cdi/engine_hooks.h"

#include "host/proc/proc.h"

/* Its /run/.containerenv is STORAGE/ID/userdata/.containerenv, whatever its options. */
struct path podman_container_id(const json_t *config)
{
	const json_t *mounts = json_object_get(config, "mounts");
	struct path id = { "" };

	for (size_t i = 0; i < json_array_size(mounts); i++) {
		const json_t *mount = json_array_get(mounts, i);
		const char *source = json_text(mount, "source");
		const char *end = strstr(source, "/userdata/.containerenv");

		if (str_equal(json_text(mount, "destination"), "/run/.containerenv") && end &&
		    end - source > CONTAINER_ID_LENGTH &&
		    strspn(end - CONTAINER_ID_LENGTH, "0123456789abcdef") == CONTAINER_ID_LENGTH)
			str_copy(id.text, CONTAINER_ID_LENGTH + 1, end - CONTAINER_ID_LENGTH);
	}
	return id;
}

/* Whether one of the words of a file under /proc starts so, and follows the other. */
static bool has_word(pid_t pid, const char *name, const char *before, const char *start)
{
	AUTO_FCLOSE FILE *file = fopen(PATH("/proc/%d/%s", pid, name), "re");
	AUTO_FREE char *word = NULL;
	bool follows = !before;
	size_t size = 0;

	while (file && getdelim(&word, &size, '\0', file) > 0) {
		if (follows && str_after(word, start))
			return true;
		follows = !before || str_equal(word, before);
	}
	return false;
}

/*
 * A restart policy acts once, in "podman container cleanup", and not again after a start that
 * failed. podman-restart.service acts once at boot. A unit that is refused fails so quickly that it
 * reaches systemd's limit of starts.
 */
bool podman_starts_by_itself(pid_t podman)
{
	return has_word(podman, "cmdline", "container", "cleanup") ||
	       has_word(podman, "cmdline", "--filter", "restart-policy=") ||
	       has_word(podman, "cmdline", "--filter", "should-start-on-boot=") ||
	       has_word(podman, "environ", NULL, "PODMAN_SYSTEMD_UNIT=");
}

void podman_drop_guard(json_t *config)
{
	json_t *hooks = json_object_get(json_object_get(config, "hooks"), "createRuntime");

	for (size_t i = json_array_size(hooks); i-- > 0;) {
		const json_t *arguments = json_object_get(json_array_get(hooks, i), "args");

		if (str_equal(json_string_value(json_array_get(arguments, 2)) ?: "",
			      PODMAN_GUARD_SCRIPT))
			json_array_remove(hooks, i);
	}
}
