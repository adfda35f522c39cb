// SPDX-License-Identifier: GPL-2.0-only
#include "output/json.h"
#include "base/clock.h"
#include "recorder/postmortem/postmortem.h"

static void put_known(json_t *object, const char *key, int64_t value, int64_t unit)
{
	if (value != RECORD_UNKNOWN)
		json_put_number(object, key, value * unit);
}

static void put_scaled(json_t *object, const char *key, int64_t value, double scale)
{
	if (value != RECORD_UNKNOWN)
		json_object_set_new(object, key, json_real((double)value / scale));
}

static void put_run(json_t *object, const struct run_record *run)
{
	json_put_text(object, "name", run->host);
	json_put_text(object, "kernel", run->kernel);
	json_put_text(object, "boot_id", run->boot_id);
	if (run->watchdog_s > 0)
		json_put_number(object, "watchdog_timeout", run->watchdog_s);
}

static void put_host(json_t *object, const struct host_record *host)
{
	json_object_set_new(object, "idle", json_boolean(host->idle));
	put_known(object, "memory_total", host->memory_total, MIB);
	put_known(object, "memory_available", host->memory_available, MIB);
	put_scaled(object, "load", host->load, 100);
	put_known(object, "cpu_pressure", host->cpu_pressure, 1);
	put_known(object, "memory_pressure", host->memory_pressure, 1);
	put_known(object, "io_pressure", host->io_pressure, 1);
	put_scaled(object, "lag", host->lag_ms, SECOND_MS);
}

static void put_witness(json_t *object, const struct witness_record *witness)
{
	json_put_text(object, "witness", witness_name(witness->witness));
	json_put_text(object, "finding", finding_name(witness->finding));
	if (witness->device != BDF_NONE)
		json_put_text(object, "device", format_bdf(witness->device).text);
	json_put_text(object, "text", witness->text);
}

static json_t *chip_json(const int64_t *readings)
{
	json_t *chip = json_object();

	put_known(chip, "memory_used", readings[METRIC_MEMORY_USED], MIB);
	put_known(chip, "memory_total", readings[METRIC_MEMORY_TOTAL], MIB);
	put_scaled(chip, "temperature", readings[METRIC_TEMPERATURE], 1000);
	put_scaled(chip, "power", readings[METRIC_POWER], 1000);
	put_known(chip, "utilisation", readings[METRIC_UTILISATION], 1);
	put_known(chip, "frequency", readings[METRIC_FREQUENCY], 1);
	put_known(chip, "frequency_max", readings[METRIC_FREQUENCY_MAX], 1);
	put_known(chip, "throttled", readings[METRIC_THROTTLED], 1);
	put_known(chip, "link_errors", readings[METRIC_LINK_ERRORS], 1);
	put_known(chip, "mcu_code", readings[METRIC_MCU_CODE], 1);
	return chip;
}

static void put_sample(json_t *object, const struct card_record *card)
{
	json_t *chips = json_array();
	json_t *holders = json_array();

	json_put_text(object, "device", format_bdf(card->device).text);
	json_put_text(object, "state", state_name(card->state));
	json_object_set_new(object, "fenced", json_boolean(card->fenced));
	json_put_number(object, "aer_correctable", (int64_t)card->counters.aer_correctable);
	json_put_number(object, "aer_uncorrectable",
			(int64_t)(card->counters.aer_nonfatal + card->counters.aer_fatal));
	json_put_number(object, "iommu_faults", (int64_t)card->counters.iommu_faults);
	if (card->link.width > 0) {
		json_put_number(object, "link_width", card->link.width);
		put_scaled(object, "link_speed", card->link.speed, 10);
	}
	for (int i = 0; i < card->chip_count; i++)
		json_array_append_new(chips, chip_json(card->readings[i]));
	for (int i = 0; i < card->holder_count; i++) {
		json_t *holder = json_pack("{sisisI}", "pid", card->holders[i].pid, "chip",
					   card->holders[i].chip, "memory",
					   (json_int_t)(card->holders[i].memory * MIB));

		json_put_text(holder, "comm", card->holders[i].comm);
		json_array_append_new(holders, holder);
	}
	json_object_set_new(object, "chips", chips);
	json_object_set_new(object, "holders", holders);
}

static void put_all(json_t *object, json_t *more)
{
	json_object_update_missing(object, more);
	json_decref(more);
}

