// SPDX-License-Identifier: GPL-2.0-only
/* The vendors' nodes under /dev. */
#include <linux/module.h>

#include "standin.h"

/* With no operations, it can only be opened. A "!" in the name makes a folder. */
int node_add(struct miscdevice *node, const char *name, const struct file_operations *fops)
{
	static const struct file_operations plain = { .owner = THIS_MODULE };
	int err;

	*node = (struct miscdevice){
		.minor = MISC_DYNAMIC_MINOR, .name = name, .fops = fops ?: &plain, .mode = 0660
	};
	err = misc_register(node);
	if (err)
		node->name = NULL;
	return err;
}

void node_remove(struct miscdevice *node)
{
	if (node->name)
		misc_deregister(node);
	node->name = NULL;
}
