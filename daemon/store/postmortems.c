// SPDX-License-Identifier: GPL-2.0-only
#include "store/postmortems.h"

#include <errno.h>

#include "base/file.h"

/* Of each kind of end, so that a crash loop of the daemon cannot push out a panic. */
#define KEPT 4
#define SAVED_MS (30 * MINUTE_MS)
#define SAVED_CLEAN_MS MINUTE_MS

struct copy {
	struct record_batch batch;
	uint64_t sequence;
	bool failed;
};

static void copy_record(void *data, const struct record *record)
{
	struct copy *copy = data;
	struct record renumbered = *record;

	renumbered.sequence = ++copy->sequence;
	copy->failed |= !record_batch_add(&copy->batch, &renumbered);
}

static bool list(const char *ending, glob_t *ret)
{
	return glob(PATH(POSTMORTEM_FOLDER "/[0-9]*-%s.rec", ending), 0, NULL, ret) == 0;
}

bool postmortems_list(glob_t *ret)
{
	return list("*", ret);
}

/* By number and not by date: a clock can be wrong after a power loss. */
static unsigned long next_number(void)
{
	unsigned long last;
	glob_t files;

	if (!postmortems_list(&files))
		return 1;
	last = strtoul(strrchr(files.gl_pathv[files.gl_pathc - 1], '/') + 1, NULL, 10);
	globfree(&files);
	return last + 1;
}

static void prune(enum ending ending)
{
	glob_t files;

	if (!list(ending_name(ending), &files))
		return;
	for (size_t i = 0; i + KEPT < files.gl_pathc; i++)
		(void)unlink(files.gl_pathv[i]);
	globfree(&files);
}

int postmortems_save(const struct recording *recording, const struct recorded_run *run,
		     enum ending ending, const void *hindsight, size_t size)
{
	struct copy copy = { .failed = false };
	int error;

	recording_replay(recording, run, ending == ENDING_CLEAN ? SAVED_CLEAN_MS : SAVED_MS,
			 copy_record, &copy);
	record_decode_all(hindsight, size, copy_record, &copy);
	error = copy.failed ? -ENOMEM : file_make_folders(PATH(POSTMORTEM_FOLDER));
	if (!error)
		error = file_replace(
			PATH(POSTMORTEM_FOLDER "/%08lu-%s.rec", next_number(), ending_name(ending)),
			copy.batch.bytes, copy.batch.size, 0644, true);
	record_batch_clear(&copy.batch);
	if (!error)
		prune(ending);
	return error;
}
