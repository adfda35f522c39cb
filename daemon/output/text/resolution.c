// SPDX-License-Identifier: GPL-2.0-only
/* Whether an incident is open, and how it was closed, in words. */
#include "output/text/text.h"

static enum closing closing_of(const json_t *incident)
{
	enum closing closing = CLOSING_BACK;

	while (closing < CLOSING_COUNT &&
	       !field_is(json_object_get(incident, "closed"), "how", closing_name(closing)))
		closing++;
	return closing < CLOSING_COUNT ? closing : CLOSING_NONE;
}

static struct phrase ack_phrase(const json_t *ack)
{
	struct phrase who = *json_text(ack, "user")
				    ? phrase_of(_("%s (uid %lld)"), json_text(ack, "user"),
						field_integer(ack, "uid"))
				    : phrase_of("uid %lld", field_integer(ack, "uid"));

	if (*json_text(ack, "sudo_user"))
		STR_ADD(who.text, _(", with SUDO_USER=%s"), json_text(ack, "sudo_user"));
	return *json_text(ack, "reason")
		       ? phrase_of(_("acknowledged by %s: %s"), who.text, json_text(ack, "reason"))
		       : phrase_of(_("acknowledged by %s"), who.text);
}

struct phrase closing_phrase(const json_t *incident)
{
	static const char *const phrases[CLOSING_COUNT] = {
		[CLOSING_NONE] = _("it needs nothing more"),
		[CLOSING_BACK] = _("the card is back in service"),
		[CLOSING_FORGOTTEN] = _("the host is no longer expected to have the card"),
		[CLOSING_REPLACED] = _("the card has been replaced"),
		[CLOSING_ALL_CLEAR] = _("it got its all-clear"),
		[CLOSING_WITH_CAUSE] = _("the incident that caused it is closed"),
		[CLOSING_EXPIRED] = _("it has expired; if the trouble comes again, that is a new "
				      "incident"),
	};
	enum closing closing = closing_of(incident);

	return closing == CLOSING_ACK ? ack_phrase(json_object_get(incident, "ack"))
				      : phrase_of("%s", phrases[closing]);
}

struct phrase cards_out_sentence(const json_t *object)
{
	const json_t *out = json_object_get(object, "cards_out");

	return out ? phrase_of(_(" Not back in service: %s."), list_phrase(out).text)
		   : (struct phrase){ "" };
}

static const char *awaited(const json_t *incident)
{
	if (field_is(incident, "awaits", awaits_name(AWAITS_CARDS)))
		return _("open until the card is back in service or replaced");
	if (field_is(incident, "awaits", awaits_name(AWAITS_ALL_CLEAR)))
		return _("open until its all-clear");
	if (field_is(incident, "awaits", awaits_name(AWAITS_TIME)))
		return _("open for 24 hours");
	return _("open until it is acknowledged");
}

void resolution_print(FILE *out, const json_t *incident)
{
	const json_t *closed = json_object_get(incident, "closed");
	const json_t *ack = json_object_get(incident, "ack");

	if (field_is_true(incident, "open"))
		paragraph_print(out, _("Status: "), STYLE_BOLD,
				_("%s. To close it now: accelwardctl ack %lld"), awaited(incident),
				field_integer(incident, "id"));
	else if (closed)
		paragraph_print(out, _("Status: "), STYLE_BOLD, _("closed at %s; %s.%s"),
				format_time(closed, "%F %T").text, closing_phrase(incident).text,
				cards_out_sentence(incident).text);
	else if (json_object_get(incident, "open"))
		paragraph_print(out, _("Status: "), STYLE_PLAIN, _("closed"));
	if (field_is_true(incident, "rotated_out"))
		paragraph_print(out, "", STYLE_PLAIN,
				_("The history no longer has the details of this incident."));
	if (ack && closing_of(incident) != CLOSING_ACK)
		paragraph_print(out, _("Earlier: "), STYLE_PLAIN,
				_("at %s it was %s. It got worse after that."),
				format_time(ack, "%F %T").text, ack_phrase(ack).text);
}

const char *resolution_word(const json_t *incident)
{
	return !json_object_get(incident, "open")    ? ""
	       : field_is_true(incident, "open")     ? _("open")
	       : closing_of(incident) == CLOSING_ACK ? _("acked")
						     : _("closed");
}

bool incident_card_has_left(const json_t *incident)
{
	enum closing closing = closing_of(incident);

	return closing == CLOSING_REPLACED || closing == CLOSING_FORGOTTEN ||
	       (json_object_get(incident, "replaced") && json_object_get(incident, "open") &&
		!field_is_true(incident, "open") && !json_object_get(incident, "devices"));
}

void advice_print(FILE *out, const json_t *incident)
{
	enum closing closing = closing_of(incident);
	bool past = closing == CLOSING_BACK || closing == CLOSING_WITH_CAUSE;

	if (!incident_card_has_left(incident))
		sentences_print(out, json_object_get(incident, "advice"),
				past ? _("The advice at the time") : _("What to do"), true);
}
