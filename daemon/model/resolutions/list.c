// SPDX-License-Identifier: GPL-2.0-only
/* The list of resolutions, in order of id. */
#include "model/resolutions.h"

static int compare_id(const void *id, const void *resolution)
{
	uint64_t a = *(const uint64_t *)id,
		 b = ((const struct resolution *)resolution)->incident.id;

	return (a > b) - (a < b);
}

struct resolution *resolutions_find(const struct resolutions *all, uint64_t id)
{
	return all->count ? bsearch(&id, all->items, (size_t)all->count, sizeof(*all->items),
				    compare_id)
			  : NULL;
}

struct resolution *resolutions_add(struct resolutions *all, uint64_t id)
{
	struct resolution *at = realloc(all->items, (size_t)(all->count + 1) * sizeof(*at));

	if (!at)
		return NULL;
	all->items = at;
	for (at += all->count++; at > all->items && at[-1].incident.id > id; at--)
		*at = at[-1];
	*at = (struct resolution){ { .id = id } };
	return at;
}

void resolutions_drop(struct resolutions *all, struct resolution *resolution)
{
	all->closed_up_to = MAX(all->closed_up_to, resolution->incident.id);
	all->changed = true;
	free(resolution->summary);
	free(resolution->out);
	free(resolution->stored);
	all->count--;
	memmove(resolution, resolution + 1,
		(size_t)(all->items + all->count - resolution) * sizeof(*resolution));
}

void resolutions_free(struct resolutions *all)
{
	while (all->count > 0)
		resolutions_drop(all, &all->items[all->count - 1]);
	free(all->items);
	*all = (struct resolutions){ 0 };
}

void resolution_await(struct resolution *resolution, const struct awaited_card *card)
{
	struct awaited_card *out;

	for (int i = 0; i < resolution->out_count; i++)
		if (resolution->out[i].device == card->device)
			return;
	out = resolution->out_count < CARDS_MAX
		      ? realloc(resolution->out, (size_t)(resolution->out_count + 1) * sizeof(*out))
		      : NULL;
	if (!out)
		return;
	out[resolution->out_count++] = *card;
	resolution->out = out;
}
