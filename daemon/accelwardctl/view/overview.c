// SPDX-License-Identifier: GPL-2.0-only

#include "accelwardctl/view/view.h"
#include "model/server_state.h"
#include "output/text/text.h"

#define OTHERS_SHOWN 8
#define ABOUT_WIDTH 12 /* a card's address */

static void print_absence(FILE *out, const json_t *status)
{
	paragraph_print(out, "", STYLE_BAD, _("Not watching: %s."), json_text(status, "problem"));
	paragraph_print(
		out, "", STYLE_PLAIN,
		module_is_loaded()
			? _("The states below are the module's; by itself it raises no alert "
			    "and ends no job. Start it with: %s")
			: _("The module is not loaded either, so a fault would go unseen. Start it "
			    "with: %s"),
		START_DAEMON);
}

static size_t count_cards(const json_t *cards, const char *state)
{
	size_t count = 0;

	for (size_t i = 0; i < json_array_size(cards); i++)
		count += state ? field_is(json_array_get(cards, i), "state", state)
			       : field_is_true(json_array_get(cards, i), "fenced");
	return count;
}

void maintenance_print(FILE *out, const json_t *window)
{
	const char *reason = json_text(window, "reason");
	const char *device = json_text(window, "device");
	struct phrase why = *reason ? phrase_of(_(" (%s)"), reason) : (struct phrase){ "" };

	if (*device)
		paragraph_print(
			out, "", STYLE_WARNING,
			_("%s is in maintenance until %.19sZ%s: it is not read, acted on or "
			  "offered to jobs. To end it: accelwardctl maintenance off %s"),
			device, json_text(window, "until"), why.text, device);
	else
		paragraph_print(out, "", STYLE_WARNING,
				_("Maintenance is on until %.19sZ%s: no action is taken, and no "
				  "readings. To end it: accelwardctl maintenance off"),
				json_text(window, "until"), why.text);
}

void card_maintenance_print(FILE *out, const json_t *windows)
{
	for (size_t i = 0; i < json_array_size(windows); i++)
		maintenance_print(out, json_array_get(windows, i));
}

static void add_host_troubles(struct phrase *counts, enum style *style, const json_t *status)
{
	static const struct {
		const char *list, *of_one, *of_others;
		enum style style;
	} troubles[] = {
		{ "missing_cards", _("%zu card missing"), _("%zu cards missing"), STYLE_BAD },
		{ "stuck_cpus", _("%zu CPU stuck"), _("%zu CPUs stuck"), STYLE_BAD },
		{ "stuck_jobs", _("%zu job stuck"), _("%zu jobs stuck"), STYLE_WARNING },
		{ "gaps", _("%zu gap in the watch"), _("%zu gaps in the watch"), STYLE_WARNING }
	};

	for (size_t i = 0; i < ARRAY_SIZE(troubles); i++) {
		size_t count = json_array_size(json_object_get(status, troubles[i].list));

		if (count == 0)
			continue;
		STR_ADD(counts->text, "%s%s", counts->text[0] ? _("; ") : "",
			format_number_of(count, troubles[i].of_one, troubles[i].of_others).text);
		*style = MAX(*style, troubles[i].style);
	}
	if (field_integer(status, "life_failing_seconds") > 0) {
		STR_ADD(counts->text, "%s%s", counts->text[0] ? _("; ") : "",
			_("the host fails its test of life"));
		*style = STYLE_BAD;
	}
}

