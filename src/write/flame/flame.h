// Flame graphs, as an SVG picture or as a page with the viewer.
#pragma once

#include "analyze/diff.h"
#include "analyze/source_files.h"
#include "base/buffer.h"
#include "base/pool.h"

#define TSYM_NARROWEST_GRAPH 200
#define TSYM_WIDEST_GRAPH 100000

enum tsym_graph_format { TSYM_GRAPH_NONE, TSYM_GRAPH_HTML, TSYM_GRAPH_SVG };

struct tsym_graph_plan {
	enum tsym_graph_format format;
	const char *title; // NULL for one that names the inputs
	bool icicle;	   // the root is at the top
	bool inverted;	   // stacks merge from their innermost frames; the root is at the top
	bool chart;	   // samples stay in time order; the profile must have kept its timeline
	struct tsym_pool *pool;			 // may be NULL
	const struct tsym_source_files *sources; // of the view, to put into a page; or NULL

	// Only for SVG. Frames below either minimum are left out, and still count in their callers.
	unsigned width;	  // pixels
	double min_width; // pixels
	double min_share; // of the event's total, from 0 to 1
};

TSYM_CHECK struct tsym_error *tsym_write_graph(struct tsym_buffer *out,
					       const struct tsym_view *view, const char *input_name,
					       const struct tsym_graph_plan *plan);
// A frame is as wide as its costs before and after together, and has the colour of its change.
// It is grey if its function stayed within noise.
TSYM_CHECK struct tsym_error *tsym_write_comparison_graph(struct tsym_buffer *out,
							  const struct tsym_diff *diff,
							  const struct tsym_graph_plan *plan);
