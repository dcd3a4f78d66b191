// viewer/page/profile.js describes the data.
#include "write/flame/html.h"

#include "write/flame/assets.h"
#include "write/flame/excerpts.h"
#include "write/flame/label.h"
#include "write/flame/palette.h"
#include "write/flame/stack_code.h"
#include "write/flame/time_code.h"

// The browser itself keeps the page off the network.
static const char page_head[] =
	"<!doctype html>\n"
	"<html lang=\"en\">\n"
	"<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	"<link rel=\"icon\" href=\"data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' "
	"viewBox='0 0 16 16'%3E%3Cpath d='M0 11h16v4H0zM0 6h11v4H0zM3 1h5v4H3z' "
	"fill='%23f0703f'/%3E%3C/svg%3E\">\n";

static void put_colour(struct tsym_json *json, struct tsym_fill fill)
{
	tsym_json_begin_value(json, "colour");
	tsym_put_text(json->out, "\"#");
	tsym_put_hex(json->out, fill.rgb, 6);
	tsym_put_char(json->out, '"');
}

static void put_heading(struct tsym_json *json, const struct tsym_graph *graph)
{
	const struct tsym_graph_plan *plan = graph->plan;
	tsym_json_span(json, "title", tsym_buffer_span(&graph->title));
	tsym_json_span(json, "note", tsym_buffer_span(&graph->note));
	tsym_json_string(json, "view",
			 plan->inverted ? "inverted"
			 : plan->icicle ? "icicle"
					: "flame");
	tsym_json_bool(json, "chart", plan->chart);

	tsym_json_begin_array(json, "health");
	for (size_t i = 0; i < graph->side_count; i++) {
		tsym_json_begin_object(json, NULL);
		tsym_json_string(json, "of", graph->sides[i].name);
		tsym_json_string(json, "verdict", tsym_verdict_name(graph->sides[i].verdict));
		tsym_json_span(json, "summary", tsym_buffer_span(&graph->sides[i].health));
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
}

static void put_comparison(struct tsym_json *json, const struct tsym_graph *graph)
{
	tsym_json_begin_object(json, "comparison");
	tsym_json_begin_value(json, "scale");
	tsym_put_format(json->out, "%.17g", graph->sides[TSYM_BEFORE].scale);
	tsym_json_begin_array(json, "bounds");
	for (size_t i = 0; i < TSYM_CHANGE_BOUNDS; i++)
		tsym_json_double(json, NULL, tsym_change_bounds[i]);
	tsym_json_end_array(json);
	tsym_json_end_object(json);
}

static void put_legend(struct tsym_json *json, const struct tsym_graph *graph)
{
	struct tsym_legend legend = tsym_legend_of(graph);
	tsym_json_begin_array(json, "legend");
	for (size_t i = 0; i < legend.count; i++) {
		tsym_json_begin_object(json, NULL);
		tsym_json_string(json, "label", legend.items[i].label);
		put_colour(json, legend.items[i].fill);
		tsym_json_bool(json, "hatched", legend.items[i].fill.hatched);
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
}

static void put_events(struct tsym_json *json, const struct tsym_graph *graph)
{
	tsym_json_begin_array(json, "events");
	TSYM_FOR_EACH (panel, &graph->panels) {
		tsym_json_begin_object(json, NULL);
		tsym_json_string(json, "name", panel->event->name);
		tsym_json_string(json, "unit", panel->event->unit);
		tsym_json_uint(json, "decimals", panel->event->decimals);
		if (panel->event->is_duration)
			tsym_json_bool(json, "lasts", true);
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
}

// Only those that have rows, so that a file made with --pid says nothing of other processes. The
// threads of a comparison have no IDs in common, so there they are told apart by name alone.
static struct tsym_error *put_threads(struct tsym_json *json, const struct tsym_graph *graph,
				      uint32_t *thread_of_row)
{
	TSYM_SCOPED(tsym_intern) seen = { 0 };
	tsym_json_begin_array(json, "threads");
	for (size_t i = 0; i < graph->rows.count; i++) {
		const struct tsym_graph_row *row = &graph->rows.items[i];
		const struct tsym_profile *profile =
			graph->sides[graph->stacks.items[row->stack].side].view->profile;
		const struct tsym_thread *thread = tsym_profile_thread(profile, row->thread);
		struct tsym_span name = tsym_profile_string(profile, thread->name);
		bool by_name = tsym_graph_compares(graph);
		if (by_name && name.size) // as its frame has it, which may stand for several
			name = graph->frames
				       .items[tsym_graph_frame_at(
					       graph, &graph->stacks.items[row->stack], 0)]
				       .name;
		uint32_t next = tsym_intern_count(&seen);
		TSYM_TRY_ALLOC(tsym_intern_add(&seen, by_name ? name : TSYM_BYTES_OF(row->thread),
					       &thread_of_row[i]));
		if (thread_of_row[i] != next)
			continue;
		tsym_json_begin_object(json, NULL);
		tsym_json_span(json, "name", name);
		tsym_json_int(json, "pid", by_name ? TSYM_NO_PID : thread->pid);
		tsym_json_int(json, "tid", by_name ? TSYM_NO_PID : thread->tid);
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
	return NULL;
}

static void put_frames(struct tsym_json *json, const struct tsym_graph *graph)
{
	tsym_json_begin_array(json, "frames");
	TSYM_FOR_EACH (frame, &graph->frames) {
		tsym_json_begin_object(json, NULL);
		tsym_json_span(json, "name", frame->name);
		tsym_json_string(json, "kind", tsym_view_kind_key(frame->kind));
		put_colour(json, tsym_fill_of_frame(frame));
		if (tsym_graph_is_one_sided(graph, (uint32_t)(frame - graph->frames.items)))
			tsym_json_bool(json, "isOneSided", true);
		if (frame->is_noise)
			tsym_json_bool(json, "noise", true);
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
}

static struct tsym_error *put_place(struct tsym_json *json, const struct tsym_graph_side *side,
				    size_t id, const struct tsym_source_files *sources,
				    struct tsym_intern *texts)
{
	const struct tsym_profile *profile = side->view->profile;
	const struct tsym_view_frame *frame = &side->view->frames.items[id];
	uint32_t module, file;
	TSYM_TRY_ALLOC(tsym_intern_add(
		texts, tsym_span_of(profile->modules.items[frame->module].label), &module));
	TSYM_TRY_ALLOC(tsym_intern_add(texts, tsym_profile_string(profile, frame->file), &file));

	tsym_json_begin_array(json, NULL);
	tsym_json_uint(json, NULL, side->frame_of.items[id]);
	tsym_json_uint(json, NULL, module);
	tsym_json_uint(json, NULL, file);
	tsym_json_uint(json, NULL, frame->line);
	if (sources && sources->file_of_frame.items[id] != TSYM_NO_ID)
		tsym_json_uint(json, NULL, sources->file_of_frame.items[id]);
	tsym_json_end_array(json);
	return NULL;
}

static struct tsym_error *put_places(struct tsym_json *json, const struct tsym_graph *graph)
{
	TSYM_SCOPED(tsym_intern) texts = { 0 };
	tsym_json_begin_array(json, "places");
	for (size_t side = 0; side < graph->side_count; side++) {
		for (size_t id = 0; id < graph->sides[side].view->frames.count; id++)
			TSYM_TRY(put_place(json, &graph->sides[side], id, graph->plan->sources,
					   &texts));
	}
	tsym_json_end_array(json);

	tsym_json_begin_array(json, "texts");
	TSYM_FOR_EACH (text, &texts.keys)
		tsym_json_span(json, NULL, *text);
	tsym_json_end_array(json);
	return NULL;
}

static bool is_wait(const struct tsym_profile *profile, uint32_t row)
{
	struct tsym_stack stack = tsym_profile_stack(profile, profile->rows.items[row].key.stack);
	return stack.count &&
	       profile->locations.items[stack.locations[0]].flags & TSYM_LOCATION_WAITING;
}

static bool has_waits(const struct tsym_graph *graph)
{
	const struct tsym_profile *profile = graph->sides[0].view->profile;
	for (uint32_t row = 0; !tsym_graph_compares(graph) && row < profile->rows.count; row++) {
		if (is_wait(profile, row))
			return true;
	}
	return false;
}

#define PUT_CELL(json, value)                                                                      \
	_Generic(value, int64_t : tsym_json_int, default : tsym_json_uint)(json, NULL, value)

// An array with `value` for each `row`.
#define PUT_COLUMN(json, key, graph, value)                                                        \
	do {                                                                                       \
		tsym_json_begin_array(json, key);                                                  \
		TSYM_FOR_EACH (row, &(graph)->rows)                                                \
			PUT_CELL(json, value);                                                     \
		tsym_json_end_array(json);                                                         \
	} while (0)

static struct tsym_error *put_rows(struct tsym_json *json, const struct tsym_graph *graph)
{
	TSYM_SCOPED_VECTOR(uint32_t) thread_of_row = { 0 };
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESIZE(&thread_of_row, graph->rows.count));
	TSYM_TRY(put_threads(json, graph, thread_of_row.items));

	const struct tsym_graph_stack *stacks = graph->stacks.items;
	tsym_json_begin_object(json, "rows");
	PUT_COLUMN(json, "stack", graph, row->stack);
	PUT_COLUMN(json, "event", graph, stacks[row->stack].panel);
	PUT_COLUMN(json, "thread", graph, thread_of_row.items[row - graph->rows.items]);
	PUT_COLUMN(json, "weight", graph, row->weight);
	PUT_COLUMN(json, "count", graph, row->count);
	if (tsym_graph_compares(graph))
		PUT_COLUMN(json, "before", graph, stacks[row->stack].side == TSYM_BEFORE);
	if (graph->has_times)
		PUT_COLUMN(json, "time", graph, tsym_graph_time(graph, row->time));
	if (has_waits(graph))
		PUT_COLUMN(json, "waits", graph,
			   is_wait(graph->sides[0].view->profile, row->source));
	tsym_json_end_object(json);
	return NULL;
}

static struct tsym_error *put_data(struct tsym_buffer *out, const struct tsym_graph *graph)
{
	struct tsym_json json = { .out = out };
	tsym_json_begin_object(&json, NULL);
	put_heading(&json, graph);
	if (tsym_graph_compares(graph))
		put_comparison(&json, graph);
	put_legend(&json, graph);
	put_events(&json, graph);
	put_frames(&json, graph);
	TSYM_TRY(put_places(&json, graph));
	tsym_json_place_stacks(&json, "stacks", graph);
	TSYM_TRY(put_rows(&json, graph));
	TSYM_TRY(tsym_json_timeline(&json, "timeline", graph));
	if (graph->plan->sources)
		TSYM_TRY(tsym_json_excerpts(&json, "sources", graph->plan->sources));
	tsym_json_end_object(&json);
	return NULL;
}

struct tsym_error *tsym_write_html(struct tsym_buffer *out, const struct tsym_graph *graph)
{
	tsym_put_text(out, page_head);
	tsym_put_text(out, "<title>");
	tsym_put_markup_text(out, tsym_buffer_span(&graph->title));
	tsym_put_format(out, " · tracesym</title>\n<style>\n%s</style>\n%s", tsym_viewer_page_style,
			tsym_viewer_page_markup);
	tsym_put_text(out, "<script id=\"data\" type=\"application/json\">");
	TSYM_TRY(put_data(out, graph));
	tsym_put_format(out, "</script>\n<script>\n%s</script>\n</html>\n",
			tsym_viewer_page_script);
	return NULL;
}
