/* SPDX-License-Identifier: GPL-2.0-only */
/* What is done to the processes that hold a card's memory. */
#pragma once

#include "core/incident/incident.h"

/* contain.c */

void contain_holders(struct core *core, struct card *card, unsigned int chips);
/* Ends one holder of a card that has failed, which then waits for its memory. */
void contain_holder(struct core *core, struct process *process, const struct card *card);
/* Those of the card's holders that have had SIGTERM get no more time. */
void contain_hurry(struct core *core, const struct card *card);
/* card is NULL unless the fault was on just one. */
void contain_faulted(struct core *core, struct open_incident *open, pid_t pid,
		     const struct card *card);
void contain_cancel(struct core *core, struct card *card);
void contain_tick(struct core *core);

/* protect.c */
/* Why the process must be left alone, or NULL. */
const char *protection(const struct core *core, const struct process *process);
bool may_be_protected(const struct core *core, const struct process *process);

/* ranks.c */
bool chip_is_down(const struct card *card, int chip);
/* Its first memory on a chip for which the test gives this answer, or NULL. */
const struct holding *holding_where(const struct core *core, const struct process *process,
				    bool (*test)(const struct card *card, int chip), bool answer);
/* Its memory on a live chip, if another rank of its job was on this card; or NULL. */
const struct holding *surviving_rank(const struct core *core, const struct incident *incident,
				     const struct card *card, const struct process *process);

/* heat_pause.c */
void heat_pause_resume(struct core *core, struct process *process);
void heat_pause_tick(struct core *core, struct card *card);

/* late_jobs.c */
void late_jobs_note_ended(struct card *card, const struct process *process);
/* It has memory on this card only where no job can live, and has not been signalled for that. */
bool late_job_can_be_ended(const struct core *core, const struct card *card,
			   const struct process *process);
void late_jobs_tick(struct core *core, struct card *card);
