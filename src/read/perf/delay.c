#include "read/perf/delay.h"

#include "base/ahead.h"
#include "model/forecast.h"

// The longer the delay, the more often a process has mapped something meanwhile.
#define RECORDS_PER_SLICE 32
#define SLICES_PER_THREAD 3
#define SLICES_IN_QUEUE 3 // about as many records wait for the end of their round
#define USUAL_SAMPLE_SIZE ((size_t)9 << 10)
#define FIRST_BYTES 1024

_Static_assert(TSYM_MOST_AHEAD_THREADS *SLICES_PER_THREAD < TSYM_MOST_AHEAD, "all must fit");

struct held_record {
	struct tsym_perf_raw raw;
	struct tsym_perf_block *block;
	struct tsym_image image;       // a copy; of version 0 unless it has a stack copy
	struct tsym_forecast forecast; // likewise
};

struct slice {
	size_t count;
	struct held_record records[RECORDS_PER_SLICE];
	struct tsym_frames frames; // of each forecast in turn
};

struct tsym_perf_delay {
	struct tsym_perf_recording *recording;
	struct tsym_perf_blocks *blocks;
	struct tsym_ahead *ahead;
	size_t added, delivered; // slices; the one after those added is being filled
	size_t slice_count;
	struct slice slices[]; // a ring
};

static struct slice *slice_at(struct tsym_perf_delay *delay, size_t item)
{
	return &delay->slices[item % delay->slice_count];
}

static const struct tsym_perf_event *event_with_stack(const struct tsym_perf_recording *recording,
						      const struct tsym_perf_raw *raw)
{
	const struct tsym_perf_event *event =
		raw->type == PERF_SAMPLE ? tsym_perf_sampled_event(&recording->events, raw) : NULL;
	const uint64_t needed = PERF_FIELD_STACK_USER | PERF_FIELD_TID;
	return event && (event->sample_type & needed) == needed ? event : NULL;
}

bool tsym_perf_is_worth_delaying(const struct tsym_perf_recording *recording,
				 const struct tsym_perf_raw *raw)
{
	return recording->reading->forecaster && event_with_stack(recording, raw);
}

// The size of the stack copy comes after it.
__attribute__((always_inline)) static inline void prefetch_sample(const struct tsym_cursor *body)
{
	for (size_t at = 0; at < TSYM_MIN(body->size, FIRST_BYTES); at += TSYM_CACHE_LINE)
		__builtin_prefetch(body->data + at);
	__builtin_prefetch(body->data + body->size - TSYM_MIN(body->size, 2 * PERF_WORD));
}

static void forecast_slice(void *context, size_t item, size_t thread)
{
	struct tsym_perf_delay *delay = context;
	const struct tsym_forecaster *forecaster = delay->recording->reading->forecaster;
	struct slice *slice = slice_at(delay, item);
	struct tsym_frames frames = slice->frames; // threads share no cache line
	frames.count = 0;
	for (struct held_record *held = slice->records; held < slice->records + slice->count;
	     held++) {
		if (held + 1 < slice->records + slice->count)
			prefetch_sample(&held[1].raw.body);
		struct tsym_user_state user;
		size_t first = frames.count;
		if (held->image.version &&
		    tsym_perf_user_state(delay->recording, held->raw, &user) &&
		    forecaster->unwind(forecaster->context, thread, &held->image, &user, &frames,
				       &held->forecast.truncation))
			held->forecast.count = frames.count - first;
		frames.count = first + held->forecast.count;
	}
	slice->frames = frames;
}

