// Lookup in the sorted arrays that the small sources of names keep.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "base/search.h"

// The last item that starts at or before `address`, or NULL. The vector's items begin with a
// `uint64_t start`, and are sorted by it.
#define TSYM_LAST_STARTING_BY(vector, address)                                                     \
	((const __typeof__(*(vector)->items) *)tsym_last_starting_by(                              \
		(vector)->items, (vector)->count, sizeof(*(vector)->items), address))

static inline const void *tsym_last_starting_by(const void *items, size_t count, size_t item_size,
						uint64_t address)
{
	const char *first = items;
	size_t low = TSYM_PARTITION_POINT(i, count,
					  *(const uint64_t *)(first + i * item_size) <= address);
	return low ? first + (low - 1) * item_size : NULL;
}

// For qsort() on such items.
static inline int tsym_compare_starts(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
	return (a > b) - (a < b);
}
