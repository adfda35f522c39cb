// SPDX-License-Identifier: GPL-2.0-only
/* The table of claims: what it forgets when it is full, and for how long a claim stands. */
#include "base/clock.h"
#include "cdi/cdi.h"

#include "../asserts.h"

static struct cdi_claims claims;

static struct strbuf id_of(int number)
{
	struct strbuf id = { "" };

	STR_ADD(id.text, "container-%d", number);
	return id;
}

static void put(int number, enum aw_vendor vendor, bool ended)
{
	struct cdi_claim claim = { .vendor = vendor, .pid = getpid(), .ended = ended };

	STR_SET(claim.container, id_of(number).text);
	cdi_claims_put(&claims, &claim);
}

static const struct cdi_claim *find(int number)
{
	return cdi_claim_of(&claims, id_of(number).text, AW_VENDOR_ASCEND);
}

static void a_container_has_one_claim_for_each_vendor(UNUSED void **state)
{
	claims.count = 0;
	put(1, AW_VENDOR_ASCEND, false);
	put(1, AW_VENDOR_HYGON, false);
	put(1, AW_VENDOR_ASCEND, true);
	assert_int_equal(claims.count, 2);
	assert_false(cdi_claim_stands(find(1)));
	assert_true(cdi_claim_stands(cdi_claim_of(&claims, id_of(1).text, AW_VENDOR_HYGON)));
}

static void short_lived_containers_do_not_push_out_one_that_runs(UNUSED void **state)
{
	claims.count = 0;
	put(0, AW_VENDOR_ASCEND, false);
	for (int i = 1; i <= 2 * CDI_CLAIMS_MAX; i++)
		put(i, AW_VENDOR_ASCEND, true);
	assert_int_equal(claims.count, CDI_CLAIMS_MAX);
	assert_non_null(find(0));
	assert_null(find(CDI_CLAIMS_MAX + 1));
	assert_non_null(find(CDI_CLAIMS_MAX + 2));
}

static void a_container_that_is_never_created_gives_its_chip_back(UNUSED void **state)
{
	struct cdi_claim placed = { .since_ms = clock_monotonic_ms() - 30 * SECOND_MS };

	assert_true(cdi_claim_stands(&placed));
	placed.since_ms -= MINUTE_MS;
	assert_false(cdi_claim_stands(&placed));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_container_has_one_claim_for_each_vendor),
		cmocka_unit_test(short_lived_containers_do_not_push_out_one_that_runs),
		cmocka_unit_test(a_container_that_is_never_created_gives_its_chip_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
