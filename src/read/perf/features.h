// What a recording says about the machine that made it. perf calls these sections features.
#pragma once

#include "read/perf/events.h"

enum tsym_perf_feature {
	PERF_FEATURE_TRACING_DATA = 1,
	PERF_FEATURE_BUILD_IDS = 2,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_KERNEL_RELEASE = 4,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_CPU_COUNT = 7,
	PERF_FEATURE_EVENT_NAMES = 12,
	PERF_FEATURE_GROUPS = 17,
	PERF_FEATURE_DIRECTORY = 24,
	PERF_FEATURE_COMPRESSED = 27,
	PERF_FEATURE_CPU_CAPABILITIES = 28,
	PERF_FEATURE_CLOCK = 29,
	PERF_FEATURE_COUNT = 256,
};

// A zeroed one knows nothing.
struct tsym_perf_host {
	enum tsym_arch arch;
	bool is_arm32;
	char *name, *kernel_release;
	uint64_t lbr_depth;
	uint64_t wall_time, clock_time; // one instant by the calendar and by the records' clock

	struct tsym_intern paths;
	TSYM_VECTOR(struct tsym_build_id) build_ids; // by path
};

void tsym_perf_host_deinit(struct tsym_perf_host *host);

bool tsym_perf_feature_is_used(uint64_t feature);
// Ignores a feature that is not used. `section` fails if it is malformed.
TSYM_CHECK struct tsym_error *tsym_perf_read_feature(struct tsym_perf_host *host,
						     struct tsym_perf_events *events,
						     uint64_t feature, struct tsym_cursor *section);

struct tsym_perf_file_id {
	struct tsym_span path; // empty if the entry is malformed, or is about a guest
	struct tsym_build_id build_id;
	bool in_kernel;
};

// Takes in one entry of the table of build IDs, which has the form of a record.
TSYM_CHECK struct tsym_error *tsym_perf_host_add_build_id(struct tsym_perf_host *host,
							  struct tsym_perf_raw *entry,
							  struct tsym_perf_file_id *ret);
struct tsym_build_id tsym_perf_host_build_id(const struct tsym_perf_host *host,
					     struct tsym_span path);
