// SPDX-License-Identifier: GPL-2.0-only
/* Tells the hooks that an incident has closed, or that its card is back. */
#include "hooks/private.h"
#include "output/text/text.h"

/* An alert of a card's return comes just before the update, or after a reboot a little earlier. */
#define ALERT_TELLS_MS MINUTE_MS
/* The incidents of one card close together. */
#define UPDATE_TELLS_MS (SECOND_MS / 2)

/* What the hooks have lately heard of a card, so that people need not read it twice. */
static struct card_news {
	bdf_t device;
	enum closing what;
	uint64_t incident;
	bool is_alert;
	int64_t until_ms;
} heard[CARDS_MAX];

static void hear(struct card_news news)
{
	static unsigned int count;

	news.until_ms = service_core()->now_ms + (news.is_alert ? ALERT_TELLS_MS : UPDATE_TELLS_MS);
	heard[count++ % CARDS_MAX] = news;
}

void hook_updates_note_alert(const struct incident *incident)
{
	if (incident->kind == EVENT_CARD_SWAPPED)
		hear((struct card_news){ incident->device, CLOSING_REPLACED, incident->id, true });
	if (incident->kind == EVENT_REPAIR && !incident->over &&
	    incident->events[0].effect == EFFECT_RESET_DONE)
		hear((struct card_news){ incident->device, CLOSING_BACK, incident->id, true });
}

/* The incident whose alert or update says the same of the card, or 0 if this is the first. */
static uint64_t told_in(uint64_t incident, bdf_t device, enum closing what)
{
	int64_t now_ms = service_core()->now_ms;

	for (const struct card_news *news = heard; news < heard + CARDS_MAX; news++)
		if (news->device == device && news->what == what && news->until_ms > now_ms &&
		    (!news->is_alert || news->incident > incident))
			return news->incident;
	hear((struct card_news){ device, what, incident });
	return 0;
}

static uint64_t repeats(const struct resolutions *all, const struct resolution *resolution,
			enum update update, const struct awaited_card *card)
{
	const struct resolution *cause = resolutions_find(all, resolution->incident.cause);
	enum closing what = update == UPDATE_CLOSED	 ? resolution->closing
			    : update == UPDATE_CARD_BACK ? CLOSING_BACK
							 : CLOSING_FORGOTTEN;

	if (card)
		return told_in(resolution->incident.id, card->device, what);
	return cause && cause->hooked && !resolution_is_open(cause) &&
			       cause->closed_ms == resolution->closed_ms
		       ? cause->incident.id
		       : 0;
}

struct phrase update_sentence(const struct resolution *resolution, enum update update,
			      const struct awaited_card *card)
{
	AUTO_JSON json_t *brief = brief_json(&resolution->incident);
	struct phrase title = phrase_of("%s", json_text(brief, "kind"));

	resolution_mark(brief, resolution);
	phrase_add_field(&title, "%s", brief, "device");
	if (update == UPDATE_CLOSED)
		return phrase_of(_("Incident %lld (%s) is closed; %s.%s"),
				 field_integer(brief, "id"), title.text, closing_phrase(brief).text,
				 cards_out_sentence(brief).text);
	return phrase_of(
		update == UPDATE_CARD_BACK
			? _("%s is back in service after incident %lld.%s")
			: _("The host is no longer expected to have %s, of incident %lld.%s"),
		format_bdf(card->device).text, field_integer(brief, "id"),
		cards_out_sentence(brief).text);
}

/* It has the members that a hook can count on in an alert, and none says that a card is failing. */
void hook_queue_update(const struct resolutions *all, const struct resolution *resolution,
		       enum update update, const struct awaited_card *card)
{
	static const char *const lists[] = { "evidence", "ruled_out", "suspected", "advice",
					     "events",	 "holders",   "actions" };
	struct incident_brief brief = resolution->incident;
	uint64_t earlier = repeats(all, resolution, update, card);
	AUTO_JSON json_t *record = NULL;
	const struct card *now;

	if (card && card->device != brief.device) {
		brief.device = card->device;
		brief.slot[0] = '\0';
		STR_SET(brief.serial, card->serial);
	}
	now = core_card(service_core(), brief.device);
	brief.state = now ? now->state : STATE_UNKNOWN;
	brief.priority = PRIORITY_INFO;
	record = brief_json(&brief);
	resolution_mark(record, resolution);
	json_put_text(record, "update", update_name(update));
	if (earlier)
		json_put_number(record, "told_in", (int64_t)earlier);
	if (!resolution_is_open(resolution))
		json_object_set_new(record, "over", json_true());
	json_put_text(record, "summary", update_sentence(resolution, update, card).text);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		json_object_set_new(record, lists[i], json_array());
	json_object_set_new(record, "host", host_json());
	hook_queue_follow_up(record);
}
