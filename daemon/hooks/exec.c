// SPDX-License-Identifier: GPL-2.0-only
#include "hooks/private.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/trust.h"

#define LOOK_MS 50
#define GRACE_MS SECOND_MS
#define RETRY_AFTER "retry after "
#define RETRY_AFTER_LONGEST_S 3600
#define PIPE_HOLDS (64 * KIB)
/* What a child that never became the hook leaves in its report, before the reason. */
#define REASON_SIZE 224
#define REPORT_GONE 'G'
#define REPORT_FAILED 'F'

struct run {
	pid_t pid;
	int input, output, report; /* our ends, or -1 */
	const char *unsent;
	char line[HOOK_LINE_MAX + 1]; /* the last that is not empty */
	size_t length;		      /* of the line being read */
};

static volatile sig_atomic_t running_group;

static int is_hook_name(const struct dirent *entry)
{
	static const char *const steps[] = { ".*",    "*~",	"#*#",	    "*.bak",	 "*.orig",
					     "*.swp", "*.rpm*", "*.dpkg-*", "*.disabled" };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (fnmatch(steps[i], entry->d_name, 0) == 0)
			return false;
	return true;
}

int hook_list(const char *folder, void (*each)(const char *name, bool executable))
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_hook_name, alphasort);

	if (count < 0)
		return errno == ENOENT ? 0 : -errno;
	for (int i = 0; i < count; i++) {
		char path[PATH_MAX] = "";
		struct stat info;

		STR_ADD(path, "%s/%s", folder, entries[i]->d_name);
		/* A broken link is a hook that fails, and says why. */
		if (stat(path, &info) < 0)
			each(entries[i]->d_name, true);
		else if (S_ISREG(info.st_mode))
			each(entries[i]->d_name, info.st_mode & S_IXUSR);
		free(entries[i]);
	}
	return 0;
}

/* The daemon's privileges in a host short of memory or CPU are not for what an operator wrote. */
static void become_ordinary(void)
{
	AUTO_CLOSE int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	(void)fd_write_all(fd, "0", 1);
	(void)setpriority(PRIO_PROCESS, 0, 0);
	(void)signal(SIGPIPE, SIG_DFL);
	(void)signal(SIGXFSZ, SIG_DFL);
	(void)signal(SIGTERM, SIG_DFL);
}

/* The status shows a failure only up to its colon, so that part is a message of its own. */
static void report_failure(int report, const char *failure, const char *reason)
{
	char text[sizeof(((struct hook_outcome *)NULL)->detail)] = "";

	STR_ADD(text, "%c%s" _(": %s"), REPORT_FAILED, failure, reason);
	(void)fd_write_all(report, text, strlen(text));
}

/* The checks are made here, so that the timeout covers a disk that does not answer. */
static void __attribute__((noreturn))
become_hook(const struct hook_job *job, int input, int output, int report)
{
	char *arguments[] = { strdupa(job->path), NULL };
	char reason[REASON_SIZE], path[PATH_MAX] = "";
	struct stat info;

	(void)setpgid(0, 0);
	(void)prctl(PR_SET_PDEATHSIG, SIGKILL);
	become_ordinary();
	if (lstat(job->path, &info) < 0 ? errno == ENOENT : !(info.st_mode & S_IXUSR)) {
		(void)dprintf(report, "%c", REPORT_GONE);
	} else if (!program_is_trusted(job->path, reason, sizeof(reason))) {
		report_failure(report, _("refused"), reason);
	} else {
		if (realpath(job->path, path) && chdir("/") == 0 &&
		    dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
		    dup2(output, STDERR_FILENO) >= 0)
			execve(job->path[0] == '/' ? job->path : path, job->arguments ?: arguments,
			       job->environment);
		report_failure(report, _("cannot be run"),
			       errno == ENOEXEC
				       ? _("it is not a program, and does not start with #!")
				       : strerror(errno));
	}
	_exit(EXIT_FAILURE);
}

static void shut(int *fd)
{
	close_pointer(fd);
	*fd = -1;
}

static int start(const struct hook_job *job, struct run *run)
{
	int input[2] = { -1, -1 }, output[2] = { -1, -1 }, report[2] = { -1, -1 };
	int error;

	run->pid = pipe2(input, O_CLOEXEC) || pipe2(output, O_CLOEXEC) ||
				   pipe2(report, O_CLOEXEC | O_NONBLOCK)
			   ? -1
			   : fork();
	error = run->pid < 0 ? -errno : 0;
	if (run->pid == 0)
		become_hook(job, input[0], output[1], report[1]);
	shut(&input[0]);
	shut(&output[1]);
	shut(&report[1]);
	run->input = input[1];
	run->output = output[0];
	run->report = report[0];
	if (run->pid < 0)
		return error;
	(void)setpgid(run->pid, run->pid);
	running_group = run->pid;
	(void)fcntl(run->input, F_SETFL, O_NONBLOCK);
	(void)fcntl(run->output, F_SETFL, O_NONBLOCK);
	return 0;
}

