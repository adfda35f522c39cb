// SPDX-License-Identifier: GPL-2.0-only
/* The IOMMU line parser, which also runs in the kernel: it must never read past its text. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include <accelward/iommu_line.h>

#include "base/macro.h"

#define READ_AT (AW_FLAG_READ | AW_FLAG_ADDRESS)
#define WRITE_AT (AW_FLAG_WRITE | AW_FLAG_ADDRESS)
#define SMMU0 "arm-smmu-v3 arm-smmu-v3.0.auto: "
#define SMMU1 "arm-smmu-v3 arm-smmu-v3.1.auto: "

static const struct row {
	const char *line;
	__u64 device;
	bool has_segment;
	__u32 flags;
	__u64 address;
	__u32 reason;
} rows[] = {
	{ "DMAR: [DMA Read] Request device [3b:00.0] fault addr dead0000 [fault reason 12] x",
	  0x3b00, false, READ_AT, 0xdead0000, 12 },
	{ "DMAR: [DMA Write] Request device [3b:1f.7] PASID ffffffff fault addr 0 [fault reason "
	  "05] x",
	  0x3bff, false, WRITE_AT, 0, 5 },
	{ "DMAR: [DMA Read NO_PASID] Request device [01:00.0] fault addr 0xffe000 [fault reason "
	  "0x12] x",
	  0x100, false, READ_AT, 0xffe000, 0x12 },
	{ "DMAR: [DMA Read NO_PASID] Request device [0x01:0x00.1] fault addr 0x1000 [fault reason "
	  "0x06]",
	  0x101, false, READ_AT, 0x1000, 6 },
	{ "DMAR: [DMA Write PASID 0x7] Request device [0002:01:00.0] fault addr 0x10 [fault reason "
	  "0x71]",
	  0x20100, true, WRITE_AT, 0x10, 0x71 },
	{ "DMAR: [INTR-REMAP] Request device [01:00.0] fault index 1a [fault reason 34] x", 0x100,
	  false, 0, 0, 34 },
	{ "AMD-Vi: Event logged [IO_PAGE_FAULT device=43:00.0 domain=0x000d "
	  "address=0x00000000fff00000 flags=0x0020]",
	  0x4300, false, WRITE_AT, 0xfff00000, 2 },
	{ "hydcu 0001:43:00.0: Event logged [IO_PAGE_FAULT domain=0x000d "
	  "address=0x0000000000002000 flags=0x0000]",
	  0x14300, true, READ_AT, 0x2000, 2 },
	{ "hycu 0000:43:00.0: AMD-Vi: Event logged [IO_PAGE_FAULT domain=0x000d address=0xfdf8 "
	  "flags=0x0008]",
	  0x4300, true, AW_FLAG_ADDRESS, 0xfdf8, 2 },
	{ "pci 0000:40:00.2: AMD-Vi: Event logged [IOTLB_INV_TIMEOUT device=0000:43:00.0 "
	  "address=0x10]",
	  0x4300, true, AW_FLAG_ADDRESS, 0x10, 7 },
	{ "iommu ivhd2: AMD-Vi: Event logged [INVALID_DEVICE_REQUEST device=43:00.0 address=0x10 "
	  "flags=0x0a00]",
	  0x4300, false, AW_FLAG_ADDRESS, 0x10, 8 },
	{ SMMU0
	  "event: F_PERMISSION client: 0000:81:00.0 sid: 0x8100 ssid: 0x0 iova: 0x4000 ipa: 0x0",
	  0x8100, true, AW_FLAG_ADDRESS, 0x4000, 0x13 },
};

/* The copy has no NUL and no slack, so the sanitizer sees any read beyond it. */
static enum aw_iommu_result feed_part(struct aw_iommu_parser *parser, const char *line,
				      size_t length, struct aw_iommu_fault *fault)
{
	char *copy = malloc(length ?: 1);
	enum aw_iommu_result result;

	if (!copy)
		abort();
	memcpy(copy, line, length);
	result = aw_iommu_parse(parser, copy, length, fault);
	free(copy);
	return result;
}

static enum aw_iommu_result feed(struct aw_iommu_parser *parser, const char *line,
				 struct aw_iommu_fault *fault)
{
	return feed_part(parser, line, strlen(line), fault);
}

static void feed_quiet(struct aw_iommu_parser *parser, const char *line)
{
	struct aw_iommu_fault fault;

	assert_int_equal(feed(parser, line, &fault), AW_IOMMU_NOTHING);
}

static void every_kernels_wording_is_read(void **state)
{
	(void)state;
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		struct aw_iommu_parser parser = { 0 };
		struct aw_iommu_fault fault;

		assert_int_equal(feed(&parser, row->line, &fault), AW_IOMMU_FAULT);
		assert_int_equal(fault.device, row->device);
		assert_int_equal(fault.has_segment, row->has_segment);
		assert_int_equal(fault.flags, row->flags);
		assert_int_equal(fault.address, row->address);
		assert_int_equal(fault.reason, row->reason);
	}
}

