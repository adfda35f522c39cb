// SPDX-License-Identifier: GPL-2.0-only
#include "watchdog/pinger.h"

#include <fcntl.h>
#include <linux/watchdog.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/clock.h"
#include "base/str.h"

#define PING_LONGEST_MS (5 * SECOND_MS)
#define PINGS_PER_TIMEOUT 8
/* Less than this, unasked for, leaves too little room for a host that is merely slow. */
#define TIMEOUT_LEAST_S 10
/* IPMI counts tenths of a second in 16 bits, and its driver lets that wrap. */
#define TIMEOUT_MOST_S 6000
#define OPEN_TRIES 5
#define SLEEP_LOOK_US 100000
/* If the host is still awake after this many looks, systemd has not said that it woke. */
#define SLEEP_LOOKS_MOST 3000

static volatile struct pinger_page *page;
static int page_fd, device_fd;

/* All that can block or allocate comes here, before the device is open. */
static void stand_apart(void)
{
	const struct sched_param ordinary = { 0 };
	sigset_t all;
	int fd;

	sigfillset(&all);
	sigdelset(&all, SIGCONT);
	sigprocmask(SIG_SETMASK, &all, NULL);
	(void)prctl(PR_SET_NAME, AW_PINGER_NAME);
	fd = open("/dev/null", O_RDWR);
	for (int standard = 0; fd >= 0 && standard <= STDERR_FILENO; standard++)
		(void)dup2(fd, standard);
	fd = open("/proc/self/oom_score_adj", O_WRONLY);
	(void)fd_write_all(fd, "-1000", strlen("-1000"));
	fd_close_others(-1);
	if (setsid() < 0 || chdir("/") < 0)
		_exit(EXIT_FAILURE);
	/* First among ordinary tasks, but one of them: it must starve when they all do. */
	(void)sched_setscheduler(0, SCHED_OTHER, &ordinary);
	(void)setpriority(PRIO_PROCESS, 0, -20);
}

static int lock_bytes(short type, int first, int count)
{
	struct flock lock = { .l_type = type, .l_start = first, .l_len = count };

	return fcntl(page_fd, F_SETLK, &lock);
}

pid_t page_lock_holder(int fd, int byte)
{
	struct flock lock = { .l_type = F_RDLCK, .l_start = byte, .l_len = 1 };

	return fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK ? 0 : MAX(lock.l_pid, 0);
}

/* Fails while a pinger from before lives. */
static bool claim_page(void)
{
	page_fd = open(PINGER_PAGE_PATH, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
	if (page_fd < 0 || lock_bytes(F_WRLCK, 0, PINGER_COUNT) < 0 ||
	    posix_fallocate(page_fd, 0, sizeof(*page)))
		return false;
	page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE, MAP_SHARED, page_fd, 0);
	return page != MAP_FAILED;
}

static bool ping(void)
{
	return write(device_fd, "V", 1) == 1;
}

static int open_device(const char *node)
{
	/* The kernel releases a dead pinger's device a moment after its locks. */
	for (int tries = 1; (device_fd = open(node, O_WRONLY | O_NOCTTY)) < 0; tries++) {
		if (errno != EBUSY || tries == OPEN_TRIES)
			return -errno;
		(void)usleep(100000);
	}
	(void)ping();
	return 0;
}

/* False when the kernel refuses. A driver that lacks the call stops at the close. */
static bool stop_timer(void)
{
	int option = WDIOS_DISABLECARD;

	return ioctl(device_fd, WDIOC_SETOPTIONS, &option) == 0 || errno != EBUSY;
}

static int get_value(unsigned long request, int otherwise)
{
	int value = 0;

	return ioctl(device_fd, request, &value) == 0 ? value : otherwise;
}

static bool set_value(unsigned long request, int value)
{
	return ioctl(device_fd, request, &value) == 0;
}

static bool fits_register(uint64_t ticks)
{
	return ticks <= UINT32_MAX || (uint32_t)ticks >= UINT32_MAX / 10 * 9;
}

/* The driver writes half the ticks, or with action=1 all, and does not show which. */
int sbsa_safe_timeout_s(int wanted_s, uint64_t clock_hz)
{
	while (!fits_register(clock_hz * (uint64_t)wanted_s) ||
	       !fits_register(clock_hz / 2 * (uint64_t)wanted_s))
		wanted_s--;
	return wanted_s;
}

static uint64_t system_counter_hz(void)
{
	uint64_t hz = 0;

#ifdef __aarch64__
	__asm__ volatile("mrs %0, cntfrq_el0" : "=r"(hz));
#endif
	return hz;
}

