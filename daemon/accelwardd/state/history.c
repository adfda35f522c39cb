// SPDX-License-Identifier: GPL-2.0-only
/* Keeps incidents on disk, and at start recalls what the core needs of them. */
#include "store/history.h"

#include "base/clock.h"
#include "base/file.h"

#include "accelwardd/state/state.h"
#include "output/json.h"
#include "store/store.h"

#define QUEUE_BYTES (4 * MIB)
#define FLUSH_MS (5 * SECOND_MS)
/* The command lines' part of history_size. The incidents and their public copy share the rest. */
#define COMMANDS_SHARE 8

struct history_write {
	enum history_file file;
	int64_t limit_bytes;
	char line[];
};

static bool spooled;
static int read_error;
static unsigned int unread_lines;

/* A letter with no line only brings the files of an earlier release up to date. */
static int deliver(const void *message, size_t size)
{
	static bool published;
	const struct history_write *item = message;
	int error = published ? 0 : history_publish(incident_drop_quotes);

	published = !error;
	if (error || size == sizeof(*item))
		return error;
	return history_append(item->file, item->line, size - sizeof(*item), item->limit_bytes);
}

static struct write_queue queue = { deliver, QUEUE_BYTES };

static void post(enum history_file file, const char *line)
{
	int64_t limit = service_core()->config.history_bytes, share = limit / COMMANDS_SHARE;
	size_t length = line ? strlen(line) : 0;
	struct history_write *item = line ? calloc(1, sizeof(*item) + length + 1) : NULL;

	if (!item)
		return;
	item->file = file;
	item->limit_bytes = file == HISTORY_COMMANDS ? share : (limit - share) / 2;
	memcpy(item->line, line, length + 1);
	(void)write_queue_post(&queue, item, sizeof(*item) + length);
	free(item);
}

void history_store_commands(const struct incident *incident)
{
	AUTO_JSON json_t *record = json_pack("{sIs{}}", "id", (json_int_t)incident->id, "commands");
	json_t *commands = json_object_get(record, "commands");
	AUTO_FREE char *line = NULL;

	for (int i = 0; i < incident->holder_count; i++)
		cmdlines_add(commands, incident->holders[i].pid, &incident->holders[i].identity);
	if (json_object_size(commands) == 0)
		return;
	line = history_line(record);
	post(HISTORY_COMMANDS, line);
}

void history_store_line(const char *line)
{
	(void)history_spool(HISTORY_INCIDENTS, line);
	spooled = true;
}

void history_commit_line(const char *line)
{
	post(HISTORY_INCIDENTS, line);
}

void history_store_public(json_t *record)
{
	AUTO_FREE char *line = NULL;

	json_object_del(record, "untold");
	incident_drop_quotes(record);
	line = history_line(record);
	if (line)
		(void)history_spool(HISTORY_PUBLIC, line);
	spooled = true;
	post(HISTORY_PUBLIC, line);
}

static void recall_job(const json_t *incident, struct recent_fault *recent_fault)
{
	const json_t *holder = json_array_get(json_object_get(incident, "holders"), 0), *event;
	struct identity identity = { .uid = (uid_t)json_integer_value(
					     json_object_get(holder, "uid")) };
	size_t i;

	json_array_foreach(json_object_get(incident, "events"), i, event)
		if (!recent_fault->kernel[0])
			STR_SET(recent_fault->kernel, json_text(event, "kernel"));
	STR_SET(identity.comm, json_text(holder, "comm"));
	STR_SET(identity.unit, json_text(holder, "unit"));
	STR_SET(identity.container, json_text(holder, "container"));
	STR_SET(identity.image, json_text(holder, "image"));
	STR_SET(identity.job, json_text(holder, "job"));
	STR_SET(identity.model, json_text(holder, "model"));
	recent_fault_set_job(recent_fault, 0, &identity);
	STR_SET(recent_fault->job.text, json_text(holder, "job_id"));
}

