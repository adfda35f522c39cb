/* SPDX-License-Identifier: GPL-2.0-only */
/* The hooks that an engine runs for a container that has asked for a healthy card. */
#pragma once

#include "accelwardctl/command.h"
#include "cdi/cdi.h"

/* oci_config.c: a container's config, which must come through an edit with nothing lost. */
/* NULL if it is too large, or no JSON object. */
json_t *oci_config_read(FILE *file);
int oci_config_print(const json_t *config, FILE *file);

/* place.c: Podman has resolved the name from the spec, which is the same for all who start now. */
/* Gives the container the chip that is best for it, and claims that. */
int place_container(json_t *config);

/* podman.c */
/* The script of the guard's hook, whose $0 is our program. Only the status 1 is a refusal. */
#define PODMAN_GUARD_SCRIPT "\"$0\" guard; test $? != 1"
/* The script of the hook that edits a config. If we fail, the config goes back as it came. */
#define PODMAN_PLACE_SCRIPT                                                               \
	"config=$(cat); placed=$(printf %s \"$config\" | \"$0\" cdi place \"$PPID\") && " \
	"config=$placed; printf %s \"$config\""

/* "" if the config does not tell it. */
struct path podman_container_id(const json_t *config);
/* Whether no person has started this Podman, so that a refusal would leave a service down. */
bool podman_starts_by_itself(pid_t podman);
void podman_drop_guard(json_t *config);
