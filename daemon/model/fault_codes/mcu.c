// SPDX-License-Identifier: GPL-2.0-only
#include "model/fault_codes/mcu.h"

#define SIGNATURE_START "ascend-mcu-"

#define CHECK_SUPPLY                                                                               \
	_("Check the card's power cable and its riser, and whether the host's supplies are rated " \
	  "for all its cards at full load. If only this card reports it, try another slot.")
#define CHECK_DRAW                                                                                 \
	_("Lower the load on the card, and check that its slot and cable are rated for it. If it " \
	  "draws too much at a light load too, have the card replaced.")
#define CHECK_RAIL                                                                                \
	_("The card makes this voltage from its 12 V input. Check its power cable and riser. If " \
	  "the code follows the card to another slot, have the card replaced.")
#define CHECK_FANS                                                                           \
	_("The BMC may no longer know how hot the card is, so set the fans to a fixed high " \
	  "speed. "                                                                          \
	  "If the code outlasts a power cycle, have the card replaced.")
#define ASK_HUAWEI                                                                                 \
	_("If the code outlasts a power cycle of the host, give it to Huawei's support, with the " \
	  "archive from accelwardctl bundle.")

/* The weightiest first. In a range of voltages, an even code is too high and an odd one too low. */
static const struct mcu_fault {
	uint32_t first, last;
	enum blame points_at;
	enum effect effect;
	const char *advice, *meaning, *meaning_if_odd;
} faults[] = {
	{ 7592, 7593, BLAME_POWER, EFFECT_DEGRADED, CHECK_SUPPLY, _("its 12 V input is too high"),
	  _("its 12 V input is too low") },
	{ 7576, 7577, BLAME_POWER, EFFECT_DEGRADED, CHECK_SUPPLY,
	  _("the 12 V from its slot is too high"), _("the 12 V from its slot is too low") },
	{ 7551, 7551, BLAME_POWER, EFFECT_DEGRADED, CHECK_DRAW,
	  _("the power that it draws at 12 V is too high") },
	{ 7562, 7591, BLAME_POWER, EFFECT_DEGRADED, CHECK_RAIL,
	  _("the voltage of a rail on the card is too high"),
	  _("the voltage of a rail on the card is too low") },
	{ 7520, 7521, BLAME_CARD, EFFECT_DEGRADED, ASK_HUAWEI, _("its MCU cannot reach a chip") },
	{ 7528, 7529, BLAME_CARD, EFFECT_DEGRADED, ASK_HUAWEI,
	  _("its MCU sees an internal error in a chip") },
	{ 7601, 7606, BLAME_CARD, EFFECT_DEGRADED, ASK_HUAWEI,
	  _("its MCU sees an internal error in a chip") },
	{ 7502, 7503, BLAME_CARD, EFFECT_DEGRADED, CHECK_FANS,
	  _("a temperature sensor on its board cannot be read") },
	{ 7504, 7505, BLAME_CARD, EFFECT_NONE, ASK_HUAWEI,
	  _("a power sensor on its board cannot be read") },
	{ 7594, 7595, BLAME_CARD, EFFECT_NONE, ASK_HUAWEI,
	  _("a voltage sensor on its board cannot be read") },
	{ 7600, 7600, BLAME_CARD, EFFECT_NONE, ASK_HUAWEI,
	  _("a firmware upgrade of its voltage regulator failed") },
	{ 7196, 7196, BLAME_CARD, EFFECT_NONE, ASK_HUAWEI, _("its MCU's flash has an error") },
	{ 7199, 7199, BLAME_CARD, EFFECT_NONE, ASK_HUAWEI, _("its MCU's flash has an error") },
	{ 0, UINT32_MAX, BLAME_UNKNOWN, EFFECT_NONE, ASK_HUAWEI, _("its MCU reports a fault") },
};

static const struct mcu_fault *fault_of(uint32_t code)
{
	const struct mcu_fault *fault = faults;

	while (code < fault->first || code > fault->last)
		fault++;
	return fault;
}

struct event mcu_code_event(uint32_t code)
{
	const struct mcu_fault *fault = fault_of(code);
	struct event event = event_new(EVENT_DEVICE_ERROR);

	event.vendor = AW_VENDOR_ASCEND;
	event.points_at = fault->points_at;
	event.effect = fault->effect;
	STR_ADD(event.signature, SIGNATURE_START "%u", code);
	STR_ADD(event.meaning, "%s" _(" (MCU code %u)"),
		code % 2 && fault->meaning_if_odd ? fault->meaning_if_odd : fault->meaning, code);
	return event;
}

bool mcu_code_outweighs(uint32_t code, uint32_t other)
{
	return code && (!other || fault_of(code) < fault_of(other));
}

const char *mcu_code_advice(uint32_t code)
{
	return fault_of(code)->advice;
}

uint32_t mcu_code_of(const struct event *event)
{
	const char *digits = str_after(event->signature, SIGNATURE_START);
	uint64_t code;

	return digits && !str_to_u64(digits, 10, &code) && code <= MCU_CODE_MAX ? (uint32_t)code
										: 0;
}
