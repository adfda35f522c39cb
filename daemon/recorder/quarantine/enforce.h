/* SPDX-License-Identifier: GPL-2.0-only */
/* The post-mortem's way into the quarantine. */
#pragma once
#include "model/incident.h"
#include "recorder/postmortem/postmortem.h"

/* Counts the end of a boot, and says in its incident, which may be NULL, what follows from that. */
void quarantine_review(const struct recording *recording, const struct postmortem *postmortem,
		       struct incident *incident);
