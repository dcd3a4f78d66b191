#include "write/flame/flame.h"

#include <math.h>

#include "analyze/diff.h"
#include "write/flame/html.h"
#include "write/flame/svg.h"

static struct tsym_error *write_graph(struct tsym_buffer *out, struct tsym_graph *graph)
{
	TSYM_TRY(tsym_buffer_check(&graph->title));
	TSYM_TRY(tsym_buffer_check(&graph->note));
	TSYM_TRY(tsym_graph_build(graph));
	if (graph->plan->format == TSYM_GRAPH_SVG)
		return tsym_write_svg(out, graph);
	return tsym_write_html(out, graph);
}

static bool has_threads(const struct tsym_profile *profile)
{
	const struct tsym_thread *first =
		tsym_profile_thread(profile, profile->rows.items->key.thread);
	return first->tid != TSYM_NO_PID || first->name != TSYM_EMPTY_STRING;
}

static const char *describe_order(const struct tsym_graph_plan *plan,
				  const struct tsym_profile *profile)
{
	if (plan->chart && profile->first_time == TSYM_NO_TIME)
		return "in the order of the input, which has no times";
	if (plan->chart)
		return has_threads(profile) ? "each thread in time order"
					    : "all samples in time order";
	if (plan->inverted && plan->format == TSYM_GRAPH_SVG)
		return "inverted: width is the top frame's self cost, and callers are below";
	return "";
}

struct tsym_error *tsym_write_graph(struct tsym_buffer *out, const struct tsym_view *view,
				    const char *input_name, const struct tsym_graph_plan *plan)
{
	TSYM_SCOPED(tsym_graph) graph;
	tsym_graph_init(&graph, plan);
	tsym_graph_add_side(&graph, view, "", 1);
	tsym_put_text(&graph.title, plan->title ? plan->title : input_name);
	tsym_put_text(&graph.note, describe_order(plan, view->profile));
	return write_graph(out, &graph);
}

// Without the folders that they share.
static void put_both_names(struct tsym_buffer *out, const char *before, const char *after)
{
	size_t shared = 0;
	for (size_t i = 0; before[i] && before[i] == after[i]; i++) {
		if (before[i] == '/' && before[i + 1] && after[i + 1])
			shared = i + 1;
	}
	tsym_put_format(out, "%s → %s", before + shared, after + shared);
}

// The factor that the user sees, without the part that only aligns decimal places.
static double normalizing_factor(const struct tsym_comparison *comparison)
{
	return comparison->scale *
	       pow(10, tsym_compared_event(comparison->before)->decimals -
			       tsym_compared_event(comparison->after)->decimals);
}

struct tsym_error *tsym_write_comparison_graph(struct tsym_buffer *out,
					       const struct tsym_diff *diff,
					       const struct tsym_graph_plan *plan)
{
	TSYM_SCOPED(tsym_graph) graph;
	tsym_graph_init(&graph, plan);
	graph.diff = diff;
	const struct tsym_comparison *comparison = diff->comparison;
	tsym_graph_add_side(&graph, comparison->before, "before", comparison->scale);
	tsym_graph_add_side(&graph, comparison->after, "after", 1);

	if (plan->title)
		tsym_put_text(&graph.title, plan->title);
	else
		put_both_names(&graph.title, comparison->before_name, comparison->after_name);
	if (comparison->is_normalized)
		tsym_put_format(&graph.note, "normalized: before is scaled by %.4g",
				normalizing_factor(comparison));
	else
		tsym_put_text(&graph.note, "not normalized");
	tsym_put_text(&graph.note, comparison->before_runs.count + comparison->after_runs.count > 2
					   ? "; grey is within the noise between runs"
					   : "; grey is within sampling noise");
	return write_graph(out, &graph);
}
