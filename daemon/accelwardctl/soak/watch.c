// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/soak/soak.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "base/clock.h"

/* For the daemon to read a job's last lines, or the fans; and for a driver to miss a chip's
 * heartbeat. */
#define AFTERMATH_MS (6 * SECOND_MS)
#define CARD_AFTERMATH_MS (15 * SECOND_MS)
#define BLIND_AFTERMATH_MS (30 * SECOND_MS)
#define LOOK_MS 100

static int reports;

int watch_begin(struct watcher *watcher, struct soak_log *log, int64_t total_ms)
{
	static const int taken[] = { SIGINT, SIGTERM, SIGQUIT, SIGTSTP, SIGCHLD, SIGUSR1 };
	struct sigaction hangup;
	sigset_t signals;

	*watcher = (struct watcher){ log, view_config(), -1, log->soak.uptime_ms, total_ms };
	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(taken); i++)
		sigaddset(&signals, taken[i]);
	/* Under nohup, the soak outlives its terminal. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGCHLD, SIG_DFL);
	(void)sigprocmask(SIG_BLOCK, &signals, NULL);
	watcher->signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	reports = watcher->signals < 0 ? -errno : load_begin();
	return MIN(reports, 0);
}

void watch_end(struct watcher *watcher)
{
	sigset_t none;

	close_pointer(&watcher->signals);
	sigemptyset(&none);
	(void)sigprocmask(SIG_SETMASK, &none, NULL);
}

int64_t watch_now_ms(const struct watcher *watcher)
{
	return clock_monotonic_ms() - watcher->began_ms;
}

/* The first reason stands, except that a card's failure explains any other. */
static PRINTF(4, 5) void end_phase(struct watcher *watcher, enum phase_end end, int card,
				   const char *format, ...)
{
	if (watcher->how.end != END_OPEN &&
	    (end != END_CARD_FAILED || watcher->how.end == END_CARD_FAILED))
		return;
	watcher->how.end = end;
	watcher->how.card = card;
	FORMAT_ARGUMENTS(watcher->how.why, format);
}

void watch_stop(struct watcher *watcher, const char *format, ...)
{
	char why[sizeof(watcher->how.why)];

	FORMAT_ARGUMENTS(why, format);
	end_phase(watcher, END_STOPPED, SOAK_HOST, "%s", why);
}

static void check_log(struct watcher *watcher, int error)
{
	watcher->error = watcher->error ?: error;
	if (error)
		watch_stop(watcher, _("its log cannot be written: %s"), strerror(-error));
}

void watch_log(struct watcher *watcher, const char *type, json_t *line)
{
	check_log(watcher, soak_log_add(watcher->log, type, watch_now_ms(watcher), line));
}

static void log_sign(struct watcher *watcher, enum soak_suspect suspect, const struct sign *sign)
{
	check_log(watcher, soak_log_sign(watcher->log, watch_now_ms(watcher), suspect, sign));
}

static void log_incidents(struct watcher *watcher)
{
	struct sign signs[SUSPECT_COUNT];

	readings_of_incidents(&watcher->log->soak, signs);
	for (enum soak_suspect suspect = 0; suspect < SUSPECT_COUNT; suspect++)
		log_sign(watcher, suspect, &signs[suspect]);
}

void watch_log_phase(struct watcher *watcher)
{
	check_log(watcher, soak_log_end_phase(watcher->log, watch_now_ms(watcher), watcher->phase,
					      &watcher->how));
	if (watcher->how.end == END_DONE)
		log_incidents(watcher);
}

static void check_card(struct watcher *watcher, int index, const struct card_status *card)
{
	const struct soak *soak = &watcher->log->soak;
	size_t last = soak->sample_count - 1;
	double celsius = soak_value(soak, last, index, QUANTITY_TEMPERATURE);
	struct strbuf name = format_bdf(soak->cards[index].device);

	if (!card || card->state > AW_STATE_DEGRADED || card->has_lost_chip)
		end_phase(watcher, END_CARD_FAILED, index,
			  _("%s went out of service (incident %lld)"), name.text,
			  card ? field_integer(card->json, "incident") : 0);
	else if (card->fenced)
		end_phase(watcher, END_STOPPED, index, _("%s was fenced"), name.text);
	else if (celsius >= soak_value(soak, last, index, QUANTITY_HOT_FROM))
		end_phase(watcher, END_HOT, index,
			  _("%s reached %.0f °C, so the load was stopped short of its limit"),
			  name.text, celsius);
	else if (isnan(celsius) && last > 0 &&
		 !isnan(soak_value(soak, last - 1, index, QUANTITY_TEMPERATURE))) {
		watcher->blind = true;
		end_phase(watcher, END_STOPPED, index, _("%s no longer gives its temperature"),
			  name.text);
	}
}

/* Each of its readings once. An age is in whole seconds. */
static void log_bmc(struct watcher *watcher, json_t *bmc)
{
	int64_t logged_ms = watcher->log->soak.bmc_ms;
	int64_t read_ms = watch_now_ms(watcher) - field_integer(bmc, "age") * SECOND_MS;

	if (bmc && (logged_ms < 0 || read_ms > logged_ms + 2 * SECOND_MS))
		watch_log(watcher, "bmc", json_incref(bmc));
}

