// SPDX-License-Identifier: GPL-2.0-only
/* What the card has said of itself: its MCU's codes, its clock, its link errors, its black box. */
#include "core/verdict/verdict.h"

#include "model/classify.h"
#include "model/fault_codes/mcu.h"

/* A chip's clock and the host's may differ by this much. */
#define CLOCKS_APART_MS (2 * SECOND_MS)

static bool is_fresh(const struct incident *incident, const struct chip *chip, enum metric metric)
{
	return chip->readings[metric].known &&
	       chip->readings[metric].time_ms >= incident->first_ms - READING_FRESH_MS;
}

static struct strbuf name_of(const struct card *card, int chip)
{
	struct strbuf name = { _("the chip") };

	if (card->place.chip_count > 1)
		(void)message_format(name.text, sizeof(name.text), _("chip %d"), chip);
	return name;
}

/* The weightiest of those that stood at the start and those that came since, or 0. */
static uint32_t mcu_code_in(const struct incident *incident)
{
	const struct chip *first = incident->card ? incident->card->chips : NULL;
	uint32_t code = first && is_fresh(incident, first, METRIC_MCU_CODE)
				? (uint32_t)first->readings[METRIC_MCU_CODE].value
				: 0;

	for (int i = 0; i < incident->event_count; i++)
		if (mcu_code_outweighs(mcu_code_of(&incident->events[i]), code))
			code = mcu_code_of(&incident->events[i]);
	return code;
}

bool mcu_note(struct incident *incident)
{
	uint32_t code = mcu_code_in(incident);
	struct event event = mcu_code_event(code);

	if (!code)
		return false;
	if (event.points_at == BLAME_POWER)
		notes_add(&incident->verdict, NOTE_SUSPECTED, _("Power: the card says that %s."),
			  event.meaning);
	else if (!incident_first(incident, event_is_mcu_code))
		notes_add(&incident->verdict, NOTE_EVIDENCE, _("The card had said that %s."),
			  event.meaning);
	return event.points_at == BLAME_POWER;
}

void advise_on_mcu_code(struct incident *incident)
{
	uint32_t code = mcu_code_in(incident);

	if (code &&
	    (incident_first(incident, event_is_mcu_code) ||
	     (incident->blame == BLAME_POWER && mcu_code_event(code).points_at == BLAME_POWER)))
		notes_add(&incident->verdict, NOTE_ADVICE, "%s", mcu_code_advice(code));
}

bool slowing_note(struct incident *incident)
{
	bool slowed = false;

	for (int i = 0; i < incident->card->place.chip_count; i++) {
		const struct chip *chip = &incident->card->chips[i];
		char phrase[128];

		if (!is_fresh(incident, chip, METRIC_UTILISATION) || !chip_is_slowed_by_heat(chip))
			continue;
		chip_slowing_phrase(chip, phrase, sizeof(phrase));
		notes_add(&incident->verdict, NOTE_SUSPECTED, _("Heat: %s was %s."),
			  name_of(incident->card, i).text, phrase);
		slowed = true;
	}
	return slowed;
}

bool link_errors_note(struct incident *incident)
{
	long long recent = card_link_errors_since(incident->card, incident->first_ms - MINUTE_MS);
	long long all = card_link_errors_since(incident->card, incident->first_ms - SERIES_SPAN_MS);

	if (recent >= LINK_ERRORS_SUSPECT)
		notes_add(&incident->verdict, NOTE_SUSPECTED,
			  _("The link: the card counted %lld new errors on it in the last minute."),
			  recent);
	else if (all > 0)
		notes_add(&incident->verdict, NOTE_EVIDENCE,
			  _("Link errors that the card counted in the last five minutes: %lld."),
			  all);
	return recent >= LINK_ERRORS_SUSPECT;
}

void weigh_black_box(struct incident *incident, enum blame suspect)
{
	const struct event *reason = NULL;
	bool is_root, came_after;

	for (int i = 0; i < incident->event_count; i++)
		if (black_box_weight(&incident->events[i]) >
		    (reason ? black_box_weight(reason) : 0))
			reason = &incident->events[i];
	if (!reason)
		return;
	notes_add(&incident->verdict, NOTE_EVIDENCE, _("The chip's black box has a line on it: %s"),
		  reason->text);
	is_root = reason->points_at == BLAME_THERMAL || reason->points_at == BLAME_POWER;
	came_after = reason->wall_ms != TIME_UNKNOWN && incident->wall_ms != TIME_UNKNOWN &&
		     reason->wall_ms > incident->wall_ms + CLOCKS_APART_MS;
	/* A chip's own system may well crash once it has lost its link. */
	if (!is_root && came_after && incident->blame == BLAME_LINK)
		return;
	incident->blame = reason->points_at;
	/* Heat or a bad supply can crash that system too, and it may outlive a lack of memory. */
	incident->suspected = !is_root && (suspect == BLAME_THERMAL || suspect == BLAME_POWER ||
					   (reason->points_at == BLAME_MEMORY &&
					    incident_first(incident, event_is_card_failure)));
}
