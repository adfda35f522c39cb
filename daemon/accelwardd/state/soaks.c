// SPDX-License-Identifier: GPL-2.0-only
/* Reports each soak once it is over, and finishes the verdict of one that the host did not survive.
 */
#include "accelwardd/input/runner.h"
#include "accelwardd/state/card_record.h"
#include "accelwardd/state/state.h"
#include "base/control_socket.h"
#include "base/helper.h"
#include "output/text/field.h"
#include "recorder/recorder.h"
#include "soak/soak.h"

#define DEADLINE_MS (30 * SECOND_MS)
/* So that a soak which is killed is not taken for the cause of a later crash. */
#define LOOK_AGAIN_MS (5 * SECOND_MS)
#define AWAIT_MS 200

static struct helper reader;
static struct timer soon;
static uint64_t incident_id; /* of the soak that is to be put away, or 0 */
static bool asked_again;

/* In the helper. With an incident, it puts the log away; and otherwise it sends the verdict. */
static int serve(const void *request, UNUSED size_t size)
{
	static struct soak_verdict verdict;
	uint64_t reported = *(const uint64_t *)request;
	AUTO_SOAK_LOG struct soak_log log;
	int error = soak_log_open(&log, PATH(SOAK_PATH), true);
	AUTO_JSON json_t *report = NULL;
	AUTO_FREE char *text = NULL;

	if (error == -EBADMSG || error == -EPROTO)
		(void)soak_log_put_away();
	if (error)
		return error;
	if (reported)
		(void)soak_log_add(&log, "reported", 0,
				   json_pack("{sI}", "incident", (json_int_t)reported));
	if (log.soak.incident)
		return soak_log_put_away();
	(void)soak_log_finish(&log);
	soak_judge(&log.soak, &verdict);
	report = soak_json(&log.soak, &verdict);
	text = json_dumps(report, JSON_STORED);
	if (!text)
		return -ENOMEM;
	helper_send(text, strlen(text));
	return 0;
}

static void add_factors(struct incident *incident, const json_t *report)
{
	static const enum blame blames[SUSPECT_COUNT] = { BLAME_THERMAL, BLAME_POWER, BLAME_MEMORY,
							  BLAME_LINK,	 BLAME_JOB,   BLAME_CARD };

	for (enum soak_suspect suspect = 0; suspect < SUSPECT_COUNT; suspect++) {
		const json_t *factor =
			json_object_get(json_object_get(report, "factors"), suspect_name(suspect));
		enum factor_answer answer = answer_of_name(json_text(factor, "answer"));

		if (field_is(report, "cause", suspect_name(suspect)))
			incident->blame = blames[suspect];
		if (answer != ANSWER_UNKNOWN)
			notes_add(&incident->verdict,
				  answer == ANSWER_YES	       ? NOTE_EVIDENCE
				  : answer == ANSWER_SUSPECTED ? NOTE_SUSPECTED
							       : NOTE_RULED_OUT,
				  _("%s: %s."), suspect_title(suspect),
				  json_text(factor, "reason"));
	}
}

static void add_sentences(struct incident *incident, enum note_kind kind, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++)
		notes_add(&incident->verdict, kind, "%s",
			  json_string_value(json_array_get(list, i)) ?: "");
}

