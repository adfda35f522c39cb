// SPDX-License-Identifier: GPL-2.0-only
/* Which chips' device nodes a container has, and how its vendor's runtime will number them. */
#include <sys/sysmacros.h>

#include "accelwardctl/guard/private.h"

#define ASCEND_NODE "/dev/" NODE_NAME
#define FIRST_VNPU_MINOR 100
#define FIRST_DYNAMIC_MAJOR 234 /* the Ascend driver has one of these */
#define DRI "/dev/dri"
#define DRM_MAJOR 226
#define FIRST_RENDER_MINOR 128

/* What the container was given by name. */
struct named {
	bool nodes[USABLE_CHIPS_MAX][CHIP_NODES_MAX];
	bool renamed;	 /* an Ascend chip, to a name that the driver's library does not open */
	bool folder;	 /* the host's folder of nodes is mounted in its place */
	bool other_chip; /* a node that may be of a chip that we do not know */
	bool other_drm;	 /* a node of any other graphics device, such as the BMC's */
};

struct node {
	int chip, which;
};

/* The number after the prefix, or -1. */
static int64_t number_in(const char *path, const char *prefix)
{
	uint64_t number;

	return str_to_u64(str_after(path, prefix) ?: "", 10, &number) == 0 && number <= INT32_MAX
		       ? (int64_t)number
		       : -1;
}

/* Or 0. A DRM node is named after its number. */
static dev_t number_of(const struct usable_chip *chip, int which)
{
	int64_t low = MAX(number_in(chip->nodes[which], DRI "/renderD"),
			  number_in(chip->nodes[which], DRI "/card"));

	return chip->node_numbers[which] ?: low >= 0 ? makedev(DRM_MAJOR, low) : 0;
}

/* By path, or else by number. One that two chips claim is neither's. */
static struct node find_node(const struct container *container, const char *path, dev_t number)
{
	struct node found = { NO_CHIP };

	for (int i = 0; i < container->list->count; i++) {
		const struct usable_chip *chip = &container->list->chips[i];

		for (int j = 0; j < CHIP_NODES_MAX && chip->vendor == container->vendor; j++) {
			if (!chip->nodes[j][0] || (path ? !str_equal(chip->nodes[j], path)
							: number_of(chip, j) != number))
				continue;
			if (found.chip != NO_CHIP)
				return (struct node){ NO_CHIP };
			found = (struct node){ i, j };
		}
	}
	return found;
}

/* Its path is the one inside the container, so its number says more. */
static struct node node_of_device(const struct container *container, const char *path, dev_t number)
{
	struct node named = find_node(container, path, 0), numbered;
	dev_t on_host = named.chip == NO_CHIP
				? 0
				: container->list->chips[named.chip].node_numbers[named.which];
	char own[32] = "";

	if (!number || number == on_host)
		return named;
	numbered = find_node(container, NULL, number);
	if (numbered.chip != NO_CHIP || major(number) == DRM_MAJOR)
		return numbered;
	/* The host's node may have gone with its card. The minor number is the physical id. */
	if (number_in(path, ASCEND_NODE) >= 0 && major(number) >= FIRST_DYNAMIC_MAJOR) {
		STR_ADD(own, ASCEND_NODE "%u", minor(number));
		return find_node(container, own, 0);
	}
	return on_host ? numbered : named;
}

static void add_node(const struct container *container, struct node node, const char *inside,
		     dev_t number, struct named *named)
{
	bool ascend = container->vendor == AW_VENDOR_ASCEND;
	bool in_place = number_in(inside, ASCEND_NODE) >= 0;

	if (node.chip != NO_CHIP) {
		named->nodes[node.chip][node.which] = true;
		named->renamed |= ascend && !in_place;
	} else if (ascend) {
		/* A vNPU is numbered after every whole chip, and so moves none. */
		named->other_chip |= in_place && minor(number) < FIRST_VNPU_MINOR;
	} else {
		named->other_chip |= number_in(inside, DRI "/renderD") >= FIRST_RENDER_MINOR;
		named->other_drm |= str_after(inside, DRI "/") != NULL;
	}
}

static void read_devices(const struct container *container, struct named *named)
{
	const json_t *devices =
		json_object_get(json_object_get(container->config, "linux"), "devices");

	for (size_t i = 0; i < json_array_size(devices); i++) {
		const json_t *device = json_array_get(devices, i);
		int64_t high = device_number(device, "major"), low = device_number(device, "minor");
		dev_t number = high > 0 && low >= 0 ? makedev(high, low) : 0;
		const char *path = json_text(device, "path");

		if (!str_list_has("b, p", json_text(device, "type")))
			add_node(container, node_of_device(container, path, number), path, number,
				 named);
	}
}

/* udev's links: /dev/dri/by-path/pci-0000:03:00.0-render */
static struct node node_of_link(const struct container *container, const char *path)
{
	const char *address = str_after(path, DRI "/by-path/pci-") ?: "";
	bdf_t device;
	size_t length = bdf_scan(address, &device);

	for (int i = 0; length > 0 && i < container->list->count; i++)
		if (container->list->chips[i].device == device &&
		    container->list->chips[i].vendor == container->vendor)
			return (struct node){ i, !str_equal(address + length, "-render") };
	return (struct node){ NO_CHIP };
}

