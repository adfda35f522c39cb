/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Which PCI functions are accelerator cards. Both vendors also make NICs, bridges and on-chip
 * engines, one of them in the accelerator class, so a vendor id or a class is never enough.
 */
#ifndef ACCELWARD_CARDS_H
#define ACCELWARD_CARDS_H

#include "abi.h"
#include "scan.h"

#define AW_PCI_VENDOR_HUAWEI 0x19e5
#define AW_PCI_VENDOR_HYGON 0x1d94
#define AW_IDS_MAX 32

struct aw_identity {
	int vendor;	   /* enum aw_vendor */
	const char *model; /* static; as it reads in an alert */
	unsigned int chips;
};

/* Boards that an operator added. */
struct aw_ids {
	unsigned int count;
	struct aw_id {
		__u16 pci_vendor;
		__u16 pci_device;
		int vendor;
	} id[AW_IDS_MAX];
};

static inline const char *aw_vendor_name(int vendor)
{
	if (vendor == AW_VENDOR_ASCEND)
		return "ascend";
	return vendor == AW_VENDOR_HYGON ? "hygon" : "unknown";
}

static inline bool aw_is_310p(unsigned int vendor, unsigned int device)
{
	if (vendor == AW_PCI_VENDOR_HUAWEI)
		return device == 0xd500 || device == 0xd501;
	return device == 0xd500 && (vendor == 0x20c6 || vendor == 0x203f || vendor == 0x20e9);
}

static inline bool aw_is_dcu_driver(const char *driver)
{
	return driver &&
	       (!strcmp(driver, "hycu") || !strcmp(driver, "hydcu") || !strcmp(driver, "amdgpu"));
}

/* The id range is an envelope around the known ids: a driver upgrade can change a card's id. */
static inline bool aw_is_dcu(unsigned int vendor, unsigned int device, unsigned int pci_class,
			     const char *driver)
{
	bool computes = pci_class >> 8 == 0x0b40 || pci_class >> 16 == 0x03;

	return vendor == AW_PCI_VENDOR_HYGON &&
	       (aw_is_dcu_driver(driver) || (computes && device >= 0x5000 && device <= 0x6fff));
}

static inline const char *aw_dcu_model(unsigned int device)
{
	/* The first row that fits wins. */
	static const struct {
		__u16 first, last;
		const char *model;
	} models[] = {
		{ 0x54b7, 0x54b7, "Hygon Z100" },     { 0x55b7, 0x55b7, "Hygon Z100L" },
		{ 0x51b7, 0x59b7, "Hygon Z-series" }, { 0x62b7, 0x62b7, "Hygon K100" },
		{ 0x62c7, 0x62c7, "Hygon K100-LC" },  { 0x6210, 0x6213, "Hygon K100_AI" },
		{ 0x61a7, 0x61f7, "Hygon K500" },     { 0x6214, 0x6214, "Hygon K500" },
		{ 0x62a0, 0x62a0, "Hygon K500" },     { 0x62b0, 0x62b0, "Hygon K500" },
		{ 0x6310, 0x637a, "Hygon BW" },	      { 0x6423, 0x6423, "Hygon BW1500B" },
		{ 0x6430, 0x6430, "Hygon BW1100" },   { 0x6431, 0x6437, "Hygon BW" },
	};
	size_t i;

	for (i = 0; i < sizeof(models) / sizeof(models[0]); i++)
		if (device >= models[i].first && device <= models[i].last)
			return models[i].model;
	return "Hygon DCU";
}

/*
 * Whether the built-in table knows this function; ret is written only if so. pci_class has 24 bits,
 * as in sysfs, and driver is the bound driver's name or NULL.
 */
static inline bool aw_identify(unsigned int vendor, unsigned int device, unsigned int pci_class,
			       unsigned int subsystem_device, const char *driver,
			       struct aw_identity *ret)
{
	if (aw_is_310p(vendor, device)) {
		ret->vendor = AW_VENDOR_ASCEND;
		ret->model = "Ascend 310P";
		ret->chips = subsystem_device >> 4 == 0x11 ? 2 : 1;
		return true;
	}
	if (aw_is_dcu(vendor, device, pci_class, driver)) {
		ret->vendor = AW_VENDOR_HYGON;
		ret->model = aw_dcu_model(device);
		ret->chips = 1;
		return true;
	}
	return false;
}

/* The same for added boards. Ask aw_identify() first: it knows the product's name. */
static inline bool aw_ids_identify(const struct aw_ids *ids, unsigned int vendor,
				   unsigned int device, struct aw_identity *ret)
{
	unsigned int i;

	for (i = 0; i < ids->count; i++) {
		if (ids->id[i].pci_vendor != vendor || ids->id[i].pci_device != device)
			continue;
		ret->vendor = ids->id[i].vendor;
		ret->model = ret->vendor == AW_VENDOR_ASCEND ? "Ascend NPU" : "Hygon DCU";
		ret->chips = 1;
		return true;
	}
	return false;
}

static inline bool aw_scan_id(struct aw_scan *scan, struct aw_id *ret)
{
	__u64 vendor, device;

	/* ffff is what a dead device reads as. */
	if (!aw_scan_digits(scan, 16, 4, 4, &vendor) || vendor == 0xffff ||
	    !aw_scan_text(scan, ":") || !aw_scan_digits(scan, 16, 4, 4, &device))
		return false;
	ret->pci_vendor = (__u16)vendor;
	ret->pci_device = (__u16)device;
	if (aw_scan_text(scan, "=ascend"))
		ret->vendor = AW_VENDOR_ASCEND;
	else if (aw_scan_text(scan, "=hygon"))
		ret->vendor = AW_VENDOR_HYGON;
	else
		return false;
	return aw_scan_done(scan) || (aw_scan_text(scan, ",") && !aw_scan_done(scan));
}

/*
 * Parses "vvvv:dddd=ascend|hygon[,...]"; an empty text is an empty list. Returns 0, -EINVAL or
 * -E2BIG. On failure, ret->count is the number of good entries before the bad one.
 */
static inline int aw_ids_parse(const char *text, struct aw_ids *ret)
{
	struct aw_scan scan = aw_scan_start(text, strlen(text));

	for (ret->count = 0; !aw_scan_done(&scan); ret->count++) {
		if (ret->count == AW_IDS_MAX)
			return -E2BIG;
		if (!aw_scan_id(&scan, &ret->id[ret->count]))
			return -EINVAL;
	}
	return 0;
}

#endif
