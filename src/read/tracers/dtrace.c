// The stacks that DTrace prints for an aggregation such as @[execname, ustack()] = count(), or for
// a stack() action.
#include <inttypes.h>

#include "read/tracers/stack.h"

// Frames are indented by 14 unless the script says otherwise, and other keys by 2.
#define USUAL_FRAME_INDENT 14
#define FRAME_INDENT 10
#define KEY_INDENT 2
#define INTEGER_KEY_WIDTH 9
#define TEXT_KEY_WIDTH 52
#define COUNT_WIDTH 17 // also that of a 64-bit key
#define MOST_PROBED_LINES 5000

enum line_kind { OTHER, COUNT, FRAMELESS };

struct dtrace {
	struct tsym_tracer_stack stack;
	uint32_t event;
	bool has_stacks;
	size_t key_lines; // since the last frame or count
	enum line_kind last_line;
	struct tsym_buffer undecided; // a FRAMELESS line, until the next shows what it is
	bool after_probe_line;
	bool stack_is_traced;	   // it follows the line of its probe, and stands for one firing
	struct tsym_buffer broken; // the start of a line that a message broke into

	struct tsym_tracer_reports reports;
	enum tsym_row_gap gap; // since the last row
	bool rows_have_keys;
	uint64_t rows, sum, lone_value; // of the rows with frames; of the last with no key at all
	uint64_t heading;		// a hash of the last one that the script printed
};

static bool is_kernel_module(struct tsym_span module)
{
	static const char *const names[] = { "unix", "genunix", "kernel", "mach_kernel",
					     "vmlinux" };
	for (size_t i = 0; i < TSYM_COUNT_OF(names); i++) {
		if (tsym_span_is(module, names[i]))
			return true;
	}
	return tsym_span_starts_with(module, "kernel.") || tsym_span_ends_with(module, ".ko");
}

// "MODULE`FUNCTION+0x1f", "MODULE`0xADDRESS", "0xADDRESS", or what a ustack helper returned
static struct tsym_text_frame parse_frame(struct tsym_span text)
{
	struct tsym_text_frame frame = { 0 };
	if (tsym_span_find(text, "`"))
		frame.module = tsym_span_take_until(&text, '`');
	if (is_kernel_module(frame.module))
		frame.flags |= TSYM_LOCATION_KERNEL;
	uint64_t offset;
	tsym_take_offset_suffix(&text, &offset);
	tsym_tracer_frame_set_symbol(&frame, text);
	return frame;
}

// Prose has backquotes too, but in pairs, and is not indented as far.
static bool is_frame(struct tsym_span line)
{
	struct tsym_span text = tsym_span_trim_start(line);
	uint64_t address;
	if (!tsym_span_find(text, "`"))
		return text.size > 2 && (text.data[1] | 0x20) == 'x' &&
		       tsym_parse_hex(text, &address);
	if (line.size - text.size >= FRAME_INDENT)
		return true;
	struct tsym_span module = tsym_span_take_until(&text, '`');
	return module.size && !tsym_span_ends_with(module, " ") && !tsym_span_find(text, "`");
}

// func() and its like print a key as a frame is printed, but padded and less indented.
static bool is_symbol_key(struct tsym_span whole_line)
{
	return tsym_indent_of(whole_line) == KEY_INDENT && whole_line.size >= TEXT_KEY_WIDTH &&
	       (tsym_span_ends_with(whole_line, " ") ||
		tsym_span_find(tsym_span_trim_start(whole_line), "  "));
}

// Whether the line has a number that ends at this column, with only blanks before it in its field.
static bool has_wide_number(struct tsym_span line, size_t end)
{
	uint64_t number;
	if (end < COUNT_WIDTH || end > line.size || (end < line.size && line.data[end] != ' '))
		return false;
	struct tsym_span field = { line.data + end - COUNT_WIDTH, COUNT_WIDTH };
	return field.data[0] == ' ' && tsym_parse_decimal(tsym_span_trim_start(field), &number);
}

