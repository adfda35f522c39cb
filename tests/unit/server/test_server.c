// SPDX-License-Identifier: GPL-2.0-only
/* The client, through the real libcurl, against answers in the forms of each server's source. */
#include "../asserts.h"
#include "base/clock.h"
#include "base/json.h"
#include "base/str.h"
#include "mock_server.h"
#include "server/server.h"

#define JSON(...) #__VA_ARGS__
#define EVENT(...) "data: " #__VA_ARGS__ "\n\n"
#define DONE "data: [DONE]\n\n"
#define KEY "sk-0123456789"

// clang-format off
#define TOKEN EVENT({"choices":[{"index":0,"text":" a","finish_reason":null}],"usage":null})
#define LAST EVENT({"choices":[{"index":0,"text":" z","finish_reason":"length"}]})
#define MODELS(...) { "GET /v1/models", 200, "{\"object\":\"list\",\"data\":[" #__VA_ARGS__ "]}" }
#define VLLM MODELS({"id":"qwen","owned_by":"vllm","parent":null,"max_model_len":4096})
#define MINDIE MODELS({"id":"qwen","owned_by":"MindIE Server","parent":"null"})

static const struct ending {
	int status;
	const char *body;
	enum generation_end end;
	int tokens;
	const char *error;
} endings[] = {
	/* vLLM and SGLang: a special token has no text, and a piece may hold several tokens. */
	{ 200, TOKEN EVENT({"choices":[{"text":""}]}) LAST DONE, GENERATION_DONE, 3, "" },
	{ 200, TOKEN LAST EVENT({"choices":[],"usage":{"completion_tokens":4}}) DONE,
	  GENERATION_DONE, 4, "" },
	{ 200, EVENT({"choices":[{"text":"\u0000"}]}) LAST DONE, GENERATION_DONE, 2, "" },
	/* llama.cpp: the last piece is no token, and some builds send no [DONE]. */
	{ 200, TOKEN EVENT({"choices":[{"text":"","finish_reason":"length"}]}),
	  GENERATION_DONE, 1, "" },
	{ 200, ": ping\r\n\r\nevent: message\r\n" LAST DONE, GENERATION_DONE, 1, "" },
	{ 400, JSON({"object":"error","message":"too long","code":400}),
	  GENERATION_REFUSED, 0, "too long" },
	{ 424, JSON({"error":"Failed to enqueue","error_type":"Generation Error"}),
	  GENERATION_REFUSED, 0, "Failed to enqueue" },
	{ 429, "", GENERATION_REFUSED, 0, "" },
	{ 503, JSON({"object":"error","message":"The request queue is full."}),
	  GENERATION_REFUSED, 0, "The request queue is full." },
	{ 200, "error: " JSON({"code":400,"message":"exceeds the available context size"}) "\n\n",
	  GENERATION_REFUSED, 0, "exceeds the available context size" },
	{ 200, EVENT({"error":{"message":"EngineCore encountered an issue.","code":400}}) DONE,
	  GENERATION_ERROR, 0, "EngineCore encountered an issue." },
	{ 200, TOKEN EVENT({"error":{"message":"context size exceeded"}}),
	  GENERATION_ERROR, 1, "context size exceeded" },
	{ 200, TOKEN EVENT({"choices":[{"finish_reason":"abort"}]}) DONE,
	  GENERATION_ERROR, 1, JSON({"choices":[{"finish_reason":"abort"}]}) },
	{ 200, TOKEN "Engine callback timeout: server tokenTimeout",
	  GENERATION_ERROR, 1, "Engine callback timeout: server tokenTimeout" },
	{ 500, "Bad\033[2J\034 " KEY "\n", GENERATION_ERROR, 0, "Bad?[2J? *************" },
	{ 200, TOKEN TOKEN, GENERATION_CUT, 2, "the answer ended before its last token" },
	{ 200, DONE, GENERATION_CUT, 0, "the answer ended before its last token" },
};

