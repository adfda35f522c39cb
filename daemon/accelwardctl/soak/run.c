// SPDX-License-Identifier: GPL-2.0-only
/* The load of each phase. docs/soak.md says what each is for. */
#include "accelwardctl/soak/soak.h"

#include <math.h>

#define AT_ONCE 8
#define SHORT_TOKENS 32
#define SHORT_PROMPT 16
#define PROMPT_LEAST 64
#define PROMPT_MOST 32768
#define PATIENCE_MS MINUTE_MS
#define PROMPT_TOKEN_MS 20
#define RAMP_STEP_MS (2 * SECOND_MS)
#define SWITCH_LEAST_MS (4 * SECOND_MS)
#define SWITCH_MOST_MS (10 * SECOND_MS)
#define COOL_WITHIN 10 /* degrees of its rest */
#define NO_WORK_MS (2 * MINUTE_MS)
#define RETRY_MS (2 * SECOND_MS)
#define RESTART_LEAST_MS (30 * SECOND_MS)

static const struct plan *plan;
static struct watcher watcher;

static int64_t now_ms(void)
{
	return watch_now_ms(&watcher);
}

static bool wait_for(int64_t span_ms)
{
	return watch_until(&watcher, now_ms() + span_ms);
}

static void add(const struct load_work *work)
{
	int error = watcher.how.end == END_OPEN ? load_add(work) : 0;

	if (error)
		watch_stop(&watcher, _("the load cannot be started: %s"), strerror(-error));
}

/* One more on each server. */
static void add_requests(int prompt_tokens, int tokens, bool once)
{
	struct generation generation = { prompt_tokens, tokens,
					 PATIENCE_MS + (int64_t)prompt_tokens * PROMPT_TOKEN_MS };

	for (int i = 0; i < plan->server_count; i++)
		add(&(struct load_work){ &plan->servers[i], generation, once });
}

static void add_programs(const struct programs *programs)
{
	for (int i = 0; i < programs->count; i++)
		add(&(struct load_work){ .words = programs->words[i] });
}

/* False if it failed or was refused. */
static bool ask_once(int prompt_tokens, int tokens)
{
	int refusals = watcher.refusals;

	add_requests(prompt_tokens, tokens, true);
	return watch_load_end(&watcher) && watcher.refusals == refusals;
}

/* If the host goes down now, the next boot must know what was about to happen. */
static void log_edge(void)
{
	watch_log(&watcher, "edge", json_object());
}

static int room_in_context(void)
{
	int least = INT32_MAX;

	for (int i = 0; i < plan->server_count; i++)
		least = MIN(least, plan->servers[i].context_tokens ?: INT32_MAX);
	return least / 10 * 9;
}

static void run_memory(int64_t end_ms)
{
	int most = MIN(room_in_context(), PROMPT_MOST), prompt = MIN(PROMPT_LEAST, most);

	log_edge();
	do {
		if (ask_once(prompt, 1))
			prompt = MIN(2 * prompt, most);
		else if (watcher.how.longest == 0 || !wait_for(SECOND_MS))
			return;
		else
			prompt = most = watcher.how.longest;
	} while (now_ms() < end_ms || prompt > watcher.how.longest);
}

static void run_link(int64_t end_ms)
{
	add_programs(&plan->copying);
	(void)watch_until(&watcher, end_ms);
	load_stop();
}

static bool nothing_works(void)
{
	const struct soak *soak = &watcher.log->soak;

	for (int card = 0; card < soak->card_count; card++) {
		struct response response = soak_response(soak, card, 0, now_ms());

		if (soak->cards[card].tested && (response.worked > 0 || response.known == 0))
			return false;
	}
	return true;
}

/* The load rises gently, so that a weak supply is left for the power phase to find. */
static void run_heat(int64_t end_ms)
{
	int64_t from_ms = now_ms(), step_ms = MIN(RAMP_STEP_MS, (end_ms - from_ms) / 4 / AT_ONCE);

	log_edge();
	add_programs(&plan->computing);
	for (int i = 0; i < AT_ONCE && plan->load == LOAD_SERVER; i++) {
		add_requests(SHORT_PROMPT, SHORT_TOKENS, false);
		(void)wait_for(step_ms);
	}
	if (watch_until(&watcher, MIN(end_ms, from_ms + MAX(NO_WORK_MS, (end_ms - from_ms) / 2))) &&
	    !nothing_works())
		(void)watch_until(&watcher, end_ms);
	if (plan->load == LOAD_SERVER)
		(void)watch_load_end(&watcher);
	load_pause(true);
}

static bool is_cool(void)
{
	const struct soak *soak = &watcher.log->soak;

	for (int card = 0; card < soak->card_count; card++)
		if (soak_value(soak, soak->sample_count - 1, card, QUANTITY_TEMPERATURE) >
		    soak_at_rest(soak, card, QUANTITY_TEMPERATURE) + COOL_WITHIN)
			return false;
	return true;
}