static bool is_heading(struct tsym_span line)
{
	return tsym_span_is(tsym_span_take_word(&line), "CPU") &&
	       tsym_span_find(line, "FUNCTION:NAME");
}

// "  0  64091    :tick-60s"
static bool is_probe_line(struct tsym_span line)
{
	uint64_t cpu, id;
	return tsym_parse_decimal(tsym_span_take_word(&line), &cpu) &&
	       tsym_parse_decimal(tsym_span_take_word(&line), &id) &&
	       tsym_span_find(tsym_span_take_word(&line), ":");
}

static void note_gap(struct dtrace *dtrace, enum tsym_row_gap gap)
{
	dtrace->gap = TSYM_MAX(dtrace->gap, gap);
}

static struct tsym_error *add_row(struct dtrace *dtrace, uint64_t count)
{
	bool has_keys = dtrace->stack.key.size > 0;
	if (has_keys != dtrace->rows_have_keys)
		note_gap(dtrace, TSYM_GAP_HEADING);
	dtrace->rows_have_keys = has_keys;
	dtrace->rows++;
	dtrace->sum += count;
	enum tsym_row_gap gap = dtrace->gap;
	dtrace->gap = TSYM_GAP_NONE;
	return tsym_tracer_reports_add(&dtrace->reports, gap,
				       tsym_tracer_stack_row(&dtrace->stack, count));
}

static struct tsym_error *emit_stack(struct dtrace *dtrace, uint64_t count)
{
	struct tsym_record record = tsym_text_sample(dtrace->event, count);
	dtrace->stack_is_traced = false;
	dtrace->key_lines = 0;
	dtrace->last_line = COUNT;
	return tsym_tracer_stack_emit(&dtrace->stack, &record);
}

static struct tsym_error *emit(struct dtrace *dtrace, uint64_t count)
{
	if (tsym_tracer_stack_has_frames(&dtrace->stack))
		TSYM_TRY(add_row(dtrace, count));
	else if (dtrace->stack.key.size == 0)
		dtrace->lone_value = count;
	return emit_stack(dtrace, count);
}

static struct tsym_error *end_stack_without_count(struct dtrace *dtrace)
{
	if (dtrace->stack_is_traced)
		return emit_stack(dtrace, 1);
	tsym_tracer_stack_abandon(&dtrace->stack);
	dtrace->key_lines = 0;
	return NULL;
}

static struct tsym_error *take_frame(struct dtrace *dtrace, struct tsym_span line)
{
	dtrace->has_stacks = true;
	dtrace->key_lines = 0;
	dtrace->stack_is_traced |= dtrace->after_probe_line;
	return tsym_tracer_stack_add_frame(&dtrace->stack, tsym_span_trim_start(line));
}

// A key that comes after the stack shares the line of the count. One before it is padded.
static bool is_key_with_count(const struct dtrace *dtrace, struct tsym_span line,
			      struct tsym_span *key_ret, uint64_t *count_ret)
{
	*key_ret = line;
	return tsym_tracer_stack_has_frames(&dtrace->stack) && tsym_indent_of(line) > 0 &&
	       tsym_parse_decimal(tsym_take_last_word(key_ret), count_ret) &&
	       line.data[key_ret->size + 1] == ' ';
}

// The keys before a stack share one line. Several lines are a table of some other aggregation.
static void take_keys(struct dtrace *dtrace, struct tsym_span line)
{
	tsym_tracer_stack_end_part(&dtrace->stack);
	if (dtrace->key_lines++)
		dtrace->stack.key.size = 0;
	tsym_tracer_stack_add_key(&dtrace->stack, line);
}

static void take_blank_line(struct dtrace *dtrace)
{
	tsym_tracer_stack_end_part(&dtrace->stack);
	if (dtrace->key_lines > 1)
		dtrace->stack.key.size = dtrace->key_lines = 0;
}

