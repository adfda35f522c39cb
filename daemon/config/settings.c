// SPDX-License-Identifier: GPL-2.0-only
/* The table of settings. docs/configuration.md gives the reason for each default. */
#include <accelward/cards.h>
#include <ctype.h>

#include "base/str.h"
#include "config/values.h"
#include "model/fault_codes/level.h"

/* The commas that Chinese input methods give. */
static void plain_commas(char *list)
{
	static const char *const commas[] = { "\xef\xbc\x8c", "\xe3\x80\x81" };

	for (size_t i = 0; i < ARRAY_SIZE(commas); i++) {
		for (char *at = list; (at = strstr(at, commas[i]));) {
			const char *rest = at + strlen(commas[i]);

			*at = ',';
			memmove(at + 1, rest, strlen(rest) + 1);
		}
	}
}

static int check_names(char *text, UNUSED char *reason, UNUSED size_t size)
{
	plain_commas(text);
	return 0;
}

/* Leaves the list as the module wants it: in lower case, with no blanks. */
static int check_ids(char *text, char *reason, size_t size)
{
	struct aw_ids ids;
	char *to = text;
	int result;

	plain_commas(text);
	for (const char *from = text; *from; from++)
		if (!isblank((unsigned char)*from))
			*to++ = (char)tolower((unsigned char)*from);
	*to = '\0';
	result = aw_ids_parse(text, &ids);
	if (result == -E2BIG)
		str_append(reason, size, _("more than %d boards"), AW_IDS_MAX);
	else if (result < 0)
		str_append(reason, size,
			   _("entry %u is not like 19e5:d500=ascend or 1d94:6210=hygon"),
			   ids.count + 1);
	return result;
}

static int check_path(char *text, char *reason, size_t size)
{
	if (!text[0] || text[0] == '/')
		return 0;
	str_append(reason, size, _("\"%s\" is not an absolute path"), text);
	return -EINVAL;
}

static int check_command(char *text, char *reason, size_t size)
{
	wordexp_t words;
	int error;

	if (!text[0])
		return 0;
	if (!command_split(text, &words, reason, size))
		return -EINVAL;
	error = check_path(words.we_wordv[0], reason, size);
	wordfree(&words);
	return error;
}

static int check_levels(char *text, char *reason, size_t size)
{
	plain_commas(text);
	return fault_levels_check(text, reason, size);
}

/* None of these three quotes the value, which may be a secret that was put in the wrong place. */
static int check_servers(char *text, char *reason, size_t size)
{
	int count = 1;

	plain_commas(text);
	for (const char *at = text; *at; at++)
		count += *at == ',';
	if (count <= PROBED_SERVERS_MAX)
		return 0;
	str_append(reason, size, _("more than %d servers"), PROBED_SERVERS_MAX);
	return -E2BIG;
}

static int check_urls(char *text, char *reason, size_t size)
{
	if (!strpbrk(text, "@?"))
		return check_servers(text, reason, size);
	str_append(reason, size, _("the URL may not have a user, a password or a query"));
	return -EINVAL;
}

static int check_key_files(char *text, char *reason, size_t size)
{
	int result = check_servers(text, reason, size);

	for (const char *at = text; result == 0 && *(at += strspn(at, ", \t"));
	     at += strcspn(at, ","))
		if (*at != '/') {
			str_append(
				reason, size,
				_("each must be the absolute path of a file that holds the key"));
			result = -EINVAL;
		}
	return result;
}

#define AT(field) offsetof(struct config, field), sizeof(((struct config *)0)->field)
#define CHOICE(field, words) SETTING_CHOICE, AT(field), .choices = (words)
#define SWITCH(field) SETTING_SWITCH, AT(field)
#define NUMBER(field, least, most) SETTING_NUMBER, AT(field), least, most
#define DURATION(field, least, most) SETTING_DURATION, AT(field), least, most
#define SIZE(field, least, most) SETTING_SIZE, AT(field), least, most
#define TEXT(field, checker) SETTING_TEXT, AT(field), .check = (checker)

