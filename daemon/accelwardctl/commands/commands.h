/* SPDX-License-Identifier: GPL-2.0-only */
/* Every command. Those here only read, those in control/ ask the daemon, and the large ones have
 * folders of their own. */
#pragma once

#include "accelwardctl/command.h"

extern const struct command status_command, top_command, incidents_command, explain_command,
	cards_command, usable_command, diagnose_command, postmortem_command, soak_command,
	fence_command, fail_command, clear_command, reset_command, forget_command,
	maintenance_command, drill_command, ack_command, doctor_command, check_command,
	metrics_command, bundle_command, guard_command, runtime_command, cdi_command,
	enable_command, disable_command, kubernetes_command;

/* In the order of --help. */
extern const struct command *const commands[];
extern const size_t command_count;
