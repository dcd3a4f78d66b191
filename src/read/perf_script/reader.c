// The text of `perf script`. This file decides what each line is. A sample ends at the next header
// and not at a blank line, so stray blank lines change nothing.
#include "read/perf_script/callers.h"
#include "read/perf_script/layout.h"
#include "read/perf_script/messages.h"
#include "read/perf_script/tail.h"
#include "read/text_frame.h"

#define MOST_PROBED_LINES 2000

// Beyond the saved stack perf's unwinder reads a return address of 0, and steps back by one.
#define PAST_SAVED_STACK UINT64_MAX
// The kernel's marks of whose frames follow are multiples of 32 from here up.
#define FIRST_CONTEXT_MARK ((uint64_t)-4095)
// So many frames with a module, and none without, show that all should have one.
#define CONVINCING_MODULES 2

enum state {
	BETWEEN_SAMPLES,
	AFTER_POSSIBLE_HEADER, // or a title: frames must follow to prove it
	AFTER_HEADER,
	IN_CHAIN,
	IN_TAIL,  // of a sample that has been emitted
	SKIPPING, // lines that belong to a side-band record, or to a lost header
};

struct script {
	struct tsym_text_reader *text;
	struct tsym_script_sample sample;
	struct tsym_script_layout layout;
	struct tsym_script_messages messages;
	struct tsym_location_cache whole_lines;
	struct tsym_callers_cache callers;
	enum state state;
	size_t blank_lines;    // in a row, just above
	bool after_other_text; // the line above those is no frame
	bool chains_have_tabs, chains_have_one_tab;
	bool frames_have_symbols;
	size_t frames_with_module; // since the layout changed; SIZE_MAX if some have none
};

static bool in_sample(const struct script *script)
{
	return script->state == AFTER_HEADER || script->state == IN_CHAIN;
}

static struct tsym_error *end_sample(struct script *script)
{
	bool complete = in_sample(script);
	script->state = BETWEEN_SAMPLES;
	if (complete && script->layout.columns == 0)
		script->layout.columns = TSYM_SCRIPT_NO_HEADERS;
	return complete ? tsym_script_sample_emit(&script->sample) : NULL;
}

// Whether the next line that is not empty is at hand, and is no source line.
static bool no_source_follows(struct tsym_span below)
{
	const char *next = below.data, *end = next + below.size;
	while (next < end && (*next == '\n' || *next == '\r'))
		next++;
	return next < end && *next != ' ';
}

// The stand-in keeps a caller from being joined to a function that it did not call.
static struct tsym_error *take_bad_frame(struct script *script, const char *reason,
					 struct tsym_span line)
{
	uint32_t unknown;
	tsym_callers_forget(&script->callers);
	TSYM_TRY(tsym_text_frame_add_unknown(script->text->reading->profile, &unknown));
	TSYM_TRY(tsym_script_frame_push(&script->sample.frame, script->text));
	TSYM_TRY(tsym_text_push_frame(script->text, unknown));
	return tsym_text_skip_line(script->text, reason, line);
}

// An inlined call has no module, and says so after its source line.
static bool ends_with_its_line(struct tsym_span below)
{
	if (below.size == 0)
		return false;
	struct tsym_span next = tsym_span_take_until(&below, '\n');
	if (next.size <= 1)
		next = tsym_span_take_until(&below, '\n');
	tsym_span_take_suffix(&next, "\r");
	return !tsym_script_is_source(next);
}

static struct tsym_error *take_frame_without_module(struct script *script,
						    const struct tsym_script_line *frame)
{
	struct tsym_text_reader *text = script->text;
	size_t others = script->frames_with_module == SIZE_MAX ? 0 : script->frames_with_module;
	if (others && tsym_text_line_may_be_cut(text) &&
	    (frame->is_in_chain || !tsym_span_find(frame->symbol, ") "))) {
		script->sample.record.sample.truncation = TSYM_TRUNCATION_IN_INPUT;
		return tsym_text_skip_line(text, "the last frame is cut off", frame->symbol);
	}
	bool is_whole = frame->is_in_chain && script->frames_with_module != SIZE_MAX &&
			ends_with_its_line(text->lines.text);
	if (is_whole && others >= CONVINCING_MODULES)
		return take_bad_frame(
			script,
			"this frame has no module as the others do, so it was cut or wrapped",
			frame->symbol);
	if (is_whole)
		script->frames_with_module = SIZE_MAX;
	return tsym_script_frame_add_line(&script->sample.frame, text, frame);
}

