// SPDX-License-Identifier: GPL-2.0-only
/* Saves the Ascend driver's logs when a card or a chip fails, and has its black box read. */
#include "vendor/ascend/private_log.h"

#include "accelwardd/action/action.h"
#include "base/clock.h"
#include "base/helper.h"
#include "base/loop.h"
#include "host/pci/pci.h"

#define DEADLINE_MS (5 * MINUTE_MS)
/* The buffer is the host's, so one export serves all the cards that fail together. */
#define PAUSE_MS (10 * MINUTE_MS)

#define READ_DEADLINE_MS (30 * SECOND_MS)
/* A dead chip is declared lost half a minute later, and one that resets itself says why once it has
 * booted. */
#define ENTRY_BEFORE_MS (3 * MINUTE_MS)
#define ENTRY_AFTER_MS (2 * MINUTE_MS)

static struct failure {
	unsigned int chips;	      /* a bit for each that is down now */
	int64_t back_ms;	      /* since 1970: when the card last came back from a failure */
	int64_t at_ms;		      /* on the daemon's clock */
	struct black_box_query query; /* with no failed chip once that has been answered */
} failures[CARDS_MAX];

struct reading_order {
	char name[64];
	int count;
	struct black_box_query queries[CARDS_MAX];
};

static struct helper helper, reader;
static struct timer pause_timer;
static bool started;
static int64_t began_ms;
static bdf_t quarantined = BDF_NONE;
static bdf_t wanted = BDF_NONE, saving;
static char name[64];

static int save(const void *request, UNUSED size_t size)
{
	return private_log_save(request);
}

static int read_reasons(const void *request, UNUSED size_t size)
{
	static struct reading_order order;
	struct event reason;

	memcpy(&order, request, sizeof(order));
	for (int i = 0; i < order.count; i++)
		if (black_box_find(order.name, &order.queries[i], &reason))
			helper_send(&reason, sizeof(reason));
	return 0;
}

static void take_reason(UNUSED void *data, const void *message, size_t size)
{
	struct event reason;
	const struct card *card;

	if (size != sizeof(reason))
		return;
	memcpy(&reason, message, size);
	card = core_card(service_core(), reason.device);
	if (!card || !event_sanitise(&reason))
		return;
	failures[core_card_index(service_core(), card)].query.failed_chips = 0;
	service_event(&reason);
}

static void reasons_read(UNUSED void *data, int result)
{
	helper_renew(&reader);
	if (result < 0)
		service_log(PRIORITY_NOTICE, "the black box in %s/%s was not read: %s",
			    PRIVATE_LOG_FOLDER, name, strerror(-result));
}

/* A card that failed during the export may be missing from it, and is looked for in the next too.
 */
static void read_black_boxes(void)
{
	static struct reading_order order;
	int error;

	STR_SET(order.name, name);
	order.count = 0;
	for (int i = 0; i < service_core()->card_count; i++) {
		if (failures[i].query.failed_chips)
			order.queries[order.count++] = failures[i].query;
		if (failures[i].at_ms <= began_ms)
			failures[i].query.failed_chips = 0;
	}
	error = helper_call(&reader, &order, sizeof(order), READ_DEADLINE_MS);
	if (error)
		reasons_read(NULL, error);
}

static void saved(UNUSED void *data, int result)
{
	struct event event = daemon_event(EVENT_NOTE, saving, AW_VENDOR_UNKNOWN, "private_log");

	helper_renew(&helper);
	if (result == 0)
		STR_ADD(event.meaning,
			_("the driver's private log is saved in %s/%s (the card's own logs need "
			  "DMA: if fenced, they may be incomplete)"),
			PRIVATE_LOG_FOLDER, name);
	else if (result == -ENOENT)
		STR_ADD(event.meaning, _("the driver's private log was not saved: there is no %s"),
			PRIVATE_LOG_TOOL);
	else if (result == -EPERM)
		STR_ADD(event.meaning,
			_("the driver's private log was not saved: others than root can change %s"),
			PRIVATE_LOG_TOOL);
	else
		STR_ADD(event.meaning, _("the driver's private log was not saved: %s"),
			result == -EIO ? _("msnpureport failed") : strerror(-result));
	service_log(result ? PRIORITY_NOTICE : PRIORITY_INFO, "%s: %s", format_bdf(saving).text,
		    event.meaning);
	if (result != -ENOENT)
		service_event(&event);
	/* A tool that fails or hangs on a dead card may have saved enough by then. */
	if (result != -ENOENT && result != -EPERM)
		read_black_boxes();
}

