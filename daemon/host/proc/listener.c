// SPDX-License-Identifier: GPL-2.0-only
/* Which process listens on a TCP port. */
#include <arpa/inet.h>
#include <dirent.h>

#include "base/fields.h"
#include "host/proc/proc.h"

#define LISTENING "0A"
#define INODE_FIELD 9

/* As /proc/net prints it: each 32 bits as a number in the host's byte order. */
static struct strbuf hex_of(const void *address, size_t size, int port)
{
	struct strbuf hex = { "" };
	uint32_t word;

	for (size_t at = 0; at < size; at += sizeof(word)) {
		memcpy(&word, (const char *)address + at, sizeof(word));
		(void)snprintf(hex.text + 2 * at, sizeof(hex.text) - 2 * at, "%08X:%04X", word,
			       (unsigned int)port);
	}
	return hex;
}

/* The kernel lists listeners first, so a host's many connections need not be read. */
static uint64_t find_socket(const char *table, const void *address, size_t size, int port)
{
	AUTO_FCLOSE FILE *file = fopen(PATH("/proc/net/%s", table), "re");
	struct strbuf wanted = hex_of(address, size, port);
	char line[512];
	struct fields row;
	uint64_t inode;

	while (file && fgets(line, sizeof(line), file)) {
		const char *text = line;

		if (!fields_next(&text, "", &row) ||
		    !fields_number(&row, INODE_FIELD, UINT64_MAX, &inode))
			continue;
		if (!str_equal(row.at[3], LISTENING))
			break;
		if (str_equal(row.at[1], wanted.text))
			return inode;
	}
	return 0;
}

uint64_t listener_socket(const char *address, int port)
{
	struct in6_addr six;
	struct in_addr four;
	uint64_t inode = 0;

	if (inet_pton(AF_INET, address, &four) == 1)
		inode = find_socket("tcp", &four, sizeof(four), port)
				?: find_socket("tcp", &in6addr_any, sizeof(four), port);
	else if (inet_pton(AF_INET6, address, &six) == 1)
		inode = find_socket("tcp6", &six, sizeof(six), port);
	return inode ?: find_socket("tcp6", &in6addr_any, sizeof(six), port);
}

static bool has_socket(pid_t pid, uint64_t inode)
{
	DIR *folder = opendir(PATH("/proc/%d/fd", pid));
	const struct dirent *entry;
	char wanted[48] = "", target[48];
	bool found = false;

	STR_ADD(wanted, "socket:[%llu]", (unsigned long long)inode);
	while (folder && !found && (entry = readdir(folder)))
		found = readlinkat(dirfd(folder), entry->d_name, target, sizeof(target)) ==
				(ssize_t)strlen(wanted) &&
			memcmp(target, wanted, strlen(wanted)) == 0;
	if (folder)
		closedir(folder);
	return found;
}

pid_t listener_owner(uint64_t inode, pid_t likely)
{
	int *pids = NULL, count;
	pid_t owner = 0;

	if (likely > 0 && has_socket(likely, inode))
		return likely;
	count = list_numbers(PATH("/proc"), &pids);
	/* systemd keeps a socket that it has handed to a service. */
	for (int i = 0; i < count && !owner; i++)
		if (pids[i] > 1 && has_socket(pids[i], inode))
			owner = pids[i];
	free(pids);
	return owner;
}

/* An address of its own is a leaf, followed by "/32 host LOCAL". */
static bool has_address(pid_t pid, const char *address)
{
	static char text[64 * KIB];
	const char *rest = text;
	struct fields row;
	bool under_it = false;

	if (file_read(PATH("/proc/%d/net/fib_trie", pid), text, sizeof(text)) <= 0)
		return false;
	while (fields_next(&rest, "", &row)) {
		if (row.at[0][0] != '/')
			under_it = fields_find(&row, address) == 1;
		else if (under_it && fields_find(&row, "LOCAL") >= 0)
			return true;
	}
	return false;
}

pid_t listener_behind_proxy(pid_t proxy, const pid_t *candidates, int count)
{
	char words[1024];
	ssize_t size = file_read(PATH("/proc/%d/cmdline", proxy), words, sizeof(words));
	const char *address = NULL;

	for (const char *word = words; !address && word - words < size; word += strlen(word) + 1)
		if (str_equal(word, "-container-ip") && word + strlen(word) - words < size)
			address = word + strlen(word) + 1;
	for (int i = 0; address && i < count; i++)
		if (has_address(candidates[i], address))
			return candidates[i];
	return 0;
}
