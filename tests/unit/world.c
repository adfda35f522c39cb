// SPDX-License-Identifier: GPL-2.0-only
#include "world.h"

#include <assert.h>

#include "model/cause.h"

#define STEP_MS 100
#define SWITCH_PORT BDF(0, 0, 30, 0)

struct world world;
static bool scan_wanted, store_wanted;

static void take_signal(const struct decision *decision)
{
	struct job *job = &world.jobs[decision->process->pid - 1000];
	bool kill = decision->action == ACTION_SIGKILL;

	if (decision->action == ACTION_PAUSE || decision->action == ACTION_RESUME) {
		job->paused = decision->action == ACTION_PAUSE;
		job->pauses += job->paused;
		world.pauses += job->paused;
		core_signal_result(world.core, decision->process, decision->action, RESULT_DONE,
				   "");
		return;
	}
	if (job->dumps_core && decision->spare_core_dump) {
		core_signal_result(world.core, decision->process, decision->action, RESULT_PENDING,
				   "");
		return;
	}
	world.signals++;
	*(kill ? &job->kills : &job->terms) += 1;
	if (!job->unkillable && (kill || !job->ignores_term))
		world_exit(job);
	core_signal_result(world.core, decision->process, decision->action, RESULT_DONE, "");
}

static void take_store(const struct incident *incident)
{
	struct told *told = &world.told[(incident->id - 1) % TOLD_MAX];

	*told = (struct told){ incident->kind,	      incident->blame, incident->state,
			       incident->suspected,   incident->over,  told->alerts,
			       incident->holder_count };
	STR_SET(told->summary, incident->summary);
	for (size_t i = 0; i < incident->verdict.count; i++)
		STR_ADD(told->notes, "%s\n", incident->verdict.items[i].text);
	told->priority = incident->priority;
	for (int i = 0; i < incident->action_count; i++) {
		told->observed += incident->actions[i].result == RESULT_OBSERVED;
		STR_ADD(told->actions, "%s:%s ", action_name(incident->actions[i].kind),
			action_result_name(incident->actions[i].result));
	}
	world.incident_count = MAX(world.incident_count, (int)incident->id);
}

static void take_ladder(const struct decision *decision)
{
	if (decision->kind == DECISION_STEP || decision->kind == DECISION_FIND_AGENT) {
		world.patients[core_card_index(world.core, decision->card)].asked = *decision;
	} else if (decision->kind == DECISION_ANSWER) {
		world.answers++;
		world.answer_ok = decision->ok;
		STR_SET(world.answer, decision->text);
	} else if (decision->kind == DECISION_REBOOT) {
		world.reboots++;
	} else if (decision->kind == DECISION_LEDGER) {
		store_wanted = true;
	}
}

static void make_step(struct card *card, struct patient *patient)
{
	struct decision asked = patient->asked;
	struct step_result result = { asked.step, asked.attempt, RESULT_DONE,
				      .detail = "so it is" };

	patient->asked.card = NULL;
	if (asked.kind == DECISION_FIND_AGENT) {
		if (world.has_agent)
			core_agent_found(world.core, card, "the agent");
		return;
	}
	if (asked.step != card->recovery.step)
		return;
	if (asked.step == STEP_CLEAR) {
		world_clear(card, false);
		return;
	}
	if (asked.step == STEP_RESET) {
		world.resets++;
		patient->resets++;
		if (patient->hangs)
			return;
		patient->made = asked.attempt;
	}
	if (asked.step == STEP_SURVEY && world.has_agent)
		result.need = NEED_VENDOR;
	else if (asked.step == STEP_RESET && patient->refuses)
		result.need = NEED_OPERATOR;
	else if (asked.step == STEP_CHECK && asked.attempt && asked.attempt != patient->made)
		result.need = NEED_RESET;
	else if (asked.step == STEP_CHECK && (patient->incurable || !card->place.driver[0]))
		result.result = RESULT_PENDING;
	if (result.need == NEED_OPERATOR)
		STR_SET(result.detail, "refused");
	if (result.need)
		result.result = RESULT_FAILED;
	core_step_result(world.core, card, &result);
}

static void serve_ladder(void)
{
	struct core *core = world.core;

	if (store_wanted && !world.disk_hangs) {
		store_wanted = false;
		if (!world.disk_fails)
			world.disk = core->ledger;
		core_ledger_stored(core, core->ledger.revision,
				   world.disk_fails ? "the disk is full" : NULL);
	}
	for (int i = 0; i < core->card_count; i++)
		if (world.patients[i].asked.card)
			make_step(core->cards[i], &world.patients[i]);
}

