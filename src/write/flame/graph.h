// What a flame graph shows, in the order that it is drawn. The SVG and HTML writers start here.
#pragma once

#include "analyze/health.h"
#include "write/flame/flame.h"

enum { TSYM_BEFORE, TSYM_AFTER, TSYM_MOST_SIDES };

// One profile. A comparison has two.
struct tsym_graph_side {
	const struct tsym_view *view;
	const char *name;
	double scale; // brings its weights into the terms of the last side's

	TSYM_VECTOR(uint32_t) frame_of; // for each frame of the view
	TSYM_VECTOR(uint32_t) stack_of; // for each stack of the view
	enum tsym_verdict verdict;
	bool is_perfect;
	struct tsym_buffer health; // one line
};

// One event. Weights of different panels are never added.
struct tsym_graph_panel {
	const struct tsym_event *event;
	uint64_t totals[TSYM_MOST_SIDES];
	uint64_t count;
};

// The frames of the views, merged by name and kind. A comparison merges by name alone, since one
// build may inline what the other calls.
struct tsym_graph_frame {
	struct tsym_span name; // printable
	enum tsym_view_kind kind;
	bool is_noise;	// in a comparison
	unsigned sides; // a bit for each that has it
};

struct tsym_graph_stack {
	const uint32_t *view_frames; // borrowed from its side's view, without the event's
	uint32_t depth;
	uint32_t panel, side;
	uint64_t weight;
};

// A stack's samples on one thread. In a chart, one sample.
struct tsym_graph_row {
	uint32_t stack;
	uint32_t thread; // in its side's profile
	uint64_t weight, count;
	uint32_t source; // the profile's row
	uint64_t time;	 // in a chart; may be TSYM_NO_TIME
};

struct tsym_graph {
	const struct tsym_graph_plan *plan;
	struct tsym_graph_side sides[TSYM_MOST_SIDES];
	size_t side_count;
	const struct tsym_diff *diff;	// of a comparison
	struct tsym_buffer title, note; // write them before the graph is built
	bool is_reversed;		// stacks have their innermost frame at the root

	TSYM_VECTOR(struct tsym_graph_panel) panels;
	TSYM_VECTOR(struct tsym_graph_frame) frames; // by name
	TSYM_VECTOR(struct tsym_graph_stack) stacks; // by panel, then by frames
	TSYM_VECTOR(struct tsym_graph_row) rows; // by stack; in a chart by panel, thread and time
	bool has_times;
	struct tsym_arena arena;
};

void tsym_graph_init(struct tsym_graph *graph, const struct tsym_graph_plan *plan);
// At most TSYM_MOST_SIDES. `view` and `name` are borrowed.
void tsym_graph_add_side(struct tsym_graph *graph, const struct tsym_view *view, const char *name,
			 double scale);
TSYM_CHECK struct tsym_error *tsym_graph_build(struct tsym_graph *graph);
void tsym_graph_deinit(struct tsym_graph *graph);

static inline bool tsym_graph_compares(const struct tsym_graph *graph)
{
	return graph->side_count > 1;
}

// Weights by side as one width, in the terms of the last side.
static inline double tsym_graph_width(const struct tsym_graph *graph, const uint64_t *weights)
{
	return (double)weights[0] * graph->sides[0].scale + (double)weights[1];
}

// Nanoseconds since the recording's first sample, whatever part of it was chosen.
static inline int64_t tsym_graph_time(const struct tsym_graph *graph, uint64_t time)
{
	return time == TSYM_NO_TIME ? 0
				    : (int64_t)(time - graph->sides[0].view->profile->start_time);
}

// Whether only one side of a comparison has this frame, on any stack.
static inline bool tsym_graph_is_one_sided(const struct tsym_graph *graph, uint32_t frame)
{
	return tsym_graph_compares(graph) && frame != TSYM_NO_ID &&
	       __builtin_popcount(graph->frames.items[frame].sides) == 1;
}

// The graph's frame at `depth`, from the root.
static inline uint32_t tsym_graph_frame_at(const struct tsym_graph *graph,
					   const struct tsym_graph_stack *stack, uint32_t depth)
{
	uint32_t index = graph->is_reversed ? stack->depth - 1 - depth : depth;
	return graph->sides[stack->side].frame_of.items[stack->view_frames[index]];
}

// How many frames two stacks have in common, from the root.
uint32_t tsym_graph_shared_depth(const struct tsym_graph *graph, const struct tsym_graph_stack *a,
				 const struct tsym_graph_stack *b);
