/* SPDX-License-Identifier: GPL-2.0-only */
/* What a hook is given. docs/hooks.md lists the fields and the variables. */
#pragma once

#include <jansson.h>

#include "model/incident.h"

/* What is known when the alert is raised. card is the one that has its address now, or NULL. */
json_t *hook_alert_json(const json_t *incident, const struct card *card, const char *mode);

/* What is known only when a hook is run. */
struct delivery {
	int attempt;
	int64_t waited_ms;
	int64_t since_last_run_ms; /* of this hook, at least */
	int64_t left_out;	   /* other alerts, which the full spool has dropped */
	char state_now[16];	   /* of the card, or empty */
};

void hook_add_delivery(json_t *alert, const struct delivery *delivery);

/* Numbers, addresses and our own words only: never text that a job chose. */
struct hook_environment {
	char *list[16];
	char texts[16][96];
};

void hook_environment_fill(struct hook_environment *ret, const json_t *alert);
