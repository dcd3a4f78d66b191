#include "base/map.h"

#include <assert.h>
#include <stdlib.h>

#include "base/large_table.h"

#define FIRST_CAPACITY 16
#define SMALL_CAPACITY 8192

static bool grow(struct tsym_map *map)
{
	size_t capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
	struct tsym_map larger = { tsym_large_table(capacity, sizeof(*map->slots), 0xff),
				   map->count, capacity };
	if (!larger.slots)
		return false;

	for (size_t i = 0; i < map->capacity; i++) {
		if (map->slots[i].value != TSYM_NO_ID)
			*tsym_map_probe(&larger, map->slots[i].key) = map->slots[i];
	}
	free(map->slots);
	*map = larger;
	return true;
}

// In a small map the cost of a lookup is its mispredicted branches, so it is kept sparse.
static bool is_full(const struct tsym_map *map)
{
	return map->count * 3 >= map->capacity * (map->capacity < SMALL_CAPACITY ? 1 : 2);
}

bool tsym_map_put(struct tsym_map *map, uint64_t key, uint32_t value)
{
	assert(value != TSYM_NO_ID);
	if (is_full(map) && !grow(map))
		return false;

	struct tsym_map_slot *slot = tsym_map_probe(map, key);
	map->count += slot->value == TSYM_NO_ID;
	*slot = (struct tsym_map_slot){ key, value };
	return true;
}

// Later entries of the same run move back into the hole, so no tombstones build up.
void tsym_map_remove(struct tsym_map *map, uint64_t key)
{
	if (tsym_map_get(map, key) == TSYM_NO_ID)
		return;

	size_t mask = map->capacity - 1;
	size_t hole = (size_t)(tsym_map_probe(map, key) - map->slots);
	for (size_t i = (hole + 1) & mask; map->slots[i].value != TSYM_NO_ID; i = (i + 1) & mask) {
		size_t from_home = (i - tsym_map_home(map, map->slots[i].key)) & mask;
		if (from_home >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].value = TSYM_NO_ID;
	map->count--;
}

void tsym_map_deinit(struct tsym_map *map)
{
	free(map->slots);
	*map = (struct tsym_map){ 0 };
}
