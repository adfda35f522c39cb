/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns cards and incidents into JSON, and that into what people and programs read. */
#pragma once

#include "output/check.h"	  /* whether the host should take work */
#include "output/decode.h"	  /* JSON to structures, for decisions */
#include "output/html/html.h"	  /* a report as one page */
#include "output/html/stored.h"	  /* an incident as one */
#include "output/journal.h"	  /* entries for journald */
#include "output/json.h"	  /* cards, holders, events and incidents */
#include "output/metrics.h"	  /* for Prometheus */
#include "output/text/chart.h"	  /* charts in a terminal */
#include "output/text/field.h"	  /* one field, for people */
#include "output/text/table.h"	  /* aligned columns */
#include "output/text/terminal.h" /* colour and wrapping */
#include "output/text/text.h"	  /* whole incidents and cards */