static void read_mounts(const struct container *container, struct named *named)
{
	const json_t *mounts = json_object_get(container->config, "mounts");

	for (size_t i = 0; i < json_array_size(mounts); i++) {
		const json_t *mount = json_array_get(mounts, i);
		struct strbuf source = mount_path(mount, "source");
		struct strbuf inside = mount_path(mount, "destination");
		struct node node;

		if (!str_after(source.text, "/dev"))
			continue;
		if (str_equal(source.text, "/dev") ||
		    (str_equal(source.text, DRI) && container->vendor == AW_VENDOR_HYGON)) {
			named->folder |= str_equal(inside.text, source.text);
			continue;
		}
		node = find_node(container, source.text, 0);
		add_node(container,
			 node.chip == NO_CHIP ? node_of_link(container, source.text) : node,
			 inside.text, 0, named);
	}
}

/* A mounted folder shows every node, and the device cgroup says which of them open. */
static bool folder_opens_all(const struct container *container, struct named *named)
{
	bool all = false;

	for (int i = 0; i < container->list->count; i++) {
		const struct usable_chip *chip = &container->list->chips[i];
		enum permit permit;

		if (chip->vendor != container->vendor)
			continue;
		permit = container_permit(container->config, number_of(chip, 0));
		named->nodes[i][0] |= permit == PERMIT_THIS;
		all |= permit >= PERMIT_MANY;
	}
	return all;
}

/*
 * An engine turns "--device /dev/dri" into each node in it. With one DCU, that differs from naming
 * the card only by a node of something else.
 */
static bool has_all_of_dri(const struct container *container, const struct named *named)
{
	int cards = 0;

	for (int i = 0; i < container->list->count; i++) {
		const struct usable_chip *chip = &container->list->chips[i];

		if (chip->vendor != AW_VENDOR_HYGON || !chip->nodes[0][0] ||
		    (chip->index < 0 && chip->usable == USABLE_NO && !named->nodes[i][0]))
			continue;
		if (!named->nodes[i][0] || (chip->nodes[1][0] && !named->nodes[i][1]))
			return false;
		cards++;
	}
	return cards > 1 || (cards == 1 && named->other_drm);
}

void chips_of_host(const struct container *container, struct chips *ret)
{
	ret->count = 0;
	for (int i = 0; i < container->list->count; i++) {
		const struct usable_chip *chip = &container->list->chips[i];

		if (chip->vendor != container->vendor || chip->index < 0 ||
		    chip->index >= USABLE_CHIPS_MAX)
			continue;
		if (chip->index < ret->count && ret->at[chip->index] != NO_CHIP) {
			ret->count = 0;
			return;
		}
		while (ret->count <= chip->index)
			chips_add(ret, NO_CHIP);
		ret->at[chip->index] = i;
	}
}

bool chips_are_all(const struct container *container, const struct chips *chips)
{
	struct chips all;

	chips_of_host(container, &all);
	for (int i = 0; i < all.count; i++)
		if (all.at[i] != NO_CHIP && !chips_have(chips, all.at[i]))
			return false;
	return all.count > 0;
}

/* A DCU that KFD does not have takes no number from the others. */
static int order_of(const struct usable_chip *chip)
{
	if (chip->vendor == AW_VENDOR_ASCEND)
		return chip->physical_id;
	return chip->index < 0 ? INT32_MAX : chip->index;
}

bool chips_sort(const struct container *container, struct chips *chips)
{
	const struct usable_chip *all = container->list->chips;

	for (int i = 1; i < chips->count; i++)
		for (int j = i; j > 0; j--) {
			int before = chips->at[j - 1], after = chips->at[j];

			if (before == NO_CHIP || after == NO_CHIP ||
			    order_of(&all[before]) == order_of(&all[after]) ||
			    MIN(order_of(&all[before]), order_of(&all[after])) < 0)
				return false;
			if (order_of(&all[before]) < order_of(&all[after]))
				break;
			chips->at[j - 1] = after;
			chips->at[j] = before;
		}
	return true;
}

void reach_find(const struct container *container, struct reach *ret)
{
	bool hygon = container->vendor == AW_VENDOR_HYGON;
	struct named named = { 0 };

	memset(ret, 0, sizeof(*ret));
	read_devices(container, &named);
	read_mounts(container, &named);
	ret->sees_all = container_is_privileged(container->config) ||
			(named.folder && folder_opens_all(container, &named)) ||
			(hygon && has_all_of_dri(container, &named));
	/* ROCm counts a DCU only if it can open its render node, which is the first. */
	for (int i = 0; i < container->list->count; i++)
		if (named.nodes[i][0])
			chips_add(&ret->chips, i);
	ret->sees_all |= container_permit(container->config, 0) == PERMIT_MANY &&
			 chips_are_all(container, &ret->chips);
	if (ret->sees_all) {
		chips_of_host(container, &ret->chips);
		return;
	}
	ret->unordered = !chips_sort(container, &ret->chips) || named.other_chip ||
			 (named.renamed && ret->chips.count > 1);
	if (named.other_chip)
		chips_add(&ret->chips, NO_CHIP);
}
