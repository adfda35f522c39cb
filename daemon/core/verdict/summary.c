// SPDX-License-Identifier: GPL-2.0-only
#include "core/verdict/verdict.h"

#include "model/classify.h"
#include "model/series.h"
#include "vendor/traits.h"

#define HOLDERS_NAMED 3
#define NEXT_ROOM 56
#define SAY(...) str_append(incident->summary, sizeof(incident->summary) - NEXT_ROOM, __VA_ARGS__)

static void aer_phrase(const struct event *event, char *to, size_t size)
{
	static const char *const words[] = { _("PCIe error"), _("correctable PCIe error"),
					     _("non-fatal PCIe error"), _("fatal PCIe error") };

	str_append(to, size, "%s", words[event->severity]);
	aer_append_bits(to, size, event->severity, event->aer_status);
}

void event_phrase(const struct event *event, char *to, size_t size)
{
	to[0] = '\0';
	if (event->kind == EVENT_AER && event->origin != ORIGIN_DAEMON)
		aer_phrase(event, to, size);
	else
		str_append(to, size, "%s",
			   event->meaning[0] ? event->meaning : event_kind_name(event->kind));
	if (event->kernel[0] && !message_find(to, event->kernel))
		str_append(to, size, _(" in %s"), event->kernel);
	if (event->has_address && !message_find(to, "0x"))
		str_append(to, size,
			   event->access == ACCESS_READ	   ? _(" (read 0x%llx)")
			   : event->access == ACCESS_WRITE ? _(" (write 0x%llx)")
							   : _(" (at 0x%llx)"),
			   (unsigned long long)event->address);
}

/* With no inventory, a device is an accelerator only if the log says so. */
static void say_logged_subject(struct incident *incident)
{
	enum aw_vendor vendor = incident_vendor(incident);
	int chip = -1;

	for (int i = 0; i < incident->event_count && chip < 0; i++)
		chip = incident->events[i].chip;
	SAY("%s", vendor_traits(vendor)->title);
	if (incident->device != BDF_NONE)
		SAY(event_names_a_port(&incident->events[0]) ? _(" behind port %s") : " %s",
		    format_bdf(incident->device).text);
	else if (chip >= 0)
		SAY(vendor == AW_VENDOR_UNKNOWN ? " %d" : _(" device %d"), chip);
}

static void say_subject(struct incident *incident)
{
	bool of_host = event_family(&incident->events[0]) == FAMILY_HOST;
	char title[160];

	if (incident->card) {
		card_title(incident->card, title, sizeof(title));
		SAY(of_host ? _("Host, with %s") : "%s", title);
		if (incident->card_count > 1)
			SAY(incident->card_count > 2 ? _(" and %d more cards")
						     : _(" and %d more card"),
			    incident->card_count - 1);
	} else if (of_host || incident->kind == EVENT_EVIDENCE_LOST ||
		   event_is_stuck_server(&incident->events[0]) ||
		   event_is_about_the_watch(&incident->events[0])) {
		SAY(_("Host"));
	} else {
		say_logged_subject(incident);
	}
}

static bool is_end_of_the_card(const struct event *event)
{
	return event->kind == EVENT_CARD_LOST || event->kind == EVENT_CARD_FAILED;
}

static bool is_outcome(const struct event *event)
{
	return is_end_of_the_card(event) || event->kind == EVENT_HOST_PANIC ||
	       event->kind == EVENT_HOST_LOCKUP;
}

/* The first cause, in its fullest telling: a job's own dump, or heat that has reached its limit. */
static const struct event *lead_event(const struct incident *incident)
{
	for (int i = 0; i < incident->event_count; i++)
		if (incident->events[i].kind == incident->kind && incident->events[i].kernel[0])
			return &incident->events[i];
	return incident_first(incident, event_is_at_heat_limit) ?: &incident->events[0];
}

/* Chinese has a space after an address, and none after its own words. */
static bool ends_in_message(const char *text)
{
	return *text && is_mark(text[strlen(text) - 1]);
}

