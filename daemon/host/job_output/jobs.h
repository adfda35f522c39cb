/* SPDX-License-Identifier: GPL-2.0-only */
/* The jobs that are followed, and the way of a fault from a log to the sink. */
#pragma once

#include "host/job_output/find.h"

#define JOBS_MAX 256
#define RAISED_MAX 8

/* A fault that was sent while its job lived. */
struct raised_fault {
	enum event_kind kind;
	char signature[sizeof(((struct event *)0)->signature)];
	char kernel[sizeof(((struct event *)0)->kernel)];
	int64_t sent_ms, seen_ms;
};

struct followed_job {
	struct job_places places;
	bool forgotten;
	bool reported; /* a fault of its own has been found */
	size_t raised_count;
	struct raised_fault raised[RAISED_MAX];
	/* The last repeat that was held back, in case the job dies of it. */
	int64_t held_ms;
	struct event held;
	struct notes held_notes;
};

/* Oldest first. NULL past the last. */
struct followed_job *followed_job_at(size_t index);

/* Begins to follow it if need be, and looks where its output goes. NULL if there is no room. */
struct followed_job *followed_job_look(const struct output_holder *holder, int64_t now_ms);

enum read_occasion {
	READ_LIVE,
	READ_AT_FAULT,
	READ_AT_EXIT,
};

struct fault_route {
	enum read_occasion occasion;
	int64_t now_ms;
	event_sink *sink;
	void *data;
};

/* owner.c */
int64_t owner_start_wall_ms(const struct followed_job *job);
/* A job can fail before we have found its log. Returns how many bytes it read. */
size_t owner_read_first_moments(struct job_log *log, char *buffer);
/* A fault that names no process is the reader's. */
void owner_send_findings(struct followed_job *reader, struct job_log *log,
			 const struct fault_route *route);

/* repeats.c */
void repeats_send(struct followed_job *job, struct event *event, struct notes *notes,
		  const struct fault_route *route);
/* For a job that has faulted or ended: sends what was held back just before. */
void repeats_release(struct followed_job *job, const struct fault_route *route);
