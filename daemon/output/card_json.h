/* SPDX-License-Identifier: GPL-2.0-only */
/* Cards and holders as JSON. docs/reference.md lists the fields. */
#pragma once

#include <jansson.h>

#include "model/incident.h"

/* Without holders. Ages count up to now_ms. */
json_t *card_json(const struct card *card, int64_t now_ms);

/* Who it is, with no command line. */
json_t *process_json(pid_t pid, const struct identity *identity);
json_t *holder_json(const struct holder *holder);
