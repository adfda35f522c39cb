/* SPDX-License-Identifier: GPL-2.0-only */
/* The width and speed of a card's link, as the module and the daemon both work them out. */
#ifndef ACCELWARD_LINK_H
#define ACCELWARD_LINK_H

#include "proof.h"

/* One end of a link. A register that cannot be read, or must not be, is -1. */
struct aw_link_end {
	__s64 capabilities, status;
	__s64 control2; /* of a port */
};

static inline __u8 aw_link_width(__s64 value)
{
	return value >> 4 & 0x3f;
}

static inline __u16 aw_link_speed(__s64 value)
{
	static const __u16 speeds[16] = { 0, 25, 50, 80, 160, 320, 640 };

	return speeds[value & 0xf];
}

/* The share of its bandwidth that a hop has lost, in percent. Lost lanes weigh first. */
static inline int aw_link_loss(const struct aw_link *link)
{
	if (link->width > 0 && link->width < link->width_max)
		return 200 - 100 * link->width / link->width_max;
	return link->width_max > 0 && link->speed > 0 && link->speed < link->speed_max
		       ? 100 - 100 * link->speed / link->speed_max
		       : 0;
}

/* Call it for each hop, from the root down. worst keeps the one that has lost most, else the last.
 */
static inline void aw_link_add_hop(struct aw_link *worst, __u64 port,
				   const struct aw_link_end *upper, __s64 lower_capabilities)
{
	struct aw_link hop = { .port = port,
			       .speed = aw_link_speed(upper->status),
			       .speed_max = aw_link_speed(upper->capabilities),
			       .width = aw_link_width(upper->status) };
	__u16 target = upper->control2 < 0 ? 0 : aw_link_speed(upper->control2);

	if (upper->status < 0 || upper->capabilities < 0)
		return;
	/* Firmware can cap the speed. A link that runs faster shows that the cap means nothing. */
	if (target > 0 && target >= hop.speed && target < hop.speed_max)
		hop.speed_max = target;
	if (lower_capabilities >= 0) {
		hop.width_max = aw_link_width(upper->capabilities);
		if (aw_link_width(lower_capabilities) < hop.width_max)
			hop.width_max = aw_link_width(lower_capabilities);
		if (aw_link_speed(lower_capabilities) < hop.speed_max)
			hop.speed_max = aw_link_speed(lower_capabilities);
	}
	if (aw_link_loss(&hop) >= aw_link_loss(worst))
		*worst = hop;
}

#endif
