// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/bundle/bundle.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <tar.h>
#include <time.h>

#include "base/file.h"
#include "base/str.h"

#define BLOCK 512

/* POSIX ustar. Numbers are octal text. */
struct header {
	char name[100], mode[8], uid[8], gid[8], size[12], time[12], checksum[8];
	char type, link[100], magic[6], version[2], user[32], group[32], major[8], minor[8];
	char prefix[155], padding[12];
};

static const char zeros[2 * BLOCK];

int archive_open(struct archive *archive, const char *folder)
{
	*archive = (struct archive){ 0 };
	STR_SET(archive->folder, folder);
	archive->stream = open_memstream(&archive->bytes, &archive->size);
	return archive->stream ? 0 : -ENOMEM;
}

int archive_add(struct archive *archive, const char *name, const void *data, size_t size)
{
	struct header header = {
		.mode = "0000644", .uid = "0", .gid = "0", .type = REGTYPE, .magic = TMAGIC
	};
	unsigned int sum = 0;

	if (strlen(name) >= sizeof(header.name))
		return -ENAMETOOLONG;
	STR_SET(header.name, name);
	STR_SET(header.prefix, archive->folder);
	STR_ADD(header.size, "%011zo", size);
	STR_ADD(header.time, "%011llo", (long long)time(NULL));
	memcpy(header.version, TVERSION, TVERSLEN);
	memset(header.checksum, ' ', sizeof(header.checksum));
	for (size_t i = 0; i < sizeof(header); i++)
		sum += ((const unsigned char *)&header)[i];
	(void)snprintf(header.checksum, sizeof(header.checksum) - 1, "%06o", sum);
	(void)fwrite(&header, sizeof(header), 1, archive->stream);
	(void)fwrite(data, 1, size, archive->stream);
	(void)fwrite(zeros, 1, -size % BLOCK, archive->stream);
	return ferror(archive->stream) ? -ENOMEM : 0;
}

static const char *find_gzip(void)
{
	if (access("/bin/gzip", X_OK) == 0)
		return "/bin/gzip";
	return access("/usr/bin/gzip", X_OK) == 0 ? "/usr/bin/gzip" : NULL;
}

bool archive_can_compress(void)
{
	return find_gzip();
}

static int start_gzip(int from, int to, pid_t *ret)
{
	char *const arguments[] = { "gzip", NULL }, *const environment[] = { NULL };
	posix_spawn_file_actions_t actions;
	int error = posix_spawn_file_actions_init(&actions);

	if (error)
		return -error;
	error = posix_spawn_file_actions_adddup2(&actions, from, STDIN_FILENO) ?:
		posix_spawn_file_actions_adddup2(&actions, to, STDOUT_FILENO) ?:
		posix_spawn(ret, find_gzip() ?: "", &actions, NULL, arguments, environment);
	posix_spawn_file_actions_destroy(&actions);
	return -error;
}

static int write_compressed(int fd, const struct archive *archive)
{
	int ends[2], error, status = 0;
	pid_t pid = 0;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	error = start_gzip(ends[0], fd, &pid);
	close(ends[0]);
	if (error == 0)
		error = fd_write_all(ends[1], archive->bytes, archive->size);
	close(ends[1]);
	/* gzip has then said why. */
	return pid > 0 && (waitpid(pid, &status, 0) < 0 || status != 0) ? -EIO : error;
}

static int write_file(const struct archive *archive, const char *path, bool compress)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int error;

	if (fd < 0)
		return -errno;
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	error = compress ? write_compressed(fd, archive)
			 : fd_write_all(fd, archive->bytes, archive->size);
	/* The next step is often to power cycle the host. */
	if (error == 0 && fsync(fd) < 0)
		error = -errno;
	if (error < 0)
		(void)unlink(path);
	return error;
}

int archive_save(struct archive *archive, const char *path, bool compress)
{
	bool whole =
		fwrite(zeros, sizeof(zeros), 1, archive->stream) == 1 && !ferror(archive->stream);
	int error = fclose(archive->stream) == 0 && whole ? write_file(archive, path, compress)
							  : -ENOMEM;

	free(archive->bytes);
	return error;
}
