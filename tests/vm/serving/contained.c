// SPDX-License-Identifier: GPL-2.0-only
/*
 * The server of a container image. Like a vendor's runtime, it numbers from 0 the chips whose nodes
 * it can open, and takes the first, or the first that the vendor's variable names. Each answer
 * needs work from that chip. container_support.py describes its settings.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "../standin/uapi.h"
#include "http.h"

#define CHIPS_MAX 16
#define KFD_NODE "/sys/class/kfd/kfd/topology/nodes/%d/%s"

static unsigned long long chips[CHIPS_MAX];
static int chip_count, memory_node;
static struct standin_request mine;
static double started;

static long setting(const char *name, long otherwise)
{
	const char *value = getenv(name);

	return value ? strtol(value, NULL, 10) : otherwise;
}

static bool on_dead_card(const char *what)
{
	return !strcmp(getenv("ON_DEAD_CARD") ?: "", what);
}

static int need(const char *path)
{
	int fd = open(path, O_RDWR);

	if (fd < 0)
		err(1, "%s", path);
	return fd;
}

static bool opens(const char *prefix, unsigned long long number)
{
	char path[64];

	snprintf(path, sizeof(path), "%s%llu", prefix, number);
	return open(path, O_RDWR) >= 0;
}

static void find_ascend_chips(void)
{
	need("/dev/davinci_manager");
	need("/dev/hisi_hdc");
	memory_node = need("/dev/devmm_svm");
	for (int id = 0; id < CHIPS_MAX; id++) {
		struct standin_request request = { id };

		if (opens("/dev/davinci", id) && ioctl(memory_node, STANDIN_EXPOSE, &request) == 0)
			chips[chip_count++] = id;
	}
}

/* The number that follows a key, or 0. */
static unsigned long long read_kfd(int node, const char *file, const char *key)
{
	char path[96], text[1024] = "";
	const char *found;
	int fd;

	snprintf(path, sizeof(path), KFD_NODE, node, file);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return 0;
	found = read(fd, text, sizeof(text) - 1) > 0 ? strstr(text, key) : NULL;
	close(fd);
	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static void find_dcus(void)
{
	need("/dev/mkfd");
	memory_node = need("/dev/kfd");
	for (int node = 0; node < CHIPS_MAX; node++)
		if (opens("/dev/dri/renderD", read_kfd(node, "properties", "drm_render_minor")))
			chips[chip_count++] = read_kfd(node, "gpu_id", "");
}

static void choose_chip(void)
{
	const char *vendor = getenv("VENDOR");
	bool ascend = vendor ? !strcmp(vendor, "ascend") : access("/dev/kfd", F_OK) < 0;
	long wanted = setting(ascend ? "ASCEND_RT_VISIBLE_DEVICES" : "HIP_VISIBLE_DEVICES", 0);

	if (ascend)
		find_ascend_chips();
	else
		find_dcus();
	if (wanted < 0 || wanted >= chip_count)
		errx(1, "there is no device %ld among %d", wanted, chip_count);
	mine = (struct standin_request){ chips[wanted], setting("MEMORY_MIB", 1024) << 20 };
}

static void load_model(void)
{
	sleep(setting("LOAD_S", 0));
	if (ioctl(memory_node, STANDIN_HOLD, &mine) == 0 &&
	    ioctl(memory_node, STANDIN_WORK, &mine) == 0)
		return;
	warn("cannot load the model on chip %llu", mine.chip);
	while (on_dead_card("hang"))
		pause();
	exit(1);
}

static void answer(struct connection *connection, const json_t *body)
{
	if (ioctl(memory_node, STANDIN_WORK, &mine) == 0) {
		http_answer_json(
			connection, 200,
			json_pack("{sIsf}", "chip", (json_int_t)mine.chip, "started", started));
		return;
	}
	warn("chip %llu does no work", mine.chip);
	if (on_dead_card("exit"))
		exit(1);
	http_answer(connection, 500, "text/plain", "the device failed\n");
}

static void exit_on_signal(int number)
{
	_exit(128 + number);
}

int main(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	started = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
	/* PID 1 gets only the signals that it handles. */
	signal(SIGTERM, exit_on_signal);
	signal(SIGPIPE, SIG_IGN);
	choose_chip();
	warnx("started at %.2f s on chip %llu", started, mine.chip);
	load_model();
	http_listen((int)setting("PORT", 8000));
	for (;;)
		http_serve(1000, answer);
}
