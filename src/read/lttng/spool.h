// Keeps the events of sources in a temporary file, so that any number can be merged with few files
// open. libbabeltrace2 holds one for each stream of each trace that it reads.
#pragma once

#include "read/lttng/event.h"

// A zeroed spool is empty. It must outlive its sources.
struct tsym_lttng_spool {
	int fd;
	bool is_open;
	uint64_t size;
};

// Reads `*source` to its end, and replaces it with one that gives the same events.
TSYM_CHECK struct tsym_error *tsym_lttng_spool_add(struct tsym_lttng_spool *spool,
						   struct tsym_lttng_source **source);
void tsym_lttng_spool_deinit(struct tsym_lttng_spool *spool);
