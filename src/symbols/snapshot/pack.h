// The traces in a packed snapshot.
#pragma once

#include "codec/tar.h"

// Where the trace with this index goes: "trace/perf.data", then "trace2/perf.data".
void tsym_put_trace_place(struct tsym_buffer *out, const char *name, size_t index);
// Adds a file, or a directory with all the files in it.
TSYM_CHECK struct tsym_error *tsym_pack_trace(struct tsym_tar_writer *archive, const char *path,
					      const char *place);
