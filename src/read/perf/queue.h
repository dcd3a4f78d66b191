// Puts records in time order. perf writes each CPU's buffer in turn, so a file is a series of
// sorted runs. The queue notes only where each run begins and ends, and merges them.
#pragma once

#include "read/perf/delay.h"

// Records that lie next to each other, in time order.
struct tsym_perf_run {
	uint64_t time;	   // of the first
	uint64_t sequence; // keeps records of equal time in file order
	struct tsym_perf_block *block;
	size_t start, end;
	struct tsym_perf_place place; // of the first
	const char *record;	      // the first, if `block` holds their digests in their stead
};

struct tsym_perf_queue {
	struct tsym_perf_recording *recording;
	struct tsym_perf_blocks blocks;
	struct tsym_perf_delay *delay; // NULL until a stack copy comes
	TSYM_VECTOR(struct tsym_perf_run) heap;
	struct tsym_perf_run growing; // has no block if there is none
	uint64_t growing_time;	      // of its last record
	uint64_t run_count;
	uint64_t newest, newest_of_last_round, delivered_time;
};

static inline void tsym_perf_queue_init(struct tsym_perf_queue *queue,
					struct tsym_perf_recording *recording)
{
	*queue = (struct tsym_perf_queue){ recording };
}

void tsym_perf_queue_deinit(struct tsym_perf_queue *queue);

// `record` lies in the block `home`, or is copied if that is NULL.
TSYM_CHECK struct tsym_error *tsym_perf_queue_add(struct tsym_perf_queue *queue,
						  struct tsym_span record,
						  struct tsym_perf_block *home, uint64_t time,
						  struct tsym_perf_place place);
// Adds a run of digests, whose `time` and `sequence` it fills in.
TSYM_CHECK struct tsym_error *tsym_perf_queue_add_digests(struct tsym_perf_queue *queue,
							  struct tsym_perf_run run);

// Delivers the records that no later round can precede.
TSYM_CHECK struct tsym_error *tsym_perf_queue_end_round(struct tsym_perf_queue *queue);
TSYM_CHECK struct tsym_error *tsym_perf_queue_flush(struct tsym_perf_queue *queue);
