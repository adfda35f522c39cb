/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Reads the fault lines of VT-d, AMD-Vi and SMMUv3, as Linux 3.10 to 7.2 word them. The log is the
 * only place where all three report a fault. Call aw_iommu_parse(), at the end of this file.
 */
#ifndef ACCELWARD_IOMMU_LINE_H
#define ACCELWARD_IOMMU_LINE_H

#include "abi.h"
#include "scan.h"

#define AW_SMMU_NAME_MAX 48
#define AW_SMMU_SLOTS 8

enum aw_iommu_unit {
	AW_IOMMU_VTD = 1,
	AW_IOMMU_AMD,
	AW_IOMMU_SMMU
};

enum aw_iommu_result {
	AW_IOMMU_NOTHING,
	AW_IOMMU_FAULT,
	AW_IOMMU_SAME_FAULT /* the last SMMU fault again, now with its device: do not count it */
};

struct aw_iommu_fault {
	enum aw_iommu_unit unit;
	__u64 device;	  /* AW_NO_DEVICE where only smmu and stream_id name it */
	bool has_segment; /* if not, device is in domain 0 but may mean any domain */
	char smmu[AW_SMMU_NAME_MAX];
	__u32 stream_id;
	__u32 flags; /* AW_FLAG_READ or AW_FLAG_WRITE, and AW_FLAG_ADDRESS, where known */
	__u64 address;
	__u32 reason; /* VT-d's fault reason, or the event type of AMD-Vi or the SMMU */
};

/* What is carried from line to line. Zero it before the first. */
struct aw_iommu_parser {
	struct aw_smmu_event {
		char name[AW_SMMU_NAME_MAX];
		bool open;     /* its heading was seen, and words are being collected */
		bool reported; /* from its words; a decoded line may follow */
		unsigned int words;
		__u64 word[3];
	} smmu[AW_SMMU_SLOTS];
	unsigned int smmu_next;
	bool amd_open; /* a line ended after "Event logged [" */
};

struct aw_iommu_name {
	const char *name;
	__u32 code;
};

static inline bool aw_scan_name(struct aw_scan *scan, const struct aw_iommu_name *names, __u32 *ret)
{
	for (; names->name; names++) {
		if (aw_scan_text(scan, names->name)) {
			*ret = names->code;
			return true;
		}
	}
	return false;
}

/* A reason with 0x is hexadecimal; older kernels print it in decimal. */
static inline void aw_vtd_reason(struct aw_scan *scan, struct aw_iommu_fault *fault)
{
	__u64 reason;

	if (aw_scan_past(scan, "[fault reason ") &&
	    aw_scan_digits(scan, aw_scan_text(scan, "0x") ? 16 : 10, 1, 3, &reason))
		fault->reason = (__u32)reason;
}

static inline bool aw_vtd_parse(struct aw_scan scan, struct aw_iommu_fault *fault)
{
	if (aw_scan_text(&scan, "DMA Read"))
		fault->flags = AW_FLAG_READ;
	else if (aw_scan_text(&scan, "DMA Write"))
		fault->flags = AW_FLAG_WRITE;
	else if (!aw_scan_text(&scan, "INTR-REMAP"))
		return false;
	if (!aw_scan_past(&scan, "] Request device [") ||
	    !aw_scan_device(&scan, &fault->device, &fault->has_segment) ||
	    !aw_scan_text(&scan, "]"))
		return false;
	if (aw_scan_past(&scan, " fault addr ") && aw_scan_hex(&scan, &fault->address))
		fault->flags |= AW_FLAG_ADDRESS;
	aw_vtd_reason(&scan, fault);
	fault->unit = AW_IOMMU_VTD;
	return true;
}

#define AW_AMD_PAGE_FAULT 2
#define AW_AMD_FLAG_INTERRUPT 0x008
#define AW_AMD_FLAG_WRITE 0x020

