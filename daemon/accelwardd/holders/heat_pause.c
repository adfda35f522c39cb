// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pauses and resumes for the core. No process is paused until a guard is running, which resumes
 * them all when the daemon dies, and each at its time limit if the daemon hangs.
 */
#include <signal.h>
#include <sys/prctl.h>

#include "accelwardd/holders/holders.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/helper.h"
#include "host/proc/proc.h"

#define PAUSED_FOLDER RUN_FOLDER "/paused"
/* The core's own limit comes first. */
#define GUARD_LATER_MS (5 * SECOND_MS)

static struct helper guard;
static bool guarded;

static int keep_guard(const void *request, UNUSED size_t size)
{
	const struct timespec turn = { .tv_sec = 1 };
	pid_t daemon = *(const pid_t *)request;
	sigset_t signals;

	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	(void)prctl(PR_SET_PDEATHSIG, SIGHUP);
	helper_send("", 1);
	while (getppid() == daemon) {
		(void)pause_resume_due(PAUSED_FOLDER, clock_monotonic_ms());
		(void)sigtimedwait(&signals, NULL, &turn);
	}
	(void)pause_resume_due(PAUSED_FOLDER, INT64_MAX);
	return 0;
}

static void guard_began(UNUSED void *data, UNUSED const void *message, UNUSED size_t size)
{
	guarded = true;
}

static void call_guard(void)
{
	pid_t daemon = getpid();

	(void)helper_call(&guard, &daemon, sizeof(daemon), 0);
}

static void guard_ended(UNUSED void *data, UNUSED int result)
{
	guarded = false;
}

static struct signal_result result_of(int error)
{
	service_status_changed();
	return (struct signal_result){ error ? RESULT_FAILED : RESULT_DONE,
				       error ? strerror(-error) : NULL };
}

struct signal_result heat_pause_stop(const struct process *process, int pin, uint64_t start_ticks)
{
	const struct core *core = service_core();

	if (guarded)
		return result_of(pause_process(PAUSED_FOLDER, pin, process->pid, start_ticks,
					       core->now_ms + core->config.longest_pause_ms +
						       GUARD_LATER_MS));
	call_guard();
	return (struct signal_result){ RESULT_PENDING };
}

struct signal_result heat_pause_continue(const struct process *process, int pin)
{
	return result_of(pause_resume(PAUSED_FOLDER, pin, process->pid));
}

static bool any_is_paused(void)
{
	for (const struct process *each = service_core()->processes; each; each = each->next)
		if (each->paused)
			return true;
	return false;
}

/* A guard that was killed is replaced. */
static void tick(void)
{
	if (!guarded && any_is_paused())
		call_guard();
}

static int resume_all(UNUSED const struct config *config)
{
	int result = path_has_root() ? 0 : pause_resume_due(PAUSED_FOLDER, INT64_MAX);

	return MIN(result, 0);
}

static struct helper guard = { "guard", keep_guard, guard_began, guard_ended };

static int start(void)
{
	int error = resume_all(NULL);

	if (error)
		service_log(PRIORITY_ERROR, "Cannot resume the processes in " PAUSED_FOLDER ": %s.",
			    strerror(-error));
	return 0;
}

static void mark_paused(json_t *status)
{
	const json_t *card;
	json_t *holder;
	size_t i, j;

	json_array_foreach(json_object_get(status, "cards"), i, card)
		json_array_foreach(json_object_get(card, "holders"), j, holder) {
			const struct process *process = core_process(
				service_core(),
				(pid_t)json_integer_value(json_object_get(holder, "pid")));

			if (process && process->paused)
				json_object_set_new(holder, "paused", json_true());
		}
}

static void add_status(json_t *status)
{
	if (any_is_paused())
		mark_paused(status);
}

const struct part heat_pause_part = { .start = start, .tick = tick, .status = add_status };

const struct cleanup_step paused_cleanup = { .what = "resume the paused processes",
					     .remove = resume_all };
