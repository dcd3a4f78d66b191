// The tables of a pprof file, and their locations as those of a profile.
#pragma once

#include "codec/protobuf.h"
#include "model/profile.h"

// A message that others refer to by its ID. It is decoded when a sample first needs it.
struct tsym_pprof_entry {
	struct tsym_span message;
	uint32_t converted; // the profile's module or location; TSYM_NO_ID until then
};

struct tsym_pprof_table {
	TSYM_VECTOR(struct tsym_pprof_entry) entries;
	struct tsym_map by_id;
};

struct tsym_pprof_file {
	struct tsym_span bytes;
	struct tsym_profile *profile;

	TSYM_VECTOR(struct tsym_span) strings;
	struct tsym_pprof_table mappings, locations, functions;
	TSYM_VECTOR(struct tsym_named_line) lines; // of the location at hand
};

static inline void tsym_pprof_file_init(struct tsym_pprof_file *file, struct tsym_span bytes,
					struct tsym_profile *profile)
{
	*file = (struct tsym_pprof_file){ bytes, profile };
}

// The fields of a message by their numbers, up to the last that we use. The last value counts.
struct tsym_pprof_numbers {
	uint64_t of[8];
};

// What stands for our own "[truncated]" location.
#define TSYM_PPROF_TRUNCATION_MARK (TSYM_NO_ID - 1)

// Errors give the offset, and leave the input's name to the caller.

// Keeps a field of the Profile message if it belongs to one of the tables.
TSYM_CHECK struct tsym_error *tsym_pprof_index(struct tsym_pprof_file *file,
					       const struct tsym_proto_field *field);
// The profile's location for a location ID in `sample`.
TSYM_CHECK struct tsym_error *tsym_pprof_location(struct tsym_pprof_file *file,
						  struct tsym_span sample, uint64_t id,
						  uint32_t *ret);
TSYM_CHECK struct tsym_error *tsym_pprof_decode(const struct tsym_pprof_file *file,
						struct tsym_span message,
						struct tsym_pprof_numbers *ret);
// The string that `message` refers to by `index`.
TSYM_CHECK struct tsym_error *tsym_pprof_text(const struct tsym_pprof_file *file,
					      struct tsym_span message, uint64_t index,
					      struct tsym_span *ret);
TSYM_NEW_ERROR TSYM_PRINTF(3) struct tsym_error *tsym_pprof_error(
	const struct tsym_pprof_file *file, struct tsym_span message, const char *format, ...);
void tsym_pprof_file_deinit(struct tsym_pprof_file *file);