static void say_what(struct incident *incident)
{
	const struct event *first = lead_event(incident);
	const struct event *outcome = incident_first(incident, is_outcome)
					      ?: incident_first(incident, event_is_card_failure);
	const struct event *of_host = incident_first(incident, event_is_of_the_host);
	const struct event *of_card = incident_first(incident, is_end_of_the_card);
	char phrase[384];

	event_phrase(first, phrase, sizeof(phrase));
	if (first->signature_id != SIGNATURE_DROPOUT)
		SAY(_(": ") "%s", phrase);
	else
		SAY(ends_in_message(incident->summary) ? _(" %s") : " %s", phrase);
	if (incident->card && first->device != BDF_NONE &&
	    !incident_has_card(incident, first->device))
		SAY(_(" on port %s"), format_bdf(first->device).text);
	if (first->count > 1 && first->origin != ORIGIN_DAEMON)
		SAY(_(", %llu times"), (unsigned long long)first->count);
	for (const struct event *each = first + 1; each < incident->events + incident->event_count;
	     each++) {
		if (each != outcome && each != of_card &&
		    !(each == of_host && outcome && each > outcome))
			continue;
		event_phrase(each, phrase, sizeof(phrase));
		SAY(_("; then ") "%s", phrase);
	}
	SAY(_("."));
	if (first->past)
		SAY("%s", first->origin == ORIGIN_SAVED_LOG
				  ? _(" This was in an earlier boot.")
				  : _(" This was before the daemon started."));
}

/* It comes after the first alert, and is why there is another. */
static void say_black_box(struct incident *incident)
{
	const struct event *reason = incident_first(incident, event_is_black_box_reason);

	if (reason && reason != incident->events && reason->kind != EVENT_CARD_LOST)
		SAY(_(" Its black box says that %s."), reason->meaning);
}

static void say_stall(struct incident *incident)
{
	const struct stall *stall = incident_stall(incident);
	struct strbuf cpu = { _("A CPU") };

	/* The first report has said as much. */
	if (!stall ||
	    stall->seen_ms - stall->since_ms < (stall->state == STALL_ENDED ? 0 : STALL_LONG_MS))
		return;
	if (stall->cpu >= 0)
		(void)snprintf(cpu.text, sizeof(cpu.text), "CPU %d", stall->cpu);
	SAY(stall->state == STALL_GOES_ON ? _(" %s is still stuck, after %s.")
	    : stall->state == STALL_ENDED ? _(" %s ran again after %s.")
					  : _(" %s was stuck for at least %s."),
	    cpu.text, format_duration(stall->seen_ms - stall->since_ms).text);
}

static void say_life(struct incident *incident)
{
	if (incident->life_news[0])
		SAY(_(" %s"), incident->life_news);
}

static void say_holder(struct incident *incident, const struct holder *holder)
{
	const char *direction = direction_name(memory_trend(&holder->holding.past).direction);
	char title[384];

	identity_title(holder->pid, &holder->identity, title, sizeof(title));
	SAY("%s", title);
	if (holder->holding.device == BDF_NONE)
		return;
	SAY(_(" %s"), format_bytes(holder->holding.bytes).text);
	if (direction)
		SAY(_(", ") "%s", format_keyword(direction).text);
}

static void say_logged_job(struct incident *incident)
{
	for (int i = 0; i < incident->event_count; i++) {
		const struct event *event = &incident->events[i];

		if (event_family(event) != FAMILY_HARDWARE &&
		    (event->pid > 0 || event->logged_pid > 0)) {
			SAY("%s",
			    event_family(event) == FAMILY_HOST ? _(" Process: ") : _(" Job: "));
			SAY(event->pid ? _("%s (pid %d).") : _("%s (pid %d as it sees itself)."),
			    event->comm[0] ? event->comm : _("a process"),
			    event->pid ?: event->logged_pid);
			return;
		}
	}
}

