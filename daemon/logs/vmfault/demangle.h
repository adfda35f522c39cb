/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads a device kernel's symbol: its name, and as much of its signature as laying out its
 * arguments needs. Knows the part of the Itanium C++ ABI's mangling that kernels use, and needs no
 * C++ runtime. Time and stack are bounded by the length of the symbol.
 */
#pragma once
#include "base/macro.h"

#define PARAMETERS_MAX 48
#define CONSTANTS_MAX 8

enum type_class {
	TYPE_OPAQUE, /* a structure, an enumeration, or anything else of unknown size */
	TYPE_SIGNED,
	TYPE_UNSIGNED,
	TYPE_FLOAT,
	TYPE_POINTER,
};

struct type {
	enum type_class class;
	unsigned int size;
	unsigned int element_size; /* of what a pointer points at, or 0 */
	char text[128];
};

struct kernel_prototype {
	char name[128]; /* without template arguments or parameters */
	bool mangled;
	bool whole; /* the parameters were read to the end of the symbol */
	size_t count;
	struct type parameters[PARAMETERS_MAX];
	size_t constant_count;
	uint64_t constants[CONSTANTS_MAX]; /* the integers among the template arguments */
};

/* Always gives a name: from a damaged symbol its plain parts, and otherwise the symbol itself. */
void demangle(const char *symbol, struct kernel_prototype *ret);
