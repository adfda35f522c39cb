/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes QEMU's virtio-rng-pci devices play accelerator cards. For guests only. */
#ifndef STANDIN_H
#define STANDIN_H

#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/pci.h>
#include <linux/workqueue.h>

#include "el7.h"

#define MAX_CARDS 8
#define CARD_CHIPS 2
#define MAX_CHIPS (MAX_CARDS * CARD_CHIPS)

struct card;
struct job;

/* What one vendor's driver does differently. Every hook is optional. */
struct vendor {
	const char *driver;
	int (*bind)(struct card *card);
	void (*unbind)(struct card *card);
	void (*error_detected)(struct card *card, pci_channel_state_t state);
	void (*slot_reset)(struct card *card);
	int (*job_start)(struct job *job);
	void (*job_end)(struct job *job);
	void (*exit)(void);
};

struct chip {
	struct card *card;
	u32 id; /* physical id or gpu_id */
	struct miscdevice node;
	char node_name[24];
};

/* Keyed by address, so that it outlives a removal and a rescan. */
struct card {
	unsigned int index;
	char address[16];
	const struct vendor *vendor;
	u16 vendor_id, device_id, subsystem_id;
	u32 class;
	u64 serial;
	u64 chip_memory;
	u64 unowned;
	unsigned int recovery_ms, probe_ms;
	unsigned long hive; /* the indexes of the DCUs that are reset with it */
	unsigned int chip_count;
	struct chip chips[CARD_CHIPS];
	struct pci_dev *pdev; /* while bound */
	void __iomem *bar;
	struct list_head files;
	struct work_struct reset_end;
	struct dentry *debugfs;
	struct miscdevice primary_node; /* a DCU's /dev/dri/cardN */
	char primary_name[24];
	bool resetting;
	/* Its probe and its reset need DMA, and only they revive it after a fatal error. */
	unsigned int shutdown_ms; /* that its driver takes at a reboot */
	bool mortal;
	bool dead, beyond_repair;
	bool dead_until_revived;
	char blocked[40]; /* the name of the file whose readers wait */
};

struct job {
	struct list_head link;
	const struct vendor *vendor;
	pid_t tgid;
	const void *mount_ns; /* only compared */
	u64 bytes[MAX_CHIPS], peak[MAX_CHIPS];
	const struct chip *exposed[MAX_CHIPS];
	unsigned int exposed_count;
	bool blocked;
	struct proc_dir_entry *proc;
	struct list_head files;
	struct work_struct teardown;
};

/* A sysfs file or folder of a vendor's driver. */
struct vendor_file {
	struct list_head link, watch_link;
	struct kobject *parent, *folder;
	struct device_attribute on_device;
	struct kobj_attribute on_folder;
	char name[40];
	char text[200]; /* if empty, render() gives it */
	ssize_t (*render)(const struct vendor_file *file, char *page);
	struct card *card;
	struct job *job;
	umode_t mode;
	bool forbidden; /* reading it would hang or reset a real card */
	bool firmware;	/* unreadable during a reset */
};

extern const struct vendor ascend_vendor, hygon_vendor;
extern struct card cards[MAX_CARDS];
extern struct list_head jobs;
extern struct mutex jobs_lock;

static inline unsigned int chip_index(const struct chip *chip)
{
	return chip->card->index * CARD_CHIPS + (chip - chip->card->chips);
}

void aborts_init(void);
void aborts_exit(void);
void aborts_note(const struct pci_bus *bus, unsigned int devfn);
ssize_t aborts_report(char *page);

/* The options of an error. The last two are for firmware's records. */
#define AER_STICKS 0x1
#define AER_RESET_FLAG 0x2
#define AER_NO_REGISTERS 0x4

u32 aer_prepare(struct pci_dev *pdev, int severity, u32 bits, unsigned int options);
int aer_raise(struct pci_dev *pdev, int severity, u32 bits, unsigned int options);

void config_init(void);
void config_exit(void);
int config_patch(struct pci_dev *pdev, int offset, u32 mask, u32 value, bool write_clears);
void config_unpatch(struct pci_dev *pdev, int offset);
int config_silence(struct pci_dev *pdev, unsigned int ms);
void config_revive(struct pci_dev *pdev);
bool config_is_silent(struct pci_dev *pdev);
int config_kill(struct pci_dev *pdev);
bool config_is_dead(struct pci_dev *pdev);
void config_stick_bits(struct pci_dev *pdev, int offset, u32 bits);
u32 config_stuck_bits(struct pci_dev *pdev);

int control_init(void);
void control_exit(void);

void cpu_spin(unsigned int ms, bool irqs_off);
int cpu_stick(unsigned int cpu, unsigned int ms, bool irqs_off);
int cpu_call(unsigned int cpu);
void cpu_hang_all(void);
void cpu_exit(void);

void dma_fault(struct card *card, unsigned int count);
int dma_probe(struct card *card, unsigned int wait_ms);

int driver_init_all(void);
void driver_exit_all(void);
struct card *card_find(const char *address);
int card_plug(struct pci_dev *pdev, const char *driver, const struct card *model);
int card_boot(struct card *card);
void card_restore(struct card *card);
int card_lock_bound(struct card *card);
void card_unlock(void);
int card_work(struct card *card);

struct kobject *folder_add(struct list_head *owner, struct kobject *parent, const char *name);
void file_add(struct list_head *owner, struct kobject *parent, const struct vendor_file *spec);
void card_files_add(struct card *card, struct kobject *parent, const struct vendor_file *specs,
		    unsigned int count);
struct vendor_file *file_find(struct list_head *owner, const char *name);
void files_remove(struct list_head *owner);
void block_while(const bool *blocked);
void driver_sleep(unsigned int ms);
void blocks_release(void);

int firmware_raise(struct pci_dev *pdev, int severity, u32 bits, unsigned int options);
void firmware_reset_port(struct pci_dev *pdev);
void firmware_exit(void);

void forbidden_init(void);
void forbidden_exit(void);
void forbidden_watch(struct vendor_file *file, bool watch);
void forbidden_note(const char *name);
ssize_t forbidden_report(char *page);

void hygon_reset(struct card *card, unsigned int ms);

int kfd_add_card(struct card *card);
int kfd_job_start(struct job *job);
void kfd_job_end(struct job *job);
void kfd_exit(void);

struct chip *chip_next(const struct vendor *vendor, const struct chip *after);

u64 chip_used(const struct chip *chip);
int job_open(const struct vendor *vendor, struct file *file);
long job_ioctl(struct file *file, unsigned int command, unsigned long argument);
int job_release(struct inode *inode, struct file *file);
int job_block(pid_t tgid);
void jobs_unblock(void);

int node_add(struct miscdevice *node, const char *name, const struct file_operations *fops);
void node_remove(struct miscdevice *node);

int share_add_function(struct card *card, struct pci_dev *pdev, struct pci_dev *function);
int share_set_mediated(struct card *card, bool wanted);
void shares_remove(const struct pci_dev *pdev);
void shares_exit(void);

#endif
