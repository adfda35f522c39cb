/* SPDX-License-Identifier: GPL-2.0-only */
/* The ras:aer_event tracepoint, whose symbol no kernel exports and whose arguments have grown. */
#ifndef AW_COMPAT_AER_EVENT_H
#define AW_COMPAT_AER_EVENT_H

#include <linux/pci.h>
#include <linux/tracepoint.h>

#include <ras/ras_event.h>

#include "probes.h"

#ifdef AW_HAVE_TLP_LOG
#define aw_tlp_log pcie_tlp_log
#else
#define aw_tlp_log aer_header_log_regs
#endif

/* The probe's parameters after the severity, and the header's dwords among them or NULL. */
#if defined(AW_HAVE_AER_BUS_TYPE)
#define AW_AER_MORE_PARAMETERS , const u8 has_tlp, struct aw_tlp_log *tlp, const char *bus_type
#define AW_AER_TLP (has_tlp ? (const void *)tlp : NULL)
#elif defined(AW_HAVE_AER_TLP)
#define AW_AER_MORE_PARAMETERS , const u8 has_tlp, struct aw_tlp_log *tlp
#define AW_AER_TLP (has_tlp ? (const void *)tlp : NULL)
#else
#define AW_AER_MORE_PARAMETERS
#define AW_AER_TLP NULL
#endif

#ifdef AW_HAVE_TRACEPOINT_WALK
static inline void aw_aer_event_match(struct tracepoint *tracepoint, void *ret)
{
	if (!strcmp(tracepoint->name, "aer_event"))
		*(struct tracepoint **)ret = tracepoint;
}

/* What tracepoint_probe_register() takes first, or NULL. */
static inline struct tracepoint *aw_aer_event(void)
{
	struct tracepoint *found = NULL;

	for_each_kernel_tracepoint(aw_aer_event_match, &found);
	return found;
}
#else
static inline const char *aw_aer_event(void)
{
	return "aer_event";
}
#endif

#endif
