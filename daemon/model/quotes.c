// SPDX-License-Identifier: GPL-2.0-only
#include "model/event.h"

bool origin_quotes(enum origin origin)
{
	return origin <= ORIGIN_KERNEL_LOG;
}

const char *quote_in_meaning(const char *signature, const char *meaning)
{
	return str_list_has("panic, panic-end, cann-exception, cann-exception-die, "
			    "cann-exception-reason",
			    signature)
		       ? message_find(meaning, " (")
		       : NULL;
}

static const char *end_of(const char *sentence, const char *phrase)
{
	const char *found = message_find(sentence, phrase);

	return found ? message_find(found, ":") : NULL;
}

const char *quote_in_sentence(const char *sentence, bool of_jobs_only)
{
	const char *of_a_job = end_of(sentence, "A kernel stopped itself: ");

	if (of_a_job || of_jobs_only)
		return of_a_job;
	return end_of(sentence, " holds a panic: ") ?: end_of(sentence, " has a line on it: ");
}
