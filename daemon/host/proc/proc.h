/* SPDX-License-Identifier: GPL-2.0-only */
/* Processes through /proc: who they are, where they sleep, and how they are signalled. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#include "base/file.h"
#include "base/macro.h"
#include "base/str.h"
#include "model/bdf.h"
#include "model/holder.h"

/* stat.c: /proc/PID/stat */
struct proc_stat {
	char name[64]; /* cleaned */
	char state;
	pid_t parent, group; /* 0 while the process is being reaped */
	uint64_t flags;	     /* the kernel's PF_ bits */
	uint64_t start_ticks, user_ticks;
};

bool proc_stat_parse(const char *text, struct proc_stat *ret);

/* real_time.c. Both can block. */
int thread_stat(pid_t tid, struct proc_stat *ret);
/* It looks at every thread of the host. */
bool real_time_task_hogs_a_cpu(void);

/* cgroup.c: what a process's cgroups say of it, on cgroup v1, v2 and both at once. */
#define CONTAINER_ID_LENGTH 64

/* A text that is not there is empty. */
struct cgroup_names {
	char unit[96];
	char container[CONTAINER_ID_LENGTH + 1]; /* the innermost */
	char job[32];				 /* Slurm's */
	char leaf[CONTAINER_ID_LENGTH +
		  1]; /* runc and ctr name a cgroup as the user named the container */
};

/* /proc/PID/cgroup */
void cgroup_parse(const char *text, struct cgroup_names *ret);

/* job_file.c: files whose place or content a job controls, such as those inside its container. */
/*
 * Opens a regular file below a folder, following no link on the way: a link could lead to a file of
 * the host that resets a card when it is read. Returns a descriptor or a negative errno value.
 */
int identity_open_below(const char *folder, const char *path);

/* The same file as JSON. NULL if it is missing, too large or not JSON. */
json_t *identity_json_below(const char *folder, const char *path);

/* The string at the end of a path of keys such as "Config/Image", or "". "0" is an array's first
 * item. */
const char *identity_json_text(const json_t *json, const char *keys);

/* container.c: a container's names, from the files that its runtime keeps. */
/*
 * Fills in the container's name and image, and its pod. Where the cgroup held no id, leaf is tried
 * as one. home is that of the process's user, for rootless Podman, or "".
 */
void identity_read_runtime(struct identity *identity, const char *leaf, const char *home);

/* Where each engine keeps its data, as a path of the host. */
struct path identity_docker_root(void);
struct path identity_isulad_root(void);

/* identity.c: who a process is, from /proc and the container runtimes' state files. No runtime is
 * called. */
/*
 * All but the command and the model. It does not touch the process's memory, but reads files that
 * may be on a hung disk: run it in a helper. -ESRCH if the process is gone; a zombie is still read.
 */
int identity_read(pid_t pid, struct identity *ret);

/* The command and the model. It blocks for as long as the process's address space is locked. */
void identity_read_command(pid_t pid, struct identity *identity);

/* Only /proc/PID/stat: comm, parent, group, start_ticks and kernel_thread. It cannot block on a
 * disk. */
int identity_read_stat(pid_t pid, struct identity *ret);

/* pin.c: a process held by its /proc folder. The descriptor stays with that process, whoever gets
 * its pid next.  A read of its stat or status takes a reference to its memory. If the process lets
 * go of its own meanwhile, the reader is left to tear that down, in a driver that may hang. Only
 * what is marked "in a helper" reads them while it has any. */
/* A descriptor, or -ESRCH when there is no such process, or another error. */
int pin_open(pid_t pid);

/* Cheap, and blind to a zombie. */
bool pin_is_reaped(int pin);
/* A zombie has exited, unless other threads of it still run. */
bool pin_has_exited(int pin);
int pin_read_name(int pin, char *to, size_t size);

/* In a helper. */
bool pin_is_dumping_core(int pin);
int pin_read_stat(int pin, struct proc_stat *ret);

/* signal.c: signals a process, and never another that has its pid. */
/* pin is from pin_open(). 0, or -ESRCH if it has ended, or another error. */
int signal_pinned(int pin, pid_t pid, int signal);

/* pause.c: pauses a process so that anyone can undo it: a file in the correlatorer names each
 * paused process, and is written before the signal. */
/* until_ms is monotonic. One that someone else has stopped is not ours to pause, or to resume. */
int pause_process(const char *folder, int pin, pid_t pid, uint64_t start_ticks, int64_t until_ms);
/* Also 0 if it has ended, or has been resumed. */
int pause_resume(const char *folder, int pin, pid_t pid);
/* Resumes those whose time is up by then. Returns how many, or the first error. */
int pause_resume_due(const char *folder, int64_t now_ms);

/* listener.c: which process listens on a TCP port. It can block. Each returns 0 for none. */
/* The inode of the socket that takes connections to an IPv4 or IPv6 address. */
uint64_t listener_socket(const char *address, int port);
/* likely, which may be 0, is tried before all the host's processes are. */
pid_t listener_owner(uint64_t inode, pid_t likely);
/* The first of the candidates that is in the container to which a docker-proxy forwards. */
pid_t listener_behind_proxy(pid_t proxy, const pid_t *candidates, int count);

/* blocked.c: threads in uninterruptible sleep, and whether a card's driver holds them there. It can
 * block. */
enum wait_place {
	WAIT_ELSEWHERE, /* or not known */
	WAIT_FROZEN,	/* paused on purpose: the old freezer shows as D */
	WAIT_DRIVER_LOCK,
	WAIT_DRIVER,
};

struct sleeper {
	pid_t pid, tid;
	uint64_t switches; /* the same in two looks: it has not run between them */
};

/* Lists a process's threads that are in D state. Returns how many. */
int blocked_threads(pid_t pid, struct sleeper *ret, int most);
/* Whether a cgroup freezer has paused it. This waits for the lock that also holds up all forks. */
bool sleeper_is_frozen(const struct sleeper *sleeper);

/*
 * Where a kernel stack, as /proc prints it, waits. module is that of the card's PCI driver.
 * frame gets the driver's innermost function, else the innermost of all.
 */
enum wait_place stack_wait_place(char *stack, enum aw_vendor vendor, const char *module,
				 char *frame, size_t size);

/* The same, for a thread and a card. */
enum wait_place blocked_place(const struct sleeper *sleeper, enum aw_vendor vendor, bdf_t device,
			      char *frame, size_t size);
