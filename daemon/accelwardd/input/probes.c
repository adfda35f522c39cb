// SPDX-License-Identifier: GPL-2.0-only
/* Runs the vendors' probes, each in a helper of its own, and holds them to their deadlines. */

#include "accelwardd/input/input.h"
#include "accelwardd/input/runner.h"
#include "vendor/probe.h"

/* A probe that crashes or hangs is tried less often: each try may disturb a sick driver. */
#define BACK_OFF_MS (5 * SECOND_MS)
/* A file that hung is left out for this many deadlines, so that the rest are read meanwhile. */
#define HANG_DEADLINES 6
/* The files of more holders than this are read only after a change, and this often. */
#define MANY_HOLDERS 32
#define REREAD_MS MINUTE_MS
/* A card is quiet when nothing about it has changed for this many sample intervals. */
#define QUIET_AFTER 30
#define REST_MS (10 * SECOND_MS)
/* By then the probe whose process it shares is done. */
#define SHARE_LATER_MS 50
/* A follower that keeps its leader's process for longer has one of its own, for this long. */
#define LEND_MS 500
#define APART_MS (10 * MINUTE_MS)
#define SPARE_REST_MS (3 * MINUTE_MS)

struct probe_call {
	const struct probe *probe; /* the helper is a fork, so this holds there too */
	bool may_repeat;	   /* -EALREADY will do if the same processes are listed */
	struct probe_request request;
};

struct runner *runners;
static int64_t woken_ms[CARDS_MAX];

static void send_sample(const struct sample *sample)
{
	helper_send(sample, sizeof(*sample));
}

static int serve(const void *message, size_t size)
{
	static struct probe_call order;

	memcpy(&order, message, MIN(size, sizeof(order)));
	if (order.may_repeat && probe_holders_are_the_same())
		return -EALREADY;
	return order.probe->run(&order.request, send_sample);
}

static void take_message(void *runner, const void *message, size_t size)
{
	struct sample sample;

	if (size != sizeof(sample))
		return;
	memcpy(&sample, message, size);
	sample_take(runner, &sample);
}

static void run(void *data);

static bool card_is_quiet(const struct core *core, const struct card *card)
{
	return card->state == AW_STATE_OK && core->now_ms - woken_ms[core_card_index(core, card)] >=
						     QUIET_AFTER * core->config.sample_ms;
}

static bool is_quiet(const struct core *core, const struct runner *runner)
{
	if (runner->card)
		return card_is_quiet(core, runner->card) && runner->last.listing_count == 0;
	for (int i = 0; i < core->card_count; i++)
		if (core->cards[i]->place.vendor == runner->vendor &&
		    !card_is_quiet(core, core->cards[i]))
			return false;
	return true;
}

/* In step with each other, so that the host is woken once. One that shares comes just before. */
static void run_later(struct runner *runner, int64_t least_ms)
{
	const struct core *core = service_core();
	int64_t sample_ms = core->config.sample_ms, period_ms;
	int64_t now_ms = core->now_ms + (runner->shares ? sample_ms / 8 : 0);

	if (runner->leader)
		return;
	runner->quiet = is_quiet(core, runner);
	period_ms =
		sample_ms * (runner->quiet ? runner->probe->quiet_period : runner->probe->period);
	timer_start(&runner->timer,
		    MAX(period_ms - now_ms % (runner->quiet ? period_ms : sample_ms), least_ms),
		    run, runner);
}

void probes_wake(const struct card *card)
{
	const struct core *core = service_core();
	bool was_quiet = card_is_quiet(core, card) || card->state != AW_STATE_OK;

	woken_ms[core_card_index(core, card)] = core->now_ms;
	for (struct runner *runner = runners; runner && was_quiet; runner = runner->next)
		if (runner->quiet && !runner->at_work && !runner->hurried &&
		    !is_quiet(core, runner))
			run_later(runner, 0);
}

