// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a program that is compiled against a newer glibc's headers needs in order to run on 2.17.
 * scripts/link-portable binds the names that are used here to their old versions.
 */
#include <fcntl.h>
#include <sys/stat.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-parameter-name) */

#ifdef __x86_64__
#define STAT_LAYOUT 1
#else
#define STAT_LAYOUT 0
#endif

typedef int main_function(int argc, char **argv, char **environment);
typedef void constructor(int argc, char **argv, char **environment);
typedef void destructor(void);
typedef int start_function(main_function *program, int argc, char **argv, constructor *init,
			   destructor *fini, destructor *loader_fini, void *stack_end);

int __xstat(int layout, const char *path, struct stat *ret);
int __lxstat(int layout, const char *path, struct stat *ret);
int __fxstat(int layout, int fd, struct stat *ret);
int __fxstatat(int layout, int folder, const char *path, struct stat *ret, int flags);
start_function __libc_start_main, __wrap___libc_start_main;
extern constructor *const __init_array_start[], *const __init_array_end[];

/* Before 2.33 these were inline functions of the header, and the library had no such names. */

int stat(const char *path, struct stat *ret)
{
	return __xstat(STAT_LAYOUT, path, ret);
}

int lstat(const char *path, struct stat *ret)
{
	return __lxstat(STAT_LAYOUT, path, ret);
}

int fstat(int fd, struct stat *ret)
{
	return __fxstat(STAT_LAYOUT, fd, ret);
}

int fstatat(int folder, const char *path, struct stat *ret, int flags)
{
	return __fxstatat(STAT_LAYOUT, folder, path, ret, flags);
}

/* Before 2.34 it was the program that ran its constructors. */
static void construct(int argc, char **argv, char **environment)
{
	for (constructor *const *at = __init_array_start; at < __init_array_end; at++)
		(*at)(argc, argv, environment);
}

int __wrap___libc_start_main(main_function *program, int argc, char **argv, constructor *init,
			     destructor *fini, destructor *loader_fini, void *stack_end)
{
	return __libc_start_main(program, argc, argv, init ?: construct, fini, loader_fini,
				 stack_end);
}

/* NOLINTEND(*-reserved-identifier,cert-dcl*,*-parameter-name) */
