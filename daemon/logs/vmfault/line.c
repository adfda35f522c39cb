// SPDX-License-Identifier: GPL-2.0-only
#include "logs/vmfault/line.h"

#include <accelward/scan.h>
#include <ctype.h>

#include "logs/vmfault/dump.h"

const char *const dump_wake_words[] = {
	"VMFault",
	"HOSTQUEUE",
	"STREAM",
	"Invalid address access",
	"aborting with error",
	"Device-side assertion",
	"launch bounds",
	NULL,
};

/*
 * The phrase may stand anywhere in the line, and the form must follow it. In a form, %d and %x are
 * numbers, * skips to the next piece, a space is optional, and all from a | on may be missing.
 */
struct dump_phrase {
	enum line_kind kind;
	const char *phrase;
	const char *form;
};

static const struct dump_phrase fault_phrases[] = {
	{ LINE_END, "VMFault Analysis END", "" },
	{ LINE_BANNER, "KERNEL VMFault", " !" },
	{ LINE_ADDRESS, "Invalid address access", " : %x| , Error code : %d" },
	{ LINE_PID, "PID:", " %d , SIGNAL" },
	{ LINE_PID, "PID:", " %d !!" },
	{ LINE_CALLBACK, "Callback: Queue", " %x aborting with error : " },
	{ LINE_CALLBACK, "callbackQueue aborting with error", " : " },
	{ LINE_ASSERTION, "Device-side assertion", "*failed" },
	{ LINE_LAUNCH_WARNING, "larger than launch bounds", " (%d) for kernel " },
	{ LINE_FILLER, "FIND SAME KERNEL OBJECT", "" },
	{ LINE_SIGABRT, "SIGABRT", "" },
	{ LINE_SIGABRT, "Aborted", "" },
	{ LINE_SIGSEGV, "SIGSEGV", "" },
	{ LINE_SIGSEGV, "Segmentation fault", "" },
	{ LINE_SIGSEGV, "Signal 11 raised", "" },
	{ LINE_OTHER },
};

static const struct dump_phrase queue_phrases[] = {
	{ LINE_SYMBOL, "kernel name", " : " },
	{ LINE_QUEUE_HEADING, "QUEUE ANALYSIS", "" },
	{ LINE_BASE, "base_address", "*%x" },
	{ LINE_INDEXES, "write index", " : %d*read index : %d" },
	{ LINE_DRAINED, "all command executed", "" },
	{ LINE_DRAINED, "queue is null", "" },
	{ LINE_DEVICE, "device id", "*%d" },
	{ LINE_PACKET, "PACKET WITH INDEX", "*%d" },
	{ LINE_PACKET, "AQL PACKET", "" },
	{ LINE_BARRIER, "MATCH BARRIER", "" },
	{ LINE_HEADER, "header", " : %d" },
	{ LINE_WORKGROUP, "workgroup", " : x : %d , y : %d , z : %d" },
	{ LINE_GRID, "grid", " : x : %d , y : %d , z : %d" },
	{ LINE_SHARED, "group_segment_size", " : %d" },
	{ LINE_SCRATCH, "private_segment_size", " : %d" },
	{ LINE_ARGUMENTS, "KERNEL ARGS", " : size : %d" },
	{ LINE_POINTER, "ptr arg index", " : %d , ptr : %x" },
	{ LINE_ALLOCATION, "origin ptr", " : %x , size byte : %d" },
	{ LINE_QUEUE_OTHER },
};

static bool scan_number(struct aw_scan *scan, char format, struct dump_line *line)
{
	__u64 value = 0;

	if (format == 'd' ? !aw_scan_digits(scan, 10, 1, 19, &value)
			  : !aw_scan_text(scan, "(nil)") && !aw_scan_hex(scan, &value))
		return false;
	line->numbers[line->count++] = value;
	return true;
}

/* For a *: moves to where the form's next word, or number, starts. */
static void skip_to(struct aw_scan *scan, const char *form)
{
	size_t length = strcspn(form, " %");

	while (!aw_scan_done(scan) && (length > 0 ? strncmp(scan->at, form, length) != 0
						  : !isdigit((unsigned char)*scan->at)))
		scan->at++;
}

