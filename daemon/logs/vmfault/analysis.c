// SPDX-License-Identifier: GPL-2.0-only
#include "logs/vmfault/worker.h"

#include <inttypes.h>

#include "logs/vmfault/launch.h"

/* What the DTK compiler builds a kernel for, unless it is told more. */
#define DEFAULT_LAUNCH_BOUND 256
#define NULL_PAGE_BYTES ((uint64_t)(64 * KIB))
#define RAW_WORDS_MAX 16

/* Why the runtime aborts a queue. The kind is that of the event when no dump follows. */
static const struct status {
	const char *name;
	enum event_kind kind;
	const char *meaning;
} statuses[] = {
	{ "MEMORY_APERTURE_VIOLATION", EVENT_VM_FAULT,
	  "a kernel used an address beyond the largest legal one" },
	{ "MEMORY_FAULT", EVENT_VM_FAULT, "a kernel used an address that is not mapped" },
	{ "ILLEGAL_INSTRUCTION", EVENT_DEVICE_ERROR,
	  "a kernel ran an illegal instruction, as code built for another card does" },
	{ "OUT_OF_RESOURCES", EVENT_DEVICE_ERROR,
	  "a launch could not get its scratch memory or registers" },
	{ "EXCEPTION", EVENT_DEVICE_ERROR, "a kernel trapped, as it does on a failed assertion" },
	{ "", EVENT_DEVICE_ERROR, "the job's queue met an error" },
};

static const struct status *status_of(const struct fault *fault)
{
	const struct status *status = statuses;

	while (!strstr(fault->callback_status, status->name))
		status++;
	return status;
}

static void describe_first_lines(const struct fault *fault, struct notes *notes)
{
	static const char *const codes[] = {
		"", ", which probably means that the page is not present",
		", which probably means a write to a read-only page",
		", which probably means a write to a page that is not present"
	};

	if (*fault->assertion)
		notes_add(notes, NOTE_EVIDENCE, "A kernel stopped itself: %s", fault->assertion);
	if (*fault->callback_status)
		notes_add(notes, NOTE_EVIDENCE, "The runtime aborted a queue with %s: %s.",
			  fault->callback_status, status_of(fault)->meaning);
	if (!fault->event.has_address) {
		if (fault->has_dump)
			notes_add(notes, NOTE_EVIDENCE, "The dump gives no fault address.");
		return;
	}
	if (fault->error_code)
		notes_add(notes, NOTE_EVIDENCE,
			  "The card refused an access to the page at 0x%" PRIx64
			  " with error code %" PRIu64 "%s.",
			  fault->event.address, fault->error_code,
			  fault->error_code < ARRAY_SIZE(codes) ? codes[fault->error_code] : "");
	if (fault->event.address < NULL_PAGE_BYTES)
		notes_add(notes, NOTE_SUSPECTED,
			  "A null pointer: the fault address is at the very start of memory.");
}

static void describe_queue(const struct fault *fault, const struct launch *launch,
			   struct notes *notes)
{
	const struct queue *queue = fault->queue;
	const struct packet *packet = &queue->suspect;
	bool named_by_callback = queue->base && queue->base == fault->callback_queue;
	char text[256] = "";

	STR_ADD(text, "Queue 0x%" PRIx64 " had ", queue->address);
	if (queue->write_index > queue->read_index)
		STR_ADD(text, "%s ", format_count(queue->write_index - queue->read_index).text);
	STR_ADD(text, "unfinished commands");
	if (!*packet->symbol)
		notes_add(notes, NOTE_EVIDENCE, "%s, but the dump does not name the kernel.", text);
	else if (packet->has_index && queue->has_indexes && packet->index != queue->read_index)
		notes_add(notes, NOTE_SUSPECTED,
			  "%s. The dump shows no kernel at its read index, and the nearest is %s.",
			  text, launch->prototype.name);
	else
		notes_add(notes, NOTE_EVIDENCE, "%s, and was running %s.", text,
			  launch->prototype.name);
	if (*packet->symbol && fault->event.origin == ORIGIN_SAVED_LOG && packet->symbol_line)
		notes_add(notes, NOTE_EVIDENCE, "line %" PRIu64 ": kernel name: %.200s",
			  packet->symbol_line, packet->symbol);
	if (fault->other_busy_queues > 0 && !named_by_callback)
		notes_add(notes, NOTE_SUSPECTED,
			  "A kernel of another queue: %u more had work under way.",
			  fault->other_busy_queues);
	if (fault->shared_output)
		notes_add(
			notes, NOTE_EVIDENCE,
			"Several processes printed dumps at once with no prefix, so which pid and "
			"address go with this kernel is a guess.");
}

