// SPDX-License-Identifier: GPL-2.0-only
/* One helper writes the history and the small state files under /var/lib. */
#include "service/service.h"

/* So that an alert goes out before a write to the disk competes with it. */
#define GIVE_WAY_MS 5
#define FLUSH_MS (10 * SECOND_MS)

static struct writer writer = { "disk", GIVE_WAY_MS };

void disk_add(struct write_queue *queue)
{
	writer_add(&writer, queue);
}

static void stop(void)
{
	writer_flush(&writer, FLUSH_MS);
}

static int start(void)
{
	writer_start(&writer);
	return 0;
}

const struct part disk_part = { .start = start, .stop = stop };
