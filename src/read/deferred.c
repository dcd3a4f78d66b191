#include "read/deferred.h"

#define MOST_WAITING_BYTES ((size_t)32 << 20)

// The samples of one thread, which all have the same cookie.
struct tsym_perf_waiting {
	uint64_t cookie;
	TSYM_VECTOR(struct tsym_record) records;
	TSYM_VECTOR(struct tsym_frame) frames; // of each record in turn
	struct tsym_arena tags;
};

static void waiting_deinit(struct tsym_perf_waiting *waiting)
{
	TSYM_VECTOR_DEINIT(&waiting->records);
	TSYM_VECTOR_DEINIT(&waiting->frames);
	tsym_arena_deinit(&waiting->tags);
}

void tsym_perf_deferred_deinit(struct tsym_perf_deferred *deferred)
{
	TSYM_FOR_EACH (waiting, &deferred->threads)
		waiting_deinit(waiting);
	TSYM_VECTOR_DEINIT(&deferred->threads);
	tsym_map_deinit(&deferred->by_thread);
	deferred->bytes = 0;
}

static size_t size_of_sample(const struct tsym_record *record)
{
	return sizeof(*record) + record->sample.frame_count * sizeof(struct tsym_frame);
}

static void append_frames(struct tsym_frame *to, size_t *count, const struct tsym_frame *from,
			  size_t more)
{
	for (size_t i = 0; i < more; i++)
		to[(*count)++] = from[i];
}

static struct tsym_error *release(struct tsym_perf_deferred *deferred,
				  struct tsym_perf_waiting *waiting,
				  const struct tsym_perf_user_part *part,
				  const struct tsym_sink *sink)
{
	// Each stack is joined in the spare room after the saved frames.
	size_t saved = waiting->frames.count;
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&waiting->frames, saved + part->count + 1));
	const struct tsym_frame *own = waiting->frames.items;
	struct tsym_frame *joined = waiting->frames.items + saved;

	TSYM_FOR_EACH (record, &waiting->records) {
		struct tsym_sample *sample = &record->sample;
		deferred->bytes -= size_of_sample(record);
		size_t count = 0;
		append_frames(joined, &count, own, sample->frame_count);
		append_frames(joined, &count, part->frames, part->count);
		own += sample->frame_count;
		sample->frames = joined;
		sample->frame_count = count;
		if (!sample->truncation)
			sample->truncation = part->truncation;
		TSYM_TRY(tsym_emit(sink, record));
	}
	waiting->records.count = waiting->frames.count = 0;
	tsym_arena_deinit(&waiting->tags);
	return NULL;
}

static const struct tsym_perf_user_part lost_part = {
	.truncation = TSYM_TRUNCATION_USER_PART_LOST,
};

struct tsym_error *tsym_perf_deferred_give_up(struct tsym_perf_deferred *deferred,
					      const struct tsym_sink *sink)
{
	TSYM_FOR_EACH (waiting, &deferred->threads)
		TSYM_TRY(release(deferred, waiting, &lost_part, sink));
	tsym_perf_deferred_deinit(deferred);
	return NULL;
}

static struct tsym_perf_waiting *find_thread(const struct tsym_perf_deferred *deferred, int32_t tid)
{
	uint32_t index = tsym_map_get(&deferred->by_thread, (uint32_t)tid);
	return index < deferred->threads.count ? &deferred->threads.items[index] : NULL;
}

// NULL means out of memory.
static struct tsym_perf_waiting *add_thread(struct tsym_perf_deferred *deferred, int32_t tid)
{
	uint32_t index = (uint32_t)deferred->threads.count;
	if (!TSYM_VECTOR_RESIZE(&deferred->threads, index + 1) ||
	    !tsym_map_put(&deferred->by_thread, (uint32_t)tid, index))
		return NULL;
	return &deferred->threads.items[index];
}

struct tsym_error *tsym_perf_deferred_hold(struct tsym_perf_deferred *deferred,
					   const struct tsym_record *record, int32_t tid,
					   uint64_t cookie, const struct tsym_sink *sink)
{
	if (deferred->bytes > MOST_WAITING_BYTES)
		TSYM_TRY(tsym_perf_deferred_give_up(deferred, sink));

	struct tsym_perf_waiting *waiting = find_thread(deferred, tid);
	waiting = waiting ?: add_thread(deferred, tid);
	TSYM_TRY_ALLOC(waiting);
	if (waiting->cookie != cookie)
		TSYM_TRY(release(deferred, waiting, &lost_part, sink));
	waiting->cookie = cookie;

	struct tsym_record copy = *record;
	copy.text = (struct tsym_span){ 0 };
	copy.sample.user = NULL;
	if (copy.sample.tags)
		TSYM_TRY_ALLOC(copy.sample.tags = tsym_tags_copy(copy.sample.tags, &waiting->tags));
	TSYM_TRY_ALLOC(TSYM_VECTOR_RESERVE(&waiting->frames, copy.sample.frame_count));
	TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&waiting->records, copy));
	append_frames(waiting->frames.items, &waiting->frames.count, copy.sample.frames,
		      copy.sample.frame_count);
	deferred->bytes += size_of_sample(record);
	return NULL;
}

struct tsym_error *tsym_perf_deferred_complete(struct tsym_perf_deferred *deferred,
					       const struct tsym_perf_user_part *part,
					       const struct tsym_sink *sink)
{
	struct tsym_perf_waiting *waiting = find_thread(deferred, part->tid);
	if (!waiting || waiting->cookie != part->cookie)
		return NULL;
	return release(deferred, waiting, part, sink);
}
