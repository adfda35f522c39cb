// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/soak/soak.h"

#include <math.h>

#define CLEAR_LINE "\r\033[K"
#define LINE_EVERY_S 60 /* where there is no terminal */

static bool on_terminal(void)
{
	return isatty(STDERR_FILENO) && !str_equal(getenv("TERM") ?: "dumb", "dumb");
}

static void add_highest(struct phrase *line, const struct soak *soak, enum soak_quantity quantity,
			const char *unit)
{
	double highest = NAN;

	for (int card = 0; card < soak->card_count; card++)
		highest = fmax(highest, soak_value(soak, soak->sample_count - 1, card, quantity));
	if (!isnan(highest))
		STR_ADD(line->text, "  %.0f%s", highest, unit);
}

static struct strbuf format_clock(int64_t ms)
{
	struct strbuf clock = { "" };

	STR_ADD(clock.text, "%lld:%02lld", (long long)(ms / MINUTE_MS),
		(long long)(ms % MINUTE_MS / SECOND_MS));
	return clock;
}

void soak_show_progress(const struct watcher *watcher)
{
	const struct soak *soak = &watcher->log->soak;
	struct phrase line =
		phrase_of("%s/%s  %s", format_clock(soak->last_ms).text,
			  format_clock(watcher->total_ms).text, phase_title(watcher->phase));

	if (!on_terminal() && soak->sample_count % LINE_EVERY_S != 0)
		return;
	add_highest(&line, soak, QUANTITY_TEMPERATURE, " °C");
	add_highest(&line, soak, QUANTITY_POWER, " W");
	add_highest(&line, soak, QUANTITY_UTILISATION, "%");
	if (load_state()->tokens > 1)
		STR_ADD(line.text, "  " _("%d tokens"), load_state()->tokens);
	(void)fputs(on_terminal() ? CLEAR_LINE : "", stderr);
	paint(stderr, STYLE_PLAIN, "%s", line.text);
	(void)fputs(on_terminal() ? "" : "\n", stderr);
}

void soak_show_phase(const struct watcher *watcher)
{
	const struct soak *soak = &watcher->log->soak;
	struct soak_verdict verdict = { SOAK_PASS };
	const struct phase_verdict *judged = &verdict.phases[watcher->phase];

	phase_judge(soak, watcher->phase, &verdict);
	(void)fputs(on_terminal() ? CLEAR_LINE : "", stderr);
	lines_print(stderr, "%s/%s  " _("%s: %s (%s)") "\n", format_clock(soak->last_ms).text,
		    format_clock(watcher->total_ms).text, phase_title(watcher->phase),
		    format_keyword(phase_result_name(judged->result)).text, judged->why);
	if (watcher->refusals > 0 && watcher->how.end == END_STOPPED)
		lines_print(stderr, _("The server said: %s") "\n", watcher->refusal);
}
