// A budget of threads. Work runs on the caller's thread and on as many more as the budget has
// free, so parallel loops can nest without oversubscribing or deadlocking.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

#define TSYM_MOST_JOBS 64

struct tsym_pool {
	unsigned jobs;
	atomic_int free_threads;
	pthread_mutex_t lock;
	struct tsym_pool_loop *loops; // that are running, the latest first
};

// `jobs` counts the caller's thread. 0 means one for each CPU that the process may use.
void tsym_pool_init(struct tsym_pool *pool, unsigned jobs);

typedef struct tsym_error *tsym_pool_work(void *context, size_t index);

// Calls `work` for each index below `count`, starting them in order. After a failure it starts no
// more, and returns the error of the lowest index. A NULL pool runs them on this thread.
TSYM_CHECK struct tsym_error *tsym_pool_for(struct tsym_pool *pool, size_t count,
					    tsym_pool_work *work, void *context);

typedef struct tsym_error *tsym_pool_slice_work(void *context, size_t start, size_t end);

// The same for items that are too small to share out one by one. A slice has `size` of them, but
// for the last.
TSYM_CHECK struct tsym_error *tsym_pool_for_slices(struct tsym_pool *pool, size_t count,
						   size_t size, tsym_pool_slice_work *work,
						   void *context);

// One function that runs beside the caller.
struct tsym_task {
	struct tsym_pool *pool; // NULL unless running
	pthread_t thread;
	cpu_set_t cpus; // on which its creator may run
	void (*run)(void *context);
	void *context;
};

// Returns false, without calling `run`, if no thread is free. `task` must stay where it is.
TSYM_CHECK bool tsym_task_start(struct tsym_task *task, struct tsym_pool *pool,
				void (*run)(void *context), void *context);
// Accepts a zeroed task, and one that did not start.
void tsym_task_join(struct tsym_task *task);
