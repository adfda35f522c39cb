// SPDX-License-Identifier: GPL-2.0-only
#include "base/control_socket.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/file.h"
#include "base/json.h"
#include "base/str.h"

#define ANSWER_SECONDS 20

static int control_address(struct sockaddr_un *address)
{
	struct path path = path_of(RUN_FOLDER "/control");

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (strlen(path.text) >= sizeof(address->sun_path))
		return -ENAMETOOLONG;
	STR_SET(address->sun_path, path.text);
	return 0;
}

/* Never under --root: the process is a real one. */
struct caller caller_of(pid_t pid, uid_t own_uid)
{
	struct strbuf path = { "" };
	uint64_t uid;

	STR_ADD(path.text, "/proc/%d/loginuid", pid);
	return file_read_u64(path.text, 10, &uid) == 0 && uid < (uid_t)-1
		       ? (struct caller){ (uid_t)uid, true }
		       : (struct caller){ own_uid };
}

int control_listen(void)
{
	struct sockaddr_un address;
	int result = control_address(&address), fd;
	mode_t mask;

	if (result < 0)
		return result;
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return -errno;
	unlink(address.sun_path);
	mask = umask(0177);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) < 0 || listen(fd, 16) < 0)
		result = -errno;
	umask(mask);
	if (result < 0)
		close(fd);
	return result < 0 ? result : fd;
}

int control_send(int fd, const json_t *message)
{
	AUTO_FREE char *text = json_dump_stored(message, JSON_STORED);

	if (!text)
		return -ENOMEM;
	return send(fd, text, strlen(text), MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int control_receive(int fd, json_t **ret)
{
	char text[CONTROL_MESSAGE_MAX];
	ssize_t size = recv(fd, text, sizeof(text), 0);

	if (size < 0)
		return errno == EAGAIN ? -ETIMEDOUT : -errno;
	if (size == 0)
		return -ECONNRESET;
	*ret = json_restore_messages(json_loadb(text, (size_t)size, 0, NULL));
	return *ret ? 0 : -EBADMSG;
}

int control_call(const json_t *request, json_t **ret_answer)
{
	return control_call_within(request, ANSWER_SECONDS, ret_answer);
}

int control_call_within(const json_t *request, int seconds, json_t **ret_answer)
{
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	const struct timeval limit = { .tv_sec = seconds };
	struct sockaddr_un address;
	int result = fd < 0 ? -errno : control_address(&address);

	if (result < 0)
		return result;
	if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) < 0 ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) < 0 ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		return errno == EAGAIN ? -ETIMEDOUT : -errno;
	return control_send(fd, request) ?: control_receive(fd, ret_answer);
}