static void feed(struct run *run)
{
	ssize_t sent = write(run->input, run->unsent, strlen(run->unsent));

	run->unsent += MAX(sent, 0);
	if (sent < 0 ? errno != EAGAIN : !run->unsent[0])
		shut(&run->input);
}

static void take_output(struct run *run)
{
	char text[PIPE_HOLDS];
	ssize_t size = read(run->output, text, sizeof(text));

	if (size == 0)
		shut(&run->output);
	for (ssize_t i = 0; i < size; i++) {
		if (text[i] == '\n' || text[i] == '\r') {
			run->length = 0;
		} else if (run->length < HOOK_LINE_MAX) {
			run->line[run->length++] = text[i];
			run->line[run->length] = '\0';
		}
	}
}

/* It is not reaped yet, so that the id of its group stays its own. */
static bool attend(struct run *run, int64_t limit_ms, siginfo_t *ret)
{
	int64_t end_ms = clock_monotonic_ms() + limit_ms;

	do {
		struct pollfd fds[] = { { run->input, POLLOUT }, { run->output, POLLIN } };

		(void)poll(fds, ARRAY_SIZE(fds), LOOK_MS);
		ret->si_pid = 0;
		(void)waitid(P_PID, (id_t)run->pid, ret, WEXITED | WNOHANG | WNOWAIT);
		if (run->input >= 0)
			feed(run);
		if (run->output >= 0)
			take_output(run);
	} while (!ret->si_pid && clock_monotonic_ms() < end_ms);
	return ret->si_pid;
}

/* "retry after 60 s", at the start of its last line. */
static int64_t pause_asked_ms(const char *line)
{
	long seconds = strtol(str_after(line, RETRY_AFTER) ?: "", NULL, 10);

	return MAX(MIN(seconds, RETRY_AFTER_LONGEST_S), 0) * SECOND_MS;
}

static struct hook_outcome outcome_of(struct run *run, const struct hook_job *job)
{
	struct hook_outcome outcome = { HOOK_FAILED };
	char report[sizeof(outcome.detail)] = "";
	siginfo_t end;

	if (!attend(run, job->timeout_ms, &end)) {
		STR_ADD(outcome.detail, _("timed out after %s"),
			format_duration(job->timeout_ms).text);
		(void)kill(-run->pid, SIGTERM);
		(void)attend(run, GRACE_MS, &end);
	} else if (read(run->report, report, sizeof(report) - 1) > 0) {
		outcome.result = report[0] == REPORT_GONE ? HOOK_GONE : HOOK_FAILED;
		STR_SET(outcome.detail, report + 1);
	} else if (end.si_code != CLD_EXITED) {
		STR_ADD(outcome.detail, _("ended by signal %d"), end.si_status);
	} else if (end.si_status) {
		outcome.exited = true;
		STR_ADD(outcome.detail, _("exit status %d"), end.si_status);
	} else {
		outcome.result = HOOK_DONE;
	}
	STR_SET(outcome.output, run->line);
	outcome.retry_after_ms = pause_asked_ms(run->line);
	return outcome;
}

static void leave_with_hook(UNUSED int number)
{
	if (running_group)
		(void)kill(-running_group, SIGKILL);
	_exit(EXIT_FAILURE);
}

void hook_run(const struct hook_job *job, void (*tell)(const struct hook_outcome *outcome))
{
	struct run run = { .unsent = job->input };
	struct hook_outcome outcome = { HOOK_FAILED };
	int error;

	/* When the daemon goes, nobody is left to hold the hook's children to the timeout. */
	(void)signal(SIGTERM, leave_with_hook);
	(void)prctl(PR_SET_PDEATHSIG, SIGTERM);
	error = start(job, &run);
	if (error)
		STR_ADD(outcome.detail, _("cannot be started") _(": %s"), strerror(-error));
	else
		outcome = outcome_of(&run, job);
	if (run.pid > 0)
		(void)kill(-run.pid, SIGKILL);
	running_group = 0;
	shut(&run.input);
	shut(&run.output);
	shut(&run.report);
	message_clean(outcome.detail);
	str_clean(outcome.output);
	tell(&outcome);
	if (run.pid > 0)
		(void)waitpid(run.pid, NULL, 0);
}

void hook_run_in_place(const struct hook_job *job)
{
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC), input[2];
	size_t size = strlen(job->input);

	if (pipe2(input, O_CLOEXEC) < 0 ||
	    (size > PIPE_HOLDS && fcntl(input[1], F_SETPIPE_SZ, (int)size) < 0) ||
	    fd_write_all(input[1], job->input, size))
		_exit(EXIT_FAILURE);
	(void)alarm((unsigned int)(job->timeout_ms / SECOND_MS));
	become_hook(job, input[0], nowhere, nowhere);
}