static void note_hang(struct runner *runner)
{
	const struct core *core = service_core();
	int64_t until_ms = core->now_ms + HANG_DEADLINES * core->config.helper_deadline_ms;

	if (helper_last_mark(runner->at_work) <= 0)
		return;
	memmove(&runner->hangs[1], runner->hangs, sizeof(runner->hangs) - sizeof(struct hang));
	runner->hangs[0] = (struct hang){ (pid_t)helper_last_mark(runner->at_work), until_ms };
}

static void note_answers(struct runner *runner)
{
	if (runner->current.answered) {
		runner->has_answered = true;
		runner->unanswered_ms = 0;
	} else if (runner->current.asked && !runner->unanswered_ms) {
		runner->unanswered_ms = runner->current.started_ms;
	}
}

static void follow(struct runner *runner)
{
	if (!runner || runner->at_work || service_core()->now_ms < runner->rests_until_ms)
		return;
	runner->quiet = runner->leader->quiet;
	run(runner);
}

static void finished(void *data, int result)
{
	struct runner *runner = data;
	struct probe_run spare = runner->last;
	bool broke = (result == -ETIMEDOUT || result == -ECHILD) &&
		     !(runner->probe->flags & PROBE_HOLDERS);

	if (result == -EALREADY && runner->probe->flags & PROBE_HOLDERS) {
		spare = runner->current;
		runner->current = runner->last;
		runner->current.started_ms = spare.started_ms;
		runner->current.repeated = true;
		result = 0;
	} else {
		runner->read_ms = runner->current.started_ms;
	}
	if (result == -ETIMEDOUT)
		note_hang(runner);
	if (result == -ESTALE)
		helper_renew(runner->at_work);
	if (result != runner->last.result || !runner->has_run)
		service_status_changed();
	if (runner->card &&
	    (result != runner->last.result || runner->current.gap_count != runner->last.gap_count))
		probes_wake(runner->card);
	note_answers(runner);
	runner->at_work = NULL;
	runner->has_run = true;
	runner->last = runner->current;
	runner->last.result = result;
	runner->current = spare;
	if (runner->leader && broke) {
		runner->rests_until_ms = service_core()->now_ms + BACK_OFF_MS;
		runner->apart_until_ms = service_core()->now_ms + APART_MS;
	}
	if (runner->hurried && !broke)
		timer_start(&runner->timer, 0, run, runner);
	else
		run_later(runner, broke ? BACK_OFF_MS : 0);
	samples_conclude(runner);
	follow(runner->follower);
}

static bool has_open(const struct runner *runner, const struct card *card)
{
	return runner->card == card ||
	       (runner->probe->flags & PROBE_KEEPS_OPEN && runner->vendor == card->place.vendor);
}

static bool is_stopped(const struct runner *runner)
{
	const struct core *core = service_core();

	for (int i = 0; i < core->card_count; i++)
		if (step_is_resetting(&core->cards[i]->repair) && has_open(runner, core->cards[i]))
			return true;
	return core->maintenance;
}

bool runner_is_wanted(const struct runner *runner)
{
	struct probe_card card;

	if (is_stopped(runner) ||
	    (runner->probe->wanted && !runner->probe->wanted(&service_core()->config)))
		return false;
	if (runner->leader && (!runner->leader->last.answered || runner->leader->last.result < 0))
		return false;
	if (!runner->card)
		return true;
	card = samples_card(runner->card);
	return probe_card_is_readable(&card);
}

/* Its follower is at work in its first helper, or is stuck there. */
static bool has_lent(const struct runner *runner)
{
	const struct helper *first = &runner->helpers[0];

	return runner->follower && first->data == runner->follower &&
	       (runner->follower->at_work == first || helper_is_stuck(first));
}

bool runner_is_stuck(const struct runner *runner)
{
	for (size_t i = has_lent(runner); i < ARRAY_SIZE(runner->helpers); i++)
		if (helper_is_stuck(&runner->helpers[i]))
			return true;
	return runner->leader && has_lent(runner->leader) &&
	       helper_is_stuck(&runner->leader->helpers[0]);
}

