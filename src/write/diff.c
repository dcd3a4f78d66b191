#include "write/diff.h"

#include <math.h>

#include "analyze/noise.h"
#include "codec/markdown.h"
#include "codec/text.h"
#include "write/json_parts.h"
#include "write/quantity.h"

static const struct tsym_column columns[] = {
	{ "Self +/-", TSYM_COLUMN_NUMBER },  { "Noise", TSYM_COLUMN_NUMBER },
	{ "Total +/-", TSYM_COLUMN_NUMBER }, { "Noise", TSYM_COLUMN_NUMBER },
	{ "%", TSYM_COLUMN_NUMBER },	     { "Before", TSYM_COLUMN_NUMBER },
	{ "After", TSYM_COLUMN_NUMBER },     { "Function", TSYM_COLUMN_NAME },
};

// Writes text from a trace in a way that suits the output.
typedef void text_writer(struct tsym_buffer *out, struct tsym_span text);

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

// An estimate has no use for more than two digits.
static void put_margin(struct tsym_buffer *out, const struct tsym_diff *diff,
		       struct tsym_change change)
{
	if (change.margin == 0)
		return;
	double step = pow(10, floor(log10(change.margin)) - 1);
	tsym_put_text(out, "±");
	put_weight(out, diff, round(change.margin / step) * step);
}

static void put_marked_growth(struct tsym_buffer *out, const struct tsym_diff *diff,
			      struct tsym_change change)
{
	if (tsym_is_noise(change) && tsym_growth(change) != 0)
		tsym_put_text(out, "≈");
	put_growth(out, diff, change);
}

static void put_amount(struct tsym_buffer *out, const struct tsym_event *event, double weight,
		       text_writer *put)
{
	TSYM_SCOPED(tsym_buffer) text = { 0 };
	tsym_put_quantity_and_unit(&text, tsym_event_value(event, weight), event->unit);
	out->failure = out->failure ?: text.failure;
	put(out, tsym_buffer_span(&text));
}

static void put_side(struct tsym_buffer *out, const char *name, const struct tsym_view *view,
		     size_t runs, text_writer *put)
{
	const struct tsym_event *event = tsym_compared_event(view);
	put_amount(out, event, (double)event->total_weight, put);
	if (*event->unit && strcmp(event->name, event->unit) != 0) {
		tsym_put_text(out, " of ");
		put(out, tsym_span_of(event->name));
	}
	tsym_put_text(out, " in ");
	put(out, tsym_span_of(name));
	if (runs > 1)
		tsym_put_format(out, " (the mean of %zu runs)", runs);
}

static void put_whole_change(struct tsym_buffer *out, const struct tsym_diff *diff)
{
	if (diff->comparison->is_normalized) {
		tsym_put_format(out, "Normalized: the values before are scaled by %.4g",
				visible_scale(diff));
		return;
	}
	tsym_put_text(out, "Change: ");
	put_growth(out, diff, diff->whole);
	tsym_put_text(out, diff->whole.margin ? " " : "");
	put_margin(out, diff, diff->whole);
	if (diff->whole.before > 0) {
		tsym_put_text(out, " (");
		put_relative_growth(out, diff->whole);
		tsym_put_char(out, ')');
	}
	tsym_put_text(out, tsym_is_noise(diff->whole) ? ", within noise" : "");
}

struct noise_source {
	const char *key, *text;
};

static const struct noise_source *noise_source_of(const struct tsym_comparison *comparison)
{
	static const struct noise_source sources[] = {
		{ "sampling", "sampling alone, since each side has one run" },
		{ "one-side", "the runs of one side, since the other has one" },
		{ "runs", "the spread between runs" },
	};
	return &sources[(comparison->before_runs.count > 1) + (comparison->after_runs.count > 1)];
}

static void put_heading(struct tsym_buffer *out, const struct tsym_diff *diff, const char *bullet,
			text_writer *put)
{
	const struct tsym_comparison *comparison = diff->comparison;
	tsym_put_format(out, "%sBefore: ", bullet);
	put_side(out, comparison->before_name, comparison->before, comparison->before_runs.count,
		 put);
	tsym_put_format(out, "\n%sAfter:  ", bullet);
	put_side(out, comparison->after_name, comparison->after, comparison->after_runs.count, put);
	tsym_put_format(out, "\n%s", bullet);
	put_whole_change(out, diff);
	tsym_put_format(out, "\n%sNoise:  %g%% intervals from %s; ≈ is within them\n\n", bullet,
			100 * TSYM_CONFIDENCE, noise_source_of(comparison)->text);
}

