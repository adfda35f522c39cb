// SPDX-License-Identifier: GPL-2.0-only
#include "server/http.h"

#include "base/clock.h"
#include "base/library.h"

#define CONNECT_MS (5 * SECOND_MS)
#define FETCH_MS (10 * SECOND_MS)
#define FETCH_MAX (4 * MIB)

/* libcurl's ABI, all of which 7.29 has. Declaring it here spares every build its headers. */
enum {
	CURLOPT_HTTP_VERSION = 84,
	CURLOPT_NOPROGRESS = 43,
	CURLOPT_CONNECTTIMEOUT_MS = 156,
	CURLOPT_PROTOCOLS = 181,
	CURLOPT_WRITEDATA = 10001,
	CURLOPT_URL = 10002,
	CURLOPT_PROXY = 10004,
	CURLOPT_ERRORBUFFER = 10010,
	CURLOPT_POSTFIELDS = 10015,
	CURLOPT_USERAGENT = 10018,
	CURLOPT_HTTPHEADER = 10023,
	CURLOPT_CUSTOMREQUEST = 10036,
	CURLOPT_PROGRESSDATA = 10057,
	CURLOPT_CAINFO = 10065,
	CURLOPT_CAPATH = 10097,
	CURLOPT_WRITEFUNCTION = 20011,
	CURLOPT_PROGRESSFUNCTION = 20056,
	CURLINFO_RESPONSE_CODE = 0x200002,
	CURLINFO_REQUEST_SIZE = 0x20000c,
	CURLE_OPERATION_TIMEDOUT = 28,
	CURLE_SSL_CONNECT_ERROR = 35,
	CURLE_ABORTED_BY_CALLBACK = 42,
	CURLE_PEER_FAILED_VERIFICATION = 51,
	CURLE_SSL_CACERT = 60,
	CURLE_SSL_CACERT_BADFILE = 77,
};
#define CURL_HTTP_VERSION_1_1 2L
#define CURLPROTO_HTTP_AND_HTTPS 3L

struct curl_slist;
void *curl_easy_init(void);
int curl_easy_setopt(void *handle, int option, ...);
int curl_easy_perform(void *handle);
int curl_easy_getinfo(void *handle, int what, ...);
void curl_easy_cleanup(void *handle);
const char *curl_easy_strerror(int code);
struct curl_slist *curl_slist_append(struct curl_slist *list, const char *text);
void curl_slist_free_all(struct curl_slist *list);

#define CURL_CALLS(X)         \
	X(curl_easy_init)     \
	X(curl_easy_setopt)   \
	X(curl_easy_perform)  \
	X(curl_easy_getinfo)  \
	X(curl_easy_cleanup)  \
	X(curl_easy_strerror) \
	X(curl_slist_append)  \
	X(curl_slist_free_all)

static LIBRARY_OF(CURL_CALLS) curl = LIBRARY(curl, "libcurl.so.4", CURL_CALLS);

struct transfer {
	struct http_call *call;
	void *handle;
	struct curl_slist *headers;
	bool enough;
};

const char *http_load(void)
{
	return library_load(&curl.library) < 0 ? curl.library.reason : NULL;
}

static long number_of(const struct transfer *transfer, int what)
{
	long number = 0;

	(void)curl.curl_easy_getinfo(transfer->handle, what, &number);
	return number;
}

static size_t on_body(const char *bytes, UNUSED size_t one, size_t size, void *data)
{
	struct transfer *transfer = data;

	transfer->call->status = (int)number_of(transfer, CURLINFO_RESPONSE_CODE);
	transfer->enough = !transfer->call->take(transfer->call, bytes, size);
	return transfer->enough ? 0 : size;
}

/* Called at least once a second. */
static int on_progress(void *data, UNUSED double to_get, UNUSED double got, UNUSED double to_send,
		       UNUSED double sent)
{
	const struct transfer *transfer = data;

	return clock_monotonic_ms() >= transfer->call->deadline_ms;
}

static bool add_header(struct transfer *transfer, const char *header)
{
	struct curl_slist *longer = curl.curl_slist_append(transfer->headers, header);

	if (longer)
		transfer->headers = longer;
	return longer;
}

static bool add_headers(struct transfer *transfer)
{
	const struct http_call *call = transfer->call;
	char authorization[HTTP_KEY_MAX + 32] = "";

	STR_ADD(authorization, "Authorization: Bearer %s", call->key);
	/* Without the empty Expect, curl waits a second before it sends a long prompt. */
	return add_header(transfer, "Expect:") &&
	       (!call->body || add_header(transfer, "Content-Type: application/json")) &&
	       (!*call->key || add_header(transfer, str_clean(authorization)));
}