static void sample(struct watcher *watcher)
{
	AUTO_STATUS struct host_status status = view_status();
	const struct soak *soak = &watcher->log->soak;

	if (!load_keep_alive())
		watch_stop(watcher,
			   _("the load was ended from outside, or the soak itself was held up"));
	if (!status.running) {
		watch_stop(watcher, "%s", status.problem.text);
		return;
	}
	log_bmc(watcher, json_object_get(status.json, "bmc"));
	watch_log(watcher, "sample", readings_line(soak, &status, &watcher->config));
	for (int i = 0; i < soak->card_count && soak->sample_count > 0; i++)
		check_card(watcher, i, card_find(&status.cards, soak->cards[i].device));
	if (watcher->how.end == END_OPEN)
		soak_show_progress(watcher);
}

/* Beside a server, the vendor's tool may simply find no memory. That is no failure of the host. */
static void take_failure(struct watcher *watcher, const struct load_report *report)
{
	const struct load_failure *failure = &report->failure;
	struct sign memory = { ANSWER_YES, SOAK_HOST,
			       _("the load says that device memory ran out") };
	json_t *line;

	if (watcher->phase == PHASE_LINK) {
		end_phase(watcher, END_SKIPPED, SOAK_HOST, _("the vendor's tool did not run: %s"),
			  failure->what);
		return;
	}
	if (report->out_of_memory)
		log_sign(watcher, SUSPECT_MEMORY, &memory);
	if (watcher->how.end != END_OPEN || watcher->expects_failures)
		return;
	line = json_pack("{sisi}", "prompt_tokens", failure->prompt_tokens, "tokens",
			 failure->tokens);
	json_put_text(line, "what", failure->what);
	json_put_text(line, "quote", failure->quote);
	end_phase(watcher, END_LOAD_FAILED, SOAK_HOST, "%s", failure->what);
	watch_log(watcher, "failure", line);
}

static void take_reports(struct watcher *watcher)
{
	struct soak_phase *how = &watcher->how;
	struct load_report report;

	while (load_take_report(&report)) {
		if (report.outcome == LOAD_FAILED) {
			take_failure(watcher, &report);
		} else if (report.outcome == LOAD_REFUSED) {
			watcher->refusals++;
			STR_SET(watcher->refusal, report.failure.quote);
		} else {
			how->answers++;
			how->longest = MAX(how->longest, watcher->phase == PHASE_MEMORY
								 ? report.failure.prompt_tokens
								 : report.failure.tokens);
		}
	}
}

/* Waits for one thing to happen. */
static void step(struct watcher *watcher, int64_t until_ms)
{
	struct pollfd ready[] = { { watcher->signals, POLLIN }, { reports, POLLIN } };
	int64_t wait_ms = MIN(until_ms, watcher->sample_due_ms) - watch_now_ms(watcher);
	struct signalfd_siginfo got;

	(void)poll(ready, ARRAY_SIZE(ready), (int)MAX(wait_ms, 0));
	while (read(watcher->signals, &got, sizeof(got)) > 0)
		watcher->interrupted |= got.ssi_signo != SIGCHLD && got.ssi_signo != SIGUSR1;
	take_reports(watcher);
	if (watcher->interrupted) {
		watch_stop(watcher, _("it was interrupted"));
	} else if (watch_now_ms(watcher) >= watcher->sample_due_ms) {
		watcher->sample_due_ms = (watch_now_ms(watcher) / SECOND_MS + 1) * SECOND_MS;
		sample(watcher);
	}
}

bool watch_until(struct watcher *watcher, int64_t until_ms)
{
	while (watcher->how.end == END_OPEN && watch_now_ms(watcher) < until_ms)
		step(watcher, until_ms);
	return watcher->how.end == END_OPEN;
}

bool watch_load_pause(struct watcher *watcher)
{
	load_pause(true);
	while (watcher->how.end == END_OPEN && load_state()->asking > 0)
		step(watcher, watch_now_ms(watcher) + LOOK_MS);
	take_reports(watcher);
	return watcher->how.end == END_OPEN;
}

bool watch_load_end(struct watcher *watcher)
{
	load_finish();
	while (watcher->how.end == END_OPEN && load_count() > 0)
		step(watcher, INT64_MAX);
	take_reports(watcher);
	return watcher->how.end == END_OPEN;
}

void watch_aftermath(struct watcher *watcher)
{
	enum phase_end first = watcher->how.end;
	int64_t from_ms = watch_now_ms(watcher);

	while (!watcher->interrupted) {
		enum phase_end end = watcher->how.end;
		int64_t until_ms =
			from_ms + (end == END_CARD_FAILED ? CARD_AFTERMATH_MS
				   : watcher->blind	  ? BLIND_AFTERMATH_MS
				   : end == END_LOAD_FAILED || (end == END_HOT &&
								watcher->log->soak.bmc_ms >= 0)
					   ? AFTERMATH_MS
					   : 0);

		if (watch_now_ms(watcher) >= until_ms)
			break;
		step(watcher, until_ms);
		if (watcher->how.end != first) {
			first = watcher->how.end;
			watch_log_phase(watcher);
			from_ms = watch_now_ms(watcher);
		}
	}
	log_incidents(watcher);
}