/* Of a leader or a follower. One that is stuck gets no other process, so they cannot pile up. */
static struct helper *pick_of_pair(struct runner *runner)
{
	int64_t now_ms = service_core()->now_ms;

	if (runner_is_stuck(runner))
		return NULL;
	if (runner->leader)
		return now_ms >= runner->apart_until_ms &&
				       helper_is_idle(&runner->leader->helpers[0])
			       ? &runner->leader->helpers[0]
			       : &runner->helpers[0];
	if (!has_lent(runner))
		return &runner->helpers[0];
	runner->follower->apart_until_ms = now_ms + APART_MS;
	return &runner->helpers[1];
}

/* The first that is not stuck, told to skip the processes that the others are stuck on. */
static struct helper *pick_helper(struct runner *runner, struct probe_request *request)
{
	struct helper *pick = NULL;
	int skipped = 0;

	if (runner->leader || runner->follower)
		return pick_of_pair(runner);
	if (runner->shares && !runner_is_stuck(runner) &&
	    helper_is_idle(&runner->shares->helpers[0]) && runner->shares->last.result == 0 &&
	    runner->last.result == 0)
		return &runner->shares->helpers[0];

	for (size_t i = 0; i < ARRAY_SIZE(runner->helpers); i++) {
		struct helper *helper = &runner->helpers[i];

		if (!helper_is_stuck(helper)) {
			pick = pick ?: helper->name ? helper : NULL;
			continue;
		}
		if (helper_last_mark(helper) <= 0 || skipped == PROBE_SKIP_MAX)
			return NULL;
		request->skip[skipped++] = (pid_t)helper_last_mark(helper);
	}
	for (int i = 0; i < PROBE_SKIP_MAX && skipped < PROBE_SKIP_MAX; i++)
		if (runner->hangs[i].until_ms > service_core()->now_ms &&
		    runner->hangs[i].mark != request->skip[0])
			request->skip[skipped++] = runner->hangs[i].mark;
	return pick;
}

void probes_request(enum aw_vendor vendor, const struct card *subject,
		    struct probe_request *request)
{
	const struct core *core = service_core();

	request->config = core->config;
	request->holders_are_placed = samples_place_all_holders(vendor);
	for (int i = 0; i < core->card_count; i++) {
		const struct card *card = core->cards[i];
		int at = request->card_count;

		if (card->place.vendor != vendor)
			continue;
		for (; at > 0 && request->cards[at - 1].place.device > card->place.device; at--)
			request->cards[at] = request->cards[at - 1];
		request->cards[at] = samples_card(card);
		request->card_count++;
	}
	for (int i = 0; i < request->card_count; i++)
		if (subject && request->cards[i].place.device == subject->place.device)
			request->card = i;
}

/* 0 unless every card of the vendor is well and has a recent reading. */
static uint64_t digest_of_use(enum aw_vendor vendor)
{
	const struct core *core = service_core();
	uint64_t digest = 1;

	for (int i = 0; i < core->card_count; i++) {
		const struct card *card = core->cards[i];

		for (int chip = 0; card->place.vendor == vendor && chip < card->place.chip_count;
		     chip++) {
			const struct reading *used =
				&card->chips[chip].readings[METRIC_MEMORY_USED];

			if (card->state != AW_STATE_OK || !used->known ||
			    core->now_ms - used->time_ms > QUIET_SAMPLES * core->config.sample_ms)
				return 0;
			digest = (digest ^ digest >> 29 ^ (uint64_t)used->value) *
				 0x9e3779b97f4a7c15ULL;
		}
	}
	return digest;
}

