/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Kernels whose source is known, so that their arguments have names and their accesses have bounds.
 *
 * A formula is a sum of products, without blanks or brackets, of numbers, arguments, axes and
 * constants. In a text, a formula stands in braces.
 */
#pragma once

/* How many elements the kernel touches from a pointer on, whatever the data. */
struct extent {
	const char *pointer;
	const char *elements;
	const char *optional; /* what a null pointer means, if it is allowed */
};

/* An array on the device whose values the kernel uses as indexes, without a check. */
struct unchecked_index {
	const char *array;
	const char *limit; /* the least bad value; with targets, the values that one unit holds */
	const char *targets[2]; /* the memory that it indexes */
	const char *unit;	/* what that memory is divided into */
	const char *unit_elements;
	const char *advice;
};

struct known_kernel {
	const char *name;
	const char *parameters;	  /* TYPE:NAME, with p pointer, i int32, l int64, f float */
	const char *const *tails; /* what later versions append; ends with NULL */
	const char *axes[3];	  /* what the blocks of the grid stand for */
	const char *constants[3]; /* the integers among the template arguments */
	const char *work;
	struct extent extents[8];
	struct unchecked_index indexes[2];
};

/* Ends with a row that has no name. */
extern const struct known_kernel known_kernels[];
