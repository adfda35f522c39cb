// SPDX-License-Identifier: GPL-2.0-only
/* Early warnings: each is raised once, and gets an all-clear. */
#include "core/private.h"
#include "model/series.h"

/* Signs must hold for this long to raise a warning, so that one odd reading does not. */
#define RAISE_MS (2 * SECOND_MS)
/* A warning that is raised this often in a quiet period ends only after a whole one. */
#define FLAPS 3

/* Whether the signs are there. raised lets a warning end at a safer level than it began. */
typedef bool sign_test(const struct core *core, const struct card *card, bool raised,
		       struct event *event, struct notes *notes);

static bool runs_hot(const struct core *core, const struct card *card, bool raised,
		     struct event *event, UNUSED struct notes *notes)
{
	struct reading now = card_reading(card, METRIC_TEMPERATURE);
	int64_t margin = core->config.temperature_margin * 1000, hot = card_hot_from(core, card);
	int64_t limit = hot + margin, left_ms;
	struct series series;
	struct trend trend;

	if (!now.known)
		return false;
	card_series(card, METRIC_TEMPERATURE, &series);
	trend = trend_of(&series, core->config.trend_ms, 2000);
	STR_ADD(event->meaning, "%lld °C", (long long)now.value / 1000);
	if (now.value >= hot - (raised ? COOL_BY : 0)) {
		STR_ADD(event->meaning,
			now.value < limit		   ? _(", near its limit of %lld °C")
			: now.value / 1000 == limit / 1000 ? _(", at its limit of %lld °C")
							   : _(", over its limit of %lld °C"),
			(long long)limit / 1000);
		return true;
	}
	/* Any card warms up fast when work starts, so a climb counts only close to the limit. */
	if (!trend.sustained || trend.span_ms * 2 < core->config.trend_ms ||
	    now.value < hot - margin)
		return false;
	left_ms = (int64_t)((double)(limit - now.value) / trend.per_second * SECOND_MS);
	STR_ADD(event->meaning, _(" and climbing: about %s to its limit of %lld °C"),
		format_duration(left_ms).text, (long long)limit / 1000);
	return left_ms <= core->config.temperature_horizon_ms;
}

/* Idle cards lower their speed to save power, so a slow link counts only under load. */
static bool link_is_down(UNUSED const struct core *core, const struct card *card, bool raised,
			 struct event *event, UNUSED struct notes *notes)
{
	const struct link *link = &card->link;
	struct reading load = card_reading(card, METRIC_UTILISATION);
	bool slow = link->speed < link->speed_max && (raised || (load.known && load.value >= 50));

	STR_ADD(event->meaning,
		_("the link below %s trained down to x%d at %g GT/s; both ends can do x%d at %g "
		  "GT/s"),
		format_bdf(link->port).text, link->width, link->speed / 10.0, link->width_max,
		link->speed_max / 10.0);
	return link->width > 0 && (link->width < link->width_max || slow);
}

static const struct {
	enum event_kind kind;
	enum effect effect;
	sign_test *test;
} warnings[WARNING_COUNT] = {
	[WARNING_HEAT] = { EVENT_OVERHEAT, EFFECT_DEGRADED, runs_hot },
	[WARNING_LINK] = { EVENT_LINK_DEGRADED, EFFECT_DEGRADED, link_is_down },
	[WARNING_GROWTH] = { EVENT_MEMORY_GROWTH, EFFECT_NONE, memory_grows },
	[WARNING_LEAK] = { EVENT_MEMORY_LEAK, EFFECT_NONE, memory_leaks },
	[WARNING_FANS] = { EVENT_FANS_UNCHANGED, EFFECT_NONE, fans_stay_slow },
};

static int64_t patience_ms(const struct config *config, enum warning warning,
			   const struct warning_state *state)
{
	if (state->raised)
		return state->raisings.count >= FLAPS ? config->quiet_ms
						      : MIN(config->trend_ms, config->quiet_ms);
	if (warning == WARNING_LEAK)
		return config->leak_grace_ms;
	return warning == WARNING_GROWTH ? 0 : RAISE_MS;
}