static struct tsym_error *add_frame(struct script *script, const struct tsym_script_line *frame)
{
	script->frames_have_symbols = frame->symbol.size;
	if (!tsym_span_ends_with(frame->symbol, ")"))
		return take_frame_without_module(script, frame);
	if (script->frames_with_module < CONVINCING_MODULES)
		script->frames_with_module += tsym_script_line_has_module(frame);
	return tsym_script_frame_add_line(&script->sample.frame, script->text, frame);
}

static struct tsym_error *begin_bare_chain(struct script *script)
{
	bool is_edge = script->after_other_text || !in_sample(script);
	TSYM_TRY(end_sample(script));
	TSYM_TRY(tsym_script_take_gap(&script->layout, &script->sample, script->blank_lines,
				      is_edge));
	script->state = IN_CHAIN;
	return tsym_script_begin_bare_sample(&script->sample);
}

static struct tsym_error *enter_chain(struct script *script, struct tsym_span line)
{
	bool is_title = script->sample.columns == TSYM_SCRIPT_NAME && script->blank_lines;
	bool is_user_part =
		script->state == AFTER_HEADER && (script->sample.columns & TSYM_SCRIPT_DEFERRED);
	if (script->state == AFTER_POSSIBLE_HEADER && !is_title) {
		script->state = IN_CHAIN;
		return tsym_script_settle_early_lines(&script->layout, &script->sample);
	} else if (!tsym_script_layout_has_headers(&script->layout) && !is_user_part) {
		return begin_bare_chain(script);
	} else if (script->state == AFTER_HEADER) {
		script->sample.frame.text.size = 0; // the header's own frame is in the chain too
		script->state = IN_CHAIN;
	} else if (script->state == BETWEEN_SAMPLES || script->state == IN_TAIL) {
		script->state = SKIPPING;
		return tsym_text_skip_line(script->text, "these frames belong to no sample", line);
	}
	return NULL;
}

static bool is_mark(const struct script *script, const struct tsym_script_line *frame)
{
	bool has_callee =
		script->text->frames.count || !tsym_script_frame_is_empty(&script->sample.frame);
	return frame->address == PAST_SAVED_STACK ||
	       (frame->address >= FIRST_CONTEXT_MARK && frame->address % 32 == 0) ||
	       (frame->address == 0 && has_callee &&
		tsym_span_is(frame->symbol, TSYM_UNKNOWN_NAME " (" TSYM_UNKNOWN_NAME ")"));
}

static struct tsym_error *take_chain_line(struct script *script, struct tsym_span line,
					  const struct tsym_script_line *frame)
{
	if (script->state != IN_CHAIN || script->blank_lines)
		TSYM_TRY(enter_chain(script, line));
	if (script->state != IN_CHAIN)
		return NULL;
	if (TSYM_UNLIKELY(tsym_span_starts_with(frame->symbol, "(cookie)"))) {
		tsym_callers_forget(&script->callers);
		script->sample.awaits_user_frames = true;
		script->sample.cookie = frame->address;
		return NULL;
	}
	if (!is_mark(script, frame))
		return add_frame(script, frame);
	if (frame->address == PAST_SAVED_STACK)
		script->sample.record.sample.truncation = TSYM_TRUNCATION_STACK_COPY;
	return NULL;
}

// Frames before the first header are what `tail` left of a sample, not a listing without headers.
static void drop_leading_frames(struct script *script)
{
	if (script->state != IN_CHAIN || script->layout.columns != 0)
		return;
	tsym_text_skip_line(script->text, "the frames above belong to no sample", TSYM_SPAN(""));
	script->state = BETWEEN_SAMPLES;
}

