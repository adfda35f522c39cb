// SPDX-License-Identifier: GPL-2.0-only
#include "host/pci/pci.h"

#include <accelward/cards.h>
#include <dirent.h>
#include <glob.h>

#include "base/file.h"

static unsigned int read_id(const char *folder, const char *name)
{
	uint64_t value = 0;

	(void)file_read_u64(PATH(PCI_DEVICES "/%s/%s", folder, name), 16, &value);
	return (unsigned int)value;
}

/* The link's target spells the way down: ../pci0000:00/0000:00:1c.0/0000:01:00.0 */
static void read_path(const char *folder, struct card_place *place)
{
	char target[PATH_MAX], *slash;
	ssize_t length = readlink(PATH(PCI_DEVICES "/%s", folder), target, sizeof(target) - 1);

	target[MAX(length, 0)] = '\0';
	for (int i = 0; i < AW_PATH_MAX; i++)
		place->path[i] = BDF_NONE;
	while ((slash = strrchr(target, '/')) && place->path_length < AW_PATH_MAX) {
		bdf_t port = bdf_parse(slash + 1);

		if (port == BDF_NONE)
			break;
		if (port != place->device)
			place->path[place->path_length++] = port;
		*slash = '\0';
	}
}

/* A slot's address is "dddd:bb:dd". A card with a switch of its own is in that switch's slot. */
static void read_slot(struct card_place *place)
{
	DIR *slots = opendir(PATH("/sys/bus/pci/slots"));
	int nearest = INT_MAX;
	struct dirent *entry;

	while (slots && (entry = readdir(slots))) {
		char address[32];

		if (file_read_line(PATH("/sys/bus/pci/slots/%s/address", entry->d_name), address,
				   sizeof(address)) < 0 ||
		    !address[0])
			continue;
		for (int i = -1; i < MIN(place->path_length, nearest); i++) {
			if (!str_after(format_bdf(i < 0 ? place->device : place->path[i]).text,
				       address))
				continue;
			nearest = i;
			STR_SET(place->slot, entry->d_name);
		}
	}
	if (slots)
		closedir(slots);
	str_clean(place->slot);
}

bool pci_is_present(bdf_t device)
{
	return file_exists(PATH(PCI_DEVICES "/%s", format_bdf(device).text));
}

void pci_driver(bdf_t device, char *to, size_t size)
{
	if (file_link_name(PATH(PCI_DEVICES "/%s/driver", format_bdf(device).text), to, size) < 0)
		to[0] = '\0';
}

static bdf_t linked_function(bdf_t device, const char *link)
{
	char name[32];

	return file_link_name(PATH(PCI_DEVICES "/%s/%s", format_bdf(device).text, link), name,
			      sizeof(name)) < 0
		       ? BDF_NONE
		       : bdf_parse(name);
}

bdf_t pci_physical_function(bdf_t device)
{
	return linked_function(device, "physfn");
}

bdf_t pci_virtual_function(bdf_t device, int index)
{
	char link[24] = "";

	STR_ADD(link, "virtfn%d", index);
	return linked_function(device, link);
}

static bool is_on_vfio(bdf_t function)
{
	char driver[32];

	pci_driver(function, driver, sizeof(driver));
	return strstr(driver, "vfio");
}

static bool has_mediated_device(bdf_t device)
{
	struct strbuf name = format_bdf(device);
	glob_t found = { 0 };
	bool any = file_exists(PATH(PCI_DEVICES "/%s/mdev_supported_types", name.text)) &&
		   glob(PATH(PCI_DEVICES "/%s/mdev_supported_types/*/devices/*", name.text),
			GLOB_NOSORT, NULL, &found) == 0;

	globfree(&found);
	return any;
}

bool pci_is_assigned(bdf_t device)
{
	bdf_t function;

	for (int i = 0; (function = pci_virtual_function(device, i)) != BDF_NONE; i++)
		if (is_on_vfio(function))
			return true;
	return is_on_vfio(device) || has_mediated_device(device);
}

static bool identify(const char *folder, const char *ids, struct card_place *place)
{
	unsigned int vendor = read_id(folder, "vendor"), device = read_id(folder, "device");
	struct aw_identity identity;
	struct aw_ids added;

	place->added = !aw_identify(vendor, device, read_id(folder, "class"),
				    read_id(folder, "subsystem_device"),
				    place->driver[0] ? place->driver : NULL, &identity);
	if (place->added &&
	    (aw_ids_parse(ids, &added) < 0 || !aw_ids_identify(&added, vendor, device, &identity)))
		return false;
	place->vendor = (enum aw_vendor)identity.vendor;
	place->chip_count = (int)identity.chips;
	STR_SET(place->model, identity.model);
	return !file_exists(PATH(PCI_DEVICES "/%s/physfn", folder));
}

static int read_place(bdf_t device, const char *ids, bool cards_only, struct card_place *ret)
{
	struct strbuf name = format_bdf(device);
	bool is_card;

	*ret = (struct card_place){ .device = device };
	if (!pci_is_present(device))
		return -ENOENT;
	pci_driver(device, ret->driver, sizeof(ret->driver));
	is_card = identify(name.text, ids, ret);
	if (is_card || !cards_only) {
		read_path(name.text, ret);
		read_slot(ret);
		ret->assigned = pci_is_assigned(device);
	}
	return is_card ? 0 : -ENODEV;
}

int pci_place(bdf_t device, const char *ids, struct card_place *ret)
{
	return read_place(device, ids, false, ret);
}

int pci_cards(const char *ids, struct card_place ret[CARDS_MAX])
{
	struct dirent **entries = NULL;
	struct card_place spare;
	int total = scandir(PATH(PCI_DEVICES), &entries, NULL, alphasort), count = 0;

	for (int i = 0; i < total; i++) {
		bdf_t device = bdf_parse(entries[i]->d_name);

		if (device != BDF_NONE &&
		    read_place(device, ids, true, count < CARDS_MAX ? &ret[count] : &spare) == 0)
			count++;
		free(entries[i]);
	}
	free(entries);
	return count;
}
