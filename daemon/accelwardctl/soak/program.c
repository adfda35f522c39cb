// SPDX-License-Identifier: GPL-2.0-only
/* A program as the load. The worker adopts its orphans, so all that it starts stays within reach.
 */
#include "accelwardctl/soak/soak.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "host/proc/proc.h"
#include "logs/logs.h"

#define LOOK_MS 20
#define GRACE_MS (3 * SECOND_MS)
#define AGAIN_AFTER_MS SECOND_MS
#define CANNOT_RUN 127

struct program_run {
	pid_t pid;
	int output;
	bool ended, paused;
	int status;
	struct parser *parser;
	struct load_report report;
	size_t length; /* of the line being read */
};

static volatile sig_atomic_t told_to_end;

static void take_end(UNUSED int number)
{
	told_to_end = true;
}

/* These are our own processes, so never under --root. */
static pid_t parent_of(pid_t pid)
{
	char path[32] = "", text[KIB];
	struct proc_stat stat;

	STR_ADD(path, "/proc/%d/stat", pid);
	return file_read(path, text, sizeof(text)) > 0 && proc_stat_parse(text, &stat) ? stat.parent
										       : 0;
}

/* A parent is stopped first. It then reaps no child, so no pid can pass to another process. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the program's own tree */
static void signal_below(pid_t parent, int number, const int *pids, const pid_t *parents, int count)
{
	for (int i = 0; i < count; i++) {
		if (parents[i] != parent || parent_of(pids[i]) != parent)
			continue;
		(void)kill(pids[i], SIGSTOP);
		signal_below(pids[i], number, pids, parents, count);
		(void)kill(pids[i], number);
		if (number == SIGTERM)
			(void)kill(pids[i], SIGCONT);
	}
}

static void signal_descendants(int number)
{
	AUTO_FREE int *pids = NULL;
	int count = list_numbers("/proc", &pids);
	pid_t *parents = calloc((size_t)MAX(count, 1), sizeof(*parents));

	for (int i = 0; parents && i < count; i++)
		parents[i] = parent_of(pids[i]);
	if (parents)
		signal_below(getpid(), number, pids, parents, count);
	free(parents);
}

/* False once no descendant is left. */
static bool reap(struct program_run *run)
{
	int status;
	pid_t pid;

	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == run->pid) {
			run->ended = true;
			run->status = status;
		}
	return pid == 0;
}

/* Keeps the last line that is not empty. */
static bool take_output(struct program_run *run)
{
	struct pollfd ready = { run->output, POLLIN };
	char text[16 * KIB], *line = run->report.failure.quote;
	ssize_t size = poll(&ready, 1, LOOK_MS) > 0 ? read(run->output, text, sizeof(text)) : -1;

	if (size == 0) {
		close(run->output);
		run->output = -1;
	}
	if (size > 0 && run->parser)
		parser_feed(run->parser, text, (size_t)size);
	for (ssize_t i = 0; i < size; i++) {
		if (text[i] == '\n' || text[i] == '\r') {
			run->length = 0;
		} else if (run->length + 1 < sizeof(run->report.failure.quote)) {
			line[run->length++] = text[i];
			line[run->length] = '\0';
		}
	}
	return size > 0;
}

static void end_descendants(struct program_run *run)
{
	int64_t kill_ms = clock_monotonic_ms() + GRACE_MS;

	if (reap(run))
		signal_descendants(SIGTERM);
	while (reap(run)) {
		if (clock_monotonic_ms() >= kill_ms) {
			signal_descendants(SIGKILL);
			kill_ms = clock_monotonic_ms() + GRACE_MS / 10;
		}
		(void)take_output(run);
	}
}

static void __attribute__((noreturn)) become_program(char **words, int output)
{
	int null = open("/dev/null", O_RDONLY | O_CLOEXEC);

	(void)setsid();
	(void)prctl(PR_SET_PDEATHSIG, SIGKILL);
	(void)signal(SIGPIPE, SIG_DFL);
	if (dup2(null, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
	    dup2(output, STDERR_FILENO) >= 0)
		execvp(words[0], words);
	(void)dprintf(output, "%s: %s\n", words[0], strerror(errno));
	_exit(CANNOT_RUN);
}

/* What a program that ends well has left running is still the load. */
static void attend(struct program_run *run, const struct load_state *state)
{
	int64_t again_ms = clock_monotonic_ms() + AGAIN_AFTER_MS;

	while (!told_to_end && !(run->ended && run->status) &&
	       (reap(run) || state->paused || clock_monotonic_ms() < again_ms)) {
		if (run->paused != state->paused) {
			run->paused = !run->paused;
			signal_descendants(run->paused ? SIGSTOP : SIGCONT);
		}
		(void)take_output(run);
	}
}

static void describe_failure(struct program_run *run, int error)
{
	struct load_failure *failure = &run->report.failure;

	if (error)
		STR_ADD(failure->what, _("the program cannot be started: %s"), strerror(error));
	else if (WIFSIGNALED(run->status))
		STR_ADD(failure->what, _("the program was ended by signal %d"),
			WTERMSIG(run->status));
	else
		STR_ADD(failure->what, _("the program ended with exit status %d"),
			WEXITSTATUS(run->status));
	str_clean(failure->quote);
	run->report.outcome = LOAD_FAILED;
}

static bool run_once(char **words, const struct load_state *state)
{
	struct program_run run = { .report.outcome = LOAD_ANSWERED };
	int ends[2] = { -1, -1 }, error;

	run.pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
	error = run.pid < 0 ? errno : 0;
	if (run.pid == 0)
		become_program(words, ends[1]);
	close_pointer(&ends[1]);
	run.output = ends[0];
	run.parser = out_of_memory_parser(&run.report.out_of_memory);
	if (!error)
		attend(&run, state);
	end_descendants(&run);
	while (run.output >= 0 && !told_to_end && take_output(&run))
		continue;
	close_pointer(&run.output);
	if (run.parser)
		parser_flush(run.parser);
	parser_free(run.parser);
	if (told_to_end)
		_exit(EXIT_FAILURE);
	if (error || run.status)
		describe_failure(&run, error);
	load_tell(&run.report);
	return run.report.outcome == LOAD_ANSWERED;
}

void program_work(char **words, const struct load_state *state)
{
	(void)prctl(PR_SET_CHILD_SUBREAPER, 1);
	(void)signal(SIGTERM, take_end);
	(void)signal(SIGALRM, take_end);
	while (run_once(words, state))
		continue;
}
