// SPDX-License-Identifier: GPL-2.0-only
#include "recorder/sample.h"

/* A reading that has not been renewed for this many sample intervals is no longer known. */
#define STALE_SAMPLES 20
#define BUSY_PERCENT 5
#define MEMORY_NOISE_MIB 32
#define HOST_MEMORY_NOISE_PERCENT 2
#define PRESSURE_NOISE_PERCENT 10
#define LOAD_NOISE 200

static void rank_holder(struct card_record *record, const struct process *process,
			const struct holding *holding)
{
	struct holder_record holder = { process->pid, holding->chip,
					(int64_t)(holding->bytes / MIB) };
	int at = record->holder_count;

	STR_SET(holder.comm, process->identity.comm);
	for (; at > 0 && record->holders[at - 1].memory < holder.memory; at--)
		if (at < RECORD_HOLDERS)
			record->holders[at] = record->holders[at - 1];
	if (at < RECORD_HOLDERS)
		record->holders[at] = holder;
	record->holder_count = MIN(record->holder_count + 1, RECORD_HOLDERS);
}

static bool is_of_the_clock(enum metric metric)
{
	return metric == METRIC_FREQUENCY || metric == METRIC_THROTTLED;
}

static bool is_fleeting(enum metric metric)
{
	return metric < METRIC_TRENDS || is_of_the_clock(metric);
}

struct card_record card_record_of(const struct core *core, const struct card *card)
{
	int64_t fresh_ms = core->now_ms - STALE_SAMPLES * core->config.sample_ms;
	struct card_record record = { .device = card->place.device,
				      .state = card->state,
				      .fenced = card->fenced,
				      .counters = card->counters,
				      .link = card->link,
				      .chip_count = card->place.chip_count };

	for (int chip = 0; chip < record.chip_count; chip++)
		for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
			const struct reading *reading = &card->chips[chip].readings[metric];
			bool known = reading->known &&
				     (!is_fleeting(metric) || reading->time_ms >= fresh_ms);

			record.readings[chip][metric] =
				known ? MAX(reading->value, 0) / record_unit(metric)
				      : RECORD_UNKNOWN;
		}
	for (const struct process *process = core->processes; process; process = process->next)
		for (int i = 0; !process->exited && i < process->holding_count; i++)
			if (process->holdings[i].device == record.device &&
			    process->holdings[i].bytes > 0)
				rank_holder(&record, process, &process->holdings[i]);
	return record;
}

bool card_record_is_busy(const struct card_record *card)
{
	for (int chip = 0; chip < card->chip_count; chip++) {
		int64_t utilisation = card->readings[chip][METRIC_UTILISATION];

		if (utilisation >= BUSY_PERCENT ||
		    (utilisation == RECORD_UNKNOWN && card->holder_count > 0))
			return true;
	}
	return false;
}

static bool apart(int64_t a, int64_t b, int64_t noise)
{
	return (a == RECORD_UNKNOWN) != (b == RECORD_UNKNOWN) || llabs(a - b) > noise;
}

bool card_records_differ(const struct card_record *a, const struct card_record *b)
{
	static const int64_t noise[METRIC_COUNT] = { [METRIC_MEMORY_USED] = MEMORY_NOISE_MIB,
						     [METRIC_TEMPERATURE] = 3000,
						     [METRIC_POWER] = 10000,
						     [METRIC_UTILISATION] = BUSY_PERCENT };

	/* Not the link's speed or the clock: an idle card changes those to save power. */
	if (a->device != b->device || a->state != b->state || a->fenced != b->fenced ||
	    a->link.width != b->link.width || a->holder_count != b->holder_count ||
	    memcmp(&a->counters, &b->counters, sizeof(a->counters)) != 0)
		return true;
	for (int chip = 0; chip < a->chip_count; chip++)
		for (int metric = 0; metric < METRIC_COUNT; metric++)
			if (metric != METRIC_TEMPERATURE_LIMIT && !is_of_the_clock(metric) &&
			    apart(a->readings[chip][metric], b->readings[chip][metric],
				  noise[metric]))
				return true;
	for (int i = 0; i < a->holder_count; i++)
		if (a->holders[i].pid != b->holders[i].pid ||
		    apart(a->holders[i].memory, b->holders[i].memory, MEMORY_NOISE_MIB))
			return true;
	return false;
}

bool host_records_differ(const struct host_record *a, const struct host_record *b)
{
	return apart(a->memory_available, b->memory_available,
		     a->memory_total * HOST_MEMORY_NOISE_PERCENT / 100) ||
	       apart(a->load, b->load, MAX(LOAD_NOISE, a->load / 4)) ||
	       apart(a->memory_pressure, b->memory_pressure, PRESSURE_NOISE_PERCENT) ||
	       apart(a->io_pressure, b->io_pressure, PRESSURE_NOISE_PERCENT) ||
	       apart(a->lag_ms, b->lag_ms, SECOND_MS);
}
