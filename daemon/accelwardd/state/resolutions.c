// SPDX-License-Identifier: GPL-2.0-only
/* Keeps which incidents are open: takes each in, stores the list, and tells of what changes. */
#include "accelwardd/state/state.h"
#include "hooks/hooks.h"
#include "output/text/field.h"
#include "store/store.h"

static struct resolutions all;
/* No list was stored, so the history is that of an earlier release. Nothing of it is told. */
static bool inheriting;
static uint64_t stored_up_to;

/* Those that the post-mortem is about to call missing. */
static struct awaited_card missing[CARDS_MAX];
static int missing_count;

static struct write_queue queue = { resolutions_commit };

struct resolutions *resolutions_now(void)
{
	return &all;
}

void resolutions_save(void)
{
	AUTO_FREE char *text = all.changed && queue.writer ? resolutions_text(&all) : NULL;

	if (!text)
		return;
	(void)resolutions_publish(text);
	all.changed = write_queue_post(&queue, text, strlen(text));
	metrics_note_change();
	service_status_changed();
}

int resolutions_stored(void)
{
	if (all.changed)
		return -ENOMEM;
	return queue.first ? write_queue_error(&queue) : 1;
}

static void tell(const struct resolution *resolution, enum update update,
		 const struct awaited_card *card)
{
	service_log(PRIORITY_INFO, "%s", update_sentence(resolution, update, card).text);
	if (resolution->hooked && service_core()->config.hooks_folder[0])
		hook_queue_update(&all, resolution, update, card);
}

void resolutions_describe(const json_t *public_record)
{
	struct resolution *resolution =
		resolutions_find(&all, (uint64_t)field_integer(public_record, "id"));
	const char *summary = json_text(public_record, "summary");

	if (resolution && resolution_is_open(resolution)) {
		free(resolution->summary);
		resolution->summary = strdup(summary);
	}
}

static void note_missing(const struct card *card)
{
	if (missing_count == CARDS_MAX)
		return;
	missing[missing_count].device = card->place.device;
	STR_SET(missing[missing_count].serial, card->versions.serial);
	missing_count++;
}

json_t *resolutions_take_record(json_t *record, bool hooked)
{
	const struct core *core = service_core();
	struct awaited_card cards[CARDS_MAX];
	struct incident_brief brief = brief_of_json(record, cards);
	struct resolution *resolution = resolutions_find(&all, brief.id);
	bool was_open = resolution && resolution_is_open(resolution);
	json_t *marked = json_copy(record);

	/* A card that has just come may still have the serial number of the last one there. */
	for (int i = 0; i < brief.card_count; i++)
		if (core_card(core, cards[i].device) && brief.kind != EVENT_CARD_MISSING)
			STR_SET(cards[i].serial,
				card_record_serial(core_card(core, cards[i].device)));
	resolution = resolutions_take(&all, &brief, cards, core->wall_ms);
	if (resolution && hooked && !resolution->hooked)
		resolution->hooked = all.changed = true;
	if (event_kind_is_crash(brief.kind) || brief.kind == EVENT_CARD_MISSING)
		for (; resolution && missing_count > 0; missing_count--)
			resolution_await(resolution, &missing[missing_count - 1]);
	resolution_mark(marked, resolution);
	if (was_open && brief.over)
		json_put_text(marked, "update", update_name(UPDATE_CLOSED));
	return marked;
}

/* All of the history after an upgrade, and otherwise what a crash kept from the list. */
void resolutions_recall(json_t *record)
{
	const struct core *core = service_core();
	struct awaited_card cards[CARDS_MAX];
	struct incident_brief brief = brief_of_json(record, cards);
	struct resolution *resolution = resolutions_find(&all, brief.id);
	bool is_new = !resolution;

	if (resolution ? !resolution_is_open(resolution) : brief.id <= stored_up_to)
		return;
	/* The list has had the revisions that a crash did not keep from it. */
	if (resolution && resolution->summary && !inheriting && !brief.over &&
	    brief.priority >= resolution->incident.priority)
		return;
	resolution = resolutions_take(&all, &brief, cards, core->wall_ms);
	if (!resolution)
		return;
	if (is_new || inheriting)
		resolution->hooked = (int)resolution->incident.priority <=
				     PRIORITY_CRITICAL + core->config.hooks_severity;
	incident_drop_quotes(record);
	resolutions_describe(record);
}

void resolutions_begin(bool (*stands)(const struct resolution *resolution))
{
	for (int i = all.count; inheriting && i-- > 0;)
		if (all.items[i].incident.id <= all.closed_up_to &&
		    (!resolution_is_open(&all.items[i]) || !stands(&all.items[i])))
			resolutions_drop(&all, &all.items[i]);
	inheriting = false;
	all.tell = tell;
	/* Only now, so that the history, the budgets and the hooks' spool get to the disk first. */
	disk_add(&queue);
	resolutions_save();
}

void resolutions_end_recall(void)
{
	if (inheriting)
		all.closed_up_to = service_core()->next_id - 1;
}

static bool load(const char *path)
{
	int error = resolutions_load_from(path, &all);

	if (error && error != -ENOENT)
		unread_set_aside(PATH("%s", path), error,
				 _("Acknowledgements may be lost, and open incidents closed"));
	return !error;
}

/* It starts before the history, which it is then shown. The copy under /run is never the older. */
static int start(void)
{
	inheriting = !load(RESOLUTIONS_RUN) && !load(RESOLUTIONS_DISK);
	stored_up_to = all.closed_up_to;
	all.changed = true;
	core_recall(service_core(),
		    MAX(all.closed_up_to, all.count ? all.items[all.count - 1].incident.id : 0),
		    NULL);
	return 0;
}

static void add_status(json_t *status)
{
	json_object_set_new(status, "open_incidents", unresolved_json(&all));
}

const struct part resolutions_part = { .start = start,
				       .missing = note_missing,
				       .status = add_status };
