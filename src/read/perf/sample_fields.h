// Takes a SAMPLE record apart, as far as its user stack. Nothing after that is used.
#pragma once

#include "base/buffer.h"
#include "read/perf/events.h"

enum tsym_perf_abi { PERF_ABI_NONE, PERF_ABI_32_BIT, PERF_ABI_64_BIT };

// What the event does not record is zero, or empty.
struct tsym_perf_fields {
	uint64_t ip, time, address, period;
	int32_t pid, tid, cpu;
	uint32_t mark;		   // the spare word beside the CPU
	struct tsym_span counters; // each a value, then an ID, then perhaps more
	size_t counter_size;	   // 0 unless the counters have IDs
	struct tsym_span chain, raw, branches;
	uint64_t abi;
	struct tsym_span registers;
	struct tsym_span stack; // the valid part
};

// `body` fails if it is too short.
void tsym_perf_parse_fields(const struct tsym_perf_event *event, struct tsym_cursor *body,
			    struct tsym_perf_fields *ret);
// For `dump`: the fields that a sample of the model has no place for.
void tsym_perf_put_fields(struct tsym_buffer *out, const struct tsym_perf_event *event,
			  const struct tsym_perf_fields *fields);
