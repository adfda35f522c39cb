/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The patterns of signatures. Case does not matter, and a blank stands for any number of blanks (at
 * least one between words). A pattern need not reach the end of the text.
 *
 *   *                     any text, up to the first place where what follows fits
 *   $                     the end of the text
 *   {n} {x} {word}        a decimal number, a hexadecimal one, or a word; not kept
 *   {gpu}                 GPU, DCU or HCU
 *   {value} {hex}         a decimal or hexadecimal number, kept in values
 *   {count}               as {value}, but not zero
 *   {chip} {cpu} {pid} {address} {device} {comm}     the event's field of that name
 */
#pragma once
#include "model/bdf.h"

#define MATCH_VALUES 4
/* The most that a process can put in its name. */
#define COMM_LENGTH 15

struct match {
	const char *start, *end;
	const char *fixed_end; /* of what precedes the first '*' */
	int value_count;
	uint64_t values[MATCH_VALUES];
	int chip, cpu; /* or -1 */
	pid_t pid;
	bool has_address;
	uint64_t address;
	bdf_t device;
	const char *comm;
	size_t comm_length;
};

/* At the start of the text, or anywhere that is not inside a word. match may be NULL. */
bool pattern_match(const char *pattern, const char *text, struct match *match);
bool pattern_search(const char *pattern, const char *text, struct match *match);

/* The longest run of plain text, which every match holds. */
const char *pattern_phrase(const char *pattern, size_t *ret_length);
