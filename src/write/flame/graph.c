#include "write/flame/graph.h"

#include "analyze/stack_order.h"
#include "analyze/timeline.h"
#include "codec/text.h"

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

static bool is_lone_thread(const struct candidate *all, size_t count, size_t index)
{
	return all[index].frame.kind == TSYM_VIEW_THREAD &&
	       (index == 0 || compare_candidates(&all[index - 1], &all[index]) != 0) &&
	       (index + 1 == count || compare_candidates(&all[index], &all[index + 1]) != 0);
}

// Threads are named after their program. If each side has names that the other lacks, those get
// one frame, or all that they run would be new or gone. The candidates are sorted, and stay so.
static struct tsym_error *join_renamed_threads(struct tsym_graph *graph, struct candidate *all,
					       size_t count)
{
	TSYM_SCOPED_VECTOR(struct tsym_graph_frame *) lone = { 0 };
	struct tsym_span names[TSYM_MOST_SIDES] = { 0 };
	for (size_t i = 0; i < count; i++) {
		if (!is_lone_thread(all, count, i))
			continue;
		names[all[i].frame.sides >> 1] = all[i].frame.name;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&lone, &all[i].frame));
	}
	if (!names[TSYM_BEFORE].size || !names[TSYM_AFTER].size)
		return NULL;

	TSYM_SCOPED(tsym_buffer) text = { 0 };
	if (lone.count == TSYM_MOST_SIDES)
		tsym_put_format(&text, "%.*s → %.*s", TSYM_SPAN_ARGS(names[TSYM_BEFORE]),
				TSYM_SPAN_ARGS(names[TSYM_AFTER]));
	else
		tsym_put_text(&text, "[threads whose names differ]");
	TSYM_TRY(tsym_buffer_check(&text));
	struct tsym_span name = { tsym_arena_copy(&graph->arena, tsym_buffer_span(&text)),
				  text.size };
	TSYM_TRY_ALLOC(name.data);
	TSYM_FOR_EACH (frame, &lone) {
		(*frame)->name = name;
		(*frame)->is_noise = graph->diff && tsym_is_noise(graph->diff->whole);
	}
	qsort(all, count, sizeof(*all), compare_candidates);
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
				{ tsym_view_label(side->view, frame->label), frame->kind,
				  graph->diff &&
					  tsym_diff_frame_is_noise(graph->diff, side->view, frame),
				  1U << index },
				&side->frame_of.items[i],
			};
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&candidates, candidate));
		}
	}

	TSYM_VECTOR_SORT(&candidates, compare_candidates);
	if (tsym_graph_compares(graph))
		TSYM_TRY(join_renamed_threads(graph, candidates.items, candidates.count));
	TSYM_FOR_EACH (candidate, &candidates) {
		if (!merges_with_last(graph, candidate->frame))
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&graph->frames, candidate->frame));
		graph->frames.items[graph->frames.count - 1].sides |= candidate->frame.sides;
		*candidate->merged = (uint32_t)graph->frames.count - 1;
	}
	return make_names_printable(graph);
}

static struct tsym_error *add_panels(struct tsym_graph *graph, const struct tsym_view *view)
{
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&graph->panels, view->events.count));
	for (size_t i = 0; i < view->events.count; i++)
		graph->panels.items[i].event = &view->profile->events.items[view->events.items[i]];
	return NULL;
}

static struct tsym_graph_stack stack_of(const struct tsym_view *view,
					struct tsym_ordered_stack ordered)
{
	const struct tsym_view_stack *source = &view->stacks.items[ordered.id];
	return (struct tsym_graph_stack){
		.view_frames = source->frames + view->has_event_roots,
		.depth = source->depth - view->has_event_roots,
		.panel = tsym_view_event_index(view, source->event),
		.side = ordered.view,
		.weight = source->weight,
	};
}