static void set_timeouts(struct pingers *pingers, const struct watchdog_info *info)
{
	int wanted = MIN(pingers->order.timeout_s, TIMEOUT_MOST_S);

	if (memcmp(info->identity, "SBSA", 4) == 0)
		wanted = sbsa_safe_timeout_s(wanted, system_counter_hz());

	(void)set_value(WDIOC_SETPRETIMEOUT, 0);
	/* Drivers refuse what they cannot do, and do not say what they can. */
	while (!set_value(WDIOC_SETTIMEOUT, wanted) && errno == EINVAL && wanted > TIMEOUT_LEAST_S)
		wanted -= MAX(wanted / 16, 1);
	pingers->timeout_s = get_value(WDIOC_GETTIMEOUT, 0);
	/* A pretimeout can panic the host, so it must leave most of the timeout. */
	if (set_value(WDIOC_SETPRETIMEOUT,
		      MIN(pingers->order.pretimeout_s, pingers->timeout_s / 4)))
		pingers->pretimeout_s = get_value(WDIOC_GETPRETIMEOUT, 0);
}

static int arm(struct pingers *pingers)
{
	struct watchdog_info info = { 0 };
	int error = open_device(pingers->order.device.node);

	if (error)
		return error;

	pingers->boot_status = get_value(WDIOC_GETBOOTSTATUS, -1);
	(void)ioctl(device_fd, WDIOC_GETSUPPORT, &info);
	pingers->alarm_only = info.options & WDIOF_ALARMONLY;
	set_timeouts(pingers, &info);
	if (!ping())
		error = -EIO;
	else if (pingers->timeout_s < MIN(pingers->order.timeout_s, TIMEOUT_LEAST_S))
		error = -ERANGE;
	if (error && !pingers->unstoppable && stop_timer())
		return error;
	pingers->reach_s = get_value(WDIOC_GETTIMELEFT, 0) + 1;
	if (pingers->reach_s <= 1 || pingers->reach_s > pingers->timeout_s)
		pingers->reach_s = pingers->timeout_s;
	pingers->armed = true;
	pingers->ping_ms = clock_monotonic_ms();
	return 0;
}

/* Every other CPU that we may use. With only one, the second pinger gets all the rest. */
static cpu_set_t half_of_cpus(int half)
{
	cpu_set_t allowed;
	cpu_set_t mine;
	int seen = 0;

	CPU_ZERO(&allowed);
	CPU_ZERO(&mine);
	(void)sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) ? seen++ % PINGER_COUNT == half
					     : half && CPU_COUNT(&allowed) == 1)
			CPU_SET(cpu, &mine);
	return mine;
}

static struct timespec timespec_of(int64_t ms)
{
	return (struct timespec){ ms / SECOND_MS, ms % SECOND_MS * 1000000 };
}

/*
 * Init's SIGTERM comes last in a shutdown, which would otherwise wait for us. systemd has become
 * systemd-shutdown by then: under its own name it only stops or kills a unit.
 */
static bool ends_a_shutdown(const siginfo_t *request)
{
	char init[16] = "";

	return request->si_code == SI_USER && request->si_pid == 1 &&
	       (file_read("/proc/1/comm", init, sizeof(init)) < 0 || !str_equal(init, "systemd\n"));
}

/* Whether this pinger may go. The timer is stopped outright, as the other may be stuck. */
static bool may_leave(const siginfo_t *request)
{
	if (page->pingers.unstoppable)
		return ends_a_shutdown(request);
	if (!stop_timer()) {
		page->pingers.unstoppable = true;
		return false;
	}
	page->pingers.armed = false;
	page->leaving = true;
	return true;
}

static bool host_is_sleeping(void)
{
	uint64_t suspending = 0;

	(void)file_read_u64("/sys/kernel/accelward/suspending", 10, &suspending);
	return suspending || page->sleep_asked;
}

/* A timer that cannot be stopped gets no answer, and the suspend is then called off. */
static void sit_out_sleep(void)
{
	int option = WDIOS_ENABLECARD;

	if (!stop_timer())
		return;
	page->paused = true;
	for (int looks = 0; host_is_sleeping() && !page->leaving; looks++) {
		if (looks == SLEEP_LOOKS_MOST)
			page->sleep_asked = false;
		(void)usleep(SLEEP_LOOK_US);
	}
	page->paused = false;
	page->pingers.ping_ms = clock_monotonic_ms();
	if (!page->leaving)
		(void)ioctl(device_fd, WDIOC_SETOPTIONS, &option);
}

static bool ping_and_note(void)
{
	bool taken = ping();

	if (taken)
		page->pingers.ping_ms = clock_monotonic_ms();
	return taken;
}

/* Returns whether it lives. */
static bool signal_tester(int half, int signal_number)
{
	pid_t pid = page_lock_holder(page_fd, PINGER_COUNT + half);

	return pid > 0 && kill(pid, signal_number) == 0;
}

/* The other pinger's tester is asked too when there is no pass, as that pinger may be stuck. */
static bool ask_testers(const struct life_watch *watch)
{
	bool own = signal_tester(watch->half, SIGCONT);

	return signal_tester(!watch->half, page->life.failed_ms[watch->half] ? SIGCONT : 0) && own;
}

static bool pingers_live(void)
{
	return !page->leaving && (page_lock_holder(page_fd, 0) || page_lock_holder(page_fd, 1));
}

