#include "analyze/view.h"

#include "analyze/short_paths.h"
#include "analyze/stable_name.h"
#include "analyze/twins.h"

// In one stack, once inlined calls are expanded.
#define MOST_FRAMES (16 * TSYM_DEEPEST_STACK)
#define FRAMES_PER_BATCH 4096 // it ends with the row that passes this

// What tells frames apart. It has no padding.
struct frame_key {
	uint32_t label, module, file, line;
	uint16_t kind, flags;
};

// The frames of a location. Most have one, which then stands in `first` itself.
struct expansion {
	uint32_t first; // an index into `location_frames`
	uint32_t count; // 0 until the location is labelled
};

struct builder {
	struct tsym_view *view;
	const struct tsym_profile *profile;

	struct tsym_intern frame_keys; // IDs are those of the view's frames
	struct tsym_intern stack_keys; // likewise for stacks; each key is a list of frames
	struct tsym_buffer label;
	struct tsym_short_paths paths;
	TSYM_VECTOR(uint32_t) stack; // the frames of each row of a batch in turn

	// Each part of the profile is labelled once, when a row first uses it.
	struct tsym_map frame_of_event, frame_of_thread;
	uint32_t truncated, no_stack;
	TSYM_VECTOR(struct expansion) expansions; // by location
	TSYM_VECTOR(uint32_t) location_frames;	  // outermost first
	TSYM_VECTOR(uint32_t) frame_of_name;	  // by string: the last such frame plus one, or 0
};

static void builder_deinit(struct builder *builder)
{
	tsym_intern_deinit(&builder->frame_keys);
	tsym_intern_deinit(&builder->stack_keys);
	tsym_buffer_deinit(&builder->label);
	tsym_short_paths_deinit(&builder->paths);
	tsym_map_deinit(&builder->frame_of_event);
	tsym_map_deinit(&builder->frame_of_thread);
	TSYM_VECTOR_DEINIT(&builder->stack);
	TSYM_VECTOR_DEINIT(&builder->expansions);
	TSYM_VECTOR_DEINIT(&builder->frame_of_name);
	TSYM_VECTOR_DEINIT(&builder->location_frames);
}

static void note_line(struct tsym_view_frame *frame, uint32_t line)
{
	if (line && (!frame->line || line < frame->line))
		frame->line = line;
}

// Gives the frame the label that has been put together, and empties that.
static struct tsym_error *add_frame(struct builder *builder, struct tsym_view_frame frame,
				    uint32_t *ret)
{
	struct tsym_view *view = builder->view;
	TSYM_TRY(tsym_buffer_check(&builder->label));
	TSYM_TRY_ALLOC(
		tsym_intern_add(&view->labels, tsym_buffer_span(&builder->label), &frame.label));
	builder->label.size = 0;

	uint32_t line = view->options.by_line ? frame.line : 0;
	struct frame_key key = { frame.label, frame.module, frame.file,
				 line,	      frame.kind,   frame.flags };
	TSYM_TRY_ALLOC(tsym_intern_add(&builder->frame_keys, TSYM_BYTES_OF(key), ret));
	if (*ret == view->frames.count)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&view->frames, frame));
	note_line(&view->frames.items[*ret], frame.line);
	return NULL;
}

static enum tsym_view_kind kind_of(const struct tsym_location *location,
				   const struct tsym_line *line)
{
	if (location->miss != TSYM_MISS_NONE)
		return TSYM_VIEW_UNNAMED;
	if (line->inlined)
		return TSYM_VIEW_INLINED;
	if (location->flags & TSYM_LOCATION_JIT)
		return TSYM_VIEW_JIT;
	return location->flags & TSYM_LOCATION_KERNEL ? TSYM_VIEW_KERNEL : TSYM_VIEW_USER;
}