/* The tool reads the card. Where that is feared, it waits until someone else has, as a fence does.
 */
static bool may_touch(bdf_t device)
{
	const struct core *core = service_core();

	return pci_may_ask_card(core->config.poll_card) ||
	       core_card(core, device)->fence == FENCE_MADE_ONCE;
}

/* The tool asks every card. */
static bool any_is_resetting(const struct core *core)
{
	for (int i = 0; i < core->card_count; i++)
		if (core->cards[i]->place.vendor == AW_VENDOR_ASCEND &&
		    core_card_is_resetting(core->cards[i]))
			return true;
	return false;
}

static void save_if_wanted(UNUSED void *data)
{
	if (!core_acts(service_core()))
		wanted = BDF_NONE;
	if (wanted == BDF_NONE || pause_timer.active || !may_touch(wanted) ||
	    any_is_resetting(service_core()))
		return;
	(void)snprintf(name, sizeof(name), "%.19sZ", format_rfc3339(clock_wall_ms()).text);
	saving = wanted;
	began_ms = service_core()->now_ms;
	wanted = BDF_NONE;
	(void)helper_call(&helper, name, sizeof(name), DEADLINE_MS);
	timer_start(&pause_timer, PAUSE_MS, save_if_wanted, NULL);
}

/* A quarantined card failed in an earlier boot: this boot's log has nothing on it. */
static void on_event(const struct event *event)
{
	if (event->signature_id == SIGNATURE_QUARANTINE)
		quarantined = event->device;
}

static unsigned int chips_down(const struct card *card)
{
	unsigned int lost = 0;

	for (int i = 0; i < card->place.chip_count; i++)
		if (card->chips[i].lost || card->state >= AW_STATE_FAILED)
			lost |= 1U << i;
	return lost;
}

static void note_failure(const struct core *core, const struct card *card, unsigned int chips)
{
	struct failure *failure = &failures[core_card_index(core, card)];

	failure->at_ms = core->now_ms;
	failure->query = (struct black_box_query){
		.device = card->place.device,
		.failed_chips = chips,
		.from_ms = MAX(core->wall_ms - ENTRY_BEFORE_MS, failure->back_ms),
		.until_ms = core->wall_ms + ENTRY_AFTER_MS,
	};
	for (int i = 0; i < CHIPS_MAX; i++)
		failure->query.chips[i] =
			i < card->place.chip_count ? card->chips[i].ids.logged : -1;
	wanted = card->place.device;
}

/* Not in observe mode: the tool talks to the cards. */
static void on_card(const struct card *card)
{
	const struct core *core = service_core();
	struct failure *failure = &failures[core_card_index(core, card)];
	unsigned int down = chips_down(card);

	if (started && down & ~failure->chips && card->place.vendor == AW_VENDOR_ASCEND &&
	    core_acts(core) && !core_in_maintenance(core, card) && !card_is_assigned(card) &&
	    card->place.device != quarantined)
		note_failure(core, card, down);
	if (failure->chips && !down)
		failure->back_ms = core->wall_ms;
	failure->chips = down;
	if (card->place.device == quarantined && card->state >= AW_STATE_FAILED)
		quarantined = BDF_NONE;
}

/* At the tick, and not at once, so that containment does not wait for a fork. */
static void tick(void)
{
	save_if_wanted(NULL);
}

static void ready(void)
{
	started = true;
}

static struct helper helper = { "driver-log", save, NULL, saved };
static struct helper reader = { "black-box", read_reasons, take_reason, reasons_read };

const struct part private_log_part = {
	.ready = ready, .tick = tick, .event = on_event, .card = on_card
};
