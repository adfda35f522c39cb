// SPDX-License-Identifier: GPL-2.0-only
/* How the probes are doing, and so how much is known of device memory. */

#include "accelwardd/input/input.h"
#include "accelwardd/input/runner.h"
#include "vendor/traits.h"

/* A card that answers no call for this long is a gap. One that is still booting takes longer. */
#define SILENT_MS (30 * SECOND_MS)
#define SILENT_AT_FIRST_MS (90 * SECOND_MS)

static const char *state_of(const struct runner *runner)
{
	if (runner_is_stuck(runner))
		return "stuck";
	if (!runner->has_run)
		return "starting";
	return runner->last.result < 0 ? "failed" : "ok";
}

static const char *error_of(const struct runner *runner)
{
	if (runner_is_stuck(runner))
		return _("it missed its deadline, and is stuck in the kernel");
	if (runner->last.result == -ETIMEDOUT)
		return _("it missed its deadline");
	if (runner->last.result == -ECHILD)
		return _("it crashed");
	return runner->last.result < 0 ? strerror(-runner->last.result) : NULL;
}

static json_t *runner_json(const struct runner *runner)
{
	json_t *object = json_object(), *gaps = json_array();

	json_put_text(object, "name", runner->probe->name);
	json_put_text(object, "vendor", vendor_traits(runner->vendor)->name);
	if (runner->card)
		json_put_text(object, "device", format_bdf(runner->card->place.device).text);
	json_put_text(object, "state", state_of(runner));
	json_put_text(object, "error", error_of(runner));
	for (int i = 0; i < runner->last.gap_count; i++)
		json_array_append_new(gaps, json_string(runner->last.gaps[i]));
	json_object_set_new(object, "gaps", gaps);
	return object;
}

static void add_reason(struct coverage *coverage, const char *subject, const char *reason)
{
	STR_ADD(coverage->reason, "%s" _("%s: %s"), coverage->reason[0] ? _("; ") : "", subject,
		reason);
}

static struct coverage memory_coverage(const struct core *core)
{
	struct coverage coverage = { COVERAGE_NONE };
	bool some = false;

	for (const struct runner *runner = runners; runner; runner = runner->next) {
		const char *trouble =
			runner->last.gap_count ? runner->last.gaps[0] : error_of(runner);

		if (!(runner->probe->flags & PROBE_HOLDERS))
			continue;
		some = some || (runner->has_run && runner->last.result == 0);
		if (trouble || !runner->has_run)
			add_reason(&coverage, vendor_traits(runner->vendor)->title,
				   trouble ?: _("holders are not read yet"));
	}
	for (int i = 0; i < core->card_count; i++) {
		const struct card *card = core->cards[i];
		struct reading used = card_reading(card, METRIC_MEMORY_USED);

		some = some || used.known;
		if (!used.known || (card->state <= AW_STATE_DEGRADED &&
				    core->now_ms - used.time_ms > core->config.holder_age_ms))
			add_reason(&coverage, format_bdf(card->place.device).text,
				   core_in_maintenance(core, card)
					   ? _("suspended for maintenance")
					   : _("its memory in use is not known"));
	}
	if (core->card_count == 0)
		return (struct coverage){ COVERAGE_NONE, _("no card was found") };
	if (!coverage.reason[0])
		return (struct coverage){ COVERAGE_FULL,
					  _("each card's use and holders are read") };
	coverage.state = some ? COVERAGE_PARTIAL : COVERAGE_NONE;
	message_clean(coverage.reason);
	return coverage;
}

static void report_refusal(const struct runner *runner)
{
	struct gap gap = {
		GAP_VENDOR, "library", BDF_NONE,
		.what = _("the vendor's library is not used, since others than root can change it"),
		.advice = _("Give that file or folder to root and let nobody else write to it; "
			    "sudo accelwardctl doctor checks again. Until then, temperatures, "
			    "total memory and fault codes are not covered.")
	};

	STR_ADD(gap.detail, _("Here %s."), runner->last.gaps[0]);
	gap_report(&gap);
}

static void report_silence(const struct runner *runner)
{
	struct gap gap = {
		GAP_VENDOR, "", runner->card->place.device,
		.what = _("every call to the vendor's driver or library fails for this card"),
		.advice = _("See whether the vendor's own tool shows the card, and look for its "
			    "driver's lines in dmesg. If its jobs hang too, end them and reset the "
			    "card.")
	};

	gap.pending = service_core()->now_ms - runner->unanswered_ms <
		      (runner->has_answered ? SILENT_MS : SILENT_AT_FIRST_MS);
	STR_ADD(gap.detail, _("Its health and temperature are unknown. The last try: %s."),
		runner->last.result < 0 || !runner->last.gap_count
			? error_of(runner) ?: _("no answer")
			: runner->last.gaps[0]);
	gap_report(&gap);
}

/* A gap that an earlier daemon has alerted stands until this one has asked. */
static void report_gaps(void)
{
	for (const struct runner *runner = runners; runner; runner = runner->next) {
		if (!runner->card || runner->has_run || !runner_is_wanted(runner))
			continue;
		gap_report(&(struct gap){ GAP_VENDOR, "", runner->card->place.device,
					  .pending = true });
		gap_report(&(struct gap){ GAP_VENDOR, "library", BDF_NONE, .pending = true });
	}
	for (const struct runner *runner = runners; runner; runner = runner->next) {
		if (!runner->card || runner->card->state > AW_STATE_DEGRADED ||
		    !runner_is_wanted(runner))
			continue;
		if (runner->last.result == -EPERM)
			report_refusal(runner);
		else if (runner->unanswered_ms)
			report_silence(runner);
	}
}

static void add_status(json_t *status)
{
	struct coverage coverage = memory_coverage(service_core());
	json_t *probes = json_array();

	for (const struct runner *runner = runners; runner; runner = runner->next)
		if (runner_is_wanted(runner) || runner_is_stuck(runner))
			json_array_append_new(probes, runner_json(runner));
	json_object_set_new(status, "probes", probes);
	status_put_coverage(status, "memory", coverage);
}

const struct part probe_status_part = { .status = add_status, .gaps = report_gaps };