static void put_code_label(struct builder *builder, const struct tsym_location *location,
			   const struct tsym_line *line)
{
	const struct tsym_profile *profile = builder->profile;
	struct tsym_buffer *label = &builder->label;
	struct tsym_span name = tsym_profile_string(profile, line->name);

	if (builder->view->options.modules) {
		const char *module = profile->modules.items[location->module].label;
		bool in_name = location->miss && tsym_span_starts_with(name, module);
		if (*module && !in_name) {
			tsym_put_text(label, module);
			tsym_put_char(label, '`');
		}
	}
	if (builder->view->options.match_builds && !location->miss)
		tsym_put_stable_name(label, name, builder->view->options.keeps_clones);
	else
		tsym_put_span(label, name);

	if (builder->view->options.lines && line->file != TSYM_EMPTY_STRING && line->number) {
		tsym_put_text(label, " (");
		tsym_put_span(label, tsym_short_path(&builder->paths, line->file));
		tsym_put_char(label, ':');
		tsym_put_decimal(label, line->number);
		tsym_put_char(label, ')');
	}
}

static bool is_same_frame(const struct tsym_view *view, const struct tsym_view_frame *a,
			  const struct tsym_view_frame *b)
{
	return a->module == b->module && a->file == b->file && a->kind == b->kind &&
	       a->flags == b->flags && !view->options.lines &&
	       (!view->options.by_line || a->line == b->line);
}

// A function has many locations, and its label is made for the first of them only.
static struct tsym_error *add_code_frame(struct builder *builder,
					 const struct tsym_location *location,
					 const struct tsym_line *line, uint32_t *ret)
{
	struct tsym_view *view = builder->view;
	struct tsym_view_frame frame = {
		.name = line->name,
		.module = location->module,
		.file = line->file,
		.line = line->number,
		.kind = kind_of(location, line),
		.flags = location->flags & (TSYM_LOCATION_KERNEL | TSYM_LOCATION_JIT),
	};
	uint32_t *last = &builder->frame_of_name.items[line->name];
	if (*last && is_same_frame(view, &view->frames.items[*last - 1], &frame)) {
		*ret = *last - 1;
		note_line(&view->frames.items[*ret], frame.line);
		return NULL;
	}
	put_code_label(builder, location, line);
	TSYM_TRY(add_frame(builder, frame, ret));
	*last = *ret + 1;
	return NULL;
}

static struct tsym_error *label_location(struct builder *builder, uint32_t id)
{
	const struct tsym_location *location = &builder->profile->locations.items[id];
	struct expansion *expansion = &builder->expansions.items[id];
	*expansion = (struct expansion){ (uint32_t)builder->location_frames.count,
					 location->line_count };
	for (uint32_t i = location->line_count; i-- > 0;) {
		const struct tsym_line *line =
			&builder->profile->lines.items[location->first_line + i];
		uint32_t frame_id;
		TSYM_TRY(add_code_frame(builder, location, line, &frame_id));
		if (expansion->count == 1)
			expansion->first = frame_id;
		else
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&builder->location_frames, frame_id));
	}
	return NULL;
}

static struct tsym_error *push_code(struct builder *builder, struct tsym_stack stack)
{
	const struct expansion *expansions = builder->expansions.items;
	size_t count = 0;
	for (size_t i = 0; i < stack.count; i++) {
		if (TSYM_UNLIKELY(expansions[stack.locations[i]].count == 0))
			TSYM_TRY(label_location(builder, stack.locations[i]));
		count += expansions[stack.locations[i]].count;
	}
	if (count > MOST_FRAMES)
		return tsym_error_input("a stack has too many frames");
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&builder->stack, count));

	uint32_t *next = builder->stack.items + builder->stack.count;
	builder->stack.count += count;
	for (size_t i = stack.count; i-- > 0;) {
		struct expansion expansion = expansions[stack.locations[i]];
		if (expansion.count == 1)
			*next++ = expansion.first;
		else
			next = mempcpy(next, &builder->location_frames.items[expansion.first],
				       expansion.count * sizeof(*next));
	}
	return NULL;
}

// `*frame` is TSYM_NO_ID until the marker is first used.
static struct tsym_error *push_marker(struct builder *builder, enum tsym_view_kind kind,
				      const char *text, uint32_t *frame)
{
	if (*frame == TSYM_NO_ID) {
		tsym_put_text(&builder->label, text);
		TSYM_TRY(add_frame(builder, (struct tsym_view_frame){ .kind = kind }, frame));
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&builder->stack, *frame));
	return NULL;
}

