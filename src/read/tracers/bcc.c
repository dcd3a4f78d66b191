// The stacks that BCC's profile, offcputime, offwaketime, wakeuptime and stackcount print: frames,
// perhaps a line for the task, and a count.
#include "read/tracers/stack.h"

#define MOST_PROBED_LINES 5000
#define TASK_INDENT 4
#define MISSED_USER_STACK "[Missed User Stack]"

struct bcc {
	struct tsym_tracer_stack stack;
	struct tsym_record record; // the task of the stack being read
	bool counts_time;
	bool has_banner, has_stacks;
};

// " [libc.so.6]"
static void take_module(struct tsym_span *text, struct tsym_text_frame *frame)
{
	struct tsym_span symbol = *text;
	struct tsym_span module = tsym_take_last_word(&symbol);
	if (!symbol.size || !tsym_span_take_prefix(&module, "[") ||
	    !tsym_span_take_suffix(&module, "]") || tsym_span_find(module, "]"))
		return;
	*text = symbol;
	if (tsym_span_is(module, "kernel"))
		frame->flags |= TSYM_LOCATION_KERNEL;
	frame->module = module;
}

// " (/usr/lib/libc.so.6+0x271ca)"
static void take_place_in_module(struct tsym_span *text, struct tsym_text_frame *frame)
{
	struct tsym_span symbol = *text, module;
	if (!tsym_take_module_suffix(&symbol, &module) ||
	    !tsym_take_offset_suffix(&module, &frame->place))
		return;
	*text = symbol;
	frame->module = module;
	frame->place_kind = TSYM_PLACE_OFFSET;
}

// "#3  ", before an address
static void take_frame_number(struct tsym_span *text)
{
	struct tsym_span rest = *text;
	uint64_t number;
	if (!tsym_span_take_prefix(&rest, "#") || !tsym_take_decimal(&rest, &number))
		return;
	rest = tsym_span_trim_start(rest);
	if (tsym_span_starts_with(rest, "0x"))
		*text = rest;
}

// "[ADDRESS] NAME[+0x1f] [[MODULE]]", or from libbpf-tools with -v
// "[#3] ADDRESS [NAME+0x1f] [(MODULE+0x2f)]"
static struct tsym_text_frame parse_frame(struct tsym_span text)
{
	struct tsym_text_frame frame = { 0 };
	take_frame_number(&text);
	tsym_tracer_frame_take_address(&frame, &text);
	text = tsym_without_python_quotes(text);
	tsym_take_frame_mark(&text, &frame);
	take_module(&text, &frame);
	take_place_in_module(&text, &frame);
	uint64_t offset;
	tsym_take_offset_suffix(&text, &offset);
	if (tsym_span_is(text, "[Missed Kernel Stack]"))
		frame.flags |= TSYM_LOCATION_KERNEL;
	if (tsym_span_starts_with(text, MISSED_USER_STACK)) // offwaketime adds an error number
		text = TSYM_SPAN(MISSED_USER_STACK);
	if (!tsym_span_is(text, "unknown") && !tsym_span_is(text, "Unknown"))
		tsym_tracer_frame_set_symbol(&frame, text);
	return frame;
}

// Removes a last word that is a number between `open` and `close`.
static bool take_pid(struct tsym_span *text, const char *open, const char *close, int32_t *ret)
{
	struct tsym_span rest = *text;
	struct tsym_span word = tsym_take_last_word(&rest);
	uint64_t pid;
	if (!tsym_span_take_prefix(&word, open) || !tsym_span_take_suffix(&word, close) ||
	    !tsym_parse_decimal(word, &pid) || pid > INT32_MAX)
		return false;
	*text = rest;
	*ret = (int32_t)pid;
	return true;
}

// "-   NAME (PID)", or stackcount's "NAME [PID]". Leaves the name.
static bool take_task(struct tsym_span *text, int32_t *ret)
{
	struct tsym_span rest = *text;
	bool found = tsym_span_take_prefix(&rest, "-  ") ? take_pid(&rest, "(", ")", ret)
							 : take_pid(&rest, "[", "]", ret);
	if (found)
		*text = tsym_without_python_quotes(tsym_span_trim(rest));
	return found;
}