static const struct mock_route chat_only[] = {
	MINDIE,
	{ "GET /v2/models/qwen/config", 200, JSON({"model_name":"qwen","max_seq_len":2560}) },
	{ "POST /v1/chat/completions", 200,
	  EVENT({"choices":[{"delta":{"role":"assistant","content":""}}]})
	  EVENT({"choices":[{"delta":{"role":"assistant","reasoning_content":"a"}}]})
	  EVENT({"choices":[{"delta":{"content":"b"},"finish_reason":"length"}]}) DONE },
	{ "POST /generate", 200, JSON({"text":["a"]}~{"text":[""]}~{"text":["c"]}~) },
	{ 0 },
};
static const struct mock_route old_gpustack[] = {
	{ "GET /v1/models", 200, JSON({"items":[],"pagination":{}}) },
	{ "GET /v1-openai/models", 200, JSON({"data":[{"id":"qwen","owned_by":"gpustack"}]}) },
	{ "POST /v1-openai/completions", 200, LAST DONE },
	{ 0 },
};
static const struct mock_route llama_cpp[] = {
	MODELS({"id":"m.gguf","owned_by":"llamacpp","meta":{"n_ctx_train":32768}}),
	{ "GET /props", 200, JSON({"default_generation_settings":{"n_ctx":2048}}) },
	{ 0 },
};
static const struct mock_route two_models[] = { MODELS({"id":"a"},{"id":"b\u001b"}), { 0 } };
static const struct mock_route adapter[] = { MODELS({"id":"a"},{"id":"b","parent":"a"}), { 0 } };
static const struct mock_route sglang[] = { MODELS({"id":"a","owned_by":"sglang"}), { 0 } };
static const struct mock_route vllm = VLLM;
// clang-format on

static struct server server;
static char why[1024];

static bool open_at(const char *address, const char *path, const char *model)
{
	server = (struct server){ .key = KEY };
	STR_ADD(server.url, "%s%s", address, path);
	STR_SET(server.model, model);
	return server_open(&server, why, sizeof(why));
}

static struct generated generate(int tokens, int64_t patience_ms)
{
	return server_generate(&server, &(struct generation){ 20, tokens, patience_ms, 1 }, NULL,
			       NULL);
}

static struct generated generate_from(struct mock_route route, int64_t patience_ms)
{
	route.request = "POST /v1/completions";
	assert_true(open_at(MOCK(vllm, route), "", ""));
	return generate(4, patience_ms);
}

static json_t *last_request(void)
{
	const char *body = mock_heard();

	for (const char *next; (next = strstr(body, "\r\n\r\n"));)
		body = next + 4;
	return json_loads(body, 0, NULL);
}

static void urls_are_taken_as_people_type_them(UNUSED void **state)
{
	static const char *const paths[] = {
		"", "/", "/v1", "/v1/", "/v1/models", "/v1/completions"
	};
	const char *address = MOCK(vllm);
	char wanted[64] = "";
	struct server_address parsed;

	STR_ADD(wanted, "http://%s/v1", address);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		assert_true(open_at(address, paths[i], ""));
		assert_string_equal(server.url, wanted);
		assert_string_equal(server.model, "qwen");
		assert_int_equal(server.context_tokens, 4096);
	}
	assert_null(strstr(mock_heard(), "POST"));
	assert_null(server_address_parse("HTTPS://[::1]/a/v1-openai/chat/completions/", &parsed));
	assert_string_equal(parsed.root, "https://[::1]/a");
	assert_string_equal(parsed.version, "/v1-openai");
	assert_string_equal(parsed.host, "::1");
	assert_int_equal(parsed.port, 443);
	assert_int_equal(parsed.api, SERVER_OPENAI_CHAT);
}

static void bad_urls_are_refused(UNUSED void **state)
{
	static const char *const urls[] = { "",	    "ftp://a",	    "file:///a", "a:0",	  "a:65536",
					    "a:8x", "http://u:p@a", "a/?key=k",	 "a/b c", "[::1",
					    "[a]",  "a\n",	    "http://" };
	struct server_address parsed;
	char lengthy[300] = "";

	for (size_t i = 0; i < ARRAY_SIZE(urls); i++)
		assert_non_null(server_address_parse(urls[i], &parsed));
	memset(lengthy, 'a', 200);
	assert_has(server_address_parse(lengthy, &parsed), "longer than 199");
}

static void note_progress(void *data, int tokens)
{
	*(int *)data = tokens;
}

