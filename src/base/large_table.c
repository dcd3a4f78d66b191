#include "base/large_table.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

// With small pages, most lookups would first wait for a walk of the page tables.
void *tsym_large_table(size_t count, size_t item_size, int fill)
{
	size_t size;
	if (__builtin_mul_overflow(count, item_size, &size))
		return NULL;
	bool is_huge = size && size % HUGE_PAGE == 0;
	void *table = is_huge ? aligned_alloc(HUGE_PAGE, size) : malloc(size ?: 1);
	if (table && is_huge)
		madvise(table, size, MADV_HUGEPAGE);
	return table ? memset(table, fill, size) : NULL;
}
