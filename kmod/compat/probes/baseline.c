// SPDX-License-Identifier: GPL-2.0-only
/* Compiles on every supported kernel, so that a broken compiler is not taken for an old kernel. */
#include <linux/pci.h>

static inline void probe(struct pci_dev *pdev)
{
	pci_upstream_bridge(pdev);
}
