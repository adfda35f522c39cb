// SPDX-License-Identifier: GPL-2.0-only
/* The loop of accelward-kubernetes.service. */
#include "accelwardctl/kubernetes/kubernetes.h"

#include "base/clock.h"
#include "base/file.h"
#include "output/text/terminal.h"
#include "store/store.h"

#define LOOK_US 500000
/* Between two passes, while the list does not change. */
#define BUSY_MS (30 * SECOND_MS)
#define IDLE_MS (10 * MINUTE_MS)

bool kubernetes_pass(struct cluster *cluster, const struct orders *orders)
{
	cluster_begin(cluster);
	(void)taints_reconcile(cluster, orders);
	clusterd_reconcile(cluster, orders);
	return !cluster->failed;
}

static void log_line(const char *message, bool problem, bool json)
{
	AUTO_JSON json_t *line = json_pack("{sssb}", "message", message, "problem", problem);
	AUTO_FREE char *text = json ? json_dump_worded(line, JSON_STORED, LANGUAGE_EN) : NULL;

	if (text)
		(void)puts(text);
	else
		lines_print(stdout, "%s\n", message);
	(void)fflush(stdout);
}

static void log_all(const json_t *messages, bool problems, bool json)
{
	for (size_t i = 0; i < json_array_size(messages); i++)
		log_line(json_string_value(json_array_get(messages, i)), problems, json);
}

/* Problems that last are logged once. curl's words for an outage differ at each try. */
static bool pass_and_log(struct cluster *cluster, const struct orders *orders, bool json)
{
	AUTO_JSON json_t *known = json_incref(cluster->problems);
	bool had_failed = cluster->failed, was_unreachable = cluster->unreachable;
	bool done = kubernetes_pass(cluster, orders);

	if (had_failed && done)
		log_line(_("The API server takes our requests again."), false, json);
	log_all(cluster->changes, false, json);
	if (!json_equal(known, cluster->problems) && !(was_unreachable && cluster->unreachable))
		log_all(cluster->problems, true, json);
	return done;
}

static bool any_is_out(const struct orders *orders)
{
	for (int i = 0; i < orders->count; i++)
		if (orders->chips[i].kind >= ORDER_KEEP_OFF)
			return true;
	return false;
}

void kubernetes_watch(struct cluster *cluster, int64_t hold_ms, bool json)
{
	static struct usable_list list;
	static struct orders orders, next;
	int64_t due_ms = 0, retry_ms = SECOND_MS;
	bool leaving = false;

	for (; file_exists(PATH(KUBERNETES_ACCOUNT)); usleep(LOOK_US)) {
		if (!leaving && file_exists(PATH(KUBERNETES_LEAVING))) {
			leaving = true;
			due_ms = 0;
		}
		(void)usable_load(&list);
		orders_make(&list, &orders, hold_ms, &next);
		if (leaving)
			memset(&next, 0, sizeof(next));
		/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding is zeroed */
		if (memcmp(&next, &orders, sizeof(orders)) == 0 && clock_monotonic_ms() < due_ms)
			continue;
		memcpy(&orders, &next, sizeof(orders));
		if (!pass_and_log(cluster, &orders, json)) {
			due_ms = clock_monotonic_ms() + retry_ms;
			retry_ms = MIN(2 * retry_ms, BUSY_MS);
			continue;
		}
		if (leaving)
			return;
		retry_ms = SECOND_MS;
		due_ms = clock_monotonic_ms() + (any_is_out(&orders) ? BUSY_MS : IDLE_MS);
	}
}
