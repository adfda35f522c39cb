// SPDX-License-Identifier: GPL-2.0-only
/*
 * At start, finds out how the last boot or the last run ended, and raises one alert if it was not
 * clean. The helper sends each record as it has it, so a witness that hangs costs only those after.
 */

#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/helper.h"
#include "base/loop.h"
#include "recorder/recorder.h"
#include "recorder/witnesses/witness.h"
#include "service/service.h"
#include "watchdog/watchdog.h"

#define DEADLINE_MS (90 * SECOND_MS)
#define RETRY_MS 200
/* A card that is not there yet gets this long after the daemon's start to turn up. */
#define LATE_CARD_MS (10 * SECOND_MS)

/* What the helper is told, to save. Encoded addenda follow. */
struct filing {
	uint64_t boot;
	uint32_t run;
	enum ending ending;
};

static struct helper inquirer, filer;
static struct record this_run;
static struct recording *recording;
static struct record_batch addenda;
static struct filing filing;
static struct timer later;

/* In both helpers. */
static int read_ring(struct ring_copy *ret)
{
	AUTO_CLOSE int fd = open(PATH(RECORDER_PATH), O_RDONLY | O_CLOEXEC);

	*ret = (struct ring_copy){ .count = 0 };
	if (fd < 0)
		return errno == ENOENT ? 0 : -errno;
	return ring_read(fd, ret);
}

static void send_record(void *data, const struct record *record)
{
	struct inquiry *inquiry = data;
	uint8_t bytes[RECORD_SIZE_MAX];

	/* Every card is sampled after each record of the run. */
	if (record->type == RECORD_RUN) {
		inquiry->about = record->about;
		inquiry->card_down = BDF_NONE;
	} else if (record->type == RECORD_CARD && record->card.state >= AW_STATE_FAILED) {
		inquiry->card_down = record->card.device;
	} else if (record->type == RECORD_WITNESS) {
		inquiry->shut_down |= record->witness.finding == FINDING_SHUTDOWN;
		inquiry->has_pstore |= record->witness.witness == WITNESS_PSTORE &&
				       record->witness.finding != FINDING_ABSENT;
	}
	helper_send(bytes, record_encode(record, bytes));
}

static int inquire(UNUSED const void *request, UNUSED size_t size)
{
	const struct core *core = service_core();
	struct inquiry inquiry = { .card_down = BDF_NONE,
				   .reboot_deadline_ms =
					   core_acts(core) ? core->config.reboot_deadline_ms : 0,
				   .sink = send_record,
				   .data = &inquiry };
	struct ring_copy ring;
	int error = read_ring(&ring);
	const struct recorded_run *run = ring_unreviewed(&ring, this_run.boot, this_run.run);

	(void)postmortems_publish();

	if (run) {
		inquiry.end = (struct record){ .boot = run->boot,
					       .run = run->run,
					       .time_ms = run->time_ms,
					       .wall_ms = run->wall_ms };
		inquiry.stopped = run->stopped;
		ring_replay(&ring, run, SERIES_SPAN_MS, send_record, &inquiry);
	}
	ring_free(&ring);
	if (!run || inquiry.end.boot == this_run.boot)
		return error;
	witness_pstore(&inquiry);
	witness_kdump(&inquiry);
	witness_bert(&inquiry);
	witness_watchdog(&inquiry);
	witness_journal(&inquiry);
	witness_own(&inquiry);
	witness_bmc(&inquiry);
	return error;
}

static int save(const void *request, size_t size)
{
	struct ring_copy ring;
	int error = read_ring(&ring);

	for (size_t i = 0; i < ring.run_count && !error; i++)
		if (ring.runs[i].boot == filing.boot && ring.runs[i].run == filing.run) {
			error = postmortems_save(&ring, &ring.runs[i], filing.ending, request,
						 size);
			break;
		}
	ring_free(&ring);
	return error;
}

static void take_record(UNUSED void *data, const struct record *record)
{
	recording_add(recording, record);
	if (record_is_addendum(record))
		(void)record_batch_add(&addenda, record);
}

static void take_message(UNUSED void *data, const void *message, size_t size)
{
	record_decode_all(message, size, take_record, NULL);
}

static void add_to_ring(UNUSED void *data, const struct record *record)
{
	recorder_add(record);
}

static void finish(void)
{
	record_batch_clear(&addenda);
	recording_free(recording);
	recording = NULL;
}

