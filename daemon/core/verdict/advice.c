// SPDX-License-Identifier: GPL-2.0-only
#include "core/verdict/verdict.h"

#include <accelward/proof.h>

#include "model/classify.h"
#include "vendor/traits.h"

static bool is_amdgpus(const struct event *event)
{
	return event->vendor == AW_VENDOR_UNKNOWN && event->signature_id == SIGNATURE_DCU_LINE;
}

static bool is_of_amdgpu(const struct incident *incident)
{
	return incident_vendor(incident) == AW_VENDOR_UNKNOWN &&
	       incident_first(incident, is_amdgpus);
}

static bool driver_recovers(const struct incident *incident)
{
	return aw_driver_recovers(incident_vendor(incident)) || is_of_amdgpu(incident);
}

static const char *const by_blame[] = {
	[BLAME_UNKNOWN] = _(
		"Look at the BMC's log for that moment (ipmitool sel elist), and run accelwardctl "
		"doctor on the host to see what else could be recorded next time."),
	[BLAME_LINK] =
		_("With the host off, reseat the card and its riser or cable, or try another "
		  "slot. lspci -vv shows each port's link and error bits."),
	[BLAME_THERMAL] =
		_("Check the airflow across the card: most have no fan of their own. Raise "
		  "the fan speed in the BMC, and lower the load until then."),
	[BLAME_POWER] = _("Check the card's power cable and the supplies' headroom, and look for a "
			  "power event in the BMC's log (ipmitool sel elist)."),
	[BLAME_HOST] =
		_("Read the kernel's trace of that moment (journalctl -k), and the BMC's log "
		  "(ipmitool sel elist)."),
};

static const char *const by_kind[EVENT_KIND_COUNT] = {
	[EVENT_IOMMU_FAULT] =
		_("The IOMMU blocked this access, so host memory is intact. Check that the driver "
		  "and the firmware match. Turning the IOMMU off would only hide the fault."),
	[EVENT_HOST_OOM] =
		_("It was the host's memory that ran out, not the card's. Give the job a "
		  "memory limit, or lower its swap space and number of workers."),
	[EVENT_MEMORY_LEAK] = _("Look for surviving workers of a job that ended, and restart their "
				"container. If there are none, only a reset frees the memory."),
	[EVENT_EVIDENCE_LOST] = _("Find what floods the kernel with journalctl -k. Until it stops, "
				  "counts may be too low and a short fault may go unreported."),
	[EVENT_ECC] =
		_("Watch the ECC counts in accelwardctl status. A card with uncorrected errors "
		  "needs a reset, and replacing if they return."),
};

static void advise(struct incident *incident, const char *text)
{
	if (text)
		notes_add(&incident->verdict, NOTE_ADVICE, "%s", text);
}

static bool is_lost(const struct event *event)
{
	return event->kind == EVENT_CARD_LOST || event->effect == EFFECT_SILENT;
}

static bool is_fatal(const struct event *event)
{
	return event->effect == EFFECT_FAILED || event->effect == EFFECT_CONTAINED ||
	       (event->kind == EVENT_AER && event->severity == SEVERITY_FATAL);
}

static bool has_own_advice(const struct incident *incident)
{
	for (size_t i = 0; i < incident->notes.count; i++)
		if (incident->notes.items[i].kind == NOTE_ADVICE)
			return true;
	return false;
}

static void advise_on_blame(struct incident *incident, const struct vendor_traits *traits)
{
	switch (incident->blame) {
	case BLAME_JOB:
		advise(incident, has_own_advice(incident) ? NULL : traits->advice_job);
		break;
	case BLAME_MEMORY:
		advise(incident, has_own_advice(incident) ? NULL : traits->advice_memory);
		break;
	case BLAME_CARD:
		if (incident->state < AW_STATE_RECOVERING)
			advise(incident,
			       _("If it happens again, move the jobs to another card, and "
				 "try a known good job on this one."));
		break;
	case BLAME_UNKNOWN:
		if (!has_own_advice(incident) ||
		    (incident->kind != EVENT_DEVICE_HANG && incident->kind != EVENT_DEVICE_ERROR))
			advise(incident, by_blame[BLAME_UNKNOWN]);
		break;
	default:
		advise(incident, by_blame[incident->blame]);
	}
}

