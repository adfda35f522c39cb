/* SPDX-License-Identifier: GPL-2.0-only */
/* What goes into a bundle. */
#pragma once
#include <jansson.h>

#include "accelwardctl/bundle/archive.h"

struct bundle {
	struct archive archive;
	json_t *incidents;
	const json_t *incident; /* one of them, or NULL */
	json_t *files;		/* the names of those that are in it */
	json_t *missing;	/* "name: why" */
};

/* Takes out command lines, and the text that jobs printed. */
void bundle_drop_secrets(const json_t *incidents, const json_t *status);

int bundle_collect(struct bundle *bundle);

struct doctor;
typedef void bundle_report(FILE *out, const struct bundle *bundle, const struct doctor *doctor);

/* The summary for a ticket, in Chinese. */
bundle_report bundle_write_chinese;
