// SPDX-License-Identifier: GPL-2.0-only
/* The flight recorder: what goes into it, and when. */

#include "recorder/recorder.h"
#include "base/clock.h"
#include "base/loop.h"
#include "host/pci/pci.h"
#include "recorder/sample.h"
#include "service/service.h"
#include "watchdog/watchdog.h"

/* The probes start on the second, so by now their readings are in, and as fresh as can be. */
#define PHASE_MS 250
/* After the last change, this long at full rate. A loaded model may be between two requests. */
#define SETTLE_MS (10 * SECOND_MS)
#define SETTLE_HELD_MS (5 * MINUTE_MS)
/* Unlike events in one second: in all, and of one kind, severity and device. */
#define RECENT_MAX 32
#define RECENT_ALIKE_MAX 4

static struct timer sampler;
static struct host_record last_host;
static struct card_record last_cards[CARDS_MAX];
static int64_t changed_ms, refreshed_ms, recorded_bmc_ms;
static bool stale = true; /* the names are due */
static bool stopping;
static int recorded_watchdog_s;
static uint64_t events_left_out;

/* Events of this second. count is the repeats that have not been written. */
static struct event recent[RECENT_MAX];
static int recent_count;

static void add_event(const struct event *event)
{
	struct record record = recorder_record(RECORD_EVENT);

	record.event = *event;
	recorder_add(&record);
}

void recorder_take_event(const struct event *event)
{
	int alike = 0;

	if (event->past || stopping)
		return;
	changed_ms = clock_monotonic_ms();
	for (int i = 0; i < recent_count; i++) {
		if (event_repeats(&recent[i], event)) {
			recent[i].count += event->count;
			return;
		}
		alike += recent[i].kind == event->kind && recent[i].severity == event->severity &&
			 recent[i].device == event->device;
	}
	if (recent_count == RECENT_MAX || alike >= RECENT_ALIKE_MAX) {
		events_left_out++;
		return;
	}
	recent[recent_count] = *event;
	recent[recent_count].notes = NULL;
	recent[recent_count++].count = 0;
	add_event(event);
	recorder_write();
}

/* One that is still repeating stays listed, so that a storm costs one record a second. */
static void add_repeats(void)
{
	int kept = 0;

	for (int i = 0; i < recent_count; i++)
		if (recent[i].count > 0) {
			add_event(&recent[i]);
			recent[kept] = recent[i];
			recent[kept++].count = 0;
		}
	recent_count = kept;
}

static void add_run(const struct core *core)
{
	struct record record = recorder_record(RECORD_RUN);
	struct card_place places[CARDS_MAX];

	for (int i = 0; i < core->card_count; i++)
		places[i] = core->cards[i]->place;
	record.about = *recorder_run();
	record.about.watchdog_s = recorded_watchdog_s = watchdog_armed_s();
	record.about.aer_blind = aer_coverage(places, core->card_count).state == COVERAGE_NONE;
	recorder_add(&record);
}

static void add_place(const struct card *card)
{
	struct record record = recorder_record(RECORD_PLACE);

	record.place = (struct place_record){ card->place, card->versions };
	recorder_add(&record);
}

static void add_process(const struct process *process)
{
	struct record record = recorder_record(RECORD_PROCESS);

	if (!process || !process->identity.known)
		return;
	record.process = (struct process_record){ process->pid, process->identity };
	recorder_add(&record);
}

static bool is_listed(const struct card_record *card, pid_t pid)
{
	for (int i = 0; i < card->holder_count; i++)
		if (card->holders[i].pid == pid)
			return true;
	return false;
}

/* A name follows the first sample that has its pid. */
static void add_card(const struct core *core, int index, const struct card_record *sample)
{
	struct record record = recorder_record(RECORD_CARD);

	if (stale)
		add_place(core->cards[index]);
	record.card = *sample;
	recorder_add(&record);
	for (int i = 0; i < sample->holder_count; i++)
		if (stale || !is_listed(&last_cards[index], sample->holders[i].pid))
			add_process(core_process(core, sample->holders[i].pid));
	last_cards[index] = *sample;
}

