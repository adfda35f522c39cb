// SPDX-License-Identifier: GPL-2.0-only
#include "world.h"

#include <assert.h>

#include "model/event.h"

#define STEP_MS 100
#define SWITCH_PORT BDF(0, 0, 30, 0)

struct world world;
static bool scan_wanted, store_wanted;
/* The open incidents, by id, as they are under /run. */
static struct kept {
	struct incident *incident;
	struct progress progress;
} kept[1024];

#define WATCH(operation, ...) \
	(world.operations++,  \
	 world.watcher.operation ? world.watcher.operation(__VA_ARGS__) : (void)0)

static struct patient *patient_of(const struct card *card)
{
	return &world.patients[core_card_index(world.core, card)];
}

static struct signal_result take_signal(const struct process *process, enum action_kind action,
					bool spare_core_dump)
{
	struct job *job = &world.jobs[process->pid - 1000];
	bool kill = action == ACTION_SIGKILL;

	WATCH(signal, process, action);
	if (action == ACTION_PAUSE || action == ACTION_RESUME) {
		job->paused = action == ACTION_PAUSE;
		job->pauses += job->paused;
		world.pauses += job->paused;
		return (struct signal_result){ RESULT_DONE };
	}
	if (job->dumps_core && spare_core_dump)
		return (struct signal_result){ RESULT_PENDING };
	world.signals++;
	*(kill ? &job->kills : &job->terms) += 1;
	if (!job->unkillable && (kill || !job->ignores_term))
		world_exit(job);
	return (struct signal_result){ RESULT_DONE };
}

static struct fence_result take_fence(struct card *card, const struct fence_order *order)
{
	struct patient *patient = patient_of(card);
	enum fence fence = !world.cards_not_polled			      ? FENCE_MADE
			   : patient->silent && order->latch == AW_STATE_LOST ? FENCE_LINK_HELD
			   : order->answered || order->stands		      ? FENCE_MADE_ONCE
									      : FENCE_UNTOUCHED;

	WATCH(fence, card, order);
	world.fences++;
	patient->fenced = fence != FENCE_UNTOUCHED;
	return (struct fence_result){ fence };
}

static void take_unfence(struct card *card, UNUSED bool restore_dma)
{
	WATCH(unfence, card);
	patient_of(card)->fenced = false;
}

/* A message that its buffer has cut short would stay English. */
static void assert_whole(const char *text)
{
	int depth = 0;

	for (const char *at = text; *at; at++)
		depth += (*at == *MESSAGE_OPEN) - (*at == *MESSAGE_CLOSE);
	assert(depth == 0);
}

static void take_store(const struct incident *incident)
{
	struct told *told = &world.told[(incident->id - 1) % TOLD_MAX];

	world.operations++;
	*told = (struct told){ incident->kind,	      incident->blame, incident->state,
			       incident->suspected,   incident->over,  told->alerts,
			       incident->holder_count };
	assert_whole(incident->summary);
	STR_SET(told->summary, incident->summary);
	for (size_t i = 0; i < incident->verdict.count; i++) {
		assert_whole(incident->verdict.items[i].text);
		STR_ADD(told->notes, "%s\n", incident->verdict.items[i].text);
	}
	told->priority = incident->priority;
	for (int i = 0; i < incident->action_count; i++) {
		told->observed += incident->actions[i].result == RESULT_OBSERVED;
		STR_ADD(told->actions, "%s:%s ", action_name(incident->actions[i].kind),
			action_result_name(incident->actions[i].result));
	}
	world.incident_count = MAX(world.incident_count, (int)incident->id);
}

static void take_alert(const struct incident *incident)
{
	take_store(incident);
	WATCH(alert, incident);
	world.alerts++;
	STR_SET(world.last_alert, incident->summary);
	world.told[(incident->id - 1) % TOLD_MAX].alerts++;
}

static void *copy_of(const void *data, size_t size)
{
	return data && size ? memcpy(malloc(size), data, size) : NULL;
}

/* As the next daemon would load it. */
static struct incident *copy_incident(const struct incident *incident)
{
	struct incident *copy = copy_of(incident, sizeof(*incident));

	copy->events =
		copy_of(incident->events, (size_t)incident->event_count * sizeof(struct event));
	copy->card = copy_of(incident->card, sizeof(struct card));
	copy->holders =
		copy_of(incident->holders, (size_t)incident->holder_count * sizeof(struct holder));
	copy->survivors = copy_of(incident->survivors,
				  (size_t)incident->survivor_count * sizeof(struct holder));
	copy->actions =
		copy_of(incident->actions, (size_t)incident->action_count * sizeof(struct action));
	copy->notes = copy->verdict = (struct notes){ 0 };
	notes_add_all(&copy->notes, &incident->notes);
	for (int i = 0; i < copy->holder_count; i++)
		copy->holders[i].serial = 0;
	return copy;
}

static void close_incident(const struct incident *incident)
{
	struct kept *slot = &kept[incident->id % ARRAY_SIZE(kept)];

	incident_free(slot->incident);
	slot->incident = NULL;
}

