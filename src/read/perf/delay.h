// Holds records back after they are put in order, while threads make forecasts of the stack copies
// among them (model/forecast.h). They are delivered in that same order.
#pragma once

#include "read/perf/blocks.h"
#include "read/perf/recording.h"

struct tsym_perf_delay;

// Whether this record is one to begin a delay for.
bool tsym_perf_is_worth_delaying(const struct tsym_perf_recording *recording,
				 const struct tsym_perf_raw *raw);

TSYM_CHECK struct tsym_error *tsym_perf_delay_create(struct tsym_perf_recording *recording,
						     struct tsym_perf_blocks *blocks,
						     struct tsym_perf_delay **ret);
void tsym_perf_delay_destroy(struct tsym_perf_delay *delay);

// `block` holds the record. Earlier records may be delivered.
TSYM_CHECK struct tsym_error *tsym_perf_delay_add(struct tsym_perf_delay *delay,
						  const struct tsym_perf_raw *raw,
						  struct tsym_perf_block *block);
// Delivers all that is held. Call it before anything else is delivered, or the events change.
// Accepts NULL.
TSYM_CHECK struct tsym_error *tsym_perf_delay_flush(struct tsym_perf_delay *delay);