static bool match_form(const char *text, const char *form, struct dump_line *line)
{
	struct aw_scan scan = aw_scan_start(text, strlen(text));
	bool optional = false;

	line->count = 0;
	memset(line->numbers, 0, sizeof(line->numbers));
	for (; *form; form++) {
		if (*form == '|')
			optional = true;
		else if (*form == ' ')
			aw_scan_blanks(&scan);
		else if (*form == '*')
			skip_to(&scan, form + 1);
		else if (*form == '%' ? !scan_number(&scan, *++form, line) : *scan.at++ != *form)
			return optional;
		line->rest = scan.at;
	}
	return true;
}

static enum line_kind match(const struct dump_phrase *row, const char *text, struct dump_line *line)
{
	for (; row->phrase; row++) {
		const char *found = strstr(text, row->phrase);

		if (found && match_form(found + strlen(row->phrase), row->form, line))
			break;
	}
	return row->kind;
}

/* What follows "HOSTQUEUE <0x...>" or "STREAM <0x...>", or NULL. */
static const char *after_queue(struct dump_line *line)
{
	static const char *const words[] = { "HOSTQUEUE", "STREAM" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		const char *at = strstr(line->text, words[i]);

		if (!at)
			continue;
		at += strlen(words[i]);
		if (match_form(at, " <%x>", line)) {
			line->queue = line->numbers[0];
			return line->rest;
		}
	}
	return NULL;
}

static void squeeze_blanks(const char *from, char *to, size_t size)
{
	size_t length = 0;

	for (; *from && length + 1 < size; from++) {
		if (!aw_is_blank(*from))
			to[length++] = *from;
		else if (length > 0 && to[length - 1] != ' ')
			to[length++] = ' ';
	}
	to[length - (length > 0 && to[length - 1] == ' ')] = '\0';
}

void line_read(const char *text, struct dump_line *ret)
{
	const char *about_queue;
	char *rays_count;

	squeeze_blanks(text, ret->text, sizeof(ret->text));
	rays_count = strstr(ret->text, " [repeated ");
	if (rays_count)
		*rays_count = '\0';
	ret->rest = "";
	about_queue = after_queue(ret);
	ret->kind = about_queue ? match(queue_phrases, about_queue, ret)
				: match(fault_phrases, ret->text, ret);
}

bool line_may_begin_fault(const struct dump_line *line)
{
	return (line->kind >= LINE_ASSERTION && line->kind <= LINE_BANNER) ||
	       line->kind == LINE_QUEUE_HEADING || line->kind == LINE_SYMBOL ||
	       line->kind == LINE_INDEXES || line->kind == LINE_PACKET;
}

static bool is_byte_at(const char *text, ssize_t at)
{
	return at >= 0 && aw_digit(text[at]) < 16 && aw_digit(text[at + 1]) < 16 &&
	       (at == 0 || text[at - 1] == ' ');
}

size_t line_bytes(const struct dump_line *line, uint64_t wanted, uint8_t ret[ROW_BYTES])
{
	size_t most = MIN(wanted, ROW_BYTES), count = 0;
	const char *text = line->text;
	ssize_t at = (ssize_t)strlen(text) - 2;

	/* From the right, since a prefix that nobody knew may be left. */
	for (; count < most && is_byte_at(text, at); at -= 3)
		count++;
	/* A short row must be the whole line, and a longer one than is wanted is someone else's. */
	if (count < most ? at > -3 : most < ROW_BYTES && is_byte_at(text, at))
		return 0;
	for (size_t i = 0; i < count; i++) {
		const char *pair = text + at + 3 * (ssize_t)(i + 1);

		ret[i] = (uint8_t)(aw_digit(pair[0]) << 4 | aw_digit(pair[1]));
	}
	return count;
}

size_t symbol_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_.$", text[length])))
		length++;
	return length;
}
