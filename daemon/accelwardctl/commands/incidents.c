// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl incidents */
#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "output/text/field.h"
#include "output/text/text.h"

/* A card that has left the host is still known to the history. */
static int keep_card(json_t *incidents, json_t *cards, const char *name)
{
	const json_t *card;

	for (size_t i = json_array_size(incidents); i-- > 0;) {
		const char *device = json_text(json_array_get(incidents, i), "device");

		if (*device && !card_at(cards, device))
			json_array_append_new(cards, json_pack("{ss}", "device", device));
	}
	card = card_pick(cards, name);
	if (!card)
		return EXIT_ERROR;
	for (size_t i = json_array_size(incidents); i-- > 0;)
		if (!incident_concerns(json_array_get(incidents, i), json_text(card, "device")))
			json_array_remove(incidents, i);
	return EXIT_SUCCESS;
}

static void print_list(const json_t *incidents, const json_t *status, const char *card)
{
	size_t count = json_array_size(incidents);

	incident_list_print(stdout, incidents, 0);
	if (count == 0)
		paragraph_print(stdout, "", STYLE_PLAIN, "No incidents are on record%s%s.",
				card ? " for " : "", card ?: "");
	else if (terminal()->columns)
		printf("\nNext: accelwardctl explain %lld\n",
		       field_integer(json_array_get(incidents, count - 1), "id"));
	if (!field_is_true(status, "running"))
		command_fail("warning: nothing new is recorded: %s", json_text(status, "problem"));
}

static int run(int argc, char **argv)
{
	const char *card = NULL, *last = NULL;
	bool json = false;
	const struct flag flags[] = {
		{ "json", .set = &json },
		{ "card", .value = &card },
		{ "last", 'n', .value = &last },
		{ NULL },
	};
	AUTO_JSON json_t *incidents = NULL, *status = NULL, *answer = NULL;
	uint64_t most = UINT64_MAX;

	if (command_parse(argc, argv, flags, 0) < 0)
		return EXIT_ERROR;
	if (last && (str_to_u64(last, 10, &most) < 0 || most == 0))
		return command_fail("--last needs a number from 1 up, not \"%s\"", last);
	incidents = view_incidents();
	status = view_status();
	if (!incidents || (card && keep_card(incidents, json_object_get(status, "cards"), card)))
		return EXIT_ERROR;
	while (json_array_size(incidents) > most)
		json_array_remove(incidents, 0);
	answer = json_pack("{sO}", "incidents", incidents);
	if (json)
		return command_print_json(answer);
	print_list(incidents, status, card);
	return EXIT_SUCCESS;
}

const struct command incidents_command = {
	.name = "incidents",
	.arguments = "[--json] [--card CARD] [--last N]",
	.summary = "List the failures and warnings on record, oldest first",
	.help = "A blame with a question mark is suspected, and not proven.\n\n"
		"Options:\n"
		"  --card CARD   only those of one card\n"
		"  -n, --last N  only the newest N\n"
		"  --json        print JSON, with all that explain shows\n\n"
		"Examples:\n"
		"  accelwardctl incidents -n 10\n"
		"  accelwardctl incidents --card 01:00.0\n",
	.run = run,
};
