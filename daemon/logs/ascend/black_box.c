// SPDX-License-Identifier: GPL-2.0-only
/* The entries of a chip's black box, which msnpureport exports under hisi_logs. */
#include "logs/logs.h"
#include "logs/signatures/tables.h"

int black_box_chip(int folder, int named)
{
	if (named <= 0 || named == folder)
		return folder;
	return named == 1 ? folder + 1 : named;
}

/* From YYYYMMDDhhmmss. A chip that has not been told the time yet says 1970. */
static bool read_stamp(uint64_t digits, struct date *ret)
{
	char text[48] = "";
	unsigned long long day = digits / 1000000, time = digits % 1000000;

	STR_ADD(text, "%llu-%02llu-%02llu %02llu:%02llu:%02llu", day / 10000, day / 100 % 100,
		day % 100, time / 10000, time / 100 % 100, time % 100);
	return date_scan(text, ret) && ret->year >= 2000 && ret->year < 3000;
}

/*
 * The date that starts a line of history.log may be that of the export. The TimeStamp is that of
 * the exception, in the same zone. The lines of the other files have only that, in UTC.
 */
static void take_time(struct event *event, const struct line *line, const char *text)
{
	bool dated = line->has_date && line->date.year && line->wall_ms != TIME_UNKNOWN;
	struct match stamp;
	struct date date;

	if (event->origin != ORIGIN_SAVED_LOG ||
	    !pattern_search("TimeStamp [{value}", text, &stamp) ||
	    !read_stamp(stamp.values[0], &date))
		return;
	event->wall_ms = date_ms(&date) + (dated ? line->wall_ms - date_ms(&line->date) : 0);
	event->time_ms = event->wall_ms;
}

static bool refine(struct finding *finding, const struct line *line, const struct match *match)
{
	struct match device;

	take_time(&finding->event, line, match->start);
	if (strlen(line->whole) < sizeof(finding->event.text))
		STR_SET(finding->event.text, line->whole);
	if (pattern_search("Device[{chip}]", match->start, &device))
		finding_take(finding, &device);
	STR_ADD(finding->event.meaning, _(" (black box code 0x%08llX)"),
		(unsigned long long)match->values[0]);
	return true;
}

#define ENTRY(reason) "system exception code [{hex}]:*ExceptionReason [" reason
#define RECORD(name, reason, kind, blame, ...)                                               \
	{                                                                                    \
		name, ENTRY(reason), kind, blame, EFFECT_NONE, __VA_ARGS__, .refine = refine \
	}
#define HARMLESS(reason)                        \
	{                                       \
		NULL, ENTRY(reason), EVENT_NOTE \
	}

#define READ_ON                                                                                   \
	_("The folder beside history.log that is named by the line's TimeStamp holds the chip's " \
	  "own logs of that moment. Give it to Huawei's support, with the host's dmesg.")

static const struct signature rows[] = {
	RECORD("black-box-panic", "OS_PANIC]", EVENT_CARD_LOST, BLAME_CARD,
	       _("the chip's own operating system panicked"), READ_ON),
	RECORD("black-box-heartbeat", "DEVICE_HBL_EXCEPTION]", EVENT_CARD_LOST, BLAME_CARD,
	       _("the chip's heartbeat stopped"), READ_ON),
	RECORD("black-box-boot", "DEVICE_LTO_EXCEPTION]", EVENT_DEVICE_ERROR, BLAME_CARD,
	       _("the chip did not boot"), READ_ON),
	RECORD("black-box-heat", "TSENSOR_EXCEPTION]", EVENT_OVERHEAT, BLAME_THERMAL,
	       _("the chip reset itself, since it was too hot")),
	RECORD("black-box-power", "PMU_EXCEPTION]", EVENT_DEVICE_ERROR, BLAME_POWER,
	       _("the chip's power unit reset it, for too much current, too little voltage or "
		 "heat")),
	RECORD("black-box-memory", "DDR_{word}_EXCEPTION]", EVENT_DEVICE_ERROR, BLAME_CARD,
	       _("the chip was reset for a fault of its memory, which heat can cause"), READ_ON),
	RECORD("black-box-cpu", "CPUCORE_EXCEPTION]", EVENT_DEVICE_HANG, BLAME_CARD,
	       _("one of the chip's own CPU cores hung"), READ_ON),
	RECORD("black-box-oom", "OS_OOM]", EVENT_DEVICE_OOM, BLAME_MEMORY,
	       _("the chip's own operating system ran out of memory")),
	HARMLESS("DEVICE_COLDBOOT]"),
	HARMLESS("DEVICE_HOTBOOT]"),
	HARMLESS("BOOT_DOT_INFO]"),
	HARMLESS("TOOLCHAIN_EXCEPTION]"), /* an export that someone asked for */
	RECORD("black-box-scheduler", "TS_EXCEPTION]", EVENT_NOTE, BLAME_UNKNOWN,
	       _("the chip's task scheduler reported an exception, from a job's error or a dying "
		 "chip"),
	       _("Diagnose the output and the plog of the job that ran at that time.")),
	RECORD("black-box-video", "DVPP_EXCEPTION]", EVENT_NOTE, BLAME_UNKNOWN,
	       _("the chip's video and image unit raised an exception, which bad input can cause"),
	       READ_ON),
	RECORD("black-box-other", "", EVENT_NOTE, BLAME_UNKNOWN,
	       _("a part of the chip recorded an exception"), READ_ON),
};

const struct signature_table black_box_signatures = { SOURCE_TOOL, ROWS(rows), AW_VENDOR_ASCEND };
