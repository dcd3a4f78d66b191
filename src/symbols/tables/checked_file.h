// A file with a checksum for each block, so that a reader pays only for checking what it uses.
// The blocks come first, then their checksums. The last block ends with a trailer.
#pragma once

#include "base/file.h"
#include "base/output.h"
#include "base/pool.h"
#include "base/vector.h"

#define TSYM_CHECKED_BLOCK_SIZE ((size_t)1 << 14)

// A run of bytes in the file. It is aligned to 8 bytes.
struct tsym_extent {
	uint64_t offset, size;
};

// A zeroed one is empty.
struct tsym_checked_file {
	struct tsym_mapped_file mapping;
	size_t block_count;
	bool *checked; // for each block
	bool damaged;  // sticks
};

TSYM_CHECK struct tsym_error *tsym_checked_file_open(const char *path,
						     struct tsym_checked_file *ret);
// These three give NULL or false, and set `damaged`, if the bytes are not those that were written.
const void *tsym_checked_file_read(struct tsym_checked_file *file, struct tsym_extent extent);
const void *tsym_checked_file_trailer(struct tsym_checked_file *file, size_t size);
bool tsym_checked_file_check_all(struct tsym_checked_file *file, struct tsym_pool *pool);
void tsym_checked_file_deinit(struct tsym_checked_file *file);

// Failure sticks until the end.
struct tsym_checked_writer {
	struct tsym_output *output;
	uint64_t most_bytes;

	uint64_t size;
	TSYM_VECTOR(uint64_t) checksums;
	char block[TSYM_CHECKED_BLOCK_SIZE];
};

// Begins the file at `path`. Deinit the writer after a failure too.
TSYM_CHECK struct tsym_error *tsym_checked_writer_init(struct tsym_checked_writer *writer,
						       const char *path, uint64_t most_bytes);
// Starts an extent, which tsym_checked_writer_extend() adds to.
struct tsym_extent tsym_checked_writer_add(struct tsym_checked_writer *writer,
					   struct tsym_span bytes);
void tsym_checked_writer_extend(struct tsym_checked_writer *writer, struct tsym_extent *extent,
				struct tsym_span bytes);
// Gives the file its name.
TSYM_CHECK struct tsym_error *tsym_checked_writer_finish(struct tsym_checked_writer *writer,
							 struct tsym_span trailer);
void tsym_checked_writer_deinit(struct tsym_checked_writer *writer);
