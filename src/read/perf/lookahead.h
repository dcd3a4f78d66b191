// Makes the digests of a mapped file on several threads, a chunk each, ahead of the walk.
//
// A thread guesses where the first record of its chunk begins. The walk uses a digest only when it
// arrives at that very offset itself, so a wrong guess costs time and changes nothing.
#pragma once

#include "read/perf/queue.h"

#define PERF_CHUNK_SIZE ((size_t)1 << 20)

struct tsym_perf_lookahead;

// `file` is a mapped block, whose records end at `end`.
TSYM_CHECK struct tsym_error *tsym_perf_lookahead_create(struct tsym_perf_queue *queue,
							 const struct tsym_perf_block *file,
							 uint64_t end,
							 struct tsym_perf_lookahead **ret);
void tsym_perf_lookahead_destroy(struct tsym_perf_lookahead *lookahead);

// Queues the samples with digests that follow each other from `place` on, up to the end of its
// chunk, and gives their size, which may be 0. Places must rise from call to call.
TSYM_CHECK struct tsym_error *tsym_perf_lookahead_take(struct tsym_perf_lookahead *lookahead,
						       struct tsym_perf_place place,
						       size_t *size_ret);
