// SPDX-License-Identifier: GPL-2.0-only
#include "core/verdict/verdict.h"

#include "model/classify.h"

/* DLP, SDES, FCP and ECRC: damage on the wire, whoever reports it. */
#define AER_LINK_ERRORS (1U << 4 | 1U << 5 | 1U << 13 | 1U << 19)
#define EVENTS_CITED 6

#define EVIDENCE(...) notes_add(&incident->verdict, NOTE_EVIDENCE, __VA_ARGS__)

static void set_blame(struct incident *incident, enum blame blame, bool suspected)
{
	incident->blame = blame;
	incident->suspected = suspected && blame != BLAME_UNKNOWN;
}

static void blame_aer(struct incident *incident, const struct event *event)
{
	bool from_card = incident->card ? incident_has_card(incident, event->device)
					: event->vendor != AW_VENDOR_UNKNOWN;

	if (event->severity == SEVERITY_CORRECTABLE || event->aer_status & AER_LINK_ERRORS) {
		set_blame(incident, BLAME_LINK, false);
		EVIDENCE(_("Errors of this kind arise on the link itself."));
	} else if (event->aer_status == AER_UNSUPPORTED_REQUEST) {
		EVIDENCE(_("An Unsupported Request alone is often harmless: software asked for "
			   "something that the device lacks."));
	} else if (from_card) {
		set_blame(incident, BLAME_CARD, false);
		EVIDENCE(_("The card itself reported the error."));
	} else if (incident->card) {
		set_blame(incident, BLAME_LINK, true);
		EVIDENCE(_("A port above the card reported the error, so either end may be at "
			   "fault."));
	}
}

static bool is_in_driver(const struct event *event)
{
	return event->in_driver;
}

/* The module can only search the stack of a CPU that takes no interrupts. */
static bool is_seen_in_driver(const struct event *event)
{
	return event->in_driver && !event_is_failed_life(event);
}

/* The job's word, and what the host has seen. None of it is proof. */
static void blame_stuck_job(struct incident *incident, const struct event *first)
{
	unsigned int signs = incident->hang_signs;

	if (signs & HANG_RANK_FAILED)
		EVIDENCE(_("The job has lost a rank on a card that failed, and waits for it."));
	if (signs & HANG_HOLDER_BLOCKED)
		EVIDENCE(_("A holder of this card is blocked inside its driver."));
	if (signs & HANG_VENDOR_SILENT)
		EVIDENCE(_("Calls to the vendor's driver or library hang or fail for this card."));
	if (signs & ~HANG_CARD_ANSWERS || first->points_at == BLAME_CARD) {
		set_blame(incident, BLAME_CARD, true);
	} else if (signs) {
		set_blame(incident, first->points_at, true);
		EVIDENCE(_("The card has answered its vendor's software since, and shows no "
			   "fault.%s"),
			 first->points_at == BLAME_JOB
				 ? ""
				 : _(" A card can do that while a task hangs on it, so the card "
				     "and the server are both possible."));
	}
}

/* An error or a hang that changes nothing for the card can come from the job or from the card. */
static bool leaves_doubt(const struct event *event)
{
	if (event->kind == EVENT_DEVICE_ERROR || event->kind == EVENT_DEVICE_HANG)
		return event->effect == EFFECT_NONE && event->points_at != BLAME_HOST;
	return event->kind == EVENT_LINK_DOWN;
}

static void blame_first_cause(struct incident *incident)
{
	static const enum blame by_kind[EVENT_KIND_COUNT] = {
		[EVENT_LINK_DOWN] = BLAME_LINK,	    [EVENT_LINK_DEGRADED] = BLAME_LINK,
		[EVENT_DEVICE_OOM] = BLAME_MEMORY,  [EVENT_MEMORY_GROWTH] = BLAME_MEMORY,
		[EVENT_MEMORY_LEAK] = BLAME_MEMORY, [EVENT_HOST_LOCKUP] = BLAME_HOST,
		[EVENT_HOST_OOM] = BLAME_HOST,	    [EVENT_OVERHEAT] = BLAME_THERMAL,
		[EVENT_ECC] = BLAME_CARD,	    [EVENT_FANS_UNCHANGED] = BLAME_THERMAL,
	};
	const struct event *first = &incident->events[0];

	set_blame(incident, BLAME_UNKNOWN, false);
	if (first->kind == EVENT_AER) {
		blame_aer(incident, first);
	} else if (first->kind == EVENT_IOMMU_FAULT) {
		if (incident_vendor(incident) != AW_VENDOR_UNKNOWN)
			set_blame(incident, BLAME_CARD, first->guess);
	} else if (event_is_of_the_host(first) && incident_first(incident, is_in_driver)) {
		set_blame(incident, BLAME_CARD, true);
		EVIDENCE("%s", incident_first(incident, is_seen_in_driver)
				       ? _("The stuck task is inside the card's driver.")
				       : _("The stuck task seems to be inside the card's driver."));
	} else if (event_is_stuck_job(first) && incident->card) {
		blame_stuck_job(incident, first);
	} else if (first->signature_id == SIGNATURE_FAILED_BY_OPERATOR) {
		set_blame(incident, BLAME_CARD, true);
	} else if (first->kind == EVENT_VM_FAULT) {
		/* A bad card or driver gives the same report. */
		set_blame(incident, first->points_at ?: BLAME_JOB, true);
	} else if (first->kind == EVENT_DEVICE_OOM || first->points_at == BLAME_UNKNOWN) {
		set_blame(incident, by_kind[first->kind], first->kind == EVENT_LINK_DOWN);
	} else {
		set_blame(incident, first->points_at,
			  leaves_doubt(first) || event_is_mcu_code(first));
	}
}

