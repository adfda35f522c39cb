// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/doctor/doctor.h"

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/loop.h"
#include "output/text/table.h"
#include "watchdog/watchdog.h"

static const char *const result_names[] = {
	[VENDOR_OK] = N_("ok"), [VENDOR_UNKNOWN] = N_("unknown"), [VENDOR_GAP] = N_("gap")
};
static bool wants_cross_check, wants_watchdog_drivers;

static void check_daemon(struct doctor *doctor)
{
	const json_t *status = doctor->status.json;

	if (!doctor->status.running)
		finding_add(doctor, "daemon", VENDOR_GAP,
			    phrase_of(_("%s; if that fails, read journalctl -u accelward"),
				      START_DAEMON)
				    .text,
			    "%s", json_text(status, "problem"));
	else if (!field_is(status, "version", ACCELWARD_VERSION))
		finding_add(doctor, "daemon", VENDOR_GAP, "sudo systemctl restart accelward",
			    _("release %s is running, but %s is installed"),
			    json_text(status, "version"), ACCELWARD_VERSION);
	else if (doctor->status.observes)
		finding_add(doctor, "daemon", VENDOR_GAP,
			    phrase_of(_("when you trust its reports, set mode = contain under "
					"[policy] in %s, then sudo systemctl reload accelward"),
				      CONFIG_PATH)
				    .text,
			    _("running in observe mode: it contains no fault"));
	else
		finding_add(doctor, "daemon", VENDOR_OK, NULL, _("running in %s mode"),
			    json_text(status, "mode"));
}

static void check_config(struct doctor *doctor)
{
	struct config_file file;

	if (config_file_load(NULL, &doctor->config, &file) == 0) {
		finding_add(doctor, "config", VENDOR_OK, NULL, _("the settings are valid"));
	} else {
		config_file_fall_back(&file, &doctor->config);
		if (file.error.line > 0)
			finding_add(doctor, "config", VENDOR_GAP,
				    _("correct that line, then sudo systemctl reload accelward"),
				    CONFIG_PATH ":%d: %s", file.error.line, file.error.reason);
		else
			finding_add(doctor, "config", VENDOR_UNKNOWN,
				    _("check the file with sudo accelwardd --check-config"),
				    CONFIG_PATH ": %s", file.error.reason);
	}
	free(file.text);
}

/* The other areas have checks of their own. */
static void check_gaps(struct doctor *doctor)
{
	const struct card_list *missing = &doctor->status.missing;
	const json_t *item;
	size_t i;

	json_array_foreach(json_object_get(doctor->status.json, "gaps"), i, item)
		if (gap_area_of(item) == GAP_STATE || gap_area_of(item) == GAP_CARDS ||
		    gap_area_of(item) == GAP_LIBRARY || gap_area_of(item) == GAP_SERVER)
			finding_add(doctor, "coverage", VENDOR_GAP, json_text(item, "advice"), "%s",
				    json_text(item, "text"));
	for (i = 0; i < missing->count; i++)
		finding_add_for(doctor, missing->at[i].device, "card", VENDOR_GAP,
				_("switch the host off and on; if the card was taken out on "
				  "purpose, run sudo accelwardctl forget with its address"),
				_("%s is missing"), json_text(missing->at[i].json, "model"));
}

/* A card that is known to be dead is left alone. */
static void list_cards(struct doctor *doctor)
{
	int count = view_places(doctor->places);

	for (int i = 0; i < count; i++) {
		const struct card_status *card =
			card_find(&doctor->status.cards, doctor->places[i].device);

		doctor->cards[i] =
			(struct probe_card){ .place = doctor->places[i], .present = true };
		if (card && card->state < STATE_UNKNOWN)
			doctor->cards[i].state = card->state;
		if (card)
			memcpy(doctor->cards[i].chip_lost, card->chip_lost,
			       sizeof(card->chip_lost));
	}
	doctor->inspection = (struct inspection){ &doctor->config, doctor->cards, count };
}

struct doctor *doctor_run(bool cross_check)
{
	struct doctor *doctor = loop_init() < 0 ? NULL : calloc(1, sizeof(*doctor));

	if (!doctor)
		return NULL;
	doctor->status = view_status();
	list_cards(doctor);
	check_daemon(doctor);
	check_config(doctor);
	doctor_detection(doctor);
	doctor_crash_records(doctor);
	doctor_containers(doctor);
	check_gaps(doctor);
	doctor_cards(doctor);
	doctor_vendors(doctor, cross_check);
	return doctor;
}

void doctor_free(struct doctor *doctor)
{
	status_free(&doctor->status);
	free(doctor->findings);
	free(doctor);
}

