// SPDX-License-Identifier: GPL-2.0-only
/* The core's life cycle, and what ends each input. */
#include "core/private.h"

struct core *core_new(const struct config *config, const struct core_ops *ops)
{
	struct engine *engine = calloc(1, sizeof(*engine));
	struct docket *dockets = calloc(FOLD_OPEN_MAX, sizeof(*dockets));

	if (!engine || !dockets) {
		free(engine);
		free(dockets);
		return NULL;
	}
	core_configure(&engine->core, config);
	engine->core.next_id = 1;
	engine->ops = ops;
	engine->dockets = dockets;
	engine->warned_ms = LONG_AGO_MS;
	for (int i = 0; i < VENDOR_COUNT; i++)
		engine->scanned_ms[i] = LONG_AGO_MS;
	return &engine->core;
}

void core_free(struct core *core)
{
	FOR_DOCKETS(docket, core, NULL)
		incident_free(docket->incident);
	while (core->processes) {
		struct process *process = core->processes;

		core->processes = process->next;
		process_free(process);
	}
	for (int i = 0; i < core->card_count; i++)
		free(core->cards[i]);
	free(engine_of(core)->dockets);
	free(core);
}

void core_set_time(struct core *core, int64_t now_ms, int64_t wall_ms)
{
	core->now_ms = now_ms;
	core->wall_ms = wall_ms;
}

void core_maintenance(struct core *core, bool on)
{
	engine_of(core)->resumed = false;
	core->maintenance = on;
	core->config.mode = on ? AW_MODE_OBSERVE : (int)core->mode;
	for (int i = 0; i < core->card_count && !core_acts(core); i++)
		if (core->cards[i]->recovery.step == STEP_DRAIN)
			card_interrupt(core->cards[i]);
}

void core_configure(struct core *core, const struct config *config)
{
	core->config = *config;
	core->mode = (enum aw_mode)config->mode;
	core_maintenance(core, core->maintenance);
}

void core_resume(struct core *core)
{
	engine_of(core)->resumed = true;
	settle(core);
	/* What befalls a card from now on must not be told in an incident that alerts nobody. */
	FOR_DOCKETS(docket, core, NULL)
		if (!core->maintenance && docket->incident->in_maintenance && !docket->standing &&
		    !docket_has_another_down(core, docket, NULL))
			docket->incident->sealed = true;
}

void raise_event(struct core *core, const struct event *event)
{
	struct engine *engine = engine_of(core);
	struct own_event *own = &engine->own_events[engine->own_event_count];

	if (engine->own_event_count == OWN_EVENTS_MAX)
		return;
	*own = (struct own_event){ *event };
	notes_add_all(&own->notes, event->notes);
	engine->own_event_count++;
}

/* Taking an event raises no other. */
static void take_own_events(struct core *core)
{
	struct engine *engine = engine_of(core);

	for (int i = 0; i < engine->own_event_count; i++) {
		struct own_event *own = &engine->own_events[i];

		own->event.notes = &own->notes;
		event_take(core, &own->event);
		notes_clear(&own->notes);
	}
	engine->own_event_count = 0;
}

/* Every fence is ordered before anything is written, and an incident is saved before its latch. */
void settle(struct core *core)
{
	take_own_events(core);
	for (int i = 0; i < core->card_count && engine_of(core)->resumed; i++) {
		reconcile(core, core->cards[i]);
		take_own_events(core);
	}
	for (int i = 0; i < core->card_count; i++)
		if (card_state(core->cards[i])->changed)
			card_refresh(core, core->cards[i]);
	dockets_keep(core);
	for (int i = 0; i < core->card_count; i++)
		if (card_take_change(core->cards[i]))
			ops_of(core)->publish(core->cards[i]);
}

void core_event(struct core *core, const struct event *event)
{
	event_take(core, event);
	settle(core);
}

static void card_tick(struct core *core, struct card *card, bool thorough)
{
	policy_tick(core, card);
	health_tick(core, card);
	operator_tick(core, card);
	if (thorough) {
		if (card->fence == FENCE_FAILED)
			card_doubt_fence(card);
		warnings_tick(core, card);
	}
	take_own_events(core);
	if (thorough) {
		relief_tick(core, card);
		newcomers_tick(core, card);
	}
}

/* A latch is published, and so saved, before any holder is signalled for it. */
void core_tick(struct core *core)
{
	bool thorough = core->now_ms - engine_of(core)->warned_ms >= SECOND_MS / 2;

	if (thorough) {
		engine_of(core)->warned_ms = core->now_ms;
		processes_tick(core);
	}
	for (int i = 0; i < core->card_count; i++)
		card_tick(core, core->cards[i], thorough);
	settle(core);
	contain_tick(core);
	for (int i = 0; i < core->card_count; i++)
		ladder_tick(core, core->cards[i], thorough);
	if (thorough) {
		budget_tick(core);
		reboot_tick(core);
	}
	settle(core);
	dockets_tick(core);
	settle(core);
}

void core_flush(struct core *core)
{
	dockets_flush(core);
	settle(core);
}

bool core_is_checking(const struct core *core)
{
	for (int i = 0; i < core->card_count; i++)
		if (health_is_at_work(core->cards[i]))
			return true;
	return false;
}

bool core_is_busy(const struct core *core)
{
	FOR_DOCKETS(docket, core, NULL)
		if (docket->changed || contain_stage(core, docket->incident) > STAGE_FAULTED)
			return true;
	return false;
}
