// SPDX-License-Identifier: GPL-2.0-only
/*
 * The host under the server. Power follows the work, heat follows the power and the fans follow the
 * heat, and all show where a real host shows them. Time runs about 15 times too fast. It reads its
 * settings from standard input, as serving_support.py writes them, and runs only in a guest.
 */
#include <err.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"

#define TICK_US 50000
#define TICK_MAX_S 0.25
#define TICKS_TO_SHOW 5
#define TICKS_TO_BMC 20

/* A card stays at its working clock and voltage for a moment after its last kernel. */
#define POWER_FALL_S 0.3

/* Rises in degrees at full power with idle fans: the chip's over the air, the air's over the inlet.
 */
#define INLET 25
#define CHIP_RISE 58
#define AIR_RISE 36
#define CHIP_S 10.0
#define AIR_S 30.0
#define THROTTLED_CLOCK 0.7
#define THROTTLED_POWER 0.9
#define THROTTLE_HYSTERESIS 2
#define THROTTLE_LINE_S 60

/* Fan speeds are shares of the highest. */
#define FAN_IDLE 0.3
#define FAN_FROM 48
#define FAN_PER_DEGREE 0.023
#define FAN_S 2.0
#define FAN_MAX_RPM 15000
#define HOST_WATTS 200
#define FAN_MAX_WATTS 60

/* The weak supply follows a load that takes half a second to come, or that left within a second. */
#define SUPPLY_STEP 0.72
#define SUPPLY_LAG_TICKS 10
#define SUPPLY_TICKS 30

#define TOKENS_PER_LINK_ERROR 500
#define AER_CORRECTABLE 2
#define BAD_TLP 0x40

static const struct model {
	double idle_watts, max_watts;
	int max_mhz;
} ascend = { 15, 72, 1080 }, dcu = { 80, 350, 1500 }, *model;

static const char *const flaw_names[FLAW_COUNT] = { "none", "airflow", "supply", "memory",
						    "link", "crash",   "hang",	 "elsewhere" };

static struct state {
	double load, busy; /* from 0 to 1 */
	double watts, air, degrees, hottest;
	unsigned long long held, link_errors;
	bool throttled;
	double silent_until; /* a DCU's driver limits how often it logs throttling */
} states[CARDS_MAX];

static struct host *host;
static int control, throttle_limit, reset_limit, has_bmc, bmc_logs;
static double fan = FAN_IDLE;

