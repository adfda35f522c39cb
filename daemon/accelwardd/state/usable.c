// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the list of usable cards, for the parts and the programs that steer work. */
#include <dirent.h>
#include <sys/stat.h>

#include "accelwardd/state/state.h"
#include "base/file.h"
#include "host/pci/pci.h"
#include "store/store.h"

/* A driver may add its nodes some time after the card is bound. */
#define NODES_AGAIN_MS SECOND_MS

static struct usable_list list;
static int64_t saved_ms;
static int save_error;
static struct stat saved;

/* Of each DCU, in the core's order. */
static struct drm_nodes {
	char paths[CHIP_NODES_MAX][32];
	int64_t read_ms; /* or 0 */
} drm_nodes[CARDS_MAX];

/* The folder's names are the kernel's own, so the card is not touched. */
static void read_drm_nodes(bdf_t device, struct drm_nodes *ret)
{
	static const char *const kinds[CHIP_NODES_MAX] = { "renderD", "card" };
	DIR *folder = opendir(PATH(PCI_DEVICES "/%s/drm", format_bdf(device).text));
	const struct dirent *entry;
	int count = 0;

	for (int i = 0; folder && i < CHIP_NODES_MAX; i++) {
		uint64_t minor;

		rewinddir(folder);
		while ((entry = readdir(folder)) &&
		       str_to_u64(str_after(entry->d_name, kinds[i]) ?: "", 10, &minor) < 0)
			;
		if (entry)
			str_append(ret->paths[count++], sizeof(ret->paths[0]), "/dev/dri/%s",
				   entry->d_name);
	}
	if (folder)
		closedir(folder);
}

static bool is_driven(const struct card *card)
{
	return card->present && card->place.driver[0] && !card_is_assigned(card);
}

static bool is_taken(const struct core *core, const char *node)
{
	for (int i = 0; i < core->card_count; i++)
		for (int j = 0; j < CHIP_NODES_MAX && is_driven(core->cards[i]); j++)
			if (str_equal(drm_nodes[i].paths[j], node))
				return true;
	return false;
}

/* A card that has gone keeps its nodes until the driver gives one of them to another. */
static void update_drm_nodes(const struct core *core)
{
	for (int i = 0; i < core->card_count; i++) {
		struct drm_nodes *nodes = &drm_nodes[i];

		if (core->cards[i]->place.vendor != AW_VENDOR_HYGON || !is_driven(core->cards[i]))
			continue;
		if (!nodes->read_ms ||
		    (!nodes->paths[1][0] && core->now_ms - nodes->read_ms >= NODES_AGAIN_MS)) {
			*nodes = (struct drm_nodes){ .read_ms = core->now_ms };
			read_drm_nodes(core->cards[i]->place.device, nodes);
		}
	}
	for (int i = 0; i < core->card_count; i++)
		for (int j = 0; j < CHIP_NODES_MAX && !is_driven(core->cards[i]); j++)
			if (drm_nodes[i].paths[j][0] && is_taken(core, drm_nodes[i].paths[j]))
				memset(&drm_nodes[i], 0, sizeof(drm_nodes[i]));
}

/* What its vendor's runtime sorts it by, or -1. */
static int order_of(const struct card *card, int chip)
{
	const struct chip_ids *ids = &card->chips[chip].ids;

	return card->place.vendor == AW_VENDOR_ASCEND ? ids->logged : ids->kfd_rank - 1;
}

/*
 * One chip whose place is not known, or is another's, makes every number a guess. KFD also counts
 * partitions, and devices that are not ours.
 */
static int index_of(const struct core *core, const struct card *card, int chip)
{
	int own = order_of(card, chip), before = 0, alike = 0, left = 0;

	for (int i = 0; i < core->card_count; i++) {
		const struct card *other = core->cards[i];

		if (other->place.vendor != card->place.vendor)
			continue;
		/* It has only just gone, and is still in the others' ranks. */
		left += !is_driven(other) && order_of(other, 0) >= 0 && order_of(other, 0) < own;
		for (int j = 0; j < other->place.chip_count && is_driven(other); j++) {
			if (order_of(other, j) < 0)
				return -1;
			before += order_of(other, j) < own;
			alike += order_of(other, j) == own;
		}
	}
	if (!is_driven(card) || alike > 1)
		return -1;
	return card->place.vendor == AW_VENDOR_ASCEND ? before : own - left;
}

/* A card that has gone keeps its id until the driver gives that to another. */
static int physical_id_of(const struct core *core, const struct card *card, int chip)
{
	int id = card->place.vendor == AW_VENDOR_ASCEND ? card->chips[chip].ids.logged : -1;

	for (int i = 0; i < core->card_count && !is_driven(card); i++)
		for (int j = 0; j < core->cards[i]->place.chip_count; j++)
			if (is_driven(core->cards[i]) && core->cards[i]->chips[j].ids.logged == id)
				return -1;
	return id;
}