static bool is_gone(const struct incident *incident)
{
	if (!incident->card)
		return incident_first(incident, is_lost);
	return (incident->state == AW_STATE_LOST || incident->lost_chips) &&
	       !incident->answers_again;
}

static bool is_down(const struct incident *incident)
{
	return incident->card && (incident->state >= AW_STATE_FAILED || incident->lost_chips);
}

static bool is_stuck_for_good(const struct incident *incident)
{
	const struct stall *stall = incident_stall(incident);

	return incident->life_fails ||
	       (incident_is_stalled(incident) && stall->seen_ms - stall->since_ms >= STALL_LONG_MS);
}

/* A saved log may name only the card's port, or no address at all. */
static void advise_reset(struct incident *incident, const struct vendor_traits *traits)
{
	bool named = incident->card ||
		     (incident->device != BDF_NONE && !event_names_a_port(&incident->events[0]));

	if (!traits->advice_reset)
		advise(incident, traits->advice_failed);
	else if (named)
		notes_add(&incident->verdict, NOTE_ADVICE,
			  _("%s With its jobs gone, reset it: accelwardctl reset %s. %s"),
			  traits->advice_failed, format_bdf(incident->device).text,
			  traits->advice_reset);
	else
		notes_add(&incident->verdict, NOTE_ADVICE,
			  _("%s With its jobs gone, reset it: accelwardctl reset with the card's "
			    "address. %s"),
			  traits->advice_failed, traits->advice_reset);
}

/* Just one way back is named, so that no step undoes another. */
static void advise_on_state(struct incident *incident, const struct vendor_traits *traits)
{
	if (incident->unkillable)
		notes_add(
			&incident->verdict, NOTE_ADVICE,
			_("Pid %d outlives SIGKILL, so it is stuck in the kernel. Do not unbind or "
			  "reset the card under it."),
			incident->unkillable);
	if (is_gone(incident) || (is_down(incident) && incident->needs_power_cycle))
		advise(incident, traits->advice_lost);
	else if (incident->life_fails)
		advise(incident,
		       _("Logins and new jobs hang on this host until it is reset. Send its "
			 "work elsewhere. If accelward does not reset it, do so through the "
			 "BMC. Then run accelwardctl postmortem."));
	else if (is_stuck_for_good(incident))
		advise(incident,
		       _("A CPU that stays stuck needs a reboot of the host. Move its jobs "
			 "away and reboot it, through the BMC if no login works."));
	else if (incident->unkillable)
		advise(incident, _("Move the host's other jobs away, and plan a reboot."));
	else if (incident->card && incident->state == AW_STATE_RECOVERING)
		advise(incident,
		       _("Wait for the driver. The card becomes degraded if it comes back, "
			 "and failed if it does not."));
	else if (incident->answers_again)
		notes_add(&incident->verdict, NOTE_ADVICE,
			  _("The card answers again, and may have lost its state. With its jobs "
			    "gone, reset it: accelwardctl reset %s"),
			  format_bdf(incident->device).text);
	else if (incident->card ? incident->state == AW_STATE_FAILED
				: incident_first(incident, is_fatal) && !driver_recovers(incident))
		advise_reset(incident, traits);
}

static void advise_to_clear(struct incident *incident)
{
	if (is_down(incident) && !incident->unkillable && !is_stuck_for_good(incident))
		notes_add(&incident->verdict, NOTE_ADVICE,
			  _("If it works again without a reboot, put it back in service: "
			    "accelwardctl clear %s"),
			  format_bdf(incident->device).text);
}

