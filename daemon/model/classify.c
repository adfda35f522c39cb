// SPDX-License-Identifier: GPL-2.0-only
#include "model/classify.h"

#include "model/fault_codes/mcu.h"

enum family event_family(const struct event *event)
{
	switch (event->kind) {
	case EVENT_VM_FAULT:
	case EVENT_DEVICE_OOM:
		return FAMILY_JOB;
	case EVENT_DEVICE_HANG:
	case EVENT_DEVICE_ERROR:
		return event->points_at == BLAME_JOB || event->origin == ORIGIN_JOB
			       ? FAMILY_JOB
			       : FAMILY_HARDWARE;
	case EVENT_HOST_LOCKUP:
	case EVENT_HOST_PANIC:
	case EVENT_HOST_OOM:
	case EVENT_UNCLEAN_BOOT:
		return FAMILY_HOST;
	case EVENT_OVERHEAT:
	case EVENT_LINK_DEGRADED:
	case EVENT_ECC:
		return event->origin == ORIGIN_DAEMON ? FAMILY_NOTICE : FAMILY_HARDWARE;
	case EVENT_OPERATOR:
	case EVENT_MEMORY_GROWTH:
	case EVENT_MEMORY_LEAK:
	case EVENT_FANS_UNCHANGED:
	case EVENT_DAEMON_CRASH:
	case EVENT_CARD_MISSING:
	case EVENT_CARD_SWAPPED:
	case EVENT_DRILL:
	case EVENT_REPAIR:
	case EVENT_FENCED_CARD_USED:
	case EVENT_EVIDENCE_LOST:
	case EVENT_COVERAGE_LOST:
	case EVENT_BAD_CONFIG:
	case EVENT_SOAK:
	case EVENT_NO_FREE_CARD:
		return FAMILY_NOTICE;
	case EVENT_NOTE:
		return FAMILY_NOTE;
	default:
		return FAMILY_HARDWARE;
	}
}

bool event_names_a_port(const struct event *event)
{
	bool on_root_bus = (event->device >> 8 & 0xff) == 0;

	return event->vendor == AW_VENDOR_UNKNOWN && event->device != BDF_NONE &&
	       (event->kind == EVENT_LINK_DOWN ||
		(event->kind == EVENT_AER &&
		 (on_root_bus || event->aer_status & AER_SURPRISE_DOWN)));
}

bool event_is_of_the_host(const struct event *event)
{
	return event_family(event) == FAMILY_HOST;
}

bool event_is_dropout(const struct event *event)
{
	return event->kind == EVENT_CARD_LOST || event->kind == EVENT_LINK_DOWN;
}

bool event_is_card_failure(const struct event *event)
{
	if (event_family(event) != FAMILY_HARDWARE || event->effect == EFFECT_ALL_CLEAR)
		return false;
	return event_is_dropout(event) || event->kind == EVENT_CARD_FAILED ||
	       event->kind == EVENT_DEVICE_HANG || event->severity == SEVERITY_FATAL ||
	       event->effect == EFFECT_RESET_BEGAN || event->effect >= EFFECT_FAILED;
}

bool event_was_missed(const struct event *event)
{
	return event->past && event->origin != ORIGIN_SAVED_LOG && event_is_card_failure(event);
}

bool event_is_about_the_watch(const struct event *event)
{
	return event->kind == EVENT_COVERAGE_LOST || event->kind == EVENT_BAD_CONFIG;
}

bool event_is_at_heat_limit(const struct event *event)
{
	return event->signature_id == SIGNATURE_HEAT_LIMIT;
}

bool event_is_failed_life(const struct event *event)
{
	return event->signature_id == SIGNATURE_LIFE_FAILING ||
	       event->signature_id == SIGNATURE_DEAD_HOST;
}

bool event_is_stuck_job(const struct event *event)
{
	return event->kind == EVENT_DEVICE_HANG && event->origin == ORIGIN_JOB &&
	       event->effect != EFFECT_ALL_CLEAR;
}

