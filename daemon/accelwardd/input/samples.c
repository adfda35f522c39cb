// SPDX-License-Identifier: GPL-2.0-only
/* Takes what the probes report to the core. A probe runs a vendor's code, so nothing is trusted. */
#include "accelwardd/input/runner.h"

#define LISTINGS_MAX 16384

static struct standing_faults {
	struct chip_faults chips[CHIPS_MAX], mcu;
} faults[CARDS_MAX];

struct probe_card samples_card(const struct card *card)
{
	struct probe_card view = { card->place, card->present, card->state };
	const struct standing_faults *standing = &faults[core_card_index(service_core(), card)];

	/* The test after a reset by hand needs its readings. */
	view.maintenance = core_has_window(service_core(), card->place.device) &&
			   card->repair.step != STEP_TEST;
	for (int i = 0; i < CHIPS_MAX; i++) {
		view.chips[i] = card->chips[i].ids;
		view.chip_lost[i] = card->chips[i].lost;
		view.faults[i] = standing->chips[i];
	}
	view.mcu_faults = standing->mcu;
	return view;
}

void samples_forget_faults(const struct card *card)
{
	memset(&faults[core_card_index(service_core(), card)], 0, sizeof(faults[0]));
}

static void add_listing(struct probe_run *findings, const struct listing *listing)
{
	if (findings->listing_count == findings->listing_room) {
		size_t room = MAX(2 * findings->listing_room, 16);
		struct listing *listings =
			room <= LISTINGS_MAX ? realloc(findings->listings, room * sizeof(*listings))
					     : NULL;

		if (!listings)
			return;
		findings->listings = listings;
		findings->listing_room = room;
	}
	findings->listings[findings->listing_count++] = *listing;
}

static void add_gap(struct probe_run *findings, const char *gap)
{
	for (int i = 0; i < findings->gap_count; i++)
		if (str_equal(findings->gaps[i], gap))
			return;
	if (findings->gap_count < GAPS_MAX)
		str_copy(findings->gaps[findings->gap_count++], sizeof(findings->gaps[0]), gap);
}

static unsigned int serial_reads[CARDS_MAX];

unsigned int samples_serial_reads(const struct card *card)
{
	return serial_reads[core_card_index(service_core(), card)];
}

static void take_versions(struct card *card, const struct card_versions *news)
{
	struct card_versions merged = card->versions, *versions = &merged;

	serial_reads[core_card_index(service_core(), card)] += news->serial[0] != '\0';
	if (news->serial[0])
		STR_SET(versions->serial, news->serial);
	if (news->driver[0])
		STR_SET(versions->driver, news->driver);
	if (news->firmware[0])
		STR_SET(versions->firmware, news->firmware);
	if (news->toolkit[0])
		STR_SET(versions->toolkit, news->toolkit);
	core_card_versions(service_core(), card, versions);
}

void samples_forget_rank(const struct card *card)
{
	struct core *core = service_core();
	int rank = card->chips[0].ids.kfd_rank;

	for (int i = 0; i < core->card_count && rank > 0; i++) {
		struct chip_ids ids = core->cards[i]->chips[0].ids;

		ids.kfd_rank = core->cards[i] == card ? 0 : ids.kfd_rank - (ids.kfd_rank > rank);
		core_chip_ids(core->cards[i], 0, &ids);
	}
}

static void take_ids(struct card *card, int chip, const struct chip_ids *news)
{
	struct chip_ids before = card->chips[chip].ids, ids = before;

	chip_ids_merge(&ids, news);
	if (!card->place.driver[0])
		ids.kfd_rank = 0;
	core_chip_ids(card, chip, &ids);
	if (ids.logged != before.logged || ids.handle != before.handle)
		probes_hurry(card->place.vendor);
}

/* A driver keeps the limits from its start, so they do not show that the card answers. */
static void take_reading(struct runner *runner, struct card *card, const struct sample *sample)
{
	enum metric metric = sample->reading.metric;

	if (metric != METRIC_POWER_LIMIT && metric != METRIC_TEMPERATURE_LIMIT &&
	    metric != METRIC_FREQUENCY_MAX)
		runner->current.answered = true;
	if (core_reading(service_core(), card, sample->chip, metric, sample->reading.value))
		probes_wake(card);
}

static void take_event(const struct runner *runner, struct sample *sample)
{
	sample->event.origin = ORIGIN_VENDOR;
	sample->event.vendor = runner->vendor;
	sample->event.device = sample->device;
	sample->event.time_ms = sample->event.wall_ms = TIME_UNKNOWN;
	service_event(&sample->event);
}

