// Decompression of a block that is whole in memory.
#pragma once

#include "base/buffer.h"

// Learns of the start of the output before the rest is there, and before any checksum is known.
struct tsym_inflation_watcher {
	void (*has_grown)(void *context, struct tsym_span so_far);
	void *context;
};

// These two fill exactly `size` bytes of `out`, and fail if the data holds more or fewer. `watcher`
// may be NULL. zstd is too quick to be worth watching.
TSYM_CHECK struct tsym_error *tsym_inflate_zlib(struct tsym_span packed, void *out, size_t size,
						const struct tsym_inflation_watcher *watcher);
TSYM_CHECK struct tsym_error *tsym_inflate_zstd(struct tsym_span packed, void *out, size_t size,
						const struct tsym_inflation_watcher *watcher);

// Appends the contents of an xz stream, and refuses more than `limit` bytes.
TSYM_CHECK struct tsym_error *tsym_inflate_xz(struct tsym_span packed, size_t limit,
					      struct tsym_buffer *out);
