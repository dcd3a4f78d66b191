#include "read/macos/call_graph.h"

#include "read/macos/spindump.h"

#define LEVEL_WIDTH 2
#define USUAL_THREAD_INDENT 4
#define MOST_NODES (UINT32_MAX / 2)

enum section {
	OUTSIDE,
	SAMPLE_GRAPH,
	SPINDUMP_HEAD, // of a process, whose frames may follow with no line for a thread
	SPINDUMP_GRAPH,
	IMAGES,
};

struct open_node {
	size_t index;
	bool is_gap; // stands for a level that has no line or no count
};

struct walk {
	struct tsym_text_reader *text;
	struct tsym_macos_graph *graph;

	enum section section;
	bool after_blank_line;
	bool frames_have_modules;
	bool samples_only_running; // as in a report on the use of the CPU
	bool knows_indent;
	size_t thread_indent; // in spindump, that of the outermost frames too
	uint32_t process;     // counts up
	int32_t pid;
	struct tsym_buffer process_name, scratch;
	TSYM_VECTOR(struct open_node) path;
};

static void walk_deinit(struct walk *walk)
{
	tsym_buffer_deinit(&walk->process_name);
	tsym_buffer_deinit(&walk->scratch);
	TSYM_VECTOR_DEINIT(&walk->path);
}

bool tsym_macos_line_opens_graph(struct tsym_span line)
{
	return tsym_span_is(tsym_span_trim(line), "Call graph:");
}

bool tsym_macos_line_shows_spindump(struct tsym_span line)
{
	line = tsym_span_trim_start(line);
	if (tsym_span_take_prefix(&line, "Data Source:"))
		return tsym_span_find(line, "tackshots"); // or "Microstackshots"
	struct tsym_spindump_thread thread;
	return tsym_span_starts_with(line, "Powerstats for:") ||
	       tsym_spindump_thread_parse(line, &thread);
}

static bool opens_images(struct tsym_span line)
{
	return tsym_span_starts_with(line, "Binary Images") ||
	       tsym_span_starts_with(line, "Binary images");
}

static bool ends_graph(struct tsym_span line)
{
	return tsym_span_is(line, "Call graph:") ||
	       tsym_span_starts_with(line, "Total number in stack") ||
	       tsym_span_starts_with(line, "Sort by top of stack") || opens_images(line) ||
	       tsym_span_starts_with(line, "Analysis of sampling ");
}

static int32_t id_at_start(struct tsym_span text)
{
	uint64_t id;
	return tsym_take_decimal(&text, &id) && id <= INT32_MAX ? (int32_t)id : TSYM_NO_PID;
}

static void close_down_to(struct walk *walk, size_t level)
{
	walk->path.count = TSYM_MIN(walk->path.count, level);
}

static struct tsym_error *open_node(struct walk *walk, uint32_t id, uint64_t count, bool is_gap)
{
	struct tsym_macos_graph *graph = walk->graph;
	if (walk->path.count > TSYM_DEEPEST_STACK)
		return tsym_text_refuse(walk->text, "the call graph is over a million levels deep");
	if (graph->nodes.count == MOST_NODES)
		return tsym_text_refuse(walk->text, "the call graph has too many lines");
	struct tsym_macos_node node = { count, (uint32_t)walk->path.count, id };
	TSYM_TRY_ALLOC(
		TSYM_VECTOR_PUSH(&walk->path, (struct open_node){ graph->nodes.count, is_gap }) &&
		TSYM_VECTOR_PUSH(&graph->nodes, node));
	return NULL;
}

static struct tsym_error *open_thread(struct walk *walk, struct tsym_span name, int32_t tid,
				      uint64_t count, bool is_gap)
{
	struct tsym_macos_graph *graph = walk->graph;
	TSYM_TRY_ALLOC(name.data = tsym_arena_copy(&graph->strings, name));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&graph->threads,
					(struct tsym_macos_thread){ walk->pid, tid, name }));
	close_down_to(walk, 0);
	return open_node(walk, (uint32_t)graph->threads.count - 1, count, is_gap);
}

// An empty text stands for an unknown frame.
static struct tsym_error *add_frame(struct walk *walk, struct tsym_span text, uint32_t *ret)
{
	struct tsym_macos_graph *graph = walk->graph;
	walk->scratch.size = 0;
	tsym_put_span(&walk->scratch, TSYM_BYTES_OF(walk->process));
	tsym_put_span(&walk->scratch, text);
	TSYM_TRY(tsym_buffer_check(&walk->scratch));
	TSYM_TRY_ALLOC(tsym_intern_add(&graph->frame_texts, tsym_buffer_span(&walk->scratch), ret));
	if (*ret < graph->frames.count)
		return NULL;

	text = tsym_span_skip(tsym_intern_get(&graph->frame_texts, *ret), sizeof(walk->process));
	struct tsym_macos_frame frame = walk->section == SAMPLE_GRAPH
						? tsym_macos_frame_parse(text)
						: tsym_spindump_frame_parse(text);
	frame.process = walk->process;
	walk->frames_have_modules |= frame.text.module.size > 0;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&graph->frames, frame));
	return NULL;
}

