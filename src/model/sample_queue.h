// Adds many samples to a profile. Finding a sample's stack and row is mostly a wait for memory, so
// the queue does it in batches, whose waits overlap, and on another thread if one is free.
// The result is that of adding them one by one.
#pragma once

#include "base/pool.h"
#include "model/profile.h"

struct tsym_sample_queue;

// Until it is flushed, the queue alone may use the profile's stacks, rows and moments.
TSYM_CHECK struct tsym_error *tsym_sample_queue_create(struct tsym_profile *profile,
						       struct tsym_pool *pool,
						       struct tsym_sample_queue **ret);
void tsym_sample_queue_destroy(struct tsym_sample_queue *queue);
TSYM_DEFINE_AUTO(tsym_sample_queue);

// Copies `stack`, which takes the place of `key.stack`.
TSYM_CHECK struct tsym_error *tsym_sample_queue_add(struct tsym_sample_queue *queue,
						    struct tsym_row_key key,
						    struct tsym_stack stack,
						    struct tsym_amount amount);
TSYM_CHECK struct tsym_error *tsym_sample_queue_flush(struct tsym_sample_queue *queue);

// Notes the row of the sample that is added next.
void tsym_sample_queue_keep_row(struct tsym_sample_queue *queue);

// Flushes the queue, and hands over the rows that were noted since the last call, in their order.
TSYM_CHECK struct tsym_error *tsym_sample_queue_take_rows(struct tsym_sample_queue *queue,
							  uint32_t **ret);
