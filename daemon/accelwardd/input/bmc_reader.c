// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardd/input/bmc_reader.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include "base/helper.h"
#include "vendor/vendor.h"

#define RECORDS_PATH RUN_FOLDER "/bmc-records"
#define DUMP_PATH RUN_FOLDER "/bmc-dump"
#define LOCK_PATH RUN_FOLDER "/bmc-lock"
#define OUTPUT_MAX (16 * KIB)

/* Only the local device, whatever the tool's default is. */
#define TOOL_ARGUMENTS(...) ((const char *const[]){ BMC_TOOL, "-I", "open", __VA_ARGS__, NULL })

static struct path tool;

static int find_tool(void)
{
	struct path found;
	int error = tool.text[0] ? 0 : tool_search(BMC_TOOL, (const char *const[]){ NULL }, &found);

	if (error || tool.text[0])
		return error;
	tool = found;
	/* Numbers are printed by the locale. The daemon's own priority is not for this. */
	(void)setenv("LC_ALL", "C", 1);
	(void)setpriority(PRIO_PROCESS, 0, 0);
	return 0;
}

/* One request of our own, so that a BMC that is silent gets no second one to queue behind it. */
static int knock(bool check_timer)
{
	AUTO_CLOSE int fd = open(PATH(BMC_NODE), O_RDWR | O_CLOEXEC | O_NONBLOCK);
	int late = fd < 0 ? 0 : bmc_timer_is_late(fd);

	if (late == -ETIMEDOUT)
		return late;
	return late > 0 && check_timer ? -EAGAIN : 0;
}

/* The size of the chosen records of a file, or an error. The caller frees them. */
static ssize_t choose(const char *path, uint8_t **ret_records, struct bmc_sensors *ret)
{
	ssize_t size;

	*ret_records = malloc(BMC_RECORDS_MAX);
	size = *ret_records ? file_read(path, (char *)*ret_records, BMC_RECORDS_MAX) : -ENOMEM;
	return size < 0 ? size : (ssize_t)bmc_sensors_choose(*ret_records, (size_t)size, ret);
}

static int list_sensors(void)
{
	struct path dump = path_of(DUMP_PATH);
	AUTO_FREE uint8_t *records = NULL;
	struct bmc_sensors sensors;
	char output[KIB];
	ssize_t size = -EIO;

	if (tool_run(tool.text, TOOL_ARGUMENTS("sdr", "dump", dump.text), output, sizeof(output)) ==
	    0)
		size = choose(dump.text, &records, &sensors);
	(void)unlink(dump.text);
	if (size <= 0)
		return size == 0 ? -ENODATA : -EIO;
	return file_replace(PATH(RECORDS_PATH), records, (size_t)size, 0600, false) ? -EIO : 0;
}

static int read_sensors(void)
{
	struct path cache = path_of(RECORDS_PATH);
	AUTO_FREE uint8_t *records = NULL;
	struct bmc_sensors sensors = { 0 };
	struct bmc_readings readings;
	char output[OUTPUT_MAX];

	if (choose(cache.text, &records, &sensors) <= 0)
		return -ESTALE;
	/* It fails for one sensor too, so the lines decide. */
	(void)tool_run(tool.text, TOOL_ARGUMENTS("-S", cache.text, "-c", "-v", "sdr", "list"),
		       output, sizeof(output));
	(void)file_replace(PATH(BMC_OUTPUT_PATH), output, strlen(output), 0644, false);
	if (!bmc_readings_parse(&sensors, output, &readings))
		return -EIO;
	helper_send(&readings, sizeof(readings));
	return 0;
}

int bmc_reader_serve(const void *request, UNUSED size_t size)
{
	const struct bmc_request *asked = request;
	/* The tool inherits the lock. So one that outlives a kill, or the daemon, gets no company.
	 */
	AUTO_CLOSE int lock = open(PATH(LOCK_PATH), O_RDONLY | O_CREAT | O_NOFOLLOW, 0600);
	int error = find_tool();

	if (error)
		return error;
	if (flock(lock, LOCK_EX | LOCK_NB) < 0)
		return errno == EWOULDBLOCK ? -EALREADY : -EIO;
	return knock(asked->check_timer) ?: asked->list ? list_sensors() : read_sensors();
}
