/* SPDX-License-Identifier: GPL-2.0-only */
/* The keeper's own side, and what it shares with the daemon. */
#pragma once
#include "host/watchdog_keeper.h"

/* Outside /run/accelward, which systemd may remove while the keeper lives. */
#define KEEPER_PATH "/run/accelward-watchdog"
#define KEEPER_VERSION 1

struct keeper_page {
	uint32_t version;
	uint32_t leaving; /* one pinger has stopped the timer: the other follows */
	struct keeper keeper;
};

/* Becomes the keeper. Closes ready_fd once the page tells how arming went. */
void keeper_run(const struct keeper_order *order, int ready_fd) __attribute__((noreturn));
