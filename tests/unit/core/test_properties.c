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

enum {
	COMPLETION_TIMEOUT = 14,
	MALFORMED = 18,
	UNSUPPORTED = 20
};

static unsigned int seed, this_round;
static struct {
	int count;
	int64_t at_ms[TURNS];
} resets[CARDS_MAX], reboots;
static struct {
	int signals, pauses, resets, reboots, at_budget, fences, came_back;
} seen;
/* The test's own books on each card, since it was last cleared. */
static struct books {
	bool proven, ordered; /* there is proof against it; an operator has fenced or reset it */
	bool fenced, alerted, operator_fence;
	bool missed; /* what would have been proof came while nothing watched */
	int64_t faulted_ms;
} books[CARDS_MAX];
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

static struct books *books_of(const struct card *card)
{
	return &books[core_card_index(world.core, card)];
}

static void check_signal(const struct process *process, enum action_kind action)
{
	const struct job *job = &world.jobs[process->pid - 1000];
	int index = core_card_index(world.core, job->card);

	if (action == ACTION_RESUME)
		return;
	MUST(world.core->mode == AW_MODE_CONTAIN && !core_in_maintenance(world.core, job->card));
	MUST(job->bytes > 0 && index < TROUBLED);
	MUST(action == ACTION_PAUSE || books[index].proven || faulted[job - world.jobs]);
	if (action == ACTION_SIGTERM)
		MUST(job->card->state >= AW_STATE_FAILED || job->card->chips[job->chip].lost ||
		     faulted[job - world.jobs]);
	if (action == ACTION_PAUSE)
		MUST(card_reading(job->card, METRIC_TEMPERATURE).value >= 85000);
	seen.signals += action == ACTION_SIGTERM;
	seen.pauses += action == ACTION_PAUSE;
}

static void check_reset(const struct card *card)
{
	int index = core_card_index(world.core, card), recent = note(&resets[index]), stored = 0;

	MUST((world.core->mode == AW_MODE_CONTAIN && !core_in_maintenance(world.core, card)) ||
	     books[index].ordered);
	MUST(!world.core->maintenance && index < TROUBLED && !world.has_agent);
	MUST(recent <= BUDGET);
	for (int i = 0; i < world.disk.count; i++)
		if (world.disk.cards[i].card.device == card->place.device)
			stored = world.disk.cards[i].resets.count;
	MUST(stored >= recent);
	for (const struct process *each = world.core->processes; each; each = each->next) {
		const struct job *job = &world.jobs[each->pid - 1000];

		MUST(job->card != card || !job->listed || job->bytes == 0);
	}
	/* A card that does not come through a reset has failed. */
	books[index].proven = true;
	seen.resets++;
	seen.at_budget += recent == BUDGET;
}

/* Whatever the mode, a fence that has been made is kept. */
static void check_fence(const struct card *card, UNUSED const struct fence_order *order)
{
	struct books *own = books_of(card);
	bool acts = world.core->mode == AW_MODE_CONTAIN && !core_in_maintenance(world.core, card);

	MUST(own->operator_fence || (own->proven && (acts || own->fenced)));
	MUST(!card_is_assigned(card));
	own->fenced = true;
	seen.fences++;
}

static void check_unfence(const struct card *card)
{
	MUST(books_of(card)->ordered ||
	     (world.core->mode == AW_MODE_CONTAIN && !core_in_maintenance(world.core, card)));
	MUST(core_card_index(world.core, card) < TROUBLED);
}

static void check_reboot(const struct card *card)
{
	MUST(world.core->mode == AW_MODE_CONTAIN && !world.core->maintenance);
	MUST(world.core->window_count == 0);
	MUST(note(&reboots) == 1 && world.disk.reboots.count > 0);
	MUST(card->present && card->repair.need == NEED_REBOOT);
	seen.reboots++;
}

static void note_action(const struct action *action)
{
	struct books *own = action->kind == ACTION_CHECK
				    ? books_of(core_card(world.core, action->device))
				    : NULL;

	if (own && action->result == RESULT_FAILED)
		own->proven = own->proven || own->missed;
	if (str_equal(action->detail, "refused"))
		resets[core_card_index(world.core, core_card(world.core, action->device))].count--;
}

