// SPDX-License-Identifier: GPL-2.0-only
/* accelwardd: its command line, and what a process must do before it can serve. */
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "accelwardd/accelwardd.h"
#include "accelwardd/input/module.h"
#include "base/file.h"
#include "base/memory_lock.h"
#include "config/config.h"
#include "host/host.h"
#include "server_probe/server_probe.h"
#include "watchdog/watchdog.h"

#define EXIT_ERROR 2
#define FILES_WANTED 16384
#define MODPROBE_MS 10000
#define MODPROBE_LOOK_MS 10

static const char usage[] =
	"Usage: accelwardd [--config FILE] [--check-config | --load-module | --clean-up] "
	"[--root DIR]\n"
	"\n"
	"Watches Ascend and Hygon DCU cards, and contains their faults. It stays in the\n"
	"foreground, and reloads its config on SIGHUP.\n"
	"\n"
	"  --config FILE    read this instead of " CONFIG_PATH ", which need not exist\n"
	"  --check-config   report the config's first error, or that it is good, and exit\n"
	"  --load-module    load accelward.ko with the configured mode and ids, and exit\n"
	"  --clean-up       undo what a stopped daemon has left, as an uninstall does\n"
	"  --ping-watchdog  start the watchdog's pingers, for accelward-watchdog.service\n"
	"  --watch-reboot   force a reboot that a card holds up, for accelward-reboot.service\n"
	"  --before-sleep   stop the watchdog, for accelward-sleep.service\n"
	"  --after-sleep    start it again\n"
	"  --root DIR       observe a copy of a host's /sys, /proc and /run under DIR\n"
	"  --help, --version\n"
	"\n"
	"Examples:\n"
	"  accelwardd --check-config && systemctl reload accelward\n"
	"  accelwardctl status\n";

struct options {
	const char *config;
	bool check, load_module, clean_up;
	int for_unit; /* the option that one of the other units runs, or 0 */
};

static int fail(const char *what, int error)
{
	(void)fprintf(stderr, "accelwardd: %s%s%s\n", what, error ? ": " : "",
		      error ? strerror(-error) : "");
	return EXIT_ERROR;
}

/* An exit status, or -1 to go on. */
static int read_options(int argc, char **argv, struct options *options)
{
	static const struct option known[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "check-config", no_argument, NULL, 't' },
		{ "load-module", no_argument, NULL, 'm' },
		{ "clean-up", no_argument, NULL, 'u' },
		{ "ping-watchdog", no_argument, NULL, 'w' },
		{ "watch-reboot", no_argument, NULL, 'b' },
		{ "before-sleep", no_argument, NULL, 's' },
		{ "after-sleep", no_argument, NULL, 'a' },
		{ "root", required_argument, NULL, 'r' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ NULL },
	};

	for (int option; (option = getopt_long(argc, argv, "c:hV", known, NULL)) >= 0;) {
		switch (option) {
		case 'c':
			options->config = optarg;
			break;
		case 't':
			options->check = true;
			break;
		case 'm':
			options->load_module = true;
			break;
		case 'u':
			options->clean_up = true;
			break;
		case 'w':
		case 'b':
		case 's':
		case 'a':
			options->for_unit = option;
			break;
		case 'r':
			if (!file_exists(optarg))
				return fail(optarg, -ENOENT);
			path_set_root(optarg);
			break;
		case 'h':
		case 'V':
			(void)fputs(option == 'h' ? usage : "accelwardd " ACCELWARD_VERSION "\n",
				    stdout);
			return EXIT_SUCCESS;
		default:
			return fail("see accelwardd --help", 0);
		}
	}
	if (options->load_module && path_has_root())
		return fail("--load-module does not go with --root", 0);
	if (options->for_unit && path_has_root())
		return fail("an option for one of the units does not go with --root", 0);
	return optind < argc ? fail("it takes no arguments; name a config with --config FILE", 0)
			     : -1;
}

