// SPDX-License-Identifier: GPL-2.0-only
/*
 * The translations are part of the program. gettext() needs a file beside it and an installed
 * locale, and a user in a container has neither.
 */
#include "base/message.h"

#include <ctype.h>

#define VALUES_MAX 16
#define DEPTH_MAX 16
#define MSGID_MAX 4096
#define SLOTS 8192

/* From po/zh_CN.po: each msgid and then its msgstr, up to an empty msgid. */
extern const char catalog_zh_cn[];

struct range {
	const char *start, *end;
};

struct parsed_message {
	char key[MSGID_MAX]; /* its English, with a VALUE_OPEN for each value */
	int count;
	struct range values[VALUES_MAX];
};

struct wording {
	char *at, *end;
	int depth;
	const char *start;
};

const char *locale_name(void)
{
	static const char *const variables[] = { "LC_ALL", "LC_MESSAGES", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *name = getenv(variables[i]);

		if (name && *name)
			return name;
	}
	return "C";
}

enum language language_of_locale(const char *name)
{
	return strncmp(name, "zh_CN", strlen("zh_CN")) == 0 ? LANGUAGE_ZH_CN : LANGUAGE_EN;
}

const char *language_name(enum language language)
{
	return language == LANGUAGE_ZH_CN ? "zh_CN" : "en";
}

/* The next byte of a msgid, as a key has it. */
static char msgid_next(const char **msgid)
{
	const char *at = *msgid;
	size_t length = conversion_length(at);

	*msgid += length ?: strncmp(at, "%%", 2) == 0 ? 2 : 1;
	return length ? *VALUE_OPEN : *at;
}

static unsigned int hash_add(unsigned int hash, char byte)
{
	return hash * 31 + (unsigned int)tolower((unsigned char)byte);
}

static const char *after_string(const char *text)
{
	return text + strlen(text) + 1;
}

static const char **catalog_index(void)
{
	static const char *slots[SLOTS];
	static int count;

	if (count)
		return slots;
	for (const char *msgid = catalog_zh_cn; *msgid && ++count < SLOTS;
	     msgid = after_string(after_string(msgid))) {
		unsigned int hash = 0;

		for (const char *at = msgid; *at;)
			hash = hash_add(hash, msgid_next(&at));
		while (slots[hash % SLOTS])
			hash++;
		slots[hash % SLOTS] = msgid;
	}
	return slots;
}

static bool msgid_is(const char *msgid, char first, const char *rest)
{
	if (msgid_next(&msgid) != first)
		return false;
	while (*msgid && *rest)
		if (msgid_next(&msgid) != *rest++)
			return false;
	return !*msgid && !*rest;
}

/* A phrase may have been given a capital, to start a sentence. */
static const char *msgid_of(const char *key)
{
	const char **slots = catalog_index(), *in_lower_case = NULL;
	unsigned int hash = 0;

	for (const char *at = key; *at; at++)
		hash = hash_add(hash, *at);
	for (; *key && slots[hash % SLOTS]; hash++) {
		if (msgid_is(slots[hash % SLOTS], *key, key + 1))
			return slots[hash % SLOTS];
		if (msgid_is(slots[hash % SLOTS], (char)tolower((unsigned char)*key), key + 1))
			in_lower_case = slots[hash % SLOTS];
	}
	return in_lower_case;
}

static const char *value_end(const char *text, const char *end)
{
	for (int depth = 0; text < end; text++)
		if ((depth += (*text == *VALUE_OPEN) - (*text == *VALUE_CLOSE)) == 0)
			return text;
	return NULL;
}

/* Returns what follows the message, or NULL for one that was cut short. */
static const char *parse(struct range text, struct parsed_message *ret)
{
	size_t length = 0;

	ret->count = 0;
	for (const char *at = text.start + 1; at < text.end && length + 1 < MSGID_MAX; at++) {
		const char *start = at;

		if (*at == *MESSAGE_CLOSE) {
			ret->key[length] = '\0';
			return at + 1;
		}
		if (is_mark(*at)) {
			if (*at != *VALUE_OPEN || ret->count == VALUES_MAX ||
			    !(at = value_end(at, text.end)))
				return NULL;
			ret->values[ret->count++] = (struct range){ start + 1, at };
		}
		ret->key[length++] = *start;
	}
	return NULL;
}

/* Which value is printf()'s argument of this number. A * takes an argument too. */
static int value_of_argument(const char *msgid, long number)
{
	int index = 0;

	while (*msgid) {
		const char *start = msgid;

		if (msgid_next(&msgid) != *VALUE_OPEN)
			continue;
		for (; start < msgid; start++)
			number -= *start == '*';
		if (--number <= 0)
			break;
		index++;
	}
	return index;
}

static void put(struct wording *wording, char byte)
{
	if (wording->at < wording->end)
		*wording->at++ = byte;
}

/* The space that sets a value off from Chinese text is one too many after "（槽位 1）". */
static bool follows_wide_bracket(const struct wording *wording)
{
	static const char bracket[] = "）";

	return (size_t)(wording->at - wording->start) >= strlen(bracket) &&
	       memcmp(wording->at - strlen(bracket), bracket, strlen(bracket)) == 0;
}

static void word_range(struct wording *wording, struct range text);

static void word_translation(struct wording *wording, const char *msgid,
			     const struct parsed_message *message)
{
	int next = 0;

	for (const char *at = after_string(msgid); *at;) {
		const char *start = at;
		char byte = msgid_next(&at), *end;
		long number;
		int index;

		if (byte != *VALUE_OPEN) {
			if (byte != ' ' || *at == ' ' || !follows_wide_bracket(wording))
				put(wording, byte);
			continue;
		}
		number = strtol(start + 1, &end, 10);
		index = *end == '$' ? value_of_argument(msgid, number) : next++;
		if (index < message->count)
			word_range(wording, message->values[index]);
	}
}

static void word_range(struct wording *wording, struct range text)
{
	bool too_deep = ++wording->depth > DEPTH_MAX;
	struct parsed_message message;

	while (text.start < text.end && wording->at < wording->end) {
		const char *after =
			*text.start == *MESSAGE_OPEN && !too_deep ? parse(text, &message) : NULL;
		const char *msgid = after ? msgid_of(message.key) : NULL;

		if (msgid)
			word_translation(wording, msgid, &message);
		else if (!is_mark(*text.start))
			put(wording, *text.start);
		text.start = msgid ? after : text.start + 1;
	}
	wording->depth--;
}

static char *start_of_cut_character(const char *text, char *end)
{
	char *start = end;

	while (start > text && (start[-1] & 0xc0) == 0x80)
		start--;
	if (start == text || (start[-1] & 0xc0) != 0xc0)
		return end;
	start--;
	return end - start < __builtin_clz(~((uint32_t)(uint8_t)*start << 24)) ? start : end;
}

char *message_word(char *to, size_t size, const char *text, enum language language)
{
	/* English is what stands between the marks, so no message is looked up. */
	struct wording wording = { to, to + size - 1, language == LANGUAGE_EN ? DEPTH_MAX : 0, to };

	word_range(&wording, (struct range){ text, text + strlen(text) });
	*(wording.at == wording.end ? start_of_cut_character(to, wording.at) : wording.at) = '\0';
	return to;
}
