/* SPDX-License-Identifier: GPL-2.0-only */
/* The settings. docs/configuration.md gives the reason for each default. */
#pragma once

#include <accelward/abi.h>
#include <wordexp.h>

#include "base/file.h"

#define CONFIG_PATH "/etc/accelward.conf"
#define PROBED_SERVERS_MAX 8

enum reboot_policy {
	REBOOT_OFF,
	REBOOT_IDLE, /* only while no job runs on a healthy card */
	REBOOT_ON,
};

enum reset_method {
	METHOD_AUTO,
	METHOD_VENDOR,
	METHOD_BUS,
};

struct config {
	/* [policy] */
	int mode; /* enum aw_mode */
	char protect[512];
	int64_t kill_grace_ms, fault_grace_ms, quiet_ms, incident_gap_ms, holder_age_ms;
	int end_job;
	int64_t alert_limit;

	/* [recovery] */
	int reset, reboot;
	int64_t drain_ms, reset_ms, check_ms, probation_ms;
	char test_command[512];
	int64_t test_ms;
	int64_t reset_budget, reboot_budget, budget_window_ms, reboot_delay_ms;

	/* [relief] */
	int pause;
	int64_t pause_margin, longest_pause_ms;

	/* [cards] */
	char ids[256];
	int poll_card; /* enum aw_switch */
	int check_slot;
	int64_t poll_ms, dropout_polls, sample_ms, helper_deadline_ms;

	/* [faults] */
	int64_t correctable_limit, correctable_window_ms;
	int64_t burst_gap_ms, burst_limit, burst_window_ms;
	int64_t recovery_ms, restrike_ms, removal_ms;
	int64_t unrelated_jobs, history_window_ms;
	int64_t storm_rate, storm_hold_ms;

	/* [warnings] */
	int64_t temperature_limit, temperature_margin, temperature_horizon_ms;
	int64_t memory_horizon_ms, trend_ms, ecc_limit, leak_bytes, leak_grace_ms;

	/* [ascend] */
	char dcmi_library[256];
	char fault_levels[512];
	int reset_method;

	/* [hygon] */
	int smi_events;

	/* [bmc] */
	int read_bmc;

	/* [jobs] */
	int read_output;

	/* [hang] */
	int64_t stall_ms, blocked_ms, unclean_boots;

	/* [server_probe]: the lists have an entry for each server, in the same order */
	char servers[512], server_metrics[512], server_models[512], server_key_files[512];
	int64_t server_interval_ms, server_timeout_ms, server_busy_ms, server_start_ms;

	/* [watchdog] */
	int watchdog, watchdog_nowayout, watchdog_softdog;
	char watchdog_device[128];
	int64_t watchdog_timeout_ms, watchdog_pretimeout_ms, watchdog_kdump_ms;
	int64_t dead_after_ms, reboot_deadline_ms; /* 0 is off */

	/* [alerts] */
	int language; /* enum language */

	/* [hooks] */
	char hooks_folder[256];
	int hooks_severity; /* 0 is critical, 4 is info */
	int64_t hooks_timeout_ms, hooks_retry_ms;

	/* [metrics] */
	char metrics_folder[256];
	int64_t metrics_interval_ms;

	/* [storage] */
	int64_t history_bytes, recorder_bytes;
};

/* "line 7: mode: "contian" is not one of contain, observe" */
struct config_error {
	int line;
	char reason[320];
};

const char *mode_name(enum aw_mode mode);

/* Those that the module has too. */
struct aw_settings config_settings(const struct config *config);

void config_defaults(struct config *config);

/* Reads INI text over the defaults. On an error, *ret is left as it was. */
int config_parse(const char *text, size_t size, struct config *ret, struct config_error *error);
/* For a text that has errors: applies each of its valid lines, or only those that make the daemon
 * act less. */
void config_salvage(const char *text, bool only_restraints, struct config *config);

/* "2h", "7 days ago", "yesterday", "14:30", "2025-03-01 14:30". The zone is local unless named. */
int since_read(const char *text, int64_t now_ms, int64_t *ret_wall_ms);
/* A time as the config file takes it, for a command line. */
int duration_read(const char *text, const char *least, const char *most, int64_t *ret_ms,
		  char *reason, size_t size);

/* command.c: into words, with a shell's quotes and variables and no shell. If true, wordfree(). */
bool command_split(const char *text, wordexp_t *ret, char *reason, size_t size);

/* The file, and the copy of the last good one. */
#define LAST_GOOD_PATH STATE_FOLDER "/last-good.conf"

struct config_file {
	char *text;		   /* what could be read of it, for the caller to free; or NULL */
	struct path place;	   /* of the error: "/etc/accelward.conf:7" */
	struct config_error error; /* with line 0 if it cannot be read */
};

/* A NULL path means the default, which need not exist. On an error, *ret is left as it was. */
int config_file_load(const char *path, struct config *ret, struct config_file *file);
/*
 * What to run on when the file has an error: the last good config, and the file's lines that make
 * the daemon act less. False if there is none: it is then the file's valid lines, in observe mode.
 */
bool config_file_fall_back(const struct config_file *file, struct config *ret);
/* Either of the two. Returns the file's error, or 0. */
int config_file_in_force(const char *path, struct config *ret);
/* Waits for the disk. */
int config_file_keep_good(const char *text);
