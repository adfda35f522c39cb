// SPDX-License-Identifier: GPL-2.0-only
/* A window in which the daemon holds nothing of a vendor's open, and takes no action. */
#include "store/store.h"

#include "accelwardd/control/control.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/loop.h"
#include "output/json.h"

static struct maintenance window;
static struct timer expiry, settling;
static int64_t settle_by_ms;

bool maintenance_is_stored(void)
{
	struct maintenance stored;

	return maintenance_load(BDF_NONE, &stored) == 0 &&
	       maintenance_left_ms(&stored, clock_wall_ms()) > 0;
}

static void conclude(bool ok, const char *message)
{
	service_log(PRIORITY_NOTICE, "%s", message);
	status_write(true);
	control_answer_all("maintenance", NULL, ok, message);
}

static void await_closing(UNUSED void *data)
{
	const struct core *core = service_core();
	bool closed = probes_are_closed(NULL), resetting = false;
	char message[384] = "";

	if (!closed && core->now_ms < settle_by_ms) {
		timer_start(&settling, MAINTENANCE_POLL_MS, await_closing, NULL);
		return;
	}
	for (int i = 0; i < core->card_count; i++)
		resetting = resetting || step_is_resetting(&core->cards[i]->repair);
	STR_ADD(message,
		closed ? _("Maintenance is on until %.19sZ: no action is taken, and the vendors' "
			   "files and libraries are closed.")
		       : _("Maintenance is on until %.19sZ: no action is taken, but a reader of "
			   "the vendors' files has not ended, and may hold the driver."),
		format_rfc3339(window.until_ms).text);
	if (resetting)
		STR_ADD(message, _(" A reset that had begun goes on to its end."));
	conclude(closed, message);
}

static void await_rechecks(UNUSED void *data)
{
	const struct core *core = service_core();

	if (core_is_checking(core) && core->now_ms < settle_by_ms) {
		timer_start(&settling, MAINTENANCE_POLL_MS, await_rechecks, NULL);
		return;
	}
	conclude(true, core_acts(core) ? _("Maintenance is over. Faults are contained again.")
				       : _("Maintenance is over. The mode is observe."));
}

static void end(UNUSED void *data)
{
	timer_stop(&expiry);
	service_set_maintenance(false);
	settle_by_ms = service_core()->now_ms + MAINTENANCE_RECHECK_MS;
	await_rechecks(NULL);
}

/* Unless it has been replaced meanwhile. */
static int remove_expired(const void *message, UNUSED size_t size)
{
	const struct maintenance *expired = message;
	struct maintenance stored;

	if (maintenance_load(expired->device, &stored) == 0 && stored.until_ms == expired->until_ms)
		(void)maintenance_remove(expired->device);
	return 0;
}

static struct write_queue remover = { remove_expired };

void maintenance_expired(const struct maintenance *expired)
{
	(void)write_queue_post(&remover, expired, sizeof(*expired));
}

static void expire(UNUSED void *data)
{
	maintenance_expired(&window);
	end(NULL);
}

static void begin(void)
{
	service_set_maintenance(true);
	timer_start(&expiry, maintenance_left_ms(&window, clock_wall_ms()), expire, NULL);
}

/* accelwardctl has stored the window, or removed it. */
static void serve(client_id_t client_id, const json_t *message, UNUSED struct card *card)
{
	const json_t *wanted = json_object_get(message, "window");
	struct maintenance next;

	if (!wanted && !service_core()->maintenance) {
		control_answer(client_id, true, _("Maintenance was not on."), NULL);
	} else if (!wanted) {
		end(NULL);
	} else if (maintenance_of_json(wanted, &next) < 0 || next.device != BDF_NONE) {
		control_answer(client_id, false, _("The request has no valid window."), NULL);
	} else {
		window = next;
		begin();
		settle_by_ms = service_core()->now_ms + MAINTENANCE_CLOSE_MS;
		await_closing(NULL);
	}
}

static const struct request requests[] = { { "maintenance", .serve = serve }, { 0 } };

/* One that ran out while no daemon was there ends at once, in the same way as any other. */
static int start(void)
{
	int error = maintenance_load(BDF_NONE, &window);

	disk_add(&remover);
	if (error == 0)
		begin();
	if (error == 0 && maintenance_left_ms(&window, clock_wall_ms()) > 0)
		service_log(PRIORITY_NOTICE, "Maintenance is on until %.19sZ: no action is taken.",
			    format_rfc3339(window.until_ms).text);
	else if (error < 0 && error != -ENOENT)
		unread_set_aside(maintenance_path(BDF_NONE).text, error, _("Maintenance is off"));
	return 0;
}

static void amend_status(json_t *status)
{
	static const char *const suspended[] = { "memory", "fence", "watchdog" };
	json_t *coverage = json_object_get(status, "coverage");

	if (!service_core()->maintenance)
		return;
	json_object_set_new(status, "mode", json_string(mode_name(service_core()->mode)));
	json_object_set_new(status, "maintenance", maintenance_json(&window));
	for (size_t i = 0; i < ARRAY_SIZE(suspended); i++) {
		const char *state = json_text(json_object_get(coverage, suspended[i]), "state");

		if (i == 0 || str_equal(state, "none"))
			json_object_set_new(
				coverage, suspended[i],
				coverage_json(&(struct coverage){
					COVERAGE_NONE, _("suspended for maintenance") }));
	}
}

const struct part maintenance_part = { .start = start, .requests = requests };
const struct part maintenance_status_part = { .status = amend_status };
