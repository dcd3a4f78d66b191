// Apple's reports as text. A frame has only an address, and the images follow the last thread.
//     Thread 0 Crashed:
//     1   App    0x0000000104a5be30 0x104a58000 + 15920
//     Last Exception Backtrace:
//     (0x18d0ed5f0 0x104a5be30)
// The call graphs of `sample` and spindump are no stacks, but their "???" are named too.
#include <inttypes.h>

#include "read/logs/fields.h"
#include "read/logs/layout.h"
#include "read/macos/call_graph.h"
#include "read/macos/spindump.h"

// Between a thread and the images lie registers and summaries.
#define MOST_QUIET_LINES 4096

extern const struct tsym_log_layout tsym_layout_apple;

enum section { OUTSIDE, THREAD, EXCEPTION, SAMPLE_GRAPH, SPINDUMP_GRAPH, IMAGES };

// Kept in a frame's `form`.
enum form { NUMBERED, LISTED, SAMPLE_NODE, SPINDUMP_NODE };

// How well a stack says where the crash happened.
enum rank { OTHER_THREAD, CRASHED_THREAD, THROWING_STACK };

struct apple {
	enum section section;
	size_t prefix; // that a log has put before the section's title
	bool is_open;  // frames wait for their images
	uint64_t first_line, last_busy_line;
	bool starts_stack, has_first_thread;
	uint64_t innermost; // address in the stack at hand
	enum rank rank, best_rank;
	uint64_t best_stack;
	size_t last_indent; // of the last node, if that was added as a frame
	struct tsym_macos_images images;
};

static void deinit(void *state)
{
	TSYM_VECTOR_DEINIT(&((struct apple *)state)->images);
}

// Until then, `value` is the load address that the frame itself gives, or 0.
static void place_in_image(const struct apple *apple, struct tsym_log_frame *frame)
{
	uint64_t address = frame->address.runtime;
	const struct tsym_macos_image *image = tsym_macos_images_find(&apple->images, 0, &address);
	if (!image || !image->uuid.size)
		return;
	uint64_t load = frame->address.value, signature = frame->address.runtime - address;
	if (load ? load != image->start && load != image->start + signature : !image->end)
		return;
	frame->build_id = image->uuid;
	frame->address.value = address - image->start;
	if (image->path.size && (!frame->path || image->path.data[0] == '/'))
		frame->path = image->path.data;
	frame->has_address = frame->path && !frame->file;
}

static struct tsym_error *finish(struct tsym_log *log, void *state, struct tsym_span text)
{
	struct apple *apple = state;
	if (!apple->is_open) {
		*apple = (struct apple){ .images = apple->images };
		return NULL;
	}
	tsym_macos_images_sort(&apple->images);
	for (size_t i = log->frames.count;
	     i-- > 0 && log->frames.items[i].line_number >= apple->first_line;) {
		struct tsym_log_frame *frame = &log->frames.items[i];
		if (frame->layout != &tsym_layout_apple)
			continue;
		place_in_image(apple, frame);
		if (apple->best_rank != OTHER_THREAD)
			frame->in_first_stack = frame->stack == apple->best_stack;
	}
	apple->images.count = 0;
	*apple = (struct apple){ .images = apple->images };
	log->holds_passage = false;
	tsym_log_end_report(log);
	return NULL;
}

// Each report gets a passage of its own, since those have a limit.
static struct tsym_error *end_report(struct tsym_log *log, struct apple *apple)
{
	log->ends_passage = apple->is_open;
	return finish(log, apple, (struct tsym_span){ 0 });
}

static struct tsym_error *add_frame(struct tsym_log *log, struct apple *apple,
				    struct tsym_log_frame frame, struct tsym_span replaced)
{
	if (!apple->is_open)
		apple->first_line = log->line_number;
	apple->is_open = log->holds_passage = true;
	apple->last_busy_line = log->line_number;
	frame.address_kind = TSYM_ADDRESS_IMAGE_OFFSET;
	frame.starts_stack = apple->starts_stack;
	apple->starts_stack = false;
	TSYM_TRY(tsym_log_add_frame(log, frame, replaced));
	if (apple->rank > apple->best_rank) {
		apple->best_rank = apple->rank;
		apple->best_stack = log->frames.items[log->frames.count - 1].stack;
	}
	return NULL;
}

