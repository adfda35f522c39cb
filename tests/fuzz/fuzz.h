/* SPDX-License-Identifier: GPL-2.0-only */
/* What each fuzz target defines. */
#pragma once
#include "base/macro.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A promise that no input may break. */
#define MUST(condition) ((condition) ? (void)0 : abort())
