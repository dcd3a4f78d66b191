// A helper ends when it finds nothing to do, so that its thread is free for other work.
#include "base/ahead.h"

#include <stdlib.h>

#include "base/macros.h"

struct helper {
	struct tsym_ahead *ahead;
	struct tsym_task task;
	bool is_running;
};

struct tsym_ahead {
	struct tsym_pool *pool;
	tsym_ahead_work *work;
	void *context;
	size_t threads;

	pthread_mutex_t lock; // guards the rest
	pthread_cond_t item_is_done;
	size_t added, begun;
	bool is_done[TSYM_MOST_AHEAD];
	struct helper helpers[TSYM_MOST_AHEAD_THREADS]; // the first stands for the caller
};

struct tsym_ahead *tsym_ahead_create(struct tsym_pool *pool, tsym_ahead_work *work, void *context)
{
	struct tsym_ahead *ahead = malloc(sizeof(*ahead));
	if (ahead)
		*ahead = (struct tsym_ahead){ pool,
					      work,
					      context,
					      TSYM_MIN(pool ? pool->jobs : 1,
						       TSYM_MOST_AHEAD_THREADS),
					      PTHREAD_MUTEX_INITIALIZER,
					      PTHREAD_COND_INITIALIZER };
	return ahead;
}

void tsym_ahead_destroy(struct tsym_ahead *ahead)
{
	if (!ahead)
		return;
	pthread_mutex_lock(&ahead->lock);
	ahead->added = ahead->begun;
	pthread_mutex_unlock(&ahead->lock);
	for (size_t i = 1; i < ahead->threads; i++)
		tsym_task_join(&ahead->helpers[i].task);
	free(ahead);
}

size_t tsym_ahead_threads(const struct tsym_ahead *ahead)
{
	return ahead->threads;
}

// The lock is held before and after.
static void do_next(struct tsym_ahead *ahead, size_t thread)
{
	size_t item = ahead->begun++;
	pthread_mutex_unlock(&ahead->lock);
	ahead->work(ahead->context, item, thread);
	pthread_mutex_lock(&ahead->lock);
	ahead->is_done[item % TSYM_MOST_AHEAD] = true;
	pthread_cond_signal(&ahead->item_is_done);
}

static void help(void *context)
{
	struct helper *helper = context;
	struct tsym_ahead *ahead = helper->ahead;
	pthread_mutex_lock(&ahead->lock);
	while (ahead->begun < ahead->added)
		do_next(ahead, (size_t)(helper - ahead->helpers));
	helper->is_running = false;
	pthread_mutex_unlock(&ahead->lock);
}

// NULL unless more items wait than there are helpers to take them. The lock is held.
static struct helper *find_wanted_helper(struct tsym_ahead *ahead)
{
	struct helper *idle = NULL;
	size_t running = 0;
	for (size_t i = ahead->threads; i-- > 1;) {
		running += ahead->helpers[i].is_running;
		idle = ahead->helpers[i].is_running ? idle : &ahead->helpers[i];
	}
	return ahead->added - ahead->begun > running ? idle : NULL;
}

void tsym_ahead_add(struct tsym_ahead *ahead)
{
	pthread_mutex_lock(&ahead->lock);
	ahead->is_done[ahead->added++ % TSYM_MOST_AHEAD] = false;
	struct helper *helper = find_wanted_helper(ahead);
	pthread_mutex_unlock(&ahead->lock);
	if (!helper)
		return;
	tsym_task_join(&helper->task);
	helper->ahead = ahead;
	helper->is_running = true;
	if (!tsym_task_start(&helper->task, ahead->pool, help, helper))
		helper->is_running = false;
}

void tsym_ahead_await(struct tsym_ahead *ahead, size_t item)
{
	pthread_mutex_lock(&ahead->lock);
	while (!ahead->is_done[item % TSYM_MOST_AHEAD]) {
		if (ahead->begun < ahead->added)
			do_next(ahead, 0);
		else
			pthread_cond_wait(&ahead->item_is_done, &ahead->lock);
	}
	pthread_mutex_unlock(&ahead->lock);
}