bool event_is_stuck_server(const struct event *event)
{
	return event->signature_id == SIGNATURE_SERVER_PROBE;
}

bool event_is_asleep_in_driver(const struct event *event)
{
	return event->lockup == LOCKUP_HUNG_TASK && event->in_driver;
}

bool event_is_mcu_code(const struct event *event)
{
	return mcu_code_of(event) != 0;
}

bool event_is_black_box_reason(const struct event *event)
{
	return event->signature_id == SIGNATURE_BLACK_BOX && event->origin != ORIGIN_JOB;
}

int black_box_weight(const struct event *event)
{
	static const int weights[BLAME_HOST + 1] = {
		[BLAME_MEMORY] = 1, [BLAME_CARD] = 2, [BLAME_POWER] = 3, [BLAME_THERMAL] = 4
	};

	return event_is_black_box_reason(event) ? weights[event->points_at] : 0;
}

bool event_is_of_warning(const struct event *first, const struct event *event)
{
	if (event_is_at_heat_limit(event))
		return first->kind == event->kind && first->origin == event->origin &&
		       first->device == event->device;
	return event_repeats(first, event);
}

bool event_is_uncorrectable(const struct event *event)
{
	return event_family(event) == FAMILY_HARDWARE && event->severity >= SEVERITY_NONFATAL;
}

const struct event *incident_first(const struct incident *incident,
				   bool (*test)(const struct event *event))
{
	for (int i = 0; i < incident->event_count; i++)
		if (test(&incident->events[i]))
			return &incident->events[i];
	return NULL;
}

static enum priority event_priority(const struct event *event)
{
	if (event->kind == EVENT_HOST_PANIC || event->kind == EVENT_HOST_LOCKUP)
		return event->lockup == LOCKUP_HUNG_TASK ? PRIORITY_ERROR : PRIORITY_CRITICAL;
	if (event->kind == EVENT_CARD_REMOVED || event->kind == EVENT_NOTE ||
	    event->effect == EFFECT_ALL_CLEAR)
		return PRIORITY_INFO;
	if (event->kind == EVENT_REPAIR)
		return event->effect == EFFECT_RESET_DONE ? PRIORITY_NOTICE
		       : event->effect == EFFECT_NONE	  ? PRIORITY_ERROR
							  : PRIORITY_CRITICAL;
	if (event->kind == EVENT_DEVICE_RESET && event->effect != EFFECT_RESET_FAILED)
		return PRIORITY_NOTICE;
	if (event_is_card_failure(event) || event_family(event) == FAMILY_JOB ||
	    event->kind == EVENT_HOST_OOM || event->kind == EVENT_OPERATOR ||
	    event_is_about_the_watch(event) || event_is_at_heat_limit(event))
		return PRIORITY_ERROR;
	return PRIORITY_WARNING;
}

static bool is_loss(const struct event *event)
{
	return event->kind == EVENT_CARD_LOST || event->effect == EFFECT_FAILED;
}

enum priority incident_priority(const struct incident *incident)
{
	enum priority priority = PRIORITY_INFO;

	for (int i = 0; i < incident->event_count; i++)
		priority = MIN(priority, event_priority(&incident->events[i]));
	if (incident->in_maintenance || incident->kind == EVENT_REPAIR)
		return incident->over		  ? PRIORITY_INFO
		       : incident->in_maintenance ? MAX(priority, PRIORITY_NOTICE)
						  : priority;
	if (incident_first(incident, event_is_card_failure) &&
	    (incident->card ? incident->state >= AW_STATE_FAILED || incident->lost_chips
			    : incident_first(incident, is_loss) != NULL))
		return PRIORITY_CRITICAL;
	if (incident->card && incident->state == AW_STATE_DEGRADED)
		priority = MIN(priority, PRIORITY_WARNING);
	return incident->over ? PRIORITY_INFO : priority;
}
