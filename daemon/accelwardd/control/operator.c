// SPDX-License-Identifier: GPL-2.0-only
/* Hands an operator's fence, fail, clear and reset to the core, and its answers back. */
#include "accelwardd/control/control.h"
#include "base/control_socket.h"
#include "base/loop.h"

#define TOO_LATE _("The card's config space has not answered. The request stands.")
#define RESET_PATIENCE_MS (3 * HOUR_MS)
#define ANSWERS_MAX 16

static struct operator_answer {
	const struct card *card;
	enum request_kind request;
	bool ok;
	char message[1024];
} answers[ANSWERS_MAX];

static int answer_count;
static struct timer soon;

/* Whoever reads the status after the answer must find the change there. */
static void send_answers(UNUSED void *data)
{
	static const char *const commands[] = { [REQUEST_FENCE] = "fence",
						[REQUEST_CLEAR] = "clear",
						[REQUEST_RESET] = "reset",
						[REQUEST_FAIL] = "fail" };

	status_write(true);
	for (const struct operator_answer *each = answers; each < answers + answer_count; each++)
		control_answer_all(commands[each->request], each->card, each->ok, each->message);
	answer_count = 0;
}

/* Not at once: the core has yet to finish the input, and to publish the card. */
void operator_answer(const struct card *card, enum request_kind request, bool ok, const char *text)
{
	struct operator_answer answer = { card, request, ok };
	char title[256] = "";

	card_title(card, title, sizeof(title));
	STR_ADD(answer.message, _("%s %s"), title, text);
	service_log(PRIORITY_NOTICE, "On an operator's request: %s", answer.message);
	if (answer_count < ANSWERS_MAX)
		answers[answer_count++] = answer;
	timer_start(&soon, 0, send_answers, NULL);
}

static bool is_forced(const json_t *message)
{
	return json_is_true(json_object_get(message, "force"));
}

static void serve_fence(UNUSED client_id_t client_id, const json_t *message, struct card *card)
{
	char reason[FENCE_REASON_MAX + 1];

	STR_SET(reason, json_text(message, "reason"));
	core_fence_ask(service_core(), card, str_clean(reason));
}

static void serve_fail(UNUSED client_id_t client_id, const json_t *message, struct card *card)
{
	char reason[FENCE_REASON_MAX + 1];

	STR_SET(reason, json_text(message, "reason"));
	core_fail_ask(service_core(), card, str_clean(reason));
}

static void serve_clear(UNUSED client_id_t client_id, const json_t *message, struct card *card)
{
	core_clear_ask(service_core(), card, is_forced(message));
}

static void serve_reset(UNUSED client_id_t client_id, const json_t *message, struct card *card)
{
	core_reset_ask(service_core(), card, is_forced(message));
}

static const struct request requests[] = {
	{ "fence", true, .too_late = TOO_LATE, .serve = serve_fence },
	{ "fail", true, .serve = serve_fail },
	{ "clear", true, CLEAR_SECONDS_MAX *SECOND_MS, .serve = serve_clear },
	{ "reset", true, RESET_PATIENCE_MS, .serve = serve_reset },
	{ 0 },
};

const struct part operator_part = { .requests = requests };
