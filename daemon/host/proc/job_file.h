/* SPDX-License-Identifier: GPL-2.0-only */
/* Files whose place or content a job controls, such as those inside its container. */
#pragma once

#include <jansson.h>

#include "base/macro.h"

/*
 * Opens a regular file below a folder, following no link on the way: a link could lead to a file of
 * the host that resets a card when it is read. Returns a descriptor or a negative errno value.
 */
int identity_open_below(const char *folder, const char *path);

/* The same file as JSON. NULL if it is missing, too large or not JSON. */
json_t *identity_json_below(const char *folder, const char *path);

/* The string at the end of a path of keys such as "Config/Image", or "". "0" is an array's first
 * item. */
const char *identity_json_text(const json_t *json, const char *keys);
