// SPDX-License-Identifier: GPL-2.0-only
/* Pages are made from the bundle's own JSON, so they hold nothing that was taken out of that. */
#include "accelwardctl/bundle/bundle.h"
#include "output/html/stored.h"
#include "soak/soak.h"

typedef FILE *page_maker(const void *subject);

static int add_page(struct bundle *bundle, const char *name, page_maker *make, const void *subject,
		    enum language language)
{
	AUTO_FREE char *html = NULL;
	FILE *page;
	int error;

	terminal_forget(language);
	page = make(subject);
	html = page ? html_end(page) : NULL;
	terminal_detect();
	error = html ? archive_add(&bundle->archive, name, html, strlen(html)) : -ENOMEM;
	if (!error)
		json_array_append_new(bundle->files, json_string(name));
	return error;
}

static int add_in_each_language(struct bundle *bundle, const char *stem, page_maker *make,
				const void *subject)
{
	return add_page(bundle, phrase_of("%s.html", stem).text, make, subject, LANGUAGE_EN)
		       ?: add_page(bundle, phrase_of("%s.zh_CN.html", stem).text, make, subject,
				   LANGUAGE_ZH_CN);
}

static int add_pages(struct bundle *bundle, const char *stem, page_maker *make)
{
	const char *text = json_text(bundle->archive.members,
				     phrase_of("%s/%s.json", bundle->archive.folder, stem).text);
	AUTO_JSON json_t *stored = json_restore_messages(json_loads(text, 0, NULL));

	if (!stored)
		return *text ? -ENOMEM : 0;
	return add_in_each_language(bundle, stem, make, stored);
}

static FILE *page_of_incident(const void *stored)
{
	return incident_page(stored);
}

static FILE *page_of_postmortem(const void *stored)
{
	return postmortem_page(stored);
}

struct judged_soak {
	const struct soak *soak;
	struct soak_verdict verdict;
};

static FILE *page_of_soak(const void *subject)
{
	const struct judged_soak *judged = subject;

	return soak_page(judged->soak, &judged->verdict);
}

/* Its charts need its samples, which its JSON lacks. */
static int add_soak(struct bundle *bundle)
{
	AUTO_SOAK_LOG struct soak_log log = { -1 };
	AUTO_JSON json_t *report = NULL;
	struct judged_soak judged = { &log.soak };
	struct path path;
	int error;

	if (!soak_log_newest(&path))
		return 0;
	error = soak_log_open(&log, path.text, false);
	if (error) {
		bundle_add(bundle, "soak.json", NULL, 0, error);
		return 0;
	}
	for (int i = 0; i < log.soak.failure_count; i++)
		log.soak.failures[i].quote[0] = '\0';
	soak_judge(&log.soak, &judged.verdict);
	report = soak_json(&log.soak, &judged.verdict);
	bundle_add_json(bundle, "soak.json", report);
	error = add_in_each_language(bundle, "soak", page_of_soak, &judged);
	notes_clear(&judged.verdict.notes);
	return error;
}

int bundle_add_pages(struct bundle *bundle)
{
	return add_pages(bundle, "incident", page_of_incident)
		       ?: add_pages(bundle, "postmortem", page_of_postmortem) ?: add_soak(bundle);
}
