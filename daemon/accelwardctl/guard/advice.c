// SPDX-License-Identifier: GPL-2.0-only
/* Words a refusal: which chips are out of service, and what to type for good ones. */
#include "accelwardctl/guard/private.h"
#include "output/text/field.h"

/* So many are described, and the rest counted. */
#define DESCRIBED_MAX 3

static void say(struct guard_verdict *verdict, const char *format, ...) PRINTF(2, 3);
static void say(struct guard_verdict *verdict, const char *format, ...)
{
	char sentence[2048];

	FORMAT_ARGUMENTS(sentence, format);
	STR_ADD(verdict->message, "%s%s", verdict->message[0] ? "\n" : "", sentence);
}

static struct phrase title_of(const struct usable_chip *chip)
{
	struct phrase title = phrase_of("%s%s%s", chip->model, chip->model[0] ? " " : "",
					format_bdf(chip->device).text);

	return chip->name[0] ? phrase_of(_("%s (%s)"), title.text, chip->name) : title;
}

static const char *reason_of(const struct usable_chip *chip)
{
	switch (chip->outage) {
	case OUTAGE_RESET:
		return _("it is being reset");
	case OUTAGE_TEST:
		return _("it is being tested after a reset");
	default:
		return chip->reason[0] ? chip->reason : _("see accelwardctl status");
	}
}

static void describe(const struct usable_chip *chip, struct guard_verdict *verdict)
{
	say(verdict, _("This container is given %s, which is out of service: %s."),
	    title_of(chip).text, reason_of(chip));
	if (chip->incident)
		say(verdict, _("That is incident %llu: accelwardctl explain %llu"),
		    (unsigned long long)chip->incident, (unsigned long long)chip->incident);
	if (chip->returning)
		say(verdict, _("If its reset works, it will be back in service by itself."));
}

/* How a choice names a chip, or empty if it cannot. */
static struct strbuf name_in(const struct choice *choice, const struct usable_list *list, int place)
{
	const struct usable_chip *chip = &list->chips[place];
	struct strbuf name = { "" };

	if (!choice->variable && chip->nodes[0][0])
		STR_ADD(name.text, "--device %s", chip->nodes[0]);
	else if (choice->variable && str_equal(choice->variable, "ASCEND_VISIBLE_DEVICES") &&
		 chip->physical_id >= 0)
		STR_ADD(name.text, "%d", chip->physical_id);
	for (int i = 0; i < choice->from.count; i++)
		if (choice->from.at[i] == place)
			STR_ADD(name.text, "%d", i);
	return name;
}

/* Lower is better. A chip's job comes first, since it holds the memory. */
static int drawbacks_of(const struct usable_chip *chip, const struct usable_chip *failed)
{
	return 4 * (chip->job_count > 0) + 2 * chip->degraded +
	       !str_equal(chip->model, failed->model);
}

static int best_spare(const struct container *container, const struct choice *choice,
		      const struct chips *taken, const struct usable_chip *failed)
{
	const struct usable_chip *all = container->list->chips;
	int best = NO_CHIP;

	for (int i = 0; i < container->list->count; i++)
		if (all[i].vendor == container->vendor && all[i].usable == USABLE_YES &&
		    !chips_have(taken, i) && name_in(choice, container->list, i).text[0] &&
		    (best == NO_CHIP ||
		     drawbacks_of(&all[i], failed) < drawbacks_of(&all[best], failed)))
			best = i;
	return best;
}

struct swap {
	struct chips wanted, spares;
	int drawbacks;
};