static struct strbuf format_shape(const uint64_t sizes[3])
{
	struct strbuf word = format_count(sizes[0]);

	if (sizes[1] > 1 || sizes[2] > 1)
		STR_ADD(word.text, " x %s", format_count(sizes[1]).text);
	if (sizes[2] > 1)
		STR_ADD(word.text, " x %s", format_count(sizes[2]).text);
	return word;
}

static void describe_shape(const struct launch *launch, struct notes *notes)
{
	const struct packet *packet = launch->packet;
	char text[512] = "";

	if (launch->blocks[0]) {
		STR_ADD(text, "The launch has %s workgroups of %s work-items",
			format_shape(launch->blocks).text, format_shape(packet->workgroup).text);
		if (packet->shared_bytes)
			STR_ADD(text, ", %s bytes of shared memory a workgroup",
				format_count(packet->shared_bytes).text);
		if (packet->scratch_bytes)
			STR_ADD(text, ", %s bytes of scratch a work-item",
				format_count(packet->scratch_bytes).text);
		notes_add(notes, NOTE_EVIDENCE, "%s.", text);
	}
	if (launch->known && launch_expand(launch, launch->known->work, text, sizeof(text)))
		notes_add(notes, NOTE_EVIDENCE, "Its work is %s.", text);
}

static struct strbuf format_value(const struct argument *argument)
{
	const struct type *type = argument->type;
	union {
		uint64_t bits;
		uint32_t low_bits;
		float single;
		double twice;
	} real = { argument->value };
	struct strbuf word = { "" };

	if (type->class == TYPE_SIGNED) {
		STR_ADD(word.text, "%" PRId64, (int64_t)argument->value);
	} else if (type->class == TYPE_UNSIGNED) {
		STR_ADD(word.text, "%" PRIu64, argument->value);
	} else if (type->class == TYPE_FLOAT && type->size == sizeof(float)) {
		real.low_bits = (uint32_t)argument->value;
		STR_ADD(word.text, "%g", (double)real.single);
	} else if (type->class == TYPE_FLOAT && type->size == sizeof(double)) {
		STR_ADD(word.text, "%g", real.twice);
	} else {
		STR_ADD(word.text, "0x%" PRIx64, argument->value);
	}
	return word;
}

static void list_raw_words(const struct launch *launch, struct notes *notes)
{
	size_t kept = MIN(launch->packet->bytes_seen, ARGUMENT_BYTES_MAX);
	size_t first = launch->laid_out / 8 * 8, at = first;
	char text[512] = "";
	uint64_t word;

	if (launch->laid_out >= kept)
		return;
	for (; at < kept && at < first + 8 * (size_t)RAW_WORDS_MAX &&
	       launch_bytes(launch, at, MIN(8, kept - at), &word);
	     at += 8)
		STR_ADD(text, " 0x%" PRIx64, word);
	if (*text)
		notes_add(notes, NOTE_EVIDENCE,
			  "Argument bytes from offset %zu, as 8-byte words (%s):%s%s", first,
			  launch->size_differs	      ? "their size is not the signature's"
			  : launch->prototype.mangled ? "the name does not give their layout"
						      : "the name holds no types",
			  text, at < launch->packet->bytes_seen ? " ..." : "");
}

static void list_arguments(const struct launch *launch, struct notes *notes)
{
	const struct packet *packet = launch->packet;
	char text[900] = "";

	for (size_t i = 0; i < launch->count; i++) {
		const struct argument *argument = &launch->arguments[i];

		if (!argument->has_value)
			break;
		STR_ADD(text, "%s", i > 0 ? ", " : "");
		if (launch->known)
			STR_ADD(text, "%s=%s", argument->name, format_value(argument).text);
		else
			STR_ADD(text, "%zu: %s %s", i + 1, argument->type->text,
				format_value(argument).text);
	}
	if (*text)
		notes_add(notes, NOTE_EVIDENCE, "Arguments: %s.", text);
	list_raw_words(launch, notes);
	if (launch->bytes_wrong)
		notes_add(notes, NOTE_EVIDENCE,
			  "The argument bytes are incomplete or disagree with the dump's list of "
			  "pointers, and were not used.");
	else if (packet->mixed)
		notes_add(
			notes, NOTE_EVIDENCE,
			"Another process printed its argument bytes at the same time, so these may "
			"be mixed with them.");
	else if (packet->bytes_seen < packet->argument_size)
		notes_add(notes, NOTE_EVIDENCE,
			  "The dump is cut short after %" PRIu64 " of %" PRIu64 " argument bytes.",
			  packet->bytes_seen, packet->argument_size);
}

