// SPDX-License-Identifier: GPL-2.0-only
#include "accelwardctl/soak/soak.h"

#include "vendor/tool.h"
#include "vendor/traits.h"

#define TOKENS_DEFAULT 3200
#define TOKENS_LEAST 32
#define TOKENS_MOST 1000000
#define PHASE_LEAST_MS (5 * SECOND_MS)

static bool refuse(const char *message)
{
	command_fail("%s", message);
	return false;
}

static bool is_usable(const struct card_status *card)
{
	/* A card in maintenance is read only for the test after its reset. */
	bool is_read = !card->in_maintenance || field_is(json_object_get(card->json, "recovery"),
							 "step", step_name(STEP_TEST));

	return is_read && card->state <= AW_STATE_DEGRADED && !card->fenced &&
	       !card->has_lost_chip && card->has_driver && !field_is_true(card->json, "assigned");
}

/* A server can load a card that was not named, so every card is watched. */
static bool pick_cards(char **names, const struct host_status *status, struct plan *plan)
{
	for (size_t i = 0; i < status->cards.count && plan->card_count < CARDS_MAX; i++) {
		const struct card_status *card = &status->cards.at[i];
		struct soak_card *listed = &plan->cards[plan->card_count];

		if (!is_usable(card))
			continue;
		*listed = (struct soak_card){ card->device, !names[0] };
		STR_SET(listed->serial,
			json_text(json_object_get(card->json, "versions"), "serial"));
		plan->card_count++;
	}
	for (; *names; names++) {
		const struct card_status *card = card_pick_to_act(&status->cards, "soak", *names);

		if (!card)
			return false;
		if (!is_usable(card))
			return refuse(
				phrase_of(_("%s is not in service, so it can take no load; see "
					    "accelwardctl status, and reset or clear it first"),
					  format_bdf(card->device).text)
					.text);
		for (int i = 0; i < plan->card_count; i++)
			plan->cards[i].tested |= plan->cards[i].device == card->device;
	}
	return plan->card_count > 0 ||
	       refuse(_("no card is in service, so there is nothing to soak; see accelwardctl "
			"status"));
}

static bool is_tested(const struct plan *plan, bdf_t device)
{
	for (int i = 0; i < plan->card_count; i++)
		if (plan->cards[i].device == device)
			return plan->cards[i].tested;
	return false;
}

static void add_program(struct programs *programs, const char *const *words, size_t count)
{
	char **copy = programs->count < PROGRAMS_MAX ? calloc(count + 1, sizeof(*copy)) : NULL;

	for (size_t i = 0; copy && i < count; i++)
		copy[i] = strdup(words[i]);
	if (copy)
		programs->words[programs->count++] = copy;
}

static void add_tool(struct programs *programs, const struct load_tool *tool, const char *path,
		     enum tool_load load, int chip)
{
	const char *words[TOOL_WORDS_MAX + 3] = { path };
	char number[16] = "";
	size_t count = 1;

	for (const char *const *word = tool->arguments[load]; *word; word++)
		words[count++] = *word;
	STR_ADD(number, "%d", chip);
	words[count] = tool->chip_option;
	words[count + 1] = number;
	add_program(programs, words, count + (tool->chip_option ? 2 : 0));
}

static bool is_of(const struct card_status *card, enum aw_vendor vendor)
{
	return field_is(card->json, "vendor", vendor_traits(vendor)->name);
}

/* Its place in the order of the physical ids, which need not be that of the addresses; or -1. */
static int chip_number(const struct host_status *status, enum aw_vendor vendor, const json_t *chip)
{
	int number = 0;

	for (const struct card_status *card = status->cards.at;
	     card < status->cards.at + status->cards.count; card++) {
		const json_t *chips =
			is_of(card, vendor) ? json_object_get(card->json, "chips") : NULL;

		for (size_t i = 0; i < json_array_size(chips); i++) {
			const json_t *other = json_array_get(chips, i);

			if (!json_object_get(other, "physical_id"))
				return -1;
			number += field_integer(other, "physical_id") <
				  field_integer(chip, "physical_id");
		}
	}
	return number;
}

/* A card that is out of service may be missing from the tool's count, and then no number is sure.
 */
static bool plan_tool(const struct host_status *status, enum aw_vendor vendor, enum tool_load load,
		      struct programs *programs, struct plan *plan)
{
	const struct load_tool *tool = load_tool_of(vendor);
	size_t cards = 0, usable = 0, tested = 0;
	char *why = plan->why_skipped[PHASE_LINK];
	struct path path;
	bool picks_chips = tool->chip_option && chip_number(status, vendor, NULL) >= 0;
	int error, chip = 0;

	for (const struct card_status *card = status->cards.at;
	     card < status->cards.at + status->cards.count; card++) {
		cards += is_of(card, vendor);
		usable += is_of(card, vendor) && is_usable(card);
		tested += is_of(card, vendor) && is_tested(plan, card->device);
	}
	if (tested == 0)
		return true;
	error = tool_search(tool->name, tool->places, &path);
	if (error || usable < cards || (!picks_chips && tested < cards)) {
		(void)message_format(why, sizeof(plan->why_skipped[0]),
				     error == -ENOENT ? _("%s is not installed")
				     : error	      ? _("others than root can change %s")
						      : _("%s cannot be kept off the other cards"),
				     tool->name);
		return false;
	}
	if (!tool->chip_option)
		add_tool(programs, tool, path.text, load, 0);
	for (const struct card_status *card = status->cards.at;
	     tool->chip_option && card < status->cards.at + status->cards.count; card++)
		for (size_t i = 0; is_of(card, vendor) &&
				   i < json_array_size(json_object_get(card->json, "chips"));
		     i++, chip++)
			if (is_tested(plan, card->device))
				add_tool(programs, tool, path.text, load,
					 picks_chips
						 ? chip_number(status, vendor,
							       json_array_get(
								       json_object_get(card->json,
										       "chips"),
								       i))
						 : chip);
	return true;
}

