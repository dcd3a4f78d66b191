#include "read/perf/blocks.h"

#include <errno.h>
#include <sys/mman.h>

#include "base/temporary.h"

#define MOST_MEMORY (32 * PERF_BLOCK_SIZE) // beyond this, full blocks go to a temporary file

struct tsym_perf_mapped_input {
	struct tsym_mapped_file file;
	struct tsym_perf_block block;
};

static void destroy_block(struct tsym_perf_block *block)
{
	if (block->kind == PERF_BLOCK_SPILLED)
		munmap(block->bytes, PERF_BLOCK_SIZE);
	else
		free(block->bytes);
	free(block);
}

void tsym_perf_blocks_drop(struct tsym_perf_blocks *blocks, struct tsym_perf_block *block)
{
	if (--block->users || block->kind == PERF_BLOCK_INPUT)
		return;
	if (block->kind == PERF_BLOCK_SPILLED) {
		destroy_block(block);
		blocks->spilled_count--;
		return;
	}
	block->next_spare = blocks->spare;
	blocks->spare = block;
}

void tsym_perf_blocks_deinit(struct tsym_perf_blocks *blocks)
{
	if (blocks->open)
		tsym_perf_blocks_drop(blocks, blocks->open);
	for (struct tsym_perf_block *block; (block = blocks->spare);) {
		blocks->spare = block->next_spare;
		destroy_block(block);
	}
	TSYM_FOR_EACH (input, &blocks->inputs) {
		tsym_mapped_file_deinit(&(*input)->file);
		free(*input);
	}
	TSYM_VECTOR_DEINIT(&blocks->inputs);
	if (blocks->has_spill_file)
		close(blocks->spill_fd);
}

struct tsym_perf_block *tsym_perf_blocks_map(struct tsym_perf_blocks *blocks, const char *path)
{
	TSYM_AUTO_FREE struct tsym_perf_mapped_input *input = calloc(1, sizeof(*input));
	if (!input || !TSYM_VECTOR_RESERVE(&blocks->inputs, 1))
		return NULL;
	struct tsym_error *err = tsym_file_map(path, &input->file);
	if (err) {
		tsym_error_destroy(err);
		return NULL;
	}
	struct tsym_perf_block *block = &input->block;
	*block = (struct tsym_perf_block){ (char *)input->file.bytes.data, input->file.bytes.size,
					   .kind = PERF_BLOCK_INPUT };
	blocks->inputs.items[blocks->inputs.count++] = TSYM_MOVE(input);
	return block;
}

void tsym_perf_blocks_release_pages(struct tsym_perf_blocks *blocks)
{
	TSYM_FOR_EACH (input, &blocks->inputs) {
		struct tsym_span bytes = (*input)->file.bytes;
		size_t before = (uintptr_t)blocks->in_use.data - (uintptr_t)bytes.data;
		tsym_mapped_file_release(&(*input)->file, tsym_span_head(bytes, before));
		if (before + blocks->in_use.size < bytes.size && before < bytes.size)
			tsym_mapped_file_release(
				&(*input)->file,
				tsym_span_skip(bytes, before + blocks->in_use.size));
	}
	blocks->touched = 0;
}

// Moves the block's bytes to the temporary file, from where they are paged in when they are read.
static struct tsym_error *spill(struct tsym_perf_blocks *blocks, struct tsym_perf_block *block)
{
	if (!blocks->has_spill_file)
		TSYM_TRY(tsym_temporary_file(&blocks->spill_fd));
	blocks->has_spill_file = true;

	off_t offset = lseek(blocks->spill_fd, 0, blocks->spilled_count ? SEEK_CUR : SEEK_SET);
	memset(block->bytes + block->size, 0, PERF_BLOCK_SIZE - block->size);
	int failure = tsym_write_all(blocks->spill_fd,
				     (struct tsym_span){ block->bytes, PERF_BLOCK_SIZE });
	void *bytes = failure ? MAP_FAILED
			      : mmap(NULL, PERF_BLOCK_SIZE, PROT_READ, MAP_SHARED, blocks->spill_fd,
				     offset);
	if (bytes == MAP_FAILED)
		return tsym_error_system(failure ?: errno,
					 "a temporary file for sorting records (see TMPDIR)");
	free(block->bytes);
	block->bytes = bytes;
	block->kind = PERF_BLOCK_SPILLED;
	blocks->memory -= PERF_BLOCK_SIZE;
	blocks->spilled_count++;
	return NULL;
}

// NULL means out of memory.
static struct tsym_perf_block *take_empty(struct tsym_perf_blocks *blocks)
{
	if (blocks->spare) {
		struct tsym_perf_block *block = blocks->spare;
		blocks->spare = block->next_spare;
		return block;
	}
	TSYM_AUTO_FREE struct tsym_perf_block *block = calloc(1, sizeof(*block));
	if (!block)
		return NULL;
	block->bytes = malloc(PERF_BLOCK_SIZE);
	block->kind = PERF_BLOCK_MEMORY;
	blocks->memory += PERF_BLOCK_SIZE;
	return block->bytes ? TSYM_MOVE(block) : NULL;
}

struct tsym_perf_block *tsym_perf_blocks_take(struct tsym_perf_blocks *blocks)
{
	struct tsym_perf_block *block = take_empty(blocks);
	if (block) {
		block->size = 0;
		block->users = 1;
	}
	return block;
}

static struct tsym_error *open_next(struct tsym_perf_blocks *blocks)
{
	if (blocks->open) {
		if (!blocks->spare && blocks->open->users > 1 && blocks->memory >= MOST_MEMORY)
			TSYM_TRY(spill(blocks, blocks->open));
		tsym_perf_blocks_drop(blocks, TSYM_MOVE(blocks->open));
	}
	blocks->open = tsym_perf_blocks_take(blocks);
	TSYM_TRY_ALLOC(blocks->open);
	return NULL;
}

struct tsym_error *tsym_perf_blocks_copy(struct tsym_perf_blocks *blocks, struct tsym_span record)
{
	if (TSYM_UNLIKELY(!blocks->open || record.size > PERF_BLOCK_SIZE - blocks->open->size))
		TSYM_TRY(open_next(blocks));
	memcpy(blocks->open->bytes + blocks->open->size, record.data, record.size);
	blocks->open->size += record.size;
	return NULL;
}
