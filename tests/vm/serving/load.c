// SPDX-License-Identifier: GPL-2.0-only
/*
 * burn [RAMP_SECONDS]: works the cards until it is killed. As under a launcher, a child does the
 * work, and goes on if only its parent is killed.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device.h"

#define STEP_US 100000
#define STEP_TOKENS 250

int main(int argc, char **argv)
{
	double ramp = argc > 1 ? strtod(argv[1], NULL) : 0, began = now();
	pid_t child = fork();
	int status = 0;

	if (child < 0)
		err(1, "fork");
	if (child)
		return waitpid(child, &status, 0) < 0 || status;

	device_open();
	if (!device_hold(0.1))
		errx(1, "out of memory");
	while (device_speed() > 0) {
		double share = now() - began < ramp ? (now() - began) / ramp : 1;

		device_work((int)(100 * share), 0, (int)(STEP_TOKENS * share));
		usleep(STEP_US);
	}
	errx(1, "the device does not answer");
}
