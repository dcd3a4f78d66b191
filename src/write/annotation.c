#include "write/annotation.h"

#include "analyze/health.h"
#include "codec/text.h"
#include "write/json_parts.h"
#include "write/quantity.h"

#define TAB_WIDTH 8
#define MOST_CALLS_SHOWN 3
#define CALLEE_HEAD 16 // columns that a terminal shows of a long name
#define CALLEE_TAIL 32
#define HOT_SHARE 0.1 // of the function's total

static const struct tsym_column columns[] = {
	{ "Self", TSYM_COLUMN_NUMBER },	 { "%", TSYM_COLUMN_NUMBER },
	{ "Total", TSYM_COLUMN_NUMBER }, { "%", TSYM_COLUMN_NUMBER },
	{ "Line", TSYM_COLUMN_NUMBER },	 { "Source", TSYM_COLUMN_TEXT },
};

// Walks a function's lines that have a cost, and those around them that have text.
struct listing {
	const struct tsym_annotation *annotation;
	const struct tsym_annotated_function *function;
	uint32_t context;
	const struct tsym_view *view;
	const struct tsym_event *event;
	const struct tsym_source_file *file;

	size_t next;	// among the function's lines
	uint32_t until; // the end of the last one's context
	struct tsym_line_cost line;
};

static struct listing listing_of(const struct tsym_annotation *annotation,
				 const struct tsym_annotated_function *function, uint32_t context)
{
	static const struct tsym_source_file none = { TSYM_EMPTY_STRING };
	const struct tsym_source_files *files = annotation->files;
	return (struct listing){
		annotation,
		function,
		context,
		files->view,
		&files->view->profile->events.items[annotation->event],
		function->file == TSYM_NO_ID ? &none : &files->list.items[function->file],
	};
}

static bool next_line(struct listing *listing)
{
	uint32_t shown = listing->line.number, number = shown + 1;
	if (listing->next == listing->function->line_count) {
		listing->line = (struct tsym_line_cost){ .number = number };
		return shown < listing->until;
	}
	const struct tsym_line_cost *costly = &listing->function->lines[listing->next];
	struct tsym_line_range around =
		tsym_excerpt_around(listing->file, costly->number, shown, listing->context);
	if (number > listing->until)
		number = around.last ? around.first : costly->number;
	if (number < costly->number) {
		listing->line = (struct tsym_line_cost){ .number = number };
		return true;
	}
	listing->line = *costly;
	listing->until = around.last;
	listing->next++;
	return true;
}

// Its `data` is NULL if the text is not known.
static struct tsym_span line_text(const struct listing *listing)
{
	size_t index = (size_t)listing->line.number - 1;
	return index < listing->file->lines.count ? listing->file->lines.items[index]
						  : (struct tsym_span){ 0 };
}

static struct tsym_span name_of(const struct listing *listing, uint32_t frame)
{
	return tsym_view_label(listing->view, listing->view->frames.items[frame].label);
}

static bool is_inlined(const struct listing *listing, uint32_t frame)
{
	return listing->view->frames.items[frame].kind == TSYM_VIEW_INLINED;
}

static struct tsym_span module_of(const struct listing *listing)
{
	uint32_t module = listing->view->frames.items[listing->function->frame].module;
	return tsym_span_of(listing->view->profile->modules.items[module].label);
}

static void put_weight(struct tsym_buffer *out, const struct listing *listing, uint64_t weight)
{
	tsym_put_quantity(out, tsym_event_value(listing->event, (double)weight),
			  listing->event->unit);
}

static void put_share(struct tsym_buffer *out, const struct listing *listing, uint64_t weight)
{
	tsym_put_share(out, tsym_share(weight, listing->annotation->whole.weight));
}

static void put_cost(struct tsym_buffer *out, const struct listing *listing, const char *title,
		     uint64_t weight)
{
	tsym_put_text(out, title);
	put_weight(out, listing, weight);
	tsym_put_text(out, " (");
	put_share(out, listing, weight);
	tsym_put_char(out, ')');
}

