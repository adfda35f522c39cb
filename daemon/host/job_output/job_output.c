// SPDX-License-Identifier: GPL-2.0-only
#include "host/job_output/job_output.h"

#include <poll.h>
#include <time.h>

#include "base/clock.h"
#include "base/str.h"
#include "host/job_output/find.h"
#include "logs/logs.h"

#define JOBS_MAX 256
#define FINDINGS_MAX 32
#define TOO_MANY "there are too many processes to follow"
/* A dump that is still being printed gets this long to go on, this many times. */
#define SETTLE_MS 250
#define SETTLE_ROUNDS 4

struct followed_job {
	struct job_places places;
	bool forgotten;
	bool reported; /* a fault of its own has been sent */
};

/* What one log held. Repeats are counted. */
struct job_events {
	size_t count;
	struct event events[FINDINGS_MAX];
	struct notes notes[FINDINGS_MAX];
};

/* Oldest first. A job that has ended stays for a while, since others may still echo its output. */
static struct followed_job *jobs[JOBS_MAX];
static size_t job_count;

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

static struct followed_job *look_at(const struct output_holder *holder, int64_t now_ms)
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

const char *job_output_watch(const struct output_holder *holder, int64_t now_ms)
{
	const struct followed_job *job = look_at(holder, now_ms);

	return job ? job->places.gap : TOO_MANY;
}

void job_output_forget(const struct output_holder *holder)
{
	struct followed_job *job = find_job(holder);

	if (!job)
		return;
	job_places_release(&job->places);
	job->forgotten = true;
}

static void collect(void *data, const struct event *event)
{
	struct job_events *findings = data;

	for (size_t i = 0; i < findings->count; i++) {
		if (event_repeats(&findings->events[i], event)) {
			findings->events[i].count += event->count;
			return;
		}
	}
	if (findings->count == FINDINGS_MAX)
		return;
	findings->events[findings->count] = *event;
	notes_add_all(&findings->notes[findings->count++], event->notes);
}

struct first_moments {
	const struct output_holder *holder;
	struct job_events *findings;
};

static int64_t start_wall_ms(const struct identity *identity)
{
	struct timespec up;

	clock_gettime(CLOCK_BOOTTIME, &up);
	return clock_wall_ms() - up.tv_sec * SECOND_MS - up.tv_nsec / 1000000 +
	       (int64_t)identity->start_ticks * SECOND_MS / sysconf(_SC_CLK_TCK);
}

/* The log also has earlier runs. A container's pids come again, but its runtime dates each line. */
static void collect_if_its_own(void *data, const struct event *event)
{
	const struct first_moments *first = data;
	const struct identity *identity = &first->holder->identity;

	if (identity->container[0] ? event->wall_ms >= start_wall_ms(identity)
				   : event->logged_pid == first->holder->pid)
		collect(first->findings, event);
}

/* A job can fail before we have found its log. */
static void parse_first_moments(const struct followed_job *reader, struct job_log *log,
				char *buffer, struct job_events *findings)
{
	size_t size = job_log_read_before(log, buffer);
	struct first_moments first = { &reader->places.holder, findings };
	struct parser *parser = size ? parser_new(ORIGIN_JOB, collect_if_its_own, &first) : NULL;

	if (!parser)
		return;
	parser_feed(parser, buffer + LOG_TAIL_MAX - size, size);
	parser_flush(parser);
	parser_free(parser);
}

static void parse_log(struct job_log *log, char *buffer, struct job_events *findings)
{
	struct parser *parser = parser_new(ORIGIN_JOB, collect, findings);

	for (int round = 0; parser; round++) {
		size_t size = job_log_read(log, buffer);

		parser_feed(parser, buffer + LOG_TAIL_MAX - size, size);
		if (size == 0 || round == SETTLE_ROUNDS || !parser_is_waiting(parser)) {
			parser_flush(parser);
			break;
		}
		(void)poll(NULL, 0, SETTLE_MS);
	}
	parser_free(parser);
}

