// SPDX-License-Identifier: GPL-2.0-only
/* The record of each card, for people. */
#include "output/text/field.h"
#include "output/text/text.h"

static const char *serial_of(const json_t *object)
{
	return *json_text(object, "serial") ? json_text(object, "serial") : _("unknown");
}

static struct phrase totals_of(const json_t *record)
{
	static const char *const kinds[][3] = {
		{ "failures", _("%zu failure"), _("%zu failures") },
		{ "resets", _("%zu reset"), _("%zu resets") },
		{ "soaks", _("%zu soak"), _("%zu soaks") },
	};
	struct phrase totals = { "" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		phrase_add(&totals, "%s",
			   format_number_of((size_t)field_integer(record, kinds[i][0]), kinds[i][1],
					    kinds[i][2])
				   .text);
	return totals;
}

void card_record_add_fact(struct table *table, const json_t *card)
{
	const json_t *record = json_object_get(card, "record");

	if (!record)
		return;
	table_add(table, STYLE_DIM, _("Record"));
	if (*json_text(record, "serial"))
		table_add(table, STYLE_PLAIN, _("%s. For more: accelwardctl cards %s"),
			  totals_of(record).text, json_text(card, "device"));
	else
		table_add(table, STYLE_PLAIN,
			  _("unknown: no serial number tells which card this is"));
}

void card_replaced_print(FILE *out, const json_t *object)
{
	const json_t *replaced = json_object_get(object, "replaced");

	if (replaced)
		paragraph_print(out, _("Replaced: "), STYLE_WARNING,
				_("this is about the card with serial %s. Since %s, %s is another "
				  "card, serial %s, and the advice is not for that one."),
				serial_of(replaced), format_time(replaced, "%F %T").text,
				json_text(object, "device"), json_text(replaced, "by"));
}

void card_pasts_print(FILE *out, const json_t *cards)
{
	static const char *const keys[] = { "evidence", "suspected", "advice" };
	const json_t *card;
	size_t i;

	json_array_foreach(cards, i, card) {
		struct phrase title = phrase_of(_("The record of %s"), json_text(card, "device"));
		AUTO_JSON json_t *sentences = json_array();

		for (size_t j = 0; j < ARRAY_SIZE(keys); j++)
			json_array_extend(sentences, json_object_get(card, keys[j]));
		sentences_print(out, sentences, title.text, false);
		if (json_object_get(card, "replaced") && json_array_size(sentences) == 0)
			heading_print(out, title.text);
		card_replaced_print(out, card);
	}
}

static const char *presence_of(const json_t *card)
{
	return !json_object_get(card, "present") ? _("perhaps")
	       : field_is_true(card, "present")	 ? _("here")
						 : _("not here");
}

static struct phrase suspects_of(const json_t *card)
{
	const json_t *suspects = json_object_get(card, "suspects");
	struct phrase list = { "" };

	for (size_t i = 0; i < json_array_size(suspects); i++)
		phrase_add(
			&list, "%s",
			format_keyword(json_string_value(json_array_get(suspects, i)) ?: "").text);
	return list;
}

void card_records_print(FILE *out, const json_t *cards)
{
	static const struct column columns[] = {
		{ _("SERIAL") },
		{ _("CARD") },
		{ _("SLOT"), COLUMN_OPTIONAL },
		{ _("MODEL"), COLUMN_OPTIONAL | COLUMN_EXTRA },
		{ _("NOW") },
		{ _("FAILURES"), COLUMN_RIGHT },
		{ _("RESETS"), COLUMN_RIGHT | COLUMN_EXTRA },
		{ _("SOAKS"), COLUMN_RIGHT | COLUMN_EXTRA },
		{ _("SUSPECT"), COLUMN_OPTIONAL },
	};
	struct table table = TABLE(columns);
	const json_t *card;
	size_t i;

	json_array_foreach(cards, i, card) {
		table_add(&table, STYLE_BOLD, "%s", serial_of(card));
		table_add_text(&table, json_text(card, "device"));
		table_add_text(&table, json_text(card, "slot"));
		table_add_text(&table, json_text(card, "model"));
		table_add_text(&table, presence_of(card));
		table_add(&table, field_integer(card, "failures") ? STYLE_WARNING : STYLE_PLAIN,
			  "%lld", field_integer(card, "failures"));
		table_add_text(&table, format_field(card, "resets").text);
		table_add_text(&table, format_field(card, "soaks").text);
		table_add(&table, STYLE_WARNING, "%s", suspects_of(card).text);
	}
	table_flush(&table, out, 0);
}

static const char *soak_phrase(const json_t *entry)
{
	return field_is(entry, "result", "pass")   ? _("passed a soak")
	       : field_is(entry, "result", "fail") ? _("failed a soak")
						   : _("did not complete a soak");
}

static struct phrase phrase_of_entry(const json_t *entry)
{
	struct phrase text = { "" };

