/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The CDI name accelward.io/card=healthy. docs/reference/cdi.md has its rules and files.
 *
 * The daemon keeps a spec under /run that offers the best chip, and one under /etc for when it
 * cannot. The spec's hooks claim the chip for a container, and give it back. They alone write the
 * claims, so those are kept while the daemon is stopped too.
 */
#pragma once

#include "base/file.h"
#include "base/json.h"
#include "model/usable.h"
#include "service/part.h"

#define CDI_KIND "accelward.io/card"
#define CDI_NAME "healthy"
/* An engine prefers the first, unless it cannot read it. */
#define CDI_RUN_SPEC "/run/cdi/accelward.json"
#define CDI_ETC_SPEC "/etc/cdi/accelward.json"
#define CDI_SETUP_PATH STATE_FOLDER "/cdi-setup.json"
#define CDI_KNOWN_PATH STATE_FOLDER "/cdi-cards.json"
#define CDI_CLAIMS_PATH RUN_FOLDER "/cdi-claims.json"

/* It serves the request "cdi": look at the claims now. With a "setup", take that; null is off. */
extern const struct part cdi_part;

/* setup.c: what accelwardctl enable has stored. While there is such a file, the name is offered. */
struct cdi_setup {
	struct path program;	  /* accelwardctl */
	enum aw_vendor vendor;	  /* of the plain name; if unknown, that of the first card */
	bool for_any_engine;	  /* the target cdi is on */
	struct path podman_hooks; /* the folder, while the target podman is on; else empty */
};

json_t *cdi_setup_json(const struct cdi_setup *setup);
/* After an error it is empty. -ENOENT: it is off. -EBADMSG: damaged. -EPROTO: a later release's. */
int cdi_setup_of_json(const json_t *object, struct cdi_setup *ret);
int cdi_setup_load(struct cdi_setup *ret);

/* claims.c: which container has been given which chip, in this boot. */
#define CDI_CLAIMS_MAX 256

/* A container has at most one for each vendor. */
struct cdi_claim {
	char container[65], name[64];
	enum aw_vendor vendor;
	char node[32];	  /* the chip's first; empty if there was none to give */
	pid_t pid;	  /* 0 until the runtime has created the container */
	bool ended;	  /* it is kept, so that a restart gets the same chip */
	int64_t since_ms; /* monotonic: its last change */
};

struct cdi_claims {
	int count;
	struct cdi_claim items[CDI_CLAIMS_MAX];
};

/* A file that cannot be used holds none. */
void cdi_claims_load(struct cdi_claims *ret);
/* Waits for the other writers. Returns a descriptor to close after the save, or an error. */
int cdi_claims_lock(void);
int cdi_claims_save(const struct cdi_claims *claims);
/* Stamps it, and puts it in the place of the container's last. */
void cdi_claims_put(struct cdi_claims *claims, const struct cdi_claim *claim);
const struct cdi_claim *cdi_claim_of(const struct cdi_claims *claims, const char *container,
				     enum aw_vendor vendor);
bool cdi_claim_stands(const struct cdi_claim *claim);

/* choice.c: which chip a container gets. */
/* It is large, so keep it off the stack. */
struct cdi_host {
	struct usable_list now;
	struct usable_list known; /* the last good list, for when that one cannot tell */
	struct cdi_claims claims;
};

/* Who else is on a chip: a container that has claimed it, or else a job that has memory on it. */
struct cdi_user {
	const struct cdi_claim *claim;
	const struct chip_job *job;
};

/* Returns how many there are, and the first of them. */
int cdi_users(const struct cdi_host *host, const struct usable_chip *chip, const char *container,
	      struct cdi_user *ret_first);
/* container is "" for whichever starts next. NULL if there is no chip to give. */
const struct usable_chip *cdi_choose(const struct cdi_host *host, enum aw_vendor vendor,
				     const char *container);
/* The same, whoever uses the chips now. */
const struct usable_chip *cdi_choose_for_good(const struct usable_list *known,
					      enum aw_vendor vendor);
bool cdi_chip_has_nodes(const struct usable_chip *chip);

/* known.c: the last good list, on disk. */
/* Takes what lasts of the current list, unless the driver has yet to make a good chip's nodes. */
bool cdi_known_update(struct cdi_host *host);
void cdi_known_load(struct usable_list *ret);
/* What cdi_lasting_save() stores: that list, and the spec for /etc that is made from it. */
json_t *cdi_lasting_json(const struct cdi_setup *setup, const struct usable_list *known);
/* Waits for the disk. */
int cdi_lasting_save(const json_t *lasting);

/* spec.c: the spec, and what a container needs to use a chip. In each, chip may be NULL. */
/* The paths of those that exist: the chip's own, and those that its vendor's chips share. */
json_t *cdi_nodes(enum aw_vendor vendor, const struct usable_chip *chip);
/* "NAME=VALUE". place is the chip's among those that the container sees. */
json_t *cdi_variables(enum aw_vendor vendor, const struct usable_chip *chip, int place);
/* The arguments of the hook that claims the chip. */
json_t *cdi_claim_arguments(const char *program, enum aw_vendor vendor,
			    const struct usable_chip *chip);
/* The reverse. False for any other hook. ret_chip gets only its vendor and nodes. */
bool cdi_claim_arguments_parse(const json_t *arguments, const char **ret_program,
			       struct usable_chip *ret_chip);

/* offers has a chip for each vendor. */
json_t *cdi_spec(const struct cdi_setup *setup, const struct usable_list *known,
		 const struct usable_chip *const offers[AW_VENDOR_COUNT]);
/* Leaves a file alone that says this already. With durable, it waits for the disk. */
int cdi_file_write(const char *path, const json_t *object, bool durable);

/* notice.c, for the part. Alerts if this new claim is on a chip that is in use, or on none. */
void cdi_notice(const struct cdi_host *host, const struct cdi_claim *claim);