json_t *record_json(const struct record *record)
{
	static const char *const types[RECORD_TYPE_END] = {
		NULL,	   "run",   "stop",    "host",		"card",	  "place",
		"process", "event", "witness", "witness_event", "review", "bmc"
	};
	json_t *object = json_object();

	json_put_number(object, "sequence", (int64_t)record->sequence);
	json_put_text(object, "type", types[record->type]);
	json_put_text(object, "time", format_rfc3339(record->wall_ms).text);
	put_scaled(object, "uptime", record->time_ms, SECOND_MS);
	if (record->type == RECORD_RUN)
		put_run(object, &record->about);
	if (record->type == RECORD_HOST)
		put_host(object, &record->host);
	if (record->type == RECORD_CARD)
		put_sample(object, &record->card);
	if (record->type == RECORD_BMC)
		put_all(object, bmc_json(&(struct bmc){ .readings = record->bmc.readings },
					 record->bmc.age_ms));
	if (record->type == RECORD_PROCESS)
		put_all(object, process_json(record->process.pid, &record->process.identity));
	if (record->type == RECORD_EVENT || record->type == RECORD_WITNESS_EVENT)
		put_all(object, event_json(&record->event));
	if (record->type == RECORD_WITNESS)
		put_witness(object, &record->witness);
	if (record->type == RECORD_PLACE) {
		json_put_text(object, "device", format_bdf(record->place.place.device).text);
		json_put_text(object, "model", record->place.place.model);
		json_put_text(object, "slot", record->place.place.slot);
		json_put_text(object, "serial", record->place.versions.serial);
	}
	return object;
}

static json_t *factors_json(const struct postmortem *postmortem)
{
	json_t *factors = json_object();

	for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
		const struct involvement *involvement = &postmortem->factors[factor];
		json_t *object = json_object();

		json_put_text(object, "answer", answer_name(involvement->answer));
		json_put_text(object, "reason", involvement->reason);
		if (involvement->card)
			json_put_text(object, "device",
				      format_bdf(involvement->card->card.place.device).text);
		json_object_set_new(factors, factor_name(factor), object);
	}
	return factors;
}

/* Keeps the timeline in order of time. */
static void add_moment(json_t *timeline, const struct recording *recording, int64_t time_ms,
		       bdf_t device, const char *text)
{
	double offset = (double)(time_ms - recording->last_ms) / SECOND_MS;
	json_t *moment = json_pack("{sf}", "offset", offset);
	size_t at = json_array_size(timeline);

	json_put_text(moment, "time",
		      format_rfc3339(recording->last_wall_ms + time_ms - recording->last_ms).text);
	if (device != BDF_NONE)
		json_put_text(moment, "device", format_bdf(device).text);
	json_put_text(moment, "text", text);
	while (at > 0 && json_real_value(json_object_get(json_array_get(timeline, at - 1),
							 "offset")) > offset)
		at--;
	json_array_insert_new(timeline, at, moment);
}

static void add_holder_moments(json_t *timeline, const struct recording *recording,
			       const struct recording_card *card,
			       const struct recording_holder *holder)
{
	char title[256];
	char text[400];

	identity_title(holder->pid, &holder->identity, title, sizeof(title));
	(void)message_format(text, sizeof(text), _("%s is first seen with memory"), title);
	if (holder->first_ms > recording->first_ms + SERIES_STEP_MS)
		add_moment(timeline, recording, holder->first_ms, holder->holding.device, text);
	(void)message_format(text, sizeof(text),
			     recording_still_holds(card, holder) ? _("%s holds %s")
								 : _("%s is last seen, with %s"),
			     title, format_bytes(holder->holding.bytes).text);
	add_moment(timeline, recording, holder->holding.time_ms, holder->holding.device, text);
}

static json_t *timeline_json(const struct recording *recording)
{
	json_t *timeline = json_array();

	for (int i = 0; i < recording->card_count; i++)
		for (int j = 0; j < recording->cards[i]->holder_count; j++)
			add_holder_moments(timeline, recording, recording->cards[i],
					   &recording->cards[i]->holders[j]);
	for (int i = 0; i < recording->event_count; i++) {
		const struct recording_event *listed = &recording->events[i];
		const struct event *event = &listed->event;
		char text[400] = "";

		STR_SET(text, event->meaning[0] ? event->meaning : event_kind_name(event->kind));
		if (event->count > 1)
			STR_ADD(text, _(" (%llu times in %s)"), (unsigned long long)event->count,
				format_duration(MAX(listed->last_ms - event->time_ms, SECOND_MS))
					.text);
		if (listed->witnessed)
			STR_ADD(text, " [%s]", event->file);
		add_moment(timeline, recording, event->time_ms, event->device, text);
	}
	if (recording->worst_lag_ms >= SECOND_MS) {
		char text[96] = "";

		STR_ADD(text, _("the daemon runs %s late"),
			format_duration(recording->worst_lag_ms).text);
		add_moment(timeline, recording, recording->worst_lag_at_ms, BDF_NONE, text);
	}
	add_moment(timeline, recording, recording->last_ms, BDF_NONE,
		   recording->stopped ? _("the daemon stops") : _("the last record"));
	return timeline;
}