static void keep_open(const struct incident *incident, const struct progress *progress)
{
	close_incident(incident);
	kept[incident->id % ARRAY_SIZE(kept)] = (struct kept){ copy_incident(incident), *progress };
}

static void forget_open_incidents(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		if (kept[i].incident)
			close_incident(kept[i].incident);
}

static void reopen_incidents(uint64_t end_id)
{
	for (uint64_t id = end_id - MIN(end_id, ARRAY_SIZE(kept)); id < end_id; id++) {
		const struct kept *slot = &kept[id % ARRAY_SIZE(kept)];

		if (slot->incident)
			core_reopen(world.core, copy_incident(slot->incident), &slot->progress);
	}
}

static void take_step(struct card *card, enum step step, int64_t attempt)
{
	if (step == STEP_RESET)
		WATCH(reset, card);
	patient_of(card)->step = step;
	patient_of(card)->attempt = attempt;
}

static void take_check(struct card *card, uint64_t check)
{
	world.operations++;
	world.checks++;
	patient_of(card)->check = check;
}

static const char *take_clear(struct card *card, bool force)
{
	world.operations++;
	patient_of(card)->clear = true;
	patient_of(card)->force = force;
	return NULL;
}

static void take_answer(UNUSED const struct card *card, UNUSED enum request_kind request, bool ok,
			const char *text)
{
	world.answers++;
	world.answer_ok = ok;
	STR_SET(world.answer, text);
}

static void find_agent(struct card *card)
{
	patient_of(card)->find_agent = true;
}

static void reboot(struct card *card)
{
	WATCH(reboot, card);
	world.reboots++;
}

static void list_holders(UNUSED struct card *card)
{
	world.operations++;
	scan_wanted = true;
}

static void ask_card(UNUSED struct card *card)
{
	world.asks++;
}

static void store_budgets(void)
{
	world.operations++;
	store_wanted = true;
}

static void publish(const struct card *card)
{
	WATCH(publish, card);
}

static void cleared(const struct card *card, bool by_operator)
{
	WATCH(cleared, card, by_operator);
}

static void log_action(const struct action *action)
{
	WATCH(action, action);
}

static void forget(UNUSED const struct process *process)
{
}

static void record(UNUSED const struct event *event)
{
}

static const struct core_ops ops = {
	.list_holders = list_holders,
	.ask_card = ask_card,
	.check_health = take_check,
	.find_agent = find_agent,
	.fence = take_fence,
	.unfence = take_unfence,
	.clear = take_clear,
	.signal = take_signal,
	.reset_step = take_step,
	.reboot = reboot,
	.publish = publish,
	.cleared = cleared,
	.forget = forget,
	.store = take_store,
	.alert = take_alert,
	.keep_open = keep_open,
	.close = close_incident,
	.store_budgets = store_budgets,
	.log_action = log_action,
	.record = record,
	.answer = take_answer,
};

static void make_step(struct card *card, struct patient *patient)
{
	struct step_result result = { patient->step, patient->attempt, RESULT_DONE,
				      .detail = "so it is" };

	patient->step = STEP_NONE;
	if (result.step != card->repair.step)
		return;
	if (result.step == STEP_RESET) {
		world.resets++;
		patient->resets++;
		if (patient->hangs)
			return;
		patient->made = result.attempt;
	}
	patient->tests += result.step == STEP_TEST;
	if (result.step == STEP_TEST && patient->test_goes_on)
		return;
	if (result.step == STEP_TEST && patient->fails_test)
		result.result = RESULT_FAILED;
	if (result.step == STEP_SURVEY && world.has_agent)
		result.need = NEED_VENDOR;
	else if (result.step == STEP_RESET && patient->refuses)
		result.need = NEED_OPERATOR;
	else if (result.step == STEP_CHECK && result.attempt && result.attempt != patient->made)
		result.need = NEED_RESET;
	else if (result.step == STEP_CHECK && (patient->incurable || !card->place.driver[0]))
		result.result = RESULT_PENDING;
	if (result.need == NEED_OPERATOR)
		STR_SET(result.detail, "refused");
	if (result.need)
		result.result = RESULT_FAILED;
	core_step_result(world.core, card, &result);
}

static struct health_report health_of(const struct card *card, const struct patient *patient)
{
	if (patient->silent || !card->present)
		return (struct health_report){ HEALTH_BAD, NEED_POWER_CYCLE, "it does not answer" };
	if (patient->not_asked)
		return (struct health_report){ HEALTH_NOT_ASKED, .why = "it was not asked" };
	if (patient->needs_dma && patient->fenced)
		return (struct health_report){ HEALTH_NO_ANSWER, .why = "the call timed out" };
	if (patient->incurable || !card->place.driver[0])
		return (struct health_report){ HEALTH_BAD, .why = "its chip is dead" };
	return (struct health_report){ HEALTH_GOOD, .why = "it is well" };
}

