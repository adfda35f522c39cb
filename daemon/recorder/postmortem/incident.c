// SPDX-License-Identifier: GPL-2.0-only
/* Puts a post-mortem into words. */
#include "base/clock.h"
#include "model/series.h"
#include "recorder/postmortem/postmortem.h"
#include "vendor/traits.h"

#define LAG_WORTH_TELLING_MS SECOND_MS

struct telling {
	const struct recording *recording;
	const struct postmortem *postmortem;
	struct incident *incident;
	const struct recording_card *card; /* the one that the incident is about, or NULL */
	const struct event *stuck;	   /* names what was stuck at the end; or NULL */
};

#define NOTE(telling, kind, ...) notes_add(&(telling)->incident->verdict, kind, __VA_ARGS__)

static void tell_ending(const struct telling *telling)
{
	static const char *const phrases[ENDING_COUNT] = {
		[ENDING_CLEAN] = _(
			"accelward was stopped in good order, with no sign of a crash afterwards"),
		[ENDING_DAEMON_CRASH] =
			_("accelwardd crashed or was killed, and the host stayed up"),
		[ENDING_WATCHDOG] = _("the host hung and its watchdog reset it"),
		[ENDING_PANIC] = _("the host went down in a panic"),
		[ENDING_POWER_LOSS] = _("the host lost power"),
		[ENDING_UNEXPLAINED] = _("the host reset or lost power, and no witness says why"),
		[ENDING_OPEN] =
			_("the record stops with no shutdown: the host went down, or it was "
			  "still running"),
		[ENDING_FORCED_REBOOT] = _("the host was shutting down; a card held that up, and "
					   "accelward forced the reboot"),
		[ENDING_UNCONFIRMED] = _("the host was shutting down; it is not known whether that "
					 "finished, or accelward had to force it"),
	};
	const struct recording *recording = telling->recording;
	struct incident *incident = telling->incident;
	enum ending ending = telling->postmortem->ending;
	const struct event *panic = ending == ENDING_PANIC ? postmortem_panic(recording) : NULL;
	bool later = ending_is_unclean(ending) && !telling->postmortem->covers_end;
	const char *phrase =
		telling->postmortem->dead_host
			? _("the host had failed its test of life, and accelward had it reset")
			: phrases[ending];
	struct event event = event_new(incident->kind);

	STR_ADD(incident->summary, later ? _("Some time after %.19sZ %s") : _("At %.19sZ %s"),
		format_rfc3339(recording->last_wall_ms).text, phrase);
	if (panic && panic->meaning[0])
		STR_ADD(incident->summary, _(" (%s)"), panic->meaning);
	STR_ADD(incident->summary, _("."));
	event.origin = ORIGIN_DAEMON;
	event.past = true;
	event.time_ms = recording->last_ms;
	event.wall_ms = recording->last_wall_ms;
	event_sign(&event, ending_name(ending));
	STR_SET(event.meaning, phrase);
	if (ending == ENDING_CLEAN && telling->card) {
		event.device = telling->card->card.place.device;
		STR_SET(event.meaning, _("did not come back after the reboot"));
	}
	incident_add_event(incident, panic ?: &event);
	incident->wall_ms = recording->last_wall_ms;
}

void advise_on_missing_card(struct notes *notes, bdf_t device)
{
	notes_add(notes, NOTE_ADVICE,
		  _("If the missing card was taken out on purpose, run accelwardctl forget %s."),
		  format_bdf(device).text);
	notes_add(
		notes, NOTE_ADVICE,
		_("Otherwise, switch the host off and on: a warm reboot does not revive a card. If "
		  "it stays away, reseat it and check its power."));
}

