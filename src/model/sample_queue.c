#include "model/sample_queue.h"

#include "model/profile_index.h"

// A batch is large enough to be worth starting a thread for.
#define MOST_SAMPLES 4096
#define MOST_FRAMES ((size_t)128 << 10)

typedef TSYM_VECTOR(uint32_t) row_list;

struct batch {
	struct tsym_profile *profile;
	row_list *kept_rows;
	size_t count;
	TSYM_VECTOR(uint32_t) locations;	// of each stack in turn
	struct tsym_row_key keys[MOST_SAMPLES]; // until it is added, `stack` holds the depth
	struct tsym_amount amounts[MOST_SAMPLES];
	bool keeps_row[MOST_SAMPLES];
	struct tsym_error *error;
};

struct tsym_sample_queue {
	struct tsym_pool *pool;
	struct tsym_task task; // adds the batch that is not being filled
	struct batch *filling, *adding;
	struct batch batches[2];
	row_list kept_rows;
	bool keeps_next_row;
};

struct tsym_error *tsym_sample_queue_create(struct tsym_profile *profile, struct tsym_pool *pool,
					    struct tsym_sample_queue **ret)
{
	struct tsym_sample_queue *queue = calloc(1, sizeof(*queue));
	TSYM_TRY_ALLOC(queue);
	queue->pool = pool;
	queue->filling = &queue->batches[0];
	queue->adding = &queue->batches[1];
	queue->filling->profile = queue->adding->profile = profile;
	queue->filling->kept_rows = queue->adding->kept_rows = &queue->kept_rows;
	*ret = queue;
	return NULL;
}

static struct tsym_error *finish_adding(struct tsym_sample_queue *queue)
{
	tsym_task_join(&queue->task);
	return TSYM_MOVE(queue->adding->error);
}

void tsym_sample_queue_destroy(struct tsym_sample_queue *queue)
{
	if (!queue)
		return;
	tsym_error_destroy(finish_adding(queue));
	TSYM_VECTOR_DEINIT(&queue->filling->locations);
	TSYM_VECTOR_DEINIT(&queue->adding->locations);
	TSYM_VECTOR_DEINIT(&queue->kept_rows);
	free(queue);
}

static struct tsym_error *add_samples(struct batch *batch)
{
	const uint32_t *locations = batch->locations.items;
	for (size_t first = 0; first < batch->count; first += TSYM_INTERN_BATCH) {
		size_t count = TSYM_MIN(batch->count - first, TSYM_INTERN_BATCH);
		struct tsym_row_key *keys = batch->keys + first;
		struct tsym_span stacks[TSYM_INTERN_BATCH];
		uint32_t ids[TSYM_INTERN_BATCH];

		for (size_t i = 0; i < count; locations += keys[i++].stack)
			stacks[i] = TSYM_BYTES_OF_ARRAY(locations, keys[i].stack);
		TSYM_TRY_ALLOC(tsym_intern_add_batch(&batch->profile->stacks, stacks, count, ids));
		for (size_t i = 0; i < count; i++)
			keys[i].stack = ids[i];
		TSYM_TRY(tsym_profile_add_to_rows(batch->profile, keys, batch->amounts + first,
						  count, ids));
		for (size_t i = 0; i < count; i++) {
			if (batch->keeps_row[first + i])
				TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(batch->kept_rows, ids[i]));
		}
	}
	return NULL;
}

static void empty_batch(void *context)
{
	struct batch *batch = context;
	batch->error = add_samples(batch);
	batch->count = batch->locations.count = 0;
}

static struct tsym_error *start_adding(struct tsym_sample_queue *queue, struct tsym_pool *pool)
{
	TSYM_TRY(finish_adding(queue));
	struct batch *full = queue->filling;
	queue->filling = queue->adding;
	queue->adding = full;
	if (!tsym_task_start(&queue->task, pool, empty_batch, full))
		empty_batch(full);
	return NULL;
}

struct tsym_error *tsym_sample_queue_flush(struct tsym_sample_queue *queue)
{
	TSYM_TRY(start_adding(queue, NULL));
	return finish_adding(queue);
}

void tsym_sample_queue_keep_row(struct tsym_sample_queue *queue)
{
	queue->keeps_next_row = true;
}

struct tsym_error *tsym_sample_queue_take_rows(struct tsym_sample_queue *queue, uint32_t **ret)
{
	TSYM_TRY(tsym_sample_queue_flush(queue));
	*ret = queue->kept_rows.items;
	queue->kept_rows = (row_list){ 0 };
	return NULL;
}

struct tsym_error *tsym_sample_queue_add(struct tsym_sample_queue *queue, struct tsym_row_key key,
					 struct tsym_stack stack, struct tsym_amount amount)
{
	struct tsym_profile *profile = queue->filling->profile;
	if (TSYM_UNLIKELY(amount.decimals > profile->events.items[key.event].decimals))
		TSYM_TRY(tsym_sample_queue_flush(queue)); // all rows are about to be scaled
	TSYM_TRY(tsym_profile_add_to_totals(profile, key.event, &amount));

	struct batch *batch = queue->filling;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&batch->locations, stack.count + 1));
	if (stack.count)
		memcpy(batch->locations.items + batch->locations.count, stack.locations,
		       stack.count * sizeof(*stack.locations));
	batch->locations.count += stack.count;
	key.stack = (uint32_t)stack.count;
	batch->keys[batch->count] = key;
	batch->keeps_row[batch->count] = queue->keeps_next_row;
	queue->keeps_next_row = false;
	batch->amounts[batch->count++] = amount;

	bool is_full = batch->count == MOST_SAMPLES || batch->locations.count >= MOST_FRAMES;
	return is_full ? start_adding(queue, queue->pool) : NULL;
}
