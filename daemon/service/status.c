// SPDX-License-Identifier: GPL-2.0-only
/* Writes the snapshot that accelwardctl reads: on a change, and each second while it is being read.
 */
#include <sys/inotify.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/loop.h"
#include "service/service.h"
#include "store/store.h"
#include "vendor/traits.h"

/* Changes that come together are written together. A large snapshot waits longer for more. */
#define GATHER_MS 20

static struct timer soon;
static struct watch readers;
static int watched = -1; /* inotify's number for the snapshot, until somebody opens it */
static int64_t written_ms, gather_ms = GATHER_MS;
static bool behind;

/* One event for each snapshot, so that no reader can keep the daemon busy. */
static void await_reader(void)
{
	if (watched >= 0)
		(void)inotify_rm_watch(readers.fd, watched);
	watched = readers.active
			  ? inotify_add_watch(readers.fd, PATH(SNAPSHOT_PATH), IN_OPEN | IN_ONESHOT)
			  : -1;
}

static void insert_by_memory(json_t *holders, json_t *holder)
{
	json_int_t bytes = json_integer_value(json_object_get(holder, "memory"));
	size_t at = json_array_size(holders);

	while (at > 0 && json_integer_value(json_object_get(json_array_get(holders, at - 1),
							    "memory")) <= bytes)
		at--;
	json_array_insert_new(holders, at, holder);
}

static json_t *holders_of(const struct core *core, const struct card *card)
{
	json_t *holders = json_array();

	for (const struct process *process = core->processes; process; process = process->next) {
		for (int i = 0; i < process->holding_count; i++) {
			const struct holding *holding = &process->holdings[i];

			if (holding->device == card->place.device && holding->bytes > 0 &&
			    (process->listed || !process->exited))
				insert_by_memory(holders, holder_json(&(struct holder){
								  process->serial, process->pid,
								  process->identity, *holding,
								  process->exited }));
		}
	}
	return holders;
}

static json_t *cards_json(const struct core *core)
{
	const struct card *cards[CARDS_MAX];
	json_t *list = json_array();

	service_cards_by_address(cards);
	for (int i = 0; i < core->card_count; i++) {
		json_t *card = card_json(cards[i], core->now_ms);

		json_object_set_new(card, "holders", holders_of(core, cards[i]));
		json_array_append_new(list, card);
	}
	return list;
}

static json_t *others_json(const struct core *core)
{
	json_t *list = json_array();

	for (const struct process *process = core->processes; process; process = process->next) {
		bool holds = false;
		json_t *other;

		for (int i = 0; i < process->holding_count; i++)
			holds = holds || process->holdings[i].bytes > 0;
		if (holds || !process->listed)
			continue;
		other = process_json(process->pid, &process->identity);
		json_put_text(other, "vendor", vendor_traits(process->vendor)->name);
		if (process->unattributed)
			json_object_set_new(other, "unattributed", json_true());
		if (process->exited)
			json_object_set_new(other, "exited", json_true());
		json_array_insert_new(list, 0, other);
	}
	return list;
}

void status_put_coverage(json_t *status, const char *name, struct coverage coverage)
{
	json_object_set_new(json_object_get(status, "coverage"), name, coverage_json(&coverage));
}

void status_write(bool running)
{
	static int last_error;
	const struct core *core = service_core();
	int64_t began_ms = core->now_ms;
	AUTO_JSON json_t *commands = json_object();
	AUTO_JSON json_t *status = json_pack("{sssososo}", "mode", mode_name(core->config.mode),
					     "cards", cards_json(core), "processes",
					     others_json(core), "coverage", json_object());
	int error;

	timer_stop(&soon);
	if (!status)
		return;
	for (const struct process *process = core->processes; process; process = process->next)
		if (core_process(core, process->pid) == process)
			cmdlines_add(commands, process->pid, &process->identity);
	service_collect_status(status);
	error = snapshot_save(status, commands, running);
	if (error < 0 && error != last_error)
		service_log(PRIORITY_ERROR, "Cannot write the status under " RUN_FOLDER ": %s.",
			    strerror(-error));
	last_error = error;
	if (!running)
		json_put_text(status, "problem", _("the daemon is not running"));
	check_file_write(status);
	written_ms = clock_monotonic_ms();
	gather_ms = MIN(MAX(GATHER_MS, 4 * (written_ms - began_ms)), SECOND_MS / 2);
	await_reader();
	if (behind)
		(void)snapshot_pulse(false);
	behind = false;
}

static void write_now(UNUSED void *data)
{
	if (service_is_ready())
		status_write(true);
}

void service_status_changed(void)
{
	if (!soon.active || soon.due_ms > clock_monotonic_ms() + gather_ms)
		timer_start(&soon, gather_ms, write_now, NULL);
}

void status_falls_behind(void)
{
	behind = true;
	(void)snapshot_pulse(true);
	service_status_changed();
}

static void take_reader(UNUSED void *data)
{
	struct inotify_event events[16];
	ssize_t size = read(readers.fd, events, sizeof(events));

	for (ssize_t i = 0; i < size / (ssize_t)sizeof(events[0]); i++)
		if (events[i].wd == watched)
			watched = -1;
	if (watched < 0 && !soon.active)
		timer_start(&soon, written_ms + SECOND_MS - clock_monotonic_ms(), write_now, NULL);
}

static void tick(void)
{
	bool unread = watched >= 0 && clock_monotonic_ms() - written_ms < SNAPSHOT_UNREAD_MS;

	if ((snapshot_pulse(behind) < 0 || !unread) && !soon.active)
		service_status_changed();
}

/* Without inotify, the snapshot is written every second. */
static int start(void)
{
	int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (fd >= 0 && watch_start(&readers, fd, EPOLLIN, take_reader, NULL) < 0)
		close(fd);
	return 0;
}

static void process_changed(const struct process *process)
{
	if (process->exited)
		service_status_changed();
}

static void card_changed(UNUSED const struct card *card)
{
	service_status_changed();
}

static void stop(void)
{
	status_write(false);
}

const struct part status_part = { .start = start,
				  .tick = tick,
				  .process = process_changed,
				  .reload = service_status_changed,
				  .card = card_changed,
				  .stop = stop };
