// SPDX-License-Identifier: GPL-2.0-only
/* Brings each log of a walk to a parser of its own, and keeps a record of those that gave events.
 */
#include "accelwardctl/diagnose/diagnose.h"

#include <fnmatch.h>

#include "base/clock.h"

static struct parser_locale locale_of(const struct walk_entry *entry)
{
	struct parser_locale locale = { clock_wall_ms(), clock_local_to_utc, recode_gbk };

	if (entry->saved_s > 365 * 24 * HOUR_MS / SECOND_MS)
		locale.latest_ms = MIN(entry->saved_s, locale.latest_ms / SECOND_MS) * SECOND_MS;
	return locale;
}

/* In a tree it is only counted, but whoever names a file expects it to be read. */
static void skip(struct file_stream *stream, enum skip why)
{
	const char *title = stream->entry->title;

	if (stream_is_broken(stream))
		return;
	if (stream->entry->path)
		skipped_add(stream->walk->skipped, why, title);
	else if (why == SKIP_EMPTY)
		stream_fail(stream, _("%s is empty"), title);
	else if (why == SKIP_JOURNAL)
		stream_fail(stream,
			    _("%s is a binary journal: pipe journalctl --file into this command"),
			    title);
	else if (why == SKIP_OTHER_ARCHIVE)
		stream_fail(stream, _("%s is a 7z or RAR archive: unpack it, and name the folder"),
			    title);
	else if (why == SKIP_SETTINGS)
		stream_fail(stream, _("%s is not as accelward writes it"), title);
	else
		stream_fail(stream, _("%s is binary data, not a text log"), title);
}

/* logrotate's copytruncate leaves a hole before the text. Fewer zeros may begin a wide character.
 */
static void skip_hole(struct file_stream *stream)
{
	static const char hole[8];

	while (stream->length > sizeof(hole) && memcmp(stream->block, hole, sizeof(hole)) == 0) {
		size_t zeros = sizeof(hole);

		while (zeros < stream->length - 1 && !stream->block[zeros])
			zeros++;
		stream_drop(stream, zeros);
		stream_fill(stream, HEAD_SIZE);
	}
}

/* msnpureport exports the logs of the Linux that runs on an Ascend card. */
static bool is_of_a_cards_system(const char *name)
{
	return fnmatch("*dev-os-[0-9]*/*", name, 0) == 0 ||
	       fnmatch("*hisi_logs/device-[0-9]*/*", name, 0) == 0;
}

struct card_file {
	struct repeats *repeats;
	int black_box; /* the physical id in the name of its folder, or -1 */
};

static int black_box_of(const char *name)
{
	static const char folder[] = "hisi_logs/device-";
	const char *found = strstr(name, folder);
	long id = found ? strtol(found + strlen(folder), NULL, 10) : -1;

	return id >= 0 && id <= INT16_MAX ? (int)id : -1;
}

/* Its panics and OOM kills are not the host's, and nor are its name, pids and addresses. */
static void add_from_card(void *data, const struct event *event)
{
	const struct card_file *file = data;
	struct repeats *repeats = file->repeats;
	struct event own = event_new(EVENT_DEVICE_ERROR);

	if (event->kind != EVENT_HOST_PANIC && event->kind != EVENT_HOST_OOM &&
	    event->kind != EVENT_HOST_LOCKUP && event->kind != EVENT_IOMMU_FAULT &&
	    event->kind != EVENT_AER) {
		own = *event;
		own.host[0] = '\0';
		if (file->black_box >= 0 && str_after(own.signature, "black-box-"))
			own.chip = black_box_chip(file->black_box, own.chip);
		repeats_add(repeats, &own);
		return;
	}
	own.vendor = AW_VENDOR_ASCEND;
	own.time_ms = own.wall_ms = event->wall_ms;
	own.count = event->count;
	own.line = event->line;
	event_sign(&own, event->signature);
	STR_SET(own.text, event->text);
	STR_ADD(own.meaning, _("the Linux system on the card logged a fault (%s)"),
		event_kind_name(event->kind));
	repeats_add(repeats, &own);
}

static void count_text(struct inputs *inputs, const struct walk_entry *entry,
		       const struct parser_totals *totals)
{
	inputs->files_read++;
	inputs->lines += totals->lines;
	inputs->repeats.has_log |= totals->has_log;
	inputs->year_guessed |= totals->year_guessed;
	inputs->dated_ms = MAX(inputs->dated_ms, totals->dated_ms);
	if (totals->lines_cut &&
	    (!inputs->files_cut++ || strcmp(entry->title, inputs->cut_name) < 0)) {
		STR_SET(inputs->cut_name, entry->title);
		inputs->cut_totals = *totals;
	}
}

static void parse(struct file_stream *stream, struct decoder *decoder, struct log_file *file)
{
	struct inputs *inputs = stream->walk->data;
	const struct walk_entry *entry = stream->entry;
	struct parser_locale locale = locale_of(entry);
	struct card_file card_file = { &inputs->repeats, black_box_of(entry->name) };
	struct parser *parser =
		is_of_a_cards_system(entry->name)
			? parser_new_like(inputs->model, add_from_card, &card_file)
			: parser_new_like(inputs->model, repeats_add, &inputs->repeats);
	struct parser_totals totals;

	if (!parser) {
		stream_fail(stream, _("out of memory"));
		return;
	}
	parser_set_locale(parser, &locale);
	for (size_t left = 0; stream->length > left; stream_fill(stream, left + 1)) {
		left = decoder_feed(decoder, stream->block, stream->length, parser);
		stream_drop(stream, stream->length - left);
	}
	parser_flush(parser);
	totals = parser_totals(parser);
	parser_free(parser);
	file->year_guessed = totals.year_guessed;
	file->dated_ms = totals.dated_ms;
	if (totals.lines)
		count_text(inputs, entry, &totals);
	else
		skip(stream, SKIP_EMPTY);
}

