// SPDX-License-Identifier: GPL-2.0-only
/* ras:aer_event has the TLP header, then the kind of bus. */
#include <linux/pci.h>

#include <ras/ras_event.h>

static inline void probe(void)
{
	trace_aer_event(NULL, 0, 0, 0, NULL, NULL);
}
