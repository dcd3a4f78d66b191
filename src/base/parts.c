#include "base/parts.h"

#include "base/ahead.h"

#define LEAST_PARTS 8
#define PARTS_PER_THREAD 3

struct parts {
	tsym_part_writer *write_part;
	void *context;
	size_t ring_size;
	struct tsym_buffer ring[TSYM_MOST_AHEAD];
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

static void make_part(void *context, size_t index, size_t thread)
{
	struct parts *parts = context;
	struct tsym_buffer part =
		parts->ring[index % parts->ring_size]; // threads share no cache line
	parts->write_part(parts->context, index, &part);
	parts->ring[index % parts->ring_size] = part;
}

void tsym_put_parts(struct tsym_buffer *out, struct tsym_pool *pool, size_t count,
		    tsym_part_writer *write_part, void *context)
{
	struct parts parts = { write_part, context };
	bool is_parallel = pool && pool->jobs > 1 && count >= LEAST_PARTS;
	struct tsym_ahead *ahead = is_parallel ? tsym_ahead_create(pool, make_part, &parts) : NULL;
	if (!ahead) {
		for (size_t index = 0; index < count && !out->failure; index++)
			write_part(context, index, out);
		return;
	}
	parts.ring_size = tsym_ahead_threads(ahead) * PARTS_PER_THREAD;
	for (size_t index = 0, added = 0; index < count && !out->failure; index++) {
		struct tsym_buffer *part = &parts.ring[index % parts.ring_size];
		for (; added < TSYM_MIN(index + parts.ring_size, count); added++)
			tsym_ahead_add(ahead);
		tsym_ahead_await(ahead, index);
		hand_over(out, part);
	}
	tsym_ahead_destroy(ahead);
	for (size_t i = 0; i < parts.ring_size; i++)
		tsym_buffer_deinit(&parts.ring[i]);
}
