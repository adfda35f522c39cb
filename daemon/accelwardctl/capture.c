// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/capture.h"

#include "base/helper.h"
#include "vendor/inspect/inspect.h"

#define OUTPUT_MAX (32 * MIB)

struct capture_call {
	printer *print;
	const void *data;
	FILE *received;
	int error;
};

static ssize_t send_output(UNUSED void *cookie, const char *data, size_t size)
{
	for (size_t sent = 0; sent < size; sent += MIB)
		helper_send(data + sent, MIN(size - sent, MIB));
	return (ssize_t)size;
}

static int work(const void *context)
{
	AUTO_FCLOSE FILE *out =
		fopencookie(NULL, "w", (cookie_io_functions_t){ .write = send_output });
	const struct capture_call *call = context;

	return out ? call->print(out, call->data) : -ENOMEM;
}

static void receive(void *data, const void *message, size_t size)
{
	struct capture_call *call = data;

	if (ftell(call->received) >= OUTPUT_MAX)
		call->error = -EFBIG;
	else if (fwrite(message, 1, size, call->received) != size)
		call->error = -ENOMEM;
}

int capture(printer *print, const void *data, int64_t deadline_ms, struct bytes *ret)
{
	struct capture_call call = { print, data };
	int result;

	*ret = (struct bytes){ 0 };
	call.received = open_memstream(&ret->data, &ret->size);
	if (!call.received)
		return -ENOMEM;
	result = helper_job_run(&(struct helper_job){ work, &call, receive, &call }, deadline_ms);
	return fclose(call.received) != 0 ? -ENOMEM : call.error ?: result;
}