/* What follows "Event logged [". fault->device is the prefix's, if there was one. */
static inline bool aw_amd_event(struct aw_scan scan, struct aw_iommu_fault *fault)
{
	static const struct aw_iommu_name events[] = {
		{ "ILLEGAL_DEV_TABLE_ENTRY ", 1 }, { "IO_PAGE_FAULT ", AW_AMD_PAGE_FAULT },
		{ "DEV_TAB_HARDWARE_ERROR ", 3 },  { "PAGE_TAB_HARDWARE_ERROR ", 4 },
		{ "IOTLB_INV_TIMEOUT ", 7 },	   { "INVALID_DEVICE_REQUEST ", 8 },
		{ "INVALID_PPR_REQUEST ", 9 },	   { NULL, 0 },
	};
	__u64 flags;

	if (!aw_scan_name(&scan, events, &fault->reason))
		return false;
	/* Only a page fault's prefix names the device. The others name the IOMMU. */
	if (aw_scan_text(&scan, "device=")) {
		if (!aw_scan_device(&scan, &fault->device, &fault->has_segment))
			return false;
	} else if (fault->reason != AW_AMD_PAGE_FAULT || fault->device == AW_NO_DEVICE) {
		return false;
	}
	if (aw_scan_past(&scan, "address=") && aw_scan_hex(&scan, &fault->address))
		fault->flags |= AW_FLAG_ADDRESS;
	if (fault->reason == AW_AMD_PAGE_FAULT && aw_scan_past(&scan, "flags=") &&
	    aw_scan_hex(&scan, &flags) && !(flags & AW_AMD_FLAG_INTERRUPT))
		fault->flags |= flags & AW_AMD_FLAG_WRITE ? AW_FLAG_WRITE : AW_FLAG_READ;
	fault->unit = AW_IOMMU_AMD;
	return true;
}

static inline bool aw_amd_parse(struct aw_iommu_parser *parser, struct aw_scan scan,
				struct aw_iommu_fault *fault)
{
	if (aw_scan_device_prefix(&scan, &fault->device))
		fault->has_segment = true;
	else if (aw_scan_text(&scan, "iommu ivhd"))
		aw_scan_past(&scan, ": ");
	aw_scan_text(&scan, "AMD-Vi: ");
	if (aw_scan_text(&scan, "Event logged [")) {
		aw_scan_blanks(&scan);
		parser->amd_open = aw_scan_done(&scan);
		return aw_amd_event(scan, fault);
	}
	if (!parser->amd_open || !aw_amd_event(scan, fault))
		return false;
	parser->amd_open = false;
	return true;
}

/* The events of several SMMUs interleave. The oldest slot is reused. */
static inline struct aw_smmu_event *aw_smmu_slot(struct aw_iommu_parser *parser, const char *name)
{
	struct aw_smmu_event *event;
	unsigned int i;

	for (i = 0; i < AW_SMMU_SLOTS; i++)
		if (!strcmp(parser->smmu[i].name, name))
			return &parser->smmu[i];
	event = &parser->smmu[parser->smmu_next++ % AW_SMMU_SLOTS];
	memset(event, 0, sizeof(*event));
	memcpy(event->name, name, sizeof(event->name));
	return event;
}

static inline void aw_smmu_decode(const struct aw_smmu_event *event, struct aw_iommu_fault *fault)
{
	fault->reason = event->word[0] & 0xff;
	fault->stream_id = (__u32)(event->word[0] >> 32);
	/* Only the translation events have an address and a direction. */
	if (fault->reason < 0x10 || fault->reason > 0x13)
		return;
	fault->address = event->word[2];
	fault->flags = AW_FLAG_ADDRESS | (event->word[1] >> 35 & 1 ? AW_FLAG_READ : AW_FLAG_WRITE);
}

