#include "symbols/tables/checked_file.h"

#include <errno.h>

#include "base/cursor.h"
#include "base/intern.h"
#include "base/reads.h"

#define BLOCK_SIZE TSYM_CHECKED_BLOCK_SIZE
#define BYTES_PER_BLOCK (BLOCK_SIZE + sizeof(uint64_t))
#define BLOCKS_PER_SLICE (((size_t)2 << 20) / BLOCK_SIZE)
#define ALIGNMENT 8

static uint64_t checksum_of(const char *block, size_t index)
{
	return tsym_hash_bytes((struct tsym_span){ block, BLOCK_SIZE }) + index;
}

struct tsym_error *tsym_checked_file_open(const char *path, struct tsym_checked_file *ret)
{
	struct tsym_checked_file file = { 0 };
	TSYM_TRY(tsym_file_map(path, &file.mapping));
	tsym_reads_forget(&file.mapping.status); // the files that it was made from count instead
	file.block_count = file.mapping.bytes.size / BYTES_PER_BLOCK;
	file.damaged = file.block_count == 0 || file.mapping.bytes.size % BYTES_PER_BLOCK != 0;
	file.checked = calloc(file.block_count + 1, sizeof(bool));
	if (!file.checked) {
		tsym_checked_file_deinit(&file);
		return tsym_error_no_memory();
	}
	*ret = file;
	return NULL;
}

static bool check_block(const struct tsym_checked_file *file, size_t index)
{
	const char *data = file->mapping.bytes.data;
	const char *stored = data + file->block_count * BLOCK_SIZE + index * sizeof(uint64_t);
	return checksum_of(data + index * BLOCK_SIZE, index) ==
	       tsym_load_u64(stored, TSYM_HOST_IS_BIG_ENDIAN);
}

const void *tsym_checked_file_read(struct tsym_checked_file *file, struct tsym_extent extent)
{
	uint64_t size = file->block_count * BLOCK_SIZE;
	file->damaged |= extent.offset > size || extent.size > size - extent.offset;
	for (size_t i = extent.offset / BLOCK_SIZE;
	     !file->damaged && i * BLOCK_SIZE < extent.offset + extent.size; i++) {
		if (TSYM_UNLIKELY(!file->checked[i])) {
			file->checked[i] = true;
			file->damaged = !check_block(file, i);
		}
	}
	return file->damaged ? NULL : file->mapping.bytes.data + extent.offset;
}

const void *tsym_checked_file_trailer(struct tsym_checked_file *file, size_t size)
{
	struct tsym_extent trailer = { file->block_count * BLOCK_SIZE - size, size };
	return tsym_checked_file_read(file, trailer);
}

static struct tsym_error *check_blocks(void *context, size_t start, size_t end)
{
	const struct tsym_checked_file *file = context;
	for (size_t i = start; i < end; i++)
		file->checked[i] = file->checked[i] || check_block(file, i);
	return NULL;
}

bool tsym_checked_file_check_all(struct tsym_checked_file *file, struct tsym_pool *pool)
{
	if (!file->damaged) // a block that fails here fails again below
		tsym_error_destroy(tsym_pool_for_slices(pool, file->block_count, BLOCKS_PER_SLICE,
							check_blocks, file));
	return tsym_checked_file_trailer(file, file->block_count * BLOCK_SIZE) != NULL;
}

void tsym_checked_file_deinit(struct tsym_checked_file *file)
{
	tsym_mapped_file_deinit(&file->mapping);
	free(file->checked);
	*file = (struct tsym_checked_file){ 0 };
}

static void flush_block(struct tsym_checked_writer *writer)
{
	struct tsym_buffer *out = &writer->output->buffer;
	size_t index = writer->checksums.count;
	if (!out->failure && (index + 1) * BYTES_PER_BLOCK > writer->most_bytes)
		out->failure = EFBIG;
	if (out->failure)
		return;
	if (!TSYM_VECTOR_PUSH(&writer->checksums, checksum_of(writer->block, index)))
		out->failure = ENOMEM;
	tsym_put_span(out, TSYM_BYTES_OF(writer->block));
}

static void put(struct tsym_checked_writer *writer, struct tsym_span bytes)
{
	while (bytes.size) {
		size_t used = writer->size % BLOCK_SIZE;
		struct tsym_span part = tsym_span_head(bytes, BLOCK_SIZE - used);
		memcpy(writer->block + used, part.data, part.size);
		writer->size += part.size;
		bytes = tsym_span_skip(bytes, part.size);
		if (writer->size % BLOCK_SIZE == 0)
			flush_block(writer);
	}
}

static void pad(struct tsym_checked_writer *writer, size_t count)
{
	while (count--)
		put(writer, TSYM_SPAN("\0"));
}

struct tsym_extent tsym_checked_writer_add(struct tsym_checked_writer *writer,
					   struct tsym_span bytes)
{
	pad(writer, -writer->size % ALIGNMENT);
	struct tsym_extent extent = { writer->size };
	tsym_checked_writer_extend(writer, &extent, bytes);
	return extent;
}

void tsym_checked_writer_extend(struct tsym_checked_writer *writer, struct tsym_extent *extent,
				struct tsym_span bytes)
{
	put(writer, bytes);
	extent->size += bytes.size;
}

struct tsym_error *tsym_checked_writer_finish(struct tsym_checked_writer *writer,
					      struct tsym_span trailer)
{
	pad(writer, -(writer->size + trailer.size) % BLOCK_SIZE);
	put(writer, trailer);
	tsym_put_span(&writer->output->buffer,
		      TSYM_BYTES_OF_ARRAY(writer->checksums.items, writer->checksums.count));
	return tsym_output_commit(writer->output);
}

struct tsym_error *tsym_checked_writer_init(struct tsym_checked_writer *writer, const char *path,
					    uint64_t most_bytes)
{
	*writer = (struct tsym_checked_writer){ .most_bytes = most_bytes };
	return tsym_output_create(path, &writer->output);
}

void tsym_checked_writer_deinit(struct tsym_checked_writer *writer)
{
	tsym_output_destroy(writer->output);
	TSYM_VECTOR_DEINIT(&writer->checksums);
}
