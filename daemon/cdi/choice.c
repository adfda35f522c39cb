// SPDX-License-Identifier: GPL-2.0-only
#include "cdi/cdi.h"

#include "base/str.h"

/* What counts against a chip, the weightiest first. */
enum drawback {
	DRAWBACK_OUT_OF_SERVICE,
	DRAWBACK_USERS,
	DRAWBACK_DOUBT,
	DRAWBACK_NOT_ITS_OWN,
	DRAWBACK_LEFT_LONG_AGO,
	DRAWBACK_COUNT,
};

struct rank {
	int64_t of[DRAWBACK_COUNT];
};

bool cdi_chip_has_nodes(const struct usable_chip *chip)
{
	return str_after(chip->nodes[0], "/dev/") && file_exists(PATH("%s", chip->nodes[0]));
}

static bool is_on(const struct cdi_claim *claim, const struct usable_chip *chip)
{
	return claim && str_equal(claim->node, chip->nodes[0]);
}

/* The list can be a second behind, and has each of a container's processes. */
static bool is_another_user(const struct cdi_host *host, const struct usable_chip *chip, int number,
			    const char *container)
{
	const struct chip_job *job = &chip->jobs[number];

	if (job->container[0]) {
		if (str_equal(job->container, container) ||
		    is_on(cdi_claim_of(&host->claims, job->container, chip->vendor), chip))
			return false;
		for (int i = 0; i < number; i++)
			if (str_equal(chip->jobs[i].container, job->container))
				return false;
	}
	return file_exists(PATH("/proc/%d", job->pid));
}

int cdi_users(const struct cdi_host *host, const struct usable_chip *chip, const char *container,
	      struct cdi_user *ret_first)
{
	int count = 0;

	*ret_first = (struct cdi_user){ NULL };
	for (int i = 0; i < host->claims.count; i++) {
		const struct cdi_claim *claim = &host->claims.items[i];

		if (is_on(claim, chip) && !str_equal(claim->container, container) &&
		    cdi_claim_stands(claim) && count++ == 0)
			ret_first->claim = claim;
	}
	for (int i = 0; i < chip->job_count; i++)
		if (is_another_user(host, chip, i, container) && count++ == 0)
			ret_first->job = &chip->jobs[i];
	return count;
}

/* The spec cannot tell who starts next, but it is likely to be whoever has just ended. */
static int64_t last_left_ms(const struct cdi_claims *claims, const struct usable_chip *chip)
{
	int64_t last_ms = 0;

	for (int i = 0; i < claims->count; i++)
		if (claims->items[i].ended && is_on(&claims->items[i], chip))
			last_ms = MAX(last_ms, claims->items[i].since_ms);
	return last_ms;
}

static struct rank rank_by_health(const struct usable_chip *chip)
{
	return (struct rank){ { [DRAWBACK_OUT_OF_SERVICE] = chip->usable == USABLE_NO,
				[DRAWBACK_DOUBT] = chip->degraded || chip->usable != USABLE_YES } };
}

static struct rank rank_of(const struct cdi_host *host, const struct usable_list *list,
			   const struct usable_chip *chip, const char *container)
{
	bool own = is_on(cdi_claim_of(&host->claims, container, chip->vendor), chip);
	struct rank rank = rank_by_health(chip);
	struct cdi_user first;

	/* In observe, no container is moved for its card's health. */
	if (own && list->mode == AW_MODE_OBSERVE)
		rank = (struct rank){ { 0 } };
	rank.of[DRAWBACK_USERS] = cdi_users(host, chip, container, &first);
	rank.of[DRAWBACK_NOT_ITS_OWN] = !own;
	rank.of[DRAWBACK_LEFT_LONG_AGO] = -last_left_ms(&host->claims, chip);
	return rank;
}

static bool is_better(const struct rank *a, const struct rank *b)
{
	for (int i = 0; i < DRAWBACK_COUNT; i++)
		if (a->of[i] != b->of[i])
			return a->of[i] < b->of[i];
	return false;
}

/* Only the current list rules a chip out. What an old one says may no longer be so. */
static bool is_kept_off(const struct usable_list *now, const struct usable_chip *chip)
{
	for (const struct usable_chip *row = now->chips; row < now->chips + now->count; row++)
		if (usable_keeps_off(now, row) &&
		    ((row->device == chip->device && row->chip == chip->chip) ||
		     str_equal(row->nodes[0], chip->nodes[0])))
			return true;
	return false;
}

/* With no host, by health alone. */
static const struct usable_chip *best_of(const struct usable_list *list, enum aw_vendor vendor,
					 const struct cdi_host *host, const char *container)
{
	const struct usable_chip *best = NULL;
	struct rank best_rank = { { 0 } };

	for (const struct usable_chip *chip = list->chips; chip < list->chips + list->count;
	     chip++) {
		struct rank rank;

		if (chip->vendor != vendor || !cdi_chip_has_nodes(chip) ||
		    (host && is_kept_off(&host->now, chip)))
			continue;
		rank = host ? rank_of(host, list, chip, container) : rank_by_health(chip);
		if (!best || is_better(&rank, &best_rank)) {
			best = chip;
			best_rank = rank;
		}
	}
	return best;
}

/* A daemon that has just started has yet to read the chips' ids. */
const struct usable_chip *cdi_choose(const struct cdi_host *host, enum aw_vendor vendor,
				     const char *container)
{
	const struct usable_chip *chip =
		host->now.current ? best_of(&host->now, vendor, host, container) : NULL;

	return chip ?: best_of(&host->known, vendor, host, container);
}

const struct usable_chip *cdi_choose_for_good(const struct usable_list *known,
					      enum aw_vendor vendor)
{
	return best_of(known, vendor, NULL, "");
}
