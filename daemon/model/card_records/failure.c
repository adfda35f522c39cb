// SPDX-License-Identifier: GPL-2.0-only
/* Which incidents are failures of a card, and what is kept of one. */
#include "model/card_records.h"

#include "model/classify.h"

bool event_kind_is_crash(enum event_kind kind)
{
	return kind == EVENT_UNCLEAN_BOOT || kind == EVENT_HOST_PANIC;
}

static bool is_loss(const struct event *event)
{
	return event->kind == EVENT_CARD_LOST;
}

/* A fence that is made again at each boot. */
static bool is_for_past_failures(const struct event *event)
{
	return event->signature_id == SIGNATURE_QUARANTINE ||
	       str_equal(event->signature, "budget_spent");
}

bool incident_is_failure_on_record(const struct incident *incident)
{
	const struct card *card = incident->card;
	enum blame blame = incident->blame;

	if (!card || incident->priority != PRIORITY_CRITICAL || incident->kind > EVENT_UNCLEAN_BOOT)
		return false;
	if (card->state >= AW_STATE_FAILED && card->incident && card->incident != incident->id)
		return false;
	if (event_kind_is_crash(incident->kind))
		return blame == BLAME_CARD || blame == BLAME_LINK || blame == BLAME_THERMAL ||
		       blame == BLAME_POWER;
	return (incident->state >= AW_STATE_FAILED || incident_first(incident, is_loss)) &&
	       !incident_first(incident, is_for_past_failures);
}

/* FNV-1a */
static uint64_t digest_of(const char *text)
{
	uint64_t digest = 0xcbf29ce484222325ULL;

	for (const char *at = text; *at; at++)
		digest = (digest ^ (unsigned char)*at) * 0x100000001b3ULL;
	return text[0] ? digest : 0;
}

/* The number of a process group comes again, so the program's name goes with it. */
static void set_workload(struct card_entry *entry, const struct holder *holder)
{
	const struct identity *identity = &holder->identity;
	struct job_id job = identity_job(holder->pid, identity);

	if (!identity->job[0] && !identity->pod[0] && !identity->container[0])
		STR_ADD(job.text, " %s", identity->comm);
	entry->workload[WORKLOAD_JOB] = digest_of(job.text);
	entry->workload[WORKLOAD_MODEL] = digest_of(identity->model);
	entry->workload[WORKLOAD_IMAGE] = digest_of(identity->image);
}

struct card_entry card_entry_of_failure(const struct card_records *records,
					const struct incident *incident,
					const struct card_place *place, const char *serial)
{
	struct card_entry entry = { ENTRY_FAILURE, 1,	   incident->wall_ms,
				    incident->id,  *place, .together = incident->card_count > 1 };

	STR_SET(entry.serial, card_records_serial(records, serial, incident->wall_ms));
	STR_SET(entry.what, event_kind_name(incident->kind));
	STR_SET(entry.cause, blame_name(incident->blame));
	for (int i = incident->holder_count; i-- > 0;)
		if (incident->holders[i].holding.device == place->device &&
		    incident->holders[i].identity.known)
			set_workload(&entry, &incident->holders[i]);
	return entry;
}