static void describe(struct incident *incident, const json_t *report)
{
	const json_t *cards = json_object_get(report, "cards");
	struct event event = daemon_event(EVENT_SOAK, field_device(report), AW_VENDOR_UNKNOWN,
					  json_text(report, "result"));

	for (size_t i = 0; i < json_array_size(cards) && event.device == BDF_NONE; i++)
		incident_add_card(incident, field_device(json_array_get(cards, i)));
	if (event.device != BDF_NONE)
		incident_add_card(incident, event.device);
	else if (incident->card_count == 1)
		event.device = incident->cards[0];
	event.time_ms = service_core()->now_ms;
	event.wall_ms = field_wall_ms(report);
	STR_SET(event.meaning, _("an operator began a soak"));
	incident_add_event(incident, &event);
	incident->kind = EVENT_SOAK;
	incident->device = event.device;
	incident->priority = field_is(report, "result", soak_result_name(SOAK_FAIL))
				     ? PRIORITY_ERROR
				     : PRIORITY_NOTICE;
	incident->suspected = !field_is_true(report, "proven");
	incident->names_next_step = true;
	STR_ADD(incident->summary, "%s" _(" Next: sudo accelwardctl soak --last"),
		json_text(report, "summary"));
	add_factors(incident, report);
	add_sentences(incident, NOTE_EVIDENCE, json_object_get(report, "evidence"));
	add_sentences(incident, NOTE_ADVICE, json_object_get(report, "advice"));
}

static void record_cards(const json_t *report)
{
	const json_t *card;
	size_t i;

	json_array_foreach(json_object_get(report, "cards"), i, card) {
		struct card_soak soak = { .device = field_device(card),
					  .wall_ms = field_wall_ms(report),
					  .quick = field_is_true(report, "quick"),
					  .result = json_text(card, "result"),
					  .incident = incident_id };

		STR_SET(soak.serial, json_text(card, "serial"));
		if (str_equal(soak.result, soak_result_name(SOAK_FAIL)))
			soak.cause = json_text(report, "cause");
		card_record_soak(&soak);
	}
}

static void take_verdict(UNUSED void *data, const void *message, size_t size)
{
	AUTO_JSON json_t *report = json_loadb(message, size, 0, NULL);
	struct incident *incident = report ? incident_new() : NULL;

	if (!incident)
		return;
	describe(incident, report);
	incident_id = service_core()->next_id;
	core_file(service_core(), incident);
	record_cards(report);
}

static void look(void *data);

static void finished(UNUSED void *data, int result)
{
	static bool putting_away;

	helper_renew(&reader);
	if (incident_id && !putting_away) {
		putting_away = true;
		timer_start(&soon, 0, look, NULL);
		return;
	}
	putting_away = false;
	incident_id = 0;
	if (result < 0 && result != -ENOENT && result != -EWOULDBLOCK)
		service_log(PRIORITY_WARNING, "Cannot report the soak in " SOAK_PATH ": %s.",
			    unread_reason(result));
	/* A soak that runs needs every card's readings at their full rate. */
	for (int i = 0; result == -EWOULDBLOCK && i < service_core()->card_count; i++)
		probes_wake(service_core()->cards[i]);
	if (asked_again || result == -EWOULDBLOCK)
		timer_start(&soon, asked_again ? 0 : LOOK_AGAIN_MS, look, NULL);
	if (!asked_again)
		control_answer_all("soak", NULL, true, "");
}

/* The post-mortem has what a soak's log lacks: how the host went down. */
static void look(UNUSED void *data)
{
	int error;

	if (!postmortem_is_over() || !helper_is_idle(&reader)) {
		timer_start(&soon, AWAIT_MS, look, NULL);
		return;
	}
	asked_again = false;
	error = helper_call(&reader, &incident_id, sizeof(incident_id), DEADLINE_MS);
	if (error)
		finished(NULL, error);
}

static void take_request(UNUSED client_id_t client_id, UNUSED const json_t *message,
			 UNUSED struct card *none)
{
	asked_again = true;
	if (!reader.busy)
		timer_start(&soon, 0, look, NULL);
}

static int start(void)
{
	reader = (struct helper){ "soak", serve, take_verdict, finished };
	if (file_exists(PATH(SOAK_PATH)))
		timer_start(&soon, AWAIT_MS, look, NULL);
	return 0;
}

static const struct request requests[] = {
	{ "soak", .patience_ms = SOAK_SECONDS_MAX * SECOND_MS, .serve = take_request },
	{ 0 },
};

const struct part soaks_part = { .start = start, .requests = requests };