static void say_memory(struct incident *incident)
{
	struct reading used = card_reading(incident->card, METRIC_MEMORY_USED);
	struct reading total = card_reading(incident->card, METRIC_MEMORY_TOTAL);
	int count = incident->holder_count;

	if (used.known && total.known && incident->card_count <= 1)
		SAY(_(" It held %s") "%s",
		    format_bytes_of((uint64_t)used.value, (uint64_t)total.value).text,
		    count ? _(": ") : "");
	else if (count)
		SAY(_(" Holders: "));
	else
		return;
	for (int i = 0; i < MIN(count, HOLDERS_NAMED); i++) {
		SAY("%s", i ? _("; ") : "");
		say_holder(incident, &incident->holders[i]);
	}
	if (count > HOLDERS_NAMED)
		SAY(_("; and %d more"), count - HOLDERS_NAMED);
	SAY("%s", count ? _(".") : _(", with no known holder."));
}

static void say_who(struct incident *incident)
{
	const struct holder *culprit = incident_culprit(incident);

	if (culprit && incident->blame != BLAME_MEMORY) {
		SAY(_(" Job: "));
		say_holder(incident, culprit);
		SAY(_("."));
		return;
	}
	if (!culprit)
		say_logged_job(incident);
	if (incident->card && incident->blame != BLAME_JOB)
		say_memory(incident);
}

struct action_counts {
	int fenced, unfenced, would_fence, ended, ending, spared, would_end, paused, would_pause;
};

static struct action_counts count_actions(const struct incident *incident)
{
	struct action_counts counts = { 0 };

	for (int i = 0; i < incident->action_count; i++) {
		const struct action *action = &incident->actions[i];

		if (action->kind == ACTION_FENCE) {
			counts.fenced += action->result == RESULT_DONE;
			counts.unfenced +=
				action->result == RESULT_FAILED || action->result == RESULT_PENDING;
			counts.would_fence += action->result == RESULT_OBSERVED;
		} else if (action->kind == ACTION_SIGTERM && action->result == RESULT_DONE) {
			*(action->ended ? &counts.ended : &counts.ending) += 1;
		} else if (action->kind == ACTION_SIGTERM) {
			counts.spared += action->result == RESULT_FAILED;
			counts.would_end += action->result == RESULT_OBSERVED;
		} else if (action->kind == ACTION_PAUSE) {
			counts.paused += action->result == RESULT_DONE;
			counts.would_pause += action->result == RESULT_OBSERVED;
		}
	}
	return counts;
}

#define ADD_COUNT(text, count, one, many)                                   \
	do {                                                                \
		if ((count) > 0) {                                          \
			STR_ADD(text, "%s", (text)[0] ? _("; ") : "");      \
			STR_ADD(text, (count) > 1 ? (many) : (one), count); \
		}                                                           \
	} while (0)

static void say_actions(struct incident *incident)
{
	struct action_counts counts = count_actions(incident);
	char text[256] = "";

	/* What was only observed at first has since been done, to those who were still there. */
	if (counts.fenced || counts.unfenced)
		counts.would_end = 0;
	if (counts.unfenced || counts.fenced || counts.would_fence)
		STR_ADD(text, "%s",
			counts.unfenced ? _("not fenced")
			: counts.fenced ? _("fenced")
					: _("would have fenced"));
	ADD_COUNT(text, counts.ended, _("ended %d process"), _("ended %d processes"));
	ADD_COUNT(text, counts.ending, _("ending %d process"), _("ending %d processes"));
	ADD_COUNT(text, counts.spared, _("could not end %d process"),
		  _("could not end %d processes"));
	ADD_COUNT(text, counts.would_end, _("would have ended %d process"),
		  _("would have ended %d processes"));
	ADD_COUNT(text, counts.paused, _("paused %d process"), _("paused %d processes"));
	ADD_COUNT(text, counts.would_pause, _("would have paused %d process"),
		  _("would have paused %d processes"));
	message_capitalise(text);
	if (text[0])
		SAY(_(" %s") "%s" _("."), text,
		    counts.would_fence || counts.would_end || counts.would_pause
			    ? _(" (only observing)")
			    : "");
}

