// SPDX-License-Identifier: GPL-2.0-only
/* The BMC's system event log, through the kernel's IPMI device. It only reads. */
#include <fcntl.h>

#include "base/clock.h"
#include "host/bmc/bmc.h"
#include "recorder/witnesses/witness.h"

#define NETFN_STORAGE 0x0a
#define GET_SEL_ENTRY 0x43
#define GET_SEL_TIME 0x48
#define NOT_PRESENT 0xcb
#define ENTRY_LAST 0xffff
#define ENTRIES_BACK 64
#define WALK_MS (15 * SECOND_MS)
/* A supply or a sensor may complain for a while before the host goes down. */
#define BEFORE_END_MS MINUTE_MS
#define CLOCK_SLACK_MS (3 * SECOND_MS)

#define TYPE_THRESHOLD 0x01
#define TYPE_SPECIFIC 0x6f
#define DEASSERTED 0x80

/* Sensor types and event offsets are those of the IPMI 2.0 specification, section 42. */
static const struct {
	uint8_t sensor, type;
	uint16_t offsets;
	enum witness_finding finding;
	const char *meaning;
} rows[] = {
	{ 0x01, TYPE_THRESHOLD, 1 << 9 | 1 << 11, FINDING_HEAT, _("a critical temperature") },
	{ 0x02, TYPE_THRESHOLD, 1 << 2 | 1 << 4 | 1 << 9 | 1 << 11, FINDING_POWER,
	  _("a critical voltage") },
	{ 0x03, TYPE_THRESHOLD, 1 << 9 | 1 << 11, FINDING_POWER, _("a critical current") },
	{ 0x04, TYPE_THRESHOLD, 1 << 2 | 1 << 4, FINDING_HARDWARE, _("a failed fan") },
	{ 0x07, TYPE_SPECIFIC, 1 << 0 | 1 << 11, FINDING_HARDWARE, _("a processor error") },
	{ 0x07, TYPE_SPECIFIC, 1 << 1, FINDING_HEAT, _("a processor's thermal trip") },
	{ 0x08, TYPE_SPECIFIC, 1 << 1 | 1 << 3 | 1 << 4, FINDING_POWER,
	  _("a power supply that failed or lost its input") },
	{ 0x09, TYPE_SPECIFIC, 1 << 4 | 1 << 6, FINDING_POWER_LOSS, _("a loss of power") },
	{ 0x0c, TYPE_SPECIFIC, 1 << 1, FINDING_HARDWARE, _("an uncorrectable memory error") },
	{ 0x13, TYPE_SPECIFIC, 1 << 1 | 1 << 4 | 1 << 5 | 1 << 8 | 1 << 10, FINDING_BUS_ERROR,
	  _("an uncorrectable bus error") },
	{ 0x20, TYPE_SPECIFIC, 1 << 0 | 1 << 1, FINDING_PANIC, _("a critical stop of the kernel") },
	{ 0x21, TYPE_SPECIFIC, 1 << 0, FINDING_BUS_ERROR, _("a fault in a slot") },
	{ 0x23, TYPE_SPECIFIC, 1 << 1 | 1 << 2 | 1 << 3, FINDING_WATCHDOG,
	  _("a reset by its watchdog") },
};

enum witness_finding sel_entry_finding(const uint8_t entry[SEL_ENTRY_SIZE],
				       const char **ret_meaning)
{
	if (entry[2] != 0x02 || entry[12] & DEASSERTED)
		return FINDING_NOTHING;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (rows[i].sensor == entry[10] && rows[i].type == entry[12] &&
		    rows[i].offsets >> (entry[13] & 0x0f) & 1) {
			*ret_meaning = rows[i].meaning;
			return rows[i].finding;
		}
	return FINDING_NOTHING;
}

static int64_t seconds_as_ms(const uint8_t *bytes)
{
	return (bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (int64_t)bytes[3] << 24) * SECOND_MS;
}

/* Returns the next entry's id. -ENOENT: there is no such entry. -EIO: no answer. */
static int read_entry(int fd, int id, uint8_t entry[SEL_ENTRY_SIZE])
{
	uint8_t where[] = { 0, 0, (uint8_t)id, (uint8_t)(id >> 8), 0, 0xff };
	uint8_t answer[3 + SEL_ENTRY_SIZE];

	if (bmc_ask(fd, (struct ipmi_msg){ NETFN_STORAGE, GET_SEL_ENTRY, sizeof(where), where },
		    answer, sizeof(answer)))
		return answer[0] == NOT_PRESENT ? -ENOENT : -EIO;
	memcpy(entry, answer + 3, SEL_ENTRY_SIZE);
	return answer[1] | answer[2] << 8;
}