// "waker:   NAME [PID]" or "target:   NAME [PID]". Leaves the name.
static bool take_role(struct tsym_span *text, int32_t *ret)
{
	if (!tsym_span_take_prefix(text, "waker: ") && !tsym_span_take_prefix(text, "target: "))
		return false;
	*text = tsym_span_trim(*text);
	struct tsym_span name = *text;
	if (take_pid(&name, "", "", ret) && name.size)
		*text = name;
	return true;
}

static bool is_delimiter(struct tsym_span text)
{
	struct tsym_span word = tsym_span_take_word(&text);
	return tsym_span_is(word, "-") || tsym_span_is(word, "--");
}

static struct tsym_error *emit(struct bcc *bcc, uint64_t value)
{
	struct tsym_event event = { .name = "samples", .unit = "samples" };
	struct tsym_record record = bcc->record;
	record.sample.weight = record.sample.count = value;
	if (bcc->counts_time) {
		event = (struct tsym_event){ .name = "off-cpu", .unit = "microseconds" };
		record.sample.count = 1;
	}
	TSYM_TRY(tsym_profile_add_event(bcc->stack.text->reading->profile, &event,
					&record.sample.event));
	bcc->record = tsym_text_sample(0, 0);
	bcc->has_stacks = true;
	return tsym_tracer_stack_emit(&bcc->stack, &record);
}

// A wake-up has a task at each end. The one above becomes the innermost frame, as with the tools'
// -f.
static struct tsym_error *add_role(struct bcc *bcc, struct tsym_span name, int32_t pid)
{
	if (!tsym_tracer_stack_has_frames(&bcc->stack)) {
		bcc->stack.keeps_order = true;
		return name.size ? tsym_tracer_stack_add_frame(&bcc->stack, name) : NULL;
	}
	bcc->record.pid = pid;
	tsym_tracer_stack_add_key(&bcc->stack, name);
	return NULL;
}

static bool is_message(struct tsym_span text)
{
	int32_t pid;
	return tsym_is_sentence(text) && !take_task(&text, &pid) && !take_role(&text, &pid);
}

static struct tsym_error *take_indented(struct bcc *bcc, struct tsym_span text)
{
	struct tsym_tracer_stack *stack = &bcc->stack;
	uint64_t value;
	int32_t pid = TSYM_NO_PID;
	if (tsym_parse_decimal(text, &value))
		return emit(bcc, value);
	if (is_message(text)) {
		bool is_title = !bcc->has_banner && !bcc->has_stacks &&
				!tsym_tracer_stack_has_frames(stack);
		return is_title ? NULL
				: tsym_text_skip_line(stack->text, "expected a frame or a count",
						      text);
	}
	if (stack->key.size) { // the task is the last line before the count
		tsym_tracer_stack_abandon(stack);
		bcc->record = tsym_text_sample(0, 0);
	}
	if (take_role(&text, &pid))
		return add_role(bcc, text, pid);

	if (take_task(&text, &bcc->record.pid)) {
		tsym_tracer_stack_add_key(stack, text);
	} else if (is_delimiter(text)) {
		// Two of them in a line part the waker from the target; one, kernel from user code.
		if (stack->keeps_order && tsym_span_find(text, " "))
			return tsym_tracer_stack_add_frame(stack, TSYM_SPAN("--"));
		tsym_tracer_stack_end_part(stack);
	} else if (tsym_span_starts_with(text, MISSED_USER_STACK) && !stack->keeps_order) {
		stack->truncation = TSYM_TRUNCATION_USER_PART_LOST;
	} else {
		return tsym_tracer_stack_add_frame(stack, text);
	}
	return NULL;
}

static bool is_banner(struct tsym_span line)
{
	return (tsym_span_starts_with(line, "Sampling at ") && tsym_span_find(line, " stack")) ||
	       (tsym_span_starts_with(line, "Tracing ") &&
		(tsym_span_find(line, " time (us) ") || tsym_span_find(line, " functions for \"")));
}

static bool shows_memleak(struct tsym_span line)
{
	return tsym_span_ends_with(line, " stacks with outstanding allocations:");
}

