/* SPDX-License-Identifier: GPL-2.0-only */
/* The Chinese for the fixed words of the JSON. */
#pragma once

#include <jansson.h>

/* For the value of a member such as "kind" or "state". A word that has none comes back as it is. */
const char *chinese_of(const json_t *object, const char *key);