static void put_excess(struct tsym_buffer *out, struct tsym_diff_report report, text_writer *put)
{
	const struct tsym_gate *gate = report.gate;
	put(out, gate->subject);
	tsym_put_text(out, " grew by ");
	put_amount(out, event_of(report.diff), gate->growth, put);
	if (report.diff->whole.before > 0)
		tsym_put_format(out, ": %.4g%% of the whole cost before, over the limit of %g%%",
				100 * gate->growth / report.diff->whole.before, gate->limit);
	else
		tsym_put_text(out, ", from nothing");
}

static void put_verdict(struct tsym_buffer *out, struct tsym_diff_report report, text_writer *put)
{
	const struct tsym_gate *gate = report.gate;
	tsym_put_text(out, tsym_gate_is_undecided(gate) ? "cannot judge: " : "");
	if (gate->outcome == TSYM_GATE_PASSED) {
		tsym_put_format(out, "nothing grew by more than %g%% of the whole cost before",
				gate->limit);
	} else if (gate->outcome == TSYM_GATE_MOSTLY_UNNAMED) {
		tsym_put_text(out, "most of the cost in ");
		put(out, gate->subject);
		tsym_put_text(out, " is in code without names");
	} else {
		put_excess(out, report, put);
	}
	if (gate->outcome == TSYM_GATE_WITHIN_NOISE)
		tsym_put_text(out, ", but noise can explain that; more runs would tell");
	if (gate->outcome == TSYM_GATE_HIDDEN_BY_GAPS)
		tsym_put_text(out, ", but the sides differ in what is unnamed or cut short, which "
				   "can explain that");
}

void tsym_put_gate_verdict(struct tsym_buffer *out, struct tsym_diff_report report)
{
	put_verdict(out, report, tsym_put_span);
}

static enum tsym_cell_style style_of(struct tsym_change change)
{
	if (tsym_is_noise(change))
		return TSYM_CELL_DIM;
	return tsym_growth(change) > 0 ? TSYM_CELL_RED : TSYM_CELL_GREEN;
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

// Any but the function's name.
static enum tsym_cell_style put_cell(struct tsym_buffer *out, const struct tsym_diff *diff,
				     const struct tsym_diff_entry *entry, size_t column)
{
	enum { SELF, SELF_NOISE, TOTAL, TOTAL_NOISE, PERCENT, BEFORE };
	struct tsym_change change = column < TOTAL ? entry->self : entry->total;
	if (column == SELF_NOISE || column == TOTAL_NOISE) {
		put_margin(out, diff, change);
		return TSYM_CELL_DIM;
	}
	if (column >= BEFORE) {
		put_weight(out, diff, column == BEFORE ? change.before : change.after);
		return TSYM_CELL_PLAIN;
	}
	if (column != PERCENT)
		put_marked_growth(out, diff, change);
	else if (entry->presence == TSYM_IN_BOTH)
		put_relative_growth(out, change);
	else
		tsym_put_text(out, status_of(entry));
	return style_of(change);
}

static void add_row(struct tsym_table *table, const struct tsym_diff *diff,
		    const struct tsym_diff_entry *entry)
{
	for (size_t column = 0; column + 1 < TSYM_COUNT_OF(columns); column++)
		tsym_table_end_cell(table, put_cell(&table->cell, diff, entry, column));
	tsym_put_span(&table->cell, entry->name);
	tsym_table_end_cell(table, TSYM_CELL_PLAIN);
}

struct tsym_error *tsym_write_diff_table(struct tsym_buffer *out, struct tsym_diff_report report,
					 struct tsym_terminal terminal)
{
	TSYM_SCOPED(tsym_table) table;
	tsym_table_init(&table, columns, TSYM_COUNT_OF(columns));
	size_t changed = 0;
	TSYM_FOR_EACH (entry, &report.diff->entries) {
		if (has_changed(entry) && changed++ < report.limit)
			add_row(&table, report.diff, entry);
	}