/* What no card has gained or lost, no process has either. A hurried run reads all. */
static bool may_repeat(struct runner *runner)
{
	uint64_t before = runner->read_use;

	if (!(runner->probe->flags & PROBE_HOLDERS))
		return false;
	runner->read_use = digest_of_use(runner->vendor);
	return before && before == runner->read_use && !runner->hurried &&
	       runner->last.result == 0 && runner->last.gap_count == 0 &&
	       runner->last.listing_count > MANY_HOLDERS &&
	       service_core()->now_ms - runner->read_ms < REREAD_MS;
}

static bool others_are_starting(const struct runner *runner)
{
	for (const struct runner *other = runners; other; other = other->next)
		if (other != runner && other->vendor == runner->vendor && !other->has_run &&
		    runner_is_wanted(other))
			return true;
	return false;
}

static void run(void *data)
{
	static struct probe_call order;
	struct runner *runner = data;
	const struct core *core = service_core();
	struct helper *helper;

	if (has_lent(runner) && core->now_ms - runner->follower->current.started_ms < LEND_MS) {
		timer_start(&runner->timer, SHARE_LATER_MS, run, runner);
		return;
	}
	memset(&order, 0, offsetof(struct probe_call, request.cards));
	order.probe = runner->probe;
	order.request.quiet = runner->quiet && !runner->hurried;
	order.may_repeat = may_repeat(runner);
	probes_request(runner->vendor, runner->card, &order.request);
	helper = runner_is_wanted(runner) ? pick_helper(runner, &order.request) : NULL;
	runner->hurried = false;
	if (helper && helper_is_idle(helper))
		helper->data = runner;
	if (!helper || helper_call(helper, &order,
				   (size_t)((char *)&order.request.cards[order.request.card_count] -
					    (char *)&order),
				   core->config.helper_deadline_ms) < 0) {
		runner->read_use = 0;
		run_later(runner, 0);
		return;
	}
	runner->at_work = helper;
	runner->current.started_ms = core->now_ms;
	runner->current.listing_count = 0;
	runner->current.gap_count = 0;
	runner->current.repeated = runner->current.asked = runner->current.answered = false;
	runner->current.early = others_are_starting(runner);
}

static void hurry(struct runner *runner)
{
	if (runner->leader)
		return;
	runner->hurried = true;
	if (!runner->at_work)
		timer_start(&runner->timer, runner->shares ? SHARE_LATER_MS : 0, run, runner);
}

void probes_hurry(enum aw_vendor vendor)
{
	for (struct runner *runner = runners; runner; runner = runner->next)
		if (runner->vendor == vendor && runner->probe->flags & PROBE_HOLDERS)
			hurry(runner);
}

static struct runner *find_runner(const struct probe *probe, const struct card *card)
{
	struct runner *runner = runners;

	while (runner && (runner->probe != probe || runner->card != card))
		runner = runner->next;
	return runner;
}

static void attach_follower(struct runner *leader, struct runner *follower)
{
	leader->follower = follower;
	follower->leader = leader;
	leader->helpers[1] = (struct helper){ leader->probe->name, serve, take_message, finished,
					      .rest_ms = SPARE_REST_MS };
	follower->helpers[0].rest_ms = SPARE_REST_MS;
}

static void add_runner(const struct probe *probe, enum aw_vendor vendor, const struct card *card)
{
	struct runner **link = &runners, *runner;

	if (find_runner(probe, card))
		return;
	while (*link)
		link = &(*link)->next;
	runner = calloc(1, sizeof(*runner));
	if (!runner)
		return;
	*runner = (struct runner){ probe, vendor, card };
	for (size_t i = 0; i < (probe->flags & PROBE_HOLDERS ? ARRAY_SIZE(runner->helpers) : 1);
	     i++)
		runner->helpers[i] = (struct helper){ probe->name, serve, take_message, finished };
	if (probe->flags & PROBE_SHARES)
		runner->shares = find_runner(probe - 1, card);
	if (probe->flags & PROBE_FOLLOWS && find_runner(probe - 1, card))
		attach_follower(find_runner(probe - 1, card), runner);
	if (runner->shares || (!card && probe->quiet_period > 1))
		runner->helpers[0].rest_ms = REST_MS;
	*link = runner;
	hurry(runner);
}

