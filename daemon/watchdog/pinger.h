/* SPDX-License-Identifier: GPL-2.0-only */
/* The keeper's own side, and what it shares with the daemon. */
#pragma once
#include "watchdog/keeper.h"

/* Outside /run/accelward, which systemd may remove while the keeper lives. */
#define KEEPER_PATH "/run/accelward-watchdog"
#define KEEPER_VERSION 1

struct keeper_page {
	uint32_t version;
	uint32_t leaving; /* one pinger has stopped the timer: the other follows */
	struct keeper keeper;
};

/*
 * The longest timeout, up to the one wanted, that the SBSA watchdog really keeps. Its register
 * holds 32 bits of clock ticks, and drivers from before 2023 let it wrap: at 100 MHz, 86 s is 0.1
 * s.
 */
int sbsa_safe_timeout_s(int wanted_s, uint64_t clock_hz);

/* Becomes the keeper. Closes ready_fd once the page tells how arming went. */
void keeper_run(const struct keeper_order *order, int ready_fd) __attribute__((noreturn));
