// SPDX-License-Identifier: GPL-2.0-only
/* sleeper NODE CHIP: holds 16 MiB of device memory, and sleeps in nanosleep(). */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "../standin/uapi.h"

int main(int argc, char **argv)
{
	struct standin_request request = { .bytes = 16 << 20 };

	if (argc != 3)
		return 2;
	request.chip = (__u32)strtoul(argv[2], NULL, 10);
	if (ioctl(open(argv[1], O_RDWR), STANDIN_HOLD, &request) < 0)
		return 1;
	for (;;)
		sleep(1000);
}
