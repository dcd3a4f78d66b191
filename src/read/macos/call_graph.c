#include "read/macos/call_graph.h"

#include "read/macos/frame.h"

#define LEVEL_WIDTH 2
#define USUAL_THREAD_INDENT 4

struct walk {
	struct tsym_text_reader *text;
	tsym_macos_visitor *visit;
	void *context;

	bool found_graph, in_graph;
	bool after_blank_line;
	bool frames_have_modules;
	bool knows_indent;
	size_t thread_indent;
	int32_t pid, tid;
	struct tsym_buffer thread_name;
	TSYM_VECTOR(struct tsym_macos_node) path;
	size_t next_index;
	struct tsym_map waiting_locations; // a set
};

bool tsym_macos_line_opens_graph(struct tsym_span line)
{
	return tsym_span_is(tsym_span_trim(line), "Call graph:");
}

// As in "Thread 0xeac    DispatchQueue ...    101 samples (1-101)    priority 31"
bool tsym_macos_line_shows_spindump(struct tsym_span line)
{
	line = tsym_span_trim_start(line);
	if (tsym_span_take_prefix(&line, "Data Source:"))
		return tsym_span_find(line, "Stackshots");
	return tsym_span_starts_with(line, "Thread 0x") && tsym_span_find(line, " sample") &&
	       tsym_span_find(line, "priority ");
}

static bool ends_graph(struct tsym_span line)
{
	return tsym_span_is(line, "Call graph:") ||
	       tsym_span_starts_with(line, "Total number in stack") ||
	       tsym_span_starts_with(line, "Sort by top of stack") ||
	       tsym_span_starts_with(line, "Binary Images") ||
	       tsym_span_starts_with(line, "Binary images") ||
	       tsym_span_starts_with(line, "Analysis of sampling ");
}

static int32_t id_at_start(struct tsym_span text)
{
	uint64_t id;
	return tsym_take_decimal(&text, &id) && id <= INT32_MAX ? (int32_t)id : TSYM_NO_PID;
}

static struct tsym_error *close_down_to(struct walk *walk, size_t level)
{
	for (; walk->path.count > level; walk->path.count--) {
		uint32_t location = walk->path.items[walk->path.count - 1].location;
		struct tsym_macos_path path = {
			.pid = walk->pid,
			.tid = walk->tid,
			.thread_name = tsym_buffer_span(&walk->thread_name),
			.nodes = walk->path.items,
			.count = walk->path.count,
			.waits = tsym_map_get(&walk->waiting_locations, location) != TSYM_NO_ID,
		};
		TSYM_TRY(walk->visit(walk->context, &path));
	}
	return NULL;
}

static struct tsym_error *open_node(struct walk *walk, struct tsym_macos_node node)
{
	if (walk->path.count > TSYM_DEEPEST_STACK)
		return tsym_text_refuse(walk->text, "the call graph is over a million levels deep");
	node.index = walk->next_index++;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&walk->path, node));
	return NULL;
}

static struct tsym_error *open_thread(struct walk *walk, struct tsym_span name,
				      struct tsym_macos_node node)
{
	walk->thread_name.size = 0;
	tsym_put_span(&walk->thread_name, name);
	TSYM_TRY(tsym_buffer_check(&walk->thread_name));
	walk->tid = tsym_span_take_prefix(&name, "Thread_") ? id_at_start(name) : TSYM_NO_PID;
	walk->next_index = 0;
	node.location = TSYM_NO_ID;
	return open_node(walk, node);
}

static struct tsym_error *fill_gap(struct walk *walk, size_t level)
{
	struct tsym_macos_node gap = { .is_gap = true };
	if (walk->path.count == 0)
		TSYM_TRY(open_thread(walk, TSYM_SPAN(TSYM_UNKNOWN_NAME), gap));
	if (walk->path.count < level)
		TSYM_TRY(tsym_text_frame_add_unknown(walk->text->reading->profile, &gap.location));
	while (walk->path.count < level)
		TSYM_TRY(open_node(walk, gap));
	return NULL;
}

// A child never gets more than its parent has left, so the total stays that of the thread lines.
static uint64_t take_from_parent(struct walk *walk, uint64_t count, struct tsym_span line)
{
	for (size_t i = walk->path.count; i-- > 0;) {
		struct tsym_macos_node *parent = &walk->path.items[i];
		if (parent->is_gap)
			continue;
		if (count > parent->self) {
			tsym_text_skip_line(walk->text,
					    "the count is more than its caller has left", line);
			count = parent->self;
		}
		parent->self -= count;
		break;
	}
	return count;
}

static struct tsym_error *locate(struct walk *walk, struct tsym_span text, uint32_t *ret)
{
	*ret = tsym_location_cache_find(&walk->text->cache, text);
	if (*ret != TSYM_NO_ID)
		return NULL;

