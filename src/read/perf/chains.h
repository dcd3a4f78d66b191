// Call chains: from the kernel's list of addresses and markers to frames.
#pragma once

#include "model/record.h"
#include "read/perf/events.h"

#define PERF_BRANCH_SIZE (3 * PERF_WORD) // from, to and flags

// The frames of one sample, innermost first.
struct tsym_perf_chain {
	// Each frame takes at least one word of the record.
	struct tsym_frame frames[PERF_LARGEST_RECORD / PERF_WORD];
	size_t count;
	size_t user_count;  // the user frames among them, which come last
	uint64_t user_mask; // the bits of a user return address that are the address
	bool is_deferred;   // the user frames come in a later record with this cookie
	uint64_t cookie;
	size_t deepest; // of all chains so far
};

static inline void tsym_perf_chain_clear(struct tsym_perf_chain *chain)
{
	chain->count = chain->user_count = 0;
	chain->is_deferred = false;
}

static inline void tsym_perf_chain_add(struct tsym_perf_chain *chain, enum tsym_frame_kind kind,
				       uint64_t address)
{
	chain->frames[chain->count++] = (struct tsym_frame){ address, kind };
	chain->user_count += kind == TSYM_FRAME_USER;
}

// Adds the frames of a call chain, which are of `kind` until a marker says otherwise. Returns
// whether the kernel stopped at its greatest depth.
bool tsym_perf_chain_add_entries(struct tsym_perf_chain *chain, const struct tsym_perf_event *event,
				 struct tsym_span bytes, bool big_endian,
				 enum tsym_frame_kind kind);
// Replaces the callers of the innermost user frame with those of an LBR call stack.
void tsym_perf_chain_use_branches(struct tsym_perf_chain *chain, struct tsym_cursor branches);