static void recall(void *data, json_t *incident)
{
	struct core *core = data;
	const char *state = json_text(incident, "state");
	struct recent_fault recent_fault = {
		.id = (uint64_t)json_integer_value(json_object_get(incident, "id")),
		.kind = str_equal(json_text(incident, "kind"), event_kind_name(EVENT_VM_FAULT))
				? EVENT_VM_FAULT
				: EVENT_CARD_FAILED,
		.failed = (str_equal(state, state_name(AW_STATE_FAILED)) ||
			   str_equal(state, state_name(AW_STATE_LOST))) &&
			  str_equal(json_text(incident, "priority"), "critical") &&
			  !str_equal(json_text(incident, "kind"), event_kind_name(EVENT_REPAIR)),
		.device = bdf_parse(json_text(incident, "device")),
	};

	alerts_recall(incident);
	card_record_recall(incident);
	STR_SET(recent_fault.serial, card_serial_of_json(json_object_get(incident, "card")));
	if (recent_fault.kind == EVENT_VM_FAULT)
		recall_job(incident, &recent_fault);
	core_recall(core, recent_fault.id,
		    rfc3339_parse(json_text(incident, "time"), &recent_fault.wall_ms) < 0
			    ? NULL
			    : &recent_fault);
	resolutions_recall(incident);
}

/* Release 0.1.0 had no public spool, and a kill can come between the two. */
static void repost(const char *line)
{
	AUTO_JSON json_t *record = json_restore_messages(json_loads(line, 0, NULL));

	spooled = true;
	post(HISTORY_INCIDENTS, line);
	history_store_public(record);
}

unsigned int history_unread_lines(void)
{
	return unread_lines;
}

void history_report_gap(unsigned int known_lines)
{
	struct gap gap = { GAP_STATE, "history", BDF_NONE,
			   .what = _("a part of the history could not be read"),
			   .advice =
				   _("The journal still has those alerts: journalctl -u accelward. "
				     "When you have looked, run accelwardctl forget history.") };

	if (!read_error && unread_lines <= known_lines)
		return;
	if (read_error) {
		STR_ADD(gap.detail, _("In %s: %s."), STATE_FOLDER, strerror(-read_error));
		STR_SET(gap.advice, _("Repair that disk, and restart the service."));
	} else {
		STR_ADD(gap.detail, _("Lines that are damaged or from a later release: %u."),
			unread_lines);
	}
	gap_report(&gap);
}

static int start(void)
{
	struct history_losses losses;

	read_error = history_each(recall, service_core(), &losses);
	core_recall(service_core(), losses.last_id, NULL);
	resolutions_end_recall();
	unread_lines = losses.damaged + losses.newer;
	disk_add(&queue);
	post(HISTORY_INCIDENTS, "");
	history_spool_replay(repost);
	return 0;
}

static void clear_spool(void)
{
	if (spooled && !queue.first && alerts_are_committed()) {
		history_spool_clear();
		spooled = false;
	}
}

static void add_coverage(json_t *status)
{
	struct coverage coverage = { COVERAGE_PARTIAL };
	int error = write_queue_error(&queue);

	if (error < 0) {
		STR_ADD(coverage.reason, _("cannot write in %s (%s): incidents wait in memory"),
			STATE_FOLDER, strerror(-error));
	} else if (queue.dropped > 0) {
		STR_SET(coverage.reason, _("some incidents waited too long for the disk, and are "
					   "only in the journal"));
	} else {
		coverage.state = COVERAGE_FULL;
		STR_ADD(coverage.reason, _("kept in %s"), STATE_FOLDER);
	}
	status_put_coverage(status, "history", coverage);
}

static void stop(void)
{
	writer_flush(queue.writer, FLUSH_MS);
	clear_spool();
}

const struct part history_part = {
	.start = start, .tick = clear_spool, .status = add_coverage, .stop = stop
};
