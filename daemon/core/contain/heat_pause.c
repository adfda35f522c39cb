// SPDX-License-Identifier: GPL-2.0-only
/* Opt-in: pauses the holders of a card that is about to overheat, until it has cooled. */
#include "core/contain/contain.h"

/* A reading may be this many sample intervals old. A job is never left paused on an older one. */
#define READING_INTERVALS 10

static struct open_incident *heat_incident(const struct core *core, const struct card *card)
{
	FOR_EACH_OPEN(open, core, card)
		if (open->incident->kind == EVENT_OVERHEAT && open->progress.awaits_all_clear)
			return open;
	return NULL;
}

static void heat_pause_result(struct core *core, struct process *process, enum action_kind action,
			      struct signal_result sent)
{
	struct process_private *priv = process_priv(process);
	struct card *card = priv->paused_for;
	enum action_result result = sent.result;
	const char *detail = sent.detail ?: "";
	struct open_incident *open = card ? heat_incident(core, card) : NULL;

	if (result == RESULT_PENDING) {
		priv->paused_for = NULL;
		return;
	}
	process->paused = action == ACTION_PAUSE && result == RESULT_DONE;
	incident_record(core, open, (struct action){ action, result, BDF_NONE, process->pid },
			detail[0] || !card ? detail : card_priv(card)->heat_pause.why);
	if (open && process->paused && !card_priv(card)->heat_pause.told)
		open->progress.news = card_priv(card)->heat_pause.told = true;
}

void heat_pause_resume(struct core *core, struct process *process)
{
	if (process->paused && !process->exited)
		heat_pause_result(core, process, ACTION_RESUME,
				  ops_of(core)->signal(process, ACTION_RESUME, false));
	process->paused = false;
	process_priv(process)->paused_for = NULL;
}

void core_resume_paused(struct core *core)
{
	for (int i = 0; i < core->card_count; i++)
		STR_SET(card_priv(core->cards[i])->heat_pause.why, _("the daemon is stopping"));
	for (struct process *process = core->processes; process; process = process->next)
		heat_pause_resume(core, process);
}

static bool heats(const struct core *core, const struct process *process, const struct card *card)
{
	for (int i = 0; i < process->holding_count; i++)
		if (process->holdings[i].device == card->place.device &&
		    process->holdings[i].bytes > 0 &&
		    core->now_ms - process->holdings[i].time_ms <= core->config.holder_age_ms)
			return true;
	return false;
}

static void pause_holders(struct core *core, struct card *card)
{
	for (struct process *process = core->processes; process; process = process->next) {
		struct process_private *priv = process_priv(process);

		if (priv->paused_for || process->exited || !process->confirmed ||
		    !process->identity.known || priv->stage != STAGE_NONE ||
		    !heats(core, process, card))
			continue;
		priv->paused_for = card;
		if (protection(core, process))
			heat_pause_result(
				core, process, ACTION_PAUSE,
				(struct signal_result){ RESULT_FAILED, protection(core, process) });
		else if (why_no_action(core, card))
			heat_pause_result(core, process, ACTION_PAUSE,
					  (struct signal_result){ RESULT_OBSERVED,
								  why_no_action(core, card) });
		else
			heat_pause_result(core, process, ACTION_PAUSE,
					  ops_of(core)->signal(process, ACTION_PAUSE, false));
	}
}

static bool has_paused(const struct core *core, const struct card *card)
{
	for (const struct process *each = core->processes; each; each = each->next)
		if (each->paused && process_priv(each)->paused_for == card)
			return true;
	return false;
}

/* Why the pause must end, or NULL. */
static const char *end_of(const struct core *core, struct card *card, struct reading heat)
{
	struct heat_pause *heat_pause = &card_priv(card)->heat_pause;

	if (!core->config.pause || (why_no_action(core, card) && has_paused(core, card)))
		return _("action was suspended");
	if (card->state > AW_STATE_DEGRADED)
		return _("the card is out of service");
	if (!heat.known)
		return _("the card's temperature is no longer known");
	if (heat.value < card_hot_from(core, card) - COOL_BY)
		return _("the card has cooled");
	if (core->now_ms - heat_pause->since_ms < core->config.longest_pause_ms)
		return NULL;
	/* A pause that does not help must not become a standing outage. */
	heat_pause->rest_until_ms = core->now_ms + core->config.longest_pause_ms;
	return _("the longest pause is over, and the card is still hot");
}

void heat_pause_tick(struct core *core, struct card *card)
{
	const struct config *config = &core->config;
	struct heat_pause *heat_pause = &card_priv(card)->heat_pause;
	struct reading heat = card_reading(card, METRIC_TEMPERATURE);
	int64_t limit = card_hot_from(core, card) + config->temperature_margin * 1000;
	const char *why;

	heat.known = heat.known && core->now_ms - heat.time_ms <=
					   READING_INTERVALS * MAX(config->sample_ms, SECOND_MS);
	if (!heat_incident(core, card))
		heat_pause->told = false;
	/* It waits for the warning, which one odd reading does not raise. */
	if (!heat_pause->on && config->pause && heat.known && card->state <= AW_STATE_DEGRADED &&
	    heat.value >= limit - config->pause_margin * 1000 && heat_incident(core, card) &&
	    heat.value >= card_hot_from(core, card) && core->now_ms >= heat_pause->rest_until_ms) {
		heat_pause->on = true;
		heat_pause->since_ms = core->now_ms;
		heat_pause->why[0] = '\0';
		STR_ADD(heat_pause->why, _("the card is at %lld °C"), (long long)heat.value / 1000);
	}
	if (!heat_pause->on)
		return;
	why = end_of(core, card, heat);
	if (!why) {
		pause_holders(core, card);
		return;
	}
	heat_pause->on = false;
	STR_SET(heat_pause->why, why);
	for (struct process *process = core->processes; process; process = process->next)
		if (process_priv(process)->paused_for == card)
			heat_pause_resume(core, process);
}
