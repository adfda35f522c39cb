/* SPDX-License-Identifier: GPL-2.0-only */
/* What CentOS 7's 3.10 lacks, and in part 4.19 or a small config. */
#ifndef STANDIN_EL7_H
#define STANDIN_EL7_H

#include <linux/interrupt.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/stacktrace.h>
#include <linux/version.h>

#if !defined(CONFIG_STACKTRACE)
#define stack_trace_save(addresses, max, skip) 0
#elif LINUX_VERSION_CODE < KERNEL_VERSION(5, 2, 0)
static inline unsigned int stack_trace_save(unsigned long *addresses, unsigned int max, int skip)
{
	struct stack_trace trace = { .entries = addresses, .max_entries = max, .skip = skip };

	save_stack_trace(&trace);
	return trace.nr_entries;
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 8, 0)
#define mmap_write_lock(mm) down_write(&(mm)->mmap_sem)
#define mmap_write_unlock(mm) up_write(&(mm)->mmap_sem)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(3, 11, 0)

/* Its AER driver has no thread. */
#define irq_wake_thread(irq, data) ((void)0)

/* Each use gets an open function of its own. */
#define proc_create_single_data(name, mode, parent, show, data)          \
	({                                                               \
		static struct file_operations operations = {             \
			.read = seq_read,                                \
			.llseek = seq_lseek,                             \
			.release = single_release,                       \
		};                                                       \
		int open(struct inode *inode, struct file *file)         \
		{                                                        \
			return single_open(file, show, PDE_DATA(inode)); \
		}                                                        \
		operations.open = open;                                  \
		proc_create_data(name, mode, parent, &operations, data); \
	})
#define proc_create_single(name, mode, parent, show) \
	proc_create_single_data(name, mode, parent, show, NULL)

#endif
#endif