// What an earlier run has added after the offset: " in main a.c:3:7 (inlined)".
static bool take_our_name(struct tsym_span *text, struct tsym_named_line *line)
{
	for (struct tsym_span rest = *text; tsym_find_after(rest, " + ", &rest);) {
		uint64_t number;
		if (!tsym_take_decimal(&rest, &number) || !tsym_span_take_prefix(&rest, " in "))
			continue;
		tsym_span_take_suffix(&rest, " (inlined)");
		*text = rest;
		struct tsym_named_line with_column = { 0 };
		if (tsym_parse_source_line(tsym_take_last_word(&rest), &with_column) &&
		    with_column.file.size) {
			*line = with_column;
			tsym_parse_source_line(with_column.file, line);
			*text = rest;
		}
		return true;
	}
	return false;
}

// "0x104a58000 + 15920", "App + 15920", or "main + 40 (main.m:12) [inlined]".
static struct tsym_error *parse_place(struct tsym_log *log, struct tsym_span text,
				      struct tsym_span image, struct tsym_log_frame *frame)
{
	struct tsym_named_line source = { 0 };
	if (take_our_name(&text, &source)) {
		source.file = source.file.size ? source.file : TSYM_SPAN("??");
	} else {
		tsym_span_take_suffix(&text, " [inlined]");
		struct tsym_span rest = text, group;
		if (tsym_take_last_group(&rest, &group) && tsym_parse_source_line(group, &source))
			text = rest;
		uint64_t offset;
		bool has_offset = tsym_macos_take_offset(&text, &offset);
		if (tsym_span_is(text, "???") ||
		    (has_offset && (tsym_span_equal(text, image) ||
				    (tsym_span_starts_with(text, "0x") &&
				     tsym_parse_hex(text, &frame->address.value)))))
			text.size = 0;
	}
	frame->source_line = source.number;
	TSYM_TRY(tsym_log_keep(log, source.file, &frame->file));
	return tsym_log_keep(log, text, &frame->function);
}

static struct tsym_error *parse_numbered(struct tsym_log *log, struct apple *apple,
					 struct tsym_span line)
{
	struct tsym_log_frame frame = { .form = NUMBERED };
	struct tsym_span rest = line;
	if (!tsym_parse_decimal(tsym_span_take_word(&rest), &frame.number))
		return NULL;
	struct tsym_span image = rest, word;
	do
		word = tsym_span_take_word(&rest);
	while (word.size && !(tsym_span_starts_with(word, "0x") &&
			      tsym_parse_hex(word, &frame.address.runtime)));
	image = tsym_span_trim(tsym_span_between(image.data, word.data));
	if (!word.size || !image.size)
		return NULL;
	// The calls that were inlined at the running instruction have a line each.
	if (apple->starts_stack)
		apple->innermost = frame.number == 0 ? frame.address.runtime : 0;
	else if (frame.address.runtime != apple->innermost || !log->frames.count ||
		 !log->frames.items[log->frames.count - 1].file)
		apple->innermost = 0;
	bool is_exact = apple->section == THREAD && apple->innermost;
	frame.address.kind = is_exact ? TSYM_LOGGED_EXACT : TSYM_LOGGED_RETURN;
	TSYM_TRY(tsym_log_keep(log, image, &frame.path));
	TSYM_TRY(parse_place(log, tsym_span_trim(rest), image, &frame));
	return add_frame(log, apple, frame, tsym_span_end(line));
}

static struct tsym_error *parse_list(struct tsym_log *log, struct apple *apple,
				     struct tsym_span line)
{
	if (!tsym_span_take_suffix(&line, ")"))
		return NULL;
	struct tsym_log_frame frame = { .address.kind = TSYM_LOGGED_RETURN, .form = LISTED };
	for (; tsym_take_hex(&line, &frame.address.runtime); frame.number++) {
		TSYM_TRY(add_frame(log, apple, frame, tsym_span_head(line, 0)));
		line = tsym_span_trim_start(line);
	}
	return NULL;
}

