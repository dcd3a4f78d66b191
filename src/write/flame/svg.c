#include "write/flame/svg.h"

#include <math.h>

#include "write/flame/assets.h"
#include "write/flame/caption.h"
#include "write/flame/label.h"
#include "write/flame/palette.h"
#include "write/flame/stack_code.h"
#include "write/table.h"

// In pixels. The widths of characters go with the fonts in viewer/svg/svg.css.
#define MARGIN 14
#define TITLE_BASELINE 29
#define LINE_HEIGHT 18
#define ROW_HEIGHT 17
#define LABEL_BASELINE 12
#define LABEL_PADDING 3
#define SWATCH_SIZE 10
#define LABEL_COLUMN 6.63
#define NOTE_COLUMN 6.8
#define LEGEND_COLUMN 7.5
#define TITLE_COLUMN 10.5
#define THINNEST_OUTLINED 3 // an outline would hide a thinner frame

// Enough for the thinnest frame to be zoomed to the whole width.
#define X_DECIMALS 5
#define X_STEPS_PER_PIXEL 1e5

struct picture {
	struct tsym_buffer *out;
	const struct tsym_graph *graph;
	unsigned width;	  // inside the margins
	uint32_t deepest; // of the boxes
	struct tsym_legend legend;
	struct tsym_buffer above, below; // the frames; they wait for the height, which goes first
	struct tsym_buffer text;	 // is yet to be escaped
	size_t y;			 // how far down the picture reaches
	size_t frames_y;
};

static void picture_deinit(struct picture *picture)
{
	tsym_buffer_deinit(&picture->above);
	tsym_buffer_deinit(&picture->below);
	tsym_buffer_deinit(&picture->text);
}

static struct tsym_span take_text(struct picture *picture)
{
	struct tsym_span text = tsym_buffer_span(&picture->text);
	picture->text.size = 0;
	return text;
}

static void put_attribute(struct tsym_buffer *out, const char *name, uint64_t value,
			  unsigned decimals)
{
	tsym_put_char(out, ' ');
	tsym_put_text(out, name);
	tsym_put_text(out, "=\"");
	tsym_put_fixed(out, value, decimals);
	tsym_put_char(out, '"');
}

static void put_fill(struct tsym_buffer *out, struct tsym_fill fill)
{
	tsym_put_text(out, fill.hatched ? " fill=\"url(#hatch-" : " fill=\"#");
	tsym_put_hex(out, fill.rgb, 6);
	tsym_put_text(out, fill.hatched ? ")\"" : "\"");
}

static void put_note(struct picture *picture)
{
	struct tsym_buffer *out = &picture->above;
	picture->y += LINE_HEIGHT;
	tsym_put_format(out, "<text class=\"note\" x=\"%d\" y=\"%zu\">", MARGIN, picture->y);
	tsym_put_cut_text(out, take_text(picture), (size_t)(picture->width / NOTE_COLUMN));
	tsym_put_text(out, "</text>\n");
}

static void put_heading(struct picture *picture)
{
	const struct tsym_graph *graph = picture->graph;
	struct tsym_buffer *out = &picture->above;
	picture->y = TITLE_BASELINE;
	tsym_put_format(out, "<text id=\"title\" x=\"%d\" y=\"%zu\">", MARGIN, picture->y);
	tsym_put_cut_text(out, tsym_buffer_span(&graph->title),
			  (size_t)(picture->width / TITLE_COLUMN));
	tsym_put_text(out, "</text>\n");

	tsym_put_graph_caption(&picture->text, graph);
	put_note(picture);
	for (size_t i = 0; i < graph->side_count; i++) {
		const struct tsym_graph_side *side = &graph->sides[i];
		if (side->is_perfect)
			continue;
		if (*side->name)
			tsym_put_format(&picture->text, "%s: ", side->name);
		tsym_put_span(&picture->text, tsym_buffer_span(&side->health));
		put_note(picture);
	}
	picture->y += MARGIN;
}

static struct tsym_fill fill_of_box(const struct tsym_graph *graph, const struct tsym_box *box)
{
	static const struct tsym_graph_frame root = { .kind = TSYM_VIEW_EVENT };
	if (graph->diff && (box->depth ? graph->frames.items[box->frame].is_noise
				       : tsym_is_noise(graph->diff->whole)))
		return tsym_fill_of_change(1, 1, false);
	if (tsym_graph_compares(graph))
		return tsym_fill_of_change(
			(double)box->total[TSYM_BEFORE] * graph->sides[TSYM_BEFORE].scale,
			(double)box->total[TSYM_AFTER], tsym_graph_is_one_sided(graph, box->frame));
	return tsym_fill_of_frame(box->depth ? &graph->frames.items[box->frame] : &root);
}

