// The memory that records wait in until their turn comes. Its resident size has a bound, however
// many wait. A zeroed set is empty.
#pragma once

#include "base/file.h"
#include "base/vector.h"

#define PERF_BLOCK_SIZE ((size_t)1 << 20)

struct tsym_perf_block {
	char *bytes;
	size_t size;  // in use
	size_t users; // it is reused or freed when there are none
	enum { PERF_BLOCK_INPUT, PERF_BLOCK_MEMORY, PERF_BLOCK_SPILLED } kind;
	struct tsym_perf_block *next_spare;
};

struct tsym_perf_blocks {
	TSYM_VECTOR(struct tsym_perf_mapped_input *) inputs;
	size_t touched;		 // bytes read from mappings since their pages were last given back
	struct tsym_span in_use; // the part of a mapping whose pages other threads are reading

	struct tsym_perf_block *open; // where copies go
	struct tsym_perf_block *spare;
	size_t memory;
	bool has_spill_file;
	int spill_fd;
	size_t spilled_count;
};

// Each user must have dropped its block.
void tsym_perf_blocks_deinit(struct tsym_perf_blocks *blocks);

// A whole file as one block, so that its records need no copy. NULL if it cannot be mapped.
struct tsym_perf_block *tsym_perf_blocks_map(struct tsym_perf_blocks *blocks, const char *path);

// An empty block with one user. NULL means out of memory.
struct tsym_perf_block *tsym_perf_blocks_take(struct tsym_perf_blocks *blocks);

// Appends `record` to the open block, which may be a new one.
TSYM_CHECK struct tsym_error *tsym_perf_blocks_copy(struct tsym_perf_blocks *blocks,
						    struct tsym_span record);
// Ends one use of `block`.
void tsym_perf_blocks_drop(struct tsym_perf_blocks *blocks, struct tsym_perf_block *block);

void tsym_perf_blocks_release_pages(struct tsym_perf_blocks *blocks);

#define PERF_MOST_TOUCHED ((size_t)4 << 20)

// Counts bytes that were read, and now and then gives back the pages of the mapped files.
static inline void tsym_perf_blocks_touch(struct tsym_perf_blocks *blocks, size_t size)
{
	blocks->touched += size;
	if (TSYM_UNLIKELY(blocks->touched > PERF_MOST_TOUCHED))
		tsym_perf_blocks_release_pages(blocks);
}