static void check(struct core *core, struct card *card, enum warning warning)
{
	struct event event = own_event(core, card, warnings[warning].kind,
				       event_kind_name(warnings[warning].kind));
	struct warning_state *state = &card_priv(card)->warnings[warning];
	struct notes notes = { 0 };

	if (warnings[warning].test(core, card, state->raised, &event, &notes) == state->raised)
		state->changing_since_ms = NEVER_MS;
	else
		state->changing_since_ms = MIN(state->changing_since_ms, core->now_ms);
	if (core->now_ms - patience_ms(&core->config, warning, state) >= state->changing_since_ms) {
		*state = (struct warning_state){ !state->raised, NEVER_MS, state->raisings };
		if (state->raised)
			burst_count_add(core, &state->raisings);
		event.effect = state->raised ? warnings[warning].effect : EFFECT_ALL_CLEAR;
		event.notes = &notes;
		raise_event(core, &event);
	}
	notes_clear(&notes);
}

/* A warning of heat says how hot the card is now, and is alerted again at the limit. */
static void follow_heat(struct core *core, struct card *card)
{
	struct event event = own_event(core, card, EVENT_OVERHEAT, "overheat_limit");
	struct reading now = card_reading(card, METRIC_TEMPERATURE);
	int64_t limit = card_hot_from(core, card) + core->config.temperature_margin * 1000;
	struct card_private *priv = card_priv(card);

	priv->at_limit_ms =
		now.known && now.value >= limit ? MIN(priv->at_limit_ms, core->now_ms) : NEVER_MS;
	if (!priv->warnings[WARNING_HEAT].raised) {
		priv->at_limit_told = false;
		priv->told_degrees = now.value / 1000;
		return;
	}
	if (!runs_hot(core, card, true, &event, NULL))
		(void)message_format(event.meaning, sizeof(event.meaning),
				     _("%lld °C, after a warning of heat"),
				     (long long)now.value / 1000);
	FOR_EACH_OPEN(open, core, card)
		if (open->incident->kind == EVENT_OVERHEAT && now.known &&
		    now.value / 1000 != priv->told_degrees)
			card_restate(card, open, event.meaning);
	priv->told_degrees = now.value / 1000;
	if (priv->at_limit_told || core->now_ms - RAISE_MS < priv->at_limit_ms)
		return;
	priv->at_limit_told = true;
	event.effect = EFFECT_DEGRADED;
	raise_event(core, &event);
}

void warning_stands(struct card *card, const struct incident *incident)
{
	for (enum warning warning = 0; warning < WARNING_COUNT; warning++)
		if (warnings[warning].kind == incident->kind)
			card_priv(card)->warnings[warning].raised = true;
	if (incident_first(incident, event_is_at_heat_limit))
		card_priv(card)->at_limit_told = true;
}

/* Counts from before the daemon started are history, and a reset sets them back. */
static void check_ecc(struct core *core, struct card *card, enum metric metric,
		      struct reading *base)
{
	bool corrected = metric == METRIC_ECC_CORRECTED;
	struct reading now = card_reading(card, metric);
	struct event event =
		own_event(core, card, EVENT_ECC, corrected ? "ecc_corrected" : "ecc_uncorrected");
	int64_t more = now.value - base->value;

	for (int i = 0; i < card->place.chip_count; i++)
		if (!card->chips[i].readings[metric].known)
			return;
	if (base->known && more >= (corrected ? core->config.ecc_limit : 1)) {
		event.effect = EFFECT_DEGRADED;
		event.severity = corrected ? SEVERITY_CORRECTABLE : SEVERITY_NONFATAL;
		if (corrected)
			STR_ADD(event.meaning,
				more > 1 ? _("%lld new corrected ECC errors in its memory")
					 : _("%lld new corrected ECC error in its memory"),
				(long long)more);
		else
			STR_ADD(event.meaning,
				more > 1 ? _("%lld new uncorrected ECC errors in its memory")
					 : _("%lld new uncorrected ECC error in its memory"),
				(long long)more);
		raise_event(core, &event);
	} else if (base->known && more >= 0 && now.time_ms - base->time_ms < HOUR_MS) {
		return;
	}
	*base = now;
}

void warnings_tick(struct core *core, struct card *card)
{
	if (card->state > AW_STATE_DEGRADED || core_in_maintenance(core, card))
		return;
	for (enum warning warning = 0; warning < WARNING_COUNT; warning++)
		check(core, card, warning);
	follow_heat(core, card);
	check_ecc(core, card, METRIC_ECC_CORRECTED, &card_priv(card)->ecc_corrected);
	check_ecc(core, card, METRIC_ECC_UNCORRECTED, &card_priv(card)->ecc_uncorrected);
}