static void say_state(struct incident *incident)
{
	static const char *const suspects[] = {
		[BLAME_CARD] = _("the card"),	     [BLAME_LINK] = _("the link"),
		[BLAME_THERMAL] = _("heat"),	     [BLAME_POWER] = _("power"),
		[BLAME_MEMORY] = _("device memory"), [BLAME_JOB] = _("the job"),
		[BLAME_HOST] = _("the host")
	};

	if (incident->suspected && event_family(&incident->events[0]) != FAMILY_NOTICE)
		SAY(_(" Suspect: %s."), suspects[incident->blame]);
	if (!incident->card || incident->kind == EVENT_CARD_REMOVED)
		return;
	if (incident->state == AW_STATE_RECOVERING)
		SAY(_(" Waiting for its driver to bring it back."));
	else if (incident->state == AW_STATE_DEGRADED)
		SAY("%s", incident->lost_chips ? _(" The card is degraded; its other chip runs on.")
					       : _(" The card is degraded, and stays in service."));
	else if (incident->state == AW_STATE_OK && incident->blame == BLAME_JOB)
		SAY(_(" The card is ok."));
}

static void say_survivors(struct incident *incident)
{
	int count = incident->survivor_count;

	for (int i = 0; i < MIN(count, HOLDERS_NAMED); i++) {
		const struct holder *holder = &incident->survivors[i];

		SAY("%s" _("pid %d on %s"), i ? _(", ") : _(" The same job has other ranks: "),
		    holder->pid, format_bdf(holder->holding.device).text);
	}
	if (count > HOLDERS_NAMED)
		SAY(_(", and %d more"), count - HOLDERS_NAMED);
	SAY("%s", count ? _(".") : "");
}

static void say_remarks(struct incident *incident)
{
	uint64_t total = incident_event_total(incident);

	if (incident->needs_power_cycle && !incident->in_maintenance)
		SAY(_(" Only a power cycle can help."));
	if (incident->answers_again)
		SAY(_(" It answers on the bus again."));
	if (incident->gathers && total > 1)
		SAY(_(" More like it are counted here and not alerted: %llu so far."),
		    (unsigned long long)total);
	else if (incident->gathers)
		SAY(_(" More like it will be counted here and not alerted."));
	if (incident->in_maintenance)
		SAY(_(" Maintenance is on."));
}

static void say_all_clear(struct incident *incident)
{
	char phrase[384];

	SAY(_("All clear for "));
	say_subject(incident);
	event_phrase(&incident->events[0], phrase, sizeof(phrase));
	if (incident->kind == EVENT_REPAIR)
		SAY(_(". It got through its probation after a reset."));
	else
		SAY(_(". This is over: ") "%s" _("."), phrase);
	if (incident->card)
		SAY(_(" The card is %s."), format_keyword(state_name(incident->state)).text);
}

void summary_make(struct incident *incident)
{
	incident->summary[0] = '\0';
	if (incident->over) {
		say_all_clear(incident);
	} else if (incident->kind == EVENT_REPAIR || incident->kind == EVENT_FENCED_CARD_USED ||
		   event_is_about_the_watch(&incident->events[0])) {
		say_subject(incident);
		SAY(_(": ") "%s" _("."), incident->events[0].meaning);
		if (incident->events[0].text[0])
			SAY(_(" %s"), incident->events[0].text);
	} else {
		say_subject(incident);
		say_what(incident);
		say_black_box(incident);
		say_stall(incident);
		say_life(incident);
		say_who(incident);
		say_survivors(incident);
		say_actions(incident);
		say_state(incident);
		say_remarks(incident);
	}
	if (incident->cause && !incident->over)
		SAY(_(" The cause is incident %llu."), (unsigned long long)incident->cause);
	message_clean(incident->summary);
}

void summary_add_next(struct incident *incident)
{
	STR_ADD(incident->summary, _(" Next: accelwardctl explain %llu"),
		(unsigned long long)incident->id);
}