struct tsym_error *tsym_perf_delay_create(struct tsym_perf_recording *recording,
					  struct tsym_perf_blocks *blocks,
					  struct tsym_perf_delay **ret)
{
	struct tsym_pool *pool = recording->reading->pool;
	size_t count = TSYM_MIN(pool->jobs, TSYM_MOST_AHEAD_THREADS) * SLICES_PER_THREAD;
	TSYM_AUTO_FREE struct tsym_perf_delay *delay =
		calloc(1, sizeof(*delay) + count * sizeof(*delay->slices));
	TSYM_TRY_ALLOC(delay);
	*delay = (struct tsym_perf_delay){ recording, blocks,
					   tsym_ahead_create(pool, forecast_slice, delay),
					   .slice_count = count };
	TSYM_TRY_ALLOC(delay->ahead);
	*ret = TSYM_MOVE(delay);
	return NULL;
}

static void empty_slice(struct tsym_perf_delay *delay, struct slice *slice)
{
	for (; slice->count; slice->count--) {
		struct held_record *held = &slice->records[slice->count - 1];
		tsym_address_space_deinit(&held->image.space);
		tsym_perf_blocks_drop(delay->blocks, held->block);
	}
}

void tsym_perf_delay_destroy(struct tsym_perf_delay *delay)
{
	if (!delay)
		return;
	tsym_ahead_destroy(delay->ahead);
	for (size_t i = 0; i < delay->slice_count; i++) {
		empty_slice(delay, &delay->slices[i]);
		TSYM_VECTOR_DEINIT(&delay->slices[i].frames);
	}
	free(delay);
}

static struct tsym_error *deliver(struct tsym_perf_delay *delay, struct slice *slice)
{
	size_t first = 0;
	for (struct held_record *held = slice->records; held < slice->records + slice->count;
	     held++) {
		if (held->forecast.count) {
			held->forecast.code_version = held->image.code_version;
			held->forecast.frames = slice->frames.items + first;
			first += held->forecast.count;
			delay->recording->forecast = &held->forecast;
		}
		struct tsym_error *err = tsym_perf_deliver(delay->recording, &held->raw);
		delay->recording->forecast = NULL;
		TSYM_TRY(err);
	}
	empty_slice(delay, slice);
	return NULL;
}

static struct tsym_error *deliver_oldest(struct tsym_perf_delay *delay)
{
	struct slice *slice = slice_at(delay, delay->delivered);
	tsym_ahead_await(delay->ahead, delay->delivered++);
	const struct tsym_cursor *oldest = &slice->records[0].raw.body;
	delay->blocks->in_use =
		(struct tsym_span){ (const char *)oldest->data,
				    USUAL_SAMPLE_SIZE * RECORDS_PER_SLICE *
					    (delay->slice_count + SLICES_IN_QUEUE) };
	return deliver(delay, slice);
}

struct tsym_error *tsym_perf_delay_add(struct tsym_perf_delay *delay,
				       const struct tsym_perf_raw *raw,
				       struct tsym_perf_block *block)
{
	struct slice *slice = slice_at(delay, delay->added);
	struct held_record *held = &slice->records[slice->count++];
	*held = (struct held_record){ *raw, block };
	block->users++;
	const struct tsym_perf_event *event = event_with_stack(delay->recording, raw);
	if (event) {
		struct tsym_cursor ids = raw->body;
		tsym_cursor_seek(&ids, event->offsets.tid);
		const struct tsym_machine *machine = delay->recording->reading->forecaster->machine;
		tsym_image_copy(&held->image,
				tsym_machine_process(machine, (int32_t)tsym_cursor_u32(&ids)));
	}
	if (slice->count < RECORDS_PER_SLICE)
		return NULL;
	delay->added++;
	tsym_ahead_add(delay->ahead);
	return delay->added - delay->delivered == delay->slice_count ? deliver_oldest(delay) : NULL;
}

// The last few records are not worth waking a thread for.
struct tsym_error *tsym_perf_delay_flush(struct tsym_perf_delay *delay)
{
	while (delay && delay->delivered < delay->added)
		TSYM_TRY(deliver_oldest(delay));
	return delay ? deliver(delay, slice_at(delay, delay->added)) : NULL;
}
