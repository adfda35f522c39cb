/* SPDX-License-Identifier: GPL-2.0-only */
#pragma once

/* From now on, whoever reads the status gets a new snapshot. Writing one would hold up an alert. */
void status_falls_behind(void);