static void the_request_asks_for_exactly_that_many(UNUSED void **state)
{
	char prompts[2][64];

	assert_true(open_at(MOCK(vllm, { "POST /v1/completions", 200, TOKEN LAST DONE }), "", ""));
	for (unsigned int seed = 0; seed < 2; seed++) {
		struct generation generation = { 3000, 2, MINUTE_MS, seed };
		int told = 0, words = 1;

		assert_int_equal(server_generate(&server, &generation, note_progress, &told).tokens,
				 2);
		assert_int_equal(told, 2);
		AUTO_JSON json_t *request = last_request();

		assert_int_equal(json_integer_value(json_object_get(request, "max_tokens")), 2);
		assert_true(json_is_true(json_object_get(request, "ignore_eos")));
		assert_true(json_is_true(json_object_get(request, "stream")));
		assert_string_equal(json_text(request, "model"), "qwen");
		for (const char *at = json_text(request, "prompt"); *at; at++)
			words += *at == ' ';
		assert_int_equal(words, 3000);
		STR_SET(prompts[seed], json_text(request, "prompt"));
	}
	assert_memory_not_equal(prompts[0], prompts[1], 4);
	assert_non_null(strstr(mock_heard(), "\r\nAuthorization: Bearer " KEY "\r\n"));
}

static void each_ending_is_told_apart(UNUSED void **state)
{
	for (const struct ending *row = endings; row < endings + ARRAY_SIZE(endings); row++) {
		struct generated got =
			generate_from((struct mock_route){ "", row->status, row->body }, MINUTE_MS);

		assert_says(got.error, row->error);
		assert_int_equal(got.end, row->end);
		assert_int_equal(got.tokens, row->tokens);
		assert_int_equal(got.status, row->status);
	}
}

static void a_server_that_dies_hangs_or_is_gone(UNUSED void **state)
{
	struct generated got = generate_from(
		(struct mock_route){ "", 200, TOKEN "data: {", MOCK_DIES }, MINUTE_MS);

	assert_int_equal(got.end, GENERATION_CUT);
	assert_int_equal(got.tokens, 1);
	got = generate_from((struct mock_route){ "", 200, TOKEN, MOCK_HANGS }, 500);
	assert_int_equal(got.end, GENERATION_STALLED);
	got = generate_from((struct mock_route){ "", 200, ": ping\n\n", MOCK_REPEATS }, 500);
	assert_int_equal(got.end, GENERATION_STALLED);
	mock_stop(NULL);
	assert_int_equal(generate(1, MINUTE_MS).end, GENERATION_UNREACHABLE);
	assert_false(server_open(&server, why, sizeof(why)));
	assert_has(why, "Start the server");
}

static void dawdle(void *done_ms, UNUSED int tokens)
{
	sleep(2);
	*(int64_t *)done_ms = clock_monotonic_ms();
}

static void each_token_renews_the_patience(UNUSED void **state)
{
	struct generation generation = { 1, 2, 2 * SECOND_MS };
	int64_t token_ms = 0;

	assert_true(
		open_at(MOCK(vllm, { "POST /v1/completions", 200, TOKEN, MOCK_HANGS }), "", ""));
	assert_int_equal(server_generate(&server, &generation, dawdle, &token_ms).end,
			 GENERATION_STALLED);
	assert_true(clock_monotonic_ms() - token_ms >= generation.patience_ms);
}

static void endless_answers_are_cut_off(UNUSED void **state)
{
	static char block[8192];
	struct mock_route route = { "GET /v1/models", 200, block, MOCK_REPEATS };

	memset(block, 'x', sizeof(block) - 1);
	assert_says(generate_from(route, MINUTE_MS).error, "the answer is too long");
	assert_false(open_at(MOCK(route), "", ""));
	assert_has(why, "the answer is too long");
	route.status = 500;
	assert_int_equal(generate_from(route, MINUTE_MS).end, GENERATION_ERROR);
	route = (struct mock_route){ "", 200, TOKEN, MOCK_REPEATS };
	assert_has(generate_from(route, MINUTE_MS).error, "more tokens than were asked for");
}

static void a_key_at_the_edge_of_an_error_is_hidden_too(UNUSED void **state)
{
	char body[600] = "";
	struct generated got;

	memset(body, 'x', 505);
	STR_ADD(body, KEY);
	got = generate_from((struct mock_route){ "", 401, body }, MINUTE_MS);
	assert_string_equal(got.error + 504, "x******");
}