static void take_decision(UNUSED void *data, const struct decision *decision)
{
	if (world.watcher)
		world.watcher(NULL, decision);
	take_ladder(decision);
	if (decision->kind == DECISION_FENCE) {
		world.fences++;
		core_fence_result(world.core, (struct card *)decision->card, RESULT_DONE, "");
	} else if (decision->kind == DECISION_SIGNAL) {
		take_signal(decision);
	} else if (decision->kind == DECISION_STORE) {
		take_store(decision->incident);
	} else if (decision->kind == DECISION_ALERT) {
		world.alerts++;
		STR_SET(world.last_alert, decision->incident->summary);
		world.told[(decision->incident->id - 1) % TOLD_MAX].alerts++;
	} else if (decision->kind == DECISION_SAMPLE) {
		scan_wanted = true;
	}
}

void world_start(const char *config_text)
{
	struct config_error error;
	struct config config;
	int result = config_parse(config_text, strlen(config_text), &config, &error);

	assert(result == 0);
	memset(&world, 0, sizeof(world));
	world.core = core_new(&config, take_decision, NULL);
	world.core->now_ms = HOUR_MS;
	world.core->wall_ms = 1750000000000LL;
}

void world_end(void)
{
	core_free(world.core);
	world.core = NULL;
}

static void forget_uptime(struct attempts *attempts)
{
	for (int i = 0; i < attempts->count; i++)
		attempts->at[i].uptime_ms = -1;
}

static void hand_over(const struct card *old, bool new_boot)
{
	struct card *card = core_card_present(world.core, &old->place);
	struct carried carried;

	card->versions = old->versions;
	card->link = old->link;
	for (int i = 0; i < CHIPS_MAX; i++)
		card->chips[i].ids = old->chips[i].ids;
	for (struct job *job = world.jobs; job < world.jobs + world.job_count; job++)
		if (job->card == old)
			job->card = card;
	if (new_boot || !core_card_to_carry(old, &carried))
		return;
	card->incident = old->incident;
	STR_SET(card->reason, old->reason);
	core_card_carry(world.core, card, &carried);
}

void world_restart(bool new_boot)
{
	struct core *old = world.core;

	world.core = core_new(&old->config, take_decision, NULL);
	world.core->now_ms = old->now_ms;
	world.core->wall_ms = old->wall_ms;
	world.core->next_id = (uint64_t)world.incident_count + 1;
	store_wanted = false;
	for (int i = 0; new_boot && i < world.disk.count; i++)
		forget_uptime(&world.disk.accounts[i].resets);
	if (new_boot)
		forget_uptime(&world.disk.reboots);
	world.core->ledger = world.disk;
	world.core->ledger.revision = 0;
	core_maintenance(world.core, old->maintenance);
	for (struct job *job = world.jobs; job < world.jobs + world.job_count; job++) {
		job->paused = false;
		job->gone = job->gone || new_boot;
		job->listed = job->listed && !new_boot;
	}
	for (int i = 0; i < old->card_count; i++) {
		world.patients[i].asked.card = NULL;
		hand_over(old->cards[i], new_boot);
	}
	core_free(old);
	if (world.catch_up)
		world.catch_up();
	core_resume(world.core);
}

static void scan(enum aw_vendor vendor)
{
	struct listing listings[JOBS_MAX];
	struct scan scan = { vendor, world.core->now_ms, true, 0, listings };

	for (const struct job *job = world.jobs; job < world.jobs + world.job_count; job++)
		if (job->listed && job->card->place.vendor == vendor)
			listings[scan.count++] = (struct listing){ job->pid,
								   job->bytes && !job->unattributed
									   ? job->card->place.device
									   : BDF_NONE,
								   job->chip, (uint64_t)job->bytes,
								   job->unattributed };
	core_scan(world.core, &scan);
}

static void watch_jobs(void)
{
	for (const struct job *job = world.jobs; job < world.jobs + world.job_count; job++) {
		struct process *process = core_process(world.core, job->pid);

		if (process && !process->identity.known && !world.identities_hang)
			core_process_identified(world.core, process, &job->identity);
		if (process && job->gone && !process->exited)
			core_process_exited(world.core, process);
	}
}

static void read_sensors(struct card *card, struct sensors *sensors)
{
	sensors->celsius += sensors->warming;
	for (int chip = 0; chip < card->place.chip_count && card->state < AW_STATE_RECOVERING;
	     chip++) {
		int64_t used = sensors->unowned;

		for (const struct job *job = world.jobs; job < world.jobs + world.job_count; job++)
			used += job->listed && job->card == card && job->chip == chip ? job->bytes
										      : 0;
		core_reading(world.core, card, chip, METRIC_MEMORY_USED, used);
		core_reading(world.core, card, chip, METRIC_MEMORY_TOTAL, CARD_BYTES);
		core_reading(world.core, card, chip, METRIC_TEMPERATURE,
			     (int64_t)(sensors->celsius * 1000));
		core_reading(world.core, card, chip, METRIC_UTILISATION, (int64_t)sensors->busy);
	}
	core_reading(world.core, card, 0, METRIC_POWER, (int64_t)(sensors->watts * 1000));
	core_reading(world.core, card, 0, METRIC_POWER_LIMIT, 300000);
}