static struct tsym_error *begin_user_part(struct script *script,
					  const struct tsym_script_header *header)
{
	if (script->state == IN_CHAIN && !script->frames_have_symbols)
		return tsym_text_refuse(script->text,
					"without symbols, the cookie of a deferred call chain "
					"looks like a frame; list it with perf script -F +sym");
	TSYM_TRY(end_sample(script));
	script->state = AFTER_HEADER;
	return tsym_script_sample_begin(&script->sample, header);
}

static struct tsym_error *take_header(struct script *script, struct tsym_span line,
				      const struct tsym_script_header *header)
{
	struct tsym_script_layout *layout = &script->layout;
	if (TSYM_UNLIKELY(header->columns & TSYM_SCRIPT_DEFERRED))
		return begin_user_part(script, header);
	drop_leading_frames(script);
	TSYM_TRY(end_sample(script));
	if (header->columns & (TSYM_SCRIPT_SIDE_BAND | TSYM_SCRIPT_METRIC)) {
		script->state = SKIPPING;
		return header->columns & TSYM_SCRIPT_METRIC
			       ? NULL
			       : tsym_script_emit_side_band(script->text->reading, header,
							    &script->messages.losses.in_records);
	}
	if (tsym_text_line_may_be_cut(script->text) && (layout->columns & ~header->columns) &&
	    !(header->columns & TSYM_SCRIPT_EVENT))
		return tsym_text_skip_line(script->text, "the last sample is cut off", line);

	if (TSYM_UNLIKELY(header->columns != layout->columns))
		script->frames_with_module = 0;
	if (header->columns != layout->columns || header->guessed != layout->guessed)
		TSYM_TRY(tsym_script_layout_learn(layout, script->text, header));
	script->state = AFTER_HEADER;
	TSYM_TRY(tsym_script_sample_begin(&script->sample, header));
	struct tsym_script_line frame;
	if (!header->frame.size || !tsym_script_line_parse(header->frame, &frame))
		return NULL;
	frame.is_in_chain = false;
	return add_frame(script, &frame);
}

// Pasting turns tabs into blanks, or drops them. Many words are hex numbers, so more must fit.
static bool parse_frame_without_tab(struct tsym_span line, struct tsym_script_line *ret)
{
	bool is_padded = tsym_script_first_word_end(line) >= TSYM_SCRIPT_ADDRESS_DIGITS;
	if (!tsym_script_line_parse(line, ret))
		return false;
	struct tsym_span symbol = ret->symbol;
	uint64_t offset;
	return is_padded || tsym_span_ends_with(symbol, ")") ||
	       tsym_take_offset_suffix(&symbol, &offset);
}

static bool has_source_indent(struct tsym_span line)
{
	return tsym_span_take_prefix(&line, "  ") && !tsym_is_blank(line.data[0]);
}

static bool is_source_line(const struct script *script, struct tsym_span line)
{
	if (!in_sample(script) || tsym_script_frame_is_empty(&script->sample.frame))
		return false;
	return has_source_indent(line) || tsym_script_is_source(line);
}

// Most lines show at a glance that they are none, and trying all messages on them would be slow.
static bool may_be_message(const struct script *script, struct tsym_span line,
			   const struct tsym_script_header *header)
{
	bool is_usual = header->columns == script->layout.columns &&
			((header->columns & TSYM_SCRIPT_FRAME) || tsym_span_ends_with(line, " "));
	return !(header->columns & TSYM_SCRIPT_TIME) && !is_usual &&
	       !(in_sample(script) && has_source_indent(line));
}

// Columns such as registers follow a call chain on a line of their own, and so does source code.
static bool is_later_column(const struct script *script, struct tsym_span line)
{
	bool is_indented =
		line.data[0] == ' ' &&
		(script->chains_have_tabs || (script->state == IN_CHAIN && line.data[1] != ' '));
	bool is_disassembly = script->chains_have_one_tab && tsym_span_starts_with(line, "\t\t");
	return in_sample(script) && (is_indented || is_disassembly || line.data[0] == '|' ||
				     tsym_script_is_branches(line));
}