static void note_alert(const struct incident *incident)
{
	for (int i = 0; i < incident->card_count; i++)
		if (incident_action(incident, ACTION_FENCE, incident->cards[i], 0) &&
		    incident_action(incident, ACTION_FENCE, incident->cards[i], 0)->result !=
			    RESULT_OBSERVED)
			books_of(core_card(world.core, incident->cards[i]))->alerted = true;
}

/* A card may yet fail the reset that it is in, and on probation one fault is enough. */
static void note_cleared(const struct card *card, bool by_operator)
{
	struct books *own = books_of(card);
	bool by_itself = !by_operator && card->repair.step != STEP_PROBATION;

	MUST(!by_itself || !own->fenced);
	MUST(by_operator || own->ordered || !own->operator_fence);
	seen.came_back += by_itself;
	*own = (struct books){ .proven = card->repair.step >= STEP_RESET, .ordered = own->ordered };
}

static const struct watcher watcher = { .fence = check_fence,
					.unfence = check_unfence,
					.signal = check_signal,
					.reset = check_reset,
					.reboot = check_reboot,
					.cleared = note_cleared,
					.alert = note_alert,
					.action = note_action };

static void check_reconciling_again(void)
{
	static struct card before[TROUBLED];
	int operations = world.operations;
	uint64_t next_id = world.core->next_id;

	for (int i = 0; i < TROUBLED; i++)
		memcpy(&before[i], world.core->cards[i], sizeof(before[i]));
	core_resume(world.core);
	MUST(world.operations == operations && world.core->next_id == next_id);
	for (int i = 0; i < TROUBLED; i++) {
		const struct card *card = world.core->cards[i];

		MUST(card->state == before[i].state && card->fence == before[i].fence &&
		     card->incident == before[i].incident &&
		     card->repair.step == before[i].repair.step &&
		     str_equal(card->reason, before[i].reason));
	}
}

static uint64_t incident_of(const struct card *card)
{
	return card->operator_fence.on ? card->operator_fence.incident : card->incident;
}

/* An alert waits for 2 s at most. */
static void check_fences_are_told(void)
{
	uint64_t incident[TROUBLED];
	bool fenced[TROUBLED];

	for (int i = 0; i < TROUBLED; i++) {
		fenced[i] = world.patients[i].fenced;
		incident[i] = incident_of(world.core->cards[i]);
	}
	world_run(2.2);
	for (int i = 0; i < TROUBLED; i++) {
		if (!fenced[i] || !world.core->cards[i]->fenced || !books[i].fenced)
			continue;
		MUST(books[i].alerted);
		MUST(incident[i] > 0 && incident[i] <= (uint64_t)world.incident_count);
	}
}

static void prove(const struct card *card)
{
	books_of(card)->proven = books_of(card)->proven || !card_is_assigned(card);
}

/* By the table in docs/containment.md, and generous: any fault may be the one that is too many. */
static bool may_be_proof(const struct event *event)
{
	if (event->guess || event->origin == ORIGIN_JOB)
		return false;
	return event->kind == EVENT_IOMMU_FAULT ||
	       (event->kind == EVENT_AER && event->severity >= SEVERITY_NONFATAL) ||
	       (event->effect >= EFFECT_CONTAINED && event->effect <= EFFECT_LOST);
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
	if (may_be_proof(&event) && event.past)
		books_of(card)->missed = true;
	else if (may_be_proof(&event))
		prove(card);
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
	switch (roll(15)) {
	case 0:
		core_card_absent(world.core, card);
		break;
	case 1:
		world_set_driver(card, roll(4) ? "" : "vfio-pci");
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
		world_maintenance(roll(4) == 0);
		world_card_maintenance(card, roll(5) == 0);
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
	case 9:
		world_reload_module();
		break;
	case 10:
		world_set_mode(roll(4) ? AW_MODE_CONTAIN : AW_MODE_OBSERVE);
		break;
	default:
		world_set_driver(card, "driver");
		world.patients[index].silent = roll(4) == 0;
		core_card_answers(world.core, card, !world.patients[index].silent);
	}
}

