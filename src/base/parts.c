#include "base/parts.h"

#include "base/cleanup.h"

#define LEAST_PARTS 4	// for each thread
#define MOST_THREADS 16 // more would only wait for the file

struct parts {
	struct tsym_buffer *out;
	tsym_part_writer *write_part;
	void *context;
	size_t count;
	atomic_size_t next;

	pthread_mutex_t lock; // guards `turn` and `out`
	pthread_cond_t turn_has_passed;
	size_t turn;
};

// The part's bytes are drained from where they are.
static void hand_over(struct tsym_buffer *out, struct tsym_buffer *part)
{
	out->failure = out->failure ?: part->failure;
	if (!out->drain) {
		tsym_put_span(out, tsym_buffer_span(part));
	} else if (part->size && tsym_buffer_make_room(out, 0)) {
		struct tsym_buffer own = *out;
		out->data = part->data;
		out->size = part->size;
		own.failure = out->drain(out);
		*out = own;
	}
	part->size = 0;
}

// Each thread writes what it has made itself, while that is still in its cache.
static struct tsym_error *run_thread(void *context, size_t thread)
{
	struct parts *parts = context;
	TSYM_SCOPED(tsym_buffer) part = { 0 };
	for (size_t index; (index = parts->next++) < parts->count;) {
		parts->write_part(parts->context, index, &part);
		pthread_mutex_lock(&parts->lock);
		while (parts->turn != index)
			pthread_cond_wait(&parts->turn_has_passed, &parts->lock);
		hand_over(parts->out, &part);
		if (parts->out->failure)
			parts->next = parts->count;
		parts->turn++;
		pthread_cond_broadcast(&parts->turn_has_passed);
		pthread_mutex_unlock(&parts->lock);
	}
	return NULL;
}

void tsym_put_parts(struct tsym_buffer *out, struct tsym_pool *pool, size_t count,
		    tsym_part_writer *write_part, void *context)
{
	size_t threads =
		TSYM_MIN(pool ? pool->jobs : 1, TSYM_MIN(count / LEAST_PARTS, MOST_THREADS));
	if (threads < 2) {
		for (size_t index = 0; index < count && !out->failure; index++)
			write_part(context, index, out);
		return;
	}
	struct parts parts = { out,
			       write_part,
			       context,
			       count,
			       .lock = PTHREAD_MUTEX_INITIALIZER,
			       .turn_has_passed = PTHREAD_COND_INITIALIZER };
	tsym_error_destroy(tsym_pool_for(pool, threads, run_thread, &parts)); // there is none
}
