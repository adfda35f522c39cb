/* SPDX-License-Identifier: GPL-2.0-only */
/* Files of the host, by absolute path, under a root that can be a copied tree. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/macro.h"

#define RUN_FOLDER "/run/accelward"
#define STATE_FOLDER "/var/lib/accelward"
/* Copies that everybody may read, of files that quote logs. */
#define PUBLIC_FOLDER STATE_FOLDER "/public"

/* Makes path_of() look under this folder. The string must outlive all use. */
void path_set_root(const char *root);
bool path_has_root(void);

/* A path returned by value. Its text lives to the end of the full expression. */
struct path {
	char text[1024];
};

/* The host's path, under the root. A path that is too long comes back empty. */
struct path path_of(const char *format, ...) PRINTF(1, 2);
#define PATH(...) (path_of(__VA_ARGS__).text)

/* These take the path as it is: pass PATH("/sys/...") for a file of the host. */
bool file_exists(const char *path);
ssize_t file_read(const char *path, char *buffer, size_t size);	 /* terminated; cut to fit */
int file_read_line(const char *path, char *buffer, size_t size); /* the first, trimmed */
int file_read_u64(const char *path, int base, uint64_t *ret);
int file_link_name(const char *path, char *buffer, size_t size); /* last part of the target */
int file_make_folders(const char *path);

int fd_write_all(int fd, const void *data, size_t size);

/* Replaces the file in one step. With durable, it is on the disk on return. */
int file_replace(const char *path, const void *data, size_t size, mode_t mode, bool durable);

/* Makes it its owner's alone, as a new file, so that whoever has the old one open reads no more. */
int file_make_private(const char *path);
/* Whether we are root or its owner. */
bool file_is_ours(const char *path);

/* Closes every descriptor above standard error but one (or none, for -1). */
void fd_close_others(int keep);

/* The names in a folder that are numbers, in order. Returns how many; the caller frees them. */
int list_numbers(const char *folder, int **ret);