const struct setting settings[] = {
	{ "policy", "mode", "contain", CHOICE(mode, "contain, observe"),
	  .restraint = LESS_IF_HIGHER },
	{ "policy", "protect", "", TEXT(protect, check_names), .restraint = LESS_WITH_NAMES },
	{ "policy", "kill_grace", "5s", DURATION(kill_grace_ms, "100ms", "10min"),
	  .restraint = LESS_IF_HIGHER },
	{ "policy", "fault_grace", "30s", DURATION(fault_grace_ms, "1s", "24h"),
	  .restraint = LESS_IF_HIGHER },
	{ "policy", "quiet_period", "10min", DURATION(quiet_ms, "1s", "24h") },
	{ "policy", "incident_gap", "30s", DURATION(incident_gap_ms, "1s", "10min") },
	{ "policy", "holder_age", "60s", DURATION(holder_age_ms, "2s", "1h") },
	{ "policy", "end_job", "off", SWITCH(end_job), .restraint = LESS_IF_LOWER },
	{ "policy", "alert_limit", "6", NUMBER(alert_limit, "1", "1000") },

	{ "recovery", "reset", "off", SWITCH(reset), .restraint = LESS_IF_LOWER },
	{ "recovery", "reset_budget", "3", NUMBER(reset_budget, "1", "16"),
	  .restraint = LESS_IF_LOWER },
	{ "recovery", "budget_window", "24h", DURATION(budget_window_ms, "1min", "720h"),
	  .restraint = LESS_IF_HIGHER },
	{ "recovery", "drain_time", "60s", DURATION(drain_ms, "1s", "1h") },
	{ "recovery", "reset_time", "5min", DURATION(reset_ms, "1s", "1h") },
	{ "recovery", "check_time", "5min", DURATION(check_ms, "1s", "1h") },
	{ "recovery", "test_command", "", TEXT(test_command, check_command) },
	{ "recovery", "test_time", "10min", DURATION(test_ms, "1s", "1h") },
	{ "recovery", "probation", "60s", DURATION(probation_ms, "1s", "24h") },
	{ "recovery", "reboot", "off", CHOICE(reboot, "off, idle, on"),
	  .restraint = LESS_IF_LOWER },
	{ "recovery", "reboot_budget", "1", NUMBER(reboot_budget, "1", "16"),
	  .restraint = LESS_IF_LOWER },
	{ "recovery", "reboot_delay", "2min", DURATION(reboot_delay_ms, "1s", "24h"),
	  .restraint = LESS_IF_HIGHER },

	{ "relief", "pause", "off", SWITCH(pause), .restraint = LESS_IF_LOWER },
	{ "relief", "pause_margin", "3", NUMBER(pause_margin, "0", "30"),
	  .restraint = LESS_IF_LOWER },
	{ "relief", "longest_pause", "5min", DURATION(longest_pause_ms, "1s", "1h"),
	  .restraint = LESS_IF_LOWER },

	{ "cards", "ids", "", TEXT(ids, check_ids) },
	{ "cards", "poll_card", "auto", CHOICE(poll_card, "auto, on, off"),
	  .restraint = LESS_IF_OFF },
	{ "cards", "check_slot", "on", SWITCH(check_slot), .restraint = LESS_IF_LOWER },
	{ "cards", "poll_interval", "100ms", DURATION(poll_ms, "10ms", "10s") },
	{ "cards", "dropout_polls", "2", NUMBER(dropout_polls, "2", "100"),
	  .restraint = LESS_IF_HIGHER },
	{ "cards", "sample_interval", "1s", DURATION(sample_ms, "100ms", "30s") },
	{ "cards", "helper_deadline", "10s", DURATION(helper_deadline_ms, "500ms", "5min") },

	{ "faults", "correctable_limit", "20", NUMBER(correctable_limit, "1", "1000000") },
	{ "faults", "correctable_window", "60s", DURATION(correctable_window_ms, "1s", "24h") },
	{ "faults", "burst_gap", "2s", DURATION(burst_gap_ms, "100ms", "1min") },
	{ "faults", "burst_limit", "3", NUMBER(burst_limit, "2", "16"),
	  .restraint = LESS_IF_HIGHER },
	{ "faults", "burst_window", "60s", DURATION(burst_window_ms, "1s", "1h") },
	{ "faults", "recovery_time", "60s", DURATION(recovery_ms, "1s", "10min"),
	  .restraint = LESS_IF_HIGHER },
	{ "faults", "restrike_window", "10min", DURATION(restrike_ms, "1s", "24h") },
	{ "faults", "removal_time", "5s", DURATION(removal_ms, "1s", "10min") },
	{ "faults", "unrelated_jobs", "3", NUMBER(unrelated_jobs, "2", "32") },
	{ "faults", "history_window", "24h", DURATION(history_window_ms, "1min", "720h") },
	{ "faults", "storm_rate", "100", NUMBER(storm_rate, "0", "1000000"),
	  .restraint = LESS_IF_HIGHER_OR_0 },
	{ "faults", "storm_hold", "5min", DURATION(storm_hold_ms, "1s", "24h") },

	{ "warnings", "temperature_limit", "95", NUMBER(temperature_limit, "40", "150") },
	{ "warnings", "temperature_margin", "7", NUMBER(temperature_margin, "1", "30") },
	{ "warnings", "temperature_horizon", "2min", DURATION(temperature_horizon_ms, "1s", "1h") },
	{ "warnings", "memory_horizon", "15min", DURATION(memory_horizon_ms, "1s", "24h") },
	{ "warnings", "trend_time", "20s", DURATION(trend_ms, "6s", "4min") },
	{ "warnings", "ecc_limit", "100", NUMBER(ecc_limit, "1", "1000000") },
	{ "warnings", "leak_size", "4GiB", SIZE(leak_bytes, "1MiB", "1024GiB") },
	{ "warnings", "leak_grace", "60s", DURATION(leak_grace_ms, "1s", "24h") },

	{ "ascend", "dcmi_library", "", TEXT(dcmi_library, check_path) },
	{ "ascend", "fault_levels", "", TEXT(fault_levels, check_levels),
	  .restraint = LESS_WITH_LEVELS },
	{ "ascend", "reset_method", "auto", CHOICE(reset_method, "auto, vendor, bus") },

	{ "hygon", "smi_events", "off", SWITCH(smi_events), .restraint = LESS_IF_LOWER },

	{ "bmc", "read_sensors", "on", SWITCH(read_bmc), .restraint = LESS_IF_LOWER },

	{ "jobs", "read_output", "on", SWITCH(read_output), .restraint = LESS_IF_LOWER },

	{ "hang", "stall", "4s", DURATION(stall_ms, "1s", "60s") },
	{ "hang", "blocked", "30s", DURATION(blocked_ms, "1s", "1h") },
	{ "hang", "unclean_boots", "2", NUMBER(unclean_boots, "0", "16"),
	  .restraint = LESS_IF_HIGHER_OR_0 },

	{ "server_probe", "servers", "", TEXT(servers, check_urls) },
	{ "server_probe", "metrics", "", TEXT(server_metrics, check_urls) },
	{ "server_probe", "models", "", TEXT(server_models, check_servers) },
	{ "server_probe", "key_files", "", TEXT(server_key_files, check_key_files) },
	{ "server_probe", "ask_every", "30s", DURATION(server_interval_ms, "1s", "1h") },
	{ "server_probe", "stuck_after", "3min", DURATION(server_timeout_ms, "1s", "1h") },
	{ "server_probe", "busy_time", "10min", DURATION(server_busy_ms, "1s", "24h") },
	{ "server_probe", "start_time", "30min", DURATION(server_start_ms, "1s", "24h") },

	{ "watchdog", "enabled", "on", SWITCH(watchdog), .restraint = LESS_IF_LOWER },
	{ "watchdog", "device", "", TEXT(watchdog_device, check_path) },
	{ "watchdog", "timeout", "120s", DURATION(watchdog_timeout_ms, "4s", "1h"),
	  .restraint = LESS_IF_HIGHER },
	{ "watchdog", "pretimeout", "30s", DURATION(watchdog_pretimeout_ms, "0s", "1h") },
	{ "watchdog", "kdump_timeout", "10min", DURATION(watchdog_kdump_ms, "0s", "2h") },
	{ "watchdog", "dead_after", "10min", DURATION(dead_after_ms, "4s", "24h"),
	  .restraint = LESS_IF_HIGHER_OR_0, .may_be_off = true },
	{ "watchdog", "reboot_deadline", "2min", DURATION(reboot_deadline_ms, "4s", "1h"),
	  .restraint = LESS_IF_HIGHER_OR_0, .may_be_off = true },
	{ "watchdog", "nowayout", "off", SWITCH(watchdog_nowayout), .restraint = LESS_IF_LOWER },
	{ "watchdog", "softdog", "off", SWITCH(watchdog_softdog), .restraint = LESS_IF_LOWER },

	{ "alerts", "language", "en", CHOICE(language, "en, zh_CN") },

	{ "hooks", "folder", "/etc/accelward.hooks", TEXT(hooks_folder, check_path) },
	{ "hooks", "severity", "error",
	  CHOICE(hooks_severity, "critical, error, warning, notice, info") },
	{ "hooks", "timeout", "30s", DURATION(hooks_timeout_ms, "1s", "1h") },
	{ "hooks", "retry_for", "720h", DURATION(hooks_retry_ms, "0s", "720h") },

	{ "metrics", "folder", "", TEXT(metrics_folder, check_path) },
	{ "metrics", "interval", "15s", DURATION(metrics_interval_ms, "1s", "10min") },

	{ "storage", "history_size", "32MiB", SIZE(history_bytes, "64KiB", "1GiB") },
	{ "storage", "recorder_size", "16MiB", SIZE(recorder_bytes, "64KiB", "1GiB") },
	{ NULL },
};