static struct tsym_error *take_unknown_line(struct script *script, struct tsym_span line,
					    const struct tsym_script_header *header)
{
	// With no call chains, it is the headers that are indented.
	bool is_indented = line.data[0] == '\t' ||
			   (line.data[0] == ' ' && !(script->layout.columns & TSYM_SCRIPT_FRAME));
	if (is_indented && in_sample(script))
		return take_bad_frame(script, "expected an address and a symbol", line);
	if (is_indented && script->state == SKIPPING)
		return NULL;
	if (script->layout.columns == 0) {
		drop_leading_frames(script);
		script->state = AFTER_POSSIBLE_HEADER;
		tsym_script_keep_early_line(&script->layout, line);
		return tsym_script_sample_begin(&script->sample, header);
	}
	if (script->blank_lines) // it may be a damaged header
		TSYM_TRY(end_sample(script));
	return tsym_text_skip_line(script->text, "expected a sample or a frame", line);
}

// `*is_message_ret` says that it is no part of the listing.
static struct tsym_error *take_other_line(struct script *script, struct tsym_span line,
					  bool *is_message_ret)
{
	if (script->state == IN_CHAIN && has_source_indent(line) && tsym_script_is_source(line) &&
	    is_source_line(script, line)) {
		tsym_script_frame_add_source(&script->sample.frame, line); // it cannot be a header
		return NULL;
	}
	struct tsym_script_header header;
	tsym_script_header_parse(line, script->layout.absent, &header);
	if (line.data[0] == '#' && !(header.columns & TSYM_SCRIPT_TIME)) {
		if (tsym_span_starts_with(line, "# ====")) // another listing may begin
			script->frames_with_module = 0;
		return NULL;
	}
	if (TSYM_LIKELY(header.columns == script->layout.columns &&
			(header.columns & TSYM_SCRIPT_TIME)))
		return take_header(script, line, &header);
	if (may_be_message(script, line, &header) &&
	    tsym_script_take_message(&script->messages, line)) {
		*is_message_ret = true;
		return NULL;
	}
	bool starts_chain = (script->blank_lines || !in_sample(script)) &&
			    tsym_span_starts_with(script->text->lines.text, "\t");
	if (tsym_script_is_header(&script->layout, line, &header, starts_chain))
		return take_header(script, line, &header);
	if (script->state == IN_TAIL && (tsym_is_blank(line.data[0]) || line.data[0] == '|'))
		return NULL;
	if (in_sample(script) && tsym_script_begins_tail(line)) {
		TSYM_TRY(end_sample(script));
		script->state = IN_TAIL;
		return NULL;
	}

	struct tsym_script_line frame;
	if (!script->chains_have_tabs && parse_frame_without_tab(line, &frame)) {
		TSYM_TRY(take_chain_line(script, line, &frame));
		script->after_other_text = false;
		return NULL;
	}
	if (is_source_line(script, line)) {
		tsym_script_frame_add_source(&script->sample.frame, line);
		return NULL;
	}
	script->after_other_text = true;
	return is_later_column(script, line) ? NULL : take_unknown_line(script, line, &header);
}

static bool parse_frame_with_tab(const struct script *script, struct tsym_span line,
				 struct tsym_script_line *ret)
{
	if (line.size < 2 || line.data[0] != '\t' || tsym_script_is_instruction(line))
		return false;
	if (script->state == IN_TAIL && !script->blank_lines)
		return false;
	bool is_deeper = line.data[1] == '\t' && script->chains_have_one_tab;
	if (is_deeper || !tsym_script_line_parse(line, ret))
		return false;
	if (script->chains_have_tabs)
		return true;
	struct tsym_script_header header; // of a thread such as "cc1", indented by a tab
	tsym_script_header_parse(line, 0, &header);
	return !(header.columns & TSYM_SCRIPT_TIME);
}

