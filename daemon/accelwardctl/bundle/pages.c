// SPDX-License-Identifier: GPL-2.0-only
/* Pages are made from the bundle's own JSON, so they hold nothing that was taken out of that. */
#include "accelwardctl/bundle/bundle.h"
#include "output/html/stored.h"
#include "recorder/postmortem/postmortem.h"

typedef FILE *page_maker(const json_t *stored);

static int add_page(struct bundle *bundle, const char *name, page_maker *make, const json_t *stored,
		    enum language language)
{
	AUTO_FREE char *html = NULL;
	FILE *page;
	int error;

	terminal_forget(language);
	page = make(stored);
	html = page ? html_end(page) : NULL;
	terminal_detect();
	error = html ? archive_add(&bundle->archive, name, html, strlen(html)) : -ENOMEM;
	if (!error)
		json_array_append_new(bundle->files, json_string(name));
	return error;
}

static int add_pages(struct bundle *bundle, const char *stem, page_maker *make)
{
	const char *text = json_text(bundle->archive.members,
				     phrase_of("%s/%s.json", bundle->archive.folder, stem).text);
	AUTO_JSON json_t *stored = json_restore_messages(json_loads(text, 0, NULL));

	if (!stored)
		return *text ? -ENOMEM : 0;
	return add_page(bundle, phrase_of("%s.html", stem).text, make, stored, LANGUAGE_EN)
		       ?: add_page(bundle, phrase_of("%s.zh_CN.html", stem).text, make, stored,
				   LANGUAGE_ZH_CN);
}

int bundle_add_pages(struct bundle *bundle)
{
	return add_pages(bundle, "incident", incident_page)
		       ?: add_pages(bundle, "postmortem", postmortem_page);
}