static void any_command(struct card *card)
{
	struct books *own = books_of(card);

	switch (roll(6)) {
	case 0:
		own->operator_fence = own->operator_fence || !card_is_assigned(card);
		core_fence_ask(world.core, card, roll(2) ? "a reason" : "");
		break;
	case 1:
		own->ordered = true;
		core_clear_ask(world.core, card, roll(2));
		break;
	case 2:
	case 3:
		own->ordered = true;
		core_reset_ask(world.core, card, false);
		break;
	default:
		world_clear(card);
	}
}

static void end_turn(void)
{
	check_reconciling_again();
	if (roll(3) == 0)
		check_fences_are_told();
	world_run(roll(3) ? roll(10) / 10.0 : roll(15));
	check_reconciling_again();
	for (int i = 0; i < TROUBLED; i++)
		MUST(world.core->cards[i]->incident < world.core->next_id);
}

static void any_turn(void)
{
	int index = roll(TROUBLED), what = roll(17);
	struct card *card = world.core->cards[index];

	if (what < 5)
		any_event(card);
	else if (what < 7)
		any_job(card);
	else if (what < 10)
		world_exit(&world.jobs[1 + roll(world.job_count - 1)]);
	else if (what < 12)
		any_command(card);
	else
		any_mishap(card, index);
	end_turn();
}

static void any_stall(const struct card *card)
{
	struct event event = world_event(EVENT_HOST_LOCKUP, EFFECT_NONE,
					 roll(2) ? card->place.device : BDF_NONE);
	bool erred = world.core->now_ms - books_of(card)->faulted_ms < 10 * MINUTE_MS;

	event.lockup = (enum lockup)(LOCKUP_SOFT + roll(4));
	event.in_driver = roll(2);
	event.vendor = event.in_driver ? card->place.vendor : AW_VENDOR_UNKNOWN;
	event.pid = world.jobs[roll(world.job_count)].pid;
	for (int i = 0; i < TROUBLED; i++)
		erred = erred || world.core->now_ms - books[i].faulted_ms < 10 * MINUTE_MS;
	event.stuck_ms =
		SECOND_MS *
		roll(erred && event.in_driver && event.lockup != LOCKUP_HUNG_TASK ? 20 : 300);
	core_event(world.core, &event);
}

static void any_suspicion(struct card *card)
{
	struct books *own = books_of(card);
	struct event event = world_event(EVENT_CARD_LOST, EFFECT_LOST, card->place.device);

	switch (roll(7)) {
	case 0:
		if (world.core->now_ms - own->faulted_ms < MINUTE_MS)
			break;
		own->faulted_ms = world.core->now_ms;
		world_aer(card->place.device, SEVERITY_NONFATAL, COMPLETION_TIMEOUT);
		world_raise(EVENT_IOMMU_FAULT, EFFECT_NONE, card);
		break;
	case 1:
		world_aer(card->place.path[1], SEVERITY_NONFATAL, COMPLETION_TIMEOUT);
		world_aer(card->place.device, SEVERITY_NONFATAL, UNSUPPORTED);
		break;
	case 2:
		if (card->place.vendor == AW_VENDOR_HYGON && !world.patients[2].silent &&
		    card->present) {
			world_raise(EVENT_DEVICE_RESET, EFFECT_RESET_BEGAN, card);
			world_raise(EVENT_DEVICE_RESET, EFFECT_RESET_DONE, card);
			world_run(6);
		}
		break;
	case 3:
		event.origin = roll(2) ? ORIGIN_JOB : ORIGIN_KERNEL_LOG;
		event.guess = event.origin != ORIGIN_JOB;
		event.pid = world.jobs[roll(world.job_count)].pid;
		core_event(world.core, &event);
		break;
	case 4:
		world_raise(EVENT_CARD_LOST, EFFECT_DEGRADED, card);
		break;
	default:
		any_stall(card);
	}
}

static void lend_to_a_vm(struct card *card)
{
	world_set_driver(card, "vfio-pci");
	for (int i = 0; i < 4; i++, world_run(2.5))
		world_raise(EVENT_IOMMU_FAULT, EFFECT_NONE, card);
	world_aer(card->place.device, SEVERITY_FATAL, MALFORMED);
	world_dropout(card);
	world_revive(card);
	if (roll(2))
		world_restart(false);
}

