// SPDX-License-Identifier: GPL-2.0-only
/*
 * A container's log. The job cannot read it, but it holds only what the job wrote, and nothing that
 * the job controls has a say in its path.
 */
#include <fcntl.h>
#include <glob.h>

#include "base/str.h"
#include "host/identity/runtime.h"
#include "host/job_output/find.h"

static struct path find_log(const char *id)
{
	const struct path patterns[] = {
		path_of("%s/containers/%s/%s-json.log", identity_docker_root().text, id, id),
		path_of("%s/engines/*/%s/console.log", identity_isulad_root().text, id),
		path_of("/var/lib/containers/storage/*-containers/%s/userdata/ctr.log", id),
		path_of("/var/lib/nerdctl/*/containers/*/%s/%s-json.log", id, id),
		path_of("/var/log/containers/*-%s.log", id),
	};
	struct path path = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(patterns) && !path.text[0]; i++) {
		glob_t found;

		if (glob(patterns[i].text, GLOB_NOSORT, NULL, &found) == 0)
			STR_SET(path.text, found.gl_pathv[0]);
		globfree(&found);
	}
	return path;
}

/* Anyone may write that field, so the entry must come from the runtime's user too. */
static void add_journal(struct job_places *places, int64_t now_ms)
{
	char container[96] = "", writer[32] = "";

	STR_ADD(container, "CONTAINER_ID_FULL=%s", places->holder.identity.container);
	STR_ADD(writer, "_UID=%ld", MAX(places->session_uid, 0));
	(void)job_places_add(places, job_log_of_journal(container, writer), now_ms);
}

bool job_places_find_container_log(struct job_places *places, int64_t now_ms)
{
	const struct job_user daemon = { true, geteuid(), getegid(), .capabilities = UINT32_MAX };
	const char *id = places->holder.identity.container;
	bool was_known = places->container_log.text[0];
	AUTO_CLOSE int handle = -1;
	int fd;

	/* In a user's session the id is the user's word, and could be another's container. */
	if (!was_known && places->looks_left > 0 && places->session_uid < 0 &&
	    strspn(id, "0123456789abcdef") == sizeof(places->holder.identity.container) - 1)
		places->container_log = find_log(id);
	if (!places->container_log.text[0]) {
		add_journal(places, now_ms);
		return false;
	}
	handle = open(places->container_log.text, O_PATH | O_CLOEXEC);
	fd = handle < 0 ? -1 : job_user_reopen(&daemon, handle);
	if (fd < 0)
		return was_known;
	return job_places_add(places, job_log_of_file(fd, places->looked), now_ms);
}
