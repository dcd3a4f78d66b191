#include "objfile/packing.h"

#include <sys/mman.h>

#include "codec/inflate.h"

// Deflate cannot do better, and no real debug section comes near it with zstd.
#define MOST_COMPRESSION_RATIO 1032
#define ANY_RATIO_SIZE ((uint64_t)1 << 24)

struct tsym_packing tsym_packing_of_zdebug(struct tsym_span bytes)
{
	if (!tsym_span_take_prefix(&bytes, "ZLIB"))
		return (struct tsym_packing){ NULL, bytes.size, bytes };
	struct tsym_cursor cur = tsym_cursor_over(bytes, true);
	uint64_t size = tsym_cursor_u64(&cur);
	return (struct tsym_packing){ tsym_inflate_zlib, size,
				      tsym_cursor_span(&cur, tsym_cursor_left(&cur)) };
}

struct tsym_error *tsym_packing_copy(const struct tsym_objfile *file, struct tsym_packing packing,
				     struct tsym_contents *ret)
{
	if (packing.size > ANY_RATIO_SIZE &&
	    packing.size / MOST_COMPRESSION_RATIO > packing.bytes.size)
		return tsym_error_input("the compression header is damaged");

	int protection = PROT_READ | PROT_WRITE,
	    flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
	char *copy = mmap(NULL, packing.size, protection, flags, -1, 0);
	TSYM_TRY_ALLOC(copy != MAP_FAILED);
	madvise(copy, packing.size, MADV_HUGEPAGE); // page faults would cost as much as inflating
	TSYM_SCOPED(tsym_contents) contents = { { copy, packing.size }, .is_copy = true };

	if (packing.inflate)
		TSYM_TRY(packing.inflate(packing.bytes, copy, packing.size));
	else
		memcpy(copy, packing.bytes.data, packing.size);
	tsym_mapped_file_release(&file->file, packing.bytes);
	*ret = contents;
	contents.is_copy = false;
	return NULL;
}
