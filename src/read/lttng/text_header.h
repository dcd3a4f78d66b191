// What Babeltrace prints ahead of an event's fields, and its warnings of discarded events.
#pragma once

#include "read/lttng/event.h"

// Reads the times of one file. A zeroed clock is at its start.
struct tsym_lttng_text_clock {
	bool has_time_of_day;
	uint64_t days, last_time_of_day; // to notice midnight
	uint64_t hour, hour_start;	 // the last local date and hour, and its time since 1970
};

struct tsym_lttng_header {
	uint64_t time;
	struct tsym_span name;
	struct tsym_span host_name; // empty if it was not printed
	struct tsym_span trace;	    // "host", or "host:program:(pid)" with per-process buffers
	struct tsym_span fields;    // the rest of the line
};

bool tsym_lttng_parse_header(struct tsym_span line, struct tsym_lttng_text_clock *clock,
			     struct tsym_lttng_header *ret);
// Fills in the process and its name from `trace`, unless the context has them.
void tsym_lttng_complete_context(struct tsym_span trace, struct tsym_lttng_fields *context);
bool tsym_lttng_parse_gap(struct tsym_span line, struct tsym_lttng_text_clock clock,
			  struct tsym_lttng_gap *ret);
