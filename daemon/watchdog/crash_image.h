/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether the watchdog would reset the host in the middle of a crash dump. */
#pragma once
#include "watchdog/driver.h"
#include "watchdog/pinger.h"

/* `crash-image check` writes it. Its first line names the drivers that the crash kernel loads. */
#define CRASH_IMAGE_RECORD RUN_FOLDER "/crash-image"

struct config;

bool has_crash_kernel(void);

/* Of pingers that live. Neither blocks. The second also asks whether the image has the driver. */
bool cannot_wait_for_dump(const struct pingers *pingers);
bool dump_may_be_cut_short(const struct pingers *pingers);

/* What the crash kernel's image should load, in any mode. It can block. In plan.c. */
struct drivers crash_image_drivers(const struct config *config);

extern const struct part crash_image_part;
