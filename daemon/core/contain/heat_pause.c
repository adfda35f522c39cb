// SPDX-License-Identifier: GPL-2.0-only
/* Opt-in: pauses the holders of a card that is about to overheat, until it has cooled. */
#include "core/private.h"

/* A reading may be this many sample intervals old. A job is never left paused on an older one. */
#define READING_INTERVALS 10

static struct docket *heat_docket(const struct core *core, const struct card *card)
{
	FOR_DOCKETS(docket, core, card)
		if (docket->incident->kind == EVENT_OVERHEAT && docket->standing)
			return docket;
	return NULL;
}

static void relief_result(struct core *core, struct process *process, enum action_kind action,
			  struct signal_result sent)
{
	struct tracked *tracked = tracked_of(process);
	struct card *card = tracked->relieves;
	enum action_result result = sent.result;
	const char *detail = sent.detail ?: "";
	struct docket *docket = card ? heat_docket(core, card) : NULL;

	if (result == RESULT_PENDING) {
		tracked->relieves = NULL;
		return;
	}
	process->paused = action == ACTION_PAUSE && result == RESULT_DONE;
	docket_record(core, docket, (struct action){ action, result, BDF_NONE, process->pid },
		      detail[0] || !card ? detail : watched_of(card)->relief.why);
	if (docket && process->paused && !watched_of(card)->relief.told)
		docket->news = watched_of(card)->relief.told = true;
}

void relief_resume(struct core *core, struct process *process)
{
	if (process->paused && !process->exited)
		relief_result(core, process, ACTION_RESUME,
			      ops_of(core)->signal(process, ACTION_RESUME, false));
	process->paused = false;
	tracked_of(process)->relieves = NULL;
}

void core_resume_paused(struct core *core)
{
	for (int i = 0; i < core->card_count; i++)
		STR_SET(watched_of(core->cards[i])->relief.why, "the daemon is stopping");
	for (struct process *process = core->processes; process; process = process->next)
		relief_resume(core, process);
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
		struct tracked *tracked = tracked_of(process);

		if (tracked->relieves || process->exited || !process->confirmed ||
		    !process->identity.known || tracked->stage != STAGE_NONE ||
		    !heats(core, process, card))
			continue;
		tracked->relieves = card;
		if (protection(core, process))
			relief_result(
				core, process, ACTION_PAUSE,
				(struct signal_result){ RESULT_FAILED, protection(core, process) });
		else if (hands_off(core, card))
			relief_result(
				core, process, ACTION_PAUSE,
				(struct signal_result){ RESULT_OBSERVED, hands_off(core, card) });
		else
			relief_result(core, process, ACTION_PAUSE,
				      ops_of(core)->signal(process, ACTION_PAUSE, false));
	}
}

static bool has_paused(const struct core *core, const struct card *card)
{
	for (const struct process *each = core->processes; each; each = each->next)
		if (each->paused && tracked_of(each)->relieves == card)
			return true;
	return false;
}

/* Why the pause must end, or NULL. */
static const char *end_of(const struct core *core, struct card *card, struct reading heat)
{
	struct relief *relief = &watched_of(card)->relief;

	if (!core->config.pause || (!core_acts(core) && has_paused(core, card)))
		return "action was suspended";
	if (card->state > AW_STATE_DEGRADED)
		return "the card is out of service";
	if (!heat.known)
		return "the card's temperature is no longer known";
	if (heat.value < card_hot_from(core, card) - COOL_BY)
		return "the card has cooled";
	if (core->now_ms - relief->since_ms < core->config.longest_pause_ms)
		return NULL;
	/* A pause that does not help must not become a standing outage. */
	relief->rest_until_ms = core->now_ms + core->config.longest_pause_ms;
	return "the longest pause is over, and the card is still hot";
}

void relief_tick(struct core *core, struct card *card)
{
	const struct config *config = &core->config;
	struct relief *relief = &watched_of(card)->relief;
	struct reading heat = card_reading(card, METRIC_TEMPERATURE);
	int64_t limit = card_hot_from(core, card) + config->temperature_margin * 1000;
	const char *why;

	heat.known = heat.known && core->now_ms - heat.time_ms <=
					   READING_INTERVALS * MAX(config->sample_ms, SECOND_MS);
	if (!heat_docket(core, card))
		relief->told = false;
	/* It waits for the warning, which one odd reading does not raise. */
	if (!relief->on && config->pause && heat.known && card->state <= AW_STATE_DEGRADED &&
	    heat.value >= limit - config->pause_margin * 1000 && heat_docket(core, card) &&
	    heat.value >= card_hot_from(core, card) && core->now_ms >= relief->rest_until_ms) {
		relief->on = true;
		relief->since_ms = core->now_ms;
		relief->why[0] = '\0';
		STR_ADD(relief->why, "the card is at %lld °C", (long long)heat.value / 1000);
	}
	if (!relief->on)
		return;
	why = end_of(core, card, heat);
	if (!why) {
		pause_holders(core, card);
		return;
	}
	relief->on = false;
	STR_SET(relief->why, why);
	for (struct process *process = core->processes; process; process = process->next)
		if (tracked_of(process)->relieves == card)
			relief_resume(core, process);
}
