// SPDX-License-Identifier: GPL-2.0-only
/* Finds a server's process and reads its counters. If they stand still, asks it for one token. */
#include <time.h>

#include "base/clock.h"
#include "host/proc/proc.h"
#include "server_probe/private.h"

#define PROMPT_TOKENS 4

/* Where a visit goes. */
struct endpoints {
	struct server server;
	struct server_address address;
	char metrics[512];
	bool metrics_get_key;
};

static const char *local_address(const char *url, struct server_address *ret)
{
	const char *wrong = server_target_address(url, ret);

	if (!wrong && !address_is_this_hosts(ret->host))
		return _("that address is not this host's. Only a local server can be probed");
	return wrong;
}

static const char *find_endpoints(const struct server_target *target, struct endpoints *ret)
{
	struct server_address metrics;
	const char *wrong = local_address(target->url, &ret->address);

	if (!wrong)
		wrong = local_address(target->metrics[0] ? target->metrics : target->url, &metrics);
	if (wrong)
		return wrong;
	STR_ADD(ret->server.url, "%s%s", ret->address.origin, ret->address.path);
	STR_SET(ret->server.model, target->model);
	if (target->metrics[0] && metrics.path[0])
		STR_ADD(ret->metrics, "%s%s", metrics.origin, metrics.path);
	else
		STR_ADD(ret->metrics, "%s/metrics", metrics.root);
	ret->metrics_get_key = str_equal(metrics.origin, ret->address.origin);
	if (!target->key_file[0])
		return NULL;
	return key_file_refusal(target->key_file)
		       ?: server_key_read(PATH("%s", target->key_file), &ret->server);
}

static void find_process(const struct visit *visit, const struct server_address *address,
			 struct visit_report *report)
{
	uint64_t inode = listener_socket(address->host, address->port);
	pid_t pid = inode ? listener_owner(inode, visit->pid) : 0;
	struct timespec up;

	if (!pid || identity_read(pid, &report->identity) < 0)
		return;
	if (report->identity.uid == 0 && str_equal(report->identity.comm, "docker-proxy")) {
		/* The same holder each time, since another would look like a restart. */
		pid = listener_behind_proxy(pid, &visit->pid, visit->pid > 0)
			      ?: listener_behind_proxy(pid, visit->holders, visit->holder_count);
		if (!pid || identity_read(pid, &report->identity) < 0)
			return;
	}
	report->pid = pid;
	if (clock_gettime(CLOCK_BOOTTIME, &up) == 0)
		report->age_ms = MAX(0, up.tv_sec - (int64_t)report->identity.start_ticks /
							    sysconf(_SC_CLK_TCK)) *
				 SECOND_MS;
}

/* By a signal, a debugger or "docker pause". */
static bool is_paused(pid_t pid)
{
	struct proc_stat stat;

	return pid && ((thread_stat(pid, &stat) == 0 && (stat.state == 'T' || stat.state == 't')) ||
		       sleeper_is_frozen(&(struct sleeper){ pid, pid }));
}

static double read_count(const struct endpoints *endpoints)
{
	char *page = server_fetch(endpoints->metrics,
				  endpoints->metrics_get_key ? endpoints->server.key : "");
	double count = page ? server_count_work(page) : COUNT_UNKNOWN;

	free(page);
	return count;
}

/* Reads the counters anew, and says whether they have risen. */
static bool has_worked(const struct endpoints *endpoints, struct visit_report *report)
{
	double before = report->count, now = read_count(endpoints);

	if (now >= 0)
		report->count = now;
	return before >= 0 && now > before;
}

static enum visit_outcome ask_for_token(const struct visit *visit, const struct server *server,
					struct visit_report *report)
{
	struct generation one = { PROMPT_TOKENS, 1, visit->patience_ms,
				  (unsigned int)clock_monotonic_ms() };
	struct generated got = server_generate(server, &one, NULL, NULL);

	if (got.end == GENERATION_DONE || got.tokens > 0)
		return VISIT_WORKS;
	if (got.end == GENERATION_REFUSED && got.status != 200 && got.status != 429 &&
	    got.status < 500) {
		STR_ADD(report->why, _("it refuses a request for one token (HTTP %d: %s)"),
			got.status, got.error);
		return VISIT_IMPOSSIBLE;
	}
	/* A server that loads its model, or a gateway whose server has been stopped. */
	if (got.end == GENERATION_ERROR && (got.status == 502 || got.status == 503)) {
		STR_ADD(report->why, _("it is not ready (HTTP %d: %s)"), got.status, got.error);
		return VISIT_NOT_READY;
	}
	STR_SET(report->why, got.error);
	return (got.end == GENERATION_ERROR && got.status != 504) || got.end == GENERATION_CUT
		       ? VISIT_ERROR
		       : VISIT_NO_TOKEN;
}

static enum visit_outcome ask(const struct visit *visit, struct server *server,
			      struct visit_report *report)
{
	switch (server_find(server, report->why, sizeof(report->why))) {
	case SERVER_READY:
		return ask_for_token(visit, server, report);
	case SERVER_SILENT:
		return VISIT_NO_TOKEN;
	case SERVER_NOT_READY:
		return VISIT_NOT_READY;
	case SERVER_CLOSED:
		return VISIT_CLOSED;
	default:
		return VISIT_IMPOSSIBLE;
	}
}

void server_visit(const struct visit *visit, struct visit_report *ret)
{
	struct endpoints endpoints = { 0 };
	const char *wrong = find_endpoints(&visit->target, &endpoints);

	*ret = (struct visit_report){ VISIT_IMPOSSIBLE, COUNT_UNKNOWN };
	if (wrong) {
		STR_SET(ret->why, wrong);
		return;
	}
	find_process(visit, &endpoints.address, ret);
	if (ret->pid == visit->pid)
		ret->count = visit->count;
	if (is_paused(ret->pid)) {
		ret->outcome = VISIT_PAUSED;
		return;
	}
	if (has_worked(&endpoints, ret)) {
		ret->outcome = VISIT_WORKS;
		return;
	}
	ret->outcome = ask(visit, &endpoints.server, ret);
	if (ret->outcome == VISIT_CLOSED)
		ret->count = COUNT_UNKNOWN;
	/* Others may have been served while we waited. Our own token is not to count next time. */
	else if (ret->outcome != VISIT_IMPOSSIBLE && has_worked(&endpoints, ret))
		ret->outcome = VISIT_WORKS;
	else if (ret->outcome == VISIT_NO_TOKEN && is_paused(ret->pid))
		ret->outcome = VISIT_PAUSED;
}
