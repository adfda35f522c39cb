/* SPDX-License-Identifier: GPL-2.0-only */
/* Tables with aligned columns, which fit the terminal. In a pipe or a file nothing is cut. */
#pragma once
#include "output/text/terminal.h"

#define TABLE_COLUMNS_MAX 16

enum column_flags {
	COLUMN_RIGHT = 1,
	COLUMN_OPTIONAL = 2, /* left out when all its cells are empty */
	COLUMN_EXTRA = 4,    /* left out of a table that is too wide, from the right */
	COLUMN_CUT = 8,	     /* shortened in a table that is too wide */
	COLUMN_WRAP = 16,    /* the last column: it goes on over more lines */
};

struct column {
	const char *title; /* with NULL in the first column, the table has no title row */
	unsigned int flags;
};

struct cell {
	enum style style;
	char *text; /* NULL if there was no memory */
};

/* struct table table = TABLE(columns); */
struct table {
	const struct column *columns;
	size_t column_count;
	struct cell *cells;
	size_t cell_count;
};

#define TABLE(columns)                                \
	{                                             \
		columns, ARRAY_SIZE(columns), NULL, 0 \
	}

/* Fills the next cell, row by row. An empty one is shown as "-", unless it ends its row. */
void table_add(struct table *table, enum style style, const char *format, ...) PRINTF(3, 4);
void table_add_text(struct table *table, const char *text);

/* Prints the table and empties it. One with no rows prints nothing. */
void table_flush(struct table *table, FILE *out, int indent);
