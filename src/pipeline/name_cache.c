#include "pipeline/name_cache.h"

#include "symbols/demangle/merged_name.h"

#define NAMES_PER_CHUNK ((size_t)256)
#define MOST_CHUNKS ((size_t)64)

struct filling {
	struct tsym_name_cache *cache;
	struct tsym_buffer chunks[MOST_CHUNKS]; // the shown names, each ending in NUL
};

static void filling_deinit(struct filling *filling)
{
	for (size_t i = 0; i < MOST_CHUNKS; i++)
		tsym_buffer_deinit(&filling->chunks[i]);
}

void tsym_name_cache_deinit(struct tsym_name_cache *cache)
{
	tsym_map_deinit(&cache->ids);
	TSYM_VECTOR_DEINIT(&cache->names);
	tsym_arena_deinit(&cache->arena);
	tsym_name_cache_init(cache, cache->style, cache->escape);
}

static struct tsym_error *fill_chunk(void *context, size_t index)
{
	struct filling *filling = context;
	const struct tsym_name_cache *cache = filling->cache;
	TSYM_SCOPED(tsym_buffer) demangled = { 0 };
	struct tsym_buffer chunk = filling->chunks[index]; // threads share no cache line
	chunk.size = 0;
	size_t first = cache->filled + index * NAMES_PER_CHUNK;
	for (size_t i = first; i < TSYM_MIN(first + NAMES_PER_CHUNK, cache->names.count); i++) {
		demangled.size = 0;
		tsym_put_frame_name(&demangled, cache->names.items[i], cache->style);
		cache->escape(&chunk, tsym_buffer_span(&demangled));
		tsym_put_char(&chunk, '\0');
	}
	filling->chunks[index] = chunk;
	return tsym_buffer_check(&demangled) ?: tsym_buffer_check(&chunk);
}

static struct tsym_error *keep_chunk(struct tsym_name_cache *cache, struct tsym_span rest)
{
	for (; rest.size; cache->filled++) {
		struct tsym_span name = tsym_span_take_until(&rest, '\0');
		struct tsym_shown_header *header =
			tsym_arena_alloc(&cache->arena, sizeof(*header) + name.size + 1);
		TSYM_TRY_ALLOC(header);
		*header =
			(struct tsym_shown_header){ cache->names.items[cache->filled], name.size };
		cache->names.items[cache->filled] = memcpy(header + 1, name.data, name.size + 1);
	}
	return NULL;
}

struct tsym_error *tsym_name_cache_fill(struct tsym_name_cache *cache, struct tsym_pool *pool)
{
	if (cache->filled == cache->names.count)
		return NULL;
	TSYM_SCOPED(filling) filling = { cache };
	while (cache->filled < cache->names.count) {
		size_t left = (cache->names.count - cache->filled - 1) / NAMES_PER_CHUNK + 1;
		size_t count = TSYM_MIN(left, MOST_CHUNKS);
		TSYM_TRY(tsym_pool_for(pool, count, fill_chunk, &filling));
		for (size_t i = 0; i < count; i++)
			TSYM_TRY(keep_chunk(cache, tsym_buffer_span(&filling.chunks[i])));
	}
	return NULL;
}