static void step(void)
{
	struct core *core = world.core;

	core->now_ms += STEP_MS;
	core->wall_ms += STEP_MS;
	if (core->now_ms % SECOND_MS == 0) {
		for (struct job *job = world.jobs; job < world.jobs + world.job_count; job++)
			job->bytes = MIN(job->bytes + job->growth, CARD_BYTES);
		for (int i = 0; i < core->card_count; i++)
			read_sensors(core->cards[i], &world.sensors[i]);
		scan_wanted = true;
	}
	if (scan_wanted && !world.scans_hang) {
		scan(AW_VENDOR_ASCEND);
		scan(AW_VENDOR_HYGON);
	}
	scan_wanted = false;
	watch_jobs();
	serve_ladder();
	core_tick(core);
}

void world_run(double seconds)
{
	for (int64_t left_ms = (int64_t)(seconds * SECOND_MS); left_ms > 0; left_ms -= STEP_MS)
		step();
}

const struct told *world_latest(void)
{
	return &world.told[MAX(world.incident_count - 1, 0) % TOLD_MAX];
}

struct card *world_card(enum aw_vendor vendor, int chips, bool behind_switch)
{
	int n = world.core->card_count;
	struct card_place place = { BDF(0, n + 1, 0, 0),
				    { BDF(0, 0, n + 1, 0), SWITCH_PORT },
				    1 + behind_switch,
				    vendor,
				    chips,
				    "",
				    "4",
				    "driver" };
	struct card *card;

	STR_SET(place.model, vendor == AW_VENDOR_ASCEND ? "Ascend 310P" : "Hygon K100");
	card = core_card_present(world.core, &place);
	for (int i = 0; i < chips; i++)
		card->chips[i].ids.logged = 2 * n + i;
	card->link = (struct link){ place.path[0], 16, 16, 160, 160 };
	world.sensors[n] = (struct sensors){ .celsius = 55, .watts = 120 };
	return card;
}

struct job *world_job(struct card *card, int percent, const char *name)
{
	struct job *job = &world.jobs[world.job_count];

	*job = (struct job){ 1000 + world.job_count++, card, .bytes = CARD_BYTES / 100 * percent,
			     .listed = true };
	job->identity.known = true;
	STR_SET(job->identity.comm, name);
	STR_SET(job->identity.image, name);
	STR_ADD(job->identity.container, "3f2a9c1b%04d", job->pid);
	return job;
}

void world_exit(struct job *job)
{
	job->gone = true;
	job->listed = job->leaks;
}

struct event world_event(enum event_kind kind, enum effect effect, bdf_t device)
{
	struct event event = event_new(kind);

	event.origin = ORIGIN_KERNEL_LOG;
	event.effect = effect;
	event.device = device;
	event.time_ms = world.core->now_ms;
	event.wall_ms = world.core->wall_ms;
	return event;
}

void world_raise(enum event_kind kind, enum effect effect, const struct card *card)
{
	struct event event = world_event(kind, effect, card ? card->place.device : BDF_NONE);

	core_event(world.core, &event);
}

void world_aer(bdf_t device, enum severity severity, unsigned int bit)
{
	struct event event = world_event(EVENT_AER, EFFECT_NONE, device);

	event.severity = severity;
	event.aer_status = 1U << bit;
	core_event(world.core, &event);
}

void world_clear(const struct card *card, bool by_operator)
{
	struct event event = world_event(EVENT_OPERATOR, EFFECT_ALL_CLEAR, card->place.device);

	STR_SET(event.signature, by_operator ? "" : OWN_CLEAR_SIGNATURE);
	core_event(world.core, &event);
}

void world_dropout(struct card *card)
{
	struct event event = world_event(EVENT_CARD_LOST, EFFECT_NONE, card->place.device);

	event_set_cause(&event, AW_CAUSE_ALL_ONES);
	event.effect = EFFECT_SILENT;
	core_card_answers(world.core, card, false);
	core_event(world.core, &event);
}

void world_page_fault(const struct job *job, enum severity severity)
{
	struct event event = world_event(EVENT_VM_FAULT, EFFECT_NONE, job->card->place.device);

	event.pid = job->pid;
	event.severity = severity;
	core_event(world.core, &event);
}
