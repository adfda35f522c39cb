// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the record of each card on disk. */
#include "accelwardd/state/card_record.h"

#include "accelwardd/state/state.h"
#include "store/store.h"

static struct card_records records;

/* A message ends after the entries that are in use. */
static int deliver(const void *message, UNUSED size_t size)
{
	return card_records_save(message);
}

static struct write_queue queue = { deliver };

static void save(void)
{
	(void)write_queue_post(
		&queue, &records,
		(size_t)((char *)&records.entries[records.count] - (char *)&records));
}

/* Where that card sat, else where the address is now. */
static struct card_place place_of_soak(const struct card_soak *soak)
{
	const struct card *card = core_card(service_core(), soak->device);

	for (int i = records.count; i-- > 0;)
		if (records.entries[i].place.device == soak->device &&
		    serial_is_same(records.entries[i].serial, soak->serial))
			return records.entries[i].place;
	return card ? card->place : (struct card_place){ soak->device };
}

void card_record_soak(const struct card_soak *soak)
{
	struct card_entry entry = { ENTRY_SOAK,		 1,
				    soak->wall_ms,	 soak->incident,
				    place_of_soak(soak), .quick = soak->quick };

	STR_SET(entry.serial, card_records_serial(&records, soak->serial, soak->wall_ms));
	STR_SET(entry.what, soak->result);
	STR_SET(entry.cause, soak->cause ?: "");
	if (soak->device != BDF_NONE && card_records_add(&records, &entry))
		save();
}

static int start(void)
{
	int error = card_records_load(&records);

	if (error)
		unread_set_aside(PATH(CARD_RECORDS_PATH), error,
				 _("The record of each card starts again from the history"));
	disk_add(&queue);
	return 0;
}

const struct part card_record_part = { .start = start };
