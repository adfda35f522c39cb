// SPDX-License-Identifier: GPL-2.0-only
/* The target cdi: the specs that offer a healthy card, which the target podman needs too. */
#include "accelwardctl/enable/enable.h"

#include "base/control_socket.h"
#include "cdi/cdi.h"
#include "store/store.h"
#include "vendor/traits.h"

/* setup is JSON's null to turn it off. */
static int tell_daemon(json_t *setup)
{
	AUTO_JSON json_t *request = json_pack("{sssO}", "command", "cdi", "setup", setup);
	AUTO_JSON json_t *answer = NULL;
	int error = control_call(request, &answer);

	return error ?: json_is_true(json_object_get(answer, "ok")) ? 0 : -EPROTO;
}

static bool has_vendor(const struct usable_list *list, enum aw_vendor vendor)
{
	for (int i = 0; i < list->count; i++)
		if (list->chips[i].vendor == vendor)
			return true;
	return false;
}

/* A stopped daemon's list still has the ids, which is better than none. */
static void read_cards(struct cdi_host *host)
{
	cdi_known_load(&host->known);
	(void)usable_load(&host->now);
	host->now.current |= host->known.count == 0;
	(void)cdi_known_update(host);
}

static void say_names(const struct cdi_setup *setup, const struct usable_list *known)
{
	for (enum aw_vendor each = AW_VENDOR_UNKNOWN + 1; each < AW_VENDOR_COUNT; each++)
		if (each != setup->vendor && has_vendor(known, each))
			setup_say(
				_("On this host, healthy is one of the %s cards. For one of the %s "
				  "cards, ask for %s-%s."),
				vendor_traits(setup->vendor)->title, vendor_traits(each)->title,
				CDI_KIND "=" CDI_NAME, vendor_traits(each)->name);
	if (known->count == 0)
		setup_say(
			_("No card is known yet, so the name gives none until the daemon has seen "
			  "one."));
}

int cdi_offer(struct cdi_setup *setup)
{
	static struct cdi_host host;
	AUTO_JSON json_t *stored = NULL;
	AUTO_JSON json_t *lasting = NULL;
	int error;

	if (setup_own_path(&setup->program) != EXIT_SUCCESS)
		return EXIT_ERROR;
	read_cards(&host);
	if (host.known.count > 0 && !has_vendor(&host.known, setup->vendor))
		setup->vendor = host.known.chips[0].vendor;
	stored = cdi_setup_json(setup);
	lasting = cdi_lasting_json(setup, &host.known);
	error = cdi_file_write(CDI_SETUP_PATH, stored, true);
	if (error)
		return command_fail(_("cannot write %s: %s"), CDI_SETUP_PATH, strerror(-error));
	error = cdi_lasting_save(lasting);
	if (error)
		return command_fail(_("cannot write %s: %s"), CDI_ETC_SPEC, strerror(-error));
	say_names(setup, &host.known);
	if (tell_daemon(stored) < 0)
		setup_say(_("The daemon does not answer, so the name does not follow the cards' "
			    "health until you run systemctl restart accelward."));
	return EXIT_SUCCESS;
}

/* The daemon writes no spec once the setup is gone and it has been told. */
int cdi_withdraw(const struct cdi_setup *rest)
{
	static const char *const files[] = { CDI_RUN_SPEC, CDI_ETC_SPEC, CDI_KNOWN_PATH,
					     CDI_CLAIMS_PATH };
	AUTO_JSON json_t *stored = cdi_setup_json(rest);
	bool was_offered = file_exists(PATH(CDI_SETUP_PATH));
	int status;

	if (rest->for_any_engine || rest->podman_hooks.text[0]) {
		status = cdi_file_write(CDI_SETUP_PATH, stored, true);
		return status ? command_fail(_("cannot write %s: %s"), CDI_SETUP_PATH,
					     strerror(-status))
			      : EXIT_SUCCESS;
	}
	status = setup_remove(CDI_SETUP_PATH);
	if (was_offered) {
		(void)tell_daemon(json_null());
		setup_say(
			_("A container that asks for %s runs on, but cannot start again until you "
			  "create it with its card's own devices."),
			CDI_KIND "=" CDI_NAME);
	}
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		status = setup_remove(files[i]) ?: status;
	return status;
}

static int enable(UNUSED const struct target_options *options)
{
	struct cdi_setup setup;

	(void)cdi_setup_load(&setup);
	setup.for_any_engine = true;
	if (cdi_offer(&setup) != EXIT_SUCCESS)
		return EXIT_ERROR;
	setup_say(_("With CDI on in containerd 1.7, Docker 25 or a later one, a container that is "
		    "given --device %s gets a usable card."),
		  CDI_KIND "=" CDI_NAME);
	return EXIT_SUCCESS;
}

static int disable(void)
{
	struct cdi_setup setup;

	(void)cdi_setup_load(&setup);
	setup.for_any_engine = false;
	return cdi_withdraw(&setup);
}

static bool is_on(void)
{
	struct cdi_setup setup;

	return cdi_setup_load(&setup) == 0 && setup.for_any_engine;
}

const struct enable_target cdi_target = {
	.name = "cdi",
	.summary = _("Offers a healthy card by name, to any engine that reads CDI specs"),
	.enable = enable,
	.disable = disable,
	.is_on = is_on,
};
