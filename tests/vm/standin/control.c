// SPDX-License-Identifier: GPL-2.0-only
/*
 * /sys/kernel/standin/control takes one command a write, as "NAME [ADDRESS] [ARGUMENTS]",
 * /sys/kernel/standin/forbidden tells of uses of forbidden files since it was last read, and
 * /sys/kernel/standin/aborts of accelward's accesses to dead cards since the boot.
 */
#include <linux/slab.h>
#include <linux/string.h>

#include "standin.h"

struct call {
	struct pci_dev *pdev;
	struct card *card;
	const char *text;
	unsigned long long number[4]; /* the leading numbers of text */
};

static struct pci_dev *get_device_at(const char *address)
{
	unsigned int domain, bus, slot, function;

	if (sscanf(address, "%x:%x:%x.%x", &domain, &bus, &slot, &function) != 4)
		return NULL;
	return pci_get_domain_bus_and_slot(domain, bus, PCI_DEVFN(slot, function));
}

static int do_plug(const struct call *call)
{
	struct card *model = kzalloc(sizeof(*model), GFP_KERNEL);
	char driver[32];
	int err = -EINVAL;

	if (!model)
		return -ENOMEM;
	if (sscanf(call->text, "%31s %hx %hx %hx %x %llu %llu %u %u %u", driver, &model->vendor_id,
		   &model->device_id, &model->subsystem_id, &model->class, &model->serial,
		   &model->chip_memory, &model->chip_count, &model->chips[0].id,
		   &model->chips[1].id) >= 8)
		err = card_plug(call->pdev, driver, model);
	kfree(model);
	return err;
}

static int repeat_aer(const struct call *call,
		      int (*raise)(struct pci_dev *, int, u32, unsigned int))
{
	unsigned long long count = call->number[2];
	int err = 0;

	while (!err && count--)
		err = raise(call->pdev, call->number[0], call->number[1], call->number[3]);
	return err;
}

static int do_aer(const struct call *call)
{
	return repeat_aer(call, aer_raise);
}

static int do_ghes(const struct call *call)
{
	return repeat_aer(call, firmware_raise);
}

static int do_patch(const struct call *call)
{
	return config_patch(call->pdev, call->number[0], call->number[1], call->number[2], false);
}

static int do_silence(const struct call *call)
{
	return config_silence(call->pdev, call->number[0]);
}

static int do_revive(const struct call *call)
{
	config_revive(call->pdev);
	if (call->card && call->card->dead_until_revived) {
		call->card->dead_until_revived = false;
		call->card->dead = false;
	}
	return 0;
}

/* With 1, only its chips die, and config space still answers. */
static int do_die(const struct call *call)
{
	if (!call->card)
		return -ENODEV;
	call->card->dead_until_revived = true;
	call->card->dead = true;
	return call->number[0] ? 0 : config_kill(call->pdev);
}

static int do_platform_reset(const struct call *call)
{
	firmware_reset_port(call->pdev);
	return 0;
}

static int do_function(const struct call *call)
{
	struct pci_dev *function = get_device_at(call->text);
	int err = -ENODEV;

	if (call->card && function)
		err = share_add_function(call->card, call->pdev, function);
	pci_dev_put(function);
	return err;
}

static int do_mediated(const struct call *call)
{
	return share_set_mediated(call->card, call->number[0]);
}

static int do_probe(const struct call *call)
{
	if (!call->card)
		return -ENODEV;
	call->card->probe_ms = call->number[0];
	return 0;
}

/* Joins the hives of two DCUs. */
static int do_link(const struct call *call)
{
	const struct card *peer = card_find(call->text);
	unsigned long hive;
	unsigned int i;

	if (!peer || peer->vendor != &hygon_vendor || call->card->vendor != &hygon_vendor)
		return -EINVAL;
	hive = call->card->hive | peer->hive | BIT(call->card->index) | BIT(peer->index);
	for_each_set_bit(i, &hive, MAX_CARDS) cards[i].hive = hive;
	return 0;
}

static int do_restore(const struct call *call)
{
	card_restore(call->card);
	return 0;
}

static int do_dma_fault(const struct call *call)
{
	dma_fault(call->card, call->number[0]);
	return 0;
}

static int do_dma_probe(const struct call *call)
{
	return dma_probe(call->card, call->number[0]);
}

static int do_set(const struct call *call)
{
	const char *value = strchrnul(call->text, ' ');
	struct vendor_file *file;
	char name[40];

	snprintf(name, sizeof(name), "%.*s", (int)(value - call->text), call->text);
	file = file_find(&call->card->files, name);
	if (!file)
		return -ENOENT;
	snprintf(file->text, sizeof(file->text), "%s", skip_spaces(value));
	return 0;
}

static int do_unowned(const struct call *call)
{
	call->card->unowned = call->number[0];
	return 0;
}

static int do_recovery(const struct call *call)
{
	call->card->recovery_ms = call->number[0];
	return 0;
}

static int do_shutdown(const struct call *call)
{
	call->card->shutdown_ms = call->number[0];
	return 0;
}

/* As a recovery leaves it that has failed for another device under the same port. */
static int do_freeze(const struct call *call)
{
	call->card->pdev->error_state = pci_channel_io_frozen;
	return 0;
}

static int do_mortal(const struct call *call)
{
	call->card->mortal = true;
	return 0;
}

/* With 1, it stays dead after a probe too. */
static int do_kill(const struct call *call)
{
	call->card->dead = true;
	call->card->beyond_repair = call->number[0];
	return 0;
}

