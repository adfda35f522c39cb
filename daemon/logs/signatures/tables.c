// SPDX-License-Identifier: GPL-2.0-only
/* The first row that fits a line wins, in the order of this list. */
#include "logs/signatures/tables.h"

const struct signature_table *const signature_tables[] = {
	&aer_signatures,
	&port_signatures,
	&firmware_signatures,
	&dcu_signatures,
	&ascend_signatures,
	&host_signatures,
	&cann_signatures,
	&hip_signatures,
	&tool_signatures,
	&bmc_signatures,
	NULL,
};
