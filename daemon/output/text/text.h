/* SPDX-License-Identifier: GPL-2.0-only */
/* Incidents and their parts for people to read, from their JSON. */
#pragma once
#include <jansson.h>

#include "output/text/field.h"
#include "output/text/table.h"

void incident_print(FILE *out, const json_t *incident);
/* Its parts, which a page has in another order. */
struct phrase incident_title(const json_t *incident);
void incident_blame_print(FILE *out, const json_t *incident);
void incident_reasons_print(FILE *out, const json_t *incident);
void incident_details_print(FILE *out, const json_t *incident);
/* One row each. A long list is made row by row, so that its incidents need not be kept. */
void incident_row_add(struct table *table, const json_t *incident);
struct table incident_table(void);
void incident_list_print(FILE *out, const json_t *incidents, int indent);

/* resolution.c: an incident with no member "open", such as one from a log, has no status. */
void resolution_print(FILE *out, const json_t *incident);
const char *resolution_word(const json_t *incident);
/* "the card is back in service" */
struct phrase closing_phrase(const json_t *incident);
/* With a space before it; or empty. */
struct phrase cards_out_sentence(const json_t *object);
/* It is closed, and its card was replaced or forgotten: there is nothing left to repair. */
bool incident_card_has_left(const json_t *incident);
void advice_print(FILE *out, const json_t *incident);

/* The strings of an array under a title; nothing for an empty one. */
void sentences_print(FILE *out, const json_t *list, const char *title, bool numbered);
/* The first cause, then what followed from it. */
void events_print(FILE *out, const json_t *incident);

enum holders_view {
	HOLDERS_CARD = 1,    /* they are of several cards */
	HOLDERS_SPARK = 2,   /* each one's past */
	HOLDERS_COMMAND = 4, /* where the JSON has it */
};

void holders_print(FILE *out, const json_t *holders, unsigned int view, int indent);
/* What the table has no room for, once for each job. */
void jobs_print(FILE *out, const json_t *holders);

/* Its place, link and versions, and those of its host, which may be NULL. */
void card_facts_print(FILE *out, const json_t *card, const json_t *host);
/* end names the right edge of the charts. */
void card_charts_print(FILE *out, const json_t *card, const char *title, const char *end);

/* card_record.c: the cards of accelwardctl cards, a row each, and one of them in full. */
void card_records_print(FILE *out, const json_t *cards);
void card_record_print(FILE *out, const json_t *card);
/* A name and a text, for a card of the status. */
void card_record_add_fact(struct table *table, const json_t *card);
/* That its card has left the address to another, if the object has "replaced". */
void card_replaced_print(FILE *out, const json_t *object);
/* The "card_records" of a post-mortem. */
void card_pasts_print(FILE *out, const json_t *cards);
