#include "write/diff.h"

#include <math.h>

#include "codec/text.h"
#include "write/json_parts.h"
#include "write/quantity.h"

static const struct tsym_column columns[] = {
	{ "Self +/-", TSYM_COLUMN_NUMBER },    { "Total +/-", TSYM_COLUMN_NUMBER },
	{ "%", TSYM_COLUMN_NUMBER },	       { "Total before", TSYM_COLUMN_NUMBER },
	{ "Total after", TSYM_COLUMN_NUMBER }, { "Function", TSYM_COLUMN_NAME },
};

static const struct tsym_event *event_of(const struct tsym_diff *diff)
{
	return tsym_compared_event(diff->comparison->after);
}

// What --normalize multiplied the values of BEFORE by.
static double visible_scale(const struct tsym_diff *diff)
{
	const struct tsym_comparison *comparison = diff->comparison;
	if (!comparison->is_normalized)
		return 1;
	return tsym_event_value(event_of(diff), comparison->scale) /
	       tsym_event_value(tsym_compared_event(comparison->before), 1);
}

static void put_weight(struct tsym_buffer *out, const struct tsym_diff *diff, double weight)
{
	tsym_put_quantity(out, tsym_event_value(event_of(diff), weight), event_of(diff)->unit);
}

static void put_growth(struct tsym_buffer *out, const struct tsym_diff *diff,
		       struct tsym_change change)
{
	if (tsym_growth(change) > 0)
		tsym_put_char(out, '+');
	put_weight(out, diff, tsym_growth(change));
}

static void put_relative_growth(struct tsym_buffer *out, struct tsym_change change)
{
	if (change.before > 0)
		tsym_put_format(out, tsym_growth(change) ? "%+.1f%%" : "%.1f%%",
				100 * tsym_growth(change) / change.before);
}

static void put_side(struct tsym_buffer *out, const char *title, const char *name,
		     const struct tsym_view *view)
{
	const struct tsym_event *event = tsym_compared_event(view);
	tsym_put_text(out, title);
	tsym_put_quantity_and_unit(out, tsym_event_value(event, (double)event->total_weight),
				   event->unit);
	if (*event->unit && strcmp(event->name, event->unit) != 0) {
		tsym_put_text(out, " of ");
		tsym_put_printable(out, tsym_span_of(event->name));
	}
	tsym_put_text(out, " in ");
	tsym_put_printable(out, tsym_span_of(name));
	tsym_put_char(out, '\n');
}

static void put_heading(struct tsym_buffer *out, const struct tsym_diff *diff)
{
	const struct tsym_comparison *comparison = diff->comparison;
	put_side(out, "Before: ", comparison->before_name, comparison->before);
	put_side(out, "After:  ", comparison->after_name, comparison->after);
	if (comparison->is_normalized) {
		tsym_put_format(out, "Normalized: the values before are scaled by %.4g\n\n",
				visible_scale(diff));
		return;
	}
	tsym_put_text(out, "Change: ");
	put_growth(out, diff, diff->whole);
	if (diff->whole.before > 0) {
		tsym_put_text(out, " (");
		put_relative_growth(out, diff->whole);
		tsym_put_char(out, ')');
	}
	tsym_put_text(out, "\n\n");
}

static enum tsym_cell_style style_of(struct tsym_change change)
{
	double growth = tsym_growth(change);
	return growth > 0 ? TSYM_CELL_RED : growth < 0 ? TSYM_CELL_GREEN : TSYM_CELL_DIM;
}

static bool has_changed(const struct tsym_diff_entry *entry)
{
	return entry->presence != TSYM_IN_BOTH || tsym_growth(entry->self) != 0 ||
	       tsym_growth(entry->total) != 0;
}

static const char *status_of(const struct tsym_diff_entry *entry)
{
	if (entry->presence != TSYM_IN_BOTH)
		return entry->presence == TSYM_IN_AFTER ? "new" : "gone";
	return has_changed(entry) ? "changed" : "same";
}

static void add_row(struct tsym_table *table, const struct tsym_diff *diff,
		    const struct tsym_diff_entry *entry)
{
	put_growth(&table->cell, diff, entry->self);
	tsym_table_end_cell(table, style_of(entry->self));
	put_growth(&table->cell, diff, entry->total);
	tsym_table_end_cell(table, style_of(entry->total));
	if (entry->presence == TSYM_IN_BOTH)
		put_relative_growth(&table->cell, entry->total);
	else
		tsym_put_text(&table->cell, status_of(entry));
	tsym_table_end_cell(table, style_of(entry->total));

	put_weight(&table->cell, diff, entry->total.before);
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);
	put_weight(&table->cell, diff, entry->total.after);
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);
	tsym_put_span(&table->cell, entry->name);
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);
}

struct tsym_error *tsym_write_diff_table(struct tsym_buffer *out, const struct tsym_diff *diff,
					 size_t limit, struct tsym_terminal terminal)
{
	TSYM_SCOPED(tsym_table) table;
	tsym_table_init(&table, columns, TSYM_COUNT_OF(columns));
	size_t changed = 0;
	TSYM_FOR_EACH (entry, &diff->entries) {
		if (has_changed(entry) && changed++ < limit)
			add_row(&table, diff, entry);
	}

	put_heading(out, diff);
	if (changed == 0) {
		tsym_put_text(out, "No function changed.\n");
		return NULL;
	}
	TSYM_TRY(tsym_table_write(&table, terminal, out));
	tsym_put_rows_left_out(out, changed - TSYM_MIN(changed, limit), terminal);
	return NULL;
}

// Whole numbers are exact up to 2^53, which is all that most readers of JSON keep.
static void put_json_value(struct tsym_json *json, const char *key, double value)
{
	tsym_json_begin_value(json, key);
	tsym_put_format(json->out, value == floor(value) ? "%.0f" : "%.15g", value);
}

static void put_json_change(struct tsym_json *json, const char *key, const struct tsym_diff *diff,
			    struct tsym_change change)
{
	tsym_json_begin_object(json, key);
	put_json_value(json, "before", tsym_event_value(event_of(diff), change.before));
	put_json_value(json, "after", tsym_event_value(event_of(diff), change.after));
	put_json_value(json, "change", tsym_event_value(event_of(diff), tsym_growth(change)));
	tsym_json_end_object(json);
}

void tsym_write_diff_json(struct tsym_buffer *out, const struct tsym_diff *diff, size_t limit)
{
	struct tsym_json json = { .out = out };
	tsym_json_begin_object(&json, NULL);
	tsym_json_event(&json, event_of(diff));
	put_json_value(&json, "scale", visible_scale(diff));
	put_json_change(&json, "total", diff, diff->whole);

	tsym_json_begin_array(&json, "rows");
	for (size_t i = 0; i < TSYM_MIN(limit, diff->entries.count); i++) {
		const struct tsym_diff_entry *entry = &diff->entries.items[i];
		tsym_json_begin_object(&json, NULL);
		tsym_json_span(&json, "function", entry->name);
		tsym_json_string(&json, "status", status_of(entry));
		put_json_change(&json, "self", diff, entry->self);
		put_json_change(&json, "total", diff, entry->total);
		tsym_json_end_object(&json);
	}
	tsym_json_end_array(&json);
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
}
