// What we ask of the kernel, and what to say when it refuses.
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "record/plan.h"

enum tsym_counter_kind {
	TSYM_COUNTER_SAMPLES,
	TSYM_COUNTER_SWITCH_STACKS, // only with the right to sample the kernel
	TSYM_COUNTER_SWITCHES,
	TSYM_COUNTER_TASKS, // mappings, names, forks and exits
	TSYM_COUNTER_KINDS,
};

// Sets `attrs`, which has one for each kind, and `name` to the most that this kernel allows this
// user.
TSYM_CHECK struct tsym_error *tsym_choose_attributes(struct perf_event_attr *attrs,
						     struct tsym_buffer *name,
						     const struct tsym_record_plan *plan);
// For the errno value of an event that could not be opened on a process.
TSYM_CHECK struct tsym_error *tsym_explain_attach_failure(int number, int32_t pid);
