// SPDX-License-Identifier: GPL-2.0-only

#include "accelwardctl/bundle/bundle.h"
#include "accelwardctl/capture.h"
#include "accelwardctl/command.h"
#include "accelwardctl/doctor/doctor.h"
#include "accelwardctl/view/view.h"
#include "base/clock.h"
#include "base/file.h"
#include "host/bmc/bmc.h"
#include "output/text/text.h"
#include "vendor/ascend/private_log.h"

#define NEIGHBOURS 50 /* incidents on each side of the one that the bundle is for */
#define LOG_DEADLINE_MS (30 * SECOND_MS)
#define SMALL_FILE_MAX (16 * KIB)

static const char *why(int error)
{
	if (error == -ETIMEDOUT)
		return _("the read hung");
	if (error == -ENODATA || error == -ENOENT)
		return _("there is none, or this user may not see it");
	if (error == -ELIBACC)
		return _("libsystemd.so.0 cannot be loaded");
	return error == -EFBIG ? _("cut short, being too large") : strerror(-error);
}

void bundle_add(struct bundle *bundle, const char *name, const char *data, size_t size, int error)
{
	int refused = error < 0 && size == 0
			      ? error
			      : archive_add(&bundle->archive, name, data ?: "", size);
	struct phrase note = phrase_of(_("%s: %s"), name, why(refused ?: error));

	if (!refused)
		json_array_append_new(bundle->files, json_string(name));
	if (error || refused)
		json_array_append_new(bundle->missing, json_string(message_clean(note.text)));
}

static void add_printed(struct bundle *bundle, const char *name, printer *work, const void *data)
{
	struct bytes output;
	int error = capture(work, data, LOG_DEADLINE_MS, &output);

	bundle_add(bundle, name, output.data, output.size, error);
	free(output.data);
}

void bundle_add_json(struct bundle *bundle, const char *name, const json_t *value)
{
	AUTO_FREE char *text = json_dump_stored(value, JSON_FOR_PEOPLE);

	bundle_add(bundle, name, text, text ? strlen(text) : 0, text ? 0 : -ENOMEM);
}

static void add_vendor_file(void *bundle, const char *path, const char *text, size_t size,
			    int error)
{
	bundle_add(bundle, phrase_of("vendor%s", path).text, text, text ? size : 0, error);
}

/* Where the keys are kept; and a key or a password that was put in the config by mistake. */
static const char *without_secret(char *line)
{
	char *value = strchr(line, '=');
	const char *key = strcasestr(line, "key");

	if (value && value[1] && ((key && key < value) || strpbrk(value, "@?")))
		str_copy(value, strlen(value) + 1, "= ...");
	return line;
}

/* Files that the kernel answers from memory, as "name:line". One that is not there is left out. */
static void write_files(FILE *out, const char *folder, const char *const *names)
{
	for (; *names; names++) {
		char text[SMALL_FILE_MAX], *rest = text;

		if (file_read(PATH("%s/%s", folder, *names), text, sizeof(text)) < 0)
			continue;
		for (char *line; (line = strsep(&rest, "\n")) && (*line || rest);)
			(void)fprintf(out, "%s/%s: %s\n", folder, *names,
				      str_equal(*names, "accelward.conf")
					      ? without_secret(str_clean(line))
					      : str_clean(line));
	}
}

static int write_host(FILE *out, UNUSED const void *unused)
{
	static const char *const dmi[] = { "sys_vendor",     "product_name",
					   "product_serial", "board_name",
					   "bios_vendor",    "bios_version",
					   "bios_date",	     NULL };
	static const char *const proc[] = { "version", "uptime",  "sys/kernel/tainted",
					    "meminfo", "modules", NULL };
	static const char *const etc[] = { "os-release", "accelward.conf", NULL };

	write_files(out, "/sys/class/dmi/id", dmi);
	write_files(out, "/etc", etc);
	write_files(out, "/proc", proc);
	return 0;
}

/* As the daemon last had it from ipmitool, with each sensor's thresholds. */
static int write_bmc(FILE *out, UNUSED const void *unused)
{
	char text[SMALL_FILE_MAX], *rest = text;
	ssize_t size = file_read(PATH(BMC_OUTPUT_PATH), text, sizeof(text));

	for (char *line; size > 0 && (line = strsep(&rest, "\n")) && (*line || rest);)
		(void)fprintf(out, "%s\n", str_clean(line));
	return (int)MIN(size, 0);
}

static void write_function(FILE *out, const char *device)
{
	static const char *const names[] = { "vendor",
					     "device",
					     "subsystem_vendor",
					     "subsystem_device",
					     "revision",
					     "numa_node",
					     "iommu_group/type",
					     "aer_dev_correctable",
					     "aer_dev_nonfatal",
					     "aer_dev_fatal",
					     NULL };

	write_files(out, phrase_of(PCI_DEVICES "/%s", format_bdf(bdf_parse(device)).text).text,
		    names);
}

static int write_pci(FILE *out, const void *status)
{
	const json_t *card;
	size_t i;

	json_array_foreach(json_object_get(status, "cards"), i, card) {
		const json_t *path = json_object_get(card, "path");

		write_function(out, json_text(card, "device"));
		for (size_t j = 0; j < json_array_size(path); j++)
			write_function(out, json_string_value(json_array_get(path, j)) ?: "");
	}
	return 0;
}

