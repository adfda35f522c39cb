/* SPDX-License-Identifier: GPL-2.0-only */
/* The sentences of a verdict, each with how sure it is. */
#pragma once

#include "base/macro.h"

#define NOTES_MAX 64

enum note_kind {
	NOTE_EVIDENCE, /* seen, or proven from what was seen */
	NOTE_RULED_OUT,
	NOTE_SUSPECTED,
	NOTE_ADVICE,
};

struct notes {
	size_t count;
	struct note {
		enum note_kind kind;
		char *text;
	} * items;
};

/* Cleans the text. Leaves out a repeat, and all past NOTES_MAX. */
void notes_add(struct notes *notes, enum note_kind kind, const char *format, ...) PRINTF(3, 4);
void notes_add_all(struct notes *notes, const struct notes *more);
void notes_clear(struct notes *notes);
