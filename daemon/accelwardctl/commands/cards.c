// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl cards */
#include <strings.h>

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "output/text/text.h"
#include "store/store.h"

/* The first at an address is the one that is there, or was last. */
static json_t *record_at(const json_t *records, bdf_t device)
{
	for (size_t i = 0; i < json_array_size(records); i++)
		if (field_device(json_array_get(records, i)) == device)
			return json_array_get(records, i);
	return NULL;
}

/* Prints an error and returns NULL if there is none. */
static json_t *pick(const json_t *records, const struct card_list *cards, const char *name)
{
	const struct card_status *card;
	json_t *record;
	size_t i;

	json_array_foreach(records, i, record)
		if (*name && strcasecmp(json_text(record, "serial"), name) == 0)
			return record;
	record = record_at(records, bdf_parse(name));
	if (record)
		return record;
	card = card_pick(cards, name);
	record = card ? record_at(records, card->device) : NULL;
	if (!record)
		command_fail(_("\"%s\" has no record; accelwardctl cards lists the serial numbers"),
			     name);
	return record;
}

static void print_list(const json_t *records)
{
	if (json_array_size(records) == 0) {
		paragraph_print(stdout, "", STYLE_PLAIN, _("No card is on record."));
		return;
	}
	card_records_print(stdout, records);
	if (terminal()->columns)
		lines_print(stdout,
			    "\n" _("For one card's record: accelwardctl cards SERIAL") "\n");
}

static int run(char **operands, bool json)
{
	AUTO_STATUS struct host_status status = view_status();
	AUTO_JSON json_t *answer = NULL;
	int error = view_card_records(&status, &answer);
	const json_t *records = json_object_get(answer, "cards");
	json_t *record = NULL;

	if (error)
		return command_fail(_("cannot read %s: %s"), PATH(CARD_RECORDS_PATH),
				    error == -EBADMSG  ? _("it is damaged")
				    : error == -EPROTO ? _("a later release wrote it")
						       : strerror(-error));
	if (operands[0] && !(record = pick(records, &status.cards, operands[0])))
		return EXIT_ERROR;
	if (record)
		json_object_set_new(answer, "cards", json_pack("[O]", record));
	if (json)
		return command_print_json(answer);
	if (record)
		card_record_print(stdout, record);
	else
		print_list(records);
	if (!status.running)
		command_fail(_("warning: nothing new is recorded: %s"),
			     json_text(status.json, "problem"));
	return EXIT_SUCCESS;
}

const struct command cards_command = {
	.name = "cards",
	.arguments = "[--json] [CARD|SERIAL]",
	.summary = _("Show each card's failures, resets and soaks, and where it sat"),
	.help = _("Lists every card that the host has had, by serial number. With a CARD or a\n"
		  "SERIAL, shows that card's record, and whether its fault seems to follow the\n"
		  "card, to stay with the slot, or to come with a job.\n\n"
		  "Options:\n"
		  "  --json  print JSON\n\n"
		  "Examples:\n") "  accelwardctl cards\n"
				 "  accelwardctl cards npu6\n"
				 "  accelwardctl cards 2106030728\n",
	.most_operands = 1,
	.run = run,
};
