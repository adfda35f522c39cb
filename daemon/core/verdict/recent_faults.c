// SPDX-License-Identifier: GPL-2.0-only
#include "core/verdict/verdict.h"

#include "model/classify.h"

void recent_fault_set_job(struct recent_fault *recent_fault, pid_t pid,
			  const struct identity *identity)
{
	recent_fault->job = identity_job(pid, identity);
	STR_SET(recent_fault->image, identity->image);
	recent_fault->program[0] = '\0';
	if (identity->container[0] || identity->job[0])
		return;
	if (strstr(identity->unit, ".service"))
		STR_SET(recent_fault->program, identity->unit);
	else if (identity->comm[0])
		STR_ADD(recent_fault->program, "%u %s %s", identity->uid, identity->comm,
			identity->model);
}

struct recent_fault recent_fault_of(const struct incident *incident)
{
	struct recent_fault recent_fault = {
		.id = incident->id,
		.wall_ms = incident->wall_ms,
		.kind = incident->kind,
		.failed = incident->state >= AW_STATE_FAILED &&
			  incident_first(incident, event_is_card_failure),
		.device = incident->device,
	};
	const struct holder *culprit = incident_culprit(incident);

	if (incident->card)
		STR_SET(recent_fault.serial, incident->card->versions.serial);
	if (culprit)
		recent_fault_set_job(&recent_fault, culprit->pid, &culprit->identity);
	for (int i = 0; i < incident->event_count && !recent_fault.kernel[0]; i++)
		STR_SET(recent_fault.kernel, incident->events[i].kernel);
	return recent_fault;
}

/* With what the records know of its card. */
static struct recent_fault identified(const struct recent_faults *recent_faults,
				      const struct recent_fault *fault)
{
	const struct card_records *records = recent_faults->records;
	struct recent_fault known = *fault;

	if (!records)
		return known;
	STR_SET(known.serial, card_records_serial(records, fault->serial, fault->wall_ms));
	known.swapped_ms = card_records_swapped_ms(records, fault->device, fault->wall_ms);
	return known;
}

/* Without both serial numbers the address stands for the card, from one swap to the next. */
static bool on_one_card(const struct recent_fault *a, const struct recent_fault *b)
{
	if (a->serial[0] && b->serial[0])
		return str_equal(a->serial, b->serial);
	return a->device == b->device && a->swapped_ms == b->swapped_ms;
}

void recent_faults_add(struct recent_faults *recent_faults, const struct recent_fault *recent_fault)
{
	int at = 0;

	if (recent_fault->device == BDF_NONE ||
	    (recent_fault->kind != EVENT_VM_FAULT && !recent_fault->failed))
		return;
	while (at < recent_faults->count && recent_faults->items[at].id != recent_fault->id)
		at++;
	if (at == RECENT_FAULTS_MAX)
		memmove(recent_faults->items, recent_faults->items + 1,
			(size_t)--at * sizeof(*recent_fault));
	else if (at == recent_faults->count)
		recent_faults->count++;
	recent_faults->items[at] = identified(recent_faults, recent_fault);
}

static bool counts(const struct recent_faults *recent_faults, const struct recent_fault *other,
		   const struct recent_fault *fault)
{
	return other->id != fault->id &&
	       other->wall_ms >= fault->wall_ms - recent_faults->window_ms;
}

static bool shared(const char *a, const char *b)
{
	return a[0] && str_equal(a, b);
}

static bool related(const struct recent_fault *a, const struct recent_fault *b)
{
	return shared(a->job.text, b->job.text) || shared(a->image, b->image) ||
	       shared(a->kernel, b->kernel) || shared(a->program, b->program);
}

static int cards_of_job(const struct recent_faults *recent_faults, const struct recent_fault *fault)
{
	const struct recent_fault *cards[RECENT_FAULTS_MAX + 1] = { fault };
	int count = 1;

	for (int i = 0; i < recent_faults->count; i++) {
		const struct recent_fault *other = &recent_faults->items[i];
		int at = 0;

		if (other->kind != EVENT_VM_FAULT || !counts(recent_faults, other, fault) ||
		    !related(other, fault))
			continue;
		while (at < count && !on_one_card(cards[at], other))
			at++;
		if (at == count)
			cards[count++] = other;
	}
	return count;
}

int recent_faults_cards_of_job(const struct recent_faults *recent_faults,
			       const struct recent_fault *fault)
{
	struct recent_fault known = identified(recent_faults, fault);

	return cards_of_job(recent_faults, &known);
}

static bool stands_alone(const struct recent_faults *recent_faults,
			 const struct recent_fault *fault)
{
	return fault->kind == EVENT_VM_FAULT && fault->job.text[0] &&
	       cards_of_job(recent_faults, fault) == 1;
}

int recent_faults_unrelated_jobs(const struct recent_faults *recent_faults,
				 const struct recent_fault *fault)
{
	struct recent_fault known = identified(recent_faults, fault);
	const struct recent_fault *jobs[RECENT_FAULTS_MAX + 1] = { &known };
	int count = 1;

	if (!stands_alone(recent_faults, &known))
		return 0;
	for (int i = 0; i < recent_faults->count; i++) {
		const struct recent_fault *other = &recent_faults->items[i];
		int at = 0;

		if (!on_one_card(other, &known) || !counts(recent_faults, other, fault) ||
		    !stands_alone(recent_faults, other))
			continue;
		while (at < count && !related(jobs[at], other))
			at++;
		if (at == count)
			jobs[count++] = other;
	}
	return count;
}

int recent_faults_failures(const struct recent_faults *recent_faults,
			   const struct recent_fault *fault)
{
	struct recent_fault known = identified(recent_faults, fault);
	int count = fault->failed;

	for (int i = 0; i < recent_faults->count; i++) {
		const struct recent_fault *other = &recent_faults->items[i];

		count += other->failed && on_one_card(other, &known) &&
			 counts(recent_faults, other, fault);
	}
	return count;
}
