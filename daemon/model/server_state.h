/* SPDX-License-Identifier: GPL-2.0-only */
/* What the probe makes of an inference server. */
#pragma once

#include "base/message.h"

enum server_state {
	SERVER_STATE_UNKNOWN,
	SERVER_STATE_STARTING,
	SERVER_STATE_WORKING,
	SERVER_STATE_WAITING, /* it has given no token, for less long than a hang takes */
	SERVER_STATE_STUCK,
	SERVER_STATE_PAUSED,
	SERVER_STATE_STOPPED,
	SERVER_STATE_COUNT,
};

static inline const char *server_state_name(enum server_state state)
{
	static const char *const names[SERVER_STATE_COUNT] = { N_("unknown"), N_("starting"),
							       N_("working"), N_("waiting"),
							       N_("stuck"),   N_("paused"),
							       N_("stopped") };

	return names[state];
}