static bool is_count(const struct dtrace *dtrace, struct tsym_span line, uint64_t *ret)
{
	return tsym_parse_decimal(tsym_span_trim_start(line), ret) &&
	       (tsym_tracer_stack_has_frames(&dtrace->stack) || line.size != INTEGER_KEY_WIDTH);
}

// Scripts print times and headings of their own, and DTrace its messages.
static void take_unindented(struct dtrace *dtrace, struct tsym_span line)
{
	if (tsym_tracer_stack_has_frames(&dtrace->stack)) {
		tsym_text_skip_line(dtrace->stack.text, "expected a frame or a count", line);
	} else if (tsym_span_starts_with(line, "dtrace: ")) {
		if (tsym_span_find(line, " matched "))
			note_gap(dtrace, TSYM_GAP_RUN);
		else if (tsym_span_find(line, " string table overflow"))
			tsym_text_skip_line(dtrace->stack.text, "the tool warned", line);
	} else if (tsym_has_time_of_day(line)) {
		note_gap(dtrace, TSYM_GAP_INTERVAL);
	} else if (tsym_span_ends_with(line, ":") && !tsym_is_sentence(line)) {
		uint64_t heading = tsym_hash_bytes(line);
		if (dtrace->heading)
			note_gap(dtrace,
				 heading == dtrace->heading ? TSYM_GAP_INTERVAL : TSYM_GAP_HEADING);
		dtrace->heading = heading;
	} else {
		note_gap(dtrace, TSYM_GAP_TEXT);
	}
}

// A key is padded, and a sentence is not.
static bool is_message(struct tsym_span line)
{
	struct tsym_span text = tsym_span_trim(line);
	bool may_be_key = tsym_indent_of(line) <= KEY_INDENT || tsym_span_find(text, "  ");
	return !may_be_key && tsym_is_sentence(text);
}

static struct tsym_error *take_text(struct dtrace *dtrace, struct tsym_span line)
{
	struct tsym_tracer_stack *stack = &dtrace->stack;
	struct tsym_span key;
	uint64_t count;
	if (tsym_span_find(line, "- Distribution -"))
		return tsym_text_refuse(stack->text, "the values are histograms; aggregate the "
						     "stacks with count() or sum()");
	if (is_key_with_count(dtrace, line, &key, &count)) {
		tsym_tracer_stack_add_key(stack, key);
		return emit(dtrace, count);
	}
	if (is_message(line))
		return tsym_text_skip_line(stack->text, "expected a frame or a count", line);
	if (tsym_indent_of(line) >= FRAME_INDENT && !has_wide_number(line, COUNT_WIDTH))
		return take_frame(dtrace, line);
	if (tsym_indent_of(line) > 0)
		take_keys(dtrace, line);
	else
		take_unindented(dtrace, line);
	return NULL;
}

static struct tsym_error *emit_empty_stack(struct dtrace *dtrace, struct tsym_span line)
{
	uint64_t count = 0;
	tsym_parse_decimal(tsym_take_last_word(&line), &count);
	tsym_tracer_stack_add_key(&dtrace->stack, line);
	return emit(dtrace, count);
}

// A row is a line with the keys that come before the stack, which may be blank; the frames; and a
// line with the other keys and the count. So a line that ends in a wide number and follows no
// frame may be the first of a row, its last, or part of a table with no stacks.
static struct tsym_error *take_frameless(struct dtrace *dtrace, struct tsym_span line,
					 enum line_kind previous)
{
	bool is_in_table = previous == FRAMELESS && line.size > COUNT_WIDTH;
	if (dtrace->key_lines == 1 && !is_in_table)
		return emit_empty_stack(dtrace, line);
	dtrace->last_line = FRAMELESS;
	if (previous == COUNT || dtrace->key_lines)
		take_keys(dtrace, line);
	else
		tsym_put_span(&dtrace->undecided, line);
	return tsym_buffer_check(&dtrace->undecided);
}

