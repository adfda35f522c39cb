// SPDX-License-Identifier: GPL-2.0-only
#include "cdi/cdi.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/clock.h"
#include "store/store.h"
#include "vendor/traits.h"

#define STATE_NAME "cdi-claims"
/* From Podman's choice of a chip until the runtime has created the container. */
#define CREATION_MS MINUTE_MS

#define TAKE_TEXT(array, object, key) (STR_SET(array, json_text(object, key)), str_clean(array))

void cdi_claims_load(struct cdi_claims *ret)
{
	int error;
	AUTO_JSON json_t *file = boot_state_load(STATE_NAME, &error);
	const json_t *list = json_object_get(file, "claims");

	ret->count = 0;
	for (size_t i = 0; i < json_array_size(list) && ret->count < CDI_CLAIMS_MAX; i++) {
		const json_t *object = json_array_get(list, i);
		struct cdi_claim *claim = &ret->items[ret->count];

		*claim = (struct cdi_claim){
			.vendor = vendor_of_name(json_text(object, "vendor")),
			.pid = (pid_t)json_integer_value(json_object_get(object, "pid")),
			.ended = json_is_true(json_object_get(object, "ended")),
			.since_ms = MAX(json_integer_value(json_object_get(object, "since_ms")), 0),
		};
		TAKE_TEXT(claim->container, object, "container");
		TAKE_TEXT(claim->name, object, "name");
		TAKE_TEXT(claim->node, object, "node");
		ret->count += claim->container[0] && claim->vendor != AW_VENDOR_UNKNOWN;
	}
}

/* Only root can open the lock, so no user can hold up a start. */
int cdi_claims_lock(void)
{
	int error = file_make_folders(PATH(RUN_FOLDER)), fd;

	if (error)
		return error;
	fd = open(PATH(RUN_FOLDER "/" STATE_NAME ".lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return -errno;
	if (flock(fd, LOCK_EX) == 0)
		return fd;
	error = -errno;
	close(fd);
	return error;
}

int cdi_claims_save(const struct cdi_claims *claims)
{
	json_t *list = json_array();
	AUTO_JSON json_t *file = json_pack("{so}", "claims", list);

	for (int i = 0; file && i < claims->count; i++) {
		const struct cdi_claim *claim = &claims->items[i];
		json_t *object = json_pack("{sisb}", "pid", (int)claim->pid, "ended", claim->ended);

		json_put_text(object, "container", claim->container);
		json_put_text(object, "name", claim->name);
		json_put_text(object, "vendor", vendor_traits(claim->vendor)->name);
		json_put_text(object, "node", claim->node);
		json_put_number(object, "since_ms", claim->since_ms);
		json_array_append_new(list, object);
	}
	return file ? boot_state_save(STATE_NAME, file) : -ENOMEM;
}

const struct cdi_claim *cdi_claim_of(const struct cdi_claims *claims, const char *container,
				     enum aw_vendor vendor)
{
	for (int i = 0; i < claims->count; i++)
		if (claims->items[i].vendor == vendor &&
		    str_equal(claims->items[i].container, container))
			return &claims->items[i];
	return NULL;
}

/* An engine that was killed has run no hook to end it. */
bool cdi_claim_stands(const struct cdi_claim *claim)
{
	if (claim->ended)
		return false;
	return claim->pid ? file_exists(PATH("/proc/%d", claim->pid))
			  : clock_monotonic_ms() - claim->since_ms < CREATION_MS;
}

/* The oldest that has ended, or failing that the oldest. */
static int most_expendable(const struct cdi_claims *claims)
{
	for (int i = 0; i < claims->count; i++)
		if (!cdi_claim_stands(&claims->items[i]))
			return i;
	return 0;
}

void cdi_claims_put(struct cdi_claims *claims, const struct cdi_claim *claim)
{
	const struct cdi_claim *last = cdi_claim_of(claims, claim->container, claim->vendor);
	struct cdi_claim stamped = *claim;

	if (last || claims->count == CDI_CLAIMS_MAX) {
		int at = last ? (int)(last - claims->items) : most_expendable(claims);

		claims->count--;
		memmove(&claims->items[at], &claims->items[at + 1],
			(size_t)(claims->count - at) * sizeof(stamped));
	}
	stamped.since_ms = clock_monotonic_ms();
	claims->items[claims->count++] = stamped;
}
