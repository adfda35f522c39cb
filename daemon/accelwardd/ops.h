/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts do for the core. core/ops.h says what each means. None calls into the core. */
#pragma once

#include "core/ops.h"

extern const struct core_ops service_ops;

void alerts_raise(const struct incident *incident);
void alerts_store(const struct incident *incident);
void budgets_store(void);
void health_check_begin(struct card *card, uint64_t check);
void holders_forget(const struct process *process);
struct signal_result holders_signal(const struct process *process, enum action_kind action,
				    bool spare_core_dump);
void jobs_forget(const struct process *process);
void log_action(const struct action *action);
void metrics_note_change(void);
void open_incidents_close(const struct incident *incident);
void open_incidents_keep(const struct incident *incident, const struct progress *progress);
void operator_answer(const struct card *card, enum request_kind request, bool ok, const char *text);
void probes_ask_card(struct card *card);
void recorder_take_event(const struct event *event);
/* pin is -1 for a process that has none. */
struct signal_result heat_pause_stop(const struct process *process, int pin, uint64_t start_ticks);
struct signal_result heat_pause_continue(const struct process *process, int pin);
void reset_find_agent(struct card *card);
void reset_queue_step(struct card *card, enum step step, int64_t attempt);
void reset_reboot(struct card *card);

/* A card that the module watches is fenced by it, and any other by the poller. */
struct fence_result module_link_fence(const struct card *card, const struct fence_order *order);
void module_link_unfence(const struct card *card, bool restore_dma);
const char *module_link_clear(const struct card *card, bool force);
struct fence_result pci_poll_fence(const struct card *card, const struct fence_order *order);
void pci_poll_unfence(const struct card *card, bool restore_dma);
const char *pci_poll_clear(const struct card *card, bool force);
