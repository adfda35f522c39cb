/* SPDX-License-Identifier: GPL-2.0-only */
/* What accelwardctl enable sets up: a file for each target, which enable.c lists. */
#pragma once

#include "accelwardctl/command.h"
#include "accelwardctl/runtime/runtime.h"
#include "base/file.h"

/* The options of all targets. One that was not given is NULL or false. */
struct target_options {
	const char *argument; /* what follows the target's name */
	const char *node, *key_file, *worker;
};

/* Each reaches the host's files through PATH(), so that --root leads it into a tree. */
struct enable_target {
	const char *name;
	const char *summary; /* what it does while it is on, in one line */
	const char *options; /* the names of those that it takes, separated by commas; or NULL */
	bool takes_argument;
	/* Returns the exit status, after command_fail(). It may be on already. */
	int (*enable)(const struct target_options *options);
	/*
	 * The same. It may be off, or half set up, and says nothing if there is nothing to do.
	 * A failure stops an uninstall, so it fails only if something still needs our programs.
	 */
	int (*disable)(void);
	/* For any user. */
	bool (*is_on)(void);
};

extern const struct enable_target docker_target, containerd_target, podman_target, cdi_target,
	kubernetes_target, gpustack_target;

/* runc.c: the wrapper of runc guards one more engine, or one less. They return the exit status. */
int runc_wrap(enum engine engine);
int runc_unwrap(enum engine engine);

/* cdi.c: the name that both of those offer. Each returns the exit status. */
struct cdi_setup;
/* Fills in the program and the vendor, stores the setup, and has the specs written. */
int cdi_offer(struct cdi_setup *setup);
/* rest is the setup without one target. If that leaves none, the specs go. */
int cdi_withdraw(const struct cdi_setup *rest);

/* setup.c: what the targets share. */
/* A paragraph for the operator, which with --json goes into "notes". */
void setup_say(const char *format, ...) PRINTF(1, 2);
/* From now on setup_say() appends to this array, and prints nothing. */
void setup_keep_notes(json_t *array);
/* For another program whose words go to setup_say(). */
enum language setup_language(void);

/* Our own full path, for another program to run. Fails if others than root can change it. */
int setup_own_path(struct path *ret);

/* These take the host's path, without PATH(), and return the exit status. */
/* Makes its folders too. It is whole and on the disk on return. */
int setup_write(const char *path, const char *text, mode_t mode);
/* It need not exist. */
int setup_remove(const char *path);

/* Whether it succeeded. Its standard output is dropped. With --root it runs nothing, and succeeds.
 */
bool setup_run(const char *const *arguments);
#define SYSTEMCTL(...) setup_run((const char *const[]){ "systemctl", __VA_ARGS__, NULL })
