// SPDX-License-Identifier: GPL-2.0-only
/* Finds and adds entries, and keeps their number in bounds. */
#include "model/card_records.h"

#include <strings.h>

/* A crash of the host this soon after a card's failure is a part of that failure. */
#define SAME_FAILURE_MS (10 * MINUTE_MS)
#define DEVICE_AND_FUNCTION 0xff

const char *entry_kind_name(enum entry_kind kind)
{
	static const char *const names[ENTRY_KIND_COUNT] = { "placed", "failure", "reset", "soak" };

	return names[kind];
}

/* Adding any device can renumber the buses below the root ports, but moves nothing on a bus. */
bool slot_is_same(const struct card_place *a, const struct card_place *b)
{
	int root = a->path_length - 1;

	if (a->path_length == 0 || b->path_length == 0)
		return a->device == b->device;
	if (a->path_length != b->path_length || (a->device ^ b->device) & DEVICE_AND_FUNCTION)
		return false;
	for (int i = 0; i <= root; i++)
		if ((a->path[i] ^ b->path[i]) & DEVICE_AND_FUNCTION)
			return false;
	return a->path[root] == b->path[root] || (a->slot[0] && str_equal(a->slot, b->slot));
}

struct strbuf slot_title(const struct card_place *place)
{
	struct strbuf title = { "" };

	if (place->slot[0])
		STR_ADD(title.text, _("slot %s"), place->slot);
	else
		STR_ADD(title.text, _("the slot of %s"), format_bdf(place->device).text);
	return title;
}

bool serial_is_same(const char *a, const char *b)
{
	return a[0] && str_equal(a, b);
}

bool serial_is_other(const char *a, const char *b)
{
	return a[0] && b[0] && !str_equal(a, b);
}

/* An unprogrammed label has a word, or one character over and over. A bad read has any bytes. */
static bool is_plausible(const char *serial)
{
	static const char *const words[] = { "NA", "N/A", "none", "null", "unknown", "default" };
	const char *digits = str_after(serial, "0x") ?: serial;
	const char filler[] = { digits[0], '-', '\0' };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strcasecmp(serial, words[i]) == 0)
			return false;
	for (const char *at = serial; *at; at++)
		if (*at <= ' ' || *at > '~' || *at == '?')
			return false;
	return !strchr("0fFxX-.*", digits[0]) || digits[strspn(digits, filler)];
}

const char *card_records_serial(const struct card_records *records, const char *serial,
				int64_t wall_ms)
{
	const struct card_entry *placing = card_records_place_of(records, serial);

	for (int i = 0; i < records->shared_count; i++)
		if (str_equal(records->shared[i], serial))
			return "";
	if (placing && placing->doubted_ms && wall_ms > placing->doubted_ms)
		return "";
	return is_plausible(serial) ? serial : "";
}

const struct card_entry *card_records_place_of(const struct card_records *records,
					       const char *serial)
{
	for (int i = records->count; i-- > 0;)
		if (records->entries[i].kind == ENTRY_PLACED &&
		    serial_is_same(records->entries[i].serial, serial))
			return &records->entries[i];
	return NULL;
}

const struct card_entry *card_records_card_in(const struct card_records *records,
					      const struct card_place *place)
{
	for (int i = records->count; i-- > 0;)
		if (records->entries[i].kind == ENTRY_PLACED &&
		    slot_is_same(&records->entries[i].place, place))
			return &records->entries[i];
	return NULL;
}

const struct card_entry *card_records_successor(const struct card_records *records,
						const char *serial, bdf_t device, int64_t wall_ms)
{
	if (!card_records_serial(records, serial, 0)[0])
		return NULL;
	for (int i = records->count; i-- > 0;) {
		const struct card_entry *entry = &records->entries[i];

		if (entry->kind == ENTRY_PLACED && entry->place.device == device)
			return entry->wall_ms > wall_ms && serial_is_other(entry->serial, serial)
				       ? entry
				       : NULL;
	}
	return NULL;
}

int64_t card_records_swapped_ms(const struct card_records *records, bdf_t device, int64_t wall_ms)
{
	const char *last = "";
	int64_t swapped_ms = 0;

	for (int i = 0; i < records->count; i++) {
		const struct card_entry *entry = &records->entries[i];

		if (entry->kind != ENTRY_PLACED || entry->place.device != device ||
		    entry->wall_ms > wall_ms)
			continue;
		if (serial_is_other(last, entry->serial))
			swapped_ms = entry->wall_ms;
		last = entry->serial;
	}
	return swapped_ms;
}

static bool tell_the_same(const struct card_entry *old, const struct card_entry *new)
{
	if (old->kind != new->kind || old->place.device != new->place.device)
		return false;
	if (new->kind == ENTRY_SOAK)
		return old->wall_ms == new->wall_ms;
	if (old->incident == new->incident)
		return true;
	if (!event_kind_is_crash(event_kind_of_name(new->what)))
		return false;
	if (event_kind_is_crash(event_kind_of_name(old->what)))
		return old->wall_ms == new->wall_ms;
	return !serial_is_other(old->serial, new->serial) &&
	       old->wall_ms < new->wall_ms + MINUTE_MS &&new->wall_ms <
		       old->wall_ms + SAME_FAILURE_MS;
}