static bool plan_tools(const struct host_status *status, enum tool_load load,
		       struct programs *programs, struct plan *plan)
{
	return plan_tool(status, AW_VENDOR_ASCEND, load, programs, plan) &&
	       plan_tool(status, AW_VENDOR_HYGON, load, programs, plan) && programs->count > 0;
}

static bool plan_command(const char *command, struct plan *plan)
{
	char why[512];
	wordexp_t words;

	if (!command_split(command, &words, why, sizeof(why)))
		return refuse(phrase_of(_("%s: %s"), "--load", why).text);
	add_program(&plan->computing, (const char *const *)words.we_wordv, words.we_wordc);
	wordfree(&words);
	return true;
}

static bool plan_servers(const struct soak_options *options, struct plan *plan)
{
	char why[1024] = "";
	const char *wrong;

	for (int i = 0; i < options->server_count; i++) {
		struct server *server = &plan->servers[plan->server_count++];

		if (strlen(options->servers[i]) >= sizeof(server->url) ||
		    strlen(options->model ?: "") >= sizeof(server->model))
			return refuse(
				_("a server's address and a model's name can have at most 255 "
				  "bytes"));
		STR_SET(server->url, options->servers[i]);
		STR_SET(server->model, options->model ?: "");
		wrong = options->key_file ? server_key_read(options->key_file, server) : NULL;
		if (wrong)
			return refuse(phrase_of(_("%s: %s"), options->servers[i], wrong).text);
		if (!server_open(server, why, sizeof(why)))
			return refuse(why);
	}
	return true;
}

static bool plan_load(const struct soak_options *options, const struct host_status *status,
		      struct plan *plan)
{
	plan->load = options->server_count ? LOAD_SERVER : options->load ? LOAD_COMMAND : LOAD_TOOL;
	if (plan->load == LOAD_SERVER)
		return plan_servers(options, plan);
	if (plan->load == LOAD_COMMAND)
		return plan_command(options->load, plan);
	return plan_tools(status, TOOL_COMPUTES, &plan->computing, plan) ||
	       refuse(phrase_of(_("there is no load, since %s; name your server with --server URL, "
				  "or a program with --load COMMAND"),
				plan->why_skipped[PHASE_LINK])
			      .text);
}

static void share_time(struct plan *plan)
{
	int shares[PHASE_COUNT] = { 4, 8, 6, 36, 16, 30 }, all = 0;

	for (enum phase phase = 0; phase < PHASE_COUNT; phase++) {
		if ((phase == PHASE_MEMORY || phase == PHASE_LENGTH) &&
		    (plan->quick || plan->load != LOAD_SERVER))
			STR_SET(plan->why_skipped[phase], plan->quick
								  ? _("a quick soak leaves it out")
								  : _("it needs --server"));
		shares[phase] *= !plan->why_skipped[phase][0];
		all += shares[phase];
	}
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		if (shares[phase])
			plan->spans_ms[phase] =
				MAX(plan->total_ms * shares[phase] / all, PHASE_LEAST_MS);
}

static bool read_options(const struct soak_options *options, struct plan *plan)
{
	uint64_t tokens = TOKENS_DEFAULT;
	char why[256] = "";

	if (options->server_count > SERVERS_MAX)
		return refuse(phrase_of(_("a soak takes at most %d servers"), SERVERS_MAX).text);
	if (options->server_count && options->load)
		return refuse(_("give --server or --load, and not both"));
	if (!options->server_count && (options->model || options->key_file || options->tokens))
		return refuse(_("--model, --key-file and --tokens need --server"));
	if (options->tokens && (str_to_u64(options->tokens, 10, &tokens) < 0 ||
				tokens < TOKENS_LEAST || tokens > TOKENS_MOST))
		return refuse(phrase_of(_("--tokens takes a number from %d to %d"), TOKENS_LEAST,
					TOKENS_MOST)
				      .text);
	if (duration_read(options->time
				  ?: options->quick ? "1min"
						    : "30min",
			  "20s", "12h", &plan->total_ms, why, sizeof(why)) < 0)
		return refuse(phrase_of(_("%s: %s"), "--time", why).text);
	plan->tokens = (int)tokens;
	plan->quick = options->quick;
	return true;
}

bool plan_make(const struct soak_options *options, char **card_names,
	       const struct host_status *status, struct plan *ret)
{
	memset(ret, 0, sizeof(*ret));
	if (!read_options(options, ret))
		return false;
	if (!status->running)
		return refuse(phrase_of(_("a soak needs the daemon's readings, and %s; start it "
					  "with: %s"),
					status->problem.text, START_DAEMON)
				      .text);
	if (status->in_maintenance)
		return refuse(_("no card is read during maintenance, so a soak could not stop for "
				"heat; end it with: accelwardctl maintenance off"));
	if (!pick_cards(card_names, status, ret) || !plan_load(options, status, ret))
		return false;
	(void)plan_tools(status, TOOL_COPIES, &ret->copying, ret);
	share_time(ret);
	return true;
}

static void programs_free(struct programs *programs)
{
	for (int i = 0; i < programs->count; i++) {
		for (char **word = programs->words[i]; *word; word++)
			free(*word);
		free(programs->words[i]);
	}
}

void plan_free(struct plan *plan)
{
	programs_free(&plan->computing);
	programs_free(&plan->copying);
}
