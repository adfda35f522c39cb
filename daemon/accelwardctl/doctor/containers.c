// SPDX-License-Identifier: GPL-2.0-only
/* The container engines of the host, and whether each is guarded. */
#include "accelwardctl/doctor/doctor.h"
#include "accelwardctl/enable/enable.h"

static bool is_installed(const char *program)
{
	return file_exists(PATH("/usr/bin/%s", program)) ||
	       file_exists(PATH("/usr/sbin/%s", program)) ||
	       file_exists(PATH("/usr/local/bin/%s", program));
}

static void check_engine(struct doctor *doctor, const char *program,
			 const struct enable_target *target)
{
	if (!is_installed(program))
		return;
	if (target->is_on())
		finding_add(doctor, "containers", VENDOR_OK, NULL, _("the guard is on for %s"),
			    target->name);
	else
		finding_add(
			doctor, "containers", VENDOR_GAP,
			phrase_of(_("if its containers use the cards, sudo accelwardctl enable %s"),
				  target->name)
				.text,
			_("%s would start a container on a card that is out of service"),
			target->name);
}

void doctor_containers(struct doctor *doctor)
{
	check_engine(doctor, "dockerd", &docker_target);
	check_engine(doctor, "podman", &podman_target);
}
