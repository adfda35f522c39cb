/* SPDX-License-Identifier: GPL-2.0-only */
/* A status as Prometheus metrics. docs/reference/metrics.md lists them. */
#pragma once

#include <jansson.h>

#include "base/macro.h"

/*
 * An array of {"name", "type", "help", "samples": [{"labels", "value"}]}. lifetime_ms is how long
 * after its time the status may be believed.
 */
json_t *metrics_of(const json_t *status, int64_t lifetime_ms);

/* In the text format that node_exporter's textfile collector reads. */
void metrics_print(FILE *out, const json_t *metrics);

/* The lifetime of metrics that are written at this interval: a write or two may be late. */
static inline int64_t metrics_lifetime_ms(int64_t interval_ms)
{
	return 2 * interval_ms + MINUTE_MS;
}