static void read_text(struct file_stream *stream, struct log_file *file)
{
	struct decoder decoder;
	enum skip why = SKIP_NONE;
	size_t head;

	skip_hole(stream);
	head = MIN(stream->length, (size_t)HEAD_SIZE);
	if (decoder_open(&decoder, stream->block, head) < 0) {
		stream_fail(stream,
			    _("%s is in UTF-16 or UTF-32, which this system's iconv cannot read"),
			    stream->entry->title);
		return;
	}
	if (!decoder.unit)
		why = head ? skip_by_content(stream->entry, stream->block, head) : SKIP_EMPTY;
	if (why)
		skip(stream, why);
	else
		parse(stream, &decoder, file);
	decoder_close(&decoder);
}

static void read_stored(struct file_stream *stream, struct log_file *file)
{
	struct inputs *inputs = stream->walk->data;
	AUTO_JSON json_t *stored = stream_json(stream);

	if (!stored_events(stored, file->stored, repeats_add, &inputs->repeats)) {
		skip(stream, SKIP_SETTINGS);
		return;
	}
	report_add_bundle(&inputs->reports, stream->entry->name,
			  json_text(json_object_get(stored, "host"), "name"));
	inputs->files_read++;
	inputs->repeats.has_log = true;
}

static enum skip choose(const struct walk_entry *entry)
{
	return entry->path && report_names_host(entry->name) ? SKIP_NONE : skip_by_name(entry);
}

static void read_file(struct file_stream *stream)
{
	struct inputs *inputs = stream->walk->data;
	struct repeats *repeats = &inputs->repeats;
	const struct walk_entry *entry = stream->entry;
	struct log_file file = { .in_tree = entry->path,
				 .stored = stored_file_of(entry->name),
				 .operand = inputs->operand };
	size_t before = repeats->count;

	if (entry->path && report_names_host(entry->name)) {
		report_read_host(&inputs->reports, entry->name, stream->block, stream->length);
		skip(stream, SKIP_SETTINGS);
		return;
	}
	file.path = strdup(entry->name);
	if (!file.path) {
		stream_fail(stream, _("out of memory"));
		return;
	}
	repeats->file = inputs->file_count;
	repeats->file_name = entry->path || inputs->operand_count > 1 ? entry->name : NULL;
	if (file.stored)
		read_stored(stream, &file);
	else
		read_text(stream, &file);
	repeats->file_name = NULL;
	if (repeats->count > before)
		inputs->files[inputs->file_count++] = file;
	else
		free(file.path);
}

struct inputs *inputs_new(int64_t gap_ms, int operand_count)
{
	struct inputs *inputs = calloc(1, sizeof(*inputs));

	if (!inputs)
		return NULL;
	inputs->repeats.gap_ms = gap_ms;
	inputs->operand_count = operand_count;
	inputs->model = parser_new(ORIGIN_SAVED_LOG, repeats_add, &inputs->repeats);
	inputs->walk = walk_new(choose, read_file, inputs);
	if (!inputs->model || !inputs->walk) {
		inputs_free(inputs);
		return NULL;
	}
	inputs->walk->recode = recode_gbk;
	return inputs;
}

void inputs_free(struct inputs *inputs)
{
	for (int i = 0; i < inputs->file_count; i++)
		free(inputs->files[i].path);
	repeats_clear(&inputs->repeats);
	reports_free(inputs->reports);
	parser_free(inputs->model);
	walk_free(inputs->walk);
	free(inputs);
}

void inputs_read(struct inputs *inputs, const char *path)
{
	walk_path(inputs->walk, path);
	inputs->operand++;
}

static int by_name(const void *left, const void *right)
{
	const struct log_file *a = left, *b = right;

	return a->operand - b->operand ?: strcmp(a->path, b->path) ?: a->read_as - b->read_as;
}

/* An archive has its files in any order, and their order breaks ties on the timeline. */
static void sort_files(struct inputs *inputs)
{
	int places[ARRAY_SIZE(inputs->files)];

	for (int i = 0; i < inputs->file_count; i++)
		inputs->files[i].read_as = i;
	qsort(inputs->files, (size_t)inputs->file_count, sizeof(struct log_file), by_name);
	for (int i = 0; i < inputs->file_count; i++)
		places[inputs->files[i].read_as] = i;
	for (size_t i = 0; i < inputs->repeats.count; i++)
		inputs->repeats.episodes[i]->file = places[inputs->repeats.episodes[i]->file];
}

void inputs_finish(struct inputs *inputs)
{
	sort_files(inputs);
	if (inputs->file_count > 1)
		copies_drop(&inputs->repeats, inputs->files, inputs->reports);
	reports_name_hosts(inputs->reports, &inputs->repeats, inputs->files);
	inputs->files[inputs->file_count++] = (struct log_file){ .dated_ms = inputs->dated_ms };
}