static void tell_witnesses(const struct telling *telling)
{
	const struct recording *recording = telling->recording;
	int missing = 0;

	for (int i = 0; i < recording->witness_count; i++) {
		const struct witness_record *witness = &recording->witnesses[i];

		if (witness->finding > FINDING_NOTHING)
			NOTE(telling, NOTE_EVIDENCE, "%s" _("."), witness->text);
		if (witness->finding == FINDING_CARD_MISSING && missing++ == 0)
			STR_ADD(telling->incident->summary, _(" %s") _("."), witness->text);
	}
	if (missing > 1)
		STR_ADD(telling->incident->summary, _(" Nor did %d more."), missing - 1);
	if (missing)
		advise_on_missing_card(&telling->incident->verdict,
				       recording_finding(recording, FINDING_CARD_MISSING)->device);
	if (recording->reviewed && ending_is_unclean(telling->postmortem->ending) &&
	    recording->review.back_wall_ms > recording->last_wall_ms)
		NOTE(telling, NOTE_EVIDENCE,
		     _("The host was booting again %s after the last record."),
		     format_duration(recording->review.back_wall_ms - recording->last_wall_ms)
			     .text);
}

/* The weightiest factor, or FACTOR_COUNT if none is even suspected. */
static enum factor leading_factor(const struct postmortem *postmortem)
{
	enum factor lead = FACTOR_COUNT;
	enum factor_answer weight = ANSWER_NO_SIGN;

	for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
		if (postmortem->factors[factor].answer > weight ||
		    (lead < FACTOR_COUNT && postmortem->factors[factor].answer == weight &&
		     postmortem->factors[factor].reported && !postmortem->factors[lead].reported)) {
			weight = postmortem->factors[factor].answer;
			lead = factor;
		}
	return lead;
}

/* A sign against a card itself in the last minute, which none of the factors covers. */
static const struct event *card_fault(const struct recording *recording)
{
	for (int i = 0; i < recording->event_count; i++) {
		const struct event *event = &recording->events[i].event;

		if ((event->in_driver || event->points_at == BLAME_CARD) &&
		    event->signature_id != SIGNATURE_QUARANTINE &&
		    fault_is_within(recording, &recording->events[i], MINUTE_MS))
			return event;
	}
	return NULL;
}

static void lay_blame(struct telling *telling)
{
	static const enum blame blames[FACTOR_COUNT] = { BLAME_MEMORY, BLAME_HOST, BLAME_THERMAL,
							 BLAME_POWER, BLAME_LINK };
	const struct recording *recording = telling->recording;
	const struct postmortem *postmortem = telling->postmortem;
	const struct witness_record *missing = recording_finding(recording, FINDING_CARD_MISSING);
	bool judged = ending_has_factors(postmortem->ending) && postmortem->covers_end;
	const struct event *fault = judged ? card_fault(recording) : NULL;
	struct incident *incident = telling->incident;
	enum factor lead = leading_factor(postmortem);
	struct event place = event_new(EVENT_CARD_MISSING);

	place.device = missing ? missing->device : BDF_NONE;
	/* What made the host fail its test is known, so a mere trend does not take the blame. */
	if (postmortem->dead_host && lead < FACTOR_COUNT &&
	    postmortem->factors[lead].answer != ANSWER_YES)
		lead = FACTOR_COUNT;
	if (lead < FACTOR_COUNT) {
		incident->blame = blames[lead];
		telling->card = postmortem->factors[lead].card;
	} else if (telling->stuck && telling->stuck->in_driver) {
		incident->blame = BLAME_CARD;
		telling->card = stuck_card(recording, telling->stuck);
	} else if (fault || missing) {
		incident->blame = BLAME_CARD;
		telling->card = recording_card_of(recording, fault ?: &place);
	} else if (postmortem->dead_host ||
		   (judged && recording_finding(recording, FINDING_HARDWARE))) {
		incident->blame = BLAME_HOST;
	}
	incident->suspected =
		incident->blame != BLAME_UNKNOWN &&
		(lead == FACTOR_COUNT || postmortem->factors[lead].answer != ANSWER_YES);
	if (fault)
		NOTE(telling, NOTE_SUSPECTED, _("A card, or its driver: ") "%s" _("."),
		     fault->meaning);
}

static size_t english_length(const char *text)
{
	size_t length = 0;

	for (; *text; text++)
		length += !is_mark(*text);
	return length;
}

