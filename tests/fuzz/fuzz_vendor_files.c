// SPDX-License-Identifier: GPL-2.0-only
/* Every parser of a vendor's file, a vendor's tool or a file of /proc, on the same text. */
#include <assert.h>

#include "host/bmc/bmc.h"
#include "host/proc/proc.h"
#include "model/fault_codes/level.h"
#include "vendor/ascend/layouts.h"
#include "vendor/hygon/hygon.h"
#include "vendor/tool_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void parse_ascend(const char *text)
{
	struct ascend_namespace block;
	struct ascend_summary summary;
	struct ascend_id_map map;

	if (ascend_summary_parse(text, &summary) == 0)
		for (int i = 0; i < ASCEND_DEVICES_MAX; i++)
			assert(summary.bytes[i] <= (uint64_t)1 << 48);
	if (ascend_id_map_parse(text, &map) == 0)
		assert(map.count > 0 && map.chips[map.count - 1].physical >= 0);
	while (ascend_namespace_next(&text, &block) > 0)
		assert(block.root >= 0);
}

static void parse_tools(const char *text)
{
	static struct tool_report report;

	(void)hy_smi_parse(text, &report);
	(void)npu_smi_parse(text, &report);
	for (int i = 0; i < report.chip_count; i++)
		assert(report.chips[i].chip >= 0);
	for (int i = 0; i < report.process_count; i++)
		assert(report.processes[i].chip < report.chip_count);
}

/* The text is ipmitool's, and is taken apart. The sensors' records follow its end. */
static void parse_bmc(const uint8_t *data, size_t size, char *text)
{
	AUTO_FREE uint8_t *records = malloc(size + 1);
	struct bmc_readings readings;
	struct bmc_sensors sensors;
	size_t skipped = MIN(strlen(text) + 1, size);

	if (!records)
		return;
	memcpy(records, data + skipped, size - skipped);
	assert(bmc_sensors_choose(records, size - skipped, &sensors) <= size);
	(void)bmc_readings_parse(&sensors, text, &readings);
	assert(readings.fans.count + readings.supply_count <= sensors.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct event event = event_new(EVENT_NOTE);
	struct kfd_properties properties;
	struct clock_levels levels;
	struct kfd_smi_event smi;
	struct cgroup_names names;
	struct proc_stat stat;
	char reason[256];

	if (!text)
		return 0;
	parse_ascend(text);
	parse_tools(text);
	(void)kfd_properties_parse(text, &properties);
	if (clock_levels_parse(text, &levels) == 0)
		assert(levels.now <= levels.highest);
	assert(gpu_metrics_throttled(data, size) <= 1);
	if (kfd_smi_parse(text, &smi) == 0)
		assert(smi.thread >= 0);
	if (proc_stat_parse(text, &stat))
		assert(stat.parent >= 0 && stat.state);
	cgroup_parse(text, &names);
	/* These become parts of paths. */
	assert(!strchr(names.container, '/') && !strchr(names.leaf, '/') && names.leaf[0] != '.');
	if (fault_levels_check(text, reason, sizeof(reason)) == 0)
		fault_code_describe(FAULT_HEARTBEAT_LOST, text, &event);
	else
		assert(reason[0]);
	parse_bmc(data, size, text);
	free(text);
	return 0;
}