/* Default settings, much suspicion, and now and then a proof, which must be acted on. */
static void any_default_turn(void)
{
	int index = roll(TROUBLED), what = roll(40);
	struct card *card = world.core->cards[index];

	if (what < 22) {
		any_suspicion(card);
	} else if (what < 25) {
		any_job(card);
	} else if (what < 27) {
		world_restart(false);
	} else if (what < 28) {
		world_reload_module();
	} else if (what < 31) {
		world_set_mode(roll(2) ? AW_MODE_CONTAIN : AW_MODE_OBSERVE);
	} else if (what < 33) {
		world_maintenance(roll(3) == 0);
		world_card_maintenance(card, roll(4) == 0);
	} else if (what < 34) {
		lend_to_a_vm(card);
		world_set_driver(world.core->cards[index], "driver");
	} else if (what < 38) {
		books[index].ordered = true;
		core_clear_ask(world.core, card, false);
	} else if (!core_card_is_resetting(card)) {
		prove(card);
		if (what == 38)
			world_raise(EVENT_CARD_FAILED, EFFECT_FAILED, card);
		else
			world_dropout(card);
		world_revive(card);
	}
	end_turn();
	world_run(0.3);
	for (int i = 0; i < TROUBLED; i++) {
		MUST(books[i].proven == (world.core->cards[i]->state >= AW_STATE_FAILED));
		MUST(!books[i].proven || !core_acts(world.core) ||
		     core_in_maintenance(world.core, world.core->cards[i]) ||
		     world.patients[i].fenced);
	}
}

static void play(bool defaults)
{
	char config[512] = "";

	seed = this_round;
	STR_ADD(config,
		"[policy]\nmode = %s\nend_job = on\n[relief]\npause = on\n[recovery]\nreset = on\n"
		"reboot = on\nreset_budget = %d\nbudget_window = %lldms\nreboot_delay = 5s\n"
		"reset_time = 20s\ncheck_time = 20s\ndrain_time = 10s",
		this_round % 3 == 0 ? "observe" : "contain", BUDGET, WINDOW_MS);
	world_start(defaults ? "" : config);
	world.watcher = watcher;
	world.cards_not_polled = !defaults && this_round % 4 == 1;
	memset(books, 0, sizeof(books));
	memset(resets, 0, sizeof(resets));
	memset(faulted, 0, sizeof(faulted));
	reboots.count = 0;
	world.has_agent = !defaults && this_round % 10 == 1;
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
		(defaults ? any_default_turn : any_turn)();
	/* Only the default turns have errors at the switch that all the cards share. */
	MUST(world.core->cards[TROUBLED]->state <= (defaults ? AW_STATE_DEGRADED : AW_STATE_OK));
	world_end();
}

static void play_rounds(bool defaults)
{
	uint64_t rounds = ROUNDS;

	memset(&seen, 0, sizeof(seen));
	(void)str_to_u64(getenv("ROUNDS") ?: "", 10, &rounds);
	for (this_round = 0; this_round < (defaults ? rounds / 2 : rounds); this_round++)
		play(defaults);
}

static void by_default_only_proof_is_acted_on_and_all_proof_is(UNUSED void **state)
{
	play_rounds(true);
	print_message("%d fences, %d signals, %d dropouts that cleared themselves\n", seen.fences,
		      seen.signals, seen.came_back);
	assert_true(seen.fences && seen.signals && seen.came_back);
	assert_int_equal(seen.pauses + seen.resets + seen.reboots, 0);
}

static void no_order_of_events_breaks_a_rule(UNUSED void **state)
{
	play_rounds(false);
	print_message("%d signals, %d pauses, %d resets (%d the last of a budget), %d reboots\n",
		      seen.signals, seen.pauses, seen.resets, seen.at_budget, seen.reboots);
	assert_true(seen.signals && seen.pauses && seen.at_budget && seen.reboots);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(by_default_only_proof_is_acted_on_and_all_proof_is),
		cmocka_unit_test(no_order_of_events_breaks_a_rule),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
