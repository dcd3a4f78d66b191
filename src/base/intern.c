#include "base/intern.h"

#include <assert.h>

#include "base/large_table.h"

#define MOST_PREFETCHED 512 // bytes of one key
#define FIRST_CAPACITY 16
#define MOST_KEYS ((size_t)1 << 30)

struct tsym_intern_slot {
	uint32_t hash;
	uint32_t id; // TSYM_NO_ID in a free slot
};

static struct tsym_intern_slot *probe(const struct tsym_intern *table, struct tsym_span key,
				      uint32_t hash)
{
	size_t mask = table->capacity - 1;
	for (size_t i = hash & mask;; i = (i + 1) & mask) {
		struct tsym_intern_slot *slot = &table->slots[i];
		if (slot->id == TSYM_NO_ID)
			return slot;
		if (slot->hash == hash && tsym_span_equal(table->keys.items[slot->id], key))
			return slot;
	}
}

static bool grow(struct tsym_intern *table)
{
	size_t capacity = table->capacity ? table->capacity * 2 : FIRST_CAPACITY;
	struct tsym_intern_slot *slots = tsym_large_table(capacity, sizeof(*slots), 0xff);
	if (!slots)
		return false;

	for (size_t old = 0; old < table->capacity; old++) {
		if (table->slots[old].id == TSYM_NO_ID)
			continue;
		size_t i = table->slots[old].hash & (capacity - 1);
		while (slots[i].id != TSYM_NO_ID)
			i = (i + 1) & (capacity - 1);
		slots[i] = table->slots[old];
	}
	free(table->slots);
	table->slots = slots;
	table->capacity = capacity;
	return true;
}

static inline bool add_hashed(struct tsym_intern *table, struct tsym_span key, uint32_t hash,
			      uint32_t *ret)
{
	if (table->used * 2 >= table->capacity && (table->keys.count >= MOST_KEYS || !grow(table)))
		return false;

	struct tsym_intern_slot *slot = probe(table, key, hash);
	if (slot->id == TSYM_NO_ID) {
		struct tsym_span copy = { tsym_arena_copy(&table->arena, key), key.size };
		if (!copy.data || !TSYM_VECTOR_PUSH(&table->keys, copy))
			return false;
		*slot = (struct tsym_intern_slot){ hash, tsym_intern_count(table) - 1 };
		table->used++;
	}
	*ret = slot->id;
	return true;
}

bool tsym_intern_add(struct tsym_intern *table, struct tsym_span key, uint32_t *ret)
{
	return add_hashed(table, key, (uint32_t)tsym_hash_bytes(key), ret);
}

// A lookup reads a slot, then a key's span, then its bytes. Each pass fetches one of the three.
static void prefetch_batch(const struct tsym_intern *table, const uint32_t *hashes, size_t count)
{
	size_t mask = table->capacity - 1, found = 0;
	const struct tsym_span *likely[TSYM_INTERN_BATCH];
	for (size_t i = 0; i < count; i++)
		__builtin_prefetch(&table->slots[hashes[i] & mask]);
	for (size_t i = 0; i < count; i++) {
		size_t at = hashes[i] & mask;
		while (table->slots[at].id != TSYM_NO_ID && table->slots[at].hash != hashes[i])
			at = (at + 1) & mask;
		if (table->slots[at].id != TSYM_NO_ID) {
			likely[found] = &table->keys.items[table->slots[at].id];
			__builtin_prefetch(likely[found++]);
		}
	}
	for (size_t i = 0; i < found; i++) {
		for (size_t at = 0; at < TSYM_MIN(likely[i]->size, MOST_PREFETCHED);
		     at += TSYM_CACHE_LINE)
			__builtin_prefetch(likely[i]->data + at);
	}
}

bool tsym_intern_add_batch(struct tsym_intern *table, const struct tsym_span *keys, size_t count,
			   uint32_t *ret)
{
	assert(count <= TSYM_INTERN_BATCH);
	uint32_t hashes[TSYM_INTERN_BATCH];
	for (size_t i = 0; i < count; i++)
		hashes[i] = (uint32_t)tsym_hash_bytes(keys[i]);
	if (table->capacity)
		prefetch_batch(table, hashes, count);
	for (size_t i = 0; i < count; i++) {
		if (!add_hashed(table, keys[i], hashes[i], &ret[i]))
			return false;
	}
	return true;
}

bool tsym_intern_keep_text(struct tsym_intern *table, const char **text)
{
	uint32_t id;
	if (!*text)
		return true;
	if (!tsym_intern_add(table, tsym_span_of(*text), &id))
		return false;
	*text = tsym_intern_get(table, id).data;
	return true;
}

uint32_t tsym_intern_find(const struct tsym_intern *table, struct tsym_span key)
{
	return table->capacity ? probe(table, key, (uint32_t)tsym_hash_bytes(key))->id : TSYM_NO_ID;
}

void tsym_intern_drop_index(struct tsym_intern *table)
{
	free(table->slots);
	table->slots = NULL;
	table->used = table->capacity = 0;
}

void tsym_intern_deinit(struct tsym_intern *table)
{
	tsym_arena_deinit(&table->arena);
	TSYM_VECTOR_DEINIT(&table->keys);
	free(table->slots);
	*table = (struct tsym_intern){ 0 };
}
