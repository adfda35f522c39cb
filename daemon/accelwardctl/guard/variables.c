// SPDX-License-Identifier: GPL-2.0-only
/* Reads each of the vendors' variables as the program that acts on it does. */
#include <ctype.h>

#include "accelwardctl/guard/private.h"

#define ASCEND_RANGE_MAX 128
#define DIGITS "0123456789"

/* The next item of a list with commas. One that is too long comes back as "?". */
static bool next_item(const char **rest, struct strbuf *ret)
{
	size_t length;

	if (!*rest)
		return false;
	length = strcspn(*rest, ",");
	if (length < sizeof(ret->text))
		str_copy(ret->text, length + 1, *rest);
	else
		STR_SET(ret->text, "?");
	*rest = (*rest)[length] ? *rest + length + 1 : NULL;
	return true;
}

/* Or -1. */
static int number_of(const char *text, int base)
{
	uint64_t number;

	return str_to_u64(text, base, &number) == 0 && number <= INT32_MAX ? (int)number : -1;
}

static int chip_at(const struct chips *chips, int place)
{
	return place >= 0 && place < chips->count ? chips->at[place] : NO_CHIP;
}

static void add_physical(const struct usable_list *list, int first, int last, struct chips *chips)
{
	for (int64_t id = first; id <= last; id++) {
		int found = NO_CHIP, claims = 0;

		for (int i = 0; i < list->count; i++)
			if (list->chips[i].vendor == AW_VENDOR_ASCEND &&
			    list->chips[i].physical_id == id) {
				found = i;
				claims++;
			}
		chips_add(chips, claims == 1 ? found : NO_CHIP);
	}
}

/* "0", "0-3" or "Ascend310P-0". The two styles do not mix. */
static bool read_ascend_item(char *item, bool named, int *first, int *last)
{
	char *dash = strchr(item, '-');

	if (dash)
		*dash++ = '\0';
	if (named) {
		*first = *last = dash ? number_of(dash, 10) : -1;
		return *first >= 0 &&
		       str_list_has("Ascend310P, Ascend310, Ascend310B, Ascend910, npu", item);
	}
	*first = number_of(str_trim(item), 10);
	*last = dash ? number_of(str_trim(dash), 10) : *first;
	return *first >= 0 && *first <= *last && (!dash || *last <= ASCEND_RANGE_MAX);
}

/* Ascend Docker Runtime takes the whole value or none of it. With VIRTUAL, the ids are vNPUs'. */
static void read_ascend_request(const struct container *container, const char *value,
				struct choice *ret)
{
	const char *options = container_variable(container->config, "ASCEND_RUNTIME_OPTIONS");
	bool named = strstr(value, "Ascend") || strstr(value, "npu");
	struct strbuf item;
	int first, last;

	ret->all = str_equal(value, "all");
	if (options && strstr(options, "VIRTUAL"))
		return;
	while (ret->chosen.count < USABLE_CHIPS_MAX && next_item(&value, &item)) {
		if (!read_ascend_item(str_trim(item.text), named, &first, &last)) {
			ret->chosen.count = 0;
			return;
		}
		add_physical(container->list, first, last, &ret->chosen);
	}
}

/* By PCI address, or by the name in Hygon's CDI spec: "hcu-SERIAL". */
static int dcu_named(const struct usable_list *list, const char *name)
{
	const char *serial = str_after(str_after(name, "hygon.com/hcu=") ?: name, "hcu-");

	for (int i = 0; i < list->count; i++)
		if (list->chips[i].vendor == AW_VENDOR_HYGON &&
		    (serial ? *serial && str_equal(serial, list->chips[i].serial)
			    : str_equal(name, format_bdf(list->chips[i].device).text)))
			return i;
	return NO_CHIP;
}

/* Hygon's toolkit counts the driver's cards in order of address, and not in KFD's order. */
static void read_hygon_request(const struct container *container, const char *value,
			       struct choice *ret)
{
	const struct usable_list *list = container->list;
	struct chips host;
	struct strbuf item;

