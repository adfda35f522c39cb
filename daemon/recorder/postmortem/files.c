// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/postmortem/postmortem.h"

#include <fcntl.h>

#include "model/event.h"

/* Of each kind of end, so that a crash loop of the daemon cannot push out a panic. */
#define KEPT 4
#define SAVED_MS (30 * MINUTE_MS)
#define SAVED_CLEAN_MS MINUTE_MS

struct copy {
	struct record_batch batch;
	uint64_t sequence;
	bool failed;
};

static void cut(char *text, const char *quote)
{
	if (quote)
		text[quote - text] = '\0';
}

static void record_drop_quotes(struct record *record)
{
	struct event *event = &record->event;

	if (record->type == RECORD_WITNESS)
		cut(record->witness.text, quote_in_sentence(record->witness.text, false));
	if ((record->type != RECORD_EVENT && record->type != RECORD_WITNESS_EVENT) ||
	    !origin_quotes(event->origin))
		return;
	event->text[0] = '\0';
	cut(event->meaning, quote_in_meaning(event->signature, event->meaning));
}

static void copy_record(void *data, const struct record *record)
{
	struct copy *copy = data;
	struct record renumbered = *record;

	renumbered.sequence = ++copy->sequence;
	copy->failed |= !record_batch_add(&copy->batch, &renumbered);
}

static void copy_unquoted(void *data, const struct record *record)
{
	struct record unquoted = *record;

	record_drop_quotes(&unquoted);
	copy_record(data, &unquoted);
}

static bool list(const char *folder, const char *ending, glob_t *ret)
{
	return glob(PATH("%s/[0-9]*-%s.rec", folder, ending), 0, NULL, ret) == 0;
}

bool postmortems_list(const char *folder, glob_t *ret)
{
	return list(folder, "*", ret);
}

static struct path public_copy_of(const char *path)
{
	return path_of(POSTMORTEM_PUBLIC_FOLDER "/%s", strrchr(path, '/') + 1);
}

static int publish(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	struct ring_copy ring = { .count = 0 };
	struct copy copy = { .failed = false };
	int error = fd < 0 ? -errno : ring_read(fd, &ring);

	ring_each(&ring, copy_unquoted, &copy);
	error = error ?: copy.failed ? -ENOMEM : file_make_folders(PATH(POSTMORTEM_PUBLIC_FOLDER));
	error = error
			?: file_replace(public_copy_of(path).text, copy.batch.bytes,
					copy.batch.size, 0644, true);
	record_batch_clear(&copy.batch);
	ring_free(&ring);
	return error;
}

int postmortems_publish(void)
{
	glob_t files;
	int error = 0;

	if (!postmortems_list(POSTMORTEM_FOLDER, &files))
		return 0;
	for (size_t i = 0; i < files.gl_pathc; i++) {
		const char *path = files.gl_pathv[i];
		int result = file_make_private(path);

		if (!result && !file_exists(public_copy_of(path).text))
			result = publish(path);
		error = error ?: result;
	}
	globfree(&files);
	return error;
}

/* By number and not by date: a clock can be wrong after a power loss. */
static unsigned long next_number(void)
{
	unsigned long last;
	glob_t files;

	if (!postmortems_list(POSTMORTEM_FOLDER, &files))
		return 1;
	last = strtoul(strrchr(files.gl_pathv[files.gl_pathc - 1], '/') + 1, NULL, 10);
	globfree(&files);
	return last + 1;
}

static void prune(enum ending ending)
{
	glob_t files;

	if (!list(POSTMORTEM_FOLDER, ending_name(ending), &files))
		return;
	for (size_t i = 0; i + KEPT < files.gl_pathc; i++) {
		(void)unlink(public_copy_of(files.gl_pathv[i]).text);
		(void)unlink(files.gl_pathv[i]);
	}
	globfree(&files);
}

int postmortems_save(const struct ring_copy *ring, const struct recorded_run *run,
		     enum ending ending, const void *addenda, size_t size)
{
	struct copy copy = { .failed = false };
	int error;

	ring_replay(ring, run, ending == ENDING_CLEAN ? SAVED_CLEAN_MS : SAVED_MS, copy_record,
		    &copy);
	record_decode_all(addenda, size, copy_record, &copy);
	error = copy.failed ? -ENOMEM : file_make_folders(PATH(POSTMORTEM_FOLDER));
	if (!error)
		error = file_replace(
			PATH(POSTMORTEM_FOLDER "/%08lu-%s.rec", next_number(), ending_name(ending)),
			copy.batch.bytes, copy.batch.size, 0600, true);
	record_batch_clear(&copy.batch);
	if (!error)
		prune(ending);
	return error ?: postmortems_publish();
}
