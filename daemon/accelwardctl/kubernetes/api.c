// SPDX-License-Identifier: GPL-2.0-only
/* Requests to the API server, and what a pass has to tell of them. */
#include "accelwardctl/kubernetes/kubernetes.h"

#include "base/file.h"

void cluster_free(struct cluster *cluster)
{
	json_decref(cluster->changes);
	json_decref(cluster->problems);
	json_decref(cluster->faults);
}

void cluster_begin(struct cluster *cluster)
{
	json_decref(cluster->changes);
	json_decref(cluster->problems);
	cluster->changes = json_array();
	cluster->problems = json_array();
	cluster->failed = cluster->unreachable = false;
}

void cluster_note(json_t *list, const char *format, ...)
{
	const char *last = json_string_value(json_array_get(list, json_array_size(list) - 1));
	char text[1024];

	FORMAT_ARGUMENTS(text, format);
	if (!str_equal(message_clean(text), last ?: ""))
		json_array_append_new(list, json_string(text));
}

static void note_refusal(struct cluster *cluster, const char *method, char *path, int status,
			 const json_t *answer)
{
	char words[400];

	path[strcspn(path, "?")] = '\0';
	STR_SET(words, json_text(answer, "message"));
	if (status == 401)
		cluster_note(cluster->problems,
			     _("The API server does not accept the token. Run accelwardctl enable "
			       "kubernetes with the current Secret."));
	else
		cluster_note(cluster->problems,
			     _("The API server answered %s %s with status %d: %s"), method, path,
			     status, answer ? str_clean(words) : _("the answer is not JSON"));
}

int api_call(struct cluster *cluster, const char *method, const json_t *body, json_t **ret,
	     const char *format, ...)
{
	AUTO_FREE char *request = body ? json_dumps(body, JSON_STORED) : NULL;
	struct path authority = path_of("%s", cluster->authority);
	AUTO_JSON json_t *value = NULL;
	char path[512], url[800] = "";
	struct http_answer answer;

	if (cluster->unreachable)
		return -EIO;
	FORMAT_ARGUMENTS(path, format);
	STR_ADD(url, "%s%s", cluster->server, path);
	answer = http_fetch_call((struct http_call){ url, cluster->token, request, .method = method,
						     .ca_file = authority.text });
	value = answer.text ? json_loads(answer.text, 0, NULL) : NULL;
	free(answer.text);
	cluster->unreachable = answer.end != HTTP_WHOLE;
	if (cluster->unreachable) {
		cluster_note(cluster->problems, _("The API server %s cannot be reached: %s"),
			     cluster->server, answer.error);
	} else if (answer.status == 404 && !body) {
		return -ENOENT;
	} else if (answer.status / 100 != 2 || !json_is_object(value)) {
		note_refusal(cluster, method, path, answer.status, value);
	} else {
		if (ret)
			*ret = json_incref(value);
		return 0;
	}
	cluster->failed = true;
	return -EIO;
}

json_t *api_node(struct cluster *cluster)
{
	json_t *node = NULL;

	if (api_call(cluster, "GET", NULL, &node, "/api/v1/nodes/%s", cluster->node) == -ENOENT) {
		cluster_note(cluster->problems,
			     _("The cluster has no node %s. If kubectl get nodes shows this host "
			       "under another name, give that to --node."),
			     cluster->node);
		cluster->failed = true;
	}
	return node;
}

json_t *api_metadata(const struct cluster *cluster)
{
	return json_pack("{s{ssss}}", "labels", "app.kubernetes.io/managed-by", "accelward",
			 NODE_LABEL, cluster->node);
}
