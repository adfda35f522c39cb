// SPDX-License-Identifier: GPL-2.0-only
/* Keeps check's answer in a folder of its own, for a pod that sees nothing else of the host. */
#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "output/check.h"
#include "output/incident_json.h"
#include "service/service.h"

#define FOLDER RUN_FOLDER "/check"
#define FILE_PATH FOLDER "/npd"

void check_file_write(const json_t *status)
{
	static const int statuses[] = NPD_STATUSES;
	static struct phrase written;
	AUTO_JSON json_t *problems = json_array();
	enum check_level health = check_judge(status, 0, problems);
	struct phrase text = { "" };

	STR_ADD(text.text, "%d %s\n", statuses[health],
		check_line(status, problems, NPD_LINE_MAX).text);
	if (str_equal(text.text, written.text) && file_exists(PATH(FILE_PATH)))
		return;
	if (file_make_folders(PATH(FOLDER)) == 0 &&
	    file_replace(PATH(FILE_PATH), text.text, strlen(text.text), 0644, false) == 0)
		written = text;
}

/* Its time shows that the daemon is at work. */
static void tick(void)
{
	(void)utimensat(AT_FDCWD, PATH(FILE_PATH), NULL, 0);
}

const struct part check_file_part = { .tick = tick };
