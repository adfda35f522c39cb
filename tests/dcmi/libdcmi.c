// SPDX-License-Identifier: GPL-2.0-only
/*
 * A stand-in for Huawei's libdcmi.so. It reads the file $DCMI_STANDIN, or /run/dcmi-standin, at
 * each call. A line is "KEY SCOPE VALUE...", and the last line that fits wins. A scope is
 * CARD.DEVICE, CARD or "*".
 *
 *   chip 6.0 0000:01:00.0 3     a chip with its address and physical id; read only by dcmi_init()
 *   health 6.0 3                also: temperature, power (0.1 W), busy, serial
 *   memory 6.0 21527 1500       total and used, in MiB
 *   ecc 6.0 1 12 0              enabled, single-bit, double-bit
 *   codes 6.0 0x80E20207 ...
 *   frequency 6.0 600 1080      the AI cores' clock and its maximum, in MHz; by default 1080 1080
 *   limits 6.0 105 115          where it throttles and resets, in C; by default not supported
 *   link_errors 6.0 12          packets with a bad LCRC; two more numbers are PCS and lane errors
 *   mcu_codes 6 7593 ...        the fault codes of the card's MCU
 *   mcu 6 HOW                   each call for the MCU's codes misbehaves, as below; or "absent"
 *   processes 6.0 PID BYTES ...
 *   alive 6 FILE                not ready unless the file starts with 1
 *   heartbeat 6.0 stopped       a dying chip: each call that needs the chip times out
 *   heartbeat 6.0 lost          24 to 30 s later: the host answers health 3 and code 40F84E00
 *   reset 6.0 PROGRAM           what an in-band reset runs; without this line it is not supported
 *   keep * FILE                 dcmi_init() keeps it open
 *   trace * FILE                each call adds its name to it
 *
 * The list of chips is cached, so a chip that dies stays in it, and never has health 0xFFFFFFFF.
 *
 * With a function's name, or "any", as the key, the value makes that call misbehave:
 *
 *   error N, block, block FILE (read it: a file of the stand-in driver gives D state), crash,
 *   garbage [BYTE], silent (succeed and write nothing), overrun N (write N list entries), ok
 */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHIPS_MAX 16
#define NONE (-1)
#define BAD_PARAMETER (-8001)
#define INTERNAL (-8005)
#define TIMEOUT (-8006)
#define BAD_DEVICE (-8007)
#define NOT_READY (-8012)
#define RESET_FAILED (-8015)
#define NOT_SUPPORTED (-8255)
#define HEALTH_CRITICAL 3
#define HEARTBEAT_LOST "0x40F84E00"

/* Unless it misbehaves, a call goes on to answer. out is what garbage is written over. */
#define ENTER(card, device, out, size)                                      \
	do {                                                                \
		int result;                                                 \
                                                                            \
		if (misbehaves(__func__, card, device, out, size, &result)) \
			return result;                                      \
	} while (0)

struct process {
	int pid;
	unsigned long long bytes;
};

static struct chip {
	int card, device;
	unsigned int address[4], physical;
} chips[CHIPS_MAX];
static int chip_count = NONE;

static FILE *open_settings(void)
{
	const char *path = getenv("DCMI_STANDIN");

	return fopen(path ? path : "/run/dcmi-standin", "re");
}

static const char *setting(const char *key, int card, int device, const char *otherwise)
{
	static char value[2048];
	char line[sizeof(value)], of_card[16], of_chip[32];
	FILE *file = open_settings();

	(void)snprintf(of_card, sizeof(of_card), "%d", card);
	(void)snprintf(of_chip, sizeof(of_chip), "%d.%d", card, device);
	while (file && fgets(line, sizeof(line), file)) {
		char *rest = NULL;
		const char *name = strtok_r(line, " \n", &rest),
			   *scope = strtok_r(NULL, " \n", &rest);

		if (!scope || strcmp(name, key) != 0 ||
		    (strcmp(scope, "*") != 0 && strcmp(scope, of_card) != 0 &&
		     strcmp(scope, of_chip) != 0))
			continue;
		(void)snprintf(value, sizeof(value), "%.*s", (int)strcspn(rest, "\n"), rest);
		otherwise = value;
	}
	if (file)
		(void)fclose(file);
	return otherwise;
}

static bool next_number(const char **text, long long *ret)
{
	char *end;
	bool found;

	*ret = strtoll(*text, &end, 0);
	found = end != *text;
	*text = end;
	return found;
}