static void print_headline(FILE *out, const json_t *status)
{
	static const char *const of_state[] = {
		[AW_STATE_OK] = _("%zu ok"),
		[AW_STATE_DEGRADED] = _("%zu degraded"),
		[AW_STATE_RECOVERING] = _("%zu recovering"),
		[AW_STATE_GONE] = _("%zu gone"),
		[AW_STATE_FAILED] = _("%zu failed"),
		[AW_STATE_LOST] = _("%zu lost"),
	};
	const json_t *cards = json_object_get(status, "cards");
	size_t fenced = count_cards(cards, NULL);
	struct phrase counts = { "" };
	enum style style = fenced ? STYLE_WARNING : STYLE_GOOD;

	if (!field_is_true(status, "running")) {
		print_absence(out, status);
		return;
	}
	for (int state = AW_STATE_LOST; state >= AW_STATE_OK; state--) {
		size_t count = count_cards(cards, state_name(state));

		if (count == 0)
			continue;
		phrase_add(&counts, "%s",
			   format_number_of(count, of_state[state], of_state[state]).text);
		style = MAX(style, state_style(state));
	}
	if (fenced)
		STR_ADD(counts.text, _("; %zu fenced"), fenced);
	add_host_troubles(&counts, &style, status);
	if (json_array_size(cards) == 0 && !json_object_get(status, "cards_expected"))
		paragraph_print(out, "", STYLE_WARNING,
				_("No Ascend 310P or Hygon DCU card was found. If lspci shows one, "
				  "add its id under [cards] in %s."),
				CONFIG_PATH);
	else
		paragraph_print(
			out, "", style,
			field_is(status, "mode", "observe")
				? _("%s: %s. Mode: %s, so faults are reported and not contained.")
				: _("%s: %s. Mode: %s."),
			format_number_of(json_array_size(cards), _("%zu card"), _("%zu cards"))
				.text,
			counts.text, json_text(status, "mode"));
	if (json_object_get(status, "maintenance"))
		maintenance_print(out, json_object_get(status, "maintenance"));
	card_maintenance_print(out, json_object_get(status, "card_maintenance"));
}

static struct phrase errors_of(const json_t *card)
{
	static const struct {
		bool is_counter;
		const char *key, *of_one, *of_others;
	} kinds[] = {
		{ true, "aer_fatal", _("%zu fatal PCIe error"), _("%zu fatal PCIe errors") },
		{ true, "aer_nonfatal", _("%zu non-fatal PCIe error"),
		  _("%zu non-fatal PCIe errors") },
		{ true, "aer_correctable", _("%zu correctable PCIe error"),
		  _("%zu correctable PCIe errors") },
		{ true, "iommu_faults", _("%zu IOMMU fault"), _("%zu IOMMU faults") },
		{ false, "ecc_uncorrected", _("%zu uncorrected ECC error"),
		  _("%zu uncorrected ECC errors") },
		{ false, "ecc_corrected", _("%zu corrected ECC error"),
		  _("%zu corrected ECC errors") },
		{ false, "link_errors_recent", _("%zu link error in the last five minutes"),
		  _("%zu link errors in the last five minutes") },
		{ false, "resets", _("%zu recent reset"), _("%zu recent resets") },
	};
	const json_t *counters = json_object_get(card, "counters");
	struct phrase errors = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		long long count =
			field_integer(kinds[i].is_counter ? counters : card, kinds[i].key);

		if (count > 0)
			phrase_add(
				&errors, "%s",
				format_number_of((size_t)count, kinds[i].of_one, kinds[i].of_others)
					.text);
	}
	return errors;
}

struct remarks {
	FILE *out;
	bool any;
};

PRINTF(4, 5)
static void remark(struct remarks *remarks, const char *about, enum style style, const char *format,
		   ...)
{
	char text[1024];

	FORMAT_ARGUMENTS(text, format);
	if (!remarks->any)
		(void)fputc('\n', remarks->out);
	remarks->any = true;
	paragraph_print(
		remarks->out,
		phrase_of("%s%*s  ", about, MAX(ABOUT_WIDTH - text_width(about), 0), "").text,
		style, "%s", text);
}

