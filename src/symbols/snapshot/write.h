// Writing snapshots. Both functions give a whole directory or nothing, and replace nothing.
#pragma once

#include "base/output.h"
#include "symbols/module.h"

struct tsym_maps_text {
	int32_t pid; // or TSYM_NO_PID
	struct tsym_span text;
};

struct tsym_snapshot_trace {
	const char *path; // of a regular file or a directory
	const char *name; // what the user calls it
};

struct tsym_snapshot_plan {
	const char *path;
	struct tsym_used_files files;
	const struct tsym_maps_text *maps;
	size_t maps_count;

	// If set, the snapshot is an archive with the traces in it. The caller commits the output.
	struct tsym_output *packed;
	const struct tsym_snapshot_trace *traces;
	size_t trace_count;
};

TSYM_CHECK struct tsym_error *tsym_snapshot_write(const struct tsym_snapshot_plan *plan);

struct tsym_pre_binary {
	const struct tsym_module_spec *spec; // as the maps give it
	struct tsym_module *module;
};

// Chromium's layout of 2012, which holds names only. A binary that is not at hand is left out.
TSYM_CHECK struct tsym_error *tsym_pre_write(const char *path, struct tsym_span maps,
					     const struct tsym_pre_binary *binaries, size_t count,
					     const struct tsym_reporter *reporter);
