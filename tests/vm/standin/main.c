// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>

#include "standin.h"

static int __init standin_init(void)
{
	int err;

	aborts_init();
	forbidden_init();
	config_init();
	err = driver_init_all();
	if (err)
		goto undo_config;
	err = control_init();
	if (!err)
		return 0;
	driver_exit_all();
undo_config:
	config_exit();
	forbidden_exit();
	aborts_exit();
	return err;
}
module_init(standin_init);

static void __exit standin_exit(void)
{
	control_exit();
	blocks_release();
	cpu_exit();
	firmware_exit();
	shares_exit();
	driver_exit_all();
	config_exit();
	forbidden_exit();
	aborts_exit();
}
module_exit(standin_exit);

MODULE_DESCRIPTION("Stand-in accelerators for QEMU guests");
MODULE_LICENSE("GPL");