static void tell_factor(const struct telling *telling, enum factor factor)
{
	static const enum note_kind kinds[] = { NOTE_EVIDENCE, NOTE_RULED_OUT, NOTE_SUSPECTED,
						NOTE_EVIDENCE };
	const struct involvement *involvement = &telling->postmortem->factors[factor];
	const char *answer = answer_title(involvement->answer);
	char sentence[512] = "";

	/* A language may need more than the title here: what is asked is whether memory ran out. */
	if (factor == FACTOR_DEVICE_MEMORY)
		STR_ADD(sentence, _("Device memory: %s; "), answer);
	else if (factor == FACTOR_POWER)
		STR_ADD(sentence, _("Power: %s; "), answer);
	else
		STR_ADD(sentence, _("%s: %s") _("; "), factor_title(factor), answer);
	STR_ADD(sentence, "%s" _("."), involvement->reason);
	NOTE(telling, kinds[involvement->answer], "%s", sentence);
	/* Device memory is what operators ask about first. Leave room for the holder. */
	if ((involvement->answer >= ANSWER_SUSPECTED || factor == FACTOR_DEVICE_MEMORY) &&
	    english_length(telling->incident->summary) + english_length(sentence) < 520)
		STR_ADD(telling->incident->summary, _(" %s"), sentence);
}

static void tell_factors(const struct telling *telling)
{
	enum factor lead = leading_factor(telling->postmortem);

	if (lead < FACTOR_COUNT)
		tell_factor(telling, lead);
	else if (telling->incident->blame == BLAME_UNKNOWN)
		STR_ADD(telling->incident->summary, _(" The cause is unknown."));
	for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
		if (factor != lead)
			tell_factor(telling, factor);
}

static void tell_stuck(const struct telling *telling)
{
	char sentence[512] = "";

	if (!telling->stuck)
		return;
	stuck_sentence(telling->recording, telling->stuck, sentence, sizeof(sentence));
	NOTE(telling, NOTE_EVIDENCE, "%s", sentence);
	STR_ADD(telling->incident->summary, _(" %s"), sentence);
	if (telling->stuck->in_driver)
		NOTE(telling, NOTE_ADVICE,
		     _("Send the vendor the file that accelwardctl bundle makes, with any crash "
		       "dump "
		       "from /var/crash, and ask for a newer driver. Until then, try the job on "
		       "another card."));
}

static void tell_reboot(const struct telling *telling)
{
	const struct witness_record *witness =
		recording_finding(telling->recording, FINDING_FORCED_REBOOT)
			?: recording_finding(telling->recording, FINDING_SLOW_REBOOT);

	if (witness)
		STR_ADD(telling->incident->summary, _(" %s") _("."), witness->text);
	NOTE(telling, NOTE_ADVICE,
	     _("See that every card is back (accelwardctl status), and that the services which had "
	       "not stopped have started well. A card that held up a reboot may need a power "
	       "cycle."));
}

static void list_holders(const struct telling *telling, const struct recording_card *card)
{
	for (int i = 0; i < card->holder_count; i++) {
		struct holder holder = recording_holder_of(card, &card->holders[i]);

		if (holder.holding.time_ms >= telling->recording->last_ms - MINUTE_MS)
			incident_add_holder(telling->incident, &holder);
	}
}

static void tell_holders(const struct telling *telling)
{
	const struct recording *recording = telling->recording;
	struct incident *incident = telling->incident;
	const struct holder *top;
	struct trend trend;
	char title[256];

	if (telling->card)
		list_holders(telling, telling->card);
	for (int i = 0, found = incident->holder_count; i < recording->card_count && !found; i++)
		list_holders(telling, recording->cards[i]);
	if (incident->holder_count == 0)
		return;
	top = &incident->holders[0];
	trend = memory_trend(&top->holding.past);
	identity_title(top->pid, &top->identity, title, sizeof(title));
	STR_ADD(incident->summary, _(" %s held %s on %s"), title,
		format_bytes(top->holding.bytes).text, format_bdf(top->holding.device).text);
	if (trend.direction == TREND_RISING)
		STR_ADD(incident->summary, _(", up from %s in %s"),
			format_bytes((uint64_t)(trend.first * MIB)).text,
			format_duration(trend.span_ms).text);
	STR_ADD(incident->summary, _("."));
}

