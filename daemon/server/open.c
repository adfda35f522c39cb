// SPDX-License-Identifier: GPL-2.0-only
/* Finds which API a server speaks, its model, and the length of its context. */
#include "base/json.h"
#include "base/str.h"
#include "server/http.h"
#include "server/stream.h"

#define CONTEXT_MAX (64 * 1024 * 1024)
#define MODELS_NAMED 8

struct reply {
	enum http_end end;
	int status;
	char words[256];
};

/* The JSON of a good answer, or NULL. */
static json_t *ask(const struct server *server, const char *base, const char *path,
		   const char *body, struct reply *ret)
{
	char url[1024] = "";
	struct http_answer answer;
	json_t *value = NULL;

	STR_ADD(url, "%s%s", base, path);
	answer = http_fetch(url, server->key, body);
	*ret = (struct reply){ answer.end, answer.status };
	if (answer.end != HTTP_WHOLE)
		STR_SET(ret->words, answer.error);
	else if (answer.status != 200)
		server_quote_error(server, answer.text, ret->words, sizeof(ret->words));
	else if (answer.text)
		value = json_loadb(answer.text, answer.size, 0, NULL);
	free(answer.text);
	return value;
}

static json_t *list_models(const struct server *server, const struct server_address *address,
			   struct reply *ret)
{
	char path[32] = "";
	AUTO_JSON json_t *answer = NULL;
	json_t *models;

	STR_ADD(path, "%s/models", address->version);
	answer = ask(server, address->root, path, NULL, ret);
	models = json_object_get(answer, "data");
	return json_is_array(models) ? json_incref(models) : NULL;
}

/* Before its 2.0, GPUStack keeps /v1/models for its own management. */
static json_t *find_models(const struct server *server, struct server_address *address,
			   struct reply *ret)
{
	json_t *models = list_models(server, address, ret);
	struct reply second;

	if (models || ret->end != HTTP_WHOLE || !str_equal(address->version, "/v1"))
		return models;
	address->version = "/v1-openai";
	models = list_models(server, address, &second);
	if (models)
		*ret = second;
	else
		address->version = "/v1";
	return models;
}

/* MindIE turns down a request with no prompt, which shows that the path is there. */
static bool has_generate(const struct server *server, const struct server_address *address,
			 struct reply *ret)
{
	json_decref(ask(server, address->root, "/generate", "{}", ret));
	return ret->end == HTTP_WHOLE && (ret->status == 400 || ret->status == 422);
}

static void explain(const struct server *server, const struct reply *reply, char *why, size_t size)
{
	const char *url = server->url;

	if (reply->end == HTTP_BAD_TLS)
		str_append(why, size,
			   _("no TLS connection can be made to %s (%s). Add its CA to this host's "
			     "trusted ones, or use its http:// address"),
			   url, reply->words);
	else if (reply->end == HTTP_UNREACHABLE || reply->end == HTTP_NOT_ACCEPTED)
		str_append(why, size,
			   _("%s cannot be reached (%s). Start the server, or correct the address "
			     "and the port"),
			   url, reply->words);
	else if (reply->end == HTTP_CUT && !reply->status)
		str_append(why, size,
			   _("%s closed the connection (%s). If it speaks HTTPS, as MindIE does by "
			     "default, use https:// or turn httpsEnabled off"),
			   url, reply->words);
	else if (reply->end != HTTP_WHOLE)
		str_append(why, size, _("%s gave no whole answer (%s). Look at the server's log"),
			   url, reply->words);
	else if (reply->status == 401 || reply->status == 403)
		str_append(why, size,
			   server->key[0] ? _("%s does not accept the API key. Give it a valid one")
					  : _("%s wants an API key. Give it one"),
			   url);
	else if (reply->status >= 300 && reply->status < 400)
		str_append(why, size,
			   _("%s redirects to another address, which is not followed. Give the "
			     "server's own address"),
			   url);
	else if (reply->status >= 500 || reply->status == 429)
		str_append(why, size,
			   _("%s is not ready (HTTP %d: %s). Wait until it has started, or look at "
			     "its log"),
			   url, reply->status, reply->words);
	else
		str_append(why, size,
			   _("%s has neither an OpenAI-compatible API nor MindIE's /generate. Give "
			     "the port that serves inference"),
			   url);
}

/* A proxy whose server is not up yet takes the connection, and closes it. */
static enum server_readiness readiness_of(const struct reply *reply)
{
	if (reply->end == HTTP_UNREACHABLE)
		return SERVER_CLOSED;
	if (reply->end == HTTP_LATE || reply->end == HTTP_NOT_ACCEPTED)
		return SERVER_SILENT;
	if (reply->end == HTTP_CUT || reply->status >= 500 || reply->status == 429)
		return SERVER_NOT_READY;
	return SERVER_UNUSABLE;
}

/* A LoRA adapter is listed as a model, with its base as its parent. MindIE's base has "null". */
static bool is_adapter(const json_t *model, const json_t *models)
{
	const char *parent = json_text(model, "parent");

	return *parent && str_equal(parent, json_text(json_array_get(models, 0), "id")) &&
	       !str_equal(parent, json_text(model, "id"));
}

