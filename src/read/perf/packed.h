// The compressed records of a file are pieces of one zstd frame, which never ends. One thread must
// unpack all of it, but can do so ahead of the walk.
#pragma once

#include "base/cleanup.h"
#include "base/pool.h"
#include "read/perf/format.h"

// Some of what one compressed record holds.
struct tsym_perf_piece {
	char *data; // the PERF_LARGEST_RECORD bytes before it are free to use
	size_t size;
	size_t packed_size; // of the record's bytes, those that were read so far
	bool is_last;	    // of its record
	bool is_damaged, lacks_memory;
};

struct tsym_perf_packed;

// `pool` may be NULL.
TSYM_CHECK struct tsym_error *tsym_perf_packed_create(struct tsym_pool *pool, bool big_endian,
						      struct tsym_perf_packed **ret);
void tsym_perf_packed_destroy(struct tsym_perf_packed *packed);

// The zstd data of a compressed record. Its body fails if it is too short.
struct tsym_span tsym_perf_packed_bytes(struct tsym_perf_raw *raw);

// The next piece of `bytes`, valid until the next call. Take all pieces of each record in turn.
// `later` holds the records that follow, if they stay in memory, or is empty.
struct tsym_perf_piece tsym_perf_packed_next(struct tsym_perf_packed *packed,
					     struct tsym_span bytes, struct tsym_span later);
