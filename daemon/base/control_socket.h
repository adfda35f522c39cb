/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The root-only socket through which the CLI asks the daemon for changes. One JSON request gets one
 * answer, which comes when the change has been made:
 *
 *   {"command": "fence", "device": "0000:01:00.0"}
 *   {"ok": true or false, "message": "a sentence for the operator", "device", "state", "fenced"}
 */
#pragma once

#include <jansson.h>

#include "base/macro.h"

#define CONTROL_MESSAGE_MAX 32768
/* A clear waits for two runs of the health check, each under a few helper deadlines. */
#define CLEAR_SECONDS_MAX 3600
/* A drill waits for two runs of a hook, whose timeout can be an hour. */
#define DRILL_SECONDS_MAX (3 * 3600)

/* The report of a soak waits for the post-mortem. */
#define SOAK_SECONDS_MAX 150

/* Who is behind a process: the user who logged in, whom neither sudo nor su changes. */
struct caller {
	uid_t uid;
	bool logged_in; /* if not, or if the kernel keeps no login uid, it is the process's own */
};

struct caller caller_of(pid_t pid, uid_t own_uid);

/* A listening socket that does not block, or a negative errno value. */
int control_listen(void);
int control_send(int fd, const json_t *message);
/* -ECONNRESET when the other side has gone. */
int control_receive(int fd, json_t **ret);

/* -EACCES: not root. -ENOENT, -ECONNREFUSED: no daemon. -ETIMEDOUT: no answer. */
int control_call(const json_t *request, json_t **ret_answer);
/* The same for a command that may take longer than 20 s. */
int control_call_within(const json_t *request, int seconds, json_t **ret_answer);
