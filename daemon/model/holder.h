/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes that use the cards, and who they are. */
#pragma once

#include <sys/types.h>

#include "model/bdf.h"
#include "model/owned.h"
#include "model/series.h"

/* Read while the process is healthy. A text that is not known is empty. */
struct identity {
	bool known;
	bool kernel_thread;
	uint64_t start_ticks;
	pid_t parent;
	pid_t group;	     /* process group, which the ranks of one launch share */
	pid_t container_pid; /* inside its own pid namespace, or 0 */
	uid_t uid;
	char comm[32];
	char user[32];
	char unit[96];
	char container[65]; /* the whole id */
	char container_name[64];
	char image[128];
	char pod[96];
	char pod_namespace[64];
	char job[32];	   /* Slurm's */
	char model[96];	   /* the model that it serves */
	char command[256]; /* only root may see this */
};

/* One process's memory on one chip. */
struct holding {
	bdf_t device;
	int chip; /* within the card */
	uint64_t bytes, peak;
	int64_t time_ms; /* of the reading */
	uint64_t scan;
	int64_t held_ms;     /* of the last reading above zero ... */
	uint64_t held_bytes; /* ... and that reading */
	struct series past;  /* in MiB */
};

/* A process that the vendor's driver lists. It is remembered for a while after it ends. */
struct process {
	CORE_OWNED uint64_t serial; /* never reused, unlike the pid */
	CORE_OWNED pid_t pid;
	CORE_OWNED enum aw_vendor vendor;
	CORE_OWNED struct identity identity;
	CORE_OWNED bool pinned;	      /* the caller has a hold on whichever process has the pid */
	CORE_OWNED bool confirmed;    /* the pid is pinned to the process that holds the memory */
	CORE_OWNED bool unattributed; /* its memory cannot be read, or not be tied to a chip */
	CORE_OWNED bool listed;	      /* the driver still lists it */
	CORE_OWNED bool paused;	      /* by us, to let a card cool */
	CORE_OWNED bool exited;
	CORE_OWNED int64_t exit_ms;
	CORE_OWNED int holding_count;
	CORE_OWNED struct holding *CORE_OWNED holdings;
	struct process *CORE_OWNED next;
};

CORE_OWNED struct holding *process_holding(const struct process *process, bdf_t device, int chip);

struct job_id {
	char text[176];
};

/* Equal for the processes of one job: one Slurm job, pod or container, else one launch. */
struct job_id identity_job(pid_t pid, const struct identity *identity);

/* Whether their ids are equal, without making them. */
bool identity_same_job(pid_t a_pid, const struct identity *a, pid_t b_pid,
		       const struct identity *b);
/* Whether a list of names, separated by commas, has its name or its systemd unit. */
bool identity_is_named(const struct identity *identity, const char *names);
/* Whether only the host's or the cluster's administrator can have started it. Root in a container
 * is anybody. */
bool identity_is_the_hosts(const struct identity *identity);
bool names_include_a_unit(const char *names);

/* "mindie (pid 4121, container 3f2a9c1b)" */
void identity_title(pid_t pid, const struct identity *identity, char *to, size_t size);