static void remark_on_repair(struct remarks *remarks, const json_t *card)
{
	static const char *const phrases[][2] = {
		{ "survey", _("about to be reset") },
		{ "budget", _("about to be reset") },
		{ "check", _("was reset; checking its health") },
		{ "idle", _("can be reset once it is idle") },
		{ "vendor", _("left to the vendor's agent") },
		{ "operator", _("cannot be reset") },
		{ "reboot", _("needs a reboot of the host") },
		{ "power_cycle", _("only a power cycle can help") },
		{ "repair", _("needs repair or replacing") },
	};
	const json_t *repair = json_object_get(card, "recovery");
	const char *device = json_text(card, "device");
	struct phrase text = { "" };

	if (field_is(repair, "step", "reset"))
		STR_SET(text.text, _("being reset"));
	if (field_is(repair, "needs", "reset"))
		STR_ADD(text.text, _("can be reset with accelwardctl reset %s"), device);
	for (size_t i = 0; i < ARRAY_SIZE(phrases); i++)
		if (field_is(repair, "step", phrases[i][0]) ||
		    field_is(repair, "needs", phrases[i][0]))
			STR_SET(text.text, phrases[i][1]);
	if (text.text[0] && *json_text(repair, "why"))
		STR_ADD(text.text, _(": %s"), json_text(repair, "why"));
	if (text.text[0])
		remark(remarks, device, STYLE_WARNING, "%s", text.text);
}

static void remark_on_pauses(struct remarks *remarks, const json_t *card)
{
	const json_t *holders = json_object_get(card, "holders");
	struct phrase pids = { "" };

	for (size_t i = 0; i < json_array_size(holders); i++)
		if (field_is_true(json_array_get(holders, i), "paused"))
			phrase_add_field(&pids, "pid %s", json_array_get(holders, i), "pid");
	if (pids.text[0])
		remark(remarks, json_text(card, "device"), STYLE_WARNING,
		       _("paused to let a card cool: %s"), pids.text);
}

static void remark_on_fence(struct remarks *remarks, const json_t *card)
{
	const json_t *own = json_object_get(card, "operator_fence");
	struct phrase text = { "" };

	if (own && !field_is(card, "state", "ok"))
		STR_ADD(text.text, _("also fenced by an operator (incident %lld)"),
			field_integer(own, "incident"));
	if (*json_text(card, "fence_remark"))
		STR_ADD(text.text,
			field_is_true(card, "fenced") ? "%s" _("fence: %s")
						      : "%s" _("not fenced: %s"),
			text.text[0] ? _("; ") : "", json_text(card, "fence_remark"));
	if (text.text[0])
		remark(remarks, json_text(card, "device"), STYLE_WARNING, "%s", text.text);
}

static void remark_on_clocks(struct remarks *remarks, const json_t *card)
{
	const json_t *chip;
	size_t i;

	json_array_foreach(json_object_get(card, "chips"), i, chip)
		if (field_is_true(chip, "slowed_by_heat"))
			remark(remarks, json_text(card, "device"), STYLE_WARNING, _("%s: %s"),
			       *json_text(chip, "name") ? json_text(chip, "name") : _("the chip"),
			       chip_clock_phrase(chip).text);
}

static void remark_on_card(struct remarks *remarks, const json_t *card)
{
	const char *device = json_text(card, "device"), *state = json_text(card, "state");
	struct phrase errors = errors_of(card), text = { "" };
	enum style style = MAX(state_style(state_of_name(state)), STYLE_WARNING);

	if (*json_text(card, "reason") && str_equal(state, "ok"))
		phrase_add(&text, "%s", json_text(card, "reason"));
	else if (*json_text(card, "reason"))
		phrase_add(&text, _("%s: %s"), format_keyword(state).text,
			   json_text(card, "reason"));
	if (field_integer(card, "incident") > 0)
		STR_ADD(text.text, _("%s. Next: accelwardctl explain %lld"),
			text.text[0] ? "" : format_keyword(state).text,
			field_integer(card, "incident"));
	if (text.text[0])
		remark(remarks, device, style, "%s", text.text);
	else if (field_is_true(card, "fenced"))
		remark(remarks, device, STYLE_WARNING,
		       _("fenced, so no job can use it; accelwardctl clear lifts that"));
	remark_on_fence(remarks, card);
	remark_on_repair(remarks, card);
	remark_on_pauses(remarks, card);
	remark_on_clocks(remarks, card);
	if (field_is_true(card, "assigned") || field_is(card, "driver", "vfio-pci"))
		remark(remarks, device, STYLE_PLAIN, _("assigned to a VM, so it is only observed"));
	else if (field_is_true(card, "present") && !*json_text(card, "driver"))
		remark(remarks, device, STYLE_WARNING, _("no driver is bound"));
	if (errors.text[0])
		remark(remarks, device, STYLE_PLAIN, "%s", errors.text);
}

