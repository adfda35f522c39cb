/* SPDX-License-Identifier: GPL-2.0-only */
/* Small files under /run that let a restarted daemon carry on. They hold for one boot. */
#pragma once

#include <jansson.h>

#include "base/str.h"

struct strbuf boot_id(void);

int boot_state_save(const char *name, json_t *object);
/* NULL if there is none from this boot. ret_error is then 0, or why the file cannot be used. */
json_t *boot_state_load(const char *name, int *ret_error);