static struct tsym_error *push_thread(struct builder *builder, uint32_t thread)
{
	uint32_t name = tsym_profile_thread(builder->profile, thread)->name;
	if (name == TSYM_EMPTY_STRING)
		return NULL;

	uint32_t frame = tsym_map_get(&builder->frame_of_thread, name);
	if (frame == TSYM_NO_ID) {
		tsym_put_span(&builder->label, tsym_profile_string(builder->profile, name));
		TSYM_TRY(add_frame(builder, (struct tsym_view_frame){ .kind = TSYM_VIEW_THREAD },
				   &frame));
		TSYM_TRY_ALLOC(tsym_map_put(&builder->frame_of_thread, name, frame));
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&builder->stack, frame));
	return NULL;
}

static struct tsym_error *expand_row(struct builder *builder, struct tsym_row_key key)
{
	if (builder->view->has_event_roots) {
		uint32_t root = tsym_map_get(&builder->frame_of_event, key.event);
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&builder->stack, root));
	}
	TSYM_TRY(push_thread(builder, key.thread));
	if (key.truncation != TSYM_TRUNCATION_NONE)
		TSYM_TRY(push_marker(builder, TSYM_VIEW_TRUNCATED, "[truncated]",
				     &builder->truncated));

	struct tsym_stack stack = tsym_profile_stack(builder->profile, key.stack);
	return stack.count
		       ? push_code(builder, stack)
		       : push_marker(builder, TSYM_VIEW_UNNAMED, "[no stack]", &builder->no_stack);
}

// Rows whose stacks are looked up together, so that their waits for memory overlap.
struct batch {
	size_t count, expanded;
	size_t depths[TSYM_INTERN_BATCH]; // of the rows without a twin
};

static struct tsym_error *fill_batch(struct builder *builder, size_t first, struct batch *batch)
{
	const struct tsym_profile *profile = builder->profile;
	builder->stack.count = 0;
	for (size_t row = first; row < profile->rows.count && batch->expanded < TSYM_INTERN_BATCH &&
				 builder->stack.count < FRAMES_PER_BATCH;
	     row++) {
		batch->count++;
		if (builder->view->stack_of_row.items[row] != row)
			continue;
		struct tsym_row_key key = profile->rows.items[row].key;
		size_t start = builder->stack.count;
		TSYM_TRY(expand_row(builder, key));
		batch->depths[batch->expanded++] = builder->stack.count - start;
	}
	return NULL;
}

static struct tsym_error *add_row(struct builder *builder, const struct tsym_row *row, uint32_t id)
{
	struct tsym_view *view = builder->view;
	if (id == view->stacks.count) {
		struct tsym_span frames = tsym_intern_get(&builder->stack_keys, id);
		struct tsym_view_stack stack = { (const void *)frames.data,
						 (uint32_t)(frames.size / sizeof(uint32_t)),
						 row->key.event };
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&view->stacks, stack));
	}
	view->stacks.items[id].weight += row->weight;
	view->stacks.items[id].count += row->count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&view->stack_of_row, id));
	return NULL;
}

static struct tsym_error *add_next_rows(struct builder *builder)
{
	const struct tsym_view *view = builder->view;
	size_t first = view->stack_of_row.count;
	struct batch batch = { 0 };
	TSYM_TRY(fill_batch(builder, first, &batch));

	struct tsym_span stacks[TSYM_INTERN_BATCH];
	uint32_t ids[TSYM_INTERN_BATCH];
	for (size_t i = 0, at = 0; i < batch.expanded; at += batch.depths[i++])
		stacks[i] = TSYM_BYTES_OF_ARRAY(builder->stack.items + at, batch.depths[i]);
	TSYM_TRY_ALLOC(tsym_intern_add_batch(&builder->stack_keys, stacks, batch.expanded, ids));
	for (size_t row = first, next = 0; row < first + batch.count; row++) {
		uint32_t twin = view->stack_of_row.items[row];
		TSYM_TRY(add_row(builder, &builder->profile->rows.items[row],
				 twin == row ? ids[next++] : view->stack_of_row.items[twin]));
	}
	return NULL;
}

