#include "read/perf/lookahead.h"

#define MOST_CHUNKS 16 // in a batch; the walk could not keep up with more threads
#define MOST_DIGESTS (PERF_BLOCK_SIZE / sizeof(struct tsym_perf_digest))
#define MOST_MEMORY (3 * PERF_BLOCK_SIZE * MOST_CHUNKS) // without rounds, every digest would wait
#define BYTES_AHEAD 1024

struct batch {
	const struct tsym_perf_lookahead *lookahead;
	size_t first, count; // chunks of the file
	struct tsym_perf_block *blocks[MOST_CHUNKS];
};

struct tsym_perf_lookahead {
	struct tsym_perf_queue *queue;
	struct tsym_pool *pool;
	struct tsym_span file;
	bool big_endian;
	struct tsym_perf_events events; // a copy, since the walk may add to the recording's

	struct batch batches[2], *current, *next;
	struct tsym_task task; // makes `next`
	bool has_begun_next;

	size_t chunk;  // that the walk is in, plus one
	size_t passed; // the digests there that lie behind it
};

static void drop_blocks(struct tsym_perf_lookahead *lookahead, struct batch *batch)
{
	for (; batch->count; batch->count--)
		tsym_perf_blocks_drop(&lookahead->queue->blocks, batch->blocks[batch->count - 1]);
}

void tsym_perf_lookahead_destroy(struct tsym_perf_lookahead *lookahead)
{
	if (!lookahead)
		return;
	tsym_task_join(&lookahead->task);
	drop_blocks(lookahead, lookahead->current);
	drop_blocks(lookahead, lookahead->next);
	lookahead->queue->blocks.unread = (struct tsym_span){ 0 };
	tsym_perf_events_deinit(&lookahead->events);
	free(lookahead);
}
TSYM_DEFINE_AUTO(tsym_perf_lookahead);

static bool copy_events(struct tsym_perf_events *copy, const struct tsym_perf_events *events)
{
	*copy = (struct tsym_perf_events){ .id_offset = events->id_offset,
					   .needs_lookup = events->needs_lookup };
	TSYM_FOR_EACH (event, &events->all) {
		if (!TSYM_VECTOR_PUSH(&copy->all, *event))
			return false;
	}
	for (size_t i = 0; i < events->by_id.capacity; i++) {
		struct tsym_map_slot slot = events->by_id.slots[i];
		if (slot.value != TSYM_NO_ID && !tsym_map_put(&copy->by_id, slot.key, slot.value))
			return false;
	}
	return true;
}

struct tsym_error *tsym_perf_lookahead_create(struct tsym_perf_queue *queue,
					      const struct tsym_perf_block *file, uint64_t end,
					      struct tsym_perf_lookahead **ret)
{
	TSYM_AUTO(tsym_perf_lookahead) lookahead = malloc(sizeof(*lookahead));
	TSYM_TRY_ALLOC(lookahead);
	*lookahead = (struct tsym_perf_lookahead){
		.queue = queue,
		.pool = queue->recording->reading->pool,
		.file = { file->bytes, TSYM_MIN(file->size, end) },
		.big_endian = queue->recording->big_endian,
		.batches = { { lookahead }, { lookahead } },
		.current = &lookahead->batches[0],
		.next = &lookahead->batches[1],
	};
	TSYM_TRY_ALLOC(copy_events(&lookahead->events, &queue->recording->events));
	*ret = TSYM_MOVE(lookahead);
	return NULL;
}

// 0 if these bytes do not look like a record. Until one is found, only a sample is believed.
static size_t likely_record_size(struct tsym_span bytes, bool big_endian, bool follows_record)
{
	if (bytes.size < PERF_HEADER_SIZE)
		return 0;
	uint32_t type = tsym_load_u32(bytes.data, big_endian);
	size_t size = tsym_perf_record_size(bytes.data, big_endian);
	bool is_likely = follows_record ? type <= PERF_LAST_PLAUSIBLE_TYPE : type == PERF_SAMPLE;
	return is_likely && size <= bytes.size && size % PERF_WORD == 0 ? size : 0;
}

