// SPDX-License-Identifier: GPL-2.0-only
/* The log is read through an iterator, not a dumper. */
#include <linux/kmsg_dump.h>

static inline void probe(struct kmsg_dump_iter *iter)
{
	iter->cur_seq = 0;
}
