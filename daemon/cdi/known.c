// SPDX-License-Identifier: GPL-2.0-only
#include "cdi/cdi.h"

#include "output/json.h"

/* While a driver is loaded or upgraded, the list says less than the last one did. */
static bool is_whole(const struct usable_list *list)
{
	int with_nodes = 0;

	for (int i = 0; i < list->count; i++) {
		if (cdi_chip_has_nodes(&list->chips[i]))
			with_nodes++;
		else if (list->chips[i].usable == USABLE_YES)
			return false;
	}
	return with_nodes > 0;
}

bool cdi_known_update(struct cdi_host *host)
{
	struct usable_list *known = &host->known;

	if (!host->now.current || !is_whole(&host->now))
		return false;
	*known = host->now;
	known->current = false;
	for (struct usable_chip *chip = known->chips; chip < known->chips + known->count; chip++) {
		chip->reason[0] = '\0';
		chip->incident = 0;
		chip->returning = false;
		chip->job_count = 0;
	}
	return true;
}

void cdi_known_load(struct usable_list *ret)
{
	AUTO_JSON json_t *file = NULL;

	(void)json_file_load(PATH(CDI_KNOWN_PATH), &file);
	(void)usable_of_json(file, ret);
}

json_t *cdi_lasting_json(const struct cdi_setup *setup, const struct usable_list *known)
{
	const struct usable_chip *offers[AW_VENDOR_COUNT];

	for (enum aw_vendor vendor = 0; vendor < AW_VENDOR_COUNT; vendor++)
		offers[vendor] = cdi_choose_for_good(known, vendor);
	return json_pack("{soso}", "known", usable_json(known), "spec",
			 cdi_spec(setup, known, offers));
}

int cdi_lasting_save(const json_t *lasting)
{
	int error = cdi_file_write(CDI_KNOWN_PATH, json_object_get(lasting, "known"), true);

	return cdi_file_write(CDI_ETC_SPEC, json_object_get(lasting, "spec"), true) ?: error;
}
