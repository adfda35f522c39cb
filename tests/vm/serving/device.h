/* SPDX-License-Identifier: GPL-2.0-only */
/* A process's use of its cards, which are those that the vendor's variable names, or else all. */
#ifndef SERVING_DEVICE_H
#define SERVING_DEVICE_H

#include "host.h"

extern struct host *host;

/* Exits if it cannot. */
void device_open(void);
/* Holds this share of each card, with the card's own memory; false if that does not fit. */
bool device_hold(double share);
void device_print_out_of_memory(const char *prefix, double share);
/* Says what the cards do from now on, and how many tokens they did. Call it ten times a second. */
void device_work(int effort, int requests, int tokens);
/* The slowest card's clock, as a share of the highest; 0 if one is dead. */
double device_speed(void);

#endif
