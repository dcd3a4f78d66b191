// Gives each distinct run of bytes an ID: 0, 1, 2 and so on, in order of first sight. Keys may be
// strings, arrays or structs without padding. A zeroed table is empty.
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct tsym_intern {
	struct tsym_arena arena;
	TSYM_VECTOR(struct tsym_span) keys; // by ID
	struct tsym_intern_slot *slots;
	size_t used, capacity; // of the slots
};

// The bytes of an object or an array, as a key.
#define TSYM_BYTES_OF(object) ((struct tsym_span){ (const char *)&(object), sizeof(object) })
#define TSYM_BYTES_OF_ARRAY(items, count)                                                          \
	((struct tsym_span){ (const char *)(items), (count) * sizeof(*(items)) })

// Returns false when out of memory. The key was new if `*ret` equals the count before the call.
TSYM_CHECK bool tsym_intern_add(struct tsym_intern *table, struct tsym_span key, uint32_t *ret);
// The same for up to TSYM_INTERN_BATCH keys. In a large table it is several times faster, since
// their waits for memory overlap.
#define TSYM_INTERN_BATCH 64
TSYM_CHECK bool tsym_intern_add_batch(struct tsym_intern *table, const struct tsym_span *keys,
				      size_t count, uint32_t *ret);
// Replaces `*text`, unless it is NULL, with the table's copy. Returns false when out of memory.
TSYM_CHECK bool tsym_intern_keep_text(struct tsym_intern *table, const char **text);
// Returns TSYM_NO_ID if the key was never added.
uint32_t tsym_intern_find(const struct tsym_intern *table, struct tsym_span key);
// Frees the table that finds equal keys. The keys stay, and one that is added again gets a new ID.
void tsym_intern_drop_index(struct tsym_intern *table);
void tsym_intern_deinit(struct tsym_intern *table);

// The stored copy never moves, is aligned to 8 bytes, and is followed by a NUL.
static inline struct tsym_span tsym_intern_get(const struct tsym_intern *table, uint32_t id)
{
	return table->keys.items[id];
}

static inline uint32_t tsym_intern_count(const struct tsym_intern *table)
{
	return (uint32_t)table->keys.count;
}
