/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs the system's decompressor over a log. */
#pragma once
#include <sys/types.h>

#include "base/macro.h"

struct unpacker {
	pid_t tool, feeder;
};

enum unpack_result {
	UNPACK_DONE,
	UNPACK_NO_TOOL,
	UNPACK_FAILED,
};

/* The program for a file that starts so, or NULL. */
const char *unpack_tool(const char *head, size_t length);

/* head is what was read from the file already. Returns the descriptor of the text, or -errno. */
int unpack_start(struct unpacker *unpacker, const char *tool, int file, const char *head,
		 size_t length);
/* Close the descriptor first. */
enum unpack_result unpack_end(const struct unpacker *unpacker);
