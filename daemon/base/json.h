/* SPDX-License-Identifier: GPL-2.0-only */
/* A file that holds one JSON object. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

/* Readings have few digits, and 71.3 must not come out as 71.299999999999997. */
#define JSON_STORED (JSON_COMPACT | JSON_PRESERVE_ORDER | JSON_REAL_PRECISION(10))

/* In one step, without waiting for the disk. */
int json_file_save(const char *path, const json_t *object, mode_t mode);
/* Readable by all, and on the disk on return. */
int json_file_commit(const char *path, const json_t *object);
/* -EBADMSG if it holds anything else. */
int json_file_load(const char *path, json_t **ret);
