// SPDX-License-Identifier: GPL-2.0-only
#include "../asserts.h"

#include "base/json.h"
#include "base/str.h"

static const char *chinese(const char *text)
{
	static char room[1024];

	return message_word(room, sizeof(room), text, LANGUAGE_ZH_CN);
}

static void test_messages_join_and_nest(UNUSED void **state)
{
	char text[256] = "";

	STR_ADD(text, _("line %llu: %s") " 100%% %d", 7ULL, format_duration(40000).text, 3);
	STR_ADD(text, _(" Next: accelwardctl explain %llu"), 12ULL);
	assert_says(text, "line 7: 40 s 100% 3 Next: accelwardctl explain 12");
	assert_string_equal(chinese(text), "第 7 行：40 秒 100% 3下一步：accelwardctl explain 12");
}

static void test_no_space_is_added_after_a_wide_bracket(UNUSED void **state)
{
	char text[64] = "";

	STR_ADD(text, _("%s %s") "|" _("%s %s"), "卡（1）", "（x） y", "卡 1", "z");
	assert_string_equal(chinese(text), "卡（1）（x） y|卡 1 z");
}

static void test_a_capital_does_not_hide_the_translation(UNUSED void **state)
{
	char text[64] = "";

	STR_ADD(text, _("line %llu: %s"), 7ULL, "x");
	assert_says(message_capitalise(text), "Line 7: x");
	assert_string_equal(chinese(text), "第 7 行：x");
}

static void test_foreign_text_is_never_a_message(UNUSED void **state)
{
	char foreign[] = VALUE_CLOSE MESSAGE_OPEN "." MESSAGE_CLOSE " 5 s %s %n", text[64] = "";

	STR_ADD(text, _("line %llu: %s"), 1ULL, str_clean(foreign));
	assert_string_equal(chinese(text), "第 1 行：??.? 5 s %s %n");
}

static void test_a_message_that_was_cut_keeps_its_english(UNUSED void **state)
{
	char whole[64] = "", cut[64];

	STR_ADD(whole, _("line %llu: %s"), 7ULL, "abc");
	for (size_t size = 1; size <= strlen(whole); size++) {
		str_copy(cut, size, whole);
		assert_string_equal(chinese(cut), english(cut));
	}
}

static void test_wording_cuts_between_characters(UNUSED void **state)
{
	static const char *const wanted[] = { "",     "5",    "5 ",   "5 ",    "5 ",
					      "5 分", "5 分", "5 分", "5 分钟" };
	char room[16];

	for (size_t i = 0; i < ARRAY_SIZE(wanted); i++)
		assert_string_equal(message_word(room, i + 1, format_duration(5 * MINUTE_MS).text,
						 LANGUAGE_ZH_CN),
				    wanted[i]);
}

static void test_a_phrase_is_removed_across_marks(UNUSED void **state)
{
	char text[64] = "";

	STR_ADD(text, "%s" _(" (%s)") _("."), format_duration(0).text, "secret");
	message_remove(text, " (secret)");
	assert_says(text, "0 ms.");
	assert_string_equal(chinese(text), "0 毫秒。");
}

static json_t *sample(void)
{
	return json_pack("{sss[sss]s[{ss}]}", "kind", "aer", "advice", "plain",
			 format_duration(5000).text, "last", "events", "meaning",
			 format_duration(0).text);
}

static void test_stored_json_is_english_and_reads_in_either_language(UNUSED void **state)
{
	AUTO_JSON json_t *value = sample();
	AUTO_FREE char *stored = json_dump_stored(value, JSON_STORED);
	AUTO_FREE char *shown = json_dump_worded(value, JSON_STORED, LANGUAGE_EN);
	AUTO_JSON json_t *loaded = json_restore_messages(json_loads(stored, 0, NULL));
	AUTO_FREE char *worded = json_dump_worded(loaded, JSON_STORED, LANGUAGE_ZH_CN);

	assert_string_equal(stored, "{\"kind\":\"aer\",\"advice\":[\"plain\",\"5 "
				    "s\",\"last\"],\"events\":[{\"meaning\":\"0 "
				    "ms\",\"messages\":{\"meaning\":\"({1}3)\"}}],\"messages\":{"
				    "\"advice\":[\"\",\"({1}2)\"]}}");
	assert_string_equal(shown, "{\"kind\":\"aer\",\"advice\":[\"plain\",\"5 "
				   "s\",\"last\"],\"events\":[{\"meaning\":\"0 ms\"}]}");
	assert_string_equal(worded, "{\"kind\":\"aer\",\"advice\":[\"plain\",\"5 "
				    "秒\",\"last\"],\"events\":[{\"meaning\":\"0 毫秒\"}]}");
	assert_true(json_equal(loaded, value));
}

static void test_a_layout_that_does_not_fit_is_ignored(UNUSED void **state)
{
	static const char *const layouts[] = { "({1}1)", "({1}3)", "(0)",
					       "(-1)",	 "(x)",	   "99999999999999999999" };

	for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
		AUTO_JSON json_t *value = json_restore_messages(
			json_pack("{sss{ss}}", "a", "5 s", "messages", "a", layouts[i]));

		assert_string_equal(json_text(value, "a"), "5 s");
	}
}

static void test_the_first_variable_that_is_set_chooses_the_language(UNUSED void **state)
{
	setenv("LANG", "zh_CN.GBK", 1);
	setenv("LC_MESSAGES", "", 1);
	unsetenv("LC_ALL");
	assert_int_equal(language_of_locale(locale_name()), LANGUAGE_ZH_CN);
	setenv("LC_MESSAGES", "en_US.UTF-8", 1);
	assert_int_equal(language_of_locale(locale_name()), LANGUAGE_EN);
	setenv("LC_ALL", "zh_CN", 1);
	assert_int_equal(language_of_locale(locale_name()), LANGUAGE_ZH_CN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_messages_join_and_nest),
		cmocka_unit_test(test_no_space_is_added_after_a_wide_bracket),
		cmocka_unit_test(test_a_capital_does_not_hide_the_translation),
		cmocka_unit_test(test_foreign_text_is_never_a_message),
		cmocka_unit_test(test_a_message_that_was_cut_keeps_its_english),
		cmocka_unit_test(test_wording_cuts_between_characters),
		cmocka_unit_test(test_a_phrase_is_removed_across_marks),
		cmocka_unit_test(test_stored_json_is_english_and_reads_in_either_language),
		cmocka_unit_test(test_a_layout_that_does_not_fit_is_ignored),
		cmocka_unit_test(test_the_first_variable_that_is_set_chooses_the_language),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