void sample_take(struct runner *runner, struct sample *sample)
{
	struct core *core = service_core();
	struct card *card = core_card(core, sample->device);
	bool placed = card && card->place.vendor == runner->vendor && sample->chip >= 0 &&
		      sample->chip < card->place.chip_count;

	if (!sample_sanitise(sample))
		return;
	if (sample->type == SAMPLE_GAP)
		add_gap(&runner->current, sample->gap);
	else if (sample->type == SAMPLE_USAGE)
		add_listing(&runner->current,
			    &(struct listing){ sample->usage.pid,
					       placed ? sample->device : BDF_NONE, sample->chip,
					       sample->usage.bytes, sample->usage.unattributed });
	else if (!placed)
		return;
	else if (sample->type == SAMPLE_CHIP)
		take_ids(card, sample->chip, &sample->ids);
	else if (sample->type == SAMPLE_VERSIONS)
		take_versions(card, &sample->versions);
	else if (sample->type == SAMPLE_ASKING)
		runner->current.asked = true;
	else if (sample->type == SAMPLE_READING)
		take_reading(runner, card, sample);
	else if (sample->type == SAMPLE_FAULTS)
		faults[core_card_index(core, card)].chips[sample->chip] = sample->faults;
	else if (sample->type == SAMPLE_MCU_FAULTS)
		faults[core_card_index(core, card)].mcu = sample->faults;
	else if (sample->type == SAMPLE_EVENT)
		take_event(runner, sample);
}

static const struct runner *holders_runner(enum aw_vendor vendor)
{
	const struct runner *runner = runners;

	while (runner && (runner->vendor != vendor || !(runner->probe->flags & PROBE_HOLDERS)))
		runner = runner->next;
	return runner;
}

bool samples_place_all_holders(enum aw_vendor vendor)
{
	const struct runner *runner = holders_runner(vendor);

	if (!runner || !runner->has_run || runner->last.result < 0)
		return false;
	for (size_t i = 0; i < runner->last.listing_count; i++)
		if (runner->last.listings[i].unattributed)
			return false;
	return true;
}

/* The holders probe's entry for a process that it could not attribute, or NULL. */
static struct listing *unattributed(const struct probe_run *findings, size_t count, pid_t pid)
{
	for (size_t i = 0; i < count; i++)
		if (findings->listings[i].pid == pid && findings->listings[i].unattributed)
			return &findings->listings[i];
	return NULL;
}

static bool is_recent(const struct runner *runner)
{
	const struct core *core = service_core();

	return runner->has_run && runner->last.result == 0 &&
	       core->now_ms - runner->last.started_ms <=
		       3 * core->config.sample_ms *
				       (runner->quiet ? runner->probe->quiet_period
						      : runner->probe->period) +
			       core->config.helper_deadline_ms;
}

static bool lists(const struct probe_run *findings, pid_t pid, bdf_t device, int chip)
{
	for (size_t i = 0; i < findings->listing_count; i++) {
		const struct listing *listing = &findings->listings[i];

		if (listing->pid == pid && listing->device == device && listing->chip == chip)
			return true;
	}
	return false;
}

static bool holds(const struct process *process, bdf_t device, int chip)
{
	const struct holding *holding = process ? process_holding(process, device, chip) : NULL;

	return holding && holding->bytes > 0;
}

static bool is_fallback(const struct runner *runner, enum aw_vendor vendor)
{
	return runner->vendor == vendor && runner->probe->flags & PROBE_FALLBACK && runner->card;
}

/* A chip's list fails once the chip stops answering, up to 30 s before it is declared lost. */
static bool has_list(const struct runner *runner, int chip)
{
	return runner_is_wanted(runner) && is_recent(runner) &&
	       lists(&runner->last, USAGE_END_OF_LIST, runner->card->place.device, chip);
}

/* Of a chip that gave no list. One that is in service may have holders that we have never seen. */
static bool may_have_holders(const struct runner *runner, int chip)
{
	const struct card *card = runner->card;

	for (const struct process *each = service_core()->processes; each; each = each->next)
		if (!each->exited && holds(each, card->place.device, chip))
			return true;
	return runner_is_wanted(runner) && card->state < AW_STATE_FAILED && !card->chips[chip].lost;
}

static bool holds_a_chip_with_no_list(enum aw_vendor vendor, pid_t pid)
{
	const struct process *process = core_process(service_core(), pid);

	for (const struct runner *runner = runners; runner; runner = runner->next)
		for (int chip = 0;
		     is_fallback(runner, vendor) && chip < runner->card->place.chip_count; chip++)
			if (holds(process, runner->card->place.device, chip) &&
			    !has_list(runner, chip))
				return true;
	return false;
}

