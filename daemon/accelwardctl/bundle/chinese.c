// SPDX-License-Identifier: GPL-2.0-only
/*
 * The summary for a ticket, in Chinese. It is made from an incident's fields. Log lines and the
 * verdict's sentences are stored as text, so they are quoted as they are.
 */
#include <math.h>

#include "accelwardctl/bundle/bundle.h"
#include "accelwardctl/doctor/doctor.h"
#include "base/clock.h"

#define UNKNOWN "未知"

/* A member's key, and what goes before its value. A list ends with no key. */
struct label {
	const char *key, *chinese;
};

#define line(out, ...) paragraph_print(out, "", STYLE_PLAIN, __VA_ARGS__)

static void heading(FILE *out, const char *title)
{
	(void)fprintf(out, "\n【%s】\n", title);
}

static void fact(FILE *out, const char *name, const char *text)
{
	line(out, "%s：%s", name, *text ? text : UNKNOWN);
}

static void facts(FILE *out, const json_t *object, const struct label *labels)
{
	for (; labels->key; labels++)
		fact(out, labels->chinese, json_text(object, labels->key));
}

static void join(struct phrase *phrase, const char *lead, const char *text)
{
	if (*text)
		STR_ADD(phrase->text, "%s%s%s", phrase->text[0] ? "，" : "", lead, text);
}

/* Those of the members that are there, on one line. */
static struct phrase details(const json_t *object, const struct label *labels)
{
	struct phrase phrase = { "" };

	for (; labels->key; labels++) {
		join(&phrase, labels->chinese, chinese_of(object, labels->key));
		join(&phrase, labels->chinese, format_field(object, labels->key).text);
	}
	return phrase;
}

static struct strbuf size_of(const json_t *object, const char *key)
{
	return isnan(field_amount(object, key))
		       ? (struct strbuf){ UNKNOWN }
		       : format_bytes((uint64_t)field_integer(object, key));
}

static void write_reading(FILE *out, const json_t *card, const struct label *label,
			  const char *unit)
{
	struct strbuf text = { "" };

	if (!isnan(field_amount(card, label->key)))
		STR_ADD(text.text, "%.0f %s", field_amount(card, label->key), unit);
	fact(out, label->chinese, text.text);
}

static void write_card(FILE *out, const json_t *card)
{
	static const struct label place[] = {
		{ "model", "型号" }, { "device", "PCIe 地址" }, { "slot", "槽位" }, { NULL }
	};
	static const struct label versions[] = { { "serial", "序列号" },
						 { "driver", "驱动版本" },
						 { "firmware", "固件版本" },
						 { "toolkit", "CANN/DTK 版本" },
						 { NULL } };
	const json_t *link = json_object_get(card, "link");
	struct phrase lanes = { "" };

	facts(out, card, place);
	fact(out, "设备编号", list_phrase(json_object_get(card, "names")).text);
	facts(out, json_object_get(card, "versions"), versions);
	if (link)
		STR_ADD(lanes.text, "x%lld，%g GT/s", field_integer(link, "width"),
			field_amount(link, "speed"));
	if (field_integer(link, "width_max") > 0)
		STR_ADD(lanes.text, "（最高 x%lld，%g GT/s）", field_integer(link, "width_max"),
			field_amount(link, "speed_max"));
	fact(out, "链路", lanes.text);
	line(out, "显存：已用 %s，总量 %s", size_of(card, "memory_used").text,
	     size_of(card, "memory_total").text);
	write_reading(out, card, &(struct label){ "temperature", "温度" }, "°C");
	write_reading(out, card, &(struct label){ "power", "功耗" }, "W");
}

static void write_head(FILE *out, const json_t *incident)
{
	const json_t *devices = json_object_get(incident, "devices");

	heading(out, "故障概要");
	fact(out, "事件编号", format_field(incident, "id").text);
	fact(out, "发生时间", format_time(incident, "%F %T %z").text);
	line(out, "故障现象：%s（%s）%s", chinese_of(incident, "kind"), json_text(incident, "kind"),
	     field_is_true(incident, "over") ? "，现已解除" : "");
	if (devices || *json_text(incident, "device"))
		fact(out, "涉及设备",
		     devices ? list_phrase(devices).text : json_text(incident, "device"));
	if (*json_text(incident, "state"))
		fact(out, "事后状态", chinese_of(incident, "state"));
	line(out, "原因指向：%s%s", chinese_of(incident, "blame"),
	     is_only_suspected(incident) ? "（疑似，尚未证实）" : "");
	if (field_integer(incident, "cause") > 0)
		line(out, "起因：本事件由事件 %lld 引起", field_integer(incident, "cause"));
	fact(out, "告警原文", json_text(incident, "summary"));
}

