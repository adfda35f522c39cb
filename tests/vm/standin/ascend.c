// SPDX-License-Identifier: GPL-2.0-only
/* The device nodes, files and log lines of the Ascend 310P driver. */
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/proc_fs.h>
#include <linux/sched/task.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>

#include "standin.h"

#define log_error(format, ...)                                                             \
	pr_notice("[ascend] [drv_pcie] [ERROR] [%s %d] <%s:%d:%d> " format "\n", __func__, \
		  __LINE__, current->comm, current->tgid, current->pid, ##__VA_ARGS__)

static struct proc_dir_entry *svm_folder, *task_folder, *uda_folder;

static bool is_host(const void *mount_ns)
{
	return mount_ns == init_task.nsproxy->mnt_ns;
}

/* The chips that a job sees, by logical id. Without a list of its own: all, by physical id. */
static unsigned int visible_chips(const struct job *job, const struct chip **list)
{
	const struct chip *chip = NULL;
	unsigned int count = 0, i;

	if (job && job->exposed_count) {
		memcpy(list, job->exposed, sizeof(job->exposed));
		return job->exposed_count;
	}
	while ((chip = chip_next(&ascend_vendor, chip))) {
		for (i = count++; i && list[i - 1]->id > chip->id; i--)
			list[i] = list[i - 1];
		list[i] = chip;
	}
	return count;
}

static void show_row(struct seq_file *out, const char *type, const char *module, unsigned int id,
		     u64 bytes, u64 peak)
{
	seq_printf(out, "%-24s%-16s%-16u%-24llu%-24llu%-16llu%-16llu\n", type, module, id, bytes,
		   peak, 4ULL, 0ULL);
}

/* A chip's bytes are split over two rows, so that a reader has to add them up. */
static void show_chip(struct seq_file *out, unsigned int logical, u64 bytes, u64 peak)
{
	u64 small = min_t(u64, bytes, SZ_1M), small_peak = min_t(u64, peak, SZ_1M);

	if (small_peak) {
		seq_printf(out, "dev%-5d", logical);
		show_row(out, "MEM_DEV_SMALL_DDR", "RUNTIME", 7, small, small_peak);
	}
	if (peak > small_peak) {
		seq_printf(out, "dev%-5d", logical);
		show_row(out, "MEM_DEV_HUGE_DDR", "APP", 33, bytes - small, peak - small_peak);
	}
}

static int show_summary(struct seq_file *out, void *unused)
{
	const void *reader_ns = current->nsproxy->mnt_ns;
	const struct chip *chips[MAX_CHIPS];
	struct job *job = out->private;
	unsigned int count, i;

	if (!is_host(reader_ns) && reader_ns != job->mount_ns)
		return 0;
	block_while(&job->blocked);
	seq_printf(out,
		   "Svm page cnt stats:\nhostpid=%d; devpid=0; devid=0; vfid=0; "
		   "cgroup_used_page_cnt=0; cgroup_used_hpage_cnt=0; cgroup_used_gpage_cnt=0; "
		   "cdm_used_page_cnt=0; cdm_used_hpage_cnt=0; cdm_used_gpage_cnt=0; "
		   "peak_page_cnt=0; peak_hpage_cnt=0; peak_gpage_cnt=0\n\n",
		   job->tgid);
	seq_puts(out, "task status stats:\nnotifier_reg_flag=0x0; status=0; index=0; "
		      "msg_processing=0; other_proc_occupying=0\n\nMem stats(Bytes):\n");
	seq_printf(out, "%-8s%-24s%-16s%-16s%-24s%-24s%-16s%-16s\n", "Devid", "Mem_type",
		   "Module_name", "Module_id", "Current_alloced_size", "Alloced_peak_size",
		   "Alloc_cnt", "Free_cnt");
	seq_printf(out, "%-8s", "NA");
	show_row(out, "HOST_MEM", "RUNTIME", 7, SZ_2M, SZ_2M);

	mutex_lock(&jobs_lock);
	count = visible_chips(job, chips);
	for (i = 0; i < count; i++)
		show_chip(out, i, job->bytes[chip_index(chips[i])],
			  job->peak[chip_index(chips[i])]);
	mutex_unlock(&jobs_lock);
	return 0;
}

/* No job stands for the host's namespace. */
static void show_namespace(struct seq_file *out, unsigned int id, const struct job *job)
{
	const void *ns = job ? job->mount_ns : init_task.nsproxy->mnt_ns;
	const struct chip *chips[MAX_CHIPS];
	unsigned int count = visible_chips(job, chips), i;

	seq_printf(out,
		   "ns_id %u identify %llx root_tgid %u dev_num %u namespace %pK%s, udev list:\n",
		   id, id * 0x3f2a9c1bULL, job ? job->tgid : 1, count, ns,
		   ns == current->nsproxy->mnt_ns ? "(#)" : "");
	seq_puts(out, "logic_devid udevid\n");
	for (i = 0; i < count; i++)
		seq_printf(out, "%8u %8u\n", i, chips[i]->id);
	seq_puts(out, "\n\n");
}

static int show_namespaces(struct seq_file *out, void *unused)
{
	unsigned int id = 0;
	struct job *job;

	mutex_lock(&jobs_lock);
	show_namespace(out, id++, NULL);
	list_for_each_entry(job, &jobs, link)
		if (job->vendor == &ascend_vendor &&
		    (job->exposed_count || !is_host(job->mount_ns)))
			show_namespace(out, id++, job);
	mutex_unlock(&jobs_lock);
	return 0;
}

static int ascend_job_start(struct job *job)
{
	char name[12];

	snprintf(name, sizeof(name), "%d", job->tgid);
	job->proc = proc_mkdir(name, task_folder);
	if (!job->proc || !proc_create_single_data("summary", 0444, job->proc, show_summary, job))
		return -ENOMEM;
	return 0;
}

static void ascend_job_end(struct job *job)
{
	proc_remove(job->proc);
}

static int svm_open(struct inode *inode, struct file *file)
{
	return job_open(&ascend_vendor, file);
}

static const struct file_operations svm_fops = {
	.owner = THIS_MODULE,
	.open = svm_open,
	.release = job_release,
	.unlocked_ioctl = job_ioctl,
};

static struct miscdevice manager_node, svm_node, hdc_node;

/* Done at the first bind, so that a guest without an Ascend card has none of this. */
static int ascend_init(void)
{
	svm_folder = proc_mkdir("svm", NULL);
	task_folder = proc_mkdir("task", svm_folder);
	uda_folder = proc_mkdir("uda", NULL);
	if (!task_folder ||
	    !proc_create_single("namespace_node", 0400, uda_folder, show_namespaces))
		return -ENOMEM;
	return node_add(&manager_node, "davinci_manager", NULL)
		       ?: node_add(&hdc_node, "hisi_hdc", NULL)
		       ?: node_add(&svm_node, "devmm_svm", &svm_fops);
}

static void ascend_exit(void)
{
	node_remove(&svm_node);
	node_remove(&hdc_node);
	node_remove(&manager_node);
	proc_remove(uda_folder);
	proc_remove(svm_folder);
}

static ssize_t render_id_map(const struct vendor_file *file, char *page)
{
	const struct chip *chip = NULL;
	ssize_t length = 0;

	while ((chip = chip_next(&ascend_vendor, chip)))
		if (chip->card->pdev)
			length += sprintf(page + length, "%s ---> %d\n",
					  strchr(chip->card->address, ':') + 1, chip->id);
	return length;
}

static ssize_t render_id(const struct vendor_file *file, char *page)
{
	return sprintf(page, "%d\n", file->card->chips[0].id);
}

/* For the stand-in library, which has no other way to ask. */
static ssize_t render_alive(const struct vendor_file *file, char *page)
{
	return sprintf(page, "%d\n", !file->card->dead);
}

static const struct vendor_file card_files[] = {
	{ .name = "standin_alive", .render = render_alive },
	{ .name = "devdrv_sysfs_bdf_to_devid", .mode = 0440, .render = render_id_map },
	{ .name = "dev_id", .mode = 0440, .render = render_id },
	{ .name = "devdrv_sysfs_link_info", .mode = 0440, .forbidden = true },
	{ .name = "devdrv_sysfs_aer_cnt_info", .mode = 0440, .forbidden = true },
};

static int ascend_bind(struct card *card)
{
	int err = svm_folder ? 0 : ascend_init();
	unsigned int i;

	card_files_add(card, &card->pdev->dev.kobj, card_files, ARRAY_SIZE(card_files));
	for (i = 0; !err && i < card->chip_count; i++) {
		struct chip *chip = &card->chips[i];

		snprintf(chip->node_name, sizeof(chip->node_name), "davinci%u", chip->id);
		err = node_add(&chip->node, chip->node_name, NULL);
	}
	return err;
}

static void ascend_unbind(struct card *card)
{
	unsigned int i;

	for (i = 0; i < card->chip_count; i++)
		node_remove(&card->chips[i].node);
}

static void ascend_error_detected(struct card *card, pci_channel_state_t state)
{
	static unsigned long long noncritical, critical;

	if (state == pci_channel_io_normal) {
		log_error("Channel is in normal state. (dev_id=%d; aer_noncritical_cnt=%llu)",
			  card->chips[0].id, ++noncritical);
	} else if (state == pci_channel_io_frozen) {
		log_error("Channel is blocked. (dev_id=%u; aer_critical_cnt=%llu)",
			  card->chips[0].id, ++critical);
		pci_clear_master(card->pdev);
		card->dead = card->mortal;
	}
}

static void ascend_slot_reset(struct card *card)
{
	log_error("The resume of top business(vnic/hdc/devmm) still need to do.");
}

const struct vendor ascend_vendor = {
	.driver = "devdrv_device_driver",
	.bind = ascend_bind,
	.unbind = ascend_unbind,
	.error_detected = ascend_error_detected,
	.slot_reset = ascend_slot_reset,
	.job_start = ascend_job_start,
	.job_end = ascend_job_end,
	.exit = ascend_exit,
};