/* What follows "event: " in the decoded line that newer kernels add to the words. */
static inline enum aw_iommu_result aw_smmu_summary(struct aw_smmu_event *event, struct aw_scan scan,
						   struct aw_iommu_fault *fault)
{
	static const struct aw_iommu_name events[] = {
		{ "C_BAD_STREAMID ", 0x02 },
		{ "C_BAD_STE ", 0x04 },
		{ "F_STREAM_DISABLED ", 0x06 },
		{ "C_BAD_CD ", 0x0a },
		{ "F_TRANSLATION ", 0x10 },
		{ "F_ADDR_SIZE ", 0x11 },
		{ "F_ACCESS ", 0x12 },
		{ "F_PERMISSION ", 0x13 },
		{ NULL, 0 },
	};
	bool reported = event->reported;
	__u64 stream_id;

	event->reported = false;
	aw_scan_name(&scan, events, &fault->reason);
	if (!aw_scan_past(&scan, "client: "))
		return AW_IOMMU_NOTHING;
	aw_scan_device(&scan, &fault->device, &fault->has_segment);
	if (!aw_scan_past(&scan, " sid: ") || !aw_scan_hex(&scan, &stream_id))
		return AW_IOMMU_NOTHING;
	if (reported && stream_id == event->word[0] >> 32) {
		aw_smmu_decode(event, fault);
		return AW_IOMMU_SAME_FAULT;
	}
	fault->stream_id = (__u32)stream_id;
	if (aw_scan_past(&scan, " iova: ") && aw_scan_hex(&scan, &fault->address))
		fault->flags = AW_FLAG_ADDRESS;
	return AW_IOMMU_FAULT;
}

static inline enum aw_iommu_result aw_smmu_parse(struct aw_iommu_parser *parser,
						 struct aw_scan scan, struct aw_iommu_fault *fault)
{
	struct aw_smmu_event *event;
	struct aw_scan name;
	__u64 word;

	if (!aw_scan_word(&scan, &name) || name.end[-1] != ':' || name.end - name.at < 2 ||
	    name.end - name.at > AW_SMMU_NAME_MAX)
		return AW_IOMMU_NOTHING;
	memcpy(fault->smmu, name.at, (size_t)(name.end - name.at) - 1);
	fault->unit = AW_IOMMU_SMMU;
	event = aw_smmu_slot(parser, fault->smmu);
	aw_scan_blanks(&scan);
	if (aw_scan_text(&scan, "event: "))
		return aw_smmu_summary(event, scan, fault);
	if (aw_scan_text(&scan, "event 0x")) {
		event->open = aw_scan_hex(&scan, &word) && aw_scan_text(&scan, " received:");
		event->reported = false;
		event->words = 0;
		return AW_IOMMU_NOTHING;
	}
	/* The words of a command error look the same, but have no such heading. */
	if (!event->open || !aw_scan_text(&scan, "0x") || !aw_scan_digits(&scan, 16, 16, 16, &word))
		return AW_IOMMU_NOTHING;
	event->word[event->words++] = word;
	/* The fourth word adds nothing, and a pasted log may lack it. */
	if (event->words < 3)
		return AW_IOMMU_NOTHING;
	event->open = false;
	event->reported = true;
	aw_smmu_decode(event, fault);
	return AW_IOMMU_FAULT;
}

/*
 * Takes the text of one kernel line, without its priority or timestamp. A pattern must start the
 * text, because other lines quote names that a process chose. fault means something unless the
 * result is AW_IOMMU_NOTHING.
 */
static inline enum aw_iommu_result aw_iommu_parse(struct aw_iommu_parser *parser, const char *text,
						  size_t length, struct aw_iommu_fault *fault)
{
	struct aw_scan scan = aw_scan_start(text, length);

	memset(fault, 0, sizeof(*fault));
	fault->device = AW_NO_DEVICE;
	if (aw_scan_text(&scan, "arm-smmu-v3 "))
		return aw_smmu_parse(parser, scan, fault);
	if (aw_scan_text(&scan, "DMAR: ["))
		return aw_vtd_parse(scan, fault) ? AW_IOMMU_FAULT : AW_IOMMU_NOTHING;
	return aw_amd_parse(parser, scan, fault) ? AW_IOMMU_FAULT : AW_IOMMU_NOTHING;
}

#endif
