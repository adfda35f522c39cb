// SPDX-License-Identifier: GPL-2.0-only
/* accelwardctl soak */
#include "accelwardctl/soak/soak.h"

#include <sys/file.h>

#include "accelwardctl/page_file.h"
#include "base/clock.h"
#include "base/control_socket.h"
#include "recorder/recorder.h"

#define EXIT_INCOMPLETE 3

static struct soak_options options;
static const char *html;
static bool yes, last;

static void take_server(const char *url)
{
	if (options.server_count < SERVERS_MAX)
		options.servers[options.server_count] = url;
	options.server_count++;
}

static int show(const struct soak *soak, bool json)
{
	static const int statuses[] = { EXIT_SUCCESS, EXIT_FAILURE, EXIT_INCOMPLETE };
	static struct soak_verdict verdict;
	AUTO_JSON json_t *report = NULL;
	int status = EXIT_SUCCESS;

	soak_judge(soak, &verdict);
	report = soak_json(soak, &verdict);
	if (json) {
		status = command_print_json(report);
	} else {
		soak_print_verdict(stdout, report);
		soak_print_details(stdout, report);
	}
	if (html)
		status = page_file_save(soak_page(soak, &verdict), html, json) ?: status;
	notes_clear(&verdict.notes);
	return status ?: statuses[verdict.result];
}

/* Has the daemon report a soak that is over, and keep an eye on one that runs. */
static int tell_daemon(void)
{
	AUTO_JSON json_t *request = json_pack("{ss}", "command", "soak");
	AUTO_JSON json_t *answer = NULL;
	int error = control_call_within(request, SOAK_SECONDS_MAX + 10, &answer);

	return error ?: field_is_true(answer, "ok") ? 0 : -EPROTO;
}

static int show_last(bool json)
{
	AUTO_SOAK_LOG struct soak_log log = { -1 };
	struct path path;
	int error;

	if (file_exists(PATH(SOAK_PATH)))
		(void)tell_daemon();
	if (!soak_log_newest(&path))
		return command_fail(_("no soak is on record"));
	error = soak_log_open(&log, path.text, true);
	if (error == -EWOULDBLOCK || error == -EROFS) {
		soak_log_close(&log);
		error = soak_log_open(&log, path.text, false);
	} else if (!error && !log.soak.over) {
		return command_fail(_("the last soak was cut short, and the daemon has yet to look "
				      "into how; start it with: %s"),
				    START_DAEMON);
	}
	if (error == -EACCES)
		return command_fail(_("only root may read a soak: sudo accelwardctl soak --last"));
	if (error)
		return command_fail(_("%s: %s"), path.text,
				    error == -EPROTO	? _("a later version of accelward wrote it")
				    : error == -EBADMSG ? _("it is damaged")
							: strerror(-error));
	return show(&log.soak, json);
}

static void warn(const struct plan *plan, const struct host_status *status)
{
	struct phrase cards = { "" };

	for (int i = 0; i < plan->card_count; i++)
		if (plan->cards[i].tested)
			phrase_add(&cards, "%s", format_bdf(plan->cards[i].device).text);
	paragraph_print(stderr, "", STYLE_PLAIN, _("This puts %s under heavy load for about %s."),
			cards.text, format_duration(plan->total_ms).text);
	for (int i = 0; i < plan->server_count; i++)
		paragraph_print(stderr, "  ", STYLE_PLAIN, "%s  %s", plan->servers[i].url,
				plan->servers[i].model);
	if (plan->computing.count > 0)
		paragraph_print(stderr, "  ", STYLE_PLAIN, "%s", plan->computing.words[0][0]);
	if (plan->spans_ms[PHASE_LINK] && plan->load != LOAD_TOOL)
		paragraph_print(stderr, "  ", STYLE_PLAIN, "%s", plan->copying.words[0][0]);
	paragraph_print(stderr, "", STYLE_WARNING,
			_("It may crash this host, or take a card or its server down. Move other "
			  "work away first."));
	paragraph_print(
		stderr, "", STYLE_PLAIN,
		_("It stops before a card reaches its temperature limit, and Ctrl-C stops it "
		  "at once. If the host goes down, read the verdict after it is back: sudo "
		  "accelwardctl soak --last"));
	for (int i = 0; i < plan->card_count; i++)
		if (!temperature_is_known(card_find(&status->cards, plan->cards[i].device)))
			paragraph_print(stderr, "", STYLE_WARNING,
					_("The temperature of %s is not known, so the soak cannot "
					  "stop for its heat. See accelwardctl doctor."),
					format_bdf(plan->cards[i].device).text);
}

static bool is_agreed(void)
{
	static const char *const words[] = { "y", "yes", "是", "ｙ" };
	char answer[32] = "";

	paint(stderr, STYLE_BOLD, "%s ", _("Start the soak? [y/N]"));
	if (!fgets(answer, sizeof(answer), stdin))
		(void)fputc('\n', stderr);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strcasecmp(str_trim(answer), words[i]) == 0)
			return true;
	return false;
}

