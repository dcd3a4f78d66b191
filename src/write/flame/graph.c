#include "write/flame/graph.h"

#include "base/sort.h"
#include "codec/text.h"
#include "write/flame/stack_order.h"

// A frame of one view.
struct candidate {
	struct tsym_graph_frame frame;
	uint32_t *merged; // receives the ID of the graph's frame
};

static int compare_candidates(const void *left, const void *right)
{
	const struct tsym_graph_frame *a = left, *b = right;
	int order = tsym_span_compare(a->name, b->name);
	return order ? order : TSYM_COMPARE(a->kind, b->kind);
}

static bool merges_with_last(const struct tsym_graph *graph, struct tsym_graph_frame frame)
{
	if (graph->frames.count == 0)
		return false;
	const struct tsym_graph_frame *last = &graph->frames.items[graph->frames.count - 1];
	// Code sorts after the other kinds, and never merges with a thread of the same name.
	bool both_code = last->kind >= TSYM_VIEW_USER;
	return tsym_span_equal(last->name, frame.name) &&
	       (last->kind == frame.kind || (tsym_graph_compares(graph) && both_code));
}

static struct tsym_error *make_names_printable(struct tsym_graph *graph)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	TSYM_FOR_EACH (frame, &graph->frames) {
		text.size = 0;
		tsym_put_printable(&text, frame->name);
		TSYM_TRY(tsym_buffer_check(&text));
		if (text.size == frame->name.size)
			continue;
		frame->name.data = tsym_arena_copy(&graph->arena, tsym_buffer_span(&text));
		frame->name.size = text.size;
		TSYM_TRY_ALLOC(frame->name.data);
	}
	return NULL;
}

static struct tsym_error *merge_frames(struct tsym_graph *graph)
{
	TSYM_SCOPED_VECTOR(struct candidate) candidates = { 0 };
	for (size_t index = 0; index < graph->side_count; index++) {
		struct tsym_graph_side *side = &graph->sides[index];
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&side->frame_of, side->view->frames.count));
		for (size_t i = 0; i < side->view->frames.count; i++) {
			const struct tsym_view_frame *frame = &side->view->frames.items[i];
			struct candidate candidate = {
				{ tsym_view_label(side->view, frame->label), frame->kind },
				&side->frame_of.items[i],
			};
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&candidates, candidate));
		}
	}

	TSYM_VECTOR_SORT(&candidates, compare_candidates);
	TSYM_FOR_EACH (candidate, &candidates) {
		if (!merges_with_last(graph, candidate->frame))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&graph->frames, candidate->frame));
		*candidate->merged = (uint32_t)graph->frames.count - 1;
	}
	return make_names_printable(graph);
}

static struct tsym_error *add_stack(struct tsym_graph *graph, uint32_t side_index, uint32_t id,
				    uint32_t panel)
{
	const struct tsym_graph_side *side = &graph->sides[side_index];
	const struct tsym_view_stack *source = &side->view->stacks.items[id];
	const uint32_t *view_frames = source->frames + side->view->has_event_roots;
	uint32_t depth = source->depth - side->view->has_event_roots;
	uint32_t *frames = tsym_arena_alloc(&graph->arena, depth * sizeof(*frames));
	TSYM_TRY_ALLOC(frames);

	// The viewer inverts stacks itself.
	bool reverses = graph->plan->inverted && graph->plan->format == TSYM_GRAPH_SVG;
	for (uint32_t i = 0; i < depth; i++)
		frames[reverses ? depth - 1 - i : i] = side->frame_of.items[view_frames[i]];

	graph->panels.items[panel].totals[side_index] += source->weight;
	graph->panels.items[panel].count += source->count;
	struct tsym_graph_stack stack = { frames,     view_frames, depth,	  panel,
					  side_index, id,	   source->weight };
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&graph->stacks, stack));
	return NULL;
}

static struct tsym_error *add_stacks(struct tsym_graph *graph, uint32_t side)
{
	const struct tsym_view *view = graph->sides[side].view;
	TSYM_SCOPED_VECTOR(uint32_t) panel_of_event = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&panel_of_event, view->profile->events.count));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&graph->panels, view->events.count));
	for (uint32_t panel = 0; panel < view->events.count; panel++) {
		uint32_t event = view->events.items[panel];
		panel_of_event.items[event] = panel;
		graph->panels.items[panel].event = &view->profile->events.items[event];
	}
	for (uint32_t id = 0; id < view->stacks.count; id++) {
		uint32_t panel = panel_of_event.items[view->stacks.items[id].event];
		TSYM_TRY(add_stack(graph, side, id, panel));
	}
	return NULL;
}

