/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fault codes of an Ascend card's MCU, the controller that watches the board's voltages and
 * sensors. They are decimal numbers of 16 bits. None of them is proof against the card.
 */
#pragma once

#include "model/event.h"

#define MCU_CODE_MAX UINT16_MAX

/* The event that a raised code is. It at most degrades the card. */
struct event mcu_code_event(uint32_t code);
/* Whether the first code says more than the second about why a card fails. 0 is no code. */
bool mcu_code_outweighs(uint32_t code, uint32_t other);
const char *mcu_code_advice(uint32_t code);
/* The code of such an event, or 0 for any other event. */
uint32_t mcu_code_of(const struct event *event);
