// SPDX-License-Identifier: GPL-2.0-only
#include "output/text/table.h"

#include "base/str.h"

#define GAP 2
#define CUT_WIDTH_MIN 12
#define CUT_WIDTH_KEPT 24 /* before an extra column is given up */

void table_add(struct table *table, enum style style, const char *format, ...)
{
	struct cell *cells = realloc(table->cells, (table->cell_count + 1) * sizeof(*cells));
	char message[1024], text[2048];

	if (!cells)
		return;
	FORMAT_ARGUMENTS(message, format);
	message_word(text, sizeof(text), message, terminal()->language);
	cells[table->cell_count++] = (struct cell){ style, strdup(str_clean(text)) };
	table->cells = cells;
}

void table_add_text(struct table *table, const char *text)
{
	table_add(table, STYLE_PLAIN, "%s", text);
}

static const char *text_of(const struct cell *cell)
{
	return cell->text ? cell->text : "";
}

/* A column that is left out has a width of 0. */
static void measure(const struct table *table, int *widths)
{
	for (size_t i = 0; i < table->cell_count; i++) {
		int *width = &widths[i % table->column_count];

		*width = MAX(*width, text_width(text_of(&table->cells[i])));
	}
	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];

		if (widths[i] > 0 || !(column->flags & COLUMN_OPTIONAL))
			widths[i] = MAX(widths[i], column->title ? text_width(column->title) : 1);
		if (column->flags & COLUMN_WRAP)
			widths[i] = MIN(widths[i], 2 * CUT_WIDTH_KEPT);
	}
}

/* The width of the table, with no column that can be cut wider than a limit. */
static int total_width(const struct table *table, const int *widths, int limit)
{
	int total = -GAP;

	for (size_t i = 0; i < table->column_count; i++)
		if (widths[i] > 0)
			total += GAP + (table->columns[i].flags & COLUMN_CUT ? MIN(widths[i], limit)
									     : widths[i]);
	return total;
}

static void fit(const struct table *table, int *widths, int room)
{
	int limit = room;

	for (size_t i = table->column_count; i-- > 0;)
		if ((table->columns[i].flags & COLUMN_EXTRA) &&
		    total_width(table, widths, CUT_WIDTH_KEPT) > room)
			widths[i] = 0;
	while (limit > CUT_WIDTH_MIN && total_width(table, widths, limit) > room)
		limit--;
	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].flags & COLUMN_CUT)
			widths[i] = MIN(widths[i], MAX(limit, CUT_WIDTH_MIN));
}

/* Returns the columns that it took. */
static int print_cut(FILE *out, enum style style, const char *text, int width)
{
	const char *mark = terminal()->unicode ? "\u2026" : "...";
	char cut[1024] = "";

	if (text_width(text) > width)
		STR_ADD(cut, "%.*s%s", (int)text_fit(text, width - text_width(mark)), text, mark);
	else
		STR_SET(cut, text);
	paint(out, style, "%s", cut);
	return text_width(cut);
}

static void print_row(const struct table *table, const struct cell *row, const int *widths,
		      FILE *out, int indent)
{
	size_t end = table->column_count;
	int start = indent, used = 0;

	while (end > 0 && (widths[end - 1] == 0 || !*text_of(&row[end - 1])))
		end--;
	for (size_t i = 0; i < end; i++) {
		const char *text = *text_of(&row[i]) ? row[i].text : "-";
		unsigned int flags = table->columns[i].flags;
		int begin = start;

		if (widths[i] == 0)
			continue;
		if (flags & COLUMN_RIGHT)
			begin += MAX(widths[i] - text_width(text), 0);
		(void)fprintf(out, "%*s", begin - used, "");
		if (flags & COLUMN_WRAP) {
			paragraph_continue(out, begin, row[i].style, text);
			return;
		}
		used = begin + print_cut(out, row[i].style, text, widths[i]);
		start += widths[i] + GAP;
	}
	(void)fputc('\n', out);
}

static void print_rows(const struct table *table, const struct cell *titles, const int *widths,
		       FILE *out, int indent)
{
	if (titles[0].text && table->cell_count > 0)
		print_row(table, titles, widths, out, indent);
	for (size_t i = 0; i + table->column_count <= table->cell_count; i += table->column_count)
		print_row(table, &table->cells[i], widths, out, indent);
}

void table_flush(struct table *table, FILE *out, int indent)
{
	struct cell titles[TABLE_COLUMNS_MAX] = { { 0 } };
	int widths[TABLE_COLUMNS_MAX] = { 0 };

	measure(table, widths);
	if (terminal()->columns)
		fit(table, widths, terminal()->columns - indent);
	for (size_t i = 0; i < table->column_count; i++)
		titles[i] = (struct cell){ STYLE_DIM, (char *)table->columns[i].title };
	if (markup_of(out))
		markup_of(out)->table(out, table, titles, widths);
	else
		print_rows(table, titles, widths, out, indent);
	while (table->cell_count > 0)
		free(table->cells[--table->cell_count].text);
	free(table->cells);
	table->cells = NULL;
}