static void count_reset(const struct postmortem *postmortem, struct incident *incident)
{
	struct core *core = service_core();
	int64_t dead_after_ms = core->config.dead_after_ms;

	if (!postmortem->dead_host && !dead_after_ms)
		return;
	if (!postmortem_may_be_our_reset(recording, postmortem,
					 dead_after_ms - life_alert_ms(&core->config)))
		return;
	core_host_was_reset(core, recording->last_wall_ms);
	if (incident)
		notes_add(&incident->verdict, NOTE_EVIDENCE,
			  postmortem->dead_host
				  ? _("This reset counts against reboot_budget, which allows %d "
				      "more within %s.")
				  : _("accelward may have reset the host and been unable to store "
				      "that, so this end counts against reboot_budget, which "
				      "allows %d more within %s."),
			  core_reboots_left(core),
			  format_duration(core->config.budget_window_ms).text);
}

/* The alert comes after the file, so that accelwardctl postmortem has it when the alert is read. */
static void report(UNUSED void *data, int result)
{
	struct postmortem postmortem;
	struct incident *incident = NULL;

	helper_renew(&filer);
	if (result < 0)
		service_log(PRIORITY_WARNING,
			    "the post-mortem was not saved in " POSTMORTEM_FOLDER ": %s",
			    strerror(-result));
	postmortem_judge(recording, &postmortem);
	if (postmortem_is_news(recording, &postmortem))
		incident = postmortem_incident(recording, &postmortem);
	else
		service_log(PRIORITY_INFO, "the last boot ended in good order");
	count_reset(&postmortem, incident);
	quarantine_review(recording, &postmortem, incident);
	if (incident) {
		card_past_notes(incident, service_core()->recent_faults.records);
		incident->names_next_step = ending_is_unclean(postmortem.ending);
		if (incident->names_next_step)
			STR_ADD(incident->summary, _(" Next: accelwardctl postmortem"));
		core_file(service_core(), incident);
	}
	record_decode_all(addenda.bytes, addenda.size, add_to_ring, NULL);
	recorder_write();
	finish();
}

static void count_missing(void *data, UNUSED const struct card *card)
{
	++*(int *)data;
}

static void take_missing(UNUSED void *data, const struct card *card)
{
	struct record record = postmortem_missing_record(recording, card);

	take_record(NULL, &record);
	service_card_missing(card);
}

static void conclude(UNUSED void *data)
{
	const struct core *core = service_core();
	struct record review = recording_addendum(recording, RECORD_REVIEW);
	bool same_boot = recording->boot == this_run.boot;
	struct postmortem postmortem;
	int missing = 0;
	int error;

	if (!same_boot)
		postmortem_find_missing(recording, core->cards, core->card_count, count_missing,
					&missing);

	if (missing && clock_monotonic_ms() - this_run.time_ms < LATE_CARD_MS) {
		timer_start(&later, RETRY_MS, conclude, NULL);
		return;
	}
	if (missing)
		postmortem_find_missing(recording, core->cards, core->card_count, take_missing,
					NULL);
	review.review =
		(struct review_record){ same_boot,
					this_run.wall_ms - (same_boot ? 0 : this_run.time_ms) };
	take_record(NULL, &review);
	postmortem_judge(recording, &postmortem);
	filing = (struct filing){ recording->boot, recording->run, postmortem.ending };
	error = helper_call(&filer, addenda.bytes, addenda.size, DEADLINE_MS / 6);
	if (error)
		report(NULL, error);
}

static void inquired(UNUSED void *data, int result)
{
	helper_renew(&inquirer);
	if (result < 0)
		service_log(PRIORITY_WARNING, "the post-mortem is incomplete: %s",
			    strerror(-result));
	if (recording->begun)
		conclude(NULL);
	else
		finish();
}

static void ready(void)
{
	int error = -ENOMEM;

	this_run = recorder_record(RECORD_RUN);
	recording = recording_new();
	inquirer = (struct helper){ "postmortem", inquire, take_message, inquired };
	filer = (struct helper){ "postmortem", save, NULL, report };
	if (recording)
		error = helper_call(&inquirer, NULL, 0, DEADLINE_MS);
	if (!error)
		return;
	service_log(PRIORITY_WARNING, "there is no post-mortem: %s", strerror(-error));
	finish();
}

bool postmortem_is_over(void)
{
	return !recording;
}

const struct part postmortem_part = { .ready = ready };