static void put_function_heading(struct tsym_buffer *out, const struct listing *listing,
				 bool colour)
{
	struct tsym_span path = tsym_profile_string(listing->view->profile, listing->file->path);
	tsym_put_text(out, colour ? "\n\033[1m" : "\n");
	tsym_put_printable(out, name_of(listing, listing->function->frame));
	tsym_put_text(out, colour ? "\033[0m" : "");
	put_cost(out, listing, ": self ", listing->function->self);
	put_cost(out, listing, ", total ", listing->function->total);
	tsym_put_char(out, '\n');
	tsym_put_printable(out, path.size ? path : TSYM_SPAN("No line information"));
	if (module_of(listing).size) {
		tsym_put_text(out, " in ");
		tsym_put_printable(out, module_of(listing));
	}
	if (listing->file->problem) {
		tsym_put_text(out, "\nNo source: ");
		tsym_put_printable(out, tsym_span_of(listing->file->problem));
	}
	tsym_put_char(out, '\n');
}

static void add_weight_cells(struct tsym_table *table, const struct listing *listing,
			     uint64_t weight, enum tsym_cell_style style)
{
	if (weight)
		put_weight(&table->cell, listing, weight);
	tsym_table_end_cell(table, style);
	if (weight)
		put_share(&table->cell, listing, weight);
	tsym_table_end_cell(table, style);
}

static void put_without_tabs(struct tsym_buffer *out, struct tsym_span text)
{
	text = tsym_span_trim_end(text);
	for (size_t column = 0; text.size;) {
		struct tsym_span part = tsym_span_take_until(&text, '\t');
		tsym_put_span(out, part);
		column += tsym_take_columns(&part, SIZE_MAX);
		size_t blanks = text.size ? TAB_WIDTH - column % TAB_WIDTH : 0;
		tsym_put_repeated(out, ' ', blanks);
		column += blanks;
	}
}

static void add_line_row(struct tsym_table *table, const struct listing *listing)
{
	const struct tsym_line_cost *line = &listing->line;
	bool is_hot = (double)line->total >= HOT_SHARE * (double)listing->function->total;
	enum tsym_cell_style style = is_hot ? TSYM_CELL_RED : TSYM_CELL_PLAIN;
	add_weight_cells(table, listing, line->self, style);
	add_weight_cells(table, listing, line->total, style);
	if (line->number)
		tsym_put_decimal(&table->cell, line->number);
	tsym_table_end_cell(table, TSYM_CELL_DIM);
	put_without_tabs(&table->cell, line->number ? line_text(listing) : TSYM_SPAN("[no line]"));
	tsym_table_end_cell(table, line->total ? TSYM_CELL_PLAIN : TSYM_CELL_DIM);
}

// Up to the last cell, which the caller fills and ends.
static void begin_remark(struct tsym_table *table)
{
	for (size_t i = 1; i < TSYM_COUNT_OF(columns); i++)
		tsym_table_end_cell(table, TSYM_CELL_DIM);
}

// The table would cut off its end, which says the most.
static void put_short_name(struct tsym_buffer *out, struct tsym_span name)
{
	struct tsym_span rest = name;
	size_t width = tsym_take_columns(&rest, SIZE_MAX);
	rest = name;
	if (width > CALLEE_HEAD + 1 + CALLEE_TAIL) {
		tsym_take_columns(&rest, CALLEE_HEAD);
		tsym_put_span(out, tsym_span_head(name, name.size - rest.size));
		tsym_put_text(out, "…");
		tsym_take_columns(&rest, width - CALLEE_HEAD - CALLEE_TAIL);
	}
	tsym_put_span(out, rest);
}

