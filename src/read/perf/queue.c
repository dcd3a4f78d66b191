#include "read/perf/queue.h"

#define BYTES_AHEAD 512
#define DIGESTS_AHEAD 8

void tsym_perf_queue_deinit(struct tsym_perf_queue *queue)
{
	tsym_perf_delay_destroy(queue->delay);
	if (queue->growing.block)
		tsym_perf_blocks_drop(&queue->blocks, queue->growing.block);
	TSYM_FOR_EACH (run, &queue->heap)
		tsym_perf_blocks_drop(&queue->blocks, run->block);
	TSYM_VECTOR_DEINIT(&queue->heap);
	tsym_perf_blocks_deinit(&queue->blocks);
}

static bool precedes(const struct tsym_perf_run *a, const struct tsym_perf_run *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void sift_down_first(struct tsym_perf_run *heap, size_t count)
{
	for (size_t parent = 0, child = 1; child < count; parent = child, child = 2 * child + 1) {
		if (child + 1 < count && precedes(&heap[child + 1], &heap[child]))
			child++;
		if (!precedes(&heap[child], &heap[parent]))
			return;
		TSYM_SWAP(heap[child], heap[parent]);
	}
}

static struct tsym_error *close_run(struct tsym_perf_queue *queue)
{
	if (!queue->growing.block)
		return NULL;
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&queue->heap, queue->growing));
	queue->growing.block = NULL;

	struct tsym_perf_run *heap = queue->heap.items;
	for (size_t i = queue->heap.count - 1; i && precedes(&heap[i], &heap[(i - 1) / 2]);
	     i = (i - 1) / 2)
		TSYM_SWAP(heap[i], heap[(i - 1) / 2]);
	return NULL;
}

static bool continues_run(const struct tsym_perf_run *run, const struct tsym_perf_block *block,
			  struct tsym_perf_place place)
{
	return run->block == block && run->place.file == place.file &&
	       run->place.offset + (run->end - run->start) == place.offset;
}

struct tsym_error *tsym_perf_queue_add(struct tsym_perf_queue *queue, struct tsym_span record,
				       struct tsym_perf_block *home, uint64_t time,
				       struct tsym_perf_place place)
{
	if (!home) {
		TSYM_TRY(tsym_perf_blocks_copy(&queue->blocks, record));
		home = queue->blocks.open;
		record.data = home->bytes + home->size - record.size;
	}
	if (TSYM_UNLIKELY(time < queue->growing_time ||
			  !continues_run(&queue->growing, home, place))) {
		TSYM_TRY(close_run(queue));
		size_t start = (size_t)(record.data - home->bytes);
		queue->growing = (struct tsym_perf_run){ time,	queue->run_count++,
							 home,	start,
							 start, place };
		home->users++;
	}
	queue->growing.end += record.size;
	queue->growing_time = time;
	queue->newest = TSYM_MAX(queue->newest, time);
	return NULL;
}

static const struct tsym_perf_digest *digest_at(const struct tsym_perf_run *run, size_t offset)
{
	return (const void *)(run->block->bytes + offset);
}

struct tsym_error *tsym_perf_queue_add_digests(struct tsym_perf_queue *queue,
					       struct tsym_perf_run run)
{
	TSYM_TRY(close_run(queue));
	run.time = digest_at(&run, run.start)->sample.time;
	run.sequence = queue->run_count++;
	run.block->users++;
	queue->growing = run;
	queue->newest = TSYM_MAX(queue->newest, digest_at(&run, run.end)[-1].sample.time);
	return close_run(queue);
}

static struct tsym_perf_raw first_record(const struct tsym_perf_queue *queue,
					 const struct tsym_perf_run *run)
{
	return tsym_perf_raw_at(run->block->bytes + run->start, queue->recording->big_endian,
				run->place);
}

// Steps over the first record of a run, which takes `size` bytes of its file.
static void pass_first(struct tsym_perf_queue *queue, struct tsym_perf_run *run, size_t size)
{
	if (TSYM_UNLIKELY(run->time < queue->delivered_time))
		tsym_perf_tally_add(&queue->recording->stragglers, run->place);
	else
		queue->delivered_time = run->time;
	run->place.offset += size;
	tsym_perf_blocks_touch(&queue->blocks, size);
}

static struct tsym_error *deliver_first(struct tsym_perf_queue *queue, struct tsym_perf_run *run)
{
	struct tsym_perf_raw raw = first_record(queue, run);
	size_t size = PERF_HEADER_SIZE + raw.body.size;
	__builtin_prefetch(raw.body.data + size + BYTES_AHEAD); // a round outgrows the cache
	pass_first(queue, run, size);
	run->start += size;
	if (!queue->delay && tsym_perf_is_worth_delaying(queue->recording, &raw))
		TSYM_TRY(tsym_perf_delay_create(queue->recording, &queue->blocks, &queue->delay));
	TSYM_TRY(queue->delay ? tsym_perf_delay_add(queue->delay, &raw, run->block)
			      : tsym_perf_deliver(queue->recording, &raw));
	if (TSYM_LIKELY(run->start < run->end)) {
		struct tsym_perf_raw next = first_record(queue, run);
		run->time = tsym_perf_sort_time(&queue->recording->events, &next);
	}
	return NULL;
}

static struct tsym_error *deliver_first_digest(struct tsym_perf_queue *queue,
					       struct tsym_perf_run *run)
{
	const struct tsym_perf_digest *digest = digest_at(run, run->start);
	const char *record = run->record;
	struct tsym_perf_place place = run->place;
	__builtin_prefetch((const char *)digest + 2 * BYTES_AHEAD);
	if (run->end - run->start > DIGESTS_AHEAD * sizeof(*digest))
		tsym_chain_sums_prefetch(queue->recording->reading->sums,
					 digest[DIGESTS_AHEAD].sample.print);
	pass_first(queue, run, digest->size);
	run->record += digest->size;
	run->start += sizeof(*digest);
	if (TSYM_LIKELY(run->start < run->end))
		run->time = digest[1].sample.time;
	if (TSYM_UNLIKELY(queue->delay))
		TSYM_TRY(tsym_perf_delay_flush(queue->delay));
	return tsym_perf_deliver_digest(queue->recording, digest, record, place);
}

static struct tsym_error *deliver_until(struct tsym_perf_queue *queue, uint64_t last_time)
{
	TSYM_TRY(close_run(queue));
	struct tsym_perf_run *run = queue->heap.items;
	while (queue->heap.count && run->time <= last_time) {
		TSYM_TRY(run->record ? deliver_first_digest(queue, run)
				     : deliver_first(queue, run));
		if (TSYM_UNLIKELY(run->start == run->end)) {
			tsym_perf_blocks_drop(&queue->blocks, run->block);
			*run = queue->heap.items[--queue->heap.count];
		}
		sift_down_first(queue->heap.items, queue->heap.count);
	}
	return NULL;
}

// A round can hold records older than the newest of the round before, but not of the one before
// that: by then every buffer has been emptied once more.
struct tsym_error *tsym_perf_queue_end_round(struct tsym_perf_queue *queue)
{
	uint64_t safe = queue->newest_of_last_round;
	queue->newest_of_last_round = queue->newest;
	return deliver_until(queue, safe);
}

struct tsym_error *tsym_perf_queue_flush(struct tsym_perf_queue *queue)
{
	TSYM_TRY(deliver_until(queue, UINT64_MAX));
	return tsym_perf_delay_flush(queue->delay);
}
