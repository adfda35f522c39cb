// SPDX-License-Identifier: GPL-2.0-only
#include "base/notify.h"

#include <sys/socket.h>
#include <sys/un.h>

#include "base/str.h"

bool notify_manager(const char *state)
{
	const char *name = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	AUTO_CLOSE int fd = -1;

	if (!name || !name[0] || strlen(name) >= sizeof(address.sun_path))
		return true;
	STR_SET(address.sun_path, name);
	if (name[0] == '@')
		address.sun_path[0] = '\0';
	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	return fd >= 0 &&
	       sendto(fd, state, strlen(state), MSG_NOSIGNAL, (struct sockaddr *)&address,
		      (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(name))) >= 0;
}
