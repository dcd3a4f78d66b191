#include "base/large_table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// With small pages, most lookups would first wait for a walk of the page tables.
void *tsym_large_block(size_t size)
{
	bool is_huge = size && size % TSYM_HUGE_PAGE == 0;
	void *block = is_huge ? aligned_alloc(TSYM_HUGE_PAGE, size) : malloc(size ?: 1);
	if (block && is_huge)
		madvise(block, size, MADV_HUGEPAGE);
	return block;
}

void *tsym_large_table(size_t count, size_t item_size, int fill)
{
	size_t size;
	void *table =
		__builtin_mul_overflow(count, item_size, &size) ? NULL : tsym_large_block(size);
	return table ? memset(table, fill, size) : NULL;
}
