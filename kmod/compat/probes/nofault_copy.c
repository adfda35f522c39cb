// SPDX-License-Identifier: GPL-2.0-only
/* probe_kernel_read() has its newer name. */
#include <linux/uaccess.h>

static inline void probe(void)
{
	copy_from_kernel_nofault(NULL, NULL, 0);
}