static void write_event(FILE *out, const json_t *event)
{
	static const struct label labels[] = {
		{ "kind", "" },		  { "severity", "" },
		{ "device", "设备 " },	  { "port", "上游端口 " },
		{ "chip", "芯片 " },	  { "access", "访问类型：" },
		{ "address", "地址 " },	  { "comm", "进程 " },
		{ "pid", "PID " },	  { "logged_pid", "进程自报的 PID " },
		{ "kernel", "核函数 " },  { "cpu", "CPU " },
		{ "count", "累计次数 " }, { NULL }
	};
	struct phrase phrase = details(event, labels);
	struct strbuf time = format_time(event, "%T ");

	join(&phrase, "错误位 ", list_phrase(json_object_get(event, "errors")).text);
	line(out, "- %s%s", time.text, phrase.text);
	if (*json_text(event, "text"))
		line(out, "  日志原文：%s", json_text(event, "text"));
}

static void write_holder(FILE *out, const json_t *holder)
{
	static const struct label labels[] = {
		{ "comm", "" },	      { "pid", "PID " }, { "container_name", "容器 " },
		{ "image", "镜像 " }, { "pod", "Pod " }, { "job", "Slurm 作业 " },
		{ "model", "模型 " }, { NULL }
	};
	struct phrase phrase = details(holder, labels);

	join(&phrase, "占用显存 ", size_of(holder, "memory").text);
	join(&phrase, "峰值 ", size_of(holder, "memory_peak").text);
	join(&phrase, "趋势", chinese_of(holder, "trend"));
	line(out, "- %s", phrase.text);
}

static void write_action(FILE *out, const json_t *action)
{
	static const struct label labels[] = { { "action", "" },       { "device", "设备 " },
					       { "pid", "PID " },      { "result", "" },
					       { "detail", "详情：" }, { NULL } };

	line(out, "- %s", details(action, labels).text);
}

static void write_sentence(FILE *out, const json_t *sentence)
{
	line(out, "- %s", json_string_value(sentence) ?: "");
}

static void write_list(FILE *out, const char *title, const json_t *list,
		       void (*write_item)(FILE *out, const json_t *item))
{
	if (json_array_size(list) > 0)
		heading(out, title);
	for (size_t i = 0; i < json_array_size(list); i++)
		write_item(out, json_array_get(list, i));
}

static void write_incident(FILE *out, const json_t *incident)
{
	static const struct label host[] = { { "name", "主机名" },    { "product", "机型" },
					     { "machine", "架构" },   { "kernel", "内核版本" },
					     { "bios", "BIOS 版本" }, { NULL } };
	static const struct label sentences[] = { { "evidence", "判断依据（英文原文）" },
						  { "ruled_out", "已排除（英文原文）" },
						  { "suspected", "疑似原因（英文原文）" },
						  { "advice", "处理建议（英文原文）" } };

	write_head(out, incident);
	if (json_object_get(incident, "card")) {
		heading(out, "故障时的加速卡");
		write_card(out, json_object_get(incident, "card"));
	}
	heading(out, "故障时的主机");
	facts(out, json_object_get(incident, "host"), host);
	write_list(out, "故障经过（第一条为起因）", json_object_get(incident, "events"),
		   write_event);
	if (field_integer(incident, "events_left_out") > 0)
		line(out, "- 另有 %lld 条记录未保留", field_integer(incident, "events_left_out"));
	write_list(out, "当时占用显存的进程", json_object_get(incident, "holders"), write_holder);
	write_list(out, "处置动作", json_object_get(incident, "actions"), write_action);
	for (size_t i = 0; i < ARRAY_SIZE(sentences); i++)
		write_list(out, sentences[i].chinese, json_object_get(incident, sentences[i].key),
			   write_sentence);
}

static void write_card_now(FILE *out, const json_t *card)
{
	heading(out, "加速卡现状");
	line(out, "状态：%s%s", *json_text(card, "state") ? chinese_of(card, "state") : UNKNOWN,
	     field_is_true(card, "fenced")	? "，已隔离"
	     : *json_text(card, "fence_remark") ? "，未隔离"
						: "");
	write_card(out, card);
}

void bundle_write_chinese(FILE *out, const struct bundle *bundle, const struct doctor *doctor)
{
	const json_t *card;
	size_t i;

	line(out, "加速卡故障工单摘要（由 accelward %s 生成于 %s）", ACCELWARD_VERSION,
	     format_rfc3339(clock_wall_ms()).text);
	if (!doctor->status.running)
		line(out, "注意：生成时 accelwardd 未在运行，“加速卡现状”中的读数可能已过时。");
	if (bundle->incident)
		write_incident(out, bundle->incident);
	else
		line(out, "本机没有故障记录。");
	json_array_foreach(json_object_get(doctor->status.json, "cards"), i, card)
		write_card_now(out, card);
	write_list(out, "未能收集的文件", bundle->missing, write_sentence);
}
