// SPDX-License-Identifier: GPL-2.0-only
/* The parser as the daemon uses it, and what holds for every signature. */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>

#include "base/file.h"
#include "parse/parser.h"
#include "parse/signature.h"

#include <cmocka.h>

#define CARD BDF(0, 0x43, 0, 0)
#define PORT BDF(0, 0x40, 1, 1)
#define AT_PORT "pcieport 0000:40:01.1: "
#define AT_DCU "hycu 0000:43:00.0: hycu: "
#define AT_ASCEND "[ascend] [drv_soft_fault] [ERROR] [judge 318] <kworker/4:1H:90:90> "

static struct event seen[256];
static size_t seen_count;
static char log_text[64 * KIB];

static void collect(UNUSED void *data, const struct event *event)
{
	assert_true(seen_count < ARRAY_SIZE(seen));
	seen[seen_count++] = *event;
}

static struct parser *start(enum origin origin)
{
	struct parser *parser = parser_new(origin, collect, NULL);

	assert_non_null(parser);
	seen_count = 0;
	return parser;
}

static size_t finish(struct parser *parser)
{
	parser_flush(parser);
	assert_false(parser_is_waiting(parser));
	parser_free(parser);
	return seen_count;
}

static void feed_record(struct parser *parser, int priority, int ms, const char *text)
{
	char record[1024] = "";

	STR_ADD(record, "%d,1,%d000,-;%s\n", priority, ms, text);
	parser_feed(parser, record, strlen(record));
}

static size_t from_kernel(const char *text)
{
	struct parser *parser = start(ORIGIN_KERNEL_LOG);

	feed_record(parser, 3, 1500, text);
	return finish(parser);
}

static size_t read_in_pieces(enum origin origin, const char *text, size_t piece)
{
	struct parser *parser = start(origin);

	for (size_t left = strlen(text); left; left -= piece, text += piece) {
		piece = MIN(piece, left);
		parser_feed(parser, text, piece);
	}
	return finish(parser);
}

