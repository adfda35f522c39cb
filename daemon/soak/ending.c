// SPDX-License-Identifier: GPL-2.0-only
#include "soak/soak.h"

#include <fcntl.h>

#include "recorder/recorder.h"

/* A half-dead host stops the soak, and the daemon can outlive it by dead_after and more. */
#define OUTLIVED_MS (15 * MINUTE_MS)

/* False if the file is the post-mortem of another boot. */
static bool replay(const char *path, uint64_t boot, struct recording *recording)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
	struct ring_copy ring = { .count = 0 };

	if (fd >= 0 && ring_read(fd, &ring) == 0 && ring.run_count > 0 &&
	    ring.runs[ring.run_count - 1].boot == boot)
		ring_replay(&ring, &ring.runs[ring.run_count - 1], SERIES_SPAN_MS, recording_add,
			    recording);
	ring_free(&ring);
	return recording->begun;
}

static bool find_recording(uint64_t boot, struct recording *recording)
{
	glob_t files;

	if (!postmortems_list(POSTMORTEM_FOLDER, &files))
		return false;
	for (size_t i = files.gl_pathc; i-- > 0 && !replay(files.gl_pathv[i], boot, recording);)
		continue;
	globfree(&files);
	return recording->begun && !recording->review.same_boot;
}

static int card_of(const struct soak *soak, const struct recording_card *card)
{
	return card ? soak_card_index(soak, card->card.place.device) : SOAK_HOST;
}

/* A climb of heat or power is what a soak asks for, so of those only a witness's word counts. */
static void hear_postmortem(const struct soak *soak, const struct recording *recording,
			    const struct postmortem *postmortem, struct sign *signs)
{
	static const struct {
		enum factor factor;
		enum soak_suspect suspect;
		enum factor_answer least;
	} heard[] = { { FACTOR_HEAT, SUSPECT_HEAT, ANSWER_YES },
		      { FACTOR_POWER, SUSPECT_POWER, ANSWER_YES },
		      { FACTOR_LINK, SUSPECT_LINK, ANSWER_SUSPECTED },
		      { FACTOR_HOST_MEMORY, SUSPECT_SOFTWARE, ANSWER_SUSPECTED } };

	for (size_t i = 0; i < ARRAY_SIZE(heard); i++) {
		const struct involvement *factor = &postmortem->factors[heard[i].factor];

		if (factor->answer >= heard[i].least)
			sign_offer(&signs[heard[i].suspect], factor->answer,
				   card_of(soak, factor->card),
				   heard[i].factor == FACTOR_HOST_MEMORY
					   ? _("the host's own memory ran short: %s")
					   : "%s",
				   factor->reason);
	}
	for (int i = 0; i < recording->event_count; i++) {
		const struct recording_event *listed = &recording->events[i];
		const struct event *event = &listed->event;
		int card = card_of(soak, recording_card_of(recording, event));

		if (!fault_is_within(recording, listed, recording->last_ms - soak->uptime_ms))
			continue;
		if (event->kind == EVENT_DEVICE_OOM)
			sign_offer(&signs[SUSPECT_MEMORY], ANSWER_SUSPECTED, card,
				   _("an allocation of device memory failed"));
		else if (event->points_at == BLAME_POWER && !origin_quotes(event->origin))
			sign_offer(&signs[SUSPECT_POWER], ANSWER_SUSPECTED, card, "%s",
				   event->meaning);
	}
}

static void judge_ending(struct soak *soak, struct recording *recording, struct soak_phase *how,
			 struct sign *signs)
{
	struct postmortem postmortem = { ENDING_UNEXPLAINED };
	struct run_record now;
	bool recorded = find_recording(soak->boot, recording);

	if (recorded)
		postmortem_judge(recording, &postmortem);
	how->end = END_STOPPED;
	if (host_identify(&now) == soak->boot ||
	    (recorded && recording->last_ms > soak->uptime_ms + soak->last_ms + OUTLIVED_MS)) {
		STR_SET(how->why, _("the soak's own process was killed"));
	} else if (!ending_is_unclean(postmortem.ending)) {
		STR_SET(how->why, _("the host was shut down"));
	} else {
		how->end = END_HOST_DOWN;
		soak->hung =
			postmortem.ending == ENDING_PANIC || postmortem.ending == ENDING_WATCHDOG;
		STR_SET(how->why, postmortem.ending == ENDING_PANIC ? _("the kernel panicked")
				  : postmortem.ending == ENDING_WATCHDOG
					  ? _("the host hung, and its watchdog reset it")
				  : postmortem.ending == ENDING_POWER_LOSS
					  ? _("the host lost its power")
					  : _("the host restarted without a shutdown"));
		if (recorded)
			hear_postmortem(soak, recording, &postmortem, signs);
	}
}

/* The last that began. What ends a soak between two phases is the doing of the first. */
static enum phase last_begun(const struct soak *soak)
{
	enum phase phase = PHASE_COUNT - 1;

	while (phase > PHASE_IDLE &&
	       (soak->phases[phase].end == END_NOT_BEGUN || soak->phases[phase].end == END_SKIPPED))
		phase--;
	return phase;
}

int soak_log_finish(struct soak_log *log)
{
	struct soak *soak = &log->soak;
	enum phase phase = last_begun(soak);
	struct soak_phase how = soak->phases[phase];
	struct sign signs[SUSPECT_COUNT] = { { ANSWER_UNKNOWN } };
	struct recording *recording;
	int error = 0;

	if (soak->over)
		return 0;
	recording = recording_new();
	if (!recording)
		return -ENOMEM;
	judge_ending(soak, recording, &how, signs);
	recording_free(recording);
	for (enum soak_suspect suspect = 0; suspect < SUSPECT_COUNT; suspect++)
		error = soak_log_sign(log, soak->last_ms, suspect, &signs[suspect]) ?: error;
	/* A failure that it had already seen came first. */
	if (soak->phases[phase].end <= END_OPEN ||
	    (soak->phases[phase].end == END_STOPPED && how.end == END_HOST_DOWN)) {
		how.card = SOAK_HOST;
		error = soak_log_end_phase(log, soak->last_ms, phase, &how) ?: error;
	}
	return soak_log_add(log, "over", soak->last_ms, json_object()) ?: error;
}