/* An empty proxy overrides the environment's. curl follows no redirect unless it is told to. */
static bool set_options(struct transfer *transfer)
{
	struct http_call *call = transfer->call;

#define SET(option, value) (curl.curl_easy_setopt(transfer->handle, CURLOPT_##option, value) == 0)
	/* Only a libcurl that has no folder of authorities refuses this. */
	if (call->ca_file)
		(void)SET(CAPATH, (char *)NULL);
	return SET(ERRORBUFFER, call->error) && SET(URL, call->url) && SET(PROXY, "") &&
	       SET(PROTOCOLS, CURLPROTO_HTTP_AND_HTTPS) &&
	       SET(HTTP_VERSION, CURL_HTTP_VERSION_1_1) &&
	       SET(CONNECTTIMEOUT_MS, (long)CONNECT_MS) &&
	       SET(USERAGENT, "accelward/" ACCELWARD_VERSION) &&
	       SET(HTTPHEADER, transfer->headers) && SET(WRITEFUNCTION, on_body) &&
	       SET(WRITEDATA, transfer) && SET(PROGRESSFUNCTION, on_progress) &&
	       SET(PROGRESSDATA, transfer) && SET(NOPROGRESS, 0L) &&
	       (!call->method || SET(CUSTOMREQUEST, call->method)) &&
	       (!call->ca_file || SET(CAINFO, call->ca_file)) &&
	       (!call->body || SET(POSTFIELDS, call->body));
#undef SET
}

static enum http_end run(struct transfer *transfer)
{
	struct http_call *call = transfer->call;
	int code = curl.curl_easy_perform(transfer->handle);
	bool sent = number_of(transfer, CURLINFO_REQUEST_SIZE) > 0;

	call->status = (int)number_of(transfer, CURLINFO_RESPONSE_CODE);
	if (code == 0 || transfer->enough) {
		call->error[0] = '\0';
		return transfer->enough ? HTTP_ENOUGH : HTTP_WHOLE;
	}
	if (code == CURLE_ABORTED_BY_CALLBACK) {
		STR_SET(call->error, _("no answer came in time"));
		return sent ? HTTP_LATE : HTTP_NOT_ACCEPTED;
	}
	if (!call->error[0])
		STR_SET(call->error, curl.curl_easy_strerror(code));
	(void)str_clean(call->error);
	if (code == CURLE_SSL_CONNECT_ERROR || code == CURLE_PEER_FAILED_VERIFICATION ||
	    code == CURLE_SSL_CACERT || code == CURLE_SSL_CACERT_BADFILE)
		return HTTP_BAD_TLS;
	if (code == CURLE_OPERATION_TIMEDOUT && !sent)
		return HTTP_NOT_ACCEPTED;
	return sent ? HTTP_CUT : HTTP_UNREACHABLE;
}

enum http_end http_perform(struct http_call *call)
{
	struct transfer transfer = { .call = call };
	const char *missing = http_load();
	enum http_end end = HTTP_UNREACHABLE;

	call->status = 0;
	STR_SET(call->error, missing ? missing : "");
	if (missing)
		return end;
	transfer.handle = curl.curl_easy_init();
	if (transfer.handle && add_headers(&transfer) && set_options(&transfer))
		end = run(&transfer);
	else
		STR_SET(call->error, _("libcurl cannot make the request"));
	curl.curl_easy_cleanup(transfer.handle);
	curl.curl_slist_free_all(transfer.headers);
	return end;
}

static bool keep(struct http_call *call, const char *bytes, size_t size)
{
	struct http_answer *answer = call->data;
	char *longer;

	if (answer->size + size > FETCH_MAX)
		return false;
	longer = realloc(answer->text, answer->size + size + 1);
	if (!longer)
		return false;
	memcpy(longer + answer->size, bytes, size);
	answer->size += size;
	longer[answer->size] = '\0';
	answer->text = longer;
	return true;
}

struct http_answer http_fetch_call(struct http_call call)
{
	struct http_answer answer = { 0 };

	call.deadline_ms = clock_monotonic_ms() + FETCH_MS;
	call.take = keep;
	call.data = &answer;
	answer.end = http_perform(&call);
	answer.status = call.status;
	STR_SET(answer.error, answer.end == HTTP_ENOUGH ? _("the answer is too long") : call.error);
	return answer;
}

struct http_answer http_fetch(const char *url, const char *key, const char *body)
{
	return http_fetch_call((struct http_call){ url, key, body });
}