/* The descriptor is kept for life. Only root can open the file, so only root can hold us off. */
static int be_the_only_one(void)
{
	int result = file_make_folders(PATH(RUN_FOLDER));
	int fd = result < 0 ? -1
			    : open(PATH(RUN_FOLDER "/lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (fd < 0)
		return fail(PATH(RUN_FOLDER), result ?: -errno);
	/* The helpers of a daemon that was just killed may not have closed their copy yet. */
	for (int tries = 0; flock(fd, LOCK_EX | LOCK_NB) < 0; tries++) {
		if (tries == 10)
			return fail("another accelwardd is running", 0);
		usleep(100000);
	}
	/* A full or read-only disk is no reason to leave the cards unwatched. */
	(void)file_make_folders(PATH(STATE_FOLDER));
	return 0;
}

/* When the host thrashes, the daemon must not have to wait for its own pages. */
static void claim_resources(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < FILES_WANTED &&
	    setrlimit(RLIMIT_NOFILE,
		      &(struct rlimit){ FILES_WANTED, MAX(FILES_WANTED, files.rlim_max) }) < 0) {
		files.rlim_cur = MIN(FILES_WANTED, files.rlim_max);
		(void)setrlimit(RLIMIT_NOFILE, &files);
	}
	/* Before the lock and the first fork, so that no helper and no alert waits for a disk. */
	(void)libsystemd_load();
	(void)uevent_load();
	if (!path_has_root())
		memory_lock();
}

/* A person runs --check-config, so it answers in the terminal's language. */
PRINTF(2, 3) static int say(FILE *out, const char *format, ...)
{
	char text[PATH_MAX + KIB], worded[2 * sizeof(text)];

	FORMAT_ARGUMENTS(text, format);
	message_word(worded, sizeof(worded), text, language_of_locale(locale_name()));
	return fprintf(out, "%s\n", worded);
}

static int check_config(const char *path)
{
	struct config_file file;
	struct config config;
	int error = config_file_load(path, &config, &file);
	char reason[256];

	free(file.text);
	if (error) {
		(void)say(stderr, "accelwardd: " _("%s: %s"), file.place.text, file.error.reason);
		return EXIT_ERROR;
	}
	if (!server_probe_check(&config, reason, sizeof(reason))) {
		(void)say(stderr, "accelwardd: %s", reason);
		return EXIT_ERROR;
	}
	return say(stdout, _("The config is good. Mode: %s."),
		   mode_name(path_has_root() ? AW_MODE_OBSERVE : config.mode)) < 0
		       ? EXIT_ERROR
		       : EXIT_SUCCESS;
}

static struct config config_in_force(const char *path)
{
	struct config config;

	(void)config_file_in_force(path, &config);
	if (maintenance_is_stored())
		config.mode = AW_MODE_OBSERVE;
	return config;
}

static int serve_unit(const struct options *options)
{
	struct config config;

	switch (options->for_unit) {
	case 'w':
		return pingers_fork() < 0 ? fail("fork", -errno) : EXIT_SUCCESS;
	case 's':
		return pingers_before_sleep() < 0 ? fail("the watchdog cannot be stopped, and "
							 "would reset a sleeping host",
							 0)
						  : EXIT_SUCCESS;
	case 'a':
		pingers_after_sleep();
		return EXIT_SUCCESS;
	default:
		config = config_in_force(options->config);
		reboot_watch(&config);
		return EXIT_SUCCESS;
	}
}

static int exec_modprobe(const char *config_path)
{
	struct config config = config_in_force(config_path);

	return fail("/sbin/modprobe", module_exec_modprobe(&config));
}

/* Docker and the kubelet start after this, and must not wait for a card or a disk that hangs. */
static int load_module(const char *config_path)
{
	pid_t child = fork();
	int status;

	if (child <= 0)
		return child < 0 ? fail("fork", -errno) : exec_modprobe(config_path);
	for (int waited_ms = 0; waited_ms < MODPROBE_MS; waited_ms += MODPROBE_LOOK_MS) {
		if (waitpid(child, &status, WNOHANG) == child)
			return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_ERROR;
		usleep(MODPROBE_LOOK_MS * 1000);
	}
	return fail("/sbin/modprobe", -ETIMEDOUT);
}

int main(int argc, char **argv)
{
	struct options options = { 0 };
	int status = read_options(argc, argv, &options);
	struct config config;

	if (status >= 0)
		return status;
	if (options.clean_up)
		return be_the_only_one() != 0 ? EXIT_ERROR : clean_up(options.config);
	if (options.check)
		return check_config(options.config);
	if (options.config && access(options.config, F_OK) < 0 && errno == ENOENT)
		return fail(options.config, -ENOENT);
	if (options.load_module)
		return load_module(options.config);
	if (geteuid() != 0 && !path_has_root())
		return fail("it must run as root", 0);
	if (options.for_unit)
		return serve_unit(&options);
	umask(022);
	(void)signal(SIGPIPE, SIG_IGN);
	(void)signal(SIGXFSZ, SIG_IGN);
	start_deadline_begin();
	if (be_the_only_one() != 0)
		return EXIT_ERROR;
	config_first(options.config, &config);
	claim_resources();
	status = daemon_run(&config);
	return status < 0 ? fail("cannot start", status) : EXIT_SUCCESS;
}
