// SPDX-License-Identifier: GPL-2.0-only
#include "engine.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device.h"

#define STEP_S (1.0 / 400)
#define SLOWER_PER_REQUEST 0.04
#define PROMPT_TOKENS_PER_STEP 16
#define FULL_BATCH 8
#define ONE_REQUEST_EFFORT 50
#define PROMPT_EFFORT 60
#define NATURAL_LENGTH 180 /* where the model ends an answer by itself */
#define LOADING_US 700000
#define BUSY_WAIT_MS 20
#define IDLE_WAIT_MS 1000
/* A guest that was not scheduled for a while does not catch up in one leap. */
#define LEAP_MAX_S 0.25

/* Shares of a card's memory. What long sequences take is cached, and never given back. */
#define RESERVED 0.86
#define FOR_THE_LONGEST 0.04
#define GROWTH_TOKENS 64

struct totals totals;
/* Each belongs to the connection of the same index. */
static struct request requests[CONNECTIONS_MAX];
static struct {
	int max_model_len, tokens_with_room;
	bool mindie, hung, dead;
	double done_until;
} engine;

/* Like a real vocabulary: a short word is one token, and so is a digit, a sign or an ideograph. */
int count_tokens(const char *text)
{
	int count = 0, letters = 0;

	for (const unsigned char *at = (const unsigned char *)text; at && *at; at++) {
		letters = isalpha(*at) ? letters + 1 : 0;
		if (letters)
			count += letters % 10 == 1;
		else
			count += *at != ' ' && (*at & 0xc0) != 0x80;
	}
	return count;
}

/* Begins the report of an exception, and returns what each of its lines starts with. */
static const char *die(void)
{
	static char prefix[96];
	time_t seconds = time(NULL);
	char date[32];

	engine.dead = true;
	if (!engine.mindie) {
		strftime(date, sizeof(date), "%m-%d %H:%M:%S", gmtime(&seconds));
		snprintf(prefix, sizeof(prefix), "(EngineCore_DP0 pid=%d) ERROR %s [core.py:710] ",
			 getpid(), date);
		printf("%sEngineCore encountered a fatal error.\n", prefix);
	}
	printf("%sTraceback (most recent call last):\n", prefix);
	return prefix;
}

static void make_room(int tokens)
{
	double share;

	if (tokens <= engine.tokens_with_room || engine.dead)
		return;
	engine.tokens_with_room = tokens + GROWTH_TOKENS;
	if (host->flaw == FLAW_MEMORY)
		share = RESERVED + (1 - RESERVED) * engine.tokens_with_room / host->flaw_tokens;
	else
		share = RESERVED + FOR_THE_LONGEST * engine.tokens_with_room / engine.max_model_len;
	if (!device_hold(share))
		device_print_out_of_memory(die(), share);
}

void engine_start(int max_model_len, bool mindie)
{
	engine.max_model_len = max_model_len;
	engine.mindie = mindie;
	device_open();
	usleep(LOADING_US);
	make_room(1);
	if (engine.dead)
		exit(1);
}

static void forget(struct request *request)
{
	free(request->prompt);
	free(request->text.data);
	*request = (struct request){ 0 };
}

void engine_add(const struct request *request)
{
	static unsigned int ids;
	struct request *own = &requests[request->connection - connections];

	forget(own);
	*own = *request;
	own->id = ++ids;
}

static void make_token(struct request *request)
{
	static const char *const words[] = { " the", " river", " runs",	 " past",
					     " old", " stone", " mills", "," };
	const char *word = words[request->made++ % (sizeof(words) / sizeof(words[0]))];

	totals.generation_tokens++;
	buffer_add(&request->text, word, strlen(word));
	request->cut_short = request->made >= request->max_tokens;
	request->done =
		request->cut_short || (!request->ignore_eos && request->made >= NATURAL_LENGTH &&
				       request->made >= request->min_tokens);
	if (request->stream)
		request->wording->token(request, word);
	if (request->done) {
		request->wording->end(request);
		forget(request);
	}
}

/* The step that reads the end of a prompt also makes the first token. */
static int read_prompt(struct request *request)
{
	int count = request->prompt_tokens - request->read;

	count = count < PROMPT_TOKENS_PER_STEP ? count : PROMPT_TOKENS_PER_STEP;
	request->read += count;
	make_room(request->read);
	if (request->read == request->prompt_tokens && !engine.dead) {
		totals.prompt_tokens += request->prompt_tokens;
		make_token(request);
	}
	return count;
}

static int decode(struct request *request)
{
	int length = request->prompt_tokens + request->made;

	make_room(length);
	if (length == host->flaw_tokens && host->flaw == FLAW_HANG)
		engine.hung = true;
	if (length == host->flaw_tokens && host->flaw == FLAW_CRASH)
		printf("%sIndexError: list index out of range\n", die());
	if (engine.hung || engine.dead)
		return 0;
	make_token(request);
	return 1;
}

/* Counts the requests, and returns the oldest whose prompt is still to be read. */
static struct request *schedule(int *ret_batch)
{
	struct request *next = NULL;

	*ret_batch = totals.running = totals.waiting = 0;
	for (struct request *each = requests; each < requests + CONNECTIONS_MAX; each++) {
		if (each->connection && !each->connection->answering)
			forget(each);
		if (!each->connection)
			continue;
		++*(each->read ? &totals.running : &totals.waiting);
		if (each->made)
			++*ret_batch;
		else if (!next || each->id < next->id)
			next = each;
	}
	return next;
}

static int step(struct request *reading)
{
	int tokens = 0;

	for (struct request *each = requests; each < requests + CONNECTIONS_MAX; each++)
		if (each->made && !engine.hung && !engine.dead)
			tokens += decode(each);
	return tokens + (reading && !engine.hung && !engine.dead ? read_prompt(reading) : 0);
}

/* Each doubling of the batch adds as much. */
static int effort_of(int batch, const struct request *reading)
{
	double share = batch ? fmin(log2(batch) / log2(FULL_BATCH), 1) : 0;
	int effort = batch ? ONE_REQUEST_EFFORT + (int)((100 - ONE_REQUEST_EFFORT) * share) : 0;
	bool long_prompt = reading && reading->prompt_tokens > 8 * PROMPT_TOKENS_PER_STEP;

	return (int)fmax(effort, long_prompt ? PROMPT_EFFORT : reading ? ONE_REQUEST_EFFORT : 0);
}

static void fail_all(void)
{
	for (struct request *each = requests; each < requests + CONNECTIONS_MAX; each++) {
		if (each->connection)
			each->wording->failure(each);
		forget(each);
	}
}

int engine_run(void)
{
	static bool was_working;
	double time = now(), speed = device_speed();
	int batch, tokens = 0;
	struct request *reading;

	engine.done_until = was_working ? fmax(engine.done_until, time - LEAP_MAX_S) : time;
	for (;;) {
		reading = schedule(&batch);
		was_working = (batch || reading) && speed > 0 && !engine.hung && !engine.dead;
		if (!was_working || engine.done_until > time)
			break;
		tokens += step(reading);
		engine.done_until += STEP_S * (1 + SLOWER_PER_REQUEST * fmax(batch - 1, 0)) / speed;
	}
	if (engine.dead) {
		fail_all();
		device_work(0, 0, tokens);
		return -1;
	}
	device_work(was_working ? effort_of(batch, reading) : 0, totals.running + totals.waiting,
		    tokens);
	return was_working ? BUSY_WAIT_MS : IDLE_WAIT_MS;
}
