// SPDX-License-Identifier: GPL-2.0-only
#include "output/metrics.h"

#include <math.h>

#include "model/server_state.h"
#include "output/decode.h"

/* Beyond two of the slowest readings at the longest sample_interval. */
#define READING_LIFETIME_S 150
#define HOLDERS_NAMED 8

/* A number of the status, times a factor. */
struct quantity {
	const char *key;
	double factor;
	const char *name, *help;
};

static const struct quantity chip_readings[] = {
	{ "memory_used", 1, "chip_memory_used_bytes", "Device memory in use." },
	{ "memory_total", 1, "chip_memory_size_bytes", "Device memory in all." },
	{ "temperature", 1, "chip_temperature_celsius", "The hottest sensor." },
	{ "temperature_limit", 1, "chip_temperature_limit_celsius", "That sensor's limit." },
	{ "power", 1, "chip_power_watts", "Power drawn. Chip 0 has a whole card's figure." },
	{ "power_limit", 1, "chip_power_limit_watts", "The limit of the power drawn." },
	{ "utilisation", 0.01, "chip_utilisation_ratio", "How busy the chip is, from 0 to 1." },
	{ "ecc_corrected", 1, "chip_ecc_corrected_total", "Corrected memory errors." },
	{ "ecc_uncorrected", 1, "chip_ecc_uncorrected_total", "Uncorrected memory errors." },
	{ "health", 1, "chip_vendor_health", "The vendor's verdict: 0 ok to 3 critical." },
	{ "frequency", 1e6, "chip_frequency_hertz", "The clock of the compute cores." },
	{ "frequency_max", 1e6, "chip_max_frequency_hertz", "The most that clock can be." },
	{ "throttled", 1, "chip_throttled",
	  "1 if the vendor says that heat holds the clock down." },
	{ "link_errors", 1, "chip_link_errors_total", "PCIe errors, as the chip counts them." },
	{ "mcu_code", 1, "chip_mcu_fault_code",
	  "The card's weightiest MCU fault code, or 0. On chip 0." },
};

static const struct quantity link_readings[] = {
	{ "width", 1, "card_link_lanes", "Lanes of the weakest link on the card's path." },
	{ "width_max", 1, "card_link_max_lanes", "Lanes that both its ends can do." },
	{ "speed", 1e9, "card_link_transfers_per_second", "Speed of that link." },
	{ "speed_max", 1e9, "card_link_max_transfers_per_second",
	  "Speed that both its ends can do." },
};

static json_t *samples_of(json_t *metrics, const char *family, const char *help)
{
	struct phrase name = phrase_of("accelward_%s", family);
	json_t *metric;
	size_t i;

	json_array_foreach(metrics, i, metric)
		if (field_is(metric, "name", name.text))
			return json_object_get(metric, "samples");
	metric = json_pack("{sssssss[]}", "name", name.text, "type",
			   strstr(name.text, "_total") ? "counter" : "gauge", "help", help,
			   "samples");
	return json_array_append_new(metrics, metric) ? NULL : json_object_get(metric, "samples");
}

/* A name and a text for each label. Prometheus takes an empty label as none, and so do we. */
#define LABELS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* A value that is not known gives no sample. One for labels that have a sample adds to it. */
static void add(json_t *metrics, const char *family, const char *help, double value,
		const char *const *pairs)
{
	AUTO_JSON json_t *labels = json_object();
	json_t *samples, *sample;
	size_t i;

	if (isnan(value))
		return;
	for (; pairs && *pairs; pairs += 2)
		json_put_text(labels, pairs[0], pairs[1]);
	samples = samples_of(metrics, family, help);
	json_array_foreach(samples, i, sample) {
		if (json_equal(json_object_get(sample, "labels"), labels)) {
			json_real_set(json_object_get(sample, "value"),
				      field_amount(sample, "value") + value);
			return;
		}
	}
	json_array_append_new(samples, json_pack("{sOsf}", "labels", labels, "value", value));
}