static struct tsym_error *digest_chunk(void *context, size_t index)
{
	const struct batch *batch = context;
	const struct tsym_perf_lookahead *lookahead = batch->lookahead;
	struct tsym_span bytes =
		tsym_span_skip(lookahead->file, (batch->first + index) * PERF_CHUNK_SIZE);
	struct tsym_perf_digest *digests = (void *)batch->blocks[index]->bytes;
	size_t count = 0, end = TSYM_MIN(bytes.size, PERF_CHUNK_SIZE);
	for (size_t at = 0, size = 0; at < end && count < MOST_DIGESTS; at += size ?: PERF_WORD) {
		__builtin_prefetch(bytes.data + TSYM_MIN(at + BYTES_AHEAD, end));
		size = likely_record_size(tsym_span_skip(bytes, at), lookahead->big_endian, size);
		if (!size)
			continue;
		struct tsym_perf_raw raw = tsym_perf_raw_at(bytes.data + at, lookahead->big_endian,
							    (struct tsym_perf_place){ 0 });
		if (raw.type == PERF_SAMPLE &&
		    tsym_perf_digest(&lookahead->events, &raw, &digests[count]) &&
		    digests[count].sample.time != TSYM_NO_TIME)
			digests[count++].offset = (uint32_t)at;
	}
	batch->blocks[index]->size = count * sizeof(*digests);
	return NULL;
}

static void digest_batch(void *context)
{
	struct batch *batch = context;
	tsym_error_destroy( // there is none
		tsym_pool_for(batch->lookahead->pool, batch->count, digest_chunk, batch));
}

static struct tsym_error *plan_batch(struct tsym_perf_lookahead *lookahead, struct batch *batch,
				     size_t first)
{
	struct tsym_perf_blocks *blocks = &lookahead->queue->blocks;
	size_t most = TSYM_MIN(lookahead->pool ? lookahead->pool->jobs : 1, MOST_CHUNKS);
	drop_blocks(lookahead, batch);
	batch->first = first;
	while (batch->count < most &&
	       (first + batch->count) * PERF_CHUNK_SIZE < lookahead->file.size &&
	       (blocks->spare || blocks->memory < MOST_MEMORY)) {
		TSYM_TRY_ALLOC(batch->blocks[batch->count] = tsym_perf_blocks_take(blocks));
		batch->count++;
	}
	return NULL;
}

static bool holds(const struct batch *batch, size_t chunk)
{
	return chunk - batch->first < batch->count;
}

// Makes the batch with this chunk the current one, and begins the one after it.
static struct tsym_error *advance(struct tsym_perf_lookahead *lookahead, size_t chunk)
{
	tsym_task_join(&lookahead->task);
	TSYM_SWAP(lookahead->current, lookahead->next);
	struct batch *current = lookahead->current;
	if (!lookahead->has_begun_next || !holds(current, chunk)) {
		drop_blocks(lookahead, lookahead->next);
		TSYM_TRY(plan_batch(lookahead, current, chunk));
		digest_batch(current);
	}
	TSYM_TRY(plan_batch(lookahead, lookahead->next, current->first + current->count));
	lookahead->has_begun_next =
		lookahead->next->count &&
		tsym_task_start(&lookahead->task, lookahead->pool, digest_batch, lookahead->next);
	return NULL;
}

static struct tsym_error *enter_chunk(struct tsym_perf_lookahead *lookahead, size_t chunk)
{
	lookahead->chunk = chunk + 1;
	lookahead->passed = 0;
	lookahead->queue->blocks.unread = tsym_span_skip(lookahead->file, chunk * PERF_CHUNK_SIZE);
	return holds(lookahead->current, chunk) ? NULL : advance(lookahead, chunk);
}

struct tsym_error *tsym_perf_lookahead_take(struct tsym_perf_lookahead *lookahead,
					    struct tsym_perf_place place, size_t *size_ret)
{
	*size_ret = 0;
	if (lookahead->queue->recording->events.all.count != lookahead->events.all.count)
		return NULL;
	size_t chunk = place.offset / PERF_CHUNK_SIZE, offset = place.offset % PERF_CHUNK_SIZE;
	if (lookahead->chunk != chunk + 1)
		TSYM_TRY(enter_chunk(lookahead, chunk));
	if (!holds(lookahead->current, chunk))
		return NULL;

	struct tsym_perf_block *block =
		lookahead->current->blocks[chunk - lookahead->current->first];
	const struct tsym_perf_digest *digests = (const void *)block->bytes;
	size_t count = block->size / sizeof(*digests), next = lookahead->passed;
	while (next < count && digests[next].offset < offset)
		next++;
	while (next < count && digests[next].offset == offset) {
		size_t first = next, start = offset;
		do {
			__builtin_prefetch((const char *)&digests[next] + BYTES_AHEAD);
			offset += digests[next++].size;
		} while (next < count && digests[next].offset == offset &&
			 digests[next].sample.time >= digests[next - 1].sample.time);

		struct tsym_perf_run run = { .block = block,
					     .start = first * sizeof(*digests),
					     .end = next * sizeof(*digests),
					     .place = { place.file, place.offset + *size_ret } };
		run.record = lookahead->file.data + run.place.offset;
		TSYM_TRY(tsym_perf_queue_add_digests(lookahead->queue, run));
		*size_ret += offset - start;
	}
	lookahead->passed = next;
	return NULL;
}