static long long number_at(const char *text, int index)
{
	long long value = 0;

	for (; index >= 0; index--)
		(void)next_number(&text, &value);
	return value;
}

static const struct chip *find_chip(int card, int device)
{
	for (int i = 0; i < chip_count; i++)
		if (chips[i].card == card && (device == NONE || chips[i].device == device))
			return &chips[i];
	return NULL;
}

static void block(const char *path)
{
	char byte;
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	while (fd < 0 || read(fd, &byte, 1) < 0)
		pause();
	close(fd);
}

static void trace(const char *function, int card, int device)
{
	const char *path = setting("trace", card, device, NULL);
	FILE *file = path ? fopen(path, "ae") : NULL;

	if (!file)
		return;
	(void)fprintf(file, "%s\n", function);
	(void)fclose(file);
}

static bool heartbeat_is(const char *state, int card, int device)
{
	return strcmp(setting("heartbeat", card, device, ""), state) == 0;
}

/* The host knows a chip's ids and address, and resets it. It also knows of a lost heartbeat. */
static bool times_out(const char *function, int card, int device)
{
	if (card == NONE || strstr(function, "_in_card") || strstr(function, "_logic_id") ||
	    strstr(function, "_pcie_info") || strstr(function, "_reset"))
		return false;
	/* The card's MCU is reached through its first chip. */
	device = device == NONE ? 0 : device;
	if (heartbeat_is("lost", card, device))
		return !strstr(function, "_health") && !strstr(function, "_errorcode");
	return heartbeat_is("stopped", card, device);
}

static bool misbehaves(const char *function, int card, int device, void *out, size_t size,
		       int *result)
{
	const char *how, *argument;

	trace(function, card, device);
	how = setting(function, card, device, NULL);
	how = how ? how : setting("any", card, device, "ok");
	argument = strchr(how, ' ') ? strchr(how, ' ') + 1 : "";
	*result = 0;
	/* Whatever handler the process inherited, a fault ends it. */
	(void)signal(SIGSEGV, SIG_DFL);
	if (strncmp(how, "crash", 5) == 0)
		(void)raise(SIGSEGV);
	if (strncmp(how, "block", 5) == 0)
		block(argument);
	if (strncmp(how, "garbage", 7) == 0 && out)
		memset(out, *argument ? (int)number_at(argument, 0) : 0xa5, size);
	if (strncmp(how, "error", 5) == 0)
		*result = (int)number_at(argument, 0);
	else if (chip_count == NONE && strcmp(function, "dcmi_init") != 0)
		*result = INTERNAL;
	else if (card != NONE && !find_chip(card, device))
		*result = find_chip(card, NONE) ? BAD_DEVICE : BAD_PARAMETER;
	else if (times_out(function, card, device))
		*result = TIMEOUT;
	return *result || (out && (strncmp(how, "garbage", 7) == 0 || strcmp(how, "silent") == 0));
}

int dcmi_init(void)
{
	char line[256];
	FILE *file;

	ENTER(NONE, NONE, NULL, 0);
	(void)open(setting("keep", NONE, NONE, ""), O_RDONLY | O_CLOEXEC);
	file = open_settings();
	if (!file)
		return INTERNAL;
	for (chip_count = 0; chip_count < CHIPS_MAX && fgets(line, sizeof(line), file);) {
		struct chip *chip = &chips[chip_count];

		/* NOLINTNEXTLINE(cert-err34-c): the tests write this file */
		chip_count += sscanf(line, "chip %d.%d %x:%x:%x.%x %u", &chip->card, &chip->device,
				     &chip->address[0], &chip->address[1], &chip->address[2],
				     &chip->address[3], &chip->physical) == 7;
	}
	(void)fclose(file);
	return 0;
}

int dcmi_get_card_list(int *count, int *ids, int length)
{
	ENTER(NONE, NONE, count, sizeof(*count));
	*count = 0;
	for (int i = 0; i < chip_count && *count < length; i++)
		if (chips[i].device == 0)
			ids[(*count)++] = chips[i].card;
	return 0;
}

int dcmi_get_device_num_in_card(int card, int *count)
{
	ENTER(card, NONE, count, sizeof(*count));
	*count = find_chip(card, 1) ? 2 : 1;
	return 0;
}

