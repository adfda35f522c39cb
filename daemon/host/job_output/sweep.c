// SPDX-License-Identifier: GPL-2.0-only
/* Reads what live jobs have printed since the last sweep. */
#include "base/helper.h"
#include "host/job_output/jobs.h"

/* A log is allowed this much in each sweep, and may save up to LOG_TAIL_MAX for a dump. */
#define LOG_BYTES ((size_t)MIB)
#define SWEEP_BYTES ((size_t)(32 * MIB))

struct log_turn {
	struct followed_job *reader; /* the oldest job that writes to it */
	struct job_log *log;
	size_t wanted;
	bool reads_before;
};

static struct log_turn turns[JOBS_MAX * JOB_LOGS_MAX];

static void mark(const struct followed_job *job)
{
	helper_mark((int64_t)job->places.holder.serial);
}

/* Findings wait for one sweep, so that a rank that dies of a fault can claim it first. */
static struct log_turn poll_log(struct followed_job *job, struct job_log *log,
				int64_t since_wall_ms, const struct fault_route *route)
{
	uint64_t unread = job_log_poll(log);

	log->spent -= MIN(log->spent, LOG_BYTES);
	log_scan_age(&log->scan, unread == 0);
	owner_send_findings(job, log, route);
	return (struct log_turn){ job, log, MIN(unread, (uint64_t)LOG_TAIL_MAX - log->spent),
				  job_log_has_before(log) &&
					  owner_start_wall_ms(job) >= since_wall_ms };
}

static size_t poll_logs(int64_t since_wall_ms, const struct fault_route *route)
{
	static uint64_t sweep;
	struct followed_job *job;
	bool asked_journal = false;
	size_t count = 0;

	sweep++;
	for (size_t i = 0; (job = followed_job_at(i)); i++) {
		if (job->forgotten)
			continue;
		mark(job);
		job_places_glance(&job->places, route->now_ms);
		for (size_t j = 0; j < job->places.count; j++) {
			struct job_log *log = job->places.logs[j].log;

			if (log->sweep == sweep)
				continue;
			log->sweep = sweep;
			if (log->fd < 0 && !asked_journal)
				job_logs_poll_journal();
			asked_journal |= log->fd < 0;
			turns[count] = poll_log(job, log, since_wall_ms, route);
			count += turns[count].wanted || turns[count].reads_before;
		}
	}
	return count;
}

static int compare_wanted(const void *a, const void *b)
{
	const struct log_turn *first = a, *second = b;

	return (first->wanted > second->wanted) - (first->wanted < second->wanted);
}

static size_t take_turn(const struct log_turn *turn, char *buffer, size_t share, int64_t now_ms)
{
	struct job_log *log = turn->log;
	size_t limit = MIN(turn->wanted, share), size;
	struct log_text text;

	if (!limit)
		return 0;
	mark(turn->reader);
	text = job_log_read(log, buffer, limit);
	log_scan_feed(&log->scan, text);
	if (text.skipped)
		log->skipped_ms = now_ms;
	size = text.skipped ? limit : text.size;
	log->spent += size;
	return size;
}

size_t job_output_sweep(int64_t now_ms, int64_t since_wall_ms, event_sink *sink, void *data)
{
	const struct fault_route route = { READ_LIVE, now_ms, sink, data };
	size_t count = poll_logs(since_wall_ms, &route), done = 0;
	char *buffer = count ? malloc(LOG_TAIL_MAX) : NULL;

	if (!buffer)
		return 0;
	/* The smallest first, so that floods share what the others have left. */
	qsort(turns, count, sizeof(*turns), compare_wanted);
	for (size_t i = 0; i < count; i++)
		done += take_turn(&turns[i], buffer, (SWEEP_BYTES - done) / (count - i), now_ms);
	for (size_t i = 0; i < count && done + LOG_BYTES <= SWEEP_BYTES; i++) {
		mark(turns[i].reader);
		if (turns[i].reads_before)
			done += owner_read_first_moments(turns[i].log, buffer);
	}
	free(buffer);
	return done;
}
