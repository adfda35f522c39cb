// SPDX-License-Identifier: GPL-2.0-only
/* Checks of the cards, and of what their vendors' software tells of them. */
#include <errno.h>

#include "accelwardctl/capture.h"
#include "accelwardctl/doctor/doctor.h"
#include "accelwardctl/view/view.h"
#include "host/pci/config_space.h"
#include "output/text/field.h"

static void check_state(struct doctor *doctor, const json_t *card)
{
	const char *state = json_text(card, "state"), *model = json_text(card, "model");
	struct phrase fix = { "accelwardctl explain " };
	struct phrase clear = { "sudo accelwardctl clear " };
	json_t *finding;

	STR_ADD(clear.text, "%s", json_text(card, "device"));
	STR_ADD(fix.text, "%s", format_field(card, "incident").text);
	if (*state && !str_equal(state, "ok"))
		finding = finding_add(doctor, "card", VENDOR_GAP, str_trim(fix.text), "%s is %s",
				      model, state);
	else if (field_is_true(card, "fenced"))
		finding =
			finding_add(doctor, "card", VENDOR_GAP, clear.text, "%s is fenced", model);
	else if (!*json_text(card, "driver"))
		finding = finding_add(doctor, "card", VENDOR_GAP,
				      "install or load the vendor's driver",
				      "%s has no driver bound", model);
	else
		finding = finding_add(doctor, "card", VENDOR_OK, NULL, "%s is bound to %s", model,
				      json_text(card, "driver"));
	json_put_text(finding, "device", json_text(card, "device"));
}

struct link_question {
	const struct card_place *place;
	bool ask_card, check_slot;
};

static int read_link(FILE *out, const void *data)
{
	const struct link_question *question = data;
	struct link link = pci_link(question->place, question->ask_card, question->check_slot);

	return fwrite(&link, sizeof(link), 1, out) == 1 ? 0 : -EIO;
}

static struct link link_of(const struct doctor *doctor, const struct card_place *place)
{
	const json_t *card =
		card_at(json_object_get(doctor->status, "cards"), format_bdf(place->device).text);
	const json_t *known = json_object_get(card, "link");
	const struct link_question question = { place, pci_may_ask_card(doctor->config.poll_card),
						doctor->config.check_slot };
	struct link link = { 0 };
	struct bytes answer;

	if (known && field_is_true(doctor->status, "running"))
		return (struct link){
			bdf_parse(json_text(known, "port")), (int)field_integer(known, "width"),
			(int)field_integer(known, "width_max"),
			(int)(10 * json_number_value(json_object_get(known, "speed"))),
			(int)(10 * json_number_value(json_object_get(known, "speed_max")))
		};
	if (capture(read_link, &question, doctor->config.helper_deadline_ms, &answer) == 0 &&
	    answer.size == sizeof(link))
		memcpy(&link, answer.data, sizeof(link));
	free(answer.data);
	return link;
}

static void check_link(struct doctor *doctor, const struct card_place *place)
{
	static const char reseat[] = "with the power off, reseat the card and its riser; check the "
				     "slot's lanes and speed in the BIOS";
	struct link link = link_of(doctor, place);
	struct strbuf port = format_bdf(link.port);
	json_t *finding;

	if (link.width == 0)
		finding = finding_add(doctor, "link", VENDOR_UNKNOWN,
				      geteuid() ? "run doctor as root" : NULL,
				      "its width cannot be read");
	else if (link.width < link.width_max)
		finding = finding_add(doctor, "link", VENDOR_GAP, reseat,
				      "x%d at port %s, where both ends can do x%d", link.width,
				      port.text, link.width_max);
	else if (link.width_max > 0 && link.speed < link.speed_max)
		finding = finding_add(
			doctor, "link", VENDOR_UNKNOWN,
			"look again under load, and reseat the card if it stays slow",
			"x%d at %g of %g GT/s at port %s, which an idle card may do to save power",
			link.width, link.speed / 10.0, link.speed_max / 10.0, port.text);
	else if (link.width_max == 0)
		finding = finding_add(
			doctor, "link", VENDOR_UNKNOWN,
			"while the card is healthy, compare LnkCap with LnkSta in sudo lspci -vv",
			"x%d at %g GT/s; with poll_card off, the card is not asked what it can do",
			link.width, link.speed / 10.0);
	else
		finding = finding_add(doctor, "link", VENDOR_OK, NULL, "x%d at %g GT/s", link.width,
				      link.speed / 10.0);
	json_put_text(finding, "device", format_bdf(place->device).text);
}

void doctor_cards(struct doctor *doctor)
{
	const json_t *cards = json_object_get(doctor->status, "cards");

	if (json_array_size(cards) == 0)
		finding_add(
			doctor, "card", VENDOR_GAP,
			"if lspci -nn shows one, add its id to ids under [cards] in " CONFIG_PATH,
			"no Ascend 310P or Hygon DCU card was found");
	for (size_t i = 0; i < json_array_size(cards); i++)
		check_state(doctor, json_array_get(cards, i));
	for (int i = 0; i < doctor->inspection.card_count; i++)
		if (doctor->cards[i].state != AW_STATE_LOST &&
		    doctor->cards[i].state != AW_STATE_RECOVERING)
			check_link(doctor, &doctor->places[i]);
}

static void add_vendor_finding(void *doctor, const struct vendor_finding *found)
{
	json_put_text(
		finding_add(doctor, found->check, found->result, found->fix, "%s", found->text),
		"device", format_bdf(found->device).text);
}

/* The daemon's readers and ours run the same code, and so mostly find the same. */
static void add_probe_gap(struct doctor *doctor, const json_t *probe, const char *text,
			  const char *fix)
{
	const json_t *finding;
	size_t i;

	json_array_foreach(doctor->findings, i, finding)
		if (!field_is(finding, "result", "ok") &&
		    strstr(json_text(finding, "text"), text) &&
		    (!*json_text(probe, "device") || !*json_text(finding, "device") ||
		     field_is(finding, "device", json_text(probe, "device"))))
			return;
	json_put_text(finding_add(doctor, "reader", VENDOR_GAP, fix, "%s", text), "device",
		      json_text(probe, "device"));
}

static void check_probe(struct doctor *doctor, const json_t *probe)
{
	const json_t *gaps = json_object_get(probe, "gaps");
	struct phrase trouble = probe_trouble(probe);

	if (trouble.text[0])
		add_probe_gap(doctor, probe, trouble.text,
			      "the vendor's driver may be in trouble: look for its lines in dmesg, "
			      "and at accelwardctl incidents");
	for (size_t i = 0; i < json_array_size(gaps); i++)
		add_probe_gap(doctor, probe, json_string_value(json_array_get(gaps, i)) ?: "",
			      "update the vendor's driver; if this stays, report it to accelward "
			      "with the archive from accelwardctl bundle");
}

void doctor_vendors(struct doctor *doctor, bool cross_check)
{
	const json_t *probes = json_object_get(doctor->status, "probes");

	vendor_inspect(&doctor->inspection, add_vendor_finding, doctor);
	for (size_t i = 0; i < json_array_size(probes); i++)
		check_probe(doctor, json_array_get(probes, i));
	if (cross_check)
		vendor_cross_check(&doctor->inspection, add_vendor_finding, doctor);
}
