#include "base/pool.h"

#include <stdint.h>

#include "base/cleanup.h"
#include "base/macros.h"

struct tsym_pool_loop {
	tsym_pool_work *work;
	void *context;
	size_t count;
	atomic_size_t next;

	// Guarded by the pool's lock.
	struct tsym_pool_loop *earlier;
	struct tsym_task *helpers;
	size_t started, most_helpers;

	pthread_mutex_t lock; // guards the two below
	struct tsym_error *error;
	size_t error_index;
};

static void give_back_thread(struct tsym_pool *pool);

// The calling thread's; none if the system has too many to tell.
static unsigned usable_cpus(cpu_set_t *cpus)
{
	if (sched_getaffinity(0, sizeof(*cpus), cpus) != 0)
		CPU_ZERO(cpus);
	return (unsigned)CPU_COUNT(cpus);
}

void tsym_pool_init(struct tsym_pool *pool, unsigned jobs)
{
	cpu_set_t cpus;
	jobs = jobs ? jobs : usable_cpus(&cpus);
	jobs = jobs ? jobs : 1;
	pool->jobs = TSYM_MIN(jobs, TSYM_MOST_JOBS);
	atomic_init(&pool->free_threads, (int)pool->jobs - 1);
	pool->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	pool->loops = NULL;
}

static bool claim_thread(struct tsym_pool *pool)
{
	int free_threads = atomic_load(&pool->free_threads);
	while (free_threads > 0) {
		if (atomic_compare_exchange_weak(&pool->free_threads, &free_threads,
						 free_threads - 1))
			return true;
	}
	return false;
}

static void *task_main(void *argument)
{
	struct tsym_task *task = argument;
	if (CPU_COUNT(&task->cpus) > 1)
		sched_setaffinity(0, sizeof(task->cpus), &task->cpus);
	task->run(task->context);
	give_back_thread(task->pool);
	return NULL;
}

// Linux often queues a new thread behind a busy one, and moves it only after a short task would
// have ended. So a thread starts on another CPU than its creator's, or on that if the creator is
// leaving it, and then takes back the choice of all.
static bool start_on_idle_cpu(struct tsym_task *task, bool is_leaving)
{
	pthread_attr_t attributes;
	int own = sched_getcpu();
	if (usable_cpus(&task->cpus) < 2 || own < 0 || pthread_attr_init(&attributes) != 0)
		return false;
	cpu_set_t first = task->cpus;
	CPU_CLR((size_t)own, &first);
	if (is_leaving)
		CPU_XOR(&first, &first, &task->cpus);
	bool started = pthread_attr_setaffinity_np(&attributes, sizeof(first), &first) == 0 &&
		       pthread_create(&task->thread, &attributes, task_main, task) == 0;
	pthread_attr_destroy(&attributes);
	return started;
}

static bool start(struct tsym_task *task, struct tsym_pool *pool, bool is_leaving)
{
	if (!pool || !claim_thread(pool))
		return false;
	task->pool = pool;
	if (start_on_idle_cpu(task, is_leaving) ||
	    pthread_create(&task->thread, NULL, task_main, task) == 0)
		return true;
	task->pool = NULL;
	atomic_fetch_add(&pool->free_threads, 1);
	return false;
}

bool tsym_task_start(struct tsym_task *task, struct tsym_pool *pool, void (*run)(void *context),
		     void *context)
{
	*task = (struct tsym_task){ .run = run, .context = context };
	return start(task, pool, false);
}

void tsym_task_join(struct tsym_task *task)
{
	if (!task->pool)
		return;
	if (pthread_tryjoin_np(task->thread, NULL) != 0) {
		// A thread that only waits lends its place to the work that is still going on.
		give_back_thread(task->pool);
		pthread_join(task->thread, NULL);
		atomic_fetch_sub(&task->pool->free_threads, 1);
	}
	task->pool = NULL;
}

