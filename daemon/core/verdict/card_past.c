// SPDX-License-Identifier: GPL-2.0-only
#include "core/verdict/verdict.h"

#include "base/clock.h"

/* Failures that are further apart have their software in common by chance. */
#define WORKLOAD_WINDOW_MS (30 * 24 * HOUR_MS)
/* Nobody moves a card between two failures that are this close. */
#define AT_ONCE_MS (2 * MINUTE_MS)

#define EVIDENCE(...) notes_add(notes, NOTE_EVIDENCE, __VA_ARGS__)
#define SUSPECTED(...) notes_add(notes, NOTE_SUSPECTED, __VA_ARGS__)
#define ADVICE(...) notes_add(notes, NOTE_ADVICE, __VA_ARGS__)

/* What the other failures on record have in common with one. */
struct kinship {
	const struct card_entry *same_card; /* the latest in another slot */
	const struct card_entry *same_slot; /* the latest of another card */
	int here;			    /* of this card in this slot, with this one */
	int in_slot;			    /* of any card */
	enum workload workload;		    /* that other cards failed under; or WORKLOAD_COUNT */
	int workload_cards;		    /* with this one */
	const struct card_entry *same_workload;
};

static bool shares(const struct card_entry *a, const struct card_entry *b, enum workload workload)
{
	return a->workload[workload] && a->workload[workload] == b->workload[workload];
}

static bool shares_any(const struct card_entry *a, const struct card_entry *b)
{
	for (enum workload each = 0; b && each < WORKLOAD_COUNT; each++)
		if (shares(a, b, each))
			return true;
	return false;
}

static bool are_two_cards_in_two_slots(const struct card_entry *a, const struct card_entry *b)
{
	if (slot_is_same(&a->place, &b->place) || serial_is_same(a->serial, b->serial))
		return false;
	return serial_is_other(a->serial, b->serial) || llabs(a->wall_ms - b->wall_ms) < AT_ONCE_MS;
}

/* A failure that took several cards at once is their port's. */
static bool is_own_failure(const struct card_entry *entry)
{
	return entry->kind == ENTRY_FAILURE && !entry->together;
}

static void find_workload(const struct card_records *records, const struct card_entry *failure,
			  struct kinship *kin)
{
	const struct card_entry *cards[CARDS_MAX] = { failure };
	int count = 1;

	for (int i = records->count; i-- > 0 && count < CARDS_MAX;) {
		const struct card_entry *other = &records->entries[i];
		int at = 0;

		if (!is_own_failure(other) || !shares(failure, other, kin->workload) ||
		    llabs(other->wall_ms - failure->wall_ms) > WORKLOAD_WINDOW_MS)
			continue;
		while (at < count && are_two_cards_in_two_slots(cards[at], other))
			at++;
		if (at == count)
			cards[count++] = other;
	}
	kin->workload_cards = count;
	kin->same_workload = cards[1];
}

static struct kinship kinship_of(const struct card_records *records,
				 const struct card_entry *failure)
{
	struct kinship kin = { .here = failure->count, .in_slot = failure->count };

	for (const struct card_entry *other = records->entries;
	     other < records->entries + records->count; other++) {
		bool same_card = serial_is_same(other->serial, failure->serial);

		if (other == failure || !is_own_failure(other))
			continue;
		if (!slot_is_same(&other->place, &failure->place)) {
			kin.same_card = same_card ? other : kin.same_card;
			continue;
		}
		kin.in_slot += other->count;
		kin.here += same_card ? other->count : 0;
		if (serial_is_other(other->serial, failure->serial))
			kin.same_slot = other;
	}
	for (; kin.workload < WORKLOAD_COUNT; kin.workload++) {
		find_workload(records, failure, &kin);
		if (kin.same_workload)
			break;
	}
	return kin;
}

static struct strbuf day_of(const struct card_entry *entry)
{
	struct strbuf day = format_rfc3339(entry->wall_ms);

	day.text[strcspn(day.text, "T")] = '\0';
	return day;
}

static void tell_card_and_slot(const struct kinship *kin, const struct card_entry *failure,
			       struct notes *notes)
{
	const struct card_entry *card = kin->same_card, *slot = kin->same_slot;

	if (card) {
		EVIDENCE(_("This card, serial %s, has failed in %s and also in %s (%s, incident "
			   "%llu)."),
			 failure->serial, slot_title(&failure->place).text,
			 slot_title(&card->place).text, day_of(card).text,
			 (unsigned long long)card->incident);
		SUSPECTED(_("The fault seems to follow the card from slot to slot."));
	}
	if (slot) {
		EVIDENCE(_("Another card, serial %s, has failed in %s too (%s, incident %llu)."),
			 slot->serial, slot_title(&failure->place).text, day_of(slot).text,
			 (unsigned long long)slot->incident);
		SUSPECTED(_("The fault seems to stay with the slot, or with its riser, power or "
			    "airflow."));
	}
	if (card && slot)
		ADVICE(_("The record speaks against both the card and the slot. Try this card in a "
			 "slot that has had no failure, and in this slot a card that has had "
			 "none. If they fail too, look at the host's power and cooling."));
	else if (card)
		ADVICE(_("Ask the vendor to replace the card with serial %s, and send its record: "
			 "accelwardctl cards %s"),
		       failure->serial, failure->serial);
	else if (slot)
		ADVICE(_("Another new card is unlikely to help. Use another slot, and have the "
			 "riser, the power cable and the airflow of %s checked."),
		       slot_title(&failure->place).text);
}

