// SPDX-License-Identifier: GPL-2.0-only
#include "host/proc/proc.h"

static bool cut_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	if (length <= tail || !str_equal(text + length - tail, suffix))
		return false;
	text[length - tail] = '\0';
	return true;
}

/* "ID", "docker-ID", "cri-containerd-ID" or "SLICE:cri-containerd:ID". A runtime's monitor is not
 * in it. */
static const char *container_id(const char *name)
{
	size_t length = strlen(name);
	const char *id;

	if (length < CONTAINER_ID_LENGTH || strstr(name, "conmon-"))
		return NULL;
	id = name + length - CONTAINER_ID_LENGTH;
	if (id > name && id[-1] != '-' && id[-1] != ':')
		return NULL;
	return strspn(id, "0123456789abcdef") == CONTAINER_ID_LENGTH ? id : NULL;
}

/* Below its own manager a user names the units, and could pose as one that is protected. */
static bool is_users_manager(const char *unit)
{
	return str_after(unit, "user@") && !str_equal(unit, "user@0.service");
}

static void read_path(char *path, bool of_systemd, struct cgroup_names *names)
{
	bool in_slurm = false;
	const char *leaf = NULL;
	char *rest = NULL;

	for (char *part = strtok_r(path, "/", &rest); part; part = strtok_r(NULL, "/", &rest)) {
		const char *job = str_after(part, "job_");
		char whole[sizeof(names->unit)];
		uint64_t number;

		STR_SET(whole, part);
		if ((cut_suffix(part, ".scope") || cut_suffix(part, ".service")) && of_systemd &&
		    !is_users_manager(names->unit))
			STR_SET(names->unit, whole);
		if (container_id(part))
			STR_SET(names->container, container_id(part));
		if (in_slurm && job && str_to_u64(job, 10, &number) == 0)
			STR_SET(names->job, job);
		/* From Slurm 26.05 the folder has the job's SLUID for its name. */
		if (in_slurm && leaf && !names->job[0] && str_after(part, "step_"))
			STR_SET(names->job, leaf);
		in_slurm = in_slurm || strstr(part, "slurm");
		leaf = str_after(part, "runc-") ? part + strlen("runc-") : part;
	}
	if (leaf && leaf[0] != '.')
		STR_SET(names->leaf, leaf);
}

void cgroup_parse(const char *text, struct cgroup_names *ret)
{
	memset(ret, 0, sizeof(*ret));
	for (text += strspn(text, "\n"); *text; text += strspn(text, "\n")) {
		size_t length = strcspn(text, "\n");
		char line[1024];
		char *controllers, *path;

		str_copy(line, MIN(length + 1, sizeof(line)), text);
		text += length;
		controllers = strchr(line, ':');
		path = controllers ? strchr(++controllers, ':') : NULL;
		if (!path)
			continue;
		*path++ = '\0';
		read_path(path, !*controllers || str_equal(controllers, "name=systemd"), ret);
	}
}
