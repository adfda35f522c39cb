// SPDX-License-Identifier: GPL-2.0-only
/* From Docker's files: dockerd holds the container's lock during a start, and would not answer. */
#include "accelwardctl/runtime/runtime.h"
#include "base/json.h"
#include "host/proc/proc.h"

struct restart_policy docker_restart_policy(const char *id)
{
	struct path folder = path_of("%s/containers/%s", identity_docker_root().text, id);
	AUTO_JSON json_t *record = identity_json_below(folder.text, "config.v2.json");
	AUTO_JSON json_t *settings = identity_json_below(folder.text, "hostconfig.json");
	const json_t *policy = json_object_get(settings, "RestartPolicy");
	const char *name = json_text(policy, "Name");
	double most = json_number_value(json_object_get(policy, "MaximumRetryCount"));
	const json_t *state = json_object_get(record, "State");
	bool set = *name && !str_equal(name, "no");
	/* Any other start counts from 0 again. */
	bool last = json_is_true(json_object_get(state, "Restarting")) && most > 0 &&
		    json_number_value(json_object_get(record, "RestartCount")) >= most;

	return (struct restart_policy){
		.known = json_is_object(record) && json_is_object(settings),
		.set = set,
		.in_force = set && !json_is_false(json_object_get(record, "HasBeenStartedBefore")),
		.restarts = set && !last,
		.given_up = set && json_is_false(json_object_get(state, "Running")) &&
			    *json_text(state, "Error") &&
			    json_is_false(json_object_get(record, "HasBeenManuallyStopped")),
	};
}
