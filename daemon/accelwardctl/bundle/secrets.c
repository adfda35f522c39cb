// SPDX-License-Identifier: GPL-2.0-only
/* What must not leave the host in a bundle. */
#include "accelwardctl/bundle/bundle.h"
#include "output/json.h"

static void drop_commands(const json_t *object, const char *key)
{
	json_t *process;
	size_t i;

	json_array_foreach(json_object_get(object, key), i, process)
		json_object_del(process, "command");
}

json_t *incident_drop_secrets(json_t *incident)
{
	drop_commands(incident, "holders");
	incident_drop_job_quotes(incident);
	return incident;
}

void status_drop_secrets(const json_t *status)
{
	json_t *item;
	size_t i;

	json_array_foreach(json_object_get(status, "cards"), i, item)
		drop_commands(item, "holders");
	drop_commands(status, "processes");
}