static void a_cut_line_never_names_another_device(void **state)
{
	(void)state;
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		for (size_t length = 0; row->line[length]; length++) {
			struct aw_iommu_parser parser = { 0 };
			struct aw_iommu_fault fault;

			if (feed_part(&parser, row->line, length, &fault) != AW_IOMMU_NOTHING)
				assert_int_equal(fault.device, row->device);
		}
	}
}

static void quoted_lines_and_lines_without_a_device_are_nothing(void **state)
{
	struct aw_iommu_parser parser = { 0 };
	char quoted[256];

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		snprintf(quoted, sizeof(quoted), "traps: %s", rows[i].line);
		feed_quiet(&parser, quoted);
	}
	feed_quiet(&parser, "DMAR: DRHD: handling fault status reg 2");
	feed_quiet(&parser, "DMAR: [DMA Read] Request device [01:20.0] fault addr 0");
	feed_quiet(&parser, "AMD-Vi: Completion-Wait loop timed out");
	feed_quiet(&parser,
		   "pci 0000:40:00.2: AMD-Vi: Event logged [IOTLB_INV_TIMEOUT address=0x10]");
	feed_quiet(&parser, SMMU0 "EVTQ overflow detected -- events lost");
}

static void an_amd_line_in_two_pieces_is_one_fault(void **state)
{
	static const char rest[] =
		"IO_PAGE_FAULT device=43:00.0 domain=0x0001 address=0x20 flags=0x0]";
	struct aw_iommu_parser parser = { 0 };
	struct aw_iommu_fault fault;

	(void)state;
	feed_quiet(&parser, rest);
	feed_quiet(&parser, "AMD-Vi: Event logged [");
	assert_int_equal(feed(&parser, rest, &fault), AW_IOMMU_FAULT);
	assert_int_equal(fault.device, 0x4300);
	feed_quiet(&parser, rest);
}

static void the_words_of_two_smmus_may_interleave(void **state)
{
	struct aw_iommu_parser parser = { 0 };
	struct aw_iommu_fault fault;

	(void)state;
	feed_quiet(&parser, SMMU0 "event 0x10 received:");
	feed_quiet(&parser, SMMU1 "event 0x02 received:");
	feed_quiet(&parser, SMMU0 "\t0x0000810000000010");
	feed_quiet(&parser, SMMU1 "\\x090x0000010000000002");
	feed_quiet(&parser, "eth0: link up");
	feed_quiet(&parser, SMMU1 "#0110x0000000000000000");
	feed_quiet(&parser, SMMU0 "\t0x0000000800000000");

	assert_int_equal(feed(&parser, SMMU0 "\t0x00000000dead0000", &fault), AW_IOMMU_FAULT);
	assert_string_equal(fault.smmu, "arm-smmu-v3.0.auto");
	assert_int_equal(fault.device, AW_NO_DEVICE);
	assert_int_equal(fault.stream_id, 0x8100);
	assert_int_equal(fault.flags, READ_AT);
	assert_int_equal(fault.address, 0xdead0000);

	assert_int_equal(feed(&parser, SMMU1 "\t0x0000000000001234", &fault), AW_IOMMU_FAULT);
	assert_int_equal(fault.stream_id, 0x100);
	assert_int_equal(fault.flags, 0);

	feed_quiet(&parser, SMMU0 "\t0x0000000000000000");
	assert_int_equal(feed(&parser, rows[ARRAY_SIZE(rows) - 1].line, &fault),
			 AW_IOMMU_SAME_FAULT);
	assert_int_equal(fault.device, 0x8100);
}

static void smmu_words_without_their_heading_are_nothing(void **state)
{
	struct aw_iommu_parser parser = { 0 };

	(void)state;
	feed_quiet(&parser, SMMU0 "skipping command in error state:");
	for (int i = 0; i < 8; i++)
		feed_quiet(&parser, SMMU0 "\t0x0000810000000010");
	feed_quiet(&parser,
		   "arm-smmu-v3 a-name-that-is-far-longer-than-any-that-firmware-would-give: "
		   "event: F_ACCESS client: 0000:81:00.0 sid: 0x8100");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kernels_wording_is_read),
		cmocka_unit_test(a_cut_line_never_names_another_device),
		cmocka_unit_test(quoted_lines_and_lines_without_a_device_are_nothing),
		cmocka_unit_test(an_amd_line_in_two_pieces_is_one_fault),
		cmocka_unit_test(the_words_of_two_smmus_may_interleave),
		cmocka_unit_test(smmu_words_without_their_heading_are_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
