// Newer kernels can put off walking the user stack until the thread leaves the kernel. The samples
// taken until then carry a cookie, and one later record holds the user frames of them all.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "model/record.h"

// The samples that wait for their user frames. A zeroed set is empty.
struct tsym_perf_deferred {
	struct tsym_map by_thread;
	TSYM_VECTOR(struct tsym_perf_waiting) threads;
	size_t bytes;
};

void tsym_perf_deferred_deinit(struct tsym_perf_deferred *deferred);

// Copies the sample, but not its thread's name. Those that `tid` has waiting for another cookie are
// emitted as they are.
TSYM_CHECK struct tsym_error *tsym_perf_deferred_hold(struct tsym_perf_deferred *deferred,
						      const struct tsym_record *record, int32_t tid,
						      uint64_t cookie,
						      const struct tsym_sink *sink);

struct tsym_perf_user_part {
	int32_t tid;
	uint64_t cookie;
	const struct tsym_frame *frames;
	size_t count;
	enum tsym_truncation truncation;
};

// Emits the samples that wait for this part.
TSYM_CHECK struct tsym_error *tsym_perf_deferred_complete(struct tsym_perf_deferred *deferred,
							  const struct tsym_perf_user_part *part,
							  const struct tsym_sink *sink);
// Emits all samples as they are, marked as cut short.
TSYM_CHECK struct tsym_error *tsym_perf_deferred_give_up(struct tsym_perf_deferred *deferred,
							 const struct tsym_sink *sink);
