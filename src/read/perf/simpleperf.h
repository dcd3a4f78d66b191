// The sections that Android's simpleperf adds to perf.data: the symbols that its samples hit, for
// each file, and the records of what ran before a system-wide recording began.
#pragma once

#include "model/recorded_names.h"

// A zeroed one is empty.
struct tsym_simpleperf_files {
	struct tsym_intern paths;
	TSYM_VECTOR(struct tsym_simpleperf_file) all; // by path
};

void tsym_simpleperf_files_deinit(struct tsym_simpleperf_files *files);

// Gives the mapping the names of its file. `path` and `protection` are as its record has them.
void tsym_simpleperf_attach_names(const struct tsym_simpleperf_files *files, struct tsym_span path,
				  uint32_t protection, struct tsym_mapping *mapping);

struct tsym_perf_recording;
struct tsym_cursor;

bool tsym_simpleperf_feature_is_used(uint64_t feature);
// Ignores other features. `section`, which is at `offset` of the file, fails if it is malformed.
TSYM_CHECK struct tsym_error *tsym_simpleperf_read_feature(struct tsym_perf_recording *recording,
							   uint64_t feature, uint64_t offset,
							   struct tsym_cursor *section);
