// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl postmortem */
#include "recorder/postmortem/postmortem.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "accelwardctl/bundle/bundle.h"
#include "accelwardctl/command.h"
#include "accelwardctl/page_file.h"
#include "accelwardctl/view/view.h"
#include "base/file.h"
#include "output/html/stored.h"
#include "output/json.h"
#include "output/text/field.h"
#include "output/text/text.h"

static struct {
	bool json, records, last;
	const char *path, *html;
	json_t *earlier; /* the other saved files, newest first */
} options;

static void print_source(FILE *out, const struct ring_copy *ring, const struct recorded_run *run)
{
	(void)fputc('\n', out);
	paragraph_print(out, "", STYLE_DIM, _("From %s.") "%s",
			str_equal(options.path, "-") ? _("standard input") : options.path,
			run == &ring->runs[ring->run_count - 1]
				? ""
				: _(" The file goes on after this; --last shows where it stops."));
	if (ring->unreadable)
		paragraph_print(
			out, "", STYLE_WARNING,
			_("%zu records are of a later version of accelward, and were left out."),
			ring->unreadable);
}

static void print_earlier(void)
{
	json_t *path;
	size_t i;

	json_array_foreach(options.earlier, i, path)
		if (!strstr(json_string_value(path), "-clean."))
			paragraph_print(stdout, _("Earlier: "), STYLE_DIM,
					"accelwardctl postmortem %s", json_string_value(path));
}

static int show(const struct ring_copy *ring)
{
	const struct recorded_run *run = run_to_explain(ring, options.last);
	AUTO_JSON json_t *answer = postmortem_of_run(ring, run);
	FILE *page;

	if (!answer)
		return command_fail(_("out of memory"));
	json_put_text(answer, "file", options.path);
	json_put_number(answer, "records", (int64_t)ring->count);
	json_object_set(answer, "earlier", options.earlier);
	if (str_after(options.path, PATH(STATE_FOLDER)))
		view_add_card_past(answer);
	if (!options.json) {
		postmortem_print(stdout, answer);
		print_source(stdout, ring, run);
		print_earlier();
	} else if (command_print_json(answer) != EXIT_SUCCESS) {
		return EXIT_ERROR;
	}
	if (!options.html)
		return EXIT_SUCCESS;
	page = postmortem_page(answer);
	if (page)
		print_source(page, ring, run);
	return page_file_save(page, options.html, options.json);
}

/* When no end is on record. */
static int say(const json_t *answer, const char *sentence)
{
	FILE *page;

	if (!options.json)
		paragraph_print(stdout, "", STYLE_PLAIN, "%s", sentence);
	else if (command_print_json(answer) != EXIT_SUCCESS)
		return EXIT_ERROR;
	if (!options.html)
		return EXIT_SUCCESS;
	page = html_begin(_("Post-mortem"));
	if (page)
		html_verdict(page, STYLE_PLAIN, sentence);
	return page_file_save(page, options.html, options.json);
}

static void print_record(UNUSED void *data, const struct record *record)
{
	AUTO_JSON json_t *object = record_json(record);
	AUTO_FREE char *text = json_dump_worded(object, JSON_STORED, LANGUAGE_EN);

	if (text)
		puts(text);
}

static void print_stored(const struct opened_bundle *bundle, const json_t *stored,
			 const json_t *incident)
{
	if (stored)
		postmortem_print(stdout, stored);
	else
		incident_print(stdout, incident);
	(void)putchar('\n');
	paragraph_print(
		stdout, "", STYLE_DIM,
		stored ? _("From %s.")
		       : _("From %s, which has no post-mortem, but this incident of the end."),
		bundle->title);
}

static int show_stored(const struct opened_bundle *bundle)
{
	json_t *stored = bundle_file(bundle, "postmortem.json");
	json_t *incident = stored ? NULL : bundle_incident_of_end(bundle);
	AUTO_JSON json_t *answer =
		stored ? json_incref(stored)
		       : json_pack("{ss}", "ending", incident ? "unknown" : "none");

	if (incident)
		json_object_set(answer, "incident", incident);
	json_put_text(answer, "file", options.path);
	if (!stored && !incident)
		return say(answer,
			   phrase_of(_("%s records no reboot or crash."), bundle->title).text);
	if (!options.json)
		print_stored(bundle, stored, incident);
	else if (command_print_json(answer) != EXIT_SUCCESS)
		return EXIT_ERROR;
	if (!options.html)
		return EXIT_SUCCESS;
	return page_file_save(stored ? postmortem_page(stored) : incident_page(incident),
			      options.html, options.json);
}