static struct tsym_error *fill_gap(struct walk *walk, size_t level)
{
	if (walk->path.count == 0)
		TSYM_TRY(open_thread(walk, TSYM_SPAN(TSYM_UNKNOWN_NAME), TSYM_NO_PID, 0, true));
	uint32_t unknown = 0;
	if (walk->path.count < level)
		TSYM_TRY(add_frame(walk, TSYM_SPAN(""), &unknown));
	while (walk->path.count < level)
		TSYM_TRY(open_node(walk, unknown, 0, true));
	return NULL;
}

// A child never gets more than its parent has left, so the total stays that of the thread lines.
static uint64_t take_from_parent(struct walk *walk, uint64_t count, struct tsym_span line)
{
	for (size_t i = walk->path.count; i-- > 0;) {
		if (walk->path.items[i].is_gap)
			continue;
		struct tsym_macos_node *parent =
			&walk->graph->nodes.items[walk->path.items[i].index];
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

// The marks that guide the eye down the tree mean no more than blanks.
static size_t measure_indent(struct tsym_span line, const char *marks)
{
	// The line's ending is still there to stop strspn(), which is faster than a loop.
	size_t indent = strspn(line.data, marks);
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

static struct tsym_error *take_frame(struct walk *walk, struct tsym_span line, size_t level,
				     uint64_t count, struct tsym_span text)
{
	if (name_may_be_cut(walk, text))
		return tsym_text_skip_line(walk->text, "the line is cut off", line);
	TSYM_TRY(fill_gap(walk, level));
	uint32_t id = 0;
	TSYM_TRY(add_frame(walk, text, &id));
	return open_node(walk, id, take_from_parent(walk, count, line), false);
}

static bool find_level(const struct walk *walk, size_t indent, size_t *ret)
{
	*ret = (indent - walk->thread_indent) / LEVEL_WIDTH;
	return indent >= walk->thread_indent && (indent - walk->thread_indent) % LEVEL_WIDTH == 0;
}

static struct tsym_error *take_sample_node(struct walk *walk, struct tsym_span line, size_t indent)
{
	struct tsym_span text = tsym_span_skip(line, indent);
	uint64_t count = 0;
	bool has_count = take_count(&text, &count);
	if (!walk->knows_indent && has_count && !tsym_span_find(text, " (in ")) {
		walk->thread_indent = indent; // pasting may have moved the whole report
		walk->knows_indent = true;
	}
	size_t level;
	if (!find_level(walk, indent, &level))
		return tsym_text_skip_line(walk->text, "the indentation fits no level", line);

	// Even a bad line closes its elders, so that its children are not taken for theirs.
	close_down_to(walk, level);
	if (!has_count)
		return tsym_text_skip_line(walk->text, "expected a count and a name", line);
	if (level > 0)
		return take_frame(walk, line, level, count, text);
	struct tsym_span id = text;
	return open_thread(walk, text,
			   tsym_span_take_prefix(&id, "Thread_") ? id_at_start(id) : TSYM_NO_PID,
			   count, false);
}

// A report covers many processes, so a thread is named after its own too.
static struct tsym_error *open_spindump_thread(struct walk *walk,
					       struct tsym_spindump_thread thread)
{
	struct tsym_buffer *name = &walk->scratch;
	name->size = 0;
	tsym_put_span(name, tsym_buffer_span(&walk->process_name));
	tsym_put_text(name, name->size && thread.name.size ? ": " : "");
	tsym_put_span(name, thread.name);
	TSYM_TRY(tsym_buffer_check(name));
	walk->section = SPINDUMP_GRAPH;
	walk->graph->was_found = true;
	walk->knows_indent = false;
	return open_thread(walk, tsym_buffer_span(name), thread.tid, thread.count, !thread.count);
}

static struct tsym_error *take_spindump_node(struct walk *walk, struct tsym_span line)
{
	size_t indent = measure_indent(line, " *"), level;
	struct tsym_span text = tsym_span_skip(line, indent);
	uint64_t count = 0;
	bool has_count = take_count(&text, &count);
	if (walk->section == SPINDUMP_HEAD) {
		if (!has_count || !tsym_spindump_is_frame(text))
			return NULL;
		TSYM_TRY(open_spindump_thread(walk, (struct tsym_spindump_thread){ TSYM_NO_PID }));
	}
	if (tsym_span_starts_with(text, "<") && !tsym_spindump_is_frame(text))
		return NULL; // a note on the state of the thread
	if (!has_count && walk->after_blank_line) {
		walk->section = OUTSIDE;
		return NULL;
	}
	if (!walk->knows_indent)
		walk->thread_indent = indent;
	walk->knows_indent |= has_count;
	if (!find_level(walk, indent, &level))
		return tsym_text_skip_line(walk->text, "the indentation fits no level", line);
	close_down_to(walk, ++level);
	if (!has_count)
		return tsym_text_skip_line(walk->text, "expected a count and a name", line);

	size_t known = walk->graph->nodes.count;
	TSYM_TRY(take_frame(walk, line, level, count, tsym_spindump_without_times(text)));
	if (walk->graph->nodes.count == known)
		return NULL;
	uint32_t id = walk->graph->nodes.items[walk->graph->nodes.count - 1].id;
	struct tsym_macos_frame *frame = &walk->graph->frames.items[id];
	if (indent && line.data[indent - 1] == '*')
		frame->text.flags |= TSYM_LOCATION_KERNEL;
	if (walk->samples_only_running)
		frame->state = TSYM_MACOS_RUNS;
	return NULL;
}

static struct tsym_error *take_image(struct walk *walk, struct tsym_span line)
{
	struct tsym_macos_image image;
	if (!tsym_macos_image_parse(line, &image))
		return NULL;
	image.process = walk->process;
	TSYM_TRY_ALLOC(image.path.data = tsym_arena_copy(&walk->graph->strings, image.path));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&walk->graph->images, image));
	return NULL;
}

static void open_sample_graph(struct walk *walk)
{
	walk->graph->was_found = true;
	walk->section = SAMPLE_GRAPH;
	walk->thread_indent = USUAL_THREAD_INDENT;
	walk->knows_indent = false;
	walk->process++;
	close_down_to(walk, 0);
}

static struct tsym_error *take_other_line(struct walk *walk, struct tsym_span line)
{
	struct tsym_span text = tsym_span_trim_start(line), name;
	struct tsym_spindump_thread thread;
	if (tsym_macos_line_opens_graph(text)) {
		open_sample_graph(walk);
	} else if (tsym_span_starts_with(text, "Analysis of sampling ")) {
		const char *pid = tsym_span_find(text, "(pid ");
		size_t skipped = pid ? (size_t)(pid - text.data) + strlen("(pid ") : text.size;
		walk->pid = id_at_start(tsym_span_skip(text, skipped));
		walk->section = OUTSIDE;
	} else if (opens_images(text)) {
		walk->section = IMAGES;
	} else if (tsym_spindump_process_parse(text, &name, &walk->pid)) {
		walk->samples_only_running = tsym_span_starts_with(text, "Powerstats");
		walk->section = walk->samples_only_running ? SPINDUMP_HEAD : OUTSIDE;
		walk->process++;
		walk->process_name.size = 0;
		tsym_put_span(&walk->process_name, name);
		return tsym_buffer_check(&walk->process_name);
	} else if (tsym_spindump_thread_parse(text, &thread)) {
		return open_spindump_thread(walk, thread);
	} else if (walk->section == IMAGES) {
		return take_image(walk, text);
	} else if (walk->section != OUTSIDE) {
		return take_spindump_node(walk, line);
	}
	return NULL;
}

static struct tsym_error *take_text(struct walk *walk, struct tsym_span line)
{
	if (walk->section == SAMPLE_GRAPH) {
		size_t indent = measure_indent(line, " +!:|");
		if (!ends_graph(tsym_span_skip(line, indent)))
			return take_sample_node(walk, line, indent);
		walk->section = OUTSIDE;
	}
	return take_other_line(walk, line);
}

static struct tsym_error *take_line(void *context, struct tsym_span line)
{
	struct walk *walk = context;
	line = tsym_span_trim_end(line);
	struct tsym_error *err = line.size ? take_text(walk, line) : NULL;
	walk->after_blank_line = line.size == 0;
	return err;
}

static bool find_indent(struct tsym_span line, size_t *ret)
{
	if (!tsym_macos_line_opens_graph(line))
		return false;
	*ret = line.size - tsym_span_trim_start(line).size;
	return true;
}

struct tsym_error *tsym_macos_graph_read(struct tsym_text_reader *text,
					 struct tsym_macos_graph *graph)
{
	TSYM_SCOPED(walk) walk = { text, graph, .pid = TSYM_NO_PID };
	text->lines.find_indent = find_indent;
	TSYM_TRY(tsym_text_each_line(text, take_line, &walk));
	if ((walk.section == SAMPLE_GRAPH || walk.section == SPINDUMP_GRAPH) &&
	    !walk.after_blank_line)
		tsym_text_skip_line(text,
				    "the report ends inside its call graph, so threads and callees "
				    "may be missing",
				    TSYM_SPAN(""));
	tsym_macos_images_sort(&graph->images);
	return NULL;
}

void tsym_macos_graph_deinit(struct tsym_macos_graph *graph)
{
	TSYM_VECTOR_DEINIT(&graph->nodes);
	TSYM_VECTOR_DEINIT(&graph->threads);
	TSYM_VECTOR_DEINIT(&graph->frames);
	TSYM_VECTOR_DEINIT(&graph->images);
	tsym_intern_deinit(&graph->frame_texts);
	tsym_arena_deinit(&graph->strings);
}
