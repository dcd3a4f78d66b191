// Self and total cost of functions, or of other groups, within one event.
#pragma once

#include "analyze/view.h"

enum tsym_grouping {
	TSYM_BY_FUNCTION, // label and module; in a view with lines, that is by line
	TSYM_BY_MODULE,
	TSYM_BY_FILE,
	// The rest go by what a sample is, not by its frames.
	TSYM_BY_THREAD,
	TSYM_BY_PROCESS,
	TSYM_BY_TAG, // the one that the rows have
	TSYM_BY_CPU, // likewise
};

// A caller's cost is that of the function when it called it. A callee's is its own, when the
// function called it.
enum tsym_relation { TSYM_RELATION_NONE, TSYM_RELATION_CALLERS, TSYM_RELATION_CALLEES };

struct tsym_top_request {
	uint32_t event;
	enum tsym_grouping grouping;
	enum tsym_relation relation; // only with a grouping of frames
	uint32_t function;	     // for a relation: its name, as a string of the profile
	bool sort_by_total;
	const char *tag; // its key, for the heading
};

struct tsym_sum {
	uint64_t weight, count;
};

// A stack adds to the total once, however often it holds the frame.
struct tsym_cost {
	struct tsym_sum self, total;
};

struct tsym_top_entry {
	struct tsym_cost cost;
	struct tsym_span name; // a frame's label, or the group's name; empty if it is unknown
	// A frame of the view that stands for the group, a thread, or a set of tags. TSYM_NO_ID for
	// the row of no known caller.
	uint32_t subject;
};

// A zeroed one is empty.
struct tsym_top {
	const struct tsym_view *view;
	struct tsym_top_request request;
	struct tsym_sum whole;			    // of the event
	struct tsym_cost function;		    // for a relation
	TSYM_VECTOR(struct tsym_top_entry) entries; // the costliest first
};

// Fills a zeroed `top`. Deinit it after a failure too.
TSYM_CHECK struct tsym_error *tsym_top_init(struct tsym_top *top, const struct tsym_view *view,
					    struct tsym_top_request request);
void tsym_top_deinit(struct tsym_top *top);

// The function called `wanted`, else the only one whose name holds it, as a string of the profile.
TSYM_CHECK struct tsym_error *tsym_find_function(const struct tsym_view *view, const char *wanted,
						 uint32_t *ret);

static inline bool tsym_groups_frames(enum tsym_grouping grouping)
{
	return grouping < TSYM_BY_THREAD;
}
