// SPDX-License-Identifier: GPL-2.0-only
#include "base/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/str.h"

static const char *root_folder = "";

void path_set_root(const char *root)
{
	root_folder = root;
}

bool path_has_root(void)
{
	return *root_folder;
}

struct path path_of(const char *format, ...)
{
	struct path path;
	size_t used;
	va_list args;
	int length;

	STR_SET(path.text, root_folder);
	used = strlen(path.text);
	va_start(args, format);
	length = vsnprintf(path.text + used, sizeof(path.text) - used, format, args);
	va_end(args);
	if (length < 0 || used + (size_t)length >= sizeof(path.text))
		path.text[0] = '\0';
	return path;
}

bool file_exists(const char *path)
{
	return access(path, F_OK) == 0;
}

ssize_t file_read(const char *path, char *buffer, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	size_t used = 0;

	buffer[0] = '\0';
	if (fd < 0)
		return -errno;
	while (used + 1 < size) {
		ssize_t got = read(fd, buffer + used, size - used - 1);

		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return -errno;
		if (got == 0)
			break;
		used += (size_t)got;
		buffer[used] = '\0';
	}
	return (ssize_t)used;
}

int file_read_line(const char *path, char *buffer, size_t size)
{
	ssize_t length = file_read(path, buffer, size);

	if (length < 0)
		return (int)length;
	buffer[strcspn(buffer, "\n")] = '\0';
	str_copy(buffer, size, str_trim(buffer));
	return 0;
}

int file_read_u64(const char *path, int base, uint64_t *ret)
{
	char line[64];
	int error = file_read_line(path, line, sizeof(line));

	return error ? error : str_to_u64(line, base, ret);
}

int file_link_name(const char *path, char *buffer, size_t size)
{
	char target[PATH_MAX];
	ssize_t length = readlink(path, target, sizeof(target) - 1);
	const char *slash;

	buffer[0] = '\0';
	if (length < 0)
		return -errno;
	target[length] = '\0';
	slash = strrchr(target, '/');
	str_copy(buffer, size, slash ? slash + 1 : target);
	return 0;
}

int file_make_folders(const char *path)
{
	char part[PATH_MAX];

	STR_SET(part, path);
	for (char *slash = part; *slash && (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		(void)mkdir(part, 0755);
		*slash = '/';
	}
	return mkdir(part, 0755) == 0 || errno == EEXIST ? 0 : -errno;
}

int fd_write_all(int fd, const void *data, size_t size)
{
	const char *rest = data;

	while (size > 0) {
		ssize_t written = write(fd, rest, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return -errno;
		rest += written;
		size -= (size_t)written;
	}
	return 0;
}

static int sync_folder_of(const char *path)
{
	AUTO_CLOSE int fd = -1;
	char folder[PATH_MAX];
	char *slash;

	STR_SET(folder, path);
	slash = strrchr(folder, '/');
	if (slash)
		slash[1] = '\0';
	fd = open(slash ? folder : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 || fsync(fd) < 0 ? -errno : 0;
}

int file_replace(const char *path, const void *data, size_t size, mode_t mode, bool durable)
{
	const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
	AUTO_CLOSE int fd = -1;
	char draft[PATH_MAX] = "";
	int error;

	STR_ADD(draft, "%s.new", path);
	/* In another user's folder, what has the draft's name may be a link or a FIFO. */
	fd = open(draft, flags, mode);
	if (fd < 0 && errno == EEXIST && unlink(draft) == 0)
		fd = open(draft, flags, mode);
	if (fd < 0)
		return -errno;
	(void)fchmod(fd, mode);
	error = fd_write_all(fd, data, size);
	if (!error && ((durable && fsync(fd) < 0) || rename(draft, path) < 0))
		error = -errno;
	if (error) {
		(void)unlink(draft);
		return error;
	}
	return durable ? sync_folder_of(path) : 0;
}

int file_make_private(const char *path)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat info;
	void *bytes;
	int error;

	if (fd < 0 || fstat(fd, &info) < 0)
		return errno == ENOENT ? 0 : -errno;
	if (!S_ISREG(info.st_mode) || !(info.st_mode & (S_IRWXG | S_IRWXO)))
		return 0;
	if (fchmod(fd, 0600) < 0)
		return -errno;
	if (info.st_size == 0)
		return file_replace(path, "", 0, 0600, true);
	bytes = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		return -errno;
	error = file_replace(path, bytes, (size_t)info.st_size, 0600, true);
	(void)munmap(bytes, (size_t)info.st_size);
	return error;
}

bool file_is_ours(const char *path)
{
	struct stat info;

	return geteuid() == 0 || (stat(path, &info) == 0 && info.st_uid == geteuid());
}

void fd_close_others(int keep)
{
	DIR *folder = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!folder) {
		for (int fd = STDERR_FILENO + 1, end = getdtablesize(); fd < end; fd++)
			if (fd != keep)
				close(fd);
		return;
	}
	while ((entry = readdir(folder))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != keep && fd != dirfd(folder))
			close(fd);
	}
	closedir(folder);
}

static int is_number(const struct dirent *entry)
{
	uint64_t value;

	return str_to_u64(entry->d_name, 10, &value) == 0 && value <= INT32_MAX;
}

int list_numbers(const char *folder, int **ret)
{
	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(folder, &entries, is_number, versionsort);

	*ret = NULL;
	if (count < 0)
		return -errno;
	*ret = calloc((size_t)count + 1, sizeof(**ret));
	for (int i = 0; i < count; i++) {
		if (*ret)
			(*ret)[i] = (int)strtol(entries[i]->d_name, NULL, 10);
		free(entries[i]);
	}
	return *ret ? count : -ENOMEM;
}
