// SPDX-License-Identifier: GPL-2.0-only
/* The frame of a page, and its headings, paragraphs, lists and tables. */
#include "output/html/markup.h"

#define WORDED_MAX 8192
#define POLICY "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"

/* Printers never hold the stream of tags, so nothing that they print can become one. */
static struct {
	FILE *tags;
	char *html, *plain;
	size_t html_size, plain_size, plain_taken;
	bool in_verdict, incomplete;
	struct markup markup;
	struct terminal before;
} page;

void html_tags(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	page.incomplete |= vfprintf(page.tags, format, arguments) < 0;
	va_end(arguments);
}

void html_out_of_memory(void)
{
	page.incomplete = true;
}

void html_text(const char *text)
{
	char room[WORDED_MAX];

	text = str_clean(message_word(room, sizeof(room), text, terminal()->language));
	while (*text) {
		int length = (int)strcspn(text, "<>&\"'");

		html_tags("%.*s", length, text);
		text += length;
		if (*text)
			html_tags("&#%d;", *text++);
	}
}

void html_element(const char *tag, const char *class, const char *text)
{
	html_tags(*class ? "<%s class=\"%s\">" : "<%s%s>", tag, class);
	html_text(text);
	html_tags("</%s>", tag);
}

void html_catch_up(FILE *out)
{
	AUTO_FREE char *lines = fflush(out) == 0 ? strdup(page.plain + page.plain_taken) : NULL;

	page.incomplete |= !lines;
	page.plain_taken = page.plain_size;
	for (char *rest = lines; rest;) {
		const char *line = str_trim(strsep(&rest, "\n"));

		if (*line)
			html_element("pre", "", line);
	}
	html_tags("\n");
}

static void end_verdict(FILE *out)
{
	html_catch_up(out);
	if (page.in_verdict)
		html_tags("</section>\n");
	page.in_verdict = false;
}

void html_verdict(FILE *out, enum style tone, const char *headline)
{
	end_verdict(out);
	html_tags("<section class=\"verdict %s\">", html_class(tone));
	html_element("h1", "", headline);
	page.in_verdict = true;
}

static void put_heading(FILE *out, const char *title)
{
	end_verdict(out);
	html_element("h2", "", title);
}

static void put_paragraph(FILE *out, const char *lead, enum style style, const char *text)
{
	size_t indent = strspn(lead, " ");

	html_catch_up(out);
	html_tags("<p class=\"%s\">", lead[indent] ? "led" : indent > 2 ? "under" : "");
	if (lead[indent])
		html_element("span", "lead", lead + indent);
	html_element("span", html_class(style), text);
	html_tags("</p>");
}

static void put_list(FILE *out, const json_t *list, bool numbered)
{
	html_catch_up(out);
	html_tags("<%s>", numbered ? "ol" : "ul");
	for (size_t i = 0; i < json_array_size(list); i++)
		html_element("li", "", json_string_value(json_array_get(list, i)) ?: "");
	html_tags("</%s>", numbered ? "ol" : "ul");
}

static void put_row(const struct table *table, const struct cell *row, const int *widths,
		    const char *tag)
{
	html_tags("<tr>");
	for (size_t i = 0; i < table->column_count; i++) {
		unsigned int flags = table->columns[i].flags;

		if (widths[i] == 0)
			continue;
		html_tags("<%s class=\"%s%s\"", tag, html_class(row[i].style),
			  flags & COLUMN_RIGHT		       ? " right"
			  : flags & (COLUMN_WRAP | COLUMN_CUT) ? " wrap"
							       : "");
		/* A narrow screen has no room for columns, so there each cell shows its title. */
		if (table->columns[i].title) {
			html_tags(" data-title=\"");
			html_text(table->columns[i].title);
			html_tags("\"");
		}
		html_tags(">");
		html_text(row[i].text ?: "");
		html_tags("</%s>", tag);
	}
	html_tags("</tr>\n");
}

static void put_table(FILE *out, const struct table *table, const struct cell *titles,
		      const int *widths)
{
	if (table->cell_count == 0)
		return;
	html_catch_up(out);
	html_tags("<div class=\"table\"><table>");
	if (titles[0].text) {
		html_tags("<thead>");
		put_row(table, titles, widths, "th");
		html_tags("</thead>");
	}
	for (size_t i = 0; i + table->column_count <= table->cell_count; i += table->column_count)
		put_row(table, &table->cells[i], widths, "td");
	html_tags("</table></div>");
}

FILE *html_begin(const char *title)
{
	FILE *out;

	memset(&page, 0, sizeof(page));
	page.tags = open_memstream(&page.html, &page.html_size);
	out = page.tags ? open_memstream(&page.plain, &page.plain_size) : NULL;
	if (!out) {
		fclose_pointer(&page.tags);
		free(page.html);
		return NULL;
	}
	page.before = *terminal();
	page.markup = (struct markup){ out, put_heading, put_paragraph, put_list, put_table };
	terminal_set(&(struct terminal){
		.unicode = true, .language = page.before.language, .markup = &page.markup });
	html_tags(HTML_START
		  "<html lang=\"%s\"><head><meta charset=\"utf-8\">\n"
		  "<meta http-equiv=\"Content-Security-Policy\" content=\"" POLICY "\">\n"
		  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
		  terminal()->language == LANGUAGE_ZH_CN ? "zh-CN" : "en");
	html_element("title", "", title);
	html_tags("\n<style>\n%s</style></head>\n<body><header><b>accelward</b>", html_style_sheet);
	html_element("span", "", title);
	html_tags("</header><main>");
	return out;
}

char *html_end(FILE *out)
{
	end_verdict(out);
	html_tags("</main><footer>accelward %s</footer></body></html>\n", ACCELWARD_VERSION);
	terminal_set(&page.before);
	page.incomplete |= fclose(out) != 0;
	page.incomplete |= fclose(page.tags) != 0;
	free(page.plain);
	if (!page.incomplete)
		return page.html;
	free(page.html);
	return NULL;
}