/* A saved log of amdgpu does not say whose card it is, but it does name the driver. */
static struct vendor_traits traits_for(const struct incident *incident)
{
	struct vendor_traits traits = *vendor_traits(incident_vendor(incident));

	if (!is_of_amdgpu(incident))
		return traits;
	traits.advice_lost = _(
		"The amdgpu driver, which serves AMD GPUs and older Hygon DCUs, has lost the card. "
		"Power cycle the host, and check the card's airflow, power and seating.");
	return traits;
}

static bool has_stuck_job(const struct incident *incident)
{
	const struct holder *culprit = incident_culprit(incident);

	return event_is_stuck_job(&incident->events[0]) && incident->card && culprit &&
	       !culprit->exited && incident->state < AW_STATE_RECOVERING;
}

static void advise_on_stuck_job(struct incident *incident)
{
	if (incident->hang_signs & HANG_RANK_FAILED)
		advise(incident, _("Restart the whole job, once the card that failed is back."));
	else
		notes_add(&incident->verdict, NOTE_ADVICE,
			  incident->blame == BLAME_CARD
				  ? _("If the job does not answer, take the card out of service "
				      "and end its jobs: accelwardctl fail %s")
				  : _("If the job does not answer, restart it. If it will not end, "
				      "or the next job hangs on this card too, take the card out "
				      "of service and end its jobs: accelwardctl fail %s"),
			  format_bdf(incident->device).text);
}

static void advise_on_cause(struct incident *incident, const struct vendor_traits *traits)
{
	if (has_stuck_job(incident))
		advise_on_stuck_job(incident);
	else if (by_kind[incident->kind])
		advise(incident, by_kind[incident->kind]);
	else
		advise_on_blame(incident, traits);
}

static void advise_on_jobs(struct incident *incident)
{
	if (!incident->card && incident->kind == EVENT_DEVICE_HANG &&
	    incident_first(incident, is_amdgpus))
		advise(incident,
		       _("The amdgpu driver's reset ends every job on the card: start them again. "
			 "If "
			 "the same job hangs another card too, the fault is the job's. If no line "
			 "says that the reset succeeded, power cycle the host."));
	if (incident->survivor_count > 0 &&
	    !incident_action(incident, ACTION_SIGTERM, BDF_NONE, incident->survivors[0].pid))
		advise(incident,
		       _("The job's other ranks will wait for the one it lost, and keep their "
			 "cards. "
			 "Restart the whole job; end_job under [policy] does the ending for you."));
}

/*
 * In the order to take them: save what a reboot erases, see to the jobs, remove the cause, bring
 * the card back, and report. A link is reseated with the host off, so that comes after the way
 * back.
 */
void advice_notes(struct incident *incident)
{
	const struct vendor_traits own = traits_for(incident), *traits = &own;
	bool of_a_fault = event_family(&incident->events[0]) != FAMILY_NOTICE;
	bool needs_host_off = incident->blame == BLAME_LINK && !by_kind[incident->kind];

	if (incident->kind == EVENT_REPAIR || incident->kind == EVENT_FENCED_CARD_USED ||
	    incident->kind == EVENT_OPERATOR || event_is_about_the_watch(&incident->events[0]))
		return;
	if (incident->kind == EVENT_CARD_REMOVED) {
		advise(incident,
		       _("Nothing, if this was meant. The card is watched again when it returns."));
		return;
	}
	if (of_a_fault && is_gone(incident))
		advise(incident, traits->advice_save);
	advise_on_jobs(incident);
	advise_on_mcu_code(incident);
	if (!needs_host_off && !(incident->blame == BLAME_CARD && is_stuck_for_good(incident)))
		advise_on_cause(incident, traits);
	if (of_a_fault)
		advise_on_state(incident, traits);
	if (needs_host_off)
		advise_on_cause(incident, traits);
	if (of_a_fault)
		advise_to_clear(incident);
	if (incident->card &&
	    (incident->blame == BLAME_CARD || incident_first(incident, event_is_card_failure)))
		advise(incident, traits->advice_ticket);
}