static void add_bmc(const struct bmc *bmc)
{
	struct record record = recorder_record(RECORD_BMC);

	if (!bmc->known || bmc->time_ms == recorded_bmc_ms)
		return;
	record.bmc = (struct bmc_record){ record.time_ms - bmc->time_ms, bmc->readings };
	recorder_add(&record);
	recorded_bmc_ms = bmc->time_ms;
}

static void sample(void)
{
	const struct core *core = service_core();
	struct record host = recorder_record(RECORD_HOST);
	struct card_record cards[CARDS_MAX];
	int64_t now_ms = host.time_ms;
	bool held = false;

	host.host = host_vitals();
	host.host.lag_ms = service_lag_ms();
	if (host_records_differ(&host.host, &last_host))
		changed_ms = now_ms;
	for (int i = 0; i < core->card_count; i++) {
		cards[i] = card_record_of(core, core->cards[i]);
		held |= cards[i].holder_count > 0;
		if (card_record_is_busy(&cards[i]) ||
		    card_records_differ(&cards[i], &last_cards[i]))
			changed_ms = now_ms;
	}
	if (core->bmc.saw_failure)
		changed_ms = MAX(changed_ms, core->bmc.failure_ms);
	host.host.idle = now_ms - changed_ms >= (held ? SETTLE_HELD_MS : SETTLE_MS);
	stale |= now_ms - refreshed_ms >= RECORD_REFRESH_MS ||
		 watchdog_armed_s() != recorded_watchdog_s;
	if (host.host.idle && last_host.idle && !stale)
		return;
	if (stale) {
		add_run(core);
		refreshed_ms = now_ms;
	}
	for (int i = 0; i < core->card_count; i++)
		add_card(core, i, &cards[i]);
	add_bmc(&core->bmc);
	/* Last: whether it was idle before tells a reader how to take the gap before the cards. */
	host.time_ms = clock_monotonic_ms();
	recorder_add(&host);
	last_host = host.host;
	stale = false;
}

static void take_second(UNUSED void *data)
{
	timer_start(&sampler, SECOND_MS - (clock_monotonic_ms() + SECOND_MS - PHASE_MS) % SECOND_MS,
		    take_second, NULL);
	add_repeats();
	sample();
	recorder_write();
}

static void ready(void)
{
	take_second(NULL);
}

static void on_card(UNUSED const struct card *card)
{
	stale = true;
}

static void on_process(const struct process *process)
{
	const struct core *core = service_core();

	for (int i = 0; i < core->card_count && !process->exited && !stopping; i++)
		if (is_listed(&last_cards[i], process->pid)) {
			add_process(process);
			return;
		}
}

static void status(json_t *snapshot)
{
	struct recorder_totals totals = recorder_totals();
	struct coverage coverage = { totals.error ? COVERAGE_NONE : COVERAGE_FULL };

	if (totals.error)
		STR_ADD(coverage.reason,
			_("the flight recorder cannot write to /var/lib/accelward: %s"),
			totals.error == -ETIMEDOUT ? _("the disk does not answer")
						   : strerror(-totals.error));
	else
		STR_SET(coverage.reason, _("the flight recorder is writing"));
	status_put_coverage(snapshot, "recorder", coverage);
	json_object_set_new(snapshot, "recorder",
			    json_pack("{sbsIsIsI}", "idle", last_host.idle, "bytes",
				      (json_int_t)totals.bytes, "writes", (json_int_t)totals.writes,
				      "dropped",
				      (json_int_t)totals.dropped + (json_int_t)events_left_out));
}

static void stop(void)
{
	struct record record;

	stale = stopping = true;
	take_second(NULL);
	timer_stop(&sampler);
	record = recorder_record(RECORD_STOP);
	recorder_add(&record);
	recorder_flush();
}

const struct part recorder_part = { .start = recorder_writer_start,
				    .ready = ready,
				    .event = recorder_take_event,
				    .card = on_card,
				    .process = on_process,
				    .status = status,
				    .stop = stop };
