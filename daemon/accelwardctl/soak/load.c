// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/soak/soak.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "logs/logs.h"

#define WORKERS_MAX (PROGRAMS_MAX + 8 * SERVERS_MAX)
/* With nobody to watch the heat, the load must not go on. */
#define UNWATCHED_S 15
#define REFUSED_PAUSE_S 1
#define END_MS (10 * SECOND_MS)
#define LOOK_US 10000

static struct load_state *state;
static int reports[2] = { -1, -1 };
static pid_t workers[WORKERS_MAX];
static int worker_count;
static bool worker_was_ended;

int load_begin(void)
{
	state = mmap(NULL, sizeof(*state), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	if (state == MAP_FAILED || pipe2(reports, O_CLOEXEC) < 0 ||
	    fcntl(reports[0], F_SETFL, O_NONBLOCK) < 0)
		return -errno;
	return reports[0];
}

const struct load_state *load_state(void)
{
	return state;
}

void load_tell(const struct load_report *report)
{
	(void)fd_write_all(reports[1], report, sizeof(*report));
}

bool load_take_report(struct load_report *ret)
{
	return read(reports[0], ret, sizeof(*ret)) == sizeof(*ret);
}

static void take_event(void *found, const struct event *event)
{
	*(bool *)found |= event->kind == EVENT_DEVICE_OOM;
}

struct parser *out_of_memory_parser(bool *found)
{
	return parser_new(ORIGIN_JOB, take_event, found);
}

static void describe_failure(const struct generated *answer, const struct generation *asked,
			     struct load_report *report)
{
	struct load_failure *failure = &report->failure;
	struct parser *parser = out_of_memory_parser(&report->out_of_memory);

	if (answer->end == GENERATION_UNREACHABLE)
		STR_SET(failure->what, _("the server can no longer be reached"));
	else if (answer->end == GENERATION_STALLED)
		STR_ADD(failure->what, _("the server gave no token for %s, after %d"),
			format_duration(asked->patience_ms).text, answer->tokens);
	else
		STR_ADD(failure->what,
			answer->end == GENERATION_CUT
				? _("the server broke off an answer after %d tokens")
				: _("the server reported an error after %d tokens"),
			answer->tokens);
	if (!parser)
		return;
	parser_feed(parser, answer->error, strlen(answer->error));
	parser_flush(parser);
	parser_free(parser);
}

static void show_tokens(UNUSED void *data, int tokens)
{
	state->tokens = tokens;
}

static void server_work(const struct load_work *work)
{
	struct generation asked = work->generation;
	struct load_report report;

	srandom((unsigned int)(clock_wall_ms() ^ getpid() << 16));
	do {
		struct generated answer;

		while (state->paused)
			(void)usleep(LOOK_US);
		(void)__sync_add_and_fetch(&state->asking, 1);
		asked.seed = (unsigned int)random();
		answer = server_generate(work->server, &asked, work->once ? show_tokens : NULL,
					 NULL);
		report = (struct load_report){ answer.end == GENERATION_DONE	  ? LOAD_ANSWERED
					       : answer.end == GENERATION_REFUSED ? LOAD_REFUSED
										  : LOAD_FAILED,
					       .failure = { .prompt_tokens = asked.prompt_tokens,
							    .tokens = answer.tokens } };
		STR_SET(report.failure.quote, answer.error);
		if (report.outcome == LOAD_FAILED)
			describe_failure(&answer, &asked, &report);
		load_tell(&report);
		(void)__sync_sub_and_fetch(&state->asking, 1);
		if (report.outcome == LOAD_REFUSED && !work->once)
			(void)sleep(REFUSED_PAUSE_S);
	} while (report.outcome != LOAD_FAILED && !work->once && !state->finish);
}

static void live_on(UNUSED int number)
{
	(void)alarm(UNWATCHED_S);
}

/* In a group of its own, so that a terminal's keys reach only the soak, which ends it in order. */
static void __attribute__((noreturn)) become_worker(const struct load_work *work, pid_t parent)
{
	sigset_t none;

	(void)setpgid(0, 0);
	(void)prctl(PR_SET_NAME, "aw-load");
	(void)prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != parent)
		_exit(EXIT_FAILURE);
	fd_close_others(reports[1]);
	(void)signal(SIGTERM, SIG_DFL);
	(void)signal(SIGALRM, SIG_DFL);
	(void)signal(SIGUSR1, live_on);
	live_on(0);
	sigemptyset(&none);
	(void)sigprocmask(SIG_SETMASK, &none, NULL);
	if (work->server)
		server_work(work);
	else
		program_work(work->words, state);
	_exit(EXIT_SUCCESS);
}

int load_add(const struct load_work *work)
{
	pid_t parent = getpid(), pid;

	if (worker_count == WORKERS_MAX)
		return -E2BIG;
	state->finish = false;
	state->tokens = 0;
	pid = fork();
	if (pid < 0)
		return -errno;
	if (pid == 0)
		become_worker(work, parent);
	workers[worker_count++] = pid;
	return 0;
}

int load_count(void)
{
	int status;

	for (int i = worker_count; i-- > 0;)
		if (waitpid(workers[i], &status, WNOHANG) > 0) {
			worker_was_ended |= status != 0;
			workers[i] = workers[--worker_count];
		}
	return worker_count;
}

static void signal_workers(int number)
{
	for (int i = 0; i < worker_count; i++)
		(void)kill(workers[i], number);
}

bool load_keep_alive(void)
{
	(void)load_count();
	signal_workers(SIGUSR1);
	return !worker_was_ended;
}

void load_pause(bool paused)
{
	state->paused = paused;
}

void load_finish(void)
{
	state->finish = true;
}

/* A worker whose program is stuck in the kernel is left to wait for it. */
void load_stop(void)
{
	int64_t end_ms = clock_monotonic_ms() + END_MS;
	bool was_ended = worker_was_ended;

	signal_workers(SIGTERM);
	while (load_count() > 0 && clock_monotonic_ms() < end_ms)
		(void)usleep(LOOK_US);
	worker_count = 0;
	worker_was_ended = was_ended;
	state->paused = false;
	state->asking = state->tokens = 0;
}