/* Every series of a post-mortem ends at its last record, so that charts line up. */
static struct series to_the_end(const struct recording *recording, const struct series *series)
{
	struct series padded = *series;

	if (padded.count > 0 && padded.last_step + 1 < recording->last_ms / SERIES_STEP_MS)
		series_add(&padded, recording->last_ms, SERIES_GAP);
	return padded;
}

static json_t *past_json(const struct recording *recording, const struct series *series,
			 double unit)
{
	struct series padded = to_the_end(recording, series);
	json_t *values = json_array();

	for (int i = 0; i < padded.count; i++)
		json_array_append_new(values, series_at(&padded, i) == SERIES_GAP
						      ? json_null()
						      : json_real(series_at(&padded, i) * unit));
	return json_pack("{siso}", "step", SERIES_STEP_MS / 1000, "values", values);
}

static json_t *recording_card_json(const struct recording *recording,
				   const struct recording_card *from)
{
	struct card card = from->card;
	json_t *holders = json_array();
	json_t *object;

	for (int chip = 0; chip < CHIPS_MAX; chip++)
		for (int metric = 0; metric < METRIC_TRENDS; metric++)
			card.chips[chip].past[metric] =
				to_the_end(recording, &card.chips[chip].past[metric]);
	object = card_json(&card, recording->last_ms);
	json_object_del(json_object_get(object, "link"), "port");
	if (from->correctable > 0)
		json_object_set_new(json_object_get(object, "past"), "aer_correctable",
				    past_json(recording, &from->errors, 1));
	for (int i = 0; i < from->holder_count; i++) {
		struct holder holder = recording_holder_of(from, &from->holders[i]);

		json_array_append_new(holders, holder_json(&holder));
	}
	json_object_set_new(object, "holders", holders);
	return object;
}

static json_t *recorded_host_json(const struct recording *recording)
{
	json_t *host = json_object();

	put_run(host, &recording->about);
	if (!recording->host_sampled)
		return host;
	put_host(host, &recording->host);
	json_object_set_new(host, "past",
			    json_pack("{soso}", "memory_used",
				      past_json(recording, &recording->memory_used, MIB), "load",
				      past_json(recording, &recording->load, 0.01)));
	return host;
}

json_t *postmortem_json(const struct recording *recording, const struct postmortem *postmortem,
			const struct incident *incident)
{
	static const char *const kept[] = { "time",    "device",   "blame",	"proven",
					    "summary", "evidence", "ruled_out", "suspected",
					    "advice",  "events",   "holders" };
	AUTO_JSON json_t *told = incident_json(incident);
	json_t *object = json_pack("{ss}", "ending", ending_name(postmortem->ending));
	json_t *witnesses = json_array();
	json_t *cards = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++)
		json_object_set(object, kept[i], json_object_get(told, kept[i]));
	put_scaled(object, "uptime", recording->last_ms, SECOND_MS);
	if (ending_has_factors(postmortem->ending))
		json_object_set_new(object, "factors", factors_json(postmortem));
	for (int i = 0; i < recording->witness_count; i++) {
		json_t *witness = json_object();

		put_witness(witness, &recording->witnesses[i]);
		json_array_append_new(witnesses, witness);
	}
	for (int i = 0; i < recording->card_count; i++)
		json_array_append_new(cards, recording_card_json(recording, recording->cards[i]));
	json_object_set_new(object, "witnesses", witnesses);
	json_object_set_new(object, "timeline", timeline_json(recording));
	json_object_set_new(object, "host", recorded_host_json(recording));
	if (recording->bmc.known)
		json_object_set_new(object, "bmc",
				    bmc_json_with_past(&recording->bmc, recording->last_ms));
	json_object_set_new(object, "cards", cards);
	return object;
}
