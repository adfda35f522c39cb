// SPDX-License-Identifier: GPL-2.0-only
/* The control socket: admits root alone, and hands each message to the command that it names. */

#include <sys/socket.h>

#include "base/control_socket.h"
#include "base/file.h"
#include "base/loop.h"
#include "service/service.h"

#define CLIENTS_MAX 16
#define PATIENCE_MS (15 * SECOND_MS)

static struct client {
	struct watch watch;
	struct timer deadline;
	client_id_t client_id; /* 0 until it has asked */
	const struct request *request;
	struct card *card;
	struct ucred peer;
} clients[CLIENTS_MAX];

static struct watch listener;

static void hang_up(void *data)
{
	struct client *client = data;

	watch_close(&client->watch);
	timer_stop(&client->deadline);
	client->client_id = 0;
	client->request = NULL;
	client->card = NULL;
}

static void answer(struct client *client, bool ok, const char *message, json_t *fields)
{
	AUTO_JSON json_t *reply = json_pack("{sb}", "ok", ok);

	json_put_text(reply, "message", message);
	if (client->card) {
		json_put_text(reply, "device", format_bdf(client->card->place.device).text);
		json_put_text(reply, "state", state_name(client->card->state));
		json_object_set_new(reply, "fenced", json_boolean(client->card->fenced));
	}
	if (fields)
		json_object_update(reply, fields);
	(void)control_send(client->watch.fd, reply);
	hang_up(client);
}

void control_answer(client_id_t client_id, bool ok, const char *message, json_t *fields)
{
	for (int i = 0; i < CLIENTS_MAX; i++)
		if (client_id && clients[i].client_id == client_id)
			answer(&clients[i], ok, message, fields);
}

struct caller control_caller(client_id_t client_id)
{
	const struct client *client = clients;

	while (client->client_id != client_id)
		client++;
	return caller_of(client->peer.pid, client->peer.uid);
}

void control_answer_all(const char *command, const struct card *card, bool ok, const char *message)
{
	for (struct client *client = clients; client < clients + CLIENTS_MAX; client++)
		if (client->client_id && client->card == card &&
		    str_equal(command, client->request->command))
			answer(client, ok, message, NULL);
}

static void time_out(void *data)
{
	struct client *client = data;

	answer(client, false, client->request->too_late ?: _("No result yet. The request stands."),
	       NULL);
}

static void take_request(void *data)
{
	static client_id_t last_id;
	struct client *client = data;
	AUTO_JSON json_t *message = NULL;

	if (client->client_id || control_receive(client->watch.fd, &message) < 0) {
		hang_up(client);
		return;
	}
	client->request = service_request(json_text(message, "command"));
	if (!client->request) {
		answer(client, false, _("This daemon does not know that command."), NULL);
		return;
	}
	if (client->request->names_card) {
		client->card = core_card(service_core(), bdf_parse(json_text(message, "device")));
		if (!client->card) {
			answer(client, false, _("The daemon watches no such card."), NULL);
			return;
		}
	}
	client->client_id = ++last_id;
	timer_start(&client->deadline, client->request->patience_ms ?: PATIENCE_MS, time_out,
		    client);
	client->request->serve(client->client_id, message, client->card);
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
	client->peer = peer;
	timer_start(&client->deadline, PATIENCE_MS, hang_up, client);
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

const struct part control_part = { .start = start, .stop = stop };
