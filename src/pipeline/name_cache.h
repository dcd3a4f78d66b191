// Demangles and escapes each string once, however often it is shown. Strings are known by their
// addresses, so each must stay where it is, unchanged, as long as the cache lives.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/pool.h"
#include "base/vector.h"
#include "symbols/demangle/demangle.h"

typedef void tsym_escaper(struct tsym_buffer *out, struct tsym_span text);

// What precedes the text of a shown name.
struct tsym_shown_header {
	const char *raw;
	size_t size;
};

struct tsym_name_cache {
	enum tsym_name_style style; // TSYM_NAME_RAW for paths
	tsym_escaper *escape;

	struct tsym_map ids;		 // by the address of the raw string
	TSYM_VECTOR(const char *) names; // by ID: shown, and from `filled` on still raw
	size_t filled;
	struct tsym_arena arena;
};

static inline void tsym_name_cache_init(struct tsym_name_cache *cache, enum tsym_name_style style,
					tsym_escaper *escape)
{
	*cache = (struct tsym_name_cache){ style, escape };
}

// Leaves it empty, and ready for more.
void tsym_name_cache_deinit(struct tsym_name_cache *cache);

// Returns the string's ID, or TSYM_NO_ID when out of memory.
static inline uint32_t tsym_name_cache_add(struct tsym_name_cache *cache, const char *raw)
{
	uint32_t id = tsym_map_get(&cache->ids, (uintptr_t)raw);
	if (TSYM_LIKELY(id != TSYM_NO_ID))
		return id;
	id = (uint32_t)cache->names.count;
	bool added = TSYM_VECTOR_PUSH(&cache->names, raw) &&
		     tsym_map_put(&cache->ids, (uintptr_t)raw, id);
	return added ? id : TSYM_NO_ID;
}

// Works out, in parallel, those that were added since the last call.
TSYM_CHECK struct tsym_error *tsym_name_cache_fill(struct tsym_name_cache *cache,
						   struct tsym_pool *pool);

static inline const char *tsym_name_cache_get(const struct tsym_name_cache *cache, uint32_t id)
{
	return cache->names.items[id];
}

// NULL unless the string has been added and worked out.
static inline const char *tsym_name_cache_find(const struct tsym_name_cache *cache, const char *raw)
{
	uint32_t id = tsym_map_get(&cache->ids, (uintptr_t)raw);
	return id < cache->filled ? tsym_name_cache_get(cache, id) : NULL;
}

// These three take a result of tsym_name_cache_get(), or NULL.

static inline struct tsym_span tsym_shown_span(const char *shown)
{
	const struct tsym_shown_header *after = (const void *)shown;
	return (struct tsym_span){ shown, shown ? after[-1].size : 0 };
}

static inline const char *tsym_shown_raw(const char *shown)
{
	const struct tsym_shown_header *after = (const void *)shown;
	return shown ? after[-1].raw : NULL;
}

static inline void tsym_put_shown(struct tsym_buffer *out, const char *shown, const char *otherwise)
{
	tsym_put_span(out, shown ? tsym_shown_span(shown) : tsym_span_of(otherwise));
}
