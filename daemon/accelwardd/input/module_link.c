// SPDX-License-Identifier: GPL-2.0-only
/* Works with the kernel module, whenever it is there: its records in, our states and fences out. */

#include "accelwardd/input/input.h"
#include "base/file.h"
#include "base/loop.h"
#include "model/event.h"

#define RECORDS_PER_READ 32
#define READS_AT_START 1024

static struct watch watch;

/* An error, or NULL. The module of the last release may still be loaded, after an upgrade. */
static const char *request(const struct card *card, enum aw_operation operation,
			   enum aw_state state, unsigned int flags)
{
	int result = module_request(
		watch.fd, card->place.device, operation, state,
		module_link_has(AW_HOOK_REQUEST_FLAGS) ? flags : flags & AW_FLAG_OPERATOR);

	return result < 0 ? strerror(-result) : NULL;
}

struct fence_result module_link_fence(const struct card *card, const struct fence_order *order)
{
	bool stands = order->stands && !module_link_has(AW_HOOK_CARD_POLL);
	const char *refusal = request(
		card, order->latch == AW_STATE_OK ? AW_OP_FENCE : AW_OP_LATCH, order->latch,
		(order->any_mode ? AW_FLAG_OPERATOR : 0) |
			(order->answered ? AW_FLAG_ANSWERED : 0) | (stands ? AW_FLAG_STANDS : 0));

	return (struct fence_result){ refusal ? FENCE_FAILED : FENCE_NONE, refusal };
}

void module_link_unfence(const struct card *card, bool restore_dma)
{
	(void)request(card, restore_dma ? AW_OP_UNFENCE : AW_OP_RELEASE, AW_STATE_OK,
		      AW_FLAG_OPERATOR);
}

const char *module_link_clear(const struct card *card, bool force)
{
	return request(card, AW_OP_CLEAR, AW_STATE_OK,
		       AW_FLAG_OPERATOR | (force ? AW_FLAG_FORCE : 0));
}

/*
 * The module shows a removal or an unbind by itself. To publish that as recovering would stop it
 * from finding that the removal is a surprise.
 */
static void publish(const struct card *card)
{
	bool away = card->state == AW_STATE_GONE || card->state == AW_STATE_RECOVERING;
	enum aw_state state = core_card_is_resetting(card) ? AW_STATE_RECOVERING
			      : away			   ? AW_STATE_OK
							   : card->state;
	bool maintenance = module_link_has(AW_HOOK_MAINTENANCE) &&
			   core_has_window(service_core(), card->place.device);

	if (module_link_watches(card))
		(void)module_request(watch.fd, card->place.device, AW_OP_PUBLISH, state,
				     maintenance ? AW_FLAG_MAINTENANCE : 0);
}

static void take_card(const struct aw_card_info *theirs)
{
	struct core *core = service_core();
	struct card_place place = module_card_place(theirs);
	struct card *card = core_card(core, theirs->device);
	struct card_counters counters;

	if (!card || card->present != (bool)(theirs->flags & AW_CARD_PRESENT))
		card = inventory_refresh(place.device,
					 theirs->flags & AW_CARD_PRESENT || !card ? &place : NULL);
	if (!card)
		return;
	if (!module_link_watches(card)) {
		module_link.watched[core_card_index(core, card)] = true;
		publish(card);
	}
	counters = card->counters;
	/* What it has no hook for, the core counts from the kernel log. */
	if (module_link_has(AW_HOOK_AER)) {
		counters.aer_correctable = theirs->aer_correctable;
		counters.aer_nonfatal = theirs->aer_nonfatal;
		counters.aer_fatal = theirs->aer_fatal;
	}
	if (module_link_has(AW_HOOK_IOMMU))
		counters.iommu_faults = theirs->iommu_faults;
	core_card_counters(card, &counters);
	if (theirs->link.width > 0 && card->state <= AW_STATE_DEGRADED)
		core_card_link(core, card, link_from_abi(&theirs->link));
	core_card_answers(core, card, !(theirs->flags & AW_CARD_SILENT));
}

static enum fence fence_made(void)
{
	return module_link_has(AW_HOOK_CARD_POLL) ? FENCE_MADE : FENCE_MADE_ONCE;
}

/* For a latch or a fence whose record we never saw: an earlier daemon read it, or it was dropped.
 */
static void adopt(const struct aw_card_info *theirs)
{
	struct core *core = service_core();
	struct card *card = core_card(core, theirs->device);
	struct event event = event_new(EVENT_CARD_FAILED);
	enum fence fence = !(theirs->flags & AW_CARD_FENCED)   ? FENCE_NONE
			   : theirs->flags & AW_CARD_LINK_HELD ? FENCE_LINK_HELD
							       : fence_made();

	if (!card || (theirs->latch < AW_STATE_FAILED && fence == FENCE_NONE))
		return;
	event_set_cause(&event, theirs->cause);
	event.effect = theirs->latch == AW_STATE_LOST ? EFFECT_LOST : EFFECT_FAILED;
	event.origin = ORIGIN_MODULE;
	event.device = theirs->device;
	event.time_ms = (int64_t)(theirs->latch_ns / 1000000);
	event.wall_ms = core->wall_ms - (core->now_ms - event.time_ms);
	event.past = event.time_ms < service_started_ms();
	core_adopt(core, card, theirs->latch < AW_STATE_FAILED ? NULL : &event, fence);
}

