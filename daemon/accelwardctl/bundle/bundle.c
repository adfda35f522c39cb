// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl bundle */
#include "accelwardctl/bundle/bundle.h"

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/clock.h"
#include "base/file.h"
#include "output/text/text.h"

/* "accelward-incident7-20250301-081542" */
static struct phrase folder_name(const json_t *incident)
{
	AUTO_JSON json_t *now = json_pack("{ss}", "time", format_rfc3339(clock_wall_ms()).text);
	struct phrase name = { "accelward-" };

	if (incident)
		STR_ADD(name.text, "incident%lld-", field_integer(incident, "id"));
	STR_ADD(name.text, "%s", format_time(now, "%Y%m%d-%H%M%S").text);
	return name;
}

static bool wants_gzip(const char *path)
{
	const char *dot = strrchr(path, '.');

	return !dot || !str_equal(dot, ".tar");
}

static int report(const struct bundle *bundle, const char *path, bool json)
{
	AUTO_JSON json_t *answer =
		json_pack("{sOsO}", "files", bundle->files, "missing", bundle->missing);
	struct strbuf files =
		format_number_of(json_array_size(bundle->files), _("%zu file"), _("%zu files"));
	struct phrase contents = phrase_of(
		_("It has %s, on this host, which has no incident on record."), files.text);

	json_put_text(answer, "archive", path);
	json_object_set(answer, "incident", json_object_get(bundle->incident, "id"));
	if (json)
		return command_print_json(answer);
	paragraph_print(stdout, "", STYLE_BOLD, _("Wrote %s"), path);
	if (bundle->incident)
		contents = phrase_of(_("It has %s, on incident %lld."), files.text,
				     field_integer(bundle->incident, "id"));
	paragraph_print(stdout, "", STYLE_PLAIN,
			_("%s Paste its summary.txt (in Chinese: summary.zh_CN.txt) "
			  "into the ticket, and attach the archive. "
			  "It names hosts, users, containers and models, and has no environments, "
			  "command arguments or prompts."),
			contents.text);
	if (bundle->incident)
		paragraph_print(
			stdout, "", STYLE_PLAIN,
			_("Its incident.html (in Chinese: incident.zh_CN.html) shows the incident "
			  "as one page, with charts."));
	sentences_print(stdout, bundle->missing,
			geteuid() == 0 ? _("Not collected")
				       : _("Not collected (root can read more)"),
			false);
	return EXIT_SUCCESS;
}

static int write_bundle(struct bundle *bundle, const char *path, bool json)
{
	struct phrase folder = folder_name(bundle->incident), own_path = folder;
	int error;

	STR_ADD(own_path.text, archive_can_compress() ? ".tar.gz" : ".tar");
	path = path ?: own_path.text;
	if (!archive_can_write())
		return command_fail(_("%s needs %s, which is not installed"), path, "tar");
	if (wants_gzip(path) && !archive_can_compress())
		return command_fail(
			_("there is no gzip to compress %s; give a name that ends in .tar"), path);
	if (file_exists(path))
		return command_fail(_("%s exists already; name a new file with --output"), path);
	error = archive_open(&bundle->archive, folder.text) ?: bundle_collect(bundle);
	error = error ?: bundle_add_pages(bundle);
	error = error ?: archive_save(&bundle->archive, path, wants_gzip(path));
	if (error < 0)
		return command_fail(_("cannot write %s: %s"), path, strerror(-error));
	return report(bundle, path, json);
}

static const char *output;

static int run(char **operands, bool json)
{
	AUTO_INDEX struct history_index history;
	AUTO_JSON json_t *incident = NULL;
	AUTO_JSON json_t *files = json_array(), *missing = json_array();
	struct bundle bundle = { .history = &history, .files = files, .missing = missing };

	if (!view_history(&history))
		return EXIT_ERROR;
	if (operands[0] || history.count > 0) {
		bundle.incident = incident = incident_pick(&history, operands[0]);
		if (!incident)
			return EXIT_ERROR;
	}
	return write_bundle(&bundle, output, json);
}

const struct command bundle_command = {
	.name = "bundle",
	.arguments = "[--output FILE] [--json] [ID]",
	.summary = _("Write one archive for a ticket to the card's vendor"),
	.help = _(
		"Holds a summary to paste, in English and in Chinese, the incident with the\n"
		"versions of its time, kernel logs, and the vendor's files that accelward reads.\n"
		"By default the incident is the newest failure. It has no environments, command\n"
		"arguments, or output of jobs or hooks. Run it as root to get everything.\n\n"
		"Options:\n"
		"  -o, --output FILE  a new file, compressed unless it ends in .tar\n"
		"                     (accelward-incidentID-TIME.tar.gz in this folder)\n"
		"  --json             print the archive's name and contents as JSON\n\n"
		"Examples:\n") "  sudo accelwardctl bundle\n"
			       "  sudo accelwardctl bundle 7 -o ticket.tar.gz\n",
	.flags = { { "output", 'o', .value = &output } },
	.most_operands = 1,
	.run = run,
};
