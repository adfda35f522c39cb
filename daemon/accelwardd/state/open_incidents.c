// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the open incidents for the next daemon, and takes over those of the last. */
#include "store/store.h"

#include <glob.h>

#include "accelwardd/state/state.h"
#include "base/file.h"

static uint64_t ids[OPEN_INCIDENTS_MAX];

/* With 0, a free place. */
static uint64_t *place_of(uint64_t id)
{
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		if (ids[i] == id)
			return &ids[i];
	return NULL;
}

static void note_id(uint64_t id)
{
	uint64_t *place = place_of(id) ?: place_of(0);

	if (place)
		*place = id;
}

bool open_incidents_has(uint64_t id)
{
	return place_of(id);
}

void open_incidents_keep(const struct incident *incident, const struct progress *progress)
{
	static int last_error;
	int error = open_incident_save(incident, progress);

	note_id(incident->id);
	if (error && error != last_error)
		service_log(PRIORITY_WARNING,
			    "Cannot save an open incident in " OPEN_FOLDER ": %s.",
			    strerror(-error));
	last_error = error;
}

void open_incidents_close(const struct incident *incident)
{
	uint64_t *place = place_of(incident->id);

	if (place)
		*place = 0;
	open_incident_remove(incident->id);
}

static void restore(const char *path)
{
	struct incident *incident;
	struct progress progress;
	int error = open_incident_load(path, &incident, &progress);

	if (error == 0) {
		note_id(incident->id);
		core_reopen(service_core(), incident, &progress);
	} else if (error == -ESTALE) {
		(void)unlink(path);
	} else {
		unread_set_aside(path, error, _("An open incident is not followed further"));
	}
}

static int by_number(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void open_incidents_restore(void)
{
	glob_t files;

	if (glob(PATH(OPEN_FOLDER "/*[0-9]"), GLOB_NOSORT, NULL, &files))
		return;
	qsort(files.gl_pathv, files.gl_pathc, sizeof(*files.gl_pathv), by_number);
	for (size_t i = 0; i < files.gl_pathc; i++)
		restore(files.gl_pathv[i]);
	globfree(&files);
}
