// Stacks share long beginnings, which a comparison sort would read again and again. This sorts by
// as many ranks as fit in one key, then sorts each run of equal keys by the ranks that follow.
#include "analyze/stack_order.h"

#define KEY_BITS 64
#define STACKS_PER_JOB ((size_t)2048) // fewer are not worth a thread

// Stacks whose first `depth` ranks are equal.
struct run {
	size_t start, count, depth;
};

typedef TSYM_VECTOR(struct run) run_list;

// A large run is sorted by one thread while all make its keys. Small ones are shared out whole.
struct sorter {
	const struct tsym_stack_ordering *ordering;
	unsigned rank_bits, ranks_per_key;
	TSYM_VECTOR(struct tsym_keyed) items; // each value is a view's index << 32 | a stack's ID
	struct tsym_ordered_stack *order;
	run_list large, small;
	struct run keyed;		// the large run whose keys are being made
	TSYM_VECTOR(size_t) job_starts; // in `small`, and then its count
};

static void sorter_deinit(struct sorter *sorter)
{
	TSYM_VECTOR_DEINIT(&sorter->items);
	TSYM_VECTOR_DEINIT(&sorter->large);
	TSYM_VECTOR_DEINIT(&sorter->small);
	TSYM_VECTOR_DEINIT(&sorter->job_starts);
}

// The ranks from `depth` on, each plus one, so that 0 stands for the end of the stack.
static inline uint64_t key_at(const struct sorter *sorter, uint64_t value, size_t depth)
{
	const struct tsym_stack_ordering *ordering = sorter->ordering;
	const struct tsym_ranked_view *ranked = &ordering->views[value >> 32];
	const struct tsym_view_stack *stack = &ranked->view->stacks.items[(uint32_t)value];
	size_t skipped = ordering->by_event && ranked->view->has_event_roots;
	size_t count = stack->depth - skipped, end = depth + sorter->ranks_per_key;
	ptrdiff_t step = ordering->innermost_first ? -1 : 1;
	const uint32_t *first = &stack->frames[step < 0 ? stack->depth - 1 : skipped];
	if (depth >= count)
		return 0;

	uint64_t key = 0;
	for (size_t stop = TSYM_MIN(end, count - 1); depth < stop; depth++)
		key = key << sorter->rank_bits |
		      (ranked->ranks[first[step * (ptrdiff_t)depth]] + 1);
	if (depth == end)
		return key;
	key = key << sorter->rank_bits | (ranked->last_ranks[first[step * (ptrdiff_t)depth]] + 1);
	return key << (end - count) * sorter->rank_bits;
}

static void make_keys(const struct sorter *sorter, struct run run)
{
	struct tsym_keyed *items = sorter->items.items + run.start;
	for (size_t i = 0; i < run.count; i++)
		items[i].key = key_at(sorter, items[i].value, run.depth);
}

// Sorts a run by its keys. Each part with equal keys is either undecided and goes on a list, with
// `depth`, or has ended.
static struct tsym_error *divide(const struct sorter *sorter, struct run run, size_t depth,
				 run_list *large, run_list *small)
{
	struct tsym_keyed *items = sorter->items.items + run.start;
	uint64_t last_rank = ((uint64_t)1 << sorter->rank_bits) - 1;
	TSYM_TRY_ALLOC(tsym_sort_keyed(items, run.count));
	for (size_t first = 0, end = 1; first < run.count; first = end++) {
		while (end < run.count && items[end].key == items[first].key)
			end++;
		struct run ties = { run.start + first, end - first, depth };
		if (depth > 0 && (items[first].key & last_rank) == 0) {
			for (size_t i = 1; i < ties.count; i++)
				sorter->order[ties.start + i].is_repeated = true;
		} else if (ties.count > 1) {
			run_list *list = ties.count > STACKS_PER_JOB ? large : small;
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(list, ties));
		}
	}
	return NULL;
}

static struct tsym_error *make_part_of_keys(void *context, size_t start, size_t end)
{
	const struct sorter *sorter = context;
	make_keys(sorter,
		  (struct run){ sorter->keyed.start + start, end - start, sorter->keyed.depth });
	return NULL;
}

static struct tsym_error *sort_large_runs(struct sorter *sorter)
{
	while (sorter->large.count) {
		struct run run = sorter->keyed = sorter->large.items[--sorter->large.count];
		TSYM_TRY(tsym_pool_for_slices(sorter->ordering->pool, run.count, STACKS_PER_JOB,
					      make_part_of_keys, sorter));
		TSYM_TRY(divide(sorter, run, run.depth + sorter->ranks_per_key, &sorter->large,
				&sorter->small));
	}
	return NULL;
}

static struct tsym_error *sort_part_of_small_runs(void *context, size_t job)
{
	const struct sorter *sorter = context;
	TSYM_AUTO_FREE run_list pending = { 0 };
	for (size_t i = sorter->job_starts.items[job]; i < sorter->job_starts.items[job + 1]; i++) {
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&pending, sorter->small.items[i]));
		while (pending.count) {
			struct run run = pending.items[--pending.count];
			make_keys(sorter, run);
			TSYM_TRY(divide(sorter, run, run.depth + sorter->ranks_per_key, &pending,
					&pending));
		}
	}
	return NULL;
}

static struct tsym_error *sort_small_runs(struct sorter *sorter)
{
	size_t stacks = STACKS_PER_JOB;
	for (size_t i = 0; i < sorter->small.count; stacks += sorter->small.items[i++].count) {
		if (stacks >= STACKS_PER_JOB) {
			TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&sorter->job_starts, i));
			stacks = 0;
		}
	}
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&sorter->job_starts, sorter->small.count));
	return tsym_pool_for(sorter->ordering->pool, sorter->job_starts.count - 1,
			     sort_part_of_small_runs, sorter);
}

static struct tsym_error *list_stacks(struct sorter *sorter)
{
	for (uint64_t index = 0; index < sorter->ordering->view_count; index++) {
		const struct tsym_view *view = sorter->ordering->views[index].view;
		TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&sorter->items, view->stacks.count));
		for (size_t id = 0; id < view->stacks.count; id++) {
			struct tsym_keyed *item = &sorter->items.items[sorter->items.count++];
			*item = (struct tsym_keyed){ 0, index << 32 | id };
			if (sorter->ordering->by_event)
				item->key =
					tsym_view_event_index(view, view->stacks.items[id].event);
		}
	}
	return NULL;
}

struct tsym_error *tsym_order_stacks(const struct tsym_stack_ordering *ordering,
				     tsym_stack_order *ret)
{
	TSYM_SCOPED(sorter) sorter = { ordering };
	sorter.rank_bits = KEY_BITS - (unsigned)__builtin_clzll(ordering->rank_count | 1);
	sorter.ranks_per_key = KEY_BITS / sorter.rank_bits;
	TSYM_TRY(list_stacks(&sorter));
	if (sorter.items.count == 0)
		return NULL;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(ret, sorter.items.count));
	sorter.order = ret->items;

	TSYM_TRY(divide(&sorter, (struct run){ .count = ret->count }, 0, &sorter.large,
			&sorter.small));
	TSYM_TRY(sort_large_runs(&sorter));
	TSYM_TRY(sort_small_runs(&sorter));
	for (size_t i = 0; i < ret->count; i++) {
		ret->items[i].id = (uint32_t)sorter.items.items[i].value;
		ret->items[i].view = (uint16_t)(sorter.items.items[i].value >> 32);
	}
	return NULL;
}
