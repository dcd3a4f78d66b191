// The fields of tracepoints, by the formats that perf copies from tracefs into a recording.
#pragma once

#include "base/cursor.h"
#include "base/reporter.h"
#include "read/perf/events.h"

// A zeroed one knows no format.
struct tsym_perf_tracepoints {
	struct tsym_buffer data; // perf's "tracing data". Append it before the first sample.
	bool is_indexed;
	struct tsym_map format_of_id;
	TSYM_VECTOR(struct tsym_tracepoint_format) formats;
	TSYM_VECTOR(struct tsym_tracepoint_field) fields;
	struct tsym_arena names;
	struct tsym_tags tags; // of the sample at hand
};

// Fills `tags` from a sample's raw data, or empties it. A format that is missing or cannot be read
// is reported once.
TSYM_CHECK struct tsym_error *tsym_perf_decode_tracepoint(struct tsym_perf_tracepoints *tracepoints,
							  const struct tsym_perf_event *event,
							  struct tsym_cursor raw,
							  const struct tsym_reporter *reporter);
void tsym_perf_tracepoints_deinit(struct tsym_perf_tracepoints *tracepoints);