static double flag_of(const json_t *object, const char *key)
{
	return json_is_boolean(json_object_get(object, key)) ? (double)field_is_true(object, key)
							     : NAN;
}

static double seconds_of(const json_t *object)
{
	int64_t wall_ms = field_wall_ms(object);

	return wall_ms == TIME_UNKNOWN ? NAN : (double)wall_ms / SECOND_MS;
}

/* Only the daemon can vouch for a card. Bad news stands without it. */
static void add_state(json_t *metrics, const json_t *card, bool running)
{
	enum aw_state state = state_of_name(json_text(card, "state"));

	if (!running && state == AW_STATE_OK)
		state = STATE_UNKNOWN;
	for (enum aw_state each = AW_STATE_OK; each <= STATE_UNKNOWN; each++)
		add(metrics, "card_state", "1 for the card's state, else 0.", state == each,
		    LABELS("device", json_text(card, "device"), "state", state_name(each)));
}

static void add_counters(json_t *metrics, const char *device, const json_t *counters)
{
	static const char *const keys[] = { "aer_correctable", "aer_nonfatal", "aer_fatal" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		add(metrics, "card_aer_errors_total",
		    "PCIe errors of the card and the ports above it.",
		    field_amount(counters, keys[i]),
		    LABELS("device", device, "severity", str_after(keys[i], "aer_")));
	add(metrics, "card_iommu_faults_total", "DMA of the card that the IOMMU blocked.",
	    field_amount(counters, "iommu_faults"), LABELS("device", device));
}

/* Holders come largest first. Those past the named ones add up in a sample with no process. */
static void add_holders(json_t *metrics, const json_t *card, const json_t *chip)
{
	const char *device = json_text(card, "device");
	struct strbuf number = format_field(chip, "chip");
	const json_t *holder;
	int seen = 0;
	size_t i;

	json_array_foreach(json_object_get(card, "holders"), i, holder) {
		const json_t *named = seen < HOLDERS_NAMED ? holder : NULL;

		if (field_integer(holder, "chip") != field_integer(chip, "chip"))
			continue;
		seen++;
		add(metrics, "holder_memory_bytes", "Device memory, by process name and image.",
		    field_amount(holder, "memory"),
		    LABELS("device", device, "chip", number.text, "process",
			   json_text(named, "comm"), "image", json_text(named, "image")));
	}
	add(metrics, "chip_holders", "Processes that are known to have memory on the chip.", seen,
	    LABELS("device", device, "chip", number.text));
}

static void add_chip(json_t *metrics, const json_t *card, const json_t *chip, bool running)
{
	struct strbuf number = format_field(chip, "chip");
	const char *const *labels =
		LABELS("device", json_text(card, "device"), "chip", number.text);

	if (running || field_is_true(chip, "lost"))
		add(metrics, "chip_lost", "1 if the chip has stopped answering.",
		    flag_of(chip, "lost"), labels);
	if (!running)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(chip_readings); i++) {
		const struct quantity *reading = &chip_readings[i];

		if (field_integer(json_object_get(chip, "ages"), reading->key) < READING_LIFETIME_S)
			add(metrics, reading->name, reading->help,
			    field_amount(chip, reading->key) * reading->factor, labels);
	}
	add_holders(metrics, card, chip);
}

static void add_card(json_t *metrics, const json_t *card, bool running)
{
	const json_t *versions = json_object_get(card, "versions"), *chip;
	const json_t *link = running ? json_object_get(card, "link") : NULL;
	const char *device = json_text(card, "device");
	size_t i;

	add(metrics, "card_info", "What and where the card is. Always 1.", 1,
	    LABELS("device", device, "vendor", json_text(card, "vendor"), "model",
		   json_text(card, "model"), "slot", json_text(card, "slot"), "name",
		   json_string_value(json_array_get(json_object_get(card, "names"), 0)), "serial",
		   json_text(versions, "serial"), "driver_version", json_text(versions, "driver"),
		   "firmware_version", json_text(versions, "firmware")));
	add_state(metrics, card, running);
	add(metrics, "card_fenced", "1 if the card is fenced.", flag_of(card, "fenced"),
	    LABELS("device", device));
	add_counters(metrics, device, json_object_get(card, "counters"));
	for (i = 0; i < ARRAY_SIZE(link_readings); i++)
		if (field_amount(link, link_readings[i].key) > 0)
			add(metrics, link_readings[i].name, link_readings[i].help,
			    field_amount(link, link_readings[i].key) * link_readings[i].factor,
			    LABELS("device", device));
	json_array_foreach(json_object_get(card, "chips"), i, chip)
		add_chip(metrics, card, chip, running);
}

