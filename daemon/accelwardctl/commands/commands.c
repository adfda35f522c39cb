// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/commands/commands.h"

const struct command *const commands[] = {
	&status_command,     &top_command,     &incidents_command,  &explain_command,
	&ack_command,	     &cards_command,   &usable_command,	    &diagnose_command,
	&postmortem_command, &soak_command,    &fence_command,	    &fail_command,
	&clear_command,	     &reset_command,   &forget_command,	    &maintenance_command,
	&drill_command,	     &doctor_command,  &check_command,	    &metrics_command,
	&bundle_command,     &guard_command,   &runtime_command,    &cdi_command,
	&enable_command,     &disable_command, &kubernetes_command,
};
const size_t command_count = ARRAY_SIZE(commands);
