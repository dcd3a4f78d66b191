// A script may print a map many times. If it clears the map each time, the reports add up; if not,
// each repeats the one before. The text does not say which, nor where a report begins, and DTrace
// does not even say whether two reports are of one aggregation. This works out what the rows show.
// Both tools sort a report by rising value.
#pragma once

#include "base/map.h"
#include "base/vector.h"

struct tsym_report_row {
	uint64_t key; // a hash of all its text but the value
	uint64_t value;
};

struct tsym_tracer_report {
	struct tsym_map index;
	TSYM_VECTOR(struct tsym_report_row) rows;
	bool rises;
};

// What stands between a row and the one before.
enum tsym_row_gap {
	TSYM_GAP_NONE,
	TSYM_GAP_TEXT,	   // something that may be a message
	TSYM_GAP_HEADING,  // a sign that another aggregation begins
	TSYM_GAP_INTERVAL, // a sign that time has passed
	TSYM_GAP_RUN,	   // a sign that the tool was started again
};

// The reports of one map. A zeroed one has none.
struct tsym_tracer_reports {
	struct tsym_tracer_report previous, current;
	uint64_t last_value;

	// What became of the rows of one report in the next.
	uint64_t kept, kept_above_one, fallen, vanished;
	// Of the reports with no interval between them.
	uint64_t adjacent;
	bool adjacent_look_unlike;

	// The findings, complete after tsym_tracer_reports_finish().
	bool may_repeat;    // nothing shows that the map was cleared
	bool may_be_unlike; // they may be of different aggregations
};

TSYM_CHECK struct tsym_error *tsym_tracer_reports_add(struct tsym_tracer_reports *reports,
						      enum tsym_row_gap gap,
						      struct tsym_report_row row);
void tsym_tracer_reports_finish(struct tsym_tracer_reports *reports);
void tsym_tracer_reports_deinit(struct tsym_tracer_reports *reports);
