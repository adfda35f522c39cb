// SPDX-License-Identifier: GPL-2.0-only
#include "core/verdict/recent_faults.h"

#include "model/classify.h"

void precedent_set_job(struct precedent *precedent, pid_t pid, const struct identity *identity)
{
	precedent->job = identity_job(pid, identity);
	STR_SET(precedent->image, identity->image);
	precedent->program[0] = '\0';
	if (identity->container[0] || identity->job[0])
		return;
	if (strstr(identity->unit, ".service"))
		STR_SET(precedent->program, identity->unit);
	else if (identity->comm[0])
		STR_ADD(precedent->program, "%u %s %s", identity->uid, identity->comm,
			identity->model);
}

struct precedent precedent_of(const struct incident *incident)
{
	struct precedent precedent = {
		.id = incident->id,
		.wall_ms = incident->wall_ms,
		.kind = incident->kind,
		.failed = incident->state >= AW_STATE_FAILED &&
			  incident_first(incident, event_is_grave),
		.device = incident->device,
	};
	const struct holder *culprit = incident_culprit(incident);

	if (culprit)
		precedent_set_job(&precedent, culprit->pid, &culprit->identity);
	for (int i = 0; i < incident->event_count && !precedent.kernel[0]; i++)
		STR_SET(precedent.kernel, incident->events[i].kernel);
	return precedent;
}

void precedents_add(struct precedents *precedents, const struct precedent *precedent)
{
	int at = 0;

	if (precedent->device == BDF_NONE ||
	    (precedent->kind != EVENT_VM_FAULT && !precedent->failed))
		return;
	while (at < precedents->count && precedents->items[at].id != precedent->id)
		at++;
	if (at == PRECEDENTS_MAX)
		memmove(precedents->items, precedents->items + 1,
			(size_t)--at * sizeof(*precedent));
	else if (at == precedents->count)
		precedents->count++;
	precedents->items[at] = *precedent;
}

static bool counts(const struct precedents *precedents, const struct precedent *other,
		   const struct precedent *fault)
{
	return other->id != fault->id && other->wall_ms >= fault->wall_ms - precedents->window_ms;
}

static bool shared(const char *a, const char *b)
{
	return a[0] && str_equal(a, b);
}

static bool related(const struct precedent *a, const struct precedent *b)
{
	return shared(a->job.text, b->job.text) || shared(a->image, b->image) ||
	       shared(a->kernel, b->kernel) || shared(a->program, b->program);
}

int precedents_cards_of_job(const struct precedents *precedents, const struct precedent *fault)
{
	bdf_t cards[PRECEDENTS_MAX + 1] = { fault->device };
	int count = 1;

	for (int i = 0; i < precedents->count; i++) {
		const struct precedent *other = &precedents->items[i];
		int at = 0;

		if (other->kind != EVENT_VM_FAULT || !counts(precedents, other, fault) ||
		    !related(other, fault))
			continue;
		while (at < count && cards[at] != other->device)
			at++;
		if (at == count)
			cards[count++] = other->device;
	}
	return count;
}

static bool stands_alone(const struct precedents *precedents, const struct precedent *fault)
{
	return fault->kind == EVENT_VM_FAULT && fault->job.text[0] &&
	       precedents_cards_of_job(precedents, fault) == 1;
}

int precedents_unrelated_jobs(const struct precedents *precedents, const struct precedent *fault)
{
	const struct precedent *jobs[PRECEDENTS_MAX + 1] = { fault };
	int count = 1;

	if (!stands_alone(precedents, fault))
		return 0;
	for (int i = 0; i < precedents->count; i++) {
		const struct precedent *other = &precedents->items[i];
		int at = 0;

		if (other->device != fault->device || !counts(precedents, other, fault) ||
		    !stands_alone(precedents, other))
			continue;
		while (at < count && !related(jobs[at], other))
			at++;
		if (at == count)
			jobs[count++] = other;
	}
	return count;
}

int precedents_failures(const struct precedents *precedents, const struct precedent *fault)
{
	int count = fault->failed;

	for (int i = 0; i < precedents->count; i++) {
		const struct precedent *other = &precedents->items[i];

		count += other->failed && other->device == fault->device &&
			 counts(precedents, other, fault);
	}
	return count;
}
