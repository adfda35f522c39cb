// SPDX-License-Identifier: GPL-2.0-only
/* /dev/kfd and /sys/class/kfd/kfd, as a Hygon DCU's driver has them. */
#include <linux/module.h>

#include "standin.h"

#define CPU_NODES 2
#define FIRST_PASID 32768
#define FIRST_RENDER_MINOR 128

static LIST_HEAD(shared_files);
static struct kobject *proc_folder, *nodes_folder;
static struct device *kfd_device;
static struct class kfd_class = { .name = "kfd" };
static struct miscdevice management_node;
static int major;

static int kfd_open(struct inode *inode, struct file *file)
{
	return job_open(&hygon_vendor, file);
}

static const struct file_operations kfd_fops = {
	.owner = THIS_MODULE,
	.open = kfd_open,
	.release = job_release,
	.unlocked_ioctl = job_ioctl,
};

static struct kobject *numbered_folder(struct list_head *owner, struct kobject *parent,
				       const char *prefix, unsigned int number)
{
	char name[24];

	snprintf(name, sizeof(name), "%s%u", prefix, number);
	return folder_add(owner, parent, name);
}

static void add_cpu_node(unsigned int number)
{
	static const struct vendor_file id = { .name = "gpu_id", .text = "0" };
	static const struct vendor_file properties = {
		.name = "properties",
		.text = "cpu_cores_count 8\nsimd_count 0\nvendor_id 0\ndevice_id 0\n"
			"location_id 0\ndomain 0\ndrm_render_minor 0",
	};
	struct kobject *node = numbered_folder(&shared_files, nodes_folder, "", number);

	file_add(&shared_files, node, &id);
	file_add(&shared_files, node, &properties);
}

static void add_module_folder(void)
{
	static const struct vendor_file state = { .name = "initstate", .text = "live" };
	static const struct vendor_file version = { .name = "version", .text = "6.3.8-V1.1.0" };
	struct kobject *folder = folder_add(&shared_files, THIS_MODULE->mkobj.kobj.parent, "hycu");

	file_add(&shared_files, folder, &state);
	file_add(&shared_files, folder, &version);
}

/* Done at the first bind, so that a guest without a DCU has none of this. */
static int kfd_init(void)
{
	struct device *device;
	unsigned int i;
	int err;

	major = register_chrdev(0, "kfd", &kfd_fops);
	if (major < 0)
		return major;
	err = class_register(&kfd_class);
	if (err)
		goto undo_chrdev;
	device = device_create(&kfd_class, NULL, MKDEV(major, 0), NULL, "kfd");
	err = PTR_ERR_OR_ZERO(device);
	if (err)
		goto undo_class;

	kfd_device = device;
	proc_folder = folder_add(&shared_files, &device->kobj, "proc");
	nodes_folder = folder_add(&shared_files, &device->kobj, "topology");
	nodes_folder = folder_add(&shared_files, nodes_folder, "nodes");
	for (i = 0; i < CPU_NODES; i++)
		add_cpu_node(i);
	add_module_folder();
	return node_add(&management_node, "mkfd", NULL);

undo_class:
	class_unregister(&kfd_class);
undo_chrdev:
	unregister_chrdev(major, "kfd");
	return err;
}

void kfd_exit(void)
{
	if (!kfd_device)
		return;
	node_remove(&management_node);
	files_remove(&shared_files);
	device_unregister(kfd_device);
	class_unregister(&kfd_class);
	unregister_chrdev(major, "kfd");
}

static unsigned int dcu_number(const struct card *card)
{
	const struct chip *chip = NULL;
	unsigned int number = 0;

	while ((chip = chip_next(&hygon_vendor, chip)) && chip->card != card)
		number++;
	return number;
}

static ssize_t render_gpu_id(const struct vendor_file *file, char *page)
{
	return sprintf(page, "%u\n", file->card->chips[0].id);
}

static ssize_t render_properties(const struct vendor_file *file, char *page)
{
	const struct card *card = file->card;

	return sprintf(page,
		       "cpu_cores_count 0\nsimd_count 480\nvendor_id %u\ndevice_id %u\n"
		       "location_id %u\ndomain %u\ndrm_render_minor %u\nunique_id %llu\n",
		       card->vendor_id, card->device_id,
		       PCI_DEVID(card->pdev->bus->number, card->pdev->devfn),
		       pci_domain_nr(card->pdev->bus), FIRST_RENDER_MINOR + dcu_number(card),
		       card->serial);
}

/* card0 is the boot VGA. */
static int add_drm_nodes(struct card *card)
{
	struct kobject *folder = folder_add(&card->files, &card->pdev->dev.kobj, "drm");
	unsigned int number = dcu_number(card);
	struct chip *chip = &card->chips[0];

	numbered_folder(&card->files, folder, "renderD", FIRST_RENDER_MINOR + number);
	numbered_folder(&card->files, folder, "card", 1 + number);
	snprintf(chip->node_name, sizeof(chip->node_name), "dri!renderD%u",
		 FIRST_RENDER_MINOR + number);
	snprintf(card->primary_name, sizeof(card->primary_name), "dri!card%u", 1 + number);
	return node_add(&chip->node, chip->node_name, NULL)
		       ?: node_add(&card->primary_node, card->primary_name, NULL);
}

int kfd_add_card(struct card *card)
{
	static const struct vendor_file files[] = {
		{ .name = "gpu_id", .render = render_gpu_id },
		{ .name = "properties", .render = render_properties },
	};
	int err = kfd_device ? 0 : kfd_init();
	struct kobject *node;

	if (err)
		return err;
	node = numbered_folder(&card->files, nodes_folder, "", CPU_NODES + dcu_number(card));
	card_files_add(card, node, files, ARRAY_SIZE(files));
	return add_drm_nodes(card);
}

static ssize_t render_vram(const struct vendor_file *file, char *page)
{
	return sprintf(page, "%llu\n", file->job->bytes[chip_index(&file->card->chips[0])]);
}

static void add_job_files(struct job *job, struct kobject *folder, const struct chip *chip)
{
	static const struct vendor_file occupancy = { .name = "cu_occupancy", .forbidden = true };
	struct vendor_file file = { .card = chip->card, .job = job, .render = render_vram };

	snprintf(file.name, sizeof(file.name), "vram_%u", chip->id);
	file_add(&job->files, folder, &file);
	snprintf(file.name, sizeof(file.name), "sdma_%u", chip->id);
	file.forbidden = true;
	file_add(&job->files, folder, &file);
	file_add(&job->files, numbered_folder(&job->files, folder, "stats_", chip->id), &occupancy);
}

int kfd_job_start(struct job *job)
{
	static atomic_t started;
	struct kobject *folder = numbered_folder(&job->files, proc_folder, "", job->tgid);
	struct vendor_file pasid = { .name = "pasid" };
	const struct chip *chip = NULL;

	if (!folder)
		return -ENOMEM;
	snprintf(pasid.text, sizeof(pasid.text), "%d", FIRST_PASID + atomic_inc_return(&started));
	file_add(&job->files, folder, &pasid);
	while ((chip = chip_next(&hygon_vendor, chip)))
		add_job_files(job, folder, chip);
	return 0;
}

void kfd_job_end(struct job *job)
{
	files_remove(&job->files);
}
