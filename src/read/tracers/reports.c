#include "read/tracers/reports.h"

// More runs of rising values than this are rows in some other order, or a long series of intervals.
#define MOST_AGGREGATIONS 4
// If this many values could have fallen and none did, the rows that vanished were cut from a top
// list, or lost their names when a process exited.
#define TELLING_ROWS 4

static void report_deinit(struct tsym_tracer_report *report)
{
	tsym_map_deinit(&report->index);
	TSYM_VECTOR_DEINIT(&report->rows);
}

static void compare(struct tsym_tracer_reports *reports)
{
	const struct tsym_tracer_report *before = &reports->previous, *after = &reports->current;
	size_t common = 0;
	TSYM_FOR_EACH (row, &before->rows) {
		uint32_t index = tsym_map_get(&after->index, row->key);
		if (index == TSYM_NO_ID) {
			reports->vanished++;
			continue;
		}
		common++;
		if (after->rows.items[index].value < row->value) {
			reports->fallen++;
		} else {
			reports->kept++;
			reports->kept_above_one += row->value > 1;
		}
	}
	bool has_same_keys = common == before->rows.count && common == after->rows.count;
	if (reports->adjacent > 0)
		reports->adjacent_look_unlike |= has_same_keys || (before->rises && after->rises);
}

static void end_report(struct tsym_tracer_reports *reports)
{
	compare(reports);
	reports->adjacent++;
	report_deinit(&reports->previous);
	reports->previous = reports->current;
	reports->current = (struct tsym_tracer_report){ 0 };
}

static void end_interval(struct tsym_tracer_reports *reports)
{
	end_report(reports);
	reports->may_be_unlike |=
		reports->adjacent_look_unlike && reports->adjacent <= MOST_AGGREGATIONS;
	reports->adjacent = 0;
	reports->adjacent_look_unlike = false;
}

void tsym_tracer_reports_finish(struct tsym_tracer_reports *reports)
{
	if (reports->current.rows.count == 0)
		return;
	end_interval(reports);
	reports->may_repeat |= reports->kept && !reports->fallen &&
			       (!reports->vanished || reports->kept_above_one >= TELLING_ROWS);
	reports->kept = reports->kept_above_one = reports->fallen = reports->vanished = 0;
	report_deinit(&reports->previous);
	reports->previous = (struct tsym_tracer_report){ 0 };
}

// A key alone does not show a new report: two processes can have stacks that print the same.
static void cross_gap(struct tsym_tracer_reports *reports, enum tsym_row_gap gap,
		      struct tsym_report_row row)
{
	bool is_known = tsym_map_get(&reports->current.index, row.key) != TSYM_NO_ID;
	if (gap == TSYM_GAP_RUN) {
		tsym_tracer_reports_finish(reports);
	} else if (gap == TSYM_GAP_INTERVAL) {
		end_interval(reports);
	} else if (gap == TSYM_GAP_HEADING) {
		end_report(reports);
		reports->may_be_unlike = true;
	} else if (row.value < reports->last_value || (gap == TSYM_GAP_TEXT && is_known)) {
		end_report(reports);
	} else {
		reports->current.rises |= row.value > reports->last_value;
	}
}

struct tsym_error *tsym_tracer_reports_add(struct tsym_tracer_reports *reports,
					   enum tsym_row_gap gap, struct tsym_report_row row)
{
	struct tsym_tracer_report *report = &reports->current;
	if (report->rows.count)
		cross_gap(reports, gap, row);
	reports->last_value = row.value;

	uint32_t index = tsym_map_get(&report->index, row.key);
	if (index != TSYM_NO_ID) {
		report->rows.items[index].value += row.value;
		return NULL;
	}
	TSYM_TRY_ALLOC(report->rows.count < TSYM_NO_ID && TSYM_VECTOR_PUSH(&report->rows, row) &&
		       tsym_map_put(&report->index, row.key, (uint32_t)report->rows.count - 1));
	return NULL;
}

void tsym_tracer_reports_deinit(struct tsym_tracer_reports *reports)
{
	report_deinit(&reports->previous);
	report_deinit(&reports->current);
}
