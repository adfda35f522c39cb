// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl doctor */
#include "accelwardctl/command.h"
#include "accelwardctl/doctor/doctor.h"
#include "output/incident_json.h"

static bool cross_check;

static int run(UNUSED char **operands, bool json)
{
	AUTO_JSON json_t *answer = NULL;
	struct doctor *doctor;

	doctor = doctor_run(cross_check);
	if (!doctor)
		return command_fail("cannot run the checks: %m");
	answer = json_pack("{sO}", "findings", doctor->findings);
	if (!json)
		doctor_print(stdout, doctor);
	doctor_free(doctor);
	return json ? command_print_json(answer) : EXIT_SUCCESS;
}

const struct command doctor_command = {
	.name = "doctor",
	.arguments = "[--cross-check] [--json]",
	.summary = "Check that this host can catch a fault, and print the fix for each gap",
	.help = "Changes nothing, and works with the daemon stopped. Some checks need root. Exits\n"
		"0 whatever it finds.\n\n"
		"Options:\n"
		"  --cross-check  also run npu-smi or hy-smi once, and compare its readings\n"
		"  --json         print JSON\n\n"
		"Examples:\n"
		"  sudo accelwardctl doctor\n"
		"  sudo accelwardctl doctor --cross-check\n"
		"  sudo accelwardctl doctor --json | jq '.findings[] | select(.result == "
		"\"gap\")'\n",
	.flags = { { "cross-check", .set = &cross_check } },
	.run = run,
};