static bool writes_to(const struct followed_job *job, const struct job_log *log)
{
	for (size_t i = 0; i < job->places.count; i++)
		if (job->places.logs[i].log == log)
			return true;
	return false;
}

static bool calls_itself(const struct followed_job *job, const struct followed_job *reader,
			 pid_t logged_pid)
{
	const struct identity *own = &job->places.holder.identity;

	return output_holder_own_pid(&job->places.holder) == logged_pid &&
	       str_equal(own->container, reader->places.holder.identity.container);
}

/*
 * Whose fault a log's event is. The text can point only at a process that shares the log. NULL if
 * it is an echo of a process that has a log of its own, as Ray's driver prints for its workers.
 */
static struct followed_job *find_owner(struct followed_job *reader, const struct job_log *log,
				       const struct event *event, struct notes *notes)
{
	size_t sharers = 0;
	bool is_echo = false;

	if (calls_itself(reader, reader, event->logged_pid))
		return reader;
	for (size_t i = job_count; i > 0; i--) {
		struct followed_job *job = jobs[i - 1];
		bool named = calls_itself(job, reader, event->logged_pid);

		if (named && writes_to(job, log))
			return job;
		sharers += writes_to(job, log);
		is_echo |= named && (job->reported || (!job->forgotten && !job->places.gap[0]));
	}
	if (is_echo)
		return NULL;
	if (event->logged_pid)
		notes_add(notes, NOTE_EVIDENCE,
			  "The output gives pid %d, which is not this process's: the fault may be "
			  "that "
			  "of another process that writes to the same log.",
			  event->logged_pid);
	else if (sharers > 1)
		notes_add(
			notes, NOTE_EVIDENCE,
			"%zu processes share this log and the output names none. This one was the "
			"first seen to fault or end.",
			sharers);
	return reader;
}

static void read_log(struct followed_job *reader, struct job_log *log, char *buffer,
		     event_sink *sink, void *data)
{
	struct job_events findings = { 0 };

	parse_first_moments(reader, log, buffer, &findings);
	parse_log(log, buffer, &findings);
	for (size_t i = 0; i < findings.count; i++) {
		struct event *event = &findings.events[i];
		struct followed_job *owner = find_owner(reader, log, event, &findings.notes[i]);

		if (owner) {
			owner->reported |= event->kind != EVENT_NOTE;
			event->pid = owner->places.holder.pid;
			event->notes = &findings.notes[i];
			sink(data, event);
		}
		notes_clear(&findings.notes[i]);
	}
}

void job_output_send_gap(pid_t pid, const char *reason, event_sink *sink, void *data)
{
	struct event event = event_new(EVENT_NOTE);
	struct notes notes = { 0 };

	event.origin = ORIGIN_JOB;
	event.pid = pid;
	event.notes = &notes;
	event_sign(&event, "output-out-of-reach");
	STR_SET(event.meaning, "the job's output was out of reach");
	notes_add(&notes, NOTE_EVIDENCE, "The output of pid %d was out of reach: %s.", pid, reason);
	notes_add(&notes, NOTE_ADVICE,
		  "If the job's output was saved anywhere, run `accelwardctl diagnose` on it.");
	sink(data, &event);
	notes_clear(&notes);
}

void job_output_read(const struct output_holder *holder, int64_t now_ms, event_sink *sink,
		     void *data)
{
	struct followed_job *job = look_at(holder, now_ms);
	char *buffer = job ? malloc(LOG_TAIL_MAX) : NULL;

	if (!buffer) {
		job_output_send_gap(holder->pid, TOO_MANY, sink, data);
		return;
	}
	for (size_t i = 0; i < job->places.count; i++)
		read_log(job, job->places.logs[i].log, buffer, sink, data);
	free(buffer);
	if (!job->reported && job->places.gap[0])
		job_output_send_gap(holder->pid, job->places.gap, sink, data);
}
