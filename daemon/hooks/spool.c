// SPDX-License-Identifier: GPL-2.0-only
#include "hooks/private.h"

#include "base/json.h"

#define SPOOL_FORMAT 1

struct pending_run *pending_run_add(struct spooled *alert, const char *hook)
{
	char *name = alert->pending_count < HOOKS_MAX ? strdup(hook) : NULL;

	if (!name)
		return NULL;
	alert->pending_runs[alert->pending_count] = (struct pending_run){ name };
	return &alert->pending_runs[alert->pending_count++];
}

struct pending_run *pending_run_find(struct spooled *alert, const char *hook)
{
	for (int i = 0; i < alert->pending_count; i++)
		if (str_equal(alert->pending_runs[i].hook, hook))
			return &alert->pending_runs[i];
	return NULL;
}

void pending_run_remove(struct spooled *alert, struct pending_run *pending)
{
	free(pending->hook);
	*pending = alert->pending_runs[--alert->pending_count];
}

static void remove_at(struct spooled **link)
{
	struct spooled *alert = *link;

	*link = alert->next;
	for (int i = 0; i < alert->pending_count; i++)
		free(alert->pending_runs[i].hook);
	free(alert);
}

void hook_spool_remove(struct hook_spool *spool, struct spooled *alert)
{
	struct spooled **link = &spool->first;

	while (*link != alert)
		link = &(*link)->next;
	remove_at(link);
}

/* What must go for the queue to be within its bounds, or NULL. */
static struct spooled *excess(const struct hook_spool *spool)
{
	struct spooled *least = spool->first;
	size_t count = 0, bytes = 0;

	for (struct spooled *alert = spool->first; alert; alert = alert->next) {
		count++;
		bytes += strlen(alert->text);
		if (alert->priority > least->priority)
			least = alert;
	}
	return count > HOOK_SPOOL_ALERTS || bytes > HOOK_SPOOL_BYTES ? least : NULL;
}

static struct spooled *append(struct hook_spool *spool, const struct spooled *head,
			      const char *text)
{
	struct spooled *alert = malloc(sizeof(*alert) + strlen(text) + 1), **link = &spool->first;

	if (!alert) {
		spool->dropped++;
		return NULL;
	}
	*alert = *head;
	alert->serial = ++spool->serials;
	alert->next = NULL;
	memcpy(alert->text, text, strlen(text) + 1);
	for (struct spooled *older; (older = *link);) {
		if (!str_equal(older->key.text, alert->key.text)) {
			link = &older->next;
			continue;
		}
		alert->priority = MIN(alert->priority, older->priority);
		alert->left_out += older->left_out;
		remove_at(link);
	}
	*link = alert;
	return alert;
}

static void trim(struct hook_spool *spool)
{
	for (struct spooled *alert; (alert = excess(spool)); spool->dropped++) {
		int64_t count = 1 + alert->left_out;
		struct spooled *worst;

		hook_spool_remove(spool, alert);
		worst = spool->first;
		for (alert = spool->first; alert; alert = alert->next)
			if (alert->priority <= worst->priority)
				worst = alert;
		if (worst)
			worst->left_out += count;
	}
}

void hook_spool_add(struct hook_spool *spool, const struct spooled *head, const char *text)
{
	(void)append(spool, head, text);
	trim(spool);
}

