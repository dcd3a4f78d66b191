#include "write/top.h"

#include "analyze/health.h"
#include "codec/text.h"
#include "write/json_parts.h"
#include "write/quantity.h"

#define NUMBER_COLUMN(title)                                                                       \
	{                                                                                          \
		title, TSYM_COLUMN_NUMBER                                                          \
	}
#define COST_COLUMNS                                                                               \
	NUMBER_COLUMN("Self"), NUMBER_COLUMN("%"), NUMBER_COLUMN("Total"), NUMBER_COLUMN("%")

static const struct tsym_column frame_columns[] = {
	COST_COLUMNS,
	{ "Function", TSYM_COLUMN_NAME },
	{ "Module", TSYM_COLUMN_TEXT },
};
static const struct tsym_column module_columns[] = { COST_COLUMNS, { "Module", TSYM_COLUMN_TEXT } };
static const struct tsym_column file_columns[] = { COST_COLUMNS, { "File", TSYM_COLUMN_NAME } };
static const struct tsym_column process_columns[] = { NUMBER_COLUMN("Total"),
						      NUMBER_COLUMN("%"),
						      NUMBER_COLUMN("PID"),
						      { "Process", TSYM_COLUMN_TEXT } };
static const struct tsym_column tag_columns[] = { NUMBER_COLUMN("Total"),
						  NUMBER_COLUMN("%"),
						  { "Value", TSYM_COLUMN_TEXT } };
static const struct tsym_column cpu_columns[] = { NUMBER_COLUMN("Total"), NUMBER_COLUMN("%"),
						  NUMBER_COLUMN("CPU") };
static const struct tsym_column thread_columns[] = {
	NUMBER_COLUMN("Total"),		NUMBER_COLUMN("%"),
	NUMBER_COLUMN("PID"),		NUMBER_COLUMN("TID"),
	{ "Thread", TSYM_COLUMN_TEXT },
};

static const struct tsym_event *event_of(const struct tsym_top *top)
{
	return &top->view->profile->events.items[top->request.event];
}

static const struct tsym_view_frame *frame_of(const struct tsym_top *top,
					      const struct tsym_top_entry *entry)
{
	return &top->view->frames.items[entry->subject];
}

static const char *module_of(const struct tsym_top *top, const struct tsym_top_entry *entry)
{
	if (entry->subject == TSYM_NO_ID)
		return "";
	return top->view->profile->modules.items[frame_of(top, entry)->module].label;
}

static void put_weight(struct tsym_buffer *out, const struct tsym_top *top, uint64_t weight)
{
	const struct tsym_event *event = event_of(top);
	tsym_put_quantity(out, tsym_event_value(event, (double)weight), event->unit);
}

static void put_weight_and_share(struct tsym_buffer *out, const struct tsym_top *top,
				 const char *title, uint64_t weight)
{
	tsym_put_text(out, title);
	put_weight(out, top, weight);
	tsym_put_text(out, " (");
	tsym_put_share(out, tsym_share(weight, top->whole.weight));
	tsym_put_char(out, ')');
}

static void put_heading(struct tsym_buffer *out, const struct tsym_top *top)
{
	tsym_put_event_total(out, event_of(top), top->whole.weight, top->whole.count);
	if (top->request.relation != TSYM_RELATION_NONE) {
		bool callers = top->request.relation == TSYM_RELATION_CALLERS;
		tsym_put_text(out, callers ? "\nCallers of " : "\nCallees of ");
		tsym_put_printable(out,
				   tsym_profile_string(top->view->profile, top->request.function));
		put_weight_and_share(out, top, ": self ", top->function.self.weight);
		put_weight_and_share(out, top, ", total ", top->function.total.weight);
	}
	if (top->request.tag) {
		tsym_put_text(out, ", by ");
		tsym_put_printable(out, tsym_span_of(top->request.tag));
	}
	tsym_put_text(out, "\n\n");
}

static void add_weight_cells(struct tsym_table *table, const struct tsym_top *top, uint64_t weight)
{
	enum tsym_cell_style style = weight ? TSYM_CELL_PLAIN : TSYM_CELL_DIM;
	put_weight(&table->cell, top, weight);
	tsym_table_end_cell(table, style);
	tsym_put_share(&table->cell, tsym_share(weight, top->whole.weight));
	tsym_table_end_cell(table, style);
}

static void add_task_cell(struct tsym_table *table, int32_t id)
{
	if (id >= 0)
		tsym_put_decimal(&table->cell, (uint64_t)id);
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);
}

static void add_row(struct tsym_table *table, const struct tsym_top *top,
		    const struct tsym_top_entry *entry)
{
	add_weight_cells(table, top, entry->cost.self.weight);
	enum tsym_grouping grouping = top->request.grouping;
	if (grouping == TSYM_BY_THREAD || grouping == TSYM_BY_PROCESS)
		add_task_cell(table, tsym_profile_thread(top->view->profile, entry->subject)->pid);
	if (grouping == TSYM_BY_THREAD)
		add_task_cell(table, tsym_profile_thread(top->view->profile, entry->subject)->tid);
	if (tsym_groups_frames(grouping))
		add_weight_cells(table, top, entry->cost.total.weight);

	struct tsym_span absent =
		grouping == TSYM_BY_TAG ? TSYM_SPAN("[none]") : TSYM_SPAN("[unknown]");
	tsym_put_span(&table->cell, entry->name.size ? entry->name : absent);
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);
	if (table->column_count == TSYM_COUNT_OF(frame_columns)) {
		tsym_put_text(&table->cell, module_of(top, entry));
		tsym_table_end_cell(table, TSYM_CELL_DIM);
	}
}

