// Puts the stacks of views in order, by ranks that the caller gives to their frames.
#pragma once

#include "analyze/view.h"
#include "base/pool.h"
#include "base/search.h"
#include "base/sort.h"

struct tsym_ranked_view {
	const struct tsym_view *view;
	const uint32_t *ranks;	    // by frame
	const uint32_t *last_ranks; // for a frame that ends its stack; may be the same array
};

struct tsym_stack_ordering {
	const struct tsym_ranked_view *views;
	size_t view_count;   // at least 1
	uint32_t rank_count; // all ranks are below this
	bool by_event;	     // first by the event's place in its view; event roots do not count
	bool innermost_first;
	struct tsym_pool *pool; // may be NULL
};

// One stack in the order. A stack comes before those that it is the beginning of.
struct tsym_ordered_stack {
	uint32_t id;	  // in its view
	uint16_t view;	  // an index into the ordering's
	bool is_repeated; // has the ranks of the stack before it
};

typedef TSYM_VECTOR(struct tsym_ordered_stack) tsym_stack_order;

// Fills an empty `ret`. The sort is stable.
TSYM_CHECK struct tsym_error *tsym_order_stacks(const struct tsym_stack_ordering *ordering,
						tsym_stack_order *ret);

// The place in the view's `events` of an event that has rows.
static inline uint32_t tsym_view_event_index(const struct tsym_view *view, uint32_t event)
{
	return (uint32_t)TSYM_PARTITION_POINT(i, view->events.count, view->events.items[i] < event);
}
