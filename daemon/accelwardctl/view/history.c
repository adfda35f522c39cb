// SPDX-License-Identifier: GPL-2.0-only
/* The incidents on record, and how an operator picks one. */
#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/clock.h"
#include "base/file.h"
#include "output/text/field.h"

#define RECENT_MS (24 * HOUR_MS)

bool view_history(struct history_index *ret)
{
	const struct history_losses *losses = &ret->incidents.losses;
	int error = history_index_load(ret);

	if (error < 0)
		command_fail(_("cannot read the history in %s: %s"), PATH(STATE_FOLDER),
			     strerror(-error));
	if (losses->damaged > 0)
		command_fail(losses->damaged == 1
				     ? _("warning: skipped %zu damaged line of the history")
				     : _("warning: skipped %zu damaged lines of the history"),
			     (size_t)losses->damaged);
	if (losses->newer > 0)
		command_fail(losses->newer == 1 ? _("warning: skipped %zu line of the history that "
						    "a newer release wrote")
						: _("warning: skipped %zu lines of the history "
						    "that a newer release wrote"),
			     (size_t)losses->newer);
	return error == 0;
}

static json_t *read_marked(const struct history_index *history, const struct history_entry *entry)
{
	json_t *incident = history_index_read(history, entry);

	view_mark_replaced(incident, json_object_get(incident, "card"), entry->wall_ms);
	return incident;
}

json_t *view_recent_incidents(size_t most)
{
	AUTO_INDEX struct history_index history;
	size_t i = history_index_load(&history) < 0 ? 0 : history.count;
	int64_t since_ms = clock_wall_ms() - RECENT_MS;
	json_t *recent = json_array();

	while (i-- > 0 && json_array_size(recent) < most) {
		const struct history_entry *entry = &history.entries[i];

		if (entry->wall_ms == TIME_UNKNOWN || entry->wall_ms > since_ms)
			json_array_insert_new(recent, 0, read_marked(&history, entry));
	}
	return recent;
}

json_t *incident_read(const struct history_index *history, const struct history_entry *entry)
{
	json_t *incident = read_marked(history, entry);

	if (!incident)
		command_fail(_("cannot read incident %lld in %s"), entry->id, PATH(STATE_FOLDER));
	return incident;
}

/* Something broke. The rest are warnings, or tell what was done or what we cannot see. */
static bool is_failure(const struct history_entry *entry)
{
	enum event_kind kind = entry->kind;

	return entry->priority < PRIORITY_WARNING && kind != EVENT_REPAIR &&
	       kind != EVENT_FENCED_CARD_USED && kind != EVENT_DRILL && kind != EVENT_OPERATOR &&
	       kind != EVENT_COVERAGE_LOST && kind != EVENT_BAD_CONFIG;
}

/* Or what it followed from. With no failure on record, the newest incident stands for one. */
static const struct history_entry *newest_failure(const struct history_index *history)
{
	const struct history_entry *entry, *cause;
	size_t count = history->count;

	while (count > 0 && !is_failure(&history->entries[count - 1]))
		count--;
	entry = &history->entries[(count ?: history->count) - 1];
	while (entry->cause < entry->id && (cause = history_index_find(history, entry->cause)))
		entry = cause;
	return entry;
}

json_t *incident_pick(const struct history_index *history, const char *id)
{
	const struct history_entry *entry;
	uint64_t wanted = 0;

	if (id && str_to_u64(id, 10, &wanted) < 0)
		command_fail(
			_("\"%s\" is not an incident's number; accelwardctl incidents lists them"),
			id);
	else if (history->count == 0)
		command_fail(_("no incidents are on record"));
	else if (!id)
		return incident_read(history, newest_failure(history));
	else if ((entry = history_index_find(history, (long long)wanted)))
		return incident_read(history, entry);
	else
		command_fail(_("there is no incident %s; the history goes from %lld to %lld"), id,
			     history->entries[0].id, history->entries[history->count - 1].id);
	return NULL;
}
