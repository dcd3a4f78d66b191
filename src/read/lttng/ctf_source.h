// Events from CTF traces, through libbabeltrace2.
#pragma once

#include "read/lttng/ctf_library.h"
#include "read/lttng/event.h"
#include "read/lttng/spool.h"
#include "read/reader.h"

// What all traces of one reading share. A zeroed one is unused. It must outlive their sources.
struct tsym_ctf_shared {
	struct tsym_ctf_library library;
	struct tsym_lttng_spool spool; // for the traces that cannot stay open
	uint64_t open_files;
};

void tsym_ctf_shared_deinit(struct tsym_ctf_shared *shared);

enum tsym_match tsym_lttng_probe_ctf(const struct tsym_probe *head);
// Adds a source for each trace at or below `input`.
TSYM_CHECK struct tsym_error *tsym_lttng_open_ctf(const struct tsym_reading *reading,
						  const struct tsym_input *input,
						  struct tsym_ctf_shared *shared,
						  struct tsym_lttng_sources *sources);