/* Before the device is open, so that a tester never holds it. */
static void fork_tester(int half)
{
	const cpu_set_t cpus = half_of_cpus(half);
	cpu_set_t allowed;

	if (fork() != 0)
		return;
	(void)prctl(PR_SET_NAME, "aw-life");
	/* It must have a second CPU to go to, if a real-time task takes its first. */
	if (CPU_COUNT(&cpus) > 1 && sched_getaffinity(0, sizeof(allowed), &allowed) == 0 &&
	    CPU_COUNT(&allowed) > CPU_COUNT(&cpus))
		(void)sched_setaffinity(0, sizeof(cpus), &cpus);
	(void)mlockall(MCL_CURRENT);
	if (lock_bytes(F_WRLCK, PINGER_COUNT + half, 1) == 0)
		tester_serve(&page->life, half, pingers_live);
	_exit(EXIT_SUCCESS);
}

static void __attribute__((noreturn)) leave(int status)
{
	for (int half = 0; half < TESTER_COUNT; half++)
		(void)signal_tester(half, SIGKILL);
	_exit(status);
}

int64_t pingers_period_ms(const struct pingers *pingers)
{
	int64_t room_ms =
		MIN(pingers->timeout_s - pingers->pretimeout_s, pingers->reach_s) * SECOND_MS;

	return MIN(MAX(room_ms / PINGS_PER_TIMEOUT, 100), PING_LONGEST_MS);
}

static void keep_pinging(int half)
{
	const struct pingers armed = page->pingers;
	int64_t period_ms = pingers_period_ms(&armed);
	const struct timespec period = timespec_of(period_ms);
	const struct itimerspec late = { timespec_of(period_ms), timespec_of(2 * period_ms) };
	struct sigevent wake = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT };
	const cpu_set_t cpus = half_of_cpus(half);
	struct life_watch watch = { &page->life, half, period_ms,
				    page->pingers.timeout_s * SECOND_MS, ping_and_note };
	bool has_testers = false;
	siginfo_t request;
	sigset_t requests;
	int timer = -1;

	sigemptyset(&requests);
	sigaddset(&requests, SIGTERM);
	sigaddset(&requests, AW_SUSPEND_SIGNAL);
	/* Raw calls, because glibc 2.17 has these in librt. */
	(void)syscall(SYS_timer_create, CLOCK_MONOTONIC, &wake, &timer);
	(void)sched_setaffinity(0, sizeof(cpus), &cpus);
	while (!page->leaving) {
		(void)syscall(SYS_timer_settime, timer, 0, &late, NULL);
		life_watch_turn(&watch, has_testers);
		has_testers = ask_testers(&watch);
		/* The kernel forgets the affinity of a task whose CPUs all went offline. */
		if (!CPU_ISSET(MAX(sched_getcpu(), 0), &cpus))
			(void)sched_setaffinity(0, sizeof(cpus), &cpus);
		if (sigtimedwait(&requests, &request, &period) < 0)
			continue;
		if (request.si_signo == AW_SUSPEND_SIGNAL)
			sit_out_sleep();
		else if (may_leave(&request))
			break;
	}
	close(device_fd);
	life_watch_withdraw(&watch);
}

/* A timer that cannot be stopped is on the page before it starts, and stays whatever fails. */
static bool arm_and_publish(void)
{
	bool owed = page->version == PINGER_PAGE_VERSION && page->pingers.armed &&
		    page->pingers.unstoppable;
	struct pingers pingers = { .order = page->pingers.order, .boot_status = -1 };
	AUTO_CLOSE int fd = open(PINGER_ORDER_PATH, O_RDONLY | O_NOFOLLOW);

	if (!owed && read(fd, &pingers.order, sizeof(pingers.order)) != sizeof(pingers.order))
		return false;
	pingers.unstoppable = owed || pingers.order.device.nowayout != NOWAYOUT_NO;
	*page = (struct pinger_page){ .version = PINGER_PAGE_VERSION, .pingers = pingers };
	page->pingers.armed = pingers.unstoppable;
	for (int half = 0; half < TESTER_COUNT; half++)
		fork_tester(half);
	pingers.error = mlockall(MCL_CURRENT) < 0 && !owed ? -errno : arm(&pingers);
	pingers.armed |= owed;
	page->pingers = pingers;
	if (pingers.error)
		(void)unlink(PINGER_ORDER_PATH);
	return !pingers.error;
}

int pingers_fork(void)
{
	pid_t child = fork();

	if (child != 0)
		return child < 0 ? -errno : 0;
	stand_apart();
	if (!claim_page())
		_exit(EXIT_FAILURE);
	if (!arm_and_publish())
		leave(EXIT_FAILURE);
	(void)lock_bytes(F_UNLCK, 1, 1);
	child = fork();
	if (child == 0)
		(void)lock_bytes(F_WRLCK, 1, 1);
	/* Again: a fork shares pages until they are written, and passes on no lock. */
	(void)mlockall(MCL_CURRENT);
	if (child <= 0)
		(void)unlink(PINGER_ORDER_PATH);
	keep_pinging(child == 0);
	leave(EXIT_SUCCESS);
}
