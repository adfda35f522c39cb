// SPDX-License-Identifier: GPL-2.0-only
/* The INI reader. */
#include "config/config.h"

#include <stdarg.h>
#include <strings.h>

#include "base/str.h"
#include "config/values.h"

#define SETTINGS_MAX 128

struct ini_reader {
	struct config config;
	struct config_error *error;
	const char *section;
	int set_on[SETTINGS_MAX]; /* the line, by setting */
};

struct aw_settings config_settings(const struct config *config)
{
	return (struct aw_settings){
		.mode = (__u32)config->mode,
		.poll_ms = (__u32)config->poll_ms,
		.dropout_polls = (__u32)config->dropout_polls,
		.poll_card = (__u32)config->poll_card,
		.burst_gap_ms = (__u32)config->burst_gap_ms,
		.burst_limit = (__u32)config->burst_limit,
		.burst_window_ms = (__u32)config->burst_window_ms,
		.recovery_ms = (__u32)config->recovery_ms,
		.restrike_ms = (__u32)config->restrike_ms,
		.removal_ms = (__u32)config->removal_ms,
		.stall_ms = (__u32)config->stall_ms,
		.storm_rate = (__u32)config->storm_rate,
		.storm_hold_ms = (__u32)config->storm_hold_ms,
	};
}

const char *mode_name(enum aw_mode mode)
{
	return mode == AW_MODE_OBSERVE ? "observe" : "contain";
}

void config_defaults(struct config *config)
{
	char reason[128];

	memset(config, 0, sizeof(*config));
	for (const struct setting *setting = settings; setting->key; setting++)
		setting_set(setting, setting->fallback, config, reason, sizeof(reason));
}

PRINTF(2, 3) static int refuse(struct ini_reader *reader, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	(void)message_vformat(reader->error->reason, sizeof(reader->error->reason), format,
			      arguments);
	va_end(arguments);
	message_clean(reader->error->reason);
	return -EINVAL;
}

/* A NULL section or key matches any. */
static const struct setting *find(const char *section, const char *key)
{
	for (const struct setting *setting = settings; setting->key; setting++)
		if ((!section || strcasecmp(section, setting->section) == 0) &&
		    (!key || strcasecmp(key, setting->key) == 0))
			return setting;
	return NULL;
}

/* The keys of a section, or with NULL the sections. */
static void add_names(struct config_error *error, const char *section)
{
	const char *last = NULL;

	for (const struct setting *setting = settings; setting->key; setting++) {
		const char *name = section ? setting->key : setting->section;

		if ((section && !str_equal(section, setting->section)) ||
		    (last && str_equal(name, last)))
			continue;
		STR_ADD(error->reason, "%s%s", last ? ", " : "", name);
		last = name;
	}
}

static int read_section(struct ini_reader *reader, char *line)
{
	size_t length = strlen(line);
	const struct setting *first;

	if (line[length - 1] != ']')
		return refuse(reader, _("a section's heading must end with ]"));
	line[length - 1] = '\0';
	line = str_trim(line + 1);
	first = find(line, NULL);
	if (!first) {
		refuse(reader, _("unknown section [%.48s]; there are: "), line);
		add_names(reader->error, NULL);
		return -EINVAL;
	}
	reader->section = first->section;
	return 0;
}

static int refuse_key(struct ini_reader *reader, const char *key)
{
	const struct setting *elsewhere = find(NULL, key);

	if (elsewhere)
		return refuse(reader, _("%s belongs under [%s]"), elsewhere->key,
			      elsewhere->section);
	refuse(reader, _("unknown key \"%.48s\""), key);
	if (reader->section) {
		STR_ADD(reader->error->reason, _("; [%s] has: "), reader->section);
		add_names(reader->error, reader->section);
	}
	return -EINVAL;
}

static char *unquote(char *value)
{
	size_t length = strlen(value);

	if (length < 2 || (value[0] != '"' && value[0] != '\'') || value[length - 1] != value[0])
		return value;
	value[length - 1] = '\0';
	return value + 1;
}

