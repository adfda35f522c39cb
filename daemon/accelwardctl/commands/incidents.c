// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl incidents */
#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/clock.h"
#include "output/text/text.h"
#include "store/store.h"

/* A card that has left the host is still known to the history. BDF_NONE after an error. */
static bdf_t pick_device(const struct history_index *history, struct card_list *cards,
			 const char *name)
{
	const struct card_status *card;

	for (size_t i = history->count; i-- > 0;) {
		bdf_t device = history->entries[i].device;
		struct card_status *more =
			device == BDF_NONE || card_find(cards, device)
				? NULL
				: realloc(cards->at, (cards->count + 1) * sizeof(*more));

		if (!more)
			continue;
		cards->at = more;
		more[cards->count++] = (struct card_status){ .device = device };
	}
	card = card_pick(cards, name);
	return card ? card->device : BDF_NONE;
}

struct incident_filter {
	bdf_t device;	    /* or BDF_NONE */
	const char *serial; /* or NULL */
	int64_t since_ms;   /* or TIME_UNKNOWN */
	bool open;
};

/* An incident names the serial number of one card at most. The record of cards has the others. */
static bool is_wanted_card(const struct incident_filter *filter, const struct history_entry *entry,
			   bdf_t device)
{
	if (filter->device != BDF_NONE && device != filter->device)
		return false;
	if (!filter->serial)
		return true;
	return device == entry->device && entry->serial[0]
		       ? strcasecmp(entry->serial, filter->serial) == 0
		       : view_card_was_at(filter->serial, device, entry);
}

static bool passes(const struct history_index *history, size_t at,
		   const struct incident_filter *filter)
{
	const struct history_entry *entry = &history->entries[at];
	AUTO_JSON json_t *incident = NULL;
	const json_t *other;
	size_t i;

	if (entry->wall_ms < filter->since_ms ||
	    (filter->open && !history_index_is_open(history, entry)))
		return false;
	if (is_wanted_card(filter, entry, entry->device))
		return true;
	incident = entry->has_devices ? incident_read(history, entry) : NULL;
	json_array_foreach(json_object_get(incident, "devices"), i, other)
		if (is_wanted_card(filter, entry, bdf_parse(json_string_value(other) ?: "")))
			return true;
	return false;
}

/* As command_print_json() would print it in {"incidents": [...]}. */
static bool print_element(const json_t *incident, bool first)
{
	AUTO_FREE char *text = json_dump_worded(incident, JSON_FOR_PEOPLE, LANGUAGE_EN);

	(void)fputs(first ? "" : ",", stdout);
	for (char *rest = text; rest;)
		printf("\n    %s", strsep(&rest, "\n"));
	return text || !command_fail(_("out of memory"));
}

/* The newest so many, one at a time. Returns the last one's id, 0 for none, or -1 for an error. */
static long long print_list(const struct history_index *history,
			    const struct incident_filter *filter, uint64_t most, bool json)
{
	struct table table = incident_table();
	size_t at = history->count;
	long long id = 0;

	while (at > 0 && most > 0)
		most -= passes(history, --at, filter);
	if (json)
		printf("{\n  \"incidents\": [");
	for (; at < history->count && id >= 0; at++) {
		AUTO_JSON json_t *incident = NULL;

		if (!passes(history, at, filter))
			continue;
		incident = incident_read(history, &history->entries[at]);
		if (incident && !json)
			incident_row_add(&table, incident);
		id = incident && (!json || print_element(incident, id == 0))
			     ? history->entries[at].id
			     : -1;
	}
	table_flush(&table, stdout, 0);
	if (json && id >= 0)
		printf("%s]\n}\n", id ? "\n  " : "");
	return id;
}

static const char *card, *last, *since, *serial;
static bool only_open;

static void print_none(void)
{
	if (since || serial || (only_open && card))
		paragraph_print(stdout, "", STYLE_PLAIN, _("No incident on record matches."));
	else if (only_open)
		paragraph_print(stdout, "", STYLE_PLAIN, _("No incidents are open."));
	else if (card)
		paragraph_print(stdout, "", STYLE_PLAIN, _("No incidents are on record for %s."),
				card);
	else
		paragraph_print(stdout, "", STYLE_PLAIN, _("No incidents are on record."));
}

/* An empty list would pass for a host with no trouble. */
static int fail_unknown(int error)
{
	return command_fail(_("it is not known which incidents are open (%s: %s); the daemon works "
			      "that out when it starts"),
			    RESOLUTIONS_DISK,
			    error == -EBADMSG  ? _("it is damaged")
			    : error == -EPROTO ? _("a later release wrote it")
					       : strerror(-error));
}

static int run(UNUSED char **operands, bool json)
{
	AUTO_INDEX struct history_index history = { 0 };
	AUTO_STATUS struct host_status status = view_status();
	uint64_t most = UINT64_MAX;
	struct incident_filter filter = { BDF_NONE, serial, TIME_UNKNOWN, only_open };
	long long id;

	if (last && (str_to_u64(last, 10, &most) < 0 || most == 0))
		return command_fail(_("--last needs a number from 1 up, not \"%s\""), last);
	if (since && since_read(since, clock_wall_ms(), &filter.since_ms) < 0)
		return command_fail(
			_("--since needs a duration such as 2h or 7d, or a time such as "
			  "14:30, yesterday or \"2025-03-01 14:30\", not \"%s\""),
			since);
	if (serial && !serial[0])
		return command_fail(
			_("--serial needs a serial number; accelwardctl cards lists them"));
	if (!view_history(&history))
		return EXIT_ERROR;
	if (only_open && history.resolutions_error && history.count > 0)
		return fail_unknown(history.resolutions_error);
	filter.device = card ? pick_device(&history, &status.cards, card) : BDF_NONE;
	id = card && filter.device == BDF_NONE ? -1 : print_list(&history, &filter, most, json);
	if (id < 0 || json)
		return id < 0 ? EXIT_ERROR : EXIT_SUCCESS;
	if (id == 0)
		print_none();
	else if (terminal()->columns)
		lines_print(stdout, "\n" _("Next: accelwardctl explain %lld") "\n", id);
	if (!status.running)
		command_fail(_("warning: nothing new is recorded: %s"),
			     json_text(status.json, "problem"));
	return EXIT_SUCCESS;
}

const struct command incidents_command = {
	.name = "incidents",
	.arguments = "[--json] [--open] [--since TIME] [--card CARD] [--serial SERIAL] [--last N]",
	.summary = _("List the failures and warnings on record, oldest first"),
	.help = _("A blame with a question mark is suspected, and not proven. The filters "
		  "combine.\n\n"
		  "Options:\n"
		  "  --open           only those that are open\n"
		  "  --since TIME     only those that began since: 2h, 7d, 14:30, yesterday,\n"
		  "                   2025-03-01 or '2025-03-01 14:30'\n"
		  "  --card CARD      only those at one address, whichever card was there\n"
		  "  --serial SERIAL  only those of one card, wherever it sat\n"
		  "  -n, --last N     only the newest N\n"
		  "  --json           print JSON, with all that explain shows\n\n"
		  "Examples:\n") "  accelwardctl incidents -n 10\n"
				 "  accelwardctl incidents --open\n"
				 "  accelwardctl incidents --card 01:00.0 --since 7d\n",
	.flags = { { "open", .set = &only_open },
		   { "since", .value = &since },
		   { "serial", .value = &serial },
		   { "card", .value = &card },
		   { "last", 'n', .value = &last } },
	.run = run,
};
