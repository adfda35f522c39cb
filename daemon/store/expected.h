/* SPDX-License-Identifier: GPL-2.0-only */
/* What the host is expected to have, on disk. */
#pragma once

#include <jansson.h>

#include "base/file.h"
#include "model/expected.h"

#define EXPECTED_PATH STATE_FOLDER "/expected.json"

/* With no file, nothing is expected. -EBADMSG: damaged. -EPROTO: a later release's. */
int expected_load(struct expected *ret);
/* Waits for the disk. */
int expected_save(const struct expected *expected);
/* As the status lists a missing card. */
json_t *card_key_json(const struct card_key *key);