static void tell_signs(const struct telling *telling)
{
	const struct recording *recording = telling->recording;
	const struct host_record *host = &recording->host;
	char errors[224];

	for (int i = 0; i < recording->card_count; i++) {
		correctable_phrase(recording, recording->cards[i], errors, sizeof(errors));
		if (errors[0] &&
		    !message_find(telling->postmortem->factors[FACTOR_LINK].reason, errors))
			NOTE(telling, NOTE_EVIDENCE, "%s" _("."), errors);
		if (errors[0] && !message_find(telling->incident->summary, "correctable PCIe"))
			STR_ADD(telling->incident->summary, _(" %s") _("."), errors);
	}
	if (recording->worst_lag_ms >= LAG_WORTH_TELLING_MS)
		NOTE(telling, NOTE_EVIDENCE, _("The daemon ran up to %s late in the last minute."),
		     format_duration(recording->worst_lag_ms).text);
	if (recording->host_sampled && host->cpu_pressure >= 0 && host->io_pressure >= 0)
		NOTE(telling, NOTE_EVIDENCE,
		     _("In the last ten seconds tasks waited for a CPU %d%% of the time, and for "
		       "I/O "
		       "%d%%."),
		     (int)host->cpu_pressure, (int)host->io_pressure);
	if (recording->host.idle)
		NOTE(telling, NOTE_EVIDENCE,
		     _("The host was idle, so the end may be up to a minute after the last "
		       "record."));
	for (int i = 0; i < recording->event_count; i++)
		if (&recording->events[i].event != postmortem_panic(recording))
			incident_add_event(telling->incident, &recording->events[i].event);
}

static void advise_on_factors(const struct telling *telling)
{
	static const char *const advice[FACTOR_COUNT] = {
		[FACTOR_HOST_MEMORY] = _("Give the job a limit on host memory (docker --memory, or "
					 "MemoryMax=), so that it fails before the host does."),
		[FACTOR_HEAT] =
			_("Check the cooling: these cards rely on the server's airflow. Set "
			  "the fans to full speed in the BMC and repeat the load."),
		[FACTOR_POWER] =
			_("Check the power supplies' rating and the card's power cable, and "
			  "look for supply faults in the BMC's event log."),
		[FACTOR_LINK] =
			_("Reseat the card and its riser, or move it to another slot: errors "
			  "that stay with the slot are the slot's."),
	};

	for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
		const struct involvement *involvement = &telling->postmortem->factors[factor];
		const struct recording_card *card = involvement->card;

		if (involvement->answer >= ANSWER_SUSPECTED)
			NOTE(telling, NOTE_ADVICE, "%s",
			     advice[factor]
				     ?: vendor_traits(card ? card->card.place.vendor : 0)
						->advice_memory);
	}
	if (telling->postmortem->factors[FACTOR_HEAT].answer == ANSWER_SUSPECTED ||
	    telling->postmortem->factors[FACTOR_POWER].answer == ANSWER_SUSPECTED)
		NOTE(telling, NOTE_ADVICE,
		     _("A load test tells heat from power and from software: sudo accelwardctl "
		       "soak "
		       "--server URL"));
}

