// SPDX-License-Identifier: GPL-2.0-only
#include "config/config.h"

#include "base/str.h"

bool command_split(const char *text, wordexp_t *ret, char *reason, size_t size)
{
	int error = wordexp(text, ret, WRDE_NOCMD);

	if (!error && ret->we_wordc > 0)
		return true;
	if (!error || error == WRDE_NOSPACE)
		wordfree(ret);
	str_copy(reason, size,
		 error == WRDE_BADCHAR || error == WRDE_CMDSUB
			 ? _("no shell runs the command, so it cannot have | & ; < > ( ) { } or "
			     "`; put those in a script")
		 : error == WRDE_SYNTAX ? _("a quote in the command is not closed")
		 : error		? _("out of memory")
					: _("the command is empty"));
	return false;
}
