/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A cursor over text that need not end in a NUL, for the parsers that the module and user space
 * share. Each aw_scan_*() call either consumes what it names and returns true, or leaves the cursor
 * where it was.
 */
#ifndef ACCELWARD_SCAN_H
#define ACCELWARD_SCAN_H

#include <linux/types.h>
#ifdef __KERNEL__
#include <linux/errno.h>
#include <linux/string.h>
#else
#include <errno.h>
#include <stdbool.h>
#include <string.h>
#endif

struct aw_scan {
	const char *at;
	const char *end;
};

static inline struct aw_scan aw_scan_start(const char *text, size_t length)
{
	struct aw_scan scan;

	scan.at = text;
	scan.end = text + length;
	return scan;
}

static inline bool aw_scan_done(const struct aw_scan *scan)
{
	return scan->at == scan->end;
}

static inline bool aw_scan_text(struct aw_scan *scan, const char *text)
{
	size_t length = strlen(text);

	if ((size_t)(scan->end - scan->at) < length || memcmp(scan->at, text, length) != 0)
		return false;
	scan->at += length;
	return true;
}

/* Moves past the next occurrence of text. */
static inline bool aw_scan_past(struct aw_scan *scan, const char *text)
{
	struct aw_scan rest;

	for (rest = *scan; !aw_scan_done(&rest); rest.at++) {
		if (aw_scan_text(&rest, text)) {
			*scan = rest;
			return true;
		}
	}
	return false;
}

static inline bool aw_is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* Any number of blanks. /dev/kmsg spells a tab \x09, and syslog spells it #011. */
static inline void aw_scan_blanks(struct aw_scan *scan)
{
	while (!aw_scan_done(scan)) {
		if (aw_is_blank(*scan->at))
			scan->at++;
		else if (!aw_scan_text(scan, "\\x09") && !aw_scan_text(scan, "#011"))
			break;
	}
}

/* Everything up to the next blank. */
static inline bool aw_scan_word(struct aw_scan *scan, struct aw_scan *word)
{
	word->at = scan->at;
	while (!aw_scan_done(scan) && !aw_is_blank(*scan->at))
		scan->at++;
	word->end = scan->at;
	return !aw_scan_done(word);
}

/* The value of a hexadecimal digit, or 16. */
static inline unsigned int aw_digit(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned int)(c - '0');
	if (c >= 'a' && c <= 'f')
		return (unsigned int)(c - 'a') + 10;
	if (c >= 'A' && c <= 'F')
		return (unsigned int)(c - 'A') + 10;
	return 16;
}

/* A run of min to max digits; max is at most 16. A longer run is no match. */
static inline bool aw_scan_digits(struct aw_scan *scan, unsigned int base, int min, int max,
				  __u64 *ret)
{
	const char *at = scan->at;
	__u64 value = 0;

	for (; at < scan->end && aw_digit(*at) < base; at++) {
		if (at - scan->at == max)
			return false;
		value = value * base + aw_digit(*at);
	}
	if (at - scan->at < min)
		return false;
	scan->at = at;
	*ret = value;
	return true;
}

/* Hexadecimal, with or without 0x. */
static inline bool aw_scan_hex(struct aw_scan *scan, __u64 *ret)
{
	struct aw_scan rest = *scan;

	aw_scan_text(&rest, "0x");
	if (!aw_scan_digits(&rest, 16, 1, 16, ret))
		return false;
	*scan = rest;
	return true;
}

/* [dddd:]bb:dd.f, as domain << 16 | bus << 8 | devfn. Linux 5.14 wrote 0xbb:0xdd.f. */
static inline bool aw_scan_device(struct aw_scan *scan, __u64 *ret, bool *ret_has_segment)
{
	struct aw_scan rest = *scan;
	__u64 domain = 0, bus, slot, function;
	bool has_segment = aw_scan_digits(&rest, 16, 4, 8, &domain);

	if (has_segment && !aw_scan_text(&rest, ":"))
		return false;
	if (!aw_scan_hex(&rest, &bus) || bus > 0xff || !aw_scan_text(&rest, ":") ||
	    !aw_scan_hex(&rest, &slot) || slot > 0x1f || !aw_scan_text(&rest, ".") ||
	    !aw_scan_digits(&rest, 8, 1, 1, &function))
		return false;
	*scan = rest;
	*ret = domain << 16 | bus << 8 | slot << 3 | function;
	*ret_has_segment = has_segment;
	return true;
}

/* "DRIVER dddd:bb:dd.f: ", with which the kernel starts a line about a PCI device. */
static inline bool aw_scan_device_prefix(struct aw_scan *scan, __u64 *ret)
{
	struct aw_scan rest = *scan, driver;
	bool has_segment;
	__u64 device;

	if (!aw_scan_word(&rest, &driver) || !aw_scan_text(&rest, " ") ||
	    !aw_scan_device(&rest, &device, &has_segment) || !has_segment ||
	    !aw_scan_text(&rest, ": "))
		return false;
	*scan = rest;
	*ret = device;
	return true;
}

#endif
