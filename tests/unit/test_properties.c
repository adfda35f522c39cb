// SPDX-License-Identifier: GPL-2.0-only
/* What must hold for any order of events. The seeds are fixed; ROUNDS=N tries more of them. */
#include <setjmp.h>
#include <stdarg.h>

#include "world.h"

#include <cmocka.h>

#define ROUNDS 150
#define TURNS 300
#define BUDGET 2
#define WINDOW_MS (10 * MINUTE_MS)
/* The cards from this one on get no event. */
#define TROUBLED 3

static unsigned int seed, this_round;
static bool observing;
static struct {
	int count;
	int64_t at_ms[TURNS];
} resets[CARDS_MAX], reboots;
static struct {
	int signals, pauses, resets, reboots, at_budget;
} seen;
/* The job has had a fatal fault of its own. */
static bool faulted[JOBS_MAX];

#define MUST(condition)                                                \
	do {                                                           \
		if (!(condition))                                      \
			fail_msg("round %u: " #condition, this_round); \
	} while (0)

static int roll(int sides)
{
	return rand_r(&seed) % sides;
}

/* By the test's own books, which no clock step or restart touches. */
static int note(__typeof__(reboots) *log)
{
	int recent = 0;

	log->at_ms[log->count++] = world.core->now_ms;
	for (int i = 0; i < log->count; i++)
		recent += world.core->now_ms - log->at_ms[i] < WINDOW_MS - 30 * SECOND_MS;
	return recent;
}

static void check_signal(const struct decision *decision)
{
	const struct job *job = &world.jobs[decision->process->pid - 1000];
	int index = core_card_index(world.core, job->card);

	if (decision->action == ACTION_RESUME)
		return;
	MUST(!observing && !world.core->maintenance);
	MUST(job->bytes > 0 && index < TROUBLED);
	if (decision->action == ACTION_SIGTERM)
		MUST(job->card->state >= AW_STATE_FAILED || job->card->chips[job->chip].lost ||
		     faulted[job - world.jobs]);
	if (decision->action == ACTION_PAUSE)
		MUST(card_reading(job->card, METRIC_TEMPERATURE).value >= 85000);
	seen.signals += decision->action == ACTION_SIGTERM;
	seen.pauses += decision->action == ACTION_PAUSE;
}

static void check_reset(const struct card *card)
{
	int index = core_card_index(world.core, card), recent = note(&resets[index]), stored = 0;

	MUST(!observing && !world.core->maintenance && index < TROUBLED && !world.has_agent);
	MUST(recent <= BUDGET);
	for (int i = 0; i < world.disk.count; i++)
		if (world.disk.accounts[i].card.device == card->place.device)
			stored = world.disk.accounts[i].resets.count;
	MUST(stored >= recent);
	for (const struct process *each = world.core->processes; each; each = each->next) {
		const struct job *job = &world.jobs[each->pid - 1000];

		MUST(job->card != card || !job->listed || job->bytes == 0);
	}
	seen.resets++;
	seen.at_budget += recent == BUDGET;
}

static void check(UNUSED void *data, const struct decision *decision)
{
	if (decision->kind == DECISION_SIGNAL) {
		check_signal(decision);
	} else if (decision->kind == DECISION_STEP && decision->step == STEP_RESET) {
		check_reset(decision->card);
	} else if (decision->kind == DECISION_FENCE || decision->kind == DECISION_UNFENCE) {
		MUST(!observing && !world.core->maintenance);
		MUST(core_card_index(world.core, decision->card) < TROUBLED);
	} else if (decision->kind == DECISION_ACTED &&
		   str_equal(decision->deed->detail, "refused")) {
		resets[core_card_index(world.core, core_card(world.core, decision->deed->device))]
			.count--;
	} else if (decision->kind == DECISION_REBOOT) {
		MUST(!observing && !world.core->maintenance);
		MUST(note(&reboots) == 1 && world.disk.reboots.count > 0);
		MUST(decision->card->present && decision->card->recovery.need == NEED_REBOOT);
		seen.reboots++;
	}
}

static void any_event(struct card *card)
{
	struct event event =
		world_event((enum event_kind)roll(EVENT_KIND_COUNT),
			    (enum effect)roll(EFFECT_ALL_CLEAR + 1), card->place.device);
	int job = roll(world.job_count);

	event.origin = (enum origin)(1 + roll(ORIGIN_DAEMON));
	event.severity = (enum severity)roll(4);
	event.chip = roll(5) - 1;
	event.past = roll(8) == 0;
	event.guess = roll(8) == 0;
	event.aer_status = 1U << roll(32);
	if (roll(4) == 0) {
		event.kind = EVENT_VM_FAULT;
		event.effect = EFFECT_NONE;
		event.pid = world.jobs[job].pid;
		/* A job's own output is about the card that it has memory on. */
		event.origin = job == 0 ? ORIGIN_KERNEL_LOG : event.origin;
		faulted[job] |= event.severity == SEVERITY_FATAL && world.jobs[job].card == card;
	}
	core_event(world.core, &event);
}

static void any_job(struct card *card)
{
	struct job *job;

	if (world.job_count == JOBS_MAX || !card->place.driver[0])
		return;
	job = world_job(card, roll(3) ? 5 : 0, "job");
	job->chip = roll(card->place.chip_count);
	job->ignores_term = roll(4) == 0;
	job->unkillable = roll(12) == 0;
	job->unattributed = roll(30) == 0;
}

static void any_mishap(struct card *card, int index)
{
	struct card_place place = card->place;

	switch (roll(12)) {
	case 0:
		core_card_absent(world.core, card);
		break;
	case 1:
		place.driver[0] = '\0';
		core_card_present(world.core, &place);
		break;
	case 2:
		world.patients[index].incurable = roll(3) == 0;
		world.patients[index].hangs = roll(6) == 0;
		world.patients[index].refuses = roll(6) == 0;
		break;
	case 3:
		world.disk_fails = roll(4) == 0;
		world.disk_hangs = roll(4) == 0;
		break;
	case 4:
		core_maintenance(world.core, roll(4) == 0);
		break;
	case 5:
		world_restart(false);
		break;
	case 6:
		world.core->wall_ms += (roll(3) - 1) * 48 * HOUR_MS;
		break;
	case 7:
		world.sensors[index].celsius = roll(2) ? 94 : 60;
		break;
	case 8:
		world.scans_hang = roll(4) == 0;
		break;
	default:
		STR_SET(place.driver, "driver");
		core_card_present(world.core, &place);
		core_card_answers(world.core, card, roll(4));
	}
}

static void any_turn(void)
{
	int index = roll(TROUBLED), what = roll(16);
	struct card *card = world.core->cards[index];

	if (what < 5)
		any_event(card);
	else if (what < 7)
		any_job(card);
	else if (what < 10)
		world_exit(&world.jobs[1 + roll(world.job_count - 1)]);
	else if (what == 10)
		world_clear(card, true);
	else if (what == 11 && !observing)
		core_reset_ask(world.core, card, false);
	else
		any_mishap(card, index);
	world_run(roll(3) ? roll(10) / 10.0 : roll(15));
	MUST(world.core->cards[index]->incident < world.core->next_id);
}

static void play(void)
{
	char config[512] = "";

	seed = this_round;
	observing = this_round % 3 == 0;
	STR_ADD(config,
		"[policy]\nmode = %s\nend_job = on\n[relief]\npause = on\n[recovery]\nreset = on\n"
		"reboot = on\nreset_budget = %d\nbudget_window = %lldms\nreboot_delay = 5s\n"
		"reset_time = 20s\ncheck_time = 20s\ndrain_time = 10s",
		observing ? "observe" : "contain", BUDGET, WINDOW_MS);
	world_start(config);
	world.watcher = check;
	memset(resets, 0, sizeof(resets));
	memset(faulted, 0, sizeof(faulted));
	reboots.count = 0;
	world.has_agent = this_round % 10 == 1;
	world_card(AW_VENDOR_ASCEND, 2, true);
	world_card(AW_VENDOR_ASCEND, 1, true);
	world_card(AW_VENDOR_HYGON, 1, true);
	world_job(world_card(AW_VENDOR_HYGON, 1, true), 40, "on a healthy card");
	for (int i = 0; i <= TROUBLED; i++) {
		STR_ADD(world.core->cards[i]->versions.serial, "S%d", i);
		world_job(world.core->cards[i], i < TROUBLED ? 40 : 0, "first");
	}
	world_run(3);
	for (int i = 0; i < TURNS; i++)
		any_turn();
	MUST(world.core->cards[TROUBLED]->state == AW_STATE_OK);
	world_end();
}

static void no_order_of_events_breaks_a_rule(UNUSED void **state)
{
	uint64_t rounds = ROUNDS;

	(void)str_to_u64(getenv("ROUNDS") ?: "", 10, &rounds);
	for (this_round = 0; this_round < rounds; this_round++)
		play();
	print_message("%d signals, %d pauses, %d resets (%d the last of a budget), %d reboots\n",
		      seen.signals, seen.pauses, seen.resets, seen.at_budget, seen.reboots);
	assert_true(seen.signals && seen.pauses && seen.at_budget && seen.reboots);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(no_order_of_events_breaks_a_rule) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
