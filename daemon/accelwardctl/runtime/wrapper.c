// SPDX-License-Identifier: GPL-2.0-only
/* A script, so that runc still runs when our program is missing, crashes or cannot be loaded. */
#include "accelwardctl/runtime/runtime.h"
#include "base/str.h"

#define ENGINES_LINE "\naccelward_engines="

static const char *const engine_lists[] = {
	[ENGINE_DOCKER] = "docker",
	[ENGINE_CONTAINERD] = "containerd",
	[ENGINE_DOCKER | ENGINE_CONTAINERD] = "docker,containerd",
};

/* An upgrade of Docker may take docker-runc away, so each name stands in for the other. */
char *wrapper_text(const char *name, const char *program, unsigned int engines)
{
	char *text;

	if (asprintf(&text,
		     "#!/bin/sh\n"
		     "# Written by accelwardctl enable. It asks the guard about a container's "
		     "start, and\n"
		     "# then runs the next %s in PATH. It is safe to delete at any "
		     "time." ENGINES_LINE "%s\n"
		     "\n"
		     "case \" $* \" in\n"
		     "*' create '* | *' start '* | *' delete '*)\n"
		     "\t{ '%s' runtime -- \"$@\"; } </dev/null >/dev/null 2>&1\n"
		     "\tcase $? in\n"
		     "\t%d) exit 1 ;;\n"
		     "\t%d) exit 0 ;;\n"
		     "\tesac\n"
		     "\t;;\n"
		     "esac\n"
		     "\n"
		     "set -f\n"
		     "IFS=:\n"
		     "for name in %s; do\n"
		     "\tfor folder in $PATH /usr/local/bin /usr/sbin /usr/bin; do\n"
		     "\t\t[ -f \"$folder/$name\" ] && [ -x \"$folder/$name\" ] &&\n"
		     "\t\t\t! [ \"$folder/$name\" -ef \"${0%%/*}/$name\" ] && exec "
		     "\"$folder/$name\" \"$@\"\n"
		     "\tdone\n"
		     "done\n"
		     "echo \"$0: runc is not installed\" >&2\n"
		     "exit 127\n",
		     name, engine_lists[engines], program, EXIT_CREATE_REFUSED, EXIT_START_HELD,
		     str_equal(name, "runc") ? "runc docker-runc" : "docker-runc runc") < 0)
		return NULL;
	return text;
}

unsigned int wrapper_engines(const char *name)
{
	char text[512];
	char *list;

	if (file_read(PATH(WRAPPER_FOLDER "/%s", name), text, sizeof(text)) < 0)
		return 0;
	list = strstr(text, ENGINES_LINE);
	if (!list)
		return 0;
	list += strlen(ENGINES_LINE);
	list[strcspn(list, "\n")] = '\0';
	return (str_list_has(list, "docker") ? ENGINE_DOCKER : 0) |
	       (str_list_has(list, "containerd") ? ENGINE_CONTAINERD : 0);
}
