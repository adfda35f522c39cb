// SPDX-License-Identifier: GPL-2.0-only
/* The table of the jobs that are followed. */
#include "host/job_output/jobs.h"

/* Oldest first. A job that has ended stays for a while, since others may still echo its output. */
static struct followed_job *jobs[JOBS_MAX];
static size_t job_count;

struct followed_job *followed_job_at(size_t index)
{
	return index < job_count ? jobs[index] : NULL;
}

static struct followed_job *find_job(const struct output_holder *holder)
{
	for (size_t i = 0; i < job_count; i++)
		if (jobs[i]->places.holder.serial == holder->serial && !jobs[i]->forgotten)
			return jobs[i];
	return NULL;
}

static bool make_room(void)
{
	size_t i = 0;

	if (job_count < JOBS_MAX)
		return true;
	while (i < job_count && !jobs[i]->forgotten)
		i++;
	if (i == job_count)
		return false;
	free(jobs[i]);
	for (job_count--; i < job_count; i++)
		jobs[i] = jobs[i + 1];
	return true;
}

struct followed_job *followed_job_look(const struct output_holder *holder, int64_t now_ms)
{
	struct followed_job *job = find_job(holder);

	if (!job) {
		job = make_room() ? calloc(1, sizeof(*job)) : NULL;
		if (!job)
			return NULL;
		jobs[job_count++] = job;
	}
	job->places.holder = *holder;
	job_places_look(&job->places, now_ms);
	return job;
}

void job_output_forget(const struct output_holder *holder)
{
	struct followed_job *job = find_job(holder);

	if (!job)
		return;
	job_places_release(&job->places);
	notes_clear(&job->held_notes);
	job->forgotten = true;
}