static struct tsym_error *decide(struct dtrace *dtrace, bool row_has_ended)
{
	struct tsym_span line = tsym_buffer_span(&dtrace->undecided);
	dtrace->undecided.size = 0;
	if (line.size && row_has_ended)
		return emit_empty_stack(dtrace, line);
	if (line.size)
		take_keys(dtrace, line);
	return NULL;
}

static struct tsym_error *take_output(struct dtrace *dtrace, struct tsym_span whole_line)
{
	struct tsym_span line = tsym_span_trim_end(whole_line);
	bool is_probe = is_probe_line(line);
	TSYM_TRY(decide(dtrace, is_probe || tsym_indent_of(line) == 0));
	enum line_kind previous = dtrace->last_line;
	dtrace->last_line = OTHER;

	uint64_t count;
	if (line.size == 0)
		take_blank_line(dtrace);
	else if (is_probe || is_heading(line))
		TSYM_TRY(end_stack_without_count(dtrace));
	else if (!tsym_tracer_stack_has_frames(&dtrace->stack) && has_wide_number(line, line.size))
		TSYM_TRY(take_frameless(dtrace, line, previous));
	else if (is_count(dtrace, line, &count))
		TSYM_TRY(emit(dtrace, count));
	else if (is_frame(line) && !is_symbol_key(whole_line))
		TSYM_TRY(take_frame(dtrace, line));
	else
		TSYM_TRY(take_text(dtrace, line));
	if (is_probe)
		note_gap(dtrace, TSYM_GAP_INTERVAL);
	dtrace->after_probe_line = is_probe;
	return NULL;
}

// Most lines are a frame below a frame, with no blank that could make them anything else.
static bool is_next_frame(const struct dtrace *dtrace, struct tsym_span line, struct tsym_span *ret)
{
	*ret = tsym_span_trim_start(line);
	return tsym_tracer_stack_has_frames(&dtrace->stack) && dtrace->key_lines == 0 &&
	       !dtrace->broken.size && line.size - ret->size >= FRAME_INDENT &&
	       tsym_span_find(*ret, "`") && !tsym_span_find(*ret, " ") &&
	       !tsym_span_find(*ret, "\t");
}

// Output is buffered and messages are not, so one may begin in the middle of a line.
static struct tsym_error *take_line(void *context, struct tsym_span line)
{
	struct dtrace *dtrace = context;
	struct tsym_buffer *broken = &dtrace->broken;
	struct tsym_span frame;
	if (is_next_frame(dtrace, line, &frame))
		return tsym_tracer_stack_add_frame(&dtrace->stack, frame);

	const char *message = tsym_span_find(line, "dtrace: ");
	struct tsym_span output = message ? tsym_span_between(line.data, message) : line;
	bool is_loss = false;
	if (message)
		TSYM_TRY(tsym_tracer_take_loss(&dtrace->stack.losses, dtrace->stack.text,
					       tsym_span_skip(line, output.size), &is_loss));
	if (!is_loss && broken->size == 0)
		return take_output(dtrace, line);
	if (is_loss && tsym_span_trim(output).size == 0)
		return NULL;
	if (broken->size > TSYM_LONGEST_LINE)
		return tsym_text_refuse(dtrace->stack.text, "the line is too long");
	tsym_put_span(broken, is_loss ? output : line);
	TSYM_TRY(tsym_buffer_check(broken));
	if (is_loss)
		return NULL;
	line = tsym_buffer_span(broken);
	broken->size = 0;
	return take_output(dtrace, line);
}

static bool find_indent(struct tsym_span line, size_t *ret)
{
	size_t indent = tsym_indent_of(line);
	if (is_heading(line))
		*ret = indent;
	else if (indent >= USUAL_FRAME_INDENT && is_frame(tsym_span_trim_end(line)) &&
		 !tsym_span_find(tsym_span_trim(line), "  "))
		*ret = indent - USUAL_FRAME_INDENT;
	else
		return false;
	return true;
}

