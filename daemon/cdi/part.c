// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the two specs in line with the list of usable cards and the containers' claims. */
#include "cdi/cdi.h"

#include "service/service.h"

/* Only while the name is offered. */
static struct {
	struct cdi_setup setup;
	struct cdi_host host;
	struct cdi_claims seen; /* those that have been looked at for an alert */
	json_t *lasting;	/* as it was last sent to the disk */
} * offer;

static const struct usable_list *usable;
static int setup_error, run_error, disk_error;

/* In the helper. The name may have been disabled since this was sent. */
static int store(const void *text, size_t size)
{
	AUTO_JSON json_t *lasting = json_loadb(text, size, 0, NULL);

	return file_exists(PATH(CDI_SETUP_PATH)) ? cdi_lasting_save(lasting) : 0;
}

static void stored(UNUSED const void *text, int result)
{
	disk_error = result;
}

static struct write_queue queue = { store, 0, stored };

static void keep_lasting(void)
{
	AUTO_JSON json_t *lasting = cdi_lasting_json(&offer->setup, &offer->host.known);
	AUTO_FREE char *text = NULL;

	if (json_equal(lasting, offer->lasting) || !(text = json_dumps(lasting, JSON_STORED)) ||
	    write_queue_post(&queue, text, strlen(text)) < 0)
		return;
	json_decref(offer->lasting);
	offer->lasting = json_incref(lasting);
}

/* With no spec here, an engine takes the one under /etc, which is better than one that is old. */
static void write_spec(void)
{
	const struct usable_chip *offers[AW_VENDOR_COUNT];
	AUTO_JSON json_t *spec = NULL;

	for (enum aw_vendor vendor = 0; vendor < AW_VENDOR_COUNT; vendor++)
		offers[vendor] = cdi_choose(&offer->host, vendor, "");
	spec = cdi_spec(&offer->setup, &offer->host.known, offers);
	run_error = cdi_file_write(CDI_RUN_SPEC, spec, false);
	if (run_error)
		(void)unlink(PATH(CDI_RUN_SPEC));
}

static void refresh(void)
{
	bool whole;

	if (!offer || !usable)
		return;
	offer->host.now = *usable;
	cdi_claims_load(&offer->host.claims);
	whole = cdi_known_update(&offer->host);
	write_spec();
	if (whole)
		keep_lasting();
}

static void notice_new_claims(void)
{
	const struct cdi_claims *claims = &offer->host.claims;

	for (int i = 0; i < claims->count; i++) {
		const struct cdi_claim *claim = &claims->items[i];
		const struct cdi_claim *seen =
			cdi_claim_of(&offer->seen, claim->container, claim->vendor);

		if (claim->pid && (!seen || seen->pid != claim->pid) && cdi_claim_stands(claim))
			cdi_notice(&offer->host, claim);
	}
	offer->seen = *claims;
}

/* It also mends a spec that is damaged, and sees a container that ended with no hook. */
static void tick(void)
{
	refresh();
	if (offer && usable)
		notice_new_claims();
}

/* The core may be in the middle of a step, so this raises no alert. */
static void usable_changed(const struct usable_list *list)
{
	usable = list;
	refresh();
}

static int turn_on(const struct cdi_setup *setup)
{
	offer = offer ?: calloc(1, sizeof(*offer));
	if (!offer)
		return -ENOMEM;
	offer->setup = *setup;
	json_decref(offer->lasting);
	offer->lasting = NULL;
	return 0;
}

static void turn_off(void)
{
	if (offer)
		json_decref(offer->lasting);
	free(offer);
	offer = NULL;
	run_error = disk_error = 0;
}

static void serve(client_id_t client_id, const json_t *message, UNUSED struct card *card)
{
	const json_t *given = json_object_get(message, "setup");
	struct cdi_setup setup;
	int error = 0;

	if (json_is_null(given))
		turn_off();
	else if (given)
		error = cdi_setup_of_json(given, &setup) ?: turn_on(&setup);
	if (given)
		setup_error = error;
	tick();
	control_answer(client_id, !error, error ? strerror(-error) : "", NULL);
}

static int start(void)
{
	struct cdi_setup setup;
	int error = cdi_setup_load(&setup) ?: turn_on(&setup);

	setup_error = error == -ENOENT ? 0 : error;
	if (offer)
		cdi_known_load(&offer->host.known);
	disk_add(&queue);
	return 0;
}

static void report_gap(void)
{
	struct gap gap = { GAP_STATE, "cdi", BDF_NONE, .alert_after_ms = 10 * SECOND_MS };

	if (!setup_error && !run_error && !disk_error)
		return;
	STR_ADD(gap.what, _("%s may give a container a card that has failed"),
		CDI_KIND "=" CDI_NAME);
	if (setup_error)
		STR_ADD(gap.detail, _("Cannot use %s: %s."), CDI_SETUP_PATH,
			unread_reason(setup_error));
	else if (run_error)
		STR_ADD(gap.detail, _("Cannot write %s: %s."), CDI_RUN_SPEC, strerror(-run_error));
	else
		STR_ADD(gap.detail, _("Cannot write %s or %s: %s."), CDI_ETC_SPEC, CDI_KNOWN_PATH,
			strerror(-disk_error));
	STR_SET(gap.advice, _("Remove the cause, and run accelwardctl enable podman or "
			      "accelwardctl enable cdi again."));
	gap_report(&gap);
}

static const struct request requests[] = { { "cdi", .serve = serve }, { NULL } };

const struct part cdi_part = { .start = start,
			       .tick = tick,
			       .usable = usable_changed,
			       .gaps = report_gap,
			       .requests = requests };
