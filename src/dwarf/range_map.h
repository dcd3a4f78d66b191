// Addresses to values, as two flat arrays that can be saved and mapped again.
#pragma once

#include "base/map.h"
#include "base/search.h"
#include "base/vector.h"

// `values[i]` holds from `starts[i]` to the next start. Gaps have TSYM_NO_ID, as has the last.
struct tsym_range_map {
	const uint64_t *starts; // ascending
	const uint32_t *values;
	size_t count;
};

struct tsym_range {
	uint64_t start, end;
	uint32_t value;
};

struct tsym_range_list {
	struct tsym_range *items;
	size_t count, capacity;
};

// Owns the arrays of a map. A zeroed one is empty.
struct tsym_range_store {
	TSYM_VECTOR(uint64_t) starts;
	TSYM_VECTOR(uint32_t) values;
};

enum tsym_overlap_rule { TSYM_HIGHEST_VALUE_WINS, TSYM_LOWEST_VALUE_WINS };

// Replaces the contents of `store`. The intervals may come in any order, and overlap.
TSYM_CHECK struct tsym_error *tsym_range_store_fill(struct tsym_range_store *store,
						    const struct tsym_range_list *intervals,
						    enum tsym_overlap_rule rule);
void tsym_range_store_deinit(struct tsym_range_store *store);

static inline void tsym_range_list_deinit(struct tsym_range_list *intervals)
{
	TSYM_VECTOR_DEINIT(intervals);
}

static inline struct tsym_range_map tsym_range_store_map(const struct tsym_range_store *store)
{
	return (struct tsym_range_map){ store->starts.items, store->values.items,
					store->starts.count };
}

// How many of `starts` are at or below `address`. Any `hint` will do; the result for a slightly
// lower address makes the search short.
static inline size_t tsym_count_starts(const uint64_t *starts, size_t count, uint64_t address,
				       size_t hint)
{
	size_t low = 0, size = count;
	if (hint > 0 && hint <= count && starts[hint - 1] <= address) {
		size_t step = 1;
		for (low = hint; step <= count - low && starts[low + step - 1] <= address;
		     step *= 2)
			low += step;
		size = TSYM_MIN(step - 1, count - low);
	}
	return low + TSYM_PARTITION_POINT(i, size, starts[low + i] <= address);
}

// The value at `address`, or TSYM_NO_ID. Keep `*hint` between calls with ascending addresses.
static inline uint32_t tsym_range_map_find(struct tsym_range_map map, uint64_t address,
					   size_t *hint)
{
	*hint = tsym_count_starts(map.starts, map.count, address, *hint);
	return *hint ? map.values[*hint - 1] : TSYM_NO_ID;
}