static void advise_for_next_time(const struct telling *telling)
{
	static const char *const switches[WITNESS_COUNT] = {
		[WITNESS_PSTORE] =
			_("switch on pstore (ERST, efi_pstore or ramoops), which keeps a "
			  "panic's last lines"),
		[WITNESS_KDUMP] = _("switch on kdump, which saves the kernel's log after a panic"),
		[WITNESS_JOURNAL] = _("keep the journal across boots: mkdir /var/log/journal"),
		[WITNESS_BMC] =
			_("load ipmi_si and ipmi_devintf so that the BMC's event log can be "
			  "read, and look at it now in the BMC's web page"),
	};
	const struct recording *recording = telling->recording;
	const struct involvement *factors = telling->postmortem->factors;

	if (!telling->postmortem->covers_end)
		NOTE(telling, NOTE_ADVICE, _("For next time, keep accelward.service running."));
	for (int i = 0; i < FACTOR_COUNT && telling->postmortem->covers_end; i++)
		if (factors[i].answer == ANSWER_UNKNOWN)
			NOTE(telling, NOTE_ADVICE,
			     _("For next time, run accelwardctl doctor: it says what to switch on "
			       "for the readings that are missing."));
	for (int i = 0; i < recording->witness_count; i++)
		if (recording->witnesses[i].finding == FINDING_ABSENT &&
		    switches[recording->witnesses[i].witness])
			NOTE(telling, NOTE_ADVICE, _("For next time, %s."),
			     switches[recording->witnesses[i].witness]);
	if (recording->about.watchdog_s == 0)
		NOTE(telling, NOTE_ADVICE,
		     _("For next time, arm a watchdog: accelwardctl doctor says why none was."));
	if (telling->postmortem->ending != ENDING_PANIC)
		NOTE(telling, NOTE_ADVICE,
		     _("For next time, log the serial console through the BMC, and set "
		       "kernel.hardlockup_panic=1 so that a hang leaves a trace."));
}

static void set_kind(const struct telling *telling)
{
	struct incident *incident = telling->incident;
	enum ending ending = telling->postmortem->ending;
	bool missing = recording_finding(telling->recording, FINDING_CARD_MISSING);

	incident->kind = ending == ENDING_PANIC ? EVENT_HOST_PANIC : EVENT_UNCLEAN_BOOT;
	incident->priority = PRIORITY_CRITICAL;
	if (ending_has_factors(ending))
		return;
	if (ending == ENDING_FORCED_REBOOT || ending == ENDING_UNCONFIRMED) {
		if (!missing)
			incident->priority =
				ending == ENDING_UNCONFIRMED ? PRIORITY_WARNING : PRIORITY_ERROR;
		return;
	}
	incident->kind = ending == ENDING_CLEAN ? EVENT_CARD_MISSING : EVENT_DAEMON_CRASH;
	incident->priority = missing ? PRIORITY_CRITICAL : PRIORITY_WARNING;
}

static void attach_card(struct incident *incident, const struct card *card)
{
	incident->device = card->place.device;
	incident->state = card->state;
	incident_add_card(incident, card->place.device);
	incident->card = malloc(sizeof(*card));
	if (incident->card)
		memcpy(incident->card, card, sizeof(*card));
}

struct incident *postmortem_incident(const struct recording *recording,
				     const struct postmortem *postmortem)
{
	struct telling telling = { recording, postmortem, incident_new() };

	if (!telling.incident)
		return NULL;
	if (ending_has_factors(postmortem->ending) &&
	    (postmortem->covers_end || postmortem->dead_host))
		telling.stuck = stuck_at_the_end(recording);
	set_kind(&telling);
	lay_blame(&telling);
	tell_ending(&telling);
	tell_stuck(&telling);
	tell_witnesses(&telling);
	if (postmortem->ending == ENDING_FORCED_REBOOT || postmortem->ending == ENDING_UNCONFIRMED)
		tell_reboot(&telling);
	if (telling.card)
		attach_card(telling.incident, &telling.card->card);
	if (postmortem->ending == ENDING_DAEMON_CRASH)
		NOTE(&telling, NOTE_ADVICE,
		     _("Unless it was killed on purpose, see why with journalctl -u accelward and "
		       "coredumpctl."));
	if (!ending_has_factors(postmortem->ending))
		return telling.incident;
	tell_factors(&telling);
	if (postmortem->covers_end) {
		tell_holders(&telling);
		tell_signs(&telling);
		postmortem_bmc_notes(recording, postmortem, &telling.incident->verdict);
	}
	advise_on_factors(&telling);
	if (telling.incident->suspected || telling.incident->blame == BLAME_UNKNOWN)
		advise_for_next_time(&telling);
	return telling.incident;
}
