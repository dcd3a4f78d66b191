// Sections that are stored compressed, for the back ends.
#pragma once

#include "objfile/objfile.h"

struct tsym_packing {
	// Fills exactly `size` bytes. NULL if the bytes are stored as they are.
	struct tsym_error *(*inflate)(struct tsym_span packed, void *out, size_t size,
				      const struct tsym_inflation_watcher *watcher);
	uint64_t size; // once unpacked
	struct tsym_span bytes;
};

// That of a "zdebug" section: "ZLIB", the size and a zlib stream, or else plain bytes.
struct tsym_packing tsym_packing_of_zdebug(struct tsym_span bytes);
// A copy that may be written to. The size must not be 0.
TSYM_CHECK struct tsym_error *tsym_packing_copy(const struct tsym_objfile *file,
						struct tsym_packing packing,
						const struct tsym_inflation_watcher *watcher,
						struct tsym_contents *ret);