static struct tsym_error *add_rows(struct tsym_graph *graph, uint32_t side)
{
	const struct tsym_view *view = graph->sides[side].view;
	const struct tsym_profile *profile = view->profile;
	TSYM_SCOPED_VECTOR(uint32_t) stack_of = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&stack_of, view->stacks.count));
	for (uint32_t id = 0; id < graph->stacks.count; id++) {
		if (graph->stacks.items[id].side == side)
			stack_of.items[graph->stacks.items[id].id_in_view] = id;
	}

	bool is_chart = graph->plan->chart;
	size_t count = is_chart ? profile->moments.count : profile->rows.count;
	for (size_t i = 0; i < count; i++) {
		const struct tsym_moment *moment = is_chart ? &profile->moments.items[i] : NULL;
		size_t id = moment ? moment->row : i;
		const struct tsym_row *source = &profile->rows.items[id];
		struct tsym_graph_row row = {
			.stack = stack_of.items[view->stack_of_row.items[id]],
			.thread = source->key.thread,
			.weight = moment ? moment->weight : source->weight,
			.count = moment ? moment->count : source->count,
		};
		if (moment && moment->time > profile->first_time)
			row.time = moment->time - profile->first_time;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&graph->rows, row));
	}
	graph->has_times = is_chart && profile->first_time != TSYM_NO_TIME;
	return NULL;
}

typedef uint64_t row_key(const struct tsym_graph *graph, const struct tsym_graph_row *row);

static uint64_t by_stack(const struct tsym_graph *graph, const struct tsym_graph_row *row)
{
	return row->stack;
}

static uint64_t by_time(const struct tsym_graph *graph, const struct tsym_graph_row *row)
{
	return row->time;
}

static uint64_t by_panel_and_thread(const struct tsym_graph *graph,
				    const struct tsym_graph_row *row)
{
	return (uint64_t)graph->stacks.items[row->stack].panel << 32 | row->thread;
}

// Stable.
static struct tsym_error *sort_rows(struct tsym_graph *graph, row_key *key_of)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	TSYM_SCOPED_VECTOR(struct tsym_graph_row) unsorted = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&order, graph->rows.count));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&unsorted, graph->rows.count));
	for (size_t i = 0; i < order.count; i++) {
		unsorted.items[i] = graph->rows.items[i];
		order.items[i] = (struct tsym_keyed){ key_of(graph, &unsorted.items[i]), i };
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(order.items, order.count));
	for (size_t i = 0; i < order.count; i++)
		graph->rows.items[i] = unsorted.items[order.items[i].value];
	return NULL;
}

static struct tsym_error *judge_health(struct tsym_graph_side *side)
{
	TSYM_SCOPED(tsym_health) health = { 0 };
	TSYM_TRY(tsym_health_measure(side->view->profile, &health));
	side->verdict = tsym_health_verdict(&health);
	side->is_perfect = tsym_health_is_perfect(&health);
	tsym_put_health_summary(&side->health, &health, side->view->profile);
	return tsym_buffer_check(&side->health);
}

struct tsym_error *tsym_graph_build(struct tsym_graph *graph)
{
	TSYM_TRY(merge_frames(graph));
	for (uint32_t side = 0; side < graph->side_count; side++) {
		TSYM_TRY(judge_health(&graph->sides[side]));
		TSYM_TRY(add_stacks(graph, side));
	}
	TSYM_TRY(tsym_graph_sort_stacks(graph));
	for (uint32_t side = 0; side < graph->side_count; side++)
		TSYM_TRY(add_rows(graph, side));
	if (!graph->plan->chart)
		return sort_rows(graph, by_stack);
	TSYM_TRY(sort_rows(graph, by_time));
	return sort_rows(graph, by_panel_and_thread);
}

void tsym_graph_deinit(struct tsym_graph *graph)
{
	for (size_t side = 0; side < graph->side_count; side++) {
		TSYM_VECTOR_DEINIT(&graph->sides[side].frame_of);
		tsym_buffer_deinit(&graph->sides[side].health);
	}
	tsym_buffer_deinit(&graph->title);
	tsym_buffer_deinit(&graph->note);
	TSYM_VECTOR_DEINIT(&graph->panels);
	TSYM_VECTOR_DEINIT(&graph->frames);
	TSYM_VECTOR_DEINIT(&graph->stacks);
	TSYM_VECTOR_DEINIT(&graph->rows);
	tsym_arena_deinit(&graph->arena);
}