static bool has_modules(const struct tsym_top *top)
{
	TSYM_FOR_EACH (entry, &top->entries) {
		if (*module_of(top, entry))
			return true;
	}
	return false;
}

static void init_table(struct tsym_table *table, const struct tsym_top *top)
{
#define COLUMNS(array)                                                                             \
	{                                                                                          \
		array, TSYM_COUNT_OF(array)                                                        \
	}
	static const struct {
		const struct tsym_column *items;
		size_t count;
	} columns[] = {
		[TSYM_BY_FUNCTION] = COLUMNS(frame_columns),
		[TSYM_BY_MODULE] = COLUMNS(module_columns),
		[TSYM_BY_FILE] = COLUMNS(file_columns),
		[TSYM_BY_THREAD] = COLUMNS(thread_columns),
		[TSYM_BY_PROCESS] = COLUMNS(process_columns),
		[TSYM_BY_TAG] = COLUMNS(tag_columns),
		[TSYM_BY_CPU] = COLUMNS(cpu_columns),
	};
	enum tsym_grouping grouping = top->request.grouping;
	tsym_table_init(table, columns[grouping].items,
			columns[grouping].count -
				(grouping == TSYM_BY_FUNCTION && !has_modules(top)));
}

struct tsym_error *tsym_write_top_table(struct tsym_buffer *out, const struct tsym_top *top,
					size_t limit, struct tsym_terminal terminal)
{
	put_heading(out, top);
	if (top->entries.count == 0) {
		tsym_put_text(out, "None.\n");
		return NULL;
	}

	TSYM_SCOPED(tsym_table) table;
	init_table(&table, top);
	size_t shown = TSYM_MIN(limit, top->entries.count);
	for (size_t i = 0; i < shown; i++)
		add_row(&table, top, &top->entries.items[i]);
	TSYM_TRY(tsym_table_write(&table, terminal, out));
	tsym_put_rows_left_out(out, top->entries.count - shown, terminal);
	return NULL;
}

static void put_json_cost(struct tsym_json *json, const struct tsym_top *top,
			  const struct tsym_cost *cost)
{
	tsym_json_fixed(json, "self", cost->self.weight, event_of(top)->decimals);
	tsym_json_fixed(json, "total", cost->total.weight, event_of(top)->decimals);
	tsym_json_uint(json, "self_samples", cost->self.count);
	tsym_json_uint(json, "total_samples", cost->total.count);
}

static void put_json_number(struct tsym_json *json, const char *key, int64_t number)
{
	if (number >= 0)
		tsym_json_int(json, key, number);
	else
		tsym_json_string(json, key, NULL);
}

static void put_json_group(struct tsym_json *json, const struct tsym_top *top,
			   const struct tsym_top_entry *entry)
{
	const struct tsym_profile *profile = top->view->profile;
	switch (top->request.grouping) {
	case TSYM_BY_FUNCTION:
		tsym_json_function(json, top->view, frame_of(top, entry));
		tsym_json_known_text(json, "module", tsym_span_of(module_of(top, entry)));
		break;
	case TSYM_BY_MODULE:
		tsym_json_known_text(json, "module", entry->name);
		break;
	case TSYM_BY_FILE:
		tsym_json_known_text(json, "file", entry->name);
		break;
	case TSYM_BY_THREAD:
		tsym_json_thread(json, profile, entry->subject);
		break;
	case TSYM_BY_PROCESS:
		tsym_json_known_text(json, "process", entry->name);
		put_json_number(json, "pid", tsym_profile_thread(profile, entry->subject)->pid);
		break;
	case TSYM_BY_TAG:
		tsym_json_string(json, "tag", top->request.tag);
		tsym_json_known_text(json, "value", entry->name);
		break;
	case TSYM_BY_CPU:
		put_json_number(json, "cpu",
				entry->subject ? (int64_t)tsym_profile_tags(profile, entry->subject)
							 .items[0]
							 .number
					       : -1);
		break;
	}
}

static void put_json_entry(struct tsym_json *json, const struct tsym_top *top,
			   const struct tsym_top_entry *entry)
{
	tsym_json_begin_object(json, NULL);
	if (entry->subject == TSYM_NO_ID) {
		tsym_json_span(json, "function", entry->name);
		tsym_json_string(json, "module", NULL);
	} else {
		put_json_group(json, top, entry);
	}
	put_json_cost(json, top, &entry->cost);
	tsym_json_end_object(json);
}

void tsym_write_top_json(struct tsym_buffer *out, const struct tsym_top *top, size_t limit)
{
	struct tsym_json json = { .out = out };
	tsym_json_begin_object(&json, NULL);
	tsym_json_event(&json, event_of(top));
	tsym_json_fixed(&json, "total", top->whole.weight, event_of(top)->decimals);
	tsym_json_uint(&json, "samples", top->whole.count);

	if (top->request.relation != TSYM_RELATION_NONE) {
		bool callers = top->request.relation == TSYM_RELATION_CALLERS;
		tsym_json_begin_object(&json, callers ? "callers_of" : "callees_of");
		tsym_json_span(&json, "function",
			       tsym_profile_string(top->view->profile, top->request.function));
		put_json_cost(&json, top, &top->function);
		tsym_json_end_object(&json);
	}

	tsym_json_begin_array(&json, "rows");
	for (size_t i = 0; i < TSYM_MIN(limit, top->entries.count); i++)
		put_json_entry(&json, top, &top->entries.items[i]);
	tsym_json_end_array(&json);
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
}
