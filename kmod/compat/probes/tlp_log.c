// SPDX-License-Identifier: GPL-2.0-only
/* The TLP header is a struct pcie_tlp_log. */
#include <linux/aer.h>

static inline void probe(struct pcie_tlp_log *log)
{
	log->dw[0] = 0;
}
