#include "codec/unpack.h"

#define ZLIB_CONST
#include <errno.h>
#include <limits.h>
#include <lz4frame.h>
#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/macros.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define XZ_MEMORY_LIMIT ((uint64_t)1 << TSYM_LARGEST_WINDOW_BITS)
#define MOST_EXPANSION 4096 // four times what gzip can reach
#define ANY_EXPANSION_SIZE ((uint64_t)256 << 20)
#define DISCARDED_SIZE ((size_t)128 << 10)

struct tsym_unpacker {
	const struct packing *packing;
	bool at_end;
	union {
		z_stream gzip;
		ZSTD_DStream *zstd;
		lzma_stream xz;
		LZ4F_dctx *lz4;
	};
};

struct packing {
	const char *magic;
	size_t magic_size;
	bool (*start)(struct tsym_unpacker *unpacker);
	enum tsym_unpack_status (*run)(struct tsym_unpacker *unpacker,
				       struct tsym_unpack_step *step);
	void (*stop)(struct tsym_unpacker *unpacker);
};

static void advance(struct tsym_unpack_step *step, size_t read, size_t written)
{
	step->packed = tsym_span_skip(step->packed, read);
	step->out += written;
	step->room -= written;
}

static bool start_gzip(struct tsym_unpacker *unpacker)
{
	return inflateInit2(&unpacker->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

static enum tsym_unpack_status run_gzip(struct tsym_unpacker *unpacker,
					struct tsym_unpack_step *step)
{
	z_stream *stream = &unpacker->gzip;
	if (unpacker->at_end)
		inflateReset(stream);
	uInt offered = TSYM_MIN(step->packed.size, UINT_MAX), room = TSYM_MIN(step->room, UINT_MAX);
	stream->next_in = (const Bytef *)step->packed.data;
	stream->avail_in = offered;
	stream->next_out = (Bytef *)step->out;
	stream->avail_out = room;

	int result = inflate(stream, Z_NO_FLUSH);
	advance(step, offered - stream->avail_in, room - stream->avail_out);
	if (result == Z_OK || result == Z_BUF_ERROR)
		return TSYM_UNPACK_MIDWAY;
	if (result == Z_MEM_ERROR)
		return TSYM_UNPACK_NO_MEMORY;
	return result == Z_STREAM_END ? TSYM_UNPACK_AT_END : TSYM_UNPACK_DAMAGED;
}

static void stop_gzip(struct tsym_unpacker *unpacker)
{
	inflateEnd(&unpacker->gzip);
}

static bool start_zstd(struct tsym_unpacker *unpacker)
{
	unpacker->zstd = ZSTD_createDStream();
	if (unpacker->zstd)
		ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax,
				       TSYM_LARGEST_WINDOW_BITS);
	return unpacker->zstd != NULL;
}

static enum tsym_unpack_status run_zstd(struct tsym_unpacker *unpacker,
					struct tsym_unpack_step *step)
{
	ZSTD_inBuffer in = { step->packed.data, step->packed.size, 0 };
	ZSTD_outBuffer out = { step->out, step->room, 0 };
	size_t result = ZSTD_decompressStream(unpacker->zstd, &out, &in);
	advance(step, in.pos, out.pos);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		return TSYM_UNPACK_NO_MEMORY;
	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return TSYM_UNPACK_WINDOW_TOO_LARGE;
	if (ZSTD_isError(result))
		return TSYM_UNPACK_DAMAGED;
	return result == 0 ? TSYM_UNPACK_AT_END : TSYM_UNPACK_MIDWAY;
}

static void stop_zstd(struct tsym_unpacker *unpacker)
{
	ZSTD_freeDStream(unpacker->zstd);
}

static bool start_xz(struct tsym_unpacker *unpacker)
{
	return lzma_stream_decoder(&unpacker->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static enum tsym_unpack_status run_xz(struct tsym_unpacker *unpacker, struct tsym_unpack_step *step)
{
	lzma_stream *stream = &unpacker->xz;
	if (unpacker->at_end && !start_xz(unpacker))
		return TSYM_UNPACK_NO_MEMORY;
	stream->next_in = (const uint8_t *)step->packed.data;
	stream->avail_in = step->packed.size;
	stream->next_out = (uint8_t *)step->out;
	stream->avail_out = step->room;

	lzma_ret result = lzma_code(stream, LZMA_RUN);
	advance(step, step->packed.size - stream->avail_in, step->room - stream->avail_out);
	if (result == LZMA_OK || result == LZMA_BUF_ERROR)
		return TSYM_UNPACK_MIDWAY;
	if (result == LZMA_MEM_ERROR)
		return TSYM_UNPACK_NO_MEMORY;
	if (result == LZMA_MEMLIMIT_ERROR)
		return TSYM_UNPACK_WINDOW_TOO_LARGE;
	return result == LZMA_STREAM_END ? TSYM_UNPACK_AT_END : TSYM_UNPACK_DAMAGED;
}

static void stop_xz(struct tsym_unpacker *unpacker)
{
	lzma_end(&unpacker->xz);
}

static bool start_lz4(struct tsym_unpacker *unpacker)
{
	return !LZ4F_isError(LZ4F_createDecompressionContext(&unpacker->lz4, LZ4F_VERSION));
}

static enum tsym_unpack_status run_lz4(struct tsym_unpacker *unpacker,
				       struct tsym_unpack_step *step)
{
	size_t read = step->packed.size, written = step->room;
	errno = 0;
	size_t wanted =
		LZ4F_decompress(unpacker->lz4, step->out, &written, step->packed.data, &read, NULL);
	if (LZ4F_isError(wanted))
		return errno == ENOMEM ? TSYM_UNPACK_NO_MEMORY : TSYM_UNPACK_DAMAGED;
	advance(step, read, written);
	return wanted ? TSYM_UNPACK_MIDWAY : TSYM_UNPACK_AT_END;
}

static void stop_lz4(struct tsym_unpacker *unpacker)
{
	LZ4F_freeDecompressionContext(unpacker->lz4);
}

static const struct packing packings[] = {
	{ "\x1f\x8b\x08", 3, start_gzip, run_gzip, stop_gzip },
	{ "\x28\xb5\x2f\xfd", 4, start_zstd, run_zstd, stop_zstd },
	{ "\x50\x2a\x4d\x18", 4, start_zstd, run_zstd,
	  stop_zstd }, // pzstd begins with a skipped frame
	{ "\xfd\x37zXZ", 6, start_xz, run_xz, stop_xz },
	{ "\x04\x22\x4d\x18", 4, start_lz4, run_lz4, stop_lz4 },
};

// The packing whose magic number agrees with `head` as far as both go.
static const struct packing *find_packing(struct tsym_span head)
{
	for (size_t i = 0; i < TSYM_COUNT_OF(packings); i++) {
		struct tsym_span magic = { packings[i].magic, packings[i].magic_size };
		if (tsym_span_equal(tsym_span_head(head, magic.size),
				    tsym_span_head(magic, head.size)))
			return &packings[i];
	}
	return NULL;
}

bool tsym_packing_is_undecided(struct tsym_span head)
{
	const struct packing *packing = find_packing(head);
	return packing && head.size < packing->magic_size;
}

struct tsym_error *tsym_unpacker_create(struct tsym_span head, struct tsym_unpacker **ret)
{
	const struct packing *packing = find_packing(head);
	if (!packing || head.size < packing->magic_size) {
		*ret = NULL;
		return NULL;
	}

	struct tsym_unpacker *unpacker = calloc(1, sizeof(*unpacker));
	TSYM_TRY_ALLOC(unpacker);
	unpacker->packing = packing;
	if (!packing->start(unpacker)) {
		free(unpacker);
		return tsym_error_no_memory();
	}
	*ret = unpacker;
	return NULL;
}

void tsym_unpacker_destroy(struct tsym_unpacker *unpacker)
{
	if (unpacker)
		unpacker->packing->stop(unpacker);
	free(unpacker);
}

enum tsym_unpack_status tsym_unpack(struct tsym_unpacker *unpacker, struct tsym_unpack_step *step)
{
	if (unpacker->at_end) {
		// Archives and tapes pad with zeros, and no stream begins with one.
		while (step->packed.size && step->packed.data[0] == '\0')
			advance(step, 1, 0);
		if (step->packed.size == 0)
			return TSYM_UNPACK_AT_END;
	}
	enum tsym_unpack_status status = unpacker->packing->run(unpacker, step);
	unpacker->at_end = status == TSYM_UNPACK_AT_END;
	return status;
}

bool tsym_unpacker_can_be_steep(const struct tsym_unpacker *unpacker)
{
	return unpacker->packing->run != run_gzip && unpacker->packing->run != run_lz4;
}

bool tsym_expansion_is_steep(uint64_t packed_size, uint64_t unpacked_size)
{
	return unpacked_size / MOST_EXPANSION > packed_size;
}

struct tsym_error *tsym_check_expansion(const char *name, uint64_t packed_size,
					uint64_t unpacked_size)
{
	if (unpacked_size <= ANY_EXPANSION_SIZE ||
	    !tsym_expansion_is_steep(packed_size, unpacked_size))
		return NULL;
	return tsym_error_input("%s: the compressed data grows past the limit of %d times its size",
				name, MOST_EXPANSION);
}

struct tsym_error *tsym_check_expansion_ahead(const char *name, struct tsym_span packed)
{
	TSYM_AUTO(tsym_unpacker) unpacker = NULL;
	TSYM_AUTO_FREE char *discarded = malloc(DISCARDED_SIZE);
	TSYM_TRY_ALLOC(discarded);
	TSYM_TRY(tsym_unpacker_create(packed, &unpacker));

	struct tsym_unpack_step step = { packed };
	for (uint64_t size = 0; unpacker && (step.packed.size > 0 || step.room == 0);) {
		step.out = discarded;
		step.room = DISCARDED_SIZE;
		enum tsym_unpack_status status = tsym_unpack(unpacker, &step);
		if (status != TSYM_UNPACK_MIDWAY && status != TSYM_UNPACK_AT_END)
			break;
		size += DISCARDED_SIZE - step.room;
		TSYM_TRY(tsym_check_expansion(name, packed.size - step.packed.size, size));
	}
	return NULL;
}