static void name_models(const struct server *server, const json_t *models, char *to, size_t size)
{
	for (size_t i = 0; i < MIN(json_array_size(models), MODELS_NAMED); i++) {
		char name[128];

		server_quote(server, json_text(json_array_get(models, i), "id"), name,
			     sizeof(name));
		str_append(to, size, "%s%s", i ? ", " : "", name);
	}
	if (json_array_size(models) > MODELS_NAMED)
		str_append(to, size, ", ...");
}

static const json_t *choose_model(const struct server *server, const json_t *models, char *why,
				  size_t size)
{
	const json_t *chosen = NULL;
	char names[512] = "", wanted[sizeof(server->model)];
	int fitting = 0;

	for (size_t i = 0; i < json_array_size(models); i++) {
		const json_t *model = json_array_get(models, i);
		const char *id = json_text(model, "id");

		if (server->model[0] && str_equal(id, server->model))
			return model;
		if (*id && strlen(id) < sizeof(server->model) && !is_adapter(model, models)) {
			chosen = model;
			fitting++;
		}
	}
	if (fitting == 1 && !server->model[0])
		return chosen;
	name_models(server, models, names, sizeof(names));
	server_quote(server, server->model, wanted, sizeof(wanted));
	if (fitting == 0)
		str_append(why, size, _("%s serves no model. Wait until it has loaded one"),
			   server->url);
	else if (server->model[0])
		str_append(why, size, _("%s has no model %s. Name one of these: %s"), server->url,
			   wanted, names);
	else
		str_append(why, size, _("%s has several models. Name one of these: %s"),
			   server->url, names);
	return NULL;
}

static int find_context(const struct server *server, const struct server_address *address,
			const json_t *model, struct reply *reply)
{
	const char *owner = json_text(model, "owned_by"), *id = json_text(model, "id");
	const json_t *length = json_object_get(model, "max_model_len");
	AUTO_JSON json_t *answer = NULL;
	char path[sizeof(server->model) + 32] = "";

	if (str_equal(owner, "llamacpp")) {
		answer = ask(server, address->root, "/props", NULL, reply);
		length = json_object_get(json_object_get(answer, "default_generation_settings"),
					 "n_ctx");
	} else if (str_equal(owner, "MindIE Server") && !strpbrk(id, "/?#% ")) {
		STR_ADD(path, "/v2/models/%s/config", server->model);
		answer = ask(server, address->root, path, NULL, reply);
		length = json_object_get(answer, "max_seq_len");
	}
	return (int)MAX(0, MIN(json_integer_value(length), CONTEXT_MAX));
}

static void set_api(struct server *server, const struct server_address *address,
		    enum server_api api)
{
	server->api = api;
	server->url[0] = '\0';
	STR_ADD(server->url, "%s%s%s", address->root,
		api == SERVER_MINDIE ? "/generate" : address->version,
		api == SERVER_OPENAI_CHAT ? "/chat/completions" : "");
}

static bool key_is_plain(const char *key)
{
	for (; *key; key++)
		if (*key <= ' ' || *key > '~')
			return false;
	return true;
}

enum server_readiness server_find(struct server *server, char *why, size_t size)
{
	struct server_address address;
	const char *wrong = server_address_parse(server->url, &address);
	AUTO_JSON json_t *models = NULL;
	const json_t *model;
	struct reply reply, second;

	if (!wrong && !key_is_plain(server->key))
		wrong = _("the API key has a space, or a character that is not ASCII");
	str_copy(why, size, wrong ? wrong : "");
	if (wrong)
		return SERVER_UNUSABLE;
	if (http_load()) {
		str_append(why, size, _("%s. Install libcurl"), http_load());
		return SERVER_UNUSABLE;
	}
	server->context_tokens = 0;
	models = find_models(server, &address, &reply);
	if (!models) {
		if (reply.end != HTTP_WHOLE || !has_generate(server, &address, &second)) {
			explain(server, &reply, why, size);
			return readiness_of(&reply);
		}
		set_api(server, &address, SERVER_MINDIE);
		return SERVER_READY;
	}
	model = choose_model(server, models, why, size);
	if (!model)
		return json_array_size(models) ? SERVER_UNUSABLE : SERVER_NOT_READY;
	STR_SET(server->model, json_text(model, "id"));
	(void)str_clean(server->model);
	server->context_tokens = find_context(server, &address, model, &reply);
	/* llama.cpp lists its models to anybody. */
	if (reply.status == 401) {
		explain(server, &reply, why, size);
		return SERVER_UNUSABLE;
	}
	/* SGLang has a /generate too, which takes other fields. */
	if (address.api == SERVER_MINDIE && str_equal(json_text(model, "owned_by"), "sglang"))
		address.api = SERVER_OPENAI;
	set_api(server, &address, address.api);
	return SERVER_READY;
}

bool server_open(struct server *server, char *why, size_t size)
{
	return server_find(server, why, size) == SERVER_READY;
}

char *server_fetch(const char *url, const char *key)
{
	struct http_answer answer = http_fetch(url, key, NULL);

	if (answer.end == HTTP_WHOLE && answer.status == 200)
		return answer.text;
	free(answer.text);
	return NULL;
}
