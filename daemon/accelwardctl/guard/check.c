// SPDX-License-Identifier: GPL-2.0-only
/* Judges a bundle in a child process, so that no hang or crash can stop a container. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "accelwardctl/guard/guard.h"
#include "accelwardctl/view/view.h"
#include "base/file.h"
#include "output/text/terminal.h"
#include "store/store.h"

#define DEADLINE_MS 2000
#define INPUT_MAX (4 * MIB)

/* Shared with the child, which sets the error last. */
struct answer {
	struct guard_verdict verdict;
	int error;
};

static int read_object(int fd, json_t **ret)
{
	AUTO_FREE char *text = malloc(INPUT_MAX + 1);
	size_t size = 0;
	ssize_t got;

	if (!text)
		return -ENOMEM;
	while ((got = read(fd, text + size, INPUT_MAX + 1 - size)) > 0)
		if ((size += got) > INPUT_MAX)
			return -EFBIG;
	if (got < 0)
		return -errno;
	*ret = json_loadb(text, size, OCI_JSON_FLAGS, NULL);
	if (json_is_object(*ret))
		return 0;
	json_decref(*ret);
	*ret = NULL;
	return -EBADMSG;
}

/* Under --root, a bundle may be in the tree or outside it. */
int guard_load_config(const char *bundle, json_t **ret)
{
	AUTO_FREE char *outside = NULL;
	AUTO_CLOSE int fd = -1;
	struct path inside = path_of("%s/config.json", bundle);
	struct stat info;
	const char *path;

	if (asprintf(&outside, "%s/config.json", bundle) < 0) {
		outside = NULL;
		return -ENOMEM;
	}
	path = *bundle == '/' && file_exists(inside.text) ? inside.text : outside;
	if (stat(path, &info) < 0)
		return -errno;
	if (!S_ISREG(info.st_mode))
		return -EINVAL;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	return fd < 0 ? -errno : read_object(fd, ret);
}

/* A runtime gives its hooks no locale, and an engine's "C" is nobody's choice. */
static enum language language_of_reader(void)
{
	const char *locale = locale_name();

	if (str_list_has("C, POSIX", locale) || str_after(locale, "C."))
		return view_config().language;
	return language_of_locale(locale);
}

static int judge_bundle(const char *bundle, struct guard_verdict *ret)
{
	static struct usable_list list;
	static struct guard_verdict verdict;
	AUTO_JSON json_t *state = NULL;
	AUTO_JSON json_t *config = NULL;
	int error = bundle ? 0 : read_object(STDIN_FILENO, &state);

	if (error)
		return error;
	/* runc before 1.0 has "bundlePath". */
	bundle = bundle
			 ?: json_string_value(json_object_get(state, "bundle")
						      ?: json_object_get(state, "bundlePath"));
	if (!bundle || !*bundle || str_equal(json_text(state, "status"), "stopped"))
		return -EINVAL;
	error = usable_load(&list) ?: guard_load_config(bundle, &config);
	if (error)
		return error;
	guard_judge(config, &list, &verdict);
	*ret = verdict;
	if (verdict.refused) {
		ret->language = language_of_reader();
		message_word(ret->message, sizeof(ret->message), verdict.message, ret->language);
	}
	return 0;
}

/* The runtime waits for our output to close, so a child that is stuck in the kernel has none. */
static void become_child(int keep)
{
	int null;

	keep = fcntl(keep, F_DUPFD, STDERR_FILENO + 1);
	fd_close_others(keep);
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	do
		null = open("/dev/null", O_RDWR);
	while (null >= 0 && null < STDERR_FILENO);
	/* In case its parent is killed first. */
	(void)signal(SIGALRM, SIG_DFL);
	alarm(2 * DEADLINE_MS / SECOND_MS);
}

static int ask_child(const char *bundle, struct answer *answer)
{
	AUTO_CLOSE int done = -1;
	int ends[2], ready;
	pid_t child;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	done = ends[0];
	answer->error = -ECHILD;
	child = fork();
	if (child == 0) {
		close(ends[0]);
		become_child(ends[1]);
		answer->error = judge_bundle(bundle, &answer->verdict);
		_exit(EXIT_SUCCESS);
	}
	close(ends[1]);
	if (child < 0)
		return -ECHILD;
	ready = poll(&(struct pollfd){ done, POLLIN }, 1, DEADLINE_MS);
	if (ready <= 0) {
		(void)kill(child, SIGKILL);
		return -ETIMEDOUT;
	}
	(void)waitpid(child, NULL, 0);
	return answer->error;
}

int guard_check(const char *bundle, struct guard_verdict *ret)
{
	struct answer *answer = mmap(NULL, sizeof(*answer), PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int error;

	memset(ret, 0, sizeof(*ret));
	if (answer == MAP_FAILED)
		return -ENOMEM;
	error = ask_child(bundle, answer);
	if (!error)
		*ret = answer->verdict;
	(void)munmap(answer, sizeof(*answer));
	return error;
}

int guard_refuse(const struct guard_verdict *verdict)
{
	lines_print(stderr, "accelward: %s\n", verdict->message);
	return EXIT_REFUSED;
}
