/* SPDX-License-Identifier: GPL-2.0-only */
/* The flight recorder, the post-mortem that is made from it, and the quarantine. */
#pragma once

#include "recorder/postmortem/files.h"
#include "recorder/postmortem/judge.h"
#include "recorder/postmortem/report.h"
#include "recorder/quarantine/quarantine.h"
#include "recorder/ring.h"
#include "recorder/vitals.h"

extern const struct part recorder_part, postmortem_part, quarantine_part;

/* For an event that the parts do not get, such as an operator's doing. */
void recorder_take_event(const struct event *event);
/* Whether the last boot has been looked into, and alerted if it was not clean. */
bool postmortem_is_over(void);
