// Names that a recording carries for the code that it sampled. They stand in where the files
// themselves are not at hand or say less.
#pragma once

#include "model/profile.h"

struct tsym_recorded_frame {
	const char *function; // as the binary has it
	const char *file;     // NULL if unknown
	uint32_t line;	      // in an outer frame, the line of the call
};

// Addresses that all have the same frames: a whole function, or as little as one byte.
struct tsym_recorded_range {
	uint64_t start, size;
	uint64_t function_start;	   // of the outermost function
	uint32_t first_frame, frame_count; // innermost first; all but the last are inlined

	// Only in a complete table:
	uint64_t shift;			// what makes its addresses linked ones
	uint64_t first_time, last_time; // when samples held it, for JIT code
	enum tsym_miss miss;		// if set, it has no frames
	bool lacks_start;		// `function_start` is unknown
};

// The table of one file, or of one kernel or JIT. It lives as long as the profile.
struct tsym_recorded_names {
	const struct tsym_recorded_range
		*ranges; // by start; where two overlap, the later one holds
	size_t count;
	const struct tsym_recorded_frame *frames;
	// Read from the file's path after the recording, so not those of an earlier file there.
	bool is_late;
	bool is_complete; // every sampled address has a range, so no file is needed
};

// NULL if no range holds the address.
const struct tsym_recorded_range *tsym_recorded_names_find(const struct tsym_recorded_names *names,
							   uint64_t address);

// The same in JIT code, where an address may have had several.
const struct tsym_recorded_range *tsym_recorded_names_find_at(
	const struct tsym_recorded_names *names, uint64_t address, uint64_t time);

// Gathers ranges in any order. A zeroed one is empty.
struct tsym_recorded_names_builder {
	TSYM_VECTOR(struct tsym_recorded_range) ranges;
	TSYM_VECTOR(struct tsym_recorded_frame) frames;
	bool is_complete;
};

void tsym_recorded_names_builder_deinit(struct tsym_recorded_names_builder *builder);

// Copies the `range.frame_count` lines, and sets `range.first_frame` itself.
TSYM_CHECK struct tsym_error *tsym_recorded_names_add(struct tsym_recorded_names_builder *builder,
						      struct tsym_profile *profile,
						      struct tsym_recorded_range range,
						      const struct tsym_named_line *lines);
// Leaves the builder empty. Gives NULL if it had no range.
TSYM_CHECK struct tsym_error *tsym_recorded_names_build(struct tsym_recorded_names_builder *builder,
							struct tsym_profile *profile, bool is_late,
							const struct tsym_recorded_names **ret);
