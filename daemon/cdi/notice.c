// SPDX-License-Identifier: GPL-2.0-only
/* The alert that a container has not got a chip of its own. */
#include "cdi/cdi.h"

#include "service/service.h"
#include "vendor/traits.h"

/* A container that fails for want of a chip may restart every second. */
#define TOLD_MAX 16
#define TOLD_MS HOUR_MS

static struct told {
	char what[224];
	int64_t until_ms;
} * told;

struct title {
	char text[256];
};

enum news {
	NEWS_OLD,
	NEWS_FRESH,
	NEWS_TOO_MUCH
};

/* Either of two may be the one that restarts. */
static enum news weigh(const char *where, const char *one, const char *other)
{
	bool in_order = strcmp(one, other) < 0;
	int64_t now_ms = service_core()->now_ms;
	struct told news = { .until_ms = now_ms + TOLD_MS }, *vacant = NULL;

	STR_ADD(news.what, "%s %s %s", where, in_order ? one : other, in_order ? other : one);
	told = told ?: calloc(TOLD_MAX, sizeof(*told));
	for (int i = 0; told && i < TOLD_MAX; i++) {
		if (told[i].until_ms <= now_ms)
			vacant = &told[i];
		else if (str_equal(told[i].what, news.what))
			return NEWS_OLD;
	}
	if (!vacant)
		return NEWS_TOO_MUCH;
	*vacant = news;
	return NEWS_FRESH;
}

/* A unit makes its container anew at each restart, under the same name. */
static const char *lasting_name(const struct cdi_claim *claim)
{
	return claim->name[0] ? claim->name : claim->container;
}

static struct title title_of(const struct cdi_claim *claim)
{
	struct title title = { "" };

	if (claim->name[0] && !str_equal(claim->name, claim->container))
		STR_ADD(title.text, _("container %s (%.12s)"), claim->name, claim->container);
	else
		STR_ADD(title.text, _("container %s"), claim->container);
	return title;
}

static struct incident *incident_of(const struct event *event, const struct card *card)
{
	struct incident *incident = incident_new();
	struct event timed = *event;

	if (!incident)
		return NULL;
	timed.time_ms = service_core()->now_ms;
	timed.wall_ms = service_core()->wall_ms;
	incident_add_event(incident, &timed);
	incident->kind = event->kind;
	incident->device = event->device;
	incident->priority = PRIORITY_WARNING;
	if (card) {
		incident_add_card(incident, event->device);
		incident->state = card->state;
		incident->card = malloc(sizeof(*card));
	}
	if (card && incident->card)
		memcpy(incident->card, card, sizeof(*card));
	return incident;
}

static void file_or_log(struct incident *incident, enum news news)
{
	message_clean(incident->summary);
	if (news == NEWS_FRESH) {
		core_file(service_core(), incident);
		return;
	}
	service_log(PRIORITY_WARNING, "%s", incident->summary);
	incident_free(incident);
}

static void tell_of_none(const struct cdi_claim *claim)
{
	const struct vendor_traits *traits = vendor_traits(claim->vendor);
	struct event event = daemon_event(EVENT_NO_FREE_CARD, BDF_NONE, claim->vendor, "no_card");
	enum news news = weigh(traits->name, lasting_name(claim), "");
	struct incident *incident;

	STR_SET(event.meaning, _("a container has started with no card"));
	if (news == NEWS_OLD || !(incident = incident_of(&event, NULL)))
		return;
	STR_ADD(incident->summary, _("No %s card is usable, so %s has started with none."),
		traits->title, title_of(claim).text);
	notes_add(
		&incident->verdict, NOTE_ADVICE,
		_("See why with accelwardctl usable. The container gets a card at its first start "
		  "after one is back, so restart it then if it has not ended by itself."));
	file_or_log(incident, news);
}

static void tell_of_sharing(const struct usable_chip *chip, const struct cdi_claim *claim,
			    const struct cdi_user *other)
{
	const struct card *card = core_card(service_core(), chip->device);
	const struct process *process =
		other->job ? core_process(service_core(), other->job->pid) : NULL;
	struct event event = daemon_event(EVENT_NO_FREE_CARD, chip->device, chip->vendor, "shared");
	struct title other_title = { "" }, card_name = { "" };
	struct incident *incident;
	enum news news;

	if (other->claim)
		other_title = title_of(other->claim);
	else if (other->job)
		identity_title(other->job->pid,
			       process ? &process->identity : &(struct identity){ 0 },
			       other_title.text, sizeof(other_title.text));
	news = weigh(claim->node, lasting_name(claim),
		     other->claim ? lasting_name(other->claim) : other_title.text);
	STR_SET(event.meaning, _("a container has been given a chip that is in use"));
	if (news == NEWS_OLD || !card || !(incident = incident_of(&event, card)))
		return;
	card_title(card, card_name.text, sizeof(card_name.text));
	STR_ADD(incident->summary,
		_("%s: %s has been given %s, which %s uses too. Either may run out of device "
		  "memory."),
		card_name.text, title_of(claim).text, claim->node, other_title.text);
	if (chip->vendor == AW_VENDOR_ASCEND)
		notes_add(
			&incident->verdict, NOTE_EVIDENCE,
			_("Unless the chip is set to be shared, Ascend's driver refuses it to the "
			  "second container that opens it."));
	notes_add(&incident->verdict, NOTE_ADVICE,
		  _("If accelwardctl usable shows a free card, restart one of the two, which then "
		    "gets it. If not, bring a card back, or stop the one that matters less."));
	file_or_log(incident, news);
}

static const struct usable_chip *chip_with(const struct usable_list *list, const char *node)
{
	for (int i = 0; i < list->count; i++)
		if (str_equal(list->chips[i].nodes[0], node))
			return &list->chips[i];
	return NULL;
}

void cdi_notice(const struct cdi_host *host, const struct cdi_claim *claim)
{
	const struct usable_chip *chip =
		chip_with(&host->now, claim->node) ?: chip_with(&host->known, claim->node);
	struct cdi_user other;

	if (!claim->node[0])
		tell_of_none(claim);
	else if (chip && cdi_users(host, chip, claim->container, &other) > 0)
		tell_of_sharing(chip, claim, &other);
}
