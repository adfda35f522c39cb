// SPDX-License-Identifier: GPL-2.0-only
/* Has each server visited in turn, and tells the core and the status of one that is stuck. */
#include "base/helper.h"
#include "server_probe/private.h"
#include "service/service.h"

/* For all of a visit but the wait for its token: several requests, of 10 s at most. */
#define VISIT_SLACK_MS (2 * MINUTE_MS)
#define SLOW_MS (15 * SECOND_MS)
#define LOADED_PERCENT 5
#define ANCESTORS_MAX 8
/* An address of the host may come up after the daemon. */
#define GAP_ALERT_MS MINUTE_MS

static struct probed_server {
	struct server_target target;
	struct helper helper;
	struct server_history history;
	struct visit_report report; /* the last one */
	bool visited;
	bool awaited; /* the visit that is under way is of this target */
	bool excused;
	int64_t asked_ms, due_ms;
} * servers[PROBED_SERVERS_MAX];

static struct strbuf signature_of(int index)
{
	struct strbuf signature = { "" };

	STR_ADD(signature.text, "server-probe-%d", index + 1);
	return signature;
}

static bool is_in_use(int index)
{
	return servers[index] && servers[index]->target.url[0];
}

/* Of the listener's job, or descended from it through other holders. */
static bool belongs_to(const struct probed_server *server, const struct process *process)
{
	const struct visit_report *report = &server->report;

	if (!report->pid || process->exited)
		return false;
	for (int i = 0; process && i < ANCESTORS_MAX; i++) {
		if (process->pid == report->pid || process->identity.parent == report->pid ||
		    (process->identity.known && identity_same_job(process->pid, &process->identity,
								  report->pid, &report->identity)))
			return true;
		process = core_process(service_core(), process->identity.parent);
	}
	return false;
}

/* Gives each of its cards a holder, by the card's index. Returns how many cards that is. */
static int find_cards(const struct probed_server *server, pid_t ret[CARDS_MAX])
{
	const struct core *core = service_core();
	int count = 0;

	memset(ret, 0, CARDS_MAX * sizeof(*ret));
	for (const struct process *process = core->processes; process; process = process->next) {
		for (int i = belongs_to(server, process) ? process->holding_count : 0; i-- > 0;) {
			const struct card *card = core_card(core, process->holdings[i].device);

			if (!card || process->holdings[i].peak == 0 ||
			    ret[core_card_index(core, card)])
				continue;
			ret[core_card_index(core, card)] = process->pid;
			count++;
		}
	}
	return count;
}

/* A card that is unwell and gives no reading is not taken to be at work. */
static bool may_be_loaded(const struct core *core, const struct card *card)
{
	struct reading load = card_reading(card, METRIC_UTILISATION);

	if (load.known && core->now_ms - load.time_ms <= 2 * QUIET_SAMPLES * core->config.sample_ms)
		return load.value >= LOADED_PERCENT;
	return card->state == AW_STATE_OK;
}

/* Where its cards are not known, any of the host's may be one. */
static void follow_cards(struct probed_server *server)
{
	const struct core *core = service_core();
	pid_t holders[CARDS_MAX];
	bool known = find_cards(server, holders) > 0;

	if (core->card_count == 0)
		server->history.loaded_ms = core->now_ms;
	for (int i = 0; i < core->card_count; i++)
		if ((!known || holders[i]) && may_be_loaded(core, core->cards[i]))
			server->history.loaded_ms = core->now_ms;
	server->excused = core->maintenance;
	for (const struct process *process = core->processes; process; process = process->next)
		if (process->paused && (!known || belongs_to(server, process)))
			server->excused = true;
	if (server->excused)
		server->history.excused_ms = core->now_ms;
}

static struct event event_of(int index)
{
	struct event event = event_new(EVENT_DEVICE_HANG);

	/* Whoever has the port decides what we see, so it counts as a job's own word. */
	event.origin = ORIGIN_JOB;
	event_sign(&event, signature_of(index).text);
	return event;
}

static void add_findings(const struct probed_server *server, bool has_cards, bool loaded,
			 struct notes *notes)
{
	notes_add(notes, NOTE_EVIDENCE, "%s",
		  server->history.has_counters ? _("Its token counters have not risen either.")
					       : _("Its token counters cannot be read."));
	if (has_cards) {
		notes_add(notes, NOTE_EVIDENCE, "%s",
			  loaded ? _("Its cards are busy, or their load is not known.")
				 : _("None of its cards is seen to work."));
		return;
	}
	notes_add(
		notes, NOTE_EVIDENCE,
		_("Which cards it uses is unknown, so the card and the server are both possible."));
	notes_add(notes, NOTE_ADVICE,
		  _("Read the server's log, and see whether accelwardctl status shows a fault of a "
		    "card. If it shows none, restart the server."));
}

