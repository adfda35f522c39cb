// SPDX-License-Identifier: GPL-2.0-only
/* Queues alerts for the hooks. The queue is in memory, with copies under /run and on the disk. */

#include "base/clock.h"
#include "base/helper.h"
#include "base/loop.h"
#include "hooks/private.h"
#include "output/text/field.h"

#include "base/json.h"

#define LIST_AGAIN_MS (5 * SECOND_MS)
/* The folder is also listed with no alert, to have a process ready for each hook. */
#define COUNT_EVERY_MS (2 * SECOND_MS)
/* A new lister starts once the last has been reaped. */
#define LISTER_GONE_MS 100

struct entry_found {
	bool executable;
	char name[HOOK_NAME_MAX];
};

struct hook_spool hook_queue;

static struct helper lister;
static struct timer soon;
static bool disk_has_alerts;
static int list_error, executables;
static bool only_counts;       /* the listing is for no alert */
static uint64_t listing_up_to; /* the serial of the last alert that the listing is for */

static int write_disk(const void *text, size_t size)
{
	return file_make_folders(PATH(STATE_FOLDER))
		       ?: file_replace(PATH(HOOK_SPOOL_DISK), text, size, 0600, true);
}

static struct write_queue disk = { write_disk };

/* A host with no hooks is spared the disk: an alert goes there once it is known to be wanted. */
static void save(bool to_disk)
{
	AUTO_FREE char *text = hook_spool_text(&hook_queue, clock_monotonic_ms());

	if (!text)
		return;
	if (file_replace(PATH(HOOK_SPOOL_RUN), text, strlen(text), 0600, false) < 0)
		(void)unlink(PATH(HOOK_SPOOL_RUN));
	if (to_disk && (text[0] || disk_has_alerts) &&
	    write_queue_post(&disk, text, strlen(text)) == 0)
		disk_has_alerts = text[0];
}

void hook_queue_changed(void)
{
	for (struct spooled *alert = hook_queue.first, *next; alert; alert = next) {
		next = alert->next;
		if (!service_core()->config.hooks_folder[0] ||
		    (alert->addressed && alert->pending_count == 0))
			hook_spool_remove(&hook_queue, alert);
	}
	save(true);
}

bool hook_queue_awaits_first_run(uint64_t incident)
{
	for (const struct spooled *alert = hook_queue.first; alert; alert = alert->next) {
		if (alert->incident == incident && !alert->addressed)
			return true;
		for (int i = 0; alert->incident == incident && i < alert->pending_count; i++)
			if (alert->pending_runs[i].tries == 0)
				return true;
	}
	return false;
}

int hook_queue_error(void)
{
	return list_error;
}

static void send_entry(const char *name, bool executable)
{
	struct entry_found found = { executable };

	STR_SET(found.name, name);
	helper_send(&found, sizeof(found));
}

static int serve_listing(const void *folder, UNUSED size_t size)
{
	return hook_list(PATH("%s", (const char *)folder), send_entry);
}

static bool is_being_addressed(const struct spooled *alert)
{
	return !only_counts && !alert->addressed && alert->serial <= listing_up_to;
}

static void take_entry(UNUSED void *data, const void *message, UNUSED size_t size)
{
	const struct entry_found *found = message;
	char shown[HOOK_NAME_MAX];

	executables += found->executable;
	STR_SET(shown, found->name);
	str_clean(shown);
	for (struct spooled *alert = hook_queue.first; alert; alert = alert->next) {
		const char *problem = NULL;

		if (!is_being_addressed(alert) || pending_run_find(alert, found->name))
			continue;
		if (!found->executable)
			drill_note(alert->incident, shown, "skipped", _("it is not executable"));
		else if (!str_equal(shown, found->name))
			problem = _("its name is not plain UTF-8");
		else if (!pending_run_add(alert, found->name))
			problem = _("only the first 16 hooks are run");
		if (!problem)
			continue;
		drill_note(alert->incident, shown, "failed", problem);
		service_log(PRIORITY_WARNING, "Hook %s is not run: %s.", shown, problem);
	}
}

static bool list(bool to_count)
{
	const struct config *config = &service_core()->config;

	helper_keep_ready(&lister);
	if (helper_call(&lister, config->hooks_folder, strlen(config->hooks_folder),
			config->helper_deadline_ms) < 0)
		return false;
	only_counts = to_count;
	executables = 0;
	return true;
}

static void address(UNUSED void *data)
{
	const struct spooled *alert = hook_queue.first;

	while (alert && alert->addressed)
		alert = alert->next;
	if (!alert)
		return;
	save(list_error < 0);
	if (list(false))
		listing_up_to = hook_queue.serials;
	else
		timer_start(&soon, helper_is_stuck(&lister) ? LIST_AGAIN_MS : LISTER_GONE_MS,
			    address, NULL);
}

static void listed(UNUSED void *data, int result)
{
	if (result == 0)
		hook_runs_prepare(executables);
	if (only_counts) {
		if (list_error == 0)
			address(NULL);
		return;
	}
	if (result < 0 && result != list_error)
		service_log(PRIORITY_ERROR,
			    "Cannot list the hooks in %s: %s. Alerts wait for them.",
			    service_core()->config.hooks_folder, strerror(-result));
	list_error = result;
	for (struct spooled *alert = hook_queue.first; alert && result == 0; alert = alert->next)
		if (is_being_addressed(alert))
			alert->addressed = true;
	hook_queue_changed();
	hook_runs_start();
	timer_start(&soon, result < 0 ? LIST_AGAIN_MS : 0, address, NULL);
}

