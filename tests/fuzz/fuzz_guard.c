// SPDX-License-Identifier: GPL-2.0-only
/* Any bytes as a container's config.json, and as the value of each of the vendors' variables. */
#include "accelwardctl/guard/guard.h"
#include "fuzz.h"

#define EACH_VENDOR 4

static struct usable_list list;

/* Of each vendor, the second chip has failed and the last has gone. */
static void make_list(void)
{
	list = (struct usable_list){ .current = true, .count = 2 * EACH_VENDOR };
	for (int i = 0; i < list.count; i++) {
		struct usable_chip *chip = &list.chips[i];
		int number = i % EACH_VENDOR;
		bool ascend = i < EACH_VENDOR;

		chip->device = BDF(0, i + 1, 0, 0);
		chip->vendor = ascend ? AW_VENDOR_ASCEND : AW_VENDOR_HYGON;
		chip->usable = number % 2 ? USABLE_NO : USABLE_YES;
		chip->index = number < EACH_VENDOR - 1 ? number : -1;
		chip->physical_id = ascend ? number : -1;
		STR_ADD(chip->serial, "SN%d", i);
		if (ascend) {
			STR_ADD(chip->nodes[0], "/dev/davinci%d", number);
			continue;
		}
		STR_ADD(chip->nodes[0], "/dev/dri/renderD%d", 128 + number);
		STR_ADD(chip->nodes[1], "/dev/dri/card%d", 1 + number);
		STR_ADD(chip->uuid, "GPU-%d%015d", number, 0);
	}
}

static void judge(const json_t *config)
{
	static struct guard_verdict verdict;
	bool given_bad = false;

	list.mode = AW_MODE_CONTAIN;
	guard_judge(config, &list, &verdict);
	for (int i = 0; i < USABLE_CHIPS_MAX; i++) {
		MUST(!verdict.given[i] || i < list.count);
		given_bad |= verdict.given[i] && list.chips[i].usable == USABLE_NO;
	}
	MUST(verdict.refused == given_bad && verdict.refused == (verdict.message[0] != '\0'));
	list.mode = AW_MODE_OBSERVE;
	guard_judge(config, &list, &verdict);
	MUST(!verdict.refused);
}

/* Each line is the value of the next variable, and "-" leaves it out. */
static void judge_values(char *lines)
{
	static const char *const names[] = { "ASCEND", "ASCEND_RT", "HCU", "ROCR", "HIP", "CUDA" };
	json_t *variables = json_array();
	AUTO_JSON json_t *config = json_pack("{s{so}}", "process", "env", variables);

	for (size_t i = 0; lines && i < ARRAY_SIZE(names); i++) {
		const char *value = strsep(&lines, "\n");
		char variable[1024] = "";

		STR_ADD(variable, "%s_VISIBLE_DEVICES=%s", names[i], value);
		if (!str_equal(value, "-"))
			json_array_append_new(variables, json_string_nocheck(variable));
	}
	judge(config);
	json_object_set_new(config, "annotations",
			    json_pack("{ss}", "io.podman.annotations.privileged", "TRUE"));
	judge(config);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_JSON json_t *config = json_loadb((const char *)data, size, OCI_JSON_FLAGS, NULL);
	char *text = strndup((const char *)data, size);

	if (!list.count)
		make_list();
	if (config)
		judge(config);
	else
		judge_values(text);
	free(text);
	return 0;
}