static struct tsym_error *take_any_line(struct script *script, struct tsym_span line)
{
	if (TSYM_UNLIKELY(script->messages.is_open || tsym_script_may_be_cut_by_message(line))) {
		TSYM_TRY(tsym_script_mend_line(&script->messages, &line));
		if (!line.data) {
			tsym_callers_forget(&script->callers);
			return NULL;
		}
	}
	struct tsym_script_line frame;
	if (parse_frame_with_tab(script, line, &frame)) {
		script->chains_have_tabs = true;
		script->chains_have_one_tab = line.data[1] != '\t';
		TSYM_TRY(take_chain_line(script, line, &frame));
		script->blank_lines = 0;
		script->after_other_text = false;
		return NULL;
	}
	tsym_callers_forget(&script->callers);
	if (tsym_span_trim_end(line).size == 0) {
		script->blank_lines++;
		return NULL;
	}
	bool is_message = false;
	TSYM_TRY(take_other_line(script, line, &is_message));
	if (!is_message)
		script->blank_lines = 0;
	return NULL;
}

static bool may_be_whole_frame(const struct script *script, struct tsym_span line)
{
	const struct tsym_script_frame *above = &script->sample.frame;
	return line.size && line.data[0] == '\t' && in_sample(script) && !script->blank_lines &&
	       !script->messages.is_open && no_source_follows(script->text->lines.text) &&
	       (tsym_script_frame_is_empty(above) ||
		(script->state == IN_CHAIN && tsym_script_frame_is_complete(above)));
}

// Most lines are frames that were seen before, byte for byte. Those are not parsed at all.
static struct tsym_error *take_known_line(struct script *script, struct tsym_span line)
{
	struct tsym_text_reader *text = script->text;
	if (!may_be_whole_frame(script, line))
		return take_any_line(script, line);
	if (!tsym_script_frame_is_empty(&script->sample.frame))
		TSYM_TRY(tsym_script_frame_push(&script->sample.frame, text));

	uint32_t location = tsym_location_cache_find(&script->whole_lines, line);
	if (TSYM_LIKELY(location != TSYM_NO_ID)) {
		script->state = IN_CHAIN;
		script->after_other_text = false;
		return tsym_text_push_frame(text, location);
	}
	TSYM_TRY(take_any_line(script, line));
	// Whether address 0 is a frame depends on where in the chain it is.
	if (!tsym_script_frame_is_complete(&script->sample.frame) ||
	    script->sample.frame.address == 0)
		return NULL;
	TSYM_TRY(tsym_script_frame_push(&script->sample.frame, text));
	location = (uint32_t)text->frames.items[text->frames.count - 1].value;
	return tsym_location_cache_put(&script->whole_lines, line, location);
}

static bool awaits_inlining_caller(const struct tsym_script_frame *frame)
{
	return !tsym_script_frame_is_empty(frame) && !tsym_script_frame_is_complete(frame);
}

static struct tsym_error *recall_callers(struct script *script)
{
	struct tsym_text_reader *text = script->text;
	struct tsym_span lines = tsym_callers_lines(text->lines.text);
	if (lines.size == 0 || !no_source_follows(tsym_span_skip(text->lines.text, lines.size)))
		return NULL;
	TSYM_TRY(tsym_script_frame_push(&script->sample.frame, text));
	return tsym_callers_recall(&script->callers, text, lines);
}

static struct tsym_error *learn_callers(struct script *script)
{
	if (!awaits_inlining_caller(&script->sample.frame) &&
	    script->sample.record.sample.truncation == TSYM_TRUNCATION_NONE) {
		TSYM_TRY(tsym_script_frame_push(&script->sample.frame, script->text));
		TSYM_TRY(tsym_callers_learn(&script->callers, script->text));
	}
	tsym_callers_forget(&script->callers);
	return NULL;
}

static struct tsym_error *take_line(void *context, struct tsym_span line)
{
	struct script *script = context;
	const struct tsym_script_frame *frame = &script->sample.frame;
	if (line.size == 0 && !script->messages.is_open) {
		tsym_callers_forget(&script->callers);
		script->blank_lines++;
		return NULL;
	}
	TSYM_TRY(take_known_line(script, line));
	if (tsym_callers_are_read(&script->callers, script->text))
		return learn_callers(script);

