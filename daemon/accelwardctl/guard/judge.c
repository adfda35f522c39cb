// SPDX-License-Identifier: GPL-2.0-only
/* From a container's nodes and variables to the chips that it is given. */
#include "accelwardctl/guard/private.h"

static void keep_common(struct chips *chips, const struct chips *others)
{
	int kept = 0;

	for (int i = 0; i < chips->count; i++)
		if (chips->at[i] != NO_CHIP && chips_have(others, chips->at[i]))
			chips->at[kept++] = chips->at[i];
	chips->count = kept;
}

static bool are_all_out(const struct usable_list *list, const struct chips *chips)
{
	for (int i = 0; i < chips->count; i++)
		if (chips->at[i] == NO_CHIP || !usable_keeps_off(list, &list->chips[chips->at[i]]))
			return false;
	return true;
}

/*
 * Sets the outermost choice: the request, or else the nodes. A container with no nodes is still to
 * get them from its vendor's runtime. One that has some keeps them, whatever its image asks for.
 */
static void choose(const struct container *container, struct reach *reach, struct choice *ret)
{
	bool requested = request_read(container, ret);
	bool has_nodes = reach->sees_all || reach->chips.count > 0;

	if (requested && ret->all && (!has_nodes || chips_are_all(container, &reach->chips))) {
		*reach = (struct reach){ .sees_all = true };
		chips_of_host(container, &reach->chips);
	} else if (requested && !has_nodes) {
		reach->chips = ret->chosen;
		reach->unordered = !chips_sort(container, &reach->chips);
		return;
	} else if (requested && reach->sees_all) {
		/* GPUStack's worker names the first chip only to have the driver mounted. */
		if (!container_runs_containers(container->config) &&
		    !(ret->chosen.count > 1 && chips_are_all(container, &ret->chosen)))
			return;
	} else if (requested) {
		keep_common(&ret->chosen, &reach->chips);
		if (ret->chosen.count > 0)
			return;
	}
	*ret = (struct choice){ NULL };
	if (!reach->sees_all)
		ret->chosen = reach->chips;
}

/* Hygon's toolkit can hide from KFD what was not requested. Only what holds both ways counts. */
static void allow_for_toolkit(const struct container *container, const struct choice *request,
			      struct chips *chosen)
{
	struct choice selections[SELECTIONS_MAX];
	struct chips from = request->chosen;
	int count;

	if (!chips_sort(container, &from)) {
		chosen->count = 0;
		return;
	}
	count = selections_read(container, &from, selections);
	if (selections[count - 1].chosen.count > 0)
		keep_common(chosen, &selections[count - 1].chosen);
}

static void judge_vendor(const struct container *container, struct guard_verdict *verdict)
{
	struct choice choices[1 + SELECTIONS_MAX], *last;
	struct reach reach;
	bool may_see_more;
	int count;

	reach_find(container, &reach);
	choose(container, &reach, &choices[0]);
	/* With every capability, the Ascend driver may show it all chips, or only its own. */
	may_see_more = container->vendor == AW_VENDOR_ASCEND && !reach.sees_all &&
		       container_has_all_capabilities(container->config) &&
		       !chips_are_all(container, &reach.chips);
	count = 1 + selections_read(container,
				    reach.unordered || may_see_more ? &(struct chips){ 0 }
								    : &reach.chips,
				    &choices[1]);
	last = &choices[count - 1];
	if (count > 1 && choices[0].variable && container->vendor == AW_VENDOR_HYGON)
		allow_for_toolkit(container, &choices[0], &last->chosen);
	/* It wants a chip that we cannot name, but has no good one to get. */
	if (count > 1 && last->chosen.count == 0 && !choices[1].none && !last->none &&
	    !reach.sees_all && !may_see_more && are_all_out(container->list, &reach.chips))
		count = 1;
	last = &choices[count - 1];
	for (int i = 0; i < last->chosen.count; i++)
		if (last->chosen.at[i] != NO_CHIP)
			verdict->given[last->chosen.at[i]] = true;
	refusal_add(container, choices, count, verdict);
}

void guard_judge(const json_t *config, const struct usable_list *list, struct guard_verdict *ret)
{
	memset(ret, 0, sizeof(*ret));
	judge_vendor(&(struct container){ config, list, AW_VENDOR_ASCEND }, ret);
	judge_vendor(&(struct container){ config, list, AW_VENDOR_HYGON }, ret);
	ret->returning = ret->refused;
	for (int i = 0; i < list->count; i++)
		if (ret->given[i] && usable_keeps_off(list, &list->chips[i]))
			ret->returning &= list->chips[i].returning;
}
