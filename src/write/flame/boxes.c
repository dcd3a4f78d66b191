// One sweep over the rows, from left to right. A box opens when a row first has its frame, and
// closes at the first row that has not, so the tree is never held whole.
#include "write/flame/boxes.h"

#include <math.h>

#define ROUNDING_ERROR 1e-9
#define PANEL_GAP 0.02 // of a panel's part

// While a box is open, its `total` and `count` hold the sweep's sums at its opening.
struct sweep {
	const struct tsym_graph *graph;
	tsym_box_visitor *visit;
	void *context;
	TSYM_VECTOR(struct tsym_box) open; // the root first

	const struct tsym_graph_panel *panel;
	double left, pixels_per_weight, thinnest;
	uint64_t passed[TSYM_MOST_SIDES], passed_count;
};

static void sweep_deinit(struct sweep *sweep)
{
	TSYM_VECTOR_DEINIT(&sweep->open);
}

static double position(const struct sweep *sweep)
{
	return sweep->left +
	       tsym_graph_width(sweep->graph, sweep->passed) * sweep->pixels_per_weight;
}

static void close_boxes(struct sweep *sweep, size_t keep)
{
	double right = position(sweep);
	for (; sweep->open.count > keep; sweep->open.count--) {
		struct tsym_box *box = &sweep->open.items[sweep->open.count - 1];
		bool is_thin = right - box->left < sweep->thinnest && box->depth > 0;
		if (is_thin || right <= box->left)
			continue;
		box->right = right;
		box->count = sweep->passed_count - box->count;
		for (size_t side = 0; side < TSYM_MOST_SIDES; side++)
			box->total[side] = sweep->passed[side] - box->total[side];
		sweep->visit(sweep->context, box);
	}
}

static struct tsym_error *open_boxes(struct sweep *sweep, const struct tsym_graph_row *row)
{
	const struct tsym_graph_stack *stack = &sweep->graph->stacks.items[row->stack];
	struct tsym_box box = {
		.panel = sweep->panel,
		.first_row = row,
		.left = position(sweep),
		.total = { sweep->passed[0], sweep->passed[1] },
		.count = sweep->passed_count,
	};
	for (box.depth = (uint32_t)sweep->open.count; box.depth <= stack->depth; box.depth++) {
		box.frame = box.depth ? tsym_graph_frame_at(sweep->graph, stack, box.depth - 1)
				      : TSYM_NO_ID;
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&sweep->open, box));
	}

	size_t innermost = sweep->graph->plan->inverted ? 1 : stack->depth;
	sweep->open.items[innermost].self[stack->side] += row->weight;
	sweep->passed[stack->side] += row->weight;
	sweep->passed_count += row->count;
	return NULL;
}

// How many of the open boxes go on from the row before.
static size_t boxes_that_go_on(const struct tsym_graph *graph, const struct tsym_graph_row *row)
{
	if (row == graph->rows.items)
		return 0;
	const struct tsym_graph_stack *last = &graph->stacks.items[row[-1].stack];
	const struct tsym_graph_stack *stack = &graph->stacks.items[row->stack];
	if (last->panel != stack->panel)
		return 0;
	if (graph->plan->chart && row[-1].thread != row->thread)
		return 1;
	return 1 + (size_t)tsym_graph_shared_depth(graph, last, stack);
}

static void begin_panel(struct sweep *sweep, uint32_t index, double left, double right)
{
	const struct tsym_graph *graph = sweep->graph;
	double part = (right - left) / ((double)graph->panels.count - PANEL_GAP);
	double pixels = part * (1 - PANEL_GAP);
	sweep->panel = &graph->panels.items[index];
	double weight = tsym_graph_width(graph, sweep->panel->totals);
	sweep->left = left + index * part;
	sweep->pixels_per_weight = weight > 0 ? pixels / weight : 0;
	sweep->thinnest =
		fmax(graph->plan->min_width, graph->plan->min_share * pixels) - ROUNDING_ERROR;
	memset(sweep->passed, 0, sizeof(sweep->passed));
}

struct tsym_error *tsym_visit_boxes(const struct tsym_graph *graph, double left, double right,
				    tsym_box_visitor *visit, void *context)
{
	TSYM_SCOPED(sweep) sweep = { graph, visit, context };
	TSYM_FOR_EACH (row, &graph->rows) {
		size_t keep = boxes_that_go_on(graph, row);
		close_boxes(&sweep, keep);
		if (keep == 0)
			begin_panel(&sweep, graph->stacks.items[row->stack].panel, left, right);
		TSYM_TRY(open_boxes(&sweep, row));
	}
	close_boxes(&sweep, 0);
	return NULL;
}