// A node is taken for a running instruction until a callee follows it.
static struct tsym_error *parse_node(struct tsym_log *log, struct apple *apple,
				     struct tsym_span line)
{
	size_t indent = 0;
	while (indent < line.size && strchr(" +!:|*", line.data[indent]))
		indent++;
	struct tsym_span text = tsym_span_skip(line, indent);
	uint64_t count;
	if (!tsym_take_decimal(&text, &count) || !tsym_span_find(text, "[0x"))
		return NULL;
	log->has_taken_line = true;
	apple->last_busy_line = log->line_number;
	tsym_log_keep_open(log);
	bool in_kernel = indent && line.data[indent - 1] == '*';
	if (apple->last_indent && indent > apple->last_indent && !in_kernel &&
	    tsym_log_follows_frame(log) && log->frames.count)
		log->frames.items[log->frames.count - 1].address.kind = TSYM_LOGGED_RETURN;
	apple->last_indent = 0;

	text = tsym_span_trim_start(text);
	bool is_sample = apple->section == SAMPLE_GRAPH;
	struct tsym_macos_frame node =
		is_sample ? tsym_macos_frame_parse(text) : tsym_spindump_frame_parse(text);
	if (in_kernel || node.text.line.name.size || !node.has_address || node.has_more_addresses ||
	    node.text.place_kind != TSYM_PLACE_OFFSET)
		return NULL;
	struct tsym_log_frame frame = { { .value = node.address - node.text.place,
					  .runtime = node.address },
					.is_aside = true,
					.form = is_sample ? SAMPLE_NODE : SPINDUMP_NODE };
	TSYM_TRY(tsym_log_keep(log, node.text.module, &frame.path));
	apple->last_indent = indent;
	const char *address = tsym_span_find(text, "[0x");
	return add_frame(log, apple, frame,
			 is_sample ? text : tsym_span_between(text.data, address));
}

static struct tsym_error *parse_image(struct tsym_log *log, struct apple *apple,
				      struct tsym_span line)
{
	struct tsym_macos_image image;
	if (!tsym_macos_image_parse(line, &image))
		return line.size && !tsym_span_find(line, "0x") ? end_report(log, apple) : NULL;
	log->has_taken_line = true;
	apple->last_busy_line = log->line_number;
	TSYM_TRY(tsym_log_keep(log, image.path, &image.path.data));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&apple->images, image));
	return NULL;
}

struct title {
	enum section section;
	enum rank rank;
	bool is_first_thread;
	const char *start;
};

// "Thread 3:", "Thread 0 Crashed:: Dispatch queue: com.apple.main-thread"
static bool parse_thread_title(struct tsym_span text, struct title *title)
{
	struct tsym_spindump_thread thread;
	if (tsym_spindump_thread_parse(text, &thread)) {
		title->section = SPINDUMP_GRAPH;
		return true;
	}
	uint64_t number;
	if (!tsym_span_take_prefix(&text, "Thread ") || !tsym_take_decimal(&text, &number))
		return false;
	title->section = THREAD;
	title->is_first_thread = number == 0;
	title->rank = tsym_span_take_prefix(&text, " Crashed") ? CRASHED_THREAD : OTHER_THREAD;
	return tsym_span_starts_with(text, ":") || tsym_span_starts_with(text, " Attributed:") ||
	       tsym_span_starts_with(text, " Highlighted:");
}

static bool parse_title(struct tsym_span line, struct title *ret)
{
	*ret = (struct title){ EXCEPTION, THROWING_STACK };
	if ((ret->start = tsym_span_find(line, "Last Exception Backtrace:")) ||
	    (ret->start = tsym_span_find(line, "Application Specific Backtrace")))
		return true;
	*ret = (struct title){ SAMPLE_GRAPH };
	if ((ret->start = tsym_span_find(line, "Call graph:")))
		return true;
	*ret = (struct title){ SPINDUMP_GRAPH };
	if ((ret->start = tsym_span_find(line, "Powerstats for:")))
		return true;
	ret->start = tsym_span_find(line, "Thread ");
	return ret->start &&
	       parse_thread_title(tsym_span_between(ret->start, line.data + line.size), ret);
}

// The images of the next report must not name the frames of one that has none.
static bool starts_report(struct tsym_span text)
{
	text = tsym_span_trim_start(text);
	return tsym_span_starts_with(text, "Process:") ||
	       tsym_span_starts_with(text, "Incident Identifier:");
}

