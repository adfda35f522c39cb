// SPDX-License-Identifier: GPL-2.0-only
#include "base/memory_lock.h"

#include <link.h>
#include <sys/mman.h>

#include "base/macro.h"
#include "base/str.h"

/* MCL_ONFAULT, from Linux 4.4. */
#define ON_FAULT 4

static bool locked;

/*
 * The program itself has no name. Of libsystemd, an alert needs only what the first line of the log
 * has already brought in.
 */
static bool serves_alerts(const char *path)
{
	static const char *const names[] = { "/ld-", "/libc.", "/libc-", "/libjansson." };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strstr(path, names[i]))
			return true;
	return !path[0];
}

static int read_in(struct dl_phdr_info *object, UNUSED size_t size, UNUSED void *data)
{
	for (int i = 0; i < object->dlpi_phnum && serves_alerts(object->dlpi_name); i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD)
			/* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number */
			(void)mlock((const void *)(object->dlpi_addr + segment->p_vaddr),
				    segment->p_filesz);
	}
	return 0;
}

void memory_lock(void)
{
	locked = true;
	if (mlockall(MCL_CURRENT | MCL_FUTURE | ON_FAULT) == 0)
		(void)dl_iterate_phdr(read_in, NULL);
	else
		(void)mlockall(MCL_CURRENT | MCL_FUTURE);
}

/* Without ON_FAULT it would copy all the parent's memory. The code is the parent's, and stays. */
void memory_lock_again(void)
{
	if (locked)
		(void)mlockall(MCL_CURRENT | MCL_FUTURE | ON_FAULT);
}
