// Stacks share long beginnings, which a comparison sort would read again and again. This sorts by
// as many frames as fit in one key, then sorts each run of equal keys by the frames that follow.
#include "write/flame/stack_order.h"

#include "base/sort.h"

#define KEY_BITS 64

// Stacks whose first `depth` frames are equal.
struct run {
	size_t start, count;
	size_t depth;
};

struct sorter {
	const struct tsym_graph *graph;
	unsigned frame_bits;
	TSYM_VECTOR(struct tsym_keyed) order; // each value is an index into the stacks
	TSYM_VECTOR(struct run) pending;
};

static void sorter_deinit(struct sorter *sorter)
{
	TSYM_VECTOR_DEINIT(&sorter->order);
	TSYM_VECTOR_DEINIT(&sorter->pending);
}

// Sorts by the keys as they are, and notes the runs that `depth` frames leave undecided.
static struct tsym_error *divide(struct sorter *sorter, struct run run, size_t depth)
{
	struct tsym_keyed *items = sorter->order.items + run.start;
	TSYM_TRY_ALLOC(tsym_sort_keyed(items, run.count));
	for (size_t first = 0, end = 1; end <= run.count; end++) {
		if (end < run.count && items[end].key == items[first].key)
			continue;
		struct run ties = { run.start + first, end - first, depth };
		if (ties.count > 1 &&
		    sorter->graph->stacks.items[items[first].value].depth >= depth)
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&sorter->pending, ties));
		first = end;
	}
	return NULL;
}

static struct tsym_error *sort_run(struct sorter *sorter, struct run run)
{
	size_t end = run.depth + KEY_BITS / sorter->frame_bits;
	for (size_t i = run.start; i < run.start + run.count; i++) {
		struct tsym_keyed *item = &sorter->order.items[i];
		const struct tsym_graph_stack *stack = &sorter->graph->stacks.items[item->value];
		uint64_t key = 0;
		for (size_t depth = run.depth; depth < end; depth++)
			key = key << sorter->frame_bits |
			      (depth < stack->depth ? stack->frames[depth] + 1 : 0);
		item->key = key;
	}
	return divide(sorter, run, end);
}

struct tsym_error *tsym_graph_sort_stacks(struct tsym_graph *graph)
{
	size_t count = graph->stacks.count;
	TSYM_SCOPED(sorter)
	sorter = {
		.graph = graph,
		.frame_bits = KEY_BITS - __builtin_clzll(graph->frames.count | 1),
	};
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&sorter.order, count));
	for (size_t i = 0; i < count; i++)
		sorter.order.items[i] = (struct tsym_keyed){ graph->stacks.items[i].panel, i };
	TSYM_TRY(divide(&sorter, (struct run){ .count = count }, 0));
	while (sorter.pending.count)
		TSYM_TRY(sort_run(&sorter, sorter.pending.items[--sorter.pending.count]));

	struct tsym_graph_stack *sorted = reallocarray(NULL, count, sizeof(*sorted));
	TSYM_TRY_ALLOC(sorted);
	for (size_t i = 0; i < count; i++)
		sorted[i] = graph->stacks.items[sorter.order.items[i].value];
	TSYM_VECTOR_DEINIT(&graph->stacks);
	graph->stacks.items = sorted;
	graph->stacks.capacity = count;
	return NULL;
}
