/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables that the linker collects, so that a new entry is one new file. */
#pragma once

#include <stddef.h>

#define REGISTER(table, object)                                                               \
	static const void *const registered_##object __attribute__((used, section(#table))) = \
		&(object)

/* Declares the bounds that the linker defines. Entries are in link order, which is by file name. */
#define REGISTRY(table, type)                                                \
	extern const type *const table##_first[] __asm__("__start_" #table); \
	extern const type *const table##_end[] __asm__("__stop_" #table)
