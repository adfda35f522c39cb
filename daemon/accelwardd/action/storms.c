// SPDX-License-Identifier: GPL-2.0-only
/*
 * Masks storms of correctable errors where the module does not, as kmod/storm.c would. The bits are
 * noted under /run before they are set, so the next daemon takes back what a killed one left.
 */
#include <accelward/proof.h>

#include "accelwardd/action/action.h"
#include "accelwardd/input/module.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/loop.h"
#include "host/pci/pci.h"
#include "store/store.h"

#define REPORTERS_MAX (2 * CARDS_MAX)
#define RETRY_MS SECOND_MS
#define STOP_MS SECOND_MS

enum storm_stage {
	STAGE_CALM,
	STAGE_LOOKING, /* for the bits that are not masked already */
	STAGE_MASKING,
	STAGE_MASKED,
	STAGE_UNMASKED, /* it has been told, and nothing may be done about it */
	STAGE_RESTORING,
};

struct mask_request {
	struct card_place place; /* of the reporter, which may be a port */
	bool check_slot;
	struct mask_change change;
};

static struct storm {
	bdf_t device;
	enum storm_stage stage;
	struct aw_storm_count count;
	int64_t began_ms, next_ms;
	uint32_t taken;
} storms[REPORTERS_MAX], *asked;

static enum storm_stage asked_in;
static int storm_count;
static struct helper helper;
static struct timer timer;

static bool is_behind(const struct card *card, bdf_t device)
{
	return card->place.device == device || card_is_below(&card->place, device);
}

/* A card that the reporter is, or is above. One that is only observed comes first. */
static const struct card *card_of(const struct storm *storm)
{
	const struct core *core = service_core();
	const struct card *found = NULL;

	for (int i = 0; i < core->card_count; i++)
		if (is_behind(core->cards[i], storm->device) &&
		    (!found || card_is_assigned(core->cards[i])))
			found = core->cards[i];
	return found;
}

static struct card_place place_of(const struct storm *storm)
{
	const struct card *card = card_of(storm);
	struct card_place place =
		card ? card->place : (struct card_place){ .device = storm->device };

	while (place.device != storm->device) {
		place.device = place.path[0];
		memmove(place.path, place.path + 1, (size_t)--place.path_length * sizeof(bdf_t));
	}
	return place;
}

static bool may_write(const struct storm *storm)
{
	const struct card *card = card_of(storm);

	return card && !card_is_assigned(card) && service_core()->config.mode == AW_MODE_CONTAIN &&
	       !core_in_maintenance(service_core(), card);
}

static bool is_polled(const struct storm *storm)
{
	const struct core *core = service_core();

	return pci_may_ask_card(core->config.poll_card) || !core_card(core, storm->device);
}

static void save(void)
{
	AUTO_JSON json_t *masks = json_object();
	AUTO_JSON json_t *saved = json_pack("{sO}", "masks", masks);

	for (int i = 0; i < storm_count; i++)
		if (storms[i].taken)
			json_object_set_new(masks, format_bdf(storms[i].device).text,
					    json_integer(storms[i].taken));
	if (saved)
		(void)boot_state_save("storms", saved);
}

static struct event event_of(const struct storm *storm)
{
	return daemon_event(EVENT_AER, storm->device, AW_VENDOR_UNKNOWN, "");
}

static void tell(struct storm *storm, enum aw_storm_result result)
{
	struct event event = event_of(storm);

	storm->stage = result == AW_STORM_MASKED ? STAGE_MASKED : STAGE_UNMASKED;
	storm_describe(&event, result, service_core()->config.storm_hold_ms, is_polled(storm));
	service_event(&event);
}

static void count_polled(const struct storm *storm, uint32_t status)
{
	const struct core *core = service_core();
	struct event event = event_of(storm);

	for (int i = 0; i < core->card_count; i++) {
		struct card_counters counters = core->cards[i]->counters;

		counters.aer_correctable += is_behind(core->cards[i], storm->device);
		core_card_counters(core->cards[i], &counters);
	}
	event.severity = SEVERITY_CORRECTABLE;
	event.aer_status = status;
	event_sign(&event, "aer");
	STR_SET(event.meaning, _("correctable PCIe error"));
	STR_SET(event.text, STORM_POLLED_TEXT);
	service_event(&event);
}

static int serve(const void *request, UNUSED size_t size)
{
	const struct mask_request *question = request;
	struct mask_state state;
	int result = pci_reach(&question->place, true, question->check_slot) != AW_CAUSE_NONE
			     ? -ENXIO
			     : mask_apply(question->place.device, &question->change, &state);

	if (result == 0)
		helper_send(&state, sizeof(state));
	return result;
}

static void take_state(UNUSED void *data, const void *message, size_t size)
{
	const struct mask_state *state = message;
	struct event event = event_of(asked);

	if (size != sizeof(*state))
		return;
	if (state->collected)
		count_polled(asked, state->collected);
	if (asked_in != asked->stage)
		return;
	if (asked_in == STAGE_LOOKING) {
		asked->taken |= AW_CORRECTABLE_BITS & ~state->before;
		asked->stage = STAGE_MASKING;
		asked->next_ms = 0;
		save();
	} else if (asked_in == STAGE_MASKING) {
		tell(asked, AW_STORM_MASKED);
	} else if (asked_in == STAGE_RESTORING) {
		asked->taken = 0;
		asked->stage = STAGE_CALM;
		save();
		storm_describe_end(&event);
		service_event(&event);
	}
}

