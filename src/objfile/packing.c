#include "objfile/packing.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/large_table.h"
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

// Page faults would cost as much as inflating. Linux aligns a mapping for huge pages only if its
// size is a multiple of theirs.
static char *map_huge_pages(size_t size)
{
	size_t page = (size_t)getpagesize(), used = (size + page - 1) & -page;
	size_t mapped =
		size < TSYM_HUGE_PAGE ? used : (size + TSYM_HUGE_PAGE - 1) & -TSYM_HUGE_PAGE;
	char *bytes = mmap(NULL, mapped, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (bytes == MAP_FAILED)
		return NULL;
	if (used < mapped)
		munmap(bytes + used, mapped - used);
	madvise(bytes, size, MADV_HUGEPAGE);
	return bytes;
}

struct tsym_error *tsym_packing_copy(const struct tsym_objfile *file, struct tsym_packing packing,
				     const struct tsym_inflation_watcher *watcher,
				     struct tsym_contents *ret)
{
	if (packing.size > ANY_RATIO_SIZE &&
	    packing.size / MOST_COMPRESSION_RATIO > packing.bytes.size)
		return tsym_error_input("the compression header is damaged");

	char *copy = map_huge_pages(packing.size);
	TSYM_TRY_ALLOC(copy);
	TSYM_SCOPED(tsym_contents) contents = { { copy, packing.size }, .is_copy = true };

	struct tsym_error *err = NULL;
	if (packing.inflate)
		err = packing.inflate(packing.bytes, copy, packing.size, watcher);
	else
		memcpy(copy, packing.bytes.data, packing.size);
	if (err && watcher)
		watcher->has_grown(watcher->context, (struct tsym_span){ 0 });
	TSYM_TRY(err);
	tsym_mapped_file_release(&file->file, packing.bytes);
	*ret = contents;
	contents.is_copy = false;
	return NULL;
}
