// SPDX-License-Identifier: GPL-2.0-only
/* Windows in which one card is neither read nor acted on, while the others are watched. */
#include "accelwardd/control/control.h"
#include "base/clock.h"
#include "base/loop.h"

static struct card_window {
	struct maintenance window;
	bool on;
	struct timer expiry, settling;
	int64_t settle_by_ms;
	client_id_t client_id; /* who waits for the answer, or 0 */
} windows[CARDS_MAX];

static bool is_in_use(const struct card_window *each)
{
	return each->on || each->settling.active;
}

/* The card's own, else one that is free, else NULL. */
static struct card_window *window_for(bdf_t device)
{
	struct card_window *spare = NULL;

	for (struct card_window *each = windows; each < windows + CARDS_MAX; each++) {
		if (is_in_use(each) && each->window.device == device)
			return each;
		spare = spare ?: is_in_use(each) ? NULL : each;
	}
	return spare;
}

static void answer(struct card_window *each, bool ok, const char *message)
{
	control_answer(each->client_id, ok, message, NULL);
	each->client_id = 0;
}

static void conclude(struct card_window *each, bool ok, const char *message)
{
	service_log(PRIORITY_NOTICE, "%s", message);
	status_write(true);
	answer(each, ok, message);
}

static int count_holders(const struct core *core, bdf_t device)
{
	int count = 0;

	for (const struct process *each = core->processes; each; each = each->next) {
		bool holds = false;

		for (int i = 0; i < each->holding_count && !each->exited; i++)
			holds = holds ||
				(each->holdings[i].device == device && each->holdings[i].bytes > 0);
		count += holds;
	}
	return count;
}

static void await_closing(void *data)
{
	struct card_window *each = data;
	const struct core *core = service_core();
	const struct card *card = core_card(core, each->window.device);
	bool closed = probes_have_left(each->window.device);
	bool may_fence = card && module_link_watches(card) && core_acts(core) &&
			 !module_link_has(AW_HOOK_MAINTENANCE);
	int holders = count_holders(core, each->window.device);
	char message[768] = "";

	if (!closed && core->now_ms < each->settle_by_ms) {
		timer_start(&each->settling, MAINTENANCE_POLL_MS, await_closing, each);
		return;
	}
	STR_ADD(message,
		_("%s is in maintenance until %.19sZ: it is not read, acted on or offered to jobs. "
		  "The other cards are still watched."),
		format_bdf(each->window.device).text, format_rfc3339(each->window.until_ms).text);
	if (!closed)
		STR_ADD(message,
			_(" A reader of the card has not ended, and may hold its driver."));
	if (may_fence)
		STR_ADD(message,
			_(" The loaded kernel module is an older one, and would still fence "
			  "it: reboot, or put the whole host in maintenance."));
	if (holders > 0)
		STR_ADD(message,
			_(" Processes that still have memory on it: %d. Stop them before you "
			  "begin."),
			holders);
	if (card && step_is_resetting(&card->repair))
		STR_ADD(message, _(" A reset that had begun goes on to its end."));
	conclude(each, closed && !may_fence, message);
}

static void await_recheck(void *data)
{
	struct card_window *each = data;
	const struct core *core = service_core();
	const struct card *card = core_card(core, each->window.device);
	char message[384] = "";

	if (core_is_checking(core) && core->now_ms < each->settle_by_ms) {
		timer_start(&each->settling, MAINTENANCE_POLL_MS, await_recheck, each);
		return;
	}
	STR_ADD(message, _("The maintenance of %s is over."), format_bdf(each->window.device).text);
	if (core->maintenance)
		STR_ADD(message, _(" That of the whole host goes on."));
	else if (card && card->state != AW_STATE_OK)
		STR_ADD(message, _(" The card is %s; see accelwardctl status."),
			format_keyword(state_name(card->state)).text);
	conclude(each, true, message);
}

static void end(struct card_window *each)
{
	timer_stop(&each->expiry);
	each->on = false;
	(void)service_set_card_maintenance(each->window.device, false);
	each->settle_by_ms = service_core()->now_ms + MAINTENANCE_RECHECK_MS;
	await_recheck(each);
}

static void expire(void *data)
{
	struct card_window *each = data;

	maintenance_expired(&each->window);
	timer_stop(&each->settling);
	end(each);
}

static void begin(struct card_window *each, const struct maintenance *window)
{
	each->window = *window;
	each->on = service_set_card_maintenance(window->device, true);
	timer_start(&each->expiry, maintenance_left_ms(window, clock_wall_ms()), expire, each);
}

/* accelwardctl has stored the window, or removed it. */
static void serve(client_id_t client_id, const json_t *message, UNUSED struct card *none)
{
	const json_t *wanted = json_object_get(message, "window");
	bdf_t device = bdf_parse(json_text(message, "device"));
	struct card_window *each = device == BDF_NONE ? NULL : window_for(device);
	struct maintenance next;

	if (!wanted && (!each || !each->on)) {
		control_answer(client_id, true, _("That card was not in maintenance."), NULL);
		return;
	}
	if (wanted && (!each || maintenance_of_json(wanted, &next) < 0 || next.device != device)) {
		control_answer(client_id, false, _("The request has no valid window."), NULL);
		return;
	}
	answer(each, false, _("A later request has taken its place."));
	timer_stop(&each->settling);
	each->client_id = client_id;
	if (!wanted) {
		end(each);
		return;
	}
	begin(each, &next);
	each->settle_by_ms = service_core()->now_ms + MAINTENANCE_CLOSE_MS;
	await_closing(each);
}

static const struct request requests[] = { { "card-maintenance", .serve = serve }, { 0 } };

/* One that ran out while no daemon was there ends at once, in the same way as any other. */
static int start(void)
{
	bdf_t devices[CARDS_MAX];
	int count = maintenance_cards(devices);

	for (int i = 0; i < count; i++) {
		struct maintenance window;
		int error = maintenance_load(devices[i], &window);

		if (error == 0)
			begin(&windows[i], &window);
		else if (error != -ENOENT)
			unread_set_aside(maintenance_path(devices[i]).text, error,
					 _("A card's maintenance is off"));
	}
	return 0;
}

static void add_status(json_t *status)
{
	AUTO_JSON json_t *list = json_array();

	for (const struct card_window *each = windows; each < windows + CARDS_MAX; each++)
		if (each->on)
			json_array_append_new(list, maintenance_json(&each->window));
	if (json_array_size(list) > 0)
		json_object_set(status, "card_maintenance", list);
}

const struct part card_maintenance_part = { .start = start,
					    .status = add_status,
					    .requests = requests };