static void end(struct storm *storm)
{
	storm->stage = storm->taken ? STAGE_RESTORING : STAGE_CALM;
	storm->next_ms = 0;
}

static bool is_over(const struct storm *storm)
{
	const struct core *core = service_core();

	if (storm->stage == STAGE_CALM || storm->stage == STAGE_RESTORING)
		return false;
	return core->now_ms - storm->began_ms >= core->config.storm_hold_ms ||
	       core->config.storm_rate == 0 ||
	       ((storm->taken || storm->stage != STAGE_UNMASKED) && !may_write(storm));
}

static void ask(struct storm *storm)
{
	const struct core *core = service_core();
	struct mask_request question = { place_of(storm),
					 core->config.check_slot,
					 { .collect = storm->taken } };

	question.change.set = storm->stage == STAGE_MASKING ? storm->taken : 0;
	question.change.clear = storm->stage == STAGE_RESTORING ? storm->taken : 0;
	storm->next_ms = core->now_ms + core->config.poll_ms;
	asked = storm;
	asked_in = storm->stage;
	(void)helper_call(&helper, &question, sizeof(question), core->config.helper_deadline_ms);
}

static bool wants_asking(const struct storm *storm)
{
	const struct card *card = card_of(storm);

	if (storm->stage == STAGE_CALM || storm->stage == STAGE_UNMASKED ||
	    (storm->stage == STAGE_MASKED && !is_polled(storm)))
		return false;
	/* A card that is not polled is not read while it is in doubt. */
	if (!is_polled(storm) && card->state > AW_STATE_DEGRADED)
		return false;
	return service_core()->now_ms >= storm->next_ms && !(card && core_card_is_resetting(card));
}

static void run(UNUSED void *data)
{
	const struct core *core = service_core();

	for (struct storm *storm = storms; storm < storms + storm_count; storm++) {
		if (is_over(storm))
			end(storm);
		if (storm->stage != STAGE_CALM && !timer.active)
			timer_start(&timer, core->config.poll_ms, run, NULL);
		if (wants_asking(storm) && helper_is_idle(&helper))
			ask(storm);
	}
}

static void finished(UNUSED void *data, int result)
{
	struct event event = event_of(asked);

	if (result < 0)
		asked->next_ms = clock_monotonic_ms() + RETRY_MS;
	if (result < 0 && (asked->stage == STAGE_LOOKING || asked->stage == STAGE_MASKING)) {
		asked->stage = STAGE_UNMASKED;
		storm_describe_failure(&event, result);
		service_event(&event);
	}
	run(NULL);
}

static struct storm *storm_of(bdf_t device)
{
	for (int i = 0; i < storm_count; i++)
		if (storms[i].device == device)
			return &storms[i];
	if (storm_count == REPORTERS_MAX)
		return NULL;
	storms[storm_count].device = device;
	return &storms[storm_count++];
}

static void begin(struct storm *storm)
{
	const struct card *card = card_of(storm);

	storm->began_ms = service_core()->now_ms;
	storm->next_ms = 0;
	if (!may_write(storm))
		tell(storm, AW_STORM_OBSERVED);
	else if (!aer_is_native(&card->place))
		tell(storm, AW_STORM_FIRMWARE);
	else
		storm->stage = STAGE_LOOKING;
	timer_start(&timer, 0, run, NULL);
}

static void count(const struct event *event)
{
	int64_t rate = service_core()->config.storm_rate;
	struct storm *storm = rate > 0 ? storm_of(event->device) : NULL;

	if (!storm || !card_of(storm) ||
	    !aw_storm_add(&storm->count, event->count, (uint32_t)rate, event->time_ms))
		return;
	/* A masked one gets here from a backlog, or if its driver has written an older mask back.
	 */
	if (storm->stage == STAGE_CALM || storm->stage == STAGE_MASKED)
		begin(storm);
}

static void take_event(const struct event *event)
{
	if (event->kind == EVENT_AER && event->severity == SEVERITY_CORRECTABLE &&
	    event->origin == ORIGIN_KERNEL_LOG && !event->past && !event->guess)
		count(event);
}

static void cleared(const struct card *card, UNUSED bool by_operator)
{
	for (int i = 0; i < storm_count; i++)
		if (is_behind(card, storms[i].device))
			end(&storms[i]);
}

static struct helper helper = { "storm", serve, take_state, finished };

static void take_back_old_masks(void)
{
	int unread;
	AUTO_JSON json_t *saved = boot_state_load("storms", &unread);
	const char *name;
	json_t *bits;

	if (unread)
		unread_set_aside(PATH(RUN_FOLDER "/storms.json"), unread,
				 _("A mask on correctable errors may be left on"));

	json_object_foreach(json_object_get(saved, "masks"), name, bits) {
		struct storm *storm =
			bdf_parse(name) == BDF_NONE ? NULL : storm_of(bdf_parse(name));

		if (storm) {
			storm->taken = (uint32_t)json_integer_value(bits) & AW_CORRECTABLE_BITS;
			end(storm);
		}
	}
	run(NULL);
}

static void stop(void)
{
	int64_t deadline_ms = clock_monotonic_ms() + STOP_MS;

	for (int i = 0; i < storm_count; i++)
		end(&storms[i]);
	run(NULL);
	while (!helper_is_idle(&helper) && clock_monotonic_ms() < deadline_ms)
		loop_step(deadline_ms - clock_monotonic_ms());
}

const struct part storms_part = {
	.ready = take_back_old_masks, .event = take_event, .cleared = cleared, .stop = stop
};
