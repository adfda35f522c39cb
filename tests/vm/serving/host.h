/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the host's physics and the programs that work on its cards share, in a mapped file. The flaw
 * is here alone, so that no command line or environment shows it.
 */
#ifndef SERVING_HOST_H
#define SERVING_HOST_H

#include <stdbool.h>
#include <sys/types.h>
#include <time.h>

#define HOST_FOLDER "/rig/serving"
#define HOST_STATE HOST_FOLDER "/state"
#define CARDS_MAX 2
#define WORKERS_MAX 16
#define MIB (1ULL << 20)

enum flaw {
	FLAW_NONE,
	FLAW_AIRFLOW,
	FLAW_SUPPLY,
	FLAW_MEMORY,
	FLAW_LINK,
	FLAW_CRASH,
	FLAW_HANG,
	FLAW_ELSEWHERE,
	FLAW_COUNT
};

struct card {
	char address[16];
	unsigned int chip; /* Ascend's physical id, or KFD's gpu_id */
	int dcmi_id;
	unsigned long long memory, own_memory; /* all of it, and what no process holds */
	unsigned long long traffic;	       /* tokens that have crossed its link */
	double clock;			       /* as a share of the highest */
	bool dead;
};

/* A process that uses cards. */
struct worker {
	pid_t pid;
	unsigned int cards; /* a bit for each */
	unsigned long long bytes;
	int requests;
	/* In percent of a card's range of power: now, and the most since the physics last looked.
	 */
	int effort, peak;
	double until; /* a process that is stopped or killed queues no more work */
};

struct host {
	enum flaw flaw;
	int flaw_tokens;
	bool ascend;
	int card_count;
	struct card cards[CARDS_MAX];
	struct worker workers[WORKERS_MAX];
};

static inline double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#endif
