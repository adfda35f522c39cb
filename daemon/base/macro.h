/* SPDX-License-Identifier: GPL-2.0-only */
/* Small macros that every layer uses. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#define PRINTF(string, first) __attribute__((format(printf, string, first)))
#define UNUSED __attribute__((unused))

#define KIB 1024LL
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define SECOND_MS 1000LL
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)

static inline void free_pointer(void *pointer)
{
	free(*(void **)pointer);
}

static inline void close_pointer(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

static inline void fclose_pointer(FILE **file)
{
	if (*file)
		(void)fclose(*file);
}

#define AUTO_FREE __attribute__((cleanup(free_pointer)))
#define AUTO_CLOSE __attribute__((cleanup(close_pointer)))
#define AUTO_FCLOSE __attribute__((cleanup(fclose_pointer)))