static void effects_are_what_the_core_acts_on(UNUSED void **state)
{
	static const struct {
		const char *text;
		enum event_kind kind;
		enum effect effect;
	} rows[] = {
		{ AT_PORT "pciehp: Slot(4): Link Down", EVENT_LINK_DOWN, EFFECT_SILENT },
		{ AT_PORT "pciehp: Slot(4): Link Down/Up ignored", EVENT_NOTE, EFFECT_NONE },
		{ AT_PORT "DPC: containment event, status:0x1f05 source:0x4300", EVENT_LINK_DOWN,
		  EFFECT_CONTAINED },
		{ AT_PORT "AER: device recovery failed", EVENT_NOTE, EFFECT_NONE },
		{ AT_DCU "HCU reset begin!", EVENT_DEVICE_RESET, EFFECT_RESET_BEGAN },
		{ AT_DCU "GPU reset(1) succeeded!", EVENT_DEVICE_RESET, EFFECT_RESET_DONE },
		{ AT_DCU "GPU reset(1) failed", EVENT_DEVICE_RESET, EFFECT_RESET_FAILED },
		{ AT_DCU "PCIe link lost", EVENT_CARD_LOST, EFFECT_SILENT },
		{ "hycu 0000:43:00.0: hycu:(serial:A1)XID:51, pasid:0", EVENT_CARD_LOST,
		  EFFECT_LOST },
		{ AT_DCU "XID: 777", EVENT_DEVICE_ERROR, EFFECT_NONE },
		{ AT_ASCEND "Heartbeat lost! (device_id=1; old_count=5; current_count=5;",
		  EVENT_CARD_LOST, EFFECT_CHIP_LOST },
		{ AT_ASCEND
		  "Heartbeat lost! (device=1; old_count=5; new_count=18446744073709551615;",
		  EVENT_CARD_LOST, EFFECT_LOST },
		{ AT_ASCEND "event_id=0x80e20207; device_id=1; assertion=0[resume];",
		  EVENT_OVERHEAT, EFFECT_ALL_CLEAR },
		{ "watchdog: BUG: soft lockup - CPU#2 stuck for 22s! [a:9]", EVENT_HOST_LOCKUP,
		  EFFECT_NONE },
		{ "DMAR: [DMA Read] Request device [43:00.0] fault addr 1000 [fault reason 06] x",
		  EVENT_IOMMU_FAULT, EFFECT_NONE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (from_kernel(rows[i].text) != 1 || seen[0].kind != rows[i].kind ||
		    seen[0].effect != rows[i].effect)
			fail_msg("misread: %s", rows[i].text);
		assert_int_equal(seen[0].time_ms, 1500);
		assert_int_equal(seen[0].origin, ORIGIN_KERNEL_LOG);
	}
}

static void user_space_cannot_speak_for_the_kernel(UNUSED void **state)
{
	struct parser *parser = start(ORIGIN_KERNEL_LOG);

	feed_record(parser, 11, 1, AT_DCU "PCIe link lost");
	feed_record(parser, 11, 1, "3,1,1,-;" AT_DCU "PCIe link lost");
	feed_record(parser, 11, 1, "x\\x0a3,1,1,-;" AT_DCU "PCIe link lost");
	assert_int_equal(finish(parser), 0);
}

static void a_process_name_cannot_forge_a_line(UNUSED void **state)
{
	static const char *const texts[] = {
		"hycu: XID:51 [77]: segfault at 0 ip 0 sp 0 error 4",
		"hycu: XID:160[77]: segfault at 0 ip 0 sp 0 error 4",
		"hycu: UMC insta[77]: segfault at 0 in UE 1",
		"PCIe link lost invoked oom-killer: gfp_mask=0x100cca",
		"a[7]: segfault at 0 ip 0 sp 0 error 4 in " AT_DCU "PCIe link lost",
		"a\\x0a" AT_DCU "PCIe link lost",
		AT_DCU "Process information: process PCIe link lost pid 5 thread XID:51 pid 5",
		"[ascend] [devmm] [ERROR] [f 1] <1> Load timeout:5,5> (dev_id=0) other",
		"igc 0000:43:00.0: PCIe link lost",
		"NPU out of memory. Tried to allocate 1 GiB",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		if (from_kernel(texts[i]))
			fail_msg("believed: %s", texts[i]);
}

static void an_aer_report_is_sent_with_its_status(UNUSED void **state)
{
	struct parser *parser = start(ORIGIN_KERNEL_LOG);

	feed_record(parser, 6, 1,
		    AT_PORT "AER: Uncorrected (Non-Fatal) error received: 0000:43:00.0");
	feed_record(parser, 3, 1,
		    "hycu 0000:43:00.0: PCIe Bus Error: severity=Uncorrected (Non-Fatal), type=x");
	assert_true(parser_is_waiting(parser));
	assert_int_equal(seen_count, 0);
	feed_record(parser, 3, 1,
		    "hycu 0000:43:00.0:   device [1d94:6210] error status/mask=00404000/00400000");
	assert_int_equal(seen_count, 1);
	assert_int_equal(finish(parser), 1);
	assert_int_equal(seen[0].device, CARD);
	assert_int_equal(seen[0].port, PORT);
	assert_int_equal(seen[0].severity, SEVERITY_NONFATAL);
	assert_int_equal(seen[0].aer_status, 0x4000);
}

static void a_storm_of_page_faults_is_counted_and_not_held_back(UNUSED void **state)
{
	struct parser *parser = start(ORIGIN_KERNEL_LOG);

	for (int ms = 0; ms < 1500; ms += 100) {
		feed_record(parser, 3, ms,
			    AT_DCU
			    "[gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:8 pasid:32770, "
			    "for process caf\\xc3\\xa9 pid 500 thread  pid 1 thread  pid 501)");
		feed_record(parser, 3, ms,
			    AT_DCU
			    "  in page starting at address 0x00007f0000001000 from client 27");
		feed_record(parser, 3, ms,
			    ms ? AT_DCU "VM_L2_PROTECTION_FAULT_STATUS:0x0"
			       : AT_DCU "VM_L2_PROTECTION_FAULT_STATUS:0x00840051");
	}
	assert_int_equal(seen_count, 1);
	assert_int_equal(finish(parser), 2);
	assert_int_equal(seen[0].count + seen[1].count, 15);
	assert_int_equal(seen[0].pid, 500);
	assert_string_equal(seen[0].comm, "café");
	assert_int_equal(seen[0].severity, SEVERITY_FATAL);
	assert_int_equal(seen[0].access, ACCESS_WRITE);
	assert_int_equal(seen[0].address, 0x7f0000001000);
}

static void a_record_can_name_its_device_in_a_field(UNUSED void **state)
{
	assert_int_equal(from_kernel("hycu: qcm fence wait loop timeout expired\n SUBSYSTEM=pci\n "
				     "DEVICE=+pci:0000:43:00.0"),
			 1);
	assert_int_equal(seen[0].device, CARD);
	assert_int_equal(seen[0].vendor, AW_VENDOR_HYGON);
}

static void a_lockup_is_in_a_driver_only_by_a_sure_frame(UNUSED void **state)
{
	struct parser *parser = start(ORIGIN_KERNEL_LOG);

	feed_record(parser, 3, 1, "INFO: task a:5 blocked for more than 120 seconds.");
	feed_record(parser, 3, 1, "Modules linked in: hycu(OE) drv_pcie_host(OE)");
	feed_record(parser, 3, 1, " ? kfd_ioctl+0x10/0x20 [hycu]");
	feed_record(parser, 3, 1, " nfs_wait+0x10/0x20 [nfs]");
	feed_record(parser, 3, 1, "INFO: task b:6 blocked for more than 120 seconds.");
	feed_record(parser, 3, 1, " devmm_release+0x10/0x20 [drv_devmm_host]");
	assert_int_equal(finish(parser), 2);
	assert_false(seen[0].in_driver);
	assert_true(seen[1].in_driver);
	assert_int_equal(seen[1].vendor, AW_VENDOR_ASCEND);
}

static void an_smmu_stream_id_is_only_a_guess(UNUSED void **state)
{
	struct parser *parser = start(ORIGIN_KERNEL_LOG);

	feed_record(parser, 6, 1, "arm-smmu-v3 smmu.3: event 0x10 received:");
	feed_record(parser, 6, 1, "arm-smmu-v3 smmu.3: \\x090x0000430000000010");
	feed_record(parser, 6, 1, "arm-smmu-v3 smmu.3: \\x090x0000020800000000");
	feed_record(parser, 6, 1, "arm-smmu-v3 smmu.3: \\x090x0000000000001000");
	assert_int_equal(finish(parser), 1);
	assert_true(seen[0].guess);
	assert_string_equal(seen[0].smmu, "smmu.3");
	assert_int_equal(seen[0].stream_id, 0x4300);
}

static void a_job_can_explain_but_has_no_effect(UNUSED void **state)
{
	assert_int_equal(read_in_pieces(ORIGIN_JOB,
					"[ 1.000000] " AT_DCU "PCIe link lost\n"
					"3,1,1,-;" AT_PORT "pciehp: Slot(4): Link Down\n"
					"Device[2] lost heartbeat.",
					SIZE_MAX),
			 1);
	assert_int_equal(seen[0].kind, EVENT_CARD_LOST);
	assert_int_equal(seen[0].chip, 2);
	assert_int_equal(seen[0].effect, EFFECT_NONE);
}

static void for_each_case(void (*check)(const char *path))
{
	glob_t cases;

	assert_int_equal(glob("tests/cases/*.log", 0, NULL, &cases), 0);
	for (size_t i = 0; i < cases.gl_pathc; i++) {
		assert_true(file_read(cases.gl_pathv[i], log_text, sizeof(log_text)) > 0);
		check(cases.gl_pathv[i]);
	}
	globfree(&cases);
}

static void check_pieces(const char *path)
{
	static struct event whole[ARRAY_SIZE(seen)];
	size_t count = read_in_pieces(ORIGIN_SAVED_LOG, log_text, SIZE_MAX);

	memcpy(whole, seen, sizeof(seen));
	assert_int_equal(read_in_pieces(ORIGIN_SAVED_LOG, log_text, 7), count);
	for (size_t i = 0; i < count; i++)
		if (!event_repeats(&whole[i], &seen[i]) || whole[i].line != seen[i].line)
			fail_msg("%s reads otherwise in pieces", path);
}

static void the_size_of_pieces_does_not_matter(UNUSED void **state)
{
	for_each_case(check_pieces);
}

static char names_seen[16 * KIB];

static void note_signatures(UNUSED const char *path)
{
	size_t count = read_in_pieces(ORIGIN_SAVED_LOG, log_text, SIZE_MAX);

	for (size_t i = 0; i < count; i++)
		if (!str_list_has(names_seen, seen[i].signature))
			STR_ADD(names_seen, "%s,", seen[i].signature);
}

static void each_signature_has_a_case(UNUSED void **state)
{
	/* These rows take the name of the code that they carry. */
	static const char carriers[] = "xid,sxid,ascend-event,ascend-health";
	char missing[1024] = "";

	for_each_case(note_signatures);
	for (const struct signature_table *const *table = signature_tables; *table; table++) {
		for (size_t i = 0; i < (*table)->count; i++) {
			const char *name = (*table)->rows[i].name;

			if (name && !str_list_has(names_seen, name) &&
			    !str_list_has(carriers, name))
				STR_ADD(missing, " %s", name);
		}
	}
	assert_string_equal(missing, "");
}

static void the_prefilter_finds_each_phrase_at_any_offset(UNUSED void **state)
{
	AUTO_FREE struct prefilter *filter = prefilter_new();
	unsigned int id = 0;

	assert_true(signatures_add_to(filter) > 0);
	for (const struct signature_table *const *table = signature_tables; *table; table++) {
		for (size_t i = 0; i < (*table)->count * 4; i++) {
			size_t length;
			const char *phrase = pattern_phrase((*table)->rows[i / 4].pattern, &length);
			struct hits hits = { { 0 } };
			char text[256] = "";

			STR_ADD(text, "%*s%.*s%s", (int)(i % 4), "", (int)length, phrase,
				length == 4 ? "1" : "");
			prefilter_scan(filter, text, strlen(text), &hits);
			if (!hits_has(&hits, id))
				fail_msg("missed: '%s'", text);
			id += i % 4 == 3;
		}
	}
	assert_false(prefilter_scan(filter, "an ordinary line of a log", 25, NULL));
}

static void patterns_keep_to_their_rules(UNUSED void **state)
{
	struct match match;

	assert_true(pattern_match("a: {value}*b {hex}$", "A:7 and b  0xfF", &match));
	assert_int_equal(match.values[0], 7);
	assert_int_equal(match.values[1], 255);
	assert_false(pattern_match("link down", "linkdown", NULL));
	assert_false(pattern_match("ue {count}", "ue 0", NULL));
	assert_false(pattern_match("pid {pid}", "pid 4294967297", NULL));
	assert_false(pattern_match("{value}", "18446744073709551616", NULL));
	assert_false(pattern_search("XID:", "SXID:", NULL));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(effects_are_what_the_core_acts_on),
		cmocka_unit_test(user_space_cannot_speak_for_the_kernel),
		cmocka_unit_test(a_process_name_cannot_forge_a_line),
		cmocka_unit_test(an_aer_report_is_sent_with_its_status),
		cmocka_unit_test(a_storm_of_page_faults_is_counted_and_not_held_back),
		cmocka_unit_test(a_record_can_name_its_device_in_a_field),
		cmocka_unit_test(a_lockup_is_in_a_driver_only_by_a_sure_frame),
		cmocka_unit_test(an_smmu_stream_id_is_only_a_guess),
		cmocka_unit_test(a_job_can_explain_but_has_no_effect),
		cmocka_unit_test(the_size_of_pieces_does_not_matter),
		cmocka_unit_test(each_signature_has_a_case),
		cmocka_unit_test(the_prefilter_finds_each_phrase_at_any_offset),
		cmocka_unit_test(patterns_keep_to_their_rules),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
