/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The guard in front of runc, for Docker and containerd. Their shim looks for runc in PATH at each
 * call, and so do the vendors' runtimes. So a wrapper of that name, earlier in PATH, sees every
 * start, and no engine's settings or containers come to depend on it.
 */
#pragma once

#include "base/file.h"

/* The first in the PATH that systemd gives a service. */
#define WRAPPER_FOLDER "/usr/local/sbin"

/* After any other exit status of accelwardctl runtime, the wrapper runs runc. */
#define EXIT_CREATE_REFUSED 10
#define EXIT_START_HELD 11

enum engine {
	ENGINE_DOCKER = 1,
	ENGINE_CONTAINERD = 2,
};

/* wrapper.c: the script. */
/* For the runtime of that name. The program's path has no single quote. The caller frees it. */
char *wrapper_text(const char *name, const char *program, unsigned int engines);
/* The engines that the file of that name guards. 0 if it is missing, or is not ours. */
unsigned int wrapper_engines(const char *name);

/* policy.c: what Docker would do for a container that does not start, or that ends. */
struct restart_policy {
	bool known;    /* Docker has a record of this container */
	bool set;      /* it is other than "no" */
	bool in_force; /* and the container has run, so this start may be Docker's own */
	bool restarts; /* if this run is killed, another follows */
	bool given_up; /* it is down because a start failed, and nobody has stopped it */
};

struct restart_policy docker_restart_policy(const char *id);

/* hold.c: each leaves a process behind that waits for the container's cards, unless it fails. */
/* Takes the place of runc start. */
int hold_start(const char *bundle, const char *notice);
/* For a container that has ended: starts it when the card is back, if Docker has given up by then.
 */
int hold_through_reset(const char *bundle, const char *id);
