// Memory for a table that is read and written at random.
#pragma once

#include <stddef.h>

// Every byte is `fill`. Returns NULL when out of memory; free() takes the result.
void *tsym_large_table(size_t count, size_t item_size, int fill);