static struct tsym_error *check_reports(struct dtrace *dtrace)
{
	const char *name = dtrace->stack.text->bad.input_name;
	tsym_tracer_reports_finish(&dtrace->reports);
	if (dtrace->rows > 1 && dtrace->sum && dtrace->lone_value == dtrace->sum)
		return tsym_error_input("%s: the value %" PRIu64
					" has no stack and is the sum of the "
					"others, so it may be their total; remove it",
					name, dtrace->sum);
	if (dtrace->reports.may_be_unlike)
		return tsym_error_input("%s: the stacks form several lists, which may be "
					"aggregations of unlike things, or "
					"reports of one with no time between them; put each list "
					"in a file of its own",
					name);
	if (dtrace->reports.may_repeat)
		return tsym_error_input("%s: the stacks are printed more than once and no value "
					"falls, so each report may "
					"repeat the one before; keep only the last, or if the "
					"script calls trunc() or "
					"clear(), put each in a file of its own",
					name);
	return NULL;
}

static struct tsym_error *read_lines(struct dtrace *dtrace)
{
	struct tsym_text_reader *text = dtrace->stack.text;
	TSYM_TRY(tsym_text_add_plain_event(text, &dtrace->event));
	text->lines.find_indent = find_indent;
	TSYM_TRY(tsym_text_each_line(text, take_line, dtrace));
	if (dtrace->broken.size)
		TSYM_TRY(take_output(dtrace, tsym_buffer_span(&dtrace->broken)));
	TSYM_TRY(decide(dtrace, true));
	TSYM_TRY(end_stack_without_count(dtrace));
	tsym_text_finish(text);
	return dtrace->has_stacks ? check_reports(dtrace)
				  : tsym_text_refuse(text, "DTrace printed no stacks");
}

static struct tsym_error *read_dtrace(const struct tsym_reading *reading)
{
	TSYM_SCOPED(tsym_text_reader) text = tsym_text_reader_over(reading);
	struct dtrace dtrace = { .stack = { .text = &text, .parse = parse_frame } };
	struct tsym_error *err = read_lines(&dtrace);
	tsym_tracer_stack_deinit(&dtrace.stack);
	tsym_buffer_deinit(&dtrace.undecided);
	tsym_buffer_deinit(&dtrace.broken);
	tsym_tracer_reports_deinit(&dtrace.reports);
	return err;
}

// Markdown has backquotes too, but in pairs.
static bool is_surely_frame(struct tsym_span line)
{
	if (tsym_indent_of(line) == 0 || !is_frame(line))
		return false;
	if (!tsym_span_find(line, "`"))
		return tsym_indent_of(line) >= FRAME_INDENT;
	struct tsym_span module = tsym_span_trim(tsym_span_take_until(&line, '`'));
	return module.size && line.size && !tsym_span_find(line, "`");
}

static enum tsym_match probe(const struct tsym_probe *head)
{
	struct tsym_span text = head->text;
	bool after_frame = false;
	for (size_t lines = 0; text.size && lines < MOST_PROBED_LINES; lines++) {
		struct tsym_span line = tsym_span_trim_end(tsym_span_take_until(&text, '\n'));
		if (line.size == 0 || tsym_span_starts_with(line, "dtrace: "))
			continue;
		if (is_heading(line))
			return TSYM_MATCH_LIKELY;
		struct tsym_span rest = line;
		uint64_t count;
		if (after_frame && tsym_indent_of(line) && !is_frame(line) &&
		    tsym_parse_decimal(tsym_take_last_word(&rest), &count))
			return TSYM_MATCH_LIKELY;
		after_frame = is_surely_frame(line) || (after_frame && tsym_is_sentence(line));
	}
	return TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_dtrace = {
	.name = "dtrace",
	.summary = "stacks and their counts from DTrace",
	.probe = probe,
	.read = read_dtrace,
};