/* The gap of a server whose state is unknown gives the reason. */
static void remark_on_server(struct remarks *remarks, const json_t *server)
{
	bool stuck = field_is(server, "state", server_state_name(SERVER_STATE_STUCK));
	struct phrase text = phrase_of(_("%s is %s"), json_text(server, "url"),
				       field_keyword(server, "state").text);

	if (*json_text(server, "reason") &&
	    !field_is(server, "state", server_state_name(SERVER_STATE_UNKNOWN)))
		STR_ADD(text.text, _(": %s"), json_text(server, "reason"));
	if (field_integer(server, "incident") > 0)
		STR_ADD(text.text, _("%s. Next: accelwardctl explain %lld"), "",
			field_integer(server, "incident"));
	remark(remarks, format_keyword(gap_area_name(GAP_SERVER)).text,
	       stuck ? STYLE_WARNING : STYLE_PLAIN, "%s", text.text);
}

static void remark_on_host(struct remarks *remarks, const json_t *status)
{
	const json_t *item;
	size_t i;

	json_array_foreach(json_object_get(status, "missing_cards"), i, item)
		remark(remarks, json_text(item, "device"), STYLE_BAD,
		       _("missing: this %s is no longer on the bus. If it was taken out on "
			 "purpose: accelwardctl forget %s"),
		       json_text(item, "model"), json_text(item, "device"));
	json_array_foreach(json_object_get(status, "stuck_cpus"), i, item)
		remark(remarks, _("host"), STYLE_BAD,
		       _("%s is stuck. Next: accelwardctl explain %lld"), format_cpu(item).text,
		       field_integer(item, "incident"));
	json_array_foreach(json_object_get(status, "stuck_jobs"), i, item)
		remark(remarks, *json_text(item, "device") ? json_text(item, "device") : _("host"),
		       STYLE_WARNING,
		       _("pid %lld says that it is stuck. Next: accelwardctl explain %lld"),
		       field_integer(item, "pid"), field_integer(item, "incident"));
	json_array_foreach(json_object_get(status, "servers"), i, item)
		remark_on_server(remarks, item);
	json_array_foreach(json_object_get(status, "gaps"), i, item)
		if (!*json_text(item, "device"))
			remark(remarks, field_keyword(item, "area").text, STYLE_WARNING,
			       _("%s. %s %s"), json_text(item, "text"), json_text(item, "detail"),
			       json_text(item, "advice"));
}

static void remark_on_bmc(struct remarks *remarks, const json_t *bmc)
{
	struct bmc_readings readings = bmc_decode(bmc);
	struct bmc_phrase text = bmc_readings_phrase(&readings);
	const struct bmc_phrase faults[] = { failed_supplies_phrase(&readings),
					     failed_fans_phrase(&readings.fans) };
	int64_t age_ms = MIN(field_integer(bmc, "age"), INT32_MAX) * SECOND_MS;

	if (text.text[0] && age_ms >= MINUTE_MS)
		STR_ADD(text.text, _(" (%s earlier)"), format_duration(age_ms).text);
	if (text.text[0])
		remark(remarks, "BMC", age_ms > BMC_LIFETIME_MS ? STYLE_DIM : STYLE_PLAIN, "%s",
		       text.text);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		if (faults[i].text[0])
			remark(remarks, "BMC", STYLE_WARNING, "%s", faults[i].text);
}