// The script finds a name by `data-name`: those of the frames come first, then those of the roots.
static void open_group(struct picture *picture, const struct tsym_box *box)
{
	const struct tsym_graph *graph = picture->graph;
	struct tsym_buffer *out = picture->out;
	size_t root_name = graph->frames.count + (size_t)(box->panel - graph->panels.items);
	enum tsym_view_kind kind =
		box->depth ? graph->frames.items[box->frame].kind : TSYM_VIEW_EVENT;
	tsym_put_text(out, "<g class=\"");
	tsym_put_text(out, tsym_view_kind_key(kind));
	tsym_put_text(out, box->right - box->left < THINNEST_OUTLINED ? " thin\"" : "\"");
	put_attribute(out, "data-name", box->depth ? box->frame : root_name, 0);
	put_attribute(out, "data-depth", box->depth, 0);
	tsym_put_text(out, "><title>");
	tsym_put_markup_text(out, tsym_box_name(graph, box));
	tsym_put_end_of_direction(out, tsym_box_name(graph, box));
	tsym_put_box_figures(&picture->text, graph, box);
	tsym_put_markup_text(out, take_text(picture));
	tsym_put_text(out, "</title>");
}

static void put_box(void *context, const struct tsym_box *box)
{
	struct picture *picture = context;
	const struct tsym_graph *graph = picture->graph;
	struct tsym_buffer *out = picture->out;
	bool hangs = graph->plan->icicle || graph->plan->inverted;
	size_t row = hangs ? box->depth : picture->deepest - box->depth;
	size_t y = picture->frames_y + row * ROW_HEIGHT;
	// Edges are rounded, not widths, so that neighbours meet exactly.
	uint64_t left = (uint64_t)llround(box->left * X_STEPS_PER_PIXEL);
	uint64_t right = (uint64_t)llround(box->right * X_STEPS_PER_PIXEL);

	open_group(picture, box);
	tsym_put_text(out, "<rect");
	put_attribute(out, "x", left, X_DECIMALS);
	put_attribute(out, "y", y, 0);
	put_attribute(out, "width", right - left, X_DECIMALS);
	put_attribute(out, "height", ROW_HEIGHT, 0);
	put_attribute(out, "rx", box->right - box->left < THINNEST_OUTLINED ? 0 : 2, 0);
	put_fill(out, fill_of_box(graph, box));

	double room = fmax(box->right - box->left - 2 * LABEL_PADDING, 0);
	tsym_put_text(out, "/><text");
	put_attribute(out, "x", (uint64_t)llround(box->left) + LABEL_PADDING, 0);
	put_attribute(out, "y", y + LABEL_BASELINE, 0);
	tsym_put_char(out, '>');
	tsym_put_label(out, tsym_box_name(graph, box), (size_t)(room / LABEL_COLUMN));
	tsym_put_text(out, "</text></g>\n");
}

static void note_depth(void *context, const struct tsym_box *box)
{
	struct picture *picture = context;
	picture->deepest = TSYM_MAX(picture->deepest, box->depth);
}

static struct tsym_error *visit_boxes(struct picture *picture, tsym_box_visitor *visit)
{
	return tsym_visit_boxes(picture->graph, MARGIN, MARGIN + picture->width, visit, picture);
}

// There can be millions of boxes, so they are found twice and never kept.
static struct tsym_error *leave_room_for_frames(struct picture *picture)
{
	TSYM_TRY(visit_boxes(picture, note_depth));
	picture->frames_y = picture->y;
	picture->y += ((size_t)picture->deepest + 1) * ROW_HEIGHT;
	return NULL;
}

static struct tsym_error *put_frames(struct picture *picture)
{
	tsym_put_text(picture->out, "<g id=\"frames\">\n");
	TSYM_TRY(visit_boxes(picture, put_box));
	tsym_put_text(picture->out, "</g>\n");
	return NULL;
}

static void put_legend(struct picture *picture)
{
	struct tsym_buffer *out = &picture->below;
	picture->y += LINE_HEIGHT + SWATCH_SIZE / 2;
	tsym_put_text(out, "<g id=\"legend\">\n");
	size_t x = MARGIN;
	for (size_t i = 0; i < picture->legend.count; i++) {
		const struct tsym_swatch *swatch = &picture->legend.items[i];
		struct tsym_span label = tsym_span_of(swatch->label);
		double label_width = (double)tsym_take_columns(&label, SIZE_MAX) * LEGEND_COLUMN;
		size_t width = (size_t)label_width + (size_t)3 * SWATCH_SIZE;
		if (x + width > MARGIN + picture->width) {
			x = MARGIN;
			picture->y += LINE_HEIGHT;
		}
		tsym_put_format(out,
				"<rect x=\"%zu\" y=\"%zu\" width=\"%d\" height=\"%d\" rx=\"2\"", x,
				picture->y - SWATCH_SIZE + 1, SWATCH_SIZE, SWATCH_SIZE);
		put_fill(out, swatch->fill);
		tsym_put_format(out, "/><text class=\"note\" x=\"%zu\" y=\"%zu\">%s</text>\n",
				x + SWATCH_SIZE * 3 / 2, picture->y, swatch->label);
		x += width;
	}
	tsym_put_text(out, "</g>\n");
	picture->y += MARGIN;
}