static void suspect_launch_bound(const struct fault *fault, bool explained, struct notes *notes)
{
	const uint64_t *sizes = fault->queue->suspect.workgroup;
	uint64_t items = sizes[0] * sizes[1] * sizes[2];

	if (fault->launch_bound) {
		notes_add(
			notes, NOTE_SUSPECTED,
			"A build error: the runtime warned that this kernel was launched with more "
			"work-items than the %" PRIu64 " that it was compiled for.",
			fault->launch_bound);
		notes_add(notes, NOTE_ADVICE,
			  "Rebuild the kernel with __launch_bounds__, or with hipcc "
			  "--gpu-max-threads-per-block=1024.");
	} else if (!explained && items > DEFAULT_LAUNCH_BOUND) {
		notes_add(notes, NOTE_SUSPECTED,
			  "Less likely: a launch of %s work-items of code that was compiled for "
			  "%d. The "
			  "runtime would have warned of \"launch bounds\" earlier in the output.",
			  format_count(items).text, DEFAULT_LAUNCH_BOUND);
	}
}

/* Returns whether the dump shows the bad access. */
static bool analyse_launch(const struct fault *fault, struct event *event, struct notes *notes)
{
	struct launch launch;
	bool proven;

	launch_decode(&fault->queue->suspect, &launch);
	event->chip = fault->queue->device;
	STR_SET(event->kernel, launch.prototype.name);
	str_clean(event->kernel);
	describe_queue(fault, &launch, notes);
	describe_shape(&launch, notes);
	list_arguments(&launch, notes);
	proven = bounds_check(fault, &launch, notes);
	suspect_launch_bound(fault, proven || *fault->assertion, notes);
	return proven;
}

static void explain_ending(const struct fault *fault, struct notes *notes)
{
	bool is_init = fault->event.logged_pid == 1;

	if (is_init)
		notes_add(notes, NOTE_EVIDENCE,
			  "PID 1 is the job's pid inside its container, not the host's init.");
	if (is_init && fault->then_segfaulted)
		notes_add(notes, NOTE_RULED_OUT,
			  "A second bug behind the last SIGSEGV: it is only abort() failing. A "
			  "container's PID 1 cannot be ended by its own SIGABRT, so abort() falls "
			  "through to an instruction that faults, and the exit status is 139, not "
			  "134.");
	else if (fault->aborted)
		notes_add(
			notes, NOTE_EVIDENCE,
			"The SIGABRT that follows is the runtime ending the job after the fault.");
}

static void advise(const struct fault *fault, const struct event *event, bool proven,
		   struct notes *notes)
{
	if (*fault->assertion) {
		notes_add(
			notes, NOTE_ADVICE,
			"Start from the failed assertion: the runtime prints a VMFault dump after "
			"one too, with no bad address behind it.");
		return;
	}
	if (proven)
		return;
	if (event->kind == EVENT_VM_FAULT)
		notes_add(notes, NOTE_SUSPECTED,
			  "Not excluded: data that an earlier kernel overwrote, a fault of another "
			  "kernel, or the driver or the card.");
	if (str_after(event->kernel, "vllm::"))
		notes_add(notes, NOTE_ADVICE,
			  "Run vLLM with --enforce-eager, so that no captured graph hides which "
			  "launch fails.");
}

static void name_event(const struct fault *fault, struct event *event)
{
	if (fault->has_dump || event->has_address) {
		event_sign(event, "dtk-vmfault");
		STR_ADD(event->meaning, "%s in %s",
			*fault->assertion ? "VMFault after a failed assertion"
					  : "VMFault, a bad device address",
			*event->kernel ? event->kernel : "a job's kernel");
	} else if (*fault->assertion) {
		event->kind = EVENT_DEVICE_ERROR;
		event_sign(event, "dtk-assertion");
		STR_SET(event->meaning, "an assertion failed in a job's kernel");
	} else {
		event->kind = status_of(fault)->kind;
		event_sign(event, "dtk-queue-abort");
		STR_SET(event->meaning, status_of(fault)->meaning);
	}
}

struct event fault_analyse(const struct fault *fault, struct notes *notes)
{
	struct event event = fault->event;
	bool proven = false;

	event.vendor = AW_VENDOR_HYGON;
	event.points_at = BLAME_JOB;
	event.notes = notes;
	describe_first_lines(fault, notes);
	if (fault->queue)
		proven = analyse_launch(fault, &event, notes);
	else if (fault->has_dump)
		notes_add(notes, NOTE_EVIDENCE, "The dump %s, so it names no kernel.",
			  fault->ended ? "shows no queue with work under way" : "is cut short");
	name_event(fault, &event);
	if (event.kind == EVENT_VM_FAULT)
		event.severity = SEVERITY_FATAL;
	explain_ending(fault, notes);
	advise(fault, &event, proven, notes);
	return event;
}
