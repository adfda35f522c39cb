// SPDX-License-Identifier: GPL-2.0-only
/* The processes that the drivers list, and the recent past of their memory. */
#include "core/incident/incident.h"

/* A driver can take a minute to report the fault that ended a process. */
#define REMEMBER_MS (3 * MINUTE_MS)
#define PROCESSES_MAX 4096

void process_free(struct process *process)
{
	free(process->holdings);
	free(process);
}

/* A pid that has stayed listed since its process ended is a stuck teardown, not a newcomer. */
static struct process_private *track(struct core *core, enum aw_vendor vendor, pid_t pid)
{
	struct process_private *priv;

	for (struct process *process = core_process(core, pid); process;
	     process = process_priv(process)->same_bucket)
		if (process->pid == pid && process->vendor == vendor &&
		    (process->listed || !process->exited))
			return process_priv(process);
	priv = core_priv(core)->process_count < PROCESSES_MAX && pid > 0 ? calloc(1, sizeof(*priv))
									 : NULL;
	if (!priv)
		return NULL;
	priv->process = (struct process){ ++core_priv(core)->serials, pid, vendor,
					  .next = core->processes };
	priv->first_ms = core->now_ms;
	priv->same_bucket = core_priv(core)->by_pid[pid % PID_BUCKETS];
	core->processes = core_priv(core)->by_pid[pid % PID_BUCKETS] = &priv->process;
	core_priv(core)->process_count++;
	return priv;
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
	holding->scan = core_priv(core)->scans;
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
	struct process_private *priv = track(core, scan->vendor, listing->pid);
	struct holding *holding;

	if (!priv)
		return listing->pid <= 0;
	if (priv->scan != core_priv(core)->scans) {
		priv->process.unattributed = false;
		/* It was pinned before this scan began, and the driver lists it still. */
		if (priv->scan && priv->first_ms <= scan->started_ms && !priv->process.exited)
			priv->process.confirmed = true;
	}
	priv->scan = core_priv(core)->scans;
	priv->listed_ms = core->now_ms;
	priv->process.listed = true;
	priv->process.unattributed = priv->process.unattributed || listing->unattributed;
	if (!card || listing->chip < 0 || listing->chip >= card->place.chip_count)
		return true;
	holding = process_holding(&priv->process, listing->device, listing->chip)
			  ?: add_holding(&priv->process, listing->device, listing->chip);
	if (holding)
		set_bytes(core, holding, listing->bytes);
	return holding;
}

/* A card's files go with the card, and that frees nothing. */
static void release_unlisted(const struct core *core, struct process *process)
{
	process->listed = process_priv(process)->scan == core_priv(core)->scans;
	if (process->listed && process->unattributed && !process->exited)
		return;
	for (int i = 0; i < process->holding_count; i++) {
		struct holding *holding = &process->holdings[i];
		const struct card *card = core_card(core, holding->device);

		if (holding->scan != core_priv(core)->scans &&
		    (process->exited || (card->present && !card_state(card)->away_until_ms) ||
		     card->state < AW_STATE_RECOVERING))
			set_bytes(core, holding, 0);
	}
}

void core_scan(struct core *core, const struct scan *scan)
{
	bool complete = scan->complete;

	core_priv(core)->scans++;
	for (size_t i = 0; i < scan->count; i++)
		complete = take_listing(core, scan, &scan->listings[i]) && complete;
	if (!complete)
		return;
	core_priv(core)->scanned_ms[scan->vendor] = scan->started_ms;
	for (struct process *process = core->processes; process; process = process->next)
		if (process->vendor == scan->vendor)
			release_unlisted(core, process);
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
	context_update_holder(core, process);
}

void core_process_exited(struct core *core, struct process *process)
{
	process->exited = true;
	process->exit_ms = core->now_ms;
	context_update_holder(core, process);
}

static void unindex(struct core *core, struct process *process)
{
	struct process **link = &core_priv(core)->by_pid[process->pid % PID_BUCKETS];

	while (*link != process)
		link = &process_priv(*link)->same_bucket;
	*link = process_priv(process)->same_bucket;
	core_priv(core)->process_count--;
}

void processes_tick(struct core *core)
{
	for (struct process **link = &core->processes; *link;) {
		struct process *process = *link;
		const struct process_private *priv = process_priv(process);
		bool absent = !process->listed || process->exited;

		if (!absent || core->now_ms - priv->listed_ms < REMEMBER_MS ||
		    (process->paused && !process->exited) ||
		    (priv->stage != STAGE_NONE && priv->stage != STAGE_DONE)) {
			link = &process->next;
			continue;
		}
		ops_of(core)->forget(process);
		*link = process->next;
		unindex(core, process);
		process_free(process);
	}
}
