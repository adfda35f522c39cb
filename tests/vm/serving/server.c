// SPDX-License-Identifier: GPL-2.0-only
/*
 * An inference server. Under the name vllm it is vLLM, and under any other MindIE:
 *
 *   vllm serve MODEL --port N --max-model-len N [--max-iter-times N]
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api.h"
#include "host.h"

/* A server whose engine has died keeps its memory while it shuts down. */
#define SHUTDOWN_S 1.5

/* Where a path is served, as an offset from the port. */
enum port {
	NOWHERE = -1,
	MAIN,
	MANAGEMENT,
	METRICS
};

struct options options = { .port = 8000, .max_model_len = 4096, .max_iter_times = 4096 };

/* It asks nothing of the engine, so it does not notice a hang. */
static void health(struct connection *connection, const json_t *body)
{
	http_answer(connection, 200, "text/plain", "");
}

static void metrics(struct connection *connection, const json_t *body)
{
	const struct {
		const char *name, *type;
		long long value;
	} rows[] = {
		{ "num_requests_running", "gauge", totals.running },
		{ "num_requests_waiting", "gauge", totals.waiting },
		{ "prompt_tokens_total", "counter", totals.prompt_tokens },
		{ "generation_tokens_total", "counter", totals.generation_tokens },
	};
	const char *prefix = options.mindie ? "" : "vllm:";
	char text[2048];
	size_t length = 0;

	for (size_t i = 0; i < sizeof(rows) / sizeof(rows[0]); i++)
		length += snprintf(text + length, sizeof(text) - length,
				   "# TYPE %s%s %s\n%s%s{%smodel_name=\"%.200s\"} %lld%s\n", prefix,
				   rows[i].name, rows[i].type, prefix, rows[i].name,
				   options.mindie ? "" : "engine=\"0\",", options.model,
				   rows[i].value, options.mindie ? "" : ".0");
	http_answer(connection, 200, "text/plain; version=0.0.4; charset=utf-8", text);
}

static void route(struct connection *connection, const json_t *body)
{
	static const struct route {
		const char *method, *path;
		void (*handle)(struct connection *connection, const json_t *body);
		enum port vllm, mindie;
	} routes[] = {
		{ "GET", "/health", health, MAIN, MANAGEMENT },
		{ "GET", "/metrics", metrics, MAIN, METRICS },
		{ "GET", "/v1/models", openai_models, MAIN, MAIN },
		{ "POST", "/v1/completions", openai_completions, MAIN, MAIN },
		{ "POST", "/v1/chat/completions", openai_chat, MAIN, MAIN },
		{ "POST", "/generate", mindie_generate, NOWHERE, MAIN },
		{ "POST", "/generate_stream", mindie_generate_stream, NOWHERE, MAIN },
	};

	for (const struct route *each = routes; each < routes + sizeof(routes) / sizeof(*each);
	     each++) {
		if (connection->port ==
			    options.port + (options.mindie ? each->mindie : each->vllm) &&
		    !strcmp(connection->method, each->method) &&
		    !strcmp(connection->path, each->path)) {
			each->handle(connection, body);
			return;
		}
	}
	http_answer(connection, 404, "application/json",
		    options.mindie ? "" : "{\"detail\":\"Not Found\"}");
}

static void parse(int argc, char **argv)
{
	options.mindie = strcmp(program_invocation_short_name, "vllm") != 0;
	options.model = argc > 2 ? argv[2] : "model";
	for (int i = 3; i + 1 < argc; i += 2) {
		int value = (int)strtol(argv[i + 1], NULL, 10);

		if (!strcmp(argv[i], "--port"))
			options.port = value;
		else if (!strcmp(argv[i], "--max-model-len"))
			options.max_model_len = value;
		else if (!strcmp(argv[i], "--max-iter-times"))
			options.max_iter_times = value;
	}
}

int main(int argc, char **argv)
{
	int wait_ms;

	setlinebuf(stdout);
	parse(argc, argv);
	engine_start(options.max_model_len, options.mindie);
	for (int offset = options.mindie ? METRICS : MAIN; offset >= MAIN; offset--)
		http_listen(options.port + offset);
	puts(options.mindie ? "Daemon start success!" : "INFO:     Application startup complete.");

	while ((wait_ms = engine_run()) >= 0)
		http_serve(wait_ms, route);

	http_stop_listening();
	if (!options.mindie)
		puts("INFO:     Shutting down");
	for (double end = now() + SHUTDOWN_S; now() < end; engine_run())
		http_serve(100, route);
	return 1;
}