static void mindie_speaks_chat_or_generate(UNUSED void **state)
{
	const char *address = mock_start(chat_only);
	struct generated got;

	assert_true(open_at(address, "", ""));
	assert_int_equal(server.context_tokens, 2560);
	got = generate(5, MINUTE_MS);
	assert_int_equal(got.end, GENERATION_DONE);
	assert_int_equal(got.tokens, 2);
	assert_true(open_at(address, "/generate", ""));
	got = generate(3, MINUTE_MS);
	assert_int_equal(got.end, GENERATION_DONE);
	assert_int_equal(got.tokens, 3);
	AUTO_JSON json_t *request = last_request();

	assert_true(*json_text(request, "prompt") && !json_object_get(request, "model"));
	assert_true(open_at(MOCK({ "POST /generate", 422, "{}" }), "", ""));
	assert_int_equal(server.api, SERVER_MINDIE);
}

static void the_other_servers_are_found(UNUSED void **state)
{
	assert_true(open_at(mock_start(old_gpustack), "", ""));
	assert_int_equal(generate(1, MINUTE_MS).end, GENERATION_DONE);
	assert_true(open_at(mock_start(llama_cpp), "", ""));
	assert_int_equal(server.context_tokens, 2048);
	assert_true(open_at(mock_start(sglang), "/generate", ""));
	assert_int_equal(server.api, SERVER_OPENAI);
}

static void a_model_is_never_guessed(UNUSED void **state)
{
	const char *address = mock_start(two_models);

	assert_false(open_at(address, "", ""));
	assert_has(why, "several models. Name one of these: a, b?");
	assert_false(open_at(address, "", "c"));
	assert_has(why, "has no model c.");
	assert_true(open_at(address, "", "a"));
	assert_true(open_at(mock_start(adapter), "", ""));
	assert_string_equal(server.model, "a");
}

static void a_failure_to_open_names_its_fix(UNUSED void **state)
{
	assert_false(open_at(MOCK({ "GET /v1/models", 401, KEY }), "", ""));
	assert_has(why, "does not accept the API key");
	assert_false(open_at(MOCK(llama_cpp[0], { "GET /props", 401, "" }), "", ""));
	assert_has(why, "does not accept the API key");
	assert_false(open_at(MOCK({ "GET /v1/models", 503, "Loading model " KEY }), "", ""));
	assert_has(why, "is not ready (HTTP 503: Loading model *************)");
	assert_false(open_at(MOCK({ "GET /v1/models", 0 }), "", ""));
	assert_has(why, "use https://");
	assert_false(open_at("https://", MOCK(vllm), ""));
	assert_has(why, "no TLS connection");
	assert_false(open_at(MOCK({ "GET /v1/models", 200, "<html>" }), "", ""));
	assert_has(why, "Give the port that serves inference");
	STR_SET(server.key, "a\r\nHost: b");
	assert_false(server_open(&server, why, sizeof(why)));
	assert_has(why, "the API key has a space");
}

static void only_the_given_address_is_asked(UNUSED void **state)
{
	const char *address = MOCK({ "GET /v1/models", 307, "", .header = "Location: /moved\r\n" });

	/* A proxy is sent the whole URL, so the mock can tell that it was taken for one. */
	setenv("http_proxy", address, 1);
	unsetenv("no_proxy");
	unsetenv("NO_PROXY");
	assert_false(open_at(address, "", ""));
	unsetenv("http_proxy");
	assert_has(why, "redirects to another address");
	assert_null(strstr(mock_heard(), "/moved"));
	assert_null(strstr(mock_heard(), "GET http"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(urls_are_taken_as_people_type_them),
		cmocka_unit_test(bad_urls_are_refused),
		cmocka_unit_test(the_request_asks_for_exactly_that_many),
		cmocka_unit_test(each_ending_is_told_apart),
		cmocka_unit_test(a_server_that_dies_hangs_or_is_gone),
		cmocka_unit_test(each_token_renews_the_patience),
		cmocka_unit_test(endless_answers_are_cut_off),
		cmocka_unit_test(a_key_at_the_edge_of_an_error_is_hidden_too),
		cmocka_unit_test(mindie_speaks_chat_or_generate),
		cmocka_unit_test(the_other_servers_are_found),
		cmocka_unit_test(a_model_is_never_guessed),
		cmocka_unit_test(a_failure_to_open_names_its_fix),
		cmocka_unit_test(only_the_given_address_is_asked),
	};

	return cmocka_run_group_tests(tests, NULL, mock_stop);
}
