// Threads replace the strings that the caches have, and list the others. One thread adds those, and
// threads then replace them too.
#include "pipeline/shown_frames.h"

#define FRAMES_PER_SLICE ((size_t)8192)
#define RECENT_BITS 8

// What one slice has of one kind of string.
struct strings {
	struct tsym_name_cache *cache;
	TSYM_VECTOR(const char **) unknown; // where they stand
	TSYM_VECTOR(const char *) to_add;   // those, with few repeats
};

struct slice {
	struct strings functions, paths;
};

struct showing {
	struct tsym_named_frame *frames;
	TSYM_VECTOR(struct slice) slices;
};

static void strings_deinit(struct strings *strings)
{
	TSYM_VECTOR_DEINIT(&strings->unknown);
	TSYM_VECTOR_DEINIT(&strings->to_add);
}

static void showing_deinit(struct showing *showing)
{
	TSYM_FOR_EACH (slice, &showing->slices) {
		strings_deinit(&slice->functions);
		strings_deinit(&slice->paths);
	}
	TSYM_VECTOR_DEINIT(&showing->slices);
}

// Neighbouring addresses share most of their strings. `shown` is NULL if the cache lacks it.
struct recent {
	const char *raw, *shown;
};

static inline bool show_if_known(struct strings *strings, struct recent *recents, const char **text)
{
	if (!*text)
		return true;
	struct recent *recent = &recents[tsym_hash_u64((uintptr_t)*text) >> (64 - RECENT_BITS)];
	if (recent->raw != *text) {
		*recent = (struct recent){ *text, tsym_name_cache_find(strings->cache, *text) };
		if (!recent->shown && !TSYM_VECTOR_PUSH(&strings->to_add, *text))
			return false;
	}
	*text = recent->shown ?: *text;
	return recent->shown || TSYM_VECTOR_PUSH(&strings->unknown, text);
}

static struct tsym_error *show_known(void *context, size_t start, size_t end)
{
	const struct showing *showing = context;
	struct slice slice =
		showing->slices.items[start / FRAMES_PER_SLICE]; // shares no cache line
	struct recent functions[1 << RECENT_BITS] = { 0 }, paths[1 << RECENT_BITS] = { 0 };
	bool has_room = true;
	for (size_t i = start; has_room && i < end; i++)
		has_room =
			show_if_known(&slice.functions, functions, &showing->frames[i].function) &&
			show_if_known(&slice.paths, paths, &showing->frames[i].file);
	showing->slices.items[start / FRAMES_PER_SLICE] = slice;
	return has_room ? NULL : tsym_error_no_memory();
}

static struct tsym_error *add_unknown(const struct strings *strings)
{
	TSYM_FOR_EACH (raw, &strings->to_add)
		TSYM_TRY_ALLOC(tsym_name_cache_add(strings->cache, *raw) != TSYM_NO_ID);
	return NULL;
}

static void show_added(const struct strings *strings)
{
	TSYM_FOR_EACH (text, &strings->unknown)
		**text = tsym_name_cache_find(strings->cache, **text);
}

static struct tsym_error *show_rest(void *context, size_t index)
{
	const struct slice *slice = &((const struct showing *)context)->slices.items[index];
	show_added(&slice->functions);
	show_added(&slice->paths);
	return NULL;
}

struct tsym_error *tsym_show_frames(struct tsym_named_frames *frames,
				    struct tsym_name_cache *functions,
				    struct tsym_name_cache *paths, struct tsym_pool *pool)
{
	TSYM_SCOPED(showing) showing = { frames->items };
	for (size_t start = 0; start < frames->count; start += FRAMES_PER_SLICE)
		TSYM_TRY_ALLOC(TSYM_VECTOR_PUSH(&showing.slices,
						(struct slice){ { functions }, { paths } }));
	TSYM_TRY(tsym_pool_for_slices(pool, frames->count, FRAMES_PER_SLICE, show_known, &showing));
	TSYM_FOR_EACH (slice, &showing.slices)
		TSYM_TRY(add_unknown(&slice->functions) ?: add_unknown(&slice->paths));
	TSYM_TRY(tsym_name_cache_fill(functions, pool) ?: tsym_name_cache_fill(paths, pool));
	return tsym_pool_for(pool, showing.slices.count, show_rest, &showing);
}