/* The alert is text already, and may be large: it is spliced in, not parsed again. */
static bool write_alert(FILE *out, const struct spooled *alert, int64_t now_ms)
{
	json_t *pending_runs = json_array();
	json_t *head = json_pack("{sisssIsssisIsbso}", "format", SPOOL_FORMAT, "key",
				 alert->key.text, "incident", (json_int_t)alert->incident, "device",
				 alert->device == BDF_NONE ? "" : format_bdf(alert->device).text,
				 "priority", alert->priority, "waited_ms",
				 (json_int_t)(now_ms - alert->since_ms), "addressed",
				 alert->addressed, "hooks", pending_runs);
	AUTO_FREE char *text = NULL;

	for (int i = 0; head && i < alert->pending_count; i++)
		json_array_append_new(pending_runs,
				      json_pack("{sssisi}", "name", alert->pending_runs[i].hook,
						"tries", alert->pending_runs[i].tries, "unfinished",
						alert->pending_runs[i].unfinished));
	if (alert->left_out > 0)
		json_object_set_new(head, "left_out", json_integer(alert->left_out));
	text = json_dumps(head, JSON_STORED);
	json_decref(head);
	return text &&
	       fprintf(out, "%.*s,\"alert\":%s}\n", (int)strlen(text) - 1, text, alert->text) > 0;
}

char *hook_spool_text(const struct hook_spool *spool, int64_t now_ms)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	bool whole = out;

	for (const struct spooled *alert = spool->first; alert && whole; alert = alert->next)
		whole = write_alert(out, alert, now_ms);
	if (out && fclose(out) == 0 && whole)
		return text;
	free(text);
	return NULL;
}

static void read_pending_runs(struct spooled *alert, json_t *pending_runs)
{
	json_t *each;
	size_t i;

	json_array_foreach(pending_runs, i, each) {
		struct pending_run *pending;
		const char *name;
		int tries, unfinished;

		if (json_unpack(each, "{sssisi}", "name", &name, "tries", &tries, "unfinished",
				&unfinished) < 0 ||
		    !name[0] || strchr(name, '/') || pending_run_find(alert, name))
			continue;
		pending = pending_run_add(alert, name);
		if (pending)
			*pending =
				(struct pending_run){ pending->hook, MAX(MIN(tries, INT16_MAX), 0),
						      MAX(MIN(unfinished, INT16_MAX), 0) };
	}
}

static bool read_alert(struct hook_spool *spool, json_t *line, int64_t now_ms)
{
	struct spooled head = { 0 }, *alert;
	AUTO_FREE char *text = NULL;
	int format, priority, addressed;
	json_int_t incident, waited_ms;
	const char *key, *device;
	json_t *pending_runs, *body;

	if (json_unpack(line, "{sisssIsssisIsbsoso}", "format", &format, "key", &key, "incident",
			&incident, "device", &device, "priority", &priority, "waited_ms",
			&waited_ms, "addressed", &addressed, "hooks", &pending_runs, "alert",
			&body) < 0 ||
	    format != SPOOL_FORMAT || priority < PRIORITY_CRITICAL || priority > PRIORITY_INFO ||
	    waited_ms < 0 || waited_ms > INT64_MAX / 2 || !json_is_object(body))
		return false;
	STR_SET(head.key.text, key);
	head.incident = (uint64_t)incident;
	head.device = bdf_parse(device);
	head.priority = (enum priority)priority;
	head.since_ms = now_ms - waited_ms;
	head.addressed = addressed;
	head.left_out =
		MAX(MIN(json_integer_value(json_object_get(line, "left_out")), INT32_MAX), 0);
	text = json_dumps(body, JSON_STORED);
	alert = text ? append(spool, &head, text) : NULL;
	if (!alert)
		return false;
	read_pending_runs(alert, pending_runs);
	trim(spool);
	return true;
}

int hook_spool_load(struct hook_spool *spool, const char *path, int64_t now_ms)
{
	AUTO_FCLOSE FILE *file = fopen(path, "re");
	AUTO_FREE char *text = NULL;
	size_t room = 0;
	int unread = 0;

	if (!file)
		return errno > 0 ? -errno : -EIO;
	for (ssize_t size; (size = getline(&text, &room, file)) > 0;) {
		json_t *line = json_loadb(text, (size_t)size, 0, NULL);

		unread += !read_alert(spool, line, now_ms);
		json_decref(line);
	}
	return ferror(file) ? -EIO : unread;
}
