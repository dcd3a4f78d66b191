// Streaming decoders for compressed inputs. Streams that follow each other are read as one.
#pragma once

#include "base/cleanup.h"
#include "base/error.h"
#include "base/span.h"

// The memory that a stream may ask of its decoder: what zstd itself allows, and twice `xz -9`.
#define TSYM_LARGEST_WINDOW_BITS 27

struct tsym_unpacker;

// Whether `head` is the start of a magic number, and too short to tell.
bool tsym_packing_is_undecided(struct tsym_span head);
// Sets `*ret` to NULL if `head` is not the start of gzip, zstd, xz or lz4 data.
TSYM_CHECK struct tsym_error *tsym_unpacker_create(struct tsym_span head,
						   struct tsym_unpacker **ret);
void tsym_unpacker_destroy(struct tsym_unpacker *unpacker);
TSYM_DEFINE_AUTO(tsym_unpacker);

enum tsym_unpack_status {
	TSYM_UNPACK_MIDWAY,
	TSYM_UNPACK_AT_END, // of a stream
	TSYM_UNPACK_DAMAGED,
	TSYM_UNPACK_NO_MEMORY,
	TSYM_UNPACK_WINDOW_TOO_LARGE,
};

struct tsym_unpack_step {
	struct tsym_span packed; // loses what was read
	char *out;		 // moves past what was written
	size_t room;
};

enum tsym_unpack_status tsym_unpack(struct tsym_unpacker *unpacker, struct tsym_unpack_step *step);

// Refuses data that has grown, so far, beyond what any real trace does. `name` is for the message.
TSYM_CHECK struct tsym_error *tsym_check_expansion(const char *name, uint64_t packed_size,
						   uint64_t unpacked_size);
// Whether this format can reach the limit at all.
bool tsym_unpacker_can_be_steep(const struct tsym_unpacker *unpacker);
// Whether a part of the data has grown faster than the whole may.
bool tsym_expansion_is_steep(uint64_t packed_size, uint64_t unpacked_size);
// Applies the check to the start of an input, by unpacking it into nothing. Its other faults are
// left to whoever reads it.
TSYM_CHECK struct tsym_error *tsym_check_expansion_ahead(const char *name, struct tsym_span packed);
