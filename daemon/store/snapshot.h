/* SPDX-License-Identifier: GPL-2.0-only */
/* The status that the daemon publishes under /run, and the CLI reads. */
#pragma once

#include <jansson.h>

#include "base/file.h"

#define SNAPSHOT_PATH RUN_FOLDER "/status.json"
/* While nothing changes and nobody opens it, it is written this rarely. */
#define SNAPSHOT_UNREAD_MS MINUTE_MS

/* Stamps and writes it. commands maps pids to command lines, and goes where only root can read. */
int snapshot_save(json_t *status, const json_t *commands, bool running);
/*
 * Shows readers that the daemon is at work, at far less cost than a snapshot. With behind, they
 * wait for the snapshot that it is about to write.
 */
int snapshot_pulse(bool behind);

/*
 * The last snapshot, with "running" set to whether its daemon is still at work, and with command
 * lines for root. -ENOENT: no daemon has run since boot. -EBADMSG: damaged. -EPROTO: a newer
 * format.
 */
int snapshot_load(json_t **ret);
