#include "codec/inflate.h"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "base/cleanup.h"
#include "base/macros.h"

#define ZLIB_STEP ((size_t)1 << 19)
#define XZ_STEP ((size_t)1 << 16)
#define XZ_MOST_MEMORY ((uint64_t)1 << 27)

// libdeflate has no way to stop halfway.
static struct tsym_error *inflate_in_steps(struct tsym_span packed, void *out, size_t size,
					   const struct tsym_inflation_watcher *watcher)
{
	TSYM_AUTO_FREE struct inflate_state *state = malloc(sizeof(*state));
	TSYM_TRY_ALLOC(state);
	isal_inflate_init(state);
	state->crc_flag = ISAL_ZLIB;
	size_t taken = 0, given = 0;
	for (bool has_moved = true; has_moved;) {
		uint32_t in = (uint32_t)TSYM_MIN(packed.size - taken, ZLIB_STEP);
		uint32_t room = (uint32_t)TSYM_MIN(size - given, ZLIB_STEP);
		state->next_in = (uint8_t *)packed.data + taken;
		state->avail_in = in;
		state->next_out = (uint8_t *)out + given;
		state->avail_out = room;
		if (isal_inflate(state) != ISAL_DECOMP_OK)
			break;
		taken += in - state->avail_in;
		given += room - state->avail_out;
		if (given)
			watcher->has_grown(watcher->context, (struct tsym_span){ out, given });
		if (state->block_state == ISAL_BLOCK_FINISH && given == size)
			return NULL;
		has_moved = state->avail_in < in || state->avail_out < room;
	}
	return tsym_error_input("the zlib data is damaged");
}

struct tsym_error *tsym_inflate_zlib(struct tsym_span packed, void *out, size_t size,
				     const struct tsym_inflation_watcher *watcher)
{
	if (watcher)
		return inflate_in_steps(packed, out, size, watcher);
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();
	TSYM_TRY_ALLOC(state);
	enum libdeflate_result result =
		libdeflate_zlib_decompress(state, packed.data, packed.size, out, size, NULL);
	libdeflate_free_decompressor(state);
	return result == LIBDEFLATE_SUCCESS ? NULL : tsym_error_input("the zlib data is damaged");
}

struct tsym_error *tsym_inflate_zstd(struct tsym_span packed, void *out, size_t size,
				     const struct tsym_inflation_watcher *watcher)
{
	size_t result = ZSTD_decompress(out, size, packed.data, packed.size);
	return result == size ? NULL : tsym_error_input("the zstd data is damaged");
}

static struct tsym_error *drain_xz(lzma_stream *stream, size_t limit, struct tsym_buffer *out)
{
	while (stream->total_out <= limit) {
		stream->next_out = (uint8_t *)tsym_buffer_reserve(out, XZ_STEP);
		TSYM_TRY_ALLOC(stream->next_out);
		stream->avail_out = XZ_STEP;
		lzma_ret result = lzma_code(stream, LZMA_FINISH);
		out->size += XZ_STEP - stream->avail_out;
		if (result == LZMA_STREAM_END && stream->total_out <= limit)
			return NULL;
		TSYM_TRY_ALLOC(result != LZMA_MEM_ERROR);
		if (result != LZMA_OK && result != LZMA_STREAM_END)
			return tsym_error_input("the xz data is damaged");
	}
	return tsym_error_input("the xz data holds more than the limit of %zu bytes", limit);
}

struct tsym_error *tsym_inflate_xz(struct tsym_span packed, size_t limit, struct tsym_buffer *out)
{
	lzma_stream stream = { .next_in = (const uint8_t *)packed.data, .avail_in = packed.size };
	TSYM_TRY_ALLOC(lzma_stream_decoder(&stream, XZ_MOST_MEMORY, 0) == LZMA_OK);
	struct tsym_error *err = drain_xz(&stream, limit, out);
	lzma_end(&stream);
	return err;
}
