// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/page_file.h"

#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>

#include "accelwardctl/command.h"
#include "base/file.h"
#include "base/str.h"

static int cannot_write(const char *path, const char *why)
{
	return command_fail(_("cannot write %s: %s"), path, why);
}

/* In "explain --html ticket.tar.gz", the name of the page has been forgotten. */
static bool is_page(const char *path)
{
	char start[sizeof(HTML_START)];

	return file_read(path, start, sizeof(start)) >= 0 && str_equal(start, HTML_START);
}

int page_file_check(const char *path)
{
	char folder[PATH_MAX];
	struct stat facts;

	if (!*path || *path == '-')
		return command_fail(_("the name of a file must follow --html"));
	if (lstat(path, &facts) < 0) {
		if (errno != ENOENT || path[strlen(path) - 1] == '/')
			return cannot_write(path, strerror(errno));
	} else if (S_ISLNK(facts.st_mode)) {
		return cannot_write(path, _("it is a symbolic link"));
	} else if (!S_ISREG(facts.st_mode)) {
		return cannot_write(path, _("it is not a regular file"));
	} else if (facts.st_size > 0 && !is_page(path)) {
		return cannot_write(path, _("it exists, and is not an earlier page"));
	}
	STR_SET(folder, path);
	return access(dirname(folder), W_OK | X_OK) < 0 ? cannot_write(path, strerror(errno))
							: EXIT_SUCCESS;
}

int page_file_save(FILE *page, const char *path, bool json)
{
	AUTO_FREE char *html = page ? html_end(page) : NULL;
	sigset_t all, before;
	int error;

	if (!html)
		return command_fail(_("out of memory"));
	if (page_file_check(path) != EXIT_SUCCESS)
		return EXIT_ERROR;
	(void)signal(SIGXFSZ, SIG_IGN);
	/* So that an interruption leaves no draft behind. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	/* It may quote logs and commands, and the next step is often to power cycle the host. */
	error = file_replace(path, html, strlen(html), 0600, /* durable= */ true);
	sigprocmask(SIG_SETMASK, &before, NULL);
	if (error < 0)
		return cannot_write(path, strerror(-error));
	if (!json) {
		(void)putchar('\n');
		paragraph_print(stdout, "", STYLE_BOLD, _("Wrote %s"), path);
	}
	return EXIT_SUCCESS;
}
