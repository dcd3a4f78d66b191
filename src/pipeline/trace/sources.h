// Fills in the text of a loaded profile's source files.
#pragma once

#include "analyze/source_files.h"
#include "pipeline/trace/state.h"
#include "symbols/source_text.h"

// Each file gets its lines, or its problem. `is_wanted` has an entry for each file, or is NULL for
// all. A file without a sampled line is not looked for.
TSYM_CHECK struct tsym_error *tsym_loader_read_sources(struct tsym_loader *loader,
						       const struct tsym_source_config *config,
						       const bool *is_wanted,
						       struct tsym_source_files *files);