static int read_setting(struct ini_reader *reader, char *line)
{
	char *value = strchr(line, '='), reason[200];
	const struct setting *setting;
	struct config before = reader->config;
	int *set_on;

	if (!value)
		return refuse(reader, _("\"%.64s\" is neither [section] nor key = value"), line);
	*value++ = '\0';
	line = str_trim(line);
	setting = reader->section ? find(reader->section, line) : NULL;
	if (!setting)
		return refuse_key(reader, line);
	if (setting_set(setting, unquote(str_trim(value)), &reader->config, reason,
			sizeof(reason)) < 0)
		return refuse(reader, _("%s: %s"), setting->key, reason);
	set_on = &reader->set_on[setting - settings];
	if (*set_on && memcmp((char *)&before + setting->offset,
			      (char *)&reader->config + setting->offset, setting->size) != 0)
		return refuse(reader, _("%s has another value on line %d"), setting->key, *set_on);
	*set_on = reader->error->line;
	return 0;
}

static void cut_comment(char *line)
{
	char quote = '\0';

	for (; *line; line++) {
		if (quote ? *line == quote
			  : (*line == '"' || *line == '\'') && strchr(line + 1, *line))
			quote = (char)(quote ? '\0' : *line);
		else if (!quote && (*line == '#' || *line == ';'))
			break;
	}
	*line = '\0';
}

/* The spaces that web pages and Chinese input methods give. */
static void plain_spaces(char *text)
{
	static const char *const spaces[] = { BOM, "\xc2\xa0", "\xe3\x80\x80" };

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
		for (char *at = text; (at = strstr(at, spaces[i]));)
			memset(at, ' ', strlen(spaces[i]));
}

/* Cuts the next line off the text. NULL at its end. */
static char *next_line(char **text)
{
	char *line = *text, *end = line + strcspn(line, "\r\n");

	if (!line[0])
		return NULL;
	*text = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
	*end = '\0';
	cut_comment(line);
	return str_trim(line);
}

static int read_lines(struct ini_reader *reader, char *text)
{
	plain_spaces(text);
	for (char *line; (line = next_line(&text)); reader->error->line++)
		if (line[0] &&
		    (line[0] == '[' ? read_section(reader, line) : read_setting(reader, line)) < 0)
			return -EINVAL;
	return 0;
}

static int read_text(struct ini_reader *reader, char *text, size_t size)
{
	if (strlen(text) != size) {
		for (const char *at = text; *at; at++)
			reader->error->line += *at == '\n';
		return refuse(reader, _("holds a NUL byte: if it is UTF-16, save it as UTF-8"));
	}
	config_defaults(&reader->config);
	return read_lines(reader, text);
}

int config_parse(const char *text, size_t size, struct config *ret, struct config_error *error)
{
	struct ini_reader reader = { .error = error };
	char *copy = strndup(text, size);
	int result;

	error->line = 1;
	result = copy ? read_text(&reader, copy, size) : refuse(&reader, _("out of memory"));
	free(copy);
	if (result == 0)
		*ret = reader.config;
	return result;
}

/* Under a heading that is wrong or missing, a key still counts if only one section has it. */
static const struct setting *guess_setting(const char *section, const char *key)
{
	const struct setting *first = find(NULL, key);

	if (section && find(section, key))
		return find(section, key);
	for (const struct setting *other = first; other && other->key; other++)
		if (other != first && str_equal(other->key, first->key))
			return NULL;
	return first;
}

static void salvage_line(const char *section, char *line, bool only_restraints,
			 struct config *config)
{
	char *key = strsep(&line, "="), reason[200];
	const struct setting *setting = line ? guess_setting(section, str_trim(key)) : NULL;
	struct config wanted = *config;

	if (!setting ||
	    setting_set(setting, unquote(str_trim(line)), &wanted, reason, sizeof(reason)) < 0)
		return;
	if (only_restraints)
		setting_restrain(setting, &wanted, config);
	else
		*config = wanted;
}

void config_salvage(const char *text, bool only_restraints, struct config *config)
{
	struct ini_reader reader = { .error = &(struct config_error){ 0 } };
	char *copy = strdup(text), *rest = copy;

	if (!copy)
		return;
	plain_spaces(copy);
	for (char *line; (line = next_line(&rest));) {
		if (line[0] != '[')
			salvage_line(reader.section, line, only_restraints, config);
		else if (read_section(&reader, line) < 0)
			reader.section = NULL;
	}
	free(copy);
}