static void renew(struct runner *runner)
{
	for (size_t i = 0; i < ARRAY_SIZE(runner->helpers); i++)
		helper_renew(&runner->helpers[i]);
}

bool probes_have_run(void)
{
	for (const struct runner *runner = runners; runner; runner = runner->next)
		if (!runner->has_run && !runner->card && runner_is_wanted(runner))
			return false;
	return true;
}

bool probes_are_closed(const struct card *card)
{
	for (const struct runner *runner = runners; runner; runner = runner->next)
		for (size_t i = 0; i < ARRAY_SIZE(runner->helpers); i++)
			if (runner->helpers[i].name && (!card || has_open(runner, card)) &&
			    !helper_is_idle(&runner->helpers[i]))
				return false;
	return true;
}

bool probes_have_left(bdf_t device)
{
	for (const struct runner *runner = runners; runner; runner = runner->next)
		for (size_t i = 0; i < ARRAY_SIZE(runner->helpers); i++)
			if (runner->card && runner->card->place.device == device &&
			    runner->helpers[i].name && !helper_is_idle(&runner->helpers[i]))
				return false;
	return true;
}

bool probes_are_stuck(const struct card *card)
{
	for (const struct runner *runner = runners; runner; runner = runner->next)
		if (has_open(runner, card) && runner_is_stuck(runner))
			return true;
	return false;
}

/* A card that is bound again may get another number, though it is still out of service. */
static void follow_binding(const struct card *card)
{
	static bool bound[CARDS_MAX];
	bool *was = &bound[core_card_index(service_core(), card)];
	bool is = card->present && card->place.driver[0] && !card_is_assigned(card);

	if (is == *was)
		return;
	*was = is;
	samples_forget_rank(card);
	for (struct runner *runner = runners; runner; runner = runner->next) {
		if (runner->vendor != card->place.vendor || !(runner->probe->flags & PROBE_IDS))
			continue;
		if (is)
			renew(runner);
		hurry(runner);
	}
}

/* A helper's caches, and the vendor library's, hold only for the cards and drivers that it saw. */
static void card_changed(const struct card *card)
{
	static bool in_service[CARDS_MAX];
	bool *was = &in_service[core_card_index(service_core(), card)];
	bool is = card->present && card->place.driver[0] && card->state <= AW_STATE_DEGRADED;

	for (const struct probe *probe = vendor_probes(card->place.vendor); probe && probe->name;
	     probe++)
		add_runner(probe, card->place.vendor, probe->flags & PROBE_PER_CARD ? card : NULL);
	for (struct runner *runner = runners; runner; runner = runner->next)
		if (is_stopped(runner))
			renew(runner);
	probes_wake(card);
	follow_binding(card);
	if (is == *was)
		return;
	*was = is;
	if (is)
		samples_forget_faults(card);
	for (struct runner *runner = runners; runner; runner = runner->next) {
		if (runner->vendor == card->place.vendor && (is || runner->card == card))
			renew(runner);
		if (runner->card != card)
			continue;
		runner->has_answered = false;
		runner->unanswered_ms = 0;
	}
}

static void reload(void)
{
	for (struct runner *runner = runners; runner; runner = runner->next) {
		renew(runner);
		hurry(runner);
	}
}

static void cleared(const struct card *card, UNUSED bool by_operator)
{
	samples_forget_faults(card);
}

void probes_ask_card(struct card *card)
{
	probes_wake(card);
	for (struct runner *runner = runners; runner; runner = runner->next)
		if (runner->card == card && !(runner->has_run && runner->last.result == -ETIMEDOUT))
			hurry(runner);
}

const struct part probes_part = { .card = card_changed, .reload = reload, .cleared = cleared };
