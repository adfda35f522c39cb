// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/bundle/bundle.h"
#include "output/text/field.h"

static const struct {
	const char *key, *word, *chinese;
} glossary[] = {
	{ "kind", "aer", "PCIe 错误" },
	{ "kind", "iommu_fault", "IOMMU 拦截了加速卡的 DMA" },
	{ "kind", "link_down", "PCIe 链路中断" },
	{ "kind", "card_lost", "掉卡或芯片失去响应" },
	{ "kind", "card_failed", "加速卡故障" },
	{ "kind", "vm_fault", "作业访问了非法显存地址" },
	{ "kind", "device_oom", "显存耗尽" },
	{ "kind", "device_hang", "卡上任务超时" },
	{ "kind", "device_error", "加速卡或运行时报错" },
	{ "kind", "device_reset", "加速卡复位" },
	{ "kind", "card_removed", "加速卡被正常移除" },
	{ "kind", "host_lockup", "主机卡顿" },
	{ "kind", "host_panic", "内核崩溃" },
	{ "kind", "host_oom", "主机内存耗尽" },
	{ "kind", "operator", "管理员操作" },
	{ "kind", "overheat", "温度过高" },
	{ "kind", "link_degraded", "PCIe 链路降速或降宽" },
	{ "kind", "ecc", "显存 ECC 错误" },
	{ "kind", "memory_growth", "显存占用持续增长" },
	{ "kind", "memory_leak", "显存未释放" },
	{ "kind", "unclean_boot", "主机异常重启" },
	{ "kind", "daemon_crash", "accelwardd 意外退出" },
	{ "kind", "card_missing", "重启后缺卡" },
	{ "kind", "drill", "告警演练" },
	{ "kind", "evidence_lost", "部分事件丢失" },
	{ "kind", "recovery", "故障恢复" },
	{ "kind", "fenced_card_used", "作业使用了已隔离的卡" },
	{ "kind", "coverage_lost", "监控出现盲区" },
	{ "kind", "bad_config", "配置文件有误" },
	{ "kind", "note", "附注" },

	{ "state", "ok", "正常" },
	{ "state", "degraded", "亚健康" },
	{ "state", "recovering", "恢复中" },
	{ "state", "gone", "已移除" },
	{ "state", "failed", "故障" },
	{ "state", "lost", "掉卡" },

	{ "blame", "card", "加速卡本身" },
	{ "blame", "link", "PCIe 链路（插槽、转接卡或交换芯片）" },
	{ "blame", "thermal", "散热" },
	{ "blame", "power", "供电" },
	{ "blame", "memory", "显存不足" },
	{ "blame", "job", "卡上运行的软件" },
	{ "blame", "host", "服务器、其固件或内核" },
	{ "blame", "unknown", "现有证据不足以判定" },

	{ "severity", "correctable", "可纠正" },
	{ "severity", "nonfatal", "不可纠正（非致命）" },
	{ "severity", "fatal", "不可纠正（致命）" },

	{ "access", "read", "读" },
	{ "access", "write", "写" },

	{ "action", "fence", "隔离" },
	{ "action", "clear", "解除隔离" },
	{ "action", "sigterm", "发送 SIGTERM" },
	{ "action", "sigkill", "发送 SIGKILL" },
	{ "action", "drain", "等待显存释放" },
	{ "action", "reset", "复位" },
	{ "action", "check", "健康检查" },
	{ "action", "probation", "进入观察期" },
	{ "action", "reboot", "重启主机" },
	{ "action", "pause", "暂停进程" },
	{ "action", "resume", "恢复进程" },

	{ "result", "done", "已完成" },
	{ "result", "failed", "失败" },
	{ "result", "observed", "未执行（仅观察）" },
	{ "result", "pending", "进行中" },

	{ "trend", "steady", "平稳" },
	{ "trend", "rising", "上升" },
	{ "trend", "falling", "下降" },
};

const char *chinese_of(const json_t *object, const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(glossary); i++)
		if (str_equal(glossary[i].key, key) && field_is(object, key, glossary[i].word))
			return glossary[i].chinese;
	return json_text(object, key);
}
