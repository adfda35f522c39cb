// SPDX-License-Identifier: GPL-2.0-only
/*
 * Stores incidents and tells them. An alert's line in the history names who has yet to be told, and
 * is stored before anybody is. So a crash can repeat an alert, under the same id, and loses none.
 */

#include "accelwardd/state/state.h"
#include "base/clock.h"
#include "base/loop.h"
#include "hooks/hooks.h"
#include "output/json.h"
#include "output/text/field.h"
#include "store/history.h"

#define LOOK_MS 10
/* Most alerts are told sooner than this, and the disk then gets one line for them and not two. */
#define COMMIT_MS 100
#define FLUSH_MS (3 * SECOND_MS)
/* Past this many, the next daemon tells the rest again. */
#define UNTOLD_MAX 1000

struct untold {
	uint64_t id;
	bool journal, hooks; /* have yet to be told */
	uint64_t entry;	     /* its number in the log's queue */
	char *line;	     /* of its last revision */
	bool committed;
	int64_t since_ms;
	struct untold *next;
};

static struct untold *waiting;
static struct timer timer;

static struct untold **link_to(uint64_t id)
{
	struct untold **link = &waiting;

	while (*link && (*link)->id != id)
		link = &(*link)->next;
	return link;
}

static struct untold *find_or_add(uint64_t id)
{
	struct untold **link = link_to(id);

	if (!*link && (*link = calloc(1, sizeof(**link))))
		(*link)->id = id;
	return *link;
}

static void forget(struct untold **link)
{
	struct untold *untold = *link;

	*link = untold->next;
	free(untold->line);
	free(untold);
}

static char *line_of(json_t *record, const struct untold *untold)
{
	json_t *names = json_array();

	if (untold && untold->journal)
		json_array_append_new(names, json_string("journal"));
	if (untold && untold->hooks)
		json_array_append_new(names, json_string("hooks"));
	json_object_del(record, "untold");
	if (json_array_size(names) > 0)
		json_object_set(record, "untold", names);
	json_decref(names);
	return history_line(record);
}

static void commit(struct untold *untold)
{
	if (!untold->committed && untold->line)
		history_commit_line(untold->line);
	untold->committed = true;
}

static void store(json_t *record, struct untold *untold)
{
	AUTO_FREE char *line = line_of(record, untold);

	json_object_del(record, "untold");
	json_object_del(record, "format");
	if (!line)
		return;
	history_store_line(line);
	if (!untold) {
		history_commit_line(line);
		return;
	}
	free(untold->line);
	untold->line = line;
	untold->committed = false;
	line = NULL;
}

/* Stores it again if somebody more has been told. */
static void follow(struct untold *untold)
{
	bool journal = untold->journal && !log_has_delivered(untold->entry);
	bool hooks = untold->hooks && !hook_queue_has_secured(untold->id);
	bool overdue = clock_monotonic_ms() - untold->since_ms >= COMMIT_MS;
	AUTO_JSON json_t *record = NULL;

	if ((journal != untold->journal || hooks != untold->hooks) && untold->line) {
		untold->journal = journal;
		untold->hooks = hooks;
		record = json_loads(untold->line, 0, NULL);
		store(record, untold);
	}
	if (overdue || (!journal && !hooks))
		commit(untold);
}

static void look(UNUSED void *data)
{
	int count = 0;

	for (struct untold **link = &waiting; *link;) {
		follow(*link);
		if (((*link)->journal || (*link)->hooks) && (*link)->line &&
		    ++count <= UNTOLD_MAX) {
			link = &(*link)->next;
			continue;
		}
		commit(*link);
		forget(link);
	}
	if (waiting)
		timer_start(&timer, alerts_are_committed() ? 10 * LOOK_MS : LOOK_MS, look, NULL);
}

static void tell(const json_t *record, struct untold *untold, bool journal, bool hooks)
{
	uint64_t entry = journal ? log_alert(record) : 0;

	if (untold && journal)
		untold->entry = entry;
	if (hooks)
		hook_queue_alert(record);
	if (journal)
		alert_counts_add(record);
	metrics_note_change();
	timer_start(&timer, LOOK_MS, look, NULL);
}

static json_t *record_of(const struct incident *incident)
{
	json_t *record = incident_json(incident);

	json_object_set_new(record, "host", host_json());
	/* Whoever sees the incident must see the state that goes with it. */
	if (service_is_ready())
		status_falls_behind();
	return record;
}

static void store_the_rest(json_t *record, const struct incident *incident)
{
	history_store_public(record);
	history_store_commands(incident);
	card_record_take(incident);
	resolutions_describe(record);
	resolutions_save();
}

void alerts_store(const struct incident *incident)
{
	AUTO_JSON json_t *record = record_of(incident);

	store(record, *link_to(incident->id));
	json_decref(resolutions_take_record(record, false));
	store_the_rest(record, incident);
}

void alerts_raise(const struct incident *incident)
{
	AUTO_JSON json_t *record = record_of(incident);
	struct untold *untold = find_or_add(incident->id);
	bool hooks = hook_queue_wants(incident);
	AUTO_JSON json_t *marked = NULL;

	if (untold) {
		untold->journal = true;
		untold->hooks = untold->hooks || hooks;
		untold->since_ms = clock_monotonic_ms();
	}
	store(record, untold);
	marked = resolutions_take_record(record, hooks);
	tell(marked ?: record, untold, true, hooks);
	if (hooks)
		hook_updates_note_alert(incident);
	store_the_rest(record, incident);
}

bool alerts_are_committed(void)
{
	for (const struct untold *untold = waiting; untold; untold = untold->next)
		if (!untold->committed)
			return false;
	return true;
}

static bool has_yet_to_tell(const json_t *record, const char *whom)
{
	const json_t *name;
	size_t i;

	json_array_foreach(json_object_get(record, "untold"), i, name)
		if (str_equal(json_string_value(name) ?: "", whom))
			return true;
	return false;
}

void alerts_recall(json_t *record)
{
	bool journal = has_yet_to_tell(record, "journal"), hooks = has_yet_to_tell(record, "hooks");
	uint64_t id = (uint64_t)field_integer(record, "id");
	struct untold *untold;

	if (*link_to(id))
		forget(link_to(id));
	untold = journal || hooks ? find_or_add(id) : NULL;
	if (!untold)
		return;
	untold->journal = journal;
	untold->hooks = hooks;
	untold->line = history_line(record);
	untold->committed = true;
}

/* It starts after the history, the log and the hooks' spool, and before anything new is alerted. */
static int start(void)
{
	for (struct untold *untold = waiting; untold; untold = untold->next) {
		AUTO_JSON json_t *record =
			untold->line ? json_restore_messages(json_loads(untold->line, 0, NULL))
				     : NULL;

		json_object_del(record, "untold");
		json_object_del(record, "format");
		resolution_mark(record, resolutions_find(resolutions_now(), untold->id));
		if (field_is_true(record, "over") &&
		    field_is(json_object_get(record, "closed"), "how",
			     closing_name(CLOSING_ALL_CLEAR)))
			json_put_text(record, "update", update_name(UPDATE_CLOSED));
		if (record)
			tell(record, untold, untold->journal, untold->hooks);
	}
	return 0;
}

static void stop(void)
{
	int64_t end_ms = clock_monotonic_ms() + FLUSH_MS;

	while (waiting && clock_monotonic_ms() < end_ms)
		loop_step(LOOK_MS);
	for (struct untold *untold = waiting; untold; untold = untold->next)
		commit(untold);
}

const struct part alerts_part = { .start = start, .stop = stop };
