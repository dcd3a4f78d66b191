#include "write/flame/caption.h"

#include <math.h>

#include "write/quantity.h"

#define SEPARATOR " · "
#define LEAST_PERCENT 0.005
#define ROUNDING_ERROR 1e-12

struct tsym_span tsym_box_name(const struct tsym_graph *graph, const struct tsym_box *box)
{
	if (box->frame != TSYM_NO_ID)
		return graph->frames.items[box->frame].name;
	return tsym_span_of(graph->panels.count > 1 ? box->panel->event->name : "all");
}

static void put_weight(struct tsym_buffer *out, const struct tsym_event *event, double weight)
{
	tsym_put_quantity_and_unit(out, tsym_event_value(event, weight), event->unit);
}

static void put_count(struct tsym_buffer *out, const char *separator,
		      const struct tsym_event *event, uint64_t count)
{
	if (strcmp(event->unit, "samples") == 0)
		return;
	tsym_put_text(out, separator);
	tsym_put_decimal(out, count);
	tsym_put_text(out, count == 1 ? " sample" : " samples");
}

// "25 → 60 samples, +35, +140.0%".
static void put_change(struct tsym_buffer *out, const struct tsym_graph *graph,
		       const struct tsym_event *event, const uint64_t *weights, bool is_one_sided)
{
	double before = (double)weights[TSYM_BEFORE] * graph->sides[TSYM_BEFORE].scale;
	double after = (double)weights[TSYM_AFTER];
	tsym_put_quantity(out, tsym_event_value(event, before), event->unit);
	tsym_put_text(out, " → ");
	put_weight(out, event, after);
	if (fabs(after - before) <= after * ROUNDING_ERROR)
		return;

	tsym_put_text(out, after > before ? ", +" : ", ");
	tsym_put_quantity(out, tsym_event_value(event, after - before), event->unit);
	if (is_one_sided)
		tsym_put_text(out, before == 0 ? ", new" : ", gone");
	else if (before != 0)
		tsym_put_format(out, ", %+.1f%%", 100 * (after - before) / before);
}

static void put_costs(struct tsym_buffer *out, const struct tsym_box *box)
{
	const struct tsym_event *event = box->panel->event;
	double percent = 100 * (double)box->total[0] / (double)box->panel->totals[0];
	put_weight(out, event, (double)box->total[0]);
	if (percent < LEAST_PERCENT)
		tsym_put_text(out, ", <0.01%");
	else
		tsym_put_format(out, ", %.2f%%", percent);
	if (box->self[0]) {
		tsym_put_text(out, "; self ");
		put_weight(out, event, (double)box->self[0]);
	}
	put_count(out, "; ", event, box->count);
}

static void put_circumstances(struct tsym_buffer *out, const struct tsym_graph *graph,
			      const struct tsym_box *box)
{
	enum tsym_view_kind kind = graph->frames.items[box->frame].kind;
	if (kind > TSYM_VIEW_USER && !tsym_graph_compares(graph))
		tsym_put_format(out, "; %s", tsym_view_kind_key(kind));
	if (graph->frames.items[box->frame].is_noise)
		tsym_put_text(out, "; within noise");
	if (!graph->has_times)
		return;

	tsym_put_text(out, "; starts at ");
	tsym_put_moment(out, tsym_graph_time(graph, box->first_row->time));
	int32_t tid =
		tsym_profile_thread(graph->sides[0].view->profile, box->first_row->thread)->tid;
	if (tid != TSYM_NO_PID)
		tsym_put_format(out, " on thread %d", tid);
}

void tsym_put_box_figures(struct tsym_buffer *out, const struct tsym_graph *graph,
			  const struct tsym_box *box)
{
	tsym_put_text(out, " (");
	if (!tsym_graph_compares(graph)) {
		put_costs(out, box);
	} else {
		bool is_one_sided = tsym_graph_is_one_sided(graph, box->frame);
		put_change(out, graph, box->panel->event, box->total, is_one_sided);
		tsym_put_text(out, "; self ");
		put_change(out, graph, box->panel->event, box->self, is_one_sided);
	}
	if (box->frame != TSYM_NO_ID)
		put_circumstances(out, graph, box);
	tsym_put_char(out, ')');
}

static void put_panel_caption(struct tsym_buffer *out, const struct tsym_graph *graph,
			      const struct tsym_graph_panel *panel)
{
	if (strcmp(panel->event->name, panel->event->unit) != 0)
		tsym_put_format(out, "%s" SEPARATOR, panel->event->name);
	if (tsym_graph_compares(graph)) {
		put_change(out, graph, panel->event, panel->totals, false);
		tsym_put_text(out, SEPARATOR "width is before plus after");
	} else {
		put_weight(out, panel->event, (double)panel->totals[0]);
		put_count(out, SEPARATOR, panel->event, panel->count);
	}
}

void tsym_put_graph_caption(struct tsym_buffer *out, const struct tsym_graph *graph)
{
	if (graph->panels.count == 1)
		put_panel_caption(out, graph, graph->panels.items);
	else
		tsym_put_format(out, "%zu events, each on a scale of its own", graph->panels.count);
	if (graph->note.size) {
		tsym_put_text(out, SEPARATOR);
		tsym_put_span(out, tsym_buffer_span(&graph->note));
	}
}
