/* SPDX-License-Identifier: GPL-2.0-only */
/* What the daemon does to a card. core/ops.h says what each operation means. */
#pragma once

#include "accelwardd/input/input.h"

extern const struct part pci_poll_part, reset_part, storms_part, private_log_part;

/* For a card that the module does not watch. */
struct fence_result pci_poll_fence(const struct card *card, const struct fence_order *order);
void pci_poll_unfence(const struct card *card, bool restore_dma);
const char *pci_poll_clear(const struct card *card, bool force);

void health_check_begin(struct card *card, uint64_t check);
void reset_find_agent(struct card *card);
void reset_queue_step(struct card *card, enum step step, int64_t attempt);
void card_test_queue(struct card *card, int64_t attempt);
void reset_reboot(struct card *card);
