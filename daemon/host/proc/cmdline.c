// SPDX-License-Identifier: GPL-2.0-only
/* A process's command line, and the model that it serves. */
#include <strings.h>

#include "host/proc/proc.h"

/* A server's workers rename themselves, and are its children or grandchildren. */
#define ANCESTORS_MAX 3
/* The program is named by then, as in "python3 -u -m vllm.entrypoints.openai.api_server". */
#define PROGRAM_WORDS 4

struct cmdline {
	int count;
	const char *words[256];
	char text[16 * KIB];
};

static void read_words(pid_t pid, struct cmdline *ret)
{
	ssize_t length = file_read(PATH("/proc/%d/cmdline", pid), ret->text, sizeof(ret->text));

	ret->count = 0;
	for (ssize_t at = 0; at < length && ret->count < (int)ARRAY_SIZE(ret->words);
	     at += (ssize_t)strlen(ret->text + at) + 1)
		if (ret->text[at])
			ret->words[ret->count++] = ret->text + at;
}

static bool runs(const struct cmdline *command, const char *program)
{
	for (int i = 0; i < MIN(command->count, PROGRAM_WORDS); i++)
		if (str_after(basename(command->words[i]), program))
			return true;
	return false;
}

/* Of "NAME VALUE" or "NAME=VALUE". */
static const char *option_value(const struct cmdline *command, const char *name)
{
	for (int i = 1; i < command->count; i++) {
		const char *rest = str_after(command->words[i], name);

		if (rest && *rest == '=')
			return rest + 1;
		if (rest && !*rest && i + 1 < command->count && command->words[i + 1][0] != '-')
			return command->words[i + 1];
	}
	return NULL;
}

/* Anyone may see the model, so all but a hub's "owner/name" is cut to its last part. */
static void set_model(struct identity *identity, const char *value)
{
	char text[512];
	char *snapshot;

	STR_SET(text, value);
	text[strcspn(text, "?")] = '\0';
	snapshot = strstr(text, "/snapshots/");
	if (snapshot)
		*snapshot = '\0';
	for (size_t length = strlen(text); length > 0 && text[length - 1] == '/';)
		text[--length] = '\0';
	STR_SET(identity->model,
		text[0] == '/' || text[0] == '.' || strchr(text, '/') != strrchr(text, '/')
			? basename(text)
			: text);
	str_clean(identity->model);
}

static void model_from_options(const struct cmdline *command, struct identity *identity)
{
	/* GPUStack starts vLLM, MindIE, SGLang or llama-box, and passes its own name for the model.
	 */
	static const char *const servers[] = { "vllm", "sglang", "llama-box", "llama-server" };
	static const char *const options[] = { "--served-model-name",
					       "--served_model_name",
					       "--alias",
					       "--model",
					       "--model-path",
					       "serve" };
	const char *value = NULL;
	bool serves = false;

	for (size_t i = 0; i < ARRAY_SIZE(servers); i++)
		serves = serves || runs(command, servers[i]);
	for (size_t i = 0; serves && !value && i < ARRAY_SIZE(options); i++)
		value = option_value(command, options[i]);
	if (value)
		set_model(identity, value);
}

/* MindIE reads conf/config.json of the service folder that it is started in, or installed in. */
static void model_from_mindie(pid_t pid, struct identity *identity)
{
	json_t *config = identity_json_below(PATH("/proc/%d/cwd", pid), "conf/config.json");
	char program[PATH_MAX] = "";

	if (!config && readlink(PATH("/proc/%d/exe", pid), program, sizeof(program) - 1) > 0) {
		char *folder = strstr(program, "/bin/mindieservice_daemon");

		if (folder) {
			*folder = '\0';
			STR_ADD(program, "/conf/config.json");
			config = identity_json_below(PATH("/proc/%d/root", pid), program);
		}
	}
	set_model(identity,
		  identity_json_text(config,
				     "BackendConfig/ModelDeployConfig/ModelConfig/0/modelName"));
	json_decref(config);
}

void identity_read_command(pid_t pid, struct identity *identity)
{
	static struct cmdline command;
	struct identity process;

	read_words(pid, &command);
	identity->command[0] = identity->model[0] = '\0';
	for (int i = 0; i < command.count; i++)
		STR_ADD(identity->command, "%s%s", i ? " " : "", command.words[i]);
	str_clean(identity->command);
	for (int i = 0;; i++) {
		if (runs(&command, "mindieservice_daemon"))
			model_from_mindie(pid, identity);
		else
			model_from_options(&command, identity);
		if (identity->model[0] || i == ANCESTORS_MAX || identity_read_stat(pid, &process) ||
		    process.parent <= 1)
			return;
		pid = process.parent;
		read_words(pid, &command);
	}
}
