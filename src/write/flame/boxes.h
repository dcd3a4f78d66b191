// The nodes of the call tree that are wide enough to draw, and where they go.
#pragma once

#include "write/flame/graph.h"

struct tsym_box {
	uint32_t frame; // TSYM_NO_ID for the root of a panel
	uint32_t depth; // 0 for a root
	const struct tsym_graph_panel *panel;
	const struct tsym_graph_row *first_row;
	double left, right; // pixels
	uint64_t total[TSYM_MOST_SIDES], self[TSYM_MOST_SIDES];
	uint64_t count;
};

typedef void tsym_box_visitor(void *context, const struct tsym_box *box);

// Spreads the graph over the pixels from `left` to `right`, and visits each box, callees before
// their callers. Each panel gets an equal part.
TSYM_CHECK struct tsym_error *tsym_visit_boxes(const struct tsym_graph *graph, double left,
					       double right, tsym_box_visitor *visit,
					       void *context);
