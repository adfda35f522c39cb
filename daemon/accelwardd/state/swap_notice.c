// SPDX-License-Identifier: GPL-2.0-only
/* The notice of a swap. */
#include "accelwardd/state/state.h"

static void tell_of_slot(struct incident *incident, const struct card_records *records,
			 const struct card_entry *before)
{
	int failures = 0;

	for (int i = 0; i < records->count; i++)
		if (records->entries[i].kind == ENTRY_FAILURE &&
		    serial_is_same(records->entries[i].serial, before->serial) &&
		    slot_is_same(&records->entries[i].place, &before->place))
			failures += records->entries[i].count;
	STR_ADD(incident->summary, _(" It takes the place of the card with serial %s."),
		before->serial);
	notes_add(&incident->verdict, NOTE_EVIDENCE,
		  _("The last card in this slot had serial %s. Its failures here: %d."),
		  before->serial, failures);
	if (failures > 0)
		notes_add(&incident->verdict, NOTE_ADVICE,
			  _("Run the load that the old card failed under. If this card fails here "
			    "too, suspect the slot."));
}

static void tell_of_card(struct incident *incident, const struct card_records *records,
			 const struct card_entry *before)
{
	int failures = card_records_total(records, before->serial, ENTRY_FAILURE);

	STR_ADD(incident->summary, _(" It was in %s before."), slot_title(&before->place).text);
	notes_add(&incident->verdict, NOTE_EVIDENCE,
		  _("This card was last seen in %s. Its failures so far: %d."),
		  slot_title(&before->place).text, failures);
	if (failures > 0)
		notes_add(&incident->verdict, NOTE_ADVICE,
			  _("Run the load that it failed under. If it fails here too, suspect the "
			    "card."));
}

void swap_notice_file(const struct card_records *records, const struct card *card,
		      const struct card_entry *of_slot, const struct card_entry *of_card)
{
	struct event event =
		daemon_event(EVENT_CARD_SWAPPED, card->place.device, card->place.vendor,
			     of_card ? "card_moved" : "card_replaced");
	struct incident *incident = incident_new();
	char title[160];

	if (!incident)
		return;
	event.time_ms = service_core()->now_ms;
	event.wall_ms = service_core()->wall_ms;
	STR_ADD(event.meaning, _("is now the card with serial %s"), card->versions.serial);
	incident_add_event(incident, &event);
	incident_add_card(incident, event.device);
	incident->kind = event.kind;
	incident->device = event.device;
	incident->state = card->state;
	incident->priority = PRIORITY_NOTICE;
	incident->card = malloc(sizeof(*card));
	if (incident->card)
		memcpy(incident->card, card, sizeof(*card));
	card_title(card, title, sizeof(title));
	STR_ADD(incident->summary, _("%s is now the card with serial %s."), title,
		card->versions.serial);
	if (of_slot)
		tell_of_slot(incident, records, of_slot);
	if (of_card)
		tell_of_card(incident, records, of_card);
	notes_add(&incident->verdict, NOTE_ADVICE,
		  _("To see where each card has sat, and how it fared: accelwardctl cards"));
	core_file(service_core(), incident);
}
