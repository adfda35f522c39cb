// SPDX-License-Identifier: GPL-2.0-only
#include <poll.h>
#include <sys/ioctl.h>

#include "host/bmc/bmc.h"

#define ANSWER_MS 3000
#define GET_WATCHDOG_TIMER 0x25
#define TIMER_RUNS 0x40
/* systemd, the slowest of the usual pingers, lets half of the time go by. */
#define LATE_BELOW_PERCENT 40

int bmc_ask(int fd, struct ipmi_msg question, uint8_t *answer, size_t size)
{
	static long serial;
	struct ipmi_system_interface_addr bmc = { IPMI_SYSTEM_INTERFACE_ADDR_TYPE,
						  IPMI_BMC_CHANNEL };
	struct ipmi_req request = { (unsigned char *)&bmc, sizeof(bmc), ++serial, question };
	struct ipmi_addr from;
	struct ipmi_recv reply = { .addr = (unsigned char *)&from,
				   .addr_len = sizeof(from),
				   .msg = { .data = answer, .data_len = (unsigned short)size } };
	struct pollfd ready = { fd, POLLIN };

	memset(answer, 0xff, size);
	if (ioctl(fd, IPMICTL_SEND_COMMAND, &request) < 0)
		return -errno;
	if (poll(&ready, 1, ANSWER_MS) != 1)
		return -ETIMEDOUT;
	if (ioctl(fd, IPMICTL_RECEIVE_MSG, &reply) < 0 || reply.msgid != serial)
		return -EIO;
	if (answer[0] == IPMI_TIMEOUT_ERR || answer[0] == IPMI_NODE_BUSY_ERR)
		return -ETIMEDOUT;
	return reply.msg.data_len == size && answer[0] == IPMI_CC_NO_ERROR ? 0 : -EIO;
}

int bmc_timer_is_late(int fd)
{
	uint8_t timer[9];
	int error = bmc_ask(fd, (struct ipmi_msg){ IPMI_NETFN_APP_REQUEST, GET_WATCHDOG_TIMER },
			    timer, sizeof(timer));
	int whole = timer[5] | timer[6] << 8, left = timer[7] | timer[8] << 8;

	return error ?: timer[1] & TIMER_RUNS && left * 100 < whole * LATE_BELOW_PERCENT;
}