static void put_hatches(struct tsym_buffer *out, const struct tsym_legend *legend)
{
	for (size_t i = 0; i < legend->count; i++) {
		struct tsym_fill fill = legend->items[i].fill;
		if (fill.hatched)
			tsym_put_format(
				out,
				"<pattern id=\"hatch-%06x\" width=\"5\" height=\"5\" "
				"patternUnits=\"userSpaceOnUse\" patternTransform=\"rotate(45)\">"
				"<path d=\"M0 0h5v5H0z\" fill=\"#%06x\"/>"
				"<path d=\"M0 0h2v5H0z\" fill=\"#fff\" "
				"opacity=\".35\"/></pattern>\n",
				fill.rgb, fill.rgb);
	}
}

static void put_opening(const struct picture *picture)
{
	struct tsym_buffer *out = picture->out;
	unsigned width = picture->graph->plan->width;
	tsym_put_format(out,
			"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
			"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%zu\" "
			"viewBox=\"0 0 %u %zu\">\n",
			width, picture->y, width, picture->y);
	tsym_put_format(out, "<defs>\n<style><![CDATA[\n%s]]></style>\n", tsym_viewer_svg_style);
	put_hatches(out, &picture->legend);
	tsym_put_text(out, "</defs>\n<rect width=\"100%\" height=\"100%\" rx=\"10\" "
			   "fill=\"#fffdfa\"/>\n");
}

static void put_sizes(struct tsym_json *json, const struct picture *picture)
{
	tsym_json_begin_object(json, "sizes");
	tsym_json_uint(json, "left", MARGIN);
	tsym_json_uint(json, "width", picture->width);
	tsym_json_double(json, "column", LABEL_COLUMN);
	tsym_json_uint(json, "padding", LABEL_PADDING);
	tsym_json_uint(json, "thin", THINNEST_OUTLINED);
	tsym_json_end_object(json);
}

static void put_names(struct tsym_json *json, const struct tsym_graph *graph)
{
	tsym_json_begin_array(json, "names");
	TSYM_FOR_EACH (frame, &graph->frames)
		tsym_json_span(json, NULL, frame->name);
	TSYM_FOR_EACH (panel, &graph->panels) {
		struct tsym_box root = { .frame = TSYM_NO_ID, .panel = panel };
		tsym_json_span(json, NULL, tsym_box_name(graph, &root));
	}
	tsym_json_end_array(json);

	tsym_json_begin_array(json, "seriesNames");
	TSYM_FOR_EACH (panel, &graph->panels) {
		for (size_t side = 0; side < graph->side_count; side++)
			tsym_json_string(json, NULL,
					 tsym_graph_compares(graph) ? graph->sides[side].name
								    : panel->event->name);
	}
	tsym_json_end_array(json);
}

// Every stack goes into the file, so that a search also counts the frames that were left out.
static void put_data(struct picture *picture)
{
	const struct tsym_graph *graph = picture->graph;
	struct tsym_json json = { .out = &picture->text };
	tsym_json_begin_object(&json, NULL);
	put_sizes(&json, picture);
	put_names(&json, graph);
	tsym_json_frame_stacks(&json, "stacks", graph);
	tsym_json_begin_array(&json, "series");
	TSYM_FOR_EACH (stack, &graph->stacks)
		tsym_json_uint(&json, NULL, stack->panel * graph->side_count + stack->side);
	tsym_json_end_array(&json);
	tsym_json_begin_array(&json, "weights");
	TSYM_FOR_EACH (stack, &graph->stacks)
		tsym_json_uint(&json, NULL, stack->weight);
	tsym_json_end_array(&json);
	tsym_json_end_object(&json);

	tsym_put_text(picture->out, "<metadata id=\"data\">");
	tsym_put_markup_text(picture->out, take_text(picture));
	tsym_put_text(picture->out, "</metadata>\n");
}

struct tsym_error *tsym_write_svg(struct tsym_buffer *out, const struct tsym_graph *graph)
{
	TSYM_SCOPED(picture)
	picture = {
		.out = out,
		.graph = graph,
		.width = graph->plan->width - 2 * MARGIN,
		.legend = tsym_legend_of(graph),
	};
	put_heading(&picture);
	TSYM_TRY(leave_room_for_frames(&picture));
	put_legend(&picture);
	TSYM_TRY(tsym_buffer_check(&picture.above));
	TSYM_TRY(tsym_buffer_check(&picture.below));

	put_opening(&picture);
	tsym_put_span(out, tsym_buffer_span(&picture.above));
	TSYM_TRY(put_frames(&picture));
	tsym_put_span(out, tsym_buffer_span(&picture.below));
	put_data(&picture);
	tsym_put_format(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", tsym_viewer_svg_script);
	return tsym_buffer_check(&picture.text);
}
