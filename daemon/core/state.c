// SPDX-License-Identifier: GPL-2.0-only
/* What every file of the core asks of its state. Nothing here decides anything. */
#include "core/private.h"

struct card *core_card(const struct core *core, bdf_t device)
{
	for (int i = 0; i < core->card_count; i++)
		if (core->cards[i]->place.device == device)
			return core->cards[i];
	return NULL;
}

int core_card_index(const struct core *core, const struct card *card)
{
	int index = 0;

	while (core->cards[index] != card)
		index++;
	return index;
}

struct process *core_process(const struct core *core, pid_t pid)
{
	struct process *process = pid > 0 ? core_priv(core)->by_pid[pid % PID_BUCKETS] : NULL;

	while (process && process->pid != pid)
		process = process_priv(process)->same_bucket;
	return process;
}

bool scan_is_fresh(const struct core *core, enum aw_vendor vendor)
{
	return core->now_ms - core_priv(core)->scanned_ms[vendor] <=
	       3 * core->config.sample_ms + core->config.helper_deadline_ms;
}

bool core_card_is_resetting(const struct card *card)
{
	return card_priv(card)->state.driver_recovering || repair_is_resetting(card);
}

bool core_has_window(const struct core *core, bdf_t device)
{
	for (int i = 0; i < core->window_count; i++)
		if (core->windows[i] == device)
			return true;
	return false;
}

bool core_in_maintenance(const struct core *core, const struct card *card)
{
	return core->maintenance || (card && core_has_window(core, card->place.device));
}

bool all_in_maintenance(const struct core *core, const struct incident *incident)
{
	for (int i = 0; i < incident->card_count; i++)
		if (!core->maintenance && !core_has_window(core, incident->cards[i]))
			return false;
	return incident->card_count > 0;
}

const char *why_no_action(const struct core *core, const struct card *card)
{
	if (core_in_maintenance(core, card))
		return _("maintenance");
	if (core->config.mode == AW_MODE_OBSERVE)
		return _("observe mode");
	return card && card_is_assigned(card) ? _("the card belongs to a VM") : NULL;
}

int card_chip_of(const struct card *card, const struct event *event)
{
	for (int i = 0; event->chip >= 0 && i < card->place.chip_count; i++)
		if (card->chips[i].ids.logged == event->chip)
			return i;
	return card->place.chip_count == 1 ? 0 : -1;
}

int64_t card_hot_from(const struct core *core, const struct card *card)
{
	struct reading limit = card_reading(card, METRIC_TEMPERATURE_LIMIT);

	return (limit.known ? limit.value : core->config.temperature_limit * 1000) -
	       core->config.temperature_margin * 1000;
}

void forget_faults(struct card *card)
{
	struct card_private *priv = card_priv(card);

	priv->silent_since_ms = priv->survived_ms = 0;
	priv->correctable_since_ms = LONG_AGO_MS;
	priv->at_limit_ms = NEVER_MS;
	priv->iommu.count = priv->nonfatal.count = priv->errors.count = 0;
	priv->ecc_corrected.known = priv->ecc_uncorrected.known = false;
	for (int i = 0; i < WARNING_COUNT; i++) {
		priv->warnings[i].raised = false;
		priv->warnings[i].changing_since_ms = NEVER_MS;
	}
}

struct event own_event(const struct core *core, const struct card *card, enum event_kind kind,
		       const char *signature)
{
	struct event event = daemon_event(kind, card->place.device, card->place.vendor, signature);

	event.time_ms = core->now_ms;
	event.wall_ms = core->wall_ms;
	return event;
}

void raise_event(struct core *core, const struct event *event)
{
	struct core_private *priv = core_priv(core);
	struct own_event *own = &priv->own_events[priv->own_event_count];

	if (priv->own_event_count == OWN_EVENTS_MAX)
		return;
	*own = (struct own_event){ *event };
	notes_add_all(&own->notes, event->notes);
	priv->own_event_count++;
}

void budgets_changed(struct core *core)
{
	core->budgets.revision++;
	ops_of(core)->store_budgets();
}

int burst_count_add(const struct core *core, struct burst_count *bursts)
{
	if (bursts->count == 0 || core->now_ms - bursts->since_ms >= core->config.quiet_ms)
		*bursts = (struct burst_count){ core->now_ms };
	return ++bursts->count;
}