static struct tsym_error *take_line(void *context, struct tsym_span line)
{
	struct bcc *bcc = context;
	struct tsym_text_reader *text = bcc->stack.text;
	line = tsym_span_trim_end(line);
	tsym_span_take_prefix(&line, "^C");
	bool is_loss = false;
	if (tsym_span_find(tsym_span_trim_start(line), " "))
		TSYM_TRY(tsym_tracer_take_loss(&bcc->stack.losses, text, line, &is_loss));
	if (is_loss)
		return NULL;
	if (tsym_indent_of(line) > 0)
		return take_indented(bcc, tsym_span_trim_start(line));

	if (shows_memleak(line))
		return tsym_text_refuse(text, "this is the output of memleak, whose reports repeat "
					      "each other and cannot be added up");
	if (is_banner(line)) {
		tsym_tracer_stack_clear(&bcc->stack); // an indented title
		bcc->has_banner = true;
		bcc->counts_time = tsym_span_find(line, "(us)");
	} else if (tsym_span_is(line, "failed to get syms")) { // in place of the user's frames
		bcc->stack.truncation = TSYM_TRUNCATION_USER_PART_LOST;
	} else if (tsym_span_starts_with(line, "WARNING: ")) {
		tsym_text_skip_line(text, "the tool warned", line);
	} else if (line.size && tsym_tracer_stack_has_frames(&bcc->stack)) {
		tsym_text_skip_line(text, "expected a frame or a count", line);
	}
	return NULL;
}

static bool find_indent(struct tsym_span line, size_t *ret)
{
	struct tsym_span text = tsym_span_trim(line);
	size_t indent = tsym_indent_of(line);
	int32_t pid;
	if (is_banner(text) || shows_memleak(text))
		*ret = indent;
	else if (tsym_span_starts_with(text, "-  ") && take_task(&text, &pid))
		*ret = indent - TSYM_MIN(indent, TASK_INDENT);
	else
		return false;
	return true;
}

static struct tsym_error *read_lines(struct bcc *bcc)
{
	struct tsym_text_reader *text = bcc->stack.text;
	text->lines.find_indent = find_indent;
	TSYM_TRY(tsym_text_each_line(text, take_line, bcc));
	tsym_tracer_stack_abandon(&bcc->stack);
	tsym_text_finish(text);
	return bcc->has_stacks ? NULL : tsym_text_refuse(text, "the tool printed no stacks");
}

static struct tsym_error *read_bcc(const struct tsym_reading *reading)
{
	TSYM_SCOPED(tsym_text_reader) text = tsym_text_reader_over(reading);
	struct bcc bcc = { .stack = { .text = &text,
				      .parse = parse_frame,
				      .depth_limit = TSYM_BPF_DEPTH_LIMIT },
			   .record = tsym_text_sample(0, 0) };
	struct tsym_error *err = read_lines(&bcc);
	tsym_tracer_stack_deinit(&bcc.stack);
	return err;
}

// Without its banner, stackcount shows only by its indentation: 2 for frames, and 2 more for
// counts.
static enum tsym_match probe(const struct tsym_probe *head)
{
	enum tsym_match match = TSYM_MATCH_NONE;
	struct tsym_span text = head->text, before = { 0 };
	for (size_t lines = 0; text.size && lines < MOST_PROBED_LINES; lines++) {
		struct tsym_span line = tsym_span_trim_end(tsym_span_take_until(&text, '\n'));
		if (is_banner(tsym_span_trim_start(line)) || shows_memleak(line))
			return TSYM_MATCH_LIKELY;
		uint64_t value;
		int32_t pid;
		if (tsym_indent_of(line) &&
		    tsym_parse_decimal(tsym_span_trim_start(line), &value)) {
			struct tsym_span last = tsym_span_trim_start(before);
			if (take_role(&last, &pid) || take_task(&last, &pid))
				return TSYM_MATCH_LIKELY;
			if (tsym_indent_of(before) >= 2 &&
			    tsym_indent_of(line) == tsym_indent_of(before) + 2 &&
			    !tsym_span_ends_with(last, ":") && !tsym_span_find(last, " "))
				match = TSYM_MATCH_POSSIBLE;
		}
		before = tsym_indent_of(line) ? line : before;
	}
	return match;
}

const struct tsym_reader_format tsym_reader_bcc = {
	.name = "bcc",
	.summary = "stacks from the BCC tools profile, offcputime, stackcount and their like",
	.probe = probe,
	.read = read_bcc,
};
