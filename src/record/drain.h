// A thread that does nothing but empty the kernel's buffers, so that no record is lost while the
// recorder opens a large file or waits for the disk.
#pragma once

#include "record/batch.h"
#include "record/counters.h"

struct tsym_drain;

// Enables the counters, unless an exec will. They must outlive the drain.
TSYM_CHECK struct tsym_error *tsym_drain_start(struct tsym_counters *counters,
					       const struct tsym_record_plan *plan,
					       struct tsym_drain **ret);
// Readable when there is something to take.
int tsym_drain_fd(const struct tsym_drain *drain);
// Exchanges `batch` for the records so far, which are in time order.
TSYM_CHECK struct tsym_error *tsym_drain_take(struct tsym_drain *drain,
					      struct tsym_record_batch *batch);
// Disables the counters, and returns the time at which the recording ends. One more take follows.
uint64_t tsym_drain_stop(struct tsym_drain *drain);
void tsym_drain_destroy(struct tsym_drain *drain);