/*
 * The core releases nothing of an unattributed process, or in a scan that is incomplete. So those
 * that have left a chip with a list are named, with 0 bytes. Any listing confirms a pin, so with
 * alone a live process must be confirmed already.
 */
static void add_leavers(struct probe_run *merged, size_t own, const struct runner *runner, int chip,
			bool alone)
{
	bdf_t device = runner->card->place.device;

	for (const struct process *each = service_core()->processes; each; each = each->next) {
		if (!holds(each, device, chip) || each != core_process(service_core(), each->pid) ||
		    process_holding(each, device, chip)->time_ms > runner->last.started_ms ||
		    lists(merged, each->pid, device, chip))
			continue;
		if (alone ? each->confirmed || each->exited
			  : !!unattributed(merged, own, each->pid))
			add_listing(merged, &(struct listing){ each->pid, device, chip, 0 });
	}
}

/* With alone, the fallback's word is all there is. */
static void add_list(struct probe_run *merged, size_t own, const struct runner *runner, int chip,
		     bool alone)
{
	for (size_t i = 0; i < runner->last.listing_count; i++) {
		const struct listing *listing = &runner->last.listings[i];

		if (listing->chip == chip && listing->pid != USAGE_END_OF_LIST &&
		    (alone || unattributed(merged, own, listing->pid)))
			add_listing(merged, listing);
	}
	add_leavers(merged, own, runner, chip, alone);
}

static void add_fallbacks(struct probe_run *merged, struct scan *scan, bool alone)
{
	size_t own = merged->listing_count;

	for (const struct runner *runner = runners; runner; runner = runner->next) {
		for (int chip = 0;
		     is_fallback(runner, scan->vendor) && chip < runner->card->place.chip_count;
		     chip++) {
			if (!has_list(runner, chip)) {
				if (alone && may_have_holders(runner, chip))
					scan->complete = false;
				continue;
			}
			if (alone)
				scan->started_ms = MIN(scan->started_ms, runner->last.started_ms);
			add_list(merged, own, runner, chip, alone);
		}
	}
	for (size_t i = own; i < merged->listing_count; i++) {
		struct listing *entry = unattributed(merged, own, merged->listings[i].pid);

		if (entry && merged->listings[i].bytes > 0 && !merged->listings[i].unattributed &&
		    !holds_a_chip_with_no_list(scan->vendor, entry->pid))
			entry->unattributed = false;
	}
}

/* That a process has nothing on a chip is news only if it had. */
static bool is_news(const struct listing *listing)
{
	return listing->bytes > 0 || listing->device == BDF_NONE ||
	       holds(core_process(service_core(), listing->pid), listing->device, listing->chip);
}

static bool has_changed(const struct listing *listing)
{
	const struct process *process = core_process(service_core(), listing->pid);
	const struct holding *holding =
		process ? process_holding(process, listing->device, listing->chip) : NULL;

	return listing->device != BDF_NONE && listing->bytes != (holding ? holding->bytes : 0);
}

void samples_conclude(const struct runner *runner)
{
	static struct probe_run merged;
	const struct runner *holders = holders_runner(runner->vendor);
	bool alone = runner->probe->flags & PROBE_FALLBACK && holders && holders->has_run &&
		     holders->last.result < 0;
	struct scan scan = { runner->vendor, runner->last.started_ms,
			     alone || runner->last.result == 0 };

	if (runner != holders && !alone)
		return;
	merged.listing_count = 0;
	for (size_t i = 0; !alone && i < runner->last.listing_count; i++)
		if (is_news(&runner->last.listings[i]))
			add_listing(&merged, &runner->last.listings[i]);
	add_fallbacks(&merged, &scan, alone);
	/* A failed card's holder may be among those that will soon have a chip. */
	for (size_t i = 0; runner->last.early && i < merged.listing_count; i++)
		scan.complete = scan.complete && !merged.listings[i].unattributed;
	for (size_t i = 0; !runner->last.repeated && i < merged.listing_count; i++)
		if (has_changed(&merged.listings[i]))
			probes_wake(core_card(service_core(), merged.listings[i].device));
	scan.count = merged.listing_count;
	scan.listings = merged.listings;
	/* A second listing confirms that a new pin is on the process that holds the memory. */
	if (holders_scanned(&scan, holders && holders->last.repeated))
		probes_hurry(scan.vendor);
}
