// The events that the kernel runs for us, on each thread and CPU, and the buffers that they fill.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"
#include "record/attributes.h"
#include "record/ring.h"

struct tsym_counter {
	int fd;
	enum tsym_counter_kind kind;
	uint64_t id;
};

struct tsym_thread_id {
	int32_t pid, tid;
};

// A zeroed set is empty.
struct tsym_counters {
	struct perf_event_attr attrs[TSYM_COUNTER_KINDS]; // of size 0 for a kind that is not used
	struct tsym_buffer name;			  // of the event, as perf would give it
	TSYM_VECTOR(int) cpus;
	TSYM_VECTOR(struct tsym_ring) rings;
	TSYM_VECTOR(struct tsym_counter) all;
	TSYM_VECTOR(struct tsym_thread_id) tasks; // that they were opened on
	struct tsym_map kind_by_id;
	bool may_repeat; // a thread was born meanwhile, and may have inherited counters besides its
			 // own
};

// They do not count yet.
TSYM_CHECK struct tsym_error *tsym_counters_open(struct tsym_counters *counters,
						 const struct tsym_record_plan *plan);
void tsym_counters_enable(const struct tsym_counters *counters);
void tsym_counters_disable(const struct tsym_counters *counters);
// The records that found a buffer full, or 0 if the kernel does not tell.
uint64_t tsym_counters_lost(const struct tsym_counters *counters);
void tsym_counters_deinit(struct tsym_counters *counters);