static void add_alerts(json_t *metrics, const json_t *alerts)
{

	for (enum event_kind kind = 0; kind < EVENT_KIND_COUNT; kind++) {
		const json_t *counted = json_object_get(alerts, event_kind_name(kind));

		/* These only add to an incident. */
		if (kind == EVENT_NOTE)
			continue;
		add(metrics, "alerts_total", "Alerts in this boot, all-clears aside.",
		    (double)field_integer(counted, "count"), LABELS("kind", event_kind_name(kind)));
		add(metrics, "last_alert_timestamp_seconds", "When the last of them was raised.",
		    seconds_of(counted), LABELS("kind", event_kind_name(kind)));
	}
}

static void add_open_incidents(json_t *metrics, const json_t *open)
{
	const char *priority;
	const json_t *item;
	size_t i;

	json_object_foreach(json_object_get(open, "by_priority"), priority, item)
		add(metrics, "incidents_open", "Incidents that are open, by their worst priority.",
		    json_number_value(item), LABELS("priority", priority));
	json_array_foreach(json_object_get(open, "incidents"), i, item)
		add(metrics, "open_incident_timestamp_seconds",
		    "When an open incident began. The 50 most severe are listed.", seconds_of(item),
		    LABELS("id", format_field(item, "id").text, "kind", json_text(item, "kind"),
			   "priority", json_text(item, "priority"), "blame",
			   json_text(item, "blame"), "device", json_text(item, "device")));
}

static void add_gaps(json_t *metrics, const json_t *status)
{
	static const char lost[] = "Things that should be seen or known, and are not.";
	const json_t *gap;
	size_t i;

	for (enum gap_area area = 0; area < GAP_AREA_COUNT; area++)
		add(metrics, "coverage_lost", lost, 0, LABELS("area", gap_area_name(area)));
	json_array_foreach(json_object_get(status, "gaps"), i, gap)
		add(metrics, "coverage_lost", lost, 1, LABELS("area", json_text(gap, "area")));
	add(metrics, "cpus_stuck", "CPUs that are stuck now.",
	    (double)json_array_size(json_object_get(status, "stuck_cpus")), NULL);
}

static void add_servers(json_t *metrics, const json_t *status)
{
	const json_t *server;
	size_t i;

	json_array_foreach(json_object_get(status, "servers"), i, server)
		for (enum server_state each = 0; each < SERVER_STATE_COUNT; each++)
			add(metrics, "server_state", "1 for a probed server's state, else 0.",
			    field_is(server, "state", server_state_name(each)),
			    LABELS("server", json_text(server, "url"), "model",
				   json_text(server, "model"), "state", server_state_name(each)));
}

static void add_sight(json_t *metrics, const json_t *status)
{
	const json_t *item;
	const char *area;
	int count = 0;
	const json_t *window;
	size_t i;

	json_object_foreach(json_object_get(status, "coverage"), area, item)
		add(metrics, "coverage",
		    "How much of it is seen or done: 1 full, 0.5 partial, 0 none.",
		    (double)coverage_decode(item).state / COVERAGE_FULL, LABELS("area", area));
	json_array_foreach(json_object_get(status, "probes"), i, item)
		count += probe_is_stuck(item);
	add(metrics, "readers_stuck",
	    "Readers of a vendor's files or library that hang in the kernel.", count, NULL);
	add_gaps(metrics, status);
	add_servers(metrics, status);
	add(metrics, "maintenance", "1 while maintenance suspends all action.",
	    json_object_get(status, "maintenance") != NULL, NULL);
	json_array_foreach(json_object_get(status, "card_maintenance"), i, window)
		add(metrics, "card_maintenance", "1 while the card is in maintenance by itself.", 1,
		    LABELS("device", json_text(window, "device")));
}