/* The MCU has the id after the last chip's. */
static int mcu_of(int card)
{
	if (strcmp(setting("mcu", card, NONE, ""), "absent") == 0)
		return NONE;
	return find_chip(card, 1) ? 2 : 1;
}

int dcmi_get_device_id_in_card(int card, int *count, int *mcu, int *cpu)
{
	ENTER(card, NONE, mcu, sizeof(*mcu));
	*count = find_chip(card, 1) ? 2 : 1;
	*mcu = mcu_of(card);
	*cpu = NONE;
	return 0;
}

/* Logical ids run against the order of the file, so that one taken for a physical id shows. */
int dcmi_get_device_logic_id(int *logical, int card, int device)
{
	ENTER(card, device, logical, sizeof(*logical));
	*logical = chip_count - 1 - (int)(find_chip(card, device) - chips);
	return 0;
}

int dcmi_get_device_phyid_from_logicid(unsigned int logical, unsigned int *physical)
{
	ENTER(NONE, NONE, physical, sizeof(*physical));
	if (logical >= (unsigned int)chip_count)
		return BAD_DEVICE;
	*physical = chips[chip_count - 1 - (int)logical].physical;
	return 0;
}

int dcmi_get_device_pcie_info_v2(int card, int device, uint32_t *info)
{
	ENTER(card, device, info, 64);
	memset(info, 0, 64);
	info[0] = 0x19e5;
	info[2] = 0xd500;
	memcpy(&info[4], find_chip(card, device)->address, 16);
	return 0;
}

static bool is_alive(int card, int device)
{
	const char *path = setting("alive", card, device, NULL);
	FILE *file = path ? fopen(path, "re") : NULL;
	bool alive = !path || (file && fgetc(file) == '1');

	if (file)
		(void)fclose(file);
	return alive;
}

int dcmi_set_device_reset(int card, int device, int channel)
{
	const char *program;
	int status = 1;
	pid_t child;

	ENTER(card, device, NULL, 0);
	program = setting("reset", card, device, NULL);
	if (!program || device != 0 || channel != 1)
		return NOT_SUPPORTED;
	child = fork();
	if (child == 0) {
		execl(program, program, (char *)NULL);
		_exit(EXIT_FAILURE);
	}
	return child > 0 && waitpid(child, &status, 0) == child && status == 0 ? 0 : RESET_FAILED;
}

int dcmi_get_device_health(int card, int device, unsigned int *health)
{
	*health = 4;
	ENTER(card, device, health, sizeof(*health));
	if (!is_alive(card, device))
		return NOT_READY;
	*health = (unsigned int)number_at(setting("health", card, device, "0"), 0);
	if (heartbeat_is("lost", card, device))
		*health = HEALTH_CRITICAL;
	return 0;
}

static int list_codes(const char *text, int *count, unsigned int *codes, unsigned int length)
{
	long long code;

	for (*count = 0; (unsigned int)*count < length && next_number(&text, &code);)
		codes[(*count)++] = (unsigned int)code;
	return 0;
}

/* Its name is the key that makes it misbehave, and what a trace shows. */
static int mcu(int card, int *count, unsigned int *codes, unsigned int length)
{
	ENTER(card, NONE, count, sizeof(*count));
	return list_codes(setting("mcu_codes", card, NONE, ""), count, codes, length);
}

/* The real one gives the same error whatever went wrong with the MCU. */
int dcmi_get_device_errorcode_v2(int card, int device, int *count, unsigned int *codes,
				 unsigned int length)
{
	if (device != NONE && device == mcu_of(card))
		return mcu(card, count, codes, length) ? INTERNAL : 0;
	ENTER(card, device, count, sizeof(*count));
	return list_codes(heartbeat_is("lost", card, device) ? HEARTBEAT_LOST
							     : setting("codes", card, device, ""),
			  count, codes, length);
}

int dcmi_get_device_errorcode_string(int card, int device, unsigned int code, char *text, int size)
{
	ENTER(card, device, text, (size_t)size);
	if (size < 256)
		return BAD_PARAMETER;
	(void)snprintf(text, (size_t)size, "the library's words for %X", code);
	return 0;
}

int dcmi_get_device_memory_info_v3(int card, int device, uint64_t *info)
{
	const char *text;

	ENTER(card, device, info, 112);
	text = setting("memory", card, device, "21527 1500");
	memset(info, 0, 112);
	info[0] = (uint64_t)number_at(text, 0);
	info[1] = (uint64_t)(number_at(text, 0) - number_at(text, 1));
	return 0;
}