	chips_of_host(container, &host);
	for (int i = 0; i < list->count && !chips_have(&host, NO_CHIP); i++)
		if (chips_have(&host, i))
			chips_add(&ret->from, i);
	while (next_item(&value, &item)) {
		const char *name = str_trim(item.text);
		int place = number_of(name, 10);

		if (str_list_has("all, hygon.com/hcu=all, none, void", name)) {
			ret->all = strstr(name, "all");
			ret->chosen.count = 0;
			return;
		}
		if (*name)
			chips_add(&ret->chosen,
				  place >= 0 ? chip_at(&ret->from, place) : dcu_named(list, name));
	}
}

bool request_read(const struct container *container, struct choice *ret)
{
	bool ascend = container->vendor == AW_VENDOR_ASCEND;
	const char *value;

	*ret = (struct choice){ ascend ? "ASCEND_VISIBLE_DEVICES" : "HCU_VISIBLE_DEVICES" };
	value = container_variable(container->config, ret->variable);
	if (!value && !ascend) {
		ret->variable = "DCU_VISIBLE_DEVICES";
		value = container_variable(container->config, ret->variable);
	}
	if (value)
		(ascend ? read_ascend_request : read_hygon_request)(container, value, ret);
	return ret->all || ret->chosen.count > 0;
}

/* CANN reads digits, and stops at anything but one comma, or at a number that it does not have. */
static void read_cann(const char *value, struct choice *ret)
{
	while (isdigit((unsigned char)*value)) {
		unsigned long place = strtoul(value, NULL, 10);

		if (place >= (unsigned long)ret->from.count)
			return;
		chips_add(&ret->chosen, ret->from.at[place]);
		value += strspn(value, DIGITS);
		value += *value == ',';
	}
}

/* "GPU-" and the start of one card's unique id. Returns its place, or -1. */
static int place_of_uuid(const struct usable_list *list, const struct chips *from, const char *name)
{
	int found = -1;

	for (int i = 0; i < from->count && strlen(name) > strlen("GPU-"); i++) {
		if (from->at[i] == NO_CHIP ||
		    strncasecmp(name, list->chips[from->at[i]].uuid, strlen(name)) != 0)
			continue;
		if (found >= 0)
			return -1;
		found = i;
	}
	return found;
}

/* Both stop at an item that is not a card. ROCR is the looser reader, but also stops at a repeat.
 */
static void read_rocm(const struct usable_list *list, const char *value, bool rocr,
		      struct choice *ret)
{
	struct strbuf item;

	while (next_item(&value, &item)) {
		const char *name = rocr ? str_trim(item.text) : item.text;
		int place = number_of(name, rocr ? 0 : 10);

		if (!rocr && (name[strspn(name, DIGITS)] || (name[0] == '0' && name[1])))
			place = -1;
		if (place < 0)
			place = place_of_uuid(list, &ret->from, name);
		if (place < 0 || place >= ret->from.count)
			return;
		if (rocr && chips_have(&ret->chosen, ret->from.at[place]))
			return;
		chips_add(&ret->chosen, ret->from.at[place]);
	}
}

static bool read_selection(const struct container *container, const char *variable,
			   const struct chips *from, struct choice *ret)
{
	const char *value = container_variable(container->config, variable);

	if (!value)
		return false;
	*ret = (struct choice){ variable, *from };
	ret->none = !isdigit((unsigned char)*value) && strncasecmp(value, "GPU-", 4) != 0;
	if (container->vendor == AW_VENDOR_ASCEND)
		read_cann(value, ret);
	else
		read_rocm(container->list, value, str_after(variable, "ROCR"), ret);
	return true;
}

int selections_read(const struct container *container, const struct chips *from,
		    struct choice ret[SELECTIONS_MAX])
{
	int count;

	if (container->vendor == AW_VENDOR_ASCEND)
		return read_selection(container, "ASCEND_RT_VISIBLE_DEVICES", from, ret);
	count = read_selection(container, "ROCR_VISIBLE_DEVICES", from, ret);
	from = count ? &ret->chosen : from;
	return count + (read_selection(container, "HIP_VISIBLE_DEVICES", from, ret + count) ||
			read_selection(container, "CUDA_VISIBLE_DEVICES", from, ret + count));
}
