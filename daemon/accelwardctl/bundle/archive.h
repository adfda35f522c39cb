/* SPDX-License-Identifier: GPL-2.0-only */
/* A tar archive of one folder, built in memory. */
#pragma once
#include "base/macro.h"

struct archive {
	FILE *stream;
	char *bytes;
	size_t size;
	char folder[96];
};

int archive_open(struct archive *archive, const char *folder);
int archive_add(struct archive *archive, const char *name, const void *data, size_t size);

/* Whether the system's gzip is there to compress it. */
bool archive_can_compress(void);
/* Ends the archive, and frees it. Never replaces a file, and leaves none after an error. */
int archive_save(struct archive *archive, const char *path, bool compress);
