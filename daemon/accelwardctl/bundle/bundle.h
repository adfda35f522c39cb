/* SPDX-License-Identifier: GPL-2.0-only */
/* What goes into a bundle. */
#pragma once
#include <jansson.h>

#include "accelwardctl/bundle/archive.h"
#include "store/history_index.h"

struct bundle {
	struct archive archive;
	const struct history_index *history;
	json_t *incident; /* or NULL */
	json_t *files;	  /* the names of those that are in it */
	json_t *missing;  /* "name: why" */
};

/* These take out command lines, and the text that jobs printed. */
json_t *incident_drop_secrets(json_t *incident);
void status_drop_secrets(const json_t *status);

int bundle_collect(struct bundle *bundle);

struct doctor;
typedef void bundle_report(FILE *out, const struct bundle *bundle, const struct doctor *doctor);

/* The summary for a ticket, in Chinese. */
bundle_report bundle_write_chinese;
