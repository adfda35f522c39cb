// SPDX-License-Identifier: GPL-2.0-only
/* Ties the fault lines of VT-d, AMD-Vi and SMMUv3 to cards. */
#include <accelward/iommu_line.h>

#include "accelward.h"

#define WITHIN_SEGMENT 0xffff

/* Under aw_hardware. */
static struct aw_iommu_parser parser;

static bool has_stream(const struct aw_streams *streams, const struct aw_iommu_fault *fault)
{
	unsigned int i;

	for (i = 0; i < streams->count; i++)
		if (streams->id[i] == fault->stream_id)
			return !strcmp(streams->smmu, fault->smmu);
	return false;
}

static bool fits(u64 device, const struct aw_streams *streams, const struct aw_iommu_fault *fault)
{
	if (fault->device == AW_NO_DEVICE)
		return has_stream(streams, fault);
	return fault->device == (fault->has_segment ? device : device & WITHIN_SEGMENT);
}

/* The function of the card that the fault fits, or AW_NO_DEVICE. */
static u64 requester(const struct aw_card *card, const struct aw_iommu_fault *fault)
{
	const struct aw_function *function;

	if (card->pdev && fits(card->device, &card->streams, fault))
		return card->device;
	list_for_each_entry(function, &card->functions, link)
		if (fits(function->device, &function->streams, fault))
			return function->device;
	return AW_NO_DEVICE;
}

/* Whether another segment has a device at the same bus, slot and function. */
static bool has_namesake(u64 device)
{
	struct pci_dev *pdev = NULL;
	bool found = false;

	for_each_pci_dev(pdev) {
		u64 difference = aw_device_of(pdev) ^ device;

		found |= difference && !(difference & WITHIN_SEGMENT);
	}
	return found;
}

static void report(struct aw_card *card, u64 device, const struct aw_iommu_fault *fault)
{
	struct aw_record record = {
		.type = AW_RECORD_IOMMU,
		.flags = fault->flags,
		.address = fault->address,
		.status = fault->reason,
	};

	if (fault->device != AW_NO_DEVICE && !fault->has_segment && has_namesake(device))
		record.flags |= AW_FLAG_GUESS;
	raw_spin_lock_irq(&aw_lock);
	aw_card_record(card, &record);
	if (!(record.flags & AW_FLAG_GUESS)) {
		card->iommu_faults++;
		aw_doubt_heard(card);
		aw_judge_burst(card, &card->iommu_bursts, AW_CAUSE_IOMMU_BURSTS, aw_now_ms());
	}
	raw_spin_unlock_irq(&aw_lock);
}

void aw_iommu_line(struct aw_scan text)
{
	struct aw_iommu_fault fault;
	struct aw_card *card;
	unsigned int i;

	if (aw_iommu_parse(&parser, text.at, text.end - text.at, &fault) != AW_IOMMU_FAULT)
		return;
	aw_for_each_card(card, i) {
		u64 device = requester(card, &fault);

		if (device != AW_NO_DEVICE)
			report(card, device, &fault);
	}
}