static struct tsym_error *open_section(struct tsym_log *log, struct apple *apple,
				       struct tsym_span line, struct title title)
{
	if (apple->section == IMAGES || title.section == SAMPLE_GRAPH ||
	    (title.is_first_thread && apple->has_first_thread))
		TSYM_TRY(finish(log, apple, line));
	apple->has_first_thread |= title.is_first_thread;
	apple->section = title.section;
	apple->rank = title.rank;
	apple->prefix = (size_t)(title.start - line.data);
	apple->last_busy_line = log->line_number;
	apple->starts_stack = true;
	tsym_log_keep_open(log);
	return NULL;
}

static struct tsym_error *parse(struct tsym_log *log, void *state, struct tsym_span line)
{
	struct apple *apple = state;
	struct title title;
	if (parse_title(line, &title))
		return open_section(log, apple, line, title);
	if (apple->section == OUTSIDE && !apple->is_open)
		return NULL;

	bool is_graph = apple->section == SAMPLE_GRAPH || apple->section == SPINDUMP_GRAPH;
	struct tsym_span text = tsym_span_trim_start(tsym_span_skip(line, apple->prefix));
	if (starts_report(text) || starts_report(line) ||
	    log->line_number - apple->last_busy_line > MOST_QUIET_LINES)
		return end_report(log, apple);
	if (tsym_span_find(line, "Binary Images")) {
		apple->section = apple->is_open ? IMAGES : OUTSIDE;
		return NULL;
	}
	if (apple->section == IMAGES)
		return parse_image(log, apple, text);
	if (apple->section == EXCEPTION && tsym_span_take_prefix(&text, "("))
		return parse_list(log, apple, text);
	// A row of dashes stands for the frames of a recursion.
	if (is_graph ? tsym_span_starts_with(text, "Total number in stack")
		     : text.size && !tsym_is_digit(text.data[0]) && text.data[0] != '-')
		apple->section = OUTSIDE;
	if (apple->section == OUTSIDE)
		return NULL;
	return is_graph ? parse_node(log, apple, line) : parse_numbered(log, apple, text);
}

static void put_source(struct tsym_buffer *out, struct tsym_log_call call)
{
	tsym_put_span(out, tsym_span_basename(call.file));
	tsym_put_format(out, ":%u", call.line);
}

// As the tool itself prints a node that it has named.
static bool put_node(struct tsym_buffer *out, const struct tsym_log_frame *frame,
		     const struct tsym_log_naming *naming)
{
	struct tsym_log_call call = naming->calls[naming->count - 1];
	struct tsym_macos_frame node =
		frame->form == SAMPLE_NODE
			? tsym_macos_frame_parse(naming->replaced)
			: tsym_spindump_frame_parse(tsym_span_trim_end(naming->replaced));
	if (frame->form == SAMPLE_NODE) {
		tsym_put_span(out, call.function);
		tsym_put_text(out, "  (in ");
		tsym_put_span(out, node.text.module);
		tsym_put_format(out, ") + %" PRIu64 "  [%#" PRIx64 "]%s", naming->offset,
				frame->address.runtime, call.line ? "  " : "");
		if (call.line)
			put_source(out, call);
	} else if (frame->form == SPINDUMP_NODE) {
		tsym_put_span(out, call.function);
		tsym_put_format(out, " + %" PRIu64 " (", naming->offset);
		if (call.line)
			put_source(out, call);
		tsym_put_text(out, call.line ? " in " : "");
		tsym_put_span(out, node.text.module);
		tsym_put_format(out, " + %" PRIu64 ") ", node.text.place);
	}
	return frame->form == SAMPLE_NODE || frame->form == SPINDUMP_NODE;
}

// A list of addresses is on one line, which would be hard to read with its names.
static void put_name(struct tsym_buffer *out, const struct tsym_log_frame *frame,
		     struct tsym_span name)
{
	tsym_put_text(out, " in ");
	tsym_put_span(out, name);
	tsym_put_text(out, frame->form == LISTED ? "\n" : "");
}

const struct tsym_log_layout tsym_layout_apple = {
	.name = "apple",
	.marks = { "Thread ", "Last Exception Backtrace", "Application Specific Backtrace",
		   "Call graph:", "Powerstats for:" },
	.state_size = sizeof(struct apple),
	.deinit = deinit,
	.parse = parse,
	.finish = finish,
	.put_name = put_name,
	.rewrite = put_node,
	.joins_stacks = true,
	.has_uuids = true,
};
