/* SPDX-License-Identifier: GPL-2.0-only */
/* A container's names, from the files that its runtime keeps. */
#pragma once

#include "base/file.h"
#include "model/holder.h"

/*
 * Fills in the container's name and image, and its pod. Where the cgroup held no id, leaf is tried
 * as one. home is that of the process's user, for rootless Podman, or "".
 */
void identity_read_runtime(struct identity *identity, const char *leaf, const char *home);

/* Where each engine keeps its data, as a path of the host. */
struct path identity_docker_root(void);
struct path identity_isulad_root(void);
