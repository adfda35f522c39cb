/* SPDX-License-Identifier: GPL-2.0-only */
/* How the workload asks the stand-in for device memory, on /dev/devmm_svm or /dev/kfd. */
#ifndef STANDIN_UAPI_H
#define STANDIN_UAPI_H

#include <linux/ioctl.h>
#include <linux/types.h>

struct standin_request {
	__u64 chip; /* an Ascend physical id or a KFD gpu_id */
	__u64 bytes;
};

/* Hold exactly this much on the chip; ENOMEM if it does not fit. */
#define STANDIN_HOLD _IOW('S', 1, struct standin_request)
/* Give the chip the next logical id of the job's container. */
#define STANDIN_EXPOSE _IOW('S', 2, struct standin_request)
/* Sleep uninterruptibly inside the driver, for as many ms as the argument says. */
#define STANDIN_SLEEP _IO('S', 3)
/* The same, holding the lock of the caller's address space, as a driver does while it maps memory.
 */
#define STANDIN_SLEEP_MAPPING _IO('S', 4)
/* Spin inside the driver for so many ms, without scheduling; or also with interrupts off. */
#define STANDIN_SPIN _IO('S', 5)
#define STANDIN_SPIN_IRQS_OFF _IO('S', 6)
/* Run something on the chip; EIO if it is dead, off the bus or fenced. */
#define STANDIN_WORK _IOW('S', 7, struct standin_request)

#endif