static void describe(const struct core *core, const struct card *card, int number,
		     struct usable_chip *chip)
{
	chip->device = card->place.device;
	chip->chip = number;
	chip->vendor = card->place.vendor;
	STR_SET(chip->model, card->place.model);
	STR_SET(chip->serial, card->versions.serial);
	STR_SET(chip->name, card->chips[number].ids.name);
	chip->physical_id = physical_id_of(core, card, number);
	chip->index = index_of(core, card, number);
	memcpy(chip->nodes, drm_nodes[core_card_index(core, card)].paths, sizeof(chip->nodes));
	if (chip->physical_id >= 0)
		STR_ADD(chip->nodes[0], "/dev/" NODE_NAME "%d", chip->physical_id);
	if (card->chips[number].ids.unique_id)
		STR_ADD(chip->uuid, "GPU-%016llx",
			(unsigned long long)card->chips[number].ids.unique_id);
	core_chip_service(core, card, chip);
}

/* Its numbers were those of another boot, and may be another card's now. */
static void describe_missing(const struct card_key *key, struct usable_chip *chip)
{
	chip->device = key->device;
	chip->vendor = key->vendor;
	STR_SET(chip->model, key->model);
	STR_SET(chip->serial, key->serial);
	chip->physical_id = chip->index = -1;
	chip->usable = USABLE_NO;
	chip->outage = OUTAGE_MISSING;
	STR_SET(chip->reason, _("it is not on the bus"));
}

/* True if the row has changed. Rows are compared as bytes, so each starts as zeros. */
static bool put_row(int row, struct usable_chip *chip)
{
	bool changed = row >= list.count || memcmp((const char *)&list.chips[row],
						   (const char *)chip, sizeof(*chip)) != 0;

	memcpy(&list.chips[row], chip, sizeof(*chip));
	memset(chip, 0, sizeof(*chip));
	return changed;
}

static bool rebuild(const struct core *core)
{
	const struct card *cards[CARDS_MAX];
	const struct card_key *missing;
	struct usable_chip chip;
	bool changed = !list.current || list.mode != core->mode;
	int rows = 0;

	memset(&chip, 0, sizeof(chip));
	update_drm_nodes(core);
	service_cards_by_address(cards);
	for (int i = 0; i < core->card_count; i++)
		for (int j = 0; j < cards[i]->place.chip_count; j++) {
			describe(core, cards[i], j, &chip);
			changed |= put_row(rows++, &chip);
		}
	for (int i = 0; rows < USABLE_CHIPS_MAX && (missing = expected_missing_card(i)); i++) {
		describe_missing(missing, &chip);
		changed |= put_row(rows++, &chip);
	}
	changed |= rows != list.count;
	list.count = rows;
	list.mode = core->mode;
	list.current = true;
	return changed;
}

/* An old list beside a live daemon would pass for a current one. */
static void save(void)
{
	int error = usable_save(&list);

	if (error || stat(PATH(USABLE_PATH), &saved) < 0)
		(void)unlink(PATH(USABLE_PATH));
	if (error && error != save_error)
		service_log(PRIORITY_ERROR, "Cannot write " USABLE_PATH ": %s.", strerror(-error));
	save_error = error;
	saved_ms = service_core()->now_ms;
}

static bool is_as_saved(void)
{
	struct stat now;

	return stat(PATH(USABLE_PATH), &now) == 0 && now.st_ino == saved.st_ino &&
	       now.st_size == saved.st_size && now.st_mtim.tv_sec == saved.st_mtim.tv_sec &&
	       now.st_mtim.tv_nsec == saved.st_mtim.tv_nsec;
}

static void refresh(void)
{
	const struct core *core = service_core();
	bool changed;

	if (!service_is_ready())
		return;
	changed = rebuild(core);
	if (changed || !is_as_saved() || core->now_ms - saved_ms >= SNAPSHOT_UNREAD_MS / 2)
		save();
	if (changed)
		service_usable_changed(&list);
}

/* Whether a chip may be used is told at once, and the rest at the next second. */
static void card_changed(const struct card *card)
{
	const struct core *core = service_core();
	int same = 0;

	drm_nodes[core_card_index(core, card)].read_ms = 0;
	for (const struct usable_chip *chip = list.chips; chip < list.chips + list.count; chip++)
		same += chip->device == card->place.device &&
			chip->usable == core_chip_usable(core, card, chip->chip);
	if (same != card->place.chip_count)
		refresh();
}

static void stop(void)
{
	if (!list.current)
		return;
	usable_list_expire(&list);
	save();
	service_usable_changed(&list);
}

const struct part usable_part = {
	.ready = refresh, .reload = refresh, .tick = refresh, .card = card_changed, .stop = stop
};