/* An event names one holder, and through it that holder's cards. */
static void tell_stuck(int index)
{
	const struct core *core = service_core();
	const struct probed_server *server = servers[index];
	bool loaded = core->now_ms - server->history.loaded_ms < core->config.server_timeout_ms;
	struct event event = event_of(index);
	struct notes notes = { 0 };
	pid_t holders[CARDS_MAX];
	bool has_cards = find_cards(server, holders) > 0;

	STR_ADD(event.meaning,
		server->report.outcome == VISIT_ERROR
			? _("the server at %.120s has failed each request for a token for %s")
			: _("the server at %.120s has given no token for %s"),
		server->target.url, format_duration(core->now_ms - server->history.since_ms).text);
	if (server->report.outcome == VISIT_ERROR)
		message_word(event.text, sizeof(event.text), server->report.why, LANGUAGE_EN);
	/* A task that hangs on a card can keep it busy. */
	event.points_at = has_cards && !loaded ? BLAME_JOB : BLAME_UNKNOWN;
	(void)event_sanitise(&event);
	add_findings(server, has_cards, loaded, &notes);
	event.notes = &notes;
	if (!has_cards)
		service_event(&event);
	for (int i = 0; i < core->card_count; i++) {
		event.pid = holders[i];
		for (int j = i; j < core->card_count; j++)
			holders[j] = holders[j] == event.pid ? 0 : holders[j];
		if (event.pid)
			service_event(&event);
	}
	notes_clear(&notes);
}

static void tell_all_clear(int index)
{
	struct event event = event_of(index);

	event.effect = EFFECT_ALL_CLEAR;
	if (core_server_incident(service_core(), event.signature))
		service_event(&event);
}

static void take_report(int index, const struct visit_report *report)
{
	const struct core *core = service_core();
	struct probed_server *server = servers[index];
	enum server_state before = server->history.state;

	server->awaited = false;
	server->visited = true;
	server->report = *report;
	server->due_ms = core->now_ms + core->config.server_interval_ms;
	follow_cards(server);
	server_judge(&server->history, report, &core->config, server->asked_ms, core->now_ms);
	if (server->history.state != before)
		service_status_changed();
	if (server->history.state != SERVER_STATE_STUCK && before == SERVER_STATE_STUCK)
		tell_all_clear(index);
	/* Its incident may have been closed with a card's, while it hangs on. */
	else if (server->history.state == SERVER_STATE_STUCK && server->history.failing &&
		 !server->excused &&
		 (before != SERVER_STATE_STUCK ||
		  !core_server_incident(core, signature_of(index).text)))
		tell_stuck(index);
}

static int serve(const void *request, UNUSED size_t size)
{
	struct visit_report report;

	server_visit(request, &report);
	helper_send(&report, sizeof(report));
	return 0;
}

static int index_of(struct probed_server **place)
{
	return (int)(place - servers);
}

static void on_report(void *place, const void *message, size_t size)
{
	if (size == sizeof(struct visit_report) && servers[index_of(place)]->awaited)
		take_report(index_of(place), message);
}

static void on_done(void *place, int result)
{
	struct probed_server *server = servers[index_of(place)];

	if (server->awaited) {
		struct visit_report report = { VISIT_IMPOSSIBLE, COUNT_UNKNOWN };

		STR_ADD(report.why, _("the process that asks it did not finish (%s)"),
			strerror(-result));
		take_report(index_of(place), &report);
	}
	/* A new process tries libcurl again. */
	if (!server->target.url[0] || server->report.outcome == VISIT_IMPOSSIBLE)
		helper_renew(&server->helper);
}

static void start_visit(struct probed_server *server)
{
	const struct core *core = service_core();
	struct visit visit = { server->target, core->config.server_timeout_ms, server->report.count,
			       server->report.pid };

	for (const struct process *process = core->processes;
	     process && visit.holder_count < VISIT_HOLDERS_MAX; process = process->next)
		if (!process->exited)
			visit.holders[visit.holder_count++] = process->pid;
	server->asked_ms = core->now_ms;
	server->awaited = helper_call(&server->helper, &visit, sizeof(visit),
				      visit.patience_ms + VISIT_SLACK_MS) == 0;
}

static void tick(void)
{
	for (int i = 0; i < PROBED_SERVERS_MAX; i++) {
		if (!is_in_use(i))
			continue;
		follow_cards(servers[i]);
		if (!servers[i]->excused && service_core()->now_ms >= servers[i]->due_ms &&
		    helper_is_idle(&servers[i]->helper))
			start_visit(servers[i]);
	}
}

static void set_target(int index, const struct server_target *target)
{
	struct probed_server *server = servers[index];

	if (!str_equal(server->target.url, target->url) ||
	    !str_equal(server->target.model, target->model)) {
		if (server->target.url[0])
			tell_all_clear(index);
		server->history = (struct server_history){ .loaded_ms = service_core()->now_ms };
		server->visited = false;
		server->report = (struct visit_report){ 0 };
	}
	server->target = *target;
	server->report.count = COUNT_UNKNOWN;
	server->awaited = false;
	server->due_ms = 0;
	if (helper_is_idle(&server->helper))
		helper_renew(&server->helper);
	service_status_changed();
}