static json_t *first_line(const struct plan *plan)
{
	json_t *cards = json_array(), *line = json_object();
	struct run_record host;
	char boot[20] = "";

	STR_ADD(boot, "%016llx", (unsigned long long)host_identify(&host));
	json_put_text(line, "time", format_rfc3339(clock_wall_ms()).text);
	json_put_number(line, "uptime_ms", clock_monotonic_ms());
	json_put_text(line, "boot", boot);
	json_put_text(line, "host", host.host);
	json_put_text(line, "load", load_kind_name(plan->load));
	json_put_number(line, "tokens", plan->tokens);
	json_object_set_new(line, "quick", json_boolean(plan->quick));
	for (int i = 0; i < plan->card_count; i++) {
		json_t *card = json_pack("{sssb}", "device", format_bdf(plan->cards[i].device).text,
					 "tested", plan->cards[i].tested);

		json_put_text(card, "serial", plan->cards[i].serial);
		json_array_append_new(cards, card);
	}
	json_object_set_new(line, "cards", cards);
	return line;
}

static int refuse_log(int error)
{
	if (error == -EEXIST)
		return command_fail(_("another soak is running; see accelwardctl soak --last"));
	return command_fail(_("no soak was started, since its log cannot be written in %s: %s"),
			    PATH(SOAK_FOLDER), strerror(-error));
}

static int carry_out(const struct plan *plan, bool json)
{
	AUTO_SOAK_LOG struct soak_log log;
	int error = soak_log_create(&log, first_line(plan));

	if (error)
		return refuse_log(error);
	(void)tell_daemon();
	error = soak_run(plan, &log);
	if (error)
		command_fail(_("warning: the soak's log is not whole: %s"), strerror(-error));
	(void)flock(log.fd, LOCK_UN);
	(void)tell_daemon();
	(void)fputc('\n', stderr);
	return show(&log.soak, json);
}

static int check_daemon(void)
{
	int error = tell_daemon();

	if (error == -EACCES || error == -EPERM)
		return command_fail(_("only root may run a soak: sudo accelwardctl soak"));
	if (error)
		return command_fail(_("the daemon did not answer: %s"), strerror(-error));
	return file_exists(PATH(SOAK_PATH)) ? refuse_log(-EEXIST) : EXIT_SUCCESS;
}

static int run(char **operands, bool json)
{
	AUTO_STATUS struct host_status status = view_status();
	static struct plan plan;
	int result = EXIT_ERROR;

	if (html && page_file_check(html) != EXIT_SUCCESS)
		return EXIT_ERROR;
	if (last && (operands[0] || options.server_count || options.load || options.quick))
		return command_fail(_("--last shows the last soak, and takes no card or load"));
	if (last)
		return show_last(json);
	if (plan_make(&options, operands, &status, &plan) && check_daemon() == EXIT_SUCCESS) {
		warn(&plan, &status);
		result = yes || is_agreed()
				 ? carry_out(&plan, json)
				 : command_fail(_("no soak was started; --yes starts one without "
						  "the question"));
	}
	plan_free(&plan);
	return result;
}

const struct command soak_command = {
	.name = "soak",
	.arguments = "[--server URL | --load COMMAND] [OPTION...] [CARD...]",
	.summary = _("Load the cards, and find out what makes this host fail"),
	.help = _("Runs phases that tell device memory, heat, power, the PCIe link and software\n"
		  "apart. It may crash the host, and asks first. After a crash, the next boot\n"
		  "finishes the verdict. With no load given, it runs the vendor's tool. With no\n"
		  "CARD, it tests all. Needs root and the daemon.\n"
		  "Exits 0 for a pass, 1 for a failure, and 3 if the test is incomplete.\n\n"
		  "Options:\n"
		  "  --server URL     your server, OpenAI-compatible or MindIE; may be repeated\n"
		  "  --model NAME     which of its models to ask\n"
		  "  --key-file FILE  holds its API key\n"
		  "  --tokens N       the length of the long answers (3200)\n"
		  "  --load COMMAND   a program to run as the load, with no shell\n"
		  "  --time DURATION  how long the whole test takes (30min)\n"
		  "  --quick          a test of about a minute, as after a reset\n"
		  "  -y, --yes        do not ask\n"
		  "  --last           show the last soak, and run none\n"
		  "  --html FILE      also save the verdict as a page with charts\n"
		  "  --json           print JSON\n\n"
		  "Examples:\n") "  sudo accelwardctl soak --server http://127.0.0.1:8000\n"
				 "  sudo accelwardctl soak --quick npu6\n"
				 "  sudo accelwardctl soak --last --html soak.html\n",
	.flags = { { "server", .take = take_server },
		   { "model", .value = &options.model },
		   { "key-file", .value = &options.key_file },
		   { "tokens", .value = &options.tokens },
		   { "load", .value = &options.load },
		   { "time", .value = &options.time },
		   { "quick", .set = &options.quick },
		   { "yes", 'y', .set = &yes },
		   { "last", .set = &last },
		   { "html", .value = &html } },
	.most_operands = CARDS_MAX,
	.run = run,
};
