// SPDX-License-Identifier: GPL-2.0-only
/* CPU hot-plug has states, not notifiers. */
#include <linux/cpu.h>

static inline void probe(void)
{
	cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, NULL, NULL, NULL);
}
