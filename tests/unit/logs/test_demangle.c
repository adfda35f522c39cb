// SPDX-License-Identifier: GPL-2.0-only
/* The symbols are clang's, for the signatures that the expected texts show. */
#include <setjmp.h>
#include <stdarg.h>

#include "base/str.h"
#include "logs/vmfault/demangle.h"

#include <cmocka.h>

static struct kernel_prototype prototype;

/* "name(type:size, ...)", with "?" at the end if the parameters were not read whole. */
static void check(const char *symbol, const char *expected)
{
	char text[2048] = "";

	demangle(symbol, &prototype);
	STR_ADD(text, "%s(", prototype.name);
	for (size_t i = 0; i < prototype.count; i++)
		STR_ADD(text, "%s%s:%u", i ? ", " : "", prototype.parameters[i].text,
			prototype.parameters[i].size);
	STR_ADD(text, ")%s", prototype.whole ? "" : "?");
	assert_string_equal(text, expected);
}

static void plain_functions(UNUSED void **state)
{
	check("_Z4idlev", "idle()");
	check("_ZL2stcdsPv", "st(char:1, double:8, short:2, void*:8)");
	check("_Z14splitRearrangeiiPjS_.kd",
	      "splitRearrange(int:4, int:4, unsigned int*:8, unsigned int*:8)");
	check("_ZN1a1bB5cxx11EPU3AS1Kf", "a::b(float const*:8)");
}

static void back_references_resolve_to_whole_types(UNUSED void **state)
{
	check("_ZN4vllm15rms_norm_kernelIN3c104HalfEEEvPT_PKS3_S6_fii",
	      "vllm::rms_norm_kernel(c10::Half*:8, c10::Half const*:8, c10::Half const*:8, "
	      "float:4, int:4, int:4)");
	assert_int_equal(prototype.parameters[2].element_size, 2);
	check("_ZN2at6native12_GLOBAL__N_111indexSelectIflEEvPT_PT0_l",
	      "at::native::(anonymous namespace)::indexSelect(float*:8, long*:8, long:8)");
}

static void integer_template_arguments_are_kept(UNUSED void **state)
{
	demangle("_ZN4vllm25paged_attention_v1_kernelItLi128ELi16ELi64EEEvPT_", &prototype);
	assert_int_equal(prototype.constant_count, 3);
	assert_int_equal(prototype.constants[0], 128);
	assert_int_equal(prototype.constants[1], 16);
	check("_ZN4vllm1kIthLNS_18Fp8KVCacheDataTypeE0ELb1EEEvPKT_PT0_",
	      "vllm::k(unsigned short const*:8, unsigned char*:8)");
	assert_int_equal(prototype.constant_count, 0);
}

static void expressions_and_lambdas_are_counted_exactly(UNUSED void **state)
{
	check("_ZN4vllm25fused_add_rms_norm_kernelIN3c108BFloat16ELi0EEENSt9enable_ifIXooeqT0_"
	      "Li0Entsr12_"
	      "typeConvertIT_EE6existsEvE4typeEPS4_S7_PKS4_fii",
	      "vllm::fused_add_rms_norm_kernel(c10::BFloat16*:8, c10::BFloat16*:8, c10::BFloat16 "
	      "const*:8, "
	      "float:4, int:4, int:4)");
	check("_ZN4vllm18act_and_mul_kernelIN3c104HalfEXadL_ZNS_11silu_kernelIS2_EET_RKS4_"
	      "EELb1EEEvPS4_PS5_i",
	      "vllm::act_and_mul_kernel(c10::Half*:8, c10::Half const*:8, int:4)");
	check("_ZN2at6native29vectorized_elementwise_kernelILi4EZNS0_3addEiEUlffE_NS0_"
	      "5ArrayIPcLi3EEEEEviT0_T1_",
	      "at::native::vectorized_elementwise_kernel(int:4, {lambda}:0, at::native::Array:0)");
}

static void a_damaged_symbol_keeps_its_plain_parts(UNUSED void **state)
{
	check("_ZN4vllm15rms_norm_kernelIN3c104Ha", "vllm::rms_norm_kernel()?");
	check("_ZN4vllm15rms_no", "vllm::rms_no()?");
	check("ZN4vllm1kEi", "vllm::k(int:4)");
	check("_Z1kiS9_", "k(int:4)?");
	check("_Z", "_Z()?");
}

static void other_names_stay_as_they_are(UNUSED void **state)
{
	check("triton_poi_fused_5", "triton_poi_fused_5()?");
	check("Cijk_Alik_Bljk_HHS_BH.kd", "Cijk_Alik_Bljk_HHS_BH()?");
	check("Zero_fill", "Zero_fill()?");
	check("void a::(anonymous namespace)::b<c<int>, 4>(int*)",
	      "a::(anonymous namespace)::b()?");
}

static void deep_nesting_ends_the_reading(UNUSED void **state)
{
	static char symbol[200000] = "_Z1ki";

	for (const char *letter = "PKZNAF"; *letter; letter++) {
		memset(symbol + 5, *letter, sizeof(symbol) - 6);
		check(symbol, "k(int:4)?");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(plain_functions),
		cmocka_unit_test(back_references_resolve_to_whole_types),
		cmocka_unit_test(integer_template_arguments_are_kept),
		cmocka_unit_test(expressions_and_lambdas_are_counted_exactly),
		cmocka_unit_test(a_damaged_symbol_keeps_its_plain_parts),
		cmocka_unit_test(other_names_stay_as_they_are),
		cmocka_unit_test(deep_nesting_ends_the_reading),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