const struct card_entry *card_records_find(const struct card_records *records,
					   const struct card_entry *entry)
{
	for (int i = records->count; i-- > 0;)
		if (tell_the_same(&records->entries[i], entry))
			return &records->entries[i];
	return NULL;
}

int card_records_total(const struct card_records *records, const char *serial, enum entry_kind kind)
{
	int total = 0;

	for (int i = 0; i < records->count; i++)
		if (records->entries[i].kind == kind &&
		    serial_is_same(records->entries[i].serial, serial))
			total += records->entries[i].count;
	return total;
}

static bool are_alike(const struct card_entry *a, const struct card_entry *b)
{
	return a->kind == b->kind && str_equal(a->serial, b->serial) &&
	       slot_is_same(&a->place, &b->place);
}

/* The next one like it goes on counting it. */
static void drop(struct card_records *records, int at)
{
	struct card_entry *entry = &records->entries[at], *next = entry + 1;

	while (next < records->entries + records->count && !are_alike(entry, next))
		next++;
	if (next < records->entries + records->count)
		next->count = MIN(next->count + entry->count, INT16_MAX);
	memmove(entry, entry + 1, (size_t)(--records->count - at) * sizeof(*entry));
}

/* The oldest that another stands in for, else the oldest that does not say who is in a slot. */
static int least_needed(const struct card_records *records)
{
	const struct card_entry *entries = records->entries;

	for (int i = 0; i < records->count; i++)
		for (int j = i + 1; j < records->count; j++)
			if (are_alike(&entries[i], &entries[j]))
				return i;
	for (int i = 0; i < records->count; i++)
		if (&entries[i] != card_records_card_in(records, &entries[i].place))
			return i;
	return 0;
}

static void append(struct card_records *records, const struct card_entry *entry)
{
	int oldest = 0, alike = 0;

	for (int i = records->count; i-- > 0;)
		if (are_alike(&records->entries[i], entry)) {
			oldest = i;
			alike++;
		}
	if (alike >= CARD_ENTRIES_ALIKE_MAX)
		drop(records, oldest);
	else if (records->count == CARD_ENTRIES_MAX)
		drop(records, least_needed(records));
	records->entries[records->count++] = *entry;
}

static struct card_entry *edit(struct card_records *records, const struct card_entry *entry)
{
	return &records->entries[entry - records->entries];
}

/* The same slot may have a new address or name. */
static bool place(struct card_records *records, const struct card_entry *entry)
{
	const struct card_entry *last = card_records_place_of(records, entry->serial);

	if (!last || last != card_records_card_in(records, &entry->place)) {
		append(records, entry);
		return true;
	}
	if (last->place.device == entry->place.device &&
	    str_equal(last->place.slot, entry->place.slot))
		return false;
	edit(records, last)->place = entry->place;
	return true;
}

static bool revise(struct card_entry *old, const struct card_entry *new)
{
	bool same = old->incident == new->incident &&
		    old->together == new->together &&str_equal(old->what, new->what) &&
		    str_equal(old->cause, new->cause) &&
		    memcmp(old->workload, new->workload, sizeof(old->workload)) == 0;

	if (same || (old->kind != ENTRY_SOAK && old->incident != new->incident))
		return false;
	old->incident = new->incident ?: old->incident;
	old->together = new->together;
	STR_SET(old->what, new->what);
	STR_SET(old->cause, new->cause);
	memcpy(old->workload, new->workload, sizeof(old->workload));
	return true;
}

bool card_records_add(struct card_records *records, const struct card_entry *entry)
{
	const struct card_entry *old;

	if (entry->kind == ENTRY_PLACED)
		return entry->serial[0] && place(records, entry);
	old = card_records_find(records, entry);
	if (old)
		return revise(edit(records, old), entry);
	append(records, entry);
	return true;
}

bool card_records_name(struct card_records *records, const struct card_entry *placing,
		       int64_t since_ms, uint64_t since_incident)
{
	bool changed = false;

	for (int i = 0; i < records->count; i++) {
		struct card_entry *entry = &records->entries[i];

		if (entry->serial[0] || entry->place.device != placing->place.device ||
		    entry->wall_ms < since_ms || entry->incident < since_incident)
			continue;
		STR_SET(entry->serial, placing->serial);
		changed = true;
	}
	return changed;
}

bool card_records_share(struct card_records *records, const char *serial)
{
	if (!card_records_serial(records, serial, 0)[0])
		return false;
	if (records->shared_count == SHARED_SERIALS_MAX)
		memmove(records->shared[0], records->shared[1],
			(size_t)--records->shared_count * SERIAL_SIZE);
	str_copy(records->shared[records->shared_count++], SERIAL_SIZE, serial);
	for (int i = records->count; i-- > 0;) {
		if (!str_equal(records->entries[i].serial, serial))
			continue;
		records->entries[i].serial[0] = '\0';
		if (records->entries[i].kind == ENTRY_PLACED)
			drop(records, i);
	}
	return true;
}

void card_records_doubt(struct card_records *records, const char *serial, int64_t wall_ms)
{
	const struct card_entry *placing = card_records_place_of(records, serial);

	if (placing && !(wall_ms && placing->doubted_ms))
		edit(records, placing)->doubted_ms = wall_ms;
}
