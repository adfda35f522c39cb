// SPDX-License-Identifier: GPL-2.0-only
/* The API server's address, this host's node, and the service account's token. */
#include "accelwardctl/kubernetes/kubernetes.h"

#include <ctype.h>

#include "base/file.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZ" LOWER DIGITS "+/"
#define SECRET_MAX MIB /* as Kubernetes limits it */

const char *account_set_place(struct cluster *cluster, const char *server, const char *node)
{
	struct server_address address;
	size_t length = strlen(node);

	if (server_address_parse(server, &address) || !address.https)
		return _("the API server's address must be a URL such as https://10.0.0.1:6443");
	if (length >= sizeof(cluster->node) || node[strspn(node, LOWER DIGITS "-.")] ||
	    !isalnum(node[0]) || !isalnum(node[length - 1]))
		return _("a node's name has up to 63 small letters, digits, dots and hyphens");
	cluster->server[0] = '\0';
	STR_ADD(cluster->server, "%s%s", address.origin, address.path);
	STR_SET(cluster->node, node);
	return NULL;
}

static bool set_token(struct cluster *cluster, const char *token)
{
	STR_SET(cluster->token, token);
	return token[0] && strlen(token) < sizeof(cluster->token) &&
	       !token[strspn(token, BASE64 "-._~=")];
}

/* NULL if it is empty or not base64. */
static char *decode(const char *text)
{
	size_t length = strspn(text, BASE64), size = 0;
	bool valid = length > 0 && !text[length + strspn(text + length, "=")];
	char *bytes = valid ? calloc(length + 1, 1) : NULL;
	unsigned int bits = 0;

	for (size_t i = 0; bytes && i < length; i++) {
		const char digit[] = { text[i], '\0' };

		bits = (bits & 0x3f) << 6 | (unsigned int)strcspn(BASE64, digit);
		if (i % 4)
			bytes[size++] = (char)(bits >> (6 - 2 * (i % 4)));
	}
	return bytes;
}

const char *account_read_secret(struct cluster *cluster, FILE *input, char **ret_certificate)
{
	static char text[SECRET_MAX + 1];
	AUTO_JSON json_t *secret = NULL;
	const json_t *data;
	char *token;
	bool valid;

	text[fread(text, 1, SECRET_MAX, input)] = '\0';
	secret = json_loads(str_after(text, BOM) ?: text, 0, NULL);
	if (!str_equal(json_text(secret, "kind"), "Secret"))
		return _("standard input must be the account's Secret in UTF-8, from: "
			 "kubectl -n accelward get secret accelward -o json");
	data = json_object_get(secret, "data");
	token = decode(json_text(data, "token"));
	*ret_certificate = decode(json_text(data, "ca.crt"));
	valid = token && *ret_certificate && set_token(cluster, token);
	free(token);
	if (!valid)
		return _("the Secret has no valid token and ca.crt. The controller manager fills "
			 "them in soon after the Secret is made");
	return NULL;
}

const char *account_load(struct cluster *cluster)
{
	AUTO_JSON json_t *file = NULL;
	int error = json_file_load(PATH(KUBERNETES_ACCOUNT), &file);
	json_int_t format = json_integer_value(json_object_get(file, "format"));

	cluster->authority = KUBERNETES_AUTHORITY;
	if (error && error != -EBADMSG)
		return strerror(-error);
	if (format > 1)
		return _("a later release wrote it");
	if (format != 1 || !set_token(cluster, json_text(file, "token")) ||
	    account_set_place(cluster, json_text(file, "server"), json_text(file, "node")))
		return _("it is damaged");
	return NULL;
}

char *account_dump(const struct cluster *cluster)
{
	AUTO_JSON json_t *file = json_pack("{sissssss}", "format", 1, "server", cluster->server,
					   "node", cluster->node, "token", cluster->token);

	return json_dumps(file, JSON_STORED);
}
