// SPDX-License-Identifier: GPL-2.0-only
/* Which servers the settings name, and whether the daemon may ask them. */
#include <arpa/inet.h>
#include <ifaddrs.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/trust.h"
#include "server_probe/private.h"

static void copy_entry(const char *list, int index, char *to, size_t size)
{
	for (; index > 0 && list; index--)
		list = strchr(list, ',') ? strchr(list, ',') + 1 : NULL;
	list = list ? list + strspn(list, " \t") : "";
	str_copy(to, MIN(size, strcspn(list, ",") + 1), list);
	(void)str_trim(to);
}

#define COPY_ENTRY(list, index, array) copy_entry(list, index, array, sizeof(array))

bool server_target_of(const struct config *config, int index, struct server_target *ret)
{
	memset(ret, 0, sizeof(*ret));
	COPY_ENTRY(config->servers, index, ret->url);
	COPY_ENTRY(config->server_metrics, index, ret->metrics);
	COPY_ENTRY(config->server_models, index, ret->model);
	COPY_ENTRY(config->server_key_files, index, ret->key_file);
	return ret->url[0];
}

const char *server_target_address(const char *url, struct server_address *ret)
{
	const char *wrong = server_address_parse(url, ret);
	char numbered[256] = "";
	struct in6_addr ignored;

	if (wrong)
		return wrong;
	if (strcasecmp(ret->host, "localhost") == 0 || str_equal(ret->host, "0.0.0.0")) {
		STR_ADD(numbered, "%s://127.0.0.1:%d%s", ret->https ? "https" : "http", ret->port,
			ret->path);
		return server_address_parse(numbered, ret);
	}
	if (inet_pton(strchr(ret->host, ':') ? AF_INET6 : AF_INET, ret->host, &ignored) != 1)
		return _("the URL must have localhost or an IP address, and not a name");
	return NULL;
}

bool server_probe_check(const struct config *config, char *reason, size_t size)
{
	struct server_target target;
	struct server_address address;

	for (int i = 0; i < PROBED_SERVERS_MAX; i++) {
		const char *wrong = NULL;

		if (server_target_of(config, i, &target))
			wrong = server_target_address(target.url, &address);
		if (!wrong && target.metrics[0])
			wrong = server_target_address(target.metrics, &address);
		if (wrong) {
			(void)message_format(reason, size, _("server %d under [server_probe]: %s"),
					     i + 1, wrong);
			return false;
		}
	}
	return true;
}

static bool is_at(const struct sockaddr *own, int family, const struct in6_addr *address)
{
	if (!own || own->sa_family != family)
		return false;
	if (family == AF_INET)
		return memcmp(&((const struct sockaddr_in *)own)->sin_addr, address,
			      sizeof(struct in_addr)) == 0;
	return memcmp(&((const struct sockaddr_in6 *)own)->sin6_addr, address, sizeof(*address)) ==
	       0;
}

bool address_is_this_hosts(const char *address)
{
	int family = strchr(address, ':') ? AF_INET6 : AF_INET;
	struct in6_addr bytes;
	struct ifaddrs *all;
	bool found = false;

	if (inet_pton(family, address, &bytes) != 1)
		return false;
	if (family == AF_INET ? bytes.s6_addr[0] == IN_LOOPBACKNET : IN6_IS_ADDR_LOOPBACK(&bytes))
		return true;
	if (getifaddrs(&all) < 0)
		return false;
	for (const struct ifaddrs *each = all; each && !found; each = each->ifa_next)
		found = is_at(each->ifa_addr, family, &bytes);
	freeifaddrs(all);
	return found;
}

const char *key_file_refusal(const char *path)
{
	char ignored[PATH_MAX];
	struct stat info;

	if (stat(PATH("%s", path), &info) < 0 || !S_ISREG(info.st_mode))
		return _("its key file is missing, or is no regular file");
	if (info.st_mode & (S_IRWXG | S_IRWXO) ||
	    !file_is_roots(PATH("%s", path), ignored, sizeof(ignored)))
		return _("others than root can read or replace its key file. Give it to root with "
			 "mode 600, in a folder that only root can write to");
	return NULL;
}