	put_heading(out, report.diff, "", tsym_put_printable);
	if (changed == 0) {
		tsym_put_text(out, "No function changed.\n");
		return NULL;
	}
	TSYM_TRY(tsym_table_write(&table, terminal, out));
	tsym_put_rows_left_out(out, changed - TSYM_MIN(changed, report.limit), terminal);
	return NULL;
}

static const char *result_of(const struct tsym_gate *gate)
{
	if (tsym_gate_is_undecided(gate))
		return "undecided";
	return gate->outcome == TSYM_GATE_FAILED ? "failed" : "passed";
}

static void put_markdown_titles(struct tsym_buffer *out)
{
	for (size_t column = 0; column < TSYM_COUNT_OF(columns); column++)
		tsym_put_format(out, "| %s ", columns[column].title);
	tsym_put_text(out, "|\n");
	for (size_t column = 0; column < TSYM_COUNT_OF(columns); column++)
		tsym_put_text(out, columns[column].kind == TSYM_COLUMN_NUMBER ? "|--:" : "|---");
	tsym_put_text(out, "|\n");
}

static void put_markdown_row(struct tsym_buffer *out, const struct tsym_diff *diff,
			     const struct tsym_diff_entry *entry)
{
	tsym_put_text(out, "| ");
	for (size_t column = 0; column + 1 < TSYM_COUNT_OF(columns); column++) {
		put_cell(out, diff, entry, column);
		tsym_put_text(out, " | ");
	}
	tsym_put_markdown_cell(out, entry->name);
	tsym_put_text(out, " |\n");
}

void tsym_write_diff_markdown(struct tsym_buffer *out, struct tsym_diff_report report)
{
	if (report.gate) {
		tsym_put_format(out, "**Performance check %s:** ", result_of(report.gate));
		put_verdict(out, report, tsym_put_markdown_code);
		tsym_put_text(out, ".\n\n");
	}
	put_heading(out, report.diff, "- ", tsym_put_markdown_code);

	size_t changed = 0;
	TSYM_FOR_EACH (entry, &report.diff->entries) {
		if (tsym_is_noise(entry->self) && tsym_is_noise(entry->total))
			continue;
		if (changed == 0)
			put_markdown_titles(out);
		if (changed++ < report.limit)
			put_markdown_row(out, report.diff, entry);
	}
	if (changed == 0)
		tsym_put_text(out, "No function changed beyond noise.\n");
	else if (changed > report.limit)
		tsym_put_format(out, "\n%zu more changed beyond noise.\n", changed - report.limit);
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

static void put_json_noise(struct tsym_json *json, const char *key, const struct tsym_diff *diff,
			   struct tsym_change change)
{
	tsym_json_begin_object(json, key);
	put_json_value(json, "low",
		       tsym_event_value(event_of(diff), tsym_growth(change) - change.margin));
	put_json_value(json, "high",
		       tsym_event_value(event_of(diff), tsym_growth(change) + change.margin));
	tsym_json_bool(json, "within_noise", tsym_is_noise(change));
	tsym_json_end_object(json);
}

static void put_json_gate(struct tsym_json *json, struct tsym_diff_report report)
{
	const struct tsym_gate *gate = report.gate;
	tsym_json_begin_object(json, "gate");
	tsym_json_string(json, "result", result_of(gate));
	put_json_value(json, "limit", gate->limit);
	if (gate->growth > 0) {
		tsym_json_span(json, "subject", gate->subject);
		put_json_value(json, "growth",
			       tsym_event_value(event_of(report.diff), gate->growth));
	}
	tsym_json_end_object(json);
}

static void put_json_entry(struct tsym_json *json, const struct tsym_diff *diff,
			   const struct tsym_diff_entry *entry)
{
	tsym_json_begin_object(json, NULL);
	tsym_json_span(json, "function", entry->name);
	tsym_json_string(json, "status", status_of(entry));
	put_json_change(json, "self", diff, entry->self);
	put_json_change(json, "total", diff, entry->total);
	put_json_noise(json, "self_interval", diff, entry->self);
	put_json_noise(json, "total_interval", diff, entry->total);
	tsym_json_end_object(json);
}

void tsym_write_diff_json(struct tsym_buffer *out, struct tsym_diff_report report)
{
	const struct tsym_diff *diff = report.diff;
	struct tsym_json json = { .out = out };
	tsym_json_begin_object(&json, NULL);
	tsym_json_event(&json, event_of(diff));
	put_json_value(&json, "scale", visible_scale(diff));
	tsym_json_uint(&json, "runs_before", diff->comparison->before_runs.count);
	tsym_json_uint(&json, "runs_after", diff->comparison->after_runs.count);
	tsym_json_string(&json, "noise_from", noise_source_of(diff->comparison)->key);
	put_json_change(&json, "total", diff, diff->whole);
	put_json_noise(&json, "total_interval", diff, diff->whole);
	if (report.gate)
		put_json_gate(&json, report);
	tsym_json_begin_array(&json, "rows");
	for (size_t i = 0; i < TSYM_MIN(report.limit, diff->entries.count); i++)
		put_json_entry(&json, diff, &diff->entries.items[i]);
	tsym_json_end_array(&json);
	tsym_json_end_object(&json);
	tsym_json_end_line(&json);
}