static bool switch_on(void)
{
	log_edge();
	load_pause(watcher.how.end != END_OPEN);
	return watcher.how.end == END_OPEN;
}

/*
 * The load is that of the heat phase, so that only its edges differ. That phase has left it paused,
 * so all of it is ready, and starts in one step.
 */
static void run_power(int64_t end_ms)
{
	int64_t span_ms = end_ms - now_ms(), cool_ms = now_ms() + span_ms / 3;
	int64_t each_ms = MAX(MIN(span_ms / 12, SWITCH_MOST_MS), SWITCH_LEAST_MS);

	for (int i = 0; i < AT_ONCE; i++)
		add_requests(SHORT_PROMPT, SHORT_TOKENS, false);
	while (wait_for(each_ms) && now_ms() + each_ms <= cool_ms && !is_cool())
		continue;
	while (switch_on() && wait_for(each_ms) && watch_load_pause(&watcher) &&
	       wait_for(each_ms) && now_ms() + each_ms <= end_ms)
		continue;
	load_stop();
}

/* Whether the server answers again, as one with a restart policy will. */
static bool comes_back(int64_t until_ms)
{
	watcher.expects_failures = true;
	for (int answers = watcher.how.answers;
	     watcher.how.answers - answers < plan->server_count;) {
		answers = watcher.how.answers;
		if (now_ms() >= until_ms || !wait_for(RETRY_MS))
			return false;
		(void)ask_once(SHORT_PROMPT, SHORT_TOKENS);
	}
	watcher.expects_failures = false;
	return watcher.how.end == END_OPEN;
}

/* Software fails at the same length again, and heat and power do not. */
static void repeat_failure(int tokens, int64_t end_ms)
{
	struct soak_phase first = watcher.how;

	load_stop();
	watch_log_phase(&watcher);
	watch_aftermath(&watcher);
	if (watcher.how.end != END_LOAD_FAILED || watcher.interrupted ||
	    watcher.log->soak.signs[SUSPECT_MEMORY].answer >= ANSWER_SUSPECTED)
		return;
	watcher.how.end = END_OPEN;
	if (comes_back(MAX(end_ms, now_ms() + RESTART_LEAST_MS)))
		(void)ask_once(SHORT_PROMPT, tokens);
	if (watcher.how.end != END_CARD_FAILED)
		watcher.how = first;
}

static void run_length(int64_t end_ms)
{
	int tokens = MIN(plan->tokens, MAX(room_in_context() / 9 * 10 - 4 * SHORT_PROMPT, 1));

	log_edge();
	do {
		if (ask_once(SHORT_PROMPT, tokens))
			continue;
		if (watcher.how.end == END_LOAD_FAILED)
			repeat_failure(tokens, end_ms);
		if (watcher.how.answers > 0 || (tokens /= 2) < SHORT_TOKENS)
			(void)wait_for(SECOND_MS);
	} while (watcher.how.end == END_OPEN && tokens >= SHORT_TOKENS &&
		 (now_ms() < end_ms || watcher.how.answers == 0));
}

static void run_idle(int64_t end_ms)
{
	(void)watch_until(&watcher, end_ms);
}

/* False if the soak ends with it. */
static bool run_phase(enum phase phase)
{
	static void (*const runs[PHASE_COUNT])(int64_t end_ms) = {
		run_idle, run_memory, run_link, run_heat, run_power, run_length
	};
	struct soak_phase *how = &watcher.how;

	watcher.phase = phase;
	watcher.refusals = 0;
	*how = (struct soak_phase){ plan->spans_ms[phase] ? END_OPEN : END_SKIPPED,
				    .card = SOAK_HOST };
	STR_SET(how->why, plan->why_skipped[phase]);
	watch_log_phase(&watcher);
	if (how->end == END_OPEN)
		runs[phase](now_ms() + plan->spans_ms[phase]);
	if (how->answers == 0 && watcher.refusals > 0)
		watch_stop(&watcher, _("the server refuses every request"));
	if (how->end == END_OPEN)
		how->end = END_DONE;
	if (how->end > END_OPEN)
		load_stop();
	if (how->end != END_LOAD_FAILED || watcher.log->soak.phases[phase].end != how->end) {
		if (how->end != END_SKIPPED || plan->spans_ms[phase])
			watch_log_phase(&watcher);
		if (how->end > END_OPEN)
			watch_aftermath(&watcher);
	}
	soak_show_phase(&watcher);
	return how->end < END_OPEN && !(phase == PHASE_HEAT && nothing_works());
}

int soak_run(const struct plan *new_plan, struct soak_log *log)
{
	int error = watch_begin(&watcher, log, new_plan->total_ms);

	if (error)
		return error;
	plan = new_plan;
	for (enum phase phase = 0; phase < PHASE_COUNT && run_phase(phase); phase++)
		continue;
	load_stop();
	watch_log(&watcher, "over", json_object());
	watch_end(&watcher);
	return watcher.error;
}