static void write_summary(FILE *out, const struct bundle *bundle, const struct doctor *doctor)
{
	const json_t *status = doctor->status.json, *card;
	struct strbuf offset = format_time(bundle->incident, "%z");
	size_t i;

	if (bundle->incident)
		incident_print(out, bundle->incident);
	else
		paragraph_print(out, "", STYLE_PLAIN, _("No incident is on record."));
	/* A zone's name, such as CST, can mean several. */
	if (offset.text[0])
		lines_print(out, "\n" _("The times above are at UTC%s.") "\n", offset.text);
	lines_print(out,
		    "\n== " _("The host when this bundle was made, %s, by accelward %s") "\n\n",
		    format_rfc3339(clock_wall_ms()).text, ACCELWARD_VERSION);
	overview_print(out, status, false);
	json_array_foreach(json_object_get(status, "cards"), i, card) {
		(void)fputc('\n', out);
		card_facts_print(out, card, NULL);
	}
	sentences_print(out, bundle->missing, _("Not in this bundle"), false);
}

static void write_doctor(FILE *out, UNUSED const struct bundle *bundle, const struct doctor *doctor)
{
	doctor_print(out, doctor);
}

typedef void bundle_report(FILE *out, const struct bundle *bundle, const struct doctor *doctor);

static void add_report(struct bundle *bundle, const char *name, bundle_report *report,
		       enum language language, const struct doctor *doctor)
{
	struct bytes text = { 0 };
	FILE *out = open_memstream(&text.data, &text.size);
	int error;

	terminal_forget(language);
	if (out)
		report(out, bundle, doctor);
	terminal_detect();
	error = out && fclose(out) == 0 ? 0 : -ENOMEM;
	bundle_add(bundle, name, text.data, text.size, error);
	free(text.data);
}

static void add_incidents(struct bundle *bundle)
{
	AUTO_JSON json_t *near = json_pack("{s[]}", "incidents");
	const struct history_index *history = bundle->history;

	if (!bundle->incident)
		return;
	for (size_t i = 0; i < history->count; i++)
		if (llabs(history->entries[i].id - field_integer(bundle->incident, "id")) <=
		    NEIGHBOURS)
			json_array_append_new(json_object_get(near, "incidents"),
					      incident_drop_secrets(incident_read(
						      history, &history->entries[i])));
	bundle_add_json(bundle, "incident.json", incident_drop_secrets(bundle->incident));
	bundle_add_json(bundle, "history.json", near);
}

static void add_postmortem(struct bundle *bundle, int64_t wall_ms)
{
	AUTO_JSON json_t *postmortem = postmortem_near(wall_ms);

	if (postmortem)
		bundle_add_json(bundle, "postmortem.json", incident_drop_secrets(postmortem));
}

static void add_card_records(struct bundle *bundle, const struct host_status *status)
{
	AUTO_JSON json_t *records = NULL;
	int error = view_card_records(status, &records);

	if (error)
		bundle_add(bundle, "cards.json", NULL, 0, error);
	else
		bundle_add_json(bundle, "cards.json", records);
}

static void take_versions(void *cards, UNUSED const struct probe *probe,
			  const struct sample *sample)
{
	const struct card_status *card = card_find(cards, sample->device);
	json_t *versions;

	if (!card || sample->type != SAMPLE_VERSIONS)
		return;
	if (!json_object_get(card->json, "versions"))
		json_object_set_new(card->json, "versions", json_object());
	versions = json_object_get(card->json, "versions");
	json_put_text(versions, "serial", sample->versions.serial);
	json_put_text(versions, "driver", sample->versions.driver);
	json_put_text(versions, "firmware", sample->versions.firmware);
	json_put_text(versions, "toolkit", sample->versions.toolkit);
}

int bundle_collect(struct bundle *bundle)
{
	struct doctor *doctor = doctor_run(false);
	int64_t wall_ms = clock_wall_ms();

	if (!doctor)
		return -errno;
	if (!doctor->status.running)
		vendor_survey(&doctor->inspection, take_versions, &doctor->status.cards);
	status_drop_secrets(doctor->status.json);
	(void)rfc3339_parse(json_text(bundle->incident, "time"), &wall_ms);
	add_incidents(bundle);
	add_postmortem(bundle, wall_ms);
	bundle_add_json(bundle, "status.json", doctor->status.json);
	add_card_records(bundle, &doctor->status);
	add_report(bundle, "doctor.txt", write_doctor, LANGUAGE_EN, doctor);
	add_printed(bundle, "host.txt", write_host, NULL);
	add_printed(bundle, "pci.txt", write_pci, doctor->status.json);
	if (file_exists(PATH(BMC_OUTPUT_PATH)))
		add_printed(bundle, "bmc.txt", write_bmc, NULL);
	add_printed(bundle, "kernel-options.txt", write_kernel_options, NULL);
	add_printed(bundle, "logs/dmesg.log", write_kernel_ring, NULL);
	add_printed(bundle, "logs/journal.log", write_journal, &wall_ms);
	if (file_exists(PATH(PRIVATE_LOG_FOLDER)))
		add_printed(bundle, "logs/ascend-driver.log", write_driver_log, &wall_ms);
	vendor_read_files(&doctor->inspection, add_vendor_file, bundle);
	add_report(bundle, "summary.txt", write_summary, LANGUAGE_EN, doctor);
	add_report(bundle, "summary.zh_CN.txt", write_summary, LANGUAGE_ZH_CN, doctor);
	doctor_free(doctor);
	return 0;
}
