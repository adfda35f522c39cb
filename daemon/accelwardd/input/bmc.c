// SPDX-License-Identifier: GPL-2.0-only
/* When the BMC is asked, and when it is left alone. docs/bmc.md gives the reasons. */
#include <signal.h>

#include "accelwardd/input/bmc_reader.h"
#include "accelwardd/input/input.h"
#include "base/clock.h"
#include "base/helper.h"
#include "model/classify.h"
#include "watchdog/watchdog.h"

/* In sample intervals, of a second at most. */
#define BUSY_PERIOD 5
#define REST_PERIOD 120
#define BUSY_AFTERWARDS 60
#define RETRY_FIRST 15
#define RETRY_LONGEST 240
#define AFTER_LATE_PING 30

/* The interface is then free for at least this many times as long as we have used it. */
#define PAUSE_FACTOR 3
/* ipmitool gives a request up after 15 s and sends the next, which would queue in the kernel. */
#define READ_DEADLINE_MS (14 * SECOND_MS)
#define LIST_DEADLINE_MS (3 * MINUTE_MS)
#define LIST_LIFETIME_MS (24 * HOUR_MS)
#define EMPTY_LIST_LIFETIME_MS HOUR_MS
#define BUSY_PERCENT 5
#define WARMER 3000

static struct helper helper;
static struct bmc_request request;
static int error = -EINPROGRESS; /* of the last try */
static bool listed, called_off;
static int64_t asked_ms, listed_ms, not_before_ms, busy_until_ms;
static int retry;
static uint32_t turned;
static struct reading temperatures[CARDS_MAX]; /* when it was last asked */

static int64_t intervals_ms(int count)
{
	return count * MIN(service_core()->config.sample_ms, SECOND_MS);
}

static void set_error(int new_error)
{
	if (new_error != error)
		service_status_changed();
	error = new_error;
}

static void wait_for(int64_t ms)
{
	not_before_ms = MAX(not_before_ms, clock_monotonic_ms() + ms);
}

static void take_readings(UNUSED void *data, const void *message, size_t size)
{
	struct bmc_readings readings;

	if (size != sizeof(readings) || called_off)
		return;
	memcpy(&readings, message, size);
	fans_drop_absent(&readings.fans, &turned);
	core_bmc(service_core(), &readings);
}

static void ask(bool list)
{
	const struct core *core = service_core();

	request = (struct bmc_request){ list, !watchdog_is_bmcs() };
	if (helper_call(&helper, &request, sizeof(request),
			list ? LIST_DEADLINE_MS : READ_DEADLINE_MS) < 0)
		return;
	called_off = false;
	asked_ms = core->now_ms;
	for (int i = 0; i < core->card_count; i++)
		temperatures[i] = card_reading(core->cards[i], METRIC_TEMPERATURE);
}

static void done(UNUSED void *data, int result)
{
	if (called_off)
		return;
	/* If a renewal fails, the old list serves for another day. */
	if (request.list)
		listed_ms = clock_monotonic_ms();
	if (request.list && result == 0) {
		listed = true;
		ask(false);
		return;
	}
	listed = listed && result != -ESTALE && result != -ENODATA;
	retry = result == 0 ? 0 : MIN(MAX(2 * retry, RETRY_FIRST), RETRY_LONGEST);
	wait_for(MAX(intervals_ms(retry), PAUSE_FACTOR * (clock_monotonic_ms() - asked_ms)));
	if (result == -ENODATA)
		wait_for(EMPTY_LIST_LIFETIME_MS);
	set_error(result);
}

/* The helper's end takes the tool with it. */
static void call_off(void)
{
	if (helper.busy && !called_off)
		(void)kill(helper.pid, SIGKILL);
	called_off = true;
}

static bool is_busy_or_warming(const struct card *card, const struct reading *before)
{
	struct reading load = card_reading(card, METRIC_UTILISATION);
	struct reading heat = card_reading(card, METRIC_TEMPERATURE);

	/* The readings of a card that is down stand still. */
	return card->state <= AW_STATE_DEGRADED &&
	       ((load.known && load.value >= BUSY_PERCENT) ||
		(heat.known && before->known && heat.value - before->value >= WARMER) ||
		core_card_is_warm(service_core(), card));
}

static void note_activity(const struct core *core)
{
	for (int i = 0; i < core->card_count; i++) {
		if (!temperatures[i].known)
			temperatures[i] = card_reading(core->cards[i], METRIC_TEMPERATURE);
		if (is_busy_or_warming(core->cards[i], &temperatures[i]))
			busy_until_ms = core->now_ms + intervals_ms(BUSY_AFTERWARDS);
	}
}

