// SPDX-License-Identifier: GPL-2.0-only
/*
 * What vLLM, SGLang and MindIE print when their engine makes no progress. A server cannot tell why,
 * and the cause is most often in software, so these point at the job.
 */
#include "logs/signatures/tables.h"

#define STUCK(name, pattern, maker, meaning, advice)                                       \
	{                                                                                  \
		name, pattern, EVENT_DEVICE_HANG, BLAME_JOB, EFFECT_NONE, meaning, advice, \
			.vendor = (maker)                                                  \
	}
#define STACKS \
	"Before you restart the server, save each worker's stack with `py-spy dump --pid PID`."

static const struct signature rows[] = {
	STUCK("vllm-iteration-timeout", "Engine iteration timed out. This should never happen",
	      AW_VENDOR_UNKNOWN, "a step of vLLM's engine timed out",
	      STACKS " If steps are only slow, raise VLLM_ENGINE_ITERATION_TIMEOUT_S."),
	/* The traceback also quotes the source line that raises it, which has no colon. */
	STUCK("vllm-rpc-timeout", "TimeoutError: RPC call to {word} timed out", AW_VENDOR_UNKNOWN,
	      "a worker did not answer vLLM's engine in time",
	      STACKS " If steps are only slow, raise VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS."),
	STUCK("vllm-ray-timeout", "RayChannelTimeoutError: System error:", AW_VENDOR_UNKNOWN,
	      "a Ray worker did not answer in time",
	      "Look at the workers on every node, and at the network between them. If steps are "
	      "only slow, raise RAY_CGRAPH_get_timeout."),
	{ "vllm-broadcast-wait", "No available shared memory broadcast block found in {n} second",
	  EVENT_NOTE, BLAME_UNKNOWN, EFFECT_NONE,
	  "vLLM is waiting for one of its processes, which may only be compiling",
	  "This is usual while a server starts. If it repeats while requests get no answer, save "
	  "each worker's stack with `py-spy dump --pid PID`." },
	STUCK("sglang-watchdog", "watchdog timeout (self.watchdog_timeout=", AW_VENDOR_UNKNOWN,
	      "SGLang's watchdog saw no progress",
	      "SGLang prints its schedulers' stacks before this line, if py-spy is installed. If "
	      "steps are only slow, raise --watchdog-timeout."),
	STUCK("sglang-health",
	      "Health check failed. Server couldn't get a response from detokenizer",
	      AW_VENDOR_UNKNOWN, "SGLang made no token for its health check",
	      "One long prefill can cause this too. If it repeats, save the scheduler's and the "
	      "detokenizer's stacks with `py-spy dump --pid PID`."),
	/* Its other two timeouts are a client's own limit, and that of a long answer. */
	STUCK("mindie-token-timeout", "Engine callback timeout: server tokenTimeout",
	      AW_VENDOR_ASCEND, "MindIE made no token for a request within tokenTimeout",
	      "A request that waits in a long queue can cause this too. If no request is answered, "
	      "diagnose the workers' plogs, under ~/ascend/log."),
	STUCK("mindie-health", "Simulate task is unhealthy. lastMessage=Engine callback timeout",
	      AW_VENDOR_ASCEND, "MindIE's test request timed out while the AI cores were not busy",
	      "Diagnose the workers' plogs, under ~/ascend/log, before you restart the server."),
};

const struct signature_table server_signatures = { SOURCE_RUNTIME, ROWS(rows) };