static struct tsym_error *list_events(struct tsym_view *view)
{
	TSYM_SCOPED_VECTOR(bool) has_rows = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&has_rows, view->profile->events.count));
	TSYM_FOR_EACH (row, &view->profile->rows)
		has_rows.items[row->key.event] = true;
	for (uint32_t event = 0; event < has_rows.count; event++) {
		if (has_rows.items[event])
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&view->events, event));
	}
	return NULL;
}

// Each root gets a label of its own, so that merging by label never adds unlike events.
static struct tsym_error *label_event(struct builder *builder, uint32_t id)
{
	const struct tsym_event *event = &builder->profile->events.items[id];
	struct tsym_buffer *label = &builder->label;
	tsym_put_text(label, event->name);
	while (!label->failure &&
	       tsym_intern_find(&builder->view->labels, tsym_buffer_span(label)) != TSYM_NO_ID)
		tsym_put_format(label, " (%s)", event->unit);

	uint32_t frame;
	TSYM_TRY(add_frame(builder, (struct tsym_view_frame){ .kind = TSYM_VIEW_EVENT }, &frame));
	TSYM_TRY_ALLOC(tsym_map_put(&builder->frame_of_event, id, frame));
	return NULL;
}

struct tsym_error *tsym_view_init(struct tsym_view *view, const struct tsym_profile *profile,
				  struct tsym_view_options options)
{
	view->profile = profile;
	view->options = options;
	TSYM_TRY(list_events(view));
	view->has_event_roots = options.event_roots || view->events.count > 1;

	TSYM_SCOPED(builder)
	builder = {
		.view = view, .profile = profile, .truncated = TSYM_NO_ID, .no_stack = TSYM_NO_ID
	};
	if (options.lines)
		TSYM_TRY(tsym_short_paths_init(&builder.paths, profile, options.compared_with));
	if (options.lines && options.peer)
		TSYM_TRY(tsym_short_paths_add_peer(&builder.paths, options.peer));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&builder.expansions, profile->locations.count));
	TSYM_TRY_ALLOC(
		TSYM_VECTOR_RESIZE(&builder.frame_of_name, tsym_intern_count(&profile->strings)));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&view->stack_of_row, profile->rows.count));
	// Until it is added, a row's element holds its twin.
	TSYM_TRY(tsym_find_twin_rows(profile, options.pool, view->stack_of_row.items));
	for (size_t i = 0; view->has_event_roots && i < view->events.count; i++)
		TSYM_TRY(label_event(&builder, view->events.items[i]));
	while (view->stack_of_row.count < profile->rows.count)
		TSYM_TRY(add_next_rows(&builder));

	// The stacks point into the keys. The table over those is no longer needed.
	view->frame_lists = builder.stack_keys.arena;
	builder.stack_keys.arena = (struct tsym_arena){ 0 };
	return NULL;
}

void tsym_view_deinit(struct tsym_view *view)
{
	TSYM_VECTOR_DEINIT(&view->events);
	TSYM_VECTOR_DEINIT(&view->frames);
	TSYM_VECTOR_DEINIT(&view->stacks);
	TSYM_VECTOR_DEINIT(&view->stack_of_row);
	tsym_intern_deinit(&view->labels);
	tsym_arena_deinit(&view->frame_lists);
	*view = (struct tsym_view){ 0 };
}

const char *tsym_view_kind_key(enum tsym_view_kind kind)
{
	static const char *const keys[] = {
		[TSYM_VIEW_EVENT] = "event",	     [TSYM_VIEW_THREAD] = "thread",
		[TSYM_VIEW_TRUNCATED] = "truncated", [TSYM_VIEW_USER] = "user",
		[TSYM_VIEW_KERNEL] = "kernel",	     [TSYM_VIEW_JIT] = "jit",
		[TSYM_VIEW_INLINED] = "inlined",     [TSYM_VIEW_UNNAMED] = "unnamed",
	};
	return keys[kind];
}
