/* SPDX-License-Identifier: GPL-2.0-only */
/* What goes into a bundle. */
#pragma once

#include "base/macro.h"
#include "store/history_index.h"

/* archive.c: a tar archive of one folder, built in memory. */
struct archive {
	json_t *members; /* the bytes of each, by its path */
	char folder[96];
};

int archive_open(struct archive *archive, const char *folder);
int archive_add(struct archive *archive, const char *name, const void *data, size_t size);

/* Whether the system's tar is there to write it, and its gzip to compress it. */
bool archive_can_write(void);
bool archive_can_compress(void);
/* Ends the archive, and frees it. Never replaces a file, and leaves none after an error. */
int archive_save(struct archive *archive, const char *path, bool compress);

/* open.c: the JSON that a bundle stores. */
struct opened_bundle {
	json_t *files;
	char title[512];
	bool is_damaged; /* that has been said, and the files are those that could be read */
	bool is_several;
};

enum bundle_state {
	BUNDLE_OPEN,
	BUNDLE_NONE,   /* it is something else */
	BUNDLE_FAILED, /* the error has been printed */
};

/* An archive, a folder, or "-". Close it whatever the result. */
enum bundle_state bundle_open(const char *path, struct opened_bundle *ret);
void bundle_close(struct opened_bundle *bundle);
#define AUTO_BUNDLE __attribute__((cleanup(bundle_close)))

/* These three lend what they return, or return NULL. */
json_t *bundle_file(const struct opened_bundle *bundle, const char *name);
/* With no id, the one that it was made for. Prints an error if there is none such. */
json_t *bundle_incident(const struct opened_bundle *bundle, const char *id);
/* The one that tells how a boot ended, which is all that release 0.1.0 stored of that. */
json_t *bundle_incident_of_end(const struct opened_bundle *bundle);

/* ending.c */
struct ring_copy;
/* The newest end that a daemon looked into, unless that was clean; else where the file stops. */
const struct recorded_run *run_to_explain(const struct ring_copy *ring, bool last);
/* NULL when out of memory. */
json_t *postmortem_of_run(const struct ring_copy *ring, const struct recorded_run *run);
/* Of the saved end, other than a clean one, that is nearest to the time; or NULL. */
json_t *postmortem_near(int64_t wall_ms);

struct bundle {
	struct archive archive;
	const struct history_index *history;
	json_t *incident; /* or NULL */
	json_t *files;	  /* the names of those that are in it */
	json_t *missing;  /* "name: why" */
};

/* These take out command lines, and the text that jobs printed. */
json_t *incident_drop_secrets(json_t *incident);
void status_drop_secrets(const json_t *status);

/* What was read before an error is kept, and the error is listed among what is missing. */
void bundle_add(struct bundle *bundle, const char *name, const char *data, size_t size, int error);
void bundle_add_json(struct bundle *bundle, const char *name, const json_t *value);
int bundle_collect(struct bundle *bundle);
/* After that: its incident, its post-mortem and the last soak as pages, in each language. */
int bundle_add_pages(struct bundle *bundle);

/* The logs, without the lines that can quote a command. Each is for capture(). */

/* The kernel's ring, as dmesg prints it. */
int write_kernel_ring(FILE *out, const void *unused);
/* The kernel's and our own entries around a time, an int64_t of wall-clock ms, in any boot. */
int write_journal(FILE *out, const void *wall_ms);
/* The export of the Ascend driver's private log that was saved nearest to such a time. */
int write_driver_log(FILE *out, const void *wall_ms);
/* Those of the kernel's options that bear on PCIe, the IOMMU and crashes. */
int write_kernel_options(FILE *out, const void *unused);
