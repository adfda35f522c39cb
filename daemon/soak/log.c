// SPDX-License-Identifier: GPL-2.0-only
#include "soak/soak.h"

#include <fcntl.h>
#include <sys/file.h>

#include "output/text/field.h"

#define KEPT 10
#define EARLIER_LOGS SOAK_FOLDER "/[0-9]*.jsonl"

/* Each line starts with its line break, so that one that a crash cut short spoils no other. */
static int write_line(int fd, const json_t *line)
{
	AUTO_FREE char *text = json_dump_stored(line, JSON_STORED);
	AUTO_FREE char *whole = NULL;
	int error;

	if (!text || asprintf(&whole, "%s%s", lseek(fd, 0, SEEK_END) > 0 ? "\n" : "", text) < 0) {
		whole = NULL;
		return -ENOMEM;
	}
	error = fd_write_all(fd, whole, strlen(whole));
	return error ?: fdatasync(fd) < 0 ? -errno : 0;
}

static int sync_folder(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || fsync(fd) < 0 ? -errno : 0;
}

/* It gets its name only when it is locked and has its first line. */
int soak_log_create(struct soak_log *ret, json_t *line)
{
	struct path draft = path_of(SOAK_FOLDER "/.XXXXXX");
	int error = file_make_folders(PATH(SOAK_FOLDER));

	*ret = (struct soak_log){ error ? -1 : mkostemp(draft.text, O_APPEND | O_CLOEXEC) };
	if (ret->fd < 0) {
		error = error ?: -errno;
		json_decref(line);
		return error;
	}
	json_put_number(line, "format", SOAK_FORMAT);
	error = soak_log_add(ret, "soak", 0, line);
	if (!error && (flock(ret->fd, LOCK_EX) < 0 || link(draft.text, PATH(SOAK_PATH)) < 0))
		error = -errno;
	(void)unlink(draft.text);
	return error ?: sync_folder(PATH(SOAK_FOLDER)) ?: sync_folder(PATH(STATE_FOLDER));
}

int soak_log_open(struct soak_log *ret, const char *path, bool to_add)
{
	AUTO_FCLOSE FILE *file = NULL;
	AUTO_FREE char *text = NULL;
	size_t size = 0;

	*ret = (struct soak_log){ open(path, (to_add ? O_RDWR | O_APPEND : O_RDONLY) | O_CLOEXEC) };
	if (ret->fd < 0 || (to_add && flock(ret->fd, LOCK_EX | LOCK_NB) < 0))
		return -errno;
	file = fdopen(dup(ret->fd), "r");
	if (!file)
		return -errno;
	while (getline(&text, &size, file) > 0) {
		AUTO_JSON json_t *line = json_restore_messages(json_loads(text, 0, NULL));

		if (ret->soak.card_count == 0 && field_integer(line, "format") > SOAK_FORMAT)
			return -EPROTO;
		if (!soak_take_line(&ret->soak, line) && ret->soak.card_count == 0)
			return -EBADMSG;
	}
	if (ferror(file))
		return -EIO;
	return ret->soak.card_count > 0 ? 0 : -EBADMSG;
}

int soak_log_add(struct soak_log *log, const char *type, int64_t at_ms, json_t *line)
{
	AUTO_JSON json_t *whole = json_pack("{sssI}", "type", type, "at_ms", (json_int_t)at_ms);

	json_object_update(whole, line);
	json_decref(line);
	return soak_take_line(&log->soak, whole) ? write_line(log->fd, whole) : -ENOMEM;
}

void soak_put_card(json_t *line, const struct soak *soak, int card)
{
	if (card != SOAK_HOST)
		json_put_text(line, "device", format_bdf(soak->cards[card].device).text);
}

int soak_log_end_phase(struct soak_log *log, int64_t at_ms, enum phase phase,
		       const struct soak_phase *how)
{
	json_t *line =
		json_pack("{sssssisi}", "phase", phase_name(phase), "end", phase_end_name(how->end),
			  "answers", how->answers, "longest", how->longest);

	soak_put_card(line, &log->soak, how->card);
	json_put_text(line, "why", how->why);
	if (log->soak.hung)
		json_object_set_new(line, "hung", json_true());
	return soak_log_add(log, "phase", at_ms, line);
}

int soak_log_sign(struct soak_log *log, int64_t at_ms, enum soak_suspect suspect,
		  const struct sign *sign)
{
	json_t *line;

	if (sign->answer <= MAX(log->soak.signs[suspect].answer, ANSWER_NO_SIGN))
		return 0;
	line = json_pack("{ssss}", "suspect", suspect_name(suspect), "answer",
			 answer_name(sign->answer));
	soak_put_card(line, &log->soak, sign->card);
	json_put_text(line, "reason", sign->reason);
	return soak_log_add(log, "sign", at_ms, line);
}

void soak_log_close(struct soak_log *log)
{
	close_pointer(&log->fd);
	for (size_t i = 0; i < log->soak.sample_count; i++)
		free(log->soak.samples[i].values);
	free(log->soak.samples);
	*log = (struct soak_log){ -1 };
}

/* By number and not by date: a clock can be wrong after a power loss. */
int soak_log_put_away(void)
{
	unsigned long last = 0;
	glob_t files;

	if (glob(PATH(EARLIER_LOGS), 0, NULL, &files) == 0) {
		last = strtoul(strrchr(files.gl_pathv[files.gl_pathc - 1], '/') + 1, NULL, 10);
		for (size_t i = 0; i + KEPT <= files.gl_pathc; i++)
			(void)unlink(files.gl_pathv[i]);
		globfree(&files);
	}
	if (rename(PATH(SOAK_PATH), PATH(SOAK_FOLDER "/%08lu.jsonl", last + 1)) < 0)
		return -errno;
	return sync_folder(PATH(SOAK_FOLDER));
}

bool soak_log_newest(struct path *ret)
{
	glob_t files;

	*ret = path_of(SOAK_PATH);
	if (file_exists(ret->text))
		return true;
	if (glob(PATH(EARLIER_LOGS), 0, NULL, &files) != 0)
		return false;
	STR_SET(ret->text, files.gl_pathv[files.gl_pathc - 1]);
	globfree(&files);
	return true;
}