/* A card that the product has unbound or removed refuses some commands, which is no harm. */
__attribute__((format(printf, 1, 2))) static void tell_driver(const char *format, ...)
{
	char line[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	if (write(control, line, strlen(line)) < 0)
		warn("%s", line);
}

static double approach(double value, double target, double seconds, double time_constant)
{
	return target + (value - target) * exp(-seconds / time_constant);
}

/* Returns the number of requests in all servers. */
static int look_at_work(double seconds)
{
	int efforts[CARDS_MAX] = { 0 }, requests = 0;

	for (int i = 0; i < host->card_count; i++)
		states[i].held = 0;
	for (struct worker *each = host->workers; each < host->workers + WORKERS_MAX; each++) {
		int effort = __sync_lock_test_and_set(&each->peak, 0);

		if (!each->pid || kill(each->pid, 0) < 0)
			continue;
		if (each->effort > effort && now() < each->until)
			effort = each->effort;
		requests += each->requests;
		for (int i = 0; i < host->card_count; i++) {
			efforts[i] += each->cards & 1U << i ? effort : 0;
			states[i].held += each->cards & 1U << i ? each->bytes : 0;
		}
	}
	for (int i = 0; i < host->card_count; i++) {
		struct state *state = &states[i];
		double load = host->cards[i].dead ? 0 : fmin(efforts[i] / 100.0, 1);

		state->load = fmax(load, approach(state->load, load, seconds, POWER_FALL_S));
		/* One request keeps the cores busy most of the time, though not all their units. */
		state->busy = fmin(1.5 * state->load, 0.55 + 0.43 * state->load);
	}
	return requests;
}

static void kill_card(struct card *card)
{
	card->dead = true;
	card->clock = 0;
	tell_driver("die %s 1", card->address);
	if (host->ascend)
		tell_driver(
			"log 5[ascend] [drv_soft_fault] [ERROR] [heartbeat_judge 412] "
			"<kworker/u8:2:77,77> Heartbeat lost! (device_id=%u; old_count=1187; "
			"current_count=1187; lost_count=4; total_lost_count=4; miss_read_count=0).",
			card->chip);
	else
		tell_driver("device_log %s hycu: GPU FW Trigger Critical Temperature Fault",
			    card->address);
}

static void heat(struct card *card, struct state *state, double seconds)
{
	double load = state->load * (state->throttled ? THROTTLED_POWER : 1), share;

	state->watts = model->idle_watts + load * (model->max_watts - model->idle_watts);
	share = state->watts / model->max_watts * pow(FAN_IDLE / fan, 0.75);
	state->air = approach(state->air, INLET + AIR_RISE * share, seconds, AIR_S);
	state->degrees = approach(state->degrees, state->air + CHIP_RISE * share, seconds, CHIP_S);
	state->hottest = fmax(state->hottest, state->degrees);
	if (card->dead)
		return;
	state->throttled =
		state->degrees >= throttle_limit - (state->throttled ? THROTTLE_HYSTERESIS : 0);
	card->clock = state->throttled ? THROTTLED_CLOCK : 1;
	if (state->throttled && !host->ascend && now() >= state->silent_until) {
		state->silent_until = now() + THROTTLE_LINE_S;
		tell_driver("device_log %s hycu: WARN: HCU thermal throttling temperature reached, "
			    "expect performance decrease. TEMP_HOTSPOT.",
			    card->address);
	}
	if (state->degrees >= reset_limit)
		kill_card(card);
}

static void turn_fans(double seconds)
{
	double wanted = FAN_IDLE;

	for (int i = 0; i < host->card_count && host->flaw != FLAW_AIRFLOW; i++)
		wanted = fmax(wanted, FAN_IDLE + FAN_PER_DEGREE * (states[i].degrees - FAN_FROM));
	fan = approach(fan, fmin(wanted, 1), seconds, FAN_S);
}

static pid_t tell_bmc(char *values)
{
	char *arguments[] = { "/rig/bmc-set", values, NULL };
	pid_t pid;

	if (posix_spawn(&pid, arguments[0], NULL, NULL, arguments, environ))
		errx(1, "cannot run %s", arguments[0]);
	return pid;
}

/* It counts ticks and not time, so that a pause of the whole guest is no rest for the supply. */
static void load_supply(unsigned int tick)
{
	static double loads[SUPPLY_TICKS];
	double load = 0, before = 0;

	for (int i = 0; i < host->card_count; i++)
		load += states[i].load / host->card_count;
	for (int age = SUPPLY_LAG_TICKS; age < SUPPLY_TICKS; age++)
		before = fmax(before, loads[(tick + SUPPLY_TICKS - age) % SUPPLY_TICKS]);
	loads[tick % SUPPLY_TICKS] = load;
	if (host->flaw != FLAW_SUPPLY || load - before < SUPPLY_STEP)
		return;
	if (bmc_logs)
		waitpid(tell_bmc("log=supply_failed"), NULL, 0);
	/* This tells no driver, and syncs nothing. */
	if (write(open("/proc/sysrq-trigger", O_WRONLY), "b", 1) < 0)
		err(1, "sysrq");
}

/* The bad link is the last card's. */
static void disturb_link(void)
{
	const struct card *card = &host->cards[host->card_count - 1];
	struct state *state = &states[host->card_count - 1];
	unsigned long long due = card->traffic / TOKENS_PER_LINK_ERROR;

	if (host->flaw != FLAW_LINK || due == state->link_errors)
		return;
	tell_driver("aer %s %d %d %llu 0", card->address, AER_CORRECTABLE, BAD_TLP,
		    due - state->link_errors);
	state->link_errors = due;
}

static FILE *begin_file(void)
{
	FILE *file = fopen(HOST_FOLDER "/new", "we");

	if (!file)
		err(1, HOST_FOLDER);
	return file;
}

static void replace_file(FILE *file, const char *path)
{
	if (fclose(file) || rename(HOST_FOLDER "/new", path))
		err(1, "%s", path);
}

/* The scenario's own lines come last, and so they win. */
static void show_in_dcmi(void)
{
	FILE *file = begin_file(), *own = fopen(HOST_FOLDER "/dcmi", "re");
	char line[256];

	for (int i = 0; i < host->card_count; i++) {
		const struct card *card = &host->cards[i];
		const struct state *state = &states[i];
		int id = card->dcmi_id;

		fprintf(file, "chip %d.0 %s %u\n", id, card->address, card->chip);
		fprintf(file, "temperature %d %.0f\n", id, state->degrees);
		fprintf(file, "power %d %.0f\n", id, 10 * state->watts);
		fprintf(file, "busy %d %.0f\n", id, 100 * state->busy);
		fprintf(file, "memory %d %llu %llu\n", id, card->memory / MIB,
			(card->own_memory + state->held) / MIB);
		fprintf(file, "frequency %d %.0f %d\n", id, card->clock * model->max_mhz,
			model->max_mhz);
		fprintf(file, "limits %d %d %d\n", id, throttle_limit, reset_limit);
		fprintf(file, "link_errors %d %llu\n", id, state->link_errors);
		if (card->dead)
			fprintf(file, "heartbeat %d lost\n", id);
	}
	while (own && fgets(line, sizeof(line), own))
		fputs(line, file);
	if (own)
		fclose(own);
	replace_file(file, "/run/dcmi-standin");
}

/* The sensors are the edge, the junction and the memory. */
static void show_in_sysfs(const struct card *card, const struct state *state)
{
	const char *at = card->address;

	tell_driver("set %s temp1_input %.0f000", at, state->degrees - 5);
	tell_driver("set %s temp2_input %.0f000", at, state->degrees);
	tell_driver("set %s temp3_input %.0f000", at, state->degrees - 2);
	tell_driver("set %s power1_average %.0f000000", at, state->watts);
	tell_driver("set %s gpu_busy_percent %.0f", at, 100 * state->busy);
	tell_driver("set %s freq1_input %.0f000000", at, card->clock * model->max_mhz);
}

/* A BMC that stalls must not stop the physics. */
static void show_in_bmc(void)
{
	static char shown[64];
	static pid_t pid;
	double watts = HOST_WATTS + FAN_MAX_WATTS * fan * fan * fan;
	char values[sizeof(shown)];

	if (pid && !waitpid(pid, NULL, WNOHANG))
		return;
	for (int i = 0; i < host->card_count; i++)
		watts += states[i].watts;
	snprintf(values, sizeof(values), "fans=%.0f00 power=%.0f0 inlet=%d",
		 fan * FAN_MAX_RPM / 100, watts / 10, INLET);
	pid = strcmp(values, shown) != 0 ? tell_bmc(values) : 0;
	memcpy(shown, values, sizeof(shown));
}

/* For the scenario alone. requests is the most since the last time. */
static void write_truth(int requests)
{
	static unsigned int number;
	FILE *file = begin_file();

	fprintf(file, "{\"number\": %u, \"requests\": %d, \"fan_speed\": %.0f, \"cards\": [",
		++number, requests, fan * FAN_MAX_RPM);
	for (int i = 0; i < host->card_count; i++)
		fprintf(file,
			"%s{\"temperature\": %.1f, \"hottest\": %.1f, \"power\": %.1f, "
			"\"link_errors\": %llu, \"dead\": %s}",
			i ? ", " : "", states[i].degrees, states[i].hottest, states[i].watts,
			states[i].link_errors, host->cards[i].dead ? "true" : "false");
	fputs("]}\n", file);
	replace_file(file, HOST_FOLDER "/truth");
}

static void show(int requests)
{
	if (host->ascend)
		show_in_dcmi();
	for (int i = 0; i < host->card_count && !host->ascend; i++)
		show_in_sysfs(&host->cards[i], &states[i]);
	write_truth(requests);
}

static void read_settings(void)
{
	char vendor[16], flaw[16];

	/* NOLINTBEGIN(cert-err34-c): the tests write this */
	if (scanf("%15s %15s %d %d %d %d %d", vendor, flaw, &host->flaw_tokens, &throttle_limit,
		  &reset_limit, &has_bmc, &bmc_logs) != 7)
		errx(1, "bad settings");
	for (struct card *card = host->cards;
	     card < host->cards + CARDS_MAX &&
	     scanf("%15s %u %d %llu %llu", card->address, &card->chip, &card->dcmi_id,
		   &card->memory, &card->own_memory) == 5;
	     card++)
		host->card_count++;
	/* NOLINTEND(cert-err34-c) */
	while (strcmp(flaw, flaw_names[host->flaw]) != 0)
		if (++host->flaw == FLAW_COUNT)
			errx(1, "no such flaw: %s", flaw);
	host->ascend = !strcmp(vendor, "ascend");
	model = host->ascend ? &ascend : &dcu;
}

int main(void)
{
	double last = now();
	int state, requests = 0;

	control = open("/sys/kernel/standin/control", O_WRONLY | O_CLOEXEC);
	if (control < 0)
		err(1, "this is no guest with stand-in cards");
	state = open(HOST_STATE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (state < 0 || ftruncate(state, sizeof(*host)))
		err(1, HOST_STATE);
	host = mmap(NULL, sizeof(*host), PROT_READ | PROT_WRITE, MAP_SHARED, state, 0);
	if (host == MAP_FAILED)
		err(1, "mmap");
	read_settings();
	/* The host has been idle for a long time. */
	for (int i = 0; i < host->card_count; i++)
		heat(&host->cards[i], &states[i], 100 * AIR_S);

	for (unsigned int tick = 0;; tick++) {
		double time = now(), seconds = fmin(time - last, TICK_MAX_S);

		last = time;
		requests = (int)fmax(requests, look_at_work(seconds));
		load_supply(tick);
		turn_fans(seconds);
		for (int i = 0; i < host->card_count; i++)
			heat(&host->cards[i], &states[i], seconds);
		disturb_link();
		if (tick % TICKS_TO_SHOW == 0) {
			show(requests);
			requests = 0;
		}
		if (tick % TICKS_TO_BMC == 0 && has_bmc)
			show_in_bmc();
		usleep(TICK_US);
	}
}