/* Hooks that have heard of an incident hear the rest too, the all-clear included. */
bool hook_queue_wants(const struct incident *incident)
{
	const struct config *config = &service_core()->config;

	return config->hooks_folder[0] &&
	       (incident->kind == EVENT_DRILL ||
		(int)incident->worst_alert <= PRIORITY_CRITICAL + config->hooks_severity);
}

bool hook_queue_has_secured(uint64_t incident)
{
	for (const struct spooled *alert = hook_queue.first; alert; alert = alert->next)
		if (alert->incident == incident)
			return alert->addressed && !disk.first;
	return true;
}

/* An update's key is that of its incident's alert, a slash, and what it tells. */
static bool follows(const struct spooled *update, const struct spooled *alert)
{
	const char *rest = str_after(update->key.text, alert->key.text);

	return rest && *rest == '/';
}

bool hook_queue_holds_back(const struct spooled *update, const char *hook)
{
	for (struct spooled *alert = hook_queue.first; alert != update; alert = alert->next)
		if (alert->incident == update->incident && strchr(update->key.text, '/') &&
		    (!alert->addressed || pending_run_find(alert, hook)))
			return true;
	return false;
}

/* An incident that has opened again is not closed, whatever an update that still waits says. */
static void drop_updates(const struct spooled *alert)
{
	for (struct spooled *each = hook_queue.first, *next; each; each = next) {
		next = each->next;
		if (follows(each, alert) && strstr(each->key.text, update_name(UPDATE_CLOSED)))
			hook_spool_remove(&hook_queue, each);
	}
}

static void enqueue(const json_t *record, bool follows_up)
{
	const struct core *core = service_core();
	struct spooled head = { .incident = (uint64_t)field_integer(record, "id"),
				.device = bdf_parse(json_text(record, "device")),
				.priority = priority_of_name(json_text(record, "priority")),
				.since_ms = core->now_ms };
	AUTO_JSON json_t *alert =
		hook_alert_json(record, core_card(core, head.device), mode_name(core->config.mode));
	AUTO_FREE char *text = json_dump_stored(alert, JSON_STORED);
	int64_t wall_ms = 0;

	if (!text) {
		hook_queue.dropped++;
		return;
	}
	(void)rfc3339_parse(json_text(record, "time"), &wall_ms);
	if (field_is_true(alert, "drill")) {
		/* A drill must never push a real alert out. */
		head.priority = PRIORITY_INFO;
		STR_SET(head.key.text, "drill");
	} else {
		/* With the time, since ids start again when the history is lost. */
		STR_ADD(head.key.text, "%llu@%lld", (unsigned long long)head.incident,
			(long long)wall_ms);
	}
	if (follows_up)
		STR_ADD(head.key.text, "/%s %s", json_text(record, "update"),
			json_text(record, "device"));
	else if (field_is_true(record, "open"))
		drop_updates(&head);
	hook_spool_add(&hook_queue, &head, text);
	timer_start(&soon, 0, address, NULL);
}

void hook_queue_alert(const json_t *record)
{
	enqueue(record, false);
}

/* The history does not say that it is owed, so a crash must find it in the spool. */
void hook_queue_follow_up(const json_t *record)
{
	enqueue(record, true);
	save(true);
}

/* The copy under /run is never older than the disk's. */
static void load(void)
{
	const char *name = file_exists(PATH(HOOK_SPOOL_RUN)) ? HOOK_SPOOL_RUN : HOOK_SPOOL_DISK;
	int unread = hook_spool_load(&hook_queue, PATH("%s", name), clock_monotonic_ms());

	disk_has_alerts = file_exists(PATH(HOOK_SPOOL_DISK));
	if (unread != 0 && unread != -ENOENT)
		unread_set_aside(PATH("%s", name), unread < 0 ? unread : -EBADMSG,
				 _("Alerts that waited for a hook may be lost"));
}

static struct helper lister = { "hook-list", serve_listing, take_entry, listed };

static int start(void)
{
	disk_add(&disk);
	load();
	return 0;
}

static void count_hooks(void)
{
	if (service_core()->config.hooks_folder[0])
		(void)list(true);
}

static void resume(void)
{
	if (hook_queue.first || file_exists(PATH(HOOK_SPOOL_RUN)))
		hook_queue_changed();
	address(NULL);
	hook_runs_start();
	count_hooks();
}

static void own_up(void)
{
	static uint64_t told;
	static int64_t told_ms = -MINUTE_MS;

	if (hook_queue.dropped == told || clock_monotonic_ms() - told_ms < MINUTE_MS)
		return;
	service_log(
		PRIORITY_WARNING,
		"%llu alerts were dropped from the hooks' full spool. See accelwardctl incidents.",
		(unsigned long long)(hook_queue.dropped - told));
	told = hook_queue.dropped;
	told_ms = clock_monotonic_ms();
}

static void tick(void)
{
	static unsigned int ticks;

	own_up();
	if (++ticks % (COUNT_EVERY_MS / SECOND_MS) == 0)
		count_hooks();
}

static void stop(void)
{
	hook_runs_stop();
	if (hook_queue.first)
		save(true);
}

const struct part hook_queue_part = {
	.start = start, .ready = resume, .reload = resume, .tick = tick, .stop = stop
};
