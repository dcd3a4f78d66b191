// Turns LTTng events, from text and from CTF alike, into records.
#pragma once

#include "read/lttng/tasks.h"

struct tsym_lttng_interpreter {
	const struct tsym_reading *reading;
	struct tsym_lttng_tasks tasks;
	struct tsym_intern names;
	TSYM_VECTOR(struct tsym_lttng_event_type) types; // by the ID of the name
	TSYM_VECTOR(struct tsym_frame) frames;
	struct tsym_tags tags;
	struct tsym_buffer tag_strings;
	uint32_t time_event; // the profile's event for the time spent in instrumented functions

	uint32_t kernel; // the host whose kernel's frames have been seen, or TSYM_NO_ID
	bool has_several_kernels, has_mapped_kernel;
	struct tsym_map live_traces; // by host and PID: processes whose own trace has not ended
	uint32_t namesakes;

	uint64_t gaps;	  // how many have passed
	uint64_t gap_end; // of one that has not passed yet, or 0
	uint64_t lost_packets;
	struct tsym_map late_threads; // by process and thread: those that were inside a function
				      // when tracing began
	bool has_stacks, mixes_threads;
};

TSYM_CHECK struct tsym_error *tsym_lttng_interpreter_init(
	struct tsym_lttng_interpreter *interpreter, const struct tsym_reading *reading);
// Looks at the first event of a source, before any is followed.
TSYM_CHECK struct tsym_error *tsym_lttng_interpreter_add_source(
	struct tsym_lttng_interpreter *interpreter, struct tsym_lttng_source *source);
// Follows the current event of `source`. Events must come in time order.
TSYM_CHECK struct tsym_error *tsym_lttng_interpret(struct tsym_lttng_interpreter *interpreter,
						   struct tsym_lttng_source *source);
void tsym_lttng_interpreter_end_source(struct tsym_lttng_interpreter *interpreter,
				       const struct tsym_lttng_source *source);
// Marks the stacks that have turned out to lack callers, and reports what makes the result poorer
// than it could be.
TSYM_CHECK struct tsym_error *
tsym_lttng_interpreter_finish(const struct tsym_lttng_interpreter *interpreter);
void tsym_lttng_interpreter_deinit(struct tsym_lttng_interpreter *interpreter);