static void serve_card(struct card *card, struct patient *patient)
{
	struct patient asked = *patient;
	struct health_report report = health_of(card, patient);

	patient->find_agent = patient->clear = false;
	patient->check = 0;
	if (asked.find_agent && world.has_agent)
		core_agent_found(world.core, card, "the agent");
	if (asked.clear && patient->silent && !asked.force)
		core_clear_result(world.core, card, NEED_POWER_CYCLE, "it does not answer");
	else if (asked.clear)
		world_clear(card);
	if (asked.check)
		core_health_result(world.core, card, asked.check, &report);
	if (asked.step != STEP_NONE)
		make_step(card, patient);
}

static void serve_repair(void)
{
	struct core *core = world.core;

	if (store_wanted && !world.disk_hangs) {
		store_wanted = false;
		if (!world.disk_fails)
			world.disk = core->budgets;
		core_budgets_stored(core, core->budgets.revision,
				    world.disk_fails ? "the disk is full" : NULL);
	}
	for (int i = 0; i < core->card_count; i++)
		serve_card(core->cards[i], &world.patients[i]);
}

void world_start(const char *config_text)
{
	struct config_error error;
	struct config config;
	int result = config_parse(config_text, strlen(config_text), &config, &error);

	assert(result == 0);
	memset(&world, 0, sizeof(world));
	world.core = core_new(&config, &ops);
	core_set_time(world.core, HOUR_MS, 1750000000000LL);
	core_resume(world.core);
}

void world_end(void)
{
	forget_open_incidents();
	core_free(world.core);
	world.core = NULL;
}

static void forget_uptime(struct attempts *attempts)
{
	for (int i = 0; i < attempts->count; i++)
		attempts->at[i].uptime_ms = -1;
}

static void find_again(const struct card *old)
{
	struct card *card = core_card_present(world.core, &old->place);

	card->versions = old->versions;
	card->link = old->link;
	for (int i = 0; i < CHIPS_MAX; i++)
		card->chips[i].ids = old->chips[i].ids;
	for (struct job *job = world.jobs; job < world.jobs + world.job_count; job++)
		if (job->card == old)
			job->card = card;
}

static void hand_over(const struct card *old, bool new_boot)
{
	struct card *card = core_card(world.core, old->place.device);
	struct saved_card saved;

	if (!new_boot && core_card_save(old, &saved))
		core_card_restore(world.core, card, &saved);
	core_card_answers(world.core, card, !patient_of(card)->silent);
}

void world_restart(bool new_boot)
{
	struct core *old = world.core;
	struct config config = old->config;

	config.mode = (int)old->mode;
	world.core = core_new(&config, &ops);
	world.core->now_ms = old->now_ms;
	world.core->wall_ms = old->wall_ms;
	world.core->next_id = (uint64_t)world.incident_count + 1;
	store_wanted = false;
	for (int i = 0; new_boot && i < world.disk.count; i++)
		forget_uptime(&world.disk.cards[i].resets);
	if (new_boot)
		forget_uptime(&world.disk.reboots);
	core_budgets_loaded(world.core, &world.disk);
	core_maintenance(world.core, old->maintenance);
	for (int i = 0; i < old->window_count; i++)
		core_card_maintenance(world.core, old->windows[i], true);
	for (struct job *job = world.jobs; job < world.jobs + world.job_count; job++) {
		job->paused = false;
		job->gone = job->gone || new_boot;
		job->listed = job->listed && !new_boot;
	}
	for (int i = 0; i < old->card_count; i++) {
		struct patient *patient = &world.patients[i];

		patient->step = STEP_NONE;
		patient->check = 0;
		patient->find_agent = patient->clear = false;
		patient->fenced = patient->fenced && !new_boot;
		find_again(old->cards[i]);
	}
	if (new_boot)
		forget_open_incidents();
	reopen_incidents(old->next_id);
	for (int i = 0; i < old->card_count; i++)
		hand_over(old->cards[i], new_boot);
	core_free(old);
	if (world.catch_up)
		world.catch_up();
	core_resume(world.core);
}

void world_reload_module(void)
{
	core_fences_lost(world.core);
}

void world_set_mode(enum aw_mode mode)
{
	struct config config = world.core->config;

	config.mode = (int)mode;
	core_configure(world.core, &config);
	core_resume(world.core);
}

void world_maintenance(bool on)
{
	core_maintenance(world.core, on);
	core_resume(world.core);
}

void world_card_maintenance(const struct card *card, bool on)
{
	core_card_maintenance(world.core, card->place.device, on);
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
	serve_repair();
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

void world_clear(struct card *card)
{
	patient_of(card)->fenced = false;
	core_clear_result(world.core, card, NEED_NOTHING, NULL);
}

void world_revive(struct card *card)
{
	patient_of(card)->silent = false;
	core_card_answers(world.core, card, true);
}

void world_set_driver(struct card *card, const char *driver)
{
	struct card_place place = card->place;

	STR_SET(place.driver, driver);
	place.assigned = str_equal(driver, "vfio-pci");
	core_card_present(world.core, &place);
}

void world_dropout(struct card *card)
{
	struct event event = world_event(EVENT_CARD_LOST, EFFECT_NONE, card->place.device);

	event_set_cause(&event, AW_CAUSE_ALL_ONES);
	event.effect = EFFECT_SILENT;
	patient_of(card)->silent = true;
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
