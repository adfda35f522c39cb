// SPDX-License-Identifier: GPL-2.0-only
/* Counts this boot's alerts by kind, for the status. The last snapshot carries them over a restart.
 */

#include "accelwardd/state/state.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "output/text/field.h"
#include "store/store.h"

static json_t *tallies;

/* Not snapshot_load(), which may wait for a daemon that is no longer there. */
static int start(void)
{
	AUTO_JSON json_t *earlier = NULL;

	if (json_file_load(PATH(SNAPSHOT_PATH), &earlier) == 0 &&
	    json_is_object(json_object_get(earlier, "alerts")))
		tallies = json_deep_copy(json_object_get(earlier, "alerts"));
	else
		tallies = json_object();
	return tallies ? 0 : -ENOMEM;
}

void alert_counts_add(const json_t *record)
{
	const char *kind = json_text(record, "kind");
	json_int_t before;

	if (field_is_true(record, "over"))
		return;
	before = field_integer(json_object_get(tallies, kind), "count");
	json_object_set_new(tallies, kind,
			    json_pack("{sIss}", "count", before + 1, "time",
				      format_rfc3339(clock_wall_ms()).text));
	service_status_changed();
}

static void add_status(json_t *status)
{
	json_object_set(status, "alerts", tallies);
}

const struct part alert_counts_part = { .start = start, .status = add_status };
