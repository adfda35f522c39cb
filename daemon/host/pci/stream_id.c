// SPDX-License-Identifier: GPL-2.0-only
#include "host/pci/pci.h"

#include <endian.h>

#include "base/file.h"

#define TABLE_MAX (256 * KIB)

/* Offsets and values of the ACPI I/O Remapping Table. */
#define IORT_NODE_COUNT 36
#define IORT_FIRST_NODE 40
#define NODE_MAPPING_COUNT 8
#define NODE_FIRST_MAPPING 12
#define NODE_SEGMENT 28
#define NODE_ROOT_COMPLEX 2
#define NODE_SMMU_V3 4
#define MAPPING_SIZE 20
#define MAPPING_SINGLE 1

struct blob {
	char *bytes;
	size_t size;
};

static bool blob_read(struct blob *blob, const char *path)
{
	ssize_t size = file_read(path, blob->bytes, TABLE_MAX);

	blob->size = size > 0 ? (size_t)size : 0;
	return size > 0;
}

/* Four bytes as they are stored, or 0 past the end. */
static uint32_t blob_word(const struct blob *blob, uint64_t offset)
{
	uint32_t word = 0;

	if (offset + sizeof(word) <= blob->size)
		memcpy(&word, blob->bytes + offset, sizeof(word));
	return word;
}

static uint32_t iort_word(const struct blob *iort, uint64_t offset)
{
	return le32toh(blob_word(iort, offset));
}

static bool iort_map(const struct blob *iort, uint64_t node, uint32_t requester, uint32_t *ret)
{
	uint64_t at = node + iort_word(iort, node + NODE_FIRST_MAPPING);
	uint32_t left = iort_word(iort, node + NODE_MAPPING_COUNT);
	bool mapped = false;

	for (; left > 0 && at + MAPPING_SIZE <= iort->size; left--, at += MAPPING_SIZE) {
		uint32_t first = iort_word(iort, at), span = iort_word(iort, at + 4);
		bool single = iort_word(iort, at + 16) & MAPPING_SINGLE;

		if (!single && (requester < first || requester - first > span))
			continue;
		*ret = iort_word(iort, at + 8) + (single ? 0 : requester - first);
		mapped = (iort_word(iort, iort_word(iort, at + 12)) & 0xff) == NODE_SMMU_V3;
		/* Some firmware's ranges are one too long, so a later one wins the last id. */
		if (single || span == 0 || requester - first < span)
			break;
	}
	return mapped;
}

static bool from_iort(struct blob *iort, bdf_t device, uint32_t *ret)
{
	uint64_t node;

	if (!blob_read(iort, PATH("/sys/firmware/acpi/tables/IORT")))
		return false;
	node = iort_word(iort, IORT_FIRST_NODE);
	for (uint32_t left = iort_word(iort, IORT_NODE_COUNT); left > 0; left--) {
		uint32_t head = iort_word(iort, node), length = head >> 8 & 0xffff;

		if (length == 0)
			break;
		if ((head & 0xff) == NODE_ROOT_COMPLEX &&
		    iort_word(iort, node + NODE_SEGMENT) == device >> 16)
			return iort_map(iort, node, (uint32_t)device & 0xffff, ret);
		node += length;
	}
	return false;
}

/* Cuts the last part off a path, and returns it. */
static char *go_up(char *path)
{
	char *slash = strrchr(path, '/');

	if (!slash)
		return NULL;
	*slash = '\0';
	return slash + 1;
}

static bool read_property(struct blob *blob, const char *folder, const char *name)
{
	char path[PATH_MAX] = "";

	STR_ADD(path, "%s/of_node/%s", folder, name);
	return blob_read(blob, path);
}

/* The host bridge's iommu-map has rows of first requester id, SMMU, first stream id and length. */
static bool from_device_tree(struct blob *map, bdf_t device, uint32_t *ret)
{
	AUTO_FREE char *folder =
		realpath(PATH("/sys/bus/pci/devices/%s", format_bdf(device).text), NULL);
	uint32_t requester = (uint32_t)device & 0xffff;

	while (folder && go_up(folder)) {
		if (read_property(map, folder, "iommu-map-mask"))
			requester &= be32toh(blob_word(map, 0));
		if (!read_property(map, folder, "iommu-map"))
			continue;
		for (size_t at = 0; at < map->size; at += 16) {
			uint32_t first = be32toh(blob_word(map, at));

			if (requester >= first &&
			    requester - first < be32toh(blob_word(map, at + 12))) {
				*ret = be32toh(blob_word(map, at + 8)) + requester - first;
				return true;
			}
		}
		break;
	}
	return false;
}

int stream_id_of(bdf_t device, char *smmu, size_t size, uint32_t *ret)
{
	/* It leads to NAME/iommu/smmu3.ADDRESS. */
	AUTO_FREE char *unit =
		realpath(PATH("/sys/bus/pci/devices/%s/iommu", format_bdf(device).text), NULL);
	AUTO_FREE char *bytes = NULL;
	const char *name = unit ? go_up(unit) : NULL;
	struct blob blob = { NULL, 0 };

	if (!name || !str_after(name, "smmu3.") || !go_up(unit) || !(name = go_up(unit)))
		return -ENODEV;
	str_copy(smmu, size, name);
	blob.bytes = bytes = malloc(TABLE_MAX);
	if (bytes && (from_iort(&blob, device, ret) || from_device_tree(&blob, device, ret)))
		return 0;
	*ret = (uint32_t)device & 0xffff;
	return 1;
}