/* A later line can name the cause that the first did not: "ejected for heat" after a link down. */
static void blame_later_events(struct incident *incident)
{
	for (int i = 1; i < incident->event_count; i++) {
		const struct event *event = &incident->events[i];
		bool names_cause =
			event->points_at == BLAME_THERMAL || event->points_at == BLAME_POWER;
		bool fills_in = incident->blame == BLAME_UNKNOWN &&
				event->points_at != BLAME_UNKNOWN && event->kind != EVENT_AER &&
				event_family(event) == event_family(&incident->events[0]) &&
				incident_vendor(incident) != AW_VENDOR_UNKNOWN;

		/* An MCU's code is only a suspicion, so it yields to a named cause. */
		if (event_is_mcu_code(event) &&
		    (incident->blame == BLAME_THERMAL || incident->blame == BLAME_POWER))
			continue;
		if (event->origin != ORIGIN_JOB && (names_cause || fills_in))
			set_blame(incident, event->points_at,
				  !names_cause || event_is_mcu_code(event));
	}
}

static void weigh_job_history(struct incident *incident, const struct recent_faults *recent_faults)
{
	struct recent_fault fault = recent_fault_of(incident);
	int cards = recent_faults_cards_of_job(recent_faults, &fault);
	int jobs = recent_faults_unrelated_jobs(recent_faults, &fault);
	struct strbuf window = format_duration(recent_faults->window_ms);

	if (cards > 1) {
		/* A fault on no known card may have been on that one other card. */
		set_blame(incident, BLAME_JOB, fault.device == BDF_NONE && cards == 2);
		EVIDENCE(_("This job, or one like it, faulted on %d cards within %s: the fault "
			   "follows the job."),
			 cards, window.text);
	} else if (jobs >= recent_faults->unrelated_limit) {
		set_blame(incident, BLAME_CARD, true);
		EVIDENCE(_("%d unrelated jobs faulted on this card, and on no other, within %s."),
			 jobs, window.text);
	} else if (incident->card && !incident_first(incident, event_is_card_failure)) {
		notes_add(&incident->verdict, NOTE_RULED_OUT,
			  _("The card: no sign. No bus or IOMMU error was seen with the fault."));
	}
}

static void weigh_history(struct incident *incident, const struct recent_faults *recent_faults)
{
	struct recent_fault fault = recent_fault_of(incident);
	int failures = recent_faults_failures(recent_faults, &fault);

	if (incident->kind == EVENT_VM_FAULT && incident->blame == BLAME_JOB)
		weigh_job_history(incident, recent_faults);
	if (fault.failed && failures > 1)
		EVIDENCE(_("This card failed %d times within %s."), failures,
			 format_duration(recent_faults->window_ms).text);
}

/* A trend makes a suspect of what stopped a card, never a proven cause. */
static void weigh_background(struct incident *incident, enum blame suspect)
{
	bool of_a_job = incident->kind == EVENT_VM_FAULT && incident->blame == BLAME_JOB;
	bool open = incident->blame == BLAME_UNKNOWN || (incident->suspected && !of_a_job);

	if (suspect == BLAME_UNKNOWN || !incident_first(incident, event_is_card_failure) ||
	    incident->shared_port)
		return;
	if (open || (incident->blame == BLAME_CARD && suspect != BLAME_LINK))
		set_blame(incident, suspect, true);
}

static void cite_events(struct incident *incident)
{
	for (int i = 0; i < incident->event_count && i < EVENTS_CITED; i++) {
		const struct event *event = &incident->events[i];
		char text[512];

		event_phrase(event, text, sizeof(text));
		message_capitalise(text);
		if (event->text[0] && event->kind == EVENT_CARD_LOST &&
		    (event->origin == ORIGIN_MODULE || event->origin == ORIGIN_DAEMON))
			STR_ADD(text, _(": ") "%s", event->text);
		if (event->device != BDF_NONE &&
		    (event->device != incident->device || incident->card_count > 1))
			STR_ADD(text, _(", from %s"), format_bdf(event->device).text);
		if (event->count > 1)
			STR_ADD(text, _(", %llu times"), (unsigned long long)event->count);
		if (event->line > 0)
			STR_ADD(text, _(" (line %llu)"), (unsigned long long)event->line);
		EVIDENCE("%s" _("."), text);
	}
}

void verdict_make(struct incident *incident, const struct recent_faults *recent_faults)
{
	enum blame suspect = BLAME_UNKNOWN;

	notes_clear(&incident->verdict);
	cite_events(incident);
	blame_first_cause(incident);
	blame_later_events(incident);
	if (incident->shared_port) {
		set_blame(incident, BLAME_LINK, false);
		EVIDENCE(_("All %d cards under port %s failed together."), incident->card_count,
			 format_bdf(incident->shared_port_device).text);
	}
	if (recent_faults)
		weigh_history(incident, recent_faults);
	if (incident->card && event_family(&incident->events[0]) != FAMILY_NOTICE &&
	    incident->kind != EVENT_CARD_REMOVED)
		suspect = bmc_suspect(incident, trend_notes(incident));
	weigh_background(incident, suspect);
	weigh_black_box(incident, suspect);
	notes_add_all(&incident->verdict, &incident->notes);
	bmc_notes(incident);
	advice_notes(incident);
	incident->priority = incident_priority(incident);
	if (recent_faults)
		card_past_notes(incident, recent_faults->records);
	summary_make(incident);
}
