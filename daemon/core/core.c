// SPDX-License-Identifier: GPL-2.0-only
/* The core's life cycle, and what ends each input. */
#include "core/repair/repair.h"

struct core *core_new(const struct config *config, const struct core_ops *ops)
{
	struct core_private *priv = calloc(1, sizeof(*priv));
	struct open_incident *open_incidents = calloc(OPEN_INCIDENTS_MAX, sizeof(*open_incidents));

	if (!priv || !open_incidents) {
		free(priv);
		free(open_incidents);
		return NULL;
	}
	core_configure(&priv->core, config);
	priv->core.next_id = 1;
	priv->ops = ops;
	priv->open_incidents = open_incidents;
	priv->warned_ms = LONG_AGO_MS;
	for (int i = 0; i < AW_VENDOR_COUNT; i++)
		priv->scanned_ms[i] = LONG_AGO_MS;
	return &priv->core;
}

void core_free(struct core *core)
{
	FOR_EACH_OPEN(open, core, NULL)
		incident_free(open->incident);
	while (core->processes) {
		struct process *process = core->processes;

		core->processes = process->next;
		process_free(process);
	}
	for (int i = 0; i < core->card_count; i++)
		free(core->cards[i]);
	free(core_priv(core)->open_incidents);
	free(core);
}

void core_set_time(struct core *core, int64_t now_ms, int64_t wall_ms)
{
	core->now_ms = now_ms;
	core->wall_ms = wall_ms;
}

static void suspend(struct core *core)
{
	core_priv(core)->resumed = false;
	for (int i = 0; i < core->card_count; i++)
		if (core->cards[i]->repair.step == STEP_DRAIN &&
		    (!core_acts(core) || core_in_maintenance(core, core->cards[i])))
			card_interrupt(core->cards[i]);
}

void core_maintenance(struct core *core, bool on)
{
	core->maintenance = on;
	core->config.mode = on ? AW_MODE_OBSERVE : (int)core->mode;
	suspend(core);
}

bool core_card_maintenance(struct core *core, bdf_t device, bool on)
{
	int kept = 0;

	for (int i = 0; i < core->window_count; i++)
		if (core->windows[i] != device)
			core->windows[kept++] = core->windows[i];
	if (on && kept == CARDS_MAX)
		return false;
	if (on)
		core->windows[kept++] = device;
	core->window_count = kept;
	suspend(core);
	if (core_card(core, device))
		card_touch(core_card(core, device));
	return true;
}

void core_configure(struct core *core, const struct config *config)
{
	core->config = *config;
	core->mode = (enum aw_mode)config->mode;
	core_maintenance(core, core->maintenance);
}

void core_resume(struct core *core)
{
	core_priv(core)->resumed = true;
	settle(core);
	/* What befalls a card from now on must not be told in an incident that alerts nobody. */
	FOR_EACH_OPEN(open, core, NULL)
		if (open->incident->in_maintenance && !all_in_maintenance(core, open->incident) &&
		    !open->progress.awaits_all_clear &&
		    !incident_has_another_down(core, open, NULL))
			open->incident->sealed = true;
}

/* Taking an event raises no other. */
static void take_own_events(struct core *core)
{
	struct core_private *priv = core_priv(core);

	for (int i = 0; i < priv->own_event_count; i++) {
		struct own_event *own = &priv->own_events[i];

		own->event.notes = &own->notes;
		event_take(core, &own->event);
		notes_clear(&own->notes);
	}
	priv->own_event_count = 0;
}

/* Every fence is ordered before anything is written, and an incident is saved before its latch. */
void settle(struct core *core)
{
	take_own_events(core);
	for (int i = 0; i < core->card_count && core_priv(core)->resumed; i++) {
		reconcile(core, core->cards[i]);
		take_own_events(core);
	}
	for (int i = 0; i < core->card_count; i++)
		if (card_state(core->cards[i])->changed)
			card_refresh(core, core->cards[i]);
	incidents_save(core);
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
		heat_pause_tick(core, card);
		late_jobs_tick(core, card);
	}
}

/* Nothing is under way, so only time can bring anything about. */
static bool is_at_rest(const struct core *core)
{
	for (int i = 0; i < core->card_count; i++) {
		const struct card_private *priv = card_priv(core->cards[i]);

		if (priv->card.state != AW_STATE_OK || priv->state.changed || priv->suspected ||
		    priv->repair.asked || priv->fence_request.waits ||
		    health_is_at_work(&priv->card))
			return false;
	}
	return core_priv(core)->correlator.count == 0;
}

/* A latch is published, and so saved, before any holder is signalled for it. */
void core_tick(struct core *core)
{
	bool thorough = core->now_ms - core_priv(core)->warned_ms >= SECOND_MS / 2;

	if (!thorough && is_at_rest(core))
		return;
	if (thorough) {
		core_priv(core)->warned_ms = core->now_ms;
		processes_tick(core);
	}
	for (int i = 0; i < core->card_count; i++)
		card_tick(core, core->cards[i], thorough);
	settle(core);
	contain_tick(core);
	for (int i = 0; i < core->card_count; i++)
		repair_tick(core, core->cards[i], thorough);
	if (thorough) {
		budget_tick(core);
		reboot_tick(core);
	}
	settle(core);
	incidents_tick(core);
	settle(core);
}

void core_flush(struct core *core)
{
	incidents_flush(core);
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
	for (int i = 0; i < core->card_count; i++)
		if (repair_priv(core->cards[i])->draining)
			return true;
	FOR_EACH_OPEN(open, core, NULL)
		if (open->progress.changed ||
		    incident_signal_stage(core, open->incident) > STAGE_FAULTED)
			return true;
	return false;
}