	struct tsym_text_frame frame = tsym_macos_frame_parse(text);
	walk->frames_have_modules |= frame.module.size > 0;
	TSYM_TRY(tsym_text_frame_add(walk->text->reading->profile, &frame, NULL, 0, ret));
	if (tsym_macos_frame_waits(&frame))
		TSYM_TRY_ALLOC(tsym_map_put(&walk->waiting_locations, *ret, 1));
	return tsym_location_cache_put(&walk->text->cache, text, *ret);
}

// The marks that guide the eye down the tree mean no more than blanks.
static size_t measure_indent(struct tsym_span line)
{
	// The line's ending is still there to stop strspn(), which is faster than a loop.
	size_t indent = strspn(line.data, " +!:|");
	return TSYM_MIN(indent, line.size);
}

static bool take_count(struct tsym_span *text, uint64_t *ret)
{
	if (!tsym_take_decimal(text, ret) || text->size == 0 || !tsym_is_blank(text->data[0]))
		return false;
	*text = tsym_span_trim_start(*text);
	return true;
}

static bool name_may_be_cut(const struct walk *walk, struct tsym_span text)
{
	return tsym_text_line_may_be_cut(walk->text) && walk->frames_have_modules &&
	       !tsym_span_find(text, "[0x");
}

static struct tsym_error *take_node(struct walk *walk, struct tsym_span line, size_t indent)
{
	struct tsym_span text = tsym_span_skip(line, indent);
	struct tsym_macos_node node = { 0 };
	bool has_count = take_count(&text, &node.self);
	if (!walk->knows_indent && has_count && !tsym_span_find(text, " (in ")) {
		walk->thread_indent = indent; // pasting may have moved the whole report
		walk->knows_indent = true;
	}
	if (indent < walk->thread_indent || (indent - walk->thread_indent) % LEVEL_WIDTH)
		return tsym_text_skip_line(walk->text, "the indentation fits no level", line);

	// Even a bad line closes its elders, so that its children are not taken for theirs.
	size_t level = (indent - walk->thread_indent) / LEVEL_WIDTH;
	TSYM_TRY(close_down_to(walk, level));
	if (!has_count)
		return tsym_text_skip_line(walk->text, "expected a count and a name", line);
	if (level == 0)
		return open_thread(walk, text, node);
	if (name_may_be_cut(walk, text))
		return tsym_text_skip_line(walk->text, "the line is cut off", line);

	TSYM_TRY(fill_gap(walk, level));
	node.self = take_from_parent(walk, node.self, line);
	TSYM_TRY(locate(walk, text, &node.location));
	return open_node(walk, node);
}

static struct tsym_error *take_other_line(struct walk *walk, struct tsym_span line)
{
	if (tsym_macos_line_opens_graph(line)) {
		walk->found_graph = walk->in_graph = true;
		walk->thread_indent = USUAL_THREAD_INDENT;
		walk->knows_indent = false;
	} else if (tsym_span_starts_with(line, "Analysis of sampling ")) {
		const char *pid = tsym_span_find(line, "(pid ");
		size_t skipped = pid ? (size_t)(pid - line.data) + strlen("(pid ") : line.size;
		walk->pid = id_at_start(tsym_span_skip(line, skipped));
	} else if (!walk->found_graph && tsym_macos_line_shows_spindump(line)) {
		return tsym_text_refuse(walk->text,
					"this is a spindump report, which tracesym does "
					"not read; record with `sample PID`");
	}
	return NULL;
}

static struct tsym_error *take_line(void *context, struct tsym_span line)
{
	struct walk *walk = context;
	line = tsym_span_trim_end(line);
	walk->after_blank_line = line.size == 0;
	if (line.size == 0)
		return NULL;

	size_t indent = measure_indent(line);
	if (walk->in_graph && !ends_graph(tsym_span_skip(line, indent)))
		return take_node(walk, line, indent);
	walk->in_graph = false;
	TSYM_TRY(close_down_to(walk, 0));
	return take_other_line(walk, tsym_span_trim_start(line));
}

static bool find_indent(struct tsym_span line, size_t *ret)
{
	if (!tsym_macos_line_opens_graph(line))
		return false;
	*ret = line.size - tsym_span_trim_start(line).size;
	return true;
}

static struct tsym_error *walk_lines(struct walk *walk)
{
	walk->text->lines.find_indent = find_indent;
	TSYM_TRY(tsym_text_each_line(walk->text, take_line, walk));
	if (walk->in_graph && !walk->after_blank_line)
		tsym_text_skip_line(walk->text,
				    "the report ends inside its call graph, so threads and callees "
				    "may be missing",
				    TSYM_SPAN(""));
	return close_down_to(walk, 0);
}

struct tsym_error *tsym_macos_walk(struct tsym_text_reader *text, tsym_macos_visitor *visit,
				   void *context, bool *ret)
{
	struct walk walk = { .text = text, .visit = visit, .context = context, .pid = TSYM_NO_PID };
	struct tsym_error *err = walk_lines(&walk);
	tsym_text_finish(text);
	tsym_buffer_deinit(&walk.thread_name);
	TSYM_VECTOR_DEINIT(&walk.path);
	tsym_map_deinit(&walk.waiting_locations);
	*ret = walk.found_graph;
	return err;
}
