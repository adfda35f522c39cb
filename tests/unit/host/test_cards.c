// SPDX-License-Identifier: GPL-2.0-only
/* The card table and the ids= list, which the module and the daemon share. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include <accelward/cards.h>

#include "base/macro.h"

struct function {
	unsigned int vendor, device, pci_class, subsystem;
	const char *driver;
};

static bool identify(struct function f, struct aw_identity *ret)
{
	return aw_identify(f.vendor, f.device, f.pci_class, f.subsystem, f.driver, ret);
}

static void known_cards_get_their_vendor_model_and_chips(void **state)
{
	static const struct {
		struct function function;
		const char *vendor, *model;
		unsigned int chips;
	} rows[] = {
		{ { 0x19e5, 0xd500, 0x120000, 0x0100 }, "ascend", "Ascend 310P", 1 },
		{ { 0x19e5, 0xd500, 0x120000, 0x0110 }, "ascend", "Ascend 310P", 2 },
		{ { 0x19e5, 0xd501, 0x120000, 0x1110 }, "ascend", "Ascend 310P", 1 },
		{ { 0x20c6, 0xd500, 0x120000 }, "ascend", "Ascend 310P", 1 },
		{ { 0x1d94, 0x62b7, 0x0b4000 }, "hygon", "Hygon K100", 1 },
		{ { 0x1d94, 0x6210, 0x038000 }, "hygon", "Hygon K100_AI", 1 },
		{ { 0x1d94, 0x55b7, 0x030000 }, "hygon", "Hygon Z100L", 1 },
		{ { 0x1d94, 0x53b7, 0x0b4000 }, "hygon", "Hygon Z-series", 1 },
		{ { 0x1d94, 0x6fff, 0x0b4000 }, "hygon", "Hygon DCU", 1 },
		{ { 0x1d94, 0x7777, 0x120000, 0, "hycu" }, "hygon", "Hygon DCU", 1 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct aw_identity identity = { 0 };

		assert_true(identify(rows[i].function, &identity));
		assert_string_equal(aw_vendor_name(identity.vendor), rows[i].vendor);
		assert_string_equal(identity.model, rows[i].model);
		assert_int_equal(identity.chips, rows[i].chips);
	}
}

static void the_vendors_other_devices_are_not_cards(void **state)
{
	static const struct function others[] = {
		{ 0x19e5, 0xa222, 0x020000, 0, "hns3" }, /* a NIC */
		{ 0x19e5, 0xa120, 0x060400 },		 /* a root port */
		{ 0x19e5, 0xa250, 0x120000 },		 /* a compression engine */
		{ 0x1d94, 0x1453, 0x060400 },		 /* a root port */
		{ 0x1d94, 0x62b7, 0x060400 },		 /* a bridge in the DCUs' range */
		{ 0x1d94, 0x4fff, 0x0b4000 },		 /* just outside the range */
		{ 0x1d94, 0x7000, 0x0b4000, 0, "vfio-pci" },
		{ 0x1002, 0x66a1, 0x038000, 0, "amdgpu" }, /* AMD's own */
		{ 0x20c6, 0xd501, 0x120000 },
		{ 0xffff, 0xffff, 0xffffff, 0xffff },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		struct aw_identity identity = { 0 };

		assert_false(identify(others[i], &identity));
		assert_null(identity.model);
	}
}

static void added_boards_are_found_by_both_ids(void **state)
{
	struct aw_identity identity = { 0 };
	struct aw_ids ids = { 0 };

	(void)state;
	assert_int_equal(aw_ids_parse("19E5:d802=ascend,1d94:0001=hygon", &ids), 0);
	assert_true(aw_ids_identify(&ids, 0x19e5, 0xd802, &identity));
	assert_int_equal(identity.vendor, AW_VENDOR_ASCEND);
	assert_true(aw_ids_identify(&ids, 0x1d94, 0x0001, &identity));
	assert_int_equal(identity.vendor, AW_VENDOR_HYGON);
	assert_false(aw_ids_identify(&ids, 0x19e5, 0x0001, &identity));
	assert_int_equal(aw_ids_parse("", &ids), 0);
	assert_false(aw_ids_identify(&ids, 0x19e5, 0xd802, &identity));
}

static void a_bad_entry_is_refused_and_located(void **state)
{
	static const char *const bad[] = {
		"19e5:d802",
		"19e5:d802=",
		"19e5:d802=nvidia",
		"19e5:d802=ascendx",
		"19e5:d80=ascend",
		"19e5:d8020=ascend",
		"0x19e5:d802=hygon",
		"19e5 d802=hygon",
		"ffff:ffff=ascend",
		"19e5:d802=hygon,",
		",",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct aw_ids ids;
		char text[64];

		snprintf(text, sizeof(text), "1d94:0001=hygon,%s", bad[i]);
		assert_int_equal(aw_ids_parse(text, &ids), -EINVAL);
		assert_int_equal(ids.count, 1);
	}
}

static void the_list_has_a_limit(void **state)
{
	char text[(AW_IDS_MAX + 1) * 17];
	struct aw_ids ids;
	size_t used = 0;

	(void)state;
	for (unsigned int i = 0; i <= AW_IDS_MAX; i++) {
		used += (size_t)snprintf(text + used, sizeof(text) - used, "%s1d94:%04x=hygon",
					 i ? "," : "", i);
		assert_int_equal(aw_ids_parse(text, &ids), i < AW_IDS_MAX ? 0 : -E2BIG);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_cards_get_their_vendor_model_and_chips),
		cmocka_unit_test(the_vendors_other_devices_are_not_cards),
		cmocka_unit_test(added_boards_are_found_by_both_ids),
		cmocka_unit_test(a_bad_entry_is_refused_and_located),
		cmocka_unit_test(the_list_has_a_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