static void add_call_rows(struct tsym_table *table, const struct listing *listing, bool is_cut)
{
	const struct tsym_line_cost *line = &listing->line;
	for (size_t i = 0; i < line->call_count && i <= MOST_CALLS_SHOWN; i++) {
		const struct tsym_line_call *call = &line->calls[i];
		struct tsym_span text = line_text(listing);
		begin_remark(table);
		text.size -= tsym_span_trim_start(text).size;
		for (size_t j = 0; j < text.size; j++)
			tsym_put_repeated(&table->cell, ' ', text.data[j] == '\t' ? TAB_WIDTH : 1);
		tsym_put_text(&table->cell, "↳ ");
		if (i == MOST_CALLS_SHOWN && line->call_count > i + 1) {
			tsym_put_format(&table->cell, "%zu more calls", line->call_count - i);
		} else {
			put_weight(&table->cell, listing, call->total);
			tsym_put_text(&table->cell,
				      is_inlined(listing, call->frame) ? " in inlined " : " in ");
			(is_cut ? put_short_name : tsym_put_span)(&table->cell,
								  name_of(listing, call->frame));
		}
		tsym_table_end_cell(table, TSYM_CELL_DIM);
	}
}

void tsym_write_annotation_heading(struct tsym_buffer *out,
				   const struct tsym_annotation *annotation)
{
	const struct tsym_profile *profile = annotation->files->view->profile;
	tsym_put_event_total(out, &profile->events.items[annotation->event],
			     annotation->whole.weight, annotation->whole.count);
	tsym_put_char(out, '\n');
}

struct tsym_error *tsym_write_annotated_text(struct tsym_buffer *out,
					     const struct tsym_annotation *annotation,
					     const struct tsym_annotated_function *function,
					     const struct tsym_annotation_style *style)
{
	struct listing listing = listing_of(annotation, function, style->context);
	put_function_heading(out, &listing, style->terminal.colour);
	if (function->file == TSYM_NO_ID)
		return NULL;

	TSYM_SCOPED(tsym_table) table;
	tsym_table_init(&table, columns, TSYM_COUNT_OF(columns));
	for (uint32_t last = 0; next_line(&listing); last = listing.line.number) {
		if (last && listing.line.number > last + 1 && listing.file->lines.count) {
			begin_remark(&table);
			tsym_put_text(&table.cell, "⋮");
			tsym_table_end_cell(&table, TSYM_CELL_DIM);
		}
		add_line_row(&table, &listing);
		add_call_rows(&table, &listing, style->terminal.width > 0);
	}
	return tsym_table_write(&table, style->terminal, out);
}

static void put_json_line(struct tsym_json *json, const struct listing *listing)
{
	const struct tsym_line_cost *line = &listing->line;
	unsigned decimals = listing->event->decimals;
	tsym_json_begin_object(json, NULL);
	tsym_json_uint(json, "line", line->number);
	if (line_text(listing).data)
		tsym_json_span(json, "text", line_text(listing));
	else
		tsym_json_string(json, "text", NULL);
	tsym_json_fixed(json, "self", line->self, decimals);
	tsym_json_fixed(json, "total", line->total, decimals);
	tsym_json_begin_array(json, "calls");
	for (size_t i = 0; i < line->call_count; i++) {
		tsym_json_begin_object(json, NULL);
		tsym_json_span(json, "function", name_of(listing, line->calls[i].frame));
		tsym_json_bool(json, "inlined", is_inlined(listing, line->calls[i].frame));
		tsym_json_fixed(json, "total", line->calls[i].total, decimals);
		tsym_json_end_object(json);
	}
	tsym_json_end_array(json);
	tsym_json_end_object(json);
}

void tsym_write_annotated_json(struct tsym_buffer *out, const struct tsym_annotation *annotation,
			       const struct tsym_annotated_function *function, uint32_t context)
{
	struct listing listing = listing_of(annotation, function, context);
	struct tsym_json json = { .out = out };
	tsym_json_begin_object(&json, NULL);
	tsym_json_span(&json, "function", name_of(&listing, function->frame));
	tsym_json_known_text(&json, "file",
			     tsym_profile_string(listing.view->profile, listing.file->path));
	tsym_json_known_text(&json, "module", module_of(&listing));
	tsym_json_event(&json, listing.event);
	tsym_json_fixed(&json, "self", function->self, listing.event->decimals);
	tsym_json_fixed(&json, "total", function->total, listing.event->decimals);
	tsym_json_string(&json, "source_problem", listing.file->problem);
	tsym_json_begin_array(&json, "lines");
	while (function->file != TSYM_NO_ID && next_line(&listing))
		put_json_line(&json, &listing);
	tsym_json_end_array(&json);
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
}