/* A helper must stay where it is, so a server that is taken out keeps its memory. */
static void reload(void)
{
	struct server_target target;

	for (int i = 0; i < PROBED_SERVERS_MAX; i++) {
		if (server_target_of(&service_core()->config, i, &target) && !servers[i] &&
		    (servers[i] = calloc(1, sizeof(*servers[i]))))
			servers[i]->helper = (struct helper){ "server-probe", serve, on_report,
							      on_done, &servers[i] };
		if (servers[i] && memcmp(&servers[i]->target, &target, sizeof(target)) != 0)
			set_target(i, &target);
	}
}

/* A hang that an earlier daemon has alerted stands, until the server is seen to work or to stop. */
static void ready(void)
{
	reload();
	for (int i = 0; i < PROBED_SERVERS_MAX; i++)
		if (!is_in_use(i))
			tell_all_clear(i);
		else if (core_server_incident(service_core(), signature_of(i).text))
			servers[i]->history.state = SERVER_STATE_STUCK;
}

static enum server_state shown_state(const struct probed_server *server)
{
	enum server_state state = server->history.state;
	bool slow = server->awaited && service_core()->now_ms - server->asked_ms >= SLOW_MS;

	if (server->excused && state != SERVER_STATE_STUCK)
		return SERVER_STATE_PAUSED;
	return slow && (state == SERVER_STATE_WORKING || state == SERVER_STATE_STOPPED)
		       ? SERVER_STATE_WAITING
		       : state;
}

/* The words of an error that a request for a token met are not among these: only root sees them. */
static const char *reason_of(const struct probed_server *server)
{
	enum server_state state = shown_state(server);

	if (state == SERVER_STATE_PAUSED)
		return !server->excused		     ? _("someone has paused its process")
		       : service_core()->maintenance ? _("maintenance is on")
						     : _("it is paused to let a card cool");
	if (!server->visited)
		return _("it has not answered yet");
	if (state == SERVER_STATE_STOPPED)
		return _("nothing listens at its address");
	if (state == SERVER_STATE_UNKNOWN && server->history.failing)
		return _("it gives no token, and without its counters a full queue looks the same "
			 "as a hang. Turn its metrics on, and give their URL as metrics");
	if (server->history.failing || state == SERVER_STATE_WAITING)
		return _("it has given no token");
	return state == SERVER_STATE_WORKING ? "" : server->report.why;
}

static json_t *status_of(int index)
{
	const struct core *core = service_core();
	const struct probed_server *server = servers[index];
	json_t *object = json_object(), *cards;
	uint64_t incident = core_server_incident(core, signature_of(index).text);
	pid_t holders[CARDS_MAX];

	json_put_text(object, "url", server->target.url);
	json_put_text(object, "model", server->target.model);
	json_put_text(object, "state", server_state_name(shown_state(server)));
	json_put_text(object, "reason", reason_of(server));
	json_object_set_new(object, "counters", json_boolean(server->history.has_counters));
	if (server->report.pid)
		json_put_number(object, "pid", server->report.pid);
	if (incident && server->history.state == SERVER_STATE_STUCK)
		json_put_number(object, "incident", (int64_t)incident);
	if (find_cards(server, holders) == 0)
		return object;
	json_object_set_new(object, "cards", cards = json_array());
	for (int i = 0; i < core->card_count; i++)
		if (holders[i])
			json_array_append_new(
				cards, json_string(format_bdf(core->cards[i]->place.device).text));
	return object;
}

static void add_status(json_t *status)
{
	AUTO_JSON json_t *list = json_array();

	for (int i = 0; i < PROBED_SERVERS_MAX; i++)
		if (is_in_use(i))
			json_array_append_new(list, status_of(i));
	if (json_array_size(list) > 0)
		json_object_set(status, "servers", list);
}

static void report_gaps(void)
{
	for (int i = 0; i < PROBED_SERVERS_MAX; i++) {
		if (!is_in_use(i) || servers[i]->history.state != SERVER_STATE_UNKNOWN)
			continue;
		struct gap gap = { GAP_SERVER, .device = BDF_NONE, .alert_after_ms = GAP_ALERT_MS,
				   .pending = !servers[i]->visited || servers[i]->excused };

		STR_ADD(gap.name, "%d", i + 1);
		STR_ADD(gap.what, _("a hang of the server at %.100s would not be seen"),
			servers[i]->target.url);
		STR_ADD(gap.detail, _("Reason: %s."), reason_of(servers[i]));
		STR_SET(gap.advice, _("Its settings are under [server_probe]."));
		gap_report(&gap);
	}
}

const struct part server_probe_part = {
	.ready = ready, .reload = reload, .tick = tick, .status = add_status, .gaps = report_gaps
};