static int do_reset(const struct call *call)
{
	if (call->card->vendor != &hygon_vendor)
		return -EINVAL;
	hygon_reset(call->card, call->number[0]);
	return 0;
}

static int do_block(const struct call *call)
{
	if (!file_find(&call->card->files, call->text))
		return -ENOENT;
	snprintf(call->card->blocked, sizeof(call->card->blocked), "%s", call->text);
	return 0;
}

static int do_block_job(const struct call *call)
{
	return job_block(call->number[0]);
}

static int do_release(const struct call *call)
{
	blocks_release();
	return 0;
}

/* printk() itself wants a constant format on some kernels. */
static void log_formatted(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vprintk(format, arguments);
	va_end(arguments);
}

/* The text starts with its level, as one digit. */
static int do_log(const struct call *call)
{
	const char format[] = { KERN_SOH_ASCII, call->text[0], '%', 's', '\n', '\0' };

	if (call->text[0] < '0' || call->text[0] > '7')
		return -EINVAL;
	log_formatted(format, call->text + 1);
	return 0;
}

static int do_device_log(const struct call *call)
{
	dev_err(&call->pdev->dev, "%s\n", call->text);
	return 0;
}

static int do_stick(const struct call *call)
{
	return cpu_stick(call->number[0], call->number[1], call->number[2]);
}

static int do_call(const struct call *call)
{
	return cpu_call(call->number[0]);
}

static int do_hang(const struct call *call)
{
	cpu_hang_all();
	return 0;
}

static const struct command {
	const char *name;
	enum {
		NOTHING,
		ANY_DEVICE,
		BOUND_CARD
	} needs;
	int (*run)(const struct call *call);
} commands[] = {
	{ "plug", ANY_DEVICE, do_plug },
	{ "aer", ANY_DEVICE, do_aer },
	{ "ghes", ANY_DEVICE, do_ghes },
	{ "patch", ANY_DEVICE, do_patch },
	{ "silence", ANY_DEVICE, do_silence },
	{ "revive", ANY_DEVICE, do_revive },
	{ "die", ANY_DEVICE, do_die },
	{ "platform_reset", ANY_DEVICE, do_platform_reset },
	{ "function", ANY_DEVICE, do_function },
	{ "probe", ANY_DEVICE, do_probe },
	{ "device_log", ANY_DEVICE, do_device_log },
	{ "restore", BOUND_CARD, do_restore },
	{ "dma_fault", BOUND_CARD, do_dma_fault },
	{ "dma_probe", BOUND_CARD, do_dma_probe },
	{ "set", BOUND_CARD, do_set },
	{ "unowned", BOUND_CARD, do_unowned },
	{ "recovery", BOUND_CARD, do_recovery },
	{ "shutdown", BOUND_CARD, do_shutdown },
	{ "freeze", BOUND_CARD, do_freeze },
	{ "mortal", BOUND_CARD, do_mortal },
	{ "kill", BOUND_CARD, do_kill },
	{ "reset", BOUND_CARD, do_reset },
	{ "link", BOUND_CARD, do_link },
	{ "mediated", BOUND_CARD, do_mediated },
	{ "block", BOUND_CARD, do_block },
	{ "block_job", NOTHING, do_block_job },
	{ "release", NOTHING, do_release },
	{ "log", NOTHING, do_log },
	{ "stick", NOTHING, do_stick },
	{ "call", NOTHING, do_call },
	{ "hang", NOTHING, do_hang },
};

static int run(const struct command *command, char *arguments)
{
	struct call call = {};
	int err;

	if (command->needs != NOTHING) {
		call.pdev = get_device_at(strsep(&arguments, " ") ?: "");
		if (!call.pdev)
			return -ENODEV;
		call.card = card_find(pci_name(call.pdev));
	}
	call.text = arguments ?: "";
	sscanf(call.text, "%llu %llu %llu %llu", &call.number[0], &call.number[1], &call.number[2],
	       &call.number[3]);

	if (command->needs == BOUND_CARD) {
		err = card_lock_bound(call.card);
		if (!err) {
			err = command->run(&call);
			card_unlock();
		}
	} else {
		err = command->run(&call);
	}
	pci_dev_put(call.pdev);
	return err;
}

static ssize_t control_store(struct kobject *kobj, struct kobj_attribute *attr, const char *text,
			     size_t length)
{
	char *copy = kstrndup(text, length, GFP_KERNEL), *rest = copy, *name;
	int err = -EINVAL;
	unsigned int i;

	if (!copy)
		return -ENOMEM;
	if (length && copy[length - 1] == '\n')
		copy[length - 1] = '\0';
	name = strsep(&rest, " ");
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i].name, name))
			err = run(&commands[i], rest);
	kfree(copy);
	return err ?: length;
}

static ssize_t forbidden_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return forbidden_report(page);
}

static ssize_t aborts_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return aborts_report(page);
}

static struct kobj_attribute control_attr = __ATTR_WO(control);
static struct kobj_attribute forbidden_attr = __ATTR_RO(forbidden);
static struct kobj_attribute aborts_attr = __ATTR_RO(aborts);
static struct attribute *attrs[] = {
	&control_attr.attr,
	&forbidden_attr.attr,
	&aborts_attr.attr,
	NULL,
};
static const struct attribute_group group = { .name = "standin", .attrs = attrs };

int control_init(void)
{
	return sysfs_create_group(kernel_kobj, &group);
}

void control_exit(void)
{
	sysfs_remove_group(kernel_kobj, &group);
}