static void keep_first_error(struct tsym_pool_loop *loop, size_t index, struct tsym_error *err)
{
	atomic_store(&loop->next, loop->count);
	pthread_mutex_lock(&loop->lock);
	if (!loop->error || index < loop->error_index) {
		tsym_error_destroy(loop->error);
		loop->error = err;
		loop->error_index = index;
	} else {
		tsym_error_destroy(err);
	}
	pthread_mutex_unlock(&loop->lock);
}

static bool run_next(struct tsym_pool_loop *loop)
{
	size_t index = atomic_fetch_add(&loop->next, 1);
	if (index >= loop->count)
		return false;
	struct tsym_error *err = loop->work(loop->context, index);
	if (err)
		keep_first_error(loop, index, err);
	return true;
}

static void run_all(void *loop)
{
	while (run_next(loop))
		continue;
}

// The pool's lock is held. `reserved` items are left for threads that are about to take them.
static bool add_helper(struct tsym_pool *pool, struct tsym_pool_loop *loop, size_t reserved,
		       bool is_leaving)
{
	if (loop->started == loop->most_helpers ||
	    atomic_load(&loop->next) + reserved >= loop->count)
		return false;
	loop->helpers[loop->started] = (struct tsym_task){ .run = run_all, .context = loop };
	bool has_started = start(&loop->helpers[loop->started], pool, is_leaving);
	loop->started += has_started;
	return has_started;
}

// A loop whose thread is deep in a long item could not take the place itself.
static void give_back_thread(struct tsym_pool *pool)
{
	atomic_fetch_add(&pool->free_threads, 1);
	pthread_mutex_lock(&pool->lock);
	for (struct tsym_pool_loop *loop = pool->loops; loop && !add_helper(pool, loop, 0, true);)
		loop = loop->earlier;
	pthread_mutex_unlock(&pool->lock);
}

static void begin_loop(struct tsym_pool *pool, struct tsym_pool_loop *loop)
{
	pthread_mutex_lock(&pool->lock);
	loop->earlier = pool->loops;
	pool->loops = loop;
	while (add_helper(pool, loop, 1, false))
		continue;
	pthread_mutex_unlock(&pool->lock);
}

static void end_loop(struct tsym_pool *pool, struct tsym_pool_loop *loop)
{
	pthread_mutex_lock(&pool->lock);
	struct tsym_pool_loop **link = &pool->loops;
	while (*link != loop)
		link = &(*link)->earlier;
	*link = loop->earlier;
	pthread_mutex_unlock(&pool->lock);
	for (size_t i = 0; i < loop->started; i++)
		tsym_task_join(&loop->helpers[i]);
}

struct tsym_error *tsym_pool_for(struct tsym_pool *pool, size_t count, tsym_pool_work *work,
				 void *context)
{
	// Loops nest, so these would make stacks too deep for a profiler. Without them it runs
	// alone.
	size_t most = pool && count > 1 ? TSYM_MIN(count, pool->jobs) - 1 : 0;
	TSYM_AUTO_FREE struct tsym_task *helpers = most ? malloc(most * sizeof(*helpers)) : NULL;
	struct tsym_pool_loop loop = { work,
				       context,
				       count,
				       .helpers = helpers,
				       .most_helpers = most,
				       .lock = PTHREAD_MUTEX_INITIALIZER };
	if (helpers)
		begin_loop(pool, &loop);
	run_all(&loop);
	if (helpers)
		end_loop(pool, &loop);
	return loop.error;
}

struct slices {
	tsym_pool_slice_work *work;
	void *context;
	size_t count, size;
};

static struct tsym_error *run_slice(void *context, size_t index)
{
	const struct slices *slices = context;
	size_t start = index * slices->size;
	return slices->work(slices->context, start, TSYM_MIN(start + slices->size, slices->count));
}

struct tsym_error *tsym_pool_for_slices(struct tsym_pool *pool, size_t count, size_t size,
					tsym_pool_slice_work *work, void *context)
{
	return tsym_pool_for(pool, (count + size - 1) / size, run_slice,
			     &(struct slices){ work, context, count, size });
}
