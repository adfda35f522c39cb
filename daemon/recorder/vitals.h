/* SPDX-License-Identifier: GPL-2.0-only */
/* The host's own readings, from files of /proc that never block. */
#pragma once
#include "recorder/record.h"

/* All but idle and lag_ms. */
struct host_record host_vitals(void);

/* The boot id as the journal spells it, the host's name and its kernel. Returns record.boot. */
uint64_t host_identify(struct run_record *ret);
