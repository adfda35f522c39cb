// SPDX-License-Identifier: GPL-2.0-only
/* Prints what diagnose looks for: each signature's pattern, and then the other parsers' phrases. */
#include "logs/signatures/tables.h"
#include "logs/vmfault/dump.h"

static void print_words(const char *const *words)
{
	for (; *words; words++)
		puts(*words);
}

int main(void)
{
	for (const struct signature_table *const *table = signature_tables; *table; table++)
		for (size_t i = 0; i < (*table)->count; i++)
			puts((*table)->rows[i].pattern);
	print_words(iommu_wake_words);
	print_words(dump_wake_words);
	return 0;
}
