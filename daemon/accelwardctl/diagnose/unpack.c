// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/diagnose/diagnose.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "base/file.h"

#define EXIT_NO_TOOL 127

const char *unpack_tool(const char *head, size_t length)
{
	static const char *const formats[][2] = { { "\x1f\x8b", "gzip" },
						  { "\xfd"
						    "7zXZ",
						    "xz" },
						  { "\x28\xb5\x2f\xfd", "zstd" } };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		if (length >= strlen(formats[i][0]) &&
		    !memcmp(head, formats[i][0], strlen(formats[i][0])))
			return formats[i][1];
	return NULL;
}

/* A pipe cannot be rewound, so a process gives the tool the head and then the rest. */
static pid_t start_feeder(int to, int file, const char *head, size_t length)
{
	static char block[64 * KIB];
	pid_t pid = fork();
	ssize_t got;

	if (pid != 0)
		return pid;
	dup2(file, STDIN_FILENO);
	fd_close_others(to);
	if (fd_write_all(to, head, length) == 0)
		while ((got = read(STDIN_FILENO, block, sizeof(block))) > 0)
			if (fd_write_all(to, block, (size_t)got) < 0)
				break;
	_exit(0);
}

static pid_t start_tool(const char *tool, int from, int to)
{
	pid_t pid = fork();

	if (pid != 0)
		return pid;
	dup2(from, STDIN_FILENO);
	dup2(to, STDOUT_FILENO);
	execlp(tool, tool, "-dcq", (char *)NULL);
	_exit(EXIT_NO_TOOL);
}

int unpack_start(struct unpacker *unpacker, const char *tool, int file, const char *head,
		 size_t length)
{
	int packed[2], text[2], error;

	if (pipe2(packed, O_CLOEXEC) < 0)
		return -errno;
	unpacker->feeder = start_feeder(packed[1], file, head, length);
	close(packed[1]);

	AUTO_CLOSE int from = packed[0];

	if (unpacker->feeder < 0 || pipe2(text, O_CLOEXEC) < 0)
		return -errno;
	unpacker->tool = start_tool(tool, from, text[1]);
	error = errno;
	close(text[1]);
	if (unpacker->tool > 0)
		return text[0];
	close(text[0]);
	return -error;
}

enum unpack_result unpack_end(const struct unpacker *unpacker)
{
	int status = -1;

	waitpid(unpacker->tool, &status, 0);
	/* It may still wait for input that nobody wants. */
	kill(unpacker->feeder, SIGKILL);
	waitpid(unpacker->feeder, NULL, 0);
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_NO_TOOL)
		return UNPACK_NO_TOOL;
	return status == 0 ? UNPACK_DONE : UNPACK_FAILED;
}