/* Like the real one, it is told no length, and fills 64 entries however few there are. */
int dcmi_get_device_resource_info(int card, int device, struct process *list, int *count)
{
	long long pid, bytes, overrun = 0;
	const char *text;

	ENTER(card, device, count, sizeof(*count));
	text = setting(__func__, card, device, "");
	if (strncmp(text, "overrun", 7) == 0)
		overrun = number_at(text + 7, 0);
	memset(list, 0, 64 * sizeof(*list));
	text = setting("processes", card, device, "");
	for (*count = 0; next_number(&text, &pid) && next_number(&text, &bytes);)
		list[(*count)++] = (struct process){ (int)pid, (unsigned long long)bytes };
	for (; *count < overrun; (*count)++)
		list[*count] = (struct process){ 4000000 + *count, 4096 };
	return 0;
}

int dcmi_get_device_temperature(int card, int device, int *degrees)
{
	ENTER(card, device, degrees, sizeof(*degrees));
	*degrees = (int)number_at(setting("temperature", card, device, "55"), 0);
	return 0;
}

int dcmi_mcu_get_power_info(int card, int *deciwatts)
{
	ENTER(card, NONE, deciwatts, sizeof(*deciwatts));
	*deciwatts = (int)number_at(setting("power", card, NONE, "425"), 0);
	return 0;
}

/* On a 310P this is not the card's power. */
int dcmi_get_device_power_info(int card, int device, int *deciwatts)
{
	ENTER(card, device, deciwatts, sizeof(*deciwatts));
	*deciwatts = 128;
	return 0;
}

int dcmi_get_device_utilization_rate(int card, int device, int kind, unsigned int *percent)
{
	ENTER(card, device, percent, sizeof(*percent));
	*percent = kind == 2 ? (unsigned int)number_at(setting("busy", card, device, "0"), 0) : 99;
	return 0;
}

/* Kind 7 is the AI cores' clock and 9 its maximum. The others are the memory's and the CPU's. */
int dcmi_get_device_frequency(int card, int device, int kind, unsigned int *mhz)
{
	const char *text;

	ENTER(card, device, mhz, sizeof(*mhz));
	text = setting("frequency", card, device, "1080 1080");
	*mhz = kind == 7 || kind == 9 ? (unsigned int)number_at(text, kind == 9) : 451;
	return 0;
}

/* The answer is a union of 64 bytes. Sensor 9 fills two signed bytes of it. */
int dcmi_get_device_sensor_info(int card, int device, int sensor, signed char *info)
{
	const char *text;

	ENTER(card, device, info, 64);
	text = setting("limits", card, device, NULL);
	if (sensor != 9 || !text)
		return NOT_SUPPORTED;
	info[0] = (signed char)number_at(text, 0);
	info[1] = (signed char)number_at(text, 1);
	return 0;
}

/* Twelve words, of which those that are no counts are status bits. */
int dcmi_get_device_pcie_error_cnt(int card, int device, uint32_t *info)
{
	const char *text;

	ENTER(card, device, info, 48);
	text = setting("link_errors", card, device, "0");
	memset(info, 0, 48);
	info[10] = (uint32_t)number_at(text, 0);
	info[5] = (uint32_t)number_at(text, 1);
	info[6] = (uint32_t)number_at(text, 2);
	info[7] = info[5] ? 0xffff : 0;
	info[9] = info[6] ? 0xffff : 0;
	return 0;
}

/* The longer of the two layouts. */
int dcmi_get_device_ecc_info(int card, int device, int kind, uint32_t *info)
{
	const char *text;

	ENTER(card, device, info, 36);
	if (kind != 0)
		return NOT_SUPPORTED;
	text = setting("ecc", card, device, "1 0 0");
	for (int i = 0; i < 9; i++)
		info[i] = i < 3 ? (uint32_t)number_at(text, i) : 777;
	return 0;
}

int dcmi_get_card_elabel_v2(int card, char (*label)[256])
{
	ENTER(card, NONE, label, 5 * sizeof(*label));
	for (int i = 0; i < 5; i++)
		(void)snprintf(label[i], sizeof(*label), "%s",
			       i == 4 ? setting("serial", card, NONE, "NA") : "Huawei");
	return 0;
}

int dcmi_get_driver_version(char *text, unsigned int size)
{
	ENTER(NONE, NONE, text, size);
	(void)snprintf(text, size, "25.2.0");
	return 0;
}
