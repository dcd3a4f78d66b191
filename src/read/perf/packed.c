#include "read/perf/packed.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "base/macros.h"

#define PIECE_SIZE ((size_t)256 << 10)
#define BATCH_SIZE (8 * PIECE_SIZE)
#define MOST_PIECES 1024

struct batch {
	size_t count, taken;
	struct tsym_perf_piece pieces[MOST_PIECES];
	char bytes[PERF_LARGEST_RECORD + BATCH_SIZE];
};

struct tsym_perf_packed {
	struct tsym_pool *pool;
	struct batch *current;
	struct tsym_task task;

	// The task's, while it runs:
	struct batch *next;
	ZSTD_DCtx *context;
	bool big_endian;
	bool has_more; // of `in`
	ZSTD_inBuffer in;
	struct tsym_span later;

	struct batch batches[2];
};

struct tsym_error *tsym_perf_packed_create(struct tsym_pool *pool, bool big_endian,
					   struct tsym_perf_packed **ret)
{
	TSYM_AUTO_FREE struct tsym_perf_packed *packed = calloc(1, sizeof(*packed));
	TSYM_TRY_ALLOC(packed && (packed->context = ZSTD_createDCtx()));
	packed->pool = pool && pool->jobs > 1 ? pool : NULL;
	packed->big_endian = big_endian;
	packed->current = &packed->batches[0];
	packed->next = &packed->batches[1];
	*ret = TSYM_MOVE(packed);
	return NULL;
}

void tsym_perf_packed_destroy(struct tsym_perf_packed *packed)
{
	if (!packed)
		return;
	tsym_task_join(&packed->task);
	ZSTD_freeDCtx(packed->context);
	free(packed);
}

struct tsym_span tsym_perf_packed_bytes(struct tsym_perf_raw *raw)
{
	return tsym_cursor_span(&raw->body, raw->type == PERF_COMPRESSED2
						    ? tsym_cursor_u64(&raw->body)
						    : raw->body.size);
}

static void begin_record(struct tsym_perf_packed *packed, struct tsym_span bytes)
{
	packed->in = (ZSTD_inBuffer){ bytes.data, bytes.size };
	packed->has_more = true;
}

// Looks only past the ends of rounds, so the walk is sure to come to the same record.
static void seek_record(struct tsym_perf_packed *packed)
{
	while (!packed->has_more && packed->later.size >= PERF_HEADER_SIZE) {
		size_t size = tsym_perf_record_size(packed->later.data, packed->big_endian);
		if (size < PERF_HEADER_SIZE || size > packed->later.size)
			return;
		struct tsym_perf_raw raw = tsym_perf_raw_at(packed->later.data, packed->big_endian,
							    (struct tsym_perf_place){ 0 });
		if (raw.type == PERF_COMPRESSED || raw.type == PERF_COMPRESSED2) {
			struct tsym_span bytes = tsym_perf_packed_bytes(&raw);
			if (raw.body.failed)
				return;
			begin_record(packed, bytes);
		} else if (raw.type != PERF_FINISHED_ROUND) {
			return;
		}
		packed->later = tsym_span_skip(packed->later, size);
	}
}

static struct tsym_perf_piece unpack_piece(struct tsym_perf_packed *packed, char *room)
{
	ZSTD_outBuffer out = { room, PIECE_SIZE };
	size_t result = ZSTD_decompressStream(packed->context, &out, &packed->in);
	bool is_damaged = ZSTD_isError(result);
	packed->has_more = !is_damaged && (packed->in.pos < packed->in.size || out.pos == out.size);
	if (is_damaged)
		packed->later.size = 0;
	return (struct tsym_perf_piece){
		room,		out.pos,
		packed->in.pos, !packed->has_more,
		is_damaged,	ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation,
	};
}

// With no thread to run ahead, it makes one piece, which stays in the cache.
static void fill_next(void *context)
{
	struct tsym_perf_packed *packed = context;
	struct batch *batch = packed->next;
	size_t most = packed->pool ? MOST_PIECES : 1;
	for (size_t used = 0;
	     packed->has_more && batch->count < most && used + PIECE_SIZE <= BATCH_SIZE;) {
		batch->pieces[batch->count] =
			unpack_piece(packed, batch->bytes + PERF_LARGEST_RECORD + used);
		used += batch->pieces[batch->count++].size;
		seek_record(packed);
	}
}

static void take_batch(struct tsym_perf_packed *packed, struct tsym_span bytes,
		       struct tsym_span later)
{
	tsym_task_join(&packed->task);
	if (!packed->next->count && !packed->has_more) {
		begin_record(packed, bytes);
		packed->later = later;
	}
	if (!packed->next->count)
		fill_next(packed);
	TSYM_SWAP(packed->current, packed->next);
	packed->next->count = packed->next->taken = 0;
	// If no thread is free, the next batch is made when it is needed.
	if (packed->has_more && later.size)
		(void)!tsym_task_start(&packed->task, packed->pool, fill_next, packed);
}

struct tsym_perf_piece tsym_perf_packed_next(struct tsym_perf_packed *packed,
					     struct tsym_span bytes, struct tsym_span later)
{
	if (packed->current->taken == packed->current->count)
		take_batch(packed, bytes, later);
	return packed->current->pieces[packed->current->taken++];
}
