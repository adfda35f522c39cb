// SPDX-License-Identifier: GPL-2.0-only
#include "model/holder.h"

struct holding *process_holding(const struct process *process, bdf_t device, int chip)
{
	for (int i = 0; i < process->holding_count; i++)
		if (process->holdings[i].device == device && process->holdings[i].chip == chip)
			return &process->holdings[i];
	return NULL;
}

bool identity_same_job(const struct identity *a, const struct identity *b)
{
	if (a->job[0] || b->job[0])
		return str_equal(a->job, b->job);
	if (a->pod[0] || b->pod[0])
		return str_equal(a->pod, b->pod) && str_equal(a->pod_namespace, b->pod_namespace);
	if (a->container[0] || b->container[0])
		return str_equal(a->container, b->container);
	return a->group > 1 && a->group == b->group;
}

void identity_title(pid_t pid, const struct identity *identity, char *to, size_t size)
{
	to[0] = '\0';
	str_append(to, size, "%s (pid %d", identity->comm[0] ? identity->comm : "a process", pid);
	if (identity->pod[0])
		str_append(to, size, ", pod %s%s%s", identity->pod_namespace,
			   identity->pod_namespace[0] ? "/" : "", identity->pod);
	if (identity->container[0])
		str_append(to, size, ", container %.8s", identity->container);
	if (identity->container_name[0] && !identity->pod[0])
		str_append(to, size, " %s", identity->container_name);
	if (identity->job[0])
		str_append(to, size, ", Slurm job %s", identity->job);
	str_append(to, size, ")");
}
