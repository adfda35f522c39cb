/* SPDX-License-Identifier: GPL-2.0-only */
/* A full-screen view that gives the terminal back as it was, however it ends. */
#pragma once
#include "base/macro.h"

enum key {
	KEY_NONE, /* time is up, or the screen must be drawn again */
	KEY_QUIT,
	KEY_UP,
	KEY_DOWN,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
};

void screen_open(void);
/* If a signal ended the view, the process dies of it here. */
void screen_close(void);

/* Shows the lines from *top on, which it keeps within the text, above a last line of help. */
void screen_draw(const char *text, int *top);
enum key screen_wait(int64_t ms);