/* Sensors may share a name, so a number tells the later ones apart. */
static struct phrase sensor_label(const json_t *sensors, size_t index)
{
	const char *name = json_text(json_array_get(sensors, index), "name");
	int number = 1;

	for (size_t i = 0; i < index; i++)
		number += field_is(json_array_get(sensors, i), "name", name);
	return number > 1 ? phrase_of("%s #%d", name, number) : phrase_of("%s", name);
}

static void add_bmc(json_t *metrics, const json_t *bmc)
{
	const json_t *item;
	size_t i;

	add(metrics, "bmc_reading_age_seconds", "How long ago the BMC was last read.",
	    field_amount(bmc, "age"), NULL);
	if (field_amount(bmc, "age") * SECOND_MS > BMC_LIFETIME_MS)
		return;
	add(metrics, "bmc_inlet_temperature_celsius", "The air that enters the host.",
	    field_amount(bmc, "inlet_temperature"), NULL);
	add(metrics, "bmc_power_watts", "Power drawn by the whole host.",
	    field_amount(bmc, "power"), NULL);
	json_array_foreach(json_object_get(bmc, "fans"), i, item) {
		struct phrase name = sensor_label(json_object_get(bmc, "fans"), i);

		if (field_is(item, "unit", "percent"))
			add(metrics, "bmc_fan_speed_ratio", "A fan's speed, from 0 to 1.",
			    field_amount(item, "speed") / 100, LABELS("fan", name.text));
		else
			add(metrics, "bmc_fan_speed_rpm", "A fan's speed.",
			    field_amount(item, "speed"), LABELS("fan", name.text));
		add(metrics, "bmc_fan_failed", "1 if the BMC calls a fan too slow.",
		    flag_of(item, "failed"), LABELS("fan", name.text));
	}
	json_array_foreach(json_object_get(bmc, "supplies"), i, item)
		if (!field_is(item, "state", "absent"))
			add(metrics, "bmc_supply_failed",
			    "1 if a supply has failed or lost its input.", flag_of(item, "failed"),
			    LABELS("supply",
				   sensor_label(json_object_get(bmc, "supplies"), i).text));
}

json_t *metrics_of(const json_t *status, int64_t lifetime_ms)
{
	const json_t *cards = json_object_get(status, "cards"), *card;
	double count = (double)json_array_size(cards);
	double absent = MAX(field_amount(status, "cards_expected") - count, 0);
	bool running = field_is_true(status, "running");
	json_t *metrics = json_array();
	size_t i;

	add(metrics, "up", "1 if the daemon was at work when this was written.", running, NULL);
	add(metrics, "info", "The daemon's release and mode. Always 1.", 1,
	    LABELS("version", json_text(status, "version"), "mode", json_text(status, "mode")));
	add(metrics, "cards", "Cards seen in this boot.", count, NULL);
	if (running || absent > 0)
		add(metrics, "cards_missing", "Cards that the host had, and that are not there.",
		    absent, NULL);
	if (running) {
		add(metrics, "expiry_timestamp_seconds",
		    "After this time, these metrics are out of date.",
		    seconds_of(status) + (double)lifetime_ms / SECOND_MS, NULL);
		add_sight(metrics, status);
		add_bmc(metrics, json_object_get(status, "bmc"));
	}
	add_alerts(metrics, json_object_get(status, "alerts"));
	add_open_incidents(metrics, json_object_get(status, "open_incidents"));
	json_array_foreach(cards, i, card)
		add_card(metrics, card, running);
	return metrics;
}