/* The given chips, with a spare for each that is out. False if this choice cannot name them all. */
static bool make_plan(const struct container *container, const struct choice *choice,
		      const struct chips *given, struct swap *ret)
{
	const struct usable_list *list = container->list;

	*ret = (struct swap){ *given };
	for (int *each = ret->wanted.at; each < ret->wanted.at + ret->wanted.count; each++) {
		if (*each != NO_CHIP && usable_keeps_off(list, &list->chips[*each])) {
			const struct usable_chip *failed = &list->chips[*each];

			*each = best_spare(container, choice, &ret->wanted, failed);
			if (*each != NO_CHIP)
				ret->drawbacks += drawbacks_of(&list->chips[*each], failed);
			chips_add(&ret->spares, *each);
		}
		if (*each == NO_CHIP || !name_in(choice, list, *each).text[0])
			return false;
	}
	/* CANN takes its numbers in ascending order only. */
	if (container->vendor == AW_VENDOR_ASCEND)
		(void)chips_sort(container, &ret->wanted);
	return true;
}

/* "HIP_VISIBLE_DEVICES=1,2" or "--device /dev/davinci1 --device /dev/davinci2" */
static void word_choice(const struct usable_list *list, const struct choice *choice,
			const struct chips *chips, char *to, size_t size)
{
	if (choice->variable)
		str_append(to, size, "%s=", choice->variable);
	for (int i = 0; i < chips->count; i++)
		str_append(to, size, "%s%s",
			   i == 0	      ? ""
			   : choice->variable ? ","
					      : " ",
			   name_in(choice, list, chips->at[i]).text);
}

static void say_plan(const struct usable_list *list, const struct choice *choice,
		     const struct choice *last, const struct swap *plan,
		     struct guard_verdict *verdict)
{
	struct phrase titles = { "" };
	char value[1024] = "";

	for (int i = 0; i < plan->spares.count; i++)
		phrase_add(&titles, "%s", title_of(&list->chips[plan->spares.at[i]]).text);
	word_choice(list, choice, &plan->wanted, value, sizeof(value));
	say(verdict, _("Use %s instead: %s"), titles.text, value);
	for (const struct choice *inner = choice + 1; inner <= last; inner++)
		say(verdict, _("Leave out %s, since its numbers would then mean other cards."),
		    inner->variable);
	for (int i = 0; i < MIN(plan->spares.count, DESCRIBED_MAX); i++) {
		const struct usable_chip *spare = &list->chips[plan->spares.at[i]];

		if (spare->job_count > 0)
			say(verdict, _("%s already has a job."), title_of(spare).text);
		if (spare->degraded)
			say(verdict, _("%s is degraded."), title_of(spare).text);
	}
}

/* Changes the innermost choice, unless one further out reaches a better chip. */
static void advise(const struct container *container, const struct choice *choices, int count,
		   struct guard_verdict *verdict)
{
	const struct choice *last = &choices[count - 1], *best = NULL;
	struct swap plan, best_plan = { 0 };

	for (int i = count - 1; i >= 0; i--) {
		/* Nothing further out changes what a privileged container's numbers mean. */
		if (i == 0 && count > 1 &&
		    (choices[0].chosen.count == 0 || container_is_privileged(container->config)))
			break;
		if (make_plan(container, &choices[i], &last->chosen, &plan) &&
		    (!best || plan.drawbacks < best_plan.drawbacks)) {
			best = &choices[i];
			best_plan = plan;
		}
	}
	if (best)
		say_plan(container->list, best, last, &best_plan, verdict);
	else
		say(verdict, _("No usable card can take its place; see: accelwardctl usable"));
}

void refusal_add(const struct container *container, const struct choice *choices, int count,
		 struct guard_verdict *verdict)
{
	const struct usable_list *list = container->list;
	int out = 0;

	for (int i = 0; i < list->count; i++)
		if (chips_have(&choices[count - 1].chosen, i) &&
		    usable_keeps_off(list, &list->chips[i]) && ++out <= DESCRIBED_MAX)
			describe(&list->chips[i], verdict);
	if (out == 0)
		return;
	if (out > DESCRIBED_MAX)
		say(verdict, _("In all, %d of its chips are out of service."), out);
	verdict->refused = true;
	advise(container, choices, count, verdict);
}
