/* SPDX-License-Identifier: GPL-2.0-only */
/* What other parts need to know of the watchdog. */
#pragma once

/* The timeout that our keeper armed, 0 for none, or -1 when another program keeps one. */
int watchdog_armed_s(void);