/* For a file that holds no record. */
static int read_bundle(void)
{
	AUTO_BUNDLE struct opened_bundle bundle = { NULL };
	struct stat facts;
	/* A pipe cannot be read again. */
	bool can_reopen = !str_equal(options.path, "-") && stat(options.path, &facts) == 0 &&
			  (S_ISREG(facts.st_mode) || S_ISDIR(facts.st_mode));
	enum bundle_state state = can_reopen ? bundle_open(options.path, &bundle) : BUNDLE_NONE;
	int status;

	if (state == BUNDLE_NONE)
		return command_fail(_("%s: %s"), options.path,
				    _("it holds no record of the flight recorder; for a log, use "
				      "accelwardctl diagnose"));
	if (state == BUNDLE_FAILED)
		return EXIT_ERROR;
	if (options.records || options.last)
		return command_fail(
			_("%s is a bundle, and --last and --records need a flight recorder"),
			bundle.title);
	/* What is lost of a damaged bundle may have been the post-mortem. */
	if (bundle.is_damaged && !bundle_file(&bundle, "postmortem.json") &&
	    !bundle_incident_of_end(&bundle))
		return EXIT_ERROR;
	status = show_stored(&bundle);
	return bundle.is_damaged ? EXIT_ERROR : status;
}

static int answer_from(const struct ring_copy *ring)
{
	if (options.records && ring->count > 0) {
		ring_each(ring, print_record, NULL);
		return EXIT_SUCCESS;
	}
	if (ring->run_count > 0)
		return show(ring);
	if (ring->unreadable)
		return command_fail(_("%s: %s"), options.path,
				    _("a later version of accelward wrote it"));
	return read_bundle();
}

static int refuse(const char *path)
{
	return command_fail(
		_("%s quotes jobs' output and the kernel's log, so only root may read it: "
		  "use sudo"),
		path);
}

static int read_file(void)
{
	AUTO_CLOSE int fd = str_equal(options.path, "-")
				    ? dup(STDIN_FILENO)
				    : open(options.path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	struct ring_copy ring = { .count = 0 };
	struct stat facts;
	bool is_folder = fd >= 0 && fstat(fd, &facts) == 0 && S_ISDIR(facts.st_mode);
	int error = fd < 0 ? -errno : is_folder ? 0 : ring_read(fd, &ring);
	int status = error == -EACCES && str_after(options.path, PATH(STATE_FOLDER))
			     ? refuse(options.path)
		     : error ? command_fail(_("%s: %s"), options.path, strerror(-error))
			     : answer_from(&ring);

	ring_free(&ring);
	return status;
}

static int say_none(void)
{
	AUTO_JSON json_t *answer = json_pack("{ss}", "ending", "none");

	return say(answer, phrase_of(_("No reboot or crash is on record.") "%s",
				     file_exists(PATH(RECORDER_PATH))
					     ? _(" --last shows the recorder's latest minutes.")
					     : _(" The flight recorder has not run on this host."))
				   .text);
}

static int read_newest(void)
{
	bool ours = file_is_ours(PATH(POSTMORTEM_FOLDER));
	glob_t files;
	int status;

	if (!postmortems_list(ours ? POSTMORTEM_FOLDER : POSTMORTEM_PUBLIC_FOLDER, &files))
		return !ours && file_exists(PATH(POSTMORTEM_FOLDER))
			       ? refuse(PATH(POSTMORTEM_FOLDER))
			       : say_none();
	options.path = files.gl_pathv[files.gl_pathc - 1];
	for (size_t i = files.gl_pathc - 1; i-- > 0;)
		json_array_append_new(options.earlier, json_string(files.gl_pathv[i]));
	status = read_file();
	globfree(&files);
	return status;
}

static int run(char **operands, bool json)
{
	AUTO_JSON json_t *earlier = json_array();
	struct path ring = path_of(RECORDER_PATH);

	options.json = json;
	options.earlier = earlier;
	if (options.html && options.records)
		return command_fail(_("--records cannot go with --html"));
	if (options.html && page_file_check(options.html) != EXIT_SUCCESS)
		return EXIT_ERROR;
	if (!operands[0] && !options.last && !options.records)
		return read_newest();
	if (!operands[0] && file_exists(ring.text) && !file_is_ours(ring.text))
		return refuse(ring.text);
	options.path = operands[0] ?: ring.text;
	return read_file();
}

const struct command postmortem_command = {
	.name = "postmortem",
	.arguments = "[--json] [--html FILE] [--last] [--records] [FILE]",
	.summary = _("Explain how the last boot ended"),
	.help = _(
		"Says whether the last end was a shutdown, a crash of the daemon, a watchdog "
		"reset, a\n"
		"panic or a power loss, and whether memory, heat, power or the link was involved.\n"
		"FILE is a recorder, a saved post-mortem or a bundle, from any host; - is a "
		"recorder "
		"on\nstandard input.\n"
		"Only root sees quoted log lines, and may use --last or --records on this host.\n"
		"\n"
		"  --json       for programs\n"
		"  --html FILE  also write it as one page, with charts\n"
		"  --last       where the recorder stops, rather than the last end that was "
		"reported\n"
		"  --records    every record, one JSON object a line\n"
		"\n") "  accelwardctl postmortem\n"
		      "  accelwardctl postmortem --html crash.html\n"
		      "  accelwardctl postmortem ticket.tar.gz\n"
		      "  accelwardctl postmortem --last /mnt/var/lib/accelward/recorder\n",
	.flags = { { "last", .set = &options.last },
		   { "records", .set = &options.records },
		   { "html", .value = &options.html } },
	.most_operands = 1,
	.run = run,
};
