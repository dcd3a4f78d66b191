#include "base/arena.h"

#include <stdlib.h>

#include "base/large_table.h"
#include "base/macros.h"

#define ALIGNMENT ((size_t)8)
#define SMALLEST_BLOCK ((size_t)1 << 10)
#define LARGE_BLOCK ((size_t)1 << 20)
#define LEAST_FOR_HUGE_PAGES ((size_t)8 << 20) // such a page takes its memory all at once

struct tsym_arena_block {
	struct tsym_arena_block *older;
	uint64_t bytes[];
};

// Blocks grow with the arena, so that thousands of small arenas stay small.
static bool add_block(struct tsym_arena *arena, size_t needed)
{
	size_t size = arena->total < LEAST_FOR_HUGE_PAGES
			      ? TSYM_MIN(arena->total + SMALLEST_BLOCK, LARGE_BLOCK)
			      : TSYM_HUGE_PAGE - sizeof(struct tsym_arena_block);
	size = TSYM_MAX(size, needed);
	struct tsym_arena_block *block = tsym_large_block(sizeof(*block) + size);
	if (!block)
		return false;
	block->older = arena->blocks;
	*arena = (struct tsym_arena){ block, (char *)block->bytes, size, arena->total + size };
	return true;
}

void *tsym_arena_alloc(struct tsym_arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = (size + ALIGNMENT - 1) & ~(ALIGNMENT - 1);
	if ((size > arena->left || !arena->next) && !add_block(arena, size))
		return NULL;

	void *memory = arena->next;
	arena->next += size;
	arena->left -= size;
	return memory;
}

char *tsym_arena_copy(struct tsym_arena *arena, struct tsym_span bytes)
{
	char *copy = tsym_arena_alloc(arena, bytes.size + 1);
	if (!copy)
		return NULL;
	if (bytes.size)
		memcpy(copy, bytes.data, bytes.size);
	copy[bytes.size] = '\0';
	return copy;
}

void tsym_arena_deinit(struct tsym_arena *arena)
{
	while (arena->blocks) {
		struct tsym_arena_block *older = arena->blocks->older;
		free(arena->blocks);
		arena->blocks = older;
	}
	*arena = (struct tsym_arena){ 0 };
}
