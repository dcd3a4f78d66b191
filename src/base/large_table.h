// Memory for a table that is read and written at random.
#pragma once

#include <stddef.h>

#define TSYM_HUGE_PAGE ((size_t)2 << 20)

// It is in huge pages if `size` is a multiple of theirs. Returns NULL when out of memory; free()
// takes the result.
void *tsym_large_block(size_t size);
// The same, with `fill` in every byte.
void *tsym_large_table(size_t count, size_t item_size, int fill);
