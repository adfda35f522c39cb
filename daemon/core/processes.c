// SPDX-License-Identifier: GPL-2.0-only
/* The processes that the drivers list, and the recent past of their memory. */
#include "core/private.h"

/* A driver can take a minute to report the fault that ended a process. */
#define REMEMBER_MS (3 * MINUTE_MS)
#define PROCESSES_MAX 4096

struct process *core_process(const struct core *core, pid_t pid)
{
	for (struct process *process = core->processes; process && pid > 0; process = process->next)
		if (process->pid == pid)
			return process;
	return NULL;
}

void process_free(struct process *process)
{
	free(process->holdings);
	free(process);
}

/* A pid that has stayed listed since its process ended is a stuck teardown, not a newcomer. */
static struct tracked *track(struct core *core, enum aw_vendor vendor, pid_t pid)
{
	struct tracked *tracked;
	int count = 0;

	for (struct process *process = core->processes; process; process = process->next, count++)
		if (process->pid == pid && process->vendor == vendor &&
		    (process->listed || !process->exited))
			return tracked_of(process);
	tracked = count < PROCESSES_MAX && pid > 0 ? calloc(1, sizeof(*tracked)) : NULL;
	if (!tracked)
		return NULL;
	tracked->process = (struct process){ ++engine_of(core)->serials, pid, vendor,
					     .next = core->processes };
	tracked->first_ms = core->now_ms;
	core->processes = &tracked->process;
	return tracked;
}

static struct holding *add_holding(struct process *process, bdf_t device, int chip)
{
	struct holding *holdings = realloc(process->holdings, (size_t)(process->holding_count + 1) *
								      sizeof(*holdings));

	if (!holdings)
		return NULL;
	process->holdings = holdings;
	holdings[process->holding_count] = (struct holding){ device, chip };
	return &holdings[process->holding_count++];
}

static void set_bytes(const struct core *core, struct holding *holding, uint64_t bytes)
{
	holding->bytes = bytes;
	holding->time_ms = core->now_ms;
	holding->scan = engine_of(core)->scans;
	if (bytes == 0)
		return;
	holding->peak = MAX(holding->peak, bytes);
	holding->held_bytes = bytes;
	holding->held_ms = core->now_ms;
	series_add(&holding->past, core->now_ms, (int32_t)MIN(bytes / MIB, INT32_MAX));
}

/* False if there is no room for the process. */
static bool take_listing(struct core *core, const struct scan *scan, const struct listing *listing)
{
	const struct card *card = core_card(core, listing->device);
	struct tracked *tracked = track(core, scan->vendor, listing->pid);
	struct holding *holding;

	if (!tracked)
		return listing->pid <= 0;
	if (tracked->scan != engine_of(core)->scans) {
		tracked->process.unattributed = false;
		/* It was pinned before this scan began, and the driver lists it still. */
		if (tracked->scan && tracked->first_ms <= scan->started_ms &&
		    !tracked->process.exited)
			tracked->process.confirmed = true;
	}
	tracked->scan = engine_of(core)->scans;
	tracked->listed_ms = core->now_ms;
	tracked->process.listed = true;
	tracked->process.unattributed = tracked->process.unattributed || listing->unattributed;
	if (!card || listing->chip < 0 || listing->chip >= card->place.chip_count)
		return true;
	holding = process_holding(&tracked->process, listing->device, listing->chip)
			  ?: add_holding(&tracked->process, listing->device, listing->chip);
	if (holding)
		set_bytes(core, holding, listing->bytes);
	return holding;
}

/* A card's files go with the card, and that frees nothing. */
static void release_unlisted(const struct core *core, struct process *process)
{
	process->listed = tracked_of(process)->scan == engine_of(core)->scans;
	if (process->listed && process->unattributed && !process->exited)
		return;
	for (int i = 0; i < process->holding_count; i++) {
		struct holding *holding = &process->holdings[i];
		const struct card *card = core_card(core, holding->device);

		if (holding->scan != engine_of(core)->scans &&
		    (process->exited || (card->present && !card_state(card)->away_until_ms) ||
		     card->state < AW_STATE_RECOVERING))
			set_bytes(core, holding, 0);
	}
}

void core_scan(struct core *core, const struct scan *scan)
{
	bool complete = scan->complete;

	engine_of(core)->scans++;
	for (size_t i = 0; i < scan->count; i++)
		complete = take_listing(core, scan, &scan->listings[i]) && complete;
	if (!complete)
		return;
	engine_of(core)->scanned_ms[scan->vendor] = scan->started_ms;
	for (struct process *process = core->processes; process; process = process->next)
		if (process->vendor == scan->vendor)
			release_unlisted(core, process);
}

bool scan_is_fresh(const struct core *core, enum aw_vendor vendor)
{
	return core->now_ms - engine_of(core)->scanned_ms[vendor] <=
	       3 * core->config.sample_ms + core->config.helper_deadline_ms;
}

/* A listing from before the pin says nothing of the process that is pinned. */
void core_process_pinned(struct process *process, bool pinned, const char *name)
{
	process->pinned = pinned;
	process->confirmed = false;
	if (name)
		STR_SET(process->identity.comm, name);
}

void core_process_identified(struct core *core, struct process *process,
			     const struct identity *identity)
{
	process->identity = *identity;
	witnesses_update(core, process);
}

void core_process_exited(struct core *core, struct process *process)
{
	process->exited = true;
	process->exit_ms = core->now_ms;
	witnesses_update(core, process);
}

void processes_tick(struct core *core)
{
	for (struct process **link = &core->processes; *link;) {
		struct process *process = *link;
		const struct tracked *tracked = tracked_of(process);
		bool absent = !process->listed || process->exited;

		if (!absent || core->now_ms - tracked->listed_ms < REMEMBER_MS ||
		    (process->paused && !process->exited) ||
		    (tracked->stage != STAGE_NONE && tracked->stage != STAGE_DONE)) {
			link = &process->next;
			continue;
		}
		ops_of(core)->forget(process);
		*link = process->next;
		process_free(process);
	}
}
