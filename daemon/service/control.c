// SPDX-License-Identifier: GPL-2.0-only
/* Serves an operator's fence and clear, whether they come through our socket or through sysfs. */
#include "store/control.h"

#include <errno.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/loop.h"
#include "model/cause.h"
#include "model/vendor.h"
#include "report/json.h"
#include "service/service.h"
#include "store/snapshot.h"

#define CLIENTS_MAX 16
#define PATIENCE_MS (15 * SECOND_MS)

static struct client {
	struct watch watch;
	struct timer deadline;
	const struct card *card; /* whose answer it waits for */
} clients[CLIENTS_MAX];

static struct watch listener;

static void hang_up(struct client *client)
{
	watch_close(&client->watch);
	timer_stop(&client->deadline);
	client->card = NULL;
}

static void answer(struct client *client, bool ok, const char *message)
{
	AUTO_JSON json_t *reply = json_pack("{sb}", "ok", ok);

	json_put_text(reply, "message", message);
	if (client->card) {
		json_put_text(reply, "device", bdf_word(client->card->place.device).text);
		json_put_text(reply, "state", state_name(client->card->state));
		json_object_set_new(reply, "fenced", json_boolean(client->card->fenced));
	}
	(void)control_send(client->watch.fd, reply);
	hang_up(client);
}

static void conclude(const struct card *card, bool ok, const char *outcome)
{
	char message[768];

	card_title(card, message, sizeof(message));
	STR_ADD(message, " %s", outcome);
	service_log(PRIORITY_NOTICE, "On an operator's request: %s", message);
	if (service_is_ready())
		status_write(true);
	for (int i = 0; i < CLIENTS_MAX; i++)
		if (clients[i].card == card)
			answer(&clients[i], ok, message);
}

static void tell_core(const struct card *card, enum effect effect, bool past)
{
	struct event event = event_new(EVENT_OPERATOR);

	event.origin = ORIGIN_DAEMON;
	event.device = card->place.device;
	event.effect = effect;
	event.past = past;
	STR_SET(event.meaning,
		effect == EFFECT_NONE ? "fenced by an operator" : "cleared by an operator");
	service_event(&event);
}

void operator_fenced(const struct card *card, bool reachable, bool past)
{
	tell_core(card, EFFECT_NONE, past);
	conclude(card, true,
		 reachable ? "is fenced: it can do no DMA. Its jobs were not signalled."
			   : "does not answer. The fence is held, and applies as soon as it does.");
}

void operator_cleared(const struct card *card, enum aw_cause still_wrong, bool past)
{
	const struct vendor_traits *traits = vendor_traits(card->place.vendor);
	bool was_dead =
		card->state >= AW_STATE_FAILED || card->chips[0].lost || card->chips[1].lost;
	char outcome[512] = "";

	tell_core(card, still_wrong ? EFFECT_SILENT : EFFECT_ALL_CLEAR, past);
	if (still_wrong)
		STR_ADD(outcome, "is no longer fenced, but does not answer, and is %s. %s",
			state_name(card->state),
			still_wrong == AW_CAUSE_FATAL ? traits->advice_failed
						      : traits->advice_lost);
	else
		STR_ADD(outcome, "is cleared: no fence, state %s.%s", state_name(card->state),
			was_dead ? " It answers on the bus, which does not prove that its chips "
				   "work: try a job on it."
				 : "");
	conclude(card, !still_wrong, outcome);
}

void operator_refused(const struct card *card, const char *reason)
{
	char outcome[256] = "";

	STR_ADD(outcome, "is unchanged: %s.", reason);
	conclude(card, false, outcome);
}

static void take_request(void *data)
{
	struct client *client = data;
	AUTO_JSON json_t *request = NULL;
	enum aw_operation operation;
	int result;

	if (client->card || control_receive(client->watch.fd, &request) < 0) {
		hang_up(client);
		return;
	}
	if (!str_list_has("fence,clear", json_text(request, "command"))) {
		answer(client, false, "This daemon does not know that command.");
		return;
	}
	operation = str_equal(json_text(request, "command"), "fence") ? AW_OP_FENCE : AW_OP_CLEAR;
	client->card = core_card(service_core(), bdf_parse(json_text(request, "device")));
	if (!client->card) {
		answer(client, false, "The daemon watches no such card.");
		return;
	}
	if (card_is_assigned(client->card) && operation == AW_OP_FENCE) {
		operator_refused(client->card, "it belongs to a VM, and is only observed");
		return;
	}
	result = module_link_watches(client->card) ? module_link_request(client->card, operation)
						   : poller_request(client->card, operation);
	if (result < 0)
		operator_refused(client->card, strerror(-result));
}

static void time_out(void *client)
{
	answer(client, false, "The card's config space has not answered. The request stands.");
}

static void take_client(UNUSED void *data)
{
	int fd = accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct client *client = clients;
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (fd < 0)
		return;
	while (client < clients + CLIENTS_MAX && client->watch.active)
		client++;
	if (client == clients + CLIENTS_MAX ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) < 0 || peer.uid != geteuid() ||
	    watch_start(&client->watch, fd, EPOLLIN, take_request, client) < 0) {
		close(fd);
		return;
	}
	timer_start(&client->deadline, PATIENCE_MS, time_out, client);
}

static int start(void)
{
	int fd = control_listen();
	int result = fd < 0 ? fd : watch_start(&listener, fd, EPOLLIN, take_client, NULL);

	if (result < 0)
		service_log(PRIORITY_ERROR,
			    "No control socket (%s): accelwardctl cannot ask for changes.",
			    strerror(-result));
	return 0;
}

static void stop(void)
{
	watch_close(&listener);
	unlink(PATH(RUN_FOLDER "/control"));
}

static const struct part control_part = { .start = start, .stop = stop };
REGISTER(parts, control_part);
