// SPDX-License-Identifier: GPL-2.0-only
/* Works with the kernel module, whenever it is there: its records in, our states and fences out. */
#include <errno.h>

#include "base/file.h"
#include "base/loop.h"
#include "model/cause.h"
#include "service/evidence.h"
#include "service/service.h"
#include "source/module.h"

#define RECORDS_PER_READ 32
#define READS_AT_START 1024

static struct watch watch;
static struct aw_info info;
static int error = -ENOENT;
static bool watched[CARDS_MAX];

int module_link_error(void)
{
	return error;
}

bool module_link_has(unsigned int hook)
{
	return watch.active && info.hooks & hook;
}

bool module_link_watches(const struct card *card)
{
	return watch.active && watched[core_card_index(service_core(), card)];
}

int module_link_request(const struct card *card, enum aw_operation operation)
{
	return module_request(watch.fd, card->place.device, operation, AW_STATE_OK,
			      AW_FLAG_OPERATOR);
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

	if (module_link_watches(card))
		(void)module_request(watch.fd, card->place.device, AW_OP_PUBLISH, state, 0);
}

static void take_card(const struct aw_card_info *theirs)
{
	struct core *core = service_core();
	struct card_place place = module_card_place(theirs);
	struct card *card = core_card(core, theirs->device);

	if (!card || card->present != (bool)(theirs->flags & AW_CARD_PRESENT))
		card = inventory_refresh(place.device,
					 theirs->flags & AW_CARD_PRESENT || !card ? &place : NULL);
	if (!card)
		return;
	if (!module_link_watches(card)) {
		watched[core_card_index(core, card)] = true;
		publish(card);
	}
	/* What it has no hook for, the core counts from the kernel log. */
	if (module_link_has(AW_HOOK_AER)) {
		card->counters.aer_correctable = theirs->aer_correctable;
		card->counters.aer_nonfatal = theirs->aer_nonfatal;
		card->counters.aer_fatal = theirs->aer_fatal;
	}
	if (module_link_has(AW_HOOK_IOMMU))
		card->counters.iommu_faults = theirs->iommu_faults;
	core_card_answers(core, card, !(theirs->flags & AW_CARD_SILENT));
}

/* For a latch whose record we never saw: an earlier daemon read it, or the ring dropped it. */
static void adopt(const struct aw_card_info *theirs)
{
	struct core *core = service_core();
	struct card *card = core_card(core, theirs->device);
	struct event event = event_new(EVENT_CARD_FAILED);

	if (!card)
		return;
	card->fenced = card->fenced || theirs->flags & AW_CARD_FENCED;
	if (theirs->latch < AW_STATE_FAILED || theirs->latch <= card->state)
		return;
	event_set_cause(&event, theirs->cause);
	event.effect = theirs->latch == AW_STATE_LOST ? EFFECT_LOST : EFFECT_FAILED;
	event.origin = ORIGIN_MODULE;
	event.device = theirs->device;
	event.time_ms = (int64_t)(theirs->latch_ns / 1000000);
	event.wall_ms = core->wall_ms - (core->now_ms - event.time_ms);
	event.past = event.time_ms < service_started_ms();
	core_adopt(core, card, &event);
}

static void each_card(void (*take)(const struct aw_card_info *theirs))
{
	struct aw_card_info theirs;

	for (unsigned int i = 0; module_card(watch.fd, i, &theirs) == 0; i++)
		take(&theirs);
}

static void take_fence(struct card *card, const struct aw_record *record, bool past)
{
	bool observed = record->status == AW_FENCE_OBSERVED,
	     reachable = record->status != AW_FENCE_UNREACHABLE;

	if (record->status == AW_FENCE_REAPPLIED)
		return;
	if (!(record->flags & AW_FLAG_OPERATOR))
		core_fence_result(service_core(), card, observed ? RESULT_OBSERVED : RESULT_DONE,
				  observed || reachable ? "" : FENCE_AWAITS_CARD);
	else if (observed)
		operator_refused(card, "it belongs to a VM, and is only observed");
	else
		operator_fenced(card, reachable, past);
}

static void take_record(const struct aw_record *record)
{
	struct card *card = core_card(service_core(), record->device);
	struct event event;
	bool is_fault = module_record_event(record, &event);

	event.past = event.time_ms < service_started_ms();
	if (record->lost > 0)
		evidence_lost(LOSS_RING, record->lost, event.past);
	if (record->type == AW_RECORD_LOG_LOST)
		evidence_lost(LOSS_MODULE_LOG, record->count, event.past);
	if (is_fault) {
		if (card)
			event.vendor = card->place.vendor;
		service_event(&event);
	} else if (card && record->type == AW_RECORD_FENCE) {
		take_fence(card, record, event.past);
	} else if (card && record->type == AW_RECORD_CLEAR) {
		operator_cleared(card, record->cause, event.past);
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
		(void)module_info(watch.fd, &info);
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

/* Our latches and an operator's fences, which a module that has just been loaded lacks. */
static void reapply(const struct aw_card_info *theirs)
{
	const struct card *card = core_card(service_core(), theirs->device);

	/* A reset needs DMA, and fences the card again if it fails. */
	if (!card || recovery_is_resetting(&card->recovery))
		return;
	if (card->state >= AW_STATE_FAILED && card->state > theirs->latch &&
	    module_request(watch.fd, theirs->device, AW_OP_LATCH, card->state, 0) == 0 &&
	    core_acts(service_core()))
		return;
	if (card->fenced && !(theirs->flags & AW_CARD_FENCED))
		(void)module_link_request(card, AW_OP_FENCE);
}

static void attach(void)
{
	int fd = path_has_root() ? -ENOENT : module_open();

	error = fd < 0 ? fd : watch_start(&watch, fd, EPOLLIN, records_ready, NULL);
	if (error < 0) {
		if (fd >= 0)
			close(fd);
		return;
	}
	configure();
	catch_up();
	each_card(reapply);
	service_log(PRIORITY_INFO, "Working with the kernel module.");
}

static int start(void)
{
	attach();
	if (error < 0)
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

static void fence(const struct decision *decision)
{
	int result;

	if (decision->kind != DECISION_FENCE || !module_link_watches(decision->card))
		return;
	result = module_request(watch.fd, decision->card->place.device, AW_OP_LATCH,
				decision->latch, 0);
	if (result < 0)
		core_fence_result(service_core(), (struct card *)decision->card, RESULT_FAILED,
				  strerror(-result));
}

const struct part module_part = {
	.start = start, .reload = configure, .tick = tick, .card = publish, .decision = fence
};