void overview_print(FILE *out, const json_t *status, bool trends)
{
	struct remarks remarks = { out, false };
	const json_t *item;
	size_t i;

	print_headline(out, status);
	cards_print(out, status, trends);
	json_array_foreach(json_object_get(status, "cards"), i, item)
		remark_on_card(&remarks, item);
	remark_on_host(&remarks, status);
	remark_on_bmc(&remarks, json_object_get(status, "bmc"));
	json_array_foreach(json_object_get(status, "probes"), i, item) {
		struct phrase text = probe_trouble(item);

		if (text.text[0])
			remark(&remarks,
			       json_text(item, *json_text(item, "device") ? "device" : "vendor"),
			       STYLE_WARNING, "%s", text.text);
	}
}

/* A process is listed once for each vendor's driver. */
static bool is_repeat(const json_t *processes, size_t index)
{
	const json_t *process = json_array_get(processes, index);

	while (index-- > 0) {
		const json_t *other = json_array_get(processes, index);

		if (field_integer(other, "pid") == field_integer(process, "pid") &&
		    field_is_true(other, "unattributed") == field_is_true(process, "unattributed"))
			return true;
	}
	return false;
}

static void print_others(FILE *out, const json_t *processes, bool unattributed, const char *meaning)
{
	struct phrase list = { "" };
	const json_t *process;
	size_t i, count = 0;

	json_array_foreach(processes, i, process)
		if (field_is_true(process, "unattributed") == unattributed &&
		    !is_repeat(processes, i) && ++count <= OTHERS_SHOWN)
			phrase_add(&list, _("%s (pid %lld)"),
				   *json_text(process, "comm") ? json_text(process, "comm")
							       : _("a process"),
				   field_integer(process, "pid"));
	if (count > OTHERS_SHOWN)
		STR_ADD(list.text, _(" and %zu more"), count - OTHERS_SHOWN);
	if (count > 0)
		paragraph_print(out, "  ", unattributed ? STYLE_WARNING : STYLE_PLAIN, _("%s: %s."),
				meaning, list.text);
}

void users_print(FILE *out, const json_t *status, unsigned int view)
{
	const json_t *cards = json_object_get(status, "cards");
	const json_t *memory = json_object_get(json_object_get(status, "coverage"), "memory");
	AUTO_JSON json_t *holders = json_array();

	if (json_array_size(cards) == 0)
		return;
	for (size_t i = 0; i < json_array_size(cards); i++)
		json_array_extend(holders, json_object_get(json_array_get(cards, i), "holders"));
	heading_print(out, field_is_true(status, "running") || json_array_size(holders) == 0
				   ? _("Holders")
				   : _("Holders when the daemon last wrote"));
	holders_print(out, holders, view | HOLDERS_CARD, 2);
	if (json_array_size(holders) == 0 && field_is(memory, "state", "full"))
		paragraph_print(out, "  ", STYLE_PLAIN, _("No process holds device memory."));
	else if (json_array_size(holders) == 0)
		paragraph_print(out, "  ", STYLE_PLAIN, _("%s: %s."),
				field_is(memory, "state", "partial") ? _("None that can be seen")
								     : _("Unknown"),
				json_text(memory, "reason"));
	print_others(out, json_object_get(status, "processes"), true, _("Memory unknown"));
	print_others(out, json_object_get(status, "processes"), false, _("Driver open, no memory"));
}

void recent_print(FILE *out, const json_t *incidents)
{
	if (json_array_size(incidents) == 0)
		return;
	heading_print(out, _("Latest incidents"));
	incident_list_print(out, incidents, 2);
}
