// Work that other threads do ahead of one that needs the results in order. That one adds items,
// numbered from 0, and does some of them itself whenever it would otherwise wait.
#pragma once

#include "base/pool.h"

#define TSYM_MOST_AHEAD 64	   // items that are added and not yet awaited
#define TSYM_MOST_AHEAD_THREADS 16 // more would only wait for the one that takes the results

// `thread` is below TSYM_MOST_AHEAD_THREADS, and no two calls at one time have the same.
typedef void tsym_ahead_work(void *context, size_t item, size_t thread);

struct tsym_ahead;

// `pool` may be NULL. Returns NULL when out of memory.
struct tsym_ahead *tsym_ahead_create(struct tsym_pool *pool, tsym_ahead_work *work, void *context);
// Waits for the items that have been begun. The rest are never done.
void tsym_ahead_destroy(struct tsym_ahead *ahead);

void tsym_ahead_add(struct tsym_ahead *ahead);
// Returns once the item is done. Each must be awaited, in their order.
void tsym_ahead_await(struct tsym_ahead *ahead, size_t item);

// As many threads as may come to work on items, the caller's included.
size_t tsym_ahead_threads(const struct tsym_ahead *ahead);
