// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/doctor/doctor.h"

#include "accelwardctl/view/view.h"
#include "base/loop.h"
#include "config/config.h"
#include "output/text/field.h"
#include "output/text/table.h"

static void check_daemon(struct doctor *doctor)
{
	const json_t *status = doctor->status;

	if (!field_is_true(status, "running"))
		finding_add(doctor, "daemon", VENDOR_GAP,
			    START_DAEMON "; if that fails, read journalctl -u accelward", "%s",
			    json_text(status, "problem"));
	else if (!field_is(status, "version", ACCELWARD_VERSION))
		finding_add(doctor, "daemon", VENDOR_GAP, "sudo systemctl restart accelward",
			    "release %s is running, but %s is installed",
			    json_text(status, "version"), ACCELWARD_VERSION);
	else if (field_is(status, "mode", "observe"))
		finding_add(doctor, "daemon", VENDOR_GAP,
			    "when you trust its reports, set mode = contain under [policy] "
			    "in " CONFIG_PATH ", then sudo systemctl reload accelward",
			    "running in observe mode: it contains no fault");
	else
		finding_add(doctor, "daemon", VENDOR_OK, NULL, "running in %s mode",
			    json_text(status, "mode"));
}

static void check_config(struct doctor *doctor)
{
	struct config_file file;

	if (config_file_load(NULL, &doctor->config, &file) == 0) {
		finding_add(doctor, "config", VENDOR_OK, NULL, "the settings are valid");
	} else {
		config_file_fall_back(&file, &doctor->config);
		if (file.error.line > 0)
			finding_add(doctor, "config", VENDOR_GAP,
				    "correct that line, then sudo systemctl reload accelward",
				    CONFIG_PATH ":%d: %s", file.error.line, file.error.reason);
		else
			finding_add(doctor, "config", VENDOR_UNKNOWN,
				    "check the file with sudo accelwardd --check-config",
				    CONFIG_PATH ": %s", file.error.reason);
	}
	free(file.text);
}

/* The other areas have checks of their own. */
static void check_gaps(struct doctor *doctor)
{
	const json_t *item;
	size_t i;

	json_array_foreach(json_object_get(doctor->status, "gaps"), i, item)
		if (field_is(item, "area", gap_area_name(GAP_STATE)) ||
		    field_is(item, "area", gap_area_name(GAP_CARDS)))
			finding_add(doctor, "coverage", VENDOR_GAP, json_text(item, "advice"), "%s",
				    json_text(item, "text"));
	json_array_foreach(json_object_get(doctor->status, "missing_cards"), i, item)
		json_put_text(
			finding_add(doctor, "card", VENDOR_GAP,
				    "switch the host off and on; if the card was taken out on "
				    "purpose, run sudo accelwardctl forget with its address",
				    "%s is missing", json_text(item, "model")),
			"device", json_text(item, "device"));
}

/* A card that is known to be dead is left alone. */
static void list_cards(struct doctor *doctor)
{
	int count = view_places(doctor->places);

	for (int i = 0; i < count; i++) {
		const json_t *card = card_at(json_object_get(doctor->status, "cards"),
					     format_bdf(doctor->places[i].device).text);

		doctor->cards[i] =
			(struct probe_card){ .place = doctor->places[i], .present = true };
		for (enum aw_state state = AW_STATE_OK; state <= AW_STATE_LOST; state++)
			if (field_is(card, "state", state_name(state)))
				doctor->cards[i].state = state;
		for (size_t chip = 0; chip < CHIPS_MAX; chip++)
			doctor->cards[i].chip_lost[chip] = field_is_true(
				json_array_get(json_object_get(card, "chips"), chip), "lost");
	}
	doctor->inspection = (struct inspection){ &doctor->config, doctor->cards, count };
}

struct doctor *doctor_run(bool cross_check)
{
	struct doctor *doctor = loop_init() < 0 ? NULL : calloc(1, sizeof(*doctor));

	if (!doctor)
		return NULL;
	doctor->status = view_status();
	doctor->findings = json_array();
	list_cards(doctor);
	check_daemon(doctor);
	check_config(doctor);
	doctor_detection(doctor);
	doctor_crash_records(doctor);
	check_gaps(doctor);
	doctor_cards(doctor);
	doctor_vendors(doctor, cross_check);
	return doctor;
}

void doctor_free(struct doctor *doctor)
{
	json_decref(doctor->status);
	json_decref(doctor->findings);
	free(doctor);
}

void doctor_print(FILE *out, const struct doctor *doctor)
{
	static const struct column columns[] = { { NULL },
						 { NULL, COLUMN_RIGHT },
						 { NULL, COLUMN_WRAP } };
	struct table table = TABLE(columns);
	size_t i, gaps = 0, unknown = 0;
	const json_t *finding;

	json_array_foreach(doctor->findings, i, finding) {
		const char *device = json_text(finding, "device"),
			   *text = json_text(finding, "text");
		bool gap = field_is(finding, "result", "gap"),
		     ok = field_is(finding, "result", "ok");
		bool named = strstr(text, device);

		gaps += gap;
		unknown += !gap && !ok;
		table_add_text(&table, json_text(finding, "check"));
		table_add(&table,
			  ok	? STYLE_GOOD
			  : gap ? STYLE_BAD
				: STYLE_WARNING,
			  "%s", json_text(finding, "result"));
		table_add(&table, STYLE_PLAIN, "%s%s%s", named ? "" : device, named ? "" : ": ",
			  text);
		/* A run of findings with one fix has it once, at its end. */
		if (!*json_text(finding, "fix") || field_is(json_array_get(doctor->findings, i + 1),
							    "fix", json_text(finding, "fix")))
			continue;
		table_add_text(&table, " ");
		table_add(&table, STYLE_DIM, "fix:");
		table_add(&table, STYLE_BOLD, "%s", json_text(finding, "fix"));
	}
	table_flush(&table, out, 0);
	(void)fputc('\n', out);
	paragraph_print(out, "", gaps ? STYLE_WARNING : STYLE_PLAIN, "%zu ok, %s, %zu unknown.",
			i - gaps - unknown, format_plural(gaps, "gap").text, unknown);
}