static void each_card(void (*take)(const struct aw_card_info *theirs))
{
	struct aw_card_info theirs;

	for (unsigned int i = 0; module_card(watch.fd, i, &theirs) == 0; i++)
		take(&theirs);
}

static void take_fence(struct card *card, const struct aw_record *record)
{
	enum fence fence = record->status == AW_FENCE_UNREACHABLE ? FENCE_AWAITS_CARD
			   : record->status == AW_FENCE_LINK_HELD ? FENCE_LINK_HELD
			   : record->status == AW_FENCE_UNTOUCHED ? FENCE_UNTOUCHED
								  : fence_made();

	/* The module has seen the card go to a VM before we have. */
	if (record->status == AW_FENCE_OBSERVED && record->flags & AW_FLAG_OPERATOR)
		core_fence_result(
			service_core(), card,
			(struct fence_result){ FENCE_FAILED,
					       _("it belongs to a VM, and is only observed") });
	else if (record->status == AW_FENCE_OBSERVED || record->status == AW_FENCE_REAPPLIED)
		return;
	else if (record->flags & AW_FLAG_OPERATOR)
		core_operator_fenced(service_core(), card, fence);
	else
		core_fence_result(service_core(), card, (struct fence_result){ fence });
}

static void take_clear(struct card *card, enum aw_cause cause)
{
	bool silent = cause >= AW_CAUSE_LINK_DOWN && cause <= AW_CAUSE_SURPRISE_REMOVAL;

	core_clear_result(service_core(), card, silent ? NEED_POWER_CYCLE : NEED_NOTHING,
			  cause == AW_CAUSE_NONE ? NULL
			  : silent		 ? _("it does not answer on the bus")
						 : _("it is still in an error or a reset"));
}

static void take_record(const struct aw_record *record)
{
	struct card *card = core_card(service_core(), record->device);
	struct event event;
	bool is_fault = module_record_event(record, &event);

	event.past = event.time_ms < service_started_ms();
	if (record->lost > 0)
		events_lost(LOSS_RING, record->lost, event.past);
	if (record->type == AW_RECORD_LOG_LOST)
		events_lost(LOSS_MODULE_LOG, record->count, event.past);
	if (is_fault) {
		if (card)
			event.vendor = card->place.vendor;
		service_event(&event);
	} else if (card && record->type == AW_RECORD_FENCE) {
		take_fence(card, record);
	} else if (card && record->type == AW_RECORD_CLEAR) {
		take_clear(card, record->cause);
	}
}

static bool read_records(void)
{
	struct aw_record records[RECORDS_PER_READ];
	ssize_t size = read(watch.fd, records, sizeof(records));

	for (ssize_t i = 0; i < size / (ssize_t)sizeof(records[0]); i++) {
		if (!core_card(service_core(), records[i].device) &&
		    records[i].type == AW_RECORD_ADD)
			each_card(take_card);
		take_record(&records[i]);
	}
	return size > 0;
}

static void records_ready(UNUSED void *data)
{
	if (read_records())
		each_card(take_card);
}

static void configure(void)
{
	int result = watch.active ? module_configure(watch.fd, &service_core()->config) : 0;

	if (result < 0)
		service_log(PRIORITY_ERROR, "The module refused the settings: %s.",
			    strerror(-result));
	if (watch.active)
		(void)module_info(watch.fd, &module_link.info);
}

static void reload(void)
{
	const struct core *core = service_core();

	configure();
	for (int i = 0; i < core->card_count; i++)
		publish(core->cards[i]);
}

static void catch_up(void)
{
	each_card(take_card);
	for (int i = 0; i < READS_AT_START; i++) {
		if (!read_records()) {
			each_card(adopt);
			return;
		}
	}
}

static void attach(void)
{
	int fd = path_has_root() ? -ENOENT : module_open();

	module_link.error = fd < 0 ? fd : watch_start(&watch, fd, EPOLLIN, records_ready, NULL);
	if (module_link.error < 0) {
		if (fd >= 0)
			close(fd);
		return;
	}
	configure();
	catch_up();
	core_fences_lost(service_core());
	service_log(PRIORITY_INFO, "Working with the kernel module.");
}

static int start(void)
{
	attach();
	if (module_link.error < 0)
		service_log(PRIORITY_WARNING, "Working without the kernel module. accelwardctl "
					      "status says what that leaves out.");
	return 0;
}

static void tick(void)
{
	if (watch.active)
		catch_up();
	else
		attach();
}

/* At a stop too, since pstore may have come since the start, and a reboot may follow. */
const struct part module_part = {
	.start = start, .reload = reload, .tick = tick, .card = publish, .stop = configure
};
