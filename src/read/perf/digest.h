// A digest is all that summing needs of a SAMPLE record (model/chain_sums.h). It depends on nothing
// but the record and the layout of its event, so any thread can make it at any time.
#pragma once

#include "model/chain_sums.h"
#include "read/perf/events.h"

struct tsym_perf_digest {
	struct tsym_raw_sample sample;
	uint32_t offset; // of the record, from the start of its chunk
	uint16_t size;
	uint16_t event; // an index into the recording's
};

// Whether some samples of these events can have digests.
bool tsym_perf_may_digest(const struct tsym_perf_events *events);

// Fills in all but `offset`. Returns false for a sample that is more than a chain and a weight.
bool tsym_perf_digest(const struct tsym_perf_events *events, const struct tsym_perf_raw *raw,
		      struct tsym_perf_digest *ret);
