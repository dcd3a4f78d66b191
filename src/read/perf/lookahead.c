#include "read/perf/lookahead.h"

#include "base/ahead.h"

#define MOST_DIGESTS (PERF_BLOCK_SIZE / sizeof(struct tsym_perf_digest))
#define MOST_MEMORY (48 * PERF_BLOCK_SIZE) // without rounds, every digest would wait
#define CHUNKS_PER_THREAD 2
#define BYTES_AHEAD 1024

_Static_assert(TSYM_MOST_AHEAD_THREADS *CHUNKS_PER_THREAD <= TSYM_MOST_AHEAD, "all must fit");

struct chunk {
	size_t number; // in the file
	struct tsym_perf_block *digests;
};

struct tsym_perf_lookahead {
	struct tsym_perf_queue *queue;
	struct tsym_span file;
	bool big_endian;
	struct tsym_perf_events events; // a copy, since the walk may add to the recording's

	struct tsym_ahead *ahead;
	struct chunk ring[TSYM_MOST_AHEAD]; // by item
	size_t added, taken;		    // items
	size_t next_number;		    // of the chunk to add

	size_t entered;			 // the number of the chunk that the walk is in, plus one
	struct tsym_perf_block *digests; // of that chunk, or NULL
	size_t passed;			 // those that lie behind the walk
};

static void drop_digests(struct tsym_perf_lookahead *lookahead, struct tsym_perf_block **digests)
{
	if (*digests)
		tsym_perf_blocks_drop(&lookahead->queue->blocks, TSYM_MOVE(*digests));
}

void tsym_perf_lookahead_destroy(struct tsym_perf_lookahead *lookahead)
{
	if (!lookahead)
		return;
	tsym_ahead_destroy(lookahead->ahead);
	drop_digests(lookahead, &lookahead->digests);
	for (size_t i = 0; i < TSYM_MOST_AHEAD; i++)
		drop_digests(lookahead, &lookahead->ring[i].digests);
	lookahead->queue->blocks.in_use = (struct tsym_span){ 0 };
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

static void digest_chunk(void *context, size_t item, size_t thread)
{
	const struct tsym_perf_lookahead *lookahead = context;
	struct chunk chunk = lookahead->ring[item % TSYM_MOST_AHEAD];
	struct tsym_span bytes = tsym_span_skip(lookahead->file, chunk.number * PERF_CHUNK_SIZE);
	struct tsym_perf_digest *digests = (void *)chunk.digests->bytes;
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
	chunk.digests->size = count * sizeof(*digests);
}

struct tsym_error *tsym_perf_lookahead_create(struct tsym_perf_queue *queue,
					      const struct tsym_perf_block *file, uint64_t end,
					      struct tsym_perf_lookahead **ret)
{
	TSYM_AUTO(tsym_perf_lookahead) lookahead = malloc(sizeof(*lookahead));
	TSYM_TRY_ALLOC(lookahead);
	*lookahead = (struct tsym_perf_lookahead){
		.queue = queue,
		.file = { file->bytes, TSYM_MIN(file->size, end) },
		.big_endian = queue->recording->big_endian,
		.ahead =
			tsym_ahead_create(queue->recording->reading->pool, digest_chunk, lookahead),
	};
	TSYM_TRY_ALLOC(lookahead->ahead &&
		       copy_events(&lookahead->events, &queue->recording->events));
	*ret = TSYM_MOVE(lookahead);
	return NULL;
}

static struct tsym_error *add_chunks(struct tsym_perf_lookahead *lookahead)
{
	struct tsym_perf_blocks *blocks = &lookahead->queue->blocks;
	size_t threads = tsym_ahead_threads(lookahead->ahead);
	while (lookahead->added - lookahead->taken < threads * CHUNKS_PER_THREAD &&
	       lookahead->next_number * PERF_CHUNK_SIZE < lookahead->file.size &&
	       (blocks->spare || blocks->memory < MOST_MEMORY)) {
		struct chunk *chunk = &lookahead->ring[lookahead->added % TSYM_MOST_AHEAD];
		*chunk = (struct chunk){ lookahead->next_number++, tsym_perf_blocks_take(blocks) };
		TSYM_TRY_ALLOC(chunk->digests);
		lookahead->added++;
		tsym_ahead_add(lookahead->ahead);
	}
	return NULL;
}

// The walk may have stepped over some chunks.
static struct tsym_error *enter_chunk(struct tsym_perf_lookahead *lookahead, size_t number)
{
	lookahead->entered = number + 1;
	lookahead->passed = 0;
	lookahead->queue->blocks.in_use = tsym_span_skip(lookahead->file, number * PERF_CHUNK_SIZE);
	lookahead->next_number = TSYM_MAX(lookahead->next_number, number);
	for (;;) {
		drop_digests(lookahead, &lookahead->digests);
		TSYM_TRY(add_chunks(lookahead));
		if (lookahead->taken == lookahead->added)
			return NULL;
		struct chunk *chunk = &lookahead->ring[lookahead->taken % TSYM_MOST_AHEAD];
		tsym_ahead_await(lookahead->ahead, lookahead->taken++);
		lookahead->digests = TSYM_MOVE(chunk->digests);
		if (chunk->number == number)
			return NULL;
	}
}

struct tsym_error *tsym_perf_lookahead_take(struct tsym_perf_lookahead *lookahead,
					    struct tsym_perf_place place, size_t *size_ret)
{
	*size_ret = 0;
	if (lookahead->queue->recording->events.all.count != lookahead->events.all.count)
		return NULL;
	size_t chunk = place.offset / PERF_CHUNK_SIZE, offset = place.offset % PERF_CHUNK_SIZE;
	if (lookahead->entered != chunk + 1)
		TSYM_TRY(enter_chunk(lookahead, chunk));
	struct tsym_perf_block *block = lookahead->digests;
	if (!block)
		return NULL;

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
