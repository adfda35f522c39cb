/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Text that is quoted from a job's output or from the kernel's log. It can hold a prompt, a token
 * or what dmesg_restrict hides, so only root may see it. This is the one list of where it can be.
 */
#pragma once
#include "model/event.h"

/* Whether the text of an event from there is a quoted line. */
bool origin_quotes(enum origin origin);
/* Where the quoted end of an event's meaning starts, or NULL. */
const char *quote_in_meaning(const char *signature, const char *meaning);
/* The same for a sentence of a verdict, or a witness's text. */
const char *quote_in_sentence(const char *sentence, bool of_jobs_only);
