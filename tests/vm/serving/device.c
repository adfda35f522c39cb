// SPDX-License-Identifier: GPL-2.0-only
#include "device.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../standin/uapi.h"

#define QUEUED_WORK_S 0.4

struct host *host;
static struct worker *self;
static int memory_node;

static bool uses(int card)
{
	return self->cards & 1U << card;
}

static int open_node(const char *path)
{
	int fd = open(path, O_RDWR);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static struct worker *take_worker(void)
{
	for (struct worker *worker = host->workers; worker < host->workers + WORKERS_MAX;
	     worker++) {
		pid_t pid = worker->pid;

		if ((!pid || kill(pid, 0) < 0) &&
		    __sync_bool_compare_and_swap(&worker->pid, pid, getpid())) {
			*worker = (struct worker){ .pid = getpid() };
			return worker;
		}
	}
	errx(1, "too many processes use the cards");
}

void device_open(void)
{
	int state = open_node(HOST_STATE);
	const char *visible;
	char path[32];

	host = mmap(NULL, sizeof(*host), PROT_READ | PROT_WRITE, MAP_SHARED, state, 0);
	if (host == MAP_FAILED)
		err(1, "mmap");
	close(state);
	self = take_worker();
	if (host->flaw == FLAW_ELSEWHERE)
		return;

	visible = getenv(host->ascend ? "ASCEND_RT_VISIBLE_DEVICES" : "HIP_VISIBLE_DEVICES");
	for (int i = 0; i < host->card_count; i++) {
		if (visible && !strchr(visible, '0' + i))
			continue;
		self->cards |= 1U << i;
		snprintf(path, sizeof(path), "/dev/davinci%u", host->cards[i].chip);
		if (host->ascend)
			open_node(path);
	}
	if (host->ascend)
		open_node("/dev/davinci_manager");
	memory_node = open_node(host->ascend ? "/dev/devmm_svm" : "/dev/kfd");
}

/* The cards are alike. Allocators take memory in blocks of 2 MiB. */
static unsigned long long bytes_of(double share)
{
	const struct card *card = host->cards;

	return ((unsigned long long)(share * (double)card->memory) - card->own_memory) &
	       ~(2 * MIB - 1);
}

bool device_hold(double share)
{
	for (int i = 0; i < host->card_count; i++) {
		struct standin_request request = { host->cards[i].chip, bytes_of(share) };

		if (uses(i) && ioctl(memory_node, STANDIN_HOLD, &request) < 0)
			return false;
	}
	self->bytes = bytes_of(share);
	return true;
}

/* In the words of torch_npu, and of PyTorch for HIP. */
void device_print_out_of_memory(const char *prefix, double share)
{
	const struct card *card = host->cards;
	double wanted = (double)(bytes_of(share) - self->bytes) / MIB;
	double spare = (double)(card->memory - card->own_memory - self->bytes) / MIB;
	double total = (double)card->memory / MIB / 1024, held = (double)self->bytes / MIB / 1024;

	if (host->ascend)
		printf("%sRuntimeError: NPU out of memory. Tried to allocate %.2f MiB (NPU 0; "
		       "%.2f GiB total capacity; %.2f GiB already allocated; %.2f GiB current "
		       "active; %.2f MiB free; %.2f GiB reserved in total by PyTorch) If reserved "
		       "memory is >> allocated memory try setting max_split_size_mb to avoid "
		       "fragmentation.\n",
		       prefix, wanted, total, held, held, spare, held);
	else
		printf("%storch.OutOfMemoryError: HIP out of memory. Tried to allocate %.2f MiB. "
		       "GPU 0 has a total capacity of %.2f GiB of which %.2f MiB is free. Of the "
		       "allocated memory %.2f GiB is allocated by PyTorch, and 0 bytes is reserved "
		       "by PyTorch but unallocated.\n",
		       prefix, wanted, total, spare, held);
}

void device_work(int effort, int requests, int tokens)
{
	self->until = now() + QUEUED_WORK_S;
	self->effort = effort;
	self->requests = requests;
	if (effort > self->peak)
		self->peak = effort;
	for (int i = 0; i < host->card_count; i++)
		if (uses(i))
			__sync_fetch_and_add(&host->cards[i].traffic, tokens);
}

double device_speed(void)
{
	double speed = 1;

	for (int i = 0; i < host->card_count; i++)
		if (uses(i) && host->cards[i].clock < speed)
			speed = host->cards[i].clock;
	return speed;
}
