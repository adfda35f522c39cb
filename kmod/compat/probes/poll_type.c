// SPDX-License-Identifier: GPL-2.0-only
/* Poll masks have a type of their own. */
#include <linux/poll.h>

static inline void probe(__poll_t *mask)
{
	*mask = EPOLLIN;
}