	size_t depth = script->text->frames.count + !tsym_script_frame_is_empty(frame);
	bool is_innermost = depth == 1 && script->state == IN_CHAIN && !script->blank_lines &&
			    !script->callers.new_lines.size && !awaits_inlining_caller(frame);
	return is_innermost ? recall_callers(script) : NULL;
}

static struct tsym_error *finish(struct script *script)
{
	const struct tsym_reading *reading = script->text->reading;
	if (script->messages.start.size) { // the rest of that line never came
		script->sample.record.sample.truncation = TSYM_TRUNCATION_IN_INPUT;
		tsym_text_skip_line(script->text, "a message cut off the last line",
				    tsym_buffer_span(&script->messages.start));
	}
	bool ends_in_chain = in_sample(script) && !script->after_other_text;
	TSYM_TRY(end_sample(script));
	if (ends_in_chain && script->layout.columns == TSYM_SCRIPT_NO_HEADERS)
		TSYM_TRY(tsym_script_take_gap(&script->layout, &script->sample, script->blank_lines,
					      true));
	TSYM_TRY(tsym_script_settle_gaps(&script->layout, &script->sample));
	TSYM_TRY(tsym_script_sample_finish(&script->sample));
	return tsym_script_emit_losses(&script->messages.losses, reading);
}

static struct tsym_error *read_script(const struct tsym_reading *reading)
{
	TSYM_SCOPED(tsym_text_reader) text = tsym_text_reader_over(reading);
	struct script script = { .text = &text, .sample = tsym_script_sample_for(&text) };
	struct tsym_error *err = tsym_text_each_line(&text, take_line, &script);
	if (!err)
		err = finish(&script);
	tsym_text_finish(&text);
	tsym_script_sample_deinit(&script.sample);
	tsym_buffer_deinit(&script.layout.early_lines);
	tsym_buffer_deinit(&script.messages.start);
	tsym_location_cache_deinit(&script.whole_lines);
	tsym_callers_cache_deinit(&script.callers);
	return err;
}

// perf pads an address to 16 places, after a tab or a blank.
static bool is_padded_frame(struct tsym_span line)
{
	struct tsym_script_line frame;
	return tsym_script_first_word_end(line) == 1 + TSYM_SCRIPT_ADDRESS_DIGITS &&
	       tsym_is_blank(line.data[0]) && tsym_script_line_parse(line, &frame);
}

static enum tsym_match probe(const struct tsym_probe *head)
{
	size_t lines = 0, fitting = 0;
	bool after_header = false;
	for (struct tsym_span text = head->text; text.size && lines < MOST_PROBED_LINES;) {
		struct tsym_span line = tsym_span_take_until(&text, '\n');
		if (tsym_span_trim(line).size == 0 || line.data[0] == '#')
			continue;
		struct tsym_script_line frame;
		if (after_header &&
		    (parse_frame_without_tab(line, &frame) ||
		     (line.data[0] == '\t' && tsym_script_line_parse(line, &frame))))
			return TSYM_MATCH_LIKELY;

		struct tsym_script_header header;
		tsym_script_header_parse(line, 0, &header);
		after_header = tsym_script_header_is_certain(&header);
		const unsigned usual = TSYM_SCRIPT_TASK | TSYM_SCRIPT_TIME | TSYM_SCRIPT_EVENT;
		if ((header.columns & usual) == usual)
			return TSYM_MATCH_LIKELY;
		if (header.name.size <= TSYM_SCRIPT_LONGEST_NAME &&
		    header.columns == TSYM_SCRIPT_NAME && tsym_span_ends_with(line, " "))
			continue; // as -F comm prints it
		lines += !tsym_span_starts_with(line, "  ") || after_header || header.frame.size;
		fitting += is_padded_frame(line) || (header.columns & TSYM_SCRIPT_FRAME) ||
			   (after_header && (header.columns & TSYM_SCRIPT_TASK));
	}
	return fitting * 3 > lines ? TSYM_MATCH_POSSIBLE : TSYM_MATCH_NONE;
}

const struct tsym_reader_format tsym_reader_perf_script = {
	.name = "perf-script",
	.summary = "the text of perf script, with any columns, or of simpleperf's report_sample.py",
	.probe = probe,
	.read = read_script,
};
