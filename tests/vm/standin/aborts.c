// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts accelward's config accesses to dead cards. On some arm64 hosts each would abort the CPU,
 * where QEMU only gives all-ones.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/stacktrace.h>

#include "standin.h"

#define STACK_DEPTH 32

/* Repeats are counted in one entry, and so is whatever comes after the last. */
static struct abort {
	unsigned int bus, devfn, count;
	char task[TASK_COMM_LEN];
	bool in_module;
} aborts[32];
static unsigned int abort_count;
static const struct module *product;
static DEFINE_RAW_SPINLOCK(aborts_lock);

static bool is_product_task(void)
{
	const char *name = current->group_leader->comm;

	return !strncmp(name, "accelward", 9) || !strncmp(name, "aw-", 3);
}

/* What the kernel does for a task that unbinds, removes or rescans is the kernel's own. */
static bool serves_a_file(unsigned long address)
{
	static char name[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(name, address);
	return !strncmp(name, "pci_user_", 9) || !strcmp(name, "dev_attr_show");
}

static void count(unsigned int bus, unsigned int devfn, bool in_module)
{
	struct abort *abort;

	for (abort = aborts; abort < aborts + abort_count; abort++)
		if (abort == aborts + ARRAY_SIZE(aborts) - 1 ||
		    (abort->bus == bus && abort->devfn == devfn && abort->in_module == in_module &&
		     !strcmp(abort->task, current->comm)))
			break;
	if (!abort->count++) {
		abort_count++;
		abort->bus = bus;
		abort->devfn = devfn;
		abort->in_module = in_module;
		memcpy(abort->task, current->comm, sizeof(abort->task) - 1);
	}
}

/* Someone is accessing a dead card. */
void aborts_note(const struct pci_bus *bus, unsigned int devfn)
{
	unsigned long stack[STACK_DEPTH], flags;
	unsigned int depth = stack_trace_save(stack, STACK_DEPTH, 0);
	bool in_module = false, by_task = false;

	raw_spin_lock_irqsave(&aborts_lock, flags);
	while (depth--) {
		in_module |= product && within_module_core(stack[depth], product);
		by_task |= is_product_task() && serves_a_file(stack[depth]);
	}
	if (in_module || by_task)
		count(bus->number, devfn, in_module);
	raw_spin_unlock_irqrestore(&aborts_lock, flags);
}

ssize_t aborts_report(char *page)
{
	const struct abort *abort;
	ssize_t length = 0;

	raw_spin_lock_irq(&aborts_lock);
	for (abort = aborts; abort < aborts + abort_count; abort++)
		length += sprintf(page + length, "0000:%02x:%02x.%x %u %d %s\n", abort->bus,
				  PCI_SLOT(abort->devfn), PCI_FUNC(abort->devfn), abort->count,
				  abort->in_module, abort->task);
	raw_spin_unlock_irq(&aborts_lock);
	return length;
}

/* A module is announced before its init function runs, and after its exit function has. */
static int on_module_event(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;

	raw_spin_lock_irq(&aborts_lock);
	if (!strcmp(module->name, "accelward"))
		product = state == MODULE_STATE_GOING ? NULL : module;
	raw_spin_unlock_irq(&aborts_lock);
	return NOTIFY_DONE;
}

static struct notifier_block module_nb = { .notifier_call = on_module_event };

void aborts_init(void)
{
	register_module_notifier(&module_nb);
}

void aborts_exit(void)
{
	unregister_module_notifier(&module_nb);
}