void doctor_print(FILE *out, const struct doctor *doctor)
{
	static const struct column columns[] = { { NULL },
						 { NULL, COLUMN_RIGHT },
						 { NULL, COLUMN_WRAP } };
	static const enum style styles[] = {
		[VENDOR_OK] = STYLE_GOOD, [VENDOR_UNKNOWN] = STYLE_WARNING, [VENDOR_GAP] = STYLE_BAD
	};
	struct table table = TABLE(columns);
	size_t counts[ARRAY_SIZE(styles)] = { 0 };

	for (size_t i = 0; i < doctor->finding_count; i++) {
		const struct doctor_finding *finding = &doctor->findings[i];
		struct strbuf device = format_bdf(finding->device);
		bool named = strstr(finding->text.text, device.text);

		counts[finding->result]++;
		table_add_text(&table, finding->check);
		table_add(&table, styles[finding->result], "%s",
			  format_keyword(result_names[finding->result]).text);
		table_add(&table, STYLE_PLAIN, "%s%s%s", named ? "" : device.text,
			  named ? "" : _(": "), finding->text.text);
		/* A run of findings with one fix has it once, at its end. */
		if (!finding->fix.text[0] || (i + 1 < doctor->finding_count &&
					      str_equal(finding[1].fix.text, finding->fix.text)))
			continue;
		table_add_text(&table, " ");
		table_add(&table, STYLE_DIM, _("fix:"));
		table_add(&table, STYLE_BOLD, "%s", finding->fix.text);
	}
	table_flush(&table, out, 0);
	(void)fputc('\n', out);
	paragraph_print(out, "", counts[VENDOR_GAP] ? STYLE_WARNING : STYLE_PLAIN,
			counts[VENDOR_GAP] == 1 ? _("%zu ok, %zu gap, %zu unknown.")
						: _("%zu ok, %zu gaps, %zu unknown."),
			counts[VENDOR_OK], counts[VENDOR_GAP], counts[VENDOR_UNKNOWN]);
}

static int print_watchdog_drivers(bool json)
{
	AUTO_JSON json_t *answer = json_pack("{s[]}", "drivers");
	struct config config = view_config();
	struct drivers drivers = crash_image_drivers(&config);

	for (int i = 0; i < drivers.count; i++)
		if (json)
			json_array_append_new(json_object_get(answer, "drivers"),
					      json_string(drivers.names[i]));
		else
			(void)puts(drivers.names[i]);
	return json ? command_print_json(answer) : EXIT_SUCCESS;
}

static int run(UNUSED char **operands, bool json)
{
	AUTO_JSON json_t *answer = json_pack("{s[]}", "findings");
	struct doctor *doctor;

	if (wants_watchdog_drivers)
		return print_watchdog_drivers(json);
	doctor = doctor_run(wants_cross_check);
	if (!doctor)
		return command_fail(_("cannot run the checks: %s"), strerror(errno));
	for (size_t i = 0; json && i < doctor->finding_count; i++) {
		const struct doctor_finding *finding = &doctor->findings[i];
		json_t *object = json_pack("{ssss}", "check", finding->check, "result",
					   result_names[finding->result]);

		json_put_text(object, "text", finding->text.text);
		json_put_text(object, "fix", finding->fix.text);
		json_put_text(object, "device", format_bdf(finding->device).text);
		json_array_append_new(json_object_get(answer, "findings"), object);
	}
	if (!json)
		doctor_print(stdout, doctor);
	doctor_free(doctor);
	return json ? command_print_json(answer) : EXIT_SUCCESS;
}

const struct command doctor_command = {
	.name = "doctor",
	.arguments = "[--cross-check] [--watchdog-drivers] [--json]",
	.summary = _("Check that this host can catch a fault, and print the fix for each gap"),
	.help = _(
		"Changes nothing, and works with the daemon stopped. Some checks need root. Exits\n"
		"0 whatever it finds.\n\n"
		"Options:\n"
		"  --cross-check       also run npu-smi or hy-smi once, and compare its readings\n"
		"  --watchdog-drivers  only name the modules that the crash kernel should load\n"
		"  --json              print JSON\n\n"
		"Examples:\n") "  sudo accelwardctl doctor\n"
			       "  sudo accelwardctl doctor --cross-check\n"
			       "  sudo accelwardctl doctor --json | jq '.findings[] | "
			       "select(.result == "
			       "\"gap\")'\n",
	.flags = { { "cross-check", .set = &wants_cross_check },
		   { "watchdog-drivers", .set = &wants_watchdog_drivers } },
	.run = run,
};
