// A goroutine's stack can be read only after the sample. A chain there counts if it was the same in
// readings before and after the sample, and for longer the more often it has been seen to change.
#include "record/memory.h"

#include "base/process_memory.h"
#include "base/stamp.h"

#define WINDOW_WORDS 2048
#define MOST_CHAINED 1024
#define MOST_PLACES 65536
#define LONGEST_GAP (250 * TSYM_MILLISECOND)
#define READINGS_AFTER_CHANGE 4

struct tsym_watched_chain {
	struct tsym_frames frames;
	uint64_t steady_since, read_at;
	uint32_t readings, needed; // that have agreed in a row
};

static bool read_exactly(void *context, int32_t tid, uint64_t address, void *bytes, size_t size)
{
	return tsym_read_memory(tid, address, bytes, size) == size;
}

static struct tsym_error *follow_records(int32_t pid, uint64_t fp, struct tsym_frames *frames)
{
	uint64_t words[WINDOW_WORDS], start = 0;
	size_t count = 0;
	while (fp % sizeof(*words) == 0 && frames->count < MOST_CHAINED) {
		if (!start || (fp - start) / sizeof(*words) + 2 > count) {
			start = fp;
			count = tsym_read_memory(pid, start, words, sizeof(words)) / sizeof(*words);
		}
		if (count < 2)
			break;
		const uint64_t *record = &words[(fp - start) / sizeof(*words)];
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(frames, (struct tsym_frame){ record[1] }));
		if (record[0] <= fp)
			break;
		fp = record[0];
	}
	return NULL;
}

static bool are_equal(const struct tsym_frames *a, const struct tsym_frames *b)
{
	size_t same = 0;
	while (same < TSYM_MIN(a->count, b->count) && a->items[same].value == b->items[same].value)
		same++;
	return same == a->count && same == b->count;
}

static struct tsym_error *read_again(struct tsym_watched_chain *chain, int32_t pid, uint64_t fp)
{
	uint64_t now = (uint64_t)tsym_now(CLOCK_MONOTONIC);
	struct tsym_frames before = chain->frames;
	chain->frames = (struct tsym_frames){ 0 };
	struct tsym_error *err = follow_records(pid, fp, &chain->frames);
	bool has_changed = !are_equal(&before, &chain->frames);
	TSYM_VECTOR_DEINIT(&before);
	if (has_changed && chain->read_at)
		chain->needed = TSYM_MIN(chain->needed, UINT16_MAX) * 2 + READINGS_AFTER_CHANGE;
	if (has_changed || now - chain->read_at > LONGEST_GAP) {
		chain->steady_since = now;
		chain->readings = 0;
	}
	chain->readings++;
	chain->read_at = now;
	return err;
}

static struct tsym_error *read_chain(void *context, const struct tsym_record *sample, uint64_t fp,
				     struct tsym_frames *frames)
{
	struct tsym_process_memory *memory = context;
	const uint64_t place[] = { (uint32_t)sample->pid, fp };
	uint32_t id = tsym_intern_find(&memory->places, TSYM_BYTES_OF(place));
	if (id == TSYM_NO_ID && memory->chains.count >= MOST_PLACES)
		return NULL;
	if (id == TSYM_NO_ID)
		TSYM_TRY_ALLOC(tsym_intern_add(&memory->places, TSYM_BYTES_OF(place), &id) &&
			       TSYM_VECTOR_RESIZE(&memory->chains, id + 1));
	struct tsym_watched_chain *chain = &memory->chains.items[id];
	if (chain->read_at < sample->time)
		TSYM_TRY(read_again(chain, sample->pid, fp));
	if (chain->steady_since > sample->time || chain->readings < chain->needed)
		return NULL;
	TSYM_FOR_EACH (frame, &chain->frames)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(frames, *frame));
	return NULL;
}

void tsym_process_memory_init(struct tsym_process_memory *memory)
{
	*memory = (struct tsym_process_memory){ { read_exactly, read_chain, memory } };
}

void tsym_process_memory_deinit(struct tsym_process_memory *memory)
{
	TSYM_FOR_EACH (chain, &memory->chains)
		TSYM_VECTOR_DEINIT(&chain->frames);
	TSYM_VECTOR_DEINIT(&memory->chains);
	tsym_intern_deinit(&memory->places);
}
