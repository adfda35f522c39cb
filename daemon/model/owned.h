/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Who may write a field. scripts/owners compiles each file with these defined as const, unless the
 * file is the owner, so that any other write is an error. So is casting const away.
 */
#pragma once

#ifdef OWNERS_LINT
#pragma GCC diagnostic error "-Wcast-qual"
#endif

/* Only the files in core/. */
#ifndef CORE_OWNED
#define CORE_OWNED
#endif

/* Only core/card/card.c. */
#ifndef CARD_OWNED
#define CARD_OWNED
#endif