static void tick(void)
{
	const struct core *core = service_core();
	int64_t period_ms;
	bool busy;

	if (!core->config.read_bmc || core->maintenance) {
		call_off();
		set_error(-EINPROGRESS);
		return;
	}
	if (watchdog_bmc_ping_is_late()) {
		call_off();
		wait_for(intervals_ms(AFTER_LATE_PING));
		set_error(-EAGAIN);
	}
	if (core->now_ms < not_before_ms || !helper_is_idle(&helper))
		return;
	if (error && !file_exists(PATH(BMC_NODE))) {
		wait_for(intervals_ms(BUSY_PERIOD));
		set_error(-ENODEV);
		return;
	}
	note_activity(core);
	busy = core->now_ms < busy_until_ms;
	period_ms = intervals_ms(busy ? BUSY_PERIOD : REST_PERIOD);
	/* Ticks are not exactly a second apart. */
	if (error || core->now_ms - asked_ms >= period_ms - SECOND_MS / 2)
		ask(!listed || (!busy && core->now_ms - listed_ms >= LIST_LIFETIME_MS));
}

/* The supply that failed with a card is worth knowing of at once. */
static void on_event(const struct event *event)
{
	if (!event->past && (event_is_card_failure(event) || event->points_at == BLAME_POWER))
		busy_until_ms = clock_monotonic_ms() + intervals_ms(BUSY_AFTERWARDS);
}

static struct coverage coverage_of_readings(const struct bmc_readings *readings)
{
	const char *const lacking[] = {
		fans_mean(&readings->fans).speed == BMC_UNKNOWN ? _("fans") : NULL,
		readings->inlet == BMC_UNKNOWN ? _("inlet temperature") : NULL,
		readings->power == BMC_UNKNOWN ? _("power draw") : NULL,
		readings->supply_count == 0 ? _("the supplies' state") : NULL,
	};
	struct coverage coverage = { COVERAGE_PARTIAL };
	char list[160] = "";

	for (size_t i = 0; i < ARRAY_SIZE(lacking); i++)
		if (lacking[i])
			STR_ADD(list, "%s%s", list[0] ? _(", ") : "", lacking[i]);
	if (!list[0])
		return (struct coverage){ COVERAGE_FULL,
					  _("fans, inlet temperature and supplies are read") };
	STR_ADD(coverage.reason, _("the BMC gives no reading of: %s"), list);
	return coverage;
}

static const char *why_unread(const struct core *core)
{
	if (!core->config.read_bmc)
		return bmc_obstacle(-ECANCELED);
	if (core->maintenance)
		return _("suspended for maintenance");
	switch (error) {
	case 0:
		return NULL;
	case -EINPROGRESS:
		return _("the BMC has not been read yet");
	case -ETIMEDOUT:
	case -EALREADY:
		return _("the BMC does not answer in time");
	case -EAGAIN:
		return _("the BMC is left alone, since a ping of its watchdog was late");
	case -ENODATA:
		return _("the BMC lists no sensor for fans, inlet temperature or supplies");
	default:
		return bmc_obstacle(error) ?: _("ipmitool cannot read the BMC's sensors");
	}
}

static void status(json_t *snapshot)
{
	const struct core *core = service_core();
	const char *why = why_unread(core);
	struct coverage coverage = { COVERAGE_NONE };

	if (why)
		STR_SET(coverage.reason, why);
	else
		coverage = coverage_of_readings(&core->bmc.readings);
	status_put_coverage(snapshot, "bmc", coverage);
	if (core->bmc.known && core->config.read_bmc)
		json_object_set_new(snapshot, "bmc", bmc_json(&core->bmc, core->now_ms));
}

static int start(void)
{
	helper = (struct helper){ "bmc", bmc_reader_serve, take_readings, done,
				  .rest_ms = 2 * BUSY_PERIOD * SECOND_MS };
	return 0;
}

/* An operator who has just installed the tool need not wait. */
static void reload(void)
{
	if (error == -ENOENT || error == -EPERM || error == -ENODATA)
		not_before_ms = retry = 0;
}

static void stop(void)
{
	if (helper.busy)
		(void)kill(-helper.pid, SIGKILL);
}

const struct part bmc_part = { .start = start,
			       .ready = tick,
			       .reload = reload,
			       .tick = tick,
			       .event = on_event,
			       .status = status,
			       .stop = stop };
