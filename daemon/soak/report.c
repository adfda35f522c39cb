// SPDX-License-Identifier: GPL-2.0-only
/* A soak's verdict as JSON, and that JSON for people. */
#include "soak/soak.h"

#include <math.h>

#include "base/clock.h"
#include "output/text/field.h"
#include "output/text/text.h"

static void put_notes(json_t *object, const char *key, const struct notes *notes,
		      enum note_kind kind)
{
	json_t *texts = json_array();

	for (size_t i = 0; i < notes->count; i++)
		if (notes->items[i].kind == kind)
			json_array_append_new(texts, json_string(notes->items[i].text));
	json_object_set_new(object, key, texts);
}

static json_t *factors_json(const struct soak *soak, const struct soak_verdict *verdict)
{
	json_t *factors = json_object();

	for (enum soak_suspect suspect = 0; suspect < SUSPECT_COUNT; suspect++) {
		const struct sign *sign = &verdict->signs[suspect];
		json_t *factor = json_pack("{ss}", "answer", answer_name(sign->answer));

		json_put_text(factor, "reason", sign->reason);
		soak_put_card(factor, soak, sign->card);
		json_object_set_new(factors, suspect_name(suspect), factor);
	}
	return factors;
}

static json_t *phases_json(const struct soak *soak, const struct soak_verdict *verdict)
{
	json_t *phases = json_array();

	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		const struct soak_phase *run = &soak->phases[phase];
		json_t *object = json_pack("{ssss}", "name", phase_name(phase), "result",
					   phase_result_name(verdict->phases[phase].result));

		json_put_text(object, "why", verdict->phases[phase].why);
		if (run->end != END_NOT_BEGUN && run->end != END_SKIPPED)
			json_put_number(object, "seconds",
					(run->to_ms - run->from_ms + SECOND_MS / 2) / SECOND_MS);
		json_array_append_new(phases, object);
	}
	return phases;
}

static json_t *cards_json(const struct soak *soak, const struct soak_verdict *verdict)
{
	json_t *cards = json_array();

	for (int card = 0; card < soak->card_count; card++) {
		json_t *object = soak->cards[card].tested ? json_object() : NULL;

		if (!object)
			continue;
		soak_put_card(object, soak, card);
		json_put_text(object, "serial", soak->cards[card].serial);
		json_put_text(object, "result",
			      soak_result_name(soak_result_of_card(soak, verdict, card)));
		json_array_append_new(cards, object);
	}
	return cards;
}

static json_t *failures_json(const struct soak *soak)
{
	json_t *failures = json_array();

	for (int i = 0; i < soak->failure_count; i++) {
		const struct load_failure *failure = &soak->failures[i];
		json_t *object = json_object();

		json_put_text(object, "time", format_rfc3339(soak->wall_ms + failure->at_ms).text);
		json_put_text(object, "meaning", failure->what);
		json_put_text(object, "text", failure->quote);
		if (soak->load == LOAD_SERVER)
			json_put_number(object, "tokens", failure->tokens);
		json_array_append_new(failures, object);
	}
	return failures;
}

json_t *soak_json(const struct soak *soak, const struct soak_verdict *verdict)
{
	json_t *object = json_pack("{ss}", "result", soak_result_name(verdict->result));

	if (verdict->result == SOAK_FAIL) {
		json_put_text(object, "cause", suspect_name(verdict->cause));
		json_object_set_new(object, "proven", json_boolean(verdict->proven));
		soak_put_card(object, soak, verdict->card);
	}
	json_put_text(object, "summary", verdict->summary);
	json_put_text(object, "time", format_rfc3339(soak->wall_ms).text);
	json_put_number(object, "seconds", soak->last_ms / SECOND_MS);
	json_put_text(object, "host", soak->host);
	json_put_text(object, "load", load_kind_name(soak->load));
	json_object_set_new(object, "quick", json_boolean(soak->quick));
	if (soak->incident)
		json_put_number(object, "incident", (int64_t)soak->incident);
	json_object_set_new(object, "factors", factors_json(soak, verdict));
	put_notes(object, "evidence", &verdict->notes, NOTE_EVIDENCE);
	put_notes(object, "advice", &verdict->notes, NOTE_ADVICE);
	json_object_set_new(object, "phases", phases_json(soak, verdict));
	json_object_set_new(object, "cards", cards_json(soak, verdict));
	json_object_set_new(object, "failures", failures_json(soak));
	return object;
}

