// SPDX-License-Identifier: GPL-2.0-only
/* bmc-set 'NAME=VALUE ...': hands the words to the BMC of bmc_sensors.py, in an OEM request. */
#include <err.h>
#include <fcntl.h>
#include <linux/ipmi.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

#define NETFN_OEM 0x30
#define SET_WORDS 0x01

int main(int count, char **words)
{
	struct ipmi_system_interface_addr bmc = { IPMI_SYSTEM_INTERFACE_ADDR_TYPE,
						  IPMI_BMC_CHANNEL };
	struct ipmi_req request = { (unsigned char *)&bmc, sizeof(bmc), 1 };
	unsigned char answer[IPMI_MAX_MSG_LENGTH];
	struct ipmi_addr from;
	struct ipmi_recv reply = { .addr = (unsigned char *)&from,
				   .addr_len = sizeof(from),
				   .msg = { .data = answer, .data_len = sizeof(answer) } };
	struct pollfd ready = { open("/dev/ipmi0", O_RDWR), POLLIN };

	if (count != 2)
		errx(2, "usage: bmc-set 'NAME=VALUE ...'");
	request.msg = (struct ipmi_msg){ NETFN_OEM, SET_WORDS, (unsigned short)strlen(words[1]),
					 (unsigned char *)words[1] };
	if (ready.fd < 0 || ioctl(ready.fd, IPMICTL_SEND_COMMAND, &request) < 0 ||
	    poll(&ready, 1, -1) < 0 || ioctl(ready.fd, IPMICTL_RECEIVE_MSG, &reply) < 0)
		err(1, "/dev/ipmi0");
	if (answer[0])
		errx(1, "the BMC answered with code %#x", answer[0]);
	return 0;
}