static void tell_workload(const struct kinship *kin, struct notes *notes)
{
	static const char *const subjects[WORKLOAD_COUNT] = { _("The same job"),
							      _("The same model"),
							      _("The same image") };

	EVIDENCE(_("%s was on %d cards when they failed: see also incident %llu, in %s."),
		 subjects[kin->workload], kin->workload_cards,
		 (unsigned long long)kin->same_workload->incident,
		 slot_title(&kin->same_workload->place).text);
	SUSPECTED(_("The fault seems to come with the job, or with the power and cooling that its "
		    "load needs."));
	ADVICE(_("To tell the job from the cards, run another model in another image on them, "
		 "under as much load. If they hold, suspect the job."));
}

/* The operator may have made the experiment already. */
static bool tell_changes_since(const struct card_records *records, const struct card_entry *failure,
			       struct notes *notes)
{
	const struct card_entry *card = card_records_place_of(records, failure->serial);
	const struct card_entry *slot = card_records_card_in(records, &failure->place);
	bool moved = card && card->wall_ms > failure->wall_ms &&
		     !slot_is_same(&card->place, &failure->place);
	bool replaced = slot && slot->wall_ms > failure->wall_ms &&
			serial_is_other(slot->serial, failure->serial);

	if (moved)
		EVIDENCE(_("After this failure the card was moved to %s (%s)."),
			 slot_title(&card->place).text, day_of(card).text);
	if (replaced)
		EVIDENCE(_("After this failure another card, serial %s, was put in %s (%s)."),
			 slot->serial, slot_title(&slot->place).text, day_of(slot).text);
	return moved || replaced;
}

static void tell_experiment(const struct kinship *kin, const struct card_entry *failure,
			    bool changed, struct notes *notes)
{
	if (!failure->serial[0] && kin->in_slot > 1) {
		EVIDENCE(_("There have been %d failures in %s. The card's serial number is not "
			   "known, so they may be those of one card or of several."),
			 kin->in_slot, slot_title(&failure->place).text);
	} else if (kin->here > 1) {
		EVIDENCE(_("This card has failed %d times, and only in %s, so its record cannot "
			   "yet tell the card from the slot."),
			 kin->here, slot_title(&failure->place).text);
	} else if (!failure->serial[0]) {
		return;
	}
	if (changed)
		ADVICE(_("Run the same load again. If this card fails in another slot, suspect the "
			 "card. If another card fails in its old slot, suspect the slot."));
	else if (kin->here > 1 || !failure->serial[0])
		ADVICE(_("To tell the card from the slot, exchange it with a card in another slot "
			 "and run the same load. Then see whether the fault goes with the card."));
	else
		ADVICE(_("If it fails again, exchange it with a card in another slot and run the "
			 "same load: that tells the card from the slot."));
}

unsigned int card_past_judge(const struct card_records *records, const struct card_entry *failure,
			     struct notes *notes)
{
	struct kinship kin;
	bool changed, confounded;

	if (failure->together)
		return 0;
	kin = kinship_of(records, failure);
	confounded = shares_any(failure, kin.same_card) || shares_any(failure, kin.same_slot);
	if (kin.same_workload)
		tell_workload(&kin, notes);
	else if (confounded)
		ADVICE(_("To rule out the software, run the same job on another card in another "
			 "slot."));
	tell_card_and_slot(&kin, failure, notes);
	if (confounded)
		EVIDENCE(_("The same job, model or image ran at both failures, so the software is "
			   "not ruled out."));
	changed = tell_changes_since(records, failure, notes);
	if (!kin.same_card && !kin.same_slot && !kin.same_workload)
		tell_experiment(&kin, failure, changed, notes);
	return (kin.same_card ? FOLLOWS_CARD : 0) | (kin.same_slot ? FOLLOWS_SLOT : 0) |
	       (kin.same_workload ? FOLLOWS_JOB : 0);
}

void card_past_notes(struct incident *incident, const struct card_records *records)
{
	const struct card_entry *known;
	struct card_entry failure;

	if (!records || !incident_is_failure_on_record(incident))
		return;
	failure = card_entry_of_failure(records, incident, &incident->card->place,
					incident->card->versions.serial);
	known = card_records_find(records, &failure);
	(void)card_past_judge(records, known ?: &failure, &incident->verdict);
}