const char *soak_headline(const struct soak_verdict *verdict)
{
	static const char *const causes[SUSPECT_COUNT + 1] = {
		_("The soak failed: heat"),
		_("The soak failed: power"),
		_("The soak failed: device memory"),
		_("The soak failed: the PCIe link"),
		_("The soak failed: software"),
		_("The soak failed: the card itself"),
		_("The soak failed")
	};

	return verdict->result == SOAK_FAIL   ? causes[verdict->cause]
	       : verdict->result == SOAK_PASS ? _("The soak passed")
					      : _("The soak is incomplete");
}

enum style phase_style(enum phase_result result)
{
	static const enum style styles[] = { STYLE_GOOD, STYLE_BAD, STYLE_WARNING, STYLE_DIM,
					     STYLE_WARNING };

	return styles[result];
}

void soak_print_verdict(FILE *out, const json_t *report)
{
	static const struct column columns[] = { { NULL }, { NULL }, { NULL, COLUMN_WRAP } };
	struct table table = TABLE(columns);

	paragraph_print(out, "", STYLE_PLAIN, "%s", json_text(report, "summary"));
	heading_print(out, _("Was it involved?"));
	for (enum soak_suspect suspect = 0; suspect < SUSPECT_COUNT; suspect++)
		factor_row_add(
			&table, suspect_title(suspect),
			json_object_get(json_object_get(report, "factors"), suspect_name(suspect)));
	table_flush(&table, out, 2);
	sentences_print(out, json_object_get(report, "evidence"), _("Evidence"), false);
	sentences_print(out, json_object_get(report, "advice"), _("What to do"), true);
}

static void print_phases(FILE *out, const json_t *phases)
{
	static const struct column columns[] = {
		{ NULL }, { NULL }, { NULL, COLUMN_RIGHT }, { NULL, COLUMN_WRAP }
	};
	struct table table = TABLE(columns);

	heading_print(out, _("Phases"));
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		const json_t *object = json_array_get(phases, phase);
		enum phase_result result = PHASE_UNREACHED;
		double seconds = field_amount(object, "seconds");

		while (result > PHASE_PASSED &&
		       !field_is(object, "result", phase_result_name(result)))
			result--;
		table_add_text(&table, phase_title(phase));
		table_add(&table, phase_style(result), "%s", field_keyword(object, "result").text);
		table_add_text(&table,
			       isnan(seconds) ? ""
					      : format_duration((int64_t)seconds * SECOND_MS).text);
		table_add_text(&table, json_text(object, "why"));
	}
	table_flush(&table, out, 2);
}

void soak_print_details(FILE *out, const json_t *report)
{
	const json_t *failures = json_object_get(report, "failures");
	const json_t *failure;
	size_t i;

	print_phases(out, json_object_get(report, "phases"));
	if (json_array_size(failures) > 0)
		heading_print(out, _("How the load failed"));
	json_array_foreach(failures, i, failure) {
		paragraph_print(out, "  ", STYLE_PLAIN, "%s  %s",
				format_time(failure, "%H:%M:%S").text,
				json_text(failure, "meaning"));
		if (json_text(failure, "text")[0])
			paragraph_print(out, "    ", STYLE_DIM, "%s", json_text(failure, "text"));
	}
	(void)fputc('\n', out);
	paragraph_print(out, "", STYLE_DIM, _("This soak of %s began at %s."),
			json_text(report, "host"), format_time(report, "%Y-%m-%d %H:%M:%S").text);
}