	if (field_is(entry, "entry", "placed"))
		phrase_add(&text, _("found in this slot"));
	else if (field_is(entry, "entry", "failure"))
		phrase_add(&text, _("failed (%s, blame: %s)"), json_text(entry, "kind"),
			   field_keyword(entry, "blame").text);
	else if (field_is(entry, "entry", "reset"))
		phrase_add(&text, "%s",
			   field_is(entry, "result", "done") ? _("reset, and came back")
							     : _("reset, and did not come back"));
	else
		phrase_add(&text, "%s%s", soak_phrase(entry),
			   field_is_true(entry, "quick") ? _(" (quick)") : "");
	if (*json_text(entry, "cause"))
		phrase_add(&text, _("cause: %s"), field_keyword(entry, "cause").text);
	if (field_is_true(entry, "together"))
		phrase_add(&text, _("together with other cards"));
	if (field_integer(entry, "count") > 1)
		phrase_add(&text, _("and %lld more before"), field_integer(entry, "count") - 1);
	return text;
}

static void print_entries(FILE *out, const char *title, const json_t *entries, bool with_serial)
{
	static const struct column columns[] = {
		{ _("TIME") },
		{ _("SERIAL"), COLUMN_OPTIONAL },
		{ _("CARD") },
		{ _("SLOT"), COLUMN_OPTIONAL },
		{ _("INCIDENT"), COLUMN_OPTIONAL | COLUMN_RIGHT },
		{ _("WHAT HAPPENED"), COLUMN_WRAP },
	};
	struct table table = TABLE(columns);
	const json_t *entry;
	size_t i;

	if (json_array_size(entries) > 0)
		heading_print(out, title);
	json_array_foreach(entries, i, entry) {
		table_add_text(&table, format_time(entry, "%F %T").text);
		table_add_text(&table, with_serial ? serial_of(entry) : "");
		table_add_text(&table, json_text(entry, "device"));
		table_add_text(&table, json_text(entry, "slot"));
		table_add_text(&table, format_field(entry, "incident").text);
		table_add_text(&table, phrase_of_entry(entry).text);
	}
	table_flush(&table, out, 2);
}

void card_record_print(FILE *out, const json_t *card)
{
	struct phrase place = { "" };

	phrase_add(&place, "%s", json_text(card, "device"));
	phrase_add_field(&place, _("slot %s"), card, "slot");
	paragraph_print(out, "", STYLE_BOLD,
			field_is_true(card, "present") ? _("%s, serial %s, at %s: %s.")
						       : _("%s, serial %s, last seen at %s: %s."),
			json_text(card, "model"), serial_of(card), place.text,
			totals_of(card).text);
	if (!*json_text(card, "serial"))
		paragraph_print(
			out, "", STYLE_PLAIN,
			_("No serial number tells which card this is, so the record is that "
			  "of all such cards in this slot."));
	sentences_print(out, json_object_get(card, "advice"), _("What to do"), true);
	sentences_print(out, json_object_get(card, "evidence"), _("Evidence"), false);
	sentences_print(out, json_object_get(card, "suspected"), _("Suspected, not proven"), false);
	print_entries(out, _("Record"), json_object_get(card, "entries"), false);
	print_entries(out, _("Other cards in this slot"), json_object_get(card, "others_in_slot"),
		      true);
}
