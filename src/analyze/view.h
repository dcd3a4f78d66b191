// A named profile as people see it: stacks of labelled frames, outermost first. Folded text, flame
// graphs and tables all start here, so they agree on what a frame is.
#pragma once

#include "base/pool.h"
#include "model/profile.h"

// A stack is an event root if there are roots, a thread if it has a name, "[truncated]" if it was
// cut short, and then at least one frame of code: "[no stack]" if the sample has none.
enum tsym_view_kind {
	TSYM_VIEW_EVENT,
	TSYM_VIEW_THREAD,
	TSYM_VIEW_TRUNCATED,
	// The rest are code. A frame gets the last of these kinds that fits.
	TSYM_VIEW_USER,
	TSYM_VIEW_KERNEL,
	TSYM_VIEW_JIT,
	TSYM_VIEW_INLINED,
	TSYM_VIEW_UNNAMED,
};

struct tsym_view_options {
	bool lines;	   // labels end in " (app.c:40)", so each line is a frame of its own
	bool by_line;	   // each line is a frame of its own, whatever its label
	bool modules;	   // labels begin with "libc.so.6`"
	bool event_roots;  // even if only one event has samples
	bool keeps_clones; // in spite of the next
	bool match_builds; // names lose what changes from build to build, such as ".isra.0"
	const struct tsym_profile *compared_with; // or NULL; labels tell its files apart too
	const struct tsym_profile *peer; // or NULL; likewise, the mean that this run is part of
	struct tsym_pool *pool;		 // or NULL
};

// Frames that differ in kind, module or file can share a label. Merge by `label` to show them.
struct tsym_view_frame {
	uint32_t label;	 // for tsym_view_label(); equal text has an equal ID
	uint32_t name;	 // of the function alone, as a string of the profile; empty if not code
	uint32_t module; // in the profile
	uint32_t file;	 // a string of the profile; empty if unknown
	uint32_t line;	 // the lowest that was sampled; 0 if unknown
	uint8_t kind;	 // enum tsym_view_kind
	uint8_t flags;	 // TSYM_LOCATION_KERNEL and TSYM_LOCATION_JIT, whatever the kind
};

// All rows with the same event and frames. Threads of one name share their stacks.
struct tsym_view_stack {
	const uint32_t *frames; // indexes into the view's frames, outermost first
	uint32_t depth;		// at least 1
	uint32_t event;
	uint64_t weight, count; // the weight has the event's decimals
};

// A zeroed view is empty. Frames and stacks are in order of first sight.
struct tsym_view {
	const struct tsym_profile *profile; // borrowed
	struct tsym_view_options options;
	bool has_event_roots;
	TSYM_VECTOR(uint32_t) events; // those that have rows, in the profile's order
	TSYM_VECTOR(struct tsym_view_frame) frames;
	TSYM_VECTOR(struct tsym_view_stack) stacks;
	TSYM_VECTOR(uint32_t) stack_of_row; // for each row of the profile

	struct tsym_intern labels;
	struct tsym_arena frame_lists;
};

// Fills a zeroed view. Deinit it after a failure too.
TSYM_CHECK struct tsym_error *tsym_view_init(struct tsym_view *view,
					     const struct tsym_profile *profile,
					     struct tsym_view_options options);
void tsym_view_deinit(struct tsym_view *view);

// Arbitrary bytes from the trace, followed by a NUL. IDs are below tsym_intern_count(&labels).
static inline struct tsym_span tsym_view_label(const struct tsym_view *view, uint32_t label)
{
	return tsym_intern_get(&view->labels, label);
}

static inline const struct tsym_view_frame *tsym_view_frame_at(const struct tsym_view *view,
							       const struct tsym_view_stack *stack,
							       size_t depth)
{
	return &view->frames.items[stack->frames[depth]];
}

static inline bool tsym_view_frame_is_code(const struct tsym_view_frame *frame)
{
	return frame->kind >= TSYM_VIEW_USER;
}

// A fixed word for JSON: "event", "thread", "truncated", "user", "kernel", "jit", "inlined" or
// "unnamed".
const char *tsym_view_kind_key(enum tsym_view_kind kind);