static struct tsym_error *add_stacks(struct tsym_graph *graph)
{
	struct tsym_ranked_view views[TSYM_MOST_SIDES];
	for (size_t i = 0; i < graph->side_count; i++) {
		struct tsym_graph_side *side = &graph->sides[i];
		views[i] = (struct tsym_ranked_view){ side->view, side->frame_of.items,
						      side->frame_of.items };
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&side->stack_of, side->view->stacks.count));
	}
	struct tsym_stack_ordering ordering = { views,
						graph->side_count,
						(uint32_t)graph->frames.count,
						.by_event = true,
						.innermost_first = graph->is_reversed,
						.pool = graph->plan->pool };
	TSYM_AUTO_FREE tsym_stack_order order = { 0 };
	TSYM_TRY(tsym_order_stacks(&ordering, &order));

	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&graph->stacks, order.count));
	TSYM_FOR_EACH (ordered, &order) {
		struct tsym_graph_side *side = &graph->sides[ordered->view];
		struct tsym_graph_stack stack = stack_of(side->view, *ordered);
		graph->panels.items[stack.panel].totals[stack.side] += stack.weight;
		graph->panels.items[stack.panel].count +=
			side->view->stacks.items[ordered->id].count;
		side->stack_of.items[ordered->id] = (uint32_t)graph->stacks.count;
		graph->stacks.items[graph->stacks.count++] = stack;
	}
	return NULL;
}

static struct tsym_graph_row row_of(const struct tsym_graph_side *side, uint32_t id)
{
	const struct tsym_row *source = &side->view->profile->rows.items[id];
	return (struct tsym_graph_row){ side->stack_of.items[side->view->stack_of_row.items[id]],
					source->key.thread, source->weight, source->count, id };
}

static struct tsym_error *add_rows_by_stack(struct tsym_graph *graph)
{
	TSYM_SCOPED_VECTOR(struct tsym_keyed) order = { 0 };
	for (uint64_t index = 0; index < graph->side_count; index++) {
		const struct tsym_graph_side *side = &graph->sides[index];
		for (uint32_t id = 0; id < side->view->profile->rows.count; id++) {
			struct tsym_keyed item = { row_of(side, id).stack, index << 32 | id };
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&order, item));
		}
	}
	TSYM_TRY_ALLOC(tsym_sort_keyed(order.items, order.count));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&graph->rows, order.count));
	TSYM_FOR_EACH (item, &order)
		graph->rows.items[graph->rows.count++] =
			row_of(&graph->sides[item->value >> 32], (uint32_t)item->value);
	return NULL;
}

// A chart has one side.
static struct tsym_error *add_rows_by_time(struct tsym_graph *graph)
{
	const struct tsym_graph_side *side = &graph->sides[0];
	const struct tsym_profile *profile = side->view->profile;
	TSYM_SCOPED(tsym_timeline) timeline = { 0 };
	TSYM_TRY(tsym_timeline_init(&timeline, profile, graph->plan->pool));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&graph->rows, timeline.order.count));
	TSYM_FOR_EACH (item, &timeline.order) {
		const struct tsym_moment *moment = &profile->moments.items[item->value];
		struct tsym_graph_row row = row_of(side, moment->row);
		row.weight = moment->weight;
		row.count = moment->count;
		row.time = moment->time;
		graph->rows.items[graph->rows.count++] = row;
	}
	graph->has_times = profile->first_time != TSYM_NO_TIME;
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

void tsym_graph_init(struct tsym_graph *graph, const struct tsym_graph_plan *plan)
{
	*graph = (struct tsym_graph){ .plan = plan };
	// The viewer inverts stacks itself.
	graph->is_reversed = plan->inverted && plan->format == TSYM_GRAPH_SVG;
}

void tsym_graph_add_side(struct tsym_graph *graph, const struct tsym_view *view, const char *name,
			 double scale)
{
	graph->sides[graph->side_count++] = (struct tsym_graph_side){ view, name, scale };
}

struct tsym_error *tsym_graph_build(struct tsym_graph *graph)
{
	TSYM_TRY(merge_frames(graph));
	for (uint32_t side = 0; side < graph->side_count; side++) {
		TSYM_TRY(judge_health(&graph->sides[side]));
		TSYM_TRY(add_panels(graph, graph->sides[side].view));
	}
	TSYM_TRY(add_stacks(graph));
	return graph->plan->chart ? add_rows_by_time(graph) : add_rows_by_stack(graph);
}

uint32_t tsym_graph_shared_depth(const struct tsym_graph *graph, const struct tsym_graph_stack *a,
				 const struct tsym_graph_stack *b)
{
	uint32_t most = TSYM_MIN(a->depth, b->depth), depth = a == b ? most : 0;
	while (depth < most &&
	       tsym_graph_frame_at(graph, a, depth) == tsym_graph_frame_at(graph, b, depth))
		depth++;
	return depth;
}

void tsym_graph_deinit(struct tsym_graph *graph)
{
	for (size_t side = 0; side < graph->side_count; side++) {
		TSYM_VECTOR_DEINIT(&graph->sides[side].frame_of);
		TSYM_VECTOR_DEINIT(&graph->sides[side].stack_of);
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
