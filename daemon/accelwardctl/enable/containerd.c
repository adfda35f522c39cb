// SPDX-License-Identifier: GPL-2.0-only
/* The target containerd: ctr, nerdctl and the CRI, in every namespace but Docker's. */
#include "accelwardctl/enable/enable.h"
#include "base/message.h"

static int enable(UNUSED const struct target_options *options)
{
	if (runc_wrap(ENGINE_CONTAINERD) != EXIT_SUCCESS)
		return EXIT_ERROR;
	setup_say(
		_("From their next start, containerd's containers are guarded by %s/runc. A "
		  "runtime that names runc by its full path, or does not use it, is not covered."),
		WRAPPER_FOLDER);
	return EXIT_SUCCESS;
}

static int disable(void)
{
	return runc_unwrap(ENGINE_CONTAINERD);
}

static bool is_on(void)
{
	return wrapper_engines("runc") & ENGINE_CONTAINERD;
}

const struct enable_target containerd_target = {
	.name = "containerd",
	.summary = _("Refuses a container on a card that is out of service"),
	.enable = enable,
	.disable = disable,
	.is_on = is_on,
};
