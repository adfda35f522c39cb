/* SPDX-License-Identifier: GPL-2.0-only */
/* The file of --html. Each function prints any error, and returns the exit status. */
#pragma once

#include "output/html/html.h"

/* Whether a page could be saved there, for a command to ask before it does its work. */
int page_file_check(const char *path);
/*
 * Ends the page of html_begin(), which may be NULL, and saves it in one step, for its owner alone.
 * It replaces only an earlier page or an empty file. Unless json, it says where the page is.
 */
int page_file_save(FILE *page, const char *path, bool json);
