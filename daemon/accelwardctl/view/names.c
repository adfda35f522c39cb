// SPDX-License-Identifier: GPL-2.0-only
/* The names by which an operator may mean a card. */
#include <ctype.h>

#include "accelwardctl/command.h"
#include "accelwardctl/view/view.h"
#include "base/loop.h"
#include "output/text/field.h"
#include "vendor/inspect/inspect.h"
#include "vendor/traits.h"

/* "NPU 6" is npu6. Newer releases of hy-smi call a DCU an HCU. */
static struct strbuf plain_name(const char *name)
{
	struct strbuf word = { "" };

	for (; *name; name++)
		if (!strchr(" _", *name))
			STR_ADD(word.text, "%c", tolower((unsigned char)*name));
	if (str_after(word.text, "hcu"))
		word.text[0] = 'd';
	return word;
}

/* "npu6.1" also answers to "npu6", "6.1" and "6". */
static bool chip_answers_to(const char *chip, const char *name)
{
	const char *rest;

	/* A bare number is the vendor's tool's, which is not that of the device node. */
	if (isdigit((unsigned char)*name) && !str_after(chip, NODE_NAME))
		chip += strcspn(chip, "0123456789");
	rest = str_after(chip, name);
	return *name && rest && (!*rest || *rest == '.');
}

static bool card_answers_to(const json_t *card, const char *name)
{
	const json_t *names = json_object_get(card, "names");
	bdf_t wanted = bdf_parse(name), device = bdf_parse(json_text(card, "device"));

	/* A short address leaves the domain open. */
	if (wanted != BDF_NONE)
		return strchr(name, ':') == strrchr(name, ':') ? (device & 0xffff) == wanted
							       : device == wanted;
	for (size_t i = 0; i < json_array_size(names); i++)
		if (chip_answers_to(json_string_value(json_array_get(names, i)) ?: "",
				    plain_name(name).text))
			return true;
	return false;
}

static void add_card(struct phrase *list, const json_t *card)
{
	struct phrase names = list_phrase(json_object_get(card, "names"));

	phrase_add(list, "%s", json_text(card, "device"));
	if (names.text[0])
		STR_ADD(list->text, " (%s)", names.text);
}

static json_t *pick(const json_t *cards, const char *name, const char *noun)
{
	struct phrase all = { "" }, fitting = { "" };
	json_t *card, *match = NULL;
	size_t i, matches = 0;

	json_array_foreach(cards, i, card) {
		add_card(&all, card);
		if (!card_answers_to(card, name))
			continue;
		add_card(&fitting, card);
		match = card;
		matches++;
	}
	if (matches == 1)
		return match;
	if (matches > 1)
		command_fail("\"%s\" fits several cards: %s; give the full address", name,
			     fitting.text);
	else if (all.text[0])
		command_fail("no %s is called \"%s\"; the %ss are %s", noun, name, noun, all.text);
	else
		command_fail("no card is called \"%s\": this host has no Ascend or DCU card", name);
	return NULL;
}

json_t *card_pick(const json_t *cards, const char *name)
{
	return pick(cards, name, "card");
}

json_t *card_pick_missing(const json_t *missing, const char *name)
{
	return pick(missing, name, "missing card");
}

static bool is_dcu(const json_t *card)
{
	return field_is(card, "vendor", vendor_traits(AW_VENDOR_HYGON)->name);
}

/* Our number follows KFD's order, and an operator may have taken theirs from hy-smi. */
static bool number_is_confirmed(const json_t *card, struct phrase *why)
{
	const char *name = json_string_value(json_array_get(json_object_get(card, "names"), 0));
	struct numbered_card theirs = { BDF_NONE, "hy-smi could not be run" };
	struct config config = view_config();
	uint64_t number;

	name = name ?: "";
	if (str_to_u64(str_after(name, "dcu") ?: "", 10, &number) == 0 && number <= INT32_MAX &&
	    loop_init() == 0)
		theirs = vendor_card_numbered(AW_VENDOR_HYGON, (int)number,
					      config.helper_deadline_ms);
	if (theirs.device == BDF_NONE) {
		phrase_add(why, "cannot tell which card hy-smi calls %s: %s", name, theirs.why);
		return false;
	}
	phrase_add(why, "%s is %s here, and %s in hy-smi", name, json_text(card, "device"),
		   format_bdf(theirs.device).text);
	return theirs.device == bdf_parse(json_text(card, "device"));
}

json_t *card_pick_to_act(const json_t *cards, const char *verb, const char *name)
{
	struct phrase dcus = { "" }, why = { "" };
	json_t *each, *card = name ? card_pick(cards, name) : NULL;
	size_t i, count = 0;

	if (!name)
		command_fail("name the card to %s; accelwardctl status lists them", verb);
	if (!card || !is_dcu(card) || bdf_parse(name) != BDF_NONE)
		return card;
	json_array_foreach(cards, i, each) {
		if (!is_dcu(each))
			continue;
		add_card(&dcus, each);
		count++;
	}
	if (count == 1 || number_is_confirmed(card, &why))
		return card;
	command_fail("%s; give the card's address: the DCUs are %s", why.text, dcus.text);
	return NULL;
}
