/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells Kubernetes which cards are out of service. The API server alone remembers what it was told:
 * each pass reads that, and mends what differs from the list of usable cards.
 */
#pragma once

#include "base/json.h"
#include "model/usable.h"
#include "server/server.h"

#define KUBERNETES_FOLDER "/etc/accelward.kubernetes"
#define KUBERNETES_ACCOUNT KUBERNETES_FOLDER "/account.json"
#define KUBERNETES_AUTHORITY KUBERNETES_FOLDER "/ca.crt"
/* While this is there, the service only takes back what stands. */
#define KUBERNETES_LEAVING KUBERNETES_FOLDER "/leaving"

/* packaging/fleet/kubernetes-cards.yaml has these too. */
#define KUBERNETES_NAMESPACE "accelward"
#define NODE_LABEL "accelward.io/node"

struct cluster {
	char server[256];
	char node[64]; /* as long as a label's value may be */
	char token[HTTP_KEY_MAX];
	const char *authority; /* a path of the host */

	/* Of the last pass. The lists hold messages. */
	json_t *changes, *problems;
	bool failed; /* a request did, so something may be left to do */
	bool unreachable;

	/* The last faults that ClusterD was sent, in case someone deletes their ConfigMap. */
	json_t *faults;
	int64_t repeat_until_ms;
};

void cluster_free(struct cluster *cluster);
#define AUTO_CLUSTER __attribute__((cleanup(cluster_free)))

/* account.c: these return NULL, or a message that does not hold the token. */
const char *account_set_place(struct cluster *cluster, const char *server, const char *node);
/* From a Secret in JSON. The caller frees the authority's certificate. */
const char *account_read_secret(struct cluster *cluster, FILE *input, char **ret_certificate);
const char *account_load(struct cluster *cluster);
/* What account_load() reads. The caller frees it. */
char *account_dump(const struct cluster *cluster);

/* api.c */
/* Forgets the last pass. */
void cluster_begin(struct cluster *cluster);
void cluster_note(json_t *list, const char *format, ...) PRINTF(2, 3);
/*
 * 0, -ENOENT if there is nothing to get or delete, or else -EIO, which fails the pass and is noted
 * as a problem. body and ret may be NULL.
 */
int api_call(struct cluster *cluster, const char *method, const json_t *body, json_t **ret,
	     const char *format, ...) PRINTF(5, 6);
/* This host's Node, or NULL with a problem noted. */
json_t *api_node(struct cluster *cluster);
/* The metadata of a new object, with our labels. */
json_t *api_metadata(const struct cluster *cluster);

/* orders.c: what the cluster should hold for each chip. */
enum order_kind {
	ORDER_RELEASE, /* nothing, since nothing is known */
	ORDER_OFFER,   /* nothing, since it works */
	ORDER_HOLD,    /* whatever it holds now */
	ORDER_KEEP_OFF,
	ORDER_EVICT,
};

struct order {
	bdf_t device;
	int chip, physical_id;
	enum aw_vendor vendor;
	enum order_kind kind;
	enum outage outage;
	int64_t unknown_since_ms; /* or 0 */
};

/* All zero, it takes everything back. It has no pointer, and memcmp() tells a change. */
struct orders {
	int64_t stale_since_ms; /* or 0, while the list is current */
	enum order_kind unlisted;
	int count;
	struct order chips[USABLE_CHIPS_MAX];
};

void orders_make(const struct usable_list *list, const struct orders *before, int64_t hold_ms,
		 struct orders *ret);
/* It evicts only if no chip of the card can have a living job. */
struct order orders_for_card(const struct orders *orders, bdf_t device);

/* slices.c: the devices that DRA drivers offer on this node. The caller frees each list. */
/* The items of a resource of resource.k8s.io, in whichever version serves it; or NULL. */
json_t *dra_list(struct cluster *cluster, const char *resource, const char *query,
		 char ret_version[static 32]);
json_t *slices_fetch(struct cluster *cluster);
/* A driver, a pool and a device for each of the card's devices. */
json_t *slices_selectors(const json_t *slices, bdf_t card, enum aw_vendor vendor);
/* Whether that device is now known to be another card. */
bool slices_name_another(const json_t *slices, json_t *selector, bdf_t card);

/* taints.c and clusterd.c: each is a half of a pass. */
/* Whether the cluster serves DeviceTaintRules. */
bool taints_reconcile(struct cluster *cluster, const struct orders *orders);
void clusterd_reconcile(struct cluster *cluster, const struct orders *orders);

/* watch.c */
/* Whether every request succeeded. */
bool kubernetes_pass(struct cluster *cluster, const struct orders *orders);
/* Returns once the account is gone, or it was told to leave and has taken everything back. */
void kubernetes_watch(struct cluster *cluster, int64_t hold_ms, bool json);