/* Entries link only forwards, and a full log takes minutes. Most BMCs number them in order. */
static int first_to_read(int fd)
{
	uint8_t entry[SEL_ENTRY_SIZE];
	int id = read_entry(fd, ENTRY_LAST, entry) < 0 ? 0
						       : (entry[0] | entry[1] << 8) - ENTRIES_BACK;

	return id > 0 && read_entry(fd, id, entry) >= 0 ? id : 0;
}

/* Whoever finds a host hung may pull its plug, and a BMC may log an outage only at its end. */
bool sel_finding_is_in_time(enum witness_finding finding, int64_t after_end_ms)
{
	return after_end_ms <= RECORD_REFRESH_MS + CLOCK_SLACK_MS ||
	       (finding != FINDING_POWER && finding != FINDING_POWER_LOSS &&
		finding != FINDING_HEAT);
}

static bool say_entry(const struct inquiry *inquiry, const uint8_t *entry, int64_t skew_ms)
{
	int64_t wall_ms = seconds_as_ms(entry + 3) + skew_ms;
	const char *meaning = "";
	enum witness_finding finding = sel_entry_finding(entry, &meaning);
	/* A reset or a panic from before the last record ended some earlier boot. */
	bool ends = finding == FINDING_WATCHDOG || finding == FINDING_PANIC ||
		    finding == FINDING_POWER_LOSS;
	int64_t from_ms = MAX(inquiry->end.wall_ms - (ends ? CLOCK_SLACK_MS : BEFORE_END_MS),
			      inquiry->end.wall_ms - inquiry->end.time_ms);
	bool in_time = sel_finding_is_in_time(finding, wall_ms - inquiry->end.wall_ms);

	if (finding == FINDING_NOTHING || wall_ms < from_ms ||
	    wall_ms > clock_wall_ms() - clock_monotonic_ms() + CLOCK_SLACK_MS)
		return false;
	witness_say(inquiry, WITNESS_BMC, in_time ? finding : FINDING_NOTHING,
		    _("The BMC logged %s at %.19sZ (entry %x, sensor 0x%02x)%s"), meaning,
		    format_rfc3339(wall_ms).text, entry[0] | entry[1] << 8, entry[11],
		    in_time ? "" : _(", too long after the last record to prove the cause"));
	return true;
}

static void walk(const struct inquiry *inquiry, int fd, int64_t skew_ms)
{
	int64_t end_ms = clock_monotonic_ms() + WALK_MS;
	uint8_t entry[SEL_ENTRY_SIZE];
	int id = first_to_read(fd);
	bool found = false;
	int count = 0;

	while (id != ENTRY_LAST && clock_monotonic_ms() < end_ms &&
	       (id = read_entry(fd, id, entry)) >= 0) {
		found |= say_entry(inquiry, entry, skew_ms);
		count++;
	}
	if (!found)
		witness_say(
			inquiry, WITNESS_BMC, FINDING_NOTHING, "%s",
			id == ENTRY_LAST || (id == -ENOENT && count == 0)
				? _("The BMC's event log has no standard fault entry for that time")
				: _("The BMC's event log could not be read to its end"));
}

static bool bmc_has_come(void)
{
	return file_exists(PATH(BMC_NODE));
}

void witness_bmc(const struct inquiry *inquiry)
{
	AUTO_CLOSE int fd = -1;
	uint8_t now[5];

	if (file_exists(PATH("/sys/firmware/dmi/entries/38-0")) ||
	    file_exists(PATH("/sys/bus/acpi/devices/IPI0001:00")))
		witness_await(inquiry, bmc_has_come);
	fd = open(PATH(BMC_NODE), O_RDWR | O_CLOEXEC | O_NONBLOCK);
	/* Its clock is often in another zone, or just wrong. */
	if (fd >= 0 &&
	    bmc_ask(fd, (struct ipmi_msg){ NETFN_STORAGE, GET_SEL_TIME }, now, sizeof(now)) == 0)
		walk(inquiry, fd, clock_wall_ms() - seconds_as_ms(now + 1));
	else
		witness_say(inquiry, WITNESS_BMC, FINDING_ABSENT, _("No BMC answers at %s"),
			    BMC_NODE);
}
